-- What a sheet or an export says of a task, beyond the first format.
ALTER TABLE seen_tasks ADD COLUMN failures_seen BOOLEAN;
ALTER TABLE seen_tasks ADD COLUMN search_hz DOUBLE;
