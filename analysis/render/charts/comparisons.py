"""Choose and draw the chart for the result of `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from ....errors import CrunchbenchError
from ....util.words import listing
from ...compare.curves import curves_in
from ...compare.results import Comparison, Comparisons
from ..comparison_layout import newest_first, without_wingmen
from ..pools import are_of_many_hosts
from . import forest, groups, levels, power, ranking, run_times, style, wingmen, work
from .panels import MOST_PANELS, drawable

_KINDS: dict[str, Callable[[Sequence[Comparison], str], Figure]] = {
    "times": run_times.draw_dots,
    "histogram": run_times.draw_histograms,
    "work": work.draw,
    "forest": forest.draw,
    "concurrency": levels.draw_concurrency,
    "link": levels.draw_links,
    "power": power.draw,
}
_NO_DATES = "Published figures have no dates, so their drift can't be judged. "


def draw_result(result: Comparisons, kind: str | None = None, caption: str = "") -> Figure:
    """Draw a whole result. By default a ranking of cards is drawn as ranked bars."""
    theirs = [each for each in result.comparisons if each.of_wingmen]
    result = without_wingmen(result)
    if theirs and (kind == "wingmen" or not result.comparisons):
        with style.styled():
            return wingmen.draw(theirs, caption)
    if kind == "wingmen":
        raise CrunchbenchError("That chart needs --by gpu, and `fetch --wingmen` before it.")
    if result.ranking and result.comparisons and kind in (None, "ranking"):
        with style.styled():
            return ranking.draw(result, caption)
    if kind == "ranking":
        raise CrunchbenchError("A ranking needs --by gpu, and two cards that ran the same app.")
    # The chart of links draws versions in the order of their release.
    return draw(result.comparisons if kind == "link" else newest_first(result), kind, caption)


def draw(comparisons: Sequence[Comparison], kind: str | None = None, caption: str = "") -> Figure:
    """Draw comparisons as the given kind of chart, or as the kind that suits them."""
    if not comparisons:
        raise CrunchbenchError("There is nothing to draw, since there is nothing to compare.")
    if kind is None and are_of_many_hosts(comparisons):
        with style.styled():
            return groups.draw(comparisons, caption)
    kind = kind or _default_kind(drawable(comparisons))
    if kind not in _KINDS:
        raise CrunchbenchError(
            f"The kinds of chart are {listing([*_KINDS, 'ranking', 'wingmen'])}."
        )
    if kind in ("times", "histogram") and comparisons[0].is_pooled:
        raise CrunchbenchError(
            "Pooled results have no single tasks to draw. Use --chart-kind forest."
        )
    with style.styled():
        if any(each.published for each in comparisons):
            return _draw_published(comparisons, kind, caption)
        return _KINDS[kind](comparisons, caption)


def _default_kind(comparisons: Sequence[Comparison]) -> str:
    on_curves = sum(len(curve.points) - 1 for curve in curves_in(comparisons) if curve.is_whole)
    if 2 * on_curves >= len(comparisons):
        return "power"
    if comparisons[0].is_pooled or len(comparisons) > MOST_PANELS:
        return "forest"
    if any(map(run_times.would_mislead, comparisons)):
        return "work"
    return "times"


def _draw_published(comparisons: Sequence[Comparison], kind: str, caption: str) -> Figure:
    """Published figures are summaries, with no single tasks to draw."""
    own = [each for each in comparisons if not each.published]
    if kind == "times":
        return run_times.draw_boxes(comparisons, _NO_DATES + caption)
    if kind == "histogram":
        if not own:
            raise CrunchbenchError(
                "Published figures have no single tasks to count. Use --chart-kind times."
            )
        return run_times.draw_histograms(own, f"Published figures are not drawn. {caption}")
    if comparisons[0].is_pooled or not own:
        return _KINDS[kind](comparisons, _NO_DATES + caption)
    return _KINDS[kind](list(map(_starred, comparisons)), f"* {_NO_DATES}{caption}")


def _starred(each: Comparison) -> Comparison:
    if not each.published:
        return each
    return replace(each, setup=each.setup | {"host": f"{each.setup['host'] or ''} *".strip()})
