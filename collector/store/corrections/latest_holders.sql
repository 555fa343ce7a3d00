-- Needs rows_to_check. For each row, the latest file that holds it and has not been corrected on
-- it.
CREATE OR REPLACE TEMP TABLE latest_holders AS
WITH held AS (
    SELECT id, file, first_place + id - first_id AS place
    FROM rows_to_check JOIN (FROM {claims} WHERE stored_in = '{table}') ON {is_claimed}
), handed_on AS (
    -- Older releases superseded a sheet row by row, and left the rows that it kept to its later
    -- edition. Any file takes over a row from before imports were on record, so that it can be corrected.
    SELECT h.id, h.file FROM held h JOIN later_editions e USING (file)
    SEMI JOIN held later ON later.id = h.id AND later.file = e.by_file
    UNION ALL
    SELECT id, min(file) FROM held GROUP BY id HAVING min(file) < max(file) AND min(file) IN (
        SELECT f.id FROM imported_files f JOIN imports ON number = import WHERE activity = 'earlier')
), latest AS (
    SELECT id, max(file) AS file, arg_max(place, (file << 32) + place) AS place
    FROM held ANTI JOIN replaced_files USING (file) ANTI JOIN handed_on USING (file, id)
    ANTI JOIN (FROM withdrawn_rows WHERE '{table}' = 'stored_tasks') USING (file, id)
    GROUP BY id
)
FROM rows_to_check LEFT JOIN latest USING (id)
