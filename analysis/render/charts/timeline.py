"""Run time over time, with the steps and the known events."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ....arrays import Floats
from ....data.thresholds import DAY
from ....errors import CrunchbenchError
from ....words import count
from ...timeline.results import Step, Track
from ..figures import signed
from ..setups import describe
from . import style
from .panels import MOST_PANELS
from .style import COLOURS, FAINT, INK, folded

_MOST_LABELS = 8  # of steps, and of events
_MOST_TRIANGLES = 300

# Labels keep this share of the axis apart.
_LABEL_GAP = 1 / 12


def draw(tracks: Sequence[Track]) -> Figure:
    if not tracks:
        raise CrunchbenchError("There is nothing to draw, since no finished task has a date.")
    shown = sorted(tracks, key=lambda track: (not track.steps, -track.timings.at[-1]))[:MOST_PANELS]
    caption = (
        "Each dot is a task; triangles lie off the scale. Percentages are work a day. Dates are "
        "UTC."
    )
    if len(shown) < len(tracks):
        caption += (
            f" {len(shown)} of {len(tracks)} cards and apps are drawn; filters choose others."
        )
    with style.styled():
        figure = style.new_figure(_title(tracks), 0.5 + 2.5 * len(shown), caption)
        panels = figure.subplots(len(shown), 1, squeeze=False)[:, 0]
        for track, axes in zip(shown, panels, strict=True):
            _panel(axes, track)
    return figure


def _title(tracks: Sequence[Track]) -> str:
    steps = [step for track in tracks for step in track.steps]
    drifts = [drift for track in tracks for drift in track.drifts]
    if not steps:
        return f"No step in speed. {drifts[-1].headline}" if drifts else "No step in speed."
    largest = max(steps, key=lambda step: (step.is_of_speed, abs(np.log(step.speedup))))
    if len(steps) == 1:
        return largest.headline
    return f"{len(steps):,} steps. The main one, {largest.headline}"


def _panel(axes: Axes, track: Track) -> None:
    days, times = track.timings.at / DAY, track.timings.elapsed
    bottom, top = _scale(track)
    _dots(axes, days, times)
    _triangles(axes, days[times > top], top, "^")
    _triangles(axes, days[times < bottom], bottom, "v")
    if track.steps:
        _steps(axes, track.steps, days)
    _events(axes, track.events[-_MOST_LABELS:], days)
    axes.set_title(folded(f"{describe(track.setup)}: {count(len(times), 'task')}", 95, 2))
    axes.set(ylim=(bottom, top), ylabel="Elapsed (h:mm:ss)")
    dates = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(dates)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
    axes.grid(axis="y")
    style.show_as_clock(axes.yaxis)


def _scale(track: Track) -> tuple[float, float]:
    """Every level and the bulk of the tasks, with room above for the events' labels."""
    levels = [
        time for step in track.steps for time in (step.elapsed_before_s, step.elapsed_after_s)
    ]
    quickest, slowest = np.quantile(track.timings.elapsed, [0.01, 0.98]).tolist()
    low, high = min([quickest, *levels]), max([slowest, *levels])
    room = max(high - low, 0.05 * high)
    return max(0, low - 0.25 * room), high + 0.55 * room


def _dots(axes: Axes, days: Floats, times: Floats) -> None:
    """The more there are, the smaller and fainter."""
    if len(times) < 60:
        size, alpha = 5, 0.8
    elif len(times) < 5000:
        size, alpha = 3, 0.5
    else:
        size, alpha = 1, max(0.03, 3000 / len(times))
    as_bitmap = len(times) > style.MOST_VECTOR_DOTS
    axes.plot(days, times, "o", color=COLOURS[0], ms=size, mew=0, alpha=alpha, rasterized=as_bitmap)


def _triangles(axes: Axes, days: Floats, edge: float, marker: str) -> None:
    days = days[:: max(1, len(days) // _MOST_TRIANGLES)]
    (line,) = axes.plot(days, [edge] * len(days), marker, color=COLOURS[0], ms=4, mew=0, alpha=0.6)
    line.set(clip_on=False, in_layout=False)


def _steps(axes: Axes, steps: list[Step], days: Floats) -> None:
    edges = [days[0], *(step.at.timestamp() / DAY for step in steps), days[-1]]
    heights = [steps[0].elapsed_before_s, *(step.elapsed_after_s for step in steps)]
    axes.stairs(heights, edges, baseline=None, color=COLOURS[1], lw=2, zorder=3)
    gap = _LABEL_GAP * (days[-1] - days[0])
    for step in sorted(steps, key=lambda step: -abs(np.log(step.speedup)))[:_MOST_LABELS]:
        at = step.at.timestamp() / DAY
        if all(abs(at - text.get_position()[0]) > gap for text in axes.texts):
            middle = (step.elapsed_before_s + step.elapsed_after_s) / 2
            label = axes.text(at, middle, signed(step.speedup), ha="center", va="center", zorder=4)
            label.set(color=INK, fontsize=9, bbox=style.LABEL_BOX | {"alpha": 0.85})


def _events(axes: Axes, events: list[tuple[float, str]], days: Floats) -> None:
    """Labels take three heights in turn, and near the right edge they run to the left."""
    near_the_end = days[-1] - 3 * _LABEL_GAP * (days[-1] - days[0])
    for number, (when, event) in enumerate(events):
        axes.axvline(when / DAY, color=FAINT, lw=1, ls=":")
        axes.text(
            when / DAY,
            0.99 - number % 3 * 0.085,
            f" {folded(event, 24, 1)} ",
            transform=axes.get_xaxis_transform(),
            ha="right" if when / DAY > near_the_end else "left",
            va="top",
            fontsize=8.5,
        )
