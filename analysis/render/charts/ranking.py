"""Bar chart of cards ranked by good tasks a day, per kWh or for their price."""

from collections import defaultdict

from matplotlib.figure import Figure, SubFigure

from ....data.factors import as_watts
from ....util.words import count, joined
from ...compare.results import Comparisons, Rank
from .. import rankings
from ..figures import amount
from . import style
from .panels import MOST_PANELS, shortened
from .style import COLOURS, PALE, wrap

MOST_BARS = 25  # for one app


def draw(result: Comparisons, caption: str) -> Figure:
    """Draw a panel of ranked bars for each app that several cards have run."""
    ranks, by_app = rankings.with_friendly_names(result), defaultdict(list)
    for rank in ranks:
        by_app[rank.project, rank.app].append(rank)
    apps = [cards for cards in by_app.values() if len(cards) > 1] or list(by_app.values())
    shown = [cards[:MOST_BARS] for cards in apps[:MOST_PANELS]]
    drawn = [rank for cards in shown for rank in cards]
    key = joined(
        "Time lost to failed and invalid tasks counts.",
        "A pale bar may be too short: it is unknown how many tasks ran at a time."
        if any(not rank.comparable for rank in drawn)
        else "",
        caption,
    )
    headlines = list(rankings.headlines(ranks))
    title = headlines[0] if len(headlines) == 1 else "Which card does most of each app"
    heights = [0.8 + 0.4 * len(cards) for cards in shown]
    figure = style.new_figure(
        title, sum(heights) + 0.4, shortened(key, len(drawn), sum(map(len, apps)))
    )
    panels = figure.subfigures(len(shown), height_ratios=heights, squeeze=False)[:, 0]
    for cards, panel in zip(shown, panels, strict=True):
        if len(headlines) != 1:
            style.panel_title(panel, joined(cards[0].app, cards[0].common_version))
        _panel(panel, cards)
    return figure


def _panel(panel: SubFigure, cards: list[Rank]) -> None:
    axes = panel.subplots()
    has_others = any(rank.shared or rank.published for rank in cards)
    yours = [has_others and rank.own_hosts > 0 for rank in cards]
    colours = [
        COLOURS[own] if rank.comparable else PALE for rank, own in zip(cards, yours, strict=True)
    ]
    style.bars(axes, list(map(rankings.figure_of, cards)), list(map(_value, cards)), colours)
    axes.set_xlabel("G" + rankings.MEASURES[cards[0].ranked_by].unit[1:])
    axes.set_yticks(range(len(cards)), list(map(_label, cards, yours)), fontsize=9)


def _value(rank: Rank) -> str:
    if not rank.tasks_per_day:
        return "every task failed"
    if rank.figure is None:
        return f"{rankings.MEASURES[rank.ranked_by].needs} unknown"
    return joined(
        "" if rank.comparable else "at least",
        amount(rankings.figure_of(rank)),
        "a host" if rank.work_per == "host" and rank.ranked_by != "kwh" else "",
    )


def _label(rank: Rank, is_marked_as_own: bool) -> str:
    """The card's name, above its own settings."""
    settings = joined(
        f"version {rank.version}" if rank.version not in (None, rank.common_version) else "",
        f"{rank.concurrency} at a time" if (rank.concurrency or 1) > 1 else "",
        as_watts(rank.power_limit_w) if rank.power_limit_w else "",
        count(rank.hosts, "host") if rank.hosts > 1 else "",
        f"price {rank.price:,.0f}" if rank.price and rank.ranked_by == "price" else "",
        "yours" if is_marked_as_own else "",
        "shared" if rank.shared else "",
        "published" if rank.published else "",
        by=", ",
    )
    return joined(wrap(rank.gpu, 44, 1), wrap(settings, 52, 1), by="\n")
