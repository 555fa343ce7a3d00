-- Needs task_kinds and job_log_kinds. Every name of a host, with its number on a project's site. The best
-- sources come first: a host's own page, then tasks whose file named the host, then tasks whose host was assumed.
CREATE OR REPLACE TEMP TABLE host_mentions AS
SELECT host, coalesce(k.project, '{unknown}') AS project, site_host, 0 AS priority, 1 AS task_count
FROM ({others}) o LEFT JOIN project_keys k ON k.alias = o.project
UNION ALL SELECT host, project, site_host, 1 + host_assumed::INT, sum(tasks) FROM task_kinds GROUP BY ALL
UNION ALL SELECT DISTINCT host, NULL, NULL, 0, 0 FROM job_log_kinds
UNION ALL SELECT DISTINCT host, NULL, NULL, 0, 0 FROM seen_tasks;

-- For each project and number, the best name that came with it, or else one made up.
CREATE OR REPLACE TEMP TABLE site_aliases AS
SELECT project, site_host, coalesce(arg_min(nullif(host, ''), (priority, -task_count, host)),
    concat(nullif(project, '{unknown}') || ' ', 'computer ', site_host)) AS alias
FROM host_mentions WHERE site_host > '' GROUP BY project, site_host;

-- Windows spells a computer's name in either case. The first spelling stands for all.
CREATE OR REPLACE TABLE host_keys AS
SELECT alias, coalesce(renamed, min(alias) OVER (PARTITION BY lower(alias))) AS host
FROM (SELECT host AS alias FROM host_mentions WHERE host > ''
    UNION SELECT alias FROM site_aliases UNION SELECT alias FROM host_renames)
LEFT JOIN (SELECT lower(alias) AS key, arg_max(host, rowid) AS renamed FROM host_renames GROUP BY key) ON key = lower(alias)
ORDER BY alias;

CREATE OR REPLACE TABLE site_hosts AS SELECT project, site_host, host FROM site_aliases JOIN host_keys USING (alias);

-- A host is somebody else's if it has only a number, and only sources that show many people's computers.
CREATE OR REPLACE TABLE other_hosts AS
WITH sources AS (
    SELECT coalesce(k.project, '{unknown}') AS project, site_host, source, of_tasks FROM (
        SELECT DISTINCT project, site_host, source, true AS of_tasks FROM seen_tasks WHERE site_host IS NOT NULL
        UNION ALL SELECT DISTINCT project, site_host, source, false FROM seen_computers WHERE source = '{SERVER}'
    ) t LEFT JOIN project_keys k ON k.alias = t.project
)
SELECT host, coalesce(bool_and(source = '{WORKUNIT_PAGE}') FILTER (of_tasks), false) AS is_wingman
FROM site_hosts h JOIN sources s USING (site_host)
-- A paste may not name its project, which its tasks then get from other records.
WHERE s.project IN (h.project, '{unknown}')
    AND host NOT IN (SELECT k.host FROM host_keys k JOIN host_mentions m ON m.host = k.alias)
GROUP BY host HAVING bool_and(source IN ('{WORKUNIT_PAGE}', '{SERVER}'));

-- Where none of the computers on a project's workunit pages is known as the user's, none is a wingman.
UPDATE other_hosts SET is_wingman = false WHERE is_wingman AND host NOT IN (
    SELECT host FROM site_hosts WHERE project IN (
        SELECT project FROM site_hosts ANTI JOIN other_hosts USING (host)
        WHERE site_host IN (SELECT site_host FROM seen_tasks WHERE source = '{WORKUNIT_PAGE}')));

DROP TABLE host_mentions;
DROP TABLE site_aliases
