"""Group tasks into cells of some hours, by side and card.

A million tasks become about a hundred cells, which the model can fit.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...data.times import DAY, HOUR
from ...util.arrays import Codes, Flags, Floats, codes_of, median
from . import thresholds
from .change import Variance
from .regression import MIN_DEGREES_OF_FREEDOM, Design, Posterior, within_cells
from .sample import Sample

# A short trial still gets this many time bins.
_MIN_TIME_BINS = 36

# Three cells a day follow the warm afternoons, and a cell needs a few tasks to show its scatter.
_CELL_S, _TASKS_IN_A_CELL = 8 * HOUR, 4

# A fit's time grows with the cube of its cells. Beyond this, the rarest series are taken as one.
_MAX_CELLS = 160

# Cells widen beyond this distance from the change, since far tasks say little about it.
_NEAR_DAYS = 10

# The regression's time grows with the cube of its series. The rest add variance to their cells.
_MAX_SERIES = 120

# Tasks come in sessions if the mean gap between them is over this many times the median gap.
_SESSION_GAPS = 3

# Shared workunits form at most this many groups.
_MAX_PAIRED_GROUPS = 16


@dataclass(frozen=True)
class Cells:
    """Arrays with one entry for each cell."""

    log_cost: Floats  # of the mean, with the likeliest series sizes and slopes taken out
    noise: Floats  # the variance that the scatter of its tasks gives it
    side: Floats  # 0 for the baseline, 1 for the candidate
    day: Floats | None
    same_day: Floats | None  # for each two cells, see `_same_day`
    card: Codes
    at_the_edge: Floats  # the share of its tasks that ended right beside the change
    posteriors: list[Posterior]
    from_scatter: Variance  # what scatter alone does to the difference of the sides' means


@dataclass(frozen=True)
class _Grouping:
    """Each task's cell."""

    cell: Codes
    tasks: Codes  # in each cell

    def mean(self, values: Floats | Codes | Flags) -> Floats:
        return np.asarray(np.bincount(self.cell, values) / self.tasks)

    def label(self, codes: Codes) -> Codes:
        return np.rint(self.mean(codes)).astype(np.int64)


def cells_of(baseline: Sample, candidate: Sample, change_at: float | None, time_bins: int) -> Cells:
    """Group both sides' tasks into at most `time_bins` periods, and summarise each cell."""
    sizes = len(baseline), len(candidate)
    side = np.repeat([0, 1], sizes)
    cost = np.concatenate([baseline.cost, candidate.cost])
    series = _joined(baseline.series, candidate.series, len(cost))
    card = _joined(baseline.card, candidate.card, len(cost))
    day, time_bin = None, np.zeros(len(cost), dtype=np.int64)
    if baseline.at is not None and candidate.at is not None:
        day = (
            np.concatenate([baseline.at, candidate.at])
            - (change_at or min(baseline.at[0], candidate.at[0]))
        ) / DAY
        time_bin = _time_bins(day, time_bins, widen=change_at is not None)
    series, is_rare = _ranked(series, day if change_at else None)
    grouping = _grouped(time_bin, 4 * card + 2 * is_rare + side)

    design = Design(grouping.cell, np.where(is_rare, -1, series), *_covariates(baseline, candidate))
    regression = within_cells(np.log(cost), design)
    cost = cost * np.exp(-regression.fitted)
    of_cell, means = grouping.label(side), grouping.mean(cost)
    squares = np.bincount(grouping.cell, np.square(cost / means[grouping.cell] - 1))
    degrees_of_freedom = (grouping.tasks - 1.0) * (grouping.mean(is_rare) == 0)
    degrees_of_freedom *= 1 - regression.parameters / max(degrees_of_freedom.sum(), 1)
    scatters = [
        _scatter(own_costs, squares[own].sum(), degrees_of_freedom[own].sum())
        for number, own_costs in enumerate(np.split(cost, sizes[:1]))
        for own in [(of_cell == number) & (degrees_of_freedom > 0)]
    ]
    noise = np.array([each.value for each in scatters])[of_cell] / grouping.tasks
    old, new = (
        Variance(each.value / size, each.degrees_of_freedom)
        for each, size in zip(scatters, sizes, strict=True)
    )
    of_rare = np.diag(_chance_of_one_series(grouping, series, is_rare))
    return Cells(
        # The log of a noisy mean is low by half its variance.
        log_cost=np.log(means) + np.log1p(noise) / 2,
        noise=noise,
        side=of_cell.astype(np.float64),
        day=None if day is None else grouping.mean(day),
        same_day=None if day is None else _same_day(grouping, day),
        card=grouping.label(card),
        at_the_edge=grouping.mean(_at_the_edge(day if change_at else None, time_bin, side)),
        posteriors=[
            replace(each, covariance=each.covariance + each.spread**2 * of_rare)
            for each in regression.posteriors
        ],
        from_scatter=old + new,
    )


def paired_cells(costs: Floats, day: Floats | None, scatter: Variance) -> Cells:
    """Cells for workunits that both sides ran. The arrays have a row for each side.

    Each group of workunits has a cell on either side. The two share a level of their own, as a
    card's cells do, so only their difference counts. `scatter` is that of all the workunits.
    """
    count = costs.shape[1]
    group = np.zeros(count, dtype=np.int64)
    if day is not None:
        groups = np.clip(count // _TASKS_IN_A_CELL, 1, _MAX_PAIRED_GROUPS)
        group = np.argsort(np.argsort(day.sum(axis=0))) * groups // count
    cell = np.concatenate([2 * group, 2 * group + 1])
    grouping = _Grouping(cell, np.bincount(cell))
    logs = np.log(grouping.mean(costs.ravel())).reshape(-1, 2)
    numbers, nothing = np.arange(logs.size), np.zeros(logs.size)
    return Cells(
        log_cost=(logs - logs.mean(axis=1, keepdims=True)).ravel(),
        noise=scatter.value * count / grouping.tasks / 2,
        side=(numbers % 2).astype(np.float64),
        day=None if day is None else grouping.mean(day.ravel()),
        same_day=None if day is None else _same_day(grouping, day.ravel()),
        card=numbers // 2,
        at_the_edge=nothing,
        posteriors=[Posterior(0, 0, nothing, np.diag(nothing))],
        from_scatter=scatter,
    )


def _joined(old: Codes | None, new: Codes | None, tasks: int) -> Codes:
    if old is None or new is None:
        return np.zeros(tasks, dtype=np.int64)
    return codes_of(np.concatenate([old, new]))


def _time_bins(day: Floats, most: int, widen: bool) -> Codes:
    """Each task's time bin, numbered from 0. One begins at the change, which is day 0."""
    # Idle weeks must not set the width, so the span is that of the days on which tasks ended.
    busy_days = int(np.count_nonzero(np.bincount((day - day.min()).astype(np.int64))))
    span = min(float(np.ptp(day)), busy_days)
    width = min(_CELL_S / DAY, span / _MIN_TIME_BINS)
    # Nor must idle hours: a cell that joined two short sessions would hide how they differ.
    gap = min(span / len(day), _SESSION_GAPS * median(np.abs(np.diff(day))))
    width = max(width, _TASKS_IN_A_CELL * gap, 1e-6)
    if widen:
        day = _NEAR_DAYS * np.arcsinh(day / _NEAR_DAYS)
    numbers, time_bin = _renumbered(np.floor(day / width).astype(np.int64))
    merged = 1.0
    while len(np.unique(numbers // merged)) > most:
        merged *= 1.25
    return codes_of((numbers // merged).astype(np.int64))[time_bin]


def _at_the_edge(day: Floats | None, time_bin: Codes, side: Codes) -> Floats:
    """1 for the tasks in each side's bin next to the change, and for its nearest few tasks."""
    at_the_edge = np.zeros(len(side))
    if day is None:
        return at_the_edge
    for number in (0, 1):
        own = np.flatnonzero(side == number)
        count = min(_TASKS_IN_A_CELL, len(own))
        nearest = own[np.argpartition(np.abs(day[own]), count - 1)[:count]]
        at_the_edge[own[np.isin(time_bin[own], time_bin[nearest])]] = 1
    # Where the edge is most of a side, nothing could show that it is wrong.
    return at_the_edge * (np.bincount(side, at_the_edge) < np.bincount(side) / 2)[side]


def _renumbered(values: Codes) -> tuple[Codes, Codes]:
    """The distinct values in order, and each value's place among them."""
    codes = codes_of(values)
    distinct = np.zeros(codes.max() + 1, dtype=np.int64)
    distinct[codes] = values
    return distinct, codes


def _ranked(series: Codes, day: Floats | None) -> tuple[Codes, Flags]:
    """Renumber the series, the most informative first, and flag tasks past the limit."""
    if series.max() >= _MAX_SERIES:
        worth = np.bincount(series, None if day is None else 1 / (1 + np.abs(day)))
        series = np.argsort(np.argsort(-worth, kind="stable"))[series]
    return series, series >= _MAX_SERIES


def _grouped(time_bin: Codes, group: Codes) -> _Grouping:
    """A cell for each time bin and group. Bins are merged until there are few enough cells."""
    groups = int(group.max()) + 1
    keys, place = _renumbered(time_bin * groups + group)
    time_bin, group = keys // groups, keys % groups
    while True:
        cell = np.unique(time_bin * groups + group, return_inverse=True)[1]
        if cell.max() < _MAX_CELLS or not time_bin.any():
            return _Grouping(cell[place], np.bincount(cell[place]))
        time_bin = time_bin // 2


def _covariates(baseline: Sample, candidate: Sample) -> tuple[Floats, Floats]:
    """A row of centred values for each, and its slope's prior."""
    values = np.array(
        [
            np.concatenate([own, candidate.covariates[covariate]])
            for covariate, own in baseline.covariates.items()
        ]
    ).reshape(-1, len(baseline) + len(candidate))
    priors = np.array([covariate.prior for covariate in baseline.covariates]).reshape(-1, 2)
    return values - values.mean(axis=1, keepdims=True), priors


def _chance_of_one_series(grouping: _Grouping, series: Codes, is_rare: Flags) -> Floats:
    """For each cell, the chance that two of its tasks are of one series that was not fitted."""
    kinds = int(series.max()) + 1
    keys, counts = np.unique(grouping.cell[is_rare] * kinds + series[is_rare], return_counts=True)
    return np.bincount(keys // kinds, counts**2, len(grouping.tasks)) / grouping.tasks**2


def _same_day(grouping: _Grouping, day: Floats) -> Floats:
    """For each two cells, the probability that a task from each ended on the same day.

    Days are counted from the change, where a shift in level does the most harm.
    """
    whole_day = codes_of(np.floor(day))
    days, cells = int(whole_day.max()) + 1, len(grouping.tasks)
    counts = np.bincount(grouping.cell * days + whole_day, minlength=cells * days)
    shares = counts.reshape(cells, days) / grouping.tasks[:, None]
    return np.asarray(shares @ shares.T)


def _scatter(costs: Floats, squares: float, degrees_of_freedom: float) -> Variance:
    """The relative variance of one side's tasks about their cells' means, or else their own."""
    if degrees_of_freedom < MIN_DEGREES_OF_FREEDOM:
        squares = float(np.square(costs / costs.mean() - 1).sum())
        degrees_of_freedom = max(1, len(costs) - 1)
    variance = float(squares / degrees_of_freedom)
    return Variance(
        variance if variance > thresholds.NO_SCATTER else thresholds.ROUNDED_SCATTER**2,
        float(degrees_of_freedom),
    )
