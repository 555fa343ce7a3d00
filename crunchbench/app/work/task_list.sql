-- One page of the selected tasks whose names contain $1, each with the number of all such tasks.
WITH matching AS NOT MATERIALIZED (
    SELECT host, project, name, app, version, gpu, gpu_index, resource, finished_at, elapsed_s,
        outcome, validation, exit_code
    FROM chosen WHERE ({outcome}) AND ($1 = '' OR contains(lower(name), lower($1)))
)
SELECT *, (SELECT count(*) FROM matching) AS in_all
FROM matching ORDER BY {order} NULLS LAST, name, project LIMIT $2 OFFSET $3
