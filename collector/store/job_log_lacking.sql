-- The staged lines that the store lacks. Digests keep the join small when a long log is read again.
FROM ({lines}) new ANTI JOIN (
    SELECT hash(name, finished_at, elapsed_s) AS known FROM job_log
    WHERE host = $host AND host_assumed = $assumed AND ($project IS NULL OR project = $project)
        AND finished_at >= (SELECT min(finished_at) FROM {table})
) ON known = hash(new.name, new.finished_at, new.elapsed_s)
