"""Word the findings on failed tasks, and on known lines in stderr and event logs."""

import re
from collections.abc import Callable, Iterator

from ....data.names import UNKNOWN
from ....util.words import count, joined
from ...cohorts.selection import Row
from ...explain.codes import Meaning
from ...explain.results import (
    Case,
    Failure,
    Finding,
    FindingCode,
    KnownLine,
    LimitReached,
    LoggedErrors,
    Severity,
    Topic,
    TroubledTasks,
)
from ..figures import clock, size
from ..setups import app_of

# Given a task's name and id, and the number and text of a line of its stderr: where that line is
# in the user's files.
Locate = Callable[[str, str | None, int | None, str | None], str | None]

EXAMPLES = 3  # tasks that are cited in one finding
LONGEST_QUOTE = 300
_MOST_LOGGED_LINES = 6

_LIMITED = {
    FindingCode.CPU_TIME_LIMIT: "CPU time",
    FindingCode.WALL_TIME_LIMIT: "wall time",
    FindingCode.MEMORY_LIMIT: "memory",
}


def nowhere(*_: object) -> None:
    """The `Locate` for stored tasks, whose files' paths the database doesn't keep."""


def troubled(group: TroubledTasks, locate: Locate) -> Finding:
    """Word the finding on tasks with one problem, from the latest of them."""
    cases = group.cases
    task, trouble = cases[0].task, cases[0].trouble
    severity, key = _severity(trouble, task), group.cause
    if isinstance(trouble, Failure):
        message, advice = _failure(trouble, task), _advice(trouble, task)
    else:
        message, advice = trouble.meaning, trouble.advice
        if trouble.code is FindingCode.APP_ERROR:
            # Its meaning may be unknown, so the line itself is quoted, and identifies the cause.
            message += f' The line is "{trouble.text[:LONGEST_QUOTE]}".'
            key = re.sub(r"\d+", "N", trouble.text), task["outcome"]
            if task["outcome"] == "success":
                message += " The task succeeded all the same."
    app = _app_and_version(task)
    topic = Topic(message, task["host"], key=key, counts_tasks=True, app=app)
    if len(cases) > 1 and trouble.code is not FindingCode.HARMLESS_MESSAGE:
        where = app and f"of {app} on {task['host']}"
        message = f"{joined(count(len(cases), 'task'), where)}: {message}"

    evidence = [_cited(case, locate) for case in cases[:EXAMPLES]]
    if len(cases) > EXAMPLES:
        evidence.append(f"and {count(len(cases) - EXAMPLES, 'more task')}")
    if limit := trouble.limit:
        message = joined(
            message, _amounts(trouble.code, limit), _busy_cores(trouble.code, limit, task)
        )
        if limit.assumed_gflops:
            evidence.append(f"BOINC assumed a speed of {limit.assumed_gflops} GFLOPS")
    return Finding(trouble.code, severity, message, evidence, advice, len(cases), topic=topic)


def logged(errors: LoggedErrors) -> Finding:
    """Word the finding on errors in an event log."""
    first = errors.lines[0]
    is_clear = first["kind"] == "error"
    quote = f'"{first["text"][:LONGEST_QUOTE]}"'
    if errors.meaning:
        message = f"On {first['host']}: {errors.meaning} The event log says {quote}."
    else:
        what = "an error" if is_clear else "what may be an error"
        message = (
            f"The event log of {first['host']} has {what} that crunchbench doesn't know: {quote}."
        )
    evidence = [
        f"event log, {line['last']:%Y-%m-%d %H:%M} UTC: {line['text']}"
        for line in errors.lines[:_MOST_LOGGED_LINES]
    ]
    if more := errors.lines[_MOST_LOGGED_LINES:]:
        evidence.append(f"and {count(len(more), 'more line')}")
    advice = errors.advice or "If it recurs, post the line on BOINC's forum or the project's."
    if first["has_passed"]:
        message += " It has not been seen lately."
    severity: Severity = "warning" if is_clear and not first["has_passed"] else "info"
    topic = Topic(
        f"have the same error in their event logs: {errors.meaning or quote}", first["host"]
    )
    return Finding(errors.code, severity, message, evidence, advice, topic=topic)


def _severity(trouble: KnownLine | Failure, task: Row) -> Severity:
    if trouble.code is FindingCode.HARMLESS_MESSAGE:
        return "info"
    if isinstance(trouble, Failure):
        return "error" if task["outcome"] == "error" else "warning"
    if trouble.code is FindingCode.APP_ERROR:  # in the log of a task that did not fail
        return "info"
    return "warning" if task["outcome"] == "success" else "error"


def _app_and_version(task: Row) -> str:
    name = None if task["app"] == UNKNOWN else app_of(task)
    return joined(name, task["version"])


def _cited(case: Case, locate: Locate) -> str:
    task, name = case.task, case.task["name"]
    line, text = task["error_line"], task["fault"]
    if isinstance(case.trouble, KnownLine):
        line, text = case.trouble.number, case.trouble.text
    place = locate(name, task["site_id"], line, text)
    if place is None:
        place = f"task {name}, stderr line {line}" if line else f"task {name}"
    elif not name.startswith("#"):  # such a name is made up
        place += f" (task {name})"
    if text:
        return f"{place}: {text}"
    return f"{place}: exit code {task['exit_code']}" if task["exit_code"] else place


def _failure(failure: Failure, task: Row) -> str:
    meanings = "; ".join(map(_meaning, failure.meanings))
    if failure.inferred_from_usage:
        meanings = f"it was killed at its limit on {_LIMITED[failure.code]}"
    sentences = [_sentence(joined(_how_it_ended(failure, task), meanings, by=": "))]
    if failure.causes:
        sentences.append(failure.causes[0].meaning)
    if task["fault"] and failure.code is FindingCode.APP_ERROR:
        sentences.append(f'The first error is "{task["fault"][:LONGEST_QUOTE]}".')
    elif not meanings and not failure.causes:
        sentences.append(
            "Its log has no error that crunchbench knows."
            if task["has_log"]
            else "There is no log to say why; import its stderr or its task page."
        )
    return " ".join(sentences)


def _meaning(meaning: Meaning) -> str:
    if meaning.in_pbs_pro:
        return (
            f"the files don't say which PBS this is: in Torque {meaning.text}; "
            f"in PBS Pro {meaning.in_pbs_pro}"
        )
    return meaning.text or f"it was ended by signal {meaning.signal}"


def _how_it_ended(failure: Failure, task: Row) -> str:
    thing = "job" if task["scheduler"] else "task"
    if task["outcome"] != "error":
        number = f" ({failure.own_code})" if failure.own_code else ""
        return f"The {thing}'s log reports an error{number}, and doesn't show how it ended"
    if failure.signal:
        return f"The {thing} failed with signal {failure.signal}"
    if task["exit_code"]:
        return f"The {thing} failed with exit code {exit_code(task['exit_code'])}"
    return f"The {thing} failed"


def exit_code(code: int) -> str:
    """Windows' own codes are far below BOINC's, and are looked up in hexadecimal."""
    return f"{code} (0x{code % 2**32:08X})" if code < -1000 else str(code)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _advice(failure: Failure, task: Row) -> str | None:
    def best_first() -> Iterator[str | None]:
        if failure.inferred_from_usage:
            yield "Ask for more, or save a checkpoint."
        # The number in the error line says more than the exit code.
        yield from (meaning.advice for meaning in reversed(failure.meanings))
        yield from (cause.advice for cause in failure.causes)
        if not task["scheduler"]:
            yield "If it recurs, post the error line on the project's forum."

    return next(filter(None, best_first()), None)


def _amounts(code: FindingCode, limit: LimitReached) -> str:
    shown = size if code is FindingCode.MEMORY_LIMIT else _seconds
    if limit.used and limit.allowed:
        return f"It used {shown(limit.used)} against {shown(limit.allowed)} allowed."
    if limit.used:
        return f"It used {shown(limit.used)}; the limit is not on record."
    if limit.allowed:
        return f"The limit was {shown(limit.allowed)}."
    return ""


def _seconds(seconds: float) -> str:
    decimals = 2 if seconds % 1 else 0
    return f"{seconds:.{decimals}f} s ({clock(seconds)})"


def _busy_cores(code: FindingCode, limit: LimitReached, task: Row) -> str:
    if code is FindingCode.MEMORY_LIMIT:
        return ""
    cpu_s = limit.used if code is FindingCode.CPU_TIME_LIMIT else task["cpu_s"]
    if cpu_s and task["elapsed_s"]:
        return f"On average {cpu_s / task['elapsed_s']:.1f} cores were busy."
    if code is FindingCode.WALL_TIME_LIMIT:
        return ""
    if cpu_s and (most := task["requested_walltime_s"]):
        return (
            f"Within its wall limit of {clock(most)}, at least {cpu_s / most:.1f} cores were busy."
        )
    return "Without the job's wall time, the number of busy cores can't be told."
