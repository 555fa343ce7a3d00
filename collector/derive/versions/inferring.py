"""Fills version_downloads and version_periods: which version ran when, where no source saw it.

Needs merged, task_facts and app_keys. A task keeps the version that it was received with, so after
a download the old version runs on until its queue has drained.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ....data import thresholds
from ....data.names import PROJECT_RESET
from ...sql import Connection, one, put, records
from ..concurrency.overlaps import groups_of
from ..identities.names import placed
from .history import History, versions_in_use
from .periods import periods_of
from .queue_drain import Cells, Queue

_APP_KEY = "hash(host, project, app) AS app_key"
_PERIOD = """host VARCHAR, project VARCHAR, app VARCHAR, resources VARCHAR[], since DOUBLE,
    until DOUBLE, drained_at DOUBLE, version VARCHAR, plan_class VARCHAR"""


def update(db: Connection) -> None:
    db.execute(
        """CREATE OR REPLACE TABLE version_downloads (
            host VARCHAR, project VARCHAR, app VARCHAR, version VARCHAR, plan_class VARCHAR,
            resource VARCHAR, downloaded_at DOUBLE, download_source VARCHAR)"""
    )
    rows = []
    if one(db, "SELECT count(*) FROM seen_programs"):
        _date_downloads(db)
        if one(db, "SELECT count(*) FROM version_downloads"):
            rows = _periods(db)
        db.execute("DROP VIEW programs; DROP VIEW listings; DROP VIEW downloads")
        db.execute("DROP TABLE version_signs; DROP TABLE log_shifts")
    put(db, "version_periods", _PERIOD, rows)


def _sql(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")


def _date_downloads(db: Connection) -> None:
    for view, table in (("programs", "seen_programs"), ("listings", "seen_apps")):
        db.execute(
            f"""CREATE OR REPLACE TEMP VIEW {view} AS SELECT o.* REPLACE (a.app AS app)
            FROM ({placed(table)}) o JOIN app_keys a ON a.project = o.project AND a.alias = o.app
            WHERE source = 'client state'"""
        )
    db.execute(f"CREATE OR REPLACE TEMP VIEW downloads AS {placed('seen_downloads')}")
    db.execute(_sql("version_signs"), {"stragglers": thresholds.MOST_STRAGGLERS})
    db.execute(_sql("log_shifts"))
    slack = {
        "clock_slack": thresholds.CLOCK_SLACK_S,
        "longest_download": thresholds.LONGEST_DOWNLOAD_S,
    }
    db.execute(_sql("version_downloads"), slack)


def _periods(db: Connection) -> list[tuple[object, ...]]:
    signs, queues, cells = _by_app(db, "version_signs"), _queues(db), _cells(db)
    resets = _resets(db)
    rows: list[tuple[object, ...]] = []
    for key, downloads in _by_app(db, "version_downloads").items():
        host, project, app = (downloads[0][part] for part in ("host", "project", "app"))
        resources, versions = versions_in_use(signs[key], downloads)
        history = History(versions, queues[key], resets[host, project], cells.get(key, Cells()))
        rows += [(host, project, app, resources, *period) for period in periods_of(history)]
    return rows


def _by_app(db: Connection, table: str) -> dict[int, list[dict[str, Any]]]:
    found = defaultdict(list)
    for row in records(db, f"SELECT *, {_APP_KEY} FROM {table} ORDER BY ALL"):
        found[row["app_key"]].append(row)
    return found


def _queues(db: Connection) -> dict[int, list[Queue]]:
    """Each app's queue in every state file, earliest first."""
    rows = db.execute(
        f"""SELECT {_APP_KEY}, seen_at, sum(tasks_waiting), seen_at - min(waiting_since), max(work_buffer_s)
        FROM (SELECT host, project, app, version, plan_class, seen_at, max(tasks_waiting) AS tasks_waiting,
                min(waiting_since) AS waiting_since, max(work_buffer_s) AS work_buffer_s
              FROM programs GROUP BY ALL)
        GROUP BY app_key, seen_at ORDER BY ALL"""
    ).fetchall()
    found = defaultdict(list)
    for key, *queue in rows:
        found[key].append(Queue(*queue))
    return found


def _resets(db: Connection) -> dict[tuple[str, str], list[float]]:
    rows = db.execute(
        f"""SELECT host, project, seen_at + coalesce(arg_min(shift, (abs(ended_at - seen_at), shift)), 0)
        FROM ({placed("seen_events")}) LEFT JOIN log_shifts USING (host)
        WHERE kind = ? GROUP BY host, project, seen_at""",
        [PROJECT_RESET],
    ).fetchall()
    found = defaultdict(list)
    for host, project, at in rows:
        found[host, project].append(at)
    return found


def _cells(db: Connection) -> dict[int, Cells]:
    # A step at the end of the longest queue needs some tasks after it.
    before, after = thresholds.LONGEST_QUEUE_S, 1.5 * thresholds.LONGEST_QUEUE_S
    span = "SELECT min(downloaded_at), max(downloaded_at) FROM version_downloads"
    ((first, last),) = db.execute(span).fetchall()
    bounds = {"before": before, "after": after, "earliest": first - before, "latest": last + after}
    fetched = db.execute(
        _sql("version_cells"), bounds | {"cell": thresholds.DRAIN_CELL_S}
    ).fetchnumpy()
    columns = {name: np.asarray(column) for name, column in fetched.items()}
    keys = columns.pop("app_key")
    if not len(keys):
        return {}
    return {
        int(keys[places[0]]): Cells(**{name: column[places] for name, column in columns.items()})
        for places in groups_of(keys)
    }
