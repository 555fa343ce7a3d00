"""The tasks that are running now, from the progress that `watch` saves every few seconds."""

import time
from pathlib import Path

from ..analysis.cohorts.selection import Selection
from ..analysis.render.findings.running import worded
from ..analysis.status.results import Running
from ..analysis.status.running import ClientTasks, StartedTask, running_hosts
from ..arguments import CheckedFilters
from ..collector.sql import Connection, column
from ..collector.store.computers import Computers
from ..collector.watch.runs import WatchedRun
from ..collector.watch.saved_state import WatchState, saved_states
from .selection import selected

# A large farm's clients are each saved about once a minute.
_FRESH_S = 120

_STORED = "SELECT DISTINCT name FROM seen_tasks WHERE name IN (SELECT unnest(?))"


def running(path: Path, filters: CheckedFilters) -> Running:
    """Return the recorded computers' tasks.

    An open page asks often. Storing the spool each time would have every other answer computed
    again, so that waits until a task has started which the database does not know.
    """
    states = fresh_states(path)
    names = {run.name for state in states for run in state.runs.values()}
    with selected(path, filters, as_stored=True) as (db, selection):
        if not names or names == set(column(db, _STORED, sorted(names))):
            return running_in(db, states, selection)
    with selected(path, filters) as (db, selection):
        return running_in(db, states, selection)


def fresh_states(path: Path) -> list[WatchState]:
    """Return the state of each client that answered `watch` just now."""
    now = time.time()
    return [each for each in saved_states(path) if abs(now - (each.answered_at or 0)) < _FRESH_S]


def running_in(db: Connection, states: list[WatchState], selection: Selection) -> Running:
    """Judge these clients' tasks against the database."""
    computers = Computers.load(db)
    clients = {}  # one computer can be watched at two addresses
    for state in sorted(states, key=lambda each: each.answered_at or 0):
        host = computers.label_at(state.address or "-") or computers.label(state.host or "")
        started = [_started(run, state) for run in state.runs.values()]
        queued = max(0, state.unfinished - len(started))
        key = host, state.client_started_at
        clients[key] = ClientTasks(host, state.answered_at or 0, started, queued)
    return worded(running_hosts(db, list(clients.values()), selection))


def _started(run: WatchedRun, state: WatchState) -> StartedTask:
    return StartedTask(
        name=run.name,
        project=run.project,
        app=run.app,
        version=run.version,
        resource=run.resource,
        gpu_index=run.gpu_index,
        is_running=run.running,
        elapsed_s=run.elapsed_s,
        fraction_done=run.fraction_done,
        remaining_s=run.remaining_s,
        expected_s=run.expected_s,
        standstill_s=run.standstill_s,
        longest_standstill_s=run.longest_standstill_s,
        progress_steps=run.progress_steps,
        usual_standstills_s=state.standstills.get(run.kind, []),
    )
