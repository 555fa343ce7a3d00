"""Parse the timestamps and process ids in a log. Most have no date, so midnight is inferred."""

import re
from datetime import date
from typing import NamedTuple

# [12:34:56][789] or 12:34:56 (789). The pattern starts at the first colon, since a literal start
# lets the search skip ahead.
_STAMP = re.compile(
    r":(?<=(\d\d):)(\d\d):(\d\d)(?:\]\[(\d{1,10})\]|(?:\.\d{1,6})? \((\d{1,10})\)[: ])"
)
_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d) $")
# A step back of up to this is the clock being set, or summer time ending. More is a new day.
_CLOCK_SET_BACK_S = 3700


class Timestamp(NamedTuple):
    """One timestamp, and the process that wrote it."""

    at: int  # where it stands in the text
    seconds: int  # since some midnight; differences are what count
    process: str


def timestamps_in(text: str) -> list[Timestamp]:
    """Every timestamp in the log, in order."""
    stamps = []
    days = 0  # since the first stamp
    first_day = None  # the first stamp's date, once a stamp has shown its own
    last_time = 0
    for match in _STAMP.finditer(text):
        hours, minutes, seconds, in_brackets, in_parentheses = match.groups()
        time_of_day = int(hours) * 3600 + int(minutes) * 60 + int(seconds)
        if in_parentheses and (day := _day_before(text, match.start() - len(hours))):
            first_day = first_day or day - days
            days = day - first_day
        elif time_of_day < last_time - _CLOCK_SET_BACK_S:
            days += 1
        last_time = time_of_day
        process = in_brackets or in_parentheses
        stamps.append(Timestamp(match.start(), days * 86_400 + time_of_day, process))
    return stamps


def _day_before(text: str, end: int) -> int | None:
    """The ordinal of the date that stands just before this place, if one does."""
    found = _DAY.match(text[max(0, end - len("2026-03-01 ")) : end])
    if not found:
        return None
    try:
        return date(*map(int, found.groups())).toordinal()
    except ValueError:
        return None
