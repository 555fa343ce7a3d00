-- Every observation of a task, under that task's project and name.
CREATE OR REPLACE VIEW evidence WITH (defer_binding) AS
SELECT project, name, source, trust,
    * EXCLUDE (project, name, source, trust, run, job_id, stderr, seen_at) REPLACE (
        epoch_ms((started_at * 1000)::BIGINT) AS started_at,
        epoch_ms((finished_at * 1000)::BIGINT) AS finished_at,
        epoch_ms((finished_by * 1000)::BIGINT) AS finished_by)
FROM ({resolved})
