"""A table in a text file: finding its header, its separator, and how it writes
dates and numbers.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from ....errors import UnreadableError
from ... import limits, values
from ...dates import Calendar, order_shown
from ...observations import Problem, Task, UnusedColumns
from ...source import Source
from ...text import quoted
from . import headings, vague_headings
from .headings import Column
from .sheet import Sheet
from .vague_headings import Opening

# Titles and remarks may stand above the header, in up to this many rows.
_TITLE_ROWS = 40
# Enough rows to show what a column holds, and to show a date's order or a decimal mark.
_ROWS_FOR_CONTENT = 200
_ROWS_FOR_FORMATS = 20_000


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    titles: list[str]
    columns: dict[str, Column]


def find_header(source: Source) -> Header | None:
    """The row, and the separator, that name the most columns."""
    found: list[Header] = []
    for separator in ",;\t|":
        with suppress(UnreadableError):
            found.extend(_possible_headers(source.opening, separator))
    return max(found, key=lambda header: len(header.columns), default=None)


def _possible_headers(text: str, separator: str) -> Iterator[Header]:
    for line, row in islice(_rows(text, separator), _TITLE_ROWS):
        if 1 < len(row) <= limits.TABLE_COLUMNS:
            columns = headings.columns_in(row)
            if headings.is_header(columns):
                yield Header(separator, line, row, columns)


def body(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below the header that hold anything, each with the line that it starts on."""
    return ((line, row) for line, row in _rows(source.text, header.separator) if line > header.line)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(
            f"it is not a readable table ({error}): is a quotation mark left open?", line
        ) from None


def _lines(text: str) -> Iterator[str]:
    for number, line in enumerate(re.finditer(r".+\n?|\n", text), 1):
        if line.end() - line.start() > limits.TABLE_LINE_CHARS:
            raise UnreadableError(
                f"the line is longer than the limit of {limits.TABLE_LINE_CHARS:,} characters",
                number,
            )
        yield line[0]


def tasks(source: Source, header: Header, like: Task) -> Iterator[Task | Problem]:
    """`like` has the fields that no column gives."""
    first_rows = islice(body(source, header), _ROWS_FOR_CONTENT)
    opening = [dict(enumerate(map(str.strip, row))) for _, row in first_rows]
    columns = vague_headings.settled(header.columns, header.titles, opening)
    header = replace(header, columns=columns)
    yield from _columns_not_filled_down(header, opening)
    yield from _unused_columns(header)
    sheet = Sheet(columns, _calendar(source, header), _decimal_mark(source, header), like)
    _refuse_open_quotes(source, header)
    yield from sheet.read(body(source, header), len(header.titles))


def _columns_not_filled_down(header: Header, opening: Opening) -> Iterator[Problem]:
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
    titles = [title.strip() for at, title in enumerate(header.titles) if at not in used]
    if unused := [repr(title[:40]) for title in titles if title]:
        yield UnusedColumns(f"columns not used: {', '.join(unused[:12])}")


def _cells(source: Source, header: Header, names: list[str]) -> Iterator[str]:
    places = [header.columns[name].at for name in names]
    for _, row in islice(body(source, header), _ROWS_FOR_FORMATS):
        yield from (row[at] for at in places if at < len(row))


def _calendar(source: Source, header: Header) -> Calendar:
    calendar = source.options.calendar
    if calendar.order:
        return calendar
    dates = [name for name in header.columns if name in headings.DATES]
    return replace(calendar, order=order_shown(_cells(source, header, dates)))


def _decimal_mark(source: Source, header: Header) -> str | None:
    numbers = list(filter(headings.is_numeric, header.columns))
    if mark := source.options.decimal or values.decimal_mark(_cells(source, header, numbers)):
        return mark
    # A spreadsheet that writes decimal commas does not separate its cells with commas.
    if header.separator == "," and not any("," in cell for cell in _cells(source, header, numbers)):
        return "."
    return None


def _refuse_open_quotes(source: Source, header: Header) -> None:
    places = [column.at for column in header.columns.values()]
    for line, row in body(source, header):
        cells = (row[at] for at in places if at < len(row))
        if any("\n" in cell and header.separator in cell for cell in cells):
            raise UnreadableError(
                "a quotation mark is left open, and swallows the rows after it", line
            )
