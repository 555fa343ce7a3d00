-- The latest run times of the apps that are running, by card and setup. Series that are not running
-- share the name ''.
SELECT host, project, app, resource, gpu, gpu_index, version, concurrency_per,
    round(concurrency) AS at_a_time,
    CASE WHEN series IS NULL OR list_contains($series::VARCHAR[], series) THEN series ELSE '' END AS series,
    max_by((epoch(finished_at), elapsed_s, flops_estimate), finished_at, {most}) AS tasks
FROM tasks
WHERE list_contains($hosts::VARCHAR[], host) AND list_contains($apps::VARCHAR[], app)
    AND outcome = 'success' AND elapsed_s > 0 AND left_out IS NULL AND finished_at IS NOT NULL
GROUP BY ALL
