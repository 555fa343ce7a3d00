"""Parse the rows of a table of tasks into Task observations."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ....errors import BadValueError, UnreadableError
from ... import limits, values
from ...dates import AmbiguousDateError, Calendar, has_time_of_day
from ...observations import Problem, SourceName, Task
from ...repeated_hour import with_passes_resolved
from ...text import quoted
from . import fields, shared_files
from .cells import parser_for
from .fields import FieldValues, Sources
from .headings import CLOCKS, DATES, DERIVED, TYPES, Column, columns_in, is_header

# Filling in a column must not make a nameless row a new task. So a row with exact times is
# identified by these fields alone, and any other row by all except those that people add later.
_IDENTIFYING = {"finished_at", "elapsed_s", "project", "app", "gpu", "gpu_index"}
_ADDED_LATER = {"credit", "workunit"}

_SHOW_FAILURES = {"outcome", "validation", "exit_code", "error", "failed", "succeeded"}
_SHOW_A_TASK = {"elapsed_s", "cpu_s", "outcome", "exit_code", "validation"}
_SUMMED = {"elapsed_s", "cpu_s", "credit"}
TOTAL_WORDS = (
    r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|count|anzahl|average|avg|mean|mittelwert"
    r"|durchschnitt|median|min(?:imum)?|max(?:imum)?|std?\.? ?dev|sd"
    r"|speed-?up|gain|ratio|diff(?:erence|erenz)?|change|fa[ck]tor)"
)
_TOTALS = re.compile(rf"(?i){TOTAL_WORDS}\W*(?:(?<=[ (])(?:v?\d|n ?=|of |for ).*)?")
_MARKDOWN_RULE = re.compile(r":?-+:?")
# An export puts an apostrophe before text that a spreadsheet would run as a formula.
_QUOTED_FORMULA = re.compile(r"'+[-=+@\t\r]")


@dataclass(frozen=True)
class ParsedRow:
    """The task in one row, before a nameless one is given its generated name."""

    task: Task
    facts: FieldValues  # the fields that the row gave
    sources: Sources
    has_name_cell: bool

    @property
    def is_nameless(self) -> bool:
        """Whether the row gives neither a name nor a site's id."""
        return self.task.name is None and self.task.site_id is None

    def identity(self, text_for: Callable[[str, object], str] | None = None) -> str:
        """The text that is hashed for a nameless row's name. `text_for` replaces a value's repr.

        It must be the same in every release, or a sheet that is imported again would count twice.
        """
        show = text_for or (lambda _, value: repr(value))
        facts, task = self.facts, self.task
        times = [facts.get("finished_at") or 0, facts.get("elapsed_s") or 0]
        is_exact = all(times) and any(time % 60 for time in times)
        kept = facts.keys() & _IDENTIFYING if is_exact else facts.keys() - _ADDED_LATER
        pairs = ", ".join(f"({name!r}, {show(name, facts[name])})" for name in sorted(kept))
        return f"({show('host', None if task.host_assumed else task.host)}, [{pairs}])"


class RowParser:
    """Parses rows by the latest header above them. A bad row is reported and skipped."""

    # Rows that share a name, but differ in one of the others, are of separate tasks.
    SAME_TASK = ("name", "project", "host", "version", "finished_at", "finished_by")

    def __init__(
        self,
        columns: dict[str, Column],
        calendar: Calendar,
        mark: str | None,
        template: Task,
        formulas_quoted: bool = True,
    ) -> None:
        """`mark` is the decimal mark, if known. `template` has the fields that no column gives."""
        self.calendar = calendar
        self.mark = mark
        self._template = template
        self._formulas_quoted = formulas_quoted
        self._repeats: Counter[bytes] = Counter()
        # By a hash of SAME_TASK, the line and run time of the first row that had those.
        self._first_rows: dict[int, tuple[int, float | None]] = {}
        self._use(columns)

    def _use(self, columns: dict[str, Column]) -> None:
        self.columns = columns
        # An export always has these columns, so only its failures_seen column counts.
        is_export = "finish_exact" in columns
        shows_failures = None if is_export else bool(columns.keys() & _SHOW_FAILURES)
        self._template = replace(self._template, failures_seen=shows_failures)
        # Most columns repeat a few values.
        self._parsers = {
            name: lru_cache(256)(parser_for(name, columns[name], self.calendar, self.mark))
            for name in columns.keys() - DERIVED
        }

    def read(
        self, rows: Iterable[tuple[int, Sequence[str]]], width: int
    ) -> Iterator[Task | Problem]:
        """Parse rows, given with their line numbers. `width` is the header's number of cells."""
        return with_passes_resolved(self._read(rows, width))

    def _read(
        self, rows: Iterable[tuple[int, Sequence[str]]], width: int
    ) -> Iterator[Task | Problem]:
        for count, (line, row) in enumerate(rows):
            if count >= limits.TABLE_ROWS:
                raise too_many_rows(line)
            try:
                parsed = self.parse(row, width)
            except (AmbiguousDateError, values.AmbiguousNumberError) as error:
                # The rows that did read may have been read the wrong way.
                raise UnreadableError(str(error), line) from None
            except BadValueError as error:
                if self._use_if_header(row):
                    width = len(row)
                else:
                    yield Problem("row skipped: " + str(error), line)
                continue
            if parsed is None:
                continue
            if parsed.is_nameless:
                parsed.task.name = self._generated_name(parsed.identity())
            elif parsed.has_name_cell:
                yield from self._check_name_clash(parsed.task, line)
            yield parsed.task

    def parse(self, row: Sequence[str], width: int) -> ParsedRow | None:
        """Parse one row. Returns None for a filler, and raises BadValueError if it is no task."""
        cells = self._filled_cells(row)
        if self._is_filler(cells):
            return None
        _check_layout(row, cells, width)
        for date, clock in CLOCKS.items():
            if date in cells and clock in cells and not has_time_of_day(cells[date]):
                cells[date] += f" {cells[clock]}"
        facts = self._values(cells)
        self._check_is_task(facts)
        sources = fields.to_task_fields(facts, cells)
        stated = {name: value for name, value in facts.items() if name in TYPES}
        task = Task(**(vars(self._template) | stated))
        if task.source == SourceName.SHARED:
            task = shared_files.check_pseudonyms(task)
        return ParsedRow(task, facts, sources, has_name_cell=bool(task.name) and "name" in cells)

    def _filled_cells(self, row: Sequence[str]) -> dict[str, str]:
        return {
            name: cell
            for name, column in self.columns.items()
            if column.at < len(row)
            and (cell := row[column.at].strip()).lower() not in values.MISSING
        }

    def _is_filler(self, cells: dict[str, str]) -> bool:
        """An empty row, the header again, or the rule under a Markdown table's header."""
        return all(
            cell == self.columns[name].heading.strip() or _MARKDOWN_RULE.fullmatch(cell)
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

    def _check_name_clash(self, task: Task, line: int) -> Iterator[Problem]:
        run = hash(tuple(getattr(task, field) for field in self.SAME_TASK))
        earlier, elapsed = self._first_rows.setdefault(run, (line, task.elapsed_s))
        if elapsed != task.elapsed_s:
            yield name_clash(task.name or "", line, earlier)

    def _values(self, cells: dict[str, str]) -> FieldValues:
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
                heading = quoted(self.columns[name].heading.strip())
                raise type(error)(f"in column {heading}, " + str(error)) from None
        return facts

    def _check_is_task(self, facts: FieldValues) -> None:
        if facts.keys() <= _SUMMED and self.columns.keys() & {"name", *DATES}:
            raise BadValueError("it has times but no name or date, as a total has")
        if len(facts) < 2 and not facts.keys() & _SHOW_A_TASK:
            raise BadValueError("it holds no task")

    def _generated_name(self, identity: str) -> str:
        content = hashlib.sha256(identity.encode()).digest()[:8]
        # Identical rows are still separate tasks, so they are numbered.
        self._repeats[content] += 1
        return f"#{content.hex()}-{self._repeats[content]}"


def is_total_label(cell: str) -> bool:
    """Whether a cell is a label such as "Total" or "Average"."""
    return _TOTALS.fullmatch(cell.strip()) is not None


def too_many_rows(line: int | None = None) -> UnreadableError:
    """The error for a table over the row limit."""
    return UnreadableError(f"it has more rows than the limit of {limits.TABLE_ROWS:,}", line)


def name_clash(name: str, line: int, earlier: int) -> Problem:
    """The warning for two rows with one name and different run times."""
    return Problem(
        f"{quoted(name)} is on line {earlier} too; if BOINC named the task, the later row counts",
        line,
    )


def _check_layout(row: Sequence[str], cells: dict[str, str], width: int) -> None:
    if any(map(str.strip, row[width:])):
        raise BadValueError("it has more cells than the header: is a comma in a value unquoted?")
    first = next(filter(None, map(str.strip, row)))
    if is_total_label(first) and cells.keys().isdisjoint(DATES):
        raise BadValueError(f"{quoted(first)} looks like a total, not a task")
