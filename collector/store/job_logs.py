"""Load a job log in bulk into a temporary table, and store its lines.

DuckDB reads a clean log directly. Any other is first rewritten, line by line, as a clean one.
Of a log that has only grown since the last import, only the new lines are read.
"""

import glob
import hashlib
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
            return StagedLog(log, table, mark)

        start = earlier if earlier and has_only_grown else LogPosition(mark.log)
        file.seek(start.bytes)
        with (scratch / table).open("wb") as clean:
            problems = rewrite(file, size - start.bytes, start.lines + 1, clean)
    name = f"replace(nm, chr({SPACE[0]}), ' ')"
    mark.tasks = start.tasks + _read(db, scratch / table, table, name, is_rewritten=True)
    return StagedLog(log, table, mark, earlier_file if has_only_grown else None, problems)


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


def insert(db: Connection, staged: StagedLog, file: int) -> None:
    """Store a staged log's lines. `file` is the id of this reading of the log."""
    if staged.continues is not None:
        db.execute(
            """UPDATE imported_files SET series = (SELECT series FROM imported_files WHERE id = ?)
            WHERE id = ?""",
            [staged.continues, file],
        )
    log = staged.log
    lines, project = f"SELECT rowid AS number, * FROM {staged.table}", literal(log.project)
    if not log.project:
        lines, project = with_name_facts(lines), "name_project"
    evidence.add(
        db,
        evidence.LINES,
        f"""SELECT number, {file} AS read_file, number AS place, {literal(log.host)} AS host,
            {log.host_assumed} AS host_assumed, {project} AS project, name, finished_at, elapsed_s,
            cpu_s, flops_estimate, exit_code FROM ({lines})""",
        may_come_twice=False,  # of lines with one name, all but one are superseded anyway
    )
    db.execute(f"DROP TABLE {staged.table}")
    db.execute("INSERT INTO job_log_marks VALUES (?, ?, ?, ?, ?, ?)", [*astuple(staged.mark), file])
