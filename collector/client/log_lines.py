"""Split an event log's text into entries, in every layout in which people copy it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..text import cached_ignoring_digits
from .log_messages import MessageKind, classify

_CLOCK = r"\d\d?:\d\d:\d\d"
# A date in any language: it has a time of day, and two more numbers.
_ANY_CLOCK = r"\d(?:[:.时時시]| h) ?\d\d?(?:[:.分분]| min) ?\d|kl\. \d\d\.\d\d"
_LOCAL = rf"(?=[^|\t]{{0,70}}?(?:{_ANY_CLOCK}))(?=(?:[^\d|\t]*+\d++){{4}})[^|\t]{{12,80}}+"
_JOURNAL_OR_NUMBER = r"(?:.{0,40}? (?P<host>\S+) [\w.-]+\[\d+\]: |\d+: )?"
_LAYOUTS = [
    # stdoutdae.txt, the journal and boinccmd
    re.compile(
        _JOURNAL_OR_NUMBER
        + rf"(?P<date>(?:\d\d-[^\s\d-]{{2,9}}-\d{{4}}|\d{{4}}-\d\d-\d\d) {_CLOCK})"
        r"(?:\.\d+)?\s+(?:\([a-z ]+\) )?\[(?P<project>[^\]]*)\] ?(?P<text>.*)"
    ),
    # BOINC Manager and Android
    re.compile(rf"(?:\(\d+\) )?(?P<date>{_LOCAL})\|(?P<project>[^|]{{0,200}})\|(?P<text>.*)"),
    # Their columns, copied from a spreadsheet
    re.compile(rf"(?P<date>{_LOCAL})\t(?P<project>[^\t]{{0,200}})\t(?P<text>.*)"),
    # BoincTasks and boinctasks-js
    re.compile(rf"\d+\t(?P<project>[^\t]*)\t{{1,2}}(?P<date>{_LOCAL})\t(?P<text>.*)"),
    # Those two again, after a forum has turned the tabs into spaces
    re.compile(
        r"\d++ ++(?:(?P<project>\D.{0,60}?)(?<! ) ++)??(?P<date>(?:[A-Z][a-z]{2}, )?"
        r"(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|[A-Z][a-z]{2} \d\d?, \d{4}|\d\d?\.? \S{3,9} \d{4}),? "
        rf"{_CLOCK}(?: [APap][Mm])?) +(?P<text>\D.*)"
    ),
]
# What is left of those when someone cuts the dates off. The project may be gone too.
_UNDATED = [
    re.compile(r"(?P<project>)(?P<text>.+)"),
    re.compile(r"\|?(?!.{0,50}?\d:\d\d:)(?P<project>[^|\t]{0,60})[|\t](?P<text>.+)"),
    re.compile(r"\[(?P<project>[^\]]{1,60})\] (?P<text>.+)"),
]
# A forum's tags, and a terminal's colours.
_MARKUP = re.compile(r"\x1b\[[\d;]{0,20}[mK]|```|\[/?(?:code|quote|pre)\b[^\]]{0,80}\]")
# The journal's stamp begins a line, even if the client's own has been wrapped onto the next.
_JOURNAL = re.compile(r".{0,40}? \S+ [\w.-]+\[\d+\]: ")

# Mail programs wrap at 65 to 80 columns, terminals at up to this, and always before a word that
# would not fit. The longest message that we read takes this many lines.
_NARROWEST_WRAP, _WIDEST_WRAP = 50, 132
MOST_WRAPPED_LINES = 8


class LogEntry(NamedTuple):
    """One line of the log, split into its fields. The date is still text."""

    number: int
    date: str | None
    project: str | None
    text: str
    host: str | None = None  # only the journal names it on every line


def entries(lines: Iterable[tuple[int, str]]) -> Iterator[LogEntry]:
    """The dated entries, and undated ones with a known message. Wrapped lines are joined."""
    for number, first, parts in _paragraphs(lines):
        entry = _unwrapped(number, parts) if len(parts) > 1 else None
        if entry := entry or first:
            yield entry


@cached_ignoring_digits
def has_stamp(line: str) -> bool:
    """Whether the line is a dated entry by itself, or has the journal's stamp."""
    entry = _entry(0, line)
    return bool((entry and entry.date) or _JOURNAL.match(line))


def _paragraphs(
    lines: Iterable[tuple[int, str]],
) -> Iterator[tuple[int, LogEntry | None, list[str]]]:
    """Each line's number, its entry if it has one, and the line with its continuations."""
    start, first, parts = 0, None, [""]
    for number, line in lines:
        entry = _entry(number, line)
        # The part of a message that follows its tag, as "[cpu_sched]", can pass for an entry.
        is_own = entry and (entry.date or not _lacks_a_message(first, parts[0]))
        if not is_own and _may_continue(parts, line):
            parts.append(line)
        else:
            yield start, first, parts
            start, first, parts = number, entry, [line]
    yield start, first, parts


def _lacks_a_message(entry: LogEntry | None, line: str) -> bool:
    if entry is None:
        return bool(_JOURNAL.match(line))
    return classify(entry.text) is None


def _may_continue(parts: list[str], line: str) -> bool:
    words, width = bare(line).split(maxsplit=1), len(parts[-1].expandtabs())
    if not words or len(parts) >= MOST_WRAPPED_LINES or _JOURNAL.match(line):
        return False
    # Quoting a wrapped mail wraps it again, which leaves a short line after each long one.
    widest = max(width, len(parts[0].expandtabs()))
    return widest + len(words[0]) >= _NARROWEST_WRAP and width <= _WIDEST_WRAP


def _unwrapped(number: int, parts: list[str]) -> LogEntry | None:
    """Join the most lines that form one known message. Prose after a log forms none."""
    for count in range(len(parts), 1, -1):
        # A line may be broken after a hyphen, as well as at a space.
        line = re.sub(r"(?<=\w-)\n", "", "\n".join(map(bare, parts[:count])))
        entry = _entry(number, line.replace("\n", " "))
        if entry and _is_complete(entry.text):
            return entry
    return None


def _is_complete(text: str) -> bool:
    meaning = classify(text)
    if meaning is None:
        return False
    return " " not in meaning[1].get("name", "") and not is_cut_short(text)


def is_cut_short(text: str) -> bool:
    """Whether the text is a card's description that is truncated."""
    if ": " not in text or (text.endswith(")") and text.count("(") == text.count(")")):
        return False
    meaning = classify(text)
    return meaning is not None and meaning[0] is MessageKind.CARD


def bare(line: str) -> str:
    """The line without forum tags and quote marks."""
    # Forums and newer locales put in spaces that don't break.
    line = line.replace("\xa0", " ").replace("\u202f", " ")
    return _MARKUP.sub("", line).lstrip("> \t").rstrip(" ")


def _entry(number: int, line: str) -> LogEntry | None:
    line = bare(line)
    for layout in _LAYOUTS:
        if found := layout.match(line):
            return _entry_of(number, found)
    for layout in _UNDATED:
        if (found := layout.match(line)) and classify(found["text"].strip()):
            return _entry_of(number, found)
    return None


def _entry_of(number: int, found: re.Match[str]) -> LogEntry:
    parts = {key: value.strip() for key, value in found.groupdict().items() if value}
    project = parts.get("project", "").removeprefix("---") or None
    text = parts.get("text", "").rstrip("| ")
    return LogEntry(number, parts.get("date"), project, text, parts.get("host"))
