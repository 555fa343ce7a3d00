"""What the tools' saved output has in common: a prompt or title above it, and
rows of figures with units.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...errors import BadValueError, UnreadableError
from .. import limits, values
from ..dates import AmbiguousDateError, order_shown
from ..source import Source
from ..text import numbered_lines, quoted

_TOP_LINES = 12
_NO_VALUE = re.compile(r"(?i)\[.*|err!|not .*|unknown.*|requested func.*|gpu .*|insufficient.*|-*")
_FORUM_MARK = re.compile(r"(?i)\s*(?:```|\[/?(?:code|pre)\]\s*$)")
_UNIT = re.compile(r"(?i) ?(?:%|W|[MG]i?B|MHz|°?C|x)$")


def top_lines(source: Source) -> list[str]:
    """The lines in which a tool's output must begin.

    A batch job that ran the tool is not the tool's output.
    """
    filled = (line for line in source.opening.replace("\0", "").split("\n") if line.strip(" \t,;"))
    lines = [line[: limits.LINE_CHARS].strip() for line in islice(filled, _TOP_LINES)]
    is_of_a_job = any(re.match(r"#\s+Job ID:|<stderr_txt>|<core_client", line) for line in lines)
    return [] if is_of_a_job else lines


def begins_with(source: Source, pattern: str) -> bool:
    return any(re.match(pattern, line[:400]) for line in top_lines(source))


def figure(cell: str | None, mark: str | None = None) -> float | None:
    """98.55 from '98.55 W'. None from the many ways in which tools say that they don't know."""
    text = (cell or "").strip()
    if text.lower() in values.MISSING or _NO_VALUE.fullmatch(text):
        return None
    return values.number(_UNIT.sub("", text), mark)


def separator_in(line: str) -> str:
    # A spreadsheet that writes decimal commas puts something else between the cells.
    return max(";\t|", key=line.count) if re.search(r"[;\t|]", line) else ","


def cells_of(line: str, separator: str) -> list[str]:
    try:
        cells = [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        return []
    return cells


def rows(source: Source, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Rows that hold something. A crash leaves a run of NULs where a line should have ended."""
    for number, line in numbered_lines(re.sub("\0+", "\x1e", source.text)):
        if number > limits.TABLE_ROWS:
            raise UnreadableError(
                f"it has more than the limit of {limits.TABLE_ROWS:,} rows: split it"
            )
        for part in line.split("\x1e"):
            if not _FORUM_MARK.match(part) and any(cells := cells_of(part, separator)):
                yield number, cells


def named_cells(headings: list[str], cells: list[str]) -> dict[str, str]:
    """Of two columns with one heading, the first counts."""
    wanted = max(at for at, heading in enumerate(headings, 1) if heading)
    if len(cells) < wanted or any(cells[len(headings) :]):
        raise BadValueError(
            f"the row has {len(cells)} cells, not {wanted}: {quoted(', '.join(cells))}"
        )
    return dict(reversed(list(zip(headings, cells, strict=False))))


class LogClock:
    """Reads a log's local times in their order, which settles the hour that repeats in autumn."""

    def __init__(self, source: Source) -> None:
        calendar = source.options.calendar
        days = re.findall(r"(?<![\d./-])\d\d?[./-]\d\d?[./-]\d{2,4}(?= )", source.text)
        self._calendar = replace(calendar, order=calendar.order or order_shown(set(days)))
        self._last = 0.0

    def read(self, text: str, line: int | None) -> float:
        try:
            self._last = self._calendar.read(text, not_before=self._last)
        except AmbiguousDateError as error:
            raise UnreadableError(str(error), line) from None
        return self._last
