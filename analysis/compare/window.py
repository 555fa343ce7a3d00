"""Restrict a pair to the tasks near its change, stopping at unrelated steps in speed."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...data.times import DAY
from ..cohorts.cohort import Cohort, timings_of
from ..cohorts.history import steps_at_an_end
from ..cohorts.timings import TaskOutcome, Timings
from ..stats import thresholds
from ..stats.sample import moment_of_change
from .pair import Pair

# Tasks further than this from a change add nothing to what is known of its size.
_TASKS_BESIDE_A_CHANGE = 25_000

# A date that a user gives names a day, and the queue takes a while to drain. A step this soon
# after it, or this shortly before, is the change that they mean.
_STEP_AFTER_A_DATE_S, _STEP_BEFORE_A_DATE_S = 1.5 * DAY, 0.5 * DAY

# Where unexplained steps come more often than this, one may well fall on the date by chance.
_FREQUENT_STEPS_A_DAY, _MIN_FREQUENT_STEPS = 0.1, 3


@dataclass(frozen=True)
class OtherStep:
    """A step in speed inside one side."""

    label: str
    at: float
    speedup: float
    is_before_the_change: bool


@dataclass(frozen=True)
class Window:
    """A pair without the tasks beyond other steps in speed, and those steps."""

    pair: Pair  # with the tasks outside the window left out
    changed_at: float | None = None  # None unless one side followed the other on one computer
    stops_at: list[OtherStep] = field(default_factory=list)
    ignores: list[OtherStep] = field(default_factory=list)  # since the user asked for all tasks
    took_hold_at: float | None = None  # where run times put a change that a date put nearby
    is_restless: bool = False  # speed steps so often that one may fall on the change by chance

    @property
    def is_picked(self) -> bool:
        """Whether the run times helped to choose where the sides are split."""
        return self.pair.is_latest_step or self.took_hold_at is not None

    def nearest(self, tasks: Timings) -> Timings:
        """Those of a side's tasks that are near enough to the change to add to what is known."""
        if self.changed_at is None:
            return tasks
        change = int(np.searchsorted(tasks.at, self.changed_at))
        most = _TASKS_BESIDE_A_CHANGE
        return tasks[max(0, change - most) : change + most]


class _SideSteps:
    """One side's tasks and steps, in order of distance from the change."""

    def __init__(self, label: str, cohorts: list[Cohort], tasks: Timings, back: bool) -> None:
        self.cohorts, self._back = cohorts, back
        self.tasks, steps = steps_at_an_end(tasks, latest=back)
        self.steps = [
            OtherStep(label, float(self.tasks.at[place]), math.exp(-effect.size), back)
            for place, effect in sorted(steps.of_speed.items(), reverse=back)
        ]
        for burst in steps.bursts:
            self._leave_out(
                self.tasks.at[burst.start], self.tasks.at[burst.stop], TaskOutcome.IN_A_BURST
            )

    def _leave_out(self, since: float, until: float, outcome: TaskOutcome) -> None:
        self.cohorts = [cohort.without(since, until, outcome) for cohort in self.cohorts]

    def _ends(self, step: OtherStep, near: bool) -> tuple[float, float]:
        """The time between the change and a step, or the time beyond that step."""
        return (step.at, np.inf) if near == self._back else (-np.inf, step.at)

    def stub(self) -> Timings:
        """The tasks between the change and the nearest step."""
        if not self.steps:
            return self.tasks
        return self.tasks.between(*self._ends(self.steps[0], near=True))

    def level(self) -> float:
        """The usual log cost next to the change."""
        costs = self.stub().cost()
        near = thresholds.REFERENCE_TASKS
        return math.log(np.median(costs[-near:] if self._back else costs[:near]))

    def rise_beyond_stub(self) -> float:
        rise = -math.log(self.steps[0].speedup)
        return -rise if self._back else rise

    def drop_stub(self, outcome: TaskOutcome) -> None:
        step = self.steps.pop(0)
        self._leave_out(*self._ends(step, near=True), outcome)
        self.tasks = self.tasks.between(*self._ends(step, near=False))

    def stop_at_nearest_step(self) -> None:
        self._leave_out(*self._ends(self.steps[0], near=False), TaskOutcome.FAR_FROM_THE_CHANGE)


def whole(pair: Pair) -> Window:
    """All of a pair's tasks, with the time of its change."""
    return _whole(pair, *map(timings_of, pair.sides))


def _whole(pair: Pair, old: Timings, new: Timings) -> Window:
    is_dated = old.all_dated and new.all_dated and pair.is_of_one_computer
    return Window(pair, moment_of_change(old.at, new.at) if is_dated else None)


def near_the_change(pair: Pair, all_tasks: bool = False) -> Window:
    """The window round a pair's change. With `all_tasks`, other steps are only reported."""
    old, new = (timings_of(side) for side in pair.sides)
    changed_at = _whole(pair, old, new).changed_at
    # A step moves both of two sides that ran together, or took turns.
    if changed_at is None or pair.is_of_machines:
        return Window(pair, changed_at)

    old_came_first = bool(old.at[len(old) // 2] < new.at[len(new) // 2])
    sides = (
        _SideSteps(pair.labels[0], pair.baseline, old, back=old_came_first),
        _SideSteps(pair.labels[1], pair.candidate, new, back=not old_came_first),
    )
    window = Window(pair, changed_at, is_restless=_has_frequent_steps(sides))
    if all_tasks:
        return replace(window, ignores=_nearest_steps(sides))
    if not window.is_restless:
        window = _stopping_at_steps(window, sides)
    narrowed = replace(pair, baseline=sides[0].cohorts, candidate=sides[1].cohorts)
    return replace(window, pair=narrowed)


def _nearest_steps(sides: tuple[_SideSteps, _SideSteps]) -> list[OtherStep]:
    return [own.steps[0] for own in sides if own.steps]


def _stopping_at_steps(window: Window, sides: tuple[_SideSteps, _SideSteps]) -> Window:
    old, new = sides
    window = _without_stub(window, new, other=old)
    window = _without_stub(window, old, other=new)
    for own in sides:
        if own.steps:
            own.stop_at_nearest_step()
    return replace(window, stops_at=_nearest_steps(sides))


def _has_frequent_steps(sides: tuple[_SideSteps, _SideSteps]) -> bool:
    """Whether steps are so frequent that they are ordinary drift, which the model allows for."""
    steps = sum(len(own.steps) for own in sides)
    days = sum(float(np.ptp(own.tasks.at)) for own in sides) / DAY
    return steps >= max(_MIN_FREQUENT_STEPS, _FREQUENT_STEPS_A_DAY * days)


def _without_stub(window: Window, own: _SideSteps, other: _SideSteps) -> Window:
    """Drop the few hours between the change and a step, if they are a delay or a burst."""
    if not own.steps or window.changed_at is None:
        return window
    step = own.steps[0]
    after_change = step.at - window.changed_at
    over_other = own.level() - other.level()
    rise = own.rise_beyond_stub()
    is_soon = -_STEP_BEFORE_A_DATE_S < after_change < _STEP_AFTER_A_DATE_S
    if window.pair.is_split_by_a_date and is_soon and abs(over_other) < abs(rise) / 2:
        own.drop_stub(TaskOutcome.ACROSS_A_CHANGE)
        return replace(window, took_hold_at=step.at)
    is_brief = abs(after_change) < thresholds.LONGEST_BURST_S
    is_brief &= len(own.stub()) < thresholds.BRIEF_SHARE * len(own.tasks)
    if is_brief and window.pair.is_split_by_an_estimate:
        own.drop_stub(TaskOutcome.ACROSS_A_CHANGE)
    elif is_brief and min(over_other, -rise) > thresholds.MIN_OUTLIER:
        own.drop_stub(TaskOutcome.IN_A_BURST)
    return window
