"""Tell a connection which hosts' tasks have changed, where results are being kept (see `memo`).

`analysis/cohorts/by_host.py` reads the variables that this sets.
"""

import json
from contextlib import suppress
from pathlib import Path

import duckdb

from ..collector.derive.merging import facts
from ..collector.derive.views.digests import host_digests
from ..collector.sql import Connection, file_literal, literal, one
from ..collector.store.connections import log_of
from ..util import memo

# Copying this many takes about as long as two queries of the view, and a page makes two to ten.
_MOST_TASKS_COPIED = 50_000

_Digests = dict[str, str | None]


def set_variables(db: Connection, path: Path) -> None:
    """Set `host_digests` and `copied_tasks`. Each state of the file is examined once."""
    files = [file.stat() for file in (path, log_of(path)) if file.exists()]
    state = str([(each.st_ino, each.st_size, each.st_mtime_ns) for each in files])
    with memo.alone(path):  # a page's parts all ask at once
        try:
            variables = memo.get(path, state)
        except KeyError:
            memo.put(path, state, variables := _variables(db, path, state))
    for name, value in variables.items():
        db.execute(f"SET VARIABLE {name} = ?", [json.dumps(value)])


def _variables(db: Connection, path: Path, state: str) -> dict[str, object]:
    digests = host_digests(db)
    now, before = digests or {}, _Digests()
    with suppress(KeyError):
        before = memo.get((path, "hosts"), "")
    if before.keys() - now.keys():  # nothing of a forgotten host may stay
        memo.trim(0)
    memo.put((path, "hosts"), "", now)
    changed = [host for host, digest in now.items() if not digest or digest != before.get(host)]
    try:
        copy = _copy(db, changed, memo.new_file((path, "tasks"), state))
    except (OSError, duckdb.IOException):  # as on a full disk. The view gives the same
        copy = None
    return {"host_digests": digests, "copied_tasks": copy}


def _copy(db: Connection, hosts: list[str], file: Path) -> dict[str, object] | None:
    """Save these hosts' tasks if they are few, since planning each query of the view is slow."""
    of_hosts = "list_contains(?::VARCHAR[], host)"
    tasks = one(db, f"SELECT sum(tasks) FROM ({facts.COUNTS}) WHERE {of_hosts}", hosts)
    if not tasks or tasks > _MOST_TASKS_COPIED:
        return None
    options = "FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false"
    db.execute(f"COPY (FROM tasks WHERE {of_hosts}) TO {literal(str(file))} ({options})", [hosts])
    rows = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
    return {"hosts": hosts, "file": str(file), "rows": rows}
