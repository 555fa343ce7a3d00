-- The ids of the tasks that some rows describe. Where tasks share a name, the run time decides.
FROM (
    WITH read AS (
        SELECT id, coalesce(logged_as, s.name) AS name, site_id, elapsed_s FROM stored_tasks s
        LEFT JOIN line_matches t ON t.name = s.name AND t.host IS NOT DISTINCT FROM s.host AND t.finished_at = s.finished_at
        WHERE id IN (SELECT id FROM merged_rows {held})
    ), others AS (
        FROM read WHERE id NOT IN (SELECT row_id FROM merge_results)
    ), tasks AS (
        SELECT coalesce(job_id, -1 - row_id) AS task, row_id, name, site_id, elapsed_s FROM merge_results
    )
    SELECT -1 - id AS id FROM (SELECT -1 - id AS id FROM single_row_tasks) {held}
    UNION ALL
    SELECT DISTINCT task FROM (
        SELECT task FROM tasks WHERE row_id IN (SELECT id FROM read)
        UNION ALL
        SELECT arg_min(task, coalesce(abs(r.elapsed_s - t.elapsed_s), 0)) FROM others r JOIN tasks t USING (name) GROUP BY r.id
        UNION ALL
        SELECT task FROM tasks WHERE site_id IN (SELECT site_id FROM others WHERE name IS NULL))
)
