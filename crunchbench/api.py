"""The Python API. Whatever a command does, a method of `Database` does.

Each method validates its arguments and calls a service. It imports what it needs when it is
called, so that `--help` is quick and `watch` stays small.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Unpack

from . import arguments as check
from .arguments import BenchOptions, CompareOptions, Duration, Filters, When
from .errors import ArgumentError, CrunchbenchError
from .util.lazy import LazyModule
from .util.progress import ProgressCallback
from .util.result import AnyPath, Result

if TYPE_CHECKING:
    import pandas

    from .collector.source import ImportOptions
    from .render import output
    from .results import public as results
    from .services import tune as tune_service
else:
    pandas = LazyModule("pandas")
    output = LazyModule("crunchbench.render.output")
    results = LazyModule("crunchbench.results.public")
    tune_service = LazyModule("crunchbench.services.tune")

# Results are defined below the layer that renders them, so they are handed it from here.
Result._renderer = output


class Database:
    """Your tasks. The file is held only while rows are read or written, so others can share it.

    Long work takes `progress`, a function that is given each progress message, and `cancel`, a
    threading.Event that another thread may set.
    """

    def __init__(self, path: AnyPath | None = None) -> None:
        if path is None or path == "":
            path = os.environ.get("CRUNCHBENCH_DB") or _default_path()
        self.path = check.path("The database", path)

    def __repr__(self) -> str:
        return f"Database({str(self.path)!r})"

    def revision(self, *, store: bool = False) -> str:
        """A text that changes whenever anything is stored or recorded.

        It opens no file, unless `store` asks that what was recorded be stored first.
        """
        from .collector.store import spool

        if check.flag("store", store) and spool.waiting(self.path):
            self.rows("SELECT 1")
        try:
            file = self.path.stat()
        except OSError:
            return f"none {spool.waiting(self.path)}"
        return f"{file.st_mtime_ns} {file.st_size} {spool.waiting(self.path)}"

    # Adding tasks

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
        replaces: int | None = None,
        copies: bool = False,
        list_repeats: bool = True,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.ImportReport:
        """Import files and folders; with none, this machine's BOINC data directory.

        `replaces` is the number of an import that this one supersedes. `copies` says that the
        files are temporary copies, as of uploads, so that nothing is remembered of their paths.
        Without `list_repeats`, an import that brings nothing new gets no number of its own.
        """
        from .collector.importing.importer import import_files

        options = _import_options(
            host, project, tz, task, date_order, decimal, columns, replaces, copies
        )
        sources = check.paths("the paths", paths)
        list_repeats = check.flag("list_repeats", list_repeats)
        report = import_files(self.path, sources, options, check.progress(progress, cancel))
        if not list_repeats:
            from .services.imports import hide_if_repeat

            hide_if_repeat(self.path, report)
        return report

    def import_frame(
        self,
        frame: pandas.DataFrame,
        *,
        host: str | None = None,
        project: str | None = None,
        tz: str | None = "UTC",
        date_order: str | None = None,
        replaces: int | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.ImportReport:
        """Import a frame with a row for each task, and the columns of a sheet or of `tasks`."""
        from .collector.importing.frames import import_frame

        if not isinstance(frame, pandas.DataFrame):
            raise check.refusal("frame", frame, "a pandas DataFrame")
        options = _import_options(
            host, project, tz, date_order=date_order, replaces=replaces, copies=True
        )
        return import_frame(self.path, frame, options, check.progress(progress, cancel))

    def fetch(
        self,
        url: str,
        *,
        details: bool = False,
        versions: bool = False,
        everything: bool = False,
        wingmen: bool = False,
        login: str | None = None,
        host: str | None = None,
        project: str | None = None,
        pause: float = 3.0,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.FetchReport:
        """Read a computer's tasks from a project's site. What came before a failure is kept.

        `login` is a cookie or an account key, and is by default taken from the environment.
        With mysql://USER@HOST/DB it reads a project's database, and `login` is the password.
        """
        from .collector.site.http import LONGEST_WAIT_S
        from .services.fetch import fetch

        return fetch(
            self.path,
            check.required_text("url", url),
            details=check.flag("details", details),
            versions=check.flag("versions", versions),
            everything=check.flag("everything", everything),
            wingmen=check.flag("wingmen", wingmen),
            login=check.text("login", login),
            host=check.text("host", host),
            project=check.text("project", project),
            pause=check.number("The pause", pause, 0, LONGEST_WAIT_S, " seconds"),
            progress=check.progress(progress, cancel),
        )

    def probe(
        self,
        *,
        host: str | None = None,
        seconds: float = 0,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.ProbeReport:
        """Record this computer's cards, after waiting up to `seconds` for idle ones to be busy."""
        from .services.probe import probe

        return probe(self.path, check.text("host", host), seconds, check.progress(progress, cancel))

    def watch(
        self,
        clients: Sequence[str] = (),
        *,
        data_dirs: Sequence[AnyPath] = (),
        hosts: Sequence[str] = (),
        password_files: Sequence[AnyPath] = (),
        interval: float = 2.0,
        duration: Duration | None = None,
        remember: bool = True,
        wait: bool = False,
        ask_password: Callable[[str], str] | None = None,
        status: Callable[[list[str]], object] | None = None,
        seen: Callable[[list[results.Watched]], object] | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.WatchReport:
        """Record running clients' tasks until `duration` is over, `cancel` is set or Ctrl-C comes.

        With no `clients` it follows the remembered ones, and this computer's. The lists pair with
        `clients` in order. With `wait` it goes on even if none answers at the start. About once a
        second, `status` gets a line for each client and card, and `seen` each client's counts.
        """
        from .services import watch

        check.callback("ask_password", ask_password)
        check.callback("status", status)
        options = watch.ClientOptions.checked(clients, data_dirs, hosts, password_files)
        reporter = check.progress(progress, cancel)
        return watch.watch(
            self.path,
            options,
            interval,
            duration,
            ask_password,
            status,
            reporter,
            remember=remember,
            wait=wait,
            seen=seen,
        )

    def clients(self) -> results.Clients:
        """The BOINC clients that a bare `watch` follows."""
        from .services import watch

        return watch.clients(self.path)

    def add_client(
        self,
        address: str,
        *,
        host: str | None = None,
        password: str | None = None,
        password_file: AnyPath | None = None,
    ) -> results.Client:
        """Check that a client answers, and remember it. A password goes to the system's keyring."""
        from .services import watch

        return watch.add_client(
            self.path,
            check.required_text("address", address),
            check.text("host", host),
            password,
            check.optional_path("password_file", password_file),
        )

    def remove_client(self, address: str) -> None:
        """Stop following a client, and forget its password. Its tasks stay."""
        from .services import watch

        watch.remove_client(self.path, check.required_text("address", address))

    def programs(
        self, *, keep: bool | None = None, limit: str | None = None
    ) -> results.KeptPrograms:
        """List the copies of GPU programs that are kept for `bench`.

        `limit`, such as "2GB", sets their disk limit. `keep=False` deletes them and keeps no more.
        """
        from .services.programs import programs

        return programs(self.path, keep, limit)

    # Notes and hosts

    def note(
        self,
        facts: Mapping[str, object],
        *,
        before: Mapping[str, object] | None = None,
        **filters: Unpack[Filters],
    ) -> results.Note:
        """State facts, such as {"version": "1.52"}, of the tasks that ran wholly in a period.

        `before` is what held until then, since the previous note of its keys.
        """
        from .services import note

        return note.add(self.path, facts, before, check.filters(filters))

    def notes(self) -> results.Notes:
        """List the notes."""
        from .collector.store import database, notes
        from .results.records import Notes

        with database.reading(self.path) as db:
            return Notes(notes.listed(db))

    def remove_note(self, number: int) -> None:
        """Remove the note with this number."""
        from .collector.store import database, notes

        number = check.whole("A note's number", number)
        with database.writing(self.path) as db:
            notes.remove(db, number)

    def hosts(self) -> results.Hosts:
        """List the computers."""
        from .collector.store import computer_upgrade, database, hosts
        from .results.records import Hosts

        with database.reading(self.path) as db:
            return Hosts(hosts.listed(db), hosts.merges(db), computer_upgrade.splits(db))

    def rename_host(
        self, old: str, new: str, *, confirm: Callable[[results.Merge], bool] | None = None
    ) -> None:
        """Rename a host. If `new` is another host's name, the two are merged.

        `confirm` is shown such a merge, and says whether to go on.
        """
        from .services import hosts

        check.callback("confirm", confirm)
        old, new = check.required_text("old", old), check.required_text("new", new)
        hosts.rename_host(self.path, old, new, confirm)

    def unmerge_host(self, name: str) -> results.Merge:
        """Undo the merge of the host that had this name, or else the last merge into it."""
        from .collector.store import database, hosts

        name = check.required_text("name", name)
        with database.writing(self.path) as db:
            return hosts.unmerge(db, name)

    # Undoing

    def imports(self) -> results.Imports:
        """Every import, oldest first. A day of watching is one, and so is a fetch."""
        from .collector.store import database, imports
        from .results.records import Imports

        with database.reading(self.path) as db:
            return Imports(imports.listed(db))

    def undo_import(
        self, number: int, *, confirm: Callable[[results.Removal], bool] | None = None
    ) -> results.Removal:
        """Leave the database as if that import had never been made.

        `confirm` is shown what would go, and says whether to go on.
        """
        from .services import imports

        check.callback("confirm", confirm)
        return imports.undo_import(self.path, check.whole("An import's number", number), confirm)

    def restore_import(self, number: int) -> int:
        """Restore what later imports superseded of this one. Return the change in tasks."""
        from .collector.store import database, revisions

        number = check.whole("An import's number", number)
        with database.writing(self.path) as db:
            return revisions.restore(db, number)

    def supersede_import(self, number: int, *, by: int, file: str | None = None) -> int:
        """Have a later import supersede this one, or its `file`. Return the change in tasks."""
        from .collector.store import database, revisions

        number, by = check.whole("An import's number", number), check.whole("by", by)
        with database.writing(self.path) as db:
            return revisions.supersede(db, number, by, check.text("file", file))

    def forget_host(
        self, name: str, *, confirm: Callable[[results.Removal], bool] | None = None
    ) -> results.Removal:
        """Remove a computer, with its tasks, cards, readings and notes, and stop recording it."""
        from .services import hosts

        check.callback("confirm", confirm)
        return hosts.forget_host(self.path, check.required_text("name", name), confirm)

    def has_forgotten_this_computer(self) -> bool:
        """Whether it was forgotten, and its client has not been added again."""
        from .collector.watch.client_list import ClientList

        return ClientList(self.path).has_stopped_local()

    # Questions

    def compare(
        self,
        by: str = "version",
        *,
        split: When | None = None,
        pool: str | Sequence[str] | None = None,
        baseline: str | None = None,
        margin: float = 0.02,
        all_tasks: bool = False,
        rank: str | None = None,
        **filters: Unpack[Filters],
    ) -> results.Comparisons:
        """A verdict for each setup and pair.

        `by` is version, gpu, pcie, concurrency, driver, host or a noted key. `margin` is the
        change that counts as none, as a fraction. `rank` orders the cards of by="gpu": it is work,
        kwh or price.
        """
        from .services import compare

        checked = check.filters(filters)
        split_at = check.moment("split", split, filters.get("tz"))
        question = compare.question(by, split_at, pool, baseline, margin, all_tasks, rank)
        return compare.compare(self.path, checked, question)

    def status(self, *, at: When | None = None, **filters: Unpack[Filters]) -> results.Status:
        """Is anything wrong? Each card against its own record, worst first, now or `at` a date."""
        from .services import status

        moment = check.moment("at", at, filters.get("tz"))
        return status.status(self.path, check.filters(filters), moment)

    def costs(
        self, *, price: float | str | None = None, **filters: Unpack[Filters]
    ) -> results.Costs:
        """Credit, energy and cost, for each card and app. The `price` of a kWh is remembered."""
        from .services import costs

        return costs.costs(self.path, check.filters(filters), price, check.zone(filters.get("tz")))

    def projects(self, **filters: Unpack[Filters]) -> results.Projects:
        """Hours, credit and cost, for each project and host, at the remembered price."""
        from .services import projects

        return projects.projects(self.path, check.filters(filters), check.zone(filters.get("tz")))

    def running(self, **filters: Unpack[Filters]) -> results.Running:
        """The tasks in hand on the computers that `watch` or the app is recording now."""
        from .services import running

        return running.running(self.path, check.filters(filters))

    def summary(self, **filters: Unpack[Filters]) -> results.Summary:
        """Times, work a day and failures for every setup."""
        from .services import summary

        return summary.summary(self.path, check.filters(filters))

    def timeline(self, **filters: Unpack[Filters]) -> results.Timeline:
        """The moments at which a card's speed stepped."""
        from .services import timeline

        return timeline.timeline(self.path, check.filters(filters))

    def explain(
        self,
        *paths: AnyPath,
        task: str | None = None,
        unread: Callable[[results.Skipped], object] | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **filters: Unpack[Filters],
    ) -> results.Findings:
        """Findings in these files and folders, which are not stored, or else in the database.

        A named file that can't be read is an error, unless `unread` is given: it is called instead.
        `task` names one stored task, and gives only its own findings.
        """
        from .services import explain

        check.callback("unread", unread)
        checked, reporter = check.filters(filters), check.progress(progress, cancel)
        if (name := check.text("task", task)) is not None:
            if paths:
                raise ArgumentError(
                    "A task is looked for in the database, so name no file with it."
                )
            return explain.one_task(self.path, checked, name)
        if not paths:
            return explain.stored_tasks(self.path, checked, reporter)
        sources = check.paths("the paths", paths)
        return explain.files(sources, checked, check.zone(filters.get("tz")), unread, reporter)

    # Exports and queries

    def report(
        self,
        path: AnyPath,
        *,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **options: Unpack[CompareOptions],
    ) -> None:
        """Write every answer as one self-contained HTML page.

        It takes all that `compare` takes, and then opens with that comparison.
        """
        from .services import report

        file, reporter = self._output(path), check.progress(progress, cancel)
        filters: Any = {
            key: each for key, each in options.items() if key in Filters.__annotations__
        }
        asked = self.compare(**options) if options.keys() - {*filters, "rank"} else None
        report.write(self.path, check.filters(filters), file, reporter, options.get("rank"), asked)

    def export(self, path: AnyPath, *, share: bool = False, **filters: Unpack[Filters]) -> int:
        """Write tasks to CSV or Parquet, and count them. `share` makes them fit to post."""
        from .analysis.export.files import export
        from .collector.sql import setting
        from .services.selection import selected

        file, share = self._output(path), check.flag("share", share)
        with selected(self.path, check.filters(filters)) as (db, selection):
            return export(db, selection, file, setting(db, "pseudonym_salt") if share else None)

    def tasks(self, **filters: Unpack[Filters]) -> pandas.DataFrame:
        """Return one row for each task. Times are timezone-aware, in UTC."""
        from .services import sql

        return sql.tasks(self.path, check.filters(filters))

    def gpus(self) -> pandas.DataFrame:
        """Return the gpus view."""
        from .services import sql

        return sql.gpus(self.path)

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> pandas.DataFrame:
        """Run a query, read-only."""
        from .services.sql import queried

        with queried(self.path, query, parameters) as result:
            return result.df()

    def query(self, query: str, parameters: Sequence[object] | None = None) -> results.Rows:
        """Like `sql`, but as a result that renders as the command does."""
        from .results.records import Rows

        return Rows(*self.rows(query, parameters))

    def rows(
        self, query: str, parameters: Sequence[object] | None = None, **filters: Unpack[Filters]
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Like `sql`, but as column names and plain tuples, without loading pandas.

        If any filter is given, even as None, the view `chosen` has the tasks that they select.
        """
        from .services.sql import queried

        checked = check.filters(filters) if filters else None
        with queried(self.path, query, parameters, checked) as result:
            return [column[0] for column in result.description or ()], result.fetchall()

    # Tuning the number of tasks per GPU

    def tune(
        self,
        app: str,
        settings: Sequence[int] = (1, 2, 3),
        *,
        project: str | None = None,
        budget: Duration | None = None,
        apply: bool = False,
        seed: int | None = None,
        data_dir: AnyPath | None = None,
        client: str | None = None,
        password_file: AnyPath | None = None,
        confirm: Callable[[results.Plan], bool] | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.Experiment:
        """Try these numbers of tasks a GPU on the running client, and put its set-up back.

        `confirm` is shown the plan, and says whether to start. If the experiment is cancelled or
        breaks off, the result holds what was measured, and `trouble` says why.
        """
        check.callback("confirm", confirm)
        request = tune_service.request(app, settings, project, budget, seed, apply)
        return self._tuner(data_dir, client, password_file, progress, cancel).run(request, confirm)

    def bench(
        self,
        *,
        confirm: Callable[[results.BenchPlan], bool] | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
        **options: Unpack[BenchOptions],
    ) -> results.Benchmark:
        """Run versions of a BOINC app, or any programs, on the same input, and compare them.

        `confirm` is shown the plan, and says whether to start. If the benchmark is cancelled or
        breaks off, the result is from the finished rounds, and `stopped` says why.
        """
        from .services.bench import bench

        check.callback("confirm", confirm)
        return bench(self.path, options, confirm, check.progress(progress, cancel))

    def plan_bench(self, **options: Unpack[BenchOptions]) -> results.BenchPlan:
        """What `bench` would run, and for how long. Nothing is run or changed."""
        from .services.bench import request

        return request(self.path, options).plan

    def plan_tune(
        self,
        app: str,
        settings: Sequence[int] = (1, 2, 3),
        *,
        project: str | None = None,
        budget: Duration | None = None,
        apply: bool = False,
        data_dir: AnyPath | None = None,
        client: str | None = None,
        password_file: AnyPath | None = None,
    ) -> results.Plan:
        """What `tune` would do. Nothing is changed."""
        request = tune_service.request(app, settings, project, budget, None, apply)
        return self._tuner(data_dir, client, password_file).plan(request)

    def resume_tune(
        self,
        *,
        budget: Duration | None = None,
        apply: bool = False,
        data_dir: AnyPath | None = None,
        client: str | None = None,
        password_file: AnyPath | None = None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> results.Experiment:
        """Go on with an experiment that a crash left unfinished."""
        tuner = self._tuner(data_dir, client, password_file, progress, cancel)
        return tuner.resume(check.budget(budget), check.flag("apply", apply))

    def restore_tune(
        self,
        *,
        data_dir: AnyPath | None = None,
        client: str | None = None,
        password_file: AnyPath | None = None,
    ) -> str:
        """Put back the set-up from before an unfinished experiment, and say what was done."""
        return self._tuner(data_dir, client, password_file).restore()

    def unfinished_tune(self) -> str | None:
        """A warning, if a crash may have left BOINC at a setting that its user did not choose."""
        from .collector.tune.journal import reminder

        return reminder(self.path)

    def _tuner(
        self,
        data_dir: AnyPath | None,
        client: str | None,
        password_file: AnyPath | None,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> tune_service.Tuner:
        return tune_service.Tuner(
            self.path,
            check.optional_path("data_dir", data_dir),
            check.text("client", client),
            check.optional_path("password_file", password_file),
            check.progress(progress, cancel),
        )

    def _output(self, path: AnyPath) -> Path:
        file = check.path("path", path)
        if file.resolve() == self.path.resolve():
            raise CrunchbenchError(f"{path} is the database itself. Name another file.")
        return file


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


def _default_path() -> Path:
    from platformdirs import user_data_path

    return user_data_path("crunchbench", appauthor=False) / "crunchbench.duckdb"


def _import_options(
    host: object,
    project: object,
    tz: object,
    task: object = None,
    date_order: object = None,
    decimal: object = None,
    columns: object = (),
    replaces: object = None,
    copies: object = False,
) -> ImportOptions:
    from .collector.source import ImportOptions

    if isinstance(columns, str) and columns:
        raise ArgumentError("columns must be a list of names, such as ['timestamp', 'power.draw'].")
    return ImportOptions(
        host=check.text("host", host),
        project=check.text("project", project),
        zone=check.zone(tz),
        task=check.text("task", task),
        date_order=check.one_of("date_order", date_order, ("dmy", "mdy")),
        decimal=check.one_of("decimal", decimal, (".", ",")),
        columns=tuple(check.texts("columns", columns or ())),
        replaces=None if replaces is None else check.whole("replaces", replaces),
        are_copies=check.flag("copies", copies),
    )
