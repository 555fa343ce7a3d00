"""Read a sheet that has a column of run times for each version, side by side."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

from ....errors import BadValueError
from ... import values
from ...text import cached_ignoring_digits
from .headings import DATES, Column, columns_in

Row = Sequence[str]

_VERSION = re.compile(r"(?i)(?<![\w.,])(?:v(?:er(?:sion)?)?\.? ?)?(\d{1,2}[.,]\d\d?)(?![\d.,])")
_NUMBERED = re.compile(r"(?i)(?<!\w)v(?:er(?:sion)?)?\.? ?(\d{3,4})(?!\w)")
_PLAN_CLASS = re.compile(r"(?i)\(?([\w-]*(?:cuda|opencl|nvidia|avx|sse|beta)[\w-]*)\)?")
_APP = re.compile(r"[A-Z]{2}[A-Za-z0-9_]*")
_FILLER = re.compile(r"(?i)\b(?:old|new|alt|neu|app|times?)\b")
_MEASURES = ("elapsed_s", "cpu_s", "credit")
# These describe a single task, but a row here holds several.
_OF_ONE_TASK = {
    "name", "site_id", "outcome", "validation", "exit_code", "version", *DATES, *_MEASURES,
}  # fmt: skip
# A heading such as 1.52 or 86.96 could itself be a run time, unless those below are far larger.
_MIN_TIME_UNDER_A_BARE_NUMBER, _MIN_TIMES_THE_BARE_NUMBER = 30, 10
# Anything longer is a sentence. The search for a plan class grows with the cube of the length.
_MAX_HEADING_CHARS = 120


@dataclass(frozen=True)
class _Heading:
    version: str
    app: str
    measure: str
    column: Column


@dataclass(frozen=True)
class SideBySide:
    """The layout of such a sheet. Each row is unpivoted into one row for each version."""

    columns: dict[str, Column]
    width: int  # of an unfolded row
    places: dict[tuple[str, str], dict[str, int]]  # by version and app, where each measure is

    def unfolded(self, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        """Yield a row for each version: the other cells, the measures, the version and the app."""
        own_width = self.width - 2 - len(_MEASURES)
        measured = {at for places in self.places.values() for at in places.values()}
        for line, row in rows:
            cells = [*row, *[""] * (own_width - len(row))]
            own = ["" if at in measured else cell for at, cell in enumerate(cells[:own_width])]
            for version_and_app, places in self.places.items():
                measures = [cells[places[name]] if name in places else "" for name in _MEASURES]
                if measures[0].strip().lower() not in values.MISSING:
                    yield line, [*own, *measures, *version_and_app, *cells[own_width:]]

    @property
    def used(self) -> set[int]:
        """The positions of the columns that are read."""
        own = {column.at for column in self.columns.values()}
        return own | {at for places in self.places.values() for at in places.values()}


def merge_header_rows(above: Row, header: Row) -> list[str]:
    """Combine two header rows. A merged cell's text is only in its first column."""
    headings, top = [], ""
    for cell, heading in zip_longest(above[: len(header)], header, fillvalue=""):
        top = cell.strip() or top
        headings.append(f"{top} {heading}" if _is_measure(heading) else heading)
    return headings


@cached_ignoring_digits
def _is_measure(heading: str) -> bool:
    return not columns_in([heading]).keys().isdisjoint(_MEASURES)


@cached_ignoring_digits
def names_version(heading: str) -> bool:
    """Whether this could head one version's column."""
    return _heading(0, heading) is not None


def side_by_side(header: Row, next_row: Row) -> SideBySide | None:
    """The layout, if this header has a column of run times for each of several versions."""
    if sum(map(names_version, header)) < 2:
        return None
    found = [heading for at, text in enumerate(header) if (heading := _heading(at, text))]
    times = [each for each in found if each.measure == "elapsed_s"]
    places: dict[tuple[str, str], dict[str, int]] = {(each.version, each.app): {} for each in times}
    if len(places) < max(2, len(times)) or not _are_above_times(times, next_row):
        return None
    units = {(each.measure, each.column.unit) for each in found}
    if len(units) > len(dict(units)):  # one version in minutes and another in hours
        return None

    taken = {each.column.at for each in found}
    others = columns_in(["" if at in taken else text for at, text in enumerate(header)])
    if "elapsed_s" in others:
        return None
    columns = {name: column for name, column in others.items() if name not in _OF_ONE_TASK}
    for each in found:
        # A column of CPU times may leave out the app and the plan class.
        fitting = [key for key in places if key[0].split()[0] == each.version]
        key = fitting[0] if len(fitting) == 1 else (each.version, each.app)
        if key in places:
            places[key][each.measure] = each.column.at
            at = len(header) + _MEASURES.index(each.measure)
            columns.setdefault(each.measure, replace(each.column, at=at))
    columns["version"] = Column(len(header) + len(_MEASURES), "version")
    columns.setdefault("app", Column(len(header) + len(_MEASURES) + 1, "app"))
    return SideBySide(columns, len(header) + len(_MEASURES) + 2, places)


def version_in(title: str) -> str:
    """The version that a sheet's title names, if it names nothing else but an app."""
    heading = _heading(0, title)
    is_a_date = re.fullmatch(r"0\d[.,]\d\d|\d\d[.,](?:0\d|1[0-2])", title.strip())
    return heading.version if heading and not is_a_date else ""


def _heading(at: int, text: str) -> _Heading | None:
    """Such as v1.52, 'BRP6 1.57 (cuda55)' or 'CPU time 1.52 [min]'."""
    spaced = re.sub(r"\s+", " ", text)  # a heading copied from a page has no-break spaces
    if len(spaced) > _MAX_HEADING_CHARS:
        return None
    number = _VERSION.search(spaced) or _NUMBERED.search(spaced)
    if not number:
        return None
    version, rest = number[1], spaced.replace(number[0], " ", 1)
    if plan_class := _PLAN_CLASS.search(rest):
        version, rest = f"{version} ({plan_class[1].lower()})", rest.replace(plan_class[0], " ")
    app = next((word for word in _APP.findall(rest) if not columns_in([word])), "")
    if measure := _measure(rest.replace(app, " ") if app else rest):
        return _Heading(version, app, measure[0], replace(measure[1], at=at, heading=text))
    return None


def _measure(words: str) -> tuple[str, Column] | None:
    """With no word for it, or only a unit, it is the run time."""
    words = re.sub(r"[()[\]]", " ", words)  # or any text at all could stand in brackets
    for heading in (words, _FILLER.sub(" ", words), f"run time {_FILLER.sub(' ', words)}"):
        for name, column in columns_in([heading.strip()]).items():
            if name in _MEASURES:
                return name, column
    return None


def _are_above_times(headings: list[_Heading], next_row: Row) -> bool:
    times = {
        each: _seconds(cell)
        for each in headings
        for cell in next_row[each.column.at : each.column.at + 1]
        if cell.strip().lower() not in values.MISSING
    }
    has_words = [bool(re.search(r"[A-Za-z]", each.column.heading)) for each in headings]
    if any(has_words):
        return any(times.values()) if times else all(has_words)
    return bool(times) and all(time >= _least_time_under(each) for each, time in times.items())


def _least_time_under(bare_number: _Heading) -> float:
    as_a_time = float(bare_number.version.replace(",", "."))
    return max(_MIN_TIME_UNDER_A_BARE_NUMBER, _MIN_TIMES_THE_BARE_NUMBER * as_a_time)


def _seconds(cell: str) -> float:
    """The longer of its readings, or 0 if it is no time."""
    readings = [0.0]
    for mark in ".,":
        with suppress(BadValueError):
            readings.append(values.duration(cell, mark))
    return max(readings)
