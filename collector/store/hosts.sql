-- Each host but the wingmen, with its present cards, and how many tasks it has.
SELECT host, cpu,
    (SELECT string_agg(coalesce(name, 'unknown'), ', ' ORDER BY name) FROM gpus g
     WHERE g.host = h.host AND until IS NULL) AS cards,
    coalesce(tasks, 0) AS tasks
FROM hosts h LEFT JOIN (SELECT host, count(*) AS tasks FROM tasks GROUP BY host) USING (host)
WHERE host NOT IN (FROM wingmen)
ORDER BY host
