"""The figures for one group of tasks: a side of a comparison, or a row of a summary."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from .cohort import NO_TIMINGS, Cohort, Timings
from .statistics import Floats

DAY = 86_400


@dataclass(frozen=True)
class Spread:
    n: int
    min: float
    mean: float
    median: float
    max: float
    sd: float | None

    @classmethod
    def of(cls, times: Floats) -> "Spread | None":
        times = known_values(times)
        if not len(times):
            return None
        sd = float(times.std(ddof=1)) if len(times) > 1 else None
        return cls(
            len(times),
            float(times.min()),
            float(times.mean()),
            float(np.median(times)),
            float(times.max()),
            sd,
        )


@dataclass(frozen=True)
class Side:
    label: str
    n: int
    elapsed_s: float | None
    cpu_s: float | None
    tasks_per_day: float | None
    failed: int
    invalid: int = 0
    aborted: int = 0
    left_out: int = 0  # successes that ran across a change, or have no time
    invalid_rate: float | None = None  # among the tasks whose validation is settled
    concurrency: float | None = None
    work_per: str = "running task"  # or card, or host: what tasks_per_day is counted for
    credit_per_day: float | None = None
    tasks_per_kwh: float | None = None
    hosts: int = 1
    elapsed: Spread | None = None
    cpu: Spread | None = None
    timings: Timings = field(default=NO_TIMINGS, repr=False, compare=False)


def known_values(values: Floats) -> Floats:
    unknown = np.isnan(values)
    return values[~unknown] if unknown.any() else values


def mean_of(values: Floats) -> float | None:
    values = known_values(values)
    return float(values.mean()) if len(values) else None


def cost(timings: Timings) -> Floats:
    """The card's seconds that each task took. Work a day is a day divided by their mean."""
    unknown = np.isnan(timings.concurrency)
    if unknown.all():
        return timings.elapsed
    if not unknown.any():
        return timings.elapsed / timings.concurrency
    return timings.elapsed / np.where(
        unknown, np.median(timings.concurrency[~unknown]), timings.concurrency
    )


def side_of(label: str, cohorts: list[Cohort]) -> Side:
    timings = Timings.joined([cohort.timings for cohort in cohorts])
    others = sum((cohort.others for cohort in cohorts), Counter[str]())
    costs = cost(timings)
    elapsed, cpu = Spread.of(timings.elapsed), Spread.of(timings.cpu)
    paid, energy = ~np.isnan(timings.credit), mean_of(timings.energy)
    judged = others["invalid"] + sum(cohort.valid for cohort in cohorts)
    scopes = {cohort.per for cohort in cohorts if len(cohort.timings)}
    return Side(
        label=label,
        n=len(timings),
        elapsed_s=elapsed.mean if elapsed else None,
        cpu_s=cpu.mean if cpu else None,
        tasks_per_day=DAY / float(costs.mean()) if len(costs) else None,
        failed=others["failed"],
        invalid=others["invalid"],
        aborted=others["aborted"],
        left_out=others["left_out"] + others["untimed"],
        invalid_rate=others["invalid"] / judged if judged else None,
        concurrency=mean_of(timings.concurrency),
        work_per="host" if "host" in scopes else "card" if "card" in scopes else "running task",
        credit_per_day=DAY * float(timings.credit[paid].sum() / costs[paid].sum())
        if paid.any()
        else None,
        tasks_per_kwh=1000 / energy if energy else None,
        hosts=len({cohort.setup.host for cohort in cohorts}),
        elapsed=elapsed,
        cpu=cpu,
        timings=timings,
    )
