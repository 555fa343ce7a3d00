"""Recognise a workunit's page, whose list has a task for each computer that ran it."""

import re
from dataclasses import dataclass

from ..observations import Problem
from . import labels
from .tasks import DATE, TaskEntry

# The workunit's own fields stand above its list, within this many lines.
_TOP_LINES = 300


@dataclass(frozen=True)
class Workunit:
    """A workunit's name and its number on the site, as far as its page shows them."""

    name: str | None
    number: str | None


def described_in(
    lines: list[str], rows: list[TaskEntry | Problem], number: str | None = None
) -> Workunit | None:
    """The workunit, if these are the lines and rows of its page. `number` is from its address.

    No other list names each task's computer and not its workunit. The list is hidden until a
    workunit is complete, on sites that check only some results.
    """
    entries = [row.texts for row in rows if isinstance(row, TaskEntry)]
    if any("workunit" in texts or "host" not in texts for texts in entries):
        return None
    top = [line for line in lines[:_TOP_LINES] if not re.search(DATE, line)]
    fields = labels.by_name(labels.fields_in(top))
    name = fields["name"].values[0] if "name" in fields else None
    name = name if name and re.fullmatch(r"\S{1,1000}", name) else None
    heading = rf"\s*+{labels.pattern('workunit')} ([1-9]\d{{0,17}})(?: \|.*)?\s*"
    in_heading = next(filter(None, (re.fullmatch(heading, line[:200]) for line in top)), None)
    number = number or (in_heading[1] if in_heading else None)
    if entries:
        return Workunit(name, number) if name or number else None
    is_hidden = name and number and "server_state" not in fields
    return Workunit(name, number) if is_hidden else None
