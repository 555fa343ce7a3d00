"""Convert a server's tables to observations, in DuckDB."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from ...advice import Action, advise
from ...data import gpus, names
from ...util.files import says_disk_full
from ...util.sql_files import sql_file
from .. import limits, values
from ..client.outcomes import outcome_of_exit
from ..observations import AppVersion, Bulk, Card, Computer, Observation, SourceName, Task
from ..site.tasks import MAX_CREDIT
from ..source import Scratch
from ..sql import Connection, column, file_literal, literal, one, put, rows
from . import schema, stderr_logs
from .tables import Table, TableError

# Joining ten million results to their workunits fails within the usual limit, and so do long logs.
_MEMORY_LIMIT = "3GB"

# Only World Community Grid's API has these. It lists the member's own results.
_OF_WCG = {"app_name": schema.TEXT, "host_name": schema.TEXT}
_GIVEN_BY = {
    "host": "result.host_name",
    "site_id": "result.id",
    "site_workunit": "result.workunitid",
    "workunit": "workunit.name",
    "seen_at": "result.mod_time",
    "app": "app.name result.app_name",
    "version": "app_version.version_num result.app_version_num",
    "plan_class": "app_version.plan_class",
    "flops_estimate": "workunit.rsc_fpops_est",
    "sent_at": "result.sent_time",
    "finished_by": "result.received_time",
    "cpu_s": "result.cpu_time",
    "validation": "result.validate_state",
    "credit": "result.granted_credit",
    "exit_code": "result.exit_status",
}
_VENDORS = {"cuda": "nvidia", "cal": "amd"}
_ABORT_CODES = tuple(code for code in range(-255, 256) if outcome_of_exit(code) == "aborted")
_FAULTS = {
    "CAST": "{column} is not a plain number or date",
    "MISSING COLUMNS": "the line has fewer cells than the header. Is the file cut short?",
    "TOO MANY COLUMNS": "the line has more cells than the header",
    "UNQUOTED VALUE": "a quote is not closed. Is the file cut short?",
    "LINE SIZE OVER MAXIMUM": "the line is too long",
}


@dataclass
class Converter:
    """Converts the tables of one project. Any fault in them raises TableError."""

    db: Connection
    tables: list[Table]
    project: str | None
    scratch: Scratch
    saved_at: float

    notes: list[str] = field(default_factory=list)

    def convert(self) -> dict[str, list[Observation | Bulk]]:
        """Return the observations, by the name of the table that gave them."""
        self._check()
        if self._columns("result") >= _OF_WCG.keys():
            self.project = self.project or "World Community Grid"
        elif not self.project:
            self.notes.append(
                "A server's tables don't name their project. " + advise(Action.NAME_SERVER) + "."
            )
            # Otherwise tasks may get a project from their names, and no longer match their hosts.
            self.project = names.UNKNOWN if self._parts("host") else None
        self.db.execute("SET preserve_insertion_order = false")  # so that memory stays flat
        # DuckDB can't count a file's rows, and would hold all the results in order to join them.
        self.db.execute("SET disabled_optimizers = 'join_order, build_side_probe_side'")
        self.db.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")
        self.db.execute("CREATE TEMP TABLE last_reports (id BIGINT, reported_at DOUBLE)")
        found = {"result": list(self._tasks())} if self._parts("result") else {}
        if self._parts("host"):
            found["host"] = list(self._hosts())
        elif self._parts("app_version"):
            self.notes.append(
                "There is no host table. For cards, import one, or the public host.gz."
            )
        return found

    def _parts(self, name: str) -> list[Table]:
        return [table for table in self.tables if table.name == name]

    def _columns(self, name: str) -> set[str]:
        return {column for table in self._parts(name) for column in table.columns}

    def _check(self) -> None:
        for table in self.tables:
            if complaint := schema.lacks(table.name, set(table.columns)):
                raise TableError(table.file, complaint)
        present, result = {table.name for table in self.tables}, self._columns("result")
        if present != {"host"} and (complaint := _lacking(present, result)):
            raise TableError((self._parts("result") or self.tables)[0].file, complaint)
        versions = self._columns("app_version")
        if versions and "version_num" not in versions and "app_version_num" not in result:
            complaint = "the app_version table has no column version_num"
            raise TableError(self._parts("app_version")[0].file, complaint)

    def _query(self, name: str) -> str:
        """Return a query for all of a table's wanted columns, with NULL for those that it lacks."""
        wanted = schema.WANTED[name] | (_OF_WCG if name == "result" else {})
        nothing = Table(name, {}, "range(0)", Path())
        selects = []
        for table in self._parts(name) or [nothing]:
            cells = {column: f"NULL::{kind}" for column, kind in wanted.items()} | table.columns
            if "plan_class" in table.columns:  # an empty cell is the CPU's plan class
                cells["plan_class"] = f"coalesce({cells['plan_class']}, '')"
            listed = ", ".join(f"{value} AS {column}" for column, value in cells.items())
            selects.append(f"SELECT {listed} FROM {table.rows}")
        return " UNION ALL ".join(selects)

    def _load(self, name: str) -> None:
        """Load a table that results refer to. Two exports of it may hold the same row."""
        once = "QUALIFY row_number() OVER (PARTITION BY id) = 1"
        query = f"FROM ({self._query(name)})"
        self._run(name, f"CREATE TEMP TABLE {name} AS {query}")
        if name != "host" and one(self.db, f"SELECT count(id) > count(DISTINCT id) FROM {name}"):
            self.db.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {name} {once}")

    def _run(self, name: str, statement: str, **parameters: object) -> int:
        """Run a statement that reads a table's files, and return its count of rows."""
        parts = self._parts(name)
        try:
            ((count,),) = self.db.execute(statement, parameters).fetchall()
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            if not parts or says_disk_full(cause.rpartition(": ")[2]):
                raise
            raise TableError(parts[0].file, cause.partition(": ")[2][:200]) from None
        if one(self.db, "FROM duckdb_tables() WHERE table_name = 'reject_errors'"):
            self._check_lines(parts)
        return int(count)

    def _check_lines(self, parts: list[Table]) -> None:
        query = """SELECT file_path, line, column_name, error_type FROM reject_errors
            JOIN reject_scans USING (scan_id, file_id) ORDER BY line, error_type DESC LIMIT 1"""
        for path, line, name, fault in rows(self.db, query):
            cause = _FAULTS.get(fault, "the line can't be read").format(column=name)
            for table in parts:
                if table.scanned == Path(path):
                    raise TableError(table.file, cause, line)
            raise TableError(parts[0].file, f"in the {parts[0].name} table, {cause}")

    def _tasks(self) -> Iterator[Observation | Bulk]:
        for name in ("workunit", "app_version", "app"):
            self._load(name)
        classes = column(self.db, "SELECT DISTINCT plan_class FROM app_version")
        resources = [(each, _resource_of(each)) for each in classes if each is not None]
        put(self.db, "class_resources", "plan_class VARCHAR, resource VARCHAR", resources)
        columns = self._columns("result")
        if "app_version_id" in columns and not resources:
            self._check_for_cpu_beside_gpu()
        query = sql_file(
            __file__,
            "tasks",
            source=literal(SourceName.SITE_LIST if "host_name" in columns else SourceName.SERVER),
            version_of_result=_version("app_version_num"),
            version_of_app=_version("version_num"),
            abort_codes=_ABORT_CODES,
            most_credit=MAX_CREDIT,
            limits=limits,
            names=names,
        )
        query = f"WITH result AS ({self._query('result')}) FROM ({query})"
        path, has_logs = self.scratch.new_path(), "stderr_out" in columns
        if has_logs:
            # Each thread holds a few copies of 2,048 rows, and a log may have 64 KB.
            self.db.execute("SET threads = 2")
            statement = _to_parquet(query, path, rows_at_once=2048)
        else:
            statement = _to_parquet(self._only_given(query, "stderr"), path)
        count = self._run("result", statement, project=self.project)
        self.db.execute("DROP TABLE workunit")
        if not count:
            return
        tasks = f"read_parquet({file_literal(path)}, file_row_number = true)"
        if "received_time" in columns:
            self.db.execute(
                f"""INSERT INTO last_reports
                SELECT site_host::BIGINT, max(finished_by) FROM {tasks} GROUP BY site_host"""
            )
        if has_logs:
            stderr_logs.group(self.db, tasks)
            yield from stderr_logs.kept(self.db, tasks)
            path, query = self.scratch.new_path(), stderr_logs.with_facts(self.db, tasks)
            self.db.execute(_to_parquet(self._only_given(query), path))
            if left := stderr_logs.count_unexamined(self.db):
                self.notes.append(
                    f"The logs differ too much to examine them all. {left:,} gave no card or error."
                )
        yield Bulk(Task, path, count, are_distinct=True)
        yield from self._app_titles()

    def _check_for_cpu_beside_gpu(self) -> None:
        """Without plan classes, a host's CPU version would be compared with its card's."""
        query = sql_file(__file__, "cpu_beside_gpu", result=self._query("result"))
        if self._run("result", query):
            raise TableError(
                self._parts("result")[0].file,
                "hosts ran quick and slow versions side by side, as on a card and a CPU. "
                "To tell them apart, add the app_version table, with plan_class",
            )

    def _only_given(self, tasks: str, *unwanted: str) -> str:
        """Drop the fields that the tables lack, so that they supersede no export that has them."""
        given = {f"{table.name}.{column}" for table in self.tables for column in table.columns}
        absent = [name for name, sources in _GIVEN_BY.items() if given.isdisjoint(sources.split())]
        return f"SELECT COLUMNS(lambda name: name NOT IN {[*absent, *unwanted]}) FROM ({tasks})"

    def _app_titles(self) -> Iterator[AppVersion]:
        """Tie each app's name to its title, which is what the project's site shows."""
        query = "SELECT name, user_friendly_name FROM app WHERE name != user_friendly_name"
        for name, title in rows(self.db, query):
            yield AppVersion(source=SourceName.SERVER, project=self.project, app=name, title=title)

    def _hosts(self) -> Iterator[Bulk]:
        self._load("host")
        self.db.execute(
            sql_file(__file__, "hosts", saved_at=self.saved_at, most_cards=limits.CARDS_PER_HOST)
        )
        vendors = [
            (maker, name, _vendor(maker, name), name and not gpus.names_only_a_maker(name))
            for maker, name in rows(self.db, "SELECT DISTINCT maker, name FROM best_cards")
        ]
        columns = "maker VARCHAR, name VARCHAR, vendor VARCHAR, is_model BOOLEAN"
        put(self.db, "card_vendors", columns, vendors)
        for kind, query in (Computer, "FROM computers"), (Card, sql_file(__file__, "cards")):
            path = self.scratch.new_path()
            origin = f"'{SourceName.SERVER}' AS source, ?::VARCHAR AS project"
            statement = _to_parquet(f"SELECT {origin}, * FROM ({query})", path)
            if count := one(self.db, statement, self.project):
                yield Bulk(kind, path, count, are_distinct=True)


def _lacking(present: set[str], result: set[str]) -> str | None:
    """Return the complaint, if the tables together can't say which app and version a task ran."""
    if "result" not in present:
        return "the result table is missing, empty or without its header row"
    if present == {"result"} and ("app_version_num" in result or "app_version_id" not in result):
        return None
    if "app_version" in present and result.isdisjoint({"app_version_id", "app_version_num"}):
        return "the result table has no column app_version_id"
    if "app_version_id" in result and "app_version" not in present:
        return "the app_version table is missing, which tells each result's version and plan class"
    if "appid" in result and "app" not in present:
        return "the app table is missing, which tells each result's app"
    return None


def _to_parquet(query: str, path: Path, rows_at_once: int = 122_880) -> str:
    """Return a statement that writes a scratch file, with little effort to make it small."""
    return f"""COPY ({query}) TO {literal(str(path))} (FORMAT parquet, write_bloom_filter false,
        dictionary_size_limit 256, row_group_size {rows_at_once})"""


def _version(number: str) -> str:
    """Return SQL for `values.version_from_number`."""
    minor = f"lpad(({number} % 100)::VARCHAR, 2, '0')"
    return f"CASE WHEN {number} > 0 THEN ({number} // 100)::VARCHAR || '.' || {minor} END"


def _resource_of(plan_class: str) -> str:
    """Return a plan class's resource. As for BOINC's scheduler, it is the CPU unless it says so."""
    resource = values.resource_of(plan_class)
    if resource == "gpu" or (not resource and re.search(r"(?i)hip|rocm|metal|sycl", plan_class)):
        return gpus.vendor_of(plan_class) or "gpu"
    return resource or "cpu"


def _vendor(maker: str | None, name: str | None) -> str:
    return _VENDORS.get(maker or "") or gpus.vendor_of(f"{maker} {name or ''}") or "gpu"
