-- The apps of the selected tasks, the latest first.
SELECT
    app,
    count(*) AS tasks,
    count(finished_at) AS dated,
    count(*) FILTER (outcome = 'error') AS failed,
    count(*) FILTER (validation = 'invalid') AS invalid,
    count(*) FILTER (validation IN ('valid', 'invalid')) AS validated,
    list_sort(list(DISTINCT gpu_index) FILTER (gpu_index IS NOT NULL AND gpu IS NOT NULL)) AS devices
FROM chosen
WHERE outcome IS DISTINCT FROM 'unfinished'
GROUP BY app
ORDER BY max(finished_at) DESC NULLS LAST, tasks DESC
