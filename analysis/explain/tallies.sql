-- How the tasks of each card and version ended.
WITH ended AS (
    SELECT *, round(concurrency) AS level FROM chosen
    WHERE outcome IN ('success', 'error', 'aborted')
        AND (gpu IS NOT NULL OR gpu_index IS NOT NULL OR version IS NOT NULL)
), usual AS (
    -- A median of fewer than five is no yardstick.
    SELECT host, app, gpu, gpu_index, version, series, level, median(elapsed_s) AS usual_s
    FROM ended WHERE outcome = 'success' GROUP BY ALL HAVING count(*) >= 5
)
SELECT e.host, e.app, e.gpu, e.gpu_index, e.version, plan_class, resource,
    max(pci_address) AS pci_address,
    count(*) AS tasks,
    count(*) FILTER (outcome = 'error') AS errors,
    count(*) FILTER (outcome = 'success' AND validation = 'invalid') AS invalid,
    count(*) FILTER (outcome = 'success' AND validation = 'pending') AS pending,
    count(*) FILTER (outcome != 'error' AND validation IS DISTINCT FROM 'invalid'
        AND elapsed_s > {stall} * usual_s) AS stalls,
    max(max_temperature_c) AS hottest
FROM ended e LEFT JOIN usual u
    ON (u.host, u.app, u.gpu, u.gpu_index, u.version, u.series, u.level) IS NOT DISTINCT FROM
       (e.host, e.app, e.gpu, e.gpu_index, e.version, e.series, e.level)
WHERE outcome != 'aborted' OR elapsed_s > {stall} * usual_s  -- people abort a task that hangs
GROUP BY ALL ORDER BY ALL
