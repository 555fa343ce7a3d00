-- Needs merge_results and merged_rows. One row a task: merged tasks, and those with a single row. A
-- task that a job log has keeps its line's id. The others get negative ids.
CREATE OR REPLACE VIEW merged_tasks WITH (defer_binding) AS
SELECT coalesce(job_id, -1 - row_id) AS id,
    hash(host, host_assumed, project, site_host, family, app, app_spellings, app_from_client,
        plan_class, resource, gpu) AS kind,
    * EXCLUDE (row_id, run, name_project)
FROM merge_results;

-- This gives what merging the single row would give. A test checks that.
CREATE OR REPLACE VIEW single_row_tasks WITH (defer_binding) AS
SELECT -1 - id AS id,
    hash(source, host, host_assumed, project, name_project, site_host, family, app, plan_class,
        resource, gpu) AS kind,
    source, host, host_assumed, project, name_project, family, name_series,
    coalesce(name, '#' || site_id) AS name, {fields},
    CASE WHEN elapsed_s IS NOT NULL THEN source END AS time_source,
    CASE WHEN version IS NOT NULL THEN source END AS version_source,
    CASE WHEN gpu IS NOT NULL THEN source END AS gpu_source,
    CASE WHEN concurrency IS NOT NULL THEN source END AS concurrency_source
FROM stored_tasks ANTI JOIN merged_rows USING (id) WHERE NOT is_set_aside
