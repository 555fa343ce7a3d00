"""Gather the files that hold a server's tables, and read each folder's together."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from ...errors import CrunchbenchError
from ...util.progress import Progress
from ..observations import Bulk, Task
from ..readers import job_log
from ..readers.tables.bulk.table import sandbox_database
from ..server import dump, tables
from ..server.tables import Table, TableError
from ..source import Source
from ..stderr.privacy import without_logins
from ..store.batch import Batch
from ..store.files import ReadFile
from .finder import Finder
from .report import ImportReport

KIND = "server's table"


@dataclass
class ServerFiles:
    """The files of one import that hold a server's tables."""

    batch: Batch
    report: ImportReport
    finder: Finder
    _by_folder: dict[Path, list[Source]] = field(default_factory=lambda: defaultdict(list))

    def takes(self, source: Source) -> bool:
        """Keep the file for `read`, if it holds a server's tables."""
        if not _holds_tables(source):
            return False
        folder = source.shown_path.parent
        is_packed_alone = (
            folder.suffix.lower() in (".gz", ".zip") and folder.stem == source.path.name
        )
        self._by_folder[folder.parent if is_packed_alone else folder].append(source)
        self.report.files[KIND] += 1
        return True

    def read(self, progress: Progress) -> None:
        """Read each folder's tables. If one has a fault, none of that folder's is stored."""
        for sources in self._by_folder.values():
            progress("Reading a server's tables")
            try:
                self._read(sources)
            except (CrunchbenchError, OSError) as error:
                self.report.files[KIND] -= len(sources)
                file = error.file if isinstance(error, TableError) else sources[0].shown_path
                self.finder.note_unread(file, True, error)

    def _read(self, sources: list[Source]) -> None:
        from ..server.convert import Converter

        opened = [(source, _open(source)) for source in sources]
        every = [table for _, own in opened for table in own]
        project = next((each.options.project for each in sources if each.options.project), None)
        scratch, saved_at = sources[0].scratch, max(source.saved_at for source in sources)
        with sandbox_database(scratch) as db:
            converter = Converter(db, every, project and without_logins(project), scratch, saved_at)
            found = converter.convert()
        if not any(found.values()):
            raise TableError(every[0].file, "the tables hold no result that was sent, and no host")
        self.report.advice += converter.notes
        for source, own in opened:
            file = ReadFile.of(source)
            with self.batch.reading(file):
                for each in (each for table in own for each in found.pop(table.name, [])):
                    self.batch.add(each)
                    if isinstance(each, Bulk) and each.kind is not Task:
                        self.report.other_facts += each.count
                file.take_digests(source, has_history=any(each.name == "result" for each in own))


def _holds_tables(source: Source) -> bool:
    if source.head.startswith(b"PAR1"):
        with suppress(duckdb.Error):  # the reader of other Parquet files says what is wrong
            return bool(_open(source))
        return False
    if job_log.recognises(source):  # by its bytes, which saves loading the decoder
        return False
    return bool(tables.header_of(source)) or tables.is_host_export(source) or dump.is_dump(source)


def _open(source: Source) -> list[Table]:
    if source.head.startswith(b"PAR1"):
        with sandbox_database(source.scratch) as db:
            return [table] if (table := tables.open_parquet(db, source)) else []
    if header := tables.header_of(source):
        return [tables.open_delimited(source, header)]
    if tables.is_host_export(source):
        return [tables.open_host_export(source)]
    return dump.open_dump(source)
