"""Open the database, and turn the user's filters into a selection of tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..analysis.cohorts.selection import Selection
from ..arguments import CheckedFilters
from ..collector import values
from ..collector.derive.identities.typed_names import apps_called, hosts_called, projects_called
from ..collector.sql import Connection
from ..collector.store.database import reading
from ..util import memo
from . import changed_hosts


@contextmanager
def selected(
    path: Path, filters: CheckedFilters, as_stored: bool = False
) -> Iterator[tuple[Connection, Selection]]:
    """Yield a connection and the selection. It blocks writers, so only read rows inside it."""
    with reading(path, as_stored) as db:
        if memo.is_on() and not as_stored:
            changed_hosts.set_variables(db, path)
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


def _stored_names(
    db: Connection, look_up: Callable[[Connection, str], list[str]], typed: list[str] | None
) -> list[str] | None:
    return typed and sorted({name for word in typed for name in look_up(db, word)})


def _version(typed: str) -> str:
    """Spell a version as an import stores it: "v1.5" and "150" are "1.50"."""
    number, plan_class = values.version(typed)
    return f"{number} ({plan_class})" if plan_class else number
