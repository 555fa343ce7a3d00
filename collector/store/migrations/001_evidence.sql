-- Times are Unix seconds. The seen_* tables mirror the classes in collector/observations.py.

CREATE TABLE settings (key VARCHAR NOT NULL, value VARCHAR);

CREATE TABLE notes (
    id BIGINT NOT NULL, host VARCHAR, project VARCHAR, app VARCHAR, gpu VARCHAR,
    since DOUBLE NOT NULL, until DOUBLE, key VARCHAR NOT NULL, value VARCHAR NOT NULL
);

CREATE TABLE host_renames (alias VARCHAR NOT NULL, host VARCHAR NOT NULL);

-- Job logs reach millions of lines, so they get a narrow table. family and series come from the name.
CREATE TABLE job_log (
    id BIGINT, host VARCHAR, host_assumed BOOLEAN, project VARCHAR, name VARCHAR,
    finished_at DOUBLE, elapsed_s DOUBLE, cpu_s DOUBLE, flops_estimate DOUBLE, exit_code BIGINT,
    family VARCHAR, series VARCHAR
);

-- How far each job log has been read, so that the next import reads only what was appended.
CREATE TABLE job_log_marks (log VARCHAR, bytes BIGINT, digest VARCHAR, lines BIGINT, tasks BIGINT);

CREATE TABLE stderr_texts (digest VARCHAR, text VARCHAR);

CREATE TABLE seen_tasks (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, name VARCHAR,
    site_id VARCHAR, host_assumed BOOLEAN, app VARCHAR, version VARCHAR, plan_class VARCHAR,
    series VARCHAR, flops_estimate DOUBLE, bundle BIGINT, resource VARCHAR, gpu VARCHAR,
    gpu_index BIGINT, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT, concurrency DOUBLE,
    estimated_concurrency DOUBLE, concurrency_on_host DOUBLE, configured_concurrency DOUBLE,
    labels VARCHAR, alongside VARCHAR, other_cores DOUBLE, cpu_load DOUBLE, 
    mean_load DOUBLE, mean_clock_mhz DOUBLE, mean_temperature_c DOUBLE, max_temperature_c DOUBLE,
    throttled DOUBLE,
    energy_wh DOUBLE, started_at DOUBLE, finished_at DOUBLE, finished_by DOUBLE, elapsed_s DOUBLE,
    cpu_s DOUBLE, restarts BIGINT, left_out VARCHAR, outcome VARCHAR, validation VARCHAR, credit DOUBLE,
    exit_code BIGINT, error VARCHAR, stderr VARCHAR, scheduler VARCHAR, requested VARCHAR,
    requested_walltime_s DOUBLE, requested_cpu_s DOUBLE, requested_memory_bytes DOUBLE,
    requested_slots BIGINT, requested_nodes BIGINT, requested_gpus BIGINT, memory_bytes DOUBLE
);

CREATE TABLE seen_cards (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, position BIGINT,
    vendor VARCHAR, name VARCHAR, gpu_index BIGINT, in_use BOOLEAN, pci_address VARCHAR, driver VARCHAR,
    memory_mb DOUBLE, power_limit_w DOUBLE, pcie_gen BIGINT, pcie_width BIGINT, under_load BOOLEAN,
    pcie_gen_max BIGINT, pcie_width_max BIGINT
);

CREATE TABLE seen_computers (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, cpu VARCHAR,
    cpu_cores BIGINT, os VARCHAR, boinc_version VARCHAR
);

CREATE TABLE seen_projects (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, title VARCHAR
);

CREATE TABLE seen_apps (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, app VARCHAR,
    title VARCHAR, version VARCHAR, plan_class VARCHAR, resource VARCHAR, gpu_usage DOUBLE,
    cpu_usage DOUBLE, max_concurrent BIGINT, tasks_completed BIGINT, gflops DOUBLE
);

CREATE TABLE seen_readings (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, card VARCHAR,
    seconds DOUBLE, load DOUBLE, clock_mhz DOUBLE, temperature_c DOUBLE, power_w DOUBLE,
    throttled DOUBLE, bus_load DOUBLE, pcie_gen BIGINT, pcie_width BIGINT
);

CREATE TABLE seen_events (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, kind VARCHAR,
    pci_address VARCHAR, code BIGINT, text VARCHAR, position BIGINT
);
