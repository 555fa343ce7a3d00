"""Compare two sides on the workunits that both ran, so that the workunits' sizes cancel."""

from dataclasses import dataclass

import numpy as np

from ...data.times import DAY
from ...util.arrays import Codes, Floats, codes_of, effective_count
from . import thresholds
from .cells import paired_cells
from .change import Effect, Variance
from .fit import USUAL_VARIATION, effect_in
from .sample import moment_of_change

# Large workunits take more of a day, and weigh more. With fewer than this, one would decide alone.
_MIN_WORKUNITS_TO_WEIGH = 10

# Workunits gain alike if their ratios vary under this many times as much as repeated runs would.
_ALIKE = 2


@dataclass(frozen=True)
class Runs:
    """One side's tasks, in order of completion."""

    cost: Floats
    workunit: Floats  # NaN if unknown
    host: Codes
    at: Floats | None = None


@dataclass(frozen=True)
class Paired:
    """The candidate's effect on log time, on the same workunits."""

    effect: Effect
    workunits: int
    share: float  # of tasks that have a partner, on the side that has the smaller share
    from_scatter: float = 0  # the part of the variance that more workunits would shrink


def compare_paired(
    old: Runs, new: Runs, one_computer: bool, variation: Floats = USUAL_VARIATION
) -> Paired | None:
    """The paired effect, or None if the sides share too little to give it an interval."""
    shared = np.intersect1d(old.workunit[old.cost > 0], new.workunit[new.cost > 0])
    if not len(shared):
        return None
    before, after = _Shared(old, shared), _Shared(new, shared)
    share = min(len(before.cost) / len(old.cost), len(after.cost) / len(new.cost))
    if old.host.any() or new.host.any():
        # One host can't stand for a side that has several.
        if (old.host.any(), new.host.any()) != (before.host.any(), after.host.any()):
            return None
        return Paired(_over_hosts(before, after), len(shared), share)

    sizes = np.sqrt(before.mean(before.cost) * after.mean(after.cost))
    scale = sizes if len(shared) < _MIN_WORKUNITS_TO_WEIGH else 1
    costs = np.array([side.mean(side.cost) / scale for side in (before, after)])
    scatter = _scatter(costs, before, after)
    if scatter is None:
        return None
    cells = paired_cells(costs, _days(before, after), scatter)
    return Paired(effect_in(cells, one_computer, variation), len(shared), share, scatter.value)


class _Shared:
    """A side's runs of the shared workunits, which are numbered alike on both sides."""

    def __init__(self, runs: Runs, shared: Floats) -> None:
        kept = np.isin(runs.workunit, shared) & (runs.cost > 0)
        self.cost, self.host = runs.cost[kept], codes_of(runs.host[kept])
        self.at = None if runs.at is None else runs.at[kept]
        self.workunit = np.searchsorted(shared, runs.workunit[kept])
        self.runs = np.bincount(self.workunit)
        self.log_means = self.mean(np.log(self.cost))

    def mean(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.workunit, values) / self.runs)


def _days(old: _Shared, new: _Shared) -> Floats | None:
    """For each side, when it ran each workunit."""
    if old.at is None or new.at is None:
        return None
    origin = moment_of_change(old.at, new.at) or min(old.at[0], new.at[0])
    return np.array([old.mean(old.at - origin), new.mean(new.at - origin)]) / DAY


def _scatter(costs: Floats, old: _Shared, new: _Shared) -> Variance | None:
    """The variance of the log ratio of the sides' totals. Workunits are the units."""
    count, shares = costs.shape[1], costs / costs.sum(axis=1, keepdims=True)
    weights = shares.mean(axis=0)
    repeats = _of_repeats(weights, old, new)
    if count == 1:
        return repeats
    without_each = np.diff(np.log1p(-shares), axis=0)[0]
    jackknife = (count - 1) * float(without_each.var())
    if_alike = float(np.diff(np.log(costs), axis=0).var(ddof=1) * (weights @ weights))
    variance = max(jackknife, if_alike)
    if repeats and variance < _ALIKE * repeats.value:
        return Variance(max(variance, repeats.value), repeats.degrees_of_freedom + count - 1)
    if variance * count < thresholds.NO_SCATTER:
        variance = thresholds.ROUNDED_SCATTER**2 / count
    return Variance(variance, max(1, effective_count(weights) - 1))


def _of_repeats(weights: Floats, old: _Shared, new: _Shared) -> Variance | None:
    """What the scatter of repeated runs of one workunit gives, if there are any."""
    off = np.concatenate([np.log(side.cost) - side.log_means[side.workunit] for side in (old, new)])
    degrees_of_freedom = len(off) - 2 * len(weights)
    if not degrees_of_freedom:
        return None
    of_a_run = float(off @ off) / degrees_of_freedom
    if of_a_run < thresholds.NO_SCATTER:
        of_a_run = thresholds.ROUNDED_SCATTER**2
    of_totals = float(np.square(weights) @ (1 / old.runs + 1 / new.runs))
    return Variance(of_a_run * of_totals, degrees_of_freedom)


def _over_hosts(old: _Shared, new: _Shared) -> Effect:
    """Each host of the side with more has one vote. Both sides' hosts add to the variance."""
    if old.host.max() > new.host.max():
        return -_over_hosts(new, old)
    size, variance = _host_means(new, old, one_vote=True)
    if old.host.any():
        variance += _host_means(old, new, one_vote=False)[1]
    return Effect(size, variance)


def _host_means(own: _Shared, other: _Shared, one_vote: bool) -> tuple[float, Variance]:
    """The mean over hosts of their log times less the other side's, and its variance."""
    ratios, tasks = np.log(own.cost) - other.log_means[own.workunit], np.bincount(own.host)
    means = np.bincount(own.host, ratios) / tasks
    # Hosts that agree by luck can't give a narrower interval than their own noise allows.
    noise = np.square(ratios - means[own.host]).sum() / max(1, len(ratios) - len(tasks))
    spread = max(float(means.var(ddof=1)), float(noise * (1 / tasks).mean()))
    if spread < thresholds.NO_SCATTER:
        spread = thresholds.ROUNDED_SCATTER**2
    hosts = len(tasks) if one_vote else effective_count(tasks)
    return float(means.mean()), Variance(spread / hosts, len(tasks) - 1)
