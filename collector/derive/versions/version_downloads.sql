-- Needs programs, placed_downloads, log_shifts and version_signs. When each version first came to a host.
INSERT INTO version_downloads BY NAME
WITH listed AS (
    -- A file that two versions share came with the earlier one.
    SELECT DISTINCT host, project, app, version, plan_class, resource, file FROM programs
    QUALIFY replace(version, '.', '')::BIGINT
        = min(replace(version, '.', '')::BIGINT) OVER (PARTITION BY host, project, app, file)
), patterns AS (
    SELECT DISTINCT host, project, app, resource, contains(number, '.') AS has_point,
        split_part(file, number, 1) AS head, split_part(file, number, 2) AS tail
    FROM (SELECT *, unnest([version, replace(version, '.', '')]) AS number FROM listed)
    WHERE len(string_split(file, number)) = 2 AND regexp_matches(head, '\D$') AND NOT regexp_matches(tail, '^\d')
), namesakes AS (
    -- The client forgets a version once it is replaced, but the log has its program: the name of
    -- today's, with another number.
    SELECT DISTINCT p.host, p.project, app, resource, file, has_point,
        file[length(head) + 1 : length(file) - length(tail)] AS number
    FROM patterns p JOIN (FROM placed_downloads ANTI JOIN programs USING (host, project, file)) d
        ON d.host = p.host AND d.project = p.project AND starts_with(file, head) AND ends_with(file, tail)
), files AS (
    FROM listed
    UNION ALL BY NAME
    FROM (
        SELECT host, project, app, resource, file,
            CASE WHEN has_point THEN number ELSE number[:-3] || '.' || number[-2:] END AS version
        FROM namesakes
        WHERE regexp_full_match(number, CASE WHEN has_point THEN '\d{{1,3}}\.\d\d' ELSE '[1-9]\d{{2,3}}' END)
    ) ANTI JOIN programs USING (host, project, app, version)
), logged AS (
    SELECT host, project, file,
        logged_at + coalesce(arg_min(shift, (abs(ended_at - logged_at), shift)), 0) AS logged_at
    FROM (
        SELECT host, project, file, min(seen_at) AS logged_at
        FROM placed_downloads SEMI JOIN files USING (host, project, file) GROUP BY ALL
    ) d LEFT JOIN log_shifts USING (host)
    GROUP BY host, project, file, d.logged_at
), on_disk AS (
    -- The log goes before a file's date, unless the file was seen before the log's download.
    SELECT host, project, file, min(modified_at) AS modified_at
    FROM programs LEFT JOIN logged USING (host, project, file)
    WHERE logged_at IS NULL OR seen_at < logged_at - $clock_slack GROUP BY ALL
), dated AS (
    -- A version can run once the last of its files is there.
    SELECT host, project, app, version, plan_class, min(resource) AS resource,
        max(coalesce(modified_at, logged_at)) AS downloaded_at,
        arg_max(CASE WHEN modified_at IS NULL THEN 'event log' ELSE 'file date' END,
            (coalesce(modified_at, logged_at), file)) AS download_source
    FROM files LEFT JOIN logged USING (host, project, file) LEFT JOIN on_disk USING (host, project, file)
    WHERE coalesce(modified_at, logged_at) IS NOT NULL GROUP BY host, project, app, version, plan_class
)
-- If the version was there before that date, the date is of a copy or of a second download.
FROM dated d WHERE NOT EXISTS (
    FROM version_signs s
    WHERE (s.host, s.project, s.app, s.version) = (d.host, d.project, d.app, d.version)
        AND coalesce(s.plan_class = d.plan_class, true) AND coalesce(s.resource IN (d.resource, 'gpu'), true)
        AND downloaded_at > least(
            first_ended_at + $clock_slack, least(first_received_at, list_min(listed_at)) + $longest_download))
