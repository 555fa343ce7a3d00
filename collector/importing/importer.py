"""An import: read every file, then store all that was read, or nothing."""

import errno
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...errors import CrunchbenchError, UnreadableError
from .. import limits, readers
from ..client import data_directory
from ..derive import steps
from ..observations import Download, JobLog, Problem, Program, ProjectName, Task
from ..source import Folders, ImportOptions, Source
from ..sql import Connection, one, setting
from ..store import database, job_logs
from ..store.batch import Batch
from . import advice
from .origins import Origins
from .walk import files_in, holds_keys

Progress = Callable[[str], None]

_DISK_FULL = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@dataclass(frozen=True)
class Skipped:
    """A file, or a line of one, that was not read."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.cause}"


@dataclass
class ImportReport:
    files: dict[str, int] = field(default_factory=Counter)  # how many of each kind were read
    new_tasks: int = 0
    known_tasks: int = 0
    total_tasks: int = 0
    other_facts: int = 0  # cards, sensor readings and the like that were read
    unrecognised: int = 0
    failed: list[Skipped] = field(default_factory=list)  # files that the user named
    skipped: list[Skipped] = field(default_factory=list)  # files found in a folder
    problems: list[Skipped] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


@dataclass
class Importer:
    options: ImportOptions = field(default_factory=ImportOptions)
    progress: Progress = lambda _: None
    report: ImportReport = field(default_factory=ImportReport)
    fallback: str | None = None  # the reader for a named file that none recognises
    origins: Origins | None = None
    _logs: list[tuple[JobLog, bool]] = field(default_factory=list)

    def run(self, path: Path, sources: Iterable[Path]) -> ImportReport:
        folders = Folders()
        try:
            with Batch() as batch:
                for count, (file, named) in enumerate(
                    self._files(list(sources) or [data_directory.find()]), 1
                ):
                    self.progress(f"Reading file {count:,}: {file.name}")
                    options = self.options if named else replace(self.options, task=None)
                    self._read(Source(file, options, folders), named, batch)
                with database.writing(path, will_derive=True) as db:
                    self.store(db, batch)
                    self.report.advice += advice.about_host(db, self.options.host, folders.renamed)
        except OSError as error:
            cause = "the disk is full" if error.errno in _DISK_FULL else error.strerror
            raise CrunchbenchError(
                f"Can't write temporary files: {cause}. Free some space and import again; nothing was changed."
            ) from None
        return self.report

    def _files(self, paths: list[Path]) -> Iterator[tuple[Path, bool]]:
        for path in dict.fromkeys(paths):
            if not path.is_dir():
                yield path, True
                continue

            def refused(error: OSError, top: Path = path) -> None:
                self._give_up(Path(error.filename), Path(error.filename) == top, error)

            for file, wanted in files_in(path, refused):
                if wanted:
                    yield file, False
                else:
                    self.report.unrecognised += 1

    def _read(self, source: Source, named: bool, batch: Batch) -> None:
        problems, found, facts = [], 0, 0
        try:
            if source.path.exists() and not source.path.is_file():
                raise UnreadableError("it is not a plain file: save the text to a file first")
            if holds_keys(source.path.name):
                raise UnreadableError("it holds a key or a password, and is never opened")
            reader = readers.reader_for(source)
            if (
                reader is None
                and named
                and self.fallback
                and source.opening.strip()
                and "\0" not in source.opening
            ):
                reader = readers.reader(self.fallback)
            if reader is None:
                if named:
                    raise UnreadableError(_why_unknown(source))
                self.report.unrecognised += 1
                return
            with batch.whole_or_nothing():
                for each in reader.read(source):
                    if isinstance(each, Problem):
                        problems.append(each)
                        continue
                    found += 1
                    if isinstance(each, JobLog):
                        self._logs.append((each, named))
                        continue
                    batch.add(each)
                    facts += not isinstance(each, Task | ProjectName | Program | Download)
                    if self.origins is not None and isinstance(each, Task):
                        self.origins.add(each, source.path)
                if problems and not found:
                    worst = next(
                        (each for each in problems if "not used" not in each.cause), problems[0]
                    )
                    raise UnreadableError(f"nothing in it could be read: {worst.cause}", worst.line)
        except (CrunchbenchError, OSError) as error:
            if isinstance(error, OSError) and error.errno in _DISK_FULL:
                raise
            self._give_up(source.path, named, error)
        else:
            self.report.files[reader.KIND] += 1
            self.report.other_facts += facts
            self._mention(source.path, problems)

    def _give_up(self, path: Path, named: bool, error: Exception) -> None:
        cause = str(error)
        if isinstance(error, FileNotFoundError):
            cause = "there is no such file or folder"
            cause += (
                ". Leave out the backslash before the closing quote" if '"' in str(path) else ""
            )
        elif isinstance(error, PermissionError):
            cause = f"you may not read it. If it is BOINC's: {data_directory.how_to_get_access()}"
        elif isinstance(error, OSError):
            cause = error.strerror or cause
        skipped = Skipped(
            str(path), error.line if isinstance(error, UnreadableError) else None, cause
        )
        (self.report.failed if named else self.report.skipped).append(skipped)

    def _mention(self, path: Path, problems: list[Problem]) -> None:
        shown = problems[: limits.PROBLEMS_PER_FILE]
        if more := len(problems) - len(shown):
            shown.append(Problem(f"{more:,} more lines could not be read"))
        self.report.problems += [Skipped(str(path), each.line, each.cause) for each in shown]

    def store(self, db: Connection, batch: Batch) -> None:
        staged = list(self._staged(db, batch))
        self.progress("Working out series, cards and concurrency")
        count = "SELECT (SELECT count(*) FROM job_log) + (SELECT count(*) FROM merged WHERE id < 0)"
        with database.transaction(db):
            before = one(db, count) if setting(db, "derived_with") else 0
            first_id = one(db, "SELECT coalesce(max(id) + 1, 0) FROM job_log")
            lines = sum(job_logs.insert(db, log) for log in staged)
            if batch.insert(db) or lines or not steps.is_current(db):
                steps.everything(db, first_id if lines else None)
            not_logged = (
                "WHERE NOT EXISTS (FROM merged m WHERE m.name = i.name AND id >= 0)"
                if staged
                else ""
            )
            seen = sum(log.tasks for log in staged) + one(
                db, f"SELECT count(DISTINCT coalesce(name, site_id)) FROM incoming i {not_logged}"
            )
            self.report.total_tasks = one(db, count)
            self.report.new_tasks = max(0, self.report.total_tasks - before)
            self.report.known_tasks = min(before, max(0, seen - self.report.new_tasks))
            self.report.advice += advice.after_import(
                db, [each.log for each in staged], self.report.files.keys()
            )

    def _staged(self, db: Connection, batch: Batch) -> Iterator[job_logs.Staged]:
        for number, (log, named) in enumerate(self._logs):
            self.progress(f"Loading {log.path.name}")
            try:
                staged = job_logs.stage(db, log, f"staged_{number}", batch.folder)
                if staged.problems and not staged.tasks:
                    first = staged.problems[0]
                    raise UnreadableError(f"nothing in it could be read: {first.cause}", first.line)
            except (UnreadableError, FileNotFoundError, PermissionError) as error:
                self.report.files["job log"] -= 1
                self._give_up(log.path, named, error)
            else:
                self._mention(log.path, staged.problems)
                yield staged


def _why_unknown(source: Source) -> str:
    if not source.head.strip():
        return "it is empty"
    if source.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        return "it is a workbook or an archive: save the sheet as CSV, or unpack the archive, and import that"
    if re.match(rb"\0?(?:[ -~]\0){10}", source.head):
        return (
            "it seems to be UTF-16 without the mark that says so: save it as UTF-8, and import that"
        )
    first_row = source.opening.strip().partition("\n")[0]
    if source.path.suffix.lower() in (".csv", ".tsv") or any(
        first_row.count(each) > 1 for each in ",;\t"
    ):
        return "no header row was found. A table needs a column such as 'elapsed', and one more such as 'version'"
    return (
        "it is not a kind of file that crunchbench reads (`crunchbench import --help` lists them)"
    )
