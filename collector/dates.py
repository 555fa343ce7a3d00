"""Parse dates from logs, pages and people. The order of day and month is never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Self
from zoneinfo import ZoneInfo

from ..advice import Action, advise
from ..data import languages
from ..errors import BadValueError
from . import limits
from .text import quoted

if TYPE_CHECKING:
    from dateutil.parser import parser

_NUMERIC = re.compile(
    r"(?<![\d:./-])(?P<first>\d{1,2})(?P<mark>[./-]) ?(?P<second>\d{1,2})(?P=mark)"
    r" ?(?P<year>\d{4}|\d\d)(?![\d:])"
)
_CLOCK = re.compile(
    r"(?<![\d:+-])(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])(?:\. ?)?m\b\.?)?",
    re.I,
)
_YEAR_FIRST = re.compile(r"\D*(\d{4})\D{1,3}(\d\d?)\D{1,3}(\d\d?)\D*")
# After a date, and before nothing but AM, PM or a zone.
_DOTTED_CLOCK = re.compile(
    r"(?P<date>[^:]*\d[^:]* )(?P<clock>\d\d?\.\d\d(?:\.\d\d)?)"
    r"(?P<rest> ?(?:[AaPp]\.? ?[Mm]\.?)?(?: [A-Z]{3,4}| [+-]\d{2,4})?)"
)
# Chinese, Japanese, Korean and Canadian French name the hours, minutes and seconds.
_CLOCK_IN_WORDS = re.compile(
    r"(\d\d?)(?:[时時시]| h) ?(\d\d?)(?:[分분]| min) ?(\d\d?)(?:[秒초]| s\b)"
)
# Abbreviations with several meanings, such as CST and IST, are left to --tz.
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2,
    "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "AWST": 8, "AEST": 10, "AEDT": 11,
    "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8,
    "PDT": -7,
}  # fmt: skip
# A bare m could be minutes or months, and is refused.
_AGO = re.compile(
    r"-?(?P<number>\d{1,6}(?:[.,]\d\d?)?) ?"
    r"(?P<unit>min(?:ute)?s?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)(?: ago)?"
)
_UNIT_S = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_NOT_ZONES = ("OCT", "SAT", "SEPT", "OKT")
_SPREADSHEET_DAY_0 = datetime(1899, 12, 30)
_FIRST_YEAR = 1990
_LONGEST = 80  # characters; no date needs more
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_GERMAN_MONTHS = {
    0: ("Januar", "Jän"), 1: ("Februar",), 2: ("März", "Mär", "Mrz"), 4: ("Mai",), 5: ("Juni",),
    6: ("Juli",), 9: ("Oktober", "Okt"), 11: ("Dezember", "Dez"),
}  # fmt: skip


class AmbiguousDateError(BadValueError):
    """A date in which either the day or the month could be first."""

    def __init__(self, text: str) -> None:
        super().__init__(
            f"in {quoted(text)} either the day or the month could be first: "
            + advise(Action.DATE_ORDER)
            + ", or write it as YYYY-MM-DD"
        )


class _AmbiguousMonthError(BadValueError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"the month in {quoted(text.strip())} differs from one language to another: "
            "write it as YYYY-MM-DD"
        )


class RepeatedTime(float):
    """A local time that occurs twice as summer time ends. Its value is the first, in Unix time."""

    shift: float  # seconds from the first occurrence to the second

    def repeated_after(self, shift: float) -> Self:
        """Set the shift, and return self."""
        self.shift = shift
        return self

    def __add__(self, seconds: float) -> "RepeatedTime":
        """Keep the shift: a start plus a run time is as ambiguous as the start."""
        return RepeatedTime(float(self) + seconds).repeated_after(self.shift)


def zone_named(name: str) -> tzinfo:
    """A zone from Europe/Berlin, UTC or an offset such as +01:00."""
    if found := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(1[0-4]|0?\d):?([0-5]\d)?", name.strip(), re.I):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    try:
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name[:100])
    except (KeyError, ValueError, OSError):
        raise BadValueError(
            f"{quoted(name)} is not a time zone: use a name such as Europe/Berlin, or an offset "
            "such as +01:00"
        ) from None


def order_shown(texts: Iterable[str]) -> str | None:
    """'dmy' or 'mdy' if these dates show which, by a day above 12, a weekday or dots."""
    shown = {order for text in texts if (order := _order_of(text))}
    return shown.pop() if len(shown) == 1 else None


def _order_of(text: str) -> str | None:
    found = _NUMERIC.search(text if text.isascii() else _plain(text))
    if not found or _may_start_with_year(found):
        return None
    first, second, year = map(int, found.group("first", "second", "year"))
    if second > 12:
        return "mdy"
    if first > 12 or found["mark"] == ".":
        return "dmy"
    return _order_by_weekday(text[:3].lower(), first, second, year)


def _order_by_weekday(name: str, first: int, second: int, year: int) -> str | None:
    if name not in _WEEKDAYS or 0 in (first, second) or year < _FIRST_YEAR:
        return None
    days = {"dmy": datetime(year, second, first), "mdy": datetime(year, first, second)}
    fitting = [order for order, day in days.items() if _WEEKDAYS[day.weekday()] == name]
    return fitting[0] if len(fitting) == 1 else None


def _may_start_with_year(date: re.Match[str]) -> bool:
    """Return whether the date could be year first, as 26-03-01 could."""
    first, second, last = date.group("first", "second", "year")
    has_that_form = date["mark"] == "-" and len(first) == len(last) == 2
    return has_that_form and int(second) <= 12 and int(last) <= 31


def _plain(text: str) -> str:
    """Normalise digits and spaces, and put colons in the time of day."""
    if not text.isascii():
        text = "".join(map(_plain_character, text))
    text = re.sub(r"(?i)(?<=\d \d)\d?(?= ?[ap]m$)", r"\g<0>:00", " ".join(text.split()))
    text = _CLOCK_IN_WORDS.sub(lambda found: "{}:{:0>2}:{:0>2}".format(*found.groups()), text)
    if dotted := _DOTTED_CLOCK.fullmatch(text[:_LONGEST]):
        return dotted["date"] + dotted["clock"].replace(".", ":") + dotted["rest"]
    return text


def _plain_character(character: str) -> str:
    if unicodedata.category(character) == "Cf":  # unseen marks of the direction of writing
        return ""
    return str(unicodedata.decimal(character, character))


def has_time_of_day(text: str) -> bool:
    """Return whether a date also gives a time of day."""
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
        """Parse a date into Unix seconds.

        A time that occurs twice is a `RepeatedTime`, unless `not_before` rules out the first.
        """
        text = text.strip()
        try:
            when = _parse(text, self.order)
            if when.tzinfo is None:
                when = when.replace(tzinfo=self.zone)
            seconds = again = when.timestamp()
            if not isinstance(when.tzinfo, timezone):  # a fixed offset repeats no hour
                again = when.replace(fold=1).timestamp()
            if again > seconds and seconds < not_before - 60:
                seconds = again
            elif again > seconds and has_time_of_day(text):
                seconds = RepeatedTime(seconds).repeated_after(again - seconds)
        except (AmbiguousDateError, _AmbiguousMonthError):
            raise
        except (ValueError, OverflowError, OSError):
            raise BadValueError(
                f"{quoted(text)} is not a date: write it as YYYY-MM-DD hh:mm"
            ) from None
        if not limits.EARLIEST <= seconds < limits.LATEST:
            raise BadValueError(f"{quoted(text)} is not between 1990 and 2099")
        return seconds


def typed_moment(text: str, zone_name: str | None) -> datetime:
    """Parse a date given to a command, and return it in the zone that it was given in."""
    zone = zone_named(zone_name) if zone_name else None
    if relative := _counted_back(text, datetime.now(UTC).replace(microsecond=0), zone):
        return relative
    try:
        return datetime.fromtimestamp(Calendar(zone).read(text), UTC).astimezone(zone)
    except AmbiguousDateError:
        raise BadValueError(
            f"In {quoted(text)} either the day or the month could be first: write YYYY-MM-DD"
        ) from None


def _counted_back(text: str, now: datetime, zone: tzinfo | None) -> datetime | None:
    """'now', '7d' ago, or 'today' or 'yesterday', at their start or at a time of day."""
    words = " ".join(text.lower().split())
    if words == "now":
        return now.astimezone(zone)
    if length := _AGO.fullmatch(words):
        seconds = float(length["number"].replace(",", ".")) * _UNIT_S[length["unit"][0]]
        if now.timestamp() - seconds < limits.EARLIEST:
            raise BadValueError(f"{quoted(text)} goes back to before 1990")
        return (now - timedelta(seconds=seconds)).astimezone(zone)
    name, _, clock = words.partition(" ")
    if name not in _DAYS_BACK or (clock and not has_time_of_day(clock)):
        return None
    day = now.astimezone(zone).date() - timedelta(days=_DAYS_BACK[name])
    return datetime.fromtimestamp(Calendar(zone).read(f"{day} {clock}"), UTC).astimezone(zone)


def _parse(text: str, order: str | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if ":" not in text and (counted := _from_number(text)):
        return counted
    if not text.isascii() or ":" not in text:
        text = _plain(text)
    if text[:4].isdigit():  # a failed attempt is slow
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    clock = _CLOCK.search(text)
    if not clock:
        return _day(text, order)
    # The day is parsed apart from the clock, so that a long log parses each of its days once.
    before, after = text[: clock.start()].removesuffix("T"), text[clock.end() :]
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    elif hour <= 12:
        hours, before, after = _split_off_period(before, after)
        if hours:
            (hour,) = hours & {hour % 12, hour % 12 + 12}
    return _at_time(_day(f"{before} {after}", order), hour, clock)


@lru_cache(maxsize=4096)
def _split_off_period(before: str, after: str) -> tuple[set[int] | None, str, str]:
    """The hours meant by another language's AM or PM beside the clock, and the text without it."""
    last, first = re.search(r"[^\s\d日]+ ?$", before), re.match(r" ?[^\s\d]+", after)
    if first and (hours := _hours_of(first[0])):
        return hours, before, after[first.end() :]
    if last and (hours := _hours_of(last[0])):
        return hours, before[: last.start()], after
    return None, before, after


def _hours_of(word: str) -> set[int] | None:
    words = languages.words_in(word)
    # Most dates have only a comma or a zone there, and are spared the loading of the languages.
    if not words or word.strip() in _ZONE_HOURS or words == ("+",):
        return None
    return languages.hours_of_periods().get(words)


def _from_number(text: str) -> datetime | None:
    """Unix seconds or milliseconds, or a spreadsheet's count of days."""
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{13}", text):
        return datetime.fromtimestamp(float(text) / 1000, UTC)
    if re.fullmatch(r"[3-7]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_DAY_0 + timedelta(seconds=round(days * 86_400))
    return None


def _at_time(day: datetime, hour: int, clock: re.Match[str]) -> datetime:
    minute, second, fraction = clock.group("minute", "second", "fraction")
    whole = datetime(
        day.year, day.month, day.day, hour, int(minute), int(second or 0), 0, day.tzinfo
    )
    return whole + timedelta(seconds=float(fraction.replace(",", "."))) if fraction else whole


@lru_cache(maxsize=4096)
def _day(text: str, order: str | None) -> datetime:
    zone, text = _split_off_zone(text)
    if found := _NUMERIC.search(text):
        return _day_in_numbers(found, order).replace(tzinfo=zone)
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, found.groups())
        return datetime(languages.common_year(year), month, day, tzinfo=zone)
    return _day_in_words(text).replace(tzinfo=zone)


def _split_off_zone(text: str) -> tuple[tzinfo | None, str]:
    """The zone, if the text names one clearly, and the rest of the text."""
    zone: tzinfo | None = None
    if offset := re.search(r" (?:UTC|GMT)? ?[+-]\d\d?(?::?\d\d)?(?!\S)", text):
        zone = zone_named(offset[0])
        text = text.replace(offset[0], " ")
    for word in re.findall(r"\b(?:Z|UTC|ME?S?[KZ]|[A-Z]{2,3}T)\b", text):
        if word not in _NOT_ZONES:
            text = text.replace(word, " ")
        if zone is None and word in _ZONE_HOURS:
            zone = timezone(timedelta(hours=_ZONE_HOURS[word]))
    return zone, text


def _day_in_numbers(found: re.Match[str], order: str | None) -> datetime:
    text = found.string
    first, second, year = map(int, found.group("first", "second", "year"))
    order = order or _order_of(text.strip())
    if order is None and first != second:
        raise AmbiguousDateError(found[0])
    if re.search(r"\d", text.replace(found[0], "")):  # digits that we would be ignoring
        raise ValueError(text)
    if order == "ymd":
        return datetime(2000 + first, second, year)
    year = languages.common_year(year)
    if year < 100:
        year += 1900 if year >= _FIRST_YEAR % 100 else 2000
    if order == "mdy":
        return datetime(year, first, second)
    return datetime(year, second, first)


def _day_in_words(text: str) -> datetime:
    with suppress(ValueError):
        return _day_in_english_or_german(text)
    days = languages.days_meant(text)
    if len(days) > 1:
        raise _AmbiguousMonthError(text)
    (day,) = days
    return datetime(day.year, day.month, day.day)


def _day_in_english_or_german(text: str) -> datetime:
    """Parse a date with a month name, even a typed one such as "4th of March, 26"."""
    # Two defaults that give two answers mean that a part of the date is missing.
    words = text.replace("|", " ")
    one = _parser().parse(words, default=datetime(2001, 1, 1))
    other = _parser().parse(words, default=datetime(2003, 3, 3))
    if one != other:
        raise ValueError(text)
    return one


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
