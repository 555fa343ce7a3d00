-- One row for each host's tasks of one setup and version.
SELECT run, any_value(setup) AS setup, hash(any_value(host)) AS host,
    -- Few distinct values, which are parsed once each.
    to_json([any_value(project), any_value(app), any_value(resource), any_value(version),
        any_value(plan_class), any_value(gpu), any_value(driver), any_value(os)])::VARCHAR AS facts,
    coalesce(bool_or({chosen}), false) AS is_chosen,
    count(*) AS tasks,
    count(*) FILTER (outcome = 'error') AS failed,
    count(*) FILTER (outcome = 'success' AND NOT is_good) AS invalid,
    count(*) FILTER (outcome = 'success' AND validation IN ('valid', 'invalid')) AS validated,
    count(*) FILTER (is_timed) AS timed,
    count(*) FILTER (time_source = 'server') AS from_server,
    coalesce(bool_or(failures_seen), false) AS failures_seen,
    coalesce(avg(elapsed_s) FILTER (is_timed), 0) AS elapsed_s,
    coalesce(sum(elapsed_s) FILTER (outcome = 'error'), 0) AS failed_s,
    coalesce(epoch(min(finished_at)), 0) AS first, coalesce(epoch(max(finished_at)), 0) AS last
FROM ({tasks}) GROUP BY run ORDER BY run
