"""Charts of comparisons: every task's time, a forest of speed-ups, and work against concurrency or link."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from ...errors import CrunchbenchError
from ..comparison import Comparison
from ..figures import amount, clock, count, interval, listing, signed
from ..setup import describe
from ..side import Side, known_values
from ..statistics import Floats
from . import style
from .style import COLOURS, FAINT, INK, MARKERS, folded

MOST_PANELS, MOST_ROWS = 6, 60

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
    is_pooled = comparisons[0].hosts_disagree is not None
    if kind == "times" and is_pooled:
        raise CrunchbenchError(
            "Pooled results have no single tasks to draw. Use --chart-kind forest."
        )
    kinds: dict[str, Callable[[Sequence[Comparison], str], Figure]] = {
        "times": _times,
        "forest": _forest,
        "concurrency": _concurrency,
        "link": _link,
    }
    kind = kind or ("forest" if is_pooled or len(comparisons) > MOST_PANELS else "times")
    if kind not in kinds:
        raise CrunchbenchError(f"The kinds of chart are {listing(list(kinds))}.")
    with style.styled():
        return kinds[kind](comparisons, caption)


def _finding(comparisons: Sequence[Comparison]) -> str:
    if len(comparisons) == 1:
        return comparisons[0].headline
    verdicts = Counter(each.verdict for each in comparisons)
    sure = [
        each.speedup
        for each in comparisons
        if each.speedup and each.verdict in ("faster", "slower", "same")
    ]
    differ = len(sure) > max(1, verdicts["same"])
    sizes = f": from {signed(min(sure))} to {signed(max(sure))} work a day" if differ else ""
    tally = listing([f"{number} {verdict}" for verdict, number in verdicts.most_common()])
    return f"Of {len(comparisons)} comparisons, {tally.replace('same', 'the same')}{sizes}."


def _shortened(caption: str, shown: int, total: int) -> str:
    return (
        f"{caption} The first {shown} of {total} are drawn; filters choose others.".strip()
        if shown < total
        else caption
    )


def _times(comparisons: Sequence[Comparison], caption: str) -> Figure:
    shown = comparisons[:MOST_PANELS]
    key = f"Each dot is a task, and the bar is the plain mean. {caption}"
    several = len(shown) > 1
    figure = style.new_figure(
        _finding(comparisons),
        0.3 + len(shown) * (2.7 if several else 2.5),
        _shortened(key, len(shown), len(comparisons)),
    )
    for each, panel in zip(
        shown, figure.subfigures(len(shown), 1, squeeze=False)[:, 0], strict=True
    ):
        if several:
            panel.suptitle(folded(each.headline, 104, 4), x=0.012, ha="left", fontsize=9.5)
        sides = each.baseline, each.candidate
        has_cpu = any(side.cpu for side in sides)
        axes = panel.subplots(
            1, 1 + has_cpu, sharey=True, squeeze=False, width_ratios=[3, 2][: 1 + has_cpu]
        )[0]
        _strips(axes[0], [side.timings.elapsed for side in sides], "Elapsed time", ticks=4)
        if has_cpu:
            _strips(
                axes[1], [known_values(side.timings.cpu) for side in sides], "CPU time", ticks=3
            )
        axes[0].set_yticks(
            [0, 1], [f"{folded(side.label, 18, 3)}\n{_sizes(side)}" for side in sides]
        )
        axes[0].set_ylim(1.5, -0.7)
    return figure


def _sizes(side: Side) -> str:
    return f"n = {side.n:,}" + (f", {side.failed:,} failed" if side.failed else "")


def _strips(axes: Axes, sides: list[Floats], name: str, ticks: int) -> None:
    jitter = np.random.default_rng(0)
    # One task that hung must not squeeze all the others.
    usual = max(
        (max(np.quantile(times, 0.95), times.mean()) for times in sides if len(times)), default=0
    )
    edge = 1.3 * usual if any(times.max(initial=0) > 2.5 * usual for times in sides) else np.inf
    for row, times in enumerate(sides):
        if not len(times):
            continue
        if beyond := int(np.count_nonzero(times > edge)):
            axes.plot(edge, row, ">", color=COLOURS[row])
            axes.text(
                edge,
                row + 0.12,
                f"{beyond:,} up to\n{clock(times.max())}",
                ha="center",
                va="top",
                fontsize=8,
            )
        size, alpha = (
            (6, 0.8)
            if len(times) < 30
            else (4, 0.45)
            if len(times) < 1500
            else (1.5, max(0.02, 600 / len(times)))
        )
        spread = jitter.uniform(-0.24, 0.24, len(times)) * min(1, len(times) / 20)
        axes.plot(
            np.where(times > edge, np.nan, times),
            row + spread,
            MARKERS[row],
            color=COLOURS[row],
            ms=size,
            mew=0,
            alpha=alpha,
            rasterized=len(times) > 3000,
        )
        axes.plot([times.mean()] * 2, [row - 0.31, row + 0.31], color=INK, lw=2)
        axes.text(
            float(times.mean()),
            row - 0.34,
            clock(float(times.mean())),
            ha="center",
            va="bottom",
            fontsize=9,
        )
    axes.margins(x=0.14)
    axes.set_xlabel(f"{name} (h:mm:ss)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    style.show_as_clock(axes.xaxis, ticks)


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
        _finding(comparisons), 1.2 + 0.4 * len(shown), _shortened(key, len(shown), len(timed))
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
    for each in comparisons:
        for side in (each.baseline, each.candidate) if each.factor == "concurrency" else ():
            lines[describe(each.setup, ["driver"])][int(side.label.split()[0])] = side
    if not lines:
        raise CrunchbenchError("A chart of work against concurrency needs --by concurrency.")
    best = max(comparisons, key=lambda each: (each.verdict == "faster", each.speedup or 0))
    shown = {
        name: dict(sorted(points.items())) for name, points in list(lines.items())[: len(COLOURS)]
    }
    figure = style.new_figure(best.headline, 3.6, _shortened(caption, len(shown), len(lines)))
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
    title = _finding(comparisons)
    if len(findings) <= 3 and len({label for label, _ in findings}) == 1:
        title = f"{findings[0][0]} changes work a day by {listing([text for _, text in findings])}."
    shown = list(cards.items())[:MOST_PANELS]
    figure = style.new_figure(title, 3.2 * len(shown), _shortened(caption, len(shown), len(cards)))
    for (card, lines), axes in zip(
        shown, figure.subplots(len(shown), 1, squeeze=False)[:, 0], strict=True
    ):
        _lines(axes, dict(list(lines.items())[-len(COLOURS) :]))
        axes.set_title(folded(card, 90, 1))
    return figure
