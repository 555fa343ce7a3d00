"""Decode bytes, split text into numbered lines, and quote text for messages."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from ..errors import UnreadableError
from . import limits

T = TypeVar("T")

_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_LONGEST_CACHED = 1000
_long_lines: ContextVar[dict[int, str] | None] = ContextVar("long_lines", default=None)

# Every file in a folder is decoded to see what it is, and the library would complain of pictures.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes) -> str:
    """Decode by the byte order mark if there is one, else as UTF-8, else as Windows-1252."""
    if not data:
        return ""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


@contextmanager
def skipping_long_lines() -> Iterator[dict[int, str]]:
    """Within this block, read overlong lines as empty, and collect a message for each by number.

    The caller reports them. Outside the block, such a line raises an error.
    """
    passed: dict[int, str] = {}
    token = _long_lines.set(passed)
    try:
        yield passed
    finally:
        _long_lines.reset(token)


def too_long(most: int = limits.LINE_CHARS) -> str:
    """Return the message for a line over this limit."""
    return f"the line is longer than the limit of {most:,} characters"


def skip_long_line(number: int, most: int = limits.LINE_CHARS) -> None:
    """Record an overlong line inside `passing_long_lines`, or else raise an error."""
    passed = _long_lines.get()
    if passed is None:
        raise UnreadableError(too_long(most), number)
    passed[number] = too_long(most)


def numbered_lines(text: str, first: int = 1) -> Iterator[tuple[int, str]]:
    """Lines as an editor numbers them, without the NUL runs that a crash leaves in a log."""
    for number, found in enumerate(re.finditer(r"^.*$", text, re.M), first):
        line = found[0].replace("\0", "")
        if len(line) > limits.LINE_CHARS:
            skip_long_line(number)
            line = ""
        yield number, line


def cached_ignoring_digits(function: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a function to which all digits are alike. It is given zeros in their place.

    Most lines of a log differ from an earlier one only in their digits.
    """

    @lru_cache(maxsize=4096)
    def cached(zeroed: bytes) -> T:
        return function(zeroed.decode(errors="replace"))

    def call(text: str) -> T:
        if len(text) > _LONGEST_CACHED:
            return function(text)
        return cached(text.encode(errors="replace").translate(_TO_ZEROS))

    return call


def distinct_ignoring_digits(lines: Iterable[str]) -> Iterable[str]:
    """The lines with zeros for digits, each once. A log has few, so testing these is quick."""
    zeroed = "\n".join(lines).encode(errors="replace").translate(_TO_ZEROS)
    return dict.fromkeys(zeroed.decode().split("\n"))


def quoted(value: str, most: int = 60) -> str:
    """Quote and shorten a value for a message."""
    return repr(value if len(value) <= most else value[:most] + "...")


def line_number(text: str, at: int) -> int:
    """The line that holds this character, counted from 1."""
    return text.count("\n", 0, at) + 1


def fingerprint(text: str) -> str:
    """A short digest, to name a task that its source leaves nameless."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]
