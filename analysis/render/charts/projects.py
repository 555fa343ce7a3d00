"""Chart of `projects`: each day's task hours and credit, stacked by project."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from ....errors import CrunchbenchError
from ...costs.results import Projects
from ..costs.projects import Series, series
from .style import COLOURS, FAINT, new_figure, styled, wrap

_COLOURS = (*COLOURS, "#F0E442", "#777777")  # the rest of Okabe and Ito's palette
_TITLES = {"hours": "Task hours in each day", "credit": "Credit in each day"}
_PANEL_INCHES, _LEGEND_COLUMNS = 2, 4


def draw(result: Projects) -> Figure:
    """Draw a panel of hours and one of credit, leaving out one of which nothing is known."""
    panels = {title: series(result, figure) for figure, title in _TITLES.items()}
    panels = {title: own for title, own in panels.items() if any(any(s.values) for s in own)}
    if not panels:
        raise CrunchbenchError("There is no whole day of finished tasks or credit to draw.")
    dates = sorted({day.date for day in result.days})
    with styled():
        figure = new_figure(result.headline, 0.8 + _PANEL_INCHES * len(panels))
        grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axes, (title, stacked) in zip(grid, panels.items(), strict=True):
            _stack(axes, stacked, title)
        ticks = range(0, len(dates), 7 * math.ceil(len(dates) / 49) if len(dates) > 7 else 1)
        shape = "%d %b" if dates[0].year == dates[-1].year else "%d %b %Y"
        grid[-1].set_xticks(ticks, [f"{dates[tick]:{shape}}" for tick in ticks])
        figure.legend(
            [Patch(color=colour) for colour in _COLOURS[: len(stacked)]],
            [wrap(each.name, 24, 1) for each in stacked],
            loc="outside lower left",
            ncols=_LEGEND_COLUMNS,
            fontsize=8.5,
        )
    return figure


def _stack(axes: Axes, stacked: list[Series], title: str) -> None:
    values = np.array([each.values for each in stacked], dtype=float)
    heights = np.nan_to_num(values)
    days = np.arange(values.shape[1])
    for own, top, colour in zip(heights, heights.cumsum(axis=0), _COLOURS, strict=False):
        axes.bar(days, own, 0.85, top - own, color=colour)
    gaps = np.isnan(values[~np.isnan(values).all(axis=1)]).any(axis=0)
    if gaps.any():
        title += " (x: unknown for some project)"
        axes.plot(
            days[gaps],
            heights.sum(axis=0)[gaps] + 0.05 * heights.sum(axis=0).max(),
            "x",
            color=FAINT,
            markersize=4,
        )
    axes.set_title(title)
    axes.set_ylim(0, 1.1 * heights.sum(axis=0).max())
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if heights.max() >= 1000 else "{x:g}")
    axes.grid(axis="y")
    axes.tick_params(labelsize=8.5)
