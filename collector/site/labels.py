"""Find a page's columns and fields by their labels, which are in data/site_labels.csv."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from ...data import table
from ..text import cached_ignoring_digits

_MAX_LINES = 8


@dataclass
class Field:
    """A label, and the lines of its value."""

    name: str | None  # None for text under no known label
    line: int
    values: list[str] = field(default_factory=list)
    certain: bool = False  # a tab or a colon followed the label, as none does in a menu


@cache
def _fields() -> dict[str, str]:
    return {
        label: row["field"] for row in table("site_labels") for label in row["labels"].split("|")
    }


@cache
def pattern(*fields: str) -> str:
    """A pattern for the labels of these fields, or of all."""
    labels = sorted(
        (label for label, name in _fields().items() if not fields or name in fields),
        key=len,
        reverse=True,
    )
    spelt = (r"[ \xa0\n-]{1,3}".join(map(re.escape, label.split())) for label in labels)
    return rf"(?i:{'|'.join(spelt)})(?![\w@])"


@cache
def _leading() -> re.Pattern[str]:
    return re.compile(rf"\s*+({pattern()})(?: ?\(\w{{1,8}}\.?\))? *+([:\t])?\s*+")


def _field_called(label: str) -> str | None:
    return _fields().get(" ".join(label.lower().replace("-", " ").split()))


@cached_ignoring_digits
def field_of(text: str) -> str | None:
    """The field whose label starts the text."""
    found = _leading().match(text)
    return _field_called(found[1]) if found else None


def mentioned(text: str) -> list[str]:
    """The fields whose labels stand in the text, in their order."""
    names = (_field_called(label) for label in re.findall(rf"(?<!\w){pattern()}", text))
    return [name for name in dict.fromkeys(names) if name]


def fields_in(lines: Iterable[str], first_line: int = 1) -> Iterator[Field]:
    """Each label with the lines after it. A value stands beside its label or under it."""
    current = Field(None, first_line)
    for number, line in enumerate(lines, first_line):
        if found := _leading().match(line):
            yield current
            current, line = (
                Field(_field_called(found[1]), number, certain=bool(found[2])),
                line[found.end() :],
            )
        elif "\t" in line.strip():
            yield current
            current, line = Field(None, number), ""
        if value := " ".join(line[:1000].split()):
            current.values.append(value)
    yield current


def by_name(fields: Iterable[Field]) -> dict[str, Field]:
    """The first of each field that has a value; a certain one before any other."""
    best: dict[str, Field] = {}
    for each in fields:
        if (
            each.name
            and each.values
            and (each.name not in best or each.certain > best[each.name].certain)
        ):
            best[each.name] = Field(each.name, each.line, each.values[:_MAX_LINES], each.certain)
    return best
