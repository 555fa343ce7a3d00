"""The banner and footer that Intel's DevCloud, and clusters like it, put round a job's output."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ...errors import UnreadableError

MOST_JOBS = 100

_MARK = r"^[> \t]{0,12}#[ \t]{0,20}"
_DATE = rf"{_MARK}Date:[ \t]{{0,40}}+(?P<date>.{{1,100}})\n\s{{0,20}}?"
BANNER = re.compile(rf"(?:{_DATE})?{_MARK}Job ID:[ \t]{{0,40}}(?P<id>\d\S{{0,300}})", re.M | re.I)
FOOTER = re.compile(
    rf"{_MARK}End of output for job (?P<id>\d\S{{0,300}})(?:\s{{1,20}}?{_DATE})?", re.M | re.I
)
_LABELLED = re.compile(rf"{_MARK}(User|Resources):[ \t]{{0,40}}(\S.{{0,2000}})", re.M | re.I)


@dataclass(frozen=True)
class Output:
    """One job's part of a file."""

    text: str
    line: int  # where that part begins
    id: str | None = None
    start: str | None = None
    end: str | None = None
    has_footer: bool = False
    user: str | None = None
    resources: str = ""

    @property
    def asked(self) -> dict[str, str]:
        return dict(
            item.strip().partition("=")[::2]
            for item in self.resources.lower().split(",")
            if "=" in item
        )


def outputs(text: str) -> list[Output]:
    """Usually one; several where files were pasted together."""
    starts = [found.start() for found in BANNER.finditer(text)]
    if len(starts) > MOST_JOBS:
        raise UnreadableError(
            f"it holds more than the limit of {MOST_JOBS} jobs' output: import the jobs' own files"
        )
    found, line = [], 1
    for start, end in pairwise([0, *starts[1:], len(text)]):
        found.append(_output(text[start:end], line))
        line += text.count("\n", start, end)
    return found


def _output(text: str, line: int) -> Output:
    banner, footer = BANNER.search(text), FOOTER.search(text + "\n")
    head = text[banner.end() : banner.end() + 3000] if banner else ""
    labelled = {label.lower(): value.strip() for label, value in reversed(_LABELLED.findall(head))}
    marked = banner or footer
    return Output(
        text,
        line,
        id=marked["id"] if marked else None,
        start=banner["date"] if banner else None,
        end=footer["date"] if footer else None,
        has_footer=bool(footer),
        user=labelled.get("user"),
        resources=labelled.get("resources", ""),
    )
