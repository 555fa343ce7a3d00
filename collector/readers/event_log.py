"""The event log: stdoutdae.txt, the journal, boinccmd, and copies from BOINC
Manager and BoincTasks.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from itertools import islice, pairwise
from typing import NamedTuple

from ...data.thresholds import DAY, HOUR
from ...errors import BadValueError, UnreadableError
from ..client.events import EventLog, Message, host_named
from ..dates import AmbiguousDateError, Calendar, order_shown
from ..observations import Download, Found, Observation, Problem, Task
from ..source import Source
from ..text import numbered_lines

KIND = "event log"

_CLOCK = r"\d\d?:\d\d:\d\d"
_LOCAL = rf"(?=[^|\t]{{0,40}}?{_CLOCK})(?=[^|\t]{{0,40}}?\d[ ./-][^|\t]{{0,40}}?\d)[^|\t]{{12,50}}"
_JOURNAL_OR_NUMBER = r"(?:.{0,40}? (?P<host>\S+) [\w.-]+\[\d+\]: |\d+: )?"
_LAYOUTS = [
    # stdoutdae.txt, the journal and boinccmd
    re.compile(
        _JOURNAL_OR_NUMBER + rf"(?P<date>(?:\d\d-\w{{3,4}}-\d{{4}}|\d{{4}}-\d\d-\d\d) {_CLOCK})"
        r"(?:\.\d+)?\s+(?:\([a-z ]+\) )?\[(?P<project>[^\]]*)\] ?(?P<text>.*)"
    ),
    # BOINC Manager
    re.compile(rf"(?P<date>{_LOCAL})\|(?P<project>[^|]{{0,200}})\|(?P<text>.*)"),
    # BoincTasks
    re.compile(rf"\d+\t(?P<project>[^\t]*)\t{{1,2}}(?P<date>{_LOCAL})\t(?P<text>.*)"),
    # BoincTasks again, after a forum has turned the tabs into spaces
    re.compile(
        r"\d+ +(?P<project>\D.{0,60}?)? ?"
        rf"(?P<date>\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}} {_CLOCK}(?: [AP]M)?) +(?P<text>\D.*)"
    ),
]

# Some apps stamp their stderr alike, but with one of these where the client puts the project.
_LEVELS = {"normal", "debug", "critical", "info", "error"}

# A log runs from day to day. Read with day and month swapped, it jumps from month to month.
_LONGEST_LIKELY_GAP_S = 5 * DAY
_SHORTEST_SWAPPED_GAP_S = 25 * DAY


class _Line(NamedTuple):
    number: int
    date: str
    project: str | None
    text: str
    host: str | None  # only the journal names it on every line


class _Dated(NamedTuple):
    messages: list[Message]
    problems: list[Problem]
    doubt: UnreadableError | None = None  # nothing shows whether the day or the month is first

    @property
    def longest_gap_s(self) -> float:
        gaps = (abs(later.at - earlier.at) for earlier, later in pairwise(self.messages))
        return max(gaps, default=0)

    @property
    def start(self) -> float:
        return self.messages[0].at if self.messages else 0


def _split(line: str) -> re.Match[str] | None:
    # Forums and newer locales put in spaces that don't break.
    line = line.replace("\xa0", " ").replace("\u202f", " ").lstrip("> \t")
    return next(filter(None, (layout.match(line) for layout in _LAYOUTS)), None)


def recognises(source: Source) -> bool:
    """A quarter of its first lines will do, since a paste may be wrapped or
    have a post round it.
    """
    lines = [line[:400] for line in islice(filter(str.strip, source.opening.split("\n")), 60)]
    logged = list(filter(None, map(_split, lines)))
    projects = {(found["project"] or "").strip().lower() for found in logged}
    return len(logged) * 4 >= len(lines) > 0 and not projects <= _LEVELS


def read(source: Source) -> Iterator[Found]:
    lines = list(_lines(source.text))
    dated = _dated(lines, source.options.calendar)
    host = host_named(dated.messages) or next(filter(None, (line.host for line in lines)), None)
    log = EventLog(*source.owner(host), source.options.project)
    for message in dated.messages:
        log.feed(message)
    observations = list(log.observations())
    if doubt := dated.doubt:
        observations = _safe_in_doubt(observations, doubt)
        if observations:
            yield Problem(f"{doubt}. Its cards were dated by the later reading", doubt.line)
    yield from dated.problems
    yield from observations


def _lines(text: str) -> Iterator[_Line]:
    for number, line in numbered_lines(text):
        if found := _split(line):
            project = (found["project"] or "").strip()
            named = None if project in ("", "---") else project
            host = found.groupdict().get("host")
            yield _Line(number, found["date"].strip(), named, found["text"].strip(), host)


def _dated(lines: list[_Line], calendar: Calendar) -> _Dated:
    order = calendar.order or order_shown({line.date for line in lines})
    try:
        return _messages(lines, replace(calendar, order=order))
    except UnreadableError as doubt:
        both = [_messages(lines, replace(calendar, order=order)) for order in ("dmy", "mdy")]
        smooth, jumpy = sorted(both, key=lambda reading: reading.longest_gap_s)
        is_clear = (
            smooth.longest_gap_s < _LONGEST_LIKELY_GAP_S
            and jumpy.longest_gap_s > _SHORTEST_SWAPPED_GAP_S
        )
        if is_clear:
            return smooth
        return max(smooth, jumpy, key=lambda reading: reading.start)._replace(doubt=doubt)


def _safe_in_doubt(observations: list[Observation], doubt: UnreadableError) -> list[Observation]:
    """A list of cards is of use in any month. Tasks, and the downloads that date them, are not."""
    if any(isinstance(each, Task) for each in observations):
        raise doubt
    return [each for each in observations if not isinstance(each, Download)]


def _messages(lines: list[_Line], calendar: Calendar) -> _Dated:
    dated = _Dated([], [])
    zones = _zones_unlike_ours(lines, calendar) if calendar.zone is None else {}
    if zones:
        calendar = replace(calendar, zone=zones[min(zones)])
        cause = f"its times were read as {calendar.zone}, as it says, not in this machine's zone"
        dated.problems.append(Problem(f"{cause}. --tz names a zone"))
    at, last_date = 0.0, None
    for line in lines:
        if line.number in zones:
            calendar = replace(calendar, zone=zones[line.number])
        try:
            if line.date != last_date:
                at, last_date = calendar.read(line.date, not_before=at), line.date
        except AmbiguousDateError as error:
            raise UnreadableError(str(error), line.number) from None
        except BadValueError as error:
            dated.problems.append(Problem(str(error), line.number))
        else:
            dated.messages.append(Message(at, line.project, line.text))
    return dated


def _zones_unlike_ours(lines: list[_Line], calendar: Calendar) -> dict[int, tzinfo]:
    """The zone from each start of the client on, if the log is not from this machine's zone."""
    zones: dict[int, tzinfo] = {}
    start, is_elsewhere = 0, False
    for line in lines:
        if line.text.startswith("Starting BOINC client"):
            start = line.number
        elif found := re.match(r"Local time is UTC ([+-]1?\d) hours?", line.text):
            zones[start] = timezone(timedelta(hours=int(found[1])))
            with suppress(BadValueError):
                theirs = replace(calendar, zone=zones[start]).read(line.date)
                # The client drops any half hour, so only a whole hour's difference is one.
                is_elsewhere |= abs(calendar.read(line.date) - theirs) >= HOUR
    return zones if is_elsewhere else {}
