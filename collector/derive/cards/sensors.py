"""What a card's sensors read while each task ran."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....sql_files import sql_file
from ...sql import Connection, records

_Floats = NDArray[np.float64]
Log = dict[str, Any]  # a row of sensor_logs.sql

SENSORS = ("load", "clock_mhz", "temperature_c", "power_w", "throttled")

# A mean over less of a task than this says too little of the task.
_LEAST_COVERED = 0.6


def update(db: Connection) -> None:
    columns = ", ".join(f"{name} DOUBLE" for name in (*SENSORS, "hottest_c"))
    db.execute(f"CREATE OR REPLACE TABLE sensed (id BIGINT, {columns})")
    logs = records(db, sql_file(__file__, "sensor_logs"))
    for log in logs:
        tasks = _tasks_on(db, log, logs)
        if len(tasks["id"]):
            means = _during(_readings(db, log), tasks["start"], tasks["finish"])
            _insert(db, tasks["id"], means)
    db.execute("DROP VIEW logged_readings")


def _tasks_on(db: Connection, log: Log, logs: list[Log]) -> dict[str, NDArray[Any]]:
    during_a_rival = " OR ".join(
        f"finish > {other['since']} AND start < {other['until']}"
        for other in logs
        if _is_rival(other, log)
    )
    query = sql_file(__file__, "tasks_on_a_card", during_a_rival_log=during_a_rival or "false")
    parameters = {name: value for name, value in log.items() if name != "tool"}
    return _arrays(db, query, parameters)


def _is_rival(other: Log, log: Log) -> bool:
    """Whether the same tool also logged another card that could be of the same make."""
    is_same_tool = (other["host"], other["tool"]) == (log["host"], log["tool"])
    makes = {other["vendor"], log["vendor"]} - {None}
    return is_same_tool and other["card"] != log["card"] and len(makes) < 2


def _readings(db: Connection, log: Log) -> dict[str, _Floats]:
    means = ", ".join(f"coalesce(avg({name}), 'nan') AS {name}" for name in SENSORS)
    query = f"""SELECT seen_at, max(seconds) AS seconds, {means} FROM logged_readings
        WHERE host = ? AND log_card = ? AND tool = ? GROUP BY seen_at ORDER BY seen_at"""
    return _arrays(db, query, [log["host"], log["card"], log["tool"]])


def _arrays(db: Connection, query: str, parameters: object) -> dict[str, NDArray[Any]]:
    fetched = db.execute(query, parameters).fetchnumpy()
    return {name: np.asarray(column) for name, column in fetched.items()}


def _insert(db: Connection, ids: NDArray[Any], means: dict[str, _Floats]) -> None:
    db.register("means", {"id": ids, **means})
    known = ", ".join(f"CASE WHEN isfinite({name}) THEN round({name}, 2) END" for name in means)
    # A task that this log missed is left for another log.
    covered = " OR ".join(f"isfinite({name})" for name in SENSORS)
    db.execute(f"INSERT INTO sensed SELECT id, {known} FROM means WHERE {covered}")
    db.unregister("means")


def _during(log: dict[str, _Floats], start: _Floats, finish: _Floats) -> dict[str, _Floats]:
    ends, seconds = log["seen_at"], log["seconds"]
    means = {name: _mean(ends, seconds, log[name], start, finish) for name in SENSORS}
    # Each task's readings are those from `first` up to `last`. Every other stretch lies between
    # tasks.
    first = np.searchsorted(ends, start, "right")
    last = np.searchsorted(_begins(ends, seconds), finish)
    edges = np.column_stack([first, last]).ravel()
    hottest = np.fmax.reduceat(np.append(log["temperature_c"], np.nan), edges)[::2]
    return means | {"hottest_c": np.where(last > first, hottest, np.nan)}


def _mean(
    ends: _Floats, seconds: _Floats, values: _Floats, start: _Floats, finish: _Floats
) -> _Floats:
    """One sensor's mean over each task, weighted by time. Gaps count for nothing."""
    read = np.isfinite(values)
    if not read.any():
        return np.full(len(start), np.nan)
    ends, values = ends[read], values[read]
    begins = _begins(ends, seconds[read])
    edges = np.column_stack([begins, ends]).ravel()

    def within_tasks(amounts: _Floats) -> _Floats:
        total = np.cumsum(np.column_stack([np.zeros(len(ends)), amounts]).ravel())
        return np.asarray(np.interp(finish, edges, total) - np.interp(start, edges, total))

    covered = within_tasks(ends - begins)
    mean = within_tasks(values * (ends - begins)) / np.maximum(covered, 1e-9)
    return np.where(covered >= _LEAST_COVERED * (finish - start), mean, np.nan)


def _begins(ends: _Floats, seconds: _Floats) -> _Floats:
    return np.asarray(np.maximum(ends - seconds, np.concatenate([[0], ends[:-1]])))
