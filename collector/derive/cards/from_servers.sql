-- Needs card_models, and card_history and card_periods with the hosts that other sources list.
-- A server shows only today's best card of each make. A run is a series of exports that agree on it.
CREATE TEMP TABLE server_runs AS
WITH listings AS (
    SELECT host, vendor, seen_at, max(position) + 1 AS cards, max(memory_mb) AS memory_mb,
        CASE WHEN min(model) = max(model) THEN min(model) END AS model,
        CASE WHEN min(driver) = max(driver) THEN min(driver) END AS driver
    FROM resolved_cards LEFT JOIN card_models ON spelling = name WHERE source = 'server' GROUP BY host, vendor, seen_at
), run_starts AS (
    SELECT *, lag(seen_at) OVER in_order AS seen_before
    FROM listings WINDOW in_order AS (PARTITION BY host, vendor ORDER BY seen_at)
    QUALIFY hash(cards, model, driver) IS DISTINCT FROM lag(hash(cards, model, driver)) OVER in_order
)
SELECT *, CASE WHEN cards = 1 THEN model END AS gpu,
    lead(seen_at) OVER in_order AS next_seen_at, lead(seen_before) OVER in_order AS last_seen_at,
    lead(cards) OVER in_order AS next_cards, lead(model) OVER in_order AS next_model,
    lead(driver) OVER in_order AS next_driver
FROM run_starts WINDOW in_order AS (PARTITION BY host, vendor ORDER BY seen_at);

-- The first listing is taken to hold for the tasks before it, or none would have a card. But a job log goes back
-- years. Between two listings, only what they agree on is known. A report and its listing share their second.
INSERT INTO card_periods BY NAME
WITH periods AS (
    SELECT host, vendor, cards, gpu, driver, coalesce(last_seen_at + 1, {forever}) AS until,
        CASE WHEN seen_before IS NULL AND host NOT IN (SELECT host FROM job_log_keys) THEN 0 ELSE seen_at + 1 END AS since
    FROM server_runs
    UNION ALL
    SELECT host, vendor, CASE WHEN cards = next_cards THEN cards END, CASE WHEN gpu = next_model AND next_cards = 1 THEN gpu END,
        CASE WHEN driver = next_driver THEN driver END, next_seen_at + 1, last_seen_at + 1
    FROM server_runs WHERE next_seen_at IS NOT NULL
), before_other_sources AS (
    SELECT * EXCLUDE (listed_at) REPLACE (least(until, listed_at) AS until),
        host IN (SELECT host FROM server_runs GROUP BY host HAVING min(vendor) = max(vendor)) AS is_only_make
    FROM periods LEFT JOIN (SELECT host, min(since) AS listed_at FROM card_history GROUP BY host) USING (host)
), keyed AS (
    SELECT *, vendor AS resource, unnest(list_distinct(['', '0', gpu])) AS card FROM before_other_sources
    UNION ALL
    SELECT *, 'gpu', '' FROM before_other_sources WHERE is_only_make AND vendor != 'gpu'
)
SELECT * EXCLUDE (vendor, is_only_make) FROM keyed WHERE since < until;

INSERT INTO card_history BY NAME
SELECT host, vendor, seen_at AS since, next_seen_at AS until, driver, true AS in_use,
    CASE WHEN position = 0 THEN model END AS name, CASE WHEN position = 0 THEN memory_mb END AS memory_mb
FROM (SELECT *, unnest(range(cards)) AS position FROM server_runs ANTI JOIN card_history USING (host));

DROP TABLE server_runs;
DROP TABLE card_models
