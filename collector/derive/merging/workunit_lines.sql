-- A classic workunit's page shows its tasks' numbers but not their names. Where no other record has
-- the name, the user's own task is the one with the run time of the job log's line for that workunit.
WITH nameless AS (
    SELECT site_id, workunit, elapsed_s FROM seen_tasks
    WHERE source = 'workunit page' AND name IS NULL AND workunit IS NOT NULL
), fits AS (
    SELECT DISTINCT site_id, n.workunit, j.name, abs(j.elapsed_s - n.elapsed_s) AS gap
    FROM job_log j JOIN nameless n ON n.workunit = regexp_replace(j.name, '_\d+$', '')
    WHERE EXISTS (FROM nameless) AND gap <= 0.51
    QUALIFY rank() OVER (PARTITION BY j.name ORDER BY gap) = 1
)
SELECT min(site_id) AS site_id, workunit, name FROM fits
WHERE name NOT IN (SELECT name FROM seen_tasks WHERE name IN (SELECT name FROM fits) AND site_id IS NOT NULL)
GROUP BY ALL HAVING count(DISTINCT site_id) = 1
