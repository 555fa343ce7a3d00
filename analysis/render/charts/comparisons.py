"""Choosing a chart for comparisons; the forest of speed-ups; work against concurrency or link."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from ....errors import CrunchbenchError
from ...cohorts.setup import describe
from ...cohorts.side import Side
from ...compare.results import Comparison
from ..figures import amount, count, interval, listing, signed
from . import histogram, run_times, style, times, work
from .panels import MOST_PANELS, finding, shortened
from .style import COLOURS, FAINT, MARKERS, folded

MOST_ROWS = 60

_LOOKS = {
    "faster": (0, "o"),
    "slower": (1, "s"),
    "same": (2, "D"),
    "unsure": (4, "^"),
    "confounded": (3, "X"),
}


def draw(comparisons: Sequence[Comparison], kind: str | None = None, caption: str = "") -> Figure:
    if not comparisons:
        raise CrunchbenchError("There is nothing to draw, since there is nothing to compare.")
    kinds: dict[str, Callable[[Sequence[Comparison], str], Figure]] = {
        "times": times.draw,
        "histogram": histogram.draw,
        "work": work.draw,
        "forest": _forest,
        "concurrency": _concurrency,
        "link": _link,
    }
    kind = kind or _default_kind(comparisons)
    if kind not in kinds:
        raise CrunchbenchError(f"The kinds of chart are {listing(list(kinds))}.")
    if kind in ("times", "histogram") and _is_pooled(comparisons):
        raise CrunchbenchError(
            "Pooled results have no single tasks to draw. Use --chart-kind forest."
        )
    with style.styled():
        return kinds[kind](comparisons, caption)


def _default_kind(comparisons: Sequence[Comparison]) -> str:
    if _is_pooled(comparisons) or len(comparisons) > MOST_PANELS:
        return "forest"
    if any(map(run_times.mislead, comparisons)):
        return "work"
    return "times"


def _is_pooled(comparisons: Sequence[Comparison]) -> bool:
    return comparisons[0].hosts_disagree is not None


def _forest(comparisons: Sequence[Comparison], caption: str) -> Figure:
    timed = sorted(
        (each for each in comparisons if each.speedup), key=lambda each: -(each.speedup or 1)
    )
    shown = timed[:MOST_ROWS]
    pairs = {(each.baseline.label, each.candidate.label) for each in shown}
    alike = [
        name
        for name in ("app", "host", "driver", "pcie", "version")
        if len({str(e.setup.get(name)) for e in shown}) == 1
    ]
    leave_out = [*alike, "driver"] if len(shown) > 1 else []
    for detail in ("concurrency", "pcie"):  # named only where rows can't be told apart without it
        if len(
            {(describe(e.setup, [*leave_out, detail]), e.candidate.label) for e in shown}
        ) == len(shown):
            leave_out.append(detail)
    key = f"Lines are 95 % intervals; the band counts as no change. {caption}"
    figure = style.new_figure(
        finding(comparisons), 1.2 + 0.4 * len(shown), shortened(key, len(shown), len(timed))
    )
    axes = figure.subplots()
    names, results = [], []
    for row, each in enumerate(shown):
        colour, marker = _LOOKS[each.verdict]
        if each.low and each.high:
            axes.plot([each.low, each.high], [row, row], color=COLOURS[colour], lw=2)
        axes.plot(each.speedup or 1, row, marker, color=COLOURS[colour], ms=7)
        pair = f"{each.candidate.label} against {each.baseline.label}"
        name = describe(each.setup | {"host": _cut(each.setup.get("host") or "", 18)}, leave_out)
        names.append(
            folded(name, 38, 2)
            if len(pairs) == 1 and name
            else f"{folded(name, 38, 1)}\n{folded(pair, 38, 1)}".strip()
        )
        hosts = f", {count(each.baseline.hosts, 'host')}" if each.hosts_disagree is not None else ""
        results.append(
            f"{signed(each.speedup or 1)}, {each.verdict}\nn = {each.baseline.n:,} and {each.candidate.n:,}{hosts}"
        )
    margin = comparisons[0].margin
    axes.axvspan(1 / (1 + margin), 1 + margin, color="#e8e8e8", zorder=0)
    axes.axvline(1, color=FAINT, lw=1)
    # One hopeless interval must not squeeze all the others.
    points = [1 / (1 + margin), 1 + margin, *(each.speedup or 1 for each in shown)]
    low, high = axes.get_xlim()
    axes.set(
        xscale="log",
        xlim=(max(low, min(points) / 1.3), min(high, max(points) * 1.3)),
        ylim=(len(shown) - 0.4, -0.6),
    )
    octaves = np.log2(max(points) / min(points))
    wide = FixedLocator((2.0 ** (np.arange(-8, 9) * max(1, octaves // 3))).tolist())
    axes.xaxis.set_major_locator(wide if octaves > 1.5 else MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda ratio, _: f"{(ratio - 1) * 100:+.0f} %".replace("+0 ", "0 "))
    )
    axes.set_yticks(range(len(shown)), names, fontsize=9)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(range(len(shown)), results, fontsize=8.5)
    for each_axes in (axes, figures):
        each_axes.tick_params(axis="y", length=0)
    against = ": {1} against {0}".format(*min(pairs)) if len(pairs) == 1 else ""
    axes.set_xlabel(folded(f"Change in work a day{against}", 48, 3))
    axes.grid(axis="x")
    return figure


def _cut(name: str, most: int) -> str:
    """Hosts of a farm often differ only in their last letters."""
    return name if len(name) <= most else f"{name[: most - 9]}...{name[-6:]}"


def _lines(axes: Axes, lines: dict[str, dict[Any, Side]]) -> None:
    """Work a day at each level, with its sample size."""
    for at, (name, points) in enumerate(lines.items()):
        rates = [side.tasks_per_day or 0 for side in points.values()]
        axes.plot(
            list(points), rates, marker=MARKERS[at], color=COLOURS[at], label=folded(name, 70, 1)
        )
        for (level, side), rate in zip(points.items(), rates, strict=True):
            is_top = all(
                rate >= (other[level].tasks_per_day or 0)
                for other in lines.values()
                if level in other
            )
            if len(lines) < 3 or is_top:
                text, shift = f"{amount(rate)} (n = {side.n:,})", (0, 8 if is_top else -15)
                axes.annotate(
                    text,
                    (level, rate),
                    shift,
                    textcoords="offset points",
                    ha="center",
                    fontsize=8.5,
                )
    axes.margins(x=0.2, y=0.25)
    axes.set_ylim(bottom=0, top=axes.get_ylim()[1] * 1.08)
    axes.set_ylabel("Tasks a day")
    axes.grid(axis="y")
    axes.legend(loc="lower left", fontsize=9)


def _concurrency(comparisons: Sequence[Comparison], caption: str) -> Figure:
    lines: dict[str, dict[Any, Side]] = defaultdict(dict)
    best = max(comparisons, key=lambda each: (each.verdict == "faster", each.speedup or 0))
    # A baseline's figure can differ between comparisons. The title's is the one that is drawn.
    for each in [best, *comparisons]:
        for side in (each.baseline, each.candidate) if each.factor == "concurrency" else ():
            lines[describe(each.setup, ["driver"])].setdefault(int(side.label.split()[0]), side)
    if not lines:
        raise CrunchbenchError("A chart of work against concurrency needs --by concurrency.")
    shown = {
        name: dict(sorted(points.items())) for name, points in list(lines.items())[: len(COLOURS)]
    }
    figure = style.new_figure(best.headline, 3.6, shortened(caption, len(shown), len(lines)))
    axes = figure.subplots()
    _lines(axes, shown)
    axes.set_xticks(sorted({level for points in shown.values() for level in points}))
    axes.set_xlabel("Tasks at a time")
    return figure


def _link(comparisons: Sequence[Comparison], caption: str) -> Figure:
    cards: dict[str, dict[str, dict[Any, Side]]] = defaultdict(lambda: defaultdict(dict))
    findings = []
    for each in comparisons:
        version = describe(
            {"version": each.setup["version"], "plan_class": each.setup["plan_class"]}
        )
        if not each.speedup or not (
            each.factor == "pcie" or (each.factor == "version" and each.setup["pcie"])
        ):
            continue
        lines = cards[describe(each.setup, ["version", "pcie", "driver"])]
        for side in (each.baseline, each.candidate):
            name, link = (
                (version or "version unknown", side.label)
                if each.factor == "pcie"
                else (side.label, each.setup["pcie"])
            )
            lines[name][link] = side
        where = (
            f"with {version or 'this app'}" if each.factor == "pcie" else f"on {each.setup['pcie']}"
        )
        sure = interval(each.change) if each.verdict != "confounded" else "confounded"
        findings.append((each.candidate.label, f"{signed(each.speedup)} ({sure}) {where}"))
    if not cards:
        raise CrunchbenchError(
            "A chart of version by link needs tasks whose PCIe link is known. See `crunchbench probe`."
        )
    title = finding(comparisons)
    if len(findings) <= 3 and len({label for label, _ in findings}) == 1:
        title = f"{findings[0][0]} changes work a day by {listing([text for _, text in findings])}."
    shown = list(cards.items())[:MOST_PANELS]
    figure = style.new_figure(title, 3.2 * len(shown), shortened(caption, len(shown), len(cards)))
    for (card, lines), axes in zip(
        shown, figure.subplots(len(shown), 1, squeeze=False)[:, 0], strict=True
    ):
        _lines(axes, dict(list(lines.items())[-len(COLOURS) :]))
        axes.set_title(folded(card, 90, 1))
    return figure
