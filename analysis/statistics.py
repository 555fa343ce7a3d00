"""The ratio of two mean times, and how sure it is. docs/method.md gives the reasons and the calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
Verdict = Literal["faster", "slower", "same", "unsure", "confounded"]
Basis = Literal["tasks", "shared series", "series", "too few series"]

MARGIN = 0.02
LEAST_SERIES = 3

_SLOW_WAVES, _ALL_WAVES = 6, 24
_WIDE_SCATTER = 0.12
# Student's t at 97.5 %, by degrees of freedom. Loading scipy for it would add a sixth to a large comparison.
_T = {
    1: 12.706,
    1.1: 10.277,
    1.25: 8.028,
    1.5: 6.017,
    1.75: 4.949,
    2: 4.303,
    2.5: 3.575,
    3: 3.182,
    4: 2.776,
}
_T |= {6: 2.447, 10: 2.228, 20: 2.086, 1e9: 1.96}


@dataclass(frozen=True)
class Sample:
    """Times in the order in which the tasks ran, and a code for each task's series."""

    times: Floats
    series: Codes | None = None


@dataclass(frozen=True)
class Doubt:
    """The variance of a logarithm, and the degrees of freedom of that variance."""

    variance: float
    freedom: float

    def __add__(self, other: "Doubt") -> "Doubt":
        total = self.variance + other.variance
        spread = self.variance**2 / self.freedom + other.variance**2 / other.freedom
        return Doubt(total, total**2 / spread if spread else self.freedom + other.freedom)

    @property
    def reach(self) -> float:
        """Half the width of the 95 % interval."""
        t = math.exp(
            np.interp(-1 / self.freedom, [-1 / each for each in _T], np.log(list(_T.values())))
        )
        return min(50, t * math.sqrt(self.variance))


@dataclass(frozen=True)
class Change:
    """A ratio with its 95 % interval. The bounds are None where the tasks are too few to give any."""

    ratio: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, ratio: float, doubt: Doubt | None) -> "Change":
        if doubt is None:
            return cls(ratio)
        return cls(ratio, ratio * math.exp(-doubt.reach), ratio * math.exp(doubt.reach))


@dataclass(frozen=True)
class Means:
    """Both sides' mean times on the same work."""

    baseline: float
    candidate: float
    doubt: Doubt | None
    basis: Basis
    series: tuple[int, int] = (1, 1)
    used: tuple[int, int] = (0, 0)

    @property
    def speedup(self) -> Change:
        return Change.of(self.baseline / self.candidate, self.doubt)

    @property
    def time(self) -> Change:
        return Change.of(self.candidate / self.baseline, self.doubt)


def compare_means(baseline: Sample, candidate: Sample) -> Means:
    means = _compare_means(baseline, candidate)
    # On the scale of logarithms, a mean that is mostly one task looks far surer than it is.
    for times in (baseline.times, candidate.times):
        if means.doubt and (share := share_of_longest(times)):
            without_it = math.log(max(1 - share, 1e-9))
            means = replace(
                means, doubt=Doubt(max(means.doubt.variance, without_it**2), means.doubt.freedom)
            )
    return means


def share_of_longest(times: Floats) -> float | None:
    """The longest task's share of all the time, if it is far more than its due."""
    share = float(times.max() / times.sum())
    return share if share > max(0.2, 4 / len(times)) else None


def _compare_means(baseline: Sample, candidate: Sample) -> Means:
    sizes = len(baseline.times), len(candidate.times)
    if baseline.series is None or candidate.series is None:
        means = float(baseline.times.mean()), float(candidate.times.mean())
        return Means(
            *means,
            _both(doubt_of_mean(baseline.times), doubt_of_mean(candidate.times)),
            "tasks",
            used=sizes,
        )
    kinds = int(max(baseline.series.max(), candidate.series.max())) + 1
    sides = (baseline.times, baseline.series), (candidate.times, candidate.series)
    counts = [np.bincount(series, minlength=kinds) for _, series in sides]
    shared = (counts[0] > 0) & (counts[1] > 0)
    enough_shared = all(count[shared].sum() >= min(5, count.sum() / 2) for count in counts)
    enough_series = all(_effective(count) >= LEAST_SERIES - 0.5 for count in counts)
    if enough_shared:
        weights = counts[0] * counts[1] / np.maximum(counts[0] + counts[1], 1)
        return _on_shared_series(
            [(times[shared[series]], series[shared[series]]) for times, series in sides], weights
        )
    doubt = _both(*(_doubt_over_series(*side) for side in sides)) if enough_series else None
    basis: Basis = "series" if enough_series else "too few series"
    present = int(np.count_nonzero(counts[0])), int(np.count_nonzero(counts[1]))
    return Means(
        float(baseline.times.mean()), float(candidate.times.mean()), doubt, basis, present, sizes
    )


def doubt_of_mean(times: Floats) -> Doubt | None:
    return _doubt_over_time(times / times.mean() - 1, np.full(len(times), 1 / len(times)), None)


def _both(one: Doubt | None, other: Doubt | None) -> Doubt | None:
    return one + other if one and other else None


def _effective(weights: NDArray[np.number]) -> float:
    """How many equal units these unequal ones are worth."""
    return float(weights.sum()) ** 2 / float(np.square(weights, dtype=np.float64).sum())


def _on_shared_series(sides: Sequence[tuple[Floats, Codes]], weights: Floats) -> Means:
    weights = weights / weights.sum()
    levels, shares, doubts = [], [], []
    for times, series in sides:
        counts = np.maximum(np.bincount(series, minlength=len(weights)), 1)
        means = np.bincount(series, times, len(weights)) / counts
        levels.append(level := float(weights @ means))
        shares.append(weights * means / level)
        doubts.append(
            _doubt_over_time((times - means[series]) / level, (weights / counts)[series], series)
        )
    doubt = _both(*doubts)
    # Series run one after another, so drift, or a gain that varies with the work, shows between them.
    if (units := _effective(weights)) >= (4 if doubt else 1.5):
        between = Doubt(
            float(np.square(shares[1] - shares[0]).sum()) * units / (units - 1), units - 1
        )
        doubt = between if doubt is None or between.variance > doubt.variance else doubt
    shared = int(np.count_nonzero(weights))
    return Means(
        levels[0],
        levels[1],
        doubt,
        "shared series",
        (shared, shared),
        (len(sides[0][0]), len(sides[1][0])),
    )


def _doubt_over_series(times: Floats, series: Codes) -> Doubt | None:
    _, first, order, counts = np.unique(
        series, return_index=True, return_inverse=True, return_counts=True
    )
    pulls = np.bincount(order, times / times.mean() - 1)[np.argsort(first)] / len(times)
    units = _effective(counts)
    doubt = _doubt_over_time(pulls * len(pulls), np.full(len(pulls), 1 / len(pulls)), None)
    if doubt is None:
        return None
    unequal = (units / (units - 1)) / (len(pulls) / (len(pulls) - 1))
    return Doubt(doubt.variance * unequal, min(doubt.freedom, units - 1))


def _doubt_over_time(residuals: Floats, weights: Floats, series: Codes | None) -> Doubt | None:
    """The variance of a weighted mean, from the slowest waves in its residuals.

    A mean is the slowest wave of all, so its neighbours show what noise and drift together do to it.
    """
    count = len(residuals)
    sizes = np.bincount(series) if series is not None else np.array([count])
    freedom = count - int(np.count_nonzero(sizes))
    if freedom < 1:
        return None
    pulls, squares = residuals * weights, np.square(weights)
    # Faster waves add degrees of freedom but miss faint drift, which matters only where scatter is small.
    scattered = float(residuals @ residuals) > _WIDE_SCATTER**2 * count
    waves = (
        count - 1
        if count <= 10
        else min(_ALL_WAVES, max(_SLOW_WAVES, count // 4))
        if scattered
        else _SLOW_WAVES
    )
    power, room = _waves(pulls, squares, series if len(sizes) > 1 else None, waves)
    if waves > _SLOW_WAVES and count > 10:
        slow = slice(_SLOW_WAVES)
        rest = slice(_SLOW_WAVES, None)
        sticky = float(residuals[1:] @ residuals[:-1]) > 0.2 * float(residuals @ residuals)
        if (
            sticky
            or power[slow].sum() * room[rest].sum() > 2.5 * power[rest].sum() * room[slow].sum()
        ):
            power, room = power[slow], room[slow]
    if room.sum() < 1e-6 * squares.sum():
        return None
    # Times that are all alike were rounded. Real ones scatter by a per cent or so.
    scatter = float(power.sum() / room.sum()) if np.abs(residuals).max() > 1e-9 else 0.01**2
    return Doubt(scatter * float(squares.sum()), min(_effective(room), freedom))


def _waves(
    pulls: Floats, squares: Floats, series: Codes | None, waves: int
) -> tuple[Floats, Floats]:
    """Each cosine's squared projection, and what unit noise would give it once series means are taken out."""
    count = len(pulls)
    blocks = min(count, 1024)
    block = np.arange(count) * blocks // count
    cosines = np.cos(np.pi * np.outer(np.arange(1, waves + 1), np.arange(blocks) + 0.5) / blocks)
    power = np.square(cosines @ np.bincount(block, pulls))
    room = np.square(cosines) @ np.bincount(block, squares)
    if series is not None:
        cells, sizes = np.unique(series * blocks + block, return_counts=True)
        of_series, of_block = np.divmod(cells, blocks)
        counts = np.maximum(np.bincount(series), 1)
        absorbed = np.bincount(series, squares) / counts**2
        room -= [
            absorbed @ np.square(np.bincount(of_series, cosine[of_block] * sizes))
            for cosine in cosines
        ]
    return power, np.maximum(room, 0)


def verdict_of(speedup: Change, margin: float = MARGIN) -> Verdict:
    if speedup.low is None or speedup.high is None:
        return "unsure"
    if speedup.low >= 1 / (1 + margin) and speedup.high <= 1 + margin:
        return "same"
    return "faster" if speedup.low > 1 else "slower" if speedup.high < 1 else "unsure"


def more_tasks_needed(speedup: Change, tasks: int, margin: float = MARGIN) -> int:
    """Roughly how many more a side would settle an unsure verdict, if the estimate holds."""
    if speedup.high is None:
        return max(8 - tasks, 3)
    size = abs(math.log(speedup.ratio))
    wanted = max(size, math.log1p(margin) - size, 1e-4)
    # With few tasks most of the width is the t factor, which falls as tasks are added.
    reach = math.log(speedup.high / speedup.ratio) * min(1, 2.2 / Doubt(1, max(1, tasks - 1)).reach)
    more = max(3.0, tasks * (1.5 * (reach / wanted) ** 2 - 1))
    return int(float(f"{more:.{1 if more < 100 else 2}g}"))


@dataclass(frozen=True)
class Pooled:
    log_mean: float
    doubt: Doubt | None
    disagree: bool


def pool(logs: Sequence[float], doubts: Sequence[Doubt | None], margin: float = MARGIN) -> Pooled:
    """Hosts are the units, and each has one vote however many tasks it ran."""
    from scipy.special import chdtrc

    values = np.array(logs)
    if len(values) == 1:
        return Pooled(logs[0], doubts[0], False)
    # Hosts that agree by luck can't be surer together than their own noise allows.
    own_noise = sum(doubt.variance for doubt in doubts if doubt) / len(values) ** 2
    doubt = Doubt(max(float(values.var(ddof=1)) / len(values), own_noise), len(values) - 1)
    sure = [
        (log, 1 / max((each.reach / 1.96) ** 2, 1e-10))
        for log, each in zip(logs, doubts, strict=True)
        if each
    ]
    disagree = False
    if len(sure) > 1:
        known, weights = np.array(sure).T
        scatter = float(weights @ np.square(known - np.average(known, weights=weights)))
        disagree = bool(
            chdtrc(len(sure) - 1, scatter) < 0.01 and np.ptp(known) > 2 * math.log1p(margin)
        )
    return Pooled(float(values.mean()), doubt, disagree)


def rate_is_higher(events: int, total: int, other_events: int, other_total: int) -> float:
    """The chance of so lopsided a split if both had the same rate (Fisher's exact test, one-sided)."""
    from scipy.special import gammaln

    def ways(of: float, taken: Floats | float) -> Floats:
        return np.asarray(gammaln(of + 1) - gammaln(taken + 1) - gammaln(of - taken + 1))

    both = events + other_events
    here = np.arange(events, min(total, both) + 1, dtype=np.float64)
    return float(
        np.exp(
            ways(total, here) + ways(other_total, both - here) - ways(total + other_total, both)
        ).sum()
    )
