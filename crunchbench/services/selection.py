"""Open the database, and turn the user's filters into a selection of tasks."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..analysis.cohorts.selection import Selection
from ..arguments import CheckedFilters
from ..collector import values
from ..collector.derive.identities.typed_names import apps_called, hosts_called, projects_called
from ..collector.derive.views.digests import host_digests
from ..collector.sql import Connection
from ..collector.store.connections import log_of
from ..collector.store.database import reading
from ..util import memo


@contextmanager
def selected(
    path: Path, filters: CheckedFilters, as_stored: bool = False
) -> Iterator[tuple[Connection, Selection]]:
    """Yield a connection and the selection. It blocks writers, so only read rows inside it."""
    with reading(path, as_stored) as db:
        if memo.is_on() and not as_stored:
            db.execute("SET VARIABLE host_digests = ?", [_digests(db, path)])
        if not filters.hosts:
            # DuckDB underestimates the number of tasks, and would hold them all in memory for a
            # join. The setting lasts until this process has closed the file.
            db.execute("SET disabled_optimizers = 'build_side_probe_side'")
        selection = Selection(
            hosts=_stored_names(db, hosts_called, filters.hosts),
            projects=_stored_names(db, projects_called, filters.projects),
            apps=_stored_names(db, apps_called, filters.apps),
            versions=filters.versions and [*filters.versions, *map(_version, filters.versions)],
            gpus=filters.gpus,
            since=filters.since,
            until=filters.until,
        )
        yield db, selection


def _digests(db: Connection, path: Path) -> str:
    """The hosts' digests as JSON. They are taken once for each state of the file."""
    files = [file.stat() for file in (path, log_of(path)) if file.exists()]
    state = str([(each.st_ino, each.st_size, each.st_mtime_ns) for each in files])
    with memo.alone(path):  # a page's parts all ask at once
        with suppress(KeyError):
            return json.dumps(memo.get(path, state))
        digests = host_digests(db)
        with suppress(KeyError):  # nothing of a forgotten host may stay
            if memo.get((path, "hosts"), "") - set(digests or ()):
                memo.trim(0)
        memo.put((path, "hosts"), "", set(digests or ()))
        memo.put(path, state, digests)
    return json.dumps(digests)


def _stored_names(
    db: Connection, look_up: Callable[[Connection, str], list[str]], typed: list[str] | None
) -> list[str] | None:
    return typed and sorted({name for word in typed for name in look_up(db, word)})


def _version(typed: str) -> str:
    """Spell a version as an import stores it: "v1.5" and "150" are "1.50"."""
    number, plan_class = values.version(typed)
    return f"{number} ({plan_class})" if plan_class else number
