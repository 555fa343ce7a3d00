"""SQL that parses ordinary names, numbers and dates. Any other cell is left to RowParser.

The usual case comes first in each CASE, since DuckDB is quickest when all rows take that branch.
"""

import re
from dataclasses import dataclass

from .... import limits, values
from ....sql import literal
from ..cells import LARGEST_AMOUNT
from ..fields import MAX_ROW_NUMBER_DIGITS
from ..headings import CLOCKS, DATES, TYPES, Column
from ..shared_files import PSEUDONYM
from .table import EMPTY, CellSql

# The other columns of text repeat a few values, which can go in the group's key.
_TEXTS = ("name", "site_id", "workunit", "host", "series", *CLOCKS.values())
_WITH_A_RANGE = ("concurrency",)

# With no quotation mark or backslash, so that its Python repr is just the text in quotes.
_TEXT = r"[A-Za-z0-9#](?:[ -&(-\[\]-~]*[!-&(-\[\]-~])?"
_NUMBER = {
    ".": r"(?:\d{1,15}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d{1,17})?(?:[eE][+-]?\d\d?)?",
    ",": r"(?:\d{1,15}|[1-9]\d{0,2}(?:\.\d{3}){1,4})(?:,\d{1,17})?",
    None: r"\d{1,15}",
}
_PLAIN_NUMBER = r"\d{1,15}(?:\.\d{1,17})?"
_CLOCK_DURATION = r"\d{1,4}:[0-5]\d:[0-5]\d(?:\.\d{1,9})?"
_TIME_OF_DAY = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?(?: ?[AP]M)?"
_ZONE = r"(?: ?(?:Z|UTC|[A-Z]{2,3}T)| ?[+-]\d\d(?::?\d\d)?)?"
_ISO_TIME = r"\d{4}-\d\d-\d\d[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?Z?"
_UNIX_TIME = r"\d{9,10}(?:\.\d{1,6})?"


@dataclass(frozen=True)
class SimpleColumn:
    """SQL for one column. `value` is NULL where the cell is not simple."""

    field: str
    text: str  # or the number, if the file holds one
    value: str
    category: str  # a number that separates values which RowParser treats differently
    day: str | None = None  # a date's text at midnight; `value` is microseconds after that
    shared: str | None = None  # a column that both of these use. DuckDB would compute it twice


def simple_columns(
    columns: dict[str, Column], cells: list[CellSql], mark: str | None
) -> list[SimpleColumn]:
    """The columns whose cells DuckDB can parse. `mark` is the decimal mark."""
    found = []
    for field, column in columns.items():
        cell = cells[column.at]
        if cell == EMPTY:
            continue
        if field in _TEXTS:
            # An export names a task that has only a number after that number.
            number = columns.get("site_id") if field == "name" else None
            stand_in = f"'#' || {cells[number.at].text}" if number else "NULL"
            found.append(_text(field, cell.text, column.heading, stand_in))
        elif field in DATES and cell.instant:
            value = f"epoch_us({cell.instant})"
            found.append(SimpleColumn(field, cell.text, value, _is_whole_minutes(field), "''"))
        elif field in DATES:
            time = columns.get(CLOCKS[field])
            found.append(_date(field, cell.text, cells[time.at].text if time else None))
        elif TYPES.get(field) is float and field not in _WITH_A_RANGE and column.unit:
            found.append(_number(field, cell, column.unit, mark))
    return found


def _matches(text: str, pattern: str) -> str:
    """Most cells of an export are empty, and regexes are slow. So those are ruled out first."""
    return f"({text} != '' AND regexp_full_match({text}, {literal(pattern)}))"


def _is_not_missing(text: str) -> str:
    words = _matches(text, f"(?i){'|'.join(map(re.escape, sorted(values.MISSING)))}")
    return f"(strlen({text}) > {max(map(len, values.MISSING))} OR NOT {words})"


def _text(field: str, text: str, heading: str, stand_in: str) -> SimpleColumn:
    value = f"""CASE WHEN strlen({text}) <= 1000 AND {text} != {literal(heading.strip())}
        AND {_matches(text, _TEXT)} AND {_is_not_missing(text)} THEN {text} END"""
    category = f"""CASE WHEN starts_with({field}, 'shared-') THEN {_matches(field, PSEUDONYM)}::INT
        WHEN {field} = {stand_in} THEN 4
        WHEN {field} >= ':' OR NOT {_matches(field, "[0-9]+")} THEN 0
        WHEN strlen({field}) > {MAX_ROW_NUMBER_DIGITS} THEN 2 ELSE 3 END"""
    return SimpleColumn(field, text, value, category)


def _number(field: str, cell: CellSql, unit: float, mark: str | None) -> SimpleColumn:
    is_duration, text = field.endswith("_s"), cell.text
    digits = (
        f"replace(replace({text}, '.', ''), ',', '.')"
        if mark == ","
        else f"replace({text}, ',', '')"
    )
    scale = f" * {unit!r}::DOUBLE" if is_duration and unit != 1 else ""
    # Most numbers have no separator to remove, and `replace` costs more than the rest.
    plain = _PLAIN_NUMBER if mark == "." else _NUMBER[None]
    value = f"CASE WHEN {_matches(text, plain)} THEN {text}::DOUBLE{scale}"
    value += f" WHEN {_matches(text, _NUMBER[mark])} THEN {digits}::DOUBLE{scale}"
    if is_duration:
        hours, minutes, seconds = (f"split_part({text}, ':', {at})::DOUBLE" for at in (1, 2, 3))
        value += f""" WHEN {_matches(text, _CLOCK_DURATION)}
            THEN ({hours} * 60 + {minutes}) * 60 + {seconds}"""
    value = f"{cell.number}{scale}" if cell.number else f"{value} END"
    most = limits.SECONDS if is_duration else LARGEST_AMOUNT
    # The error for a value out of range quotes it, so each such value gets its own group.
    category = f"""CASE WHEN {field} BETWEEN 0 AND {most} THEN ({field} > 0)::INT
        ELSE 4 + (hash({text}) >> 2)::BIGINT END"""
    if field == "elapsed_s":  # a nameless row is known by its times, if they are exact
        category += f" + 2 * {_is_whole_minutes(field)}"
    return SimpleColumn(field, cell.number or text, value, category)


def _date(field: str, text: str, time: str | None) -> SimpleColumn:
    """Split a date into its day, which Python parses once, and a time of day, parsed here."""
    if time:
        text = f"""CASE WHEN contains({text}, ':') OR {time} = '' THEN {text}
            ELSE {text} || ' ' || {time} END"""
    is_iso = f"cell_is_iso_{field}"
    has_clock = _matches(text, rf"[^:]*[ T]{_TIME_OF_DAY}{_ZONE}")
    has_no_clock = f"{text} != '' AND NOT contains({text}, ':')"
    clock = f"regexp_extract({text}, {literal(_TIME_OF_DAY)})"
    hour = f"split_part({clock}, ':', 1)::INT"
    half_days = f"""CASE WHEN {hour} > 12 OR NOT ends_with({clock}, 'M') THEN 0
        ELSE ends_with({clock}, 'PM')::INT - ({hour} = 12)::INT END"""
    value = f"""CASE WHEN {is_iso} THEN epoch_us(substr({text}, 12)::TIME)
        WHEN {has_clock} THEN epoch_us(rtrim({clock}, 'APM ')::TIME) + ({half_days}) * 43200000000
        WHEN {_matches(text, _UNIX_TIME)} THEN ({text}::DECIMAL(28, 6) * 1000000)::BIGINT
        WHEN {has_no_clock} THEN 0 END"""
    day = f"""CASE WHEN {is_iso} THEN substr({text}, 1, 11)
            || CASE WHEN ends_with({text}, 'Z') THEN '00:00:00Z' ELSE '00:00:00' END
        WHEN {has_clock} THEN regexp_replace({text}, {literal(_TIME_OF_DAY)}, '00:00:00')
        WHEN {_matches(text, _UNIX_TIME)} THEN ''
        WHEN {has_no_clock} THEN {text} END"""
    shared = f"{_matches(text, _ISO_TIME)} AS {is_iso}"
    return SimpleColumn(field, text, value, _is_whole_minutes(field), day, shared)


def _is_whole_minutes(seconds: str) -> str:
    """SQL for 1 or 0. The remainder of a large float takes 15 times as long."""
    return f"(floor({seconds} / 60) * 60 = {seconds})::INT"
