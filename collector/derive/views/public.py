"""The views that docs/tables.md describes. They are all that the analysis knows of the store."""

from ....data import gpus
from ....data.names import ACROSS_A_CHANGE, EMPTY_SLOT, INFERRED, VERSION_CHANGING
from ...sql import Connection, literal
from ..cards.periods import FOREVER
from ..identities.names import placed
from .noted import note_rules, noted, noted_labels, noted_plan_class, straddles


def _time(seconds: str) -> str:
    return f"make_timestamp((({seconds}) * 1000)::BIGINT * 1000)"


def define_setups(db: Connection) -> None:
    """task_setups: each task with its card and its estimated concurrency, before any note."""
    fits = "(t.gpu IS NULL OR p.gpu IS NULL OR t.gpu = p.gpu)"
    from_card = ", ".join(
        f"coalesce(t.{fact}, CASE WHEN {fits} THEN p.{fact} END) AS {fact}"
        for fact in ("driver", "pcie_gen", "pcie_width")
    )
    db.execute(
        f"""CREATE OR REPLACE VIEW task_setups AS
        SELECT t.* REPLACE (
                coalesce(t.gpu, p.gpu, gpu_code_name) AS gpu, {from_card},
                CASE WHEN t.gpu IS NULL AND p.gpu IS NOT NULL THEN 'hardware list' ELSE gpu_source END AS gpu_source,
                coalesce(concurrency_on_host, on_host::DOUBLE) AS concurrency_on_host,
                coalesce(estimated_concurrency, on_card::DOUBLE,
                    CASE WHEN likely_cards > 0 AND on_host > 0 THEN greatest(on_host / likely_cards, 1) END)
                    AS estimated_concurrency,
                coalesce(left_out, CASE WHEN p.changed AND start < p.since THEN '{ACROSS_A_CHANGE}' END) AS left_out),
            t.gpu AS stated_gpu, t.driver AS stated_driver, t.pcie_gen AS stated_gen, t.pcie_width AS stated_width,
            CASE WHEN {fits} THEN p.pci_address END AS pci_address, p.cards,
            other_apps::DOUBLE / CASE WHEN on_card IS NULL THEN coalesce(likely_cards, 1) ELSE 1 END
                AS concurrency_others,
            unlogged::DOUBLE AS unlogged_share, is_untypical,
            coalesce(p.cards IS NULL AND likely_cards > 1 AND on_card IS NULL, false) AS cards_assumed
        FROM (
            SELECT *, coalesce(finished_at, finished_by) AS finish, finished_at IS NOT NULL AS finish_exact,
                coalesce(least(started_at, finished_at - elapsed_s), finished_by - elapsed_s, finish) AS start,
                coalesce(finish, CASE outcome WHEN 'unfinished' THEN {FOREVER / 2} END) AS moment,
                coalesce(gpu_index::VARCHAR, gpu, '') AS card
            FROM task_facts
        ) t LEFT JOIN task_overlaps o USING (id)
        LEFT JOIN (
            SELECT *, cards AS likely_cards FROM card_periods
            UNION ALL BY NAME
            -- Before the cards were first counted, there are taken to have been as many.
            SELECT host, resource, card, 0 AS since, min(since) AS until, arg_min(cards, since) AS likely_cards
            FROM card_periods WHERE card = '' GROUP BY host, resource, card
        ) p ON p.host = t.host AND p.resource = t.resource AND p.card = t.card
            AND moment >= p.since AND moment < p.until"""
    )


def define_public(db: Connection) -> None:
    _define_tasks(db)
    latest = ", ".join(
        f"arg_max({fact}, (coalesce(seen_at, 0), {fact})) FILTER ({fact} IS NOT NULL) AS {fact}"
        for fact in ("cpu", "cpu_cores", "os", "boinc_version")
    )
    db.execute(
        f"""CREATE OR REPLACE VIEW gpus AS
        SELECT host, name, pci_address, driver, pcie_gen, pcie_width,
            * EXCLUDE (host, name, pci_address, driver, pcie_gen, pcie_width, since, until),
            {_time("since")} AS since, {_time("until")} AS until
        FROM card_lives ORDER BY host, card_lives.since, vendor, gpu_index, pci_address, name;

        CREATE OR REPLACE VIEW hosts AS
        FROM (SELECT DISTINCT host FROM host_keys SEMI JOIN (
                SELECT host FROM merged UNION SELECT host FROM job_log_keys UNION SELECT host FROM card_lives
                UNION SELECT host FROM ({placed("seen_computers")})) USING (host))
        LEFT JOIN (SELECT host, {latest} FROM ({placed("seen_computers")}) GROUP BY host) USING (host);

        CREATE OR REPLACE VIEW app_versions AS
        SELECT o.host, o.project, a.app, o.* EXCLUDE (host, project, app, site_host, seen_at),
            {_time("seen_at")} AS seen_at, {_time("downloaded_at")} AS downloaded_at, download_source
        FROM ({placed("seen_apps")}) o JOIN app_keys a ON a.project = o.project AND a.alias = o.app
        LEFT JOIN version_downloads d ON d.host = o.host AND d.project = o.project AND d.app = a.app
            AND d.version = o.version AND d.plan_class IS NOT DISTINCT FROM o.plan_class
        QUALIFY row_number() OVER (PARTITION BY o.host, o.project, a.app, o.version, o.plan_class, source
            ORDER BY o.seen_at DESC, gpu_usage, title) = 1;

        CREATE OR REPLACE VIEW readings AS
        SELECT * EXCLUDE (project, site_host) REPLACE ({_time("seen_at")} AS seen_at)
        FROM ({placed("seen_readings")});

        CREATE OR REPLACE VIEW events AS
        SELECT * EXCLUDE (project, site_host, position) REPLACE ({_time("seen_at")} AS seen_at)
        FROM ({placed("seen_events")});

        CREATE OR REPLACE VIEW stderr AS
        SELECT host, project, name, f.* EXCLUDE (digest, left_out), text
        FROM merged JOIN stderr_facts f ON f.digest = stderr JOIN stderr_texts t ON t.digest = stderr;

        CREATE OR REPLACE VIEW evidence AS
        SELECT project, name, source, trust, * EXCLUDE (project, name, source, trust, job_id, stderr, seen_at)
            REPLACE ({", ".join(f"{_time(at)} AS {at}" for at in ("started_at", "finished_at", "finished_by"))})
        FROM placed_tasks"""
    )


def _define_tasks(db: Connection) -> None:
    rules = note_rules(db)
    vendors = {
        rule.value: gpus.vendor_of(rule.value) or "gpu" for rule in rules if rule.key == "gpu"
    }
    noted_vendor = "".join(
        f" WHEN {literal(name)} THEN '{vendor}'" for name, vendor in vendors.items()
    )
    stated = {
        "version": "version",
        "plan_class": "plan_class",
        "gpu": "stated_gpu",
        "concurrency": "concurrency",
    }
    per_card = (
        "coalesce(concurrency, noted_concurrency, estimated_concurrency, configured_concurrency)"
    )
    # Whoever states how many ran at a time knows better. A measured count may be one of a drought.
    slots = "coalesce(estimated_concurrency, concurrency_on_host)"
    had_empty_slot = f"""is_untypical AND coalesce(noted_concurrency >= {slots}, true) AND (concurrency IS NULL
        OR (concurrency_source IN ('event log', 'watch') AND abs(concurrency - {slots}) > 0.05
            AND configured_concurrency IS DISTINCT FROM round(concurrency, 1)))"""
    db.execute(
        f"""CREATE OR REPLACE VIEW carded_tasks AS
        SELECT * REPLACE (coalesce(stated_gpu, noted_gpu, gpu) AS gpu,
                coalesce(nullif(resource, 'gpu'), CASE noted_gpu WHEN '' THEN NULL {noted_vendor} END, resource)
                    AS resource),
            gpu AS seen_gpu
        FROM (SELECT *, {noted(rules, "gpu")} AS noted_gpu FROM task_setups);

        CREATE OR REPLACE VIEW tasks AS
        WITH noted AS (
            SELECT *, {noted(rules, "version")} AS noted_version, {noted_plan_class(rules)} AS noted_class,
                {noted(rules, "driver")} AS noted_driver, {noted(rules, "pcie_gen", "BIGINT")} AS noted_gen,
                {noted(rules, "pcie_width", "BIGINT")} AS noted_width,
                {noted(rules, "concurrency", "DOUBLE")} AS noted_concurrency, {noted_labels(rules)} AS noted_labels,
                {straddles(rules, stated)} AS straddles
            FROM carded_tasks
        ), dated AS (
            -- What a source saw, or the user noted, goes before what is inferred.
            SELECT t.*, p.version AS period_version, p.plan_class AS period_class,
                coalesce(t.version, noted_version) IS NULL AND finish_exact AND p.since IS NOT NULL
                    AND coalesce(t.resource = 'gpu' OR list_contains(p.resources, t.resource), true) AS in_period,
                in_period AND start >= p.drained_at AS is_inferred
            FROM noted t LEFT JOIN version_periods p ON p.host = t.host AND p.project = t.project
                AND p.app = t.app AND finish >= p.since AND finish < p.until
        )
        SELECT host, project, name, app,
            coalesce(version, noted_version, CASE WHEN is_inferred THEN period_version END) AS version,
            coalesce(plan_class, CASE WHEN version IS NULL OR version = coalesce(noted_version, version)
                THEN noted_class END, CASE WHEN is_inferred THEN period_class END) AS plan_class,
            series, gpu, gpu_index, coalesce(stated_driver, noted_driver, driver) AS driver,
            coalesce(stated_gen, noted_gen, pcie_gen) AS pcie_gen,
            coalesce(stated_width, noted_width, pcie_width) AS pcie_width,
            coalesce({per_card}, concurrency_on_host) AS concurrency,
            {_time("finish")} AS finished_at, elapsed_s, cpu_s, restarts, credit, exit_code, outcome, validation,
            resource, pci_address,
            CASE WHEN coalesce(concurrency, noted_concurrency) IS NOT NULL THEN coalesce(concurrency_source, 'note')
                WHEN estimated_concurrency IS NULL AND configured_concurrency IS NOT NULL THEN 'configured'
                WHEN coalesce(estimated_concurrency, concurrency_on_host) IS NOT NULL THEN 'estimated'
            END AS concurrency_source,
            CASE WHEN {per_card} IS NOT NULL AND resource IS DISTINCT FROM 'cpu' THEN 'card'
                WHEN coalesce({per_card}, concurrency_on_host) IS NOT NULL THEN 'host' END AS concurrency_per,
            concurrency_on_host, concurrency_others,
            CASE WHEN labels IS NULL OR noted_labels IS NULL THEN coalesce(labels, noted_labels)
                ELSE json_merge_patch(noted_labels, labels)::VARCHAR END AS labels,
            coalesce(left_out, CASE WHEN straddles THEN '{ACROSS_A_CHANGE}'
                WHEN in_period AND NOT is_inferred THEN '{VERSION_CHANGING}'
                WHEN {had_empty_slot} THEN '{EMPTY_SLOT}' END) AS left_out,
            {_time("CASE WHEN finish_exact OR started_at IS NOT NULL THEN start END")} AS started_at, finish_exact,
            flops_estimate, bundle, error, site_id, alongside, other_cores, cpu_load,
            coalesce(s.load, mean_load) AS mean_load, coalesce(s.clock_mhz, mean_clock_mhz) AS mean_clock_mhz,
            coalesce(s.temperature_c, mean_temperature_c) AS mean_temperature_c,
            coalesce(s.hottest_c, max_temperature_c) AS max_temperature_c,
            coalesce(s.throttled, dated.throttled) AS throttled,
            coalesce(round(s.power_w * elapsed_s / 3600 / coalesce({per_card}, concurrency_on_host), 4), energy_wh)
                AS energy_wh,
            scheduler, requested, requested_walltime_s, requested_cpu_s, requested_memory_bytes, requested_slots,
            requested_nodes, requested_gpus, memory_bytes,
            CASE WHEN elapsed_s IS NOT NULL THEN time_source END AS time_source,
            coalesce(version_source, CASE WHEN noted_version IS NOT NULL THEN 'note'
                WHEN is_inferred THEN '{INFERRED}' END) AS version_source,
            CASE WHEN stated_gpu IS NULL AND noted_gpu IS NOT NULL THEN 'note' ELSE gpu_source END AS gpu_source,
            unlogged_share, cards_assumed, failures_seen, search_hz
        FROM dated LEFT JOIN sensed s USING (id)"""
    )
