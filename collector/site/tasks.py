"""Convert the texts of a list's row or a task's page into a Task."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ...errors import BadValueError
from .. import values
from ..client.outcomes import outcome_of_exit
from ..dates import Calendar
from ..observations import Problem, Task
from ..text import fingerprint, quoted
from . import phrases

DATE = (
    r"(?<![\d:.])\d{1,2}\.? [^\W\d]{3,9}\.? \d{4},?(?: \|)? \d{1,2}:\d\d:\d\d"
    r"(?: (?:(?i:UTC)|[A-Z]{1,4}T|MSK|MES?Z|[+-]\d\d(?::?\d\d)?)\b)?"
)
NO_NUMBER = r"(?:-{1,3}|[–—]-?|(?i:pending|ausstehend))"
OVER = r"(?i:over|abgeschlossen)\s+"
# Far above any project's award: a larger number is a damaged cell.
MAX_CREDIT = 1e12

_NO_NUMBER = re.compile(NO_NUMBER)
_ID = re.compile(r"(?:ID:? ?|#)?([1-9][0-9]{0,17})(?: .*)?")
_HAS_UNITS = re.compile(r"[^\W\d]|:")
_NUMBERS = ("elapsed_s", "cpu_s", "credit")
# Unix time 0, which sites print for "never", in the zones on either side of UTC.
_NEVER = ("1 Jan 1970", "31 Dec 1969")


@dataclass
class TaskEntry:
    """A row of a list, or a task's own page. Its keys are site_labels.csv's fields, and site_id."""

    line: int | None
    texts: dict[str, str] = field(default_factory=dict)
    stderr: str | None = None


def number_columns(count: int, old: bool) -> list[str]:
    """The names of the numbers after the status, if no heading says. Old lists lack run time."""
    if count > 3:
        return ["elapsed_s", "cpu_s", "claimed", "credit"]
    return ["cpu_s", "claimed", "credit"] if old else list(_NUMBERS)


def number_in(text: str | None) -> str | None:
    """The id that a cell holds, if it holds one."""
    found = _ID.fullmatch(text or "")
    return found[1] if found else None


def tasks_of(entries: list[TaskEntry], source: str, calendar: Calendar) -> Iterator[Task | Problem]:
    """Yield the tasks, with their site's host number but no host or project yet."""
    mark = values.decimal_mark(entry.texts.get(name, "") for entry in entries for name in _NUMBERS)
    for entry in entries:
        try:
            task = _task(entry, source, mark, calendar)
        except BadValueError as error:
            yield Problem(str(error), entry.line)
            continue
        # A workunit lists copies that have gone to no computer.
        if task.site_host or task.finished_by or task.elapsed_s or "host" not in entry.texts:
            yield task


def _task(entry: TaskEntry, source: str, mark: str | None, calendar: Calendar) -> Task:
    texts = entry.texts
    words = _status_words(texts)
    status = phrases.status(words)
    if not status:
        raise BadValueError(
            f"{quoted(words)} is not a known status. "
            "Set the site's language to English or German, and save it again"
        )
    app = phrases.application(texts.get("app", ""))
    task = Task(
        source=source,
        name=_name(texts),
        site_id=texts.get("site_id"),
        site_host=number_in(texts.get("host")),
        app=app.get("app"),
        version=app.get("version"),
        plan_class=app.get("plan_class"),
        resource=app.get("resource"),
        stderr=entry.stderr,
    )
    task.outcome, task.validation = status
    task.error = phrases.error_in(words)
    _set_sending(task, texts, calendar)
    if phrases.was_reported(words):
        _set_times(task, texts, mark, calendar)
        _set_credit(task, texts.get("credit", ""), mark)
        _set_exit_code(task, texts.get("exit_code", ""))
    return task


def _name(texts: dict[str, str]) -> str | None:
    """A row with neither name nor id is named after its cells, so that it is imported once."""
    name = texts.get("name")
    if name and len(name) > 1000:
        raise BadValueError(f"{quoted(name)} is longer than 1,000 characters")
    if name or texts.get("site_id"):
        return name
    return "#row-" + fingerprint(repr(sorted(texts.items())))


def _set_sending(task: Task, texts: dict[str, str], calendar: Calendar) -> None:
    workunit, sent = number_in(texts.get("workunit")), texts.get("sent", "")
    if workunit and not sent.startswith(_NEVER):
        with suppress(BadValueError):  # the task is of use without them
            task.sent_at, task.site_workunit = calendar.read(sent), workunit


def _set_times(task: Task, texts: dict[str, str], mark: str | None, calendar: Calendar) -> None:
    reported = texts.get("reported", "")
    if re.search(r"\d", reported) and not reported.startswith(_NEVER):
        task.finished_by = calendar.read(reported)
    # A task that never ran shows zeros.
    task.elapsed_s = _seconds(texts.get("elapsed_s"), mark) or None
    cpu_s = _seconds(texts.get("cpu_s"), mark)
    if task.elapsed_s or cpu_s:
        task.cpu_s = cpu_s


def _set_exit_code(task: Task, text: str) -> None:
    if code := re.match(r"-?\d{1,10}\b", text):
        task.exit_code = values.exit_code(int(code[0]))
        if task.exit_code and task.outcome != "success":
            task.outcome = outcome_of_exit(task.exit_code)


def _status_words(texts: dict[str, str]) -> str:
    """Lists have one status. Task pages and the oldest lists spread it over up to four fields."""
    spread = (texts.get(name, "") for name in ("server_state", "outcome", "client_state"))
    words = (texts.get("status") or " ".join(spread)).strip()
    if not (over := re.match(OVER, words)):
        return words
    first = words[over.end() :].split()[0]
    if phrases.status(first) != ("success", None):
        return words[over.end() :]
    validation = texts.get("validation", "")
    return validation if (phrases.status(validation) or ("",))[0] == "success" else first


def _set_credit(task: Task, text: str, mark: str | None) -> None:
    credit = None
    if not _is_blank(text):
        credit = _number(text, mark)
        if not 0 <= credit <= MAX_CREDIT:
            raise BadValueError(f"{quoted(text)} is not a possible credit")
    # The oldest lists show validation by the credit alone: a number, or the word "pending".
    if task.outcome == "success" and task.validation is None:
        if credit:
            task.validation = "valid"
        elif text.isalpha():
            task.validation = "pending"
    # Einstein@Home shows 0 for credit that is still to come.
    if credit or task.validation in ("valid", "invalid"):
        task.credit = credit


def _is_blank(text: str | None) -> bool:
    return not text or _NO_NUMBER.fullmatch(text) is not None


def _number(text: str, mark: str | None) -> float:
    # Sites print two decimals or none, so 2.211 and 2,211 are both thousands.
    if mark is None and (found := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text)):
        mark = "," if found[1] == "." else "."
    return values.number(text, mark)


def _seconds(text: str | None, mark: str | None) -> float | None:
    if text is None or _is_blank(text):
        return None
    if _HAS_UNITS.search(text):
        return values.duration(text)
    return values.possible_duration(round(_number(text, mark), 6), text)
