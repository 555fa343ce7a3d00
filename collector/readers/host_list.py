"""Read a sheet that lists each host's card, link, concurrency, watts and price."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...errors import BadValueError
from .. import limits, values
from ..observations import Found, ListedHost, Problem, SourceName, UnusedColumns
from ..source import Source
from ..text import quoted
from .summaries import setups, summary_headings
from .summaries.summary_headings import Columns
from .tables import delimited
from .tables.delimited import Header
from .tables.fields import FieldValues

KIND = "list of hosts"

_SETUP = ("app", "gpu", "driver", "link", "pcie_gen", "pcie_width", "concurrency")
_OF_THE_CARD = {*_SETUP, *setups.COST_COLUMNS} - {"app"}
# Any other known column, such as a run time, shows a table of results.
_HARMLESS = {
    "host", "owner", "name", "system", "os", "project", "version", "plan_class", "power_limit_w",
    "cpu_time", "finished_at",
}  # fmt: skip
# A Markdown table's rule or fence, or a row of totals.
_NO_HOST = re.compile(r"(?i)[-:`]+|totals?|sum|summe|gesamt|average|mean")
_MOST_BYTES = limits.MB


def recognises(source: Source) -> bool:
    """Whether a header names hosts and their cards' setup, and no result."""
    return source.root_tag is None and _header(source) is not None


def _header(source: Source) -> Header | None:
    for separator, rows in delimited.top_rows(source.opening).items():
        for line, titles in rows:
            if not 1 < len(titles) <= limits.TABLE_COLUMNS:
                continue
            columns = summary_headings.columns_in(titles)
            if columns.keys() & {"host", "owner", "name"} and columns.keys() & _OF_THE_CARD:
                return Header(separator, line, titles, columns) if _is_a_list(columns) else None
    return None


def _is_a_list(columns: Columns) -> bool:
    if not columns.keys() <= {*_OF_THE_CARD, *_HARMLESS, "app"}:
        return False
    has_times = "cpu_time" in columns and columns["cpu_time"].heading.strip().lower() != "cpu"
    is_of_tasks = "name" in columns and columns["name"].heading.strip().lower() != "name"
    # Beside a host or a date, Name is a task's.
    is_of_tasks |= "name" in columns and bool(columns.keys() & {"host", "finished_at"})
    return not (has_times or is_of_tasks)


def read(source: Source) -> Iterator[Found]:
    """Yield a ListedHost for each row."""
    source.refuse_above(_MOST_BYTES, "a list of hosts")
    if not (header := _header(source)):
        return
    columns = header.columns
    naming = [name for name in ("host", "owner", "name") if name in columns][:1]
    used = {columns[name].at for name in (*naming, *_OF_THE_CARD, "app") if name in columns}
    titles = [title.strip() for at, title in enumerate(header.titles) if at not in used]
    if unused := [repr(title[:40]) for title in titles if title]:
        yield UnusedColumns(f"columns not used: {', '.join(unused[:12])}")
    rows = [(line, _cells(row, columns), row) for line, row in delimited.body(source, header)]
    mark = source.options.decimal or values.decimal_mark(
        re.sub(r"[^\d.,]", "", cells.get(name, ""))
        for _, cells, _ in rows
        for name in setups.COST_COLUMNS
    )
    for problem in setups.mixed_currencies(cells.get("price", "") for _, cells, _ in rows):
        yield problem
        rows = [(line, cells | {"price": ""}, row) for line, cells, row in rows]
    saved_at = source.path.stat().st_mtime  # to the fraction, since the later list counts
    for line, cells, row in rows:
        host = cells[naming[0]]
        if _NO_HOST.fullmatch(host) and not cells.get("gpu", "").strip(":-"):
            continue
        try:
            _check(host, row, header)
            facts = _facts(cells, columns, mark)
        except BadValueError as error:
            yield Problem("row skipped: " + str(error), line)
        else:
            yield ListedHost(
                source=SourceName.TABLE, host=host, seen_at=saved_at, line=line, **facts
            )


def _cells(row: Sequence[str], columns: Columns) -> dict[str, str]:
    return {name: "".join(row[each.at : each.at + 1]).strip() for name, each in columns.items()}


def _check(host: str, row: Sequence[str], header: Header) -> None:
    if not host:
        raise BadValueError("it names no host. If the name repeats, fill it down")
    if len(host) > 200:
        raise BadValueError(f"{quoted(host)} is too long for a host's name")
    if any(map(str.strip, islice(row, header.width, None))):
        raise BadValueError("it has more cells than the header: is a comma in a value unquoted?")


def _facts(cells: dict[str, str], columns: Columns, mark: str | None) -> FieldValues:
    facts: FieldValues = {}
    for name in (name for name in (*_SETUP, *setups.COST_COLUMNS) if cells.get(name)):
        try:
            if name in setups.COST_COLUMNS:
                facts |= setups.parse_cost(name, cells[name], mark)
            elif name == "gpu":
                facts |= setups.card_and_link(cells[name])
            else:
                facts |= setups.parse_cell(name, cells[name])
        except BadValueError as error:
            raise BadValueError(
                f"in column {quoted(columns[name].heading)}, " + str(error)
            ) from None
    return {name: value for name, value in facts.items() if name in ListedHost.__annotations__}
