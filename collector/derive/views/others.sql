-- The public views beside `tasks`. Tables keep Unix seconds, and views show them as UTC times.

CREATE OR REPLACE VIEW gpus AS
SELECT host, name, pci_address, driver, pcie_gen, pcie_width,
    * EXCLUDE (host, name, pci_address, driver, pcie_gen, pcie_width, since, until),
    epoch_ms((since * 1000)::BIGINT) AS since, epoch_ms((until * 1000)::BIGINT) AS until
FROM card_lives ORDER BY host, card_lives.since, vendor, gpu_index, pci_address, name;

-- Every host of which anything is known, with the latest word on each of its facts.
CREATE OR REPLACE VIEW hosts AS
FROM (
    SELECT DISTINCT host FROM host_keys SEMI JOIN (
        SELECT host FROM merged UNION SELECT host FROM job_log_keys
        UNION SELECT host FROM card_lives UNION SELECT host FROM placed_computers
    ) USING (host)
) LEFT JOIN (
    SELECT host,
        arg_max(cpu, (seen, cpu)) FILTER (cpu IS NOT NULL) AS cpu,
        arg_max(cpu_cores, (seen, cpu_cores)) FILTER (cpu_cores IS NOT NULL) AS cpu_cores,
        arg_max(os, (seen, os)) FILTER (os IS NOT NULL) AS os,
        arg_max(boinc_version, (seen, boinc_version)) FILTER (boinc_version IS NOT NULL)
            AS boinc_version
    FROM (SELECT *, coalesce(seen_at, 0) AS seen FROM placed_computers) GROUP BY host
) USING (host);

-- Each source's latest word on each version.
CREATE OR REPLACE VIEW app_versions AS
SELECT o.host, o.project, a.app, o.* EXCLUDE (host, project, app, site_host, seen_at),
    epoch_ms((seen_at * 1000)::BIGINT) AS seen_at,
    epoch_ms((downloaded_at * 1000)::BIGINT) AS downloaded_at, download_source
FROM placed_apps o
JOIN app_keys a ON a.project = o.project AND a.alias = o.app
LEFT JOIN version_downloads d ON d.host = o.host AND d.project = o.project AND d.app = a.app
    AND d.version = o.version AND d.plan_class IS NOT DISTINCT FROM o.plan_class
QUALIFY row_number() OVER (
    PARTITION BY o.host, o.project, a.app, o.version, o.plan_class, source
    ORDER BY o.seen_at DESC, gpu_usage, title) = 1;

CREATE OR REPLACE VIEW readings AS
SELECT * EXCLUDE (project, site_host) REPLACE (epoch_ms((seen_at * 1000)::BIGINT) AS seen_at)
FROM placed_readings;

CREATE OR REPLACE VIEW events AS
SELECT * EXCLUDE (project, site_host, position)
    REPLACE (epoch_ms((seen_at * 1000)::BIGINT) AS seen_at)
FROM placed_events;

CREATE OR REPLACE VIEW stderr AS
SELECT host, project, name, f.* EXCLUDE (digest, left_out), text
FROM merged JOIN stderr_facts f ON f.digest = stderr JOIN stderr_texts t ON t.digest = stderr;

CREATE OR REPLACE VIEW evidence AS
SELECT project, name, source, trust,
    * EXCLUDE (project, name, source, trust, job_id, stderr, seen_at) REPLACE (
        epoch_ms((started_at * 1000)::BIGINT) AS started_at,
        epoch_ms((finished_at * 1000)::BIGINT) AS finished_at,
        epoch_ms((finished_by * 1000)::BIGINT) AS finished_by)
FROM placed_tasks
