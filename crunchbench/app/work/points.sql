-- The dots of one card's chart: the selected tasks that ended between $1 and $2. Beyond $3 tasks,
-- the chart is cut into $4 columns and rows $5 high. Every cell that has a task keeps a dot, so
-- none that is out of line is lost. $6 says whether the card is a model.
WITH shown AS MATERIALIZED (
    SELECT
        name,
        project,
        epoch(finished_at) AS at,
        elapsed_s,
        CASE WHEN version IS NULL AND version_source = 'inferred' THEN 'an earlier version'
            ELSE concat_ws(' ', version, '(' || plan_class || ')') END AS version,
        $6 AND gpu IS NULL AS assumed,
        CASE
            WHEN outcome = 'error' THEN 'error'
            WHEN outcome = 'aborted' THEN 'aborted'
            WHEN validation = 'invalid' THEN 'invalid'
            ELSE 'done'
        END AS ending
    FROM chosen
    WHERE epoch(finished_at) BETWEEN coalesce($1::DOUBLE, 0) AND coalesce($2::DOUBLE, 'infinity')
        AND outcome IS DISTINCT FROM 'unfinished'
        AND (elapsed_s IS NOT NULL OR outcome <> 'success' OR validation = 'invalid')
),
whole AS (
    SELECT count(*) AS tasks, min("at") AS first, max("at") AS last FROM shown
),
dots AS (
    SELECT arg_max(shown, hash(name)) AS task, count(*) AS tasks
    FROM shown, whole
    GROUP BY
        CASE WHEN whole.tasks <= $3 THEN (name, project, "at", elapsed_s) END,
        floor(("at" - first) / (last - first + 1) * $4),
        floor(ln(greatest(elapsed_s, 0.1)) / $5),
        version,
        assumed,
        ending
)
SELECT task.*, tasks FROM dots ORDER BY task."at"
