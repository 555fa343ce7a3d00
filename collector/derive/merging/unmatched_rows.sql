SELECT m.id FROM merged m JOIN (
    SELECT k.host, k.app, min(finished_at) AS first, max(finished_at) AS last
    FROM job_log j JOIN job_log_keys k
        ON log_host = j.host AND log_project IS NOT DISTINCT FROM j.project AND k.family = j.family
    GROUP BY ALL
) USING (host, app)
-- A sheet may give only the minute.
WHERE {nameless} AND coalesce(finished_at, finished_by) BETWEEN first - 60 AND last + 60
