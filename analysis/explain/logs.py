"""Findings from how tasks ended and from the lines of their logs."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...data import rules
from ...data.names import UNKNOWN, short_app_name
from ..cohorts.selection import Connection, records
from ..render.figures import clock, count, size
from . import codes
from .finding import Finding, Locate, Severity, sentence

_LIMITS = {
    "cpu-time-limit": ("cpu_s", "requested_cpu_s", "CPU time"),
    "wall-time-limit": ("elapsed_s", "requested_walltime_s", "wall time"),
    "memory-limit": ("memory_bytes", "requested_memory_bytes", "memory"),
}
_TOLD_TO_STOP = (137, 143, 265, 271)  # SIGKILL and SIGTERM, as shells and PBS number them
_EXAMPLES = 3

Task = dict[str, Any]


@dataclass(frozen=True)
class _Case:
    """One task's part in a finding. Cases with one key are reported together."""

    key: tuple[object, ...]
    finding: Finding
    task: Task
    line: int | None = None
    text: str | None = None


def findings(db: Connection, locate: Locate) -> Iterator[Finding]:
    tasks = records(
        db,
        """SELECT t.* EXCLUDE (labels), s.program, s.signal, s.error_line, s.details, s.messages,
            coalesce(s.error, t.error) AS fault
        FROM chosen t LEFT JOIN stderr s ON s.project = t.project AND s.name = t.name
        WHERE t.outcome = 'error' OR s.messages != '[]' OR s.error IS NOT NULL
        ORDER BY finished_at DESC, t.name""",
    )
    groups = defaultdict(list)
    for task in tasks:
        for case in _cases(task):
            groups[case.key].append(case)
    for cases in groups.values():
        first = cases[0].finding
        evidence = [_cited(case, locate) for case in cases[:_EXAMPLES]]
        if len(cases) > _EXAMPLES:
            evidence.append(f"and {count(len(cases) - _EXAMPLES, 'more task')}")
        lead = (
            f"{count(len(cases), 'task')}{_of(cases[0].task)}: "
            if len(cases) > 1 and first.severity != "info"
            else ""
        )
        yield replace(
            first,
            message=lead + first.message,
            evidence=evidence + first.evidence,
            tasks=len(cases),
        )


def _of(task: Task) -> str:
    app = " ".join(
        filter(
            None, [short_app_name(task["app"]) if task["app"] != UNKNOWN else None, task["version"]]
        )
    )
    return f" of {app} on {task['host']}" if app else ""


def _cited(case: _Case, locate: Locate) -> str:
    task = case.task
    place = locate(task["name"], task["site_id"], case.line, case.text)
    named = f"task {task['name']}"
    if place is None:
        place = named + (f", stderr line {case.line}" if case.line else "")
    elif not task["name"].startswith("#"):
        place += f" ({named})"
    return (
        f"{place}: {case.text}"
        if case.text
        else place + (f": exit code {task['exit_code']}" if task["exit_code"] else "")
    )


def _cases(task: Task) -> Iterator[_Case]:
    known = [(rules("messages")[each["id"]], each) for each in json.loads(task["messages"] or "[]")]
    setup = task["host"], task["app"], task["version"]
    causes = []
    for row, message in known:
        said = row["meaning"].format_map(
            defaultdict(str, message, command=message.get("command") or message.get("made"))
        )
        finding = Finding(row["finding"], "error", said, advice=row.get("advice"))
        if row["finding"] == "harmless-message":
            if not row.get("quiet"):
                yield _Case(
                    (message["id"],),
                    replace(finding, severity="info"),
                    task,
                    message["line"],
                    message["text"],
                )
        elif row["finding"] == "app-error":
            causes.append((finding, message))
        else:
            survived = task["outcome"] == "success"
            finding = _with_amounts(
                replace(finding, severity="warning" if survived else "error"), task, message
            )
            yield _Case(
                (message["id"], said, *setup), finding, task, message["line"], message["text"]
            )
    explained = any(row["finding"] not in ("harmless-message", "app-error") for row, _ in known)
    has_failed = task["outcome"] == "error" or (task["outcome"] != "success" and task["fault"])
    # A missing program often follows from an error before it, which is then the better explanation.
    if (
        has_failed
        and task["outcome"] != "aborted"
        and (not explained or (causes and causes[0][1]["line"] == task["error_line"]))
    ):
        finding = _failure(task, [finding for finding, _ in causes])
        shape = re.sub(r"\d+", "N", task["fault"] or "")
        yield _Case(
            (finding.code, task["exit_code"], shape, *setup),
            finding,
            task,
            task["error_line"],
            task["fault"],
        )


def _failure(task: Task, causes: list[Finding]) -> Finding:
    code, details = task["exit_code"], json.loads(task["details"] or "{}")
    own_code = int(details["app_error"]) if "app_error" in details else None
    signal = task["signal"] or (code if "got signal" in (task["fault"] or "") else None)
    rows = [
        codes.of_signal(signal)
        if signal
        else codes.of_exit(code, task["scheduler"], task["program"]),
        codes.of_exit(own_code, None, task["program"])
        if own_code != code and "BRP" in (task["program"] or "")
        else None,
        codes.of_error_line(task["fault"]),
    ]
    found = [row for row in rows if row]
    kind = (
        next((row["finding"] for row in found if row.get("finding")), None)
        or _limit_reached(task)
        or "app-error"
    )
    noun = "job" if task["scheduler"] else "task"
    if task["outcome"] != "error":
        text = f"The {noun}'s log reports an error{f' ({own_code})' if own_code else ''}, and doesn't show how it ended"
    else:
        shown = f"{code} (0x{code % 2**32:08X})" if code and code < -1000 else code
        text = f"The {noun} failed" + (
            f" with signal {signal}" if signal else f" with exit code {shown}" if code else ""
        )
    if kind in _LIMITS and not any(row.get("finding") for row in found):
        found = [
            {
                "meaning": f"it was killed at its limit on {_LIMITS[kind][2]}",
                "advice": "Ask for more, or save a checkpoint.",
            }
        ]
    words = [sentence(f"{text}: {'; '.join(row['meaning'] for row in found)}" if found else text)]
    words += [cause.message for cause in causes[:1]]
    if task["fault"] and kind == "app-error":
        words.append(f'The first error is "{task["fault"][:300]}".')
    elif not found and not causes:
        words.append("There is no log to say why; import its stderr or its task page.")
    advice = next(
        filter(
            None, [*(row.get("advice") for row in reversed(found)), *(c.advice for c in causes)]
        ),
        None,
    )
    fallback = (
        "If it recurs, post the error line on the project's forum."
        if not task["scheduler"]
        else None
    )
    severity: Severity = "error" if task["outcome"] == "error" else "warning"
    return _with_amounts(
        Finding(kind, severity, " ".join(words), advice=advice or fallback), task, {}
    )


def _limit_reached(task: Task) -> str | None:
    """A batch server gives the same code for a limit and for a delete, but the usage tells them apart."""
    if task["exit_code"] in _TOLD_TO_STOP:
        for kind, (used, allowed, _) in _LIMITS.items():
            if task[used] and task[allowed] and task[used] >= task[allowed]:
                return kind
    return None


def _with_amounts(finding: Finding, task: Task, message: dict[str, Any]) -> Finding:
    """Add used against allowed, and for a time limit how many cores were busy."""
    if finding.code not in _LIMITS:
        return finding
    *columns, what = _LIMITS[finding.code]
    used, allowed = (
        _amount(message.get(key)) or task[column]
        for key, column in zip(("used", "allowed"), columns, strict=True)
    )

    def shown(amount: float) -> str:
        return (
            size(amount)
            if what == "memory"
            else f"{amount:.{2 if amount % 1 else 0}f} s ({clock(amount)})"
        )

    text = finding.message
    if used and allowed:
        text += f" It used {shown(used)} against {shown(allowed)} allowed."
    elif used or allowed:
        text += (
            f" It used {shown(used)}; the limit is not on record."
            if used
            else f" The limit was {shown(allowed)}."
        )
    cpu = used if finding.code == "cpu-time-limit" else task["cpu_s"]
    if what != "memory" and cpu and task["elapsed_s"]:
        text += f" On average {cpu / task['elapsed_s']:.1f} cores were busy."
    elif what == "CPU time" and cpu and (most := task["requested_walltime_s"]):
        text += (
            f" Within its wall limit of {clock(most)}, at least {cpu / most:.1f} cores were busy."
        )
    elif what == "CPU time":
        text += " Without the job's wall time, the number of busy cores can't be told."
    speed = message.get("assumed_gflops")
    return replace(
        finding,
        message=text,
        evidence=[f"BOINC assumed a speed of {speed} GFLOPS"] if speed else [],
    )


def _amount(text: str | None) -> float | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]?)b?", (text or "").strip().lower())
    return float(found[1]) * 1024 ** " kmg".index(found[2] or " ") if found else None
