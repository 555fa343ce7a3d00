"""Correct short tasks for the client's one-second clock ticks and the gaps between tasks.

At each tick the client adds a second to every running task, and then starts what can be started. A
task that has exited since the last tick gets nothing for that tick, although its slot was taken.
The handover is the time between two tasks in one slot, which no run time includes.
"""

from dataclasses import replace
from statistics import fmean

import numpy as np

from ...data.times import HANDOVER_EARLIEST_S
from ...util.arrays import Floats, median
from ..stats.change import Effect, Variance
from .cohort import Cohort
from .timings import constant

TICK_S = 1.0

# A tick is a sleep of one second and the work that follows: 0.3 % longer on Linux, and up to
# 1.6 % with the default timer of Windows.
_LONGEST_TICK_S = 1.02

# A correction under this share of a task is an eighth of the usual margin, and is not made. Work a
# day is then a day over the run time, which a reader can check.
NEGLIGIBLE = 0.0025


def rounding_variance(elapsed: Floats) -> float:
    """What rounding to ticks adds to the variance of the log of a mean run time.

    If tasks all get the same count, their true time is anywhere within a tick, however many they
    are. Where no count has a majority, the errors average out.
    """
    if not len(elapsed) or elapsed.mean() * NEGLIGIBLE > TICK_S:
        return 0
    ticks = np.floor(elapsed / TICK_S + 0.01)
    on_a_tick = ticks[elapsed <= ticks * _LONGEST_TICK_S]
    commonest = np.unique(on_a_tick, return_counts=True)[1].max(initial=0) / len(elapsed)
    return float(max(0, 2 * commonest - 1) * (TICK_S / (elapsed.mean() + TICK_S)) ** 2 / 12)


def with_rounding(effect: Effect, *sides: Floats) -> Effect:
    """The effect, with the variance that rounding adds to each side's run times."""
    variance = sum(map(rounding_variance, sides))
    return effect + Effect(0, Variance(variance)) if variance else effect


# The latest tasks are enough to measure it, so a long history costs nothing.
_MAX_TASKS = 2000
_MIN_GAPS = 3
# A tick, and a few more to checksum a large output. A scheduler request and a download take longer.
_LONGEST_S = 5.5
# Both ends of a gap are rounded to seconds. A gap further than this from the median is a wait.
_SPREAD_S = 2


def add_handovers(family: list[Cohort]) -> None:
    """Set each cohort's handover: its own, else the mean of the others', else the client's tick.

    A family with no exact ends and no job log may not be BOINC's at all, and gets none.
    """
    timed = [cohort for cohort in family if len(cohort.timings)]
    measured = {cohort: gap for cohort in timed if (gap := _measured(cohort)) is not None}
    if measured:
        usual = fmean(measured.values(), [len(cohort.timings) for cohort in measured])
    else:
        usual = TICK_S if any(cohort.logged for cohort in timed) else 0
    seconds = {cohort: measured.get(cohort, usual) for cohort in timed}
    # It is all or none, so that both sides of a comparison are treated alike.
    if any(gap > NEGLIGIBLE * cohort.timings.elapsed.mean() for cohort, gap in seconds.items()):
        for cohort, gap in seconds.items():
            cohort.timings = replace(cohort.timings, handover=constant(gap, len(cohort.timings)))


def _measured(cohort: Cohort) -> float | None:
    """The mean gap, where most tasks followed another at once."""
    tasks = cohort.timings[-_MAX_TASKS:]
    if not (cohort.exact and tasks.all_dated):
        return None
    gaps = _gaps(np.floor(tasks.at), tasks.elapsed, cohort.setup.concurrency or 1)
    prompt = gaps[(gaps >= HANDOVER_EARLIEST_S) & (gaps <= _LONGEST_S)]
    if len(prompt) < max(_MIN_GAPS, len(gaps) / 2):
        return None
    middle = np.sort(prompt)[len(prompt) // 2]
    mean = float(prompt[np.abs(prompt - middle) <= _SPREAD_S].mean())
    # Less than half a tick is what rounding leaves of no gap.
    return mean if mean >= TICK_S / 2 else 0


def _gaps(finish: Floats, elapsed: Floats, per_card: int) -> Floats:
    """While n slots are kept full, each end is followed by the nth next start."""
    start = np.sort(finish - elapsed)
    running = np.arange(1, len(start) + 1) - np.searchsorted(finish, start + TICK_S, "right")
    slots = per_card * max(1, round(median(running.astype(float)) / per_card))
    return start[slots:] - finish[:-slots]
