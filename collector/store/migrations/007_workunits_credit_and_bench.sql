-- A workunit that a source names. Most tasks have none here, since a task's name gives it.
ALTER TABLE stored_tasks ADD COLUMN workunit VARCHAR;

-- Each fetch from a server's database read the results that changed from `since` on, and the next may start at `until`.
CREATE TABLE server_fetches (import BIGINT NOT NULL, server VARCHAR NOT NULL, since DOUBLE NOT NULL, until DOUBLE NOT NULL);

-- The runs of `bench`. They are not production, so they stay apart from the tasks.
CREATE TABLE stored_bench_runs (
    id BIGINT, is_set_aside BOOLEAN,
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE,
    benchmark VARCHAR, app VARCHAR, gpu VARCHAR,
    side VARCHAR, program VARCHAR, version VARCHAR, plan_class VARCHAR, arguments VARCHAR, concurrency INTEGER,
    workunit VARCHAR, round INTEGER, copy INTEGER,
    outcome VARCHAR, exit_code BIGINT, elapsed_s DOUBLE, cpu_s DOUBLE, energy_wh DOUBLE,
    outputs VARCHAR, stderr VARCHAR
);

-- A host's total credit at a project, by day. Today's changes, so a day can have several rows.
CREATE TABLE stored_credits (
    id BIGINT, is_set_aside BOOLEAN, source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR,
    seen_at DOUBLE, day DOUBLE, total DOUBLE, average DOUBLE
);

ALTER TABLE stored_summaries ADD COLUMN watts DOUBLE;
ALTER TABLE stored_summaries ADD COLUMN price DOUBLE;

-- The rows of sheets that list each host's setup.
CREATE TABLE stored_listed_hosts (
    id BIGINT, is_set_aside BOOLEAN, source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR,
    seen_at DOUBLE, app VARCHAR, gpu VARCHAR, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT,
    concurrency DOUBLE, watts DOUBLE, price DOUBLE, line BIGINT
);

-- Imports that brought nothing new. They are not listed, and are undone with the one that they repeat.
CREATE TABLE repeated_imports (number BIGINT, repeats BIGINT);
