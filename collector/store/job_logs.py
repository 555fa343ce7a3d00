"""Loading job logs in bulk.

DuckDB reads a clean log directly. Any other is first rewritten, line by line, as a clean one.
"""

import glob
import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import duckdb

from .. import limits
from ..client.job_log_lines import SPACE, rewrite
from ..derive.identities.task_names import with_name_facts
from ..observations import JobLog, Problem
from ..sql import Connection, one, records

_CHUNK = 1024 * 1024
_WORDS = {"stamp": "DOUBLE", "k1": "VARCHAR", "ue": "VARCHAR", "k2": "VARCHAR", "ct": "DOUBLE", "k3": "VARCHAR",
          "fe": "DOUBLE", "k4": "VARCHAR", "nm": "VARCHAR", "k5": "VARCHAR", "et": "DOUBLE", "k6": "VARCHAR",
          "es": "INTEGER"}  # fmt: skip
_SOUND = f"""k1 = 'ue' AND k2 = 'ct' AND k3 = 'fe' AND k4 = 'nm' AND k5 = 'et' AND k6 = 'es' AND es = 0
    AND stamp BETWEEN {limits.EARLIEST} AND {limits.LATEST - 1} AND ue IS NOT NULL
    AND ct BETWEEN 0 AND {limits.SECONDS} AND et BETWEEN 0 AND {limits.SECONDS} AND fe BETWEEN 0 AND 1e40
    AND strlen(nm) <= 512 AND NOT contains(nm, chr(0))"""


@dataclass
class Staged:
    """A log that waits in a temporary table, since a failed read would end a transaction."""

    log: JobLog
    table: str
    identity: str = ""
    bytes: int = 0
    digest: str = ""
    lines: int = 0
    tasks: int = 0
    problems: list[Problem] = field(default_factory=list)


def stage(db: Connection, log: JobLog, table: str, scratch: Path) -> Staged:
    staged = Staged(log, table)
    with log.path.open("rb") as file:
        size = log.path.stat().st_size
        first_line = file.readline(200)
        staged.identity = hashlib.sha256(
            repr((log.host, log.host_assumed, log.project, first_line)).encode()
        ).hexdigest()
        wide = first_line[:2] in (b"\xff\xfe", b"\xfe\xff")
        marks = (
            []
            if wide
            else records(
                db, "FROM job_log_marks WHERE log = ? AND bytes <= ?", staged.identity, size
            )
        )
        with ThreadPoolExecutor(1) as beside:
            scan = beside.submit(_scan, file, size, marks[0] if marks else None, staged)
            is_new = not marks or not scan.result()
            sound = _read(db, log.path, table, rewritten=False) if is_new else None
            known = scan.result()
        if staged.bytes == size and sound == staged.lines:
            staged.tasks = staged.lines
            return staged
        start, first, staged.tasks = (
            (known["bytes"], known["lines"] + 1, known["tasks"]) if known else (0, 1, 0)
        )
        file.seek(start)
        with (scratch / table).open("wb") as clean:
            staged.problems = rewrite(file, size - start, first, clean)
    staged.tasks += _read(db, scratch / table, table, rewritten=True) or 0
    return staged


def _scan(
    file: IO[bytes], size: int, mark: dict[str, int] | None, staged: Staged
) -> dict[str, int] | None:
    """Count and digest the whole lines. Return the mark if the log still starts as it did then."""
    digest, rest, known = hashlib.sha256(), b"", None
    file.seek(0)
    for stop in (mark["bytes"], size) if mark else (size,):
        while chunk := file.read(min(_CHUNK, stop - file.tell())):
            if cut := chunk.rfind(b"\n") + 1:
                digest.update(rest)
                digest.update(memoryview(chunk)[:cut])
                staged.lines += chunk.count(b"\n")
                staged.bytes, rest = file.tell() - len(chunk) + cut, b""
            rest += chunk[cut:] if len(rest) < _CHUNK else b""
        if mark and stop == mark["bytes"] and digest.hexdigest() == str(mark["digest"]):
            known = mark
    staged.digest = digest.hexdigest()
    return known


def _read(db: Connection, path: Path, table: str, rewritten: bool) -> int | None:
    """How many sound lines went into the table; None if DuckDB could not split the file."""
    name, sound = (f"replace(nm, chr({SPACE[0]}), ' ')", "true") if rewritten else ("nm", _SOUND)
    try:
        count: int = one(
            db,
            f"""CREATE OR REPLACE TEMP TABLE {table} AS
            SELECT {name} AS name, stamp AS finished_at, et AS elapsed_s, ct AS cpu_s, fe AS flops_estimate,
                es AS exit_code
            FROM read_csv(?, delim = ' ', quote = '', escape = '', header = false, auto_detect = false,
                compression = 'none', hive_partitioning = false, columns = ?) WHERE {sound}""",
            glob.escape(str(path.absolute())),
            _WORDS,
        )
    except (
        duckdb.InvalidInputException,
        duckdb.ConversionException,
        duckdb.IOException,
        UnicodeError,
    ):
        if rewritten:
            raise
        return None
    return count


def insert(db: Connection, staged: Staged) -> int:
    """Add the lines that the store lacks, and return how many there were."""
    log = staged.log
    lines = f"SELECT rowid AS line, * FROM {staged.table}"
    # Comparing a digest first keeps the join small when a long log is read again.
    lacking = f"""FROM ({lines}) new ANTI JOIN (
            SELECT hash(name, finished_at, elapsed_s) AS known FROM job_log
            WHERE host = $host AND host_assumed = $assumed AND ($project IS NULL OR project = $project)
                AND finished_at >= (SELECT min(finished_at) FROM {staged.table})
        ) ON known = hash(new.name, new.finished_at, new.elapsed_s)"""
    first_id = one(db, "SELECT coalesce(max(id) + 1, 0) FROM job_log")
    result = db.execute(
        f"""INSERT INTO job_log
        SELECT {first_id} + line, $host, $assumed, coalesce($project, name_project), name, finished_at,
            elapsed_s, cpu_s, flops_estimate, exit_code, family, name_series
        FROM ({with_name_facts(lacking if first_id else lines)})""",
        {"host": log.host, "assumed": log.host_assumed, "project": log.project},
    ).fetchall()
    db.execute(f"DROP TABLE {staged.table}")
    mark = [staged.identity, staged.bytes, staged.digest, staged.lines, staged.tasks]
    if not one(
        db, "SELECT count(*) FROM job_log_marks WHERE log = ? AND digest = ?", mark[0], mark[2]
    ):
        db.execute("DELETE FROM job_log_marks WHERE log = ?", mark[:1])
        db.execute("INSERT INTO job_log_marks VALUES (?, ?, ?, ?, ?)", mark)
    return int(result[0][0])


def drop_repeats(db: Connection, first_new_id: int) -> None:
    """Keep one line a task, and the same one whatever the order of imports."""
    recent = f"WHERE hash(name) IN (SELECT hash(name) FROM job_log WHERE id >= {first_new_id})"
    db.execute(
        f"""DELETE FROM job_log WHERE id IN (
            SELECT id FROM job_log j LEFT JOIN project_keys k ON k.alias = j.project
            WHERE hash(name) IN (
                SELECT hash(name) AS digest FROM job_log {recent if first_new_id else ""}
                GROUP BY digest HAVING count(*) > 1)
            QUALIFY row_number() OVER (PARTITION BY name, k.project ORDER BY host_assumed, finished_at DESC,
                    elapsed_s DESC, cpu_s DESC, host, j.project, id) > 1
                OR (k.project IS NULL AND count(k.project) OVER (PARTITION BY name) > 0))"""
    )


def apply_name_rules(db: Connection) -> None:
    db.execute(
        f"""UPDATE job_log SET family = new.family, series = new.name_series
        FROM ({with_name_facts("SELECT id, name FROM job_log")}) new
        WHERE job_log.id = new.id
            AND (job_log.family != new.family OR job_log.series IS DISTINCT FROM new.name_series)"""
    )
