"""When the last task that was received before a download had ended.

The queue's length gives a cautious answer. A step in run time, where there is one, gives a closer
one.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....arrays import Floats, moving_mean, moving_median, scatter_of
from ....data import thresholds
from ....data.thresholds import FAR_BEYOND_CHANCE, LEAST_DRAIN_CELLS, LONGEST_QUEUE_S


def _none() -> NDArray[Any]:
    return np.zeros(0)


@dataclass(frozen=True)
class Cells:
    """An app's successes, gathered by series in cells of some minutes, earliest first."""

    ended_at: Floats = field(default_factory=_none)
    series_key: NDArray[np.uint64] = field(default_factory=_none)
    tasks: NDArray[np.int64] = field(default_factory=_none)
    run_time_s: Floats = field(default_factory=_none)  # the sum
    log_time: Floats = field(default_factory=_none)  # the mean

    def __len__(self) -> int:
        return len(self.ended_at)

    def between(self, since: float, until: float) -> "Cells":
        first, end = np.searchsorted(self.ended_at, [since, until])
        return Cells(**{name: column[first:end] for name, column in vars(self).items()})


@dataclass(frozen=True)
class Queue:
    """An app's unfinished tasks in one state file."""

    seen_at: float
    tasks: int
    longest_wait_s: float | None
    work_buffer_s: float | None


def drained_at(came_at: float, cells: Cells, queue: Queue) -> float:
    after = cells.between(came_at, came_at + LONGEST_QUEUE_S)
    if not len(after):
        return came_at + LONGEST_QUEUE_S
    # A queue doesn't drain while the computer is off, or works for another app.
    worked_s = np.cumsum(np.minimum(np.diff(after.ended_at, prepend=came_at), after.run_time_s))
    task_s = float(np.median(after.run_time_s / after.tasks))

    def having_worked(seconds: float) -> float:
        place = np.searchsorted(worked_s, seconds + task_s)
        return float(after.ended_at[place]) if place < len(after) else came_at + LONGEST_QUEUE_S

    lengths = _lengths_s(queue, worked_s[-1] / after.tasks.sum())
    surely, at_most = (having_worked(length) for length in lengths)
    # As many tasks on either side as could lie between, so that a step at either end is seen.
    margin = max(at_most - came_at, 2 * LEAST_DRAIN_CELLS * task_s)
    near = cells.between(came_at - margin, at_most + margin)
    steps = [step for step in _steps(near) if step[1] >= came_at and step[0] <= at_most]
    # Of several steps the last leaves no old task. Beyond the likely time, the first is the
    # queue's.
    likely = [step for step in steps if step[0] <= surely]
    if not steps:
        return surely
    _, stepped_by = likely[-1] if likely else steps[0]
    return stepped_by + thresholds.STRAGGLERS_SHARE * (stepped_by - came_at)


def _lengths_s(queue: Queue, seconds_a_task: float) -> tuple[float, float]:
    """The working time in which the queue has surely drained, and the most that a step may show."""
    if queue.work_buffer_s is None and queue.longest_wait_s is None:
        length = max(thresholds.UNKNOWN_QUEUE_S, queue.tasks * seconds_a_task)
        at_most = max(thresholds.UNKNOWN_QUEUE_AT_MOST_S, length * thresholds.QUEUE_OVERRUN)
    else:
        allowed = thresholds.DEFAULT_QUEUE_S if queue.work_buffer_s is None else queue.work_buffer_s
        length = max(allowed, queue.longest_wait_s or 0, queue.tasks * seconds_a_task)
        at_most = length * thresholds.QUEUE_OVERRUN_AT_MOST
    return length * thresholds.QUEUE_OVERRUN, at_most


def _steps(cells: Cells) -> list[tuple[float, float]]:
    """By binary segmentation: each step's likeliest time, and the latest that fits, in order."""
    if len(cells) < 2 * LEAST_DRAIN_CELLS:
        return []
    logs = _without_series_sizes(cells.log_time, cells.series_key)
    # A floor keeps run times that never vary from dividing by zero.
    noise = max(scatter_of(logs), 1e-3)
    logs = _without_outliers(logs, noise)
    steps, parts = [], [(0, len(logs))]
    while parts:
        first, end = parts.pop()
        if step := _best_step(logs[first:end], noise):
            likeliest, latest = (first + place for place in step)
            steps.append((float(cells.ended_at[likeliest]), float(cells.ended_at[latest])))
            parts += [(first, likeliest), (likeliest, end)]
    return sorted(steps)


def _best_step(logs: Floats, noise: float) -> tuple[int, int] | None:
    """The first cell at the new level, and the last that could be, by the profile likelihood."""
    before = np.arange(LEAST_DRAIN_CELLS, len(logs) - LEAST_DRAIN_CELLS + 1)
    if not len(before):
        return None
    after, sums = len(logs) - before, np.cumsum(logs)
    size = (sums[-1] - sums[before - 1]) / after - sums[before - 1] / before
    z_squared = (size / noise) ** 2 / (1 / before + 1 / after)
    best = int(np.argmax(z_squared))
    if z_squared[best] < FAR_BEYOND_CHANCE**2 or abs(size[best]) < thresholds.LEAST_DRAIN_STEP:
        return None
    fitting = before[z_squared >= z_squared[best] - FAR_BEYOND_CHANCE**2]
    return int(before[best]), int(fitting[-1])


def _without_outliers(logs: Floats, noise: float) -> Floats:
    """A running median follows a step, but not a task or two that were disturbed."""
    level = moving_median(logs, 2 * LEAST_DRAIN_CELLS - 1)
    most = thresholds.BEYOND_CHANCE * noise
    return np.asarray(np.clip(logs, level - most, level + most))


def _without_series_sizes(logs: Floats, series_key: NDArray[np.uint64]) -> Floats:
    """Series of unlike size that take turns would drown a step.

    Their sizes are found by backfitting.
    """
    width = thresholds.SERIES_WINDOW_CELLS
    _, series, counts = np.unique(series_key, return_inverse=True, return_counts=True)
    sizes = np.zeros(len(counts))
    for _ in range(4):
        level = moving_mean(logs - sizes[series], width)
        sizes = np.where(counts > width // 2, np.bincount(series, logs - level) / counts, 0)
    return np.asarray(logs - sizes[series])
