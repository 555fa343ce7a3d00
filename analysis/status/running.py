"""Judge the tasks that are running: how long each has left, and whether it is stuck."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from ...util.arrays import Floats
from ...util.sql_files import sql_file
from ..cohorts.selection import Connection, Row, Selection, records
from .results import Basis, RunningHost, RunningTask, Stuck

_MOST_LIKE_TASKS = 50
_LEAST_FOR_AN_ESTIMATE, _LEAST_FOR_AN_ALARM = 3, 8
# A task is overdue at this many times the median of its like, and the second where those are of
# other data series, whose size may differ. Where sizes vary widely it must also be this many
# standard deviations out, on a log scale.
_OVERDUE, _OVERDUE_IN_A_NEW_SERIES, _OVERDUE_Z = 3, 10, 4.5
# Less than this is within the time that a busy computer can lose, and is not worth an alarm.
_LEAST_DELAY_S = 1200
# Many apps report no progress during a last phase, or report it in large steps. So a standstill
# must be this many times what most of the app's tasks had, once some have been watched.
_STANDSTILL, _LEAST_WATCHED = 3, 5
_LEAST_STEPS = 5
# Progress above this is an app's last phase, or the client's curve for an app that reports none.
_NEARLY_DONE = 0.999

_FACTS = """SELECT host, name, project, app, resource, gpu, series, flops_estimate,
        coalesce(outcome, 'unfinished') != 'unfinished' AS has_ended, ({where}) AS is_chosen
    FROM tasks WHERE list_contains($running_hosts::VARCHAR[], host)
        AND name IN (SELECT unnest($names))"""
_APP_TITLES = "SELECT project, app, min(title) FROM app_versions WHERE title != '' GROUP BY ALL"


@dataclass(frozen=True, kw_only=True)
class StartedTask:
    """A task as `watch` last saw it."""

    name: str
    project: str | None
    app: str | None
    version: str | None
    resource: str
    gpu_index: int | None
    is_running: bool
    elapsed_s: float
    fraction_done: float | None
    remaining_s: float | None  # by BOINC
    expected_s: float | None  # the whole run time that BOINC expected when it last made progress
    standstill_s: float  # its run time since then
    longest_standstill_s: float  # before this one
    progress_steps: int  # how often its progress was seen to change
    usual_standstills_s: list[float]  # the longest in each of its app's latest tasks


class ClientTasks(NamedTuple):
    """What one client had in hand at its last poll."""

    host: str
    seen_at: float
    started: list[StartedTask]
    queued: int


def running_hosts(
    db: Connection, clients: list[ClientTasks], asked: Selection
) -> list[RunningHost]:
    """Set each selected client's started tasks against their cards' history."""
    clients = [each for each in clients if asked.hosts is None or each.host in asked.hosts]
    if not clients:
        return []
    hosts = [each.host for each in clients]
    narrowed = Selection(None, asked.projects, asked.apps, asked.gpus, versions=asked.versions)
    where, parameters = narrowed.where(db)
    names = [task.name for each in clients for task in each.started] or [""]
    rows = records(
        db, _FACTS.format(where=where), parameters | {"running_hosts": hosts, "names": names}
    )
    facts = {(row["host"], row["name"]): row for row in rows}
    wanted = {"apps": [row["app"] for row in rows], "series": [row["series"] for row in rows]}
    query = sql_file(__file__, "like_tasks", most=_MOST_LIKE_TASKS)
    history: dict[tuple[str, str, str], list[Row]] = {}
    for row in records(db, query, wanted | {"hosts": hosts}) if rows else ():
        history.setdefault((row["host"], row["project"], row["app"]), []).append(row)
    titles = {row[:2]: row[2] for row in db.execute(_APP_TITLES).fetchall()}

    def tasks_of(client: ClientTasks) -> Iterator[RunningTask]:
        running = [each for each in client.started if each.is_running]
        on_card = Counter((each.resource, each.gpu_index) for each in running)
        of_app = Counter((each.resource, each.app) for each in running)
        for task in client.started:
            unstored = {"project": task.project, "app": task.app, "is_chosen": where == "true"}
            known = facts.get((client.host, task.name), unstored)
            if known["is_chosen"] and not known.get("has_ended"):
                at_a_time = {
                    "card": on_card[task.resource, task.gpu_index],
                    "host": of_app[task.resource, task.app],
                }
                own = history.get((client.host, known["project"], known["app"]), [])
                title = titles.get((known["project"], known["app"]))
                yield _judged(client.host, task, known, title, _like(task, known, at_a_time, own))

    return [
        RunningHost(
            each.host,
            datetime.fromtimestamp(int(each.seen_at), UTC),
            each.queued,
            sorted(tasks_of(each), key=_order),
        )
        for each in sorted(clients, key=lambda each: each.host)
    ]


def _order(task: RunningTask) -> tuple[object, ...]:
    card = task.resource == "cpu", task.resource, task.gpu_index or 0
    return not task.stuck, not task.is_running, card, -(task.fraction_done or 0), task.name


class LikeTasks(NamedTuple):
    """The run times of a task's like, scaled to its operation count."""

    seconds: Floats
    is_same_series: bool


def _like(
    task: StartedTask, known: Row, at_a_time: dict[str, int], history: list[Row]
) -> LikeTasks | None:
    """Find the card's latest tasks at this concurrency; of this series and version if any are."""

    def is_on_its_card(row: Row) -> bool:
        same = (row["gpu"], known.get("gpu")), (row["gpu_index"], task.gpu_index)
        is_free = task.resource == "cpu" or not task.is_running or row["at_a_time"] is None
        return (
            row["resource"] in (None, "gpu" if task.resource != "cpu" else None, task.resource)
            and all(None in pair or pair[0] == pair[1] for pair in same)
            and (is_free or row["at_a_time"] == at_a_time[row["concurrency_per"]])
        )

    preferences: list[Callable[[Row], bool]] = [
        lambda row: row["series"] == known.get("series"),
        lambda row: (row["gpu"], row["gpu_index"]) == (known.get("gpu"), task.gpu_index),
        lambda row: row["version"] == task.version,
    ]
    rows = list(filter(is_on_its_card, history))
    for prefers in preferences:
        narrower = list(filter(prefers, rows))
        if sum(len(row["tasks"]) for row in narrower) >= _LEAST_FOR_AN_ESTIMATE:
            rows = narrower
    tasks = sorted((each for row in rows for each in row["tasks"]), key=lambda each: each[0])
    if len(tasks) < _LEAST_FOR_AN_ESTIMATE:
        return None
    size = known.get("flops_estimate")
    seconds = [
        elapsed * (size / then if size and then else 1)
        for _, elapsed, then in tasks[-_MOST_LIKE_TASKS:]
    ]
    return LikeTasks(np.array(seconds), all(map(preferences[0], rows)))


def _judged(
    host: str, task: StartedTask, known: Row, title: str | None, like: LikeTasks | None
) -> RunningTask:
    stuck = why_stuck(task, like)
    left_s = _time_left(task, like.seconds) if like else task.remaining_s
    if stuck:
        left_s = None
    return RunningTask(
        host=host,
        name=task.name,
        project=known["project"],
        app=known["app"],
        app_title=title,
        version=task.version,
        resource=task.resource,
        gpu=known.get("gpu"),
        gpu_index=task.gpu_index,
        is_running=task.is_running,
        elapsed_s=task.elapsed_s,
        fraction_done=task.fraction_done,
        left_s=left_s,
        left_basis=None if left_s is None else Basis.HISTORY if like else Basis.BOINC,
        usual_s=float(np.median(like.seconds)) if like else None,
        standstill_s=task.standstill_s,
        stuck=stuck,
    )


def _time_left(task: StartedTask, like: Floats) -> float | None:
    """The median of the like tasks that ran longer than this one has, or else its own pace."""
    if len(longer := like[like > task.elapsed_s]):
        return float(np.median(longer)) - task.elapsed_s
    done = task.fraction_done or 0
    return task.elapsed_s * (1 - done) / done if 0 < done <= 1 else None


def why_stuck(task: StartedTask, like: LikeTasks | None) -> Stuck | None:
    """Return whether a running task has stopped progressing, or run far longer than its like."""
    if not task.is_running:
        return None
    if _has_stalled(task, like):
        return Stuck.STALLED
    if like is None or len(like.seconds) < _LEAST_FOR_AN_ALARM:
        return None
    median, spread = np.median(like.seconds), np.log(like.seconds).std(ddof=1)
    factor = _OVERDUE if like.is_same_series else _OVERDUE_IN_A_NEW_SERIES
    limit = max(factor * median, median * np.exp(_OVERDUE_Z * spread), median + _LEAST_DELAY_S)
    return Stuck.OVERDUE if task.elapsed_s > limit else None


def _has_stalled(task: StartedTask, like: LikeTasks | None) -> bool:
    done = task.fraction_done or 0
    if done <= 0:
        return False
    whole_s = float(np.median(like.seconds)) if like else task.expected_s
    if len(task.usual_standstills_s) >= _LEAST_WATCHED:
        usual_s = _STANDSTILL * float(np.quantile(task.usual_standstills_s, 0.8))
        limit = max(usual_s, (whole_s or 0) / 10)
    elif whole_s and done < _NEARLY_DONE:
        # No phase is longer than the whole. But some apps report one figure throughout.
        limit = whole_s if task.progress_steps >= _LEAST_STEPS else _OVERDUE * whole_s
    else:
        return False
    return task.standstill_s > max(limit, _STANDSTILL * task.longest_standstill_s, _LEAST_DELAY_S)
