"""Load a whole project's tasks as arrays. It has too many hosts for a cohort each."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...util.arrays import Codes, Flags, Floats
from ...util.sql_files import sql_file
from .selection import Connection, Row, Selection, records

# With this many hosts, a comparison for each is too many to read, and they are pooled unasked.
MANY_HOSTS = 20
_MIN_HOSTS_TO_POOL = 3

# Other tasks than a server's are a project's if this share of them have a wingman among them.
_MIN_SHARED = 0.2

_FACTS = ("project", "app", "resource", "version", "plan_class", "gpu", "driver", "os")

# This is quick where there are only clients' files, which are never a project's.
_HOSTS_IN_TABLES = """SELECT count(DISTINCT hash(host, site_host)) FROM seen_tasks
    WHERE source IN ('server', 'table')"""

_TIMED = """SELECT run, elapsed_s,
    CASE WHEN workunit IS NULL THEN hash(run, name, elapsed_s) ELSE hash(project, app, workunit) END
        AS workunit,
    coalesce(epoch(sent_at), epoch(finished_at) - elapsed_s, 0) AS sent_at
    FROM ({tasks}) WHERE is_timed"""
_TITLES = (
    "SELECT project, app, min(title) AS title FROM app_versions WHERE title != '' GROUP BY ALL"
)


@dataclass(frozen=True)
class Runs:
    """An entry for each host's tasks of one setup and version."""

    setup: Codes  # the same for runs that differ only in their version
    host: Codes
    kind: Codes  # a place in `Project.kinds`
    is_chosen: Flags  # the others are outside the filters, and serve as controls
    tasks: Codes  # that ended
    failed: Codes
    invalid: Codes
    validated: Codes
    timed: Codes
    failures_seen: Flags
    elapsed_s: Floats  # the mean of the timed tasks
    failed_s: Floats  # in all
    first: Floats
    last: Floats


@dataclass(frozen=True)
class Project:
    """The runs, and arrays for the timed tasks in order of their workunits."""

    kinds: list[Row]  # each distinct app, version, card, driver and system
    runs: Runs
    run: Codes
    workunit: Codes
    elapsed_s: Floats
    sent_at: Floats  # or else when it started; 0 if unknown
    app_titles: dict[tuple[str, str], str]


def read_project(db: Connection, selection: Selection, pooling: bool) -> Project | None:
    """The tasks, if they are a server's or many hosts' that share workunits. Otherwise None."""
    fewest = _MIN_HOSTS_TO_POOL if pooling else MANY_HOSTS
    if db.execute(_HOSTS_IN_TABLES).fetchall()[0][0] < fewest:
        return None
    return project_in(db, selection, fewest)


def project_in(db: Connection, selection: Selection, fewest: int) -> Project | None:
    """As `read_project`, given the fewest hosts that count as a project."""
    chosen, all_parameters = selection.where(db)
    where, parameters = replace(selection, hosts=None, gpus=None).where(db)
    tasks = sql_file(__file__, "project", where=where)
    query = sql_file(__file__, "project_runs", tasks=tasks, chosen=chosen)
    columns = _fetched(db, query, parameters | all_parameters)
    hosts, columns["host"] = np.unique(columns["host"], return_inverse=True)
    is_chosen = columns["is_chosen"]
    if len(hosts) < fewest or not columns["timed"][is_chosen].any():
        return None

    timed = _fetched(db, _TIMED.format(tasks=tasks), parameters)
    order = np.argsort(timed["workunit"])
    keys = timed.pop("workunit")[order]
    is_repeat = np.concatenate([[False], keys[1:] == keys[:-1]])
    run = np.searchsorted(columns["run"], timed.pop("run"))[order]
    is_a_servers = 2 * columns["from_server"][is_chosen].sum() > columns["timed"][is_chosen].sum()
    if not (is_a_servers and len(hosts) >= MANY_HOSTS) and not _has_wingmen(
        columns["host"][run], is_repeat, is_chosen[run]
    ):
        return None

    kinds: dict[str, int] = {}
    columns["kind"] = np.array([kinds.setdefault(each, len(kinds)) for each in columns["facts"]])
    columns["setup"] = np.unique(columns["setup"], return_inverse=True)[1]
    return Project(
        [dict(zip(_FACTS, json.loads(each), strict=True), labels={}) for each in kinds],
        Runs(**{column.name: columns[column.name] for column in fields(Runs)}),
        run,
        np.cumsum(~is_repeat) - 1,
        timed["elapsed_s"][order],
        timed["sent_at"][order],
        {(row["project"], row["app"]): row["title"] for row in records(db, _TITLES)},
    )


def _fetched(db: Connection, query: str, parameters: object) -> dict[str, NDArray[Any]]:
    columns = db.execute(query, parameters).fetchnumpy()
    return {name: np.asarray(column) for name, column in columns.items()}


def _has_wingmen(host: Codes, is_repeat: Flags, is_chosen: Flags) -> bool:
    """Whether workunits are shared between hosts. A host that repeats its own needs no controls."""
    starts = np.flatnonzero(~is_repeat)
    copies = np.diff(starts, append=len(host))
    is_shared = np.minimum.reduceat(host, starts) < np.maximum.reduceat(host, starts)
    runs = np.sort(np.cumsum(~is_repeat) * (host.max() + 1) + host)
    repeats_its_own = (runs[1:] == runs[:-1]).mean() > _MIN_SHARED
    return not repeats_its_own and np.repeat(is_shared, copies)[is_chosen].mean() >= _MIN_SHARED
