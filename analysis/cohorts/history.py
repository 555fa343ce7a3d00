"""The steps in one card's history, each judged by the verdict's own model."""

import numpy as np

from ...arrays import Codes
from ...data import thresholds
from ..stats.change import Effect
from ..stats.steps import Steps, steps_in
from .timings import Timings
from .work import sample_of, work_of

# Each search takes in this many times the tasks of the last, so that little is searched twice.
_WIDER = 100


def steps_of(tasks: Timings) -> Steps:
    """The tasks all have dates."""

    def judge(before: Codes, after: Codes) -> Effect | None:
        work = work_of(tasks[before], tasks[after])
        effect = work.step()
        return None if work.unlike(effect) else effect

    return steps_in(sample_of(tasks), judge, changes_of_setting(tasks))


def steps_at_an_end(tasks: Timings, latest: bool) -> tuple[Timings, Steps]:
    """The latest or the earliest tasks, as far as it takes to find a step, and their steps."""
    count = thresholds.TASKS_SCANNED_SINGLY
    while True:
        searched = tasks[-count:] if latest else tasks[:count]
        steps = steps_of(searched)
        if steps.of_speed or count >= len(tasks):
            return searched, steps
        count *= _WIDER


def next_to_each_other(before: Timings, after: Timings) -> tuple[Timings, Timings]:
    return before[-thresholds.TASKS_BESIDE_A_STEP :], after[: thresholds.TASKS_BESIDE_A_STEP]


def changes_of_setting(tasks: Timings) -> list[int]:
    """Where the number at a time went to another level, and stayed there for some tasks."""
    places = np.flatnonzero(~np.isnan(tasks.concurrency))
    levels = np.floor(tasks.concurrency[places] + 0.5)
    starts = np.flatnonzero(np.diff(levels, prepend=-1))
    lasting = starts[np.diff(starts, append=len(levels)) >= thresholds.LEAST_TASKS_AT_A_LEVEL]
    changed = lasting[1:][np.diff(levels[lasting]) != 0]
    return [int(place) for place in places[changed]]
