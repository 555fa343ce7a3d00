"""Buffer observations on disk until they are stored, so that memory stays flat."""

import glob
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ..observations import Bulk, Observation, Task
from ..sql import Connection, column_types, file_literal
from . import evidence
from .files import ReadFile
from .records import fields_of

# A row can hold a stderr of the largest size, with every character escaped.
_LARGEST_ROW_BYTES = 32 * 1024 * 1024
_JSON = json.JSONEncoder(ensure_ascii=False)  # `dumps` would make one for each row


@dataclass
class _Waiting:
    """The rows for one table, as lines of JSON."""

    lines: IO[bytes]
    count: int = 0
    count_before_this_file: int = 0
    fields: set[str] = field(default_factory=set)  # that any row has


class Batch(ExitStack):
    """The files and observations of one import. Use it as a context manager."""

    def __init__(self) -> None:
        super().__init__()
        # A virus scanner that holds a scratch file must not fail an import that is already stored.
        scratch = tempfile.TemporaryDirectory(prefix="crunchbench-", ignore_cleanup_errors=True)
        self.folder = Path(self.enter_context(scratch))
        self.files: list[ReadFile] = []
        self._waiting: dict[str, _Waiting] = {}
        self._bulks: list[tuple[int, Bulk]] = []  # each with its file's place in `files`

    @contextmanager
    def reading(self, file: ReadFile) -> Iterator[None]:
        """Attribute what is added in this block to a file, and discard it if the block fails."""
        sizes = {table: rows.lines.tell() for table, rows in self._waiting.items()}
        bulks = len(self._bulks)
        for rows in self._waiting.values():
            rows.count_before_this_file = rows.count
        self.files.append(file)
        try:
            yield
        except Exception:
            self.files.pop()
            del self._bulks[bulks:]
            for table, rows in self._waiting.items():
                rows.lines.truncate(rows.lines.seek(sizes.get(table, 0)))
                rows.count = rows.count_before_this_file
            raise

    def add(self, found: Observation | Bulk) -> None:
        """Add observations to the current file."""
        if isinstance(found, Bulk):
            self._bulks.append((len(self.files) - 1, found))
        else:
            self.add_fields(found.TABLE, fields_of(found))

    def add_fields(self, table: str, fields: dict[str, Any]) -> None:
        """Add one observation, given as its table and fields."""
        if table not in self._waiting:
            self._waiting[table] = _Waiting(self.enter_context((self.folder / table).open("wb")))
        rows = self._waiting[table]
        rows.fields.update(fields)
        if table == Task.TABLE:
            self.files[-1].fields.update(fields)
        whence = {
            "number": rows.count,
            "read_file": len(self.files) - 1,
            "place": rows.count - rows.count_before_this_file,
        }
        line = _JSON.encode(fields | whence).encode(errors="replace")
        rows.lines.write(line + b"\n")
        rows.count += 1

    def insert(self, db: Connection, first_file: int) -> None:
        """Store the batch. Its files are recorded already, with ids from `first_file` on."""
        for view, waiting in self._waiting.items():
            if waiting.count:
                _insert_waiting(db, evidence.STORED[view], waiting, first_file)
        for place, bulk in self._bulks:
            _insert_bulk(db, bulk, first_file + place)


def _insert_waiting(db: Connection, table: str, waiting: _Waiting, first_file: int) -> None:
    waiting.lines.flush()
    # Each column makes every later statement slower to plan.
    columns = evidence.observed_columns(db, table)
    types = {name: kind for name, kind in columns.items() if name in waiting.fields}
    types |= dict.fromkeys(("number", "read_file", "place"), "BIGINT")
    types.pop("sheet", None)  # the store fills it
    lines = f"""read_json($1, format = 'newline_delimited', columns = $2,
        maximum_object_size = {_LARGEST_ROW_BYTES})"""
    parameters = glob.escape(waiting.lines.name), types
    replaced = f"{first_file} + read_file AS read_file"
    # A stderr is kept once, and its tasks hold its digest.
    if table == evidence.TASKS and "stderr" in types:
        replaced += ", md5(stderr) AS stderr"
        db.execute(
            f"""INSERT INTO stderr_texts SELECT DISTINCT md5(stderr), stderr FROM {lines}
            WHERE stderr IS NOT NULL AND md5(stderr) NOT IN (SELECT digest FROM stderr_texts)""",
            parameters,
        )
    db.execute(
        f"CREATE TEMP TABLE waiting AS SELECT * REPLACE ({replaced}) FROM {lines}", parameters
    )
    evidence.add(db, table, "FROM waiting")
    db.execute("DROP TABLE waiting")


def rows_of(bulk: Bulk) -> str:
    """A subquery for a Bulk's rows, with their `file_row_number`."""
    path = file_literal(bulk.path)
    rows = f"read_parquet({path}, hive_partitioning = false, file_row_number = true)"
    if not bulk.by_group:
        return f"(FROM {rows})"
    groups = f"read_parquet({file_literal(bulk.by_group)}, hive_partitioning = false)"
    return f"(SELECT * EXCLUDE (group_id) FROM {rows} r JOIN {groups} g USING (group_id))"


def _insert_bulk(db: Connection, bulk: Bulk, file: int) -> None:
    rows = rows_of(bulk)
    columns = column_types(db, f"FROM {rows}").keys() - {"file_row_number"}
    place = "place" if "place" in columns else "file_row_number"
    if bulk.kind is Task:
        filled = sorted(columns - {"place"})
        db.execute("UPDATE imported_files SET fields = ? WHERE id = ?", [filled, file])
    evidence.add(
        db,
        evidence.STORED[bulk.kind.TABLE],
        f"""SELECT {", ".join(sorted(columns - {"place"}))}, {place} AS number, {file} AS read_file,
            {place} AS place FROM {rows}""",
        may_come_twice=not bulk.are_distinct,
    )
