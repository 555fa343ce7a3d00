"""Loading the selected tasks as cohorts."""

import itertools
import json
from dataclasses import fields
from typing import Any

import numpy as np

from .cohort import Cohort, Timings, constant
from .selection import Connection, Selection, records
from .setup import Setup

_FACTS = "host, project, app, resource, version, plan_class, gpu, driver, pcie_gen, pcie_width, labels, requested_slots"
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


def load(db: Connection, selection: Selection, split: float | None) -> list[Cohort]:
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
            key, count(*) AS tasks, count(nullif(validation = 'valid', false)) AS valid,
            coalesce(min(ended), 0) AS first, coalesce(max(ended), 0) AS last,
            sum(concurrency_on_host) / sum(CASE WHEN concurrency_on_host > 0 THEN concurrency END) AS cards,
            {", ".join(f"count({column}) AS has_{name}" for name, column in _COLUMNS.items())}
        FROM {tasks} GROUP BY key, fate, hour ORDER BY first, {_KEY_NAMES}, fate""",
        parameters,
    )
    timed = [group for group in groups if group["fate"] == "timed"]
    timings = _timings(db, tasks, parameters, timed)
    cohorts = []
    for group in groups:
        cohorts.append(cohort := _cohort(group))
        if group["fate"] == "timed":
            cohort.timings = timings[group["key"]]
        else:
            cohort.others[group["fate"]] = group["tasks"]
    return cohorts


def _timings(
    db: Connection, tasks: str, parameters: object, groups: list[dict[str, Any]]
) -> dict[int, Timings]:
    """Each group's tasks, by its key."""
    present = [name for name in _COLUMNS if any(group[f"has_{name}"] for group in groups)]
    # A hash breaks ties, so that tasks with one date, or none, are in an order that hides no trend.
    tie = "elapsed_s" if all(group["exact"] for group in groups) else "name"
    # A remainder that tells the keys apart is smaller to fetch, and sorts in linear time.
    keys = [group["key"] for group in groups]
    modulus = next(
        m
        for m in itertools.count(len(keys) ** 2 + 1)
        if len({key % m for key in keys}) == len(keys)
    )
    columns = db.execute(
        f"""SELECT (key % {modulus})::{"USMALLINT" if modulus < 2**16 else "UBIGINT"} AS place,
            coalesce(ended, 0) + (hash({tie}) % 1000003) / 1000003 AS at,
            {", ".join(f"coalesce({_COLUMNS[name]}, 'nan') AS {name}" for name in present) or "0"}
        FROM {tasks} WHERE fate = 'timed'""",
        parameters,
    ).fetchnumpy()
    order = np.argsort(np.asarray(columns["at"]), kind="stable")
    order = order[np.argsort(np.asarray(columns.pop("place"))[order], kind="stable")]
    everything = Timings(
        *(
            np.asarray(columns.pop(name))[order]
            if name in ("at", *present)
            else constant(np.nan, len(order))
            for name in ("at", *_COLUMNS)
        )
    )
    found, start = {}, 0
    for group in sorted(groups, key=lambda group: group["key"] % modulus):
        found[group["key"]] = everything[start : start + group["tasks"]]
        start += group["tasks"]
    return found


def _cohort(group: dict[str, Any]) -> Cohort:
    facts = {column.name: group.get(column.name) for column in fields(Setup)}
    asked = {"slots": str(group["requested_slots"])} if group["requested_slots"] else {}
    labels = tuple(sorted((asked | json.loads(group["labels"] or "{}")).items()))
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
        exact=bool(group["exact"]),
    )
