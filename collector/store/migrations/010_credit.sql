-- A host's total credit at a project, by day. Today's changes, so a day can have several rows.
CREATE TABLE stored_credits (
    id BIGINT, is_set_aside BOOLEAN, source VARCHAR, host VARCHAR, project VARCHAR, site_host VARCHAR,
    seen_at DOUBLE, day DOUBLE, total DOUBLE, average DOUBLE
);
