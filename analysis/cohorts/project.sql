-- The tasks that have ended. Those with one `setup` differ at most in their version.
SELECT *, hash(setup, version, plan_class) AS run,
    outcome = 'success' AND validation IS DISTINCT FROM 'invalid' AS is_good,
    is_good AND elapsed_s > 0 AND left_out IS NULL AS is_timed
FROM (
    SELECT *, hash(host, project, app, resource, gpu, driver, os, pcie_gen, pcie_width, power_limit_w,
        labels, floor(concurrency + 0.5)) AS setup
    FROM tasks WHERE ({where}) AND outcome IN ('success', 'error'))
