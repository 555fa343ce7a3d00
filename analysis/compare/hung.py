"""Handle hung tasks in a comparison.

One or two can't show how often an app hangs. So the estimate is from the other tasks, and the
interval also spans the estimate with them.
"""

import math
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from ..cohorts.cohort import Cohort, timings_of
from ..cohorts.selection import Connection
from ..cohorts.side import Side
from ..cohorts.timings import TaskOutcome, Timings
from ..cohorts.work import sample_of
from ..stats.change import Change
from ..stats.outliers import HUNG_TIMES, hung_in
from ..stats.sample import Sample
from .results import Comparison, Comparisons, HungTask
from .window import Window

_NAME = """SELECT min(name) FROM tasks WHERE elapsed_s = $elapsed_s AND host = $host
    AND floor(epoch(finished_at)) IS NOT DISTINCT FROM $ended"""


def without_hung_tasks(window: Window, is_paired: bool = False) -> tuple[Window, list[HungTask]]:
    """Leave each side's hung tasks out of its timing, and list them."""
    pair, found, sides = window.pair, [], []
    for label, cohorts, others in zip(pair.labels, pair.sides, pair.sides[::-1], strict=True):
        for at, task in _hung_tasks(label, cohorts, window, others if is_paired else []):
            cohorts = [
                each.without(at, math.nextafter(at, math.inf), TaskOutcome.HUNG) for each in cohorts
            ]
            found.append(task)
        sides.append(cohorts)
    return replace(window, pair=replace(pair, baseline=sides[0], candidate=sides[1])), found


def _hung_tasks(
    label: str, cohorts: list[Cohort], window: Window, partners: list[Cohort]
) -> list[tuple[float, HungTask]]:
    hosts = {cohort.setup.host for cohort in cohorts}
    tasks = window.nearest(timings_of(cohorts))
    if len(hosts) > 1 or not len(tasks) or tasks.elapsed.max() < HUNG_TIMES * tasks.elapsed.min():
        return []
    tasks, sample = _against(tasks, timings_of(partners)) if partners else (tasks, sample_of(tasks))
    hung = tasks[hung_in(sample)]
    return [
        (at, HungTask(None, min(hosts), label, elapsed_s, _date(at)))
        for at, elapsed_s in zip(hung.at.tolist(), hung.elapsed.tolist(), strict=True)
    ]


def _against(tasks: Timings, partners: Timings) -> tuple[Timings, Sample]:
    """The tasks that have a partner, and their times over its. A large workunit has not hung."""
    tasks = tasks[np.isin(tasks.workunit, partners.workunit)]
    order = np.argsort(partners.workunit)
    partner = order[np.searchsorted(partners.workunit, tasks.workunit, sorter=order)]
    return tasks, Sample(tasks.elapsed / partners.elapsed[partner])


def _date(at: float) -> datetime | None:
    return datetime.fromtimestamp(at // 1, UTC) if at > 1 else None


def counting_hung_tasks(result: Comparison, speedup: Change) -> tuple[Comparison, Change]:
    """Add the figure with the hung tasks' time, and widen the interval to reach it."""
    if not result.hung_tasks:
        return result, speedup
    old, new = (
        _added_cost(side, result.hung_tasks) for side in (result.baseline, result.candidate)
    )
    return replace(result, speedup_with_hung_tasks=speedup.ratio * old / new), Change(
        speedup.ratio, speedup.low and speedup.low / new, speedup.high and speedup.high * old
    )


def _added_cost(side: Side, tasks: list[HungTask]) -> float:
    """The side's mean run time with its hung tasks, over that without."""
    hung_s = [task.elapsed_s for task in tasks if task.side == side.label]
    others = side.timings.elapsed
    return float(np.concatenate([others, hung_s]).mean() / others.mean())


def with_names(db: Connection, result: Comparisons) -> Comparisons:
    """Look up the hung tasks' names, which cohorts don't hold."""

    def named(task: HungTask) -> HungTask:
        ended = task.finished_at and task.finished_at.timestamp()
        given = {"host": task.host, "elapsed_s": task.elapsed_s, "ended": ended}
        ((name,),) = db.execute(_NAME, given).fetchall()
        is_made_up = name is None or name.startswith("#")
        return task if is_made_up else replace(task, name=name)

    comparisons = [
        replace(each, hung_tasks=list(map(named, each.hung_tasks))) for each in result.comparisons
    ]
    return replace(result, comparisons=comparisons)
