"""Read NVIDIA's fault reports (Xid lines) from dmesg, journalctl or a syslog file."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from ...errors import BadValueError
from .. import values
from ..hardware.tool_output import begins_with, top_lines
from ..observations import Event, Found, Problem, SourceName
from ..source import Source
from ..text import numbered_lines
from . import event_log

KIND = "kernel log"

_MARKER = "NVRM: Xid"
_XID = re.compile(r"NVRM: Xid \((?P<where>[^)]{0,60})\): (?P<code>\d{1,5}),? ?(?P<text>.*)")
_CLOCK = r"\d\d:\d\d:\d\d"
_DATED = (
    rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [A-Z]{{3,4}}\b)?"
    rf"|\w{{3}} +\d\d? {_CLOCK} \d{{4}}\b|^\d{{10}}\.\d+"
)
_NO_YEAR = rf"(?P<day>\w{{3}} +\d\d?) (?P<clock>{_CLOCK}(?:\.\d+)?)"
_UPTIME = r"\[ *(\d{1,9}\.\d+)\]"
_SYSTEM_LOG = (
    rf"{_UPTIME} |\[\w+ \w+ +\d+ {_CLOCK}|kern +:"
    rf"|.{{0,40}}{_CLOCK}\S* \S+ (?:kernel|[\w.-]+\[\d+\]): "
)


def recognises(source: Source) -> bool:
    """Whether the file is a system log with an Xid line."""
    if _MARKER in source.opening:
        return source.root_tag is None and bool(top_lines(source))
    # A fault is usually far down a log that began at boot.
    return begins_with(source, _SYSTEM_LOG) and _MARKER in source.text


def read(source: Source) -> Iterator[Found]:
    """Yield the faults, and anything in BOINC's own messages."""
    yield from _faults(source)
    # A journal holds BOINC's messages too.
    if event_log.recognises(source) or re.search(r" boinc[\w-]{0,10}\[\d+\]: ", source.text):
        yield from event_log.read(source)


def _faults(source: Source) -> Iterator[Found]:
    seen: Counter[tuple[object, ...]] = Counter()
    last, saved_at = 0.0, source.saved_at
    for number, line in numbered_lines(source.text):
        if _MARKER not in line:
            continue
        found = _XID.search(line)
        if not found:
            yield Problem("this Xid line is cut short", number)
            continue
        prefix = line[: found.start()][:200].strip()
        try:
            at = _time(prefix, source, saved_at, last)
        except BadValueError as error:
            at = None
            yield Problem(str(error) + ". The fault was kept, with no time", number)
        last = at or last
        event = _event(found, prefix, at, source)
        alike = (at, event.pci_address, event.code, event.text)
        event.position = seen[alike]
        seen[alike] += 1
        yield event


def _event(found: re.Match[str], prefix: str, at: float | None, source: Source) -> Event:
    text = found["text"].strip()[:400]
    if at is None and (uptime := re.search(_UPTIME, prefix)):
        text = f"{text} ({uptime[1]} s after boot)"
    # The word before "kernel:" is the host's name, or the time where the log leaves that out.
    named = re.search(r" (\S+) kernel:", prefix)
    host = named[1] if named and not re.search(_CLOCK, named[1]) else None
    return Event(
        source=SourceName.KERNEL_LOG,
        host=source.owner(host)[0],
        seen_at=at,
        kind="xid",
        pci_address=values.pci_address(found["where"]),
        code=int(found["code"]),
        text=text,
    )


def _time(prefix: str, source: Source, saved_at: float, last: float) -> float | None:
    calendar = source.options.calendar
    if found := re.search(_DATED, prefix):
        return calendar.read(found[0], last)
    if not (found := re.search(_NO_YEAR, prefix)):
        return None
    # syslog leaves the year out, so it is the last such day before the file was saved.
    year = datetime.fromtimestamp(saved_at, UTC).year
    for each in range(year + 1, year - 5, -1):
        with suppress(BadValueError):
            at = calendar.read(f"{found['day']} {each} {found['clock']}", last)
            if at <= saved_at + 86_400:  # a day's grace, since the zone may be wrong
                return at
    raise BadValueError(f"{found[0]!r} is not a date")
