-- When each host last ended a task, and last aborted one, and the ends of its newest chosen tasks.
SELECT host, max(ended) AS last, max(ended) FILTER (is_ended) AS of_any_task,
    max(ended) FILTER (outcome = 'aborted') AS of_an_aborted_task,
    max(ended, {least_tasks}) FILTER (is_ended AND is_chosen) AS ends
FROM (
    SELECT host, outcome, epoch(finished_at) AS ended, ({is_ended}) AS is_ended,
        ({where}) AS is_chosen
    FROM tasks WHERE {is_ours}
)
WHERE ended <= $latest GROUP BY host
