-- Each card's load under each app, in its last week of work and at its latest concurrency.
SELECT host, app, gpu, count(*) AS tasks, avg(mean_load) AS load,
    round(avg(concurrency))::INT AS level, avg(cpu_load) AS cpu_load,
    avg(other_cores) AS other_cores, any_value(cpu_cores) AS cores
FROM (
    FROM chosen WHERE mean_load IS NOT NULL AND outcome = 'success'
        AND (resource IS NOT NULL OR mean_load >= {idle})  -- else it may be a CPU app
    QUALIFY coalesce(
        finished_at >= max(finished_at) OVER (PARTITION BY host, app, gpu) - INTERVAL 7 DAY, true)
) LEFT JOIN hosts USING (host)
GROUP BY host, app, gpu, round(concurrency)
QUALIFY row_number() OVER (PARTITION BY host, app, gpu ORDER BY max(finished_at) DESC) = 1
ORDER BY ALL
