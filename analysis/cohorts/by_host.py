"""Read only the hosts whose tasks have changed, where results are being kept (see `memo`).

The connection's variable `host_digests` then says what each host's tasks are made from, and
`copied_tasks` may name a Parquet file with the rows of the hosts that changed last.
"""

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

from duckdb import DuckDBPyConnection

from ...util import memo

Value = TypeVar("Value")

# The others are the filters of the view `chosen`.
_VARIABLES = "SELECT name, value FROM duckdb_variables() ORDER BY name"
_HAS_OWN_TASKS = "SELECT 1 FROM duckdb_tables() WHERE temporary AND table_name = 'tasks'"


def by_host(
    db: DuckDBPyConnection,
    key: object,
    read: Callable[[list[str]], dict[str, Value]],
    own_keys: Mapping[str, object] | None = None,
) -> dict[str, Value]:
    """A value for each host, in order of name. `read` gives those of all hosts but the listed ones.

    A host's value must depend only on `key`, its own key, and its rows of `tasks` or `chosen`.
    """
    variables = dict(db.execute(_VARIABLES).fetchall()) if memo.is_on() else {}
    digests = json.loads(variables.pop("host_digests", "null"))
    variables.pop("copied_tasks", None)
    if digests is None:
        return dict(sorted(read([]).items()))
    question = memo.digest((key, variables))
    own = own_keys or {}
    inputs = {host: memo.digest((each, own.get(host))) for host, each in digests.items() if each}
    found = {}
    for host in inputs:
        with suppress(KeyError):
            found[host] = memo.get((question, host), inputs[host])
    if others := digests.keys() - found.keys():
        with _reading_the_copy(db, others):
            found |= read(list(found))
        for host in others & inputs.keys():
            memo.put((question, host), inputs[host], found.get(host))
    return {host: value for host, value in sorted(found.items()) if value is not None}


def copy_of(db: DuckDBPyConnection, hosts: Collection[str] | None) -> str | None:
    """What follows FROM to read the copied tasks, if these hosts' are there. None is all hosts."""
    variables = dict(db.execute(_VARIABLES).fetchall()) if memo.is_on() else {}
    copy = json.loads(variables.get("copied_tasks", "null"))
    if not copy or not os.path.exists(copy["file"]):  # systems clear out old temporary files
        return None
    wanted = json.loads(variables["host_digests"]) if hosts is None else hosts
    return str(copy["rows"]) if set(wanted) <= set(copy["hosts"]) else None


@contextmanager
def _reading_the_copy(db: DuckDBPyConnection, hosts: Collection[str]) -> Iterator[None]:
    """In this block, `tasks` may have only these hosts' rows."""
    copy = copy_of(db, hosts)
    if copy is None or db.execute(_HAS_OWN_TASKS).fetchall():
        yield
        return
    db.execute(f"CREATE TEMP VIEW tasks WITH (defer_binding) AS FROM {copy}")
    try:
        yield
    finally:
        db.execute("DROP VIEW temp.tasks")


def other_than(hosts: list[str]) -> str:
    """An SQL condition that leaves these hosts out."""
    names = ", ".join("'" + host.replace("'", "''") + "'" for host in hosts)
    # DuckDB would make a join of NOT IN, and apply it only after the view's own joins.
    return f"NOT list_contains([{names}], host)" if hosts else "true"
