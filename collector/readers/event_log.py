"""Read BOINC's event log: stdoutdae.txt, the journal, or a copy from a manager or boinccmd.

The managers are BOINC Manager, its Android app, BoincTasks and boinctasks-js.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...data.names import PROJECT_RESET
from ...errors import UnreadableError
from ..client import log_dates, log_lines
from ..client.events import EventLog, Message, host_named
from ..client.log_lines import LogEntry
from ..client.log_messages import MessageKind, classify
from ..observations import Download, Found, Observation, Problem, Task
from ..source import Source
from ..text import numbered_lines, skipping_long_lines
from . import logged_errors

KIND = "event log"

# Some apps stamp their stderr alike, but with one of these where the client puts the project.
_LEVELS = {"normal", "debug", "critical", "info", "error"}
_TOP_LINES, _LINES_OF_A_POST = 60, 400
# Only the client writes these.
_CLIENT_MESSAGE = re.compile(
    r"Starting BOINC client version \d|\((?:driver|CAL) version |Computation for task "
    r"|\[(?:cpu_sched|coproc)\] |Output file \S+ for task "
)
_STDERR = re.compile(r"core_client_version|stderr_txt|called boinc_finish")
# boinctasks-js and BoincTasks head a copy with their name for the computer.
_HEADING = re.compile(r"\s*+(?:Computer: (.{1,80})|([\w.-]{1,80}))\n\s*+\d+\t")


def recognises(source: Source) -> bool:
    """Whether a quarter of the first lines are log entries, or one is unique to the client.

    A paste may be wrapped, or be part of a post.
    """
    if source.root_tag in ("core_client_version", "stderr_txt"):
        return False
    filled = filter(str.strip, source.opening.split("\n"))
    may_be_a_post = not (source.root_tag or source.options.task or _STDERR.search(source.opening))
    # Joining wrapped lines is slow, and people import stderr logs by the thousand.
    most = _LINES_OF_A_POST if may_be_a_post else _TOP_LINES + log_lines.MOST_WRAPPED_LINES
    lines = [line[:400] for line in islice(filled, most)]
    entries = list(log_lines.entries(enumerate(lines)))
    at_top = [entry for entry in entries if entry.date and entry.number < _TOP_LINES]
    projects = {(entry.project or "").lower() for entry in at_top}
    if len(at_top) * 4 >= len(lines[:_TOP_LINES]) > 0 and not projects <= _LEVELS:
        return True
    return may_be_a_post and any(_CLIENT_MESSAGE.search(entry.text) for entry in entries)


def read(source: Source) -> Iterator[Found]:
    """Yield the log's tasks, cards, downloads and errors."""
    with skipping_long_lines() as too_long:
        entries = list(log_lines.entries(numbered_lines(source.text)))
        taken = {entry.number for entry in entries}
        errors = list(logged_errors.of_other_programs(numbered_lines(source.text), taken))
    if any(entry.date for entry in entries):
        # Among dated lines, one without is a quotation, and only a card's is safe to use undated.
        in_place = [entry for entry in entries if entry.date or _describes_card(entry)]
        yield from _read_dated(source, sorted(in_place + errors))
    else:
        yield from _read_undated(source, sorted(entries + errors))
    yield from (Problem(cause, number) for number, cause in too_long.items())
    for entry in entries:
        if log_lines.is_cut_short(entry.text):
            yield Problem("the card's line is cut short, so its details may be lost", entry.number)


def _read_dated(source: Source, entries: list[LogEntry]) -> Iterator[Found]:
    dated = log_dates.dated(entries, source.options.calendar)
    in_journal = next(filter(None, (entry.host for entry in entries)), None)
    observations = _observations(source, dated.messages, in_journal)
    if ambiguity := dated.ambiguity:
        observations = _keep_if_dates_ambiguous(observations, ambiguity)
        if observations:
            yield Problem(f"{ambiguity}. Its cards were dated by the later reading", ambiguity.line)
    yield from dated.problems
    yield from observations


def _describes_card(entry: LogEntry) -> bool:
    meaning = classify(entry.text)
    return meaning is not None and meaning[0] is MessageKind.CARD


def _keep_if_dates_ambiguous(
    observations: list[Observation], error: UnreadableError
) -> list[Observation]:
    """Keep the cards, which are useful with either date. Tasks and downloads need the right one."""
    if any(isinstance(each, Task) for each in observations):
        raise error
    return [each for each in observations if not isinstance(each, Download)]


def _read_undated(source: Source, entries: list[LogEntry]) -> Iterator[Found]:
    """Its cards and errors are as of the file's date. Its tasks have no times."""
    saved_at = source.saved_at
    messages = [Message(saved_at, entry.project, entry.text) for entry in entries]
    if log_dates.is_newest_first(messages):
        messages.reverse()
    for each in _observations(source, messages):
        if isinstance(each, Task):
            yield replace(each, started_at=None, finished_at=None, elapsed_s=None)
        elif not isinstance(each, Download) and getattr(each, "kind", None) != PROJECT_RESET:
            yield each
    yield Problem("its lines have no dates, so its cards take the file's, and its tasks have none")


def _observations(
    source: Source, messages: list[Message], in_journal: str | None = None
) -> list[Observation]:
    host = host_named(messages) or in_journal or _host_in_heading(source)
    host, assumed = source.owner(host, told=source.text)
    log = EventLog(host, assumed, source.options.project)
    for message in messages:
        log.feed(message)
    return [*log.observations(), *logged_errors.events(messages, host)]


def _host_in_heading(source: Source) -> str | None:
    found = _HEADING.match(source.opening)
    name = (found[1] or found[2]).strip() if found else None
    # "localhost" is what both programs call the computer that they run on.
    return None if not name or name.lower() == "localhost" else name
