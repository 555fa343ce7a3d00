-- One pass over the tasks, by host and app: which facts are missing, and which other queries are
-- worth running. A task with a scheduler is a batch job.
SELECT host, app, count(*) AS tasks,
    count(*) FILTER (failures_seen IS NOT TRUE AND time_source = 'job log') AS only_in_a_job_log,
    count(*) FILTER (requested_gpus > 0) AS jobs_with_gpu,
    count(*) FILTER (is_job AND requested_gpus > 0 AND resource IS NULL AND gpu IS NULL)
        AS jobs_with_gpu_unproven,
    count(*) FILTER (is_job AND contains(requested, 'ppn')) AS jobs_with_ppn,
    count(*) FILTER (is_job AND contains(requested, 'ppn') AND cpu_s IS NULL)
        AS jobs_with_ppn_untimed,
    sum(cpu_s) FILTER (is_job AND elapsed_s > 0) AS jobs_cpu_s,
    sum(elapsed_s) FILTER (is_job AND cpu_s IS NOT NULL) AS jobs_elapsed_s,
    count(*) FILTER (outcome = 'error') AS errors,
    count(*) FILTER (validation = 'invalid') AS invalid,
    max(elapsed_s) > {stall} * min(elapsed_s) AS may_have_stalls,
    count(mean_load) AS with_load,
    count(*) FILTER (is_a_success) AS successes, {gaps}
FROM (
    SELECT *, scheduler IS NOT NULL AS is_job, outcome = 'success' AND NOT is_job AS is_a_success
    FROM chosen)
GROUP BY host, app
