"""Dates as logs, pages and people write them. Whether the day or the month is first is never guessed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from ..errors import BadValueError
from . import limits
from .text import quoted

if TYPE_CHECKING:
    from dateutil.parser import parser

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(
    r"(?<![\d:+-])(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)?(?: ?([ap])(?:\. ?)?m\b\.?)?", re.I
)
_DOTTED_CLOCK = re.compile(
    r"(?:(?<=\d )|(?<=\d, ))(\d\d?)\.(\d\d)(?:\.(\d\d))?(?= ?(?:[AaPp]\.? ?[Mm]\.?)?$)"
)
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_GERMAN_MONTHS = {
    0: ("Januar", "Jän"), 1: ("Februar",), 2: ("März", "Mär", "Mrz"), 4: ("Mai",), 5: ("Juni",),
    6: ("Juli",), 9: ("Oktober", "Okt"), 11: ("Dezember", "Dez"),
}  # fmt: skip


class AmbiguousDateError(BadValueError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"in {quoted(text)} either the day or the month could be first: "
            "import with --date-order dmy or --date-order mdy, or write it as YYYY-MM-DD"
        )


def zone_named(name: str) -> tzinfo:
    """A zone from Europe/Berlin, UTC or an offset such as +01:00."""
    if found := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(1[0-4]|0?\d):?([0-5]\d)?", name.strip(), re.I):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    try:
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name[:100])
    except (KeyError, ValueError, OSError):
        raise BadValueError(
            f"{quoted(name)} is not a time zone: use a name such as Europe/Berlin, or an offset such as +01:00"
        ) from None


def order_shown(texts: Iterable[str]) -> str | None:
    """'dmy' or 'mdy' if these dates show which, by a day above 12, a weekday or dots."""
    shown = {order for text in texts if (order := _order_of(text))}
    return shown.pop() if len(shown) == 1 else None


def _order_of(text: str) -> str | None:
    if not (found := _NUMERIC.search(text)):
        return None
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    if _may_start_with_year(found):
        return None
    if first > 12 or second > 12 or found[2] == ".":
        return "mdy" if second > 12 else "dmy"
    if text[:3].lower() in _WEEKDAYS and first and second and year >= 1990:
        weekday = _WEEKDAYS.index(text[:3].lower())
        as_dmy, as_mdy = (
            datetime(year, *pair).weekday() == weekday
            for pair in ((second, first), (first, second))
        )
        if as_dmy != as_mdy:
            return "dmy" if as_dmy else "mdy"
    return None


def _may_start_with_year(date: re.Match[str]) -> bool:
    return (
        date[2] == "-"
        and len(date[1]) == len(date[4]) == 2
        and int(date[3]) <= 12
        and int(date[4]) <= 31
    )


def _plain(text: str) -> str:
    """With ordinary spaces, and colons in the time of day."""
    text = re.sub(r"(?i)(?<=\d \d)\d?(?= ?[ap]m$)", r"\g<0>:00", " ".join(text.split()))
    return _DOTTED_CLOCK.sub(lambda found: ":".join(filter(None, found.groups())), text)


def has_time_of_day(text: str) -> bool:
    return (
        ":" in text
        or ":" in _plain(text)
        or bool(re.fullmatch(r"\d{9,13}(\.\d+)?|\d{5}[.,]\d+", text.strip()))
    )


@dataclass(frozen=True)
class Calendar:
    """How to read the dates of one file. With no zone, this machine's is used."""

    zone: tzinfo | None = None
    order: str | None = None

    def read(self, text: str, not_before: float = 0) -> float:
        """Unix seconds. In the hour that repeats when clocks go back, `not_before` picks the second."""
        text = text.strip()
        try:
            when = _parse(text, self.order)
            if when.tzinfo is None:
                when = when.replace(tzinfo=self.zone)
            seconds = when.timestamp()
            if seconds < not_before - 60:
                seconds = max(seconds, when.replace(fold=1).timestamp())
        except AmbiguousDateError:
            raise
        except (ValueError, OverflowError, OSError):
            raise BadValueError(
                f"{quoted(text)} is not a date: write it as YYYY-MM-DD hh:mm"
            ) from None
        if not limits.EARLIEST <= seconds < limits.LATEST:
            raise BadValueError(f"{quoted(text)} is not between 1990 and 2099")
        return seconds


def typed_moment(text: str, zone_name: str | None) -> datetime:
    """A date given to a command, in the zone that it was given in."""
    zone = zone_named(zone_name) if zone_name else None
    try:
        return datetime.fromtimestamp(Calendar(zone).read(text), UTC).astimezone(zone)
    except AmbiguousDateError:
        raise BadValueError(
            f"In {quoted(text)} either the day or the month could be first: write YYYY-MM-DD"
        ) from None


def _parse(text: str, order: str | None) -> datetime:
    if len(text) > 80:
        raise ValueError(text)
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(
            float(text) / (1000 if text.isdigit() and len(text) == 13 else 1), UTC
        )
    if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(
            seconds=round(float(text.replace(",", ".")) * 86_400)
        )
    text = text if text.isascii() and ":" in text else _plain(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # The day is parsed apart from the clock, so that a long log parses each of its days once.
    if not (clock := _CLOCK.search(text)):
        return _day(text, order)
    hour = int(clock[1])
    if clock[5] and hour <= 12:
        hour = hour % 12 + (12 if clock[5].lower() == "p" else 0)
    fraction = float((clock[4] or "0").replace(",", "."))
    day = _day(f"{text[: clock.start()].removesuffix('T')} {text[clock.end() :]}", order)
    return day.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0)) + timedelta(
        seconds=fraction
    )


@lru_cache(maxsize=4096)
def _day(text: str, order: str | None) -> datetime:
    zone: tzinfo | None = None
    if offset := re.search(r" (?:UTC|GMT)? ?[+-]\d\d?(?::?\d\d)?(?!\S)", text):
        zone, text = zone_named(offset[0]), text.replace(offset[0], " ")
    for word in re.findall(r"\b(?:Z|UTC|ME?S?[KZ]|[A-Z]{2,3}T)\b", text):
        if word not in ("OCT", "SAT", "SEPT", "OKT"):
            text = text.replace(word, " ")
            # Abbreviations with several meanings, such as CST and IST, are left to --tz.
            if word in _ZONE_HOURS:
                zone = zone or timezone(timedelta(hours=_ZONE_HOURS[word]))
    if found := _NUMERIC.search(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        order = order or _order_of(text.strip())
        if order is None and first != second:
            raise AmbiguousDateError(found[0])
        if re.search(r"\d", text.replace(found[0], "")):
            raise ValueError(text)
        day, month = (second, first) if order == "mdy" else (first, second)
        return datetime(
            year if year > 99 else year + (1900 if year >= 90 else 2000), month, day, tzinfo=zone
        )
    # Two defaults that give two answers mean that a part of the date is missing.
    words = text.replace("|", " ")
    one, other = (
        _parser().parse(words, default=datetime(year, year - 2000, year - 2000))
        for year in (2001, 2003)
    )
    if one != other:
        raise ValueError(text)
    return one.replace(tzinfo=zone)


@cache
def _parser() -> "parser":
    from dateutil.parser import parser, parserinfo

    months: list[Any] = [
        (*names, *_GERMAN_MONTHS.get(at, ())) for at, names in enumerate(parserinfo.MONTHS)
    ]

    class EnglishAndGerman(parserinfo):
        MONTHS = months
        JUMP = [*parserinfo.JUMP, "Mo", "Di", "Mi", "Do", "Fr", "Sa", "So", "um", "Uhr"]  # noqa: RUF012

    return parser(EnglishAndGerman())
