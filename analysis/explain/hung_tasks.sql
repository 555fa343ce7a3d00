-- Tasks that took far longer than similar ones, latest first. They must be few, and far beyond the
-- longest of the rest: a long tail of large tasks is no fault.
WITH timed AS (
    SELECT name, host, project, app, version, gpu, resource, elapsed_s, finished_at, outcome,
        hash(host, app, gpu, gpu_index, version, series, round(concurrency)) AS kind
    FROM chosen WHERE outcome IN ('success', 'aborted') AND scheduler IS NULL AND elapsed_s > 0
), usual AS (
    SELECT kind, median(elapsed_s) AS usual_s FROM timed WHERE outcome = 'success'
    GROUP BY kind HAVING count(*) >= {like}
), long AS (
    SELECT *, elapsed_s / usual_s AS times FROM timed JOIN usual USING (kind)
    WHERE elapsed_s > {stall} / {gap} * usual_s
), with_gaps AS (
    SELECT *, times / lead(times, 1, 1) OVER worst_first AS gap, row_number() OVER worst_first AS place
    FROM long WINDOW worst_first AS (PARTITION BY host, app, version ORDER BY times DESC, name)
)
SELECT name, host, project, app, version, gpu, resource, outcome, elapsed_s, usual_s,
    epoch(finished_at) AS ended
FROM with_gaps
QUALIFY place <= max(place) FILTER (times > {stall} AND gap > {gap} AND place <= {most})
    OVER (PARTITION BY host, app, version)
ORDER BY ended DESC NULLS LAST, name
