"""Run time over time, with the steps and the known events."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ....data.thresholds import DAY
from ....errors import CrunchbenchError
from ...cohorts.setup import describe
from ...timeline.results import Track
from ..figures import count, signed
from . import style
from .style import COLOURS, FAINT, INK, folded

MOST_PANELS, _MOST_LABELS = 6, 8


def draw(tracks: Sequence[Track]) -> Figure:
    if not tracks:
        raise CrunchbenchError("There is nothing to draw, since no finished task has a date.")
    shown = sorted(tracks, key=lambda track: (not track.steps, -track.timings.at[-1]))[:MOST_PANELS]
    steps = [step for track in tracks for step in track.steps]
    title = "No step in speed."
    drifts = [drift for track in tracks for drift in track.drifts]
    if drifts:
        title += f" {drifts[-1].headline}"
    if steps:
        largest = max(steps, key=lambda step: (step.is_of_speed, abs(np.log(step.speedup))))
        title = (
            largest.headline
            if len(steps) == 1
            else f"{len(steps):,} steps. The main one, {largest.headline}"
        )
    caption = "Each dot is a task; triangles lie off the scale. Percentages are work a day. Dates are UTC."
    if len(shown) < len(tracks):
        caption += (
            f" {len(shown)} of {len(tracks)} cards and apps are drawn; filters choose others."
        )
    with style.styled():
        figure = style.new_figure(title, 0.5 + 2.5 * len(shown), caption)
        for track, axes in zip(
            shown, figure.subplots(len(shown), 1, squeeze=False)[:, 0], strict=True
        ):
            _panel(axes, track)
    return figure


def _panel(axes: Axes, track: Track) -> None:
    days, times = track.timings.at / DAY, track.timings.elapsed
    levels = [
        time for step in track.steps for time in (step.elapsed_before_s, step.elapsed_after_s)
    ]
    low, high = (
        end([float(np.quantile(times, q)), *levels]) for end, q in ((min, 0.01), (max, 0.98))
    )
    room = max(high - low, 0.05 * high)
    bottom, top = max(0, low - 0.25 * room), high + 0.55 * room
    size, alpha = (
        (5, 0.8)
        if len(times) < 60
        else (3, 0.5)
        if len(times) < 5000
        else (1, max(0.03, 3000 / len(times)))
    )
    axes.plot(
        days,
        times,
        "o",
        color=COLOURS[0],
        ms=size,
        mew=0,
        alpha=alpha,
        rasterized=len(times) > 3000,
    )
    for off, edge, marker in ((times > top, top, "^"), (times < bottom, bottom, "v")):
        places = days[off][:: max(1, int(off.sum()) // 300)]
        axes.plot(
            places,
            [edge] * len(places),
            marker,
            color=COLOURS[0],
            ms=4,
            mew=0,
            alpha=0.6,
            clip_on=False,
            in_layout=False,
        )
    if track.steps:
        edges = [days[0], *(step.at.timestamp() / DAY for step in track.steps), days[-1]]
        heights = [track.steps[0].elapsed_before_s, *(step.elapsed_after_s for step in track.steps)]
        axes.stairs(heights, edges, baseline=None, color=COLOURS[1], lw=2, zorder=3)
    gap = (days[-1] - days[0]) / 12
    for step in sorted(track.steps, key=lambda step: -abs(np.log(step.speedup)))[:_MOST_LABELS]:
        at = step.at.timestamp() / DAY
        if all(abs(at - text.get_position()[0]) > gap for text in axes.texts):
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.85}
            middle = (step.elapsed_before_s + step.elapsed_after_s) / 2
            axes.text(
                at,
                middle,
                signed(step.speedup),
                color=INK,
                ha="center",
                va="center",
                fontsize=9,
                bbox=box,
                zorder=4,
            )
    for number, (when, event) in enumerate(track.events[-_MOST_LABELS:]):
        axes.axvline(when / DAY, color=FAINT, lw=1, ls=":")
        side = "right" if when / DAY > days[-1] - 3 * gap else "left"
        place = axes.get_xaxis_transform()
        axes.text(
            when / DAY,
            0.99 - number % 3 * 0.085,
            f" {folded(event, 24, 1)} ",
            transform=place,
            ha=side,
            va="top",
            fontsize=8.5,
        )
    axes.set_title(folded(f"{describe(track.setup)}: {count(len(times), 'task')}", 95, 2))
    axes.set(ylim=(bottom, top), ylabel="Elapsed (h:mm:ss)")
    axes.xaxis.set_major_locator(dates := AutoDateLocator(minticks=3, maxticks=8))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))  # type: ignore[no-untyped-call]
    axes.grid(axis="y")
    style.show_as_clock(axes.yaxis)
