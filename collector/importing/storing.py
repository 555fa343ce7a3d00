"""Store what an import has read, in one transaction, and report on it."""

from collections.abc import Iterator

from ...errors import UnreadableError
from ...util.progress import Progress
from ..derive import steps
from ..derive.merging import facts
from ..readers import job_log
from ..source import ImportOptions
from ..sql import Connection
from ..store import database, source_options
from ..store.computers import Computers
from ..store.ingest import store, update_names
from ..store.job_logs import StagedLog, stage
from ..store.spool import Activity
from . import advice, corrections
from .file_reader import FileReader
from .refusals import nothing_readable
from .report import add_problems, add_unread


def store_all(db: Connection, read: FileReader, progress: Progress) -> None:
    """Store the batch and the job logs, and complete the report."""
    logs = dict(_staged_logs(db, read, progress))
    progress("Working out series, cards and concurrency")
    report = read.report
    corrections.check_may_replace(report, read.options.replaces)
    # The file is closed next, which checkpoints it. So the commit need not write a log first.
    db.execute("SET checkpoint_threshold = '1KB'")
    with database.transaction(db):
        before = facts.count(db) if steps.have_run(db) else 0
        _name_computers(db, read.owners.computers)
        stored = store(db, read.batch, Activity.IMPORT, logs, read.options.replaces)
        _remember(db, read, stored.number)
        report.number, report.total_tasks = stored.number, facts.count(db)
        report.new_tasks = max(0, report.total_tasks - before)
        report.known_tasks = min(before, max(0, stored.tasks - report.new_tasks))
        corrections.report_on(stored, report)
        report.advice += advice.after_import(db, read, [each.log for each in logs.values()])
        progress.stop_if_cancelled()


def _name_computers(db: Connection, computers: Computers) -> None:
    if computers.shown:
        computers.save(db)
        computers.save_renames(db)
    if any(each.renamed and each.host.lower() in computers.renames for each in computers.named):
        update_names(db)


def _remember(db: Connection, read: FileReader, number: int | None) -> None:
    """Record the names and options that this import was given."""
    computers = read.owners.computers
    if number and computers.named:
        for each in computers.named:
            each.named_in.append(number)
        computers.save(db)
    if not read.options.are_copies and any(read.report.files.values()):
        failed = {each.file for each in read.report.failed}
        paths = [path for path in read.owners.named if str(path) not in failed]
        source_options.remember(db, paths, read.options, number)
        for folder, host in read.owners.host_folders.used.items():
            source_options.remember(db, [folder], ImportOptions(host=host), number)


def _staged_logs(
    db: Connection, read: FileReader, progress: Progress
) -> Iterator[tuple[int, StagedLog]]:
    for place, log, was_named in read.logs:
        file = read.batch.files[place]
        progress(f"Loading {file.name}")
        try:
            staged = stage(db, log, file.options, f"staged_{place}", read.batch.folder)
            if staged.problems and not staged.mark.tasks:
                raise nothing_readable(staged.problems, job_log.KIND)
        except (UnreadableError, FileNotFoundError, PermissionError) as error:
            read.report.files[job_log.KIND] -= 1
            add_unread(read.report, file.shown_path, was_named, error)
            file.is_unread = True
        else:
            add_problems(read.report, file.shown_path, staged.problems)
            yield place, staged
