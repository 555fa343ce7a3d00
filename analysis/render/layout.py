"""How each result is laid out: the sentence first, then the table, then the footnotes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import Any

from ..cohorts.setup import describe
from ..cohorts.side import Side
from ..compare.results import Comparison, Comparisons
from ..stats.change import Change
from ..summary.setups import Summary
from ..timeline.results import Timeline
from . import steps
from .document import Block, Heading, Notes, Paragraph, Table
from .figures import UNKNOWN, amount, clock, interval, signed
from .headlines import answer_word

# With more answers than this, a table says which of them to read.
_MOST_WITHOUT_A_TABLE = 2


@singledispatch
def document(result: Any, forum: bool = False) -> Iterator[Block]:
    """Results that only some commands need lay themselves out, in a method of this name."""
    yield from result.document()


@document.register
def _comparisons(result: Comparisons, forum: bool = False) -> Iterator[Block]:
    if result.ranking and result.comparisons:
        rows = [
            [
                describe({"app": r.app, "version": r.version}),
                r.gpu,
                str(r.hosts),
                f"{r.n:,}",
                amount(r.tasks_per_day),
                amount(r.tasks_per_kwh),
            ]
            for r in result.ranking
        ]
        yield Table(
            ["App", "Card", "Hosts", "Tasks", "Tasks a day", "Tasks per kWh"], rows, words=2
        )
    answers = newest_first(result)
    if len(answers) > _MOST_WITHOUT_A_TABLE and not result.ranking:
        yield _overview(answers, forum)
    for each in answers:
        sides = each.baseline, each.candidate
        if forum:
            yield Heading(describe(each.setup, leave_out=["host"]))
            yield from _host(each.setup, result.hosts)
            if each.baseline.elapsed:
                yield _spreads(sides)
            yield Paragraph(each.headline, each.verdict)
        else:
            if len(result.comparisons) > 1:
                yield Heading(describe(each.setup))
            yield Paragraph(each.headline, each.verdict)
            yield changes(each)
        yield Notes(each.notes)
    yield from map(Paragraph, result.notes)


@document.register
def _timeline(result: Timeline, forum: bool = False) -> Iterator[Block]:
    return steps.laid_out(result)


def newest_first(result: Comparisons) -> list[Comparison]:
    """Cards and hosts have no order in time. Without dates, a later version is the newer answer."""
    if result.ranking or result.question.by == "host" or result.question.pool:
        return result.comparisons
    if result.question.by == "version" and result.question.split is None:
        return sorted(result.comparisons, key=lambda each: each.latest)[::-1]
    return sorted(result.comparisons, key=lambda each: -each.latest)


def _overview(answers: list[Comparison], forum: bool) -> Table:
    table = Table(["Setup", "Compared", "Answer", "Work a day"], words=3)
    for each in answers:
        setup = describe(each.setup, ["driver", "version", "host" if forum else ""])
        compared = f"{each.candidate.label} against {each.baseline.label}"
        if each.factor == "period":
            compared = each.candidate.label
        size = "" if each.speedup is None else signed(each.speedup)
        table.rows.append([setup, compared, answer_word(each), size])
    return table


def changes(each: Comparison) -> Table:
    old, new = each.baseline, each.candidate
    table = Table(["", old.label, new.label, "Change", "95 % interval"])

    def row(name: str, values: Sequence[str], change: Change | None = None) -> None:
        if set(values) != {UNKNOWN}:
            table.rows.append(
                [name, *values, signed(change.ratio) if change else "", interval(change)]
            )

    def plain_row(name: str, values: Sequence[float | None], shown: Any = amount) -> None:
        row(name, list(map(shown, values)))
        if values[0] and values[1]:
            table.rows[-1][3] = signed(values[1] / values[0])

    row("Tasks a day", [amount(side.tasks_per_day) for side in (old, new)], each.change)
    if any(amount(side.tasks_per_day) != _without_losses(side) for side in (old, new)):
        row("Without losses", [_without_losses(side) for side in (old, new)], each.speed_change)
    row("Elapsed, mean", [clock(side.elapsed_s) for side in (old, new)], each.elapsed_change)
    plain_row(
        "Elapsed, median",
        [side.elapsed.median if side.elapsed else None for side in (old, new)],
        clock,
    )
    row("CPU time, mean", [clock(side.cpu_s) for side in (old, new)], each.cpu_change)
    plain_row("Credit a day", [side.credit_per_day for side in (old, new)])
    plain_row("Tasks per kWh", [side.tasks_per_kwh for side in (old, new)])
    if each.setup.get("concurrency") is None and each.hosts_disagree is None:
        row("At a time", [amount(side.concurrency) for side in (old, new)])
    row("Tasks timed", [f"{side.n:,}" for side in (old, new)])
    row("Failed", [_failed(side) for side in (old, new)])
    row("Invalid", [_invalid(side) for side in (old, new)])
    return table


def _time_lost(side: Side) -> str:
    if side.lost_share is None:
        return UNKNOWN
    return f"{side.lost_share * 100:.1f} %" if side.lost_share else "0"


def _without_losses(side: Side) -> str:
    return amount(side.tasks_per_day and side.tasks_per_day / (1 - (side.lost_share or 0)))


def _failed(side: Side) -> str:
    if side.failures_seen:
        return f"{side.failed:,}"
    return f"at least {side.failed:,}" if side.failed else "not seen"


def _invalid(side: Side) -> str:
    return (
        UNKNOWN
        if side.invalid_rate is None
        else f"{side.invalid:,} ({side.invalid_rate * 100:.0f} %)"
    )


def _host(setup: dict[str, Any], hosts: dict[str, dict[str, Any]]) -> Iterator[Block]:
    """The description that forum readers ask for. It leaves out the host's name."""
    if not setup.get("host"):
        return
    host = hosts.get(setup["host"], {})
    facts = {
        "CPU": host.get("cpu"),
        "GPU": setup["gpu"],
        "Slot": setup["pcie"],
        "Driver": setup["driver"],
    }
    facts |= {
        "Concurrency": setup["concurrency"] and f"{setup['concurrency']} at a time",
        "OS": host.get("os"),
    }
    yield Notes(
        [f"{name}: {fact or 'unknown, or not the same throughout'}" for name, fact in facts.items()]
    )


def _spreads(sides: Sequence[Side]) -> Table:
    table = Table(["", "n", "Min", "Mean", "Median", "Max", "SD"])
    for side in sides:
        if side.n:
            table.rows.append(
                ["version unknown" if side.label == UNKNOWN else side.label, *[""] * 6]
            )
        for name, spread in (("elapsed", side.elapsed), ("CPU", side.cpu)):
            if spread:
                times = spread.min, spread.mean, spread.median, spread.max, spread.sd
                table.rows.append([f"  {name}", f"{spread.n:,}", *map(clock, times)])
    return table


@document.register
def _summary(result: Summary, forum: bool = False) -> Iterator[Block]:
    by_setup = defaultdict(list)
    for row in result.setups:
        by_setup[
            describe(row.setup, leave_out=["version"]), row.setup["project"], row.setup["resource"]
        ].append(row)
    for rows in by_setup.values():
        estimated = (
            " (concurrency estimated)" if any(row.concurrency_estimated for row in rows) else ""
        )
        yield Heading(
            describe(rows[0].setup, leave_out=["version", "host" if forum else ""]) + estimated
        )
        if forum:
            yield from _host(rows[0].setup, result.hosts)
        if any(row.n for row in rows):
            yield _spreads(rows)
        columns = {
            "Version": [row.label for row in rows],
            "Tasks a day": [amount(row.tasks_per_day) for row in rows],
            "Credit a day": [amount(row.credit_per_day) for row in rows],
            "Tasks per kWh": [amount(row.tasks_per_kwh) for row in rows],
            "Failed": [_failed(row) for row in rows],
            "Invalid": [_invalid(row) for row in rows],
            "Time lost": [_time_lost(row) for row in rows],
            "Aborted": [f"{row.aborted:,}" for row in rows],
            "Left out": [f"{row.left_out:,}" for row in rows],
        }
        always = ("Version", "Tasks a day", "Failed")
        shown = {
            name: cells
            for name, cells in columns.items()
            if name in always or set(cells) - {UNKNOWN, "0"}
        }
        yield Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)])
    yield Notes(result.notes)
