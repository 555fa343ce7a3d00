"""Record and list imports, and count the tasks that each read."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.sql_files import sql_file
from ..client.data_directory import STATE_FILE
from ..derive.merging import facts
from ..sql import Connection, column, one, put, remember, rows, setting
from .evidence import (
    CLAIMS,
    CLAIMS_BY_BLOCK,
    IS_CLAIMED,
    LINES,
    STORED,
    TASKS,
    held_by,
    only_held_by,
)
from .files import ReadFile
from .spool import Activity

_FILE_COLUMNS = """id BIGINT, import BIGINT, series BIGINT, name VARCHAR, options VARCHAR,
    path_digest VARCHAR, opening_digest VARCHAR, digest VARCHAR, bytes BIGINT, is_sheet BOOLEAN,
    makes_up_names BOOLEAN, fields VARCHAR[], saved_at DOUBLE"""

# Each superseded file, with the one that superseded it. Older releases did so row by row.
SUPERSEDED = """(FROM replaced_files UNION ALL SELECT *, 'edited' FROM later_editions
    UNION ALL SELECT DISTINCT file, by_file, 'in part' FROM withdrawn_rows)"""

_HIDDEN = "SELECT number FROM repeated_imports WHERE repeats IN (SELECT number FROM imports)"


@dataclass(frozen=True)
class Import:
    """An entry in the list of imports."""

    number: int
    at: datetime
    files: list[str]  # their names
    tasks: int  # that it read, new or not
    activity: str  # import, watch, tune, fetch, probe; or earlier, for all from before the record
    options: str  # as they were typed
    superseded_by: list[int]  # the imports that superseded it, or some of it


def listed(db: Connection) -> list[Import]:
    """Return every import but the hidden repeats, oldest first."""
    query = sql_file(__file__, "imports", superseded=SUPERSEDED, hidden=_HIDDEN)
    return [
        Import(number, datetime.fromtimestamp(int(at), UTC), *rest)
        for number, at, *rest in rows(db, query)
    ]


def hide_if_repeat(db: Connection, number: int) -> int | None:
    """Leave an import out of the list if it repeats an earlier one, and return that one's number.

    Its rows stay: they show that the client was seen later, with no new task.
    """
    query = sql_file(__file__, "repeated_import", superseded=SUPERSEDED, hidden=_HIDDEN)
    db.execute(query, {"number": number, "state_file": STATE_FILE})
    earlier: int | None = one(db, "SELECT repeats FROM repeated_imports WHERE number = ?", number)
    return earlier


def repeats_of(db: Connection, number: int) -> list[int]:
    """The hidden imports that repeat this one, newest first."""
    return column(
        db, "SELECT number FROM repeated_imports WHERE repeats = ? ORDER BY 1 DESC", number
    )


def numbered(db: Connection, number: int) -> Import:
    """Return the import with this number, or raise an error."""
    for each in listed(db):
        if each.number == number:
            return each
    raise CrunchbenchError(f"There is no import {number}. " + advise(Action.LIST_IMPORTS) + ".")


def begin(
    db: Connection, activity: Activity, period: str | None = None, at: float | None = None
) -> int:
    """Record a new import and return its number. A known period of the spool keeps its own."""
    if known := one(db, "SELECT number FROM imports WHERE period = ?", period):
        return int(known)
    # A number is never used again, so that an undo that is typed twice takes nothing else.
    number = 1 + int(setting(db, "last_import") or 0)
    remember(db, "last_import", str(number))
    db.execute(
        "INSERT INTO imports VALUES (?, ?, ?, ?, NULL)",
        [number, at or time.time(), activity.value, period],
    )
    return number


def add_files(db: Connection, files: list[ReadFile], numbers: list[int]) -> int:
    """Record each file under its import. Return the first file's id; the others follow it."""
    first: int = one(
        db,
        """SELECT 1 + coalesce(max(id), 0) FROM (
            SELECT id FROM imported_files UNION ALL SELECT brought_by FROM file_rows
            UNION ALL SELECT by_file FROM replaced_files
            UNION ALL SELECT by_file FROM withdrawn_rows
            UNION ALL SELECT by_file FROM later_editions)""",
    )
    new_files = []
    for id, (file, number) in enumerate(zip(files, numbers, strict=True), first):
        if file.is_unread:
            continue
        digests = file.path_digest, file.opening_digest, file.digest
        sheet = file.is_sheet, file.makes_up_names, sorted(file.fields)
        new_files.append(
            (id, number, id, file.name, file.options, *digests, file.bytes, *sheet, file.saved_at)
        )
    put(db, "new_files", _FILE_COLUMNS, new_files, temporary=True)
    db.execute("INSERT INTO imported_files BY NAME FROM new_files; DROP TABLE new_files")
    return first


def files_of(number: int) -> str:
    """Return an SQL condition on the column `file`, for the files of this import."""
    return f"file IN (SELECT id FROM imported_files WHERE import = {number})"


def count_tasks(db: Connection, number: int) -> int:
    """Count the tasks that an import read, and keep the count."""
    files = files_of(number)
    tasks: int = one(db, f"SELECT coalesce(sum(tasks), 0) FROM job_log_marks WHERE {files}")
    if one(db, "SELECT activity FROM imports WHERE number = ?", number) == Activity.EARLIER:
        tasks = facts.count(db)
    elif _hold_tasks(db, files):
        unlogged = f"({_tasks_of_rows(files)}) ANTI JOIN ({held_by(files, LINES)}) USING (id)"
        tasks += one(db, f"SELECT count(*) FROM {unlogged}")
    db.execute("UPDATE imports SET tasks = ? WHERE number = ?", [tasks, number])
    return tasks


def tasks_by_host(db: Connection, number: int) -> dict[str, int]:
    """How many of the tasks that an import read each computer has, the most first."""
    files = files_of(number)
    counts = facts.COUNTS
    if one(db, "SELECT EXISTS (FROM imported_files WHERE import != ?)", number):
        ids = f"SELECT id FROM ({held_by(files, LINES)})"
        if _hold_tasks(db, files):
            ids = f"{_tasks_of_rows(files)} UNION ALL {ids}"
        counts = f"SELECT host, 1 AS tasks FROM task_facts WHERE id IN ({ids})"
    query = f"""SELECT host, sum(tasks) AS n FROM ({counts}) WHERE tasks > 0
        GROUP BY host ORDER BY n DESC, host"""
    return dict(rows(db, query)) or dict.fromkeys(_hosts_of_facts(db, files), 0)


def _hosts_of_facts(db: Connection, files: str) -> list[str]:
    """The computers that these files' cards, readings and other facts are about."""
    names = " UNION ".join(
        f"SELECT host FROM {table} {only_held_by(files, table)}"
        for table in STORED.values()
        if table not in (LINES, TASKS)
    )
    return column(db, f"SELECT DISTINCT host FROM host_keys WHERE alias IN ({names}) ORDER BY 1")


def _hold_tasks(db: Connection, files: str) -> bool:
    """Return whether these files hold tasks other than job log lines."""
    return bool(one(db, f"SELECT count(*) FROM {CLAIMS} WHERE stored_in = '{TASKS}' AND {files}"))


def _tasks_of_rows(files: str) -> str:
    return sql_file(__file__, "tasks_read", held=only_held_by(files, TASKS))


# `watch` and `fetch` leave no record of having asked in vain, so only imports count.
_LAST_IMPORTED = f"""
    WITH newest AS (
        SELECT k.host, unnest(arg_max({{'stored_in': stored_in, 'id': id}}, ended)) FROM (
            SELECT host, '{LINES}' AS stored_in, arg_max(id, finished_at) AS id,
                max(finished_at) AS ended
            FROM {LINES} WHERE NOT is_set_aside GROUP BY host
            UNION ALL
            SELECT host, '{TASKS}', arg_max(id, coalesce(finished_at, finished_by)),
                max(coalesce(finished_at, finished_by))
            FROM {TASKS} WHERE NOT is_set_aside GROUP BY host
        ) s JOIN host_keys k ON k.alias = s.host GROUP BY k.host)
    SELECT host, max(made_at) FROM newest n
    JOIN {CLAIMS_BY_BLOCK} c ON c.stored_in = n.stored_in AND {IS_CLAIMED}
    JOIN imported_files f ON f.id = c.file
    JOIN imports i ON i.number = f.import AND activity = '{Activity.IMPORT.value}'
    GROUP BY host"""


def last_imported(db: Connection) -> dict[str, float]:
    """For each host, the time of the latest import of a file that holds its newest task."""
    return dict(rows(db, _LAST_IMPORTED))
