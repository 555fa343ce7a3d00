-- The workunits of project $1 in which the user's computer $2 has a success, newest first. Each comes
-- with whether its page was read when all its tasks were settled, and with that page's computers.
WITH rows AS (
    SELECT s.* FROM seen_tasks s JOIN project_keys k ON k.alias = s.project
    WHERE k.project = $1 AND site_workunit IS NOT NULL
), own AS (
    SELECT site_workunit, max(finished_by) AS reported FROM rows
    WHERE source != 'workunit page' AND outcome = 'success' AND coalesce(site_host = $2::VARCHAR, true)
    GROUP BY ALL
), on_pages AS (
    SELECT site_workunit, site_id, site_host, bool_or(outcome != 'unfinished') AS has_ended,
        coalesce(bool_or(outcome IN ('error', 'aborted') OR validation IN ('valid', 'invalid')), false) AS is_settled
    FROM rows WHERE source = 'workunit page' GROUP BY ALL
)
SELECT site_workunit, coalesce(bool_and(is_settled), false), list(site_host) FILTER (has_ended)
FROM own LEFT JOIN on_pages USING (site_workunit)
GROUP BY site_workunit, reported ORDER BY reported DESC NULLS LAST, site_workunit DESC
