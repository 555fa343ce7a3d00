"""A table in aligned columns of plain text."""

from itertools import zip_longest
from textwrap import TextWrapper

from ...words import WIDTH, lines_of, printable
from .document import Table

GAP = 2
NARROWEST = 10  # a column that is wrapped to less can't be read


def grid(table: Table) -> str:
    """Where the columns are too wide for a terminal, the widest wrap."""
    headings, *rows = ([printable(cell) for cell in row] for row in (table.headings, *table.rows))
    widths = _narrowed([max(1, *map(len, column)) for column in zip(headings, *rows, strict=True)])
    rule = ["-" * width for width in widths]
    lines = []
    for row in (headings, rule, *rows):
        cells = map(_wrapped, row, widths)
        lines += [_line(parts, widths, table.words) for parts in zip_longest(*cells, fillvalue="")]
    return "\n".join(lines)


def _narrowed(widths: list[int]) -> list[int]:
    """The widest gives way until it is level with the next, and then they take turns."""
    while (excess := sum(widths) + GAP * (len(widths) - 1) - WIDTH) > 0 and max(widths) > NARROWEST:
        widest = widths.index(max(widths))
        next_widest = sorted([NARROWEST, *widths])[-2]
        widths[widest] -= max(1, min(excess, widths[widest] - next_widest))
    return widths


def _wrapped(cell: str, width: int) -> list[str]:
    return lines_of(cell, TextWrapper(width)) if len(cell) > width else [cell]


def _line(parts: tuple[str, ...], widths: list[int], words: int) -> str:
    aligned = [
        part.ljust(width) if column < words else part.rjust(width)
        for column, (part, width) in enumerate(zip(parts, widths, strict=True))
    ]
    return (" " * GAP).join(aligned).rstrip()
