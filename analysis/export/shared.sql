-- Only the columns listed here are shared. A pseudonym is keyed with a secret that stays in the
-- database. Projects, apps and series are public, so their digests have no key, and match between
-- files.
WITH own AS NOT MATERIALIZED (
    SELECT *, hash(project, app, workunit) AS work, hash(host, project, name, finished_at) AS task,
        nullif(regexp_extract(labels ->> 'power', '^(\d{{1,4}}(?:\.\d+)?) ?[wW]$', 1), '') || 'W'
            AS noted_limit,
        -- Watts are no setting, and a limit in watts has its own name. The rest is the user's words.
        nullif(json_merge_patch(labels, CASE WHEN noted_limit IS NULL
            THEN '{{"watts":null,"wall_watts":null,"idle_watts":null}}'
            ELSE '{{"watts":null,"wall_watts":null,"idle_watts":null,"power":null}}' END)::VARCHAR, '{{}}') AS words
    FROM ({tasks})
    WHERE outcome != 'unfinished' AND scheduler IS NULL AND NOT is_shared
), places AS (
    -- Sorting a few columns and joining them is far quicker than sorting whole tasks.
    SELECT task, min(place) AS place FROM (
        SELECT task, row_number() OVER (
            PARTITION BY hash(host, date_trunc('day', finished_at)) ORDER BY finished_at, name) AS place
        FROM own WHERE finished_at IS NOT NULL
    ) GROUP BY task
), pseudonyms AS (
    SELECT host, 'shared-' || left(sha256($salt), 8) || left(sha256({secret} || host), 8) AS pseudonym FROM hosts
)
SELECT {format} AS crunchbench_share, epoch(now())::BIGINT AS shared_at,
    pseudonym AS host,
    -- A project that is known only by its address may be a private one.
    CASE WHEN regexp_matches(project, '^[^ @]*[._][^ @]*$|://')
        THEN 'project-' || left(sha256(project), 8) ELSE project END AS project,
    CASE WHEN name IS DISTINCT FROM '#' || site_id
        THEN 'shared-' || left(sha256({secret} || project || name), 16) END AS name,
    'shared-' || left(sha256({secret} || project || '#' || site_id), 16) AS site_id,
    -- It shows which of the user's own tasks ran the same work.
    CASE WHEN workunit IS NOT NULL AND work IN (SELECT work FROM own GROUP BY work HAVING count(*) > 1)
        THEN 'shared-' || left(sha256({secret} || project || '/' || workunit), 16) END AS workunit,
    -- An app that was guessed from the task's name would give part of that name away.
    coalesce($short_names[lower(app)],
        CASE WHEN coalesce(version_source, 'note') = 'note' AND starts_with(name, app)
        THEN 'app-' || left(sha256(lower(app)), 8) ELSE app END) AS app,
    {typed[version]} AS version,
    {typed[plan_class]} AS plan_class,
    {typed[gpu]} AS gpu,
    {typed[driver]} AS driver,
    {series} AS series,
    resource, gpu_index, pcie_gen, pcie_width, concurrency, concurrency_per, concurrency_on_host,
    CASE WHEN concurrency_source IN ('estimated', 'event log', 'watch') THEN 'estimated' END
        AS concurrency_source,
    -- The day and the order are kept, but not the time of day.
    date_trunc('day', finished_at) + to_seconds(place % 86400) AS finished_at,
    false AS finish_exact,
    {blurred[elapsed_s]} AS elapsed_s,
    {blurred[cpu_s]} AS cpu_s,
    outcome, validation, exit_code,
    {blurred[credit]} AS credit,
    {blurred[flops_estimate]} AS flops_estimate,
    failures_seen,
    {blurred[search_hz]} AS search_hz,
    bundle,
    CASE WHEN left_out IS NOT NULL THEN 'left out' END AS left_out,
    nullif('{{' || concat_ws(',',
        CASE WHEN labels IS NOT NULL THEN '"notes":"' || left(sha256({secret} || words), 8) || '"' END,
        '"power":"' || noted_limit || '"') || '}}', '{{}}') AS labels,
    {blurred[energy_wh]} AS energy_wh, energy_source, power_limit_w,
    -- Only the family: a release or a kernel's build could pick out one computer.
    CASE WHEN list_contains($systems, os) THEN os END AS os
FROM own JOIN pseudonyms USING (host) LEFT JOIN places USING (task)
