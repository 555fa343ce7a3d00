ALTER TABLE stored_summaries ADD COLUMN watts DOUBLE;
ALTER TABLE stored_summaries ADD COLUMN price DOUBLE;

-- The rows of sheets that list each host's setup.
CREATE TABLE stored_listed_hosts (
    id BIGINT, is_set_aside BOOLEAN, source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR,
    seen_at DOUBLE, app VARCHAR, gpu VARCHAR, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT,
    concurrency DOUBLE, watts DOUBLE, price DOUBLE, line BIGINT
);
