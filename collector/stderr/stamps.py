"""The time stamps and process ids in a log. Most stamps have no date, so midnight must be inferred."""

import re
from dataclasses import dataclass
from datetime import date

# The pattern starts at the first colon, since a literal start lets the search skip ahead.
_STAMP = re.compile(
    r":(?<=(\d\d):)(\d\d):(\d\d)(?:\]\[(\d{1,10})\]|(?:\.\d{1,6})? \((\d{1,10})\)[: ])"
)
_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d) $")


@dataclass(frozen=True, slots=True)
class Stamp:
    at: int  # where it stands in the text
    seconds: int  # since some midnight; differences are what count
    process: str


def stamps_in(text: str) -> list[Stamp]:
    found, days, last, first_day = [], 0, 0, None
    for match in _STAMP.finditer(text):
        hours, minutes, seconds, bracketed, plain = match.groups()
        of_day = int(hours) * 3600 + int(minutes) * 60 + int(seconds)
        if plain and (day := _day_before(text, match.start() - 2)):
            first_day = first_day or day - days
            days = day - first_day
        elif (
            of_day < last - 3700
        ):  # a smaller step back is the clock being set, or summer time ending
            days += 1
        last = of_day
        found.append(Stamp(match.start(), days * 86_400 + of_day, bracketed or plain))
    return found


def _day_before(text: str, end: int) -> int | None:
    try:
        found = _DAY.match(text[max(0, end - 11) : end])
        return date(*map(int, found.groups())).toordinal() if found else None
    except ValueError:
        return None
