"""CSV and TSV, as people keep their times in a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ...errors import UnreadableError
from .. import headings, limits, sheet, values
from ..dates import order_shown
from ..observations import Found, Problem, Task
from ..site import phrases
from ..source import Source
from ..text import quoted

KIND = "table"

_TITLE_ROWS = 40


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    titles: list[str]
    columns: dict[str, headings.Column]


def recognises(source: Source) -> bool:
    return source.root_tag is None and find_header(source) is not None


def find_header(source: Source) -> Header | None:
    found = []
    for separator in ",;\t|":
        try:
            for line, row in islice(rows(source.opening, separator), _TITLE_ROWS):
                if 1 < len(row) <= limits.TABLE_COLUMNS and headings.is_header(
                    columns := headings.columns_in(row)
                ):
                    found.append(Header(separator, line, row, columns))
        except UnreadableError:
            continue
    return max(found, key=lambda header: len(header.columns), default=None)


def rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line that it starts on."""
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


def read(source: Source) -> Iterator[Found]:
    if header := find_header(source):
        host, assumed = source.owner()
        like = Task(source="table", host=host, host_assumed=assumed, project=source.options.project)
        yield from tasks(source, header, like)


def tasks(source: Source, header: Header, like: Task) -> Iterator[Task | Problem]:
    def body() -> Iterator[tuple[int, list[str]]]:
        return (
            (line, row) for line, row in rows(source.text, header.separator) if line > header.line
        )

    opening = [dict(enumerate(map(str.strip, row))) for _, row in islice(body(), 200)]
    columns = _by_content(header, opening)
    for name in ("version", "gpu", "concurrency"):
        filled = [
            cell for row in opening if name in columns and (cell := row.get(columns[name].at))
        ]
        if 1 < len(filled) == len(set(filled)) <= len(opening) / 2:
            heading = quoted(columns[name].heading.strip())
            yield Problem(
                f"{heading} is empty, so unknown, in most rows. If it repeats, fill it down"
            )
    used = {column.at for column in columns.values()}
    if unused := [
        repr(text.strip()[:40])
        for at, text in enumerate(header.titles)
        if at not in used and text.strip()
    ]:
        yield Problem(f"columns not used: {', '.join(unused[:12])}")

    def cells(places: list[int]) -> Iterator[str]:
        return (row[at] for _, row in islice(body(), 20_000) for at in places if at < len(row))

    calendar = source.options.calendar
    if calendar.order is None:
        calendar = replace(
            calendar,
            order=order_shown(cells([columns[n].at for n in headings.DATES if n in columns])),
        )
    numbers = [column.at for name, column in columns.items() if headings.is_numeric(name)]
    mark = source.options.decimal or values.decimal_mark(cells(numbers))
    if mark is None and header.separator == "," and not any("," in cell for cell in cells(numbers)):
        mark = "."
    for line, row in body():
        if any(
            "\n" in cell and header.separator in cell
            for cell in (row[at] for at in used if at < len(row))
        ):
            raise UnreadableError(
                "a quotation mark is left open, and swallows the rows after it", line
            )
    yield from sheet.Sheet(columns, calendar, mark, like).read(body(), len(header.titles))


def _by_content(header: Header, opening: list[dict[int, str]]) -> dict[str, headings.Column]:
    """Settle the headings that can mean two things."""
    columns = dict(header.columns)

    def cells(name: str) -> list[str]:
        return [row.get(columns[name].at, "") for row in opening]

    for at, heading in enumerate(header.titles):
        word = heading.strip().lower()
        if word in ("date", "day", "datum") and "finished_at" in columns:
            # The day and the time of day can have a column each.
            if re.fullmatch(r"(?i)\d\d?:\d\d(:\d\d)?( ?[ap]m)?", "".join(cells("finished_at")[:1])):
                columns["time"], columns["finished_at"] = (
                    columns["finished_at"],
                    headings.Column(at, heading),
                )
        elif word in ("result", "ergebnis"):
            said = [cell for row in opening if (cell := row.get(at))]
            if said and all(map(phrases.status, said)):
                columns.setdefault("outcome", headings.Column(at, heading))
    # "CPU" and "Device" can head a model's name as well as a number.
    for name, heading in (("cpu_s", "cpu"), ("gpu_index", "device")):
        is_vague = name in columns and columns[name].heading.strip().lower() == heading
        if is_vague and re.search(r"[A-Za-z]{3}.{0,80}\d", "".join(cells(name)[:1])):
            column = columns.pop(name)
            if name == "gpu_index":
                columns.setdefault("gpu", column)
    # "Task" and "Result" can head the kind of task, or how it ended.
    if {"name", "elapsed_s"} <= columns.keys() and "name" not in columns["name"].heading.lower():
        timed = {
            (name, time)
            for name, time in zip(cells("name"), cells("elapsed_s"), strict=True)
            if name and time
        }
        names = {name for name, _ in timed}
        if any(
            re.search(r"_\d\d?$|^\d+$", name) for name in names
        ):  # BOINC's names, or row numbers
            return columns
        if names and all(map(phrases.status, names)):
            columns.setdefault("outcome", columns.pop("name"))
        elif names and len(names) <= len(timed) / 2:
            columns.setdefault("app", columns.pop("name"))
    return columns
