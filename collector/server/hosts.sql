-- Needs host and last_reports. The table shows each host as it was at its last contact.
CREATE TEMP VIEW dated_hosts AS
SELECT *, id::VARCHAR AS site_host, CASE WHEN json_valid(misc) THEN misc::JSON END AS described,
    coalesce(greatest(nullif(rpc_time, 0), reported_at), nullif(expavg_time, 0),
        (SELECT max(reported_at) FROM last_reports), {saved_at}) AS seen_at
FROM host LEFT JOIN last_reports USING (id) WHERE id > 0;

CREATE TEMP VIEW computers AS
SELECT site_host, seen_at,
    nullif(trim(regexp_replace(split_part(left(p_model, 254), '[', 1), '\s+', ' ', 'g')), '') AS cpu,
    nullif(p_ncpus, 0) AS cpu_cores, nullif(trim(left(concat_ws(' ', os_name, os_version), 512)), '') AS os,
    nullif(regexp_extract(coalesce(described ->> 'client_version', regexp_extract(serialnum, '\[BOINC\|(.*)', 1)),
        '^\d[\d.]{{0,15}}'), '') AS boinc_version
FROM dated_hosts;

-- A server that writes `misc` leaves `serialnum` as it last was: [CUDA|GeForce GTX 1080|2|4095MB|47212|300].
CREATE TEMP TABLE best_cards AS
SELECT site_host, seen_at, lower(gpu.type) AS maker, nullif(trim(left(gpu.model, 200)), '') AS name,
    least(coalesce(TRY_CAST(gpu.count AS BIGINT), 1), {most_cards}) AS cards,
    TRY_CAST(rtrim(gpu.ram_mb, 'MB') AS BIGINT) AS memory_mb, trim(left(gpu.driver_version, 60)) AS driver
FROM (
    SELECT site_host, seen_at, unnest(CASE WHEN json_type(described) = 'OBJECT' AND json_keys(described) != []
        THEN from_json(described -> 'gpus',
            '[{{"type": "TEXT", "model": "TEXT", "count": "TEXT", "ram_mb": "TEXT", "driver_version": "TEXT"}}]')
        ELSE list_transform(
            regexp_extract_all(serialnum, '\[(?:CUDA|CAL|INTEL|apple_gpu|opencl_gpu)\|[^|]*\|[^\]]*\]'),
            lambda text: regexp_extract(text, '^\[(\w+)\|([^|]*)\|([^|\]]*)\|?([^|\]]*)\|?([^|\]]*)',
                ['type', 'model', 'count', 'ram_mb', 'driver_version']))
        END[:8]) AS gpu
    FROM dated_hosts)
