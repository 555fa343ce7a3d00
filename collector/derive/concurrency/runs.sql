-- Needs task_facts. One row for each run whose end is known to the second.
SELECT id, hash(host) AS host_key, finished_at::BIGINT // 864000 AS period,
    hash(project, app, resource) AS app,
    coalesce(list_position(['cpu', 'gpu', 'nvidia', 'amd', 'intel', 'apple'], resource), 0)::TINYINT AS resource,
    CASE WHEN gpu IS NOT NULL THEN 1 + hash(gpu) % 32749 ELSE 0 END::SMALLINT AS model,
    coalesce(1 + gpu_index % 127, 0)::SMALLINT AS device,
    hash(series, round(ln(nullif(greatest(flops_estimate, 0), 0)) / {size_step})) AS work,
    coalesce(time_source = 'job log', false) AS is_logged,
    coalesce(outcome IN ('error', 'aborted'), false) AS ended_early,
    finished_at - elapsed_s AS start, finished_at AS finish
FROM task_facts
WHERE finished_at IS NOT NULL AND elapsed_s >= 0.01 AND scheduler IS NULL
