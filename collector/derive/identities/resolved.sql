-- A table's observations, with their project and host under the names that the views use.
CREATE OR REPLACE VIEW resolved_{kind} WITH (defer_binding) AS
SELECT o.* REPLACE (coalesce(h.host, s.host) AS host, coalesce(k.project, '{unknown}') AS project)
FROM seen_{kind} o
LEFT JOIN project_keys k ON k.alias = o.project
LEFT JOIN host_keys h ON h.alias = o.host
LEFT JOIN site_hosts s ON s.project = coalesce(k.project, '{unknown}') AND s.site_host = o.site_host
