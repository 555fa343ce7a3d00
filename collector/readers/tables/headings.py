"""Identify a table's columns by their headings, and by their cells if a heading is ambiguous."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import get_args

from ....data import table
from ....data.names import known_apps
from ... import values
from ...observations import Task
from ...site import phrases
from ...text import cached_ignoring_digits

DATES = ("finished_at", "finished_by", "started_at")
# For each date, the column that may hold its time of day.
CLOCKS = {"finished_at": "time", "finished_by": "report_time", "started_at": "start_time"}
WATTS = ("power_limit_w", "mean_power_w")
TYPES = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Task)}
_NOT_COLUMNS = {
    "site_workunit", "sent_at", "source", "seen_at", "site_host", "host_assumed", "stderr",
    "estimated_concurrency",
}  # fmt: skip
# Columns of the view that only qualify others, or that are recomputed.
_QUALIFIERS = {"concurrency_source", "concurrency_per", "finish_exact"}
DERIVED = {
    "pci_address", "concurrency_others", "unlogged_share", "cards_assumed", "crunchbench_share",
    "time_source", "version_source", "gpu_source", "is_shared", "sent_at",
}  # fmt: skip
_UNITS: dict[str, float] = {
    **values.SECONDS_IN,
    "ms": 0.001,
    "msec": 0.001,
    "milliseconds": 0.001,
    "mn": 60,
    "heures": 3600,
}
_UNIT_AT_END = re.compile(rf"( in)? ({'|'.join(_UNITS)}|utc|h+ mm ss)$")

# A table's first rows, each with its cells by their places.
FirstRows = list[dict[int, str]]

_CLOCK_TIME = re.compile(r"(?i)\d\d?:\d\d(:\d\d)?( ?[ap]\.?m\.?)?")
_DAY = re.compile(r"date|datum|\bday\b")
_TIME_OF_DAY = re.compile(r"time(?: of day)?|(?:uhr)?zeit")
_MODEL_NAME = re.compile(r"[A-Za-z]{3}.{0,80}\d")
_TASK_NAME_OR_ROW_NUMBER = re.compile(r"_\d\d?$|^\d+$")
_IS_AN_ID = re.compile(r"(?i)id\W*$")
_COPY_NUMBER = re.compile(r"_\d$")
# With fewer different names than this share of its run times, a table has reruns of workunits.
_RERUNS = 0.75
_BARE_NUMBER = re.compile(r"[\d.,]+")
# Hardly a task succeeds in under a second, or takes ten days.
_UNDER_TEN = re.compile(r"\d?(?:[.,]\d+)?")
_PART_OF_A_DAY = re.compile(r"0?[.,]0*[1-9]\d*|\d[.,]\d{5,}")


@dataclass(frozen=True)
class Column:
    """A column's position, heading and unit of time."""

    at: int
    heading: str
    unit: float = 1  # seconds for each unit of a bare number; 0 if unknown


def plain_words(heading: str) -> str:
    """Return a heading's words, without punctuation and with single spaces."""
    return " ".join(re.sub(r"[\W_]+", " ", heading).split())


@cache
def _headings() -> dict[str, tuple[int, str]]:
    """Each known heading's rank and field. Where two name one field, the lower rank wins."""
    own = (
        *(TYPES.keys() - _NOT_COLUMNS),
        *_QUALIFIERS,
        *DERIVED,
        *(row["column"] for row in table("columns")),
    )
    known = {
        heading: (rank, row["column"])
        for row in table("columns")
        for rank, heading in enumerate(row["headings"].split("|"), 1)
    }
    return known | {plain_words(name): (0, name) for name in own}


def columns_in(header: Sequence[str]) -> dict[str, Column]:
    """The columns that these headings name, by field."""
    ranked, bare_units = [], []
    for at, heading in enumerate(header):
        text = heading[:80].lower()
        if known := _known(text):
            rank, name = known
            ranked.append((rank, at, name, Column(at, heading, _unit(text))))
        elif unit := _unit_heading(text):
            bare_units.append(Column(at, heading, unit))

    columns: dict[str, Column] = {}
    for _, _, name, column in sorted(ranked):
        columns.setdefault(name, column)
    if "workunit" in columns and not _IS_AN_ID.search(columns["workunit"].heading):
        columns.setdefault("name", columns["workunit"])  # volunteers say "workunit" for a task too
    if "time" in columns and "elapsed_s" not in columns:
        columns["elapsed_s"] = columns.pop("time")
    if len(bare_units) == 1:  # with several, each holds only a part of the time
        columns.setdefault("elapsed_s", bare_units[0])
    return columns


def _before_brackets(text: str) -> str:
    return plain_words(re.sub(r"[(\[].*", "", text))


@cached_ignoring_digits
def _known(text: str) -> tuple[int, str] | None:
    """The heading is tried whole, then without its brackets, then without its unit."""
    bare = _before_brackets(text)
    for spelling in (plain_words(text), bare, _UNIT_AT_END.sub("", bare)):
        if known := _headings().get(spelling):
            # "CPU %" is a load, and "GPU (°C)" a temperature.
            # A power limit in per cent is of a figure that we don't know.
            is_a_sensor = known[1] in ("cpu_s", "gpu", *WATTS) and re.search("[%°]", text)
            return None if is_a_sensor else known
    return None


def _unit(text: str) -> float:
    if ":" in text.rstrip(": "):  # h:mm:ss is a format
        return 1
    after_first_word = plain_words(text).split()[1:]
    return next((_UNITS[word] for word in reversed(after_first_word) if word in _UNITS), 1)


def _names_unit(column: Column) -> bool:
    return column.unit != 1 or not _UNITS.keys().isdisjoint(
        plain_words(column.heading.lower()).split()
    )


@cached_ignoring_digits
def _unit_heading(text: str) -> int | None:
    """A heading such as Hours or Minuten. A singular may be a part of a date, and Days an age."""
    word = _before_brackets(text)
    unit = values.SECONDS_IN.get(word)
    is_plural = len(word) > 3 and word.endswith(("s", "n"))
    return unit if is_plural and unit and unit <= 3600 else None


def is_header(columns: dict[str, Column]) -> bool:
    """Whether there are enough known columns for a header. One or two words occur in any text."""
    known = len({column.at for column in columns.values()})
    return known >= 2 if "elapsed_s" in columns else "name" in columns and known >= 3


def is_numeric(name: str) -> bool:
    """Whether the field holds a decimal number."""
    return TYPES.get(name) is float and name not in DATES


def disambiguate(
    columns: dict[str, Column], titles: Sequence[str], opening: FirstRows
) -> dict[str, Column]:
    """Correct the columns whose heading has two meanings, using the first rows' cells."""
    columns = dict(columns)
    _pair_days_with_times(columns, titles, opening)
    for at, heading in enumerate(titles):
        if heading.strip().lower() in ("result", "ergebnis"):
            _resolve_result_column(columns, Column(at, heading), opening)
    if _holds_models(columns.get("cpu_s"), "cpu", opening):
        del columns["cpu_s"]
    if _holds_models(columns.get("gpu_index"), "device", opening):
        columns.setdefault("gpu", columns.pop("gpu_index"))
    if "workunit" in columns and columns["workunit"] == columns.get("name"):
        _resolve_workunit_column(columns, opening)
    elif {"name", "elapsed_s"} <= columns.keys() and "name" not in columns["name"].heading.lower():
        _resolve_name_column(columns, opening)
    return mark_unknown_unit(columns, opening)


def mark_unknown_unit(columns: dict[str, Column], opening: FirstRows) -> dict[str, Column]:
    """Set the run time's unit to unknown if its cells look like fractions of a day.

    A spreadsheet stores 4:54:10 as 0.204282, and saves it so from an unformatted cell.
    """
    elapsed = columns.get("elapsed_s")
    if elapsed is None or _names_unit(elapsed):
        return columns
    numbers = [cell for cell in _cells(elapsed, opening) if _BARE_NUMBER.fullmatch(cell)]
    if all(map(_UNDER_TEN.fullmatch, numbers)) and any(map(_PART_OF_A_DAY.fullmatch, numbers)):
        return columns | {"elapsed_s": replace(elapsed, unit=0)}
    return columns


def _cells(column: Column, opening: FirstRows) -> list[str]:
    return [row.get(column.at, "") for row in opening]


def _first_cell(column: Column, opening: FirstRows) -> str:
    return "".join(_cells(column, opening[:1]))


def _pair_days_with_times(
    columns: dict[str, Column], titles: Sequence[str], opening: FirstRows
) -> None:
    """A day and its time can have a column each, as End Date and End Time, or Date and Finished."""
    durations = {columns[name].at for name in ("elapsed_s", "cpu_s") if name in columns}
    days: dict[str | None, Column] = {}
    clocks: dict[str | None, Column] = {}
    for at, title in enumerate(titles):
        column, heading = Column(at, title), title[:80].lower()
        cell = next(filter(None, _cells(column, opening)), "")
        if _CLOCK_TIME.fullmatch(cell):
            if at not in durations:
                clocks.setdefault(_moment_named(_TIME_OF_DAY.sub(" ", heading)), column)
        elif cell and _DAY.search(heading) and not _TIME_OF_DAY.search(heading):
            days.setdefault(_moment_named(_DAY.sub(" ", heading)), column)
    for name, clock in CLOCKS.items():
        if name in days and name in clocks:
            columns[name], columns[clock] = days[name], clocks[name]
        elif name == "started_at" and name in clocks and "finished_at" in columns:
            columns.pop(name, None)  # its day may be the finish's, or the one before


def _moment_named(words: str) -> str | None:
    """The date column that a heading names, given without its word for a date or a time."""
    words = re.sub(r"[(\[].*", "", words).strip(" _-")
    named = columns_in([words, f"{words} time", f"{words} date"])
    return next((name for name in CLOCKS if name in named), None)


def _resolve_result_column(columns: dict[str, Column], result: Column, opening: FirstRows) -> None:
    """To BOINC a result is a task, and to most people it is how the task ended."""
    said = list(filter(None, _cells(result, opening)))
    if said and all(map(phrases.status, said)):
        columns.setdefault("outcome", result)


def _holds_models(column: Column | None, heading: str, opening: FirstRows) -> bool:
    """The words CPU and Device can head a model's name as well as a number."""
    if column is None or column.heading.strip().lower() != heading:
        return False
    return _MODEL_NAME.search(_first_cell(column, opening)) is not None


def _timed_names(columns: dict[str, Column], opening: FirstRows) -> set[tuple[str, str]]:
    """The different pairs of a name and a run time."""
    times = _cells(columns.get("elapsed_s", columns["name"]), opening)
    return set(filter(all, zip(_cells(columns["name"], opening), times, strict=True)))


def _resolve_workunit_column(columns: dict[str, Column], opening: FirstRows) -> None:
    """With no other name, WU can head a workunit that was run again, a task, or its app."""
    names = {name for name, _ in _timed_names(columns, opening)}
    if names and all(name.lower() in known_apps() for name in names):
        columns.setdefault("app", columns.pop("name"))
        del columns["workunit"]
    elif _has_reruns(columns, opening):
        del columns["name"]
    elif all(map(_COPY_NUMBER.search, names)):
        del columns["workunit"]  # a task's name gives its workunit


def _has_reruns(columns: dict[str, Column], opening: FirstRows) -> bool:
    """Whether computers repeat their own workunits. A wingman's name still matches its job log."""
    name = columns["name"]
    cells = (_cells(columns.get(each, name), opening) for each in ("host", "name", "elapsed_s"))
    runs = {run for run in zip(*cells, strict=True) if all(run[1:])}
    return len({run[:2] for run in runs}) < _RERUNS * len(runs)


def _resolve_name_column(columns: dict[str, Column], opening: FirstRows) -> None:
    """The words Task and Result can head the kind of task, or how it ended."""
    timed = _timed_names(columns, opening)
    names = {name for name, _ in timed}
    if not names or any(map(_TASK_NAME_OR_ROW_NUMBER.search, names)):
        return
    if all(map(phrases.status, names)):
        columns.setdefault("outcome", columns.pop("name"))
    elif len(names) <= len(timed) / 2:  # each stands for several tasks
        columns.setdefault("app", columns.pop("name"))
