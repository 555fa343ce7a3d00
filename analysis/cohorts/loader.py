"""Load the selected tasks from the database as cohorts."""

import itertools
import json
from collections import defaultdict
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...data import names
from ...data.factors import FACTORS, OPTIONAL
from ...util.arrays import Floats
from ...util.sql_files import sql_file
from .by_host import by_host, other_than
from .cohort import Basis, Cohort
from .selection import Connection, Selection, records, records_by_host
from .setup import EARLIER_VERSION, Setup
from .timings import TaskOutcome, Timings, constant

_OPTIONAL_COLUMNS = [column for name in OPTIONAL for column in FACTORS[name].columns]

# These are the same for all the tasks of a part.
_OF_A_PART = (
    "host", "project", "app", "resource", "version", "plan_class", "gpu", "driver", "pcie_gen",
    "pcie_width", "labels", "requested_slots", "level", "concurrency_per", "basis", "origin",
    "outcome_code", "watched", "valid", "noted", "key", *_OPTIONAL_COLUMNS, "is_shared",
)  # fmt: skip

# How a shared file names a data series. Beside such tasks, the user's own are named alike.
SERIES_AS_SHARED = "CASE WHEN is_shared THEN series ELSE 'series-' || left(sha256(series), 8) END"
_SERIES = "CASE WHEN series IS NOT NULL THEN (hash({name}) >> 12)::DOUBLE END"

_WORKUNIT = "CASE WHEN workunit IS NOT NULL THEN (hash(workunit) >> 12)::DOUBLE END"

_COLUMNS = {
    "elapsed": "elapsed_s",
    "cpu": "cpu_s",
    "concurrency": "concurrency",
    "series": _SERIES.format(name="series"),
    "size": "CASE WHEN flops_estimate > 0 THEN flops_estimate END",
    "bundle": "CASE WHEN bundle > 0 THEN bundle::DOUBLE END",
    "credit": "CASE WHEN credit > 0 THEN credit END",
    "energy": "energy_wh",
    "others": "concurrency_others",
    "device": "gpu_index::DOUBLE",
    "hz": "CASE WHEN search_hz > 0 THEN search_hz END",
    "unlogged": "unlogged_share",
}

_LIKE_CARDS = """SELECT host, name, count(*) FROM gpus
    WHERE until IS NULL AND in_use IS NOT false GROUP BY ALL"""

Part = dict[str, Any]


def load(db: Connection, selection: Selection, split: float | None) -> list[Cohort]:
    """The selected tasks as cohorts. Each has either timed tasks or untimed ones, never both."""
    where, parameters = selection.where(db)
    period = "0"
    if split is not None:
        period = _period(split)
        where += " AND finished_at IS NOT NULL"
    optional = ", ".join(_OPTIONAL_COLUMNS)
    tasks = sql_file(
        __file__,
        "tasks",
        where=where,
        optional=optional,
        period=period,
        TaskOutcome=TaskOutcome,
        names=names,
    )
    parts = _parts(db, tasks, parameters, selection.IS_HOST_BY_HOST)
    timings = _timings(db, tasks, parameters, parts, selection.IS_HOST_BY_HOST)
    by_cohort = defaultdict(list)
    for part in parts:
        by_cohort[part["key"], part["outcome_code"] == TaskOutcome.TIMED].append(part)
    cohorts = [
        _cohort(own, Timings.joined(timings[part["part"]] for part in own))
        for own in by_cohort.values()
    ]
    like_cards = {(host, gpu): cards for host, gpu, cards in db.execute(_LIKE_CARDS).fetchall()}
    for cohort in cohorts:
        cohort.like_cards = like_cards.get((cohort.setup.host, cohort.setup.gpu))
    return cohorts


def _period(split: float) -> str:
    """0 before the split, 1 after it, and -1 for a task that ran across it."""
    began = "coalesce(epoch(started_at), epoch(finished_at) - elapsed_s, epoch(finished_at))"
    return f"""CASE WHEN epoch(finished_at) <= {split} THEN 0
        WHEN {began} > {split} - 1 THEN 1 ELSE -1 END"""


def _parts(db: Connection, tasks: str, parameters: object, are_apart: bool) -> list[Part]:
    shared = ", ".join(f"any_value({name}) AS {name}" for name in _OF_A_PART if name != "host")
    counts = ", ".join(f"count({column}) AS has_{name}" for name, column in _COLUMNS.items())
    query = sql_file(__file__, "parts", shared=shared, counts=counts, tasks=tasks)
    parts = (records_by_host if are_apart else records)(db, query, parameters)
    return sorted(parts, key=_in_order)


def _in_order(part: Part) -> tuple[object, ...]:
    return part["first_ended"], *((part[name] is None, part[name]) for name in _OF_A_PART)


def _timings(
    db: Connection, tasks: str, parameters: object, parts: list[Part], are_apart: bool
) -> dict[int, Timings]:
    """Each part's tasks, by its hash."""
    present = [name for name in _COLUMNS if any(part[f"has_{name}"] for part in parts)]
    columns = {name: _COLUMNS[name] for name in present}
    if "series" in columns and any(part["is_shared"] for part in parts):
        columns["series"] = _SERIES.format(name=SERIES_AS_SHARED)
    # BOINC gives no host two copies of a workunit, so one client's names need not be read.
    if len({part["host"] for part in parts}) > 1 or any(part["typed"] for part in parts):
        columns["workunit"] = _WORKUNIT
    are_exact = all(part["exact"] for part in parts)

    def read(kept: list[str]) -> dict[str, dict[int, Timings]]:
        wanted = [part for part in parts if part["host"] not in kept]
        modulus = _least_modulus([part["part"] for part in wanted])
        query = _query_for_tasks(tasks, columns, modulus, are_exact)
        result = db.execute(f"{query} WHERE {other_than(kept)}", parameters)
        everything = _by_part_and_time(result.fetchnumpy())
        found: dict[str, dict[int, Timings]] = defaultdict(dict)
        start = 0
        for part in sorted(wanted, key=lambda part: part["part"] % modulus):
            own = everything[start : start + part["tasks"]]
            found[part["host"]][part["part"]] = replace(own, **_constant_columns(part, present))
            start += part["tasks"]
        return found

    key = tasks, parameters, columns, are_exact
    hosts = by_host(db, key, read) if are_apart else read([])
    timings = {part: own for of_host in hosts.values() for part, own in of_host.items()}
    return _with_only_shared_workunits(timings) if "workunit" in columns else timings


def _query_for_tasks(tasks: str, columns: dict[str, str], modulus: int, are_exact: bool) -> str:
    fetched = ", ".join(f"coalesce({value}, 'nan') AS {name}" for name, value in columns.items())
    # A hash breaks ties, so that tasks with one date, or none, are in an order that hides no trend.
    tie = "elapsed_s" if are_exact else "name"
    small_type = "USMALLINT" if modulus < 2**16 else "UBIGINT"
    return f"""SELECT (part % {modulus})::{small_type} AS place,
        coalesce(ended, 0) + (hash({tie}) % 1000003) / 1000003 AS at, {fetched} FROM ({tasks})"""


def _by_part_and_time(columns: dict[str, Any]) -> Timings:
    """Sort the tasks. Each column is released once sorted, so only one is held twice."""
    order = np.argsort(np.asarray(columns["at"]), kind="stable")
    order = order[np.argsort(np.asarray(columns.pop("place"))[order], kind="stable")]
    arrays = {column.name: constant(np.nan, len(order)) for column in fields(Timings)}
    arrays |= {name: np.asarray(columns.pop(name))[order] for name in list(columns)}
    return Timings(**arrays)


def _with_only_shared_workunits(timings: dict[int, Timings]) -> dict[int, Timings]:
    """Make unknown the workunits that only one task has."""
    ordered = np.concatenate([own.workunit for own in timings.values()])
    ordered.sort()
    shared = ordered[1:][ordered[1:] == ordered[:-1]]

    def only_shared(workunits: Floats) -> Floats:
        if not len(shared):
            return constant(np.nan, len(workunits))
        nearest = shared[np.searchsorted(shared[:-1], workunits)]
        return np.where(nearest == workunits, workunits, np.nan)

    return {part: replace(own, workunit=only_shared(own.workunit)) for part, own in timings.items()}


def _constant_columns(part: Part, present: list[str]) -> dict[str, Floats]:
    """These take no memory, however many the tasks."""
    values = {name: float(part[name]) for name in ("watched", "valid", "noted")}
    values["outcome"] = float(part["outcome_code"])
    values |= {name: np.nan for name in present if not part[f"has_{name}"]}
    return {name: constant(value, part["tasks"]) for name, value in values.items()}


def _least_modulus(hashes: list[int]) -> int:
    """A small modulus that keeps the hashes distinct: quicker to fetch and to sort."""
    candidates = itertools.count(len(hashes) ** 2 + 1)
    return next(m for m in candidates if len({each % m for each in hashes}) == len(hashes))


def _cohort(parts: list[Part], tasks: Timings) -> Cohort:
    first = parts[0]
    on_host, on_card = (sum(part[name] or 0 for part in parts) for name in ("on_host", "on_card"))
    cohort = Cohort(
        _setup(first),
        period=first["period"],
        per=first["concurrency_per"],
        basis=Basis(first["basis"]),
        cards=on_host / on_card if on_card else None,
        logged=any(part["logged"] for part in parts),
        exact=all(part["exact"] for part in parts),
        cards_assumed=any(part["cards_assumed"] for part in parts),
        version_source=first["origin"],
        shared=first["is_shared"],
    )
    if first["outcome_code"] == TaskOutcome.TIMED:
        return replace(cohort, timings=tasks)
    return replace(cohort, untimed=tasks)


def _setup(part: Part) -> Setup:
    labels = json.loads(part["labels"] or "{}")
    if part["requested_slots"]:
        labels.setdefault("slots", str(part["requested_slots"]))
    facts: Part = {column.name: part.get(column.name) for column in fields(Setup)}
    facts |= {"concurrency": part["level"], "labels": tuple(sorted(labels.items()))}
    if part["origin"] == "inferred" and part["version"] is None:
        facts["version"] = EARLIER_VERSION
    return Setup(**facts)
