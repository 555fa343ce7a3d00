"""Split lines into tables of cells: CSV, Markdown's pipes, or columns aligned with spaces."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from ... import limits
from ...text import cached_ignoring_digits
from ...values import SECONDS_IN
from . import summary_headings
from .markup import Line, is_rule, plain_lines
from .summary_headings import PLAIN_TIME, Columns

ALIGNED = "  "
_SEPARATORS = ("\t", "|", ";", ",", ALIGNED)
_CORNER = "."
_MAX_COLUMNS = 100
_MAX_HEADER_CHARS = 2000
_TIMES = {"mean", "median", "max", PLAIN_TIME}
_UNDERLINE = re.compile("-{4}|={4}|_{4}")
_SPACED_OUT = re.compile(r"\S+(?: \S+)*")
# Every header has one of these words. Few other lines do, so few need a closer look.
_HEADER_WORD = re.compile(
    r"(?i)mean|av[eg]?(?![a-z])|average|med|max|time|elapsed|duration|zeit|dauer|mittel|schnitt"
    r"|moyenne|ø"
)

_ELAPSED_ROW = re.compile(r"(?i)(?:elapsed|run)(?: ?time)?:?")
_CPU_ROW = re.compile(r"(?i)cpu(?: ?time)?:?")

Cells = list[str]


@dataclass
class Grid:
    """A table, or the part of one between two lines of other text."""

    separator: str
    line: int
    titles: Cells
    columns: Columns
    above: list[str]  # what stands between the table before and this one
    rows: list[tuple[int, Cells]] = field(default_factory=list)

    def cell(self, row: Cells, name: str) -> str:
        """The row's cell in the named column, or ""."""
        column = self.columns.get(name)
        return row[column.at] if column and column.at < len(row) else ""

    def cells(self, name: str) -> list[str]:
        """Every row's cell in the named column."""
        return [self.cell(row, name) for _, row in self.rows]


@cached_ignoring_digits
def has_time_heading(line: str) -> bool:
    """Whether a cell of this line could head a table's times. Every grid has such a line."""
    [(_, text)] = plain_lines(line[: limits.LINE_CHARS])
    if len(text) > _MAX_HEADER_CHARS or not _HEADER_WORD.search(text):
        return False
    rows = (_split(text, separator) for separator in _SEPARATORS)
    return any(len(row) > 1 and _TIMES & summary_headings.columns_in(row).keys() for row in rows)


def grids_in(lines: list[Line]) -> list[Grid]:
    """Find every table that has a heading for a time, whatever its rows turn out to be."""
    filled = [(number, text) for number, text in lines if text.strip() and not is_rule(text)]
    return list(_transposed(filled)) or _with_header_rows(filled)


def _with_header_rows(lines: list[Line]) -> list[Grid]:
    grids: list[Grid] = []
    prose: list[str] = []
    header = previous = ""
    for (number, text), (_, below) in pairwise([*lines, (0, "")]):
        with_corner = _mark_empty_corner(text, below)
        if grid := _grid_for_header(number, with_corner, previous):
            if grids and not grids[-1].rows:  # that was the upper tier of these headings
                prose = grids.pop().above + prose
            grid.above, header, prose = prose, with_corner, []
            grids.append(grid)
        elif grids and not grids[-1].rows and _holds_units(text, grids[-1]):
            _add_units(_cells(text, grids[-1], header), grids[-1])
        elif grids and (row := _row(text, grids[-1], header)):
            if prose:  # a line between the rows may name their card
                last = grids[-1]
                grids.append(Grid(last.separator, last.line, last.titles, last.columns, prose))
                prose = []
            grids[-1].rows.append((number, row))
            text = ""
        else:
            prose.append(text)
        # A line that underlines an upper tier of headings may carry a heading of its own.
        previous = f"{previous} {text}" if _UNDERLINE.search(text) else text
    tables = (list(parts) for _, parts in groupby(grids, key=lambda grid: grid.line))
    return [grid for parts in tables for grid in _unstacked(parts) or _with_rows(parts)]


def _with_rows(parts: list[Grid]) -> list[Grid]:
    """The parts of one table that have rows. The first keeps the text above the headings."""
    first, *rest = parts
    if first.rows or not rest:
        return parts if first.rows else []
    rest[0].above = first.above + rest[0].above
    return rest


def _unstacked(parts: list[Grid]) -> list[Grid]:
    """A table in which each label has an elapsed row and a CPU row, as one row for each label."""
    first, width = parts[0], len(parts[0].titles)
    rows = []
    for part in parts:
        labels = [bool(_ELAPSED_ROW.fullmatch(cells[0])) for _, cells in part.rows]
        if labels[:1] == [True] and not any(labels[1:]):
            (line, elapsed), *below = part.rows
            cpu = below[0][1] if below and _CPU_ROW.fullmatch(below[0][1][0]) else []
            label = "" if part is first else " ".join(x.strip(" |\t") for x in part.above)
            cells = [label, *elapsed[1:], *[""] * (width - len(elapsed))]
            rows.append((line, [*cells, first.cell(cpu, "mean"), first.cell(cpu, "sd")]))
    if not rows:
        return []
    columns = first.columns | {
        f"cpu_{name}": replace(first.columns[name], at=at)
        for at, name in enumerate(("mean", "sd"), width)
        if name in first.columns
    }
    return [replace(first, titles=[*first.titles, "", ""], columns=columns, rows=rows)]


def _mark_empty_corner(header: str, below: str) -> str:
    """Spaces don't show that the first heading is empty, but the row below starts before it."""
    first = _SPACED_OUT.search(below)
    if first and not header[: first.end() + 1].strip(" ") and header.startswith("   "):
        return _CORNER + header[1:]
    return header


def _grid_for_header(number: int, text: str, above: str) -> Grid | None:
    if len(text) > _MAX_HEADER_CHARS or not _HEADER_WORD.search(text):
        return None
    options = []
    for separator in _SEPARATORS:
        titles = _split(text, separator)
        if 1 < len(titles) <= _MAX_COLUMNS:
            columns = summary_headings.columns_in(titles, above if ":" not in above else "")
            if len(columns) > 1 and columns.keys() & _TIMES:
                titles[0] = titles[0].removeprefix(_CORNER)
                options.append(Grid(separator, number, titles, columns, []))
    return max(options, key=lambda grid: len(grid.columns), default=None)


def _split(text: str, separator: str) -> Cells:
    if separator == ALIGNED:
        return _SPACED_OUT.findall(text)
    if separator == "|":
        text = text.strip().removeprefix("|").removesuffix("|")
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _row(text: str, grid: Grid, header: str) -> Cells | None:
    """None for a line of prose."""
    cells = _split(text, grid.separator)
    has_figure = any(re.match(r"\W{0,2}\d", cell) for cell in cells)
    if sum(map(bool, cells)) < 2 or not (has_figure or len(cells) == len(grid.titles)):
        return None
    return _cells(text, grid, header)


def _cells(text: str, grid: Grid, header: str) -> Cells:
    cells = _split(text, grid.separator)
    if grid.separator == ALIGNED and len(cells) < len(grid.titles):
        return _cells_by_position(text, header)
    return cells


def _unit_in(cell: str) -> int | None:
    return SECONDS_IN.get(cell.strip("()[]. ").lower())


def _holds_units(text: str, grid: Grid) -> bool:
    """A row of them may stand under the headings."""
    return not re.search(r"\d", text) and any(map(_unit_in, _split(text, grid.separator)))


def _add_units(cells: Cells, grid: Grid) -> None:
    for name, column in grid.columns.items():
        if unit := _unit_in(grid.cell(cells, name)):
            grid.columns[name] = replace(column, unit=unit)


def _cells_by_position(text: str, header: str) -> Cells:
    """Where some cells are empty, only its place shows which column a cell is in."""
    spans = [found.span() for found in _SPACED_OUT.finditer(header)]
    cells = [""] * len(spans)
    for found in _SPACED_OUT.finditer(text):
        overlaps = [min(end, found.end()) - max(start, found.start()) for start, end in spans]
        at = overlaps.index(max(overlaps))
        cells[at] = f"{cells[at]} {found[0]}".strip()
    return cells


def _transposed(lines: list[Line]) -> Iterator[Grid]:
    """A column for each setup, and a row each for n, the mean and the rest."""
    if len(lines) > _MAX_COLUMNS or any(len(text) > _MAX_HEADER_CHARS for _, text in lines):
        return
    for separator in _SEPARATORS:
        split = [(number, _split(text, separator)) for number, text in lines]
        table = [(number, cells) for number, cells in split if sum(map(bool, cells[1:]))]
        width = max((len(cells) for _, cells in table), default=0)
        # Spaces don't show that the corner is empty.
        if table and separator == ALIGNED and len(table[0][1]) == width - 1:
            table[0][1].insert(0, "")
        titles = [cells[0] for _, cells in table]
        columns = summary_headings.columns_in(titles)
        # Under a sheet's tasks there may be rows for their mean and SD.
        has_tasks = any(not title or re.search(r"\d", title) for title in titles[1:])
        if "mean" in columns and len(columns) > max(1, len(titles) / 2) and not has_tasks:
            line = table[columns["mean"].at][0]
            padded = [cells + [""] * (width - len(cells)) for _, cells in table]
            rows = [(line, list(row)) for row in zip(*padded, strict=True) if any(row)]
            above = [text for number, text in lines if number < table[0][0]]
            yield Grid(separator, table[0][0], titles, columns, above, rows[1:])
            return
