-- How the tasks of each host, setup and period ended. Period 0 is the latest day, and each earlier
-- one is about 1.4 times as long. Undated tasks are the oldest.
-- Errors that differ only in their numbers are one `fault`.
CREATE OR REPLACE TEMP TABLE outcomes AS
SELECT host, project, app, resource, version, plan_class, gpu, driver, os,
    floor(2 * log2(greatest(($latest - coalesce(epoch(finished_at), 0)) / 86400 + 1, 1.5)))::INT - 1
        AS period,
    CASE WHEN outcome = 'error' THEN hash(exit_code, regexp_replace(error, '\d+', '', 'g'))
        ELSE 0 END AS fault,
    count(*)::INT AS tasks,
    count(*) FILTER (outcome = 'error')::INT AS errors,
    -- A late result is no fault of the app or the card.
    count(*) FILTER (outcome = 'success' AND validation = 'invalid'
        AND error IS DISTINCT FROM '{names.TOO_LATE}')::INT AS invalid,
    count(*) FILTER (outcome = 'success' AND validation IN ('valid', 'invalid'))::INT AS validated,
    any_value(exit_code) AS exit_code, min(error) AS error
FROM chosen
WHERE outcome IN ('success', 'error') AND failures_seen AND scheduler IS NULL
GROUP BY ALL
