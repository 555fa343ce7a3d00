-- Keep one line a task, and the same one whatever the order of imports. A line with a project
-- beats one without, and a named host beats an assumed one.
DELETE FROM job_log WHERE id IN (
    SELECT id FROM job_log j LEFT JOIN project_keys k ON k.alias = j.project
    WHERE hash(name) IN (
        SELECT hash(name) AS digest FROM job_log WHERE {among} GROUP BY digest HAVING count(*) > 1)
    QUALIFY row_number() OVER (
            PARTITION BY name, k.project
            ORDER BY host_assumed, finished_at DESC, elapsed_s DESC, cpu_s DESC, host, j.project, id) > 1
        OR (k.project IS NULL AND count(k.project) OVER (PARTITION BY name) > 0))
