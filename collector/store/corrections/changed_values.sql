-- Needs corrected_rows. Some of a file's corrected rows, each beside the row that took its place, if
-- that can be told.
WITH old AS (
    FROM stored_tasks
    WHERE id IN (SELECT id FROM corrected_rows WHERE stored_in = 'stored_tasks' AND file = {file} ORDER BY id LIMIT {most})
), new AS (
    FROM stored_tasks WHERE NOT is_set_aside AND source IN ('table', 'shared', 'server')
        AND id IN (SELECT id FROM changed_rows WHERE stored_in = 'stored_tasks')
), pairs AS (
    SELECT old_id, min(new_id) AS new_id FROM (
        SELECT old.id AS old_id, new.id AS new_id FROM old JOIN new USING (name)
        UNION ALL
        SELECT old.id, new.id FROM old JOIN new USING (finished_at) WHERE old.name[1] = '#'
    ) GROUP BY old_id
)
SELECT CASE WHEN old.name[1] != '#' THEN old.name END AS name, new.id IS NULL AS is_gone, {fields}
FROM old LEFT JOIN pairs ON old.id = old_id LEFT JOIN new ON new.id = new_id
ORDER BY old.id
