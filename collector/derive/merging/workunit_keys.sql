-- Needs task_keys.
INSERT INTO workunit_keys
WITH stated AS (
    SELECT id, k.project, workunit, {name} AS named, {number} AS number, {is_counted} AS is_counted
    FROM (FROM merged_tasks UNION ALL BY NAME FROM single_row_tasks)
    JOIN (SELECT kind, project FROM task_keys) k USING (kind)
    WHERE workunit IS NOT NULL OR site_workunit IS NOT NULL
), names AS (
    SELECT project, number, min(named) AS named FROM stated
    WHERE number IN (SELECT number FROM stated WHERE named IS NULL)
    GROUP BY ALL HAVING min(named) = max(named)
)
-- A task with only the workunit's number gets the name that another task has with that number.
SELECT id, n.named FROM stated s JOIN names n USING (project, number) WHERE s.named IS NULL
UNION ALL
-- Workunit 1 of one sheet is not that of another.
SELECT s.id, min(workunit) || ' (sheet ' || left(arg_max(digest, series), 6) || ')'
FROM stated s JOIN (
    SELECT unnest(range(first_id, last_id + 1)) AS row_id, series AS file FROM file_rows WHERE stored_in = 'stored_tasks'
) ON row_id = -1 - s.id JOIN imported_files f ON f.id = file
WHERE is_counted GROUP BY s.id
