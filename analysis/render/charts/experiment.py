"""Work a day at each setting of an experiment, and the rounds that it rests on."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ....errors import CrunchbenchError
from ..figures import amount
from . import style
from .style import COLOURS, FAINT, INK, MARKERS

if TYPE_CHECKING:
    from ...tune.results import Experiment


def draw(result: "Experiment") -> Figure:
    if not any(each.tasks_per_day for each in result.settings):
        raise CrunchbenchError(
            "There is nothing to draw, since no block of the experiment was completed."
        )
    cards = f" for {len(result.cards)} cards together" if len(result.cards) > 1 else ""
    caption = f"Left: work a day{cards}, with its 95 % interval. Right: each block."
    with style.styled():
        figure = style.new_figure(result.headline, 3.6, caption)
        left, right = figure.subplots(1, 2)
        _totals(left, result)
        _rounds(right, result)
    return figure


def _totals(axes: Axes, result: "Experiment") -> None:
    # An interval from two rounds can be vast, and must not flatten the bars.
    top = 1.3 * max(each.tasks_per_day or 0 for each in result.settings)
    for at, each in enumerate(result.settings):
        if not each.tasks_per_day:
            axes.text(
                at,
                top / 40,
                "dropped" if each.dropped else "not timed",
                ha="center",
                color=FAINT,
                fontsize=9,
            )
            continue
        axes.bar(at, each.tasks_per_day, 0.62, color=COLOURS[at % len(COLOURS)], alpha=0.85)
        if each.low and each.high:
            axes.plot([at, at], [each.low, each.high], color=INK, lw=1.4, marker="_", ms=9)
        is_best = each.tasks == result.recommended
        label = (("best\n" if result.settled else "best guess\n") if is_best else "") + amount(
            each.tasks_per_day
        )
        height = min(each.high or each.tasks_per_day, 0.87 * top) + top / 70
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(
            at,
            height,
            label,
            ha="center",
            va="bottom",
            weight="bold" if is_best else "normal",
            bbox=box,
        )
    axes.set_xticks(range(len(result.settings)), [str(each.tasks) for each in result.settings])
    axes.set(xlabel="Tasks at a time on a GPU", ylabel="Tasks a day", ylim=(0, top))
    axes.set_xlim(-0.6, len(result.settings) - 0.4)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(axis="y")


def _rounds(axes: Axes, result: "Experiment") -> None:
    for at, each in enumerate(result.settings):
        if rounds := sorted(each.by_round):
            rates = [each.by_round[round] for round in rounds]
            colour, marker = COLOURS[at % len(COLOURS)], MARKERS[at % len(MARKERS)]
            axes.plot(
                rounds,
                rates,
                color=colour,
                marker=marker,
                ms=4.5,
                lw=1,
                label=f"{each.tasks} at a time",
            )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Round", ylabel="Tasks a day")
    axes.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3,
        fontsize=9,
        columnspacing=1,
        handletextpad=0.3,
    )
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(axis="y")
