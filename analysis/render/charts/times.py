"""Every task's elapsed and CPU time, as a dot."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ....arrays import Floats, known_values
from ...compare.results import Comparison
from ..figures import clock
from . import run_times, style
from .panels import MOST_PANELS, in_panels, side_name
from .style import COLOURS, INK, MARKERS


def draw(comparisons: Sequence[Comparison], caption: str) -> Figure:
    key = "Each dot is a task, and the bar is the mean that the verdict uses. "
    key += run_times.cautions(comparisons[:MOST_PANELS])
    return in_panels(comparisons, _panel, inches=2.4, caption=key + caption)


def _panel(panel: SubFigure, comparison: Comparison) -> None:
    sides = comparison.baseline, comparison.candidate
    cpu_times = [known_values(side.timings.cpu) for side in sides]
    if any(map(len, cpu_times)):
        axes, cpu_axes = panel.subplots(1, 2, sharey=True, width_ratios=[3, 2])
        _strips(cpu_axes, cpu_times, [side.cpu_s for side in sides], "CPU time", ticks=3)
    else:
        axes = panel.subplots()
    elapsed = [side.timings.elapsed for side in sides]
    _strips(axes, elapsed, [side.elapsed_s for side in sides], "Elapsed time", ticks=4)
    axes.set_yticks([0, 1], [side_name(side) for side in sides])
    axes.set_ylim(1.5, -0.7)


def _strips(
    axes: Axes, sides: list[Floats], means: list[float | None], name: str, ticks: int
) -> None:
    edge = run_times.longest_drawn(sides, means)
    for row, (times, mean) in enumerate(zip(sides, means, strict=True)):
        if not len(times):
            continue
        _dots(axes, row, times[times <= edge])
        if beyond := np.count_nonzero(times > edge):
            axes.plot(edge, row, ">", color=COLOURS[row])
            text = f"{beyond:,} up to\n{clock(times.max())}"
            axes.text(edge, row + 0.12, text, ha="center", va="top", fontsize=8)
        if mean is not None:
            axes.plot([mean, mean], [row - 0.31, row + 0.31], color=INK, lw=2)
            axes.text(mean, row - 0.34, clock(mean), ha="center", va="bottom", fontsize=9)
    axes.margins(x=0.14)
    axes.set_xlabel(f"{name} (h:mm:ss)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    style.show_as_clock(axes.xaxis, ticks)


def _dots(axes: Axes, row: int, times: Floats) -> None:
    """The more there are, the smaller, fainter and more widely spread."""
    jitter = np.random.default_rng(row).uniform(-0.24, 0.24, len(times))
    size, alpha = _size_and_alpha(len(times))
    axes.plot(
        times,
        row + jitter * min(1, len(times) / 20),
        MARKERS[row],
        color=COLOURS[row],
        ms=size,
        mew=0,
        alpha=alpha,
        rasterized=len(times) > style.MOST_VECTOR_DOTS,
    )


def _size_and_alpha(dots: int) -> tuple[float, float]:
    if dots < 30:
        return 6, 0.8
    if dots < 1500:
        return 4, 0.45
    return 1.5, max(0.02, 600 / dots)
