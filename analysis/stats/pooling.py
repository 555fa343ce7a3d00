"""Pool effects over hosts. Each host counts once, however many tasks it ran."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...util.arrays import Codes, Flags, Floats, median
from . import thresholds
from .change import NORMAL_LIMIT, Variance

# Hosts that changed in one season share about this part of their drift, which no pooling cancels.
_SHARED_DRIFT = 0.3

_DISAGREEMENT_CHANCE = 0.01
_BLOCKS = 7

# In a project: the SD of a host's drift between its time on one version and on the next.
_HOST_DRIFT = 0.02

# A host's change is unlike its peers' beyond this many SDs and this size. It needs so many peers.
_FAR_SDS, _MIN_JUMP, _MIN_PEERS = 3.5, 0.1, 3
_MAD_TO_SD = 1.4826

# Unseen jumps move the mean by about this share of the smallest seen, for each that was seen.
_UNSEEN_JUMPS = 0.3

# With this many tasks, a host has a whole vote on the rate of losses.
_TASKS_FOR_A_RATE = 50

# However many the hosts, new work may suit one kind of card a little better than the controls.
_MODEL_ERROR = 0.004


@dataclass(frozen=True)
class Pooled:
    """The mean log effect over hosts, and whether they disagree."""

    log_mean: float
    variance: Variance | None
    disagree: bool


def pool(
    logs: Sequence[float],
    variances: Sequence[Variance | None],
    margin: float = thresholds.MARGIN,
    share_drift: bool = False,
) -> Pooled:
    """The unweighted mean, with a t interval over hosts."""
    hosts = len(logs)
    if hosts == 1:
        return Pooled(logs[0], variances[0], False)
    # Hosts that agree by luck can't give a narrower interval than their own noise allows.
    own_noise = sum(variance.value for variance in variances if variance) / hosts
    variance = Variance(max(float(np.var(logs, ddof=1)), own_noise) / hosts, hosts - 1)
    if share_drift:
        variance += Variance(_SHARED_DRIFT * own_noise)
    return Pooled(float(np.mean(logs)), variance, _disagree(logs, variances, margin))


def _disagree(logs: Sequence[float], variances: Sequence[Variance | None], margin: float) -> bool:
    """Cochran's Q, where the hosts' range is wide enough to matter."""
    with_variance = [
        (log, variance.half_width / NORMAL_LIMIT)
        for log, variance in zip(logs, variances, strict=True)
        if variance
    ]
    if len(with_variance) < 2:
        return False
    values, errors = np.array(with_variance).T
    weights = 1 / np.maximum(np.square(errors), 1e-10)
    q = float(weights @ np.square(values - np.average(values, weights=weights)))
    return _is_heterogeneous(q, len(values)) and bool(np.ptp(values) > 2 * math.log1p(margin))


def _is_heterogeneous(q: float, hosts: int) -> bool:
    from scipy.special import chdtrc

    return hosts > 1 and bool(chdtrc(hosts - 1, q) < _DISAGREEMENT_CHANCE)


def variance_of_mean(costs: Floats) -> Variance | None:
    """The variance of the log of one host's mean. Batch means are used, so drift is included."""
    blocks = min(_BLOCKS, len(costs))
    if blocks < 2:
        return None
    means = np.array([block.mean() for block in np.array_split(costs / costs.mean(), blocks)])
    variance = float(means.var(ddof=1)) or thresholds.ROUNDED_SCATTER**2
    return Variance(variance / blocks, blocks - 1)


@dataclass(frozen=True)
class HostChanges:
    """Changes measured within hosts, as logarithms. A host has one for each of its setups."""

    host: Codes
    speed: Floats
    variance: Floats  # of `speed`, from the tasks' scatter
    tasks: Floats  # from here on, a row for each side
    tail: Floats  # these two: the time of a long tail, and of failures, over the usual tasks'
    lost: Floats


def unlike_their_peers(changes: HostChanges, peers: list[Codes]) -> Flags:
    """Flag changes that are far from the median of every set of peers that they are in.

    A server sees neither a new card nor a new number of tasks at a time, which this is for.
    """
    speed, own = changes.speed, changes.variance + _HOST_DRIFT**2
    if len(speed) < _MIN_PEERS:
        return np.zeros(len(speed), dtype=bool)
    off = np.abs(speed - np.array([_medians(speed, each) for each in peers]))
    spread = min(
        _MAD_TO_SD * median(each[np.isfinite(each)]) for each in off if each.min() < np.inf
    )
    between = max(0, spread**2 - median(own))
    limit = np.maximum(_FAR_SDS * np.sqrt(own + between), _MIN_JUMP)
    return np.asarray(off.min(axis=0) > limit)


def _medians(values: Floats, group: Codes) -> Floats:
    """The median of each value's group; infinite where the group is too small to have one."""
    ordered, counts = values[np.lexsort((values, group))], np.bincount(group)
    start, count = (np.cumsum(counts) - counts)[group], counts[group]
    middle = (ordered[start + (count - 1) // 2] + ordered[start + count // 2]) / 2
    return np.where(count >= _MIN_PEERS, middle, np.inf)


def _overhead(tasks: Floats, shares: Floats) -> Floats:
    """How much more overhead the candidate has, as values whose mean is the group's.

    Losses are rare, so a host with few tasks says little of them, and weighs less.
    """
    weights = tasks.clip(max=_TASKS_FOR_A_RATE)
    weights = weights / weights.mean(axis=1, keepdims=True)
    rate = (weights * shares).mean(axis=1, keepdims=True)
    return np.asarray(np.diff(np.log1p(rate) + weights * (shares - rate) / (1 + rate), axis=0)[0])


def plain_speed(changes: HostChanges, used: Flags) -> float:
    """The mean log speed-up if no task had been lost."""
    tail = _overhead(changes.tasks[:, used], changes.tail[:, used])
    return float((changes.speed[used] - tail).mean())


def pool_project(
    changes: HostChanges, matched: Flags, used: Flags, shared_variance: float, margin: float
) -> tuple[Pooled, Floats]:
    """Pool those of a group's `matched` changes that are `used`. Also return each host's."""
    host = np.unique(changes.host[used], return_inverse=True)[1]
    weights = 1 / changes.variance[used]
    total = np.bincount(host, weights)
    overhead = _overhead(changes.tasks[:, used], (changes.tail + changes.lost)[:, used])
    good_work = changes.speed[used] - overhead
    logs, own = np.bincount(host, weights * good_work) / total, 1 / total + _HOST_DRIFT**2
    hosts, noise = len(logs), float(own.mean())
    spread = float(logs.var(ddof=1)) if hosts > 1 else 0
    variance = Variance(max(spread, noise) / hosts, hosts - 1 or math.inf)
    if hosts == 1:  # one failure in a few tasks says little of their rate
        variance += Variance(float(np.square(overhead).mean()))
    # Where some hosts jumped, others did so by too little to be seen.
    jumped = np.sign(changes.speed[matched & ~used] - logs.mean()).sum() / matched.sum()
    unseen = jumped * _UNSEEN_JUMPS * max(_FAR_SDS * math.sqrt(median(own)), _MIN_JUMP)
    variance += Variance(shared_variance + unseen**2 + _MODEL_ERROR**2)
    speeds = np.bincount(host, weights * changes.speed[used]) / total
    q = float((np.square(speeds - speeds.mean()) / own).sum())
    usual = (_MAD_TO_SD * median(np.abs(speeds - median(speeds)))) ** 2 - median(own)
    disagree = _is_heterogeneous(q, hosts) and usual > (2 * margin) ** 2
    return Pooled(float(logs.mean()), variance, disagree), logs
