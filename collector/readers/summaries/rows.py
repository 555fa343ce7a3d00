"""Read a table of summary rows from a spreadsheet or a forum post."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ....errors import BadValueError, UnreadableError
from ....util.words import joined
from ... import values
from ...observations import Problem, SourceName, Summary, UnusedColumns
from ...source import Source
from ...text import quoted
from ..tables.fields import FieldValues
from . import card_times, setups
from .detection import PLUS_OR_MINUS, is_summary_table, shows_times
from .figures import FigureParser, names_a_processor
from .grids import Cells, Grid, grids_in
from .hosts import SummaryRow
from .markup import Line
from .summary_headings import PLAIN_TIME, SETUP_COLUMNS, SPREAD_COLUMNS

_TIMES = [
    kind + name for kind in ("", "cpu_") for name in (PLAIN_TIME, "mean", "median", *SPREAD_COLUMNS)
]
_USED = {*_TIMES, *SETUP_COLUMNS, "tasks", "failed", "invalid", "credit", "owner", "system"}
_USED |= setups.COST_COLUMNS.keys()
_TOTAL = re.compile(r"(?i)(?:grand )?totals?|overall|all(?: \w+)?|sum|average|mean|gesamt|summe")


def read(lines: list[Line], source: Source) -> Iterator[SummaryRow | Problem]:
    """Yield the rows of every table in the text, and a problem for each bad row."""
    grids = grids_in(lines)
    headers = {grid.line for grid in grids if is_summary_table(grid)}
    if not headers:
        yield from card_times.read(lines)
        return
    above: FieldValues = {}
    for number, grid in enumerate(grids):
        is_continued = number > 0 and grids[number - 1].line == grid.line
        if grid.line not in headers:
            yield Problem("this table does not hold summary rows: import it apart", grid.line)
            continue
        above = (above if is_continued else {}) | setups.parse_preamble(grid.above)
        if not is_continued:
            yield from _column_warnings(grid)
        yield from _rows(grid, above, source.options.decimal or _decimal_mark(grid))


def _rows(grid: Grid, above: FieldValues, mark: str | None) -> Iterator[SummaryRow | Problem]:
    mixed = list(setups.mixed_currencies(grid.cells("price")))
    yield from mixed
    for line, cells in grid.rows:
        if _TOTAL.fullmatch(next(filter(None, cells), "").rstrip(":")):
            continue
        try:
            row = _row(grid, line, cells, above, mark)
            row.summary.price = None if mixed else row.summary.price
            yield row
        except values.AmbiguousNumberError as error:
            raise UnreadableError(str(error), line) from None
        except BadValueError as error:
            yield Problem(str(error), line)


def _row(grid: Grid, line: int, cells: Cells, above: FieldValues, mark: str | None) -> SummaryRow:
    facts = dict(above)
    if any(cells[len(grid.titles) :]) and not _ends_in_text(grid):
        raise BadValueError("it has more cells than there are headings")
    if _has_labels(grid):
        # Under a title that gives the version, 352.21 is a driver.
        is_driver = "version" in facts and re.fullmatch(r"\d{3}\.\d\d", cells[0])
        facts |= {"driver": cells[0]} if is_driver else setups.parse_label(cells[0])
    for name in SETUP_COLUMNS:
        try:
            facts |= setups.parse_cell(name, grid.cell(cells, name))
        except BadValueError as error:
            raise BadValueError(f"{grid.columns[name].heading[:40]}: " + str(error)) from None
    for name in setups.COST_COLUMNS:
        with suppress(BadValueError):  # a range such as 150-170 must not cost the row its times
            facts |= setups.parse_cost(name, grid.cell(cells, name), mark)
    facts |= FigureParser(grid, cells, mark).read()
    if owner := grid.cell(cells, "owner")[:100]:
        facts["host"] = joined(owner, facts.get("host"))
    processor = grid.cell(cells, "cpu_" + PLAIN_TIME) if names_a_processor(grid, cells) else ""
    computer = grid.line, facts.get("gpu"), processor, grid.cell(cells, "system")
    return SummaryRow(Summary(source=SourceName.FORUM, **facts), line, computer)


def _used_columns(grid: Grid) -> set[int]:
    return {column.at for name, column in grid.columns.items() if name in _USED}


def _has_labels(grid: Grid) -> bool:
    """The first column often has no heading, or one such as Setup."""
    return 0 not in _used_columns(grid) and any(
        setups.parse_label(row[0]) for _, row in grid.rows[:3]
    )


def _ends_in_text(grid: Grid) -> bool:
    return re.match(r"(?i)note|comment|remark", grid.titles[-1]) is not None


def _column_warnings(grid: Grid) -> Iterator[Problem]:
    used = _used_columns(grid) | ({0} if _has_labels(grid) else set())
    unused = [repr(title[:40]) for at, title in enumerate(grid.titles) if title and at not in used]
    if unused:
        yield UnusedColumns(f"columns not used: {', '.join(unused[:12])}")
    # Cards are often ranked by credit, with no word of the app.
    if not shows_times(grid) and not grid.columns.keys() & {"app", "version", "tasks"}:
        yield Problem("no heading says what the means are of, so they are taken for run times")
    for name in ("host", "owner", "gpu"):
        if any(column := grid.cells(name)) and not all(column):
            yield Problem(
                f"{quoted(grid.columns[name].heading)} is empty, so unknown, in some rows. "
                "If it repeats, fill it down"
            )


def _decimal_mark(grid: Grid) -> str | None:
    numbers = [
        part for name in _TIMES for cell in grid.cells(name) for part in PLUS_OR_MINUS.split(cell)
    ]
    if mark := values.decimal_mark(numbers):
        return mark
    # A spreadsheet that writes decimal commas does not separate its cells with commas.
    if grid.separator == "," and not any("," in cell for cell in numbers):
        return "."
    # 22,500 is not 22.5 where the SD is 850.
    readable = {mark: sum(_is_plausible(grid, row, mark) for _, row in grid.rows) for mark in ".,"}
    return max(readable, key=readable.__getitem__) if len(set(readable.values())) > 1 else None


def _is_plausible(grid: Grid, row: Cells, mark: str) -> bool:
    with suppress(BadValueError):
        facts = FigureParser(grid, row, mark).read()
        return bool((facts["sd_s"] or 0) <= (facts["mean_s"] or 0))
    return False
