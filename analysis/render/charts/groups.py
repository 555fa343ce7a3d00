"""Groups of many hosts, worst first: the change in work, and errors and invalid results."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ....util.words import joined
from ...compare.results import Comparison
from .. import pools
from . import forest, style
from .panels import shortened
from .style import ALARM, FAINT, INK, wrap

_MOST_ROWS = 30
_LABEL_WIDTH, _LINE_INCHES = 46, 0.15
_LEAST_SCALE = 0.05  # or chance differences would look large
_KEY = (
    "Work: 95 % intervals; a triangle is no verdict. "
    "Rates: a ring before, a dot after, red for a rise."
)


def draw(comparisons: Sequence[Comparison], caption: str) -> Figure:
    """Draw a row for each group, in the table's order."""
    shown = list(comparisons[:_MOST_ROWS])
    groups = [each.pool for each in shown if each.pool]
    changes = pools.changes(shown)
    names = [
        joined(pools.name_of(pool), change if len(set(changes)) > 1 else None, by=": ")
        for pool, change in zip(groups, changes, strict=True)
    ]
    labels = [
        wrap(f"{name} ({pool.hosts:,})", _LABEL_WIDTH, 3)
        for name, pool in zip(names, groups, strict=True)
    ]
    lines = max(label.count("\n") + 1 for label in labels)
    figure = style.new_figure(
        pools.in_one_sentence(list(comparisons)),
        1.2 + len(shown) * (0.12 + lines * _LINE_INCHES),
        shortened(joined(_KEY, caption), len(shown), len(comparisons)),
    )
    work, errors, invalid = figure.subplots(1, 3, sharey=True, width_ratios=[3, 2, 2])
    for row, (each, pool) in enumerate(zip(shown, groups, strict=True)):
        forest.mark(work, row, each)
        _rates(errors, row, pool.error_rate_before, pool.error_rate_after, pool.failures_rose)
        _rates(invalid, row, pool.invalid_rate_before, pool.invalid_rate_after, pool.failures_rose)
    forest.scale(work, shown, shown[0].margin)
    work.set(xlabel="", title="Work a day", ylim=(len(shown) - 0.5, -0.5))
    work.set_yticks(range(len(shown)), labels, fontsize=8.5)
    work.annotate("Group (hosts)", (0, 1), (-8, 6), "axes fraction", "offset points", ha="right")
    for axes, title in (errors, "Errors"), (invalid, "Invalid results"):
        most = 1.1 * max(axes.dataLim.x1, _LEAST_SCALE)
        axes.set(title=title, xlim=(-0.05 * most, most))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0, " %"))
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
    for axes in work, errors, invalid:
        axes.tick_params(axis="y", length=0, pad=6)
        axes.tick_params(axis="x", labelsize=8.5)
        for row in range(0, len(shown), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="black", alpha=0.035, lw=0)
    return figure


def _rates(axes: Axes, row: int, before: float | None, after: float | None, rose: bool) -> None:
    if after is None:
        axes.text(0, row, "unknown", va="center", size=8.5, color=FAINT)
        return
    # A group's failures may have risen in the other panel only.
    colour = ALARM if rose and after > 1.5 * (before or 0) + 0.01 else INK
    if before is not None:
        axes.plot([before, after], [row, row], color=colour, lw=1.2)
        axes.plot(before, row, "o", ms=7, mfc="white", mec=FAINT)
    axes.plot(after, row, "o", ms=5, color=colour)
