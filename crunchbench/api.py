"""The Python API. The commands are a thin skin over it. Heavy libraries load when first needed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from .errors import CrunchbenchError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from pandas import DataFrame

    from .analysis.cohorts.selection import Selection
    from .analysis.compare.results import Comparisons
    from .analysis.explain import Findings
    from .analysis.summary.setups import Summary
    from .analysis.timeline.results import Timeline
    from .collector.importing.importer import ImportReport, Skipped
    from .collector.store.notes import Note

AnyPath = str | os.PathLike[str]
When = str | date


class Filters(TypedDict, total=False):
    """Which tasks a question is about. Dates without a zone are in `tz`, else in this machine's."""

    host: str | None
    project: str | None
    app: str | None
    gpu: str | None
    since: When | None
    until: When | None
    tz: str | None


class Database:
    """Your tasks. The file is opened for each call and closed again, so other programs can share it."""

    def __init__(self, path: AnyPath | None = None) -> None:
        if not (path := path or os.environ.get("CRUNCHBENCH_DB")):
            from platformdirs import user_data_path

            path = user_data_path("crunchbench", appauthor=False) / "crunchbench.duckdb"
        self.path = _path(path)

    def __repr__(self) -> str:
        return f"Database({str(self.path)!r})"

    def import_files(
        self,
        *paths: AnyPath,
        host: str | None = None,
        project: str | None = None,
        tz: str | None = None,
        task: str | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        columns: Sequence[str] = (),
        progress: Callable[[str], None] | None = None,
    ) -> ImportReport:
        """Import files and folders; with none, this machine's BOINC data directory."""
        from .collector.dates import zone_named
        from .collector.importing.importer import Importer
        from .collector.source import ImportOptions

        if date_order not in (None, "dmy", "mdy") or decimal not in (None, ".", ","):
            raise CrunchbenchError("date_order is 'dmy' or 'mdy', and decimal is '.' or ','.")
        options = ImportOptions(
            host, project, zone_named(tz) if tz else None, task, date_order, decimal, tuple(columns)
        )
        return Importer(options, progress or _quiet).run(self.path, map(_path, paths))

    def note(self, facts: Mapping[str, object], **filters: Unpack[Filters]) -> Note:
        """State facts, such as {"version": "1.52"}, for the tasks that ran wholly from `since` to `until`."""
        from .collector.store import notes
        from .collector.store.database import writing

        since, until = _period(filters)
        scope = {
            "host": filters.get("host"),
            "project": filters.get("project"),
            "app": filters.get("app"),
            "gpu": filters.get("gpu"),
        }
        with writing(self.path) as db:
            return notes.add(db, facts, since, until, scope)

    def notes(self) -> list[Note]:
        from .collector.store import notes

        with self._reading() as db:
            return notes.listed(db)

    def remove_note(self, number: int) -> None:
        from .collector.store import notes
        from .collector.store.database import writing

        with writing(self.path) as db:
            notes.remove(db, number)

    def rename_host(self, old: str, new: str) -> None:
        """Rename a host. If `new` is another host's name, the two become one."""
        from .collector.store import hosts
        from .collector.store.database import writing

        with writing(self.path) as db:
            hosts.rename(db, old, new)

    def compare(
        self,
        by: str = "version",
        *,
        split: When | None = None,
        pool: str | None = None,
        baseline: str | None = None,
        margin: float = 0.02,
        all_tasks: bool = False,
        **filters: Unpack[Filters],
    ) -> Comparisons:
        """A verdict for each setup and pair. `by` is version, gpu, pcie, concurrency, driver, host or a noted key."""
        from .analysis.compare.answering import compare
        from .analysis.compare.results import Question
        from .analysis.render.verdicts import worded

        moment = _moment(split, filters.get("tz"))
        question = Question(by.lower(), moment, pool, baseline, margin, all_tasks)
        with self._selected(filters) as (db, selection):
            return worded(compare(db, selection, question))

    def summary(self, **filters: Unpack[Filters]) -> Summary:
        from .analysis.summary.setups import summarise

        with self._selected(filters) as (db, selection):
            return summarise(db, selection)

    def timeline(self, **filters: Unpack[Filters]) -> Timeline:
        """The moments at which a card's speed stepped."""
        from .analysis.render.steps import worded
        from .analysis.timeline.tracing import timeline

        with self._selected(filters) as (db, selection):
            return worded(timeline(db, selection))

    def explain(
        self,
        *paths: AnyPath,
        unread: Callable[[Skipped], None] | None = None,
        progress: Callable[[str], None] | None = None,
        **filters: Unpack[Filters],
    ) -> Findings:
        """Findings in these files and folders, which are not stored, or else in the database.

        A named file that can't be read is an error, unless `unread` is given to be told of it.
        """
        from tempfile import TemporaryDirectory

        from .analysis.explain import explain
        from .collector.dates import zone_named
        from .collector.importing.importer import Importer
        from .collector.importing.origins import Origins
        from .collector.source import ImportOptions

        if not paths:
            with self._selected(filters) as (db, selection):
                return explain(db, selection)
        zone, origins = filters.get("tz"), Origins()
        importer = Importer(
            ImportOptions(zone=zone_named(zone) if zone else None),
            progress or _quiet,
            fallback="stderr",
            origins=origins,
        )
        with TemporaryDirectory(prefix="crunchbench-") as folder:
            scratch = Database(Path(folder, "scratch.duckdb"))
            report = importer.run(scratch.path, map(_path, paths))
            if report.failed and not (unread and any(report.files.values())):
                raise CrunchbenchError("; ".join(map(str, report.failed)))
            if unread:
                for file in report.failed:
                    unread(file)
            with scratch._selected(filters) as (db, selection):
                result = explain(db, selection, origins.locate)
        result.notes.extend(
            f"Not read: {skipped}" for skipped in (report.skipped + report.problems)[:10]
        )
        return result

    def report(
        self,
        path: AnyPath,
        *,
        progress: Callable[[str], None] | None = None,
        **filters: Unpack[Filters],
    ) -> None:
        """Write everything as one self-contained HTML page."""
        from .analysis.render.report import report

        with self._selected(filters) as (db, selection):
            page = report(db, selection, progress or _quiet)
        try:
            self._output(path).write_text(page, encoding="utf-8")
        except OSError as error:
            raise CrunchbenchError(
                f"Can't write {path}: {error.strerror}. Name a file in a folder that exists."
            ) from None

    def export(self, path: AnyPath, *, share: bool = False, **filters: Unpack[Filters]) -> int:
        """Write tasks to CSV or Parquet, and return how many. With `share`, make them fit to post in public."""
        from .analysis.export.writing import export
        from .collector.sql import setting

        with self._selected(filters) as (db, selection):
            return export(
                db, selection, self._output(path), setting(db, "pseudonym_salt") if share else None
            )

    def tasks(self, **filters: Unpack[Filters]) -> DataFrame:
        """One row a task. Times are UTC."""
        with self._selected(filters) as (db, selection):
            where, parameters = selection.where(db)
            return db.execute(
                f"FROM tasks WHERE {where} ORDER BY finished_at, project, name", parameters
            ).df()

    def gpus(self) -> DataFrame:
        return self.sql("FROM gpus")

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> DataFrame:
        """Run a query, read-only."""
        with self._queried(query, parameters) as result:
            return result.df()

    def rows(
        self, query: str, parameters: Sequence[object] | None = None
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Like `sql`, but as column names and plain tuples, without loading pandas."""
        with self._queried(query, parameters) as result:
            return [column[0] for column in result.description or ()], result.fetchall()

    def _output(self, path: AnyPath) -> Path:
        if (output := _path(path)).resolve() == self.path.resolve():
            raise CrunchbenchError(f"{path} is the database itself. Name another file.")
        return output

    @contextmanager
    def _reading(self) -> Iterator[DuckDBPyConnection]:
        from .collector.store.database import reading

        with reading(self.path) as db:
            yield db

    @contextmanager
    def _queried(
        self, query: str, parameters: Sequence[object] | None
    ) -> Iterator[DuckDBPyConnection]:
        import duckdb

        if not query.strip(" ;\n"):
            raise CrunchbenchError('The query is empty. Try: crunchbench sql "FROM tasks LIMIT 5"')
        with self._reading() as db:
            try:
                yield db.execute(query, parameters)
            except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
                cause = str(error).partition("\n\nLINE")[0]
                raise CrunchbenchError(
                    f"{cause} (Queries only read. DESCRIBE tasks lists the columns.)"
                ) from None

    @contextmanager
    def _selected(self, filters: Filters) -> Iterator[tuple[DuckDBPyConnection, Selection]]:
        from .analysis.cohorts.selection import Selection
        from .collector.derive.views.noted import matching_names

        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"unknown filter {min(unknown)!r}")
        words = {
            "host": filters.get("host"),
            "project": filters.get("project"),
            "app": filters.get("app"),
        }
        times = _period(filters)
        with self._reading() as db:
            hosts, projects, apps = (
                matching_names(db, kind, word) if word else None for kind, word in words.items()
            )
            yield db, Selection(hosts, projects, apps, filters.get("gpu"), *times)


def example() -> Database:
    """A scratch database that holds a simulated farm. It is deleted when Python exits."""
    import atexit
    import shutil
    import tempfile

    from .data.example import write_farm

    folder = Path(tempfile.mkdtemp(prefix="crunchbench-example-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    db = Database(folder / "example.duckdb")
    write_farm(folder / "farm")
    db.import_files(folder / "farm", tz="UTC")
    return db


def _path(path: AnyPath) -> Path:
    return Path(os.path.expanduser(path))


def _quiet(_: str) -> None:
    pass


def _moment(when: When | None, tz: str | None) -> datetime | None:
    from .collector.dates import typed_moment

    return (
        None
        if when is None
        else typed_moment(when if isinstance(when, str) else when.isoformat(), tz)
    )


def _period(filters: Filters) -> list[float | None]:
    ends = (_moment(end, filters.get("tz")) for end in (filters.get("since"), filters.get("until")))
    return [end.timestamp() if end else None for end in ends]
