"""Read BOINC's event log: stdoutdae.txt, the journal, or a copy from a manager or boinccmd.

The managers are BOINC Manager, its Android app, BoincTasks and boinctasks-js.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from ...data.names import PROJECT_RESET
from ...errors import UnreadableError
from ..client import log_dates, log_lines
from ..client.events import EventLog, Message, host_named
from ..client.log_lines import LogEntry
from ..client.log_messages import MessageKind, classify
from ..observations import Download, Event, Found, Observation, Problem, Task
from ..source import Source
from ..text import distinct_ignoring_digits, numbered_lines, skipping_long_lines
from . import logged_errors

KIND = "event log"

# Some apps stamp their stderr alike, but with one of these where the client puts the project.
_LEVELS = {"normal", "debug", "critical", "info", "error"}
# A long log is read in parts, since its lines take ten times their size in memory. A part holds
# months of an ordinary log, which is enough to show the order of its dates.
_LINES_AT_ONCE = 100_000
_TOP_LINES, _LINES_OF_A_POST = 60, 400
# Only the client writes these.
_CLIENT_MESSAGE = re.compile(
    r"Starting BOINC client version \d|\((?:driver|CAL) version |Computation for task "
    r"|\[(?:cpu_sched|coproc)\] |Output file \S+ for task "
)
# A word of each of those, which wrapping can't split.
_CLIENT_WORDS = ("client", "(driver", "(CAL", "Computation", "[cpu_sched]", "[coproc]", "Output")
_STDERR = re.compile(r"core_client_version|stderr_txt|called boinc_finish")
# boinctasks-js and BoincTasks head a copy with their name for the computer.
_HEADING = re.compile(r"\s*+(?:Computer: (.{1,80})|([\w.-]{1,80}))\n\s*+\d+\t")


def recognises(source: Source) -> bool:
    """Whether a quarter of the first lines are log entries, or one is unique to the client.

    A paste may be wrapped, or be part of a post.
    """
    if source.root_tag in ("core_client_version", "stderr_txt"):
        return False
    filled = filter(str.strip, (found[0] for found in re.finditer(".+", source.opening)))
    may_be_a_post = any(word in source.opening for word in _CLIENT_WORDS) and not (
        source.root_tag or source.options.task or _STDERR.search(source.opening)
    )
    # Joining wrapped lines is slow, and people import stderr logs by the thousand.
    most = _LINES_OF_A_POST if may_be_a_post else _TOP_LINES + log_lines.MOST_WRAPPED_LINES
    lines = [line[:400] for line in islice(filled, most)]
    if not (may_be_a_post or any(map(log_lines.has_stamp, distinct_ignoring_digits(lines)))):
        return False
    entries = list(log_lines.entries(enumerate(lines)))
    at_top = [entry for entry in entries if entry.date and entry.number < _TOP_LINES]
    projects = {(entry.project or "").lower() for entry in at_top}
    if len(at_top) * 4 >= len(lines[:_TOP_LINES]) > 0 and not projects <= _LEVELS:
        return True
    return may_be_a_post and any(_CLIENT_MESSAGE.search(entry.text) for entry in entries)


def read(source: Source) -> Iterator[Found]:
    """Yield the log's tasks, cards, downloads and errors."""
    lines, reading = _numbered_lines(source), _Reading(source)
    problems: list[Problem] = []
    while True:
        with skipping_long_lines() as too_long:
            part = list(islice(lines, _LINES_AT_ONCE))
        if not part:
            break
        yield from reading.ended_tasks()
        entries = list(log_lines.entries(part))
        errors = logged_errors.of_other_programs(part, {entry.number for entry in entries})
        reading.feed(entries, list(errors))
        problems += [Problem(cause, number) for number, cause in too_long.items()]
        problems += [
            Problem("the card's line is cut short, so its details may be lost", entry.number)
            for entry in entries
            if log_lines.is_cut_short(entry.text)
        ]
    yield from reading.rest()
    yield from problems


def _numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    first = 1
    for block in source.blocks():
        yield from numbered_lines(block.removesuffix("\n"), first)
        first += block.count("\n")


class _Reading:
    """Dates a log's entries, a part at a time, and turns them into observations."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._log: EventLog | None = None
        self._dated: log_dates.Dated | None = None  # the latest part that had dates
        self._ambiguity: UnreadableError | None = None
        self._problems: list[Problem] = []
        self._errors: list[Event] = []

    def feed(self, entries: list[LogEntry], errors: list[LogEntry]) -> None:
        """Take the next entries, and the errors that other programs wrote among them."""
        if any(entry.date for entry in entries):
            # An undated line among them is a quotation, and only a card's is safe to use.
            in_place = [entry for entry in entries if entry.date or _describes_card(entry)]
            messages = self._with_dates(sorted(in_place + errors))
        elif self._dated:
            return
        else:
            messages = self._as_of_the_file(sorted(entries + errors))
        if not self._log:
            host, assumed = self._owner(messages, entries)
            self._log = EventLog(host, assumed, self._source.options.project)
        for message in messages:
            self._log.feed(message)
        self._errors += logged_errors.events(messages, self._log.host)

    def ended_tasks(self) -> list[Observation]:
        """Hand over the tasks that ended long ago in the log, to free their memory."""
        return self._usable(self._log.ended_tasks()) if self._log else []

    def rest(self) -> Iterator[Found]:
        """Yield all that has not been handed over."""
        found = self._usable([*(self._log.observations() if self._log else ()), *self._errors])
        if self._ambiguity and found:
            cause = f"{self._ambiguity}. Its cards were dated by the later reading"
            yield Problem(cause, self._ambiguity.line)
        yield from self._problems
        yield from found
        if not self._dated:
            yield Problem(
                "its lines have no dates, so its cards take the file's, and its tasks have none"
            )

    def _with_dates(self, entries: list[LogEntry]) -> list[Message]:
        self._dated = log_dates.dated(entries, self._source.options.calendar, self._dated)
        self._ambiguity = self._ambiguity or self._dated.ambiguity
        self._problems += self._dated.problems
        return self._dated.messages

    def _as_of_the_file(self, entries: list[LogEntry]) -> list[Message]:
        saved_at = self._source.saved_at
        messages = [Message(saved_at, entry.project, entry.text) for entry in entries]
        return messages[::-1] if log_dates.is_newest_first(messages) else messages

    def _owner(self, messages: list[Message], entries: list[LogEntry]) -> tuple[str, bool]:
        source = self._source
        in_journal = next(filter(None, (entry.host for entry in entries)), None)
        # A client names its computer only as it starts, which may be past the first part.
        name = host_named(messages) or source.logged_host() or in_journal
        return source.owner(name or _host_in_heading(source), told=source.logged_ids())

    def _usable(self, found: Iterable[Observation]) -> list[Observation]:
        """Cards and errors are useful without a sure date. Tasks and downloads need one."""
        if not self._dated:
            return [
                replace(each, started_at=None, finished_at=None, elapsed_s=None)
                if isinstance(each, Task)
                else each
                for each in found
                if not isinstance(each, Download) and getattr(each, "kind", None) != PROJECT_RESET
            ]
        kept = [each for each in found if not (self._ambiguity and isinstance(each, Download))]
        if self._ambiguity and any(isinstance(each, Task) for each in kept):
            raise self._ambiguity
        return kept


def _describes_card(entry: LogEntry) -> bool:
    meaning = classify(entry.text)
    return meaning is not None and meaning[0] is MessageKind.CARD


def _host_in_heading(source: Source) -> str | None:
    found = _HEADING.match(source.opening)
    name = (found[1] or found[2]).strip() if found else None
    # "localhost" is what both programs call the computer that they run on.
    return None if not name or name.lower() == "localhost" else name
