"""Fit hosts and workunits together: log time = run + batch + workunit + noise.

A run is one host's tasks of one setup and version. A batch is the workunits sent at about one time,
and each workunit's own size is a random effect. So a host is measured against its wingmen where it
has any, and otherwise against the hosts that ran the same batches.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.times import DAY
from ...util.arrays import Codes, Floats, codes_of, median
from . import thresholds

_MAX_PERIODS, _WORKUNITS_IN_A_PERIOD = 128, 100

# The prior variance of a batch's size, over the number of batches. It matters with no controls.
_BATCH_VARIANCE = 0.05

# A version is arriving or draining if its share of tasks is under half as large this far away.
_TRANSITION_S, _TRANSITION_PERIODS = 2 * DAY, 2

# The solver's tolerance in each round. Variances and steps are estimated between the rounds.
_ROUNDS = (3e-2, 3e-2, 1e-5)
_VARIANCE_TOLERANCE = 1e-3

# A run's variance is shrunk to the usual one as if by this many tasks.
_PRIOR_TASKS = 4

# A step in a host's speed, as from a new card, is looked for at this many dates. It needs this
# size, z-score and number of tasks on either side.
_STEP_DATES, _MIN_STEP, _STEP_Z, _TASKS_BESIDE_A_STEP = 32, 0.08, 4, 3

# For each step that is seen, those that are not add up to this share of a small one.
_UNSEEN_STEPS = 0.4

# A host's speed drifts by this SD over the whole period.
_DRIFT = 0.04


@dataclass(frozen=True)
class Tasks:
    """The timed tasks of one app. Runs and workunits are numbered from 0."""

    log_time: Floats
    run: Codes
    workunit: Codes  # in ascending order
    sent_at: Floats  # 0 if unknown
    version_of_run: Codes  # later versions have higher numbers


class _Equations:
    """The normal equations for parts of runs and for batches, with the workunits absorbed."""

    def __init__(
        self, tasks: Tasks, part: Codes, batch: Codes, weights: Floats, spread: float
    ) -> None:
        from scipy.sparse import csr_array

        self.workunit, self.part, self.batch, self.weights = tasks.workunit, part, batch, weights
        self.parts, batches = 2 * len(tasks.version_of_run), int(batch.max()) + 1
        starts = np.concatenate([[0], np.cumsum(np.bincount(self.workunit))])
        self._matrix = csr_array((weights, part, starts), (len(batch), self.parts))
        self._of_workunit = np.bincount(self.workunit, weights)
        self._of_part = np.bincount(part, weights, self.parts)
        self._ridge = 1 / (_BATCH_VARIANCE * batches)
        self.size_variance = 1 / (self._of_workunit + 1 / spread)
        # The share of a task's residual that its own workunit's size does not take up.
        self.freedom = 1 - weights * self.size_variance[self.workunit]
        of_batch = np.bincount(batch, self._of_workunit * self.size_variance / spread)
        self.diagonal = np.concatenate(
            [np.bincount(part, weights * self.freedom, self.parts) + 1e-9, of_batch + self._ridge]
        )

    def _times(self, effects: Floats) -> Floats:
        of_parts, of_batches = effects[: self.parts], effects[self.parts :]
        shift = of_batches[self.batch]
        sums = self._matrix @ of_parts + self._of_workunit * shift
        sizes = sums * self.size_variance
        by_batch = np.bincount(self.batch, sums - self._of_workunit * sizes)
        by_part = self._of_part * of_parts + self._matrix.T @ (shift - sizes)
        return np.concatenate([by_part, by_batch + self._ridge * of_batches])

    def solve(self, right: Floats, tolerance: float) -> Floats:
        """Solve by conjugate gradients, on the system scaled to a unit diagonal."""
        from scipy.sparse.linalg import LinearOperator, cg

        scale = self.diagonal**-0.5
        operator: Any = LinearOperator  # mypy misses the constructor that takes a function
        matrix = operator(
            (len(scale), len(scale)), lambda x: scale * self._times(scale * x), dtype=np.float64
        )
        return np.asarray(scale * cg(matrix, scale * right, rtol=tolerance, maxiter=500)[0])

    def fitted(self, effects: Floats) -> Floats:
        """Each task's part and batch effects."""
        return np.asarray(effects[self.part] + effects[self.parts :][self.batch][self.workunit])

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """Divide a value of each task into its workunit's size and a residual."""
        sums = np.bincount(self.workunit, self.weights * values).astype(np.float64, copy=False)
        sizes = sums * self.size_variance
        return sizes, values - sizes[self.workunit]

    def improved(self, effects: Floats, logs: Floats, tolerance: float) -> Floats:
        """The effects that fit `logs`, starting from these."""
        pulls = self.weights * self.split(logs - self.fitted(effects))[1]
        by_batch = np.asarray(np.bincount(self.batch, np.bincount(self.workunit, pulls)), float)
        by_batch -= self._ridge * effects[self.parts :]
        right = np.concatenate([np.bincount(self.part, pulls, self.parts), by_batch])
        return np.asarray(effects + self.solve(right, tolerance))


class ProjectFit:
    """Each run's log time on equal work.

    A run whose speed stepped has two parts, numbered 2 * run and 2 * run + 1. The arrays `tasks`,
    `level`, `variance`, `at` and `tail` have an entry for each part.
    """

    def __init__(self, tasks: Tasks) -> None:
        logs, run, parts = tasks.log_time, tasks.run, 2 * len(tasks.version_of_run)
        is_dated = tasks.sent_at > 0
        first = tasks.sent_at[is_dated].min() if is_dated.any() else 0
        self._progress = np.maximum(tasks.sent_at - first, 0) / (tasks.sent_at.max() - first + 1)
        batch, part = _batches(tasks), 2 * run
        levels = _means(part, logs, parts)
        spread = max(float((logs - levels[part]).var()), thresholds.ROUNDED_SCATTER**2)
        noise = np.full(parts, spread / 4)
        effects = np.concatenate([levels, np.zeros(batch.max() + 1)])
        for tolerance in _ROUNDS:
            equations = _Equations(tasks, part, batch, 1 / noise[part], spread)
            effects = equations.improved(effects, logs, tolerance)
            sizes, residuals = equations.split(logs - equations.fitted(effects))
            # Against the workunit's size as the other tasks alone give it.
            off = residuals / equations.freedom
            if tolerance == _ROUNDS[-1]:
                break
            adjusted = effects[part] + off
            part = 2 * run + _after_a_step(run, self._progress, adjusted, parts // 2)
            effects[:parts] = _means(part, adjusted, parts)
            spread, noise = _variances(part, equations, adjusted - effects[part], sizes, spread)

        self._equations = equations
        self.tasks = np.bincount(part, minlength=parts)
        self.level, self.variance = effects[:parts], 1 / equations.diagonal[:parts]
        self.at = _means(part, self._progress, parts)
        self.tail = _means(part, _tail(off, equations, noise[self.tasks > 0]), parts)

    def shared_variance(self, old: Codes, new: Codes) -> float:
        """The variance that all the changes from these parts to those share: that of the controls.

        It is large where nothing shows how the work changed.
        """
        equations, size = self._equations, len(self._equations.diagonal)
        contrast = (np.bincount(new, minlength=size) - np.bincount(old, minlength=size)) / len(new)
        solved = equations.solve(contrast, _VARIANCE_TOLERANCE)
        of_noise = float(contrast @ solved - np.square(contrast) @ (1 / equations.diagonal))
        # What each task weighs in the mean change, and so what a drift of its host would do to it.
        weights = equations.weights * equations.split(equations.fitted(solved))[1]
        trends = np.bincount(equations.part, weights * (self._progress - self.at[equations.part]))
        return max(of_noise, 0) + _DRIFT**2 * float(trends @ trends) + self._unseen_steps() ** 2

    def _unseen_steps(self) -> float:
        """About how far steps too small to be seen move the mean host. New cards are faster."""
        steps = (self.level[1::2] - self.level[::2])[self.tasks[1::2] > 0]
        if not len(steps):
            return 0
        share = np.sign(steps).sum() / np.count_nonzero(self.tasks[::2])
        return float(_UNSEEN_STEPS * share * np.quantile(np.abs(steps), 0.25))


def _means(codes: Codes, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(codes, values, count) / np.bincount(codes, None, count).clip(1))


def _batches(tasks: Tasks) -> Codes:
    """Each workunit's batch.

    While one version replaces another, the old has the older work, so each has batches of its own.
    Undated work may be of any age, so it is divided by version too.
    """
    starts = np.flatnonzero(np.diff(tasks.workunit, prepend=-1))
    sent_at = np.minimum.reduceat(tasks.sent_at, starts)
    version = np.maximum.reduceat(tasks.version_of_run[tasks.run], starts)
    wanted = np.clip(len(starts) // _WORKUNITS_IN_A_PERIOD, 8, _MAX_PERIODS)
    sample = sent_at[:: 1 + len(starts) // 100_000]
    edges = np.unique(np.quantile(sample, np.arange(1, wanted) / wanted, method="lower"))
    if sent_at.any():  # undated workunits get a period of their own
        edges = np.union1d(edges, sent_at[sent_at > 0].min())
    edges = edges[edges > sent_at.min()]
    period, periods = np.searchsorted(edges, sent_at, "right"), np.arange(len(edges) + 1)
    versions = int(version.max()) + 1
    counts = np.bincount(period * versions + version, minlength=len(periods) * versions)
    shares = counts.reshape(-1, versions) / np.bincount(period, None, len(periods)).clip(1)[:, None]
    middles = _means(period, sent_at, len(periods))
    earlier, later = (np.searchsorted(edges, middles + way * _TRANSITION_S) for way in (-1, 1))
    earlier = np.minimum(earlier, periods - _TRANSITION_PERIODS).clip(0)
    later = np.maximum(later, periods + _TRANSITION_PERIODS).clip(max=periods[-1])
    is_passing = np.minimum(shares[earlier], shares[later]) < shares / 2
    is_passing[middles == 0] = True
    kinds = periods[:, None] * (versions + 1) + is_passing * np.arange(1, versions + 1)
    used = counts > 0
    numbers = np.zeros(len(counts), dtype=np.int64)
    numbers[used] = codes_of(kinds.ravel()[used])
    return np.asarray(numbers[period * versions + version])


def _after_a_step(run: Codes, progress: Floats, logs: Floats, runs: int) -> Codes:
    """1 for the tasks that come after their run's largest step, if that is significant."""
    date = (progress * _STEP_DATES).astype(np.int64)
    place, size = run * _STEP_DATES + date, runs * _STEP_DATES
    logs = logs - _means(run, logs, runs)[run]
    before, sums = (
        np.bincount(place, each, size).reshape(runs, -1).cumsum(axis=1) for each in (None, logs)
    )
    tasks = before[:, -1]
    after = tasks[:, None] - before
    precision = (before * after).clip(1) / tasks.clip(1)[:, None]
    explained = np.square(sums) / precision * (np.minimum(before, after) >= _TASKS_BESIDE_A_STEP)
    best = np.arange(runs), explained.argmax(axis=1)
    noise = (np.bincount(run, np.square(logs), runs) - explained[best]) / (tasks - 2).clip(1)
    noise = np.maximum(noise, median(noise[tasks >= min(2 * _TASKS_BESIDE_A_STEP, tasks.max())]))
    is_large = np.abs(sums[best]) > _MIN_STEP * precision[best]
    has_step = is_large & (explained[best] > _STEP_Z**2 * noise)
    return (date > np.where(has_step, best[1], _STEP_DATES)[run]).astype(np.int64)


def _variances(
    part: Codes, equations: _Equations, off: Floats, sizes: Floats, spread: float
) -> tuple[float, Floats]:
    """The variance of workunits' sizes, and of each part's tasks, by MacKay's update."""
    floor, freedom, parts = thresholds.ROUNDED_SCATTER**2, equations.freedom, equations.parts
    spread = float(sizes @ sizes / (1 - equations.size_variance / spread).sum())
    counts = np.bincount(part, minlength=parts)
    squares = np.bincount(part, np.square(off * freedom), parts)
    degrees = np.bincount(part, freedom, parts) * (1 - 1 / counts.clip(1))
    own = (squares / degrees.clip(1e-9))[counts >= min(_PRIOR_TASKS, counts.max())]
    usual = max(median(own), floor)
    noise = (squares + _PRIOR_TASKS / 2 * usual) / (degrees + _PRIOR_TASKS / 2)
    # No host may outweigh the others by luck.
    return max(spread, floor), noise.clip(usual / 2)


def _tail(off: Floats, equations: _Equations, noise: Floats) -> Floats:
    """An outlier's time beyond what its logarithm counts, since work a day needs the mean."""
    others = (1 / equations.freedom - 1) / equations.weights
    limit = thresholds.OUTLIER_SDS * np.sqrt(median(noise) + others)
    excess = np.where(off > limit.clip(thresholds.MIN_OUTLIER), off, 0)
    return np.asarray(np.expm1(excess) - excess)
