"""Compute the figures for a group of tasks: a side of a comparison, or a row of a summary."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ...data.times import DAY, HOUR
from ...util.arrays import Floats, known_values, median
from .cohort import Cohort, timings_of, untimed_of
from .lost_time import LostTime, lost_time
from .setup import Setup
from .timings import LEFT_OUT, NO_TIMINGS, UNTIMED_SUCCESSES, TaskOutcome, Timings


@dataclass(frozen=True)
class Spread:
    """Summary statistics of some times, in seconds."""

    n: int
    min: float
    mean: float
    median: float
    max: float
    sd: float | None

    @classmethod
    def of(cls, times: Floats) -> "Spread | None":
        """The statistics of the known values, or None if there are none."""
        times = known_values(times)
        if not len(times):
            return None
        sd = float(times.std(ddof=1)) if len(times) > 1 else None
        return cls(
            len(times),
            float(times.min()),
            float(times.mean()),
            median(times),
            float(times.max()),
            sd,
        )


@dataclass(frozen=True)
class LostTasks:
    """One cohort's failed tasks, or its invalid ones, and when they ended."""

    setup: Setup
    are_invalid: bool
    number: int
    since: int  # Unix seconds; a task with no date is at 0
    until: int


@dataclass(frozen=True)
class Side:
    """The figures for a group of tasks."""

    label: str
    n: int
    elapsed_s: float | None
    cpu_s: float | None
    tasks_per_day: float | None  # good ones, with the time lost to failed and invalid tasks counted
    failed: int
    invalid: int = 0
    aborted: int = 0
    left_out: int = 0  # `outcomes` has the reasons
    invalid_rate: float | None = None  # among the tasks whose validation is settled
    concurrency: float | None = None
    work_per: str = "running task"  # or card, or host: what tasks_per_day is counted for
    credit_per_day: float | None = None
    tasks_per_kwh: float | None = None
    hosts: int = 1
    elapsed: Spread | None = None
    cpu: Spread | None = None
    timings: Timings = field(default=NO_TIMINGS, repr=False, compare=False)
    failures_seen: bool = True  # false where `failed` may be too low, as with a job log alone
    lost_share: float | None = None  # of the card's time, to failed and invalid tasks
    watts: float | None = None  # what it draws while it does tasks_per_day
    credit_per_kwh: float | None = None
    validated: int = field(default=0, repr=False)  # the tasks whose validation is settled
    lost: LostTime = field(default=LostTime(), repr=False, compare=False)
    outcomes: Counter[TaskOutcome] = field(default_factory=Counter, repr=False, compare=False)
    lost_tasks: tuple[LostTasks, ...] = field(default=(), repr=False, compare=False)

    @property
    def bad(self) -> int:
        """The number of failed and invalid tasks."""
        return self.failed + self.invalid

    @property
    def ended(self) -> int:
        """The number of tasks that ended: the denominator of the failure rate."""
        return (
            self.n
            + self.bad
            + sum(self.outcomes[outcome] for outcome in (*UNTIMED_SUCCESSES, TaskOutcome.NO_TIME))
        )


def mean_of(values: Floats) -> float | None:
    """The mean of the known values, or None."""
    values = known_values(values)
    return float(values.mean()) if len(values) else None


def side_of(label: str, cohorts: list[Cohort]) -> Side:
    """The figures for these cohorts' tasks."""
    timings, untimed = timings_of(cohorts), untimed_of(cohorts)
    outcomes = untimed.outcomes()
    lost = lost_time(timings, untimed)
    kept = math.exp(-lost.known.size)
    costs = timings.cost() / kept
    cost, watts = mean_of(costs), _watts(timings)
    a_day, credit = DAY / cost if cost else None, _credit_per_day(timings.credit, costs)
    invalid, validated = outcomes[TaskOutcome.INVALID], _validated(timings, untimed)
    elapsed, cpu = Spread.of(timings.elapsed), Spread.of(timings.cpu)
    return Side(
        label=label,
        n=len(timings),
        elapsed_s=elapsed.mean if elapsed else None,
        cpu_s=cpu.mean if cpu else None,
        tasks_per_day=a_day,
        failed=outcomes[TaskOutcome.FAILED],
        invalid=invalid,
        aborted=outcomes[TaskOutcome.ABORTED],
        left_out=sum(outcomes[outcome] for outcome in LEFT_OUT),
        invalid_rate=invalid / validated if validated else None,
        concurrency=mean_of(timings.concurrency),
        work_per=_work_per(cohorts),
        credit_per_day=credit,
        tasks_per_kwh=per_kwh(a_day, watts),
        hosts=len({cohort.setup.host for cohort in cohorts}),
        elapsed=elapsed,
        cpu=cpu,
        timings=timings,
        failures_seen=lost.failures_seen,
        lost_share=1 - kept if cost and (lost.failures_seen or kept < 1) else None,
        watts=watts,
        credit_per_kwh=per_kwh(credit, watts),
        validated=validated,
        lost=lost,
        outcomes=outcomes,
        lost_tasks=tuple(_lost_tasks(cohorts)),
    )


def _lost_tasks(cohorts: list[Cohort]) -> Iterator[LostTasks]:
    for cohort in (each for each in cohorts if len(each.untimed)):
        for outcome in (TaskOutcome.FAILED, TaskOutcome.INVALID):
            if len(at := cohort.untimed.at[cohort.untimed.has_outcome(outcome)]):
                since, until = int(at.min()) - 1, int(at.max()) + 1  # `at` is within a second
                yield LostTasks(cohort.setup, outcome is TaskOutcome.INVALID, len(at), since, until)


def lost_tasks_of(sides: Iterable[Side]) -> tuple[LostTasks, ...]:
    """The failed and invalid tasks of all these sides."""
    return tuple(each for side in sides for each in side.lost_tasks)


def _validated(timings: Timings, untimed: Timings) -> int:
    near = untimed[~untimed.has_outcome(TaskOutcome.FAR_FROM_THE_CHANGE)]
    invalid = np.count_nonzero(near.has_outcome(TaskOutcome.INVALID))
    return int(invalid + timings.valid.sum() + near.valid.sum())


def _watts(timings: Timings) -> float | None:
    """The mean draw. It varies less than run times do, so a few metered tasks are enough."""
    is_metered = timings.metered()
    if not is_metered.any():
        return None
    seconds = timings.running_cost()[is_metered].sum()
    return HOUR * float(timings.energy[is_metered].sum() / seconds)


def per_kwh(a_day: float | None, watts: float | None) -> float | None:
    """An amount a day as an amount per kWh, at this draw."""
    return a_day / (watts * DAY / HOUR / 1000) if a_day and watts else None


def _work_per(cohorts: list[Cohort]) -> str:
    scopes = {cohort.per for cohort in cohorts if len(cohort.timings)}
    return next((scope for scope in ("host", "card") if scope in scopes), "running task")


def _credit_per_day(credit: Floats, costs: Floats) -> float | None:
    is_paid = ~np.isnan(credit)
    if not is_paid.any():
        return None
    return DAY * float(credit[is_paid].sum() / costs[is_paid].sum())
