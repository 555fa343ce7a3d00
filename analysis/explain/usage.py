"""Cards that are missing, idle, underused or held back by their link."""

import json
from collections.abc import Iterator

from ...data.names import short_app_name
from ..cohorts.selection import Connection, records
from ..cohorts.setup import label
from ..render.figures import count, listing
from .finding import Finding, Locate

_IDLE, _FULL = 5, 90  # per cent load
_RECENT = "finished_at >= max(finished_at) OVER (PARTITION BY host, app, gpu) - INTERVAL 7 DAY"


def findings(db: Connection, locate: Locate) -> Iterator[Finding]:
    yield from _missing(db)
    yield from _ran_on_cpu(db, locate)
    yield from _by_load(db)
    yield from _narrow_links(db)


def _missing(db: Connection) -> Iterator[Finding]:
    for row in records(
        db,
        """FROM (SELECT host, max(seen_at) AS last, arg_max(text, seen_at) AS text FROM events
              WHERE kind = 'no gpu' AND host IN (FROM chosen_hosts) GROUP BY host) e
        WHERE NOT EXISTS (FROM tasks t WHERE t.host = e.host AND resource != 'cpu' AND outcome = 'success'
            AND started_at > last)
            AND NOT EXISTS (FROM gpus g WHERE g.host = e.host AND since > last AND gpu_index IS NOT NULL)
        ORDER BY host""",
    ):
        yield Finding(
            "gpu-missing",
            "warning",
            f"BOINC found no GPU that it could use on {row['host']}.",
            [f"event log, {row['last']:%Y-%m-%d %H:%M} UTC: {row['text']}"],
            "If the computer has one, install its maker's driver and restart BOINC. On Windows, a Remote Desktop "
            "session or a BOINC installed as a service hides the GPU.",
        )


def _ran_on_cpu(db: Connection, locate: Locate) -> Iterator[Finding]:
    tasks = records(
        db,
        """SELECT t.name, site_id, requested, labels, details FROM chosen t
        LEFT JOIN stderr s ON s.project = t.project AND s.name = t.name
        WHERE (requested_gpus > 0 AND t.resource = 'cpu')
            OR (s.resource = 'cpu' AND api IS NOT NULL AND t.resource != 'cpu')
        ORDER BY finished_at DESC, t.name""",
    )
    evidence = []
    for task in tasks[:3]:
        device = json.loads(task["labels"] or "{}").get("device") or json.loads(
            task["details"] or "{}"
        ).get("device")
        place = locate(task["name"], task["site_id"], None, device) or f"task {task['name']}"
        evidence.append(
            f"{place}: asked for {task['requested'] or 'a GPU'}, ran on {device or 'a CPU device'}"
        )
    if tasks:
        yield Finding(
            "gpu-not-used",
            "warning",
            f"{count(len(tasks), 'job')} asked for a GPU, but the program's device was a CPU.",
            evidence,
            "A GPU node doesn't make code run on the GPU. Select a GPU device in the program, and print its name.",
            len(tasks),
        )


def what_files_cant_tell(db: Connection) -> Iterator[str]:
    ((unproven, with_slots, untimed, cores),) = db.execute(
        """SELECT count(*) FILTER (requested_gpus > 0 AND resource IS NULL AND gpu IS NULL),
            count(*) FILTER (contains(requested, 'ppn')),
            count(*) FILTER (contains(requested, 'ppn') AND cpu_s IS NULL),
            sum(cpu_s) FILTER (elapsed_s > 0) / sum(elapsed_s) FILTER (cpu_s IS NOT NULL)
        FROM chosen WHERE scheduler IS NOT NULL"""
    ).fetchall()
    if unproven:
        yield f"{count(unproven, 'job')} asked for a GPU, but the files can't tell whether it was used."
    if with_slots:
        known = (
            f" Where both are known, {cores:.1f} cores were busy on average."
            if cores is not None
            else ""
        )
        lacking = (
            f" The files can't tell this for {count(untimed, 'job')}, having no CPU time."
            if untimed
            else ""
        )
        rule = "ppn counts slots that were asked for, not cores that ran. Busy cores are CPU time divided by elapsed."
        yield rule + known + lacking


def _by_load(db: Connection) -> Iterator[Finding]:
    cards = records(
        db,
        f"""SELECT host, app, gpu, count(*) AS tasks, avg(mean_load) AS load, round(avg(concurrency))::INT AS level,
            avg(cpu_load) AS cpu_load, avg(other_cores) AS other_cores, any_value(cpu_cores) AS cores
        FROM (FROM chosen WHERE mean_load IS NOT NULL AND outcome = 'success'
                AND (resource IS NOT NULL OR mean_load >= {_IDLE})  -- else it may be a CPU app
              QUALIFY coalesce({_RECENT}, true))
        LEFT JOIN hosts USING (host) GROUP BY host, app, gpu, round(concurrency)
        QUALIFY row_number() OVER (PARTITION BY host, app, gpu ORDER BY max(finished_at) DESC) = 1 ORDER BY ALL""",
    )
    # With no task to go by, only a log of steady work shows anything: an idle card is just idle.
    cards += records(
        db,
        f"""SELECT host, NULL AS app,
            (SELECT min(name) FROM gpus g WHERE g.host = r.host AND pci_address = card) AS gpu,
            0 AS tasks, sum(load * seconds) / sum(seconds) AS load, NULL AS level, NULL AS cpu_load,
            NULL AS other_cores, NULL AS cores
        FROM readings r WHERE load > {_IDLE} AND host IN (FROM chosen_hosts)
            AND host NOT IN (SELECT host FROM tasks WHERE mean_load IS NOT NULL)
        GROUP BY host, card HAVING sum(seconds) >= 60 AND count(*) >= 5 AND median(load) >= 30 ORDER BY ALL""",
    )
    for card in cards:
        name = f"The {card['gpu'] or 'card'} in {card['host']}"
        doing = f"running {short_app_name(card['app'])}" if card["app"] else "while it was working"
        doing += f", {card['level']} at a time" if card["level"] else ""
        evidence = [
            f"mean load {card['load']:.0f} %"
            + (f" over {count(card['tasks'], 'task')}" if card["tasks"] else "")
        ]
        if card["load"] < _IDLE:
            advice = (
                "Check which device the app names in its stderr, and that its driver is installed."
            )
            yield Finding(
                "gpu-not-used",
                "warning",
                f"{name} sat idle, {doing}.",
                evidence,
                advice,
                card["tasks"],
            )
        elif card["load"] < _FULL:
            is_full = (card["cpu_load"] or 0) >= _FULL or (card["other_cores"] or 0) >= (
                card["cores"] or 1e9
            ) - 0.5
            evidence += (
                [f"CPU load {card['cpu_load']:.0f} %"] if card["cpu_load"] is not None else []
            )
            more = f"{card['level'] + 1} at a time" if card["level"] else "one more task at a time"
            tries = [
                f"try {more} (`crunchbench tune` measures it)",
                "free a CPU core to feed the card",
            ]
            yield Finding(
                "gpu-underused",
                "info",
                f"{name} is at {card['load']:.0f} % load, {doing}{', and every CPU core is busy' * is_full}. "
                "There may be room for more work.",
                evidence,
                f"As an experiment, {' or '.join(tries)}. Load alone doesn't prove a gain, so compare afterwards.",
                card["tasks"],
            )


def _narrow_links(db: Connection) -> Iterator[Finding]:
    for card in records(
        db,
        """FROM gpus WHERE until IS NULL AND host IN (FROM chosen_hosts)
        AND (pcie_gen < pcie_gen_max OR pcie_width < pcie_width_max)""",
    ):
        now, most = (
            label("pcie", (card[f"pcie_gen{end}"], card[f"pcie_width{end}"]))
            for end in ("", "_max")
        )
        checks = ["that it sits in a full-width slot, with no riser"] * (
            (card["pcie_width"] or 99) < (card["pcie_width_max"] or 0)
        )
        checks += ["the slot's generation in the BIOS"] * (
            (card["pcie_gen"] or 99) < (card["pcie_gen_max"] or 0)
        )
        yield Finding(
            "narrow-link",
            "warning",
            f"The {card['name'] or 'card'} in {card['host']} runs at {now} under load, though it can do {most}.",
            [f"the card at {card['pci_address'] or 'an unknown address'}: {now} of {most}"],
            f"Check {listing(checks)}. Many apps hardly mind: `crunchbench compare --by pcie` gives the cost.",
        )
