-- For each time window, in order: mean sensor readings and CPU load during one card's tasks of one
-- app.
WITH windows AS (
    SELECT generate_subscripts(s, 1) AS number, unnest(s, recursive := true)
    FROM (SELECT $windows::STRUCT(
        host VARCHAR, app VARCHAR, gpu VARCHAR, since DOUBLE, until DOUBLE)[] AS s)
), on_the_cpu AS (
    SELECT DISTINCT host, app FROM tasks WHERE {hosts} AND cpu_s > 0 AND host IN (SELECT host FROM windows)
), means AS (
    SELECT number, avg(mean_clock_mhz) FILTER (is_own) AS clock,
        100 * avg(throttled) FILTER (is_own) AS throttled,
        avg(cpu_load) FILTER (is_own) AS cpu,
        avg(mean_temperature_c) FILTER (is_own) AS heat,
        avg(other_cores) FILTER (is_own) AS watched_cores,
        sum(cpu_s) FILTER (is_of_another_app) AS others_cpu_s
    FROM (
        SELECT number, t.*, t.app != s.app AS is_of_another_app,
            t.app = s.app AND (s.gpu IS NULL OR t.gpu = s.gpu) AS is_own
        FROM (FROM tasks WHERE {hosts}) t JOIN windows s
            ON s.host = t.host AND epoch(finished_at) >= since AND epoch(finished_at) < until
    ) GROUP BY number
)
SELECT clock, throttled, cpu, heat,
    -- The CPU time of other apps shows the load even where `watch` was not running.
    coalesce(watched_cores, CASE
        WHEN EXISTS (FROM on_the_cpu o WHERE o.host = s.host AND o.app != s.app)
        THEN coalesce(others_cpu_s, 0) / greatest(until - since, 1)
    END) AS cores
FROM windows s LEFT JOIN means USING (number) ORDER BY number
