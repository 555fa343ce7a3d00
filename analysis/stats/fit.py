"""One Gaussian process explains the cells: side + season + wander + series + card + noise.

The variances are not known, so the side's effect is found by generalised least squares at each
point of a grid of them, and averaged by restricted likelihood times prior (Bayesian model
averaging).
"""

from itertools import product

import numpy as np

from ...arrays import Codes, Floats
from ...data import thresholds
from .cells import Cells
from .change import NORMAL_LIMIT, Doubt, Effect

Prior = tuple[tuple[float, float], ...]

_NEGLIGIBLE_WEIGHT = 1e-4


def effect_in(cells: Cells, one_computer: bool) -> Effect:
    covariances, log_priors = _grid(cells, one_computer)
    sizes, variances, log_likelihoods = _least_squares(covariances, cells)
    log_weights = log_priors + log_likelihoods
    weights = np.exp(log_weights - log_weights.max())
    counts = weights > _NEGLIGIBLE_WEIGHT
    low, middle, high = _quantiles(
        sizes[counts], variances[counts], weights[counts] / weights[counts].sum()
    )
    variance = (max(middle - low, high - middle) / NORMAL_LIMIT) ** 2
    # Only the part that is from scatter was estimated from few tasks, and needs Student's t.
    scatter = cells.from_scatter
    return Effect(
        middle, Doubt(variance, scatter.freedom * max(1, variance / scatter.variance) ** 2)
    )


def _grid(cells: Cells, one_computer: bool) -> tuple[Floats, Floats]:
    """The cells' covariance at each point of the grid, and that point's log prior."""
    fixed = np.diag(cells.noise) + cells.from_slopes + thresholds.CARD_SD**2 * _same(cells.card)
    parts: list[tuple[Floats, Prior]] = []
    if cells.day is not None:
        days_apart = np.abs(cells.day[:, None] - cells.day)
        if one_computer:
            fixed += thresholds.SEASON_SD**2 * np.exp(
                -np.square(days_apart / thresholds.SEASON_DAYS) / 2
            )
            wander = _wander(days_apart, thresholds.WANDER_MEMORY_DAYS)
        else:
            wander = _wander(days_apart, thresholds.OWN_WANDER_MEMORY_DAYS) * (
                cells.side[:, None] == cells.side
            )
        parts += [(wander, thresholds.WANDER), (np.eye(len(fixed)), thresholds.CELL_NOISE)]
    if cells.at_the_edge.any():
        parts.append((np.diag(np.square(cells.at_the_edge)), thresholds.EDGE_NOISE))
    if cells.series.min() < cells.series.max():
        parts.append((_same(cells.series), thresholds.SERIES_SPREAD))
    if not parts:
        return fixed[None], np.zeros(1)
    points = np.array(list(product(*(prior for _, prior in parts))))
    variances, weights = np.square(points[:, :, 0]), points[:, :, 1]
    shapes = np.array([shape for shape, _ in parts])
    return fixed + np.tensordot(variances, shapes, 1), np.log(weights).sum(axis=1)


def _same(codes: Codes) -> Floats:
    return np.asarray((codes[:, None] == codes) & (codes >= 0), dtype=np.float64)


def _wander(days_apart: Floats, memory_days: float) -> Floats:
    """An Ornstein-Uhlenbeck process: a random walk of 1 a day, which slowly forgets."""
    return memory_days / 2 * np.exp(-days_apart / memory_days)


def _least_squares(covariances: Floats, cells: Cells) -> tuple[Floats, Floats, Floats]:
    """For each covariance: the side's effect, its variance, and the restricted log likelihood."""
    points, count, _ = covariances.shape
    side, y = cells.side - 1 / 2, cells.log_cost - cells.log_cost.mean()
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
    from scipy.special import ndtr

    mean = weights @ sizes
    spread = np.sqrt(weights @ (variances + np.square(sizes - mean)))
    points = mean + spread * np.linspace(-7, 7, 281)
    below = ndtr((points[:, None] - sizes) / np.sqrt(variances)) @ weights
    low, middle, high = np.interp([0.025, 0.5, 0.975], below, points).tolist()
    return low, middle, high
