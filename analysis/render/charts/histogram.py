"""How many tasks took how long: a histogram for each side, one above the other."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ....arrays import Floats
from ...cohorts.side import Side
from ...compare.results import Comparison
from ..figures import clock
from . import run_times, style
from .panels import MOST_PANELS, in_panels, side_name
from .style import COLOURS, FAINT, INK

# With fewer bins a handful of tasks become slabs, and more are too thin to see at forum width.
FEWEST_BINS, MOST_BINS = 20, 80
# The least range that is drawn, as a share of the time, since all tasks can have taken the same.
LEAST_RANGE = 0.02


def draw(comparisons: Sequence[Comparison], caption: str) -> Figure:
    key = "Columns count tasks, and the black line is the mean that the verdict uses. "
    key += run_times.cautions(comparisons[:MOST_PANELS])
    return in_panels(comparisons, _panel, inches=3, caption=key + caption)


def _panel(panel: SubFigure, comparison: Comparison) -> None:
    sides = comparison.baseline, comparison.candidate
    times = [side.timings.elapsed for side in sides]
    edge = run_times.longest_drawn(times, [side.elapsed_s for side in sides])
    bins = _bins([each[each <= edge] for each in times])
    # Each side has its own scale of counts, or a few new tasks would vanish beside years of old.
    rows = panel.subplots(2, 1, sharex=True)
    for axes, side, colour in zip(rows, sides, COLOURS, strict=False):
        _histogram(axes, side, bins, colour)
    rows[-1].set_xlabel("Elapsed time (h:mm:ss)")
    style.show_as_clock(rows[-1].xaxis, ticks=6)


def _bins(sides: list[Floats]) -> Floats:
    """The edges that both sides share, by Freedman and Diaconis's rule for the narrower side."""
    timed = [times for times in sides if len(times)]
    if not timed:
        return np.linspace(0, 60, FEWEST_BINS + 1)
    low, high = min(times.min() for times in timed), max(times.max() for times in timed)
    padding = max(0, LEAST_RANGE * high - (high - low)) / 2
    low, high = low - padding, high + padding
    width = max(min(map(_bin_width, timed)), (high - low) / MOST_BINS)
    return np.linspace(low, high, max(FEWEST_BINS, round((high - low) / width)) + 1)


def _bin_width(times: Floats) -> float:
    first_quartile, third_quartile = np.quantile(times, [0.25, 0.75])
    return float(2 * (third_quartile - first_quartile) / np.cbrt(len(times)))


def _histogram(axes: Axes, side: Side, bins: Floats, colour: str) -> None:
    times = side.timings.elapsed
    counts, _ = np.histogram(times, bins)
    axes.bar(bins[:-1], counts, np.diff(bins), align="edge", color=colour, ec="white", lw=0.4)
    tallest = max(1, counts.max())
    if side.elapsed_s:
        axes.plot([side.elapsed_s] * 2, [0, 1.08 * tallest], color=INK, lw=2)
        axes.text(side.elapsed_s, 1.12 * tallest, clock(side.elapsed_s), ha="center", fontsize=9)
    if beyond := np.count_nonzero(times > bins[-1]):
        text = f"and {beyond:,} longer, up to {clock(times.max())}"
        axes.set_title(text, loc="right", fontsize=8.5, color=FAINT, pad=2)
    axes.margins(x=0.08)
    axes.set_ylim(0, 1.35 * tallest)
    axes.set_ylabel(side_name(side), rotation=0, ha="right", va="center")
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.grid(axis="x")
