"""Read each host's last weeks of tasks for `status`, as numeric columns."""

import math
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...data import names
from ...data.factors import FACTORS, Held
from ...data.times import DAY
from ...util.arrays import Floats, known_values
from ...util.sql_files import sql_file
from ..cohorts.by_host import by_host, other_than
from ..cohorts.selection import Connection, Row, Selection, records, records_by_host
from ..cohorts.timings import TaskOutcome, Timings, constant
from ..stats.thresholds import TASKS_BESIDE_A_RECORD

# Six of each weekday show a computer's schedule. Tasks that take days need a longer record.
_RECORD_S, _LEAST_TASKS, _LONGEST_RECORD_S = 42 * DAY, 200, 365 * DAY

# Other people's shared tasks and a cluster's batch jobs are no part of the farm.
_IS_OURS = "NOT is_shared AND scheduler IS NULL"
_IS_ENDED = "coalesce(outcome NOT IN ('unfinished', 'aborted'), true)"
_CONDITIONS = {"is_ours": _IS_OURS, "is_ended": _IS_ENDED}

_SOURCES = """SELECT source, host, project, app, resource, gpu, gpu_index, pci_address,
    count(*) AS tasks FROM recent GROUP BY ALL ORDER BY source"""
_APP_TITLES = """SELECT app, min(title) FROM app_versions WHERE title != ''
    GROUP BY app HAVING count(DISTINCT project) = 1 OR count(DISTINCT title) = 1"""
_CARDS = """SELECT host, name, vendor, gpu_index, pci_address, in_use,
        CASE WHEN epoch(until) <= $latest THEN until END AS until
    FROM gpus WHERE coalesce(epoch(since) <= $latest, true)"""

_SETTING_COLUMNS = ", ".join(
    column for row in FACTORS.values() if row.held is Held.IF_KNOWN for column in row.columns
)
_SETTINGS = f"CASE WHEN concat({_SETTING_COLUMNS}) != '' THEN hash({_SETTING_COLUMNS}) >> 12 END"

_AS_READ = ("pending", "late", "version", "labels", "settings", "driver", "lanes")


@dataclass(frozen=True)
class TaskColumns:
    """Tasks in the order in which they ended. Names are hashes, and NaN is unknown."""

    timings: Timings
    app: Floats  # its place in the host's `apps`
    pending: Floats
    late: Floats  # 1 where it came too late to be validated
    version: Floats
    labels: Floats
    settings: Floats  # the factors that are held equal only where known, such as a power limit
    driver: Floats
    lanes: Floats
    source: Floats  # its place in the host's `sources`

    def __len__(self) -> int:
        return len(self.timings)

    def __getitem__(self, part: slice | NDArray[np.generic]) -> "TaskColumns":
        return TaskColumns(*(getattr(self, column.name)[part] for column in fields(self)))

    @property
    def at(self) -> Floats:
        """When each task ended."""
        return self.timings.at

    def has_changed(self, fact: Floats, place: int) -> bool:
        """Whether a column's value just after the task at `place` differs from that just before."""
        near = TASKS_BESIDE_A_RECORD
        before, after = known_values(fact[:place][-near:]), known_values(fact[place:][:near])
        return bool(len(before) and len(after) and before[0] != after[-1])


@dataclass(frozen=True)
class ClientSigns:
    """The columns of signs.sql."""

    seen_at: float | None = None
    gpu_missing_at: float | None = None
    unreachable_at: float | None = None
    paused_at: list[float] | None = None


@dataclass(frozen=True)
class HostRecord:
    """One host's recent tasks and hardware."""

    name: str
    tasks: TaskColumns
    sources: list[Row]  # each app on each card, as its tasks name them
    apps: list[str]
    cards: list[Row]  # of the gpus view
    last_task_at: float  # whether or not the filters choose that task
    last_abort_at: float | None
    signs: ClientSigns


@dataclass(frozen=True)
class StatusRecords:
    """Everything that `status` reads."""

    hosts: list[HostRecord]
    last_news: float | None  # the newest task of any host, chosen or not
    app_titles: dict[str, str]

    @classmethod
    def read(cls, db: Connection, selection: Selection, latest: float) -> "StatusRecords":
        """Read the selected tasks, leaving out all that happened after `latest`."""
        where, parameters = selection.where(db)
        until = {"latest": latest}
        # Without the time of asking in the queries, what they gave can be used again.
        newest = _newest(db, where, parameters | {"latest": math.inf})
        has_later_tasks = any(row["last"] > latest for row in newest)
        parameters |= until if has_later_tasks else {"latest": math.inf}
        if has_later_tasks:
            newest = _newest(db, where, parameters)
        newest = [row for row in newest if row["of_any_task"] is not None]
        last_task_at = {row["host"]: row["of_any_task"] for row in newest}
        last_abort_at = {row["host"]: row["of_an_aborted_task"] for row in newest}
        starts = {row["host"]: _start_of_record(row["ends"]) for row in newest if row["ends"]}
        read = partial(_recent, db, where, parameters, starts)
        recent = by_host(db, (where, parameters), read, starts)
        signs = {
            host: ClientSigns(*times)
            for host, *times in db.execute(sql_file(__file__, "signs"), until).fetchall()
        }
        cards = records(db, _CARDS, until)
        hosts = [
            HostRecord(
                name,
                tasks,
                sources,
                apps,
                [card for card in cards if card["host"] == name],
                last_task_at[name],
                last_abort_at[name],
                signs.get(name, ClientSigns()),
            )
            for name, (tasks, sources, apps) in recent.items()
        ]
        return cls(hosts, max(last_task_at.values(), default=None), app_titles(db))


def app_titles(db: Connection) -> dict[str, str]:
    """Map each app to its title in BOINC, unless two projects give that name different titles."""
    return dict(db.execute(_APP_TITLES).fetchall())


def _newest(db: Connection, where: str, parameters: Row) -> list[Row]:
    query = sql_file(__file__, "newest", least_tasks=_LEAST_TASKS, where=where, **_CONDITIONS)
    return records_by_host(db, query, parameters)


def _recent(
    db: Connection, where: str, parameters: Row, starts: dict[str, float], left_out: list[str]
) -> dict[str, tuple[TaskColumns, list[Row], list[str]]]:
    windows = [{"host": host, "since": at} for host, at in starts.items() if host not in left_out]
    if not windows:
        return {}
    query = sql_file(
        __file__,
        "recent",
        TaskOutcome=TaskOutcome,
        names=names,
        settings=_SETTINGS,
        where=f"{where} AND {other_than(left_out)}",
        **_CONDITIONS,
    )
    db.execute(query, parameters | {"windows": windows, "earliest": min(starts.values())})
    found = _tasks_by_host(db)
    db.execute("DROP TABLE recent")
    return found


def _start_of_record(newest_ends: list[float]) -> float:
    last = max(newest_ends)
    return max(last - _LONGEST_RECORD_S, min(last - _RECORD_S, min(newest_ends)))


def _tasks_by_host(db: Connection) -> dict[str, tuple[TaskColumns, list[Row], list[str]]]:
    sources = records(db, _SOURCES)
    of_host = defaultdict(list)
    for row in sources:
        of_host[row["host"]].append(row)
    columns = _columns(db)
    hashes = np.array([row["source"] for row in sources], dtype=np.float64)
    hosts = sorted(of_host)
    host_of = np.array([hosts.index(row["host"]) for row in sources], dtype=np.int64)
    host = host_of[np.searchsorted(hashes, columns["source"])]
    by_host_alone = np.argsort(host, kind="stable")
    edges = np.searchsorted(host[by_host_alone], np.arange(len(hosts) + 1))

    found = {}
    for name, first, end in zip(hosts, edges, edges[1:], strict=False):
        own = by_host_alone[first:end]
        # A hash breaks ties, so that tasks with one date are in an order that hides no trend.
        own = own[np.lexsort((columns["tie"][own], columns["at"][own]))]
        found[name] = _one_host({key: each[own] for key, each in columns.items()}, of_host[name])
    return found


def _columns(db: Connection) -> dict[str, Floats]:
    wanted = [column.name for column in (*fields(Timings), *fields(TaskColumns))]
    stored = {row[0] for row in db.execute("DESCRIBE recent").fetchall()} - {"app"}
    read = [name for name in (*wanted, "tie", "outcome_code") if name in stored]
    numbers = ", ".join(f"""coalesce("{name}"::DOUBLE, 'nan') AS "{name}" """ for name in read)
    fetched = db.execute(f"SELECT {numbers} FROM recent").fetchnumpy()
    return {name: np.asarray(values) for name, values in fetched.items()}


def _one_host(
    columns: dict[str, Floats], sources: list[Row]
) -> tuple[TaskColumns, list[Row], list[str]]:
    hashes = np.array([row["source"] for row in sources], dtype=np.float64)
    source = np.searchsorted(hashes, columns["source"])
    apps = list(dict.fromkeys((row["project"], row["app"]) for row in sources))
    app_of = np.array([apps.index((row["project"], row["app"])) for row in sources])
    unknown = constant(np.nan, len(source))
    timings = Timings(*(columns.get(column.name, unknown) for column in fields(Timings)))
    tasks = TaskColumns(
        replace(timings, outcome=columns["outcome_code"]),
        app=app_of[source].astype(np.float64),
        source=source.astype(np.float64),
        **{name: columns[name] for name in _AS_READ},
    )
    return tasks, sources, [app for _, app in apps]
