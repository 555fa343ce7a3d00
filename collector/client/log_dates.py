"""Parse the dates of an event log's entries, and order them oldest first."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ...advice import Action, advise
from ...data.times import DAY, HOUR
from ...errors import BadValueError, UnreadableError
from ..dates import AmbiguousDateError, Calendar, order_shown
from ..observations import Problem
from ..repeated_hour import second_pass, shifts_of
from .events import Message
from .log_lines import LogEntry

# A log runs from day to day. Read with day and month swapped, it jumps from month to month.
_LONGEST_LIKELY_GAP_S = 5 * DAY
_SHORTEST_SWAPPED_GAP_S = 25 * DAY
_MAY_START_WITH_YEAR = re.compile(r"\d\d-\d\d-\d\d ")

_CLIENT_STARTS = "Starting BOINC client"
_START_OR_END = re.compile(r"(?:Starting|(Computation for)) task (\S+)")
# A clock can go back, but a task never ends before it starts.
_EVENT_ORDER_WEIGHT = 2


class Dated(NamedTuple):
    """A log's messages with their times, and the lines whose date can't be read."""

    messages: list[Message]
    problems: list[Problem]
    ambiguity: UnreadableError | None = None  # set if the order of day and month is ambiguous
    order: str | None = None  # of day and month, as the dates were read
    zone: tzinfo | None = None  # the last that the log stated, if that is not this machine's

    @property
    def longest_gap_s(self) -> float:
        gaps = (abs(later.at - earlier.at) for earlier, later in pairwise(self.messages))
        return max(gaps, default=0)

    @property
    def start(self) -> float:
        return self.messages[0].at if self.messages else 0


def dated(entries: list[LogEntry], calendar: Calendar, before: Dated | None = None) -> Dated:
    """Date the entries, oldest first, resolving the hour that repeats when clocks go back.

    `before` is the previous part of the same log, whose order of dates and zone still hold.
    """
    zone = before.zone if before else None
    if before:
        calendar = replace(calendar, order=before.order)
    found = _in_likeliest_order(entries, calendar, zone)
    if is_newest_first(found.messages):
        found = _in_likeliest_order(entries[::-1], calendar, zone)
    times = [message.at for message in found.messages]
    for place, at in second_pass(times, shifts_of(times), is_oldest_first=True).items():
        found.messages[place] = replace(found.messages[place], at=at)
    return found


def is_newest_first(messages: list[Message]) -> bool:
    """Whether the log is in reverse order, as on Android and at times in BoincTasks."""
    steps = sum(_sign(later.at - earlier.at) for earlier, later in pairwise(messages))
    event_order = _starts_before_ends(messages) + _client_starts_before_its_lines(messages)
    return steps + _EVENT_ORDER_WEIGHT * event_order < 0


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _starts_before_ends(messages: list[Message]) -> int:
    """How many tasks start before they end, minus how many start after."""
    starts: dict[str, int] = {}
    ends: dict[str, int] = {}
    for place, message in enumerate(messages):
        if found := _START_OR_END.search(message.text):
            (ends if found[1] else starts)[found[2]] = place
    return sum(_sign(ends[name] - starts[name]) for name in starts.keys() & ends.keys())


def _client_starts_before_its_lines(messages: list[Message]) -> int:
    """Client starts that precede a line of the same second, minus those that follow one."""
    return sum(
        first.text.startswith(_CLIENT_STARTS) - second.text.startswith(_CLIENT_STARTS)
        for first, second in pairwise(messages)
        if first.at == second.at
    )


def _in_likeliest_order(entries: list[LogEntry], calendar: Calendar, zone: tzinfo | None) -> Dated:
    """Date the entries with the likeliest order of day, month and year."""
    dates = {entry.date for entry in entries if entry.date}
    try:
        order = calendar.order or order_shown(dates)
        return _messages(entries, replace(calendar, order=order), zone)
    except UnreadableError as ambiguity:
        orders = ["dmy", "mdy"]
        if all(map(_MAY_START_WITH_YEAR.match, dates)):
            orders.append("ymd")
        readings = [_messages(entries, replace(calendar, order=order), zone) for order in orders]
        fewest = min(len(reading.problems) for reading in readings)
        readings = [reading for reading in readings if len(reading.problems) == fewest]
        smooth, *others = sorted(readings, key=lambda reading: reading.longest_gap_s)
        is_clear = smooth.longest_gap_s < _LONGEST_LIKELY_GAP_S and all(
            other.longest_gap_s > _SHORTEST_SWAPPED_GAP_S for other in others
        )
        if is_clear:
            return smooth
        return max(readings, key=lambda reading: reading.start)._replace(ambiguity=ambiguity)


def _messages(entries: list[LogEntry], calendar: Calendar, zone: tzinfo | None) -> Dated:
    """Date the entries with one calendar. An undated entry takes the previous date."""
    found = Dated([], [], order=calendar.order)
    zones = _foreign_zones(entries, calendar) if calendar.zone is None else {}
    if zone:
        calendar = replace(calendar, zone=zone)
    elif zones:
        calendar = replace(calendar, zone=next(iter(zones.values())))
        cause = f"its times were read as {calendar.zone}, as it says, not in this machine's zone"
        found.problems.append(Problem(f"{cause}. " + advise(Action.TIME_ZONE)))
    at, last_date = 0.0, None
    for entry in entries:
        if entry.number in zones:
            calendar = replace(calendar, zone=zones[entry.number])
        date = entry.date or last_date or next(each.date for each in entries if each.date)
        try:
            if date != last_date:
                at, last_date = calendar.read(date), date
        except AmbiguousDateError as error:
            raise UnreadableError(str(error), entry.number) from None
        except BadValueError as error:
            found.problems.append(Problem(str(error), entry.number))
        else:
            found.messages.append(Message(at, entry.project, entry.text))
    return found._replace(zone=calendar.zone) if zone or zones else found


def _foreign_zones(entries: list[LogEntry], calendar: Calendar) -> dict[int, tzinfo]:
    """The zone from each start of the client on, if the log is not from this machine's zone."""
    zones: dict[int, tzinfo] = {}
    start, is_elsewhere = 0, False
    for entry in entries:
        if entry.text.startswith(_CLIENT_STARTS):
            start = entry.number
        elif found := re.match(r"Local time is UTC ([+-]1?\d) hours?", entry.text):
            zones[start] = timezone(timedelta(hours=int(found[1])))
            with suppress(BadValueError):
                theirs = replace(calendar, zone=zones[start]).read(entry.date or "")
                # The client drops any half hour, so only a whole hour's difference is one.
                is_elsewhere |= abs(calendar.read(entry.date or "") - theirs) >= HOUR
    return zones if is_elsewhere else {}
