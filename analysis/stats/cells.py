"""Tasks into cells of some hours, by side, series and card.

A million tasks become a hundred cells.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Codes, Floats, codes_of
from ...data import thresholds
from ...data.thresholds import DAY
from .change import Doubt
from .sample import Sample

# With fewer degrees of freedom inside its cells, a side's scatter is taken from all its tasks.
_LEAST_FREEDOM = 3


@dataclass(frozen=True)
class Cells:
    log_cost: Floats  # of the mean, with the covariates' likeliest slopes taken out
    noise: Floats  # the variance that the scatter of its tasks gives it
    side: Floats  # 0 for the baseline, 1 for the candidate
    day: Floats | None
    series: Codes  # -1 for a mixture of rare ones
    card: Codes
    at_the_edge: Floats  # the share of its tasks that ended right beside the change
    from_slopes: Floats  # the covariance that the slopes' own doubt adds
    from_scatter: Doubt  # what scatter alone does to the difference of the sides' means


@dataclass(frozen=True)
class _Grouping:
    """Each task's cell."""

    cell: Codes
    tasks: Codes  # in each cell

    def mean(self, values: Floats | Codes) -> Floats:
        return np.asarray(np.bincount(self.cell, values) / self.tasks)

    def within(self, values: Floats) -> Floats:
        return values - self.mean(values)[self.cell]

    def label(self, codes: Codes) -> Codes:
        return np.rint(self.mean(codes)).astype(np.int64)


def cells_of(baseline: Sample, candidate: Sample, change_at: float | None, stretches: int) -> Cells:
    sizes = len(baseline), len(candidate)
    side = np.repeat([0, 1], sizes)
    cost = np.concatenate([baseline.cost, candidate.cost])
    series = _joined(baseline.series, candidate.series, len(cost))
    card = _joined(baseline.card, candidate.card, len(cost))
    day, stretch = None, np.zeros(len(cost), dtype=np.int64)
    if baseline.at is not None and candidate.at is not None:
        day = (
            np.concatenate([baseline.at, candidate.at])
            - (change_at or min(baseline.at[0], candidate.at[0]))
        ) / DAY
        stretch = _stretches(day, stretches, widen=change_at is not None)
    grouping, series = _grouped(stretch, 2 * card + side, series, day if change_at else None)

    from_slopes = np.zeros((len(grouping.tasks),) * 2)
    if baseline.covariates:
        cost, from_slopes = _without_covariates(cost, baseline, candidate, grouping)
    of_cell = grouping.label(side)
    means = grouping.mean(cost)
    squares = np.bincount(grouping.cell, np.square(cost / means[grouping.cell] - 1))
    scatters = [
        _scatter(own_costs, squares[of_cell == number], grouping.tasks[of_cell == number])
        for number, own_costs in enumerate(np.split(cost, sizes[:1]))
    ]
    noise = np.array([each.variance for each in scatters])[of_cell] / grouping.tasks
    old, new = (
        Doubt(each.variance / size, each.freedom)
        for each, size in zip(scatters, sizes, strict=True)
    )
    return Cells(
        # The log of a noisy mean is low by half its variance.
        log_cost=np.log(means) + np.log1p(noise) / 2,
        noise=noise,
        side=of_cell.astype(np.float64),
        day=None if day is None else grouping.mean(day),
        series=grouping.label(series),
        card=grouping.label(card),
        at_the_edge=grouping.mean(_at_the_edge(day if change_at else None, stretch, side)),
        from_slopes=from_slopes,
        from_scatter=old + new,
    )


def _joined(old: Codes | None, new: Codes | None, tasks: int) -> Codes:
    if old is None or new is None:
        return np.zeros(tasks, dtype=np.int64)
    return codes_of(np.concatenate([old, new]))


def _stretches(day: Floats, most: int, widen: bool) -> Codes:
    """Each task's stretch of time, numbered from 0. One begins at the change, which is day 0."""
    # Idle weeks must not set the width, so the span is that of the days on which tasks ended.
    busy_days = int(np.count_nonzero(np.bincount((day - day.min()).astype(np.int64))))
    span = min(float(np.ptp(day)), busy_days)
    width = min(thresholds.CELL_S / DAY, span / thresholds.FEWEST_STRETCHES)
    width = max(width, thresholds.TASKS_IN_A_CELL * span / len(day), 1e-6)
    if widen:
        day = thresholds.NEAR_DAYS * np.arcsinh(day / thresholds.NEAR_DAYS)
    numbers, stretch = _renumbered(np.floor(day / width).astype(np.int64))
    merged = 1.0
    while len(np.unique(numbers // merged)) > most:
        merged *= 1.25
    return codes_of((numbers // merged).astype(np.int64))[stretch]


def _at_the_edge(day: Floats | None, stretch: Codes, side: Codes) -> Floats:
    """1 for each side's stretch next to the change, and for its nearest few tasks."""
    at_the_edge = np.zeros(len(side))
    if day is None:
        return at_the_edge
    for number in (0, 1):
        own = np.flatnonzero(side == number)
        count = min(thresholds.TASKS_IN_A_CELL, len(own))
        nearest = own[np.argpartition(np.abs(day[own]), count - 1)[:count]]
        at_the_edge[own[np.isin(stretch[own], stretch[nearest])]] = 1
    # Where the edge is most of a side, nothing could show that it is amiss.
    return at_the_edge * (np.bincount(side, at_the_edge) < np.bincount(side) / 2)[side]


def _renumbered(values: Codes) -> tuple[Codes, Codes]:
    """The distinct values in order, and each value's place among them."""
    codes = codes_of(values)
    distinct = np.zeros(codes.max() + 1, dtype=np.int64)
    distinct[codes] = values
    return distinct, codes


def _grouped(
    stretch: Codes, lane: Codes, series: Codes, day: Floats | None
) -> tuple[_Grouping, Codes]:
    """Few enough cells: first with fewer stretches, then with the least telling series as one."""
    lanes, kinds = int(lane.max()) + 1, int(series.max()) + 1
    keys, place = _renumbered((stretch * lanes + lane) * kinds + series)
    stretch, lane, series = keys // kinds // lanes, keys // kinds % lanes, keys % kinds
    worth = np.bincount(place, None if day is None else 1 / (1 + np.abs(day)))
    rank = np.argsort(np.argsort(-np.bincount(series, worth), kind="stable"))[series]
    kept = min(kinds, thresholds.MOST_CELLS)
    while True:
        series = np.where(rank < kept, rank, -1)
        cell = np.unique((stretch * lanes + lane) * (kept + 1) + series, return_inverse=True)[1]
        if cell.max() < thresholds.MOST_CELLS or not (kept or stretch.any()):
            return _Grouping(cell[place], np.bincount(cell[place])), series[place]
        if stretch.max() > kept:
            stretch = stretch // 2
        else:
            kept = kept * 3 // 4


def _without_covariates(
    cost: Floats, baseline: Sample, candidate: Sample, grouping: _Grouping
) -> tuple[Floats, Floats]:
    """Bayesian regression within cells.

    What doubt is left, the differences between cells may settle.
    """
    covariates = list(baseline.covariates)
    values = np.array(
        [
            np.concatenate([baseline.covariates[each], candidate.covariates[each]])
            for each in covariates
        ]
    )
    values -= values.mean(axis=1, keepdims=True)
    means, sds = np.array([each.prior for each in covariates]).T
    x, y = np.array([grouping.within(row) for row in values]), grouping.within(np.log(cost))
    slopes, covariance = means, np.diag(sds**2)
    freedom = len(y) - len(grouping.tasks) - len(covariates)
    if freedom >= _LEAST_FREEDOM:
        products, moments = x @ x.T, x @ y
        unexplained = y @ y - moments @ np.linalg.pinv(products) @ moments
        noise = max(unexplained / freedom, 1e-6)
        covariance = np.linalg.inv(products / noise + np.diag(sds**-2))
        slopes = covariance @ (moments / noise + means / sds**2)
    in_cells = np.array([grouping.mean(row) for row in values])
    return cost * np.exp(-slopes @ values), in_cells.T @ covariance @ in_cells


def _scatter(costs: Floats, squares: Floats, tasks: Codes) -> Doubt:
    """The relative variance of one side's tasks about their cells' means."""
    freedom = len(costs) - len(tasks)
    if freedom >= _LEAST_FREEDOM:
        variance = float(squares.sum()) / freedom
    else:
        freedom = max(1, len(costs) - 1)
        variance = float(np.square(costs / costs.mean() - 1).sum()) / freedom
    return Doubt(variance if variance > 1e-12 else thresholds.ROUNDED_SCATTER**2, freedom)
