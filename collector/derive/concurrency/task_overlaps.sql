-- Four-byte decimals let the join with ten million tasks stay in memory. Naming each column's
-- compression saves trying every method.
CREATE TABLE IF NOT EXISTS task_overlaps (
    id BIGINT USING COMPRESSION bitpacking,
    chunk BIGINT USING COMPRESSION rle,
    on_host SMALLINT USING COMPRESSION rle,
    on_card SMALLINT USING COMPRESSION rle,
    other_apps DECIMAL(9, 2) USING COMPRESSION rle,
    unlogged DECIMAL(4, 2) USING COMPRESSION rle,
    is_untypical BOOLEAN USING COMPRESSION rle)
