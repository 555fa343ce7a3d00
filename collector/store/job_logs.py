"""Load a job log in bulk into a temporary table, and store its lines.

DuckDB reads a clean log directly. Any other is first rewritten, line by line, as a clean one.
Of a log that has only grown since the last import, only the new lines are read.
"""

import glob
import hashlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import IO

import duckdb

from ...util.arrays import count_line_ends
from ...util.files import open_to_read
from ...util.sql_files import sql_file
from .. import limits
from ..client.job_log_lines import SPACE, UTF_16_MARKS, rewrite
from ..derive.identities.task_names import with_name_facts
from ..observations import JobLog, Problem
from ..sql import Connection, literal, one, records
from . import evidence

_CHUNK = 1024 * 1024
_FIRST_LINE_BYTES = 200  # enough to tell one log from another
# Each statement searches the stored lines, so logs are stored together. More are slow to plan.
_LOGS_AT_ONCE = 200

_CANNOT_SPLIT = (
    duckdb.InvalidInputException,
    duckdb.ConversionException,
    duckdb.IOException,
    UnicodeError,
)


@dataclass
class LogPosition:
    """How far a log has been read: a row of job_log_marks."""

    log: str  # a digest of its owner and its first line
    bytes: int = 0  # up to the last line end
    digest: str = ""  # of those bytes
    lines: int = 0
    tasks: int = 0


@dataclass
class StagedLog:
    """A log in a temporary table. It is loaded first, as a failed read would end a transaction."""

    log: JobLog
    table: str
    mark: LogPosition
    new_lines: int  # those in the table
    continues: int | None = None  # the reading after which the log has only grown
    problems: list[Problem] = field(default_factory=list)


def stage(db: Connection, log: JobLog, options: str | None, table: str, scratch: Path) -> StagedLog:
    """Load a log, or only its new lines, into a temporary table."""
    with open_to_read(log.path) as file:
        size = log.path.stat().st_size
        mark, earlier, earlier_file = _marks(
            db, log, options, file.readline(_FIRST_LINE_BYTES), size
        )
        # A new log is counted and digested while DuckDB reads it.
        with ThreadPoolExecutor(1) as beside:
            scan = beside.submit(_scan, file, size, mark, earlier)
            has_only_grown = earlier is not None and scan.result()
            good_lines = None if has_only_grown else _read_if_clean(db, log.path, table)
            scan.result()
        if mark.bytes == size and good_lines == mark.lines:
            mark.tasks = mark.lines
            return StagedLog(log, table, mark, mark.lines)

        start = earlier if earlier and has_only_grown else LogPosition(mark.log)
        file.seek(start.bytes)
        with (scratch / table).open("wb") as clean:
            problems = rewrite(file, size - start.bytes, start.lines + 1, clean)
    name = f"replace(nm, chr({SPACE[0]}), ' ')"
    new_lines = _read(db, scratch / table, table, name, is_rewritten=True)
    mark.tasks = start.tasks + new_lines
    return StagedLog(
        log, table, mark, new_lines, earlier_file if has_only_grown else None, problems
    )


def _marks(
    db: Connection, log: JobLog, options: str | None, first_line: bytes, size: int
) -> tuple[LogPosition, LogPosition | None, int | None]:
    """A new mark for this log, the one that its last reading left, and that reading's id."""
    owner = repr((log.host, log.host_assumed, log.project, options, first_line))
    mark = LogPosition(hashlib.sha256(owner.encode(errors="replace")).hexdigest())
    latest = records(db, "FROM job_log_marks WHERE log = ? ORDER BY file DESC LIMIT 1", mark.log)
    # UTF-16 can't be read from the middle.
    if not latest or latest[0]["bytes"] > size or first_line.startswith(UTF_16_MARKS):
        return mark, None, None
    file = latest[0].pop("file")
    return mark, LogPosition(**latest[0]), file


def _scan(file: IO[bytes], size: int, mark: LogPosition, earlier: LogPosition | None) -> bool:
    """Count and digest the whole lines into `mark`. True if the log starts as it did earlier."""
    digest = hashlib.sha256()
    unended = b""

    def read_up_to(end: int) -> None:
        nonlocal unended
        while chunk := file.read(min(_CHUNK, end - file.tell())):
            if cut := chunk.rfind(b"\n") + 1:
                digest.update(unended)
                digest.update(memoryview(chunk)[:cut])
                mark.lines += count_line_ends(chunk)
                mark.bytes = file.tell() - len(chunk) + cut
                unended = b""
            if len(unended) < _CHUNK:  # a longer line is refused later, and need not be held
                unended += chunk[cut:]

    file.seek(0)
    starts_alike = False
    if earlier:
        read_up_to(earlier.bytes)
        starts_alike = digest.hexdigest() == earlier.digest
    read_up_to(size)
    mark.digest = digest.hexdigest()
    return starts_alike


def _read_if_clean(db: Connection, path: Path, table: str) -> int | None:
    """Load a log and return its count of good lines, or None if DuckDB can't split it."""
    try:
        return _read(db, path, table, "nm", is_rewritten=False)
    except _CANNOT_SPLIT:
        return None


def _read(db: Connection, path: Path, table: str, name: str, is_rewritten: bool) -> int:
    """Load the good lines into the table, and return their count."""
    query = sql_file(
        __file__, "job_log_read", table=table, name=name, is_rewritten=is_rewritten, limits=limits
    )
    count: int = one(db, query, glob.escape(str(path.absolute())))
    return count


def insert(db: Connection, logs: Mapping[int, StagedLog]) -> None:
    """Store the staged logs' lines. Their keys are the ids of these readings of the logs."""
    for files in _unrelated_runs(logs):
        queries, first = [], 0
        for file in files:
            _record_reading(db, logs[file], file)
            queries.append(_lines(logs[file], file, first))
            first += logs[file].new_lines
        rows = " UNION ALL ".join(queries)
        if len(files) > 1:  # DuckDB would store a union on one core
            db.execute(f"CREATE TEMP TABLE staged_together AS {rows}")
            rows = "FROM staged_together"
        # Of one log's lines with one name, all but one are superseded anyway.
        evidence.add(db, evidence.LINES, rows, may_come_twice=False)
        tables = "staged_together", *(logs[file].table for file in files)
        db.execute(";".join(f"DROP TABLE IF EXISTS {table}" for table in tables))


def _unrelated_runs(logs: Mapping[int, StagedLog]) -> Iterator[list[int]]:
    """Cut the logs into runs that share no line, since they differ in host or project."""
    run: dict[tuple[str | None, str | None], int] = {}
    for file, staged in logs.items():
        owner = staged.log.host, staged.log.project
        may_repeat = owner in run or any(project is None for _, project in (owner, *run))
        if run and (may_repeat or len(run) >= _LOGS_AT_ONCE):
            yield list(run.values())
            run = {}
        run[owner] = file
    if run:
        yield list(run.values())


def _record_reading(db: Connection, staged: StagedLog, file: int) -> None:
    if staged.continues is not None:
        db.execute(
            """UPDATE imported_files SET series = (SELECT series FROM imported_files WHERE id = ?)
            WHERE id = ?""",
            [staged.continues, file],
        )
    db.execute("INSERT INTO job_log_marks VALUES (?, ?, ?, ?, ?, ?)", [*astuple(staged.mark), file])


def _lines(staged: StagedLog, file: int, first: int) -> str:
    log = staged.log
    lines, project = f"SELECT rowid AS place, * FROM {staged.table}", literal(log.project)
    if not log.project:
        lines, project = with_name_facts(lines), "name_project"
    return f"""SELECT {first} + place AS number, {file} AS read_file, place,
        {literal(log.host)} AS host, {log.host_assumed} AS host_assumed, {project} AS project, name,
        finished_at, elapsed_s, cpu_s, flops_estimate, exit_code FROM ({lines})"""
