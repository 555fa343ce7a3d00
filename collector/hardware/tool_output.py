"""Helpers for parsing the saved output of GPU tools: first lines, cells, numbers and times."""

import csv
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from ...errors import BadValueError, UnreadableError
from .. import limits, values
from ..dates import AmbiguousDateError, RepeatedTime, order_shown
from ..source import Source
from ..text import quoted

_TOP_LINES = 12
_NO_VALUE = re.compile(r"(?i)\[.*|err!|not .*|unknown.*|requested func.*|gpu .*|insufficient.*|-*")
_DAY = re.compile(r"(?<![\d./-])\d\d?[./-]\d\d?[./-]\d{2,4}(?=[ ,;\t])")
_UNIT = re.compile(r"(?i) ?(?:%|W|[MG]i?B|MHz|°?C|x)$")


def top_lines(source: Source) -> list[str]:
    """The first lines, where a tool's output must begin. Empty for a job that ran the tool."""
    return _top_lines(source.opening)


@lru_cache(maxsize=1)  # a dozen readers ask about each file in turn
def _top_lines(opening: str) -> list[str]:
    every = (found[0] for found in re.finditer(".+", opening.replace("\0", "")))
    filled = (line for line in every if line.strip(" \t,;"))
    lines = [line[: limits.LINE_CHARS].strip() for line in islice(filled, _TOP_LINES)]
    is_of_a_job = any(re.match(r"#\s+Job ID:|<stderr_txt>|<core_client", line) for line in lines)
    return [] if is_of_a_job else lines


def begins_with(source: Source, pattern: str) -> bool:
    """Whether one of the first lines matches the pattern."""
    matches = re.compile(pattern).match
    return any(matches(line[:400]) for line in top_lines(source))


def top_rows(source: Source) -> list[tuple[str, list[str]]]:
    """Each of the first lines, with its cells."""
    return _top_rows(source.opening)


@lru_cache(maxsize=1)
def _top_rows(opening: str) -> list[tuple[str, list[str]]]:
    return [(line, cells_of(line, separator_in(line))) for line in _top_lines(opening)]


def has_run_times(headings: list[str]) -> bool:
    """Whether a heading is a run time, which marks a table of tasks and not a sensor log."""
    return any(re.search("(?i)elapsed|run.?time", heading) for heading in headings)


def figure(cell: str | None, mark: str | None = None) -> float | None:
    """Parse 98.55 from '98.55 W'. None for the tools' many spellings of unknown."""
    text = (cell or "").strip()
    if text.lower() in values.MISSING or _NO_VALUE.fullmatch(text):
        return None
    return values.number(_UNIT.sub("", text), mark)


def celsius(fahrenheit: float | None) -> float | None:
    """Convert from Fahrenheit. Zero stays zero: a card without the sensor reports it."""
    return fahrenheit and round((fahrenheit - 32) / 1.8, 1)


def separator_in(line: str) -> str:
    """The cell separator that this line uses."""
    # A spreadsheet that writes decimal commas puts something else between the cells.
    return max(";\t|", key=line.count) if re.search(r"[;\t|]", line) else ","


def cells_of(line: str, separator: str) -> list[str]:
    """The stripped cells of a CSV line. Empty if it is malformed."""
    try:
        cells = [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        return []
    return cells


def named_cells(headings: list[str], cells: list[str]) -> dict[str, str]:
    """A row's cells by heading. Of two columns with one heading, the first counts."""
    wanted = max(at for at, heading in enumerate(headings, 1) if heading)
    if len(cells) < wanted or any(cells[len(headings) :]):
        raise BadValueError(
            f"the row has {len(cells)} cells, not {wanted}: {quoted(', '.join(cells))}"
        )
    return dict(reversed(list(zip(headings, cells, strict=False))))


class LogClock:
    """Reads a log's local times. A date that shows the order of day and month settles all."""

    def __init__(self, source: Source, texts: Callable[[], Iterable[str]] | None = None) -> None:
        """`texts` gives the file in pieces. It is read through only if a date is ambiguous."""
        self.calendar = source.options.calendar
        self._texts = texts or (lambda: [source.text])

    def read(self, text: str, line: int | None) -> float:
        """The Unix time for a date and time on this line of the log."""
        try:
            return self.calendar.read(text)
        except AmbiguousDateError as error:
            if self.calendar.order or not (order := self._order_shown()):
                raise UnreadableError(str(error), line) from None
            self.calendar = replace(self.calendar, order=order)
            return self.read(text, line)

    def read_if_sure(self, text: str) -> float | None:
        """The Unix time, or None if it is invalid, ambiguous or in a repeated hour."""
        try:
            at = self.calendar.read(text)
            return None if isinstance(at, RepeatedTime) else at
        except BadValueError:
            return None

    def _order_shown(self) -> str | None:
        return order_shown({day for text in self._texts() for day in _DAY.findall(text)})
