"""Run an import: read every file, then store all that was read, or nothing."""

from pathlib import Path

from ...util.lazy import loading
from ...util.progress import QUIET, Progress
from ..client import data_directory
from ..source import ImportOptions
from ..store import database
from ..store.batch import Batch
from ..store.computers import Computers
from ..store.faults import scratch_errors_explained
from .file_reader import FileReader
from .host_folders import HostFolders
from .kept import keep_programs
from .origins import Origins
from .owners import Owners, SiteNumber
from .report import ImportReport


def import_files(
    path: Path,
    sources: list[Path],
    options: ImportOptions,
    progress: Progress = QUIET,
    fallback: str | None = None,
    origins: Origins | None = None,
) -> ImportReport:
    """Import into the database at `path`. With no sources, read this computer's BOINC folder."""
    sources = sources or [data_directory.find()]
    unnamed: set[SiteNumber] = set()
    folders = HostFolders(list(sources))
    while True:
        owners = Owners(typed=options, named=sources, unnamed=unnamed, host_folders=folders)
        if database.has_anything(path):
            with database.reading(path) as db:
                owners.load(db)
        on_record = owners.computers.outline()
        with scratch_errors_explained(), Batch() as batch:
            read = FileReader(batch, options, owners, fallback, origins)
            folders.rows.clear()
            read.read_all(folders.roots, progress)
            logs = [(batch.files[place].shown_path, log) for place, log, _ in read.logs]
            if not options.host and folders.update(logs):
                continue
            if misnamed := owners.misnamed():
                unnamed |= misnamed
                continue
            with loading(f"{__package__}.storing"), database.writing(path, will_derive=True) as db:
                from .storing import store_all

                # Otherwise another command has named a computer meanwhile, so read again.
                if Computers.load(db).outline() != on_record:
                    continue
                store_all(db, read, progress)
            if origins is None:  # otherwise the database is `explain`'s scratch file
                read.report.advice += keep_programs(path, read)
            return read.report
