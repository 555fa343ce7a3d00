"""Following one client, poll by poll."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import psutil

from .. import values
from ..boinc_xml import Element
from ..client.rpc import ClientError, UnreachableError
from ..observations import Event, Observation, SourceName
from ..source import this_machine
from ..store import spool
from .endings import Endings, Gap, gap_text
from .files import Files
from .holdings import Holdings, key_of
from .memory import Memory, Notes
from .messages import Messages
from .runs import Run
from .targets import Target
from .tracker import Poll, Tracker, active_runs

_ACTIVE = "<get_results>\n<active_only>1</active_only>\n</get_results>"
_GAP_S = 40  # longer than a reply may take
_RETRY_AFTER_REFUSAL_S = 60
_WHOLE_STATE_EVERY_S = 60
_WHOLE_STATE_BUDGET = 0.002  # of a core, however large the state and however often tasks end
_CLOCK_SLACK_S = 2  # a smaller difference from the client's clock is the reply's delay


class Follower:
    def __init__(
        self,
        target: Target,
        database: Path,
        tell: Callable[[str], None],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.target, self._database, self._tell, self._clock = target, database, tell, clock
        self._memory = Memory(database, target.client)
        self.notes = Notes()
        self.endings = Endings()
        self.is_here = self.is_connected = False
        self._files: Files | None = None
        self._found: list[Observation] = []  # not yet in the spool
        self._gap: Gap | None = Gap.NOT_WATCHING
        self._ended_unseen: list[float] = []
        self._ahead = 0.0  # how far the client's clock is ahead of ours
        self._looked_at = self._look_after = 0.0
        self._is_stale = False
        self._trouble: type[ClientError] | None = None
        self._refused_at = 0.0

    @property
    def name(self) -> str:
        return self.notes.host or self.target.host or str(self.target.client)

    def close(self) -> None:
        self.target.client.close()
        self._memory.close()

    def poll(self, thorough: bool = False) -> None:
        if 0 <= self._clock() - self._refused_at < _RETRY_AFTER_REFUSAL_S:
            return
        try:
            if not self.is_connected:
                self._connect()
            self._follow(thorough)
        except ClientError as error:
            self._lost(error)
            if self._files:  # a client saves its state as it quits
                self._add(self._files.look())
        # In this order a kill between the two repeats observations, which does no harm.
        spool.append(self._database, self._found)
        self._found = []
        if self.notes.host:
            self._memory.keep(self.notes)

    def _lost(self, error: ClientError) -> None:
        self.target.client.close()
        self._gap = self._gap or Gap.NO_ANSWER
        if self._trouble is not type(error):
            self._tell(f"{error} Waiting for it.")
        self.is_connected, self._trouble = False, type(error)
        # An absent client is cheap to ask again. One that gives a bad answer would only repeat it.
        self._refused_at = 0 if isinstance(error, UnreachableError) else self._clock()

    def _connect(self) -> None:
        client = self.target.client
        self.target.log_in(self._tell)
        own_name = client.ask("<get_host_info/>").first("host_info").get("domain_name")
        host = self.target.host or own_name or (this_machine() if client.is_local else None)
        if not host:
            raise ClientError(
                f"The client at {client} does not say what its computer is called. Give --host."
            )
        self._holdings, self._messages = Holdings(client, host), Messages(client)
        self._found += self._messages.backlog(host)
        folder = self.target.data_directory(own_name, self._messages.data_directory)
        if host != self.notes.host:
            self.notes, self._files = self._memory.recall(host), None
            self.is_here = self.target.is_here(own_name)
            self._tell(self._greeting(folder))
        if folder and not self._files:
            self._files = Files(folder, host, self.notes.log_marks, self._tell)
            self.notes.log_marks = self._files.log_marks
        self._tracker = Tracker(host, self.notes.runs)
        self._look_at_state()
        self.is_connected, self._trouble = True, None

    def _greeting(self, folder: Path | None) -> str:
        text = f"Watching {self.name} at {self.target.client}"
        if folder:
            return f"{text}, and its data directory {folder}."
        if self.is_here:
            return (
                f"{text}. Its data directory was not found or can't be read, so there is no "
                "stderr: see --data-dir."
            )
        return f"{text}. Stderr and sensors can be read only on that computer itself."

    def _follow(self, thorough: bool) -> None:
        results = self.target.client.ask(_ACTIVE).first("results")
        now, active = self._clock() + self._ahead, active_runs(results)
        before = self.notes.polled_at
        if before and not self._gap and not 0 <= now - before <= _GAP_S:
            self._gap = Gap.CLOCK_JUMPED
        self._is_stale |= self._messages.look(now) or active.keys() != self.notes.runs.keys()
        if thorough or self._gap or self._state_is_due(now):
            self._look_at_state()
        if self._files:
            self._add(self._files.look())
            self._place(results, active, self._files)
        self._track(now, active)
        if before and self._gap:
            self._report_gap(min(before, now), max(before, now), self._gap)
        self._gap, self._ended_unseen = None, []
        self.notes.polled_at, self.notes.client_started_at = now, self._holdings.started_at

    def _state_is_due(self, now: float) -> bool:
        is_resting = self._looked_at <= now < self._look_after
        is_old = abs(now - self._looked_at) > _WHOLE_STATE_EVERY_S
        return (self._is_stale or is_old) and not is_resting

    def _track(self, now: float, active: dict[str, Run]) -> None:
        for key, run in active.items():
            if task := self._holdings.task(key):
                run.app, run.cores = task.app, self._holdings.cores(task) or run.cores
        poll = Poll(
            at=now,
            since=None if self._gap else self.notes.polled_at,
            active=active,
            starts=self._messages.starts,
            ends=self._messages.ends,
            cpu_load=psutil.cpu_percent() if self.is_here else None,
        )
        self._found += self._tracker.advance(poll, self.endings.elapsed)

    def _look_at_state(self) -> None:
        began, asked_at = time.thread_time(), self._clock()
        self._add(self._holdings.look(asked_at + self._ahead))
        # Times are kept in the client's clock, as its logs are.
        if theirs := self._holdings.clock:
            earliest, latest = asked_at - _CLOCK_SLACK_S, self._clock() + _CLOCK_SLACK_S
            if not earliest <= theirs - self._ahead <= latest:
                self._ahead = theirs - asked_at
        self._looked_at, self._is_stale = asked_at + self._ahead, False
        rest_s = (time.thread_time() - began) / _WHOLE_STATE_BUDGET
        self._look_after = self._looked_at + min(rest_s, _WHOLE_STATE_EVERY_S)

    def _add(self, found: list[Observation]) -> None:
        self._found += found
        ended = self.endings.add(found)
        if self._gap:
            self._ended_unseen += [task.finished_at or task.finished_by or 0 for task in ended]
        if self._gap is not Gap.NOT_WATCHING:
            self.endings.outcomes.update(str(task.outcome) for task in ended)

    def _place(self, results: Element, active: dict[str, Run], files: Files) -> None:
        """A client with one GPU doesn't number it in its replies, but a task's slot does."""
        new = {key: run for key, run in active.items() if key not in self.notes.runs}
        unplaced = {key: run for key, run in new.items() if run.cards and not run.devices}
        if not unplaced:
            return
        for result in results.all("result"):
            run = unplaced.get(key_of(result.get("project_url"), result.get("name")))
            slot = values.whole(result.first("active_task").get("slot"))
            if run and slot is not None:
                self._found += files.placed(run.name, slot)

    def _report_gap(self, since: float, until: float, cause: Gap) -> None:
        restarted = self.notes.client_started_at != self._holdings.started_at
        if restarted and cause is Gap.NO_ANSWER:
            cause = Gap.RESTARTED
        ended = sum(moment >= since for moment in self._ended_unseen)
        text = gap_text(since, until, cause, ended, restarted, self._files is not None)
        gap = Event(source=SourceName.WATCH, host=self.notes.host, kind="gap", text=text)
        self._found.append(replace(gap, seen_at=round(since, 1)))
        self._tell(f"{self.name}: {text}")
