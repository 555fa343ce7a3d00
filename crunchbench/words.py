"""Small helpers of English, and of text that is safe to show. Every layer may use them."""

import re
import textwrap
from collections.abc import Sequence
from datetime import datetime

WIDTH = 80

# A spreadsheet runs a cell that starts like this as a formula.
FORMULA = r"^('*[-=+@\t\r])"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, thing: str) -> str:
    """'1 task', '2,000 tasks'."""
    return f"1 {thing}" if number == 1 else f"{number:,} {thing}s"


def listing(words: Sequence[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def joined(*parts: str | None, by: str = " ") -> str:
    """The parts that there are."""
    return by.join(filter(None, parts))


def day(when: float | datetime) -> str:
    """With the time of day unless it is midnight. Unix seconds are shown in this machine's zone."""
    moment = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return moment.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")


def date_of(when: float) -> str:
    return datetime.fromtimestamp(when).strftime("%Y-%m-%d")


def printable(text: str) -> str:
    """Without the characters that would drive a terminal or reorder a line."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\n\t" else "?", text)


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    """Printable, and as wide as a terminal. `first` and `rest` start the lines."""
    wrapper = textwrap.TextWrapper(
        WIDTH, first, rest, break_on_hyphens=False, break_long_words=False
    )
    return "\n".join(lines_of(printable(text), wrapper))


def lines_of(text: str, wrapper: textwrap.TextWrapper) -> list[str]:
    """A per cent sign stays with its number."""
    return [line.replace("\0", " ") for line in wrapper.wrap(text.replace(" %", "\0%"))]
