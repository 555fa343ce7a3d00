"""The event log: stdoutdae.txt, the journal, boinccmd, and copies from BOINC Manager and BoincTasks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from itertools import islice, pairwise

from ...errors import BadValueError, UnreadableError
from ..client.events import EventLog, Message, host_named
from ..dates import AmbiguousDateError, Calendar, order_shown
from ..observations import Download, Found, Problem, Task
from ..source import Source
from ..text import numbered_lines

KIND = "event log"

_CLOCK = r"\d\d?:\d\d:\d\d"
_LOCAL = rf"(?=[^|\t]{{0,40}}?{_CLOCK})(?=[^|\t]{{0,40}}?\d[ ./-][^|\t]{{0,40}}?\d)[^|\t]{{12,50}}"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"(?:.{{0,40}}? (?P<host>\S+) [\w.-]+\[\d+\]: |\d+: )?"
        rf"(?P<date>(?:\d\d-\w{{3,4}}-\d{{4}}|\d{{4}}-\d\d-\d\d) {_CLOCK})"
        r"(?:\.\d+)?\s+(?:\([a-z ]+\) )?\[(?P<project>[^\]]*)\] ?(?P<text>.*)",
        rf"(?P<date>{_LOCAL})\|(?P<project>[^|]{{0,200}})\|(?P<text>.*)",
        rf"\d+\t(?P<project>[^\t]*)\t{{1,2}}(?P<date>{_LOCAL})\t(?P<text>.*)",
        # BoincTasks again, after a forum has turned the tabs into spaces.
        rf"\d+ +(?P<project>\D.{{0,60}}?)? ?(?P<date>\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}} {_CLOCK}(?: [AP]M)?)"
        r" +(?P<text>\D.*)",
    )
]


def _split(line: str) -> re.Match[str] | None:
    # Forums and newer locales put in spaces that don't break.
    line = line.replace("\xa0", " ").replace("\u202f", " ").lstrip("> \t")
    return next(filter(None, (layout.match(line) for layout in _LAYOUTS)), None)


def recognises(source: Source) -> bool:
    lines = [line[:400] for line in islice(filter(str.strip, source.opening.split("\n")), 60)]
    logged = [found for line in lines if (found := _split(line))]
    # Some apps stamp their stderr alike, but with a level where the client puts the project.
    projects = {(found["project"] or "").strip().lower() for found in logged}
    return len(logged) * 4 >= len(lines) > 0 and not projects <= {
        "normal",
        "debug",
        "critical",
        "info",
        "error",
    }


def read(source: Source) -> Iterator[Found]:
    lines, host = [], None
    for number, line in numbered_lines(source.text):
        if found := _split(line):
            project = (found["project"] or "").strip()
            lines.append(
                (
                    number,
                    found["date"].strip(),
                    project if project != "---" else "",
                    found["text"].strip(),
                )
            )
            host = host or found.groupdict().get("host")
    calendar = source.options.calendar
    calendar = replace(calendar, order=calendar.order or order_shown({line[1] for line in lines}))
    doubt = None
    try:
        messages, problems = _messages(lines, calendar)
    except UnreadableError as error:
        readings = sorted(
            (_messages(lines, replace(calendar, order=order)) for order in ("dmy", "mdy")), key=_gap
        )
        messages, problems = readings[0]
        # A log runs from day to day, so a reading that jumps from month to month is the wrong one.
        if not _gap(readings[0]) < 5 * 86_400 < 25 * 86_400 < _gap(readings[1]):
            doubt = error
            messages, problems = max(
                readings, key=lambda reading: [message.at for message in reading[0][:1]]
            )
    log = EventLog(*source.owner(host_named(messages) or host), source.options.project)
    for message in messages:
        log.feed(message)
    observations = list(log.observations())
    if doubt and any(isinstance(each, Task) for each in observations):
        raise doubt
    if doubt:  # a download in the wrong month would give tasks the wrong version
        observations = [each for each in observations if not isinstance(each, Download)]
    if doubt and observations:
        yield Problem(f"{doubt}. Its cards were dated by the later reading", doubt.line)
    yield from problems
    yield from observations


def _messages(
    lines: list[tuple[int, str, str, str]], calendar: Calendar
) -> tuple[list[Message], list[Problem]]:
    messages, problems, at, last_date = [], [], 0.0, None
    zones = _zones_unlike_ours(lines, calendar) if calendar.zone is None else {}
    if zones:
        calendar = replace(calendar, zone=zones[min(zones)])
        cause = f"its times were read as {calendar.zone}, as it says, not in this machine's zone. --tz names a zone"
        problems.append(Problem(cause))
    for number, date, project, text in lines:
        calendar = replace(calendar, zone=zones[number]) if number in zones else calendar
        try:
            if date != last_date:
                at, last_date = calendar.read(date, not_before=at), date
        except AmbiguousDateError as error:
            raise UnreadableError(str(error), number) from None
        except BadValueError as error:
            problems.append(Problem(str(error), number))
        else:
            messages.append(Message(at, project or None, text))
    return messages, problems


def _zones_unlike_ours(
    lines: list[tuple[int, str, str, str]], calendar: Calendar
) -> dict[int, tzinfo]:
    """The zone from each start of the client on, if the log is from another zone than this machine's."""
    zones: dict[int, tzinfo] = {}
    start, elsewhere = 0, False
    for number, date, _, text in lines:
        if text.startswith("Starting BOINC client"):
            start = number
        elif found := re.match(r"Local time is UTC ([+-]1?\d) hours?", text):
            zones[start] = timezone(timedelta(hours=int(found[1])))
            with suppress(BadValueError):
                # The client drops any half hour, so only a whole hour's difference is one.
                elsewhere |= (
                    abs(calendar.read(date) - replace(calendar, zone=zones[start]).read(date))
                    >= 3600
                )
    return zones if elsewhere else {}


def _gap(reading: tuple[list[Message], list[Problem]]) -> float:
    return max((abs(later.at - earlier.at) for earlier, later in pairwise(reading[0])), default=0)
