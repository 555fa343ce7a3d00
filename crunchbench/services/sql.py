"""`sql`: run a user's query, or read a view as a frame."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from .. import arguments as check
from ..analysis.cohorts.selection import latest_setups, only_models
from ..arguments import CheckedFilters
from ..collector.sql import Connection, put
from ..collector.store.database import reading
from ..errors import CrunchbenchError
from .selection import selected

if TYPE_CHECKING:
    from pandas import DataFrame

# The app's queries use these tables. Each takes a pass over the hosts whose tasks have changed, so
# it is made only for a query that names it.
_MADE_ON_DEMAND = {
    "only_models": ("host VARCHAR, resource VARCHAR, model VARCHAR", only_models),
    "latest_setups": (
        """host VARCHAR, resource VARCHAR, gpu VARCHAR, project VARCHAR, app VARCHAR,
        labels VARCHAR, latest DOUBLE""",
        latest_setups,
    ),
}


@contextmanager
def queried(
    path: Path, query: object, parameters: object, filters: CheckedFilters | None = None
) -> Iterator[Connection]:
    """Yield the query's result. Once the database is open, any error is the query's.

    With `filters`, the view `chosen` has the tasks that they select.
    """
    if not isinstance(query, str):
        raise check.refusal("query", query, "a text")
    if isinstance(parameters, str) or not isinstance(parameters, Sequence | Mapping | None):
        raise check.refusal("parameters", parameters, "a list")
    if not query.strip(" ;\n"):
        raise CrunchbenchError('The query is empty. Try: crunchbench sql "FROM tasks LIMIT 5"')
    with _with_chosen(path, filters, query) if filters else reading(path) as db:
        try:
            yield db.execute(query, parameters)
        except duckdb.Error as error:
            cause = str(error).partition("\n\nLINE")[0]
            raise CrunchbenchError(
                f"The query failed. {cause} (Queries only read. DESCRIBE tasks lists the columns.)"
            ) from None


@contextmanager
def _with_chosen(path: Path, filters: CheckedFilters, query: str) -> Iterator[Connection]:
    with selected(path, filters) as (db, selection):
        for table, (columns, read) in _MADE_ON_DEMAND.items():
            if table in query:
                put(db, table, columns, read(db), temporary=True)
        selection.define_views(db)
        yield db


def tasks(path: Path, filters: CheckedFilters) -> "DataFrame":
    """Return the selected tasks, oldest first."""
    with selected(path, filters) as (db, selection):
        where, parameters = selection.where(db)
        query = f"FROM tasks WHERE {where} ORDER BY finished_at, project, name"
        return _typed_frame(db.execute(query, parameters))


def gpus(path: Path) -> "DataFrame":
    """Return the gpus view."""
    with reading(path) as db:
        return _typed_frame(db.execute("FROM gpus"))


def _typed_frame(result: Connection) -> "DataFrame":
    from ..render.frames import with_stable_dtypes

    sql_types = {column[0]: str(column[1]) for column in result.description}
    return with_stable_dtypes(result.df(), sql_types)
