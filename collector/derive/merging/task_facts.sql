-- A task that a job log has keeps its line's id. The others get negative ids.
CREATE OR REPLACE TABLE merged AS
SELECT coalesce(job_id, -1 - (hash(w.project, name) >> 1)::BIGINT) AS id,
    w.* EXCLUDE (job_id, family, name_project, name_series, app_spellings, app_from_client, host_assumed)
    REPLACE (
        f.host AS host,
        coalesce(a.app, f.app) AS app,
        coalesce(series, name_series) AS series,
        coalesce(search_hz, {search_hz}) AS search_hz,
        coalesce(bundle, {bundle}) AS bundle,
        coalesce(nullif(w.resource, 'gpu'), nullif(r.resource, 'cpu'), w.resource, r.resource)
            AS resource,
        -- An export's estimates give way to fresh ones from the job log.
        CASE WHEN job_id IS NULL THEN estimated_concurrency END AS estimated_concurrency,
        CASE WHEN job_id IS NULL THEN concurrency_on_host END AS concurrency_on_host)
FROM weighed w
LEFT JOIN host_keys h ON h.alias = w.host
LEFT JOIN site_hosts s ON s.project = w.project AND s.site_host = w.site_host
JOIN families f ON f.host = coalesce(h.host, s.host) AND f.project = w.project AND f.family = w.family
LEFT JOIN app_keys a ON a.project = w.project AND a.alias = w.app
LEFT JOIN app_resources r
    ON r.host = f.host AND r.project = w.project AND r.app = coalesce(a.app, f.app);

-- A job log's lines are too many to copy, so they get their names by a join with this small table.
CREATE OR REPLACE TABLE job_log_keys AS
SELECT j.host AS log_host, j.project AS log_project, f.*, r.resource
FROM job_log_kinds j
JOIN host_keys h ON h.alias = j.host
LEFT JOIN project_keys k ON k.alias = j.project
JOIN families f
    ON f.host = h.host AND f.project = coalesce(k.project, '{unknown}') AND f.family = j.family
JOIN app_resources r ON r.host = f.host AND r.project = f.project AND r.app = f.app;

CREATE OR REPLACE VIEW task_facts AS
FROM merged
UNION ALL BY NAME
SELECT id, k.host, k.project, name, app, resource, series, flops_estimate, finished_at, elapsed_s,
    cpu_s, exit_code, CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome,
    'job log' AS time_source, false AS failures_seen, search_hz, bundle
FROM (SELECT *, {search_hz} AS search_hz, {bundle} AS bundle FROM job_log) j
JOIN job_log_keys k
    ON log_host = j.host AND log_project IS NOT DISTINCT FROM j.project AND k.family = j.family
ANTI JOIN merged USING (id)
