"""Find the steps in one card's history, and its current speed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...data.factors import Factor
from ...util import memo
from ...util.arrays import Codes
from ..stats import thresholds
from ..stats.change import Effect
from ..stats.model import shares_series
from ..stats.steps import Steps, steps_in
from ..stats.thresholds import MIN_TASKS_AT_A_LEVEL
from .cohort import Cohort, known, timed
from .families import Family
from .timings import Timings
from .work import Work, sample_of, work_of

# Each search takes in this many times the tasks of the last, so that little is searched twice.
_WIDER = 100


@dataclass(frozen=True)
class SpeedLevel:
    """A card's latest level of speed. Times are Unix seconds."""

    since: float  # the tasks from here on show it
    changed_at: float  # earlier than `since` where the change was gradual
    speedup: float  # over the level before

    @property
    def is_gradual(self) -> bool:
        """Whether speed reached this level by a ramp, not a step."""
        return self.changed_at < self.since


def steps_of(tasks: Timings, known: Sequence[int] = ()) -> Steps:
    """The steps among dated tasks. `known` are extra positions at which to measure one."""

    def judge(before: Codes, after: Codes) -> Effect | None:
        return step_between(tasks[before], tasks[after])

    return steps_in(sample_of(tasks), judge, sorted({*changes_of_setting(tasks), *known}))


def step_between(before: Timings, after: Timings) -> Effect | None:
    """The change in time for the same work, or None if the two periods' work differs."""
    work = work_of(before, after)
    effect = work.step()
    return None if work.unlike(effect) or _has_all_new_series(work) else effect


def _has_all_new_series(work: Work) -> bool:
    """Whether a stable mix of series was replaced at this point, which is then the likelier cause.

    Where series come and go all the time, the model tests a step against the spread between them.
    """
    if shares_series(work.baseline, work.candidate) or work.baseline.series is None:
        return False
    older, newer = np.array_split(work.baseline.series, 2)
    return bool(np.isin(newer, older).mean() > 1 / 2)


def latest_level(tasks: Timings, least: float = 0.1) -> SpeedLevel | None:
    """The current speed of dated tasks, or None if it never moved by `least`, a logarithm."""
    if len(tasks) < 2 * thresholds.MIN_TASKS_AT_A_LEVEL:
        return None
    return memo.call(tasks.at[:1], _latest_level, tasks[-thresholds.TASKS_SCANNED_SINGLY :], least)


def _latest_level(tasks: Timings, least: float) -> SpeedLevel | None:
    return level_among(steps_of(tasks), tasks, least)


def level_among(
    steps: Steps, tasks: Timings, least: float, lasted_s: float = 0
) -> SpeedLevel | None:
    """As `latest_level`, for steps that are already found. Small changes add up.

    A change that began less than `lasted_s` before the last task does not count yet.
    """
    rise, latest = 0.0, None
    for change in reversed(steps.changes_in_speed()):
        if tasks.at[-1] - tasks.at[change.first] < lasted_s:
            continue
        rise += change.size
        latest = latest or change
        if abs(rise) >= least:
            # The end of a ramp, which may still go on, is within the margin of today's speed.
            near_its_end = int(
                (latest.end - latest.first) * thresholds.MARGIN / max(abs(latest.size), 1e-9)
            )
            first = min(latest.end - near_its_end, len(tasks) - thresholds.MIN_TASKS_AT_A_LEVEL)
            since, changed_at = tasks.at[[max(first, latest.first), latest.first]].tolist()
            return SpeedLevel(since, changed_at, math.exp(-rise))
    return None


def steps_at_an_end(tasks: Timings, latest: bool) -> tuple[Timings, Steps]:
    """The latest or earliest tasks, as many as it takes to find a step, and their steps."""
    count = thresholds.TASKS_SCANNED_SINGLY
    while True:
        searched = tasks[-count:] if latest else tasks[:count]
        steps = steps_of(searched)
        if steps.of_speed or count >= len(tasks):
            return searched, steps
        count *= _WIDER


def next_to_each_other(before: Timings, after: Timings) -> tuple[Timings, Timings]:
    """Trim two consecutive periods to the tasks nearest their boundary."""
    return before[-thresholds.TASKS_BESIDE_A_STEP :], after[: thresholds.TASKS_BESIDE_A_STEP]


def changes_of_setting(tasks: Timings) -> list[int]:
    """The indices at which concurrency changed, and stayed changed for some tasks."""
    places = np.flatnonzero(~np.isnan(tasks.concurrency))
    levels = np.floor(tasks.concurrency[places] + 0.5)
    starts = np.flatnonzero(np.diff(levels, prepend=-1))
    lasting = starts[np.diff(starts, append=len(levels)) >= thresholds.MIN_TASKS_AT_A_LEVEL]
    changed = lasting[1:][np.diff(levels[lasting]) != 0]
    return [int(place) for place in places[changed]]


@dataclass
class _CardPeriod:
    cohorts: list[Cohort]

    @property
    def first(self) -> float:
        return min(cohort.first for cohort in self.cohorts)

    @property
    def last(self) -> float:
        return max(cohort.last for cohort in self.cohorts)

    def is_continued_by(self, later: "_CardPeriod") -> bool:
        """Whether the later tasks can be of this card, moved to another slot."""
        return self.last <= later.first and self.cohorts[-1].setup.gpu == later.cohorts[0].setup.gpu


def card_histories(family: Family) -> list[list[Cohort]]:
    """Split a family into one history for each card.

    Cards or slots that ran at the same time are kept apart. One that replaced another continues its
    history.
    """
    dated = [
        replace(cohort, timings=cohort.timings.with_dates(), untimed=cohort.untimed.with_dates())
        for cohort in family
        if cohort.timings.dated
    ]
    if not dated:
        return []
    places = sorted(_by_card_and_link(dated), key=lambda place: (place.first, place.last))
    followed = all(later.first >= earlier.last for earlier, later in pairwise(places))
    if followed or _alternate_rarely([place.cohorts for place in places]):
        return [dated]
    lines: list[_CardPeriod] = []
    for place in places:
        ended = [line for line in lines if line.is_continued_by(place)]
        if len(ended) == 1 and ended[0].cohorts[-1].setup.level(Factor.PCIE) is not None:
            ended[0].cohorts += place.cohorts
        else:
            lines.append(place)
    return [line.cohorts for line in lines]


def _by_card_and_link(cohorts: list[Cohort]) -> list[_CardPeriod]:
    """Group by card model and PCIe link, each only if it has several levels."""
    places = defaultdict(list)
    for cohort in cohorts:
        model = cohort.setup.gpu if len(known(cohorts, Factor.GPU)) > 1 else None
        alike = [other for other in cohorts if model in (None, other.setup.gpu)]
        link = cohort.setup.level(Factor.PCIE) if len(known(alike, Factor.PCIE)) > 1 else None
        places[model, link].append(cohort)
    return [_CardPeriod(own) for own in places.values()]


def cohort_indices(cohorts: list[Cohort]) -> Codes:
    """For each task, in order of completion, the index of its cohort."""
    numbers = np.repeat(np.arange(len(cohorts)), [len(cohort.timings) for cohort in cohorts])
    ends = np.concatenate([cohort.timings.at for cohort in cohorts])
    return numbers[np.argsort(ends, kind="stable")]


def _alternate_rarely(groups: list[list[Cohort]]) -> bool:
    """Whether the groups ran in long periods, as when a link drops and returns."""
    group_of = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    order = group_of[cohort_indices([cohort for group in groups for cohort in group])]
    switches = int(np.count_nonzero(np.diff(order)))
    return MIN_TASKS_AT_A_LEVEL * switches <= min(map(timed, groups)) * (len(groups) - 1)
