-- Notes of the card come first, since other notes may be about one card.
CREATE OR REPLACE VIEW tasks_with_card WITH (defer_binding) AS
SELECT * REPLACE (
        coalesce(stated_gpu, noted_gpu, gpu) AS gpu,
        coalesce(nullif(resource, 'gpu'), {noted_vendor}, resource) AS resource),
    gpu AS seen_gpu
FROM ({with_noted_gpu});

-- Each task with what the notes say of it, and for each key the number of the note that says it.
CREATE OR REPLACE VIEW noted_tasks WITH (defer_binding) AS {with_notes};

-- What a file says of a task beats a note, and a note beats what is inferred or estimated.
CREATE OR REPLACE VIEW tasks WITH (defer_binding) AS
WITH dated AS (
    SELECT t.*, p.version AS period_version, p.plan_class AS period_class,
        coalesce(t.version, noted_version) IS NULL AND finish_exact AND p.since IS NOT NULL
            AND coalesce(t.resource = 'gpu' OR list_contains(p.resources, t.resource), true)
            AS in_period,
        in_period AND start >= p.drained_at AS is_inferred,
        coalesce(concurrency, noted_concurrency, estimated_concurrency, configured_concurrency)
            AS per_card,
        coalesce(estimated_concurrency, concurrency_on_host) AS slots
    FROM noted_tasks t LEFT JOIN version_periods p
        ON p.host = t.host AND p.project = t.project AND p.app = t.app
        AND finish >= p.since AND finish < p.until
), labelled AS (
    SELECT *,
        CASE WHEN labels IS NULL OR noted_labels IS NULL THEN coalesce(labels, noted_labels)
            ELSE json_merge_patch(noted_labels, labels)::VARCHAR
        END AS all_labels,
        coalesce(os, CASE WHEN contains(all_labels, '"os"') THEN all_labels ->> 'os' END) AS said_os,
        -- `power` is a card's setting, which stands in for its draw only because the user gave it.
        coalesce({stated[watts]}, noted_watts, CASE WHEN resource IS DISTINCT FROM 'cpu'
            THEN coalesce({stated[power]}, noted_power) END) AS noted_w,
        elapsed_s / 3600 / coalesce(per_card, concurrency_on_host) AS card_hours
    FROM dated
)
SELECT host, project, name, app,
    coalesce(version, noted_version, CASE WHEN is_inferred THEN period_version END) AS version,
    coalesce(plan_class,
        CASE WHEN version IS NULL OR version = coalesce(noted_version, version) THEN noted_class END,
        CASE WHEN is_inferred THEN period_class END) AS plan_class,
    series, gpu, gpu_index,
    coalesce(stated_driver, noted_driver, driver) AS driver,
    coalesce(stated_gen, noted_gen, pcie_gen) AS pcie_gen,
    coalesce(stated_width, noted_width, pcie_width) AS pcie_width,
    coalesce(per_card, concurrency_on_host) AS concurrency,
    epoch_ms((finish * 1000)::BIGINT) AS finished_at,
    elapsed_s, cpu_s, restarts, credit, exit_code, outcome, validation, resource, pci_address,
    CASE WHEN coalesce(concurrency, noted_concurrency) IS NOT NULL
            THEN coalesce(concurrency_source, 'note')
        WHEN estimated_concurrency IS NULL AND configured_concurrency IS NOT NULL THEN 'configured'
        WHEN slots IS NOT NULL THEN 'estimated'
    END AS concurrency_source,
    CASE WHEN per_card IS NOT NULL AND resource IS DISTINCT FROM 'cpu' THEN 'card'
        WHEN coalesce(per_card, concurrency_on_host) IS NOT NULL THEN 'host'
    END AS concurrency_per,
    concurrency_on_host, concurrency_others,
    all_labels AS labels,
    coalesce(left_out, CASE
        WHEN ran_across_a_note THEN '{names.ACROSS_A_CHANGE}'
        WHEN in_period AND NOT is_inferred THEN '{names.VERSION_CHANGING}'
        -- A stated concurrency beats the estimate. But a count that was measured, and is not the
        -- one set, may come from a shortage of work.
        WHEN is_untypical AND coalesce(noted_concurrency >= slots, true) AND (
            concurrency IS NULL OR (
                concurrency_source IN ('event log', 'watch') AND abs(concurrency - slots) > 0.05
                AND configured_concurrency IS DISTINCT FROM round(concurrency, 1)))
            THEN '{names.EMPTY_SLOT}'
    END) AS left_out,
    CASE WHEN finish_exact OR started_at IS NOT NULL THEN epoch_ms((start * 1000)::BIGINT) END
        AS started_at,
    finish_exact, flops_estimate, bundle, error, site_id, alongside, other_cores, cpu_load,
    -- Sensors that were logged here beat the means that an export carried.
    coalesce(s.load, mean_load) AS mean_load,
    coalesce(s.clock_mhz, mean_clock_mhz) AS mean_clock_mhz,
    coalesce(s.temperature_c, mean_temperature_c) AS mean_temperature_c,
    coalesce(s.hottest_c, max_temperature_c) AS max_temperature_c,
    coalesce(s.throttled, labelled.throttled) AS throttled,
    coalesce(round(s.power_w * card_hours, 4), energy_wh,
        round(coalesce(mean_power_w, noted_w) * card_hours, 4)) AS energy_wh,
    scheduler, requested, requested_walltime_s, requested_cpu_s, requested_memory_bytes,
    requested_slots, requested_nodes, requested_gpus, memory_bytes,
    CASE WHEN elapsed_s IS NOT NULL THEN time_source END AS time_source,
    coalesce(version_source, CASE WHEN noted_version IS NOT NULL THEN 'note'
        WHEN is_inferred THEN '{names.INFERRED}' END) AS version_source,
    CASE WHEN stated_gpu IS NULL AND noted_gpu IS NOT NULL THEN 'note' ELSE gpu_source END
        AS gpu_source,
    unlogged_share, cards_assumed, failures_seen, search_hz,
    CASE WHEN resource IS DISTINCT FROM 'cpu' THEN power_limit_w END AS power_limit_w,
    CASE WHEN s.power_w * card_hours IS NOT NULL THEN 'sensors'
        WHEN labelled.energy_wh IS NOT NULL THEN coalesce(energy_source, 'file')
        WHEN mean_power_w * card_hours IS NOT NULL THEN 'file'
        WHEN noted_w * card_hours IS NOT NULL THEN 'note'
    END AS energy_source,
    coalesce({family_of_os}, host_os) AS os, is_shared, workunit,
    epoch_ms((sent_at * 1000)::BIGINT) AS sent_at
FROM labelled LEFT JOIN sensor_means s USING (id)
