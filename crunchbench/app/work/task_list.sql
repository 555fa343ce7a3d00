-- One page of the selected tasks whose names contain $1, each with the number of all such tasks.
WITH matching AS NOT MATERIALIZED (
    SELECT host, project, name, app, version, gpu, gpu_index, resource, finished_at, elapsed_s,
        outcome, validation, exit_code
    FROM chosen WHERE {where} AND ($1 = '' OR contains(lower(name), lower($1)))
)
SELECT page.*, model AS assumed_gpu, (SELECT count(*) FROM matching) AS in_all
FROM (FROM matching ORDER BY {order} NULLS LAST, name, project LIMIT $2 OFFSET $3) page
LEFT JOIN only_models USING (host, resource)
ORDER BY {order} NULLS LAST, name, project
