-- Splits rows_to_merge into parts that can be merged apart, to save memory. Rows that only their name
-- links to others are spread by name. All that a number or a line may link are in part 0.
CREATE OR REPLACE TEMP TABLE merge_parts AS
WITH rows AS (
    SELECT id, name, site_id, sent_at FROM stored_tasks SEMI JOIN rows_to_merge USING (id)
), linked AS (
    SELECT name FROM rows WHERE site_id IS NOT NULL OR sent_at IS NOT NULL
    UNION SELECT unnest([name, logged_as]) FROM line_matches
    UNION SELECT name FROM workunit_lines
)
SELECT id, CASE WHEN linked.name IS NULL AND NOT starts_with(rows.name, '#')
    THEN hash(rows.name) % {parts} ELSE 0 END AS part
FROM rows LEFT JOIN linked ON linked.name = rows.name
