"""Load published rows of n, mean and SD as cohorts, and compute their figures."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field, fields, replace
from statistics import fmean

import numpy as np

from ...data import gpus
from ...data.names import UNKNOWN
from ...data.times import DAY
from ..not_given import NotGiven
from ..stats.change import Effect, Variance
from ..stats.losses import overhead
from ..stats.published import sd_of_all, variance_of_published_mean, widest_sd
from .cohort import Cohort
from .families import Family, complete
from .lost_time import LostTime
from .selection import Connection, Row, Selection, records
from .setup import Setup, sole
from .side import Side, Spread, per_kwh, side_of
from .timings import Timings, constant


@dataclass(eq=False)
class PublishedRow(Cohort):
    """A published row, paired like any cohort. Its one timing is its mean, and is never counted."""

    figures: Row = field(default_factory=dict)  # its row of the `summaries` view


@dataclass(frozen=True)
class Published:
    """The rows that a question may use, and counts of those that it may not."""

    rows: list[PublishedRow] = field(default_factory=list)
    own: int = 0  # they were made from tasks that are here
    undated: int = 0  # the question is about dates, which no row has


NO_ROWS = Published()


def read(db: Connection, selection: Selection, split: float | None = None) -> Published:
    """The selected rows, except those that repeat the user's own tasks."""
    found = _chosen(records(db, "FROM summaries"), selection)
    if (selection.since, selection.until, split) != (None, None, None):
        return Published(undated=sum(not row["repeats_tasks_of"] for row in found))
    others = [row for row in found if not row["repeats_tasks_of"]]
    others.sort(key=lambda row: -(row["tasks"] or 0))
    return Published(list(map(_as_a_cohort, others)), own=len(found) - len(others))


def _chosen(rows: list[Row], selection: Selection) -> list[Row]:
    for name in ("host", "project", "app"):
        if (wanted := getattr(selection, f"{name}s")) is not None:
            rows = [row for row in rows if row[name] in wanted]
    rows = [row for row in rows if selection.has_version(row["version"], row["plan_class"])]
    if selection.gpus is None:
        return rows
    found = {id(row) for typed in selection.gpus for row in _on_the_card(rows, typed)}
    return [row for row in rows if id(row) in found]


def _on_the_card(rows: list[Row], typed: str) -> list[Row]:
    """The rows of a card. A known model must match exactly; other words match in part."""
    if gpus.device(typed):
        return []
    model = gpus.model_name(typed).lower()
    cards = [((row["gpu"] or "").lower(), row) for row in rows]
    exact = [row for card, row in cards if card == model]
    if exact or (gpus.architecture(typed) and gpus.vendor_of(typed)):
        return exact
    return [row for card, row in cards if model in card or typed.lower() in card]


def _as_a_cohort(row: Row) -> PublishedRow:
    facts: Row = {column.name: row.get(column.name) for column in fields(Setup)}
    facts["labels"] = tuple(sorted(json.loads(row["labels"] or "{}").items()))
    facts["concurrency"] = row["concurrency"] and round(row["concurrency"])
    cohort = PublishedRow(Setup(**facts), figures=row)
    if usual := row["mean_s"] or row["median_s"]:
        known = {"at": 0, "elapsed": usual, "concurrency": row["concurrency"] or math.nan}
        names = [column.name for column in fields(Timings)]
        cohort.timings = Timings(*(constant(float(known.get(x, math.nan)), 1) for x in names))
    return cohort


def is_published(cohort: Cohort) -> bool:
    """Whether a cohort is a published row."""
    return isinstance(cohort, PublishedRow)


def is_the_users(cohort: Cohort) -> bool:
    """Whether a cohort is of the user's own tasks."""
    return not (cohort.shared or is_published(cohort))


def families_with_rows(families: list[Family], rows: list[PublishedRow]) -> list[Family]:
    """The rows by family, each family with the tasks that its host has of that app."""
    of_host = defaultdict(list)
    for family in families:
        of_host[family[0].setup.host].append(family)
    by_app: dict[tuple[str, str, str], list[Cohort]] = defaultdict(list)
    for row in rows:
        setup = _with_the_hosts_app(row.setup, of_host[row.setup.host])
        by_app[setup.host, setup.project, setup.app].append(replace(row, setup=setup))

    found = []
    for (host, *app), own in sorted(by_app.items()):
        alike = [
            each for each in of_host[host] if [each[0].setup.project, each[0].setup.app] == app
        ]
        # Copies, so that only the rows' setups are filled in.
        complete([*own, *(replace(cohort) for family in alike for cohort in family)])
        for resource in dict.fromkeys(row.setup.resource for row in own):
            tasks = [
                c for each in alike if each[0].setup.resource in (resource, None) for c in each
            ]
            found.append([*(row for row in own if row.setup.resource == resource), *tasks])
    return found


def _with_the_hosts_app(setup: Setup, families: list[Family]) -> Setup:
    """Give a row that names no app its host's app, if the host has run only one."""
    apps = {(family[0].setup.project, family[0].setup.app) for family in families}
    fitting = sole(
        (project, app)
        for project, app in apps
        if setup.project in (project, UNKNOWN) and setup.app in (app, UNKNOWN)
    )
    return replace(setup, project=fitting[0], app=fitting[1]) if fitting else setup


# More losses than this are counted as this many, at the same rate. That only widens the interval.
_MAX_LOSSES = 10_000


def figures_of(label: str, cohorts: list[Cohort]) -> Side:
    """As `side_of`, for cohorts of which some may be published rows."""
    if not any(map(is_published, cohorts)):
        return side_of(label, cohorts)
    sides = [_of_a_row(label, row) for row in cohorts if isinstance(row, PublishedRow)]
    tasks = defaultdict(list)
    for cohort in cohorts:
        if not is_published(cohort):
            tasks[cohort.setup.host].append(cohort)
    sides += [side_of(label, own) for own in tasks.values()]
    whole = sides[0] if len(sides) == 1 else _together(sides)
    return replace(whole, hosts=len({cohort.setup.host for cohort in cohorts}))


def _of_a_row(label: str, cohort: PublishedRow) -> Side:
    row = cohort.figures
    tasks = NotGiven() if row["tasks"] is None else row["tasks"]
    failed, invalid = row["failed"] or 0, row["invalid"] or 0
    usual = row["mean_s"] or row["median_s"]
    lost = _lost_time(tasks, failed, invalid, failures_seen=row["failed"] is not None)
    kept = math.exp(-lost.known.size)
    a_day = usual and DAY * (row["concurrency"] or 1) / usual * kept
    times = [row[name] for name in ("min_s", "mean_s", "median_s", "max_s")]
    cpu = row["cpu_mean_s"]
    return Side(
        label=label,
        n=tasks,
        elapsed_s=usual,
        cpu_s=cpu,
        tasks_per_day=a_day,
        failed=failed,
        invalid=invalid,
        invalid_rate=invalid / (tasks + invalid) if tasks and row["invalid"] is not None else None,
        concurrency=row["concurrency"],
        work_per=_work_per(cohort),
        credit_per_day=a_day * row["credit"] if a_day and row["credit"] else None,
        watts=row["watts"],
        tasks_per_kwh=per_kwh(a_day, row["watts"]),
        elapsed=_spread(tasks, times, row["sd_s"]) if usual else None,
        cpu=_spread(tasks, [None, cpu, None, None], row["cpu_sd_s"]) if cpu else None,
        failures_seen=lost.failures_seen,
        lost_share=1 - kept if kept < 1 else None,
        validated=0 if row["invalid"] is None else tasks + invalid,
        lost=lost,
    )


def _work_per(cohort: Cohort) -> str:
    if not cohort.setup.concurrency:
        return "running task"
    return "host" if cohort.setup.resource == "cpu" else "card"


def _spread(tasks: int, times: list[float | None], sd: float | None) -> Spread:
    """A time that the row leaves out is NaN."""
    shortest, mean, median, longest = (math.nan if time is None else time for time in times)
    return Spread(tasks, shortest, mean, median, longest, sd)


def _lost_time(tasks: int, failed: int, invalid: int, failures_seen: bool) -> LostTime:
    """An invalid result ran to its end. A failure may have taken anything up to that."""
    if not tasks:
        return LostTime(failures_seen)
    counted = min(invalid, _MAX_LOSSES)
    known = overhead(np.ones(counted), tasks * counted / max(invalid, 1))
    return LostTime(failures_seen, known, math.log1p(failed / (tasks + invalid)))


def _together(sides: list[Side]) -> Side:
    """Combine batches of one setup, or several hosts' figures for one card."""
    timed = [side for side in sides if side.tasks_per_day] or sides
    all_counted = not any(isinstance(side.n, NotGiven) for side in sides)
    weights = [side.n if all_counted and side.n else 1 for side in timed]
    tasks = sum(side.n for side in sides) if all_counted else NotGiven()
    failed, invalid = sum(side.failed for side in sides), sum(side.invalid for side in sides)

    def mean(values: list[float | None]) -> float | None:
        return fmean(list(filter(None, values)), weights) if all(values) else None

    cost = mean([side.tasks_per_day and DAY / side.tasks_per_day for side in timed])
    failures_seen = all(side.failures_seen for side in sides)
    return Side(
        label=sides[0].label,
        n=tasks,
        elapsed_s=mean([side.elapsed_s for side in timed]),
        cpu_s=mean([side.cpu_s for side in timed]),
        tasks_per_day=cost and DAY / cost,
        failed=failed,
        invalid=invalid,
        concurrency=mean([side.concurrency for side in timed]),
        watts=(watts := mean([side.watts for side in timed])),
        tasks_per_kwh=per_kwh(cost and DAY / cost, watts),
        work_per=timed[0].work_per,
        elapsed=_spread_together([side.elapsed for side in timed], tasks, weights),
        cpu=_spread_together([side.cpu for side in timed], tasks, weights),
        failures_seen=failures_seen,
        lost=_lost_time(tasks, failed, invalid, failures_seen),
    )


def _spread_together(parts: list[Spread | None], tasks: int, weights: list[int]) -> Spread | None:
    spreads = list(filter(None, parts))
    if len(spreads) < len(parts):
        return None
    means = [each.mean for each in spreads]
    sds = [each.sd for each in spreads if each.sd is not None]
    sd = sd_of_all(weights, means, sds) if tasks > 1 and len(sds) == len(spreads) else None
    shortest = float(np.min([each.min for each in spreads]))
    longest = float(np.max([each.max for each in spreads]))
    return Spread(tasks, shortest, fmean(means, weights), math.nan, longest, sd)


def sd_of(spread: Spread | None) -> float | None:
    """The SD for an interval: the one given, or the largest that the range allows."""
    if spread is None or spread.n < 2 or math.isnan(spread.mean):
        return None
    if spread.sd is not None or math.isnan(spread.max - spread.min):
        return spread.sd
    return widest_sd(spread.n, spread.mean, spread.min, spread.max)


def variance_of(spread: Spread | None) -> Variance | None:
    """The variance of the log mean, or None without an SD or a range."""
    sd = sd_of(spread)
    if spread is None or sd is None:
        return None
    return variance_of_published_mean(spread.n, spread.mean, sd)


def log_cost(side: Side) -> Effect:
    """The logarithm of the card's seconds for one good task."""
    of_losses = Effect(0, side.lost.known.variance)
    return Effect(math.log(DAY / (side.tasks_per_day or 1)), variance_of(side.elapsed)) + of_losses
