"""What `explain` says."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "info"]

# Given a task's name, its id, and a line of its stderr with the line's text: where that is, in the user's files.
Locate = Callable[[str, str | None, int | None, str | None], str | None]


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    evidence: list[str] = field(default_factory=list)
    advice: str | None = None
    tasks: int = 0  # how many it concerns; 0 if it is about hardware


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
