-- Counts the pairs of app versions that one host was sent during one period, and of which one took twice as long.
WITH runs AS (
    SELECT hostid, appid, median(elapsed_time) AS elapsed_s,
        quantile_cont(coalesce(sent_time, id, received_time), [0.1, 0.9]) AS period
    FROM ({result}) WHERE outcome = 1 AND elapsed_time > 0 AND app_version_id > 0
    GROUP BY hostid, appid, app_version_id HAVING count(*) >= 3
)
SELECT count(*) FROM runs a JOIN runs b ON a.hostid = b.hostid AND a.appid IS NOT DISTINCT FROM b.appid
WHERE a.elapsed_s > 2 * b.elapsed_s AND a.period[1] < b.period[2] AND b.period[1] < a.period[2]
