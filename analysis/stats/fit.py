"""Fit a Gaussian process to the cells: side + season + drift + day + series + card + noise.

The variances are not known, so the side's effect is found by generalised least squares at each
point of a grid of them, and averaged by restricted likelihood times prior (Bayesian model
averaging).
"""

from bisect import bisect
from functools import cache

import numpy as np

from ...util.arrays import Codes, Floats
from .cells import Cells
from .change import NORMAL_LIMIT, Effect, Variance
from .distributions import normal_cdf

# The priors below are pairs of an SD and its weight.

# Speed drifts by this much in a day: from a cellar to a card at its thermal limit, and beyond
# that to data series that the tasks' names don't show.
_DRIFT_SDS = (
    (0.001, 0.2),
    (0.003, 0.27),
    (0.0065, 0.23),
    (0.013, 0.19),
    (0.026, 0.08),
    (0.06, 0.03),
)

# Drift's correlation time is a month. Two computers share no drift, and each is judged on its own
# week.
_DRIFT_MEMORY_DAYS, _OWN_DRIFT_MEMORY_DAYS = 30, 3

# A cell's own noise, beyond its tasks' scatter, such as from the time of day.
_CELL_NOISE = ((0.001, 0.4), (0.004, 0.35), (0.012, 0.18), (0.04, 0.07))

# The tasks beside a change weigh most, and are the likeliest to be wrong. A pause hides that one
# ran across the change, and a burst there has no neighbours beyond it to reveal it.
_EDGE_NOISE = ((0.0, 0.9), (0.15, 0.1))

# The season and dust move speed smoothly, by some 0.15 % a day.
_SEASON_SD, _SEASON_DAYS = 0.045, 30

# Nothing is assumed of how two cards compare.
_CARD_SD = 1.0

_NEGLIGIBLE_WEIGHT = 1e-4

# On some hosts each day has a level of its own, as after a nightly restart. Each pair is the SD of
# those levels and its prior weight. Their cells are taken to have little other noise.
_DAY_LEVELS = ((0.004, 0.06), (0.008, 0.08), (0.025, 0.012), (0.08, 0.006))
_NOISE_BESIDE_DAY_LEVELS = 0.002

# How speed varies with time. The columns: the SDs of drift, a cell and a day, and a weight.
_VARIATION = np.array(
    [
        (drift, cell, day, drift_weight * weight)
        for drift, drift_weight in _DRIFT_SDS
        for cell, day, weight in [
            *((sd, 0, weight) for sd, weight in _CELL_NOISE),
            *((_NOISE_BESIDE_DAY_LEVELS, sd, weight) for sd, weight in _DAY_LEVELS),
        ]
    ]
)
USUAL_VARIATION: Floats = _VARIATION[:, 3] / _VARIATION[:, 3].sum()

# A host need not vary today as it did under another version, so the usual prior keeps this share.
_USUAL_SHARE = 0.1


def effect_in(cells: Cells, one_computer: bool, variation: Floats = USUAL_VARIATION) -> Effect:
    """The side's effect. `variation` is the prior on how speed varies with time."""
    sizes, variances, log_weights = map(np.ravel, _over_the_grid(cells, one_computer, variation))
    weights = np.exp(log_weights - log_weights.max())
    counts = weights > _NEGLIGIBLE_WEIGHT
    low, middle, high = _quantiles(
        sizes[counts], variances[counts], weights[counts] / weights[counts].sum()
    )
    variance = (max(middle - low, high - middle) / NORMAL_LIMIT) ** 2
    # Only the part that is from scatter was estimated from few tasks, and needs Student's t.
    scatter = cells.from_scatter
    return Effect(
        middle,
        Variance(variance, scatter.degrees_of_freedom * max(1, variance / scatter.value) ** 2),
    )


def variation_in(cells: Cells, variation: Floats) -> Floats:
    """The prior on how a host's speed varies with time, updated by some of its dated cells."""
    log_weights = _over_the_grid(cells, True, variation)[2]
    weights = np.exp(log_weights - log_weights.max()).sum(axis=0)
    return np.asarray((1 - _USUAL_SHARE) * weights / weights.sum() + _USUAL_SHARE * USUAL_VARIATION)


def _over_the_grid(cells: Cells, one_computer: bool, variation: Floats) -> Floats:
    """Effects, their variances and log weights, each with a column for each variation."""
    fixed = np.diag(cells.noise) + _CARD_SD**2 * _same(cells.card)
    if cells.day is None or cells.same_day is None:
        in_time, variation = fixed[None], np.ones(1)
    else:
        in_time = fixed + _in_time(cells.day, cells.same_day, cells.side, one_computer)
    edge = np.diag(np.square(cells.at_the_edge))
    rows = []
    for posterior in cells.posteriors:
        for sd, weight in _EDGE_NOISE if edge.any() else ((0, 1),):
            sizes, variances, log_likelihoods = _least_squares(
                in_time + (posterior.covariance + sd**2 * edge),
                cells.side,
                cells.log_cost + posterior.offsets,
            )
            log_priors = posterior.log_weight + np.log(weight * variation)
            rows.append([sizes, variances, log_priors + log_likelihoods])
    return np.array(rows).swapaxes(0, 1)


def _in_time(day: Floats, same_day: Floats, side: Floats, one_computer: bool) -> Floats:
    """The cells' covariance under each variation."""
    days_apart, season = np.abs(day[:, None] - day), np.zeros(1)
    if one_computer:
        season = _SEASON_SD**2 * np.exp(-np.square(days_apart / _SEASON_DAYS) / 2)
        drift = _drift(days_apart, _DRIFT_MEMORY_DAYS)
    else:
        same_side = side[:, None] == side
        drift = _drift(days_apart, _OWN_DRIFT_MEMORY_DAYS) * same_side
        same_day = same_day * same_side
    shapes = np.array([drift, np.eye(len(day)), same_day])
    return np.asarray(season + np.tensordot(np.square(_VARIATION[:, :3]), shapes, 1))


def _same(codes: Codes) -> Floats:
    return np.asarray(codes[:, None] == codes, dtype=np.float64)


def _drift(days_apart: Floats, memory_days: float) -> Floats:
    """An Ornstein-Uhlenbeck process: a mean-reverting random walk with variance 1 a day."""
    return memory_days / 2 * np.exp(-days_apart / memory_days)


def _least_squares(covariances: Floats, side: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """For each covariance: the side's effect, its variance, and the restricted log likelihood."""
    points, count, _ = covariances.shape
    side, y = side - 1 / 2, y - y.mean()
    # Bordering the matrix with the two vectors lets one Cholesky factorisation whiten them too.
    bordered = np.zeros((points, count + 2, count + 2))
    bordered[:, :count, :count] = covariances
    bordered[:, count:, :count] = [side, y]
    bordered[:, count:, count:] = 1e18 * np.eye(2)
    root = np.linalg.cholesky(bordered)
    white_side, white_y = root[:, count, :count], root[:, count + 1, :count]

    precisions = np.square(white_side).sum(axis=1)
    sizes = (white_side * white_y).sum(axis=1) / precisions
    misfit = np.square(white_y).sum(axis=1) - np.square(sizes) * precisions
    volume = np.log(np.diagonal(root, axis1=1, axis2=2)[:, :count]).sum(axis=1)
    return sizes, 1 / precisions, -volume - (misfit + np.log(precisions)) / 2


def _quantiles(sizes: Floats, variances: Floats, weights: Floats) -> tuple[float, float, float]:
    """The ends of the 95 % interval, and the median, of a mixture of normal distributions."""
    mean = weights @ sizes
    spread = np.sqrt(weights @ (variances + np.square(sizes - mean)))
    points = mean + spread * np.linspace(-7, 7, 281)
    sds = np.sqrt(variances)

    @cache
    def below(point: float) -> float:
        return float(weights @ normal_cdf(((point - sizes) / sds).tolist()))

    def quantile(share: float) -> float:
        after = bisect(points, share, 1, len(points) - 1, key=below)
        around = points[after - 1 : after + 1]
        return float(np.interp(share, list(map(below, around)), around))

    return quantile(0.025), quantile(0.5), quantile(0.975)
