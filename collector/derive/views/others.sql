-- The public views beside `tasks`. Tables keep Unix seconds, and views show them as UTC times.

CREATE OR REPLACE VIEW gpus WITH (defer_binding) AS
SELECT host, name, pci_address, driver, pcie_gen, pcie_width,
    * EXCLUDE (host, name, pci_address, driver, pcie_gen, pcie_width, since, until),
    epoch_ms((since * 1000)::BIGINT) AS since, epoch_ms((until * 1000)::BIGINT) AS until
FROM card_history ORDER BY host, card_history.since, vendor, gpu_index, pci_address, name;

-- Every host of which anything is known, with the latest value of each of its facts.
CREATE OR REPLACE VIEW hosts WITH (defer_binding) AS
SELECT *, host IN (SELECT host FROM host_periods WHERE is_shared) AS is_shared
FROM (
    SELECT DISTINCT host FROM host_keys SEMI JOIN (
        SELECT host FROM task_keys UNION SELECT host FROM job_log_keys
        UNION SELECT host FROM card_history UNION SELECT host FROM resolved_computers
        UNION SELECT host FROM resolved_credits UNION SELECT host FROM resolved_bench_runs
    ) USING (host)
) LEFT JOIN (
    SELECT host,
        arg_max(cpu, (seen, cpu)) FILTER (cpu IS NOT NULL) AS cpu,
        arg_max(cpu_cores, (seen, cpu_cores)) FILTER (cpu_cores IS NOT NULL) AS cpu_cores,
        arg_max(os, (seen, os)) FILTER (os IS NOT NULL) AS os,
        arg_max(boinc_version, (seen, boinc_version)) FILTER (boinc_version IS NOT NULL)
            AS boinc_version
    FROM (SELECT *, coalesce(seen_at, 0) AS seen FROM resolved_computers) GROUP BY host
) USING (host);

-- Each source's latest record of each version.
CREATE OR REPLACE VIEW app_versions WITH (defer_binding) AS
SELECT o.host, o.project, a.app, o.* EXCLUDE (host, project, app, site_host, seen_at),
    epoch_ms((seen_at * 1000)::BIGINT) AS seen_at,
    epoch_ms((downloaded_at * 1000)::BIGINT) AS downloaded_at, download_source
FROM resolved_apps o
JOIN app_keys a ON a.project = o.project AND a.alias = o.app
LEFT JOIN version_downloads d ON d.host = o.host AND d.project = o.project AND d.app = a.app
    AND d.version = o.version AND d.plan_class IS NOT DISTINCT FROM o.plan_class
QUALIFY row_number() OVER (
    PARTITION BY o.host, o.project, a.app, o.version, o.plan_class, source
    ORDER BY o.seen_at DESC, gpu_usage, title) = 1;

CREATE OR REPLACE VIEW newest_versions WITH (defer_binding) AS
SELECT * REPLACE (
    epoch_ms((seen_at * 1000)::BIGINT) AS seen_at, epoch_ms((arrived_at * 1000)::BIGINT) AS arrived_at,
    epoch_ms((withdrawn_at * 1000)::BIGINT) AS withdrawn_at)
FROM version_arrivals;

CREATE OR REPLACE VIEW readings WITH (defer_binding) AS
SELECT * EXCLUDE (project, site_host) REPLACE (epoch_ms((seen_at * 1000)::BIGINT) AS seen_at)
FROM resolved_readings;

-- A day's total grows until the day is over, so its highest is its last.
CREATE OR REPLACE VIEW credit WITH (defer_binding) AS
SELECT host, project, epoch_ms((day * 1000)::BIGINT)::DATE AS day, max(total) AS total_credit,
    arg_max(average, (total, -average)) AS average_credit
FROM resolved_credits GROUP BY ALL;

CREATE OR REPLACE VIEW events WITH (defer_binding) AS
SELECT * EXCLUDE (project, site_host, position)
    REPLACE (epoch_ms((seen_at * 1000)::BIGINT) AS seen_at)
FROM resolved_events;

CREATE OR REPLACE VIEW stderr WITH (defer_binding) AS
SELECT host, project, name, f.* EXCLUDE (digest, left_out), text
FROM observed_tasks JOIN stderr_facts f ON f.digest = stderr JOIN stderr_texts t ON t.digest = stderr;

-- Figures that were published for many tasks at once. They are no part of `tasks`.
CREATE OR REPLACE VIEW summaries WITH (defer_binding) AS
WITH projects_of_apps AS (
    -- A post names its app, and not its project.
    SELECT lower(alias) AS alias, min(project) AS project, min(app) AS app FROM app_keys
    WHERE project != 'unknown' GROUP BY ALL HAVING count(DISTINCT project) = 1
), named AS (
    SELECT s.* REPLACE (coalesce(p.project, s.project) AS project,
        coalesce(p.app, a.app, 'unknown') AS app, coalesce(s.gpu, l.gpu) AS gpu,
        coalesce(s.pcie_gen, l.pcie_gen) AS pcie_gen, coalesce(s.pcie_width, l.pcie_width) AS pcie_width,
        coalesce(s.concurrency, l.concurrency) AS concurrency, coalesce(s.watts, l.watts) AS watts)
    FROM resolved_summaries s
    -- A list of hosts fills in the rest, where it has one row for the host.
    LEFT JOIN (FROM listed_setups QUALIFY count(*) OVER (PARTITION BY host) = 1) l
        ON l.host = s.host AND coalesce(l.gpu = s.gpu, true) AND coalesce(lower(l.app) = lower(s.app), true)
    LEFT JOIN app_keys a ON a.project = s.project AND a.alias = s.app
    LEFT JOIN projects_of_apps p ON s.project = 'unknown' AND p.alias = lower(s.app)
), same_computer AS (
    -- A name that starts with forum- was made up. Two posts with a row in common are of one host.
    SELECT s.host, arg_min(o.host, (starts_with(o.host, 'forum-'), o.host)) AS known_as
    FROM named s JOIN named o ON o.tasks = s.tasks AND o.gpu IS NOT DISTINCT FROM s.gpu
        AND abs(o.mean_s - s.mean_s) <= 0.5 AND abs(o.sd_s - s.sd_s) <= 0.5
        AND coalesce(o.version = s.version, true)
    WHERE starts_with(s.host, 'forum-') GROUP BY s.host
), latest AS (
    -- A setup that was posted again has more tasks, among them those that it had.
    SELECT *, hash(host, project, app, version, plan_class, series, gpu, driver, pcie_gen,
        pcie_width, concurrency, labels, position) AS row_key
    FROM (SELECT s.* REPLACE (coalesce(known_as, host) AS host)
        FROM named s LEFT JOIN same_computer USING (host))
    QUALIFY row_number() OVER (PARTITION BY row_key
        ORDER BY tasks DESC, stated_speedup, failed DESC, mean_s, sd_s) = 1
), timed AS NOT MATERIALIZED (
    SELECT host, app, resource, gpu, version, driver, pcie_width, concurrency, elapsed_s,
        finished_at, hash(host, app, resource, gpu, version, driver, pcie_width,
            round(concurrency)) AS kind
    FROM tasks WHERE outcome = 'success' AND validation IS DISTINCT FROM 'invalid'
        AND left_out IS NULL AND elapsed_s > 0
), like_setups AS (
    -- A post's times are rounded to the second, and a shared file's to 0.2 %.
    SELECT s.*, t.host AS owner, kind,
        0.5 + 0.001 * mean_s * starts_with(t.host, 'shared-')::INT AS slack
    FROM latest s JOIN (
        SELECT * EXCLUDE (elapsed_s, finished_at) REPLACE (round(concurrency) AS concurrency),
            count(*) AS task_count, min(elapsed_s) AS shortest, max(elapsed_s) AS longest
        FROM timed GROUP BY ALL
    ) t ON ('unknown' IN (s.app, t.app) OR t.app = s.app)
        AND coalesce(t.gpu = s.gpu, true) AND coalesce(t.version = s.version, true)
        AND coalesce(starts_with(t.driver, s.driver) OR starts_with(s.driver, t.driver), true)
        AND coalesce(t.pcie_width = s.pcie_width, true)
        AND coalesce(t.concurrency = round(s.concurrency), true)
    WHERE s.tasks > 1 AND coalesce(shortest <= max_s AND longest >= min_s, task_count <= s.tasks)
), runs AS (
    -- Every run of as many tasks as a row has, among those within its range.
    SELECT row_key, owner, s.tasks, mean_s, sd_s, min_s, max_s, slack, elapsed_s,
        count(*) OVER run AS run_length, avg(elapsed_s) OVER run AS run_mean
    FROM like_setups s JOIN timed USING (kind)
    WHERE elapsed_s BETWEEN coalesce(min_s - slack, 0) AND coalesce(max_s + slack, 'inf'::DOUBLE)
    WINDOW run AS (PARTITION BY row_key, owner ORDER BY finished_at, hash(elapsed_s)
        ROWS BETWEEN s.tasks - 1 PRECEDING AND CURRENT ROW)
), repeats AS (
    -- A host's tasks gave a row if they have its extremes, or else its number, and its mean. The
    -- post may have left out a few other tasks than we would today, and each moves the mean by
    -- some SD / n.
    SELECT row_key, owner FROM runs GROUP BY row_key, owner, tasks, mean_s, sd_s, min_s, max_s, slack
    HAVING coalesce(min(elapsed_s) <= min_s + slack AND max(elapsed_s) >= max_s - slack,
            count(*) = tasks AND abs(avg(elapsed_s) - mean_s) <= 0.5)
        AND count(*) >= tasks * 0.95
        AND min(abs(run_mean - mean_s)) FILTER (run_length >= tasks * 0.95)
            <= 0.5 + 5 * coalesce(sd_s, 0) / tasks
), come_back AS (
    -- Where half of a post's rows are a host's own, the post is.
    SELECT host, owner FROM repeats JOIN latest USING (row_key)
    JOIN (SELECT host, count(*) AS row_count FROM latest GROUP BY host) USING (host)
    WHERE starts_with(host, 'forum-') GROUP BY host, owner, row_count
    HAVING count(*) >= row_count / 2
)
SELECT * EXCLUDE (source, site_host, seen_at, position, row_key),
    coalesce((SELECT min(owner) FROM repeats r WHERE r.row_key = s.row_key),
        (SELECT min(owner) FROM come_back c WHERE c.host = s.host)) AS repeats_tasks_of
FROM latest s ORDER BY host, project, app, gpu, version, concurrency, row_key
