"""Load a large CSV or TSV. DuckDB reads a clean file directly; any other is rewritten first."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from .....util.arrays import count_line_ends
from .....util.files import open_to_read
from .... import limits
from ....observations import Bulk, Problem
from ....source import Source
from ....sql import file_literal, literal
from ..row_parser import RowParser, too_many_rows
from .loader import BulkLoader
from .table import CELL_END, CellSql, TableSql, sandbox_database

Rows = Iterable[tuple[int, Sequence[str]]]

_CHUNK = limits.MB
_CANNOT_SPLIT = (duckdb.InvalidInputException, duckdb.ConversionException, UnicodeError)


@dataclass(frozen=True)
class CsvLayout:
    """How the file is laid out."""

    separator: str
    header_line: int
    width: int
    is_padded: bool  # spaces stand beside the separators
    is_rearranged: bool  # its rows are not those of the file


def tasks(source: Source, parser: RowParser, layout: CsvLayout, rows: Rows) -> list[Bulk | Problem]:
    """Load the file. `rows` yields the rows below the header, split by Python's csv module."""
    with sandbox_database(source.scratch) as db:
        lines = None if layout.is_rearranged else _lines_if_clean(source.path, layout.separator)
        if lines is not None:
            table = _table(source.path, layout, is_rewritten=False)
            loader = BulkLoader(db, table, parser, source.scratch)
            with suppress(*_CANNOT_SPLIT):
                # An empty line, or a multi-line cell, would make the line numbers wrong.
                if loader.scan() == lines - layout.header_line:
                    return loader.tasks()
        clean = source.scratch.new_path()
        _rewrite(rows, layout.width, clean)
        loader = BulkLoader(db, _table(clean, layout, is_rewritten=True), parser, source.scratch)
        loader.scan()
        clean.unlink()
        return loader.tasks()


def _lines_if_clean(path: Path, separator: str) -> int | None:
    """Count lines to the last non-empty one. None if DuckDB and Python would split differently."""
    lines, last = 0, b""
    with open_to_read(path) as file:
        while chunk := file.read(_CHUNK) + file.readline(limits.TABLE_LINE_CHARS):
            is_odd = b"\0" in chunk or CELL_END.encode() in chunk
            if is_odd or (b'"' in chunk and _has_space_before_a_quote(chunk, separator)):
                return None
            lines, last = lines + count_line_ends(chunk), chunk
            if lines > 2 * limits.TABLE_ROWS + 100:  # even with an empty line after every row
                raise too_many_rows()
    return lines + 1 - last[len(last.rstrip(b"\r\n")) :].count(b"\n")


def _has_space_before_a_quote(chunk: bytes, separator: str) -> bool:
    return b' "' in chunk and any(start + b" " in chunk for start in (separator.encode(), b"\n"))


def _rewrite(rows: Rows, width: int, path: Path) -> None:
    """Write each row with its line number, padded to `width`, and one cell for any excess."""
    padding = [""] * (width + 1)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        for count, (line, row) in enumerate(rows):
            if count >= limits.TABLE_ROWS:
                raise too_many_rows(line)
            cells = [*row[:width], "".join(row[width:]), *padding[len(row) + 1 :]]
            if CELL_END in "".join(row):
                cells = [cell.replace(CELL_END, " ") for cell in cells]
            writer.writerow([line, *cells])


def _table(path: Path, layout: CsvLayout, is_rewritten: bool) -> TableSql:
    separator, skip = (",", 0) if is_rewritten else (layout.separator, layout.header_line)
    width = layout.width
    names = [f"cell_{at}" for at in range(width + is_rewritten)]
    types = dict.fromkeys(names, "VARCHAR")
    if is_rewritten:
        types = {"cell_line": "BIGINT"} | types
    # Trimming is slow. If few cells are padded, RowParser can have those.
    trimmed = ", ".join(f"trim({name}) AS {name}" for name in names)
    selected = f"* REPLACE ({trimmed})" if layout.is_padded else "*"
    # A character takes up to four bytes. Python has checked a rewritten file's lines already.
    longest_line = limits.TABLE_LINE_CHARS * (4 if is_rewritten else 1)
    rows = f"""FROM (SELECT {selected} FROM read_csv({file_literal(path)},
        delim = {literal(separator)}, quote = '"', escape = '"', skip = {skip}, header = false,
        auto_detect = false, compression = 'none', hive_partitioning = false, columns = {types},
        force_not_null = {names}, max_line_size = {longest_line}))"""
    line = "cell_line" if is_rewritten else None
    return TableSql(rows, [CellSql(name) for name in names], width, line=line, first_line=skip + 1)
