"""From what a page says of a task, in its own words, to an observation."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...errors import BadValueError
from .. import values, wording
from ..client.outcomes import outcome_of_exit
from ..dates import Calendar
from ..observations import Problem, Task
from ..text import quoted

DATE = (
    r"(?<![\d:.])\d{1,2}\.? [^\W\d]{3,9}\.? \d{4},?(?: \|)? \d{1,2}:\d\d:\d\d"
    r"(?: (?:(?i:UTC)|[A-Z]{1,4}T|MSK|MES?Z|[+-]\d\d(?::?\d\d)?)\b)?"
)
NO_NUMBER = r"(?:-{1,3}|[–—]-?|(?i:pending|ausstehend))"
OVER = r"(?i:over|abgeschlossen)\s+"
_NUMBERS = ("elapsed_s", "cpu_s", "credit")
_MOST_CREDIT = 1e12


@dataclass
class Entry:
    """A row of a list, or a task's own page. The keys are the fields of site_labels.csv, and site_id."""

    line: int | None
    says: dict[str, str] = field(default_factory=dict)
    stderr: str | None = None


def number_columns(count: int, old: bool) -> list[str]:
    """What the numbers after the status are, where no heading says. The oldest lists have no run time."""
    if count > 3:
        return ["elapsed_s", "cpu_s", "claimed", "credit"]
    return ["cpu_s", "claimed", "credit"] if old else list(_NUMBERS)


def number_in(text: str | None) -> str | None:
    """The id that a cell holds, if it holds one."""
    found = re.fullmatch(r"(?:ID:? ?|#)?([1-9][0-9]{0,17})(?: .*)?", text or "")
    return found[1] if found else None


def tasks_of(entries: list[Entry], source: str, calendar: Calendar) -> Iterator[Task | Problem]:
    """Tasks with their site's host number, but no host or project yet."""
    mark = values.decimal_mark(entry.says.get(name, "") for entry in entries for name in _NUMBERS)
    for entry in entries:
        try:
            task = _task(entry, source, mark, calendar)
        except BadValueError as error:
            yield Problem(str(error), entry.line)
            continue
        # A workunit lists copies that have gone to no computer.
        if task.site_host or task.finished_by or task.elapsed_s or "host" not in entry.says:
            yield task


def _task(entry: Entry, source: str, mark: str | None, calendar: Calendar) -> Task:
    says = entry.says
    words = _status_words(says)
    if not (status := wording.status(words)):
        raise BadValueError(
            f"{quoted(words)} is not a known status. Set the site's language to English or German, and save it again"
        )
    task = Task(
        source=source,
        site_id=says.get("site_id"),
        site_host=number_in(says.get("host")),
        stderr=entry.stderr,
    )
    task.outcome, task.validation = status
    task.name = says.get("name")
    if len(task.name or "") > 1000:
        raise BadValueError(f"{quoted(says['name'])} is longer than 1,000 characters")
    if not task.name and not task.site_id:
        task.name = f"#row-{hashlib.sha256(repr(sorted(says.items())).encode()).hexdigest()[:12]}"
    app = wording.application(says.get("app", ""))
    task.app, task.version, task.plan_class, task.resource = map(
        app.get, ("app", "version", "plan_class", "resource")
    )
    if not wording.was_reported(words):
        return task
    if re.search(r"\d", reported := says.get("reported", "")) and not re.match(
        r"(?:1 Jan 1970|31 Dec 1969)", reported
    ):
        task.finished_by = calendar.read(reported)
    # A task that never ran shows zeros.
    task.elapsed_s = _seconds(says.get("elapsed_s"), mark) or None
    cpu_s = _seconds(says.get("cpu_s"), mark)
    task.cpu_s = cpu_s if task.elapsed_s else cpu_s or None
    _add_credit(task, says.get("credit"), mark)
    if code := re.match(r"-?\d{1,10}\b", says.get("exit_code", "")):
        task.exit_code = values.exit_code(int(code[0]))
        if task.exit_code and task.outcome != "success":
            task.outcome = outcome_of_exit(task.exit_code)
    return task


def _status_words(says: dict[str, str]) -> str:
    """Lists have one status. Task pages and the oldest lists spread it over up to four fields."""
    spread = " ".join(says.get(name, "") for name in ("server_state", "outcome", "client_state"))
    words = (says.get("status") or spread).strip()
    if not (over := re.match(OVER, words)):
        return words
    first = words[over.end() :].split()[0]
    if wording.status(first) != ("success", None):
        return words[over.end() :]
    validation = says.get("validation", "")
    return validation if (wording.status(validation) or ("",))[0] == "success" else first


def _add_credit(task: Task, text: str | None, mark: str | None) -> None:
    credit = None if _is_blank(text) else _number(text or "", mark)
    if credit is not None and not 0 <= credit <= _MOST_CREDIT:
        raise BadValueError(f"{quoted(text or '')} is not a possible credit")
    if (
        task.outcome == "success" and task.validation is None
    ):  # the oldest lists show validation by the credit alone
        task.validation = "valid" if credit else "pending" if (text or "").isalpha() else None
    # Einstein@Home shows 0 for credit that is still to come.
    task.credit = credit if task.validation in ("valid", "invalid") else credit or None


def _is_blank(text: str | None) -> bool:
    return not text or re.fullmatch(NO_NUMBER, text) is not None


def _number(text: str, mark: str | None) -> float:
    # Sites print two decimals or none, so 2.211 and 2,211 are both thousands.
    if mark is None and (found := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text)):
        mark = "," if found[1] == "." else "."
    return values.number(text, mark)


def _seconds(text: str | None, mark: str | None) -> float | None:
    if text is None or _is_blank(text):
        return None
    return values.duration(text if re.search(r"[^\W\d]|:", text) else f"{_number(text, mark):f}")
