"""Load a whole project's tasks as arrays. It has too many hosts for a cohort each."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.times import DAY
from ...util.arrays import Codes, Flags, Floats
from ...util.sql_files import sql_file
from .selection import Connection, Row, Selection, records

# With this many hosts, an answer for each is too many to read.
MANY_HOSTS = 20

# A sheet with no wingmen may be one person's farm, so it needs more hosts to be a project's.
_MIN_HOSTS, _MIN_HOSTS_WITHOUT_WINGMEN = 3, 10

# Undated tasks that have ids are taken to span this long.
_USUAL_SPAN_S = 30 * DAY

# Other tasks than a server's are a project's if this share of them have a wingman among them.
_MIN_SHARED = 0.2

_FACTS = ("project", "app", "resource", "version", "plan_class", "gpu", "driver", "os")

# This is quick where there are only clients' files, which are never a project's.
_HOSTS_IN_TABLES = """SELECT count(DISTINCT hash(host, site_host)),
    bool_or(source = 'server' OR workunit IS NOT NULL)
    FROM seen_tasks WHERE source IN ('server', 'table')"""

# `id` orders the tasks that have no sent time: it is the result's number, or else the workunit's.
_TIMED = r"""SELECT run, elapsed_s,
    CASE WHEN workunit IS NULL THEN hash(run, name, elapsed_s) ELSE hash(project, app, workunit) END
        AS workunit,
    coalesce(epoch(sent_at), epoch(finished_at) - elapsed_s, 0) AS sent_at,
    CASE WHEN sent_at IS NOT NULL THEN 0 ELSE coalesce(
        CASE WHEN time_source = 'server' THEN TRY_CAST(site_id AS BIGINT) END,
        TRY_CAST(regexp_extract(workunit, '^#?(\d+)(?: \(sheet|$)', 1) AS BIGINT), 0) END AS id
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
    sent_at: Floats  # or else an estimate; 0 if unknown
    app_titles: dict[tuple[str, str], str]


def read_project(db: Connection, selection: Selection, pooling: bool) -> Project | None:
    """The tasks, if they are a server's or look like a project's. Otherwise None."""
    ((hosts, has_workunits),) = db.execute(_HOSTS_IN_TABLES).fetchall()
    fewest = _MIN_HOSTS if pooling or has_workunits else _MIN_HOSTS_WITHOUT_WINGMEN
    return project_in(db, selection) if hosts >= fewest else None


def project_in(db: Connection, selection: Selection) -> Project | None:
    """As `read_project`, without its quick check for tables."""
    chosen, all_parameters = selection.where(db)
    where, parameters = replace(selection, hosts=None, gpus=None).where(db)
    tasks = sql_file(__file__, "project", where=where)
    query = sql_file(__file__, "project_runs", tasks=tasks, chosen=chosen)
    columns = _fetched(db, query, parameters | all_parameters)
    hosts, columns["host"] = np.unique(columns["host"], return_inverse=True)
    is_chosen = columns["is_chosen"]
    if len(hosts) < _MIN_HOSTS or not columns["timed"][is_chosen].any():
        return None

    timed = _fetched(db, _TIMED.format(tasks=tasks), parameters)
    order = np.argsort(timed["workunit"])
    keys, ids, sent_at = (timed.pop(name)[order] for name in ("workunit", "id", "sent_at"))
    workunit = np.cumsum(np.concatenate([[False], keys[1:] != keys[:-1]]))
    run = np.searchsorted(columns["run"], timed.pop("run"))[order]
    is_a_servers = 2 * columns["from_server"][is_chosen].sum() > columns["timed"][is_chosen].sum()
    if not is_a_servers and not _sheet_is_a_projects(
        columns["host"][run], workunit, ids, is_chosen[run]
    ):
        return None

    kinds: dict[str, int] = {}
    columns["kind"] = np.array([kinds.setdefault(each, len(kinds)) for each in columns["facts"]])
    columns["setup"] = np.unique(columns["setup"], return_inverse=True)[1]
    return Project(
        [dict(zip(_FACTS, json.loads(each), strict=True), labels={}) for each in kinds],
        Runs(**{column.name: columns[column.name] for column in fields(Runs)}),
        run,
        workunit,
        timed["elapsed_s"][order],
        _in_order_of(ids, sent_at) if _are_known(ids) else sent_at,
        {(row["project"], row["app"]): row["title"] for row in records(db, _TITLES)},
    )


def _fetched(db: Connection, query: str, parameters: object) -> dict[str, NDArray[Any]]:
    columns = db.execute(query, parameters).fetchnumpy()
    return {name: np.asarray(column) for name, column in columns.items()}


def _in_order_of(ids: Codes, dates: Floats) -> Floats:
    """Estimate sent times. A server's ids give their order better than a report's date does."""
    places = np.flatnonzero(ids)
    places = places[np.argsort(ids[places])]
    known = np.sort(dates[dates > 0]) if dates.any() else np.array([1, _USUAL_SPAN_S])
    dates = dates.copy()
    dates[places] = np.interp(np.linspace(0, 1, len(places)), np.linspace(0, 1, len(known)), known)
    return dates


def _are_known(ids: Codes) -> bool:
    return bool(2 * np.count_nonzero(ids) > len(ids))


def _sheet_is_a_projects(host: Codes, workunit: Codes, ids: Codes, is_chosen: Flags) -> bool:
    """Whether hosts share workunits, or many take theirs from one numbered series."""
    copies, hosts = np.bincount(workunit), len(np.unique(host))
    if _are_known(ids):
        if copies.max() >= hosts:  # a number that every host has only counts each one's tasks
            return False
        early, late = np.quantile(ids, [0.25, 0.75])
        throughout = np.intersect1d(host[ids < early], host[ids > late])
        if hosts >= _MIN_HOSTS_WITHOUT_WINGMEN and 2 * len(throughout) > hosts:
            return True
    starts = np.cumsum(copies) - copies
    is_shared = np.minimum.reduceat(host, starts) < np.maximum.reduceat(host, starts)
    # A host that repeats its own workunits needs no controls.
    pairs = np.sort(workunit * (host.max() + 1) + host)
    repeats_its_own = (pairs[1:] == pairs[:-1]).mean() > _MIN_SHARED
    return not repeats_its_own and is_shared[workunit][is_chosen].mean() >= _MIN_SHARED
