"""The rows of a query, in any format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .render.document import Block, Paragraph, Table
from .render.formats import WIDTH, render, spreadsheet
from .showing import as_plain


@dataclass(frozen=True)
class Rows:
    columns: Sequence[str]
    values: Sequence[Sequence[Any]]

    def render(self, format: str) -> str:
        # Two columns of one name would overwrite each other.
        names = [
            f"{name}_{at + 1}" if name in self.columns[:at] else name
            for at, name in enumerate(self.columns)
        ]
        rows = [dict(zip(names, map(as_plain, row), strict=True)) for row in self.values]
        if format == "json":
            return "[" + ",\n ".join(map(json.dumps, rows)) + "]"
        if format == "csv":
            return spreadsheet(rows, names)
        cells = [[_shown(cell) for cell in row.values()] for row in rows]
        blocks: list[Block] = (
            [Table(names, cells, words=len(names))] if cells else [Paragraph("No rows.")]
        )
        narrowest = sum(
            min(10, max(map(len, column))) + 2 for column in zip(names, *cells, strict=True)
        )
        if cells and format != "markdown" and narrowest > WIDTH + 2:
            blocks = [
                Table(
                    [f"row {number}", ""],
                    [list(pair) for pair in zip(names, row, strict=True)],
                    words=2,
                )
                for number, row in enumerate(cells, 1)
            ]
        return render(blocks, format)


def _shown(cell: object) -> str:
    return "unknown" if cell is None else f"{cell:.10g}" if isinstance(cell, float) else str(cell)
