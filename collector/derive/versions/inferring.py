"""Fills version_downloads and version_periods: which version ran when, where no source saw it.

A task keeps the version that it was received with, so after a download the old version runs on
until its queue has drained.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from ....data import thresholds
from ....data.names import PROJECT_RESET
from ....sql_files import sql_file
from ...sql import Connection, one, put, records
from ..concurrency.overlaps import groups_of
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
        db.execute("DROP VIEW programs; DROP VIEW listings")
        db.execute("DROP TABLE version_signs; DROP TABLE log_shifts")
    put(db, "version_periods", _PERIOD, rows)


def _date_downloads(db: Connection) -> None:
    db.execute(sql_file(__file__, "version_inputs"))
    db.execute(sql_file(__file__, "version_signs"), {"stragglers": thresholds.MOST_STRAGGLERS})
    db.execute(sql_file(__file__, "log_shifts"))
    slack = {
        "clock_slack": thresholds.CLOCK_SLACK_S,
        "longest_download": thresholds.LONGEST_DOWNLOAD_S,
    }
    db.execute(sql_file(__file__, "version_downloads"), slack)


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
    found = defaultdict(list)
    for key, *queue in db.execute(sql_file(__file__, "queues")).fetchall():
        found[key].append(Queue(*queue))
    return found


def _resets(db: Connection) -> dict[tuple[str, str], list[float]]:
    found = defaultdict(list)
    for host, project, at in db.execute(sql_file(__file__, "resets"), [PROJECT_RESET]).fetchall():
        found[host, project].append(at)
    return found


def _cells(db: Connection) -> dict[int, Cells]:
    # A step at the end of the longest queue needs some tasks after it.
    before, after = thresholds.LONGEST_QUEUE_S, 1.5 * thresholds.LONGEST_QUEUE_S
    span = "SELECT min(downloaded_at), max(downloaded_at) FROM version_downloads"
    ((first, last),) = db.execute(span).fetchall()
    bounds = {"before": before, "after": after, "earliest": first - before, "latest": last + after}
    fetched = db.execute(
        sql_file(__file__, "version_cells"), bounds | {"cell": thresholds.DRAIN_CELL_S}
    ).fetchnumpy()
    columns = {name: np.asarray(column) for name, column in fetched.items()}
    keys = columns.pop("app_key")
    if not len(keys):
        return {}
    return {
        int(keys[places[0]]): Cells(**{name: column[places] for name, column in columns.items()})
        for places in groups_of(keys)
    }
