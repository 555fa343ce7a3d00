"""Estimate the cost of time that brings no work: failures, invalid results and long tails."""

import math

import numpy as np

from ...util.arrays import Floats, known_values
from .change import NO_EFFECT, Effect, Variance

_BLOCKS = 10

# A group's rate has risen if it is this many times as high, higher by this much, and this unlikely
# by chance. The bar is high, since a table has many groups.
_RISE_RATIO, _MIN_RISE, _RISE_CHANCE = 1.5, 0.01, 0.001

# Among more hosts than this, one that fails may just be broken.
_FEW_HOSTS = 5


def overhead(lost: Floats, useful: float, progress: Floats | None = None) -> Effect:
    """The overhead that `lost` seconds add to `useful` ones, with a jackknife variance.

    Such losses are rare and large, so each is left out in turn, and one hung task can't decide a
    verdict. `progress` places each from 0 to 1 in the side, so that one bad night can't either.
    """
    if not len(lost) or useful <= 0:
        return NO_EFFECT
    total = useful + float(lost.sum())
    without_each = np.log(np.maximum(1 - lost / total, 1e-9))
    # The number of useful tasks is as much chance as the number lost, which matters at high rates.
    binomial = max(1, total / useful) if len(lost) > 1 else 1
    variance = float(without_each @ without_each) * binomial
    if progress is not None:
        by_block = np.bincount((progress * _BLOCKS).astype(np.int64), lost, _BLOCKS)
        variance = max(variance, _BLOCKS * float(by_block.var(ddof=1)) / total**2)
    return Effect(math.log(total / useful), Variance(variance))


def unlogged_overhead(shares: Floats) -> Effect | None:
    """The overhead of time that is missing from the log.

    Gaps cluster, so the variance is from batch means.
    """
    shares = known_values(shares)
    if len(shares) < _BLOCKS:
        return None
    means = np.array([block.mean() for block in np.array_split(shares, _BLOCKS)])
    filled = max(1 - float(shares.mean()), 0.05)
    return Effect(
        -math.log(filled), Variance(float(means.var(ddof=1)) / _BLOCKS / filled**2, _BLOCKS - 1)
    )


def rate_rose(events: Floats, totals: Floats) -> bool:
    """Whether a rate rose in a group. The arrays have a row for each host: before, and after."""

    def rose(events: Floats, totals: Floats) -> bool:
        old, new = events.sum(axis=0).astype(int).tolist()
        old_total, new_total = totals.sum(axis=0).astype(int).tolist()
        if not (old_total and new_total):
            return False
        before = old / old_total
        is_large = new / new_total > max(_RISE_RATIO * before, before + _MIN_RISE)
        return is_large and fisher_p_value(new, new_total, old, old_total) < _RISE_CHANCE

    if not rose(events, totals):
        return False
    excess = events[:, 1] - totals[:, 1] * events[:, 0].sum() / totals[:, 0].sum()
    others = np.arange(len(events)) != excess.argmax()
    return len(events) <= _FEW_HOSTS or rose(events[others], totals[others])


def fisher_p_value(events: int, total: int, other_events: int, other_total: int) -> float:
    """The one-sided p-value of Fisher's exact test that the first rate is higher."""
    gammaln = np.vectorize(math.lgamma, otypes=[float])

    def ways(of: float, taken: Floats | float) -> Floats:
        return np.asarray(gammaln(of + 1) - gammaln(taken + 1) - gammaln(of - taken + 1))

    both = events + other_events
    here = np.arange(events, min(total, both) + 1, dtype=np.float64)
    return float(
        np.exp(
            ways(total, here) + ways(other_total, both - here) - ways(total + other_total, both)
        ).sum()
    )
