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
