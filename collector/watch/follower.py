"""Poll one client, and write what is new to the spool."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import psutil

from ...advice import Action, advise
from ..client.data_directory import STATE_FILE
from ..client.ids import ClientIds, digest_of
from ..client.kept_programs import ProgramKeeper
from ..client.rpc import ClientError, UnreachableError
from ..observations import Event, Observation, SourceName, Task
from ..source import this_machine
from ..store import spool
from . import cpu_budget
from .active import ActiveTasks, active_tasks
from .credit import CreditPoller
from .files import DataDirectoryPoller
from .gaps import OLD_RESULTS_S, ContactLog, GapCause, gap_text
from .messages import MessagePoller
from .runs import WatchedRun
from .saved_state import AlreadyWatchedError, StateFile, WatchState, place_of
from .targets import Target
from .task_list import EndedTasks, TaskList, key_of
from .tracker import Poll, Tracker

_GAP_S = 40  # longer than a reply may take
_RETRY_AFTER_REFUSAL_S = 60
_CLOCK_SLACK_S = 2  # a smaller difference from the client's clock is the reply's delay
# Progress is saved when a task starts or ends. Otherwise, over all clients, once this often.
_SAVE_EVERY_S = 0.5

_WHOLE_STATE_EVERY_S = 60
_WHOLE_STATE_WAITS_AT_MOST_S = 20  # for its CPU budget, after a change
# For clients without get_old_results, whose tasks vanish once they are reported.
_NO_OLD_RESULTS_STATE_EVERY_S = 15

# A long reply takes ten times its size while it is read. Python runs one thread at a time anyway,
# so taking turns costs nothing. Nobody waits for a client while holding this.
_READING = threading.Lock()


class Follower:
    """The state of watching one client: its connection, its tasks and any gaps."""

    def __init__(
        self,
        target: Target,
        database: Path,
        tell: Callable[[str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.target, self._database, self._tell, self._clock = target, database, tell, clock
        self.client_count = 1  # so many clients share the CPU time and the memory
        self.saved = WatchState()
        self.endings = EndedTasks()
        self.is_here = self.is_connected = False
        self.trouble: ClientError | None = None
        self._state_store = StateFile(database, target.client)
        self._task_list: TaskList | None = None
        self._messages = MessagePoller(target.client)
        self._log_began_at: float | None = None  # the start of the client whose log has been read
        self._greeted: str | None = None
        self._files: DataDirectoryPoller | None = None
        self._credit = CreditPoller()
        self._programs: ProgramKeeper | None = None
        self._contacts = ContactLog()
        self._began_at = time.time()
        self._state_file: str | None = None  # a digest of its path
        self._found: list[Observation] = []  # not yet in the spool
        self._ended: list[Task] = []  # those among them that have ended, not yet counted
        self._gap: GapCause | None = GapCause.NOT_WATCHING
        self._ended_unseen: list[float] = []
        self._unfinished_after_gap: set[str] = set()  # in the first state fetched after it
        self._clock_offset = 0.0  # how far the client's clock is ahead of ours
        self.states = cpu_budget.CpuBudget(_WHOLE_STATE_WAITS_AT_MOST_S, clock)
        self._state_fetched_at = self._kept_at = self._refused_at = 0.0
        self._is_stale = False
        self._errors_reported: set[type[ClientError]] = set()

    @property
    def name(self) -> str:
        """The host name to record and show."""
        target = self.target
        return self.saved.host or target.host or target.own_name or str(target.client)

    @property
    def period(self) -> spool.SpoolPeriod:
        """Today's spool period, with the ids by which the store identifies the computer."""
        ids = replace(
            self._task_list.ids if self._task_list else ClientIds(),
            name=self.target.own_name or self.name,
            file=self._state_file,
            address=digest_of(place_of(self.target.client)),
            given=self.target.host,
        )
        return spool.SpoolPeriod.today(spool.Activity.WATCH, ids.for_the_spool(self._began_at))

    def close(self) -> None:
        """Disconnect, and release the client's lock."""
        self.target.client.close()
        self._state_store.close()

    def abandon(self) -> None:
        """From another thread: stop polling, and leave the client to the next `watch`."""
        self.target.client.interrupt()
        self._state_store.close()

    def try_password(self, password: str) -> None:
        """Use this password at the next poll."""
        self.target.typed_password, self._refused_at = password, 0

    def poll(self, thorough: bool = False, quietly: bool = False) -> None:
        """Poll once. `thorough` fetches the whole state; `quietly` does not report errors."""
        if 0 <= self._clock() - self._refused_at < _RETRY_AFTER_REFUSAL_S:
            return
        try:
            self._follow(self._task_list if self.is_connected else None, thorough)
        except ClientError as error:
            self._on_error(error, quietly)
        has_new = bool(self._found)
        # In this order a kill between the two repeats observations, which does no harm.
        self._spool()
        if has_new or abs(self._clock() - self._kept_at) >= _SAVE_EVERY_S * self.client_count:
            self._save_state()
        if self._programs and self.is_connected:
            self._programs.update_in_background()
        if self._refused_at:  # another watch may have the right password
            self._save_state()
            self._state_store.release()
            self._task_list = None

    def finish(self) -> None:
        """Poll a last time, and save everything."""
        if self.is_connected:
            self.poll(thorough=True)
        self._found += self._contacts.end()
        self._spool()
        self._save_state()
        if self._programs:
            self._programs.wait()

    def _spool(self) -> None:
        if self._found:
            spool.append(self._database, self._found, self.period)
        self.endings.count(self._ended, self._found)
        self._found, self._ended = [], []

    def _save_state(self) -> None:
        if self._task_list:  # otherwise another watch may have saved later progress
            self._kept_at = self._clock()
            self._state_store.save(self.saved)

    def _on_error(self, error: ClientError, quietly: bool) -> None:
        self.target.client.close()
        self.is_connected = False
        if self._state_store.is_closed:  # we closed the connection ourselves
            return
        self.saved.answered_at = None
        if not quietly and type(error) not in self._errors_reported:
            self._tell(waiting_after(error))
        self._errors_reported.add(type(error))
        self.trouble = error.with_traceback(None)  # which would keep a long reply in memory
        self._gap = self._gap or GapCause.NO_ANSWER
        if isinstance(error, AlreadyWatchedError):
            self._gap, self._refused_at = GapCause.NOT_WATCHING, 0
            self.is_here = False  # the other watch samples the cards
            return
        if self.saved.host or self.target.own_name:
            self._found += self._contacts.note(self.name, self._clock() + self._clock_offset, error)
        if self._files and self._task_list:  # a client saves its state as it quits
            self._add(self._files.look())
        # An absent client is cheap to ask again. One that gives a bad answer would only repeat it.
        self._refused_at = 0 if isinstance(error, UnreachableError) else self._clock()

    def _connect(self) -> TaskList:
        self._state_store.acquire()
        target, client = self.target, self.target.client
        target.log_in(self._tell)
        host = target.host or target.own_name or (this_machine() if client.is_local else None)
        if not host:
            raise ClientError(
                f"The client at {client} does not say what its computer is called. "
                + advise(Action.NAME_CLIENT_HOST)
                + "."
            )
        if not self._task_list or host != self.saved.host:
            self.saved, self._files = self._state_store.load(host), None
            self.saved.address, self.saved.answered_at = digest_of(place_of(client)), None
            self._task_list, self._log_began_at = TaskList(client, host), None
        if usual := target.data_directory(target.own_name, None):
            self._state_file = digest_of(os.path.realpath(usual / STATE_FILE))
        self._unfinished_after_gap = set()
        self._catch_up(self._task_list, host)
        self._unfinished_after_gap = self._task_list.unfinished_keys
        folder = target.data_directory(target.own_name, self._messages.data_directory)
        self.is_here = target.is_here(target.own_name)
        if host != self._greeted:
            self._greeted = host
            self._tell(self._greeting(folder))
        if folder and not self._files:
            self._files = DataDirectoryPoller(folder, host, self.saved.log_marks, self._tell)
            self.saved.log_marks = self._files.log_marks
            self._programs = ProgramKeeper(self._database, folder)
        self._tracker = Tracker(host, self.saved.runs, self.saved.standstills)
        return self._task_list

    def _catch_up(self, task_list: TaskList, host: str) -> None:
        """Read the state and the event log, unless the log was read before a short break."""
        before = self._state_fetched_at
        self._fetch_state(task_list)
        is_same_log = task_list.started_at and task_list.started_at == self._log_began_at
        if is_same_log and self._state_fetched_at - before < OLD_RESULTS_S:
            return
        self._messages, self._log_began_at = MessagePoller(self.target.client), None
        reply = self._messages.ask()
        with _READING:
            self._found += self._messages.backlog(reply, host)
            self._spool()
        self._log_began_at = task_list.started_at

    def _greeting(self, folder: Path | None) -> str:
        text = f"Watching {self.name} at {self.target.client}"
        if folder:
            return f"{text}, and its data directory {folder}."
        if self.is_here:
            return (
                f"{text}. Its data directory was not found or can't be read, so there is no "
                "stderr: " + advise(Action.SEE_DATA_DIRECTORY) + "."
            )
        if self.client_count > 1:
            return f"{text}."
        return f"{text}. Stderr and sensors can be read only on that computer itself."

    def _follow(self, connected: TaskList | None, thorough: bool) -> None:
        task_list = connected or self._connect()
        active = active_tasks(self.target.client)
        now, before = self._clock() + self._clock_offset, self.saved.polled_at
        if before and not self._gap and not 0 <= now - before <= _GAP_S:
            self._gap = GapCause.CLOCK_JUMPED
        runs = active.runs
        self._is_stale |= self._messages.look(now) or runs.keys() != self.saved.runs.keys()
        self._found += self._messages.failures(self.name)
        if thorough or (connected and self._gap) or self._state_is_due(task_list, runs, now):
            self._fetch_state(task_list)
        if self._files:
            self._add(self._files.look())
            self._place(active, self._files)
        else:
            self._found += self._credit.ask(self.target.client, self.name, now, thorough)
        self._track(task_list, now, runs)
        if before and self._gap:
            self._report_gap(task_list, min(before, now), max(before, now), self._gap)
        self._found += self._contacts.note(self.name, now)
        self._gap, self._ended_unseen, self._unfinished_after_gap = None, [], set()
        self.saved.polled_at, self.saved.client_started_at = now, task_list.started_at
        self.saved.answered_at, self.saved.unfinished = time.time(), task_list.unfinished
        self.is_connected, self.trouble, self._refused_at = True, None, 0
        self._errors_reported.clear()

    def _state_is_due(self, task_list: TaskList, active: dict[str, WatchedRun], now: float) -> bool:
        ended = self.saved.runs.keys() - active.keys()
        if not task_list.has_listed_reported and any(k not in self.endings.elapsed for k in ended):
            return True  # they may be gone in seconds
        every_s = (
            _WHOLE_STATE_EVERY_S if task_list.knows_old_results else _NO_OLD_RESULTS_STATE_EVERY_S
        )
        is_old = abs(now - self._state_fetched_at) > every_s
        return (self._is_stale or is_old) and not self.states.rest_s

    def _track(self, task_list: TaskList, now: float, active: dict[str, WatchedRun]) -> None:
        for key, run in active.items():
            if app := task_list.app_of(key):
                run.app, run.cores = app.name, app.cores or run.cores
        poll = Poll(
            at=now,
            since=None if self._gap else self.saved.polled_at,
            active=active,
            starts=self._messages.starts,
            ends=self._messages.ends,
            cpu_load=psutil.cpu_percent() if self.is_here else None,
        )
        self._found += self._tracker.advance(poll, self.endings.elapsed)

    def _fetch_state(self, task_list: TaskList) -> None:
        share = min(
            cpu_budget.STATES_SHARE / self.client_count, cpu_budget.ONE_CLIENTS_STATES_SHARE
        )
        with self.states.spending(share):
            asked_at = self._clock()
            replies = task_list.ask()
            earliest, latest = asked_at - _CLOCK_SLACK_S, self._clock() + _CLOCK_SLACK_S
            with _READING:
                self._add(task_list.changes(replies, asked_at + self._clock_offset))
                self._spool()
        # Times are kept in the client's clock, as its logs are.
        if (theirs := task_list.clock) and not earliest <= theirs - self._clock_offset <= latest:
            self._clock_offset = theirs - asked_at
        self._state_fetched_at, self._is_stale = asked_at + self._clock_offset, False

    def _add(self, found: list[Observation]) -> None:
        self._found += found
        for task in self.endings.add(found, self.client_count):
            # A poll reads several sources in turn, and a task can end between two of them.
            is_in_gap = (
                self._gap and key_of(task.project, task.name) not in self._unfinished_after_gap
            )
            if is_in_gap:
                self._ended_unseen.append(task.finished_at or task.finished_by or 0)
            if not (is_in_gap and self._gap is GapCause.NOT_WATCHING):
                self._ended.append(task)

    def _place(self, active: ActiveTasks, files: DataDirectoryPoller) -> None:
        """Read new tasks' card numbers from their slots, for a client with one GPU."""
        for key, run in active.runs.items():
            is_unplaced = key not in self.saved.runs and run.cards and not run.devices
            if is_unplaced and (slot := active.slots[key]) is not None:
                self._found += files.card_from_slot(run.name, slot)

    def _report_gap(self, task_list: TaskList, since: float, until: float, cause: GapCause) -> None:
        restarted = self.saved.client_started_at != task_list.started_at
        if restarted and cause is GapCause.NO_ANSWER:
            cause = GapCause.RESTARTED
        ended = sum(moment >= since for moment in self._ended_unseen)
        text = gap_text(since, until, cause, ended, restarted, self._files is not None)
        gap = Event(source=SourceName.WATCH, host=self.saved.host, kind="gap", text=text)
        self._found.append(replace(gap, seen_at=round(since, 1)))
        self._tell(f"{self.name}: {text}")


def waiting_after(trouble: ClientError) -> str:
    """The message for an error after which `watch` keeps trying."""
    if isinstance(trouble, AlreadyWatchedError):
        return str(trouble) + " This one takes over if that one stops."
    return str(trouble) + " Waiting for it."
