-- Needs merged_tasks and single_row_tasks. Each kind, with its count of tasks and the facts of one of them.
CREATE OR REPLACE TEMP TABLE single_row_kinds AS
SELECT kind, count(*) AS tasks, max(id) AS id FROM single_row_tasks GROUP BY kind;

CREATE OR REPLACE TEMP TABLE kinds_seen AS
SELECT kind, tasks, tasks AS unlogged, s.host, coalesce(s.host IS NOT NULL AND host_assumed, false) AS host_assumed,
    coalesce(k.project, name_project, CASE lower(app) {project_of_app} END, '{unknown}') AS project,
    site_host, family, app, CASE WHEN app IS NOT NULL THEN [app] END AS app_spellings,
    false AS app_from_client, plan_class, resource, gpu,
    source = 'site list' OR (source, coalesce(s.host, '')) IN (SELECT (source, host) FROM tables_with_failures)
        AS shows_failures
FROM single_row_kinds l JOIN stored_tasks s ON s.id = -1 - l.id
LEFT JOIN project_keys k ON k.alias = s.project
WHERE NOT {is_own_shared_file}
UNION ALL BY NAME
SELECT kind, tasks, unlogged, host, host_assumed, project, site_host, family, app, app_spellings,
    app_from_client, plan_class, resource, gpu
FROM merged_tasks JOIN (
    SELECT max(id) AS id, count(*) AS tasks, count(*) FILTER (id < 0) AS unlogged
    FROM merged_tasks GROUP BY kind
) USING (id);

DROP TABLE single_row_kinds
