-- For each new file, the earlier readings that may be of the same file, and were read in another way.
WITH files AS (
    SELECT *, regexp_extract(options, '^--host ("[^"]*"|\S+)') AS host FROM imported_files
), new AS (
    FROM files WHERE id >= {first_file} AND digest IS NOT NULL
), pairs AS (
    SELECT new.id AS new_id, old.id AS old_id FROM new JOIN files old USING (path_digest)
    UNION
    -- Two computers' sheets can be just alike, if their times are rounded.
    SELECT new.id, old.id FROM new JOIN files old USING (opening_digest) WHERE NOT new.is_sheet OR new.host = old.host
)
SELECT new.id, old.id, old.bytes, old.digest
FROM pairs JOIN new ON new.id = new_id JOIN files old ON old.id = old_id
WHERE old.import < new.import AND old.bytes <= new.bytes AND old.restored_at IS NULL AND (old.options != new.options
    -- An earlier release may have taken a column for another field.
    OR (new.is_sheet AND old.digest = new.digest AND old.fields != [] AND NOT list_has_all(old.fields, new.fields)))
