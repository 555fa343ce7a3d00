-- The GPU apps that have been seen: those of the computers in $1 first, then those that ran last.
WITH seen AS (
    SELECT host, app, project, max(finished_at) AS last_run FROM tasks
    WHERE resource <> 'cpu' GROUP BY ALL
    UNION ALL
    SELECT host, app, project, NULL FROM app_versions WHERE resource <> 'cpu'
)
SELECT app, project FROM seen WHERE app IS NOT NULL GROUP BY ALL
ORDER BY min(list_position($1::VARCHAR[], host)) NULLS LAST, max(last_run) DESC NULLS LAST, app
