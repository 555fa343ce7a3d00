-- Needs task_kinds and job_log_kinds. What each host's tasks say of their app, by family.
CREATE OR REPLACE TEMP TABLE stated_apps AS
SELECT DISTINCT coalesce(h.host, s.host) AS host, w.project, family, app, app_spellings, app_from_client, resource
FROM task_kinds w LEFT JOIN host_keys h ON h.alias = w.host
LEFT JOIN site_hosts s ON s.project = w.project AND s.site_host = w.site_host
UNION ALL BY NAME
SELECT h.host, coalesce(k.project, '{unknown}') AS project, family
FROM job_log_kinds j JOIN host_keys h ON h.alias = j.host LEFT JOIN project_keys k ON k.alias = j.project
