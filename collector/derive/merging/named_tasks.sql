-- Needs task_keys and workunit_keys. The tasks that any source but a job log knows, under their final names.
CREATE OR REPLACE VIEW named_tasks WITH (defer_binding) AS
SELECT t.* EXCLUDE (kind, job_id, family, name_series, name_project, app_spellings, app_from_client, host_assumed, source,
        site_workunit)
    REPLACE (
        k.host AS host, k.project AS project, k.app AS app, k.gpu AS gpu, k.resource AS resource,
        coalesce(keyed_workunit, {workunit}) AS workunit,
        coalesce(series, name_series) AS series,
        coalesce(search_hz, {search_hz}) AS search_hz,
        coalesce(bundle, {bundle}) AS bundle,
        coalesce(failures_seen, validation IS NOT NULL OR shows_failures) AS failures_seen,
        -- An export's estimates give way to fresh ones from the job log.
        CASE WHEN id < 0 THEN estimated_concurrency END AS estimated_concurrency,
        CASE WHEN id < 0 THEN concurrency_on_host END AS concurrency_on_host),
    gpu_code_name
FROM (FROM merged_tasks UNION ALL BY NAME FROM single_row_tasks) t JOIN task_keys k USING (kind)
LEFT JOIN workunit_keys w(id, keyed_workunit) USING (id)
