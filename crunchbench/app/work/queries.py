"""Helpers for the workers: query the views, and tag answers with the database's revision."""

from typing import Any

from ...util.sql_files import sql_file
from ..messages import Answer, Params
from ..workers import resolve

Row = dict[str, Any]


def records(params: Params, query: str, *parameters: object) -> list[Row]:
    """A query's rows as dictionaries. In it, `chosen` is the request's selection of tasks."""
    names, rows = params.db.rows(query, parameters, **params.filters)
    return [dict(zip(names, row, strict=True)) for row in rows]


def from_file(params: Params, name: str, *parameters: object) -> list[Row]:
    """The rows of the query in this folder's NAME.sql."""
    return records(params, sql_file(__file__, name), *parameters)


def has_tasks(params: Params) -> bool:
    """Whether the database has any task."""
    return bool(records(params.only({}), "SELECT 1 FROM tasks LIMIT 1"))


def answer(function: str, params: Params) -> Answer:
    """Call a worker function, and return its output with the database's revision."""
    db = params.db
    revision = db.revision(store=True)  # storing the spool later would change the revision
    content = resolve(function)(params)
    return Answer(content.encode() if isinstance(content, str) else content, revision)
