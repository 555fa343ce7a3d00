"""Judge a pair on the workunits that both of its sides ran."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...util.arrays import Floats
from ..cohorts.cohort import Cohort, grouped, timings_of
from ..cohorts.side import Side
from ..cohorts.ticks import with_rounding
from ..cohorts.timings import Timings
from ..stats.change import NO_EFFECT, Change, Effect
from ..stats.fit import USUAL_VARIATION
from ..stats.workunits import Paired, Runs, compare_paired
from .confounders import has_unknown_concurrency
from .pair import Pair
from .results import Comparison, Confounder

# With this share of each side's tasks paired, the others add too little to be looked at.
MOSTLY_PAIRED = 0.5

# A few shared workunits give way to all the tasks if their interval is this many times as wide.
_TOO_WIDE = 1.5


def paired_effect(
    old: list[Cohort],
    new: list[Cohort],
    times: Callable[[Timings], Floats] = Timings.cost,
    variation: Floats = USUAL_VARIATION,
) -> Paired | None:
    """The change in `times` on the same workunits, or None if the sides share too few."""
    if not all(any(each.timings.has_workunits for each in side) for side in (old, new)):
        return None
    one_computer = len({each.setup.host for each in old + new}) == 1
    return compare_paired(_runs(old, times), _runs(new, times), one_computer, variation)


def _runs(cohorts: list[Cohort], times: Callable[[Timings], Floats]) -> Runs:
    by_host = grouped(filter(lambda each: len(each.timings), cohorts), lambda each: each.setup.host)
    hosts = list(map(timings_of, by_host.values()))
    return Runs(
        cost=np.concatenate(list(map(times, hosts))),
        workunit=np.concatenate([tasks.workunit for tasks in hosts]),
        host=np.repeat(np.arange(len(hosts)), list(map(len, hosts))),
        at=hosts[0].at if len(hosts) == 1 and hosts[0].all_dated else None,
    )


def is_of_run_time(pair: Pair) -> bool:
    """Whether only run times can be compared: another host may run any number at a time."""
    return not pair.is_of_one_computer and any(map(has_unknown_concurrency, pair.sides))


def speed_of(pair: Pair, variation: Floats) -> Paired | None:
    """The paired change in cost, or in run time where concurrency is unknown on a side."""
    is_unknown = any(map(has_unknown_concurrency, pair.sides))
    return paired_effect(*pair.sides, run_times if is_unknown else Timings.cost, variation)


def run_times(tasks: Timings) -> Floats:
    """The elapsed times, whatever the concurrency."""
    return tasks.elapsed


def is_better(paired: Paired, unpaired: Comparison) -> bool:
    """Whether a few shared workunits say more than all the tasks, which assume equal work."""
    own, others = paired.effect.variance, unpaired.variance
    if not (own and others and unpaired.speedup):
        return True
    speed = unpaired.speed_change.ratio if unpaired.speed_change else unpaired.speedup
    disagrees = abs(paired.effect.size + math.log(speed)) > own.half_width
    is_precise = own.half_width < max(_TOO_WIDE * others.half_width, unpaired.margin)
    return is_precise or disagrees or Confounder.WORK in unpaired.confounded_with


def with_paired_figures(result: Comparison, pair: Pair, paired: Paired) -> Comparison:
    """Give the candidate the figures that it would have on the baseline's work."""
    old, new, of_run_time = result.baseline, result.candidate, is_of_run_time(pair)
    speed = with_rounding(paired.effect, old.timings.elapsed, new.timings.elapsed)
    good_work = speed + (NO_EFFECT if of_run_time else new.lost.known + -old.lost.known)
    elapsed = (paired_effect(*pair.sides, run_times) or paired).effect
    cpu = paired_effect(*pair.sides, lambda tasks: tasks.cpu)
    if of_run_time or old.concurrency is None or new.concurrency is None:
        old, new = _per_running_task(old), _per_running_task(new)
    a_day = old.tasks_per_day and old.tasks_per_day * good_work.speedup.ratio
    more = a_day / new.tasks_per_day if a_day and new.tasks_per_day else 1
    new = replace(
        new,
        elapsed_s=old.elapsed_s and old.elapsed_s * elapsed.time.ratio,
        cpu_s=old.cpu_s * cpu.effect.time.ratio if cpu and old.cpu_s else new.cpu_s,
        tasks_per_day=a_day,
        tasks_per_kwh=new.tasks_per_kwh and new.tasks_per_kwh * more,
    )
    per_kwh = None
    if old.tasks_per_kwh and new.tasks_per_kwh and not of_run_time:
        per_kwh = Change.of(new.tasks_per_kwh / old.tasks_per_kwh, good_work.variance)
    return replace(
        result,
        baseline=old,
        candidate=new,
        speedup=good_work.speedup.ratio,
        variance=good_work.variance,
        speed_change=speed.speedup,
        elapsed_change=Effect(elapsed.size, speed.variance).time,
        cpu_change=cpu.effect.time if cpu else None,
        energy_change=per_kwh,
        paired_workunits=paired.workunits,
        of_run_time=of_run_time,
    )


def _per_running_task(side: Side) -> Side:
    a_day = side.tasks_per_day and side.tasks_per_day / (side.concurrency or 1)
    return replace(side, tasks_per_day=a_day, work_per="running task")
