-- Few hosts ever change family, so the first that was seen holds for the past. Between observations of two
-- families it is unknown.
CREATE OR REPLACE TABLE host_periods AS
WITH observed AS (
    SELECT DISTINCT host, coalesce(seen_at, 0) AS seen_at, os FROM resolved_computers WHERE os IS NOT NULL AND host IS NOT NULL
), run_starts AS (
    SELECT host, seen_at, os, family, lag(seen_at) OVER in_order AS seen_before
    FROM observed JOIN (SELECT os, {family_of_os} AS family FROM (SELECT DISTINCT os FROM observed)) USING (os)
    WINDOW in_order AS (PARTITION BY host ORDER BY seen_at, os) QUALIFY family IS DISTINCT FROM lag(family) OVER in_order
), shared AS (
    -- A pseudonym stays among a host's aliases when the host is renamed.
    SELECT host FROM host_keys WHERE regexp_full_match(alias, '{shared_prefix}[0-9a-f]{{16}}') UNION SELECT host FROM other_hosts
)
SELECT *, host IN (FROM shared) AS is_shared FROM (
    SELECT host, CASE WHEN seen_before IS NULL THEN -{forever} ELSE seen_at END AS since,
        coalesce(lead(seen_before) OVER (PARTITION BY host ORDER BY seen_at, os), {forever}) AS until, family AS os
    FROM run_starts
    UNION ALL SELECT host, seen_before, seen_at, NULL FROM run_starts WHERE seen_before IS NOT NULL
    UNION ALL SELECT host, -{forever}, {forever}, NULL FROM shared ANTI JOIN observed USING (host))
