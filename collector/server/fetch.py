"""Fetch from a project's database, and store the result as one import."""

import hashlib
from pathlib import Path

from ...data.names import project_key
from ...errors import CrunchbenchError
from ...util.progress import Progress
from ..derive import steps
from ..derive.merging import facts
from ..readers.tables.bulk.table import sandbox_database
from ..site.report import FetchReport
from ..source import ImportOptions, Scratch
from ..sql import rows
from ..stderr.privacy import without_logins
from ..store import database
from ..store.batch import Batch
from ..store.faults import scratch_errors_explained
from ..store.files import ReadFile, as_typed
from ..store.ingest import store
from ..store.spool import Activity
from . import live
from .convert import Converter
from .tables import TableError


def fetch(
    path: Path,
    url: str,
    *,
    everything: bool,
    password: str | None,
    project: str | None,
    progress: Progress,
) -> FetchReport:
    """Store the results that changed since the last fetch. A failure raises, and stores nothing."""
    address = live.Address.of(url.strip())
    project = without_logins(project or address.database)
    # The server's address is as private as a file's path, of which only a digest is kept too.
    server = hashlib.sha256(f"{address} {project_key(project)}".encode()).hexdigest()
    since = 0.0 if everything else _complete_until(path, server)
    scratch = Scratch()
    with scratch_errors_explained(), Batch() as batch:
        copy = live.copy(address, password, since, scratch, progress)
        with sandbox_database(scratch) as db:
            converter = Converter(db, copy.tables, project, scratch, copy.taken_at)
            try:
                found = converter.convert()
            except TableError as error:
                cause = f"In {address}, " + str(error)
                raise CrunchbenchError(cause + ". Nothing was stored.") from None
        report = FetchReport(notes=converter.notes, is_of_database=True)
        if not found["result"]:
            return report
        with batch.reading(ReadFile(options=as_typed(ImportOptions(project=project)))):
            for each in (*found["result"], *found["host"]):
                batch.add(each)
        progress("Working out series and cards")
        with database.writing(path, will_derive=True) as db, database.transaction(db):
            before = facts.count(db) if steps.have_run(db) else 0
            stored = store(db, batch, Activity.FETCH)
            read = [stored.number, server, since, copy.complete_until]
            db.execute("INSERT INTO server_fetches VALUES (?, ?, ?, ?)", read)
            report.tasks, report.new_tasks = stored.tasks, max(0, facts.count(db) - before)
            progress.stop_if_cancelled()
    return report


def _complete_until(path: Path, server: str) -> float:
    """Return how far the fetches that were not undone have read without a gap."""
    reached = 0.0
    if database.has_anything(path):
        query = """SELECT since, until FROM server_fetches JOIN imports ON number = import
            WHERE server = ? ORDER BY since"""
        with database.reading(path) as db:
            for since, until in rows(db, query, server):
                reached = max(reached, until) if since <= reached else reached
    return reached
