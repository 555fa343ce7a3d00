-- Needs result, workunit, app_version, app and class_resources. One task for each result that was sent.
-- The codes are those of BOINC's db/boinc_db_types.h, read as the project's site words them.
WITH sent AS (
    SELECT *, outcome IN (1, 3, 6) AS is_reported,
        CASE WHEN outcome = 6 THEN 2 WHEN outcome = 1 THEN validate_state END AS validity,
        ((exit_status + 2147483648) & 4294967295) - 2147483648 AS signed_status
    FROM result WHERE hostid > 0
)
SELECT {source} AS source, $project::VARCHAR AS project, hostid::VARCHAR AS site_host, host_name AS host,
    r.name, r.id::VARCHAR AS site_id, nullif(workunitid, 0)::VARCHAR AS site_workunit,
    CASE WHEN NOT starts_with(coalesce(r.name, ''), w.name) THEN w.name END AS workunit,
    coalesce(epoch(TRY_CAST(mod_time AS TIMESTAMP)), TRY_CAST(mod_time AS UINTEGER)) AS seen_at,
    coalesce(a.name, app_name) AS app,
    -- An anonymous platform's number is whatever its owner typed.
    CASE WHEN coalesce(app_version_id, 0) >= 0 THEN coalesce(v.version, {version_of_result}) END AS version,
    nullif(v.plan_class, '') AS plan_class,
    CASE app_version_id WHEN -2 THEN 'cpu' WHEN -3 THEN 'nvidia' WHEN -4 THEN 'amd' WHEN -5 THEN 'intel'
        WHEN -6 THEN 'apple' ELSE v.resource END AS resource,
    CASE WHEN rsc_fpops_est > 0 AND isfinite(rsc_fpops_est) THEN rsc_fpops_est END AS flops_estimate,
    CASE WHEN sent_time BETWEEN {limits.EARLIEST} AND {limits.LATEST} THEN sent_time END AS sent_at,
    CASE WHEN is_reported AND received_time BETWEEN {limits.EARLIEST} AND {limits.LATEST} THEN received_time END
        AS finished_by,
    -- A task that never ran has zeros.
    CASE WHEN is_reported AND elapsed_time > 0 AND elapsed_time <= {limits.SECONDS} THEN elapsed_time END AS elapsed_s,
    CASE WHEN is_reported AND cpu_time BETWEEN 0 AND {limits.SECONDS} AND (cpu_time > 0 OR elapsed_time > 0)
        THEN cpu_time END AS cpu_s,
    CASE WHEN outcome IN (1, 6) THEN 'success'
        WHEN outcome = 0 THEN 'unfinished'
        WHEN outcome IN (2, 4, 5, 7) OR (outcome = 3 AND signed_status IN {abort_codes}) THEN 'aborted'
        WHEN outcome = 3 THEN 'error'
        ELSE error(concat('the outcome of result ', coalesce(r.id::VARCHAR, r.name), ' is not one of BOINC''s'))
    END AS outcome,
    CASE WHEN validity = 1 THEN 'valid' WHEN validity IN (2, 3, 5) THEN 'invalid'
        WHEN validity IN (0, 4) THEN 'pending' END AS validation,
    CASE WHEN validity = 5 THEN '{names.TOO_LATE}' END AS error,
    CASE WHEN granted_credit BETWEEN 0 AND {most_credit} AND (granted_credit > 0 OR validity IN (1, 2, 3, 5))
        THEN granted_credit END AS credit,
    CASE WHEN is_reported THEN signed_status END AS exit_code,
    true AS failures_seen, nullif(stderr_out, '') AS stderr
FROM sent r
LEFT JOIN workunit w ON w.id = workunitid
LEFT JOIN (
    SELECT v.*, {version_of_app} AS version, resource FROM app_version v LEFT JOIN class_resources USING (plan_class)
) v ON v.id = app_version_id
LEFT JOIN app a ON a.id = coalesce(nullif(r.appid, 0), v.appid, w.appid)
