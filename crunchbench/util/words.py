"""Helpers for plurals, lists, dates, and text that is safe to print."""

import re
import textwrap
from collections.abc import Sequence
from datetime import datetime

from ..advice import Text

WIDTH = 80

# A spreadsheet runs a cell that starts like this as a formula.
FORMULA = r"^('*[-=+@\t\r])"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, thing: str) -> str:
    """Return '1 task' or '2,000 tasks'."""
    return f"1 {thing}" if number == 1 else f"{number:,} {thing}s"


def listing(words: Sequence[str], most: int | None = None) -> str:
    """Return 'a, b and c'. With `most=3`, five words give 'a, b and 3 more'."""
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def joined(*parts: str | None, by: str = " ") -> str:
    """Join the parts that are not empty, and keep their advice."""
    kept = [part for part in parts if part]
    if any(isinstance(part, Text) for part in kept):
        return Text(*[each for part in kept for each in (by, part)][1:])
    return by.join(kept)


def day(when: float | datetime) -> str:
    """Format a date, with its time unless that is midnight. Unix seconds are shown as local."""
    moment = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return moment.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")


def date_of(when: float) -> str:
    """Format Unix seconds as a local date."""
    return datetime.fromtimestamp(when).strftime("%Y-%m-%d")


def printable(text: str) -> str:
    """Replace the characters that would control a terminal or reorder a line."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\n\t" else "?", text)


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    """Make text printable and wrap it. `first` and `rest` are the indents."""
    wrapper = textwrap.TextWrapper(
        WIDTH, first, rest, break_on_hyphens=False, break_long_words=False
    )
    return "\n".join(wrap_lines(printable(text), wrapper))


def wrap_lines(text: str, wrapper: textwrap.TextWrapper) -> list[str]:
    """Wrap text into lines, keeping a per cent sign with its number."""
    return [line.replace("\0", " ") for line in wrapper.wrap(text.replace(" %", "\0%"))]
