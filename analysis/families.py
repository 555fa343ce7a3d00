"""Loading the tasks as cohorts, in families whose members can be compared."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from .cohort import Cohort, Timings, constant, distance
from .concurrency import settled
from .selection import Connection, Selection, records
from .setup import Setup, factors_of

_FACTS = "host, project, app, resource, version, plan_class, gpu, driver, pcie_gen, pcie_width, labels"
_KEYS = f"""{_FACTS}, floor(concurrency + 0.5)::INT AS level, concurrency_per,
    CASE WHEN concurrency_source = 'estimated' THEN 'estimated'
        WHEN concurrency_source IN ('event log', 'watch') THEN 'measured' END AS basis"""
_KEY_NAMES = f"{_FACTS}, level, concurrency_per, basis, period"
_FATE = """CASE WHEN outcome = 'error' THEN 'failed' WHEN outcome = 'aborted' THEN 'aborted'
    WHEN validation = 'invalid' THEN 'invalid' WHEN outcome = 'unfinished' THEN 'unfinished'
    WHEN outcome IS NULL OR coalesce(elapsed_s, 0) <= 0 THEN 'untimed'
    WHEN left_out IS NOT NULL OR period < 0 THEN 'left_out' ELSE 'timed' END"""
_COLUMNS = {
    "elapsed": "elapsed_s",
    "cpu": "cpu_s",
    "concurrency": "concurrency",
    "series": "CASE WHEN series IS NOT NULL THEN (hash(series) >> 12)::DOUBLE END",
    "size": "nullif(flops_estimate, 0)",
    "bundle": "bundle::DOUBLE",
    "credit": "nullif(credit, 0)",
    "energy": "energy_wh",
    "others": "concurrency_others",
    "device": "gpu_index::DOUBLE",
}


def families(db: Connection, selection: Selection, split: float | None = None) -> list[list[Cohort]]:
    """The cohorts, grouped by what is never mixed: host, project, app, and CPU or make of GPU."""
    by_app = defaultdict(list)
    for cohort in _load(db, selection, split):
        by_app[cohort.setup.host, cohort.setup.project, cohort.setup.app].append(cohort)
    found = defaultdict(list)
    for app, cohorts in sorted(by_app.items()):
        _complete(cohorts)
        for cohort in cohorts:
            found[*app, cohort.setup.resource].append(cohort)
    return [cohorts for family in found.values() if (cohorts := _with_failures_attached(settled(family)))]


def _load(db: Connection, selection: Selection, split: float | None) -> list[Cohort]:
    where, parameters = selection.where(db)
    period = "0"
    if split is not None:
        began = "coalesce(epoch(started_at), epoch(finished_at) - elapsed_s, epoch(finished_at))"
        period = f"CASE WHEN epoch(finished_at) <= {split} THEN 0 WHEN {began} > {split} - 1 THEN 1 ELSE -1 END"
        where += " AND finished_at IS NOT NULL"
    tasks = f"""(SELECT *, {_FATE} AS fate, epoch_ms(finished_at) / 1000 AS ended,
        hash({_KEY_NAMES}) AS key FROM (
        SELECT {_KEYS}, {period} AS period, name, finish_exact, finished_at, elapsed_s, cpu_s,
            concurrency, concurrency_on_host, concurrency_others, gpu_index, time_source,
            series, flops_estimate, bundle, credit, energy_wh, outcome, validation, left_out
        FROM tasks WHERE {where}))"""

    groups = records(
        db,
        f"""SELECT {", ".join(f"any_value({name}) AS {name}" for name in _KEY_NAMES.split(", "))},
            bool_and(finish_exact) AS exact, bool_or(time_source = 'job log') AS logged, fate,
            CASE WHEN fate != 'timed' THEN ended::BIGINT // 3600 END AS hour,
            key, count(*) AS tasks, count(*) FILTER (validation = 'valid') AS valid,
            coalesce(min(ended), 0) AS first, coalesce(max(ended), 0) AS last,
            sum(concurrency_on_host) / sum(concurrency) FILTER (concurrency_on_host > 0) AS cards,
            {", ".join(f"count({column}) AS has_{name}" for name, column in _COLUMNS.items())}
        FROM {tasks} GROUP BY key, fate, hour ORDER BY first, {_KEY_NAMES}, fate""",
        parameters,
    )
    present = [name for name in _COLUMNS if any(group[f"has_{name}"] for group in groups)]
    # A hash breaks ties, so that tasks with one date, or none, are in an order that hides no trend.
    tie = "elapsed_s" if all(group["exact"] for group in groups if group["fate"] == "timed") else "name"
    columns = db.execute(
        f"""SELECT key, coalesce(ended, 0) + (hash({tie}) % 1000003) / 1000003 AS at,
            {", ".join(f"coalesce({_COLUMNS[name]}, 'nan') AS {name}" for name in present) or "0"}
        FROM {tasks} WHERE fate = 'timed'""",
        parameters,
    ).fetchnumpy()
    keys = np.sort(np.array([group["key"] for group in groups if group["fate"] == "timed"], dtype=np.uint64))
    place = np.searchsorted(keys, np.asarray(columns.pop("key"))).astype(np.min_scalar_type(len(keys)))
    order = np.argsort(np.asarray(columns["at"]), kind="stable")
    order = order[np.argsort(place[order], kind="stable")]
    edges = np.concatenate([[0], np.cumsum(np.bincount(place, minlength=len(keys)))])
    everything = Timings(
        *(
            np.asarray(columns.pop(name))[order] if name in ("at", *present) else constant(np.nan, len(order))
            for name in ("at", *_COLUMNS)
        )
    )
    cohorts = []
    for group in groups:
        cohorts.append(cohort := _cohort(group))
        if group["fate"] == "timed":
            at = np.searchsorted(keys, np.uint64(group["key"]))
            cohort.timings = everything[edges[at] : edges[at + 1]]
        else:
            cohort.others[group["fate"]] = group["tasks"]
    return cohorts


def _cohort(group: dict[str, Any]) -> Cohort:
    facts = {column.name: group.get(column.name) for column in fields(Setup)}
    labels = tuple(sorted(json.loads(group["labels"] or "{}").items()))
    return Cohort(
        Setup(**(facts | {"concurrency": group["level"], "labels": labels})),  # type: ignore[arg-type]
        valid=group["valid"],
        first=group["first"],
        last=group["last"],
        period=abs(group["period"]),
        per=group["concurrency_per"],
        basis=group["basis"],
        cards=group["cards"],
        logged=bool(group["logged"]),
    )


def _bare(label: str) -> str:
    return "".join(label.lower().split())


def _complete(cohorts: list[Cohort]) -> None:
    """Where a fact is known in part and only one whole fits, it is that one."""

    def sole(found: Iterable[Any], otherwise: Any = None) -> Any:
        known = set(found) - {None}
        return known.pop() if len(known) == 1 else otherwise

    setups = {cohort.setup for cohort in cohorts}
    resources = {setup.resource for setup in setups} - {None}
    vendor = sole(resources - {"cpu", "gpu"}, "gpu")
    whole: dict[Setup, Setup] = {}
    spellings: dict[tuple[str, str], str] = {}
    for setup in sorted(setups, key=repr):
        resource = setup.resource or sole(vendor if each != "cpu" else each for each in resources)
        new = replace(setup, resource=vendor if resource == "gpu" else resource)
        alike = [other for other in setups if other.resource in (new.resource, setup.resource, "gpu")]
        if new.plan_class is None and new.resource != "cpu":
            new = replace(new, plan_class=sole(other.plan_class for other in alike if other.version == new.version))
        if new.pcie_gen is None and new.pcie_width:
            new = replace(new, pcie_gen=sole(other.pcie_gen for other in alike if other.pcie_width == new.pcie_width))
        if new.pcie_width is None and new.pcie_gen:
            new = replace(new, pcie_width=sole(other.pcie_width for other in alike if other.pcie_gen == new.pcie_gen))
        # BOINC's 550.54 is nvidia-smi's 550.54.14.
        fuller = sole(other.driver for other in alike if (other.driver or "").startswith(f"{new.driver}."))
        labels = tuple((key, spellings.setdefault((key, _bare(value)), value)) for key, value in new.labels)
        whole[setup] = replace(new, driver=fuller or new.driver, labels=labels)
    for cohort in cohorts:
        cohort.setup = whole[cohort.setup]
        watts = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?[wW]", dict(cohort.setup.labels).get("power", ""))
        if watts and np.isnan((timings := cohort.timings).energy).all():
            energy = float(watts[1]) * timings.elapsed / 3600 / timings.concurrency
            cohort.timings = replace(timings, energy=energy)


def _with_failures_attached(family: list[Cohort]) -> list[Cohort]:
    """A task that failed at once has no card or concurrency on record, so it joins the nearest setup that fits."""
    homes = [cohort for cohort in family if len(cohort.timings)]
    factors = [factor for factor in factors_of(cohort.setup for cohort in family) if factor != "concurrency"]
    fitting: dict[tuple[Setup, int], list[Cohort]] = {}
    homeless: dict[tuple[Setup, int], Cohort] = {}
    for stray in family:
        if len(stray.timings):
            continue
        key = stray.setup, stray.period
        if key not in fitting:
            fitting[key] = [
                home
                for home in homes
                if home.period == stray.period
                and stray.setup.version in (None, home.setup.version)
                and all(
                    None in (pair := (stray.setup.level(f), home.setup.level(f))) or pair[0] == pair[1] for f in factors
                )
            ]
        # Without a version, a failure is pinned on a version only if it fell among that version's tasks.
        is_mixed = bool(stray.others["left_out"])
        stated = not stray.basis and stray.setup.concurrency
        options = [
            home
            for home in fitting[key]
            if home.setup.version == stray.setup.version or is_mixed or (stray.first and not distance(home, stray))
            if is_mixed or not stated or home.setup.concurrency in (stated, None)
        ]
        home = min(
            options,
            key=lambda home: (
                home.setup.version != stray.setup.version,
                bool(stated) and home.setup.concurrency != stated,
                distance(home, stray),
                -len(home.timings),
            ),
            default=None,
        )
        if home is None:
            setup = replace(stray.setup, concurrency=stated or None)
            home = homeless.setdefault((setup, stray.period), replace(stray, setup=setup, others=Counter()))
        home.others.update(stray.others)
    return homes + [cohort for cohort in homeless.values() if (+cohort.others).keys() - {"unfinished", "left_out"}]
