"""The blocks (headings, paragraphs, tables) that a result is laid out in, for any format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...advice import Text


@dataclass(frozen=True)
class Heading:
    """A section's title."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of plain text."""

    text: str
    kind: str = ""  # a verdict or a severity; such a paragraph stands out


@dataclass(frozen=True)
class Table:
    """A table of text cells."""

    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    words: int = 1  # how many columns, from the left, hold text and are left-aligned

    @classmethod
    def of_columns(cls, columns: dict[str, list[str]], words: int = 1) -> "Table":
        """Build a table from each heading's cells."""
        return cls(list(columns), list(map(list, zip(*columns.values(), strict=True))), words)


class MinorNote(Text):
    """A footnote that can't change the answer. `Notes` shows it only with --details."""


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: list[str]


@dataclass(frozen=True)
class Lines:
    """Sentences that each start a line, with no gap between them."""

    items: list[str]


@dataclass(frozen=True)
class Facts:
    """A line with an indented list under it."""

    title: str
    items: list[str]


@dataclass(frozen=True)
class Code:
    """Preformatted text."""

    text: str


@dataclass(frozen=True)
class Details:
    """Blocks that only --details shows."""

    blocks: "Iterable[Block]"


@dataclass(frozen=True)
class Brief:
    """Blocks that --details leaves out, since it shows fuller ones."""

    blocks: "Iterable[Block]"


Shown = Heading | Paragraph | Table | Bullets | Lines | Facts | Code
Block = Shown | Details | Brief


def caveats(notes: Iterable[str]) -> list[str]:
    """Return the notes that could change the answer."""
    return [note for note in notes if not isinstance(note, MinorNote)]


def reworded(blocks: Iterable[Shown], word: Callable[[Text], str]) -> Iterator[Shown]:
    """Yield the blocks with each `Text` put through `word`, except those left with no words."""

    def apply(value: object) -> object:
        if isinstance(value, list):
            return list(map(apply, value))
        return word(value) if isinstance(value, Text) else value

    for block in blocks:
        fields: dict[str, Any] = {name: apply(value) for name, value in vars(block).items()}
        if fields.get("text") != "":
            yield replace(block, **fields)


def shown(blocks: Iterable[Block], details: bool) -> Iterator[Shown]:
    """Yield the blocks of the short or the full form."""
    for block in blocks:
        if isinstance(block, Bullets) and not details:
            yield Bullets(caveats(block.items))
        elif not isinstance(block, Details | Brief):
            yield block
        elif isinstance(block, Details) == details:
            yield from shown(block.blocks, details)
