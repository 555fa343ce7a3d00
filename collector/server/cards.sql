-- Needs best_cards and card_vendors. As a client does, a server names the best card of a make, and counts the
-- others, which may be other models.
SELECT site_host, seen_at, position, vendor, true AS in_use,
    CASE WHEN position = 0 AND is_model THEN c.name END AS name,
    CASE WHEN position = 0 AND memory_mb > 0 THEN memory_mb::DOUBLE END AS memory_mb,
    CASE WHEN c.maker IN ('cuda', 'nvidia') AND regexp_full_match(driver, '[1-9]\d\d+')
            THEN driver[:-3] || '.' || driver[-2:]
        -- In a driver's place stands Metal's version for Apple, and OpenCL's for other makers.
        WHEN c.maker IN ('cuda', 'nvidia', 'cal', 'amd', 'intel') AND regexp_matches(driver, '^[1-9]')
            THEN regexp_extract(driver, '^[\w.-]+')
    END AS driver
FROM (SELECT *, unnest(range(cards)) AS position FROM best_cards) c
JOIN card_vendors v ON v.maker IS NOT DISTINCT FROM c.maker AND v.name IS NOT DISTINCT FROM c.name
