"""The rows of a task list copied as text.

Browsers put tabs between cells, forums turn those into spaces, and mail puts each cell on a line. Headings and
the app's cell break over lines in all three. So a row is found by its two dates, and read outwards from them.
"""

import re
from collections.abc import Iterator

from .. import wording
from ..observations import Problem
from . import labels
from .identity import host_in_heading
from .tasks import DATE, NO_NUMBER, OVER, Entry, number_columns, number_in

_DATES = re.compile(rf"({DATE}|(?<!\S)---)\s{{1,40}}+({DATE}|---)(?!\S)")
_ONE_DATE = re.compile(rf"\s*+\S++\s++\d++\s.{{0,200}}?{DATE}")
_SPACED = rf"(?:{NO_NUMBER}|\d[\d.,'’\u202f\u2009]{{0,24}}+)"
_GROUPED = rf"(?:{NO_NUMBER}|\d(?:[\d.,'’\u202f\u2009]| (?=\d{{3}}\b)){{0,24}}+)"
_NEXT_LINE = r"[ \t]{0,40}+\n\s{0,40}+"
_TAB = r" {0,40}+\t {0,40}+"
_WORDS = r"\s{1,40}+(?P<status>[^\W\d][^\d\n]{1,120}?)"
_OLD_WORDS = rf"\s{{1,40}}+(?P<status>(?:{OVER})?[^\W\d]\D{{1,120}}?)"
_AFTER_DATES = [
    re.compile(
        rf"{_WORDS}(?P<numbers>(?:{_TAB}{_GROUPED}(?= *+(?:[\t\n]|$))){{3,4}})(?P<app>.{{0,400}})"
    ),
    re.compile(
        rf"{_OLD_WORDS}(?P<numbers>(?:{_NEXT_LINE}{_GROUPED}(?=[ \t]*+(?:\n|$))){{3}})"
        rf"(?:{_NEXT_LINE}|$)(?P<app>.{{0,400}})"
    ),
    re.compile(
        rf"{_WORDS}(?P<numbers>(?: {{1,40}}+{_SPACED}(?!\S)){{3}}(?: +[\d,]+\.\d\d(?!\S))?)(?P<app>.{{0,400}})"
    ),
]
_MORE_OF_APP = re.compile(
    rf"{_NEXT_LINE}((?:{wording.PLATFORM}|{wording.ANONYMOUS}.{{0,40}}))[ \t]*+(?=\n|$)", re.I
)
_LEADING_CELL = re.compile(r"\d{1,18}|\S{1,500}_\d{1,3}")
_NUMBERS = ("elapsed_s", "cpu_s", "claimed", "credit")


def has_rows(text: str) -> bool:
    """True if the first row stands under a list's headings, or starts as a list's rows do."""
    first = next(
        (found for found in _DATES.finditer(text) if found[1] != "---" and _after(text, found)),
        None,
    )
    if first is None:
        return False
    above = text[: first.start()]
    return header_in(above) is not None or all(
        cell.isdecimal() for cell in _leading_cells(above)[1:]
    )


def header_in(text: str) -> list[str] | None:
    """The columns of the last list that the text has the headings of."""
    found = list(
        re.finditer(
            rf"{labels.pattern('sent')}\s{{1,40}}+{labels.pattern('reported')}(?!\s*+[:\d-])", text
        )
    )
    if not found:
        return None
    at = found[-1].start()
    before = labels.mentioned(" ".join(text[max(0, at - 80) : at].split()[-2:]))
    return [*before[-1:], *labels.mentioned(text[at : at + 300])]


def entries_in(text: str) -> Iterator[Entry | Problem]:
    header: list[str] | None = None
    host: str | None = None
    done, line, counted = 0, 1, 0
    while dates := _DATES.search(text, done):
        line, counted = line + text.count("\n", counted, dates.start()), dates.start()
        above, done = text[done : dates.start()], dates.end()
        if len(above) > 12:  # several pages may have been pasted one after another
            header = header_in(above) or header
            host = host_in_heading(above) or host
            yield from _damaged_rows(above.rpartition("\n")[0], line - above.count("\n"))
        rest = _after(text, dates)
        if dates[1] == "---" and not (rest and wording.status(rest["status"])):
            continue
        if not rest:
            yield Problem(
                "the row is cut short: a status and three numbers should follow its dates", line
            )
            continue
        done = rest.end()
        says = {"reported": dates[2], "status": " ".join(rest["status"].split())}
        app = rest["app"].strip().partition("\t")[0]
        old = bool(re.match(OVER, says["status"])) or "server_state" in (header or ())
        if old:
            done = rest.end("numbers")
        elif more := _MORE_OF_APP.match(text, done):
            says["app"], done = f"{app} {more[1]}", more.end()
        else:
            says["app"] = app
        numbers = _numbers(rest["numbers"])
        if (
            rest.re is _AFTER_DATES[-1]
            and numbers[-1].isdecimal()
            and re.match(r" +\d+(?!\S)", rest["app"])
        ):
            yield Problem(
                "spaces stand both between its numbers and inside them. Save the page, or paste it with its tabs",
                line,
            )
            continue
        if len(numbers) == 4 and not app and numbers[-1] == "---":
            numbers.pop()  # that was the app's cell
        stated = [name for name in header or () if name in _NUMBERS]
        names = stated if len(stated) == len(numbers) else number_columns(len(numbers), old)
        says |= dict(zip(names, numbers, strict=True))
        yield Entry(
            line, ({"host": host} if host else {}) | says | _identity(_leading_cells(above), header)
        )
    yield from _damaged_rows(text[done:], text.count("\n", 0, done) + 1)


def _damaged_rows(between: str, first_line: int) -> Iterator[Problem]:
    """Rows that would be passed over in silence, for lack of their second date."""
    for number, line in enumerate(between.split("\n"), first_line):
        if _ONE_DATE.match(line):
            yield Problem("the row is cut short, or lacks one of its two dates", number)


def _after(text: str, dates: re.Match[str]) -> re.Match[str] | None:
    return next((found for form in _AFTER_DATES if (found := form.match(text, dates.end()))), None)


def _numbers(text: str) -> list[str]:
    cells = re.split(r"[\t\n]", text) if re.search(r"[\t\n]", text) else text.split(" ")
    return [cell.strip() for cell in cells if cell.strip()]


def _leading_cells(above: str) -> list[str]:
    """The cells before the first date: on its line, or each on a line above it."""
    *lines, own = above[-2000:].split("\n")
    cells = own.replace("|", " ").lstrip("> ").split()
    if len(cells) < 2 or own.startswith("\t"):
        for line in reversed([line.strip() for line in lines if line.strip()]):
            if (
                len(cells) >= 3
                or (cells and not cells[0].isdecimal())
                or not _LEADING_CELL.fullmatch(line)
            ):
                break
            cells.insert(0, line)
    return cells


def _identity(cells: list[str], header: list[str] | None) -> dict[str, str]:
    if not cells:
        return {}
    says = {"site_id" if cells[0].isdecimal() and number_in(cells[0]) else "name": cells[0]}
    # With no headings, a lone number after the task could be its workunit or its computer.
    if header[0] == "host" if header else len(cells) == 3 and cells[2].isdecimal():
        says["host"] = cells[-1] if len(cells) > 1 else ""
    return says
