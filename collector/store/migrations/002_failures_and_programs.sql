-- What a sheet or an export says of a task, beyond the first format.
ALTER TABLE seen_tasks ADD COLUMN failures_seen BOOLEAN;
ALTER TABLE seen_tasks ADD COLUMN search_hz DOUBLE;

-- What dates the coming of an app version.
CREATE TABLE seen_programs (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, app VARCHAR,
    version VARCHAR, plan_class VARCHAR, resource VARCHAR, file VARCHAR, modified_at DOUBLE,
    tasks_waiting BIGINT, waiting_since DOUBLE, first_received_at DOUBLE, last_received_at DOUBLE,
    work_buffer_s DOUBLE
);

CREATE TABLE seen_downloads (
    source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR, seen_at DOUBLE, file VARCHAR
);
