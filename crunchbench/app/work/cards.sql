-- The first $1 cards of the selected tasks, each named as the `gpu` filter takes it.
SELECT
    host,
    coalesce(gpu, model, if(resource = 'cpu', 'cpu', 'unknown')) AS card,
    count(DISTINCT gpu_index) FILTER (gpu IS NOT NULL) AS devices,
    count(*) AS tasks,
    max(finished_at) AS last_finished,
    list_sort(list(DISTINCT app)) AS apps,
    count(*) OVER () AS in_all
FROM chosen LEFT JOIN only_models USING (host, resource)
WHERE outcome IS DISTINCT FROM 'unfinished'
GROUP BY host, card
ORDER BY lower(host), card = 'cpu', card = 'unknown', card
LIMIT $1
