-- A row for each app, model of card and version, over all hosts.
SELECT project, app, resource, gpu, version, count(DISTINCT host) AS hosts,
    count(*) FILTER (is_timed) AS n,
    avg(elapsed_s) FILTER (is_timed) AS elapsed_s, avg(cpu_s) FILTER (is_timed) AS cpu_s,
    count(*) FILTER (outcome = 'error') AS failed,
    count(*) FILTER (outcome = 'success' AND validation = 'invalid') AS invalid,
    count(*) FILTER (outcome = 'success' AND validation IN ('valid', 'invalid')) AS validated,
    count(*) FILTER (outcome = 'aborted') AS aborted,
    coalesce(bool_and(failures_seen), false) AS failures_seen
FROM (
    SELECT *, outcome = 'success' AND validation IS DISTINCT FROM 'invalid' AND elapsed_s > 0
        AND left_out IS NULL AS is_timed
    FROM tasks WHERE ({where}) AND outcome != 'unfinished')
GROUP BY project, app, resource, gpu, version
ORDER BY project, app, sum(count(*)) OVER (PARTITION BY project, app, resource, gpu) DESC,
    resource, gpu, version
