"""Turning the cells of a table of tasks into observations."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC
from functools import lru_cache, partial
from typing import Any

from ..errors import BadValueError, UnreadableError
from . import limits, values
from .client.outcomes import outcome_of_exit
from .dates import AmbiguousDateError, Calendar, has_time_of_day
from .headings import DATES, DERIVED, TYPES, Column, columns_in, is_header
from .observations import Problem, Task
from .site import phrases
from .text import quoted

# Filling in a column must not make a nameless row a new task. With exact times, little else need tell rows apart.
_IDENTIFYING = {"finished_at", "elapsed_s", "project", "app", "gpu", "gpu_index"}
_ADDED_LATER = {"credit"}
_SHOW_FAILURES = {"outcome", "validation", "exit_code", "error", "failed", "succeeded"}
_TOTALS = re.compile(
    r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|count|anzahl|average|avg|mean|mittelwert|durchschnitt|median"
    r"|min(?:imum)?|max(?:imum)?|std?\.? ?dev|sd)\W*(?:(?<=[ (])(?:v?\d|n ?=|of |for ).*)?"
)


class Sheet:
    """Reads rows, by the last header above them. A row that can't be read is reported, and costs no other."""

    def __init__(
        self,
        columns: dict[str, Column],
        calendar: Calendar,
        mark: str | None,
        like: Task,
        formulas_quoted: bool = True,
    ) -> None:
        self._calendar, self._mark, self._like, self._formulas_quoted = (
            calendar,
            mark,
            like,
            formulas_quoted,
        )
        self._repeats: Counter[bytes] = Counter()
        self._lines: dict[tuple[str | None, str], tuple[int, float | None]] = {}
        self._use(columns)

    def _use(self, columns: dict[str, Column]) -> None:
        self._columns = columns
        # An export has all those columns whatever its tasks came from, so only its own word counts.
        is_export = "finish_exact" in columns
        shows_failures = None if is_export else bool(columns.keys() & _SHOW_FAILURES)
        self._like = replace(self._like, failures_seen=shows_failures)
        self._parsers = {
            name: lru_cache(256)(self._parser(name, self._mark))
            for name in columns.keys() - DERIVED
        }

    def _parser(self, name: str, mark: str | None) -> Callable[[str], Any]:
        if name in DATES:
            is_utc = "utc" in self._columns[name].heading.lower()
            return Calendar(UTC if is_utc else self._calendar.zone, self._calendar.order).read
        if name.endswith("_s"):
            return partial(values.duration, mark=mark, unit=self._columns[name].unit)
        if name == "credit":
            return lambda cell: None if cell.isalpha() else values.number(cell, mark)
        if TYPES.get(name) in (int, float):
            return partial(_amount, name, mark)
        return _PARSERS.get(name, _text)

    def read(
        self, rows: Iterable[tuple[int, Sequence[str]]], width: int
    ) -> Iterator[Task | Problem]:
        for count, (line, row) in enumerate(rows):
            if count > limits.TABLE_ROWS:
                raise UnreadableError(
                    f"it has more rows than the limit of {limits.TABLE_ROWS:,}", line
                )
            cells = {
                name: cell
                for name, column in self._columns.items()
                if column.at < len(row)
                and (cell := row[column.at].strip()).lower() not in values.MISSING
            }
            if all(
                cell in (self._columns[name].heading.strip(), *re.findall("^:?-+:?$", cell))
                for name, cell in cells.items()
            ):
                continue
            try:
                if any(cell.strip() for cell in row[width:]):
                    raise BadValueError(
                        "it has more cells than the header: is a comma in a value unquoted?"
                    )
                first = next(cell.strip() for cell in row if cell.strip())
                if _TOTALS.fullmatch(first) and not cells.keys() & set(DATES):
                    raise BadValueError(f"{quoted(first)} looks like a total, not a task")
                task = self._task(cells)
            except AmbiguousDateError as error:
                raise UnreadableError(str(error), line) from None
            except BadValueError as error:
                if "--decimal" in str(error):
                    raise UnreadableError(str(error), line) from None
                if len(row) <= limits.TABLE_COLUMNS and is_header(columns := columns_in(row)):
                    self._use(columns)
                    width = len(row)
                else:
                    yield Problem(f"row skipped: {error}", line)
                continue
            if task.name and "name" in cells:
                earlier, elapsed = self._lines.setdefault(
                    (task.project, task.name), (line, task.elapsed_s)
                )
                if elapsed != task.elapsed_s:
                    yield Problem(
                        f"{quoted(task.name)} is on line {earlier} too; one name is one task", line
                    )
            yield task

    def _task(self, cells: dict[str, str]) -> Task:
        if "time" in cells and "finished_at" in cells and not has_time_of_day(cells["finished_at"]):
            cells["finished_at"] += f" {cells['time']}"
        facts: dict[str, Any] = {}
        for name, cell in cells.items():
            try:
                if name in self._parsers:
                    # An export puts an apostrophe before text that a spreadsheet would run as a formula.
                    quoted_formula = (
                        cell[0] == "'" and self._formulas_quoted and re.match(r"'+[-=+@\t\r]", cell)
                    )
                    facts[name] = self._parsers[name](cell[1:] if quoted_formula else cell)
            except AmbiguousDateError:
                raise
            except BadValueError as error:
                raise BadValueError(
                    f"in column {quoted(self._columns[name].heading.strip())}, {error}"
                ) from None
        if not facts.keys() - {"elapsed_s", "cpu_s", "credit"} and self._columns.keys() & {
            "name",
            *DATES,
        }:
            raise BadValueError("it has times but no name or date, as a total has")
        if (
            not facts.keys() & {"elapsed_s", "cpu_s", "outcome", "exit_code", "validation"}
            and len(facts) < 2
        ):
            raise BadValueError("it holds no task")
        _heed_signs_of_failure(facts, cells.get("credit", ""))
        _untangle(facts, exact=has_time_of_day(cells.get("finished_at", "")))
        if "host" in facts:
            facts["host_assumed"] = False
        task = Task(
            **(vars(self._like) | {name: value for name, value in facts.items() if name in TYPES})
        )
        if task.name is None and task.site_id is None:
            # Rows alike in everything are still separate tasks, so their count is part of the name.
            named_host = None if task.host_assumed else task.host
            times = facts.get("finished_at"), facts.get("elapsed_s")
            is_exact = all(times) and any((time or 0) % 60 for time in times)
            kept = facts.keys() & _IDENTIFYING if is_exact else facts.keys() - _ADDED_LATER
            lasting = [(name, facts[name]) for name in sorted(kept)]
            content = hashlib.sha256(repr((named_host, lasting)).encode()).digest()[:8]
            self._repeats[content] += 1
            task.name = f"#{content.hex()}-{self._repeats[content]}"
        return task


def _heed_signs_of_failure(facts: dict[str, Any], credit: str) -> None:
    """Without a status, a row with a time is a success, unless another cell says otherwise."""
    failed, succeeded = facts.pop("failed", False), facts.pop("succeeded", True)
    if failed or not succeeded or (credit.isalpha() and phrases.status(credit) == ("error", None)):
        facts.setdefault("outcome", ("error", None))
    if "finish_exact" not in facts:  # an export states every outcome
        if "error" in facts and not _NO_ERROR.match(facts["error"]):
            facts.setdefault("outcome", ("error", None))
        if facts.get("exit_code") and facts.get("outcome") == ("success", None):
            del facts["outcome"]


def _untangle(facts: dict[str, Any], exact: bool) -> None:
    """Move what a cell says to the fields that it is about."""
    for name in ("outcome", "validation"):
        if isinstance(facts.get(name), tuple):
            outcome, validation = facts.pop(name)
            if name == "outcome" or validation or "outcome" not in facts:
                facts.setdefault("outcome", outcome)
            if validation:
                facts["validation"] = validation
    version, plan_class = facts.pop("version", (None, None))
    if version:
        facts["version"] = version
        facts |= {"plan_class": plan_class} if plan_class and "plan_class" not in facts else {}
    elif "app" in facts and "finish_exact" not in facts:  # not an export, whose names are exact
        facts |= phrases.application(facts.pop("app")) | facts
    if "link" in facts:
        generation, facts["pcie_width"] = facts.pop("link")
        facts |= {"pcie_gen": generation} if generation else {}
    if re.fullmatch(r"\d\d?", facts.get("gpu", "")):
        facts["gpu_index"] = int(facts.pop("gpu"))
    elif facts.get("gpu", "").lower() == "cpu":
        facts["resource"] = facts.pop("gpu").lower()
    if facts.get("name", "").isdecimal():  # a site's task id, or just the row's number
        number = facts.pop("name")
        facts["site_id" if len(number) > 5 else "row"] = number
    if not facts.get("site_id", "0").isdecimal() and not facts.keys() & {
        "name",
        "scheduler",
        "finish_exact",
    }:
        facts["name"] = facts.pop("site_id")  # Einstein@Home shows the name under Task ID
    if facts.get("name") == f"#{facts.get('site_id')}":
        del facts["name"]
    if "outcome" not in facts and (
        "exit_code" in facts or (facts.get("elapsed_s") and "finish_exact" not in facts)
    ):
        facts["outcome"] = outcome_of_exit(facts.get("exit_code", 0))
    if "finished_at" in facts and (
        not exact or facts.get("finish_exact", "").lower() in ("false", "0")
    ):
        facts["finished_by"] = facts.pop("finished_at")
    if facts.get("outcome") == "unfinished":
        facts.pop("finished_by", None)  # it is the deadline
    elif (
        facts.get("elapsed_s")
        and "started_at" in facts
        and not facts.keys() & {"finished_at", "finished_by"}
    ):
        facts["finished_by"] = facts["started_at"] + facts["elapsed_s"]
    if "concurrency" in facts and facts.get("concurrency_source") in ("estimated", "configured"):
        per_host = (
            facts.get("concurrency_per") == "host" and facts["concurrency_source"] == "estimated"
        )
        field = "concurrency_on_host" if per_host else f"{facts['concurrency_source']}_concurrency"
        facts[field] = facts.pop("concurrency")


def _text(cell: str) -> str:
    if len(cell) > 1000:
        raise BadValueError(f"{quoted(cell)} is longer than 1,000 characters")
    return cell


def _amount(name: str, mark: str | None, cell: str) -> float:
    if name == "exit_code" and (found := re.search(r"0x[0-9a-fA-F]{1,8}\b", cell)):
        return values.exit_code(int(found[0], 16))
    bare = re.sub(r"(?i)^(?:x|gen ?|#)| ?[x×]$", "", cell)
    value = values.number(bare, mark if name != "concurrency" or "," not in bare else ",")
    least, most = _RANGES.get(name, (0, 1e40 if TYPES[name] is float else 1e9))
    if not least <= value <= most or (TYPES[name] is int and value % 1):
        hint = (
            " (it is the number of tasks at a time, not gpu_usage)" if name == "concurrency" else ""
        )
        raise BadValueError(f"{quoted(cell)} is not a possible value{hint}")
    return values.exit_code(int(value)) if TYPES[name] is int else value


def _status(cell: str) -> tuple[str, str | None]:
    if not (known := phrases.status(cell)):
        raise BadValueError(
            f"{quoted(cell)} is not a known status: use success, error, aborted or unfinished"
        )
    return known


def _validation(cell: str) -> tuple[str, str | None]:
    return _status("valid" if cell.lower() in _YES else "invalid" if cell.lower() in _NO else cell)


def _ticked(outcome: str, cell: str) -> bool:
    """A cell under a heading such as Failed: yes, no, a count, or a status."""
    if cell.lower() in _YES | _NO:
        return cell.lower() in _YES
    if (number := values.real(cell)) is not None:
        return number > 0
    return _status(cell)[0] == outcome


def _yes_or_no(cell: str) -> bool:
    if cell.lower() not in _YES | _NO:
        raise BadValueError(f"{quoted(cell)} is neither true nor false")
    return cell.lower() in _YES


def _labels(cell: str) -> str:
    try:
        labels = json.loads(_text(cell))
    except (ValueError, RecursionError):
        labels = None
    if not isinstance(labels, dict) or not all(isinstance(value, str) for value in labels.values()):
        raise BadValueError(f'{quoted(cell)} is not a JSON object such as {{"power":"180W"}}')
    return json.dumps(labels, sort_keys=True, separators=(",", ":"))


def _resource(cell: str) -> str:
    return cell.lower() if cell.lower() in ("cpu", "nvidia", "amd", "intel", "apple") else "gpu"


_YES = {"yes", "y", "true", "x", "1", "ja", "wahr", "✓", "✔"}
_NO = {"no", "n", "false", "0", "nein", "falsch", "✗", "✘"}
_NO_ERROR = re.compile(
    r"(?i)(?:no|none|nein|keine?r?|ok|success\w*|false|0+|0x0+)\b|\d+[.,]\d+(?:e-\d+)?$"
)
_RANGES = {
    "concurrency": (0.9, 4096),
    "pcie_gen": (1, 7),
    "pcie_width": (1, 32),
    "exit_code": (-(2**31), 2**32),
}
_PARSERS: dict[str, Callable[[str], Any]] = {
    "version": lambda cell: values.version(_text(cell)),
    "link": values.link,
    "outcome": _status,
    "validation": _validation,
    "failed": partial(_ticked, "error"),
    "succeeded": partial(_ticked, "success"),
    "failures_seen": _yes_or_no,
    "labels": _labels,
    "resource": _resource,
}
