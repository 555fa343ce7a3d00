"""Read an import's files into a batch of observations, before the database is opened."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import CrunchbenchError, UnreadableError
from ...util.files import open_to_read
from ...util.progress import Progress
from .. import observations, readers
from ..observations import Bulk, JobLog, ListedHost, Observation, Problem, Task
from ..source import OPENING_BYTES, ImportOptions, Source
from ..store.batch import Batch
from ..store.files import ReadFile
from ..text import skipping_long_lines
from .finder import Finder
from .origins import Origins
from .owners import Owners
from .refusals import nothing_readable, why_unknown
from .report import ImportReport, add_problems
from .server_files import ServerFiles

# One for each card. A log has more.
_MOST_READINGS_OF_A_SNAPSHOT = 8
_ONLY_IN_AN_EXPORT = "finish_exact"
_SHEETS = ("table", "parquet")


@dataclass
class FileReader:
    """Passes each file to its reader, and collects the results."""

    batch: Batch
    options: ImportOptions
    owners: Owners
    fallback: str | None = None  # the reader for a named file of text that none recognises
    origins: Origins | None = None

    report: ImportReport = field(default_factory=ImportReport)
    # Each with its place among the batch's files, and whether the user named it.
    logs: list[tuple[int, JobLog, bool]] = field(default_factory=list)
    # The hosts that the files mention. None stands for tasks that may be any host's.
    hosts: set[str | None] = field(default_factory=set)
    readers_used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._finder = Finder(self.options, self.report, self.owners)

    def read_all(self, paths: list[Path], progress: Progress) -> None:
        """Read every file at or inside these paths."""
        of_servers = ServerFiles(self.batch, self.report, self._finder)
        for number, (source, was_named) in enumerate(self._finder.files(paths), 1):
            progress(f"Reading file {number:,}: {source.shown_path.name}")
            source.options = self.owners.options_for(source)
            try:
                if not of_servers.takes(source):
                    self._read(source, was_named)
            except (CrunchbenchError, OSError) as error:
                self._finder.note_unread(source.shown_path, was_named, error)
        of_servers.read(progress)

    def _read(self, source: Source, was_named: bool) -> None:
        reader = readers.reader_for(source)
        if reader is None and not was_named:
            self.report.unrecognised += 1
            return
        reader = reader or self._last_resort(source)
        file = ReadFile.of(source)
        file.is_sheet = readers.name_of(reader) in _SHEETS
        file.makes_up_names = file.is_sheet and not _is_export(source)
        with self.batch.reading(file):
            self._take_all(reader, source, was_named)
        self.report.files[reader.KIND] += 1
        self.readers_used.add(readers.name_of(reader))

    def _last_resort(self, source: Source) -> readers.Reader:
        is_text = source.opening.strip() and "\0" not in source.opening
        if self.fallback and is_text:
            return readers.reader(self.fallback)
        raise UnreadableError(why_unknown(source))

    def _take_all(self, reader: readers.Reader, source: Source, was_named: bool) -> None:
        problems: list[Problem] = []
        taken: Counter[type] = Counter()
        for found in _past_long_lines(reader, source):
            if isinstance(found, Problem):
                problems.append(found)
            elif isinstance(found, JobLog):
                self.logs.append((len(self.batch.files) - 1, found, was_named))
                self.hosts.add(found.host)
                taken[JobLog] += 1
            else:
                self._take(found, source)
                kind, count = (
                    (found.kind, found.count) if isinstance(found, Bulk) else (type(found), 1)
                )
                taken[kind] += count
        if problems and not taken:
            raise nothing_readable(problems, reader.KIND)
        if JobLog not in taken:
            self.batch.files[-1].take_digests(source, _has_history(taken, source))
        self.report.other_facts += sum(taken[kind] for kind in observations.OTHER_FACTS)
        self.report.summary_rows += taken[observations.Summary]
        add_problems(self.report, source.shown_path, problems)

    def _take(self, found: Observation | Bulk, source: Source) -> None:
        if isinstance(found, Observation):
            self.owners.check_site_host(found)
        if isinstance(found, ListedHost):
            self.owners.host_folders.rows.append((source.shown_path, found))
        self.batch.add(found)
        if isinstance(found, Bulk):
            self.hosts.update([None] if found.kind is Task else [])
        else:
            self.hosts.add(None if isinstance(found, Task) and found.host_assumed else found.host)
        if self.origins is not None and isinstance(found, Task):
            self.origins.add(found, source)


def _past_long_lines(reader: readers.Reader, source: Source) -> Iterator[observations.Found]:
    with skipping_long_lines() as too_long:
        yield from reader.read(source)
    yield from (Problem(cause, number) for number, cause in too_long.items())


def _is_export(source: Source) -> bool:
    """Return whether a table is our export or a frame of tasks. Parquet names columns last."""
    with open_to_read(source.path) as file:
        file.seek(max(0, source.path.stat().st_size - OPENING_BYTES))
        return _ONLY_IN_AN_EXPORT in source.opening or _ONLY_IN_AN_EXPORT.encode() in file.read()


def _has_history(taken: Counter[type], source: Source) -> bool:
    """Whether its content is one computer's alone, so that a copy anywhere is the same file."""
    if source.options.task:
        return False
    kinds_with_times = {Task, observations.Event, observations.Summary}
    is_sensor_log = taken[observations.Reading] > _MOST_READINGS_OF_A_SNAPSHOT
    return is_sensor_log or not kinds_with_times.isdisjoint(taken)
