"""Notify the user of each new verdict and problem, once, whether or not a page is open."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .settings import JsonFile
from .workers import Workers

# A check takes seconds. Checks may take this share of the time, and save up this much of it, so
# that a rare change is noticed at once and a busy farm costs little.
_SHARE_OF_TIME = 0.003
_MOST_SAVED_S = 20
_LOOK_EVERY_S = 5
_CHECK_ANYWAY_S = 3600  # a card falls silent with no change in the data
_OVER_AFTER_S = 86_400  # a problem that comes back sooner is the same one

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Notice:
    """A verdict or a problem that holds now."""

    key: str  # the same for as long as it is the same news, however its figures move
    host: str
    title: str
    text: str
    is_problem: bool


@dataclass(frozen=True)
class Findings:
    """The user's own computers, and their notices, the most urgent first."""

    hosts: list[str]
    notices: list[Notice]


def take_new(seen: JsonFile, found: Findings, now: float) -> list[Notice]:
    """The notices that were not seen before, which are then saved as seen.

    What a computer brings with it, as at a first import, is history and not news.
    """
    saved = seen.read()
    hosts, expiries = saved.get("hosts", []), saved.get("expiries", {})
    current = {each.key: each for each in found.notices}
    new = [each for key, each in current.items() if each.host in hosts and key not in expiries]
    kept = {key: expiry for key, expiry in expiries.items() if expiry is None or expiry > now}
    kept |= {key: now + _OVER_AFTER_S if each.is_problem else None for key, each in current.items()}
    seen.update(hosts=found.hosts, expiries=kept)
    return new


def in_one(notices: list[Notice]) -> tuple[str, str]:
    """The title and text of the one notification for these notices."""
    first, *others = notices
    return first.title + (f", and {len(others)} more" if others else ""), first.text


class Notifier:
    """Checks in a background thread. `state` gives a value that changes with the data."""

    def __init__(self, database: Path, workers: Workers, state: Callable[[], object]) -> None:
        self._database, self._workers, self._state = database, workers, state
        self._settings, self._seen = JsonFile(database, "settings"), JsonFile(database, "notified")
        self._checked: tuple[object, float] | None = None  # the state, and when
        self._saved_s: float = _MOST_SAVED_S

    @property
    def is_on(self) -> bool:
        return bool(self._settings.read().get("notifies", True))

    def switch(self, on: bool) -> None:
        """Turn notifications on or off. What happened while they were off is not told."""
        if on and not self.is_on:
            self._seen.update(hosts=[])
            self._checked = None
        self._settings.update(notifies=on)

    def show(self, title: str, text: str) -> bool:
        """Show a notification. A worker does it, so that the server loads no desktop library."""
        return bool(self._workers.submit("notices.show", title, text).result())

    def run(self, stop: threading.Event, is_importing: Callable[[], bool]) -> None:
        """Check whenever it is due, until `stop` is set."""
        while not stop.wait(_LOOK_EVERY_S):
            self._saved_s = min(_MOST_SAVED_S, self._saved_s + _SHARE_OF_TIME * _LOOK_EVERY_S)
            state, began = self._state(), time.monotonic()
            if self._is_due(state, began) and not is_importing():
                self._checked = state, began
                try:
                    self._check()
                except Exception:  # the next check may work, and recording goes on
                    if not stop.is_set():
                        _log.exception("Looking for something to notify of failed")
                self._saved_s -= time.monotonic() - began

    def _is_due(self, state: object, now: float) -> bool:
        before = self._checked
        has_changed = not before or state != before[0] or now - before[1] > _CHECK_ANYWAY_S
        return has_changed and self._saved_s > 0 and self.is_on and self._database.exists()

    def _check(self) -> None:
        found = self._workers.submit("notices.current", self._database).result()
        if (new := take_new(self._seen, found, time.time())) and not self.show(*in_one(new)):
            _log.info("The desktop did not take a notification: %s. %s", *in_one(new))
