-- The observations to merge, each with whether its source would have shown a failure.
CREATE OR REPLACE TEMP TABLE merge_inputs AS
SELECT * REPLACE (
    CASE WHEN source NOT IN ('table', 'shared') AND {is_wrapper} THEN NULL ELSE app END AS app,
    CASE WHEN source NOT IN ('table', 'shared') THEN source != 'job log'
    ELSE coalesce(failures_seen, validation IS NOT NULL OR (source, coalesce(host, '')) IN (
        SELECT (source, host) FROM tables_with_failures))
    END AS failures_seen)
FROM ({resolved});

-- A task's stderr is one more source. Of several copies, the longest from after its end is taken.
INSERT INTO merge_inputs BY NAME
SELECT project, name, run, stderr, 'stderr' AS source, {trust} AS trust,
    f.gpu, f.gpu_index, f.driver, f.pcie_gen, f.pcie_width, f.version, f.plan_class, f.resource,
    f.restarts, f.bundle, f.exit_code, f.error, f.left_out,
    CASE WHEN NOT has_ended THEN f.outcome END AS outcome
FROM (
    SELECT project, name, run, coalesce(bool_or(w.{ended}), false) AS has_ended,
        arg_max(stderr, (coalesce(w.{ended}, false), characters, stderr))
            FILTER (stderr IS NOT NULL) AS stderr
    FROM merge_inputs w LEFT JOIN stderr_facts ON digest = stderr GROUP BY ALL
) JOIN stderr_facts f ON digest = stderr
