"""Helpers for running SQL in DuckDB."""

import glob
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from duckdb import DuckDBPyConnection

Connection: TypeAlias = DuckDBPyConnection


def literal(value: str | float | None) -> str:
    """Quote a value as SQL, for views, which can't take parameters."""
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("\0", "").replace("'", "''") + "'"
    return repr(value)


def file_literal(path: Path) -> str:
    """Quote a path for DuckDB's readers, which would treat it as a glob pattern."""
    return literal(glob.escape(str(path.absolute())))


def one(db: Connection, query: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    found = rows(db, query, *parameters)
    return found[0][0] if found else None


def column(db: Connection, query: str, *parameters: object) -> list[Any]:
    """The first value of every row."""
    return [row[0] for row in rows(db, query, *parameters)]


def rows(db: Connection, query: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Return all rows as tuples."""
    return db.execute(query, parameters).fetchall()


def iter_rows(result: Connection) -> Iterator[tuple[Any, ...]]:
    """The rows of a query that has been executed, with few in memory at a time."""
    while some := result.fetchmany(2048):
        yield from some


def records(db: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    """Return all rows as dicts."""
    result = db.execute(query, parameters)
    names = [each[0] for each in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def has_repeats(db: Connection, hashes: str) -> bool:
    """Whether a query for one column of hashes gives any of them twice.

    NumPy sorts them in a third of the time that DuckDB takes to group them.
    """
    (values,) = db.execute(hashes).fetchnumpy().values()
    values.sort()
    return bool((values[1:] == values[:-1]).any())


def column_types(db: Connection, table: str) -> dict[str, str]:
    """Return the type of each column of a table or query."""
    return {name: kind for name, kind, *_ in rows(db, f"DESCRIBE {table}")}


def has_table(db: Connection, name: str) -> bool:
    """Return whether a table, not a view, has this name."""
    return bool(one(db, "SELECT count(*) FROM duckdb_tables() WHERE table_name = ?", name))


def put(
    db: Connection,
    table: str,
    columns: str,
    contents: Iterable[Sequence[object]],
    temporary: bool = False,
) -> None:
    """Replace a small table. `columns` reads like 'name VARCHAR, n BIGINT'."""
    types = dict(each.split() for each in columns.split(","))
    # One JSON parameter loads far faster than a statement for each row.
    body = json.dumps([dict(zip(types, row, strict=True)) for row in contents], ensure_ascii=False)
    db.execute(
        f"CREATE OR REPLACE {'TEMP ' * temporary}TABLE {table} AS "
        f"SELECT unnest(from_json(?, {literal(json.dumps([types]))}), recursive := true)",
        [body],
    )


def setting(db: Connection, key: str) -> str | None:
    """Return a value from the `settings` table, or None."""
    value: str | None = one(db, "SELECT value FROM settings WHERE key = ?", key)
    return value


def remember(db: Connection, key: str, value: str) -> None:
    """Store a value in the `settings` table."""
    db.execute("DELETE FROM settings WHERE key = ?", [key])
    db.execute("INSERT INTO settings VALUES (?, ?)", [key, value])


def prepared(db: Connection) -> Connection:
    """The connection, with times in UTC and no progress bar."""
    db.execute("SET TimeZone = 'UTC'")
    # In a notebook without ipywidgets the bar is off, and even turning it off is an error.
    if one(db, "SELECT current_setting('enable_progress_bar')"):
        db.execute("SET enable_progress_bar = false")
    return db


def define_views(db: Connection, name: str, statements: str) -> None:
    """Run the statements, unless they are those that were last run under this name.

    Write views `WITH (defer_binding)`, or DuckDB checks each through every view below it.
    """
    digest = hashlib.sha256(statements.encode(errors="replace")).hexdigest()
    if setting(db, f"views of {name}") != digest:
        db.execute(statements)
        remember(db, f"views of {name}", digest)


def forget_views(db: Connection) -> None:
    """Have `define_views` run every definition again."""
    db.execute("DELETE FROM settings WHERE starts_with(key, 'views of ')")
