-- Hides import $number behind the latest listed one that it repeats: one that read the same client's
-- folder, or the very same files, with the same options.
INSERT INTO repeated_imports
WITH readings AS (
    SELECT import, name, path_digest, options, coalesce(f.digest, m.digest) AS digest
    FROM imported_files f LEFT JOIN job_log_marks m ON m.file = f.id
    WHERE import NOT IN ({hidden})
        AND import NOT IN (SELECT import FROM imported_files SEMI JOIN {superseded} ON id = file))
SELECT $number, old.import FROM readings new
JOIN readings old ON old.import < new.import AND old.options IS NOT DISTINCT FROM new.options
    AND (old.digest = new.digest OR (old.path_digest = new.path_digest AND new.name = $state_file))
WHERE new.import = $number
GROUP BY old.import
HAVING bool_or(old.path_digest = new.path_digest AND new.name = $state_file)
    OR count(DISTINCT new.digest) FILTER (old.digest = new.digest)
        = (SELECT count(DISTINCT coalesce(digest, name)) FROM readings WHERE import = $number)
ORDER BY old.import DESC LIMIT 1
