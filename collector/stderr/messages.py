"""The lines of a log that data/messages.toml knows, and the line that says why a task failed."""

import re
from dataclasses import dataclass, field
from typing import Any

from ... import data
from ..text import line_number
from .apps import Rules, compiled

_ANY_ERROR = (
    r"(?im)^.{0,60}\b(?:error|fatal|exception|sigsegv)\b"
    r"(?: ?[:!-]| while | during | at \S{1,200}:\d| -?\d{1,5}:)"
)
# The two forms of time stamp that start a line, and the tag that ends the client's message.
_NOT_THE_ERROR = re.compile(r"^\[[\d:]+\]\[\d+\]\[\w+ ?\] |^[\d:. -]{8,26} \(\d+\):? |</message>")


@dataclass
class KnownLines:
    messages: list[dict[str, Any]] = field(default_factory=list)  # each kind's first line and count
    key_at: dict[int, str] = field(default_factory=dict)  # every line's kind, by where it starts


def is_harmless(key: str) -> bool:
    return bool(data.rules("messages")[key]["finding"] == "harmless-message")


def known_lines(text: str, app: Rules) -> KnownLines:
    """A line belongs to the first kind of message that fits it."""
    known = KnownLines()
    is_boinc = "error" in app or "<stderr_txt>" in text or "boinc_finish" in text
    for key, rule in data.rules("messages").items():
        if is_boinc and rule.get("aside"):
            continue
        message = None
        for match in compiled(rule["pattern"]).finditer(text):
            start = _line_start(text, match.start())
            if start in known.key_at:
                continue
            known.key_at[start] = key
            if message:
                message["count"] += 1
            else:
                message = _message(key, match, start)
                known.messages.append(message)
    return known


def _message(key: str, match: re.Match[str], start: int) -> dict[str, Any]:
    text = match.string
    groups = {name: value for name, value in match.groupdict().items() if value}
    return {
        "id": key,
        "line": line_number(text, start),
        "text": _line(text, start),
        "count": 1,
        **groups,
    }


def first_fault(text: str, app: Rules, known: KnownLines, failed: bool) -> int | None:
    """Where the first line starts that shows a fault, and is not known to be harmless."""
    faults = [start for start, key in known.key_at.items() if not is_harmless(key)]
    if "error" in app:
        apps_own = _first_unknown_line(app["error"], text, known)
        if apps_own is not None:
            faults.append(apps_own)
    if faults:
        return min(faults)
    # Without a failure to account for, the mere word "error" is no evidence of one.
    return _first_unknown_line(_ANY_ERROR, text, known) if failed else None


def error_at(text: str, start: int) -> str:
    return _NOT_THE_ERROR.sub("", _line(text, start))


def _first_unknown_line(pattern: str, text: str, known: KnownLines) -> int | None:
    for match in compiled(pattern).finditer(text):
        start = _line_start(text, match.start())
        if start not in known.key_at:
            return start
    return None


def _line_start(text: str, at: int) -> int:
    """At most 400 characters back, so that one endless line is not searched again and again."""
    earliest = max(0, at - 400)
    return max(earliest, text.rfind("\n", earliest, at) + 1)


def _line(text: str, start: int) -> str:
    return text[start : start + 500].partition("\n")[0].strip()
