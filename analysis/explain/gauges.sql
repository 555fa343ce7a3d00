-- The means of the sensors, and of the CPU's load, during one card's tasks of one app.
SELECT avg(mean_clock_mhz) FILTER (is_own) AS clock,
    100 * avg(throttled) FILTER (is_own) AS throttled,
    avg(cpu_load) FILTER (is_own) AS cpu,
    avg(mean_temperature_c) FILTER (is_own) AS heat,
    -- The CPU time of other apps shows the load even where nothing watched it.
    coalesce(avg(other_cores) FILTER (is_own), CASE
        WHEN (SELECT count(*) FROM tasks WHERE host = $host AND app != $app AND cpu_s > 0) > 0
        THEN coalesce(sum(cpu_s) FILTER (app != $app), 0) / greatest($until - $since, 1)
    END) AS cores
FROM (
    SELECT *, app = $app AND ($gpu::VARCHAR IS NULL OR gpu = $gpu) AS is_own FROM tasks
    WHERE host = $host AND epoch(finished_at) >= $since AND epoch(finished_at) < $until
)
