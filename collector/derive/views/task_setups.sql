-- Each task with its card and its estimated concurrency, before any note.
CREATE OR REPLACE VIEW task_setups WITH (defer_binding) AS
WITH timed AS (
    SELECT *, coalesce(finished_at, finished_by) AS finish, finished_at IS NOT NULL AS finish_exact,
        coalesce(least(started_at, finished_at - elapsed_s), finished_by - elapsed_s, finish) AS start,
        coalesce(finish, CASE WHEN outcome = 'unfinished' OR time_source = 'server' THEN {today} END) AS moment,
        coalesce(gpu_index::VARCHAR, gpu, '') AS card
    FROM task_facts
), periods AS (
    SELECT *, cards AS likely_cards FROM card_periods
    UNION ALL BY NAME
    -- Before the cards were first counted, there are taken to have been as many.
    SELECT host, resource, card, 0 AS since, min(since) AS until, arg_min(cards, since) AS likely_cards
    FROM card_periods WHERE card = '' GROUP BY host, resource, card
)
SELECT t.* REPLACE (
        coalesce(t.gpu, p.gpu, gpu_code_name) AS gpu,
        -- The list of hardware adds nothing to a task that names another model.
        coalesce(t.driver, CASE WHEN (t.gpu != p.gpu) IS NOT TRUE THEN p.driver END) AS driver,
        coalesce(t.pcie_gen, CASE WHEN (t.gpu != p.gpu) IS NOT TRUE THEN p.pcie_gen END) AS pcie_gen,
        coalesce(t.pcie_width, CASE WHEN (t.gpu != p.gpu) IS NOT TRUE THEN p.pcie_width END)
            AS pcie_width,
        -- A limit can change at any moment, so it says nothing of a task that began before it was seen.
        coalesce(t.power_limit_w, CASE WHEN (t.gpu != p.gpu) IS NOT TRUE
            AND start > p.limit_since - {rounding} THEN p.power_limit_w END) AS power_limit_w,
        CASE WHEN t.gpu IS NULL AND p.gpu IS NOT NULL THEN 'hardware list' ELSE gpu_source END
            AS gpu_source,
        coalesce(concurrency_on_host, on_host::DOUBLE) AS concurrency_on_host,
        coalesce(estimated_concurrency, on_card::DOUBLE,
            CASE WHEN likely_cards > 0 AND on_host > 0 THEN greatest(on_host / likely_cards, 1) END)
            AS estimated_concurrency,
        coalesce(left_out, CASE WHEN start < p.changed_at THEN '{names.ACROSS_A_CHANGE}' END)
            AS left_out),
    t.gpu AS stated_gpu, t.driver AS stated_driver,
    t.pcie_gen AS stated_gen, t.pcie_width AS stated_width,
    CASE WHEN (t.gpu != p.gpu) IS NOT TRUE THEN p.pci_address END AS pci_address,
    p.cards, h.os AS host_os, coalesce(h.is_shared, false) AS is_shared,
    other_apps::DOUBLE / CASE WHEN on_card IS NULL THEN coalesce(likely_cards, 1) ELSE 1 END
        AS concurrency_others,
    unlogged::DOUBLE AS unlogged_share,
    is_untypical,
    coalesce(p.cards IS NULL AND likely_cards > 1 AND on_card IS NULL, false) AS cards_assumed
FROM timed t
LEFT JOIN task_overlaps o USING (id)
LEFT JOIN periods p ON p.host = t.host AND p.resource = t.resource AND p.card = t.card
    AND moment >= p.since AND moment < p.until
LEFT JOIN host_periods h ON h.host = t.host
    AND coalesce(moment, {today}) >= h.since AND coalesce(moment, {today}) < h.until
