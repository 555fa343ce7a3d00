-- When each host's client was last seen to run, whether or not it finished anything, and when
-- `watch` last got no answer from it. Also when each run of `bench` on its tasks ended.
SELECT host,
    max(epoch(seen_at)) FILTER (kind IN ('running', 'reached', 'no gpu', 'xid')) AS seen_at,
    max(epoch(seen_at)) FILTER (kind = 'no gpu') AS gpu_missing_at,
    max(epoch(seen_at)) FILTER (kind = 'unreachable') AS unreachable_at,
    list(epoch(seen_at) ORDER BY seen_at) FILTER (kind = 'paused') AS paused_at
FROM (
    SELECT host, seen_at, 'running' AS kind FROM app_versions
    WHERE source IN ('client state', 'watch')
    UNION ALL SELECT host, seen_at, 'running' FROM readings WHERE source = 'watch'
    UNION ALL SELECT host, seen_at, kind FROM events
    UNION ALL SELECT host, finished_at, 'paused' FROM bench_runs WHERE project IS NOT NULL
)
WHERE epoch(seen_at) <= $latest GROUP BY host
