"""Tasks in a Parquet file, such as `export` writes."""

import glob
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from ...errors import UnreadableError
from .. import limits
from ..observations import Found, SourceName, Task
from ..source import Source
from .tables import headings, shared_files
from .tables.sheet import Sheet

if TYPE_CHECKING:
    from ..sql import Connection

KIND = "Parquet table"

_PARQUET = "read_parquet(?, hive_partitioning = false)"
# A stranger's file is opened apart from the user's data, with little memory and nowhere to spill.
_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "400MB",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
}


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def read(source: Source) -> Iterator[Found]:
    import duckdb

    from ..sql import prepared

    source.refuse_above(limits.FILE_BYTES, "a file")
    try:
        with duckdb.connect(config=_CONFIG) as db:
            yield from _tasks(prepared(db), source)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0][:200]
        raise UnreadableError(f"it is not a readable Parquet file ({cause})") from None


def _tasks(db: "Connection", source: Source) -> Iterator[Found]:
    file = [glob.escape(str(source.path.absolute()))]
    columns = _columns(db, file)
    cells = _cells_as_text(columns)
    mark = columns.get(shared_files.MARK)
    if mark:
        first_row = db.execute(f"SELECT {cells[mark.at]} FROM {_PARQUET} LIMIT 1", file)
        for (stated,) in first_row.fetchall():
            shared_files.check_format(stated)

    result = db.execute(f"SELECT {', '.join(cells)} FROM {_PARQUET}", file)
    rows = chain.from_iterable(iter(lambda: result.fetchmany(2048), []))
    host, assumed = source.owner()
    like = Task(
        source=SourceName.TABLE, host=host, host_assumed=assumed, project=source.options.project
    )
    sheet = Sheet(columns, source.options.calendar, ".", like, formulas_quoted=False)
    tasks = sheet.read(enumerate(rows, 1), len(cells))
    return shared_files.confined(tasks) if mark else tasks


def _columns(db: "Connection", file: list[str]) -> dict[str, headings.Column]:
    """Refuses a file that is no table of tasks, or is too long."""
    header = [row[0] for row in db.execute(f"DESCRIBE FROM {_PARQUET}", file).fetchall()]
    columns = headings.columns_in(header[: limits.TABLE_COLUMNS])
    if not headings.is_header(columns):
        raise UnreadableError("it has no columns of the tasks view, such as elapsed_s and version")
    [(count,)] = db.execute(f"SELECT count(*) FROM {_PARQUET}", file).fetchall()
    if count > limits.TABLE_ROWS:
        raise UnreadableError(f"it has more rows than the limit of {limits.TABLE_ROWS:,}")
    return columns


def _cells_as_text(columns: dict[str, headings.Column]) -> list[str]:
    """SQL for each cell. Columns go by number, so that no text from the file enters the query."""
    wanted = {column.at for column in columns.values()}
    cells = ["''"] * (max(wanted) + 1)
    for at in wanted:
        cells[at] = f"coalesce(left(#{at + 1}::VARCHAR, 1001), '')"
    return cells
