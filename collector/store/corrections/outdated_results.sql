-- Needs latest_holders. The rows of a server's results that a later export has changed. A result only moves on,
-- whichever export was imported last. One with fewer columns replaces nothing, and is merged instead.
WITH results AS (
    SELECT t.id, project, {name} AS digest, file, fields,
        (outcome != 'unfinished', validation IS NOT NULL, coalesce(validation != 'pending', false),
            coalesce(seen_at, 0), file) AS progress
    FROM stored_tasks t JOIN latest_holders USING (id)
    JOIN (SELECT id AS file, fields FROM imported_files) USING (file) WHERE {of_a_server}
), repeated AS (
    FROM results WHERE digest IN (SELECT digest FROM results GROUP BY digest HAVING min(file) < max(file))
)
SELECT old.id FROM repeated old JOIN repeated new USING (digest)
WHERE old.project IS NOT DISTINCT FROM new.project AND old.file != new.file AND old.progress < new.progress
    AND list_has_all(new.fields, old.fields)
