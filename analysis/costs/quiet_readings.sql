-- For each card, its mean draw in each minute in which it had little load, or an unknown one.
WITH minutes AS (
    SELECT host, card, starts_with(source, 'watch') AS is_watched, replace(source, ' mean', '') AS tool,
        ceil(epoch(seen_at) / 60) AS minute,
        min(epoch(seen_at) - seconds) AS begins, max(epoch(seen_at)) AS ends,
        least(sum(seconds), ends - begins) AS covered,
        sum(power_w * seconds) / sum(seconds) AS watts, avg(load) AS mean_load
    FROM readings JOIN (SELECT unnest($windows::STRUCT(host VARCHAR, since DOUBLE)[], recursive := true))
        USING (host)
    WHERE power_w > 0 AND seconds > 0 AND epoch(seen_at) >= since
    GROUP BY host, card, is_watched, tool, minute HAVING coalesce(mean_load <= {most_load}, true)
), of_one_tool AS (
    -- Two tools may log one card under two names.
    FROM minutes QUALIFY dense_rank() OVER (
        PARTITION BY host, ceil(minute / 60) ORDER BY is_watched DESC, tool) = 1
), devices AS (
    SELECT host, pci_address AS card, any_value(vendor) AS vendor, any_value(gpu_index) AS device
    FROM gpus GROUP BY ALL HAVING count(DISTINCT (vendor, gpu_index)) = 1
)
SELECT host, vendor, device, list(begins), list(ends), list(covered), list(watts),
    list(mean_load IS NOT NULL)
FROM of_one_tool LEFT JOIN devices USING (host, card) GROUP BY host, card, vendor, device
