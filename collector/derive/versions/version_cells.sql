-- Needs task_facts and version_downloads. The successes round each download, in cells of some minutes.
-- Whole numbers are averaged, so that the order of the rows can't change the last digit.
SELECT app_key, max(finished_at) AS ended_at, hash(series) AS series_key, count(*) AS tasks,
    sum(elapsed_s::BIGINT)::DOUBLE AS run_time_s, avg((ln(elapsed_s) * 1e4)::INTEGER) / 1e4 AS log_time
FROM (
    SELECT hash(host, project, app) AS app_key, finished_at, elapsed_s, series FROM task_facts
    WHERE outcome = 'success' AND elapsed_s > 0 AND finished_at BETWEEN $earliest AND $latest
) t SEMI JOIN (SELECT hash(host, project, app) AS app_key, downloaded_at FROM version_downloads) d
    ON d.app_key = t.app_key AND finished_at BETWEEN downloaded_at - $before AND downloaded_at + $after
GROUP BY app_key, finished_at::BIGINT // $cell, series_key
ORDER BY app_key, ended_at, series_key
