"""Tables and cells for groups of tasks: a comparison's two sides, or a summary's rows."""

import math
from collections.abc import Callable, Iterator, Sequence

from ..cohorts.side import LostTasks, Side
from ..compare.results import Comparison, Pool, Rank
from ..stats.change import Change
from .document import Table
from .figures import UNKNOWN, amount, clock, interval, signed


class LostCount(str):
    """A cell that counts failed or invalid tasks. A page links it to the list of `tasks`."""

    tasks: list[LostTasks]


def counting(cell: str, group: Side | Pool | Rank, *, errors: bool, invalid: bool) -> str:
    """Attach the tasks that a cell counts, if all are known. Published figures have none."""
    counted = LostCount(cell)
    counted.tasks = [each for each in group.lost_tasks if (invalid if each.are_invalid else errors)]
    number = errors * group.failed + invalid * group.invalid
    return counted if 0 < number == sum(each.number for each in counted.tasks) else cell


def failed(side: Side) -> str:
    """Format a side's number of failures."""
    return counting(lost(side.failed, side.failures_seen), side, errors=True, invalid=False)


def failed_or_invalid(group: Side | Rank) -> str:
    """Format the number of failed and invalid tasks together."""
    cell = lost(group.failed + group.invalid, group.failures_seen)
    return counting(cell, group, errors=True, invalid=True)


def lost(tasks: int, failures_seen: bool) -> str:
    """Format a count of failures, which is a lower bound unless failures are on record."""
    if failures_seen:
        return f"{tasks:,}"
    return f"at least {tasks:,}" if tasks else "not seen"


def invalid(side: Side) -> str:
    """Format a side's number and share of invalid results."""
    if side.invalid_rate is None:
        return UNKNOWN
    cell = f"{side.invalid:,} ({side.invalid_rate * 100:.0f} %)"
    return counting(cell, side, errors=False, invalid=True)


def spreads(sides: Sequence[Side]) -> Table:
    """Build the table of run times that forum readers know: n, min, mean, median, max and SD."""
    table = Table(["", "n", "Min", "Mean", "Median", "Max", "SD"])
    for side in sides:
        if side.elapsed:
            name = "version unknown" if side.label == UNKNOWN else side.label
            table.rows.append([name, *[""] * 6])
        for name, spread in (("elapsed", side.elapsed), ("CPU", side.cpu)):
            if spread:
                times = spread.min, spread.mean, spread.median, spread.max, spread.sd
                table.rows.append([f"  {name}", f"{spread.n:,}", *map(clock, times)])
    return table


def changes(each: Comparison, short: bool = False) -> Table:
    """Build a comparison's table of old against new. A short one has only the main rows."""
    headings = ["", each.baseline.label, each.candidate.label, "Change", "95 % interval"]
    rows = [row for row in _rows(each) if row[1:3] != [UNKNOWN, UNKNOWN]]
    return Table(headings, list(_main_rows(each, rows)) if short else rows)


def _main_rows(each: Comparison, rows: list[list[str]]) -> Iterator[list[str]]:
    names = ["Tasks a day", "Tasks timed", "Failed"]
    if each.baseline.invalid or each.candidate.invalid:
        names.append("Invalid")
    if each.energy_change and not has_one_wattage(each):
        names.append("Tasks per kWh")
    for row in rows:
        if row[0] == "Elapsed, mean":  # its interval says no more than that of tasks a day
            yield [*row[:4], ""]
        elif row[0] in names:
            yield row


def has_one_wattage(each: Comparison) -> bool:
    """Return whether both sides have the same stated watts, so that energy says nothing new."""
    old, new = each.baseline, each.candidate
    is_stated = each.is_pooled or each.published or old.timings.energy_is_noted
    return bool(is_stated and old.watts and new.watts and abs(old.watts - new.watts) < 0.01)


def _rows(each: Comparison) -> Iterator[list[str]]:
    old, new = each.baseline, each.candidate

    def row(name: str, cell: Callable[[Side], str], change: Change | None = None) -> list[str]:
        size = signed(change.ratio) if change else ""
        has_none = each.published and change and change.low is None
        return [name, cell(old), cell(new), size, "none" if has_none else interval(change)]

    yield row("Tasks a day", _work, each.change)
    if (_work(old), _work(new)) != (_work_without_losses(old), _work_without_losses(new)):
        yield row("Without losses", _work_without_losses, each.speed_change)
    yield row("Elapsed, mean", lambda side: clock(side.elapsed_s), each.elapsed_change)
    yield _plain_row("Elapsed, median", _median(old), _median(new), clock)
    yield row("CPU time, mean", lambda side: clock(side.cpu_s), each.cpu_change)
    yield _plain_row("Credit a day", old.credit_per_day, new.credit_per_day, amount)
    yield row("Tasks per kWh", lambda side: amount(side.tasks_per_kwh), each.energy_change)
    if each.setup.get("concurrency") is None:
        yield row("At a time", lambda side: amount(side.concurrency))
    yield row("Tasks timed", lambda side: f"{side.n:,}")
    yield row("Failed", failed)
    yield row("Invalid", invalid)


def _plain_row(
    name: str, old: float | None, new: float | None, shown: Callable[[float | None], str]
) -> list[str]:
    """Build a row for a figure that has no interval."""
    return [name, shown(old), shown(new), signed(new / old) if old and new else "", ""]


def _work(side: Side) -> str:
    return amount(side.tasks_per_day)


def _work_without_losses(side: Side) -> str:
    if side.tasks_per_day and side.lost_share:
        return amount(side.tasks_per_day / (1 - side.lost_share))
    return _work(side)


def _median(side: Side) -> float | None:
    return side.elapsed.median if side.elapsed and not math.isnan(side.elapsed.median) else None
