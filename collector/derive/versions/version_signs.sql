-- Needs programs, listings and merged. One row for each version that an app with a listed program
-- has had on a host: when it was listed, when its tasks were received, and when they ended.
CREATE OR REPLACE TEMP TABLE version_signs AS
SELECT host, project, app, version, plan_class, resource,
    min(ended_at) AS first_ended_at, max(ended_at) AS last_ended_at,
    min(first_received_at) AS first_received_at, max(last_received_at) AS last_received_at,
    max(listed_at) FILTER (tasks_waiting > $stragglers) AS last_queued_at,
    coalesce(list(DISTINCT listed_at) FILTER (listed_at IS NOT NULL), []) AS listed_at
FROM (
    SELECT host, project, app, version, plan_class, resource, seen_at AS listed_at,
        first_received_at, last_received_at, tasks_waiting
    FROM programs
    UNION ALL BY NAME
    SELECT host, project, app, version, plan_class, resource, seen_at AS listed_at FROM listings
    UNION ALL BY NAME
    SELECT host, project, app, version, plan_class, resource,
        CASE WHEN outcome IS DISTINCT FROM 'aborted' THEN coalesce(finished_at, finished_by) END AS ended_at
    FROM merged
) SEMI JOIN programs USING (host, project, app)
WHERE version IS NOT NULL
GROUP BY ALL
