"""A task's own page: labelled fields, and then its stderr."""

import re
from collections.abc import Iterator

from .. import wording
from ..stderr.pasted import cleaned
from . import labels
from .tasks import Entry, number_in

_FOOTER = re.compile(
    r"\s*+(?:©|\(c\) ?\d{4}|Copyright ©|Powered by BOINC|Return to .{1,60} main page|Main page\b)"
)
_GOES_ON = re.compile(rf"{wording.PLATFORM}|{wording.ANONYMOUS}|v\d+\.\d\d", re.I)


def number_in_heading(text: str) -> str | None:
    found = re.fullmatch(
        rf"\s*+{labels.pattern('task')} ([1-9]\d{{0,17}})(?: \|.*)?\s*", text[:200]
    )
    return found[1] if found else None


def entry_of(
    lines: list[str], stderr: str, site_id: str | None = None, first_line: int | None = None
) -> Entry | None:
    """The task, if these are the lines of a task's page."""
    everything = list(labels.fields_in(lines, first_line or 1))
    anywhere = labels.by_name(everything)
    if not {"name", "server_state"} <= anywhere.keys():
        return None
    # Menus round the fields have entries such as "Credit statistics".
    name = anywhere["name"]
    fields = labels.by_name(
        each for each in everything if each.certain or (each.line >= name.line and not name.certain)
    )
    says = {label: field.values[0] for label, field in fields.items() if label != "status"}
    if "app" in fields and len(app := fields["app"].values) > 1 and _GOES_ON.match(app[1]):
        says["app"] = " ".join(app[:2])
    if not number_in(says.get("host")):
        says.pop("host", None)
    if (
        site_id := site_id
        or next(filter(None, map(number_in_heading, lines)), None)
        or number_in(says.get("task"))
    ):
        says["site_id"] = site_id
    return Entry(first_line and name.line, says, cleaned(stderr).lstrip("\n") or None)


def pasted_entries(lines: list[str]) -> Iterator[Entry]:
    """The tasks of one or more pages pasted one after another."""
    start = 0
    while start < len(lines):
        middle = end = _end_of_fields(lines, start)
        stderr: list[str] = []
        if middle < len(lines) and labels.field_of(lines[middle]) == "stderr":
            end = _end_of_stderr(lines, middle + 1)
            beside = re.sub(rf"^\s*+{labels.pattern('stderr')}:?\s*", "", lines[middle])
            stderr = [beside, *lines[middle + 1 : end]]
        if entry := entry_of(lines[start:middle], "\n".join(stderr), first_line=start + 1):
            yield entry
        start = end


def _end_of_fields(lines: list[str], start: int) -> int:
    has_state = False
    for at in range(start, len(lines)):
        name = labels.field_of(lines[at])
        if name == "stderr" or (has_state and (name == "name" or number_in_heading(lines[at]))):
            return at
        has_state |= name == "server_state"
    return len(lines)


def _end_of_stderr(lines: list[str], start: int) -> int:
    enveloped = (
        False  # inside the client's envelope, only its end is one: apps print copyright lines too
    )
    for at in range(start, len(lines)):
        line = lines[at].strip()
        enveloped |= line.startswith("<![CDATA[")
        if line in ("]]>", "</stderr_txt>]]>"):
            return at + 1
        if number_in_heading(line) and any(
            labels.field_of(each) == "name" for each in lines[at + 1 : at + 4]
        ):
            return at
        if not enveloped and _FOOTER.match(line):
            return at
    return len(lines)
