"""Read a post that gives one typical run time for each card, in lines and not in a table.

GPU 1: NVIDIA GTX 750Ti PCIe 3 x 16
BRP6 (Parkes PMPS XT v1.52)
Concurrency: 2
GPU 1: ~4:00:00
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from ....errors import BadValueError
from ... import values
from ...observations import Problem, SourceName, Summary
from ...source import Source
from ...text import cached_ignoring_digits, distinct_ignoring_digits
from ..tables import delimited
from ..tables.fields import FieldValues
from . import markup, setups
from .hosts import SummaryRow
from .markup import Line

_LABEL_AND_TIME = re.compile(
    r"(?i)[-*•\s]*(?P<label>[^:=]{3,80}?) ?[:=] *(?:[~≈] ?|about |approx\.? |ca\.? |avg\.? )?"
    r"(?P<time>\d[\d:.,]{0,12}:\d\d|(?:\d[\d.,]{0,9} ?[dhms][a-z]{0,6} ?){1,3})"
    r"(?: ?(?:each|per task|per wu|avg|average))?\.?(?P<rest> .*)?"
)
_CHARACTERS_LOOKED_AT = 3000
_LOG_MARKER = re.compile(r"stderr_txt|boinc_finish|Starting BOINC client")
_APP_FIELDS = ("app", "version", "plan_class")


def holds_times(source: Source) -> bool:
    """Whether a line near the top gives a time for a card, in a text that is no table or log."""
    top = source.opening[:_CHARACTERS_LOOKED_AT]
    if not any(map(_gives_a_time, distinct_ignoring_digits(top.split("\n")))):
        return False
    if _LOG_MARKER.search(source.opening) or delimited.find_header(source):
        return False
    return any(isinstance(each, SummaryRow) for each in read(markup.plain_lines(top)))


@cached_ignoring_digits
def _gives_a_time(line: str) -> bool:
    [(_, text)] = markup.plain_lines(line)
    return bool(_LABEL_AND_TIME.fullmatch(text.strip()[:200]))


def read(lines: list[Line]) -> Iterator[SummaryRow | Problem]:
    """Yield a row for each time, with the app and concurrency that were last named above it."""
    cards: dict[str, FieldValues] = {}
    setup: FieldValues = {}
    for number, text in lines:
        text = text.strip()[:200]
        found = _LABEL_AND_TIME.fullmatch(text)
        if found and (card := _card(found["label"], cards)):
            yield _row(number, found, setup | card)
        elif listed := setups.listed_card(text):
            cards[listed[0]] = listed[1]
        else:
            facts = setups.parse_preamble([text])
            if "app" in facts:  # the last app's version is not this one's
                setup = {name: value for name, value in setup.items() if name not in _APP_FIELDS}
            setup |= facts


def _card(label: str, cards: dict[str, FieldValues]) -> FieldValues:
    if (number := setups.card_number(label)) is not None:
        return cards.get(number, {})
    with suppress(BadValueError):
        facts = setups.card_and_link(label)
        return facts if setups.parse_label(facts.get("gpu", "")).get("gpu") else {}
    return {}


def _row(line: int, found: re.Match[str], facts: FieldValues) -> SummaryRow | Problem:
    if re.match(r" *(?:[-–/]|to|or) *~?\d", found["rest"] or ""):
        return Problem("a summary row needs one typical run time, not a range", line)
    try:
        seconds = values.duration(found["time"], mark=None)
    except BadValueError as error:
        return Problem(str(error), line)
    if not seconds:
        return Problem("a summary row needs a run time", line)
    return SummaryRow(
        Summary(source=SourceName.FORUM, mean_s=seconds, **facts), line, computer=None
    )
