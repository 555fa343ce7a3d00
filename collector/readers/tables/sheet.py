"""Turning the rows of a table of tasks into observations."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from ....errors import BadValueError, UnreadableError
from ... import limits, values
from ...dates import AmbiguousDateError, Calendar, has_time_of_day
from ...observations import Problem, Task
from ...text import quoted
from . import fields
from .cells import parser_for
from .fields import Facts
from .headings import DATES, DERIVED, TYPES, Column, columns_in, is_header

# Filling in a column must not make a nameless row a new task. So a row with exact times is known
# by these alone, and any other by all but what people add later.
_IDENTIFYING = {"finished_at", "elapsed_s", "project", "app", "gpu", "gpu_index"}
_ADDED_LATER = {"credit"}

_SHOW_FAILURES = {"outcome", "validation", "exit_code", "error", "failed", "succeeded"}
_SHOW_A_TASK = {"elapsed_s", "cpu_s", "outcome", "exit_code", "validation"}
_SUMMED = {"elapsed_s", "cpu_s", "credit"}
_TOTALS = re.compile(
    r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|count|anzahl|average|avg|mean|mittelwert"
    r"|durchschnitt|median|min(?:imum)?|max(?:imum)?|std?\.? ?dev|sd)"
    r"\W*(?:(?<=[ (])(?:v?\d|n ?=|of |for ).*)?"
)
_MARKDOWN_RULE = re.compile(r":?-+:?")
# An export puts an apostrophe before text that a spreadsheet would run as a formula.
_QUOTED_FORMULA = re.compile(r"'+[-=+@\t\r]")


class Sheet:
    """Reads rows by the last header above them. A bad row is reported, and costs no other."""

    def __init__(
        self,
        columns: dict[str, Column],
        calendar: Calendar,
        mark: str | None,
        like: Task,
        formulas_quoted: bool = True,
    ) -> None:
        """`mark` is the decimal mark, if known. `like` has the fields that no column gives."""
        self._calendar = calendar
        self._mark = mark
        self._like = like
        self._formulas_quoted = formulas_quoted
        self._repeats: Counter[bytes] = Counter()
        # By project and name, the line and run time of the first row that had them.
        self._first_rows: dict[tuple[str | None, str | None], tuple[int, float | None]] = {}
        self._use(columns)

    def _use(self, columns: dict[str, Column]) -> None:
        self._columns = columns
        # An export has all those columns whatever its tasks came from, so only its own word counts.
        is_export = "finish_exact" in columns
        shows_failures = None if is_export else bool(columns.keys() & _SHOW_FAILURES)
        self._like = replace(self._like, failures_seen=shows_failures)
        # Most columns repeat a few values.
        self._parsers = {
            name: lru_cache(256)(parser_for(name, columns[name], self._calendar, self._mark))
            for name in columns.keys() - DERIVED
        }

    def read(
        self, rows: Iterable[tuple[int, Sequence[str]]], width: int
    ) -> Iterator[Task | Problem]:
        """`rows` come with their line numbers. `width` is the header's count of cells."""
        for count, (line, row) in enumerate(rows):
            if count > limits.TABLE_ROWS:
                raise UnreadableError(
                    f"it has more rows than the limit of {limits.TABLE_ROWS:,}", line
                )
            cells = self._filled_cells(row)
            if self._is_filler(cells):
                continue
            try:
                _check_shape(row, cells, width)
                task = self._task(cells)
            except (AmbiguousDateError, values.AmbiguousNumberError) as error:
                # The rows that did read may have been read the wrong way.
                raise UnreadableError(str(error), line) from None
            except BadValueError as error:
                if self._use_if_header(row):
                    width = len(row)
                else:
                    yield Problem(f"row skipped: {error}", line)
                continue
            if task.name and "name" in cells:
                yield from self._clash_of_names(task, line)
            yield task

    def _filled_cells(self, row: Sequence[str]) -> dict[str, str]:
        return {
            name: cell
            for name, column in self._columns.items()
            if column.at < len(row)
            and (cell := row[column.at].strip()).lower() not in values.MISSING
        }

    def _is_filler(self, cells: dict[str, str]) -> bool:
        """An empty row, the header again, or the rule under a Markdown table's header."""
        return all(
            cell == self._columns[name].heading.strip() or _MARKDOWN_RULE.fullmatch(cell)
            for name, cell in cells.items()
        )

    def _use_if_header(self, row: Sequence[str]) -> bool:
        """A second table may stand under the first."""
        if len(row) > limits.TABLE_COLUMNS:
            return False
        columns = columns_in(row)
        if not is_header(columns):
            return False
        self._use(columns)
        return True

    def _clash_of_names(self, task: Task, line: int) -> Iterator[Problem]:
        key = task.project, task.name
        earlier, elapsed = self._first_rows.setdefault(key, (line, task.elapsed_s))
        if elapsed != task.elapsed_s:
            name = quoted(task.name or "")
            yield Problem(f"{name} is on line {earlier} too; one name is one task", line)

    def _task(self, cells: dict[str, str]) -> Task:
        if "time" in cells and "finished_at" in cells and not has_time_of_day(cells["finished_at"]):
            cells["finished_at"] += f" {cells['time']}"
        facts = self._values(cells)
        self._check_is_task(facts)
        fields.settle(facts, cells)
        stated = {name: value for name, value in facts.items() if name in TYPES}
        task = Task(**(vars(self._like) | stated))
        if task.name is None and task.site_id is None:
            task.name = self._made_up_name(task, facts)
        return task

    def _values(self, cells: dict[str, str]) -> Facts:
        facts = {}
        for name, cell in cells.items():
            if name not in self._parsers:
                continue
            if cell[0] == "'" and self._formulas_quoted and _QUOTED_FORMULA.match(cell):
                cell = cell[1:]
            try:
                facts[name] = self._parsers[name](cell)
            except AmbiguousDateError:
                raise
            except BadValueError as error:
                heading = quoted(self._columns[name].heading.strip())
                raise type(error)(f"in column {heading}, {error}") from None
        return facts

    def _check_is_task(self, facts: Facts) -> None:
        if facts.keys() <= _SUMMED and self._columns.keys() & {"name", *DATES}:
            raise BadValueError("it has times but no name or date, as a total has")
        if len(facts) < 2 and not facts.keys() & _SHOW_A_TASK:
            raise BadValueError("it holds no task")

    def _made_up_name(self, task: Task, facts: Facts) -> str:
        """The same on every import of the sheet, so that its rows are not counted twice."""
        times = [facts.get("finished_at") or 0, facts.get("elapsed_s") or 0]
        is_exact = all(times) and any(time % 60 for time in times)
        kept = facts.keys() & _IDENTIFYING if is_exact else facts.keys() - _ADDED_LATER
        lasting = [(name, facts[name]) for name in sorted(kept)]
        named_host = None if task.host_assumed else task.host
        content = hashlib.sha256(repr((named_host, lasting)).encode()).digest()[:8]
        # Rows alike in everything are still separate tasks, so their count is part of the name.
        self._repeats[content] += 1
        return f"#{content.hex()}-{self._repeats[content]}"


def _check_shape(row: Sequence[str], cells: dict[str, str], width: int) -> None:
    if any(map(str.strip, row[width:])):
        raise BadValueError("it has more cells than the header: is a comma in a value unquoted?")
    first = next(filter(None, map(str.strip, row)))
    if _TOTALS.fullmatch(first) and cells.keys().isdisjoint(DATES):
        raise BadValueError(f"{quoted(first)} looks like a total, not a task")
