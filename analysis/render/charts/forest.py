"""Forest plot: each change in work a day with its interval, and the share of tasks that failed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import blended_transform_factory

from ....data.factors import OF_MACHINES, Factor
from ....util.words import count, joined
from ...compare.results import Comparison
from .. import pools
from ..figures import signed
from ..setups import app_of, describe
from . import style
from .panels import drawable, shortened, title
from .style import ALARM, COLOURS, FAINT, LABEL_BOX, wrap

MOST_ROWS = 60  # more make a picture too tall to take in

_LABEL_WIDTH, _MOST_LABEL_LINES = 30, 5
_LINE_INCHES = 0.15
_BAND = "#e8e8e8"
_MARKERS = {
    "faster": (COLOURS[0], "o"),
    "slower": (COLOURS[1], "s"),
    "same": (COLOURS[2], "D"),
    "unsure": (COLOURS[4], "^"),
    "confounded": (COLOURS[3], "P"),
}


def draw(comparisons: Sequence[Comparison], caption: str) -> Figure:
    """Draw a row for each comparison, under a heading that names the app and the change."""
    rows = sorted(drawable(comparisons), key=lambda each: (not each.only_fails, -_speedup(each)))
    shown = rows[:MOST_ROWS]
    by_heading = defaultdict(list)
    for each in shown:
        by_heading[_heading(each)].append(each)
    # Failures come first, and then the latest change.
    groups = dict(
        sorted(
            by_heading.items(),
            key=lambda item: (not item[1][0].only_fails, -max(each.latest for each in item[1])),
        )
    )
    shown = [each for group in groups.values() for each in group]

    # Positions are in inches from the top, since headings and labels differ in height.
    headings, labels, places, height = {}, [], [], 0.0
    for heading, group in groups.items():
        headings[heading] = height + _height(heading) / 2
        height += _height(heading)
        for label in _labels(group):
            row_height = max(_height(label), _height("two\nlines"))
            labels.append(label)
            places.append(height + row_height / 2)
            height += row_height

    key = f"Lines are 95 % intervals; the grey band counts as no change. {caption}"
    figure = style.new_figure(
        title(comparisons), height + 0.9, shortened(key, len(shown), len(rows))
    )
    widths = [3, 1] if any(_failures(each)[0] for each in shown) else [1]
    axes, *beside = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
    for place, each in zip(places, shown, strict=True):
        mark(axes, place, each)
    scale(axes, shown, comparisons[0].margin)
    axes.set_ylim(height, 0)
    axes.set_yticks(places, labels, fontsize=9)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(places, list(map(_figures, shown)), fontsize=8.5)
    for side in (axes, figures):
        side.tick_params(axis="y", length=0, pad=6)
    at_the_left = blended_transform_factory(figure.transFigure, axes.transData)
    for heading, place in headings.items():
        text = figure.text(0.012, place, heading, transform=at_the_left, va="center", size=9)
        text.set(weight="bold", bbox=LABEL_BOX, in_layout=False)
    if beside:
        beside[0].set_ylim(height, 0)
        _failure_bars(beside[0], places, shown)
    return figure


def _height(text: str) -> float:
    return _LINE_INCHES * (text.count("\n") + 1) + 0.12


def _speedup(each: Comparison) -> float:
    return each.speedup or 1


def mark(axes: Axes, place: float, each: Comparison) -> None:
    """Draw one change with its interval."""
    if each.speedup:
        colour, marker = _MARKERS[each.verdict]
        if each.low and each.high:
            axes.plot([each.low, each.high], [place, place], color=colour, lw=2)
        axes.plot(each.speedup, place, marker, color=colour, ms=7)
    elif each.only_fails:
        text = axes.text(0.03, place, "every task failed", transform=axes.get_yaxis_transform())
        text.set(color=ALARM, va="center", bbox=LABEL_BOX)


def _failures(each: Comparison) -> tuple[int, int, bool]:
    """The candidate's failed or invalid tasks, all its tasks, and whether failures are recorded.

    A pool counts all of its hosts.
    """
    if pool := each.pool:
        return pool.failed + pool.invalid, pool.tasks, pool.failures_seen
    return each.candidate.bad, each.candidate.ended, each.candidate.failures_seen


def _failure_bars(axes: Axes, places: list[float], shown: list[Comparison]) -> None:
    for place, each in zip(places, shown, strict=True):
        bad, tasks, recorded = _failures(each)
        text = f"{bad:,}" if bad or recorded else "not seen"
        if 0 < bad <= tasks:  # published figures may not give the total
            text += f" of {tasks:,}"
            axes.barh([place + 0.08] * 2, [1, bad / tasks], 0.09, color=[_BAND, ALARM])
            place -= 0.07
        axes.text(0, place, text, va="center", size=8.5, color=ALARM if bad else FAINT)
    axes.set(xlim=(-0.12, 1), xticks=[], yticks=[], frame_on=False)
    axes.set_title("Failed or invalid", size=8.5, pad=0, x=0.1, y=0.99, va="top")


def scale(axes: Axes, shown: list[Comparison], margin: float) -> None:
    """The axis is logarithmic, so that half as much lies as far off as twice as much."""
    band = 1 / (1 + margin), 1 + margin
    axes.axvspan(*band, color=_BAND, zorder=0)
    axes.axvline(1, color=FAINT, lw=1)
    # One very wide interval must not squeeze all the others.
    points = [*band, *map(_speedup, shown)]
    low, high = axes.get_xlim()
    axes.set(xscale="log", xlim=(max(low, min(points) / 1.3), min(high, max(points) * 1.3)))

    octaves = np.log2(max(points) / min(points))
    doublings = FixedLocator((2.0 ** (np.arange(-8, 9) * max(1, octaves // 3))).tolist())
    round_percentages = MaxNLocator(4, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_locator(doublings if octaves > 1.5 else round_percentages)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda ratio, _: f"{(ratio - 1) * 100:+.0f} %".replace("+0 ", "0 "))
    )
    axes.tick_params(axis="x", labelsize=9)
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("Change in work a day")
    axes.grid(axis="x")


def _heading(each: Comparison) -> str:
    change = f"{each.candidate.label} against {each.baseline.label}"
    if each.factor in OF_MACHINES and not each.pool:
        change = f"against {each.baseline.label}"
    return wrap(joined(app_of(each.setup), change, by=": "), 78, 3)


def _labels(group: list[Comparison]) -> list[str]:
    """Name each row under one heading, leaving out the settings that do not tell rows apart."""
    leave_out: list[str] = ["app"]
    for detail in (Factor.DRIVER, Factor.CONCURRENCY, Factor.PCIE, Factor.VERSION):
        if len({_name(each, [*leave_out, detail]) for each in group}) == len(
            {_name(each, leave_out) for each in group}
        ):
            leave_out.append(detail)
    return [_wrapped(_name(each, leave_out)) for each in group]


def _wrapped(name: str) -> str:
    """Break a label at its commas where possible, so that 'PCIe 2 x4' stays on one line."""
    glue = "\N{NO-BREAK SPACE}"
    parts = [
        part.replace(" ", glue) if len(part) < _LABEL_WIDTH else part for part in name.split(", ")
    ]
    return wrap(", ".join(parts), _LABEL_WIDTH, _MOST_LABEL_LINES).replace(glue, " ")


def _name(each: Comparison, leave_out: list[str]) -> str:
    if each.pool:
        return pools.name_of(each.pool)
    if each.factor in OF_MACHINES:  # its setup may hold facts of the baseline's card
        return each.candidate.label + " *" * each.published
    return describe(each.setup, leave_out)


def _figures(each: Comparison) -> str:
    answer = "no good work" if each.only_fails else "no answer yet"
    if each.speedup:
        answer = f"{signed(each.speedup)}, {each.verdict}"
    sizes = f"n = {each.baseline.n:,} and {each.candidate.n:,}"
    if each.pool:
        sizes += f", {count(each.pool.hosts, 'host')}"
    return f"{answer}\n{sizes}"
