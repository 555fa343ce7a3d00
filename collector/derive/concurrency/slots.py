"""Estimate how many tasks the client was set to run at a time.

Slots are the most tasks often seen together. Fewer are seen when the computer pauses, when the
server has no work, and when something that is not in the log holds a slot. So a period with fewer
is a setting of its own only if its slots were kept filled, and its run times bear it out.
"""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from ....util.arrays import Flags, Floats, codes_of, quantile, running_sum
from . import thresholds
from .overlaps import Ints, next_marked, window_sum


@dataclass(frozen=True)
class AppRuns:
    """One app's runs on one card or host, in the order in which they ended."""

    elapsed: Floats
    work: Ints  # alike for tasks that should be of one size
    count: Floats  # the mean number that ran with it, itself and other apps' tasks too
    seen: Ints  # the most that it is known to have run with
    others: Floats  # the part of `count` that is other apps'
    refilled: Flags  # the next task started as it ended

    def __getitem__(self, part: slice) -> "AppRuns":
        return AppRuns(*(getattr(self, column.name)[part] for column in fields(self)))


def seen_at_least(count: Floats) -> Ints:
    """Return the peak that a mean implies: 2.4 at a time shows that 3 ran together."""
    return np.maximum(np.ceil(count - thresholds.LEAST_COMPANY), 1).astype(np.int64)


def neighbour_sd(logs: Floats) -> float:
    """The SD of single tasks, from the differences of neighbours, which steps hardly disturb."""
    if len(logs) < 2:
        return 0
    # The upper quartile, not the median, so that it sees two unlike cards taking turns.
    upper_quartile_in_sds = 1.15 * np.sqrt(2)
    return float(quantile(np.abs(np.diff(logs)), 0.75) / upper_quartile_in_sds)


def size_adjusted_logs(app_runs: AppRuns, is_full: Flags) -> Floats:
    """Log run times, less the size of each kind of work where short and long kinds take turns.

    Sizes come from the tasks that had full slots, so that an empty slot is not taken for a size.
    """
    logs = np.log(app_runs.elapsed)
    kind = codes_of(app_runs.work)
    tasks = np.bincount(kind, weights=is_full)
    sizes = np.bincount(kind, weights=logs * is_full) / np.maximum(tasks, 1)
    is_sized = tasks[kind] >= thresholds.LEAST_TASKS_FOR_A_SIZE
    if len(tasks) == 1 or not is_sized.any():
        return logs
    # A kind that is too rare to be sized is taken to be like the next that is not.
    adjusted: Floats = logs - sizes[kind[is_sized][next_marked(is_sized)]]
    scatter_left = neighbour_sd(adjusted[is_full])
    if scatter_left < thresholds.SIZES_MATTER * neighbour_sd(logs[is_full]):
        return adjusted
    return logs


def slots_of(app_runs: AppRuns) -> Ints:
    """Return the number of slots that was set for each task."""
    slots = np.full(len(app_runs.seen), app_runs.seen.min())
    for level in np.flatnonzero(np.bincount(app_runs.seen))[1:].tolist():
        reached = _often(app_runs.seen >= level)
        if reached.any():
            slots[_with_gaps_filled(app_runs, reached, level)] = level
    for period in periods_of(slots):
        slots[period] = _often_seen(app_runs[period], int(slots[period.start]))
    return slots


def periods_of(slots: Ints) -> list[slice]:
    """Return the ranges of tasks that have one setting."""
    edges = [0, *(np.flatnonzero(np.diff(slots)) + 1).tolist(), len(slots)]
    return [slice(first, end) for first, end in pairwise(edges)]


def _often(reached: Flags) -> Flags:
    if len(reached) < thresholds.NEARBY_TASKS:
        return reached
    return reached & (
        window_sum(reached, thresholds.NEARBY_TASKS) >= thresholds.LEAST_TASKS_AT_A_SETTING
    )


def _often_seen(app_runs: AppRuns, slots: int) -> int:
    """Lower a setting that tasks with a full queue behind them hardly ever reach."""
    seen = app_runs.seen[app_runs.refilled]
    if len(seen) < thresholds.LASTING_TASKS:
        return slots
    place = np.ceil((1 - thresholds.OFTEN_SEEN) * (len(seen) - 1))
    return min(slots, int(np.searchsorted(np.cumsum(np.bincount(seen)), place, "right")))


def _with_gaps_filled(app_runs: AppRuns, reached: Flags, level: int) -> Flags:
    """Flag where the setting was at least `level`: where it was reached, and most gaps between."""
    edges = np.flatnonzero(np.diff(reached, prepend=True, append=True))
    first, end = edges[::2], edges[1::2]
    is_long_enough = end - first >= thresholds.LEAST_TASKS_AT_A_SETTING
    first, end = first[is_long_enough], end[is_long_enough]
    holds = np.ones(len(reached), dtype=bool)
    if len(first):
        gaps = _Gaps(app_runs, reached, first, end)
        is_setting = (gaps.had_work() & gaps.were_quicker(level)) | gaps.had_fewer_cards()
        for at in np.flatnonzero(is_setting):
            holds[first[at] : end[at]] = False
    return holds


@dataclass(frozen=True)
class _Gaps:
    """The ranges of runs in which a count was not reached. Each method tests all of them."""

    app_runs: AppRuns
    reached: Flags
    first: Ints
    end: Ints

    def _mean(self, values: Floats | Flags | Ints) -> Floats:
        sums = running_sum(values)
        return np.asarray((sums[self.end] - sums[self.first]) / (self.end - self.first))

    def had_work(self) -> Flags:
        """Flag the gaps in which slots were refilled as usual, so that work was not short."""
        usual = self.app_runs.refilled[self.reached].mean()
        if usual < thresholds.INFORMATIVE_REFILLS:
            return np.ones(len(self.first), dtype=bool)
        share = self._mean(self.app_runs.refilled)
        refills = np.round(share * (self.end - self.first))
        are_enough = refills >= thresholds.LEAST_TASKS_AT_A_SETTING - 1
        return np.asarray(are_enough & (share >= thresholds.LEAST_REFILLS * usual))

    def were_quicker(self, level: int) -> Flags:
        """Flag the gaps that beat the nearest full-count tasks by as much as fewer tasks would."""
        logs = size_adjusted_logs(self.app_runs, self.reached)
        full = logs[self.reached]
        place = running_sum(self.reached)[self.first].astype(np.int64)
        low = np.maximum(place - thresholds.REFERENCE_TASKS, 0)
        high = np.minimum(place + thresholds.REFERENCE_TASKS, len(full))
        sums = running_sum(full)
        saving = (sums[high] - sums[low]) / (high - low) - self._mean(logs)

        fewer = np.minimum(np.ceil(self._mean(self.app_runs.seen)), level - 1)
        expected = thresholds.LEAST_SAVING * np.log(level / fewer)
        error = neighbour_sd(full) * np.sqrt(1 / (self.end - self.first) + 1 / (high - low))
        return np.asarray(saving > np.maximum(expected, thresholds.FAR_BEYOND_CHANCE * error))

    def had_fewer_cards(self) -> Flags:
        """Flag the gaps where a card or cores came or went for good, which need change no time."""
        lasts = np.count_nonzero(self.reached) >= thresholds.LASTING_TASKS
        is_long = self.end - self.first >= thresholds.LASTING_TASKS
        is_at_an_end = (self.first == 0) | (self.end == len(self.reached))
        # Where other apps take turns, their tasks may just be wider than ours.
        is_alone = self._mean(self.app_runs.others > 0) < thresholds.OFTEN_SEEN
        is_kept_full = self._mean(self.app_runs.refilled & self._is_steady()) > 1 / 2
        return np.asarray(lasts & is_long & is_at_an_end & is_alone & is_kept_full)

    def _is_steady(self) -> Flags:
        """Flag the tasks whose count was steady throughout, as it is at a setting."""
        as_before = np.diff(self.app_runs.seen, prepend=0) == 0
        missing = self.app_runs.seen - self.app_runs.count
        return np.asarray(as_before & (missing < thresholds.LEAST_COMPANY))
