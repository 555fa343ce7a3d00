-- Every observation of a task, under the project and name that identify that task.
CREATE OR REPLACE VIEW placed_tasks AS
WITH unnamed_rows AS (
    -- A sheet's rows with no name, or their workunit's. The hour makes the next join a quick one.
    SELECT *,
        unnest([(finished_at - 30)::BIGINT // 3600, (finished_at + 60)::BIGINT // 3600]) AS hour
    FROM seen_tasks
    WHERE source = 'table' AND finished_at IS NOT NULL
        AND (name[1] = '#' OR NOT regexp_matches(name, '_\d$'))
), near_lines AS (
    -- The job log's lines that such a row could be. A sheet may give its times only to the minute.
    SELECT s.name, j.name AS logged_name,
        j.finished_at - s.finished_at >= -2 AND abs(j.elapsed_s - s.elapsed_s) <= 1 AS fits_exactly
    FROM unnamed_rows s JOIN job_log j ON j.finished_at::BIGINT // 3600 = hour
    WHERE j.finished_at - s.finished_at
            BETWEEN CASE WHEN s.finished_at % 60 = 0 THEN -30 ELSE -2 END AND 60
        AND abs(j.elapsed_s - s.elapsed_s) <= CASE WHEN s.elapsed_s % 60 = 0 THEN 60 ELSE 1 END
        AND (s.name[1] = '#' OR starts_with(j.name, s.name || '_'))
        AND (s.host_assumed OR j.host_assumed OR lower(s.host) = lower(j.host))
), twins AS (
    -- A row is that task if just one line fits it.
    SELECT name, coalesce(min(logged_name) FILTER (fits_exactly), min(logged_name)) AS logged_as
    FROM near_lines GROUP BY name
    HAVING 1 IN (count(DISTINCT logged_name) FILTER (fits_exactly), count(DISTINCT logged_name))
), stated AS (
    SELECT s.* REPLACE (k.project AS project, coalesce(logged_as, s.name) AS name)
    FROM seen_tasks s
    LEFT JOIN twins t ON t.name = s.name
    LEFT JOIN project_keys k ON k.alias = s.project
    -- A user's own shared file, come back among others', would count their tasks twice.
    WHERE source != 'shared' OR NOT starts_with(host,
        (SELECT 'shared-' || left(sha256(value), 8) FROM settings WHERE key = 'pseudonym_salt'))
), logged AS (
    SELECT j.* EXCLUDE (family, series) REPLACE (k.project AS project)
    FROM job_log j LEFT JOIN project_keys k ON k.alias = j.project
    WHERE name IN (SELECT name FROM stated)

-- An observation without a project gets it from another of that name or number, from the look of
-- its name, or from its app.
), by_name AS (
    SELECT name, min(project) AS project
    FROM (SELECT name, project FROM stated UNION ALL SELECT name, project FROM logged)
    WHERE name IN (SELECT name FROM stated WHERE project IS NULL)
    GROUP BY name HAVING count(DISTINCT project) = 1
), by_id AS (
    SELECT site_id, min(project) AS project FROM stated WHERE site_id IS NOT NULL
    GROUP BY site_id HAVING count(DISTINCT project) = 1
), guessed AS (
    SELECT name, name_project FROM ({names_without_project})
), by_app AS (
    SELECT name, min(CASE lower(app) {project_of_app} END) AS project
    FROM stated WHERE project IS NULL GROUP BY name
), in_project AS (
    SELECT s.* REPLACE (
        coalesce(s.project, n.project, i.project, name_project, a.project, '{unknown}') AS project)
    FROM stated s
    LEFT JOIN by_name n ON n.name = s.name
    LEFT JOIN by_id i ON i.site_id = s.site_id
    LEFT JOIN guessed g ON g.name = s.name
    LEFT JOIN by_app a ON a.name = s.name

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
)
SELECT *, CASE source {trust} ELSE 0 END AS trust FROM (
    FROM named
    UNION ALL BY NAME
    -- A job log's line is weighed only where another source has the task too.
    SELECT j.* EXCLUDE (id) REPLACE (t.project AS project), id AS job_id, 'job log' AS source,
        CASE exit_code WHEN 0 THEN 'success' ELSE 'error' END AS outcome
    FROM logged j JOIN (SELECT DISTINCT project, name FROM named) t
        ON t.name = j.name AND coalesce(j.project, t.project) = t.project)
