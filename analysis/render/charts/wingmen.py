"""Bar chart of wingmen's run times, as multiples of the user's on the same workunits."""

from matplotlib.figure import Figure

from ....util.words import count, joined
from ...compare.results import Comparison
from .. import wingmen
from ..setups import describe
from . import style
from .panels import MOST_PANELS, shortened
from .ranking import MOST_BARS
from .style import COLOURS, wrap


def draw(answers: list[Comparison], caption: str) -> Figure:
    """Draw a panel for each of the user's cards, with the quickest model first."""
    cards = wingmen.by_card(answers)
    shown = [wingmen.most_common(own, MOST_BARS) for own in cards[:MOST_PANELS]]
    title = wingmen.headline(cards[0]) if len(cards) == 1 else "Your cards against your wingmen's"
    heights = [1.2 + 0.4 * len(own) for own in shown]
    key = shortened(joined(wingmen.RUN_TIMES, caption), sum(map(len, shown)), len(answers))
    figure = style.new_figure(title, sum(heights) + 0.4, key)
    panels = figure.subfigures(len(shown), height_ratios=heights, squeeze=False)[:, 0]
    for own, panel in zip(shown, panels, strict=True):
        if len(cards) > 1:
            style.panel_title(panel, describe(own[0].setup))
        yours = 1.0, joined(wrap(own[0].baseline.label, 44, 1), "yours", by="\n"), COLOURS[1]
        ratios, labels, colours = zip(*sorted([yours, *map(_bar, own)]), strict=True)
        axes = panel.subplots()
        style.bars(axes, ratios, [f"{ratio:.2f}" for ratio in ratios], colours)
        axes.set_yticks(range(len(labels)), labels, fontsize=9)
        axes.set_xlabel("Run time, as a multiple of yours (shorter is quicker)")
    return figure


def _bar(each: Comparison) -> tuple[float, str, str]:
    basis = f"{count(each.candidate.hosts, 'host')}, {count(each.paired_workunits, 'workunit')}"
    return 1 / (each.speedup or 1), f"{wrap(each.candidate.label, 44, 1)}\n{basis}", COLOURS[0]
