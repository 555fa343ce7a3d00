"""Write the selected tasks as CSV or Parquet."""

from pathlib import Path

import duckdb

from ...errors import CrunchbenchError
from ...util.files import DISK_FULL, replacing, says_disk_full, wait_until_free
from ...util.words import FORMULA
from ..cohorts.selection import Connection, Selection
from . import sharing


def export(db: Connection, selection: Selection, path: Path, salt: str | None = None) -> int:
    """Write the tasks, and return how many. With a salt, anonymise them for sharing."""
    format = path.suffix.lower().removeprefix(".")
    if format not in ("csv", "parquet"):
        raise CrunchbenchError(
            f"Can't export to {path}: give the file a name that ends in .csv or .parquet."
        )
    where, parameters = selection.where(db)
    tasks = f"FROM tasks WHERE {where}"
    if salt:
        tasks = sharing.fit_for_the_public(tasks)
        parameters |= sharing.parameters(salt)

    columns = db.execute(f"DESCRIBE {tasks}", parameters).fetchall()
    cells = ", ".join(f"{_cell(name, kind, format)} AS {name}" for name, kind, *_ in columns)
    if format == "csv":
        parameters["formula"] = FORMULA
    copy = f"""COPY (SELECT {cells} FROM ({tasks}) t ORDER BY t.finished_at, t.project, t.name)
        TO $file (FORMAT {format}, USE_TMP_FILE false)"""
    wait_until_free(path)
    try:
        with replacing(path, durable=False) as draft:
            ((written,),) = db.execute(
                copy, parameters | {"file": str(draft.absolute())}
            ).fetchall()
    except (duckdb.IOException, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(": ")[2]
        if says_disk_full(cause or ""):
            raise CrunchbenchError(f"Can't write {path}. {DISK_FULL}") from None
        raise CrunchbenchError(
            f"Can't write {path} ({cause}). Check the folder, and close the file if it is open."
        ) from None
    return int(written)


def _cell(name: str, kind: str, format: str) -> str:
    """Return a column's SQL, with times marked as UTC and CSV text guarded against formulas."""
    if format == "parquet":
        return f"{name}::TIMESTAMPTZ" if kind == "TIMESTAMP" else name
    if kind == "TIMESTAMP":
        return f"replace(replace({name}::VARCHAR, ' ', 'T') || 'Z', '.000Z', 'Z')"
    if kind == "VARCHAR":
        # The pattern is slow, and no formula starts with a letter or a digit.
        return rf"""CASE WHEN {name} >= 'A' OR {name} BETWEEN '0' AND '9' THEN {name}
            ELSE regexp_replace({name}, $formula, '''\1') END"""
    return name
