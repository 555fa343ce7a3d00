"""Find tasks that ran beside an empty slot, and time that no logged task accounts for.

A task that was quicker because a slot stood empty says nothing of the app. If slots seem empty and
tasks were not quicker, something unseen ran there, such as failures, which a job log leaves out.
"""

import numpy as np

from ....data.times import HANDOVER_LATEST_S
from ....util.arrays import Flags, Floats, running_sum
from . import thresholds
from .overlaps import Ints, window_sum
from .slots import AppRuns, neighbour_sd, size_adjusted_logs

# A task is compared with this many full-slot tasks before it, and as many after.
_NEIGHBOURS = 3


def emptiness(app_runs: AppRuns, slots: int) -> Floats:
    """How far below the setting each task's count was, as a logarithm. 0 is full."""
    lack = np.log(slots / np.maximum(app_runs.count, 1))
    lost_in_handovers = np.minimum(HANDOVER_LATEST_S / app_runs.elapsed, thresholds.LEAST_COMPANY)
    return np.where(np.abs(lack) > thresholds.FULL_ENOUGH + lost_in_handovers, lack, 0)


def is_untypical(app_runs: AppRuns, lack: Floats) -> Flags:
    """Flag the tasks of one setting whose times show that they did not run at that setting."""
    is_full = lack == 0
    if is_full.all() or len(lack) < 2 * _NEIGHBOURS:
        return np.zeros(len(lack), dtype=bool)
    if np.count_nonzero(is_full) < _NEIGHBOURS:
        # Pauses can hide a companion of every task. The fullest quarter must serve.
        is_full = np.abs(lack) <= np.quantile(np.abs(lack), 1 / 4)
        lack = np.where(is_full, 0, lack)
    logs = size_adjusted_logs(app_runs, is_full)
    scatter = neighbour_sd(logs[is_full])
    at = np.flatnonzero(~is_full)  # only these can be untypical, and they are usually few
    before, after = _levels_nearby(logs[is_full], passed=at - np.arange(len(at)))
    # Measured from the nearer of the two, so that a step between them is not taken for either.
    quicker, slower = np.minimum(before, after) - logs[at], logs[at] - np.maximum(before, after)
    empty, crowded = np.maximum(lack[at], 0), np.maximum(-lack[at], 0)
    # When the faster of two unlike cards stops, those that are left are slower than the usual mix.
    kept_going = empty * app_runs.refilled[at]
    flags = np.zeros(len(lack), dtype=bool)
    flags[at] = _follows(at, quicker, empty, scatter)
    if flags.any():
        flags &= ~_only_seem_empty(logs, np.maximum(lack, 0), scatter)
    flags[at] |= _follows(at, slower, crowded, scatter) | _follows_over_many(at, slower, kept_going)
    return flags


def _only_seem_empty(logs: Floats, empty: Floats, scatter: float) -> Flags:
    """Flag where the count varies from task to task but times don't, which pauses cause.

    Such tasks can all be quicker than the last full ones because speed has stepped since.
    """
    swings, savings = np.diff(empty, prepend=empty[0]), -np.diff(logs, prepend=logs[0])
    squares = window_sum(np.square(swings), thresholds.NEARBY_TASKS).clip(1e-9)
    slope = window_sum(swings * savings, thresholds.NEARBY_TASKS) / squares
    error = scatter * np.sqrt(2 / squares)
    return np.asarray(slope + thresholds.SUSPICIOUS * error < thresholds.LEAST_SAVING / 2)


def _levels_nearby(full: Floats, passed: Ints) -> tuple[Floats, Floats]:
    """The mean of the last few of `full`, and of the next few, once so many have passed."""
    sums = running_sum(full)
    width = min(_NEIGHBOURS, len(full))

    def mean_from(place: Ints) -> Floats:
        first = np.clip(place, 0, len(full) - width)
        return np.asarray((sums[first + width] - sums[first]) / width)

    return mean_from(passed - width), mean_from(passed)


def _follows(at: Ints, change: Floats, cause: Floats, scatter: float) -> Flags:
    """Flag where the time changed with the cause: clearly in that task, or on average near it."""
    least = np.maximum(thresholds.FAR_BEYOND_CHANCE * scatter, thresholds.LEAST_SAVING * cause)
    return ((cause > 0) & (change > least)) | _follows_over_many(at, change, cause)


def _follows_over_many(at: Ints, change: Floats, cause: Floats) -> Flags:
    """A moving score test of the slope, with a sandwich estimate of its variance."""
    follows = cause > 0
    places = np.flatnonzero(follows)  # the other tasks add nothing to the sums
    tasks = at[places]
    first = np.searchsorted(tasks, tasks - thresholds.EMPTY_SLOT_WINDOW)
    end = np.searchsorted(tasks, tasks + thresholds.EMPTY_SLOT_WINDOW, "right")
    terms = change[places] * cause[places]
    score, variance, squares = (
        sums[end] - sums[first]
        for sums in map(running_sum, (terms, np.square(terms), np.square(cause[places])))
    )
    is_sure = score > thresholds.BEYOND_CHANCE * np.sqrt(np.abs(variance))
    follows[places] = is_sure & (score > thresholds.LEAST_MEAN_SAVING * squares)
    return follows


def unlogged_beside(app_runs: AppRuns, slots: int, lack: Floats, took_over: Flags) -> Floats:
    """The share of the other slots' time that no logged task accounts for.

    It is known only for a task with a handover at both ends, since no pause can have fallen there.
    """
    missing = np.where(lack > 0, (slots - app_runs.count) / (slots - 1), 0)
    return np.where(took_over & app_runs.refilled, missing, np.nan)


def unlogged_before(elapsed: Floats, idle_s: Floats) -> Floats:
    """Return the unlogged share of a single slot, from the gaps between its tasks.

    A pause leaves such a gap too.
    """
    gaps = np.where(idle_s > HANDOVER_LATEST_S, idle_s / elapsed, 0)
    is_known = np.isfinite(idle_s) & (gaps <= thresholds.LONGEST_GAP)
    gaps = np.where(is_known, gaps, 0)
    if gaps.any():
        nearby = thresholds.NEARBY_TASKS
        gaps /= 1 + window_sum(gaps, nearby) / np.maximum(window_sum(is_known, nearby), 1)
    return np.where(is_known, gaps, np.nan)
