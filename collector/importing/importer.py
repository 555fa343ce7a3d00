"""An import: read every file, then store all that was read, or nothing."""

from collections.abc import Iterator
from pathlib import Path

from ...errors import CrunchbenchError, UnreadableError
from ...files import DISK_FULL_ERRORS
from ...progress import QUIET, Progress
from ..client import data_directory
from ..derive import steps
from ..readers import job_log
from ..source import ImportOptions
from ..sql import Connection, one
from ..store import database, job_logs
from ..store.batch import Batch
from ..store.job_log_staging import Staged, stage
from ..store.updating import update_views
from . import advice
from .origins import Origins
from .reading import Reading
from .refusals import nothing_readable
from .report import ImportReport, add_problems, add_unread

_TASKS_IN_ALL = "SELECT (SELECT count(*) FROM job_log) + (SELECT count(*) FROM merged WHERE id < 0)"


def import_files(
    path: Path,
    sources: list[Path],
    options: ImportOptions,
    progress: Progress = QUIET,
    fallback: str | None = None,
    origins: Origins | None = None,
) -> ImportReport:
    """Into the database at `path`. With no sources, this computer's data directory is read."""
    try:
        with Batch() as batch:
            read = Reading(batch, options, fallback, origins)
            read.read_all(sources or [data_directory.find()], progress)
            with database.writing(path, will_derive=True) as db:
                _store(db, read, progress)
    except OSError as error:
        cause = "the disk is full" if error.errno in DISK_FULL_ERRORS else error.strerror
        raise CrunchbenchError(
            f"Can't write temporary files: {cause}. "
            "Free some space and import again; nothing was changed."
        ) from None
    return read.report


def _store(db: Connection, read: Reading, progress: Progress) -> None:
    logs = list(_staged_logs(db, read, progress))
    progress("Working out series, cards and concurrency")
    with database.transaction(db):
        tasks_before = one(db, _TASKS_IN_ALL) if steps.have_run(db) else 0
        first_line = job_logs.next_id(db)
        new_lines = sum(job_logs.insert(db, log) for log in logs)
        new_rows = read.batch.insert(db)
        if new_lines:
            update_views(db, first_line)
        elif new_rows or not steps.is_current(db):
            update_views(db)
        _count_tasks(db, read.report, logs, tasks_before)
        read.report.advice += advice.after_import(db, read, [each.log for each in logs])
        progress.stop_if_cancelled()


def _staged_logs(db: Connection, read: Reading, progress: Progress) -> Iterator[Staged]:
    for number, (log, was_named) in enumerate(read.logs):
        progress(f"Loading {log.path.name}")
        try:
            staged = stage(db, log, f"staged_{number}", read.batch.folder)
            if staged.problems and not staged.mark.tasks:
                raise nothing_readable(staged.problems)
        except (UnreadableError, FileNotFoundError, PermissionError) as error:
            read.report.files[job_log.KIND] -= 1
            add_unread(read.report, log.path, was_named, error)
        else:
            add_problems(read.report, log.path, staged.problems)
            yield staged


def _count_tasks(db: Connection, report: ImportReport, logs: list[Staged], before: int) -> None:
    in_other_files = "SELECT count(DISTINCT coalesce(name, site_id)) FROM incoming i"
    if logs:  # a task that a job log has too is counted there
        in_other_files += " WHERE NOT EXISTS (FROM merged m WHERE m.name = i.name AND id >= 0)"
    seen = sum(log.mark.tasks for log in logs) + one(db, in_other_files)
    report.total_tasks = one(db, _TASKS_IN_ALL)
    report.new_tasks = max(0, report.total_tasks - before)
    report.known_tasks = min(before, max(0, seen - report.new_tasks))
