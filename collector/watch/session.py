"""Run one `watch`: start a poller for each client, ask for passwords, and report progress."""

import math
import queue
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.progress import Progress
from ...util.words import joined
from ..client.rpc import ClientError, PasswordError, UnreachableError
from ..hardware.probe import Probe
from ..store import spool
from . import overview
from .client_list import ClientEntry
from .follower import Follower, waiting_after
from .overview import Watched as Watched
from .poller import FirstTry, Poller, PollerEvent
from .roster import Roster
from .sensors import Sensors
from .targets import Target

_TROUBLES_NAMED = 3


class Startup:
    """Handles first connections: asks for passwords, and gives up if no client answers.

    The clients that have answered are recorded meanwhile.
    """

    def __init__(
        self,
        pollers: Iterable[Poller],
        tell: Callable[[str], None],
        ask_password: Callable[[str], str] | None,
        waits: bool,
        is_remembered_farm: bool,
    ) -> None:
        """With `waits`, `watch` continues even if no client answers."""
        # A farm may well be switched off for the night. A name that was just typed may be wrong.
        waits |= is_remembered_farm
        self._tell, self._ask_password, self._continues = tell, ask_password, waits
        self._untried = list(pollers)
        self._unreported: list[ClientError] = []
        self._last_typed: str | None = None
        self._offered: set[Poller] = set()  # those that have been tried with the last one typed
        # A farm's start may be unattended, so one password that has changed must not hold it up.
        self._not_to_ask = {
            poller
            for poller in self._untried
            if is_remembered_farm and (poller.member.password_file or poller.member.keyring_entry)
        }

    @property
    def is_under_way(self) -> bool:
        return any(poller.is_responsive for poller in self._untried)

    def tried(self, poller: Poller) -> None:
        """Handle the result of a first attempt to connect."""
        trouble = poller.follower.trouble
        if poller in self._untried:
            if isinstance(trouble, PasswordError) and (password := self._password_for(poller)):
                poller.try_password(password)
                return
            self._untried.remove(poller)
        if trouble:
            self._unreported.append(trouble)
        self._continues |= poller.has_answered
        if self._continues:
            while self._unreported:
                self._tell(waiting_after(self._unreported.pop(0)))
        elif not self._untried:
            self.fail_if_none_answered()

    def _password_for(self, poller: Poller) -> str | None:
        """Try the last password typed before asking, as many farms use one throughout."""
        if not self._ask_password or poller in self._not_to_ask:
            return None
        if self._last_typed and poller not in self._offered:
            self._offered.add(poller)
            return self._last_typed
        self._not_to_ask.add(poller)
        client = poller.follower.target.client
        if typed := self._ask_password(f"Password of the BOINC client at {client}").strip():
            self._last_typed, self._offered = typed, set()
        return typed

    def fail_if_none_answered(self) -> None:
        """Raise the clients' errors, unless one answered or `watch` is to wait."""
        if self._continues:
            return
        silent = (poller.follower.target.client for poller in self._untried)
        troubles = [*self._unreported, *(client.unreachable(TimeoutError()) for client in silent)]
        if not troubles:
            raise UnreachableError("No client is remembered. " + advise(Action.NAME_CLIENT) + ".")
        text = joined(*map(str, troubles[:_TROUBLES_NAMED]))
        if more := troubles[_TROUBLES_NAMED:]:
            text += f" {len(more)} more can't be watched either."
        raise type(troubles[0])(text)


_REFRESH_EVERY_S = 1
_OVERTIME_S = 15  # for first and for last polls, if each reply comes just in time
_SHORT_WAIT_S = 0.05


@dataclass(frozen=True)
class Listeners:
    """The caller's callbacks. All are called in the thread that runs the session."""

    progress: Progress
    ask_password: Callable[[str], str] | None = None
    status: Callable[[list[str]], object] | None = None
    seen: Callable[[list[Watched]], object] | None = None


class WatchSession:
    """The main loop of `watch`."""

    def __init__(
        self, database: Path, roster: Roster, interval: float, listeners: Listeners
    ) -> None:
        self._database, self._roster, self._interval = database, roster, interval
        self._listeners, self._tell = listeners, listeners.progress.tell
        self._inbox: queue.SimpleQueue[PollerEvent] = queue.SimpleQueue()
        self._pollers: dict[str, Poller] = {}  # by place
        self._duplicate_names: set[str] = set()

    @property
    def _followers(self) -> list[Follower]:
        return [poller.follower for poller in self._pollers.values()]

    def run(self, seconds: float | None, wait: bool) -> list[Watched]:
        """Watch until the time is up, it is cancelled, or KeyboardInterrupt is raised."""
        members = self._roster.members()
        with Probe() as probe:
            if probe.trouble and any(member.client.is_local for member in members.values()):
                self._tell(f"NVIDIA's cards can't be sampled: {probe.trouble}")
            sensors = Sensors(probe)
            try:
                with suppress(KeyboardInterrupt):
                    self._follow(members)
                    self._main_loop(sensors, math.inf if seconds is None else seconds, wait)
            finally:
                _stop(list(self._pollers.values()))
            self._sample(sensors, last=True)
        while not self._inbox.empty():
            self._deliver(self._inbox.get())
        return list(map(overview.watched, self._followers))

    def _follow(self, members: dict[str, ClientEntry]) -> None:
        """Start and stop pollers so that exactly these clients are followed."""
        unwanted = [
            place
            for place, poller in self._pollers.items()
            if members.get(place) not in (poller.member, poller.follower.target.member)
        ]
        for place in set(unwanted) - members.keys():
            self._tell(f"Stopped watching {self._pollers[place].follower.name}.")
        _stop([self._pollers.pop(place) for place in unwanted])
        new = {place: self._poller(members[place]) for place in members.keys() - self._pollers}
        every = self._pollers | new
        self._pollers = {place: every[place] for place in members}
        for follower in self._followers:
            follower.client_count = len(members)
        for poller in new.values():
            poller.start()

    def _poller(self, member: ClientEntry) -> Poller:
        target, send = Target.of(member), self._inbox.put
        follower = Follower(target, self._database, send)
        return Poller(
            member, follower, self._interval, send, lambda: self._roster.answered(target, send)
        )

    def _main_loop(self, sensors: Sensors, seconds: float, wait: bool) -> None:
        ask, is_farm = self._listeners.ask_password, self._roster.is_remembered_farm
        start = Startup(self._pollers.values(), self._tell, ask, wait, is_farm)
        if not self._pollers:
            start.fail_if_none_answered()
        until, refresh_at = time.monotonic() + seconds, 0.0
        while not self._listeners.progress.is_cancelled:
            now = time.monotonic()
            is_starting = start.is_under_way and now < until + _OVERTIME_S
            if now >= until and not is_starting and self._inbox.empty():
                start.fail_if_none_answered()
                return
            with suppress(queue.Empty):
                event = self._inbox.get(timeout=max(min(until, refresh_at) - now, _SHORT_WAIT_S))
                self._deliver(event, start)
            if time.monotonic() >= refresh_at:
                refresh_at = time.monotonic() + _REFRESH_EVERY_S
                self._refresh(sensors)

    def _refresh(self, sensors: Sensors) -> None:
        if self._roster.has_changed:
            try:
                self._follow(self._roster.members())
            except CrunchbenchError as error:  # somebody is editing the list
                self._tell(str(error))
        self._sample(sensors)
        self._warn_of_duplicate_names()
        if self._listeners.status:
            self._listeners.status(overview.lines(self._followers, sensors.latest))
        if self._listeners.seen:
            self._listeners.seen(list(map(overview.watched, self._followers)))

    def _warn_of_duplicate_names(self) -> None:
        self_named = (
            each for each in self._followers if each.is_connected and not each.target.host
        )
        for name, clients in Counter(each.name.lower() for each in self_named).items():
            if clients > 1 and name not in self._duplicate_names:
                self._duplicate_names.add(name)
                self._tell(
                    f"Warning: more than one client is called {name}. They are told apart by "
                    "BOINC's ids, and numbered. " + advise(Action.NAME_CLIENTS) + "."
                )

    def _deliver(self, event: PollerEvent, start: Startup | None = None) -> None:
        if isinstance(event, Exception):
            raise event
        if not isinstance(event, FirstTry):
            self._tell(event)
        elif start:
            start.tried(event.poller)

    def _sample(self, sensors: Sensors, last: bool = False) -> None:
        here = [follower for follower in self._followers if follower.is_here]
        found = sensors.look(sorted({follower.name for follower in here}), time.time(), last)
        for follower in here if found else ():
            own = [each for each in found if each.host == follower.name]
            spool.append(self._database, own, follower.period)


def _stop(pollers: list[Poller]) -> None:
    """Let all poll once more, in parallel, and disconnect the clients that stall."""
    for poller in pollers:
        poller.stop()
    deadline = time.monotonic() + _OVERTIME_S
    for poller in pollers:
        while poller.is_responsive and time.monotonic() < deadline:
            poller.join(_SHORT_WAIT_S)
        poller.follower.abandon()
    deadline = time.monotonic() + _REFRESH_EVERY_S / 2  # to spool what they had found by then
    for poller in pollers:
        poller.join(max(0, deadline - time.monotonic()))
