"""Find a log's known messages (data/messages.toml), and the line that says why a task failed."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ... import data
from ..text import line_number
from .app_rules import Rules, compiled
from .prefilter import Prefilter
from .severity import Severity, error_lines, severity_of

# The key in messages.toml of an error that no pattern there knows.
UNKNOWN_ERROR = "unknown-error"

# The two forms of time stamp that start a line, and the tags round the client's message.
_NOT_THE_ERROR = re.compile(
    r"^\[[\d:]+\]\[\d+\]\[\w+ ?\] |^[\d:. -]{8,26} \(\d+\):? "
    r"|</?(?:message|stderr_txt)>|<!\[CDATA\[|\]\]>"
)
# The client adds Windows' text for the number of any exit code, which is seldom what the app meant.
_EXIT_MESSAGE = re.compile(r"<message>[^<]{0,400}(?:exit code|exited with code|got signal)")


@dataclass
class KnownLines:
    """The known messages in a log."""

    messages: list[dict[str, Any]] = field(default_factory=list)  # each kind's first line and count
    key_at: dict[int, str] = field(default_factory=dict)  # every line's kind, by where it starts


def is_harmless(key: str) -> bool:
    """Whether this known message is no sign of failure."""
    return bool(data.rules("messages")[key]["finding"] == "harmless-message")


def known_lines(text: str, app: Rules) -> KnownLines:
    """Find the known messages. A line belongs to the first kind of message that fits it."""
    known = KnownLines()
    is_boinc = (app and not app.get("generic")) or "<stderr_txt>" in text or "boinc_finish" in text
    candidates = _prefilter().candidates(text)
    for key, rule in data.rules("messages").items():
        if rule.get("pattern") not in candidates or (is_boinc and rule.get("aside")):
            continue
        message = None
        for match in compiled(rule["pattern"]).finditer(text):
            start = _line_start(text, match.start())
            if start in known.key_at:
                continue
            for each in (start, *_later_line_starts(match)):
                known.key_at.setdefault(each, key)
            if message:
                message["count"] += 1
            else:
                groups = {name: value for name, value in match.groupdict().items() if value}
                message = message_at(key, text, start) | groups
                known.messages.append(message)
    return known


@cache
def _prefilter() -> Prefilter:
    return Prefilter(
        each["pattern"] for each in data.rules("messages").values() if "pattern" in each
    )


def message_at(key: str, text: str, start: int) -> dict[str, Any]:
    """An entry for the `messages` column, on the line that starts there."""
    return {"id": key, "line": line_number(text, start), "text": _line(text, start), "count": 1}


def first_error(text: str, known: KnownLines) -> tuple[Severity, int] | None:
    """The first of the most severe lines that are not known to be harmless, and where it starts."""
    rules = data.rules("messages")
    found = []
    for start, key in known.key_at.items():
        if rules[key].get("ending"):
            severity = severity_of(_line(text, start))
            found.append((Severity.CONSEQUENCE if severity is None else severity, start))
        elif not is_harmless(key):
            found.append((Severity.ERROR, start))
    exit_message = _EXIT_MESSAGE.search(text)
    in_exit_message = range(*exit_message.span()) if exit_message else ()
    for start, severity in error_lines(text, skipped=[*known.key_at, *in_exit_message]):
        found.append((severity, start))
        if severity is Severity.ERROR:
            break
    return min(found, default=None)


def error_at(text: str, start: int) -> str:
    """The line that starts there, without its timestamp or the client's tags."""
    return _NOT_THE_ERROR.sub("", _line(text, start))


def _later_line_starts(match: re.Match[str]) -> list[int]:
    return [match.start() + line_end.end() for line_end in re.finditer("\n", match[0])]


def _line_start(text: str, at: int) -> int:
    """At most 400 characters back, so that one endless line is not searched again and again."""
    earliest = max(0, at - 400)
    return max(earliest, text.rfind("\n", earliest, at) + 1)


def _line(text: str, start: int) -> str:
    return text[start : start + 500].partition("\n")[0].strip()
