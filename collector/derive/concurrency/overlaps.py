"""Count overlapping runs, and find handovers, where one run starts as another ends.

A run is taken to start at its finish minus its elapsed time. One that was paused seems to start
late, so pauses make these counts too low, and never too high.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ....data.times import HANDOVER_EARLIEST_S, HANDOVER_LATEST_S
from ....util.arrays import Flags, Floats, running_sum
from . import thresholds

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Runs:
    """Runs that share a card or a host, in the order in which they ended. Times are seconds."""

    start: Floats
    finish: Floats

    def __getitem__(self, chosen: Flags | Ints | slice) -> "Runs":
        return Runs(self.start[chosen], self.finish[chosen])

    @cached_property
    def _starts_in_order(self) -> Floats:
        return np.sort(self.start, kind="stable")

    def mean_count_during(self, others: "Runs") -> Floats:
        """Return, for each of `others`, the time-weighted mean number of these running."""
        moments = np.concatenate([self.start, self.finish])
        order = np.argsort(moments, kind="stable")
        moments = moments[order]
        running = np.cumsum(np.repeat([1, -1], len(self.start))[order])
        run_seconds = running_sum(running[:-1] * np.diff(moments))
        if others is self:  # their ends are among the moments, and need no search
            at_ends = np.empty_like(run_seconds)
            at_ends[order] = run_seconds
            at_start, at_finish = at_ends.reshape(2, -1)
        else:
            at_start, at_finish = (
                np.interp(ends, moments, run_seconds) for ends in (others.start, others.finish)
            )
        return np.round((at_finish - at_start) / (others.finish - others.start), 3)

    def count_near_end(self) -> Ints:
        """Count the runs in progress near each one's end, where a pause hides fewest."""
        quarter = (self.finish - self.start) / 4
        moments = self.finish - np.minimum(quarter, thresholds.COUNTED_BEFORE_END_S)
        begun = np.searchsorted(self._starts_in_order, moments)
        return begun - np.searchsorted(self.finish, moments)

    def predecessors(self, shift_s: float = 0) -> Ints:
        """For each run, the one whose slot it took over, or -1. A shift gives chance matches."""
        start = self.start + shift_s
        latest = np.searchsorted(self.finish, start - HANDOVER_EARLIEST_S, "right") - 1
        is_near = start - self.finish[latest] <= HANDOVER_LATEST_S
        return np.where(is_near & (latest >= 0), latest, -1)

    def refilled(self) -> Flags:
        """Whether another run started just as each one ended."""
        starts = np.append(self._starts_in_order, np.inf)
        following = starts[np.searchsorted(starts, self.finish + HANDOVER_EARLIEST_S)]
        return np.asarray(following - self.finish <= HANDOVER_LATEST_S)

    def idle_before(self) -> Floats:
        """The seconds from the end of the run before to each run's start. Unknown for the first."""
        return np.asarray(self.start - np.concatenate([[np.nan], self.finish[:-1]]))


def window_sum(values: NDArray[np.generic], half_width: int) -> Floats:
    """The sum over each value and its neighbours on either side."""
    sums = running_sum(values)
    sums = np.concatenate([np.zeros(half_width), sums, np.full(half_width, sums[-1])])
    return sums[2 * half_width + 1 :] - sums[: len(values)]


def next_marked(marked: Flags) -> Ints:
    """For each position, the index among the marked ones of the next. At the end, of the last."""
    passed = np.cumsum(marked)
    return np.asarray(np.minimum(passed - marked, passed[-1] - 1))


def as_index(places: Ints) -> Ints | slice:
    """Return ascending positions as a slice if they have no gap, since a slice copies nothing."""
    first, end = places[0], places[-1] + 1
    return slice(first, end) if end - first == len(places) else places


def groups_of(keys: NDArray[np.generic]) -> list[Ints]:
    """The positions of each distinct key, in order."""
    if keys.min() == keys.max():
        return [np.arange(len(keys))]
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    return np.split(order, np.flatnonzero(in_order[1:] != in_order[:-1]) + 1)
