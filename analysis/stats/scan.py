"""The search for change points: a multiscale moving-sum (MOSUM) scan.

One search serves levels, such as run times, and rates, such as that of failures. They differ only
in how a difference is scored. A ramp is the alternative to a run of steps that all go one way.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...util.arrays import Codes, Flags, Floats, moving_mean, moving_median, robust_sd, running_sum
from .thresholds import MIN_STEP, TASKS_SCANNED_SINGLY
from .thresholds import MIN_TASKS_AT_A_LEVEL as LEAST_TASKS

# A step's z-score must be this far above the largest that noise is expected to give.
CAUTION = 1.3

# Each end of a ramp is sought among this many places, and then again round the best.
_GRID = 40

# Fewer tasks can't show that a change came by degrees.
_MIN_RAMP_TASKS = 20

# For a ramp, outliers are pulled in to this many SDs from their neighbours.
_FAR_SDS = 3


class Ramp(NamedTuple):
    """The level changes by `size` over the tasks from index `first` up to `end`."""

    first: int
    end: int
    size: float

    def added_to(self, count: int) -> Floats:
        """What it adds to each of `count` tasks."""
        share = (np.arange(count) - self.first + 1) / (self.end - self.first + 1)
        return np.asarray(self.size * share.clip(0, 1))


class _Test(Protocol):
    def z_score(self, sums: Floats, low: Any, at: Any, high: Any) -> Any:
        """Of the values from `low` to `at` against those up to `high`: indices, or arrays of them.

        `sums` is the running sum of the values.
        """


@dataclass(frozen=True)
class _LevelTest:
    """A difference of means, in autocorrelated noise."""

    variance: float
    long_run: float  # n times the variance of the mean of n tasks, for large n
    tail: Floats  # the running sum of the further variance of tasks in long-tailed stretches

    def z_score(self, sums: Floats, low: Any, at: Any, high: Any) -> Any:
        variance = sum(
            self.long_run / (end - start + self.long_run / self.variance - 1)
            + (self.tail[end] - self.tail[start]) / (end - start) ** 2
            for start, end in ((low, at), (at, high))
        )
        return _difference(sums, low, at, high) / np.sqrt(variance)


class _RateTest:
    """The binomial likelihood ratio, which also holds for rare events."""

    def z_score(self, sums: Floats, low: Any, at: Any, high: Any) -> Any:
        def log_likelihood(start: Any, end: Any) -> Any:
            events, tasks = sums[end] - sums[start], end - start
            return sum(n * np.log(np.maximum(n, 1) / tasks) for n in (events, tasks - events))

        gain = log_likelihood(low, at) + log_likelihood(at, high) - log_likelihood(low, high)
        return np.sqrt(2 * np.maximum(gain, 0))


@dataclass(frozen=True)
class _Search:
    sums: Floats
    test: _Test
    bar: float  # the z-score that a step needs
    least: float  # the size that it needs

    def steps(self) -> list[int]:
        steps = self._pruned(self._refined(self._candidates()))
        return self._pruned(self._refined(steps))

    def _candidates(self) -> list[int]:
        """The peaks of the difference between before and after, over ever wider windows."""
        count = len(self.sums) - 1
        found: list[int] = []
        width = 4
        while (width := 2 * width) < 2 * count:
            places = np.arange(LEAST_TASKS, count - LEAST_TASKS + 1, max(1, width // 32))
            low, high = np.maximum(places - width, 0), np.minimum(places + width, count)
            # Most differences are too small to matter, and need not be scored.
            large = np.flatnonzero(_difference(self.sums, low, places, high) > 0.8 * self.least)
            if not len(large):
                continue
            places = places[large]
            score = self.test.z_score(self.sums, low[large], places, high[large])
            covered = np.zeros(count + 1, dtype=bool)
            for step in found:
                covered[max(0, step - width + 1) : step + width] = True
            peaks = np.flatnonzero((score > self.bar - 0.5) & ~covered[places])
            for step in places[peaks[np.argsort(-score[peaks])]].tolist():
                if not covered[step]:
                    found.append(step)
                    covered[max(0, step - width + 1) : step + width] = True
        return sorted(found)

    def _refined(self, steps: list[int]) -> list[int]:
        """Move each step to where it best splits the tasks between its neighbours."""
        edges = [0, *steps, len(self.sums) - 1]
        for at in range(1, len(edges) - 1):
            low, high = edges[at - 1], edges[at + 1]
            if high - low >= 2 * LEAST_TASKS:
                edges[at] = _best_split(self.sums, low, high)
        return edges[1:-1]

    def _pruned(self, steps: list[int]) -> list[int]:
        """Drop the weakest step until all that remain are significant, and large enough."""
        later = dict(pairwise([0, *steps, len(self.sums) - 1]))
        earlier = {high: low for low, high in later.items()}

        def strength(step: int) -> float:
            span = self.sums, earlier[step], step, later[step]
            return float(min(self.test.z_score(*span) / self.bar, _difference(*span) / self.least))

        strengths = {step: strength(step) for step in steps}
        heapq.heapify(weakest := [(value, step) for step, value in strengths.items()])
        while weakest and weakest[0][0] < 1:
            value, step = heapq.heappop(weakest)
            if strengths.get(step) == value:
                del strengths[step]
                later[earlier[step]], earlier[later[step]] = later[step], earlier[step]
                for neighbour in strengths.keys() & {earlier[step], later[step]}:
                    strengths[neighbour] = strength(neighbour)
                    heapq.heappush(weakest, (strengths[neighbour], neighbour))
        return sorted(strengths)


def _difference(sums: Floats, low: Any, at: Any, high: Any) -> Any:
    middle = sums[at]
    return abs((sums[high] - middle) / (high - at) - (middle - sums[low]) / (at - low))


def _best_split(sums: Floats, low: int, high: int) -> int:
    """The least-squares position of one step between `low` and `high`."""
    places = np.arange(low + LEAST_TASKS, high - LEAST_TASKS + 1)
    gain = np.square(_difference(sums, low, places, high)) * (places - low) * (high - places)
    return int(places[gain.argmax()])


def steps_in_rate(events: Flags, least: float, z_score: float) -> list[int]:
    """Where the share of events changes by at least `least`: the first index at each new rate."""
    return _Search(running_sum(events), _RateTest(), z_score, least).steps()


def likely_steps(logs: Floats, caution: float = CAUTION) -> list[int]:
    """For each step in a level, the index of the first task after it."""
    if len(logs) <= 2 * TASKS_SCANNED_SINGLY:
        return _scanned(logs, caution)
    block, last_start = len(logs) // TASKS_SCANNED_SINGLY, len(logs) - TASKS_SCANNED_SINGLY
    at_the_ends = [
        *_scanned(logs[:TASKS_SCANNED_SINGLY], caution),
        *(last_start + step for step in _scanned(logs[last_start:], caution)),
    ]
    means = logs[: len(logs) // block * block].reshape(-1, block).mean(axis=1)
    in_blocks = [_pinpointed(block * step, block, logs) for step in _scanned(means, caution)]
    missed = [
        step for step in in_blocks if all(abs(step - other) > 2 * block for other in at_the_ends)
    ]
    return sorted(at_the_ends + missed)


def _pinpointed(step: int, block: int, logs: Floats) -> int:
    """The task at which a step between two blocks most likely fell."""
    reach = max(2 * block, LEAST_TASKS)
    near = logs[step - reach : step + reach]
    return step - reach + _best_split(running_sum(near), 0, len(near))


def _scanned(logs: Floats, caution: float) -> list[int]:
    if len(logs) < 2 * LEAST_TASKS:
        return []
    logs, tail = _winsorised(logs)
    # The longer the history, the more places there are to be fooled at.
    bar = math.sqrt(2 * math.log(len(logs))) + caution
    sums = running_sum(logs - logs.mean())
    return _Search(sums, _level_test(logs, tail), bar, MIN_STEP).steps()


def _winsorised(logs: Floats) -> tuple[Floats, Floats]:
    """Winsorise the outliers. Also return each task's extra variance from a long tail."""
    level = moving_median(logs)
    limit = 2.5 * robust_sd(logs, 1)
    # Where over one task in eight lies far out, they are a long tail that costs real time, not
    # outliers.
    lies_far_out = np.abs(logs - level) > max(2 * limit, 0.1)
    pulled_in = np.clip(logs, level - limit, level + limit)
    if not lies_far_out.any():
        return pulled_in, np.zeros(len(logs))
    share, variance = (moving_mean(each, 121) for each in (lies_far_out, np.square(logs - level)))
    is_tail = share > 1 / 8
    return np.where(is_tail, logs, pulled_in), np.where(is_tail, 2 * variance, 0)


def _level_test(logs: Floats, tail: Floats) -> _LevelTest:
    lag = max(1, min(20, len(logs) // 10))
    near = float(np.mean(np.minimum(np.square(np.diff(logs)), 25 * robust_sd(logs, 1) ** 2))) / 2
    variance = max(robust_sd(logs, lag) ** 2, near)
    correlation = min(0.95, 1 - near / variance)
    long_run = variance * (1 + correlation) / (1 - correlation)
    # Means of blocks show what neighbours alone don't, such as quiet and busy days.
    if (block := min(50, len(logs) // 16)) > 1:
        means = logs[: len(logs) // block * block].reshape(-1, block).mean(axis=1)
        long_run = max(long_run, block * robust_sd(means, 1) ** 2)
    return _LevelTest(variance, long_run, running_sum(tail))


def best_ramp(logs: Floats, steps: list[int]) -> Ramp | None:
    """The least-squares ramp, if it fits better than steps at those places do (by the BIC)."""
    if len(logs) < _MIN_RAMP_TASKS:
        return None
    level, limit = moving_median(logs), _FAR_SDS * robust_sd(logs)
    logs = np.clip(logs, level - limit, level + limit)
    logs -= logs.mean()
    ramp, explained = _fitted_ramp(logs)
    by_steps = sum(part.sum() ** 2 / len(part) for part in np.split(logs, steps))
    total = float(logs @ logs)
    # A step has a place and a size; a ramp has two places and a size.
    penalty = math.exp((2 * len(steps) - 3) * math.log(len(logs)) / len(logs))
    fits_better = total - explained < (total - by_steps) * penalty
    return ramp if fits_better and ramp.end - ramp.first >= _MIN_RAMP_TASKS else None


def _fitted_ramp(centred: Floats) -> tuple[Ramp, float]:
    """The ramp, and the sum of squares that it explains."""
    count = len(centred)
    sums, moments = running_sum(centred), running_sum(centred * np.arange(count))
    first, end, reach = 0, count, count
    while True:
        spacing = math.ceil(2 * reach / _GRID)
        firsts, ends = np.meshgrid(*(_grid(each, reach, spacing, count) for each in (first, end)))
        firsts, ends = firsts[ends > firsts], ends[ends > firsts]
        # The ramp's shape is 0 before it, (i - first) / length on it, and 1 after it.
        length = (ends - firsts).astype(np.float64)
        on_it = moments[ends] - moments[firsts] - firsts * (sums[ends] - sums[firsts])
        product = on_it / length - sums[ends]
        total = (length - 1) / 2 + count - ends
        squares = (length - 1) * (2 * length - 1) / (6 * length) + count - ends
        sizes = product / np.maximum(squares - total**2 / count, 1e-9)
        best = int((sizes * product).argmax())
        first, end, reach = int(firsts[best]), int(ends[best]), 2 * spacing
        if spacing == 1:
            return Ramp(first, end, float(sizes[best])), float(sizes[best] * product[best])


def _grid(place: int, reach: int, spacing: int, count: int) -> Codes:
    return np.unique(np.arange(place - reach, place + reach + 1, spacing).clip(0, count))
