"""Cohorts: the tasks of one setup, with their times as arrays and their failures counted beside them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .selection import Connection, Selection, records
from .setup import Setup, factors_of
from .statistics import Floats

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
}


@dataclass(frozen=True)
class Timings:
    """Successful tasks, in the order in which they ended. NaN is unknown."""

    at: Floats
    elapsed: Floats
    cpu: Floats
    concurrency: Floats
    series: Floats
    size: Floats
    bundle: Floats
    credit: Floats
    energy: Floats

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, part: slice | NDArray[Any]) -> "Timings":
        at = self.at[part]
        return Timings(at, *(_same(each, len(at)) if _is_constant(each) else each[part] for each in self._rest()))

    def _rest(self) -> list[Floats]:
        return [getattr(self, column.name) for column in fields(self)[1:]]

    @staticmethod
    def joined(parts: list["Timings"]) -> "Timings":
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else NO_TIMINGS
        at = np.concatenate([part.at for part in parts])
        columns = [
            _same(pieces[0], len(at))
            if all(_is_constant(p) and np.isnan(p[0]) for p in pieces)
            else np.concatenate(pieces)
            for pieces in zip(*(part._rest() for part in parts), strict=True)
        ]
        return Timings(at, *columns)[np.argsort(at, kind="stable")]

    @property
    def dated(self) -> bool:
        return bool(len(self)) and self.at[-1] > 1


# A column with one value throughout takes no memory, which matters at ten million tasks.
def _same(value: Floats | float, count: int) -> Floats:
    return np.broadcast_to(np.atleast_1d(value)[:1], count)


def _is_constant(column: Floats) -> bool:
    return len(column) > 0 and column.strides == (0,)


NO_TIMINGS = Timings(*(np.zeros(0) for _ in fields(Timings)))


@dataclass
class Cohort:
    setup: Setup
    timings: Timings = NO_TIMINGS
    others: Counter[str] = field(default_factory=Counter)  # failed, invalid, aborted, left_out, ...
    valid: int = 0
    first: float = 0
    last: float = 0
    period: int = 0  # 1 after a split
    per: str | None = None  # whether concurrency is per card or per host
    basis: str | None = None  # whether it was estimated or measured; None if it was stated
    cards: float | None = None
    cards_assumed: bool = False

    @property
    def estimated(self) -> bool:
        return self.basis == "estimated"


def timed(cohorts: Iterable[Cohort]) -> int:
    return sum(len(cohort.timings) for cohort in cohorts)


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
    for family in found.values():
        _settle_concurrency(family)
    return [cohorts for family in found.values() if (cohorts := _with_failures_attached(family))]


def _load(db: Connection, selection: Selection, split: float | None) -> list[Cohort]:
    where, parameters = selection.where(db)
    period = "0"
    if split is not None:
        began = "coalesce(epoch(started_at), epoch(finished_at) - elapsed_s, epoch(finished_at))"
        period = f"CASE WHEN epoch(finished_at) <= {split} THEN 0 WHEN {began} > {split} - 1 THEN 1 ELSE -1 END"
        where += " AND finished_at IS NOT NULL"
    tasks = f"""(SELECT *, {_FATE} AS fate, epoch_ms(finished_at) / 1000 AS ended, hash({_KEY_NAMES}) AS key FROM (
        SELECT {_KEYS}, {period} AS period, name, finish_exact, finished_at, elapsed_s, cpu_s, concurrency, concurrency_on_host,
            series, flops_estimate, bundle, credit, energy_wh, outcome, validation, left_out
        FROM tasks WHERE {where}))"""

    groups = records(
        db,
        f"""SELECT {", ".join(f"any_value({name}) AS {name}" for name in _KEY_NAMES.split(", "))},
            bool_and(finish_exact) AS exact, fate, CASE WHEN fate != 'timed' THEN ended::BIGINT // 3600 END AS hour,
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
            np.asarray(columns.pop(name))[order] if name in ("at", *present) else _same(np.nan, len(order))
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
    )


def _complete(cohorts: list[Cohort]) -> None:
    """Where a fact is known in part and only one whole fits, it is that one."""

    def sole(found: Iterable[Any], otherwise: Any = None) -> Any:
        known = set(found) - {None}
        return known.pop() if len(known) == 1 else otherwise

    setups = {cohort.setup for cohort in cohorts}
    resources = {setup.resource for setup in setups} - {None}
    vendor = sole(resources - {"cpu", "gpu"}, "gpu")
    whole = {}
    for setup in setups:
        resource = setup.resource or sole(vendor if each != "cpu" else each for each in resources)
        new = replace(setup, resource=vendor if resource == "gpu" else resource)
        alike = [other for other in setups if other.resource in (new.resource, setup.resource, "gpu")]
        if new.plan_class is None and new.resource != "cpu":
            new = replace(new, plan_class=sole(other.plan_class for other in alike if other.version == new.version))
        if new.pcie_gen is None and new.pcie_width:
            new = replace(new, pcie_gen=sole(other.pcie_gen for other in alike if other.pcie_width == new.pcie_width))
        whole[setup] = new
    for cohort in cohorts:
        cohort.setup = whole[cohort.setup]
        watts = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?[wW]", dict(cohort.setup.labels).get("power", ""))
        if watts and np.isnan((timings := cohort.timings).energy).all():
            energy = float(watts[1]) * timings.elapsed / 3600 / timings.concurrency
            cohort.timings = replace(timings, energy=energy)


def _settle_concurrency(family: list[Cohort]) -> None:
    """Make estimated concurrency fit to compare: one scale for all, and none of the dips at a log's edges."""
    per_card = [cohort for cohort in family if cohort.per == "card" and len(cohort.timings)]
    total = timed(family)
    passing = []
    by_level = defaultdict(list)
    for cohort in family:
        if cohort.basis and len(cohort.timings):
            by_level[cohort.per, cohort.setup.concurrency].append(cohort)
    for cohorts in by_level.values():
        estimates = np.concatenate([cohort.timings.concurrency for cohort in cohorts])
        steady = np.count_nonzero(np.abs(estimates / np.median(estimates) - 1) < 0.04)
        # A few tasks at the start or end of a batch are not a setting that anyone chose.
        rare = len(estimates) < total / (4 if any(cohort.estimated for cohort in cohorts) else 10)
        if rare and steady < max(3, len(estimates) / 2):
            passing += cohorts
    for cohort in passing if timed(passing) < total / 3 else ():
        cohort.others["left_out"] += len(cohort.timings)
        cohort.timings = NO_TIMINGS
    for cohort in family:
        if not (cohort.estimated and len(cohort.timings)):
            continue
        typical = float(np.median(cohort.timings.concurrency))
        if cohort.per == "host" and per_card:
            # The cards weren't counted then. The count from the nearest time when they were is taken.
            counted = [each for each in per_card if each.cards]
            nearest = min(counted, key=lambda each: (distance(each, cohort), -len(each.timings)), default=None)
            cards = max(1, min(round(nearest.cards or 1), round(typical))) if nearest else 1
            typical /= cards
            cohort.setup = replace(cohort.setup, concurrency=max(1, round(typical)))
            cohort.per, cohort.cards_assumed = "card", cards > 1
        cohort.timings = replace(cohort.timings, concurrency=_same(typical, len(cohort.timings)))


def distance(one: Cohort, other: Cohort) -> float:
    """Seconds between two cohorts; 0 if they overlap."""
    return max(0, one.first - other.last, other.first - one.last)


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
        options = [
            home
            for home in fitting[key]
            if home.setup.version == stray.setup.version or is_mixed or (stray.first and not distance(home, stray))
        ]
        stated = not stray.basis and stray.setup.concurrency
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
