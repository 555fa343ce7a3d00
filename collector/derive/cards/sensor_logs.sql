-- One row for each log of a card's sensors. A log is known by the card's address or, failing that,
-- by a tool and its own number for the card.
CREATE OR REPLACE TEMP VIEW logged_readings AS
SELECT *, coalesce(card LIKE '%:%', false) AS addressed, coalesce(card, '') AS log_card,
    CASE WHEN addressed THEN '' ELSE source END AS tool
FROM placed_readings WHERE seconds > 0 AND seen_at IS NOT NULL;

SELECT *,
    CASE WHEN tool = 'nvidia-smi' THEN 'nvidia' WHEN card IN ('nvidia', 'amd') THEN card ELSE (
        SELECT min(vendor) FROM card_lives c WHERE c.host = l.host AND pci_address = card
        HAVING count(DISTINCT vendor) = 1)
    END AS vendor
FROM (
    SELECT host, log_card AS card, tool, addressed,
        min(seen_at - seconds) AS since, max(seen_at) AS until
    FROM logged_readings GROUP BY ALL
) l
ORDER BY addressed DESC, host, tool, card
