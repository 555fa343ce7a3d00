"""Tasks in a Parquet file, such as `export` writes."""

import glob
from collections.abc import Iterator

from ...errors import UnreadableError
from .. import limits, strangers
from ..observations import Found, Task
from ..source import Source

KIND = "Parquet table"


def recognises(source: Source) -> bool:
    return source.head.startswith(b"PAR1")


def read(source: Source) -> Iterator[Found]:
    import duckdb

    source.refuse_above(limits.FILE_BYTES, "a file")
    try:
        yield from _tasks(source)
    except duckdb.Error as error:
        raise UnreadableError(
            f"it is not a readable Parquet file ({str(error).splitlines()[0][:200]})"
        ) from None


def _tasks(source: Source) -> Iterator[Found]:
    import duckdb

    from .. import headings, sheet
    from ..store.sql import prepared

    file = [glob.escape(str(source.path.absolute()))]
    # A stranger's file is opened apart from the user's data, with little memory and nowhere to spill.
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": "400MB",
        "temp_directory": "",
    }
    with duckdb.connect(config=config | {"autoinstall_known_extensions": False}) as db:
        prepared(db)
        parquet = "read_parquet(?, hive_partitioning = false)"
        header = [row[0] for row in db.execute(f"DESCRIBE FROM {parquet}", file).fetchall()]
        columns = headings.columns_in(header[: limits.TABLE_COLUMNS])
        if not headings.is_header(columns):
            raise UnreadableError(
                "it has no columns of the tasks view, such as elapsed_s and version"
            )
        if db.execute(f"SELECT count(*) FROM {parquet}", file).fetchall()[0][0] > limits.TABLE_ROWS:
            raise UnreadableError(f"it has more rows than the limit of {limits.TABLE_ROWS:,}")
        # Columns are chosen by number, so that no text from the file enters the query.
        wanted = {column.at for column in columns.values()}
        cells = [
            f"coalesce(left(#{at + 1}::VARCHAR, 1001), '')" if at in wanted else "''"
            for at in range(max(wanted) + 1)
        ]
        if mark := columns.get(strangers.MARK):
            for (stated,) in db.execute(
                f"SELECT {cells[mark.at]} FROM {parquet} LIMIT 1", file
            ).fetchall():
                strangers.check_format(stated)
        result = db.execute(f"SELECT {', '.join(cells)} FROM {parquet}", file)
        rows = enumerate(
            (row for chunk in iter(lambda: result.fetchmany(2048), []) for row in chunk), 1
        )
        host, assumed = source.owner()
        like = Task(source="table", host=host, host_assumed=assumed, project=source.options.project)
        tasks = sheet.Sheet(
            columns, source.options.calendar, ".", like, formulas_quoted=False
        ).read(rows, len(cells))
        yield from strangers.confined(tasks) if mark else tasks
