-- Needs line_matches and workunit_lines. Gives each observation the project, name and run that identify its task.
WITH observed AS (
    {observations}

-- A site's list shows its tasks by name or by id, and both ways with the workunit and the time sent.
), sendings AS (
    SELECT site_workunit, sent_at, min(site_id) AS listed_id FROM observed WHERE sent_at IS NOT NULL GROUP BY ALL
    HAVING count(DISTINCT site_id) = 1 AND count(DISTINCT name) = 1 AND count(DISTINCT site_host) <= 1
        AND count(DISTINCT elapsed_s) <= 1
), stated AS (
    SELECT s.* REPLACE (
            k.project AS project, coalesce(logged_as, s.name, line_name) AS name,
            coalesce(site_id, listed_id) AS site_id),
        logged_as IS NULL AND source IN ('table', 'shared') AS is_named_row,
        logged_as IS NULL AND (is_counted OR (source = 'table' AND is_bare)) AS is_local
    FROM (SELECT *, {is_local} AS is_counted, {is_default} AS is_bare FROM observed) s
    LEFT JOIN line_matches t ON t.name = s.name AND t.host IS NOT DISTINCT FROM s.host AND t.finished_at = s.finished_at
    LEFT JOIN workunit_lines w(line_id, line_workunit, line_name) ON line_id = s.site_id AND line_workunit = s.workunit
    LEFT JOIN sendings d ON d.site_workunit = s.site_workunit AND d.sent_at = s.sent_at
    LEFT JOIN project_keys k ON k.alias = s.project
    WHERE NOT {is_own_shared_file}
), logged AS (
    SELECT j.* EXCLUDE (family, series) REPLACE (k.project AS project)
    FROM job_log j LEFT JOIN project_keys k ON k.alias = j.project
    WHERE name IN (SELECT name FROM stated)

-- An observation without a project gets it from another of that name or number, from the look of
-- its name, or from its app. A name that is local to a sheet says nothing of another sheet's rows.
), by_name AS (
    SELECT name, min(project) AS project
    FROM (SELECT name, project FROM stated WHERE NOT is_counted UNION ALL SELECT name, project FROM logged)
    WHERE name IN (SELECT name FROM stated WHERE project IS NULL)
    GROUP BY name HAVING count(DISTINCT project) = 1
), by_id AS (
    SELECT site_id, min(project) AS project FROM stated WHERE site_id IS NOT NULL AND NOT is_counted
    GROUP BY site_id HAVING count(DISTINCT project) = 1
), guessed AS (
    SELECT name, name_project FROM ({names_without_project})
), by_app AS (
    SELECT name, min(CASE lower(app) {project_of_app} END) AS project
    FROM stated WHERE project IS NULL AND NOT is_counted GROUP BY name
), by_app_of_a_number AS (
    SELECT site_id, min(CASE lower(app) {project_of_app} END) AS project
    FROM stated WHERE project IS NULL AND name IS NULL AND NOT is_counted GROUP BY site_id
), in_project AS (
    SELECT s.* REPLACE (
        coalesce(s.project, n.project, i.project, name_project, a.project, b.project,
            CASE WHEN is_counted THEN CASE lower(app) {project_of_app} END END, '{unknown}') AS project)
    FROM stated s
    LEFT JOIN by_name n ON n.name = s.name
    LEFT JOIN by_id i ON i.site_id = s.site_id
    LEFT JOIN guessed g ON g.name = s.name
    LEFT JOIN by_app a ON a.name = s.name
    LEFT JOIN by_app_of_a_number b ON b.site_id = s.site_id AND s.name IS NULL

-- A batch job is named by its number and its start. Sources put that start seconds apart or,
-- having no zone, up to 26 hours apart.
), same_job AS (
    SELECT s.project, s.name,
        arg_min(o.name, (o.source != 'accounting log', o.source != 'job output',
            abs(o.started_at - s.started_at), o.name)) AS better
    FROM in_project s JOIN in_project o ON o.project = s.project AND o.site_id = s.site_id
        AND split_part(o.name, '@', 1) = split_part(s.name, '@', 1)
        AND abs(o.started_at - s.started_at) <= 26 * 3600
    WHERE s.scheduler IS NOT NULL AND o.scheduler IS NOT NULL GROUP BY ALL
), aligned AS (
    SELECT s.* REPLACE (coalesce(better, s.name) AS name)
    FROM in_project s LEFT JOIN same_job j ON j.project = s.project AND j.name = s.name

-- An observation with only the site's number gets the name that goes with that number.
), names AS (
    SELECT project, site_id, min(name) AS name FROM aligned WHERE site_id IS NOT NULL
    GROUP BY ALL HAVING count(DISTINCT name) = 1
), named AS (
    SELECT s.* REPLACE (coalesce(s.name, n.name, '#' || s.site_id) AS name)
    FROM aligned s LEFT JOIN names n ON n.project = s.project AND n.site_id = s.site_id

-- Rows of tables that share a name are separate runs if they are of different computers, or still
-- contradict each other: those that were only corrected are superseded already. Rows with a local
-- name are also separate if they are of different sheets, dates or setups. An export's row, which
-- has no sheet, goes with the row that it was made from.
), local_rows AS (
    SELECT *, hash(sheet, CASE WHEN is_counted THEN coalesce(finished_at, finished_by) END,
        CASE WHEN is_counted AND ({setups_differ}) THEN hash({setup}) END) AS own_variant
    FROM named WHERE is_local WINDOW one AS (PARTITION BY project, name, computer, round(elapsed_s), sheet)
), with_variants AS (
    SELECT *, NULL AS variant FROM named WHERE NOT is_local
    UNION ALL
    SELECT * EXCLUDE (own_variant), hash(computer, round(elapsed_s), coalesce(
        CASE WHEN sheet IS NULL THEN min(own_variant) FILTER (sheet IS NOT NULL) OVER alike END, own_variant))
    FROM local_rows WINDOW alike AS (PARTITION BY project, name, computer, round(elapsed_s))
), several_runs AS (
    SELECT project, name FROM with_variants
    WHERE is_named_row AND (is_local OR outcome IS DISTINCT FROM 'unfinished') GROUP BY project, name
    HAVING min(computer) FILTER (host_assumed IS NOT TRUE) != max(computer) FILTER (host_assumed IS NOT TRUE)
        OR {times_differ} OR min(variant) != max(variant)

-- Run 0 is the one that fits other sources best.
), as_others_saw AS (
    SELECT name, max(elapsed_s) AS others_s, min(lower(host)) AS others_host FROM (
        SELECT name, elapsed_s, host FROM named WHERE NOT is_named_row
        UNION ALL SELECT name, elapsed_s, host FROM logged
    ) SEMI JOIN several_runs USING (name) GROUP BY name
), numbered AS (
    SELECT * EXCLUDE (is_named_row, is_local, is_counted, is_bare, sheet, computer, variant) FROM (
        SELECT s.*, 0 AS run
        FROM with_variants s ANTI JOIN several_runs r ON is_named_row AND r.project = s.project AND r.name = s.name
        UNION ALL
        SELECT s.*, dense_rank() OVER (
            PARTITION BY project, name
            ORDER BY abs(round(elapsed_s) - others_s), computer != others_host, computer, round(elapsed_s), variant) - 1
        FROM with_variants s JOIN several_runs USING (project, name) LEFT JOIN as_others_saw USING (name)
        WHERE is_named_row)
)
SELECT *, CASE source {trust} ELSE 0 END AS trust FROM (
    FROM numbered
    UNION ALL BY NAME
    -- A job log's line is merged only where another source has the task too.
    SELECT j.* EXCLUDE (id) REPLACE (t.project AS project), id AS job_id, 'job log' AS source, 0 AS run,
        CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome
    FROM logged j JOIN (SELECT DISTINCT project, name FROM named) t
        ON t.name = j.name AND coalesce(j.project, t.project) = t.project)
