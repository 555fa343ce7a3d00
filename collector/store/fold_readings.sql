-- Each card's old samples become one reading for each spell of some minutes, weighted by time.
INSERT INTO seen_readings BY NAME
SELECT 'watch mean' AS source, host, card, max(seen_at) AS seen_at,
    round(sum(seconds), 1) AS seconds, max(pcie_gen) AS pcie_gen, max(pcie_width) AS pcie_width,
    {means}
FROM seen_readings WHERE {is_old} GROUP BY host, card, {spell};

DELETE FROM seen_readings WHERE {is_old}
