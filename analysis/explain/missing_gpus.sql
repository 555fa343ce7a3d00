-- Hosts on which BOINC found no GPU, unless it has found or used one since.
FROM (
    SELECT host, max(seen_at) AS last, arg_max(text, seen_at) AS text FROM events
    WHERE kind = 'no gpu' AND host IN (FROM chosen_hosts) GROUP BY host
) e
WHERE NOT EXISTS (
        FROM tasks t
        WHERE t.host = e.host AND resource != 'cpu' AND outcome = 'success' AND started_at > last)
    AND NOT EXISTS (FROM gpus g WHERE g.host = e.host AND since > last AND gpu_index IS NOT NULL)
ORDER BY host
