"""Read only the hosts whose tasks have changed, where results are being kept (see `memo`).

The connection's variable `host_digests` then says what each host's tasks are made from.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from duckdb import DuckDBPyConnection

from ...util import memo

Value = TypeVar("Value")

# The others are the filters of the view `chosen`.
_VARIABLES = "SELECT name, value FROM duckdb_variables() ORDER BY name"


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
        found |= read(list(found))
        for host in others & inputs.keys():
            memo.put((question, host), inputs[host], found.get(host))
    return {host: value for host, value in sorted(found.items()) if value is not None}


def other_than(hosts: list[str]) -> str:
    """An SQL condition that leaves these hosts out."""
    names = ", ".join("'" + host.replace("'", "''") + "'" for host in hosts)
    # DuckDB would make a join of NOT IN, and apply it only after the view's own joins.
    return f"NOT list_contains([{names}], host)" if hosts else "true"
