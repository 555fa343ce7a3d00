-- Of the touched rows, those that need merging: mostly because their task has another record too.
-- Digests keep the joins small.
CREATE OR REPLACE TEMP TABLE rows_to_merge AS
WITH rows AS NOT MATERIALIZED (
    SELECT id, source, stderr, app, name, site_id, site_workunit, sent_at, hash(name) AS digest
    FROM stored_tasks WHERE NOT is_set_aside AND {touched}
), paired AS (
    SELECT hash(name) AS digest FROM line_matches UNION SELECT hash(logged_as) FROM line_matches
)
SELECT id FROM rows
WHERE source NOT IN ('table', 'shared', 'server', 'site list') OR stderr IS NOT NULL
    OR (name IS NULL AND site_id IS NULL)
UNION SELECT id FROM rows WHERE source NOT IN ('table', 'shared', 'server')
    -- A list by name and a list by number have only the workunit and the time sent in common.
    QUALIFY count(sent_at) OVER (PARTITION BY site_workunit, sent_at) > 1 OR {is_wrapper}
UNION SELECT id FROM rows WHERE {names_repeat} AND digest IN (
    SELECT digest FROM rows WHERE name IS NOT NULL GROUP BY digest HAVING count(*) > 1)
UNION SELECT id FROM rows WHERE site_id IN (
    -- Every project numbers its results from 1, and a server's named rows meet by their names.
    SELECT site_id FROM rows WHERE site_id IN (SELECT site_id FROM rows WHERE source != 'server' OR name IS NULL)
    GROUP BY site_id HAVING count(*) > 1)
UNION SELECT id FROM rows WHERE digest IN (FROM paired UNION ALL SELECT hash(name) FROM job_log);

INSERT INTO merged_rows FROM rows_to_merge
