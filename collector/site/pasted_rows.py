"""Parse the rows of a task list that was copied as text.

Browsers put tabs between cells, forums turn those into spaces, and mail puts each cell on a line.
Headings and the app's cell break over lines in all three. So a row is found by its two dates, and
read outwards from them.
"""

import re
from collections.abc import Iterator

from ..observations import Problem
from ..stderr.prefilter import may_match
from . import labels, phrases
from .identity import host_in_heading
from .tasks import DATE, NO_NUMBER, OVER, TaskEntry, number_columns, number_in

_DATES = re.compile(rf"({DATE}|(?<!\S)---)\s{{1,40}}+({DATE}|---)(?!\S)")
_ONE_DATE = re.compile(rf"\s*+\S++\s++\d++\s.{{0,200}}?{DATE}")
_SPACED = rf"(?:{NO_NUMBER}|\d[\d.,'’\u202f\u2009]{{0,24}}+)"
_GROUPED = rf"(?:{NO_NUMBER}|\d(?:[\d.,'’\u202f\u2009]| (?=\d{{3}}\b)){{0,24}}+)"
_NEXT_LINE = r"[ \t]{0,40}+\n\s{0,40}+"
_TAB = r" {0,40}+\t {0,40}+"
_STATUS_SUFFIXES = rf"(?:\s{{0,4}}{phrases.STATUS_SUFFIX}[^\d\t\n]{{0,40}}?){{0,3}}"
_WORDS = rf"\s{{1,40}}+(?P<status>[^\W\d][^\d\n(\[]{{1,120}}?{_STATUS_SUFFIXES})"
_OLD_WORDS = rf"\s{{1,40}}+(?P<status>(?:{OVER})?[^\W\d][^\d(\[]{{1,120}}?{_STATUS_SUFFIXES})"
# Between tabs, a status can hold anything.
_CELL = r"\s{1,40}+(?P<status>[^\W\d][^\t\n]{1,120}+)"
# What follows a row's dates, in each of the three layouts: a status, numbers, and the app.
_AFTER_TABS = rf"(?P<numbers>(?:{_TAB}{_GROUPED}(?= *+(?:[\t\n]|$))){{3,4}})(?P<app>.{{0,400}})"
_WITH_TABS = re.compile(_WORDS + _AFTER_TABS)
_ANY_WITH_TABS = re.compile(_CELL + _AFTER_TABS)
_WITH_LINES = re.compile(
    rf"{_OLD_WORDS}(?P<numbers>(?:{_NEXT_LINE}{_GROUPED}(?=[ \t]*+(?:\n|$))){{3}})"
    rf"(?:{_NEXT_LINE}|$)(?P<app>.{{0,400}})"
)
_WITH_SPACES = re.compile(
    rf"{_WORDS}(?P<numbers>(?: {{1,40}}+{_SPACED}(?!\S)){{3}}(?: +[\d,]+\.\d\d(?!\S))?)"
    r"(?P<app>.{0,400})"
)
_MORE_OF_APP = re.compile(
    rf"{_NEXT_LINE}((?:{phrases.PLATFORM}|{phrases.ANONYMOUS}.{{0,40}}))[ \t]*+(?=\n|$)", re.I
)
_LEADING_CELL = re.compile(r"\d{1,18}|\S{1,500}_\d{1,3}")
_NUMBERS = ("elapsed_s", "cpu_s", "claimed", "credit")
# No heading fits in this much text between two rows, so it is not searched for one.
_TOO_SHORT_FOR_A_HEADING = 12
# The task, its workunit and its computer.
_MAX_LEADING_CELLS = 3

_CUT_SHORT = "the row is cut short: a status and three numbers should follow its dates"
_NUMBERS_RUN_TOGETHER = (
    "spaces stand both between its numbers and inside them. "
    "Save the page, or paste it with its tabs"
)


def has_rows(text: str) -> bool:
    """True if the first row stands under a list's headings, or starts as a list's rows do."""
    if not may_match(_DATES, text):
        return False
    for dates in _DATES.finditer(text):
        if dates[1] != "---" and _after(text, dates):
            above = text[: dates.start()]
            starts_with_ids = all(cell.isdecimal() for cell in _leading_cells(above)[1:])
            return starts_with_ids or header_in(above) is not None
    return False


def header_in(text: str) -> list[str] | None:
    """The columns of the last list that the text has the headings of."""
    sent, reported = labels.pattern("sent"), labels.pattern("reported")
    found = list(re.finditer(rf"{sent}\s{{1,40}}+{reported}(?!\s*+[:\d-])", text))
    if not found:
        return None
    at = found[-1].start()
    before = labels.mentioned(" ".join(text[max(0, at - 80) : at].split()[-2:]))
    return [*before[-1:], *labels.mentioned(text[at : at + 300])]


def entries_in(text: str) -> Iterator[TaskEntry | Problem]:
    """Yield each row, or a problem for a damaged one."""
    return _PasteParser(text).entries()


class _PasteParser:
    """Reads a text from the top. Several pages may have been pasted one after another."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._read_to = 0
        self._header: list[str] = []  # these two are from the latest heading
        self._host: str | None = None

    def entries(self) -> Iterator[TaskEntry | Problem]:
        text = self._text
        line, counted_to = 1, 0
        while dates := _DATES.search(text, self._read_to):
            line += text.count("\n", counted_to, dates.start())
            counted_to = dates.start()
            above = text[self._read_to : dates.start()]
            self._read_to = dates.end()
            if len(above) > _TOO_SHORT_FOR_A_HEADING:
                self._header = header_in(above) or self._header
                self._host = host_in_heading(above) or self._host
                yield from _damaged_rows(above.rpartition("\n")[0], line - above.count("\n"))
            if row := self._row(dates, above, line):
                yield row
        last_line = text.count("\n", 0, self._read_to) + 1
        yield from _damaged_rows(text[self._read_to :], last_line)

    def _row(self, dates: re.Match[str], above: str, line: int) -> TaskEntry | Problem | None:
        rest = _after(self._text, dates)
        # Dashes stand for other empty cells too. Only a known status shows that these were dates.
        if dates[1] == "---" and not (rest and phrases.status(rest["status"])):
            return None
        if not rest:
            return Problem(_CUT_SHORT, line)

        texts = {"reported": dates[2], "status": " ".join(rest["status"].split())}
        is_old_list = bool(re.match(OVER, texts["status"])) or "server_state" in self._header
        if is_old_list:  # it has no column for the app
            self._read_to = rest.end("numbers")
        else:
            texts["app"] = self._take_app(rest)
        if _numbers_run_together(rest):
            return Problem(_NUMBERS_RUN_TOGETHER, line)
        texts |= self._named_numbers(rest, is_old_list)
        if self._host:
            texts["host"] = self._host
        identity = _identity(_leading_cells(above), self._header)
        if identity.keys() & {"workunit", "host"}:
            texts["sent"] = dates[1]
        return TaskEntry(line, texts | identity)

    def _take_app(self, rest: re.Match[str]) -> str:
        """The app's cell, whose platform may stand on the next line."""
        self._read_to = rest.end()
        if more := _MORE_OF_APP.match(self._text, rest.end()):
            self._read_to = more.end()
            return f"{_app_cell(rest)} {more[1]}"
        return _app_cell(rest)

    def _named_numbers(self, rest: re.Match[str], is_old_list: bool) -> dict[str, str]:
        numbers = _numbers(rest["numbers"])
        if numbers[3:] == ["---"] and not _app_cell(rest):
            numbers.pop()  # that was the app's cell
        names = [name for name in self._header if name in _NUMBERS]
        if len(names) != len(numbers):
            names = number_columns(len(numbers), is_old_list)
        return dict(zip(names, numbers, strict=True))


def _app_cell(rest: re.Match[str]) -> str:
    return rest["app"].strip().partition("\t")[0]


def _numbers_run_together(rest: re.Match[str]) -> bool:
    """If spaces both group thousands and separate cells, digits spill into the app's cell."""
    if rest.re is not _WITH_SPACES:
        return False
    digits_follow = re.match(r" +\d+(?!\S)", rest["app"]) is not None
    return digits_follow and _numbers(rest["numbers"])[-1].isdecimal()


def _damaged_rows(between: str, first_line: int) -> Iterator[Problem]:
    """Rows that would be passed over in silence, for lack of their second date."""
    for number, line in enumerate(between.split("\n"), first_line):
        if _ONE_DATE.match(line):
            yield Problem("the row is cut short, or lacks one of its two dates", number)


def _after(text: str, dates: re.Match[str]) -> re.Match[str] | None:
    for layout in (_WITH_TABS, _ANY_WITH_TABS, _WITH_LINES, _WITH_SPACES):
        if found := layout.match(text, dates.end()):
            return found
    return None


def _numbers(text: str) -> list[str]:
    cells = re.split(r"[\t\n]", text) if re.search(r"[\t\n]", text) else text.split(" ")
    return [cell.strip() for cell in cells if cell.strip()]


def _leading_cells(above: str) -> list[str]:
    """The cells before the first date: on its line, or each on a line above it."""
    *lines, own = above[-2000:].split("\n")
    cells = own.replace("|", " ").lstrip("> ").split()
    if len(cells) >= 2 and not own.startswith("\t"):
        return cells
    for line in filter(None, map(str.strip, reversed(lines))):
        has_name = cells and not cells[0].isdecimal()  # a name is always a row's first cell
        if has_name or len(cells) >= _MAX_LEADING_CELLS or not _LEADING_CELL.fullmatch(line):
            break
        cells.insert(0, line)
    return cells


def _identity(cells: list[str], header: list[str]) -> dict[str, str]:
    if not cells:
        return {}
    task, *others = cells
    is_id = task.isdecimal() and number_in(task)
    texts = {"site_id" if is_id else "name": task}
    if _ends_with_host(others, header):
        texts["host"] = "".join(others[-1:])
        others = others[:-1]
    if len(others) == 1:
        texts["workunit"] = others[0]
    return texts


def _ends_with_host(after_task: list[str], header: list[str]) -> bool:
    if header:
        return header[0] == "host"
    # A lone number after the task could be its workunit or its computer.
    return len(after_task) == 2 and after_task[-1].isdecimal()
