-- For each ten days of each host: its runs, a digest of them, and whether it always had one card.
SELECT *, host_key IN (
    SELECT hash(host) FROM card_periods WHERE resource = 'gpu' AND card = ''
    GROUP BY host HAVING bool_and(coalesce(cards, 0) = 1))
FROM (
    SELECT host_key, period, count(*),
        bit_xor(hash(id, app, device, model, work, is_logged, ended_early, start, finish))
    FROM ({runs}) GROUP BY host_key, period
)
ORDER BY host_key, period
