"""The table of job log lines, which holds one line a task."""

from dataclasses import astuple

from ...sql_files import sql_file
from ..derive.identities.task_names import with_name_facts
from ..sql import Connection, one
from .job_log_staging import Mark, Staged


def next_id(db: Connection) -> int:
    number: int = one(db, "SELECT coalesce(max(id) + 1, 0) FROM job_log")
    return number


def insert(db: Connection, staged: Staged) -> int:
    """Add the lines that the store lacks, and return how many there were."""
    first_id = next_id(db)
    lines = f"SELECT rowid AS line, * FROM {staged.table}"
    if first_id:
        lines = sql_file(__file__, "job_log_lacking", lines=lines, table=staged.table)
    log = staged.log
    ((added,),) = db.execute(
        f"""INSERT INTO job_log
        SELECT {first_id} + line, $host, $assumed, coalesce($project, name_project), name,
            finished_at, elapsed_s, cpu_s, flops_estimate, exit_code, family, name_series
        FROM ({with_name_facts(lines)})""",
        {"host": log.host, "assumed": log.host_assumed, "project": log.project},
    ).fetchall()
    db.execute(f"DROP TABLE {staged.table}")
    _keep_mark(db, staged.mark)
    return int(added)


def _keep_mark(db: Connection, mark: Mark) -> None:
    same = "SELECT count(*) FROM job_log_marks WHERE log = ? AND digest = ?"
    if not one(db, same, mark.log, mark.digest):
        db.execute("DELETE FROM job_log_marks WHERE log = ?", [mark.log])
        db.execute("INSERT INTO job_log_marks VALUES (?, ?, ?, ?, ?)", astuple(mark))


def drop_repeats(db: Connection, first_new_id: int) -> None:
    """Only the names of new lines can have come to repeat."""
    among = "true"
    if first_new_id:
        among = f"hash(name) IN (SELECT hash(name) FROM job_log WHERE id >= {first_new_id})"
    db.execute(sql_file(__file__, "job_log_repeats", among=among))


def apply_name_rules(db: Connection) -> None:
    """A line's family and series are kept beside it, and go stale when the rules change."""
    db.execute(
        f"""UPDATE job_log SET family = new.family, series = new.name_series
        FROM ({with_name_facts("SELECT id, name FROM job_log")}) new
        WHERE job_log.id = new.id
            AND (job_log.family != new.family OR job_log.series IS DISTINCT FROM new.name_series)"""
    )
