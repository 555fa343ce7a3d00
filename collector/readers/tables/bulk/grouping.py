"""Build the queries that parse each row's simple cells and assign it to a group."""

import math
from contextlib import suppress

from .....errors import BadValueError
from .....util.sql_files import sql_file
from .... import limits
from ....dates import Calendar, has_time_of_day
from ....sql import Connection, column, literal, put
from ..cells import calendar_for
from ..headings import DERIVED
from ..row_parser import TOTAL_WORDS, RowParser
from .simple_cells import SimpleColumn
from .table import CELL_END, EMPTY, TableSql

_MIDNIGHT, _LAST_SECOND = "00:00:00", "23:59:59"
_DAY_S = 86_400
# More than the days from 1990 to 2099, which are all that the calendar accepts.
_MAX_DAYS = 100_000


def cells_query(table: TableSql, parser: RowParser, simple: list[SimpleColumn]) -> str:
    """The query that creates the table `cells`: each row's simple values and group."""
    kept = [f"{each.value} AS {each.field}" for each in simple]
    kept += [f"{each.day} AS {each.field}_day" for each in simple if each.day]
    if not table.place:
        texts = ", ".join(cell.text for cell in table.cells)
        kept.append(f"concat_ws(chr({ord(CELL_END)}), {texts}) AS whole_row")

    # Derived columns are recomputed, so they are never read.
    fields = {each.field for each in simple} | DERIVED
    others = [table.cells[each.at] for field, each in parser.columns.items() if field not in fields]
    group_key = [cell.number or cell.text for cell in [*others, *table.cells[table.width :]]]
    filled = [cell for cell in table.cells if cell != EMPTY] or [EMPTY]
    dates = [f"{each.field} > 0" for each in simple if each.day]
    return sql_file(
        __file__,
        "cells",
        rows=table.rows,
        shared="".join(f", {each.shared}" for each in simple if each.shared),
        kept=", ".join(kept) or "NULL",
        line=table.line or "NULL",
        group_key=", ".join([*group_key, *map(_key_part, simple)]),
        first_cell=", ".join(f"nullif({cell.text}, '')" for cell in filled),
        total=literal(rf"(?i)^\s*{TOTAL_WORDS}(?:\W|$)"),
        has_a_date=" OR ".join(dates) or "false",
    )


def _key_part(simple: SimpleColumn) -> str:
    category = "0" if simple.day else simple.category  # a date's depends on its day
    return f"CASE WHEN {simple.field} IS NULL THEN hash({simple.text}) ELSE hash({category}) END"


def create_grouped_view(
    db: Connection, table: TableSql, parser: RowParser, simple: list[SimpleColumn]
) -> None:
    """Create the view `grouped`, which adds full timestamps and the final group to `cells`."""
    dates = [each for each in simple if each.day]
    for each in dates:
        _parse_days(db, each.field, calendar_for(parser.columns[each.field], parser.calendar))
    values = [f"c.{each.field}" for each in simple if not each.day] + list(
        map(_timestamp_columns, dates)
    )
    joins = (
        f"LEFT JOIN {each.field}_days ON {each.field}_days.day = {each.field}_day" for each in dates
    )
    db.execute(
        sql_file(
            __file__,
            "grouped",
            values="".join(f", {each}" for each in values),
            joins=" ".join(joins),
            date_categories="".join(f", {_date_category(each)}" for each in dates),
            first_line=table.first_line,
        )
    )


def _timestamp_columns(date: SimpleColumn) -> str:
    field = date.field
    moment = f"({field}_days.midnight * 1000000 + c.{field}) / 1e6"
    return f"""c.{field} IS NOT NULL AS {field}_was_simple,
        {field}_days.has_clock AS {field}_has_clock,
        CASE WHEN {moment} BETWEEN {limits.EARLIEST} AND {limits.LATEST - 1} THEN {moment} END
        AS {field}"""


def _date_category(date: SimpleColumn) -> str:
    """If a date's day could not be parsed, its row gets a group of its own."""
    return f"""CASE WHEN {date.field} IS NOT NULL THEN hash({date.category}, {date.field}_has_clock)
        WHEN {date.field}_was_simple THEN hash('a row by itself', place) END"""


def _parse_days(db: Connection, field: str, calendar: Calendar) -> None:
    """Create FIELD_days, with the midnight of each day to which a time of day can be added."""
    days = column(
        db, f"SELECT DISTINCT {field}_day FROM cells WHERE {field}_day > '' LIMIT {_MAX_DAYS}"
    )
    read = [("", 0, True)]  # a Unix time counts from 1970
    for day in days:
        with suppress(BadValueError):
            midnight = calendar.read(day)
            if _MIDNIGHT in day and _lasts_24_hours(day, midnight, calendar):
                read.append((day, round(midnight), True))
            elif not has_time_of_day(day):
                read.append((day, round(midnight), False))
    put(db, f"{field}_days", "day VARCHAR, midnight BIGINT, has_clock BOOLEAN", read)


def _lasts_24_hours(day: str, midnight: float, calendar: Calendar) -> bool:
    """False on a day when the clocks change."""
    # Some zones repeat the day's last hour.
    last_second = calendar.read(day.replace(_MIDNIGHT, _LAST_SECOND, 1), not_before=math.inf)
    return last_second - midnight == _DAY_S - 1
