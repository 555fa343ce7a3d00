"""Small helpers for talking to DuckDB."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from duckdb import DuckDBPyConnection as Connection

__all__ = [
    "Connection",
    "column_types",
    "literal",
    "one",
    "prepared",
    "put",
    "records",
    "remember",
    "setting",
]


def prepared(db: Connection) -> Connection:
    """The connection, with times in UTC and no progress bar."""
    db.execute("SET TimeZone = 'UTC'")
    # In a notebook without ipywidgets the bar is off, and even turning it off is an error.
    if one(db, "SELECT current_setting('enable_progress_bar')"):
        db.execute("SET enable_progress_bar = false")
    return db


def literal(value: str | float | None) -> str:
    """A value written into SQL, for views, which can't take parameters."""
    if isinstance(value, str):
        return "'" + value.replace("\0", "").replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def one(db: Connection, query: str, *parameters: object) -> Any:
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


def records(db: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = db.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def column_types(db: Connection, table: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in db.execute(f"DESCRIBE {table}").fetchall()}


def put(db: Connection, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
    """Replace a small table. `columns` reads like 'name VARCHAR, n BIGINT'."""
    types = dict(column.split() for column in columns.split(","))
    body = json.dumps([dict(zip(types, row, strict=True)) for row in rows], ensure_ascii=False)
    db.execute(
        f"CREATE OR REPLACE TABLE {table} AS "
        f"SELECT unnest(from_json(?, {literal(json.dumps([types]))}), recursive := true)",
        [body],
    )


def setting(db: Connection, key: str) -> str | None:
    value: str | None = one(db, "SELECT value FROM settings WHERE key = ?", key)
    return value


def remember(db: Connection, key: str, value: str) -> None:
    db.execute("DELETE FROM settings WHERE key = ?", [key])
    db.execute("INSERT INTO settings VALUES (?, ?)", [key, value])
