"""Parse the timestamps and process ids in a log. Most have no date, so midnight is inferred."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

# [12:34:56][789] or 12:34:56 (789). The pattern starts at the first colon, since a literal start
# lets the search skip ahead.
_STAMP = re.compile(
    r":(?<=(\d\d):)(\d\d):(\d\d)(?:\]\[(\d{1,10})\]|(?:\.\d{1,6})? \((\d{1,10})\)[: ])"
)
_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d) $")
_DAY_STARTS_BEFORE = len("2026-03-01 12")
# A step back of up to this is the clock being set, or summer time ending. More is a new day.
_CLOCK_SET_BACK_S = 3700

_number = lru_cache(maxsize=128)(int)


@dataclass
class Timestamps:
    """A log's timestamps, in order."""

    places: list[int] = field(default_factory=list)  # where each stands in the text
    seconds: list[int] = field(default_factory=list)  # since some midnight
    processes: list[str] = field(default_factory=list)  # that wrote them


def timestamps_in(text: str) -> Timestamps:
    """Find every timestamp in the log."""
    stamps = Timestamps()
    days = 0  # since the first stamp
    first_day = None  # the first stamp's date, once a stamp has shown its own
    last_time = 0
    for match in _STAMP.finditer(text):
        hours, minutes, seconds, in_brackets, in_parentheses = match.groups()
        time_of_day = _number(hours) * 3600 + _number(minutes) * 60 + _number(seconds)
        at = match.start()
        if in_parentheses and (day := _ordinal(text[max(0, at - _DAY_STARTS_BEFORE) : at - 2])):
            first_day = first_day or day - days
            days = day - first_day
        elif time_of_day < last_time - _CLOCK_SET_BACK_S:
            days += 1
        last_time = time_of_day
        stamps.places.append(at)
        stamps.seconds.append(days * 86_400 + time_of_day)
        stamps.processes.append(in_brackets or in_parentheses)
    return stamps


@lru_cache(maxsize=128)
def _ordinal(text: str) -> int | None:
    """The ordinal of the date that this text is, if it is one."""
    found = _DAY.match(text)
    if not found:
        return None
    try:
        return date(*map(int, found.groups())).toordinal()
    except ValueError:
        return None
