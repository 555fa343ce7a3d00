-- Needs named_tasks, unmatched_rows and exported_counts.
CREATE OR REPLACE VIEW observed_tasks WITH (defer_binding) AS
SELECT t.* REPLACE (
    -- A job log has every success, so these repeat its tasks, and did not run beside them.
    CASE WHEN u.id IS NULL THEN finished_at END AS finished_at,
    coalesce(CASE WHEN u.id IS NOT NULL THEN finished_at END, finished_by) AS finished_by,
    coalesce(c.estimated_concurrency, t.estimated_concurrency) AS estimated_concurrency,
    coalesce(c.concurrency_on_host, t.concurrency_on_host) AS concurrency_on_host,
    coalesce(t.left_out, c.left_out) AS left_out)
FROM named_tasks t LEFT JOIN unmatched_rows u ON u.id = t.id LEFT JOIN exported_counts c ON c.id = t.id;

CREATE OR REPLACE VIEW task_facts WITH (defer_binding) AS
SELECT {without_wrong_dates} FROM (
FROM observed_tasks
UNION ALL BY NAME
SELECT id, k.host, k.project, name, app, resource, series, flops_estimate, finished_at, elapsed_s,
    cpu_s, exit_code, CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome,
    'job log' AS time_source, false AS failures_seen, search_hz, bundle, {workunit} AS workunit
FROM (SELECT *, {search_hz} AS search_hz, {bundle} AS bundle FROM job_log) j
JOIN job_log_keys k
    ON log_host = j.host AND log_project IS NOT DISTINCT FROM j.project AND k.family = j.family
ANTI JOIN merge_results ON job_id = id)
