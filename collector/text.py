"""Bytes into text, and text into lines."""

import hashlib
import re
from collections.abc import Iterator

from ..errors import UnreadableError
from . import limits


def decode(data: bytes) -> str:
    """By the byte order mark if there is one; else UTF-8 is tried, and then Windows-1252."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines as an editor numbers them, without the NUL runs that a crash leaves in a log."""
    for number, found in enumerate(re.finditer(r"^.*$", text, re.M), 1):
        line = found[0].replace("\0", "")
        if len(line) > limits.LINE_CHARS:
            raise UnreadableError(
                f"the line is longer than the limit of {limits.LINE_CHARS:,} characters", number
            )
        yield number, line


def quoted(value: str, most: int = 60) -> str:
    """A value fit to stand in a message."""
    return repr(value if len(value) <= most else value[:most] + "...")


def line_number(text: str, at: int) -> int:
    """The line that holds this character, counted from 1."""
    return text.count("\n", 0, at) + 1


def fingerprint(text: str) -> str:
    """A short digest, to name a task that its source leaves nameless."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]
