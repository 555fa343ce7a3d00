"""Read a table from a text file: find its header, separator, date order and decimal mark."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice, pairwise

from ....errors import UnreadableError
from ... import limits, values
from ...dates import Calendar, order_shown
from ...observations import Bulk, Problem, Task, UnusedColumns
from ...source import Source
from ...text import cached_ignoring_digits, quoted
from . import by_version, headings, totals
from .by_version import SideBySide
from .headings import Column, FirstRows
from .row_parser import RowParser

# Titles and remarks may stand above the header, in up to this many rows.
_TITLE_ROWS = 40
# Enough rows to show what a column holds, and to show a date's order or a decimal mark.
_ROWS_FOR_CONTENT = 200
_ROWS_FOR_FORMATS = 20_000
# A few thousand rows. For fewer, parsing row by row is faster than DuckDB's query planning.
BULK_ABOVE_BYTES = 200_000

Row = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Header:
    """A table's header row, and what its columns hold."""

    separator: str
    line: int
    titles: Sequence[str]
    columns: dict[str, Column]
    side_by_side: SideBySide | None = None  # if each version has a column of its own
    sums: frozenset[totals.TotalKey] = frozenset()  # unlabelled totals and means

    @property
    def width(self) -> int:
        """The number of cells that a row should have."""
        return self.side_by_side.width if self.side_by_side else len(self.titles)


def find_header(source: Source) -> Header | None:
    """Find the row and separator that name the most known columns."""
    found = (
        header
        for separator, rows in top_rows(source.opening).items()
        for header in _possible_headers(rows, separator)
    )
    return max(found, key=_columns_used, default=None)


def _columns_used(header: Header) -> int:
    return len(header.side_by_side.used if header.side_by_side else header.columns)


def _possible_headers(rows: list[Row], separator: str) -> Iterator[Header]:
    above: Sequence[str] = []
    for (line, row), (_, below) in pairwise([*rows, (0, [])]):
        if 1 < len(row) <= limits.TABLE_COLUMNS and any(map(_may_be_a_heading, row)):
            columns = headings.columns_in(row)
            if headings.is_header(columns):
                yield Header(separator, line, row, columns)
            for titles in (row, by_version.merge_header_rows(above, row)):
                if versions := by_version.side_by_side(titles, below):
                    yield Header(separator, line, titles, versions.columns, versions)
        above = row[: limits.TABLE_COLUMNS]


@cached_ignoring_digits
def _may_be_a_heading(cell: str) -> bool:
    """A quick test, since every file of a folder is searched for a header."""
    return bool(headings.columns_in([cell])) or by_version.names_version(cell)


@lru_cache(maxsize=1)  # several readers ask about each file in turn
def top_rows(opening: str) -> dict[str, list[Row]]:
    """For each separator, the rows that may be a header."""
    found: dict[str, list[Row]] = {each: [] for each in ",;\t|" if each in opening}
    for separator, rows in found.items():
        with suppress(UnreadableError):  # the opening may end in the middle of a cell
            rows.extend(islice(_rows(_lines(opening), separator), _TITLE_ROWS))
    return found


def body(source: Source, header: Header) -> Iterator[Row]:
    """The non-empty rows below the header, each with the line that it starts on."""
    is_huge = source.path.stat().st_size > limits.FILE_BYTES
    return _below(header, source.lines() if is_huge else _lines(source.text))


def first_rows(source: Source, header: Header) -> Iterator[Row]:
    """Enough rows to detect the table's formats, without decoding all of a large file."""
    rows = _below(header, source.lines()) if _is_large(source) else body(source, header)
    return islice(rows, _ROWS_FOR_FORMATS)


def _is_large(source: Source) -> bool:
    return source.path.stat().st_size > BULK_ABOVE_BYTES


def _below(header: Header, lines: Iterable[str]) -> Iterator[Row]:
    rows = ((line, row) for line, row in _rows(lines, header.separator) if line > header.line)
    each_task = header.side_by_side.unfolded(rows) if header.side_by_side else rows
    if not header.sums:
        return each_task
    return (row for row in each_task if totals.key_of(row, header.columns) not in header.sums)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(_not_too_long(lines), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(
            f"it is not a readable table ({error}): is a quotation mark left open?", line
        ) from None


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".+\n?|\n", text))


def _not_too_long(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > limits.TABLE_LINE_CHARS:
            raise UnreadableError(
                f"the line is longer than the limit of {limits.TABLE_LINE_CHARS:,} characters",
                number,
            )
        yield line


def tasks(source: Source, header: Header, template: Task) -> Iterator[Task | Bulk | Problem]:
    """Read the table's tasks. `template` has the fields that no column gives."""
    source.refuse_above(limits.TABLE_BYTES, "a table")
    numbered = list(first_rows(source, header))
    _refuse_rows_with_tabs(header, numbered[:_ROWS_FOR_CONTENT])
    sample = [row for _, row in numbered]
    opening = [dict(enumerate(map(str.strip, row))) for row in sample[:_ROWS_FOR_CONTENT]]
    if header.side_by_side:
        columns = headings.mark_unknown_unit(header.columns, opening)
    else:
        columns = headings.disambiguate(header.columns, header.titles, opening)
    header = replace(header, columns=columns)
    yield from _columns_not_filled_down(header, opening)
    yield from _unused_columns(header)
    mark = _decimal_mark(source, header, sample)
    new_parser = partial(RowParser, columns, _calendar(source, header, sample), mark, template)
    if len(numbered) < _ROWS_FOR_FORMATS:  # nobody keeps a longer one by hand
        header = replace(header, sums=frozenset(totals.find_unlabelled(numbered, columns, mark)))
    for line in sorted({line for line, _ in header.sums}):
        yield Problem("skipped: a time here only sums up those above it, as a total or mean", line)
    if _is_large(source):
        from .bulk import csv_files, loader

        with suppress(loader.SecondHeaderError):
            layout = csv_files.CsvLayout(
                header.separator,
                header.line,
                header.width,
                is_padded=any(
                    pad in source.opening
                    for pad in (f" {header.separator}", f"{header.separator} ")
                ),
                is_rearranged=header.side_by_side is not None or bool(header.sums),
            )
            yield from csv_files.tasks(source, new_parser(), layout, _checked_rows(source, header))
            return
    # An open quotation mark spoils the whole table, so it is looked for before any row is read.
    deque(_checked_rows(source, header), maxlen=0)
    yield from new_parser().read(body(source, header), header.width)


def _refuse_rows_with_tabs(header: Header, rows: list[Row]) -> None:
    """Rows pasted from a page under a typed header would be split at their dates' commas."""
    for line, row in rows:
        text = "".join(row).strip()
        has_tabs = text.count("\t") >= max(1, len(header.titles) - 1) and "\n" not in text
        if has_tabs and len(row) < len(header.titles):
            raise UnreadableError(
                f"this row's cells are separated by tabs, and the header's by "
                f"'{header.separator}'. Use the same in both",
                line,
            )


def _columns_not_filled_down(header: Header, opening: FirstRows) -> Iterator[Problem]:
    """People write a value once, at the top of the rows that share it. We don't guess that."""
    for name in ("version", "gpu", "concurrency"):
        if column := header.columns.get(name):
            filled = [row[column.at] for row in opening if row.get(column.at)]
            none_repeats = len(filled) == len(set(filled))
            if none_repeats and 1 < len(filled) <= len(opening) / 2:
                yield Problem(
                    f"{quoted(column.heading.strip())} is empty, so unknown, in most rows. "
                    "If it repeats, fill it down"
                )


def _unused_columns(header: Header) -> Iterator[Problem]:
    used = {column.at for column in header.columns.values()}
    if header.side_by_side:
        used = header.side_by_side.used
    titles = [title.strip() for at, title in enumerate(header.titles) if at not in used]
    if unused := [repr(title[:40]) for title in titles if title]:
        yield UnusedColumns(f"columns not used: {', '.join(unused[:12])}")


def _cells(sample: list[Sequence[str]], header: Header, names: list[str]) -> set[str]:
    places = [header.columns[name].at for name in names]
    return {row[at] for at in places for row in sample if at < len(row)}


def _calendar(source: Source, header: Header, sample: list[Sequence[str]]) -> Calendar:
    calendar = source.options.calendar
    if calendar.order:
        return calendar
    dates = [name for name in header.columns if name in headings.DATES]
    return replace(calendar, order=order_shown(_cells(sample, header, dates)))


def _decimal_mark(source: Source, header: Header, sample: list[Sequence[str]]) -> str | None:
    numbers = _cells(sample, header, list(filter(headings.is_numeric, header.columns)))
    has_commas = any("," in cell for cell in numbers)
    # A spreadsheet that writes decimal commas does not separate its cells with commas.
    if header.separator == "," and not has_commas:
        return source.options.decimal or "."
    return source.options.decimal or values.decimal_mark(numbers)


def _checked_rows(source: Source, header: Header) -> Iterator[Row]:
    places = [column.at for column in header.columns.values()]
    for line, row in body(source, header):
        cells = (row[at] for at in places if at < len(row)) if "\n" in "".join(row) else ()
        if any("\n" in cell and header.separator in cell for cell in cells):
            raise UnreadableError(
                "a quotation mark is left open, and swallows the rows after it", line
            )
        yield line, row
