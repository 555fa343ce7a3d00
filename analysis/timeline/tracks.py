"""Find the steps, drifts and shortages of work in each card's history."""

import math
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from ...util import memo
from ...util.arrays import Floats
from ..cohorts.cohort import Cohort, facts_of, timed, timings_of, untimed_of
from ..cohorts.families import Family
from ..cohorts.history import card_histories, next_to_each_other, steps_of
from ..cohorts.lost_time import extra_unlogged_time, lost_time
from ..cohorts.timings import NO_TIMINGS, TaskOutcome, Timings
from ..cohorts.work import FREQUENCY, SIZE, work_of
from ..stats import thresholds
from ..stats.change import Effect
from ..stats.scan import Ramp
from ..stats.steps import Steps
from .factor_history import FactorHistory
from .results import Cause, Drift, Step, Timeline, Track

# Means are winsorised: this share of the tasks at either end is clipped.
_WINSORISED_SHARE = 0.06

# This many tasks in a row beside an empty slot are a shortage of work, and not a late download.
_LEAST_SHORTAGE = 8


def build_timeline(families: list[Family]) -> Timeline:
    """Return the timeline of every card and app in these families of cohorts."""
    lines = [line for family in families for line in card_histories(family) if timed(line) >= 2]
    return Timeline.of([_track(line) for line in lines])


def _track(cohorts: list[Cohort]) -> Track:
    found = memo.call(cohorts[0].setup, _track_without_tasks, cohorts)
    return replace(found, timings=timings_of(cohorts))


def _track_without_tasks(cohorts: list[Cohort]) -> Track:
    """The tasks are at hand anyway, and would be most of what is kept."""
    return replace(_TrackBuilder(cohorts).track(), timings=NO_TIMINGS)


class _TrackBuilder:
    """Builds the `Track` of one card and app."""

    def __init__(self, cohorts: list[Cohort]) -> None:
        self._tasks, self._untimed = timings_of(cohorts), untimed_of(cohorts)
        self._setup, self._history = facts_of([cohorts]), FactorHistory(cohorts)

    def track(self) -> Track:
        """Search the tasks for changes, and return them."""
        found = steps_of(self._tasks)
        places = sorted([*found.of_speed, *found.of_work])
        edges = [0, *places, len(self._tasks)]
        steps = [
            self._step(slice(first, place), slice(place, end), found)
            for first, place, end in zip(edges, places, edges[2:], strict=False)
        ]
        return Track(
            self._setup,
            self._tasks,
            [step for step in steps if step],
            self._history.events(self._tasks.at),
            self._shortages(),
            [self._drift(ramp) for ramp in found.ramps],
        )

    def _step(self, before: slice, after: slice, found: Steps) -> Step | None:
        """Return the step between two ranges, or None if neither speed nor work changed."""
        speed = found.of_speed.get(after.start)
        old, new = self._tasks[before], self._tasks[after]
        near = next_to_each_other(old, new)
        plain = math.log(_winsorised_mean(near[1].cost()) / _winsorised_mean(near[0].cost()))
        work = work_of(*near).facts(speed or Effect(plain, None))
        changes, unchanged = self._history.around(before, after)
        step = Step(
            setup=self._setup,
            at=_moment(new.at[0]),
            speedup=math.exp(-plain),
            notes=[],
            headline="",
            coincided=[change.factor for change in changes],
            unchanged=unchanged,
            elapsed_before_s=_winsorised_mean(near[0].elapsed),
            elapsed_after_s=_winsorised_mean(near[1].elapsed),
            tasks_before=len(old),
            tasks_after=len(new),
            period=(float(old.at[0]), float(new.at[-1])),
            changes=changes,
            work=work,
            sides=near,
        )
        if speed and not changes and not found.tasks_are_alike(after.start):
            return replace(step, coincided=[Cause.WORK], sizes_are_unknown=True)
        if speed:
            if abs(speed.size - plain) > thresholds.MARGIN:
                like = step.elapsed_after_s * math.exp(speed.size - plain)
                step = replace(step, like_elapsed_after_s=like)
            if work.series:
                unchanged.append(Cause.SERIES)
            return self._with_good_work(step, speed)
        if work.sizes_differ:
            return replace(step, coincided=[*step.coincided, Cause.WORK])
        if work.series and (max(work.series) > 1 or not work.shares_series):
            return replace(step, coincided=[*step.coincided, Cause.SERIES])
        if SIZE in work.covariates or FREQUENCY in work.covariates:
            return replace(step, coincided=[*step.coincided, Cause.WORK])
        return None

    def _with_good_work(self, step: Step, speed: Effect) -> Step:
        old, new = (
            lost_time(tasks, self._untimed.between(tasks.at[0], tasks.at[-1]))
            for tasks in step.sides
        )
        good_work = (speed + new.known + -old.known).speedup
        return replace(
            step,
            speedup=good_work.ratio,
            low=good_work.low,
            high=good_work.high,
            new_holes=extra_unlogged_time(old, new) > 0,
        )

    def _shortages(self) -> list[Step]:
        """Return the runs of tasks that ran beside an empty slot."""
        beside_empty_slot = self._untimed[self._untimed.has_outcome(TaskOutcome.EMPTY_SLOT)]
        places, firsts, counts = np.unique(
            np.searchsorted(self._tasks.at, beside_empty_slot.at),
            return_index=True,
            return_counts=True,
        )
        return [
            self._shortage(self._tasks[:place], beside_empty_slot[first : first + count])
            for place, first, count in zip(places, firsts, counts, strict=True)
            if place and count >= _LEAST_SHORTAGE
        ]

    def _shortage(self, before: Timings, during: Timings) -> Step:
        before = before[-thresholds.REFERENCE_TASKS :]
        span = float(np.ptp(during.at)) + float(during.elapsed[0])
        return Step(
            setup=self._setup,
            at=_moment(during.at[0]),
            speedup=_winsorised_mean(before.cost()) * len(during) / span,
            notes=[],
            headline="",
            coincided=[Cause.SUPPLY],
            unchanged=[],
            elapsed_before_s=_winsorised_mean(before.elapsed),
            elapsed_after_s=_winsorised_mean(during.elapsed),
            tasks_before=len(before),
            tasks_after=len(during),
            period=(float(before.at[0]), float(during.at[-1])),
        )

    def _drift(self, ramp: Ramp) -> Drift:
        tasks = self._tasks[ramp.first : ramp.end]
        # The mix of series differs between the ends, so both times are for the whole ramp's work.
        middle = _winsorised_mean(tasks.elapsed)
        return Drift(
            setup=self._setup,
            since=_moment(tasks.at[0]),
            until=_moment(tasks.at[-1]),
            speedup=math.exp(-ramp.size),
            elapsed_before_s=middle * math.exp(-ramp.size / 2),
            elapsed_after_s=middle * math.exp(ramp.size / 2),
            tasks=len(tasks),
        )


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(math.floor(at), UTC)


def _winsorised_mean(times: Floats) -> float:
    low, high = np.quantile(times, [_WINSORISED_SHARE, 1 - _WINSORISED_SHARE])
    return float(np.clip(times, low, high).mean())
