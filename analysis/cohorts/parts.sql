-- One row for each part of the selected tasks, with what all its tasks share, and which of the
-- columns that are fetched for each task hold anything.
SELECT host, {shared}, part, max(abs(period)) AS period, count(*) AS tasks, {counts},
    bool_and(finish_exact) AS exact, bool_or(time_source = 'job log') AS logged,
    bool_or(time_source = 'table') AS typed,
    coalesce(min(ended), 0) AS first_ended,
    bool_or(cards_assumed) AS cards_assumed,
    sum(concurrency_on_host) AS on_host,
    sum(CASE WHEN concurrency_on_host > 0 THEN concurrency END) AS on_card
FROM ({tasks}) GROUP BY host, part
