"""A result laid out as blocks of plain text, which each format then dresses in its own way."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = ""  # a verdict or a severity; such a paragraph stands out


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    words: int = 1  # how many columns, from the left, hold words and not figures


@dataclass(frozen=True)
class Notes:
    items: list[str]


@dataclass(frozen=True)
class Lines:
    """Sentences that each start a line, with no gap between them."""

    items: list[str]


@dataclass(frozen=True)
class Facts:
    """A line, and some more that belong to it."""

    title: str
    items: list[str]


@dataclass(frozen=True)
class Code:
    text: str


Block = Heading | Paragraph | Table | Notes | Lines | Facts | Code
