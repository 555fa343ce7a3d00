"""Run `watch` in a background thread for as long as the app runs."""

import logging
import threading
from collections import deque
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..api import Database
from ..errors import CrunchbenchError

if TYPE_CHECKING:
    from ..results.public import Watched

_RETRY_AFTER_S = 30  # what ends a watch, such as a full disk, takes the user a while to mend
_MESSAGES_KEPT = 20

_log = logging.getLogger(__name__)


class Recorder:
    """Runs `watch`, restarts it after errors, and keeps its status for the pages."""

    def __init__(self, db: Database) -> None:
        self.clients: list[Watched] = []
        self.trouble: str | None = None
        self.messages: deque[str] = deque(maxlen=_MESSAGES_KEPT)
        self.since = datetime.now(UTC)  # the clients' counts are from then
        self._db = db
        self._is_closing = False
        self._cancel = threading.Event()
        self._thread = threading.Thread(target=self._record, name="recorder", daemon=True)

    @property
    def tasks_ended(self) -> int:
        return sum(client.done + client.failed + client.aborted for client in self.clients)

    @property
    def recorded(self) -> int:
        """How many clients are being recorded now."""
        return sum(client.connected or client.watched_elsewhere for client in self.clients)

    def start(self) -> None:
        self._thread.start()

    def restart(self) -> None:
        """Restart `watch`, as after the user names BOINC's data directory."""
        self._cancel.set()

    def close(self) -> None:
        """Stop recording, and wait for the last poll."""
        self._is_closing = True
        self._cancel.set()
        if self._thread.is_alive():
            self._thread.join()

    def _record(self) -> None:
        while True:
            self._cancel.clear()
            if self._is_closing:
                return
            self.since = datetime.now(UTC)
            try:
                self._db.watch(wait=True, seen=self._see, progress=self._tell, cancel=self._cancel)
            except CrunchbenchError as error:
                self._note_trouble(str(error))
            except Exception as error:  # a bug must not end weeks of recording
                self._note_trouble(f"Recording broke off, and starts again: {error!r}", error)
            self._cancel.wait(_RETRY_AFTER_S)

    def _see(self, clients: "list[Watched]") -> None:
        self.clients, self.trouble = clients, None

    def _tell(self, message: str) -> None:
        _log.info("%s", message)
        self.messages.append(message)

    def _note_trouble(self, trouble: str, bug: Exception | None = None) -> None:
        if trouble != self.trouble:
            _log.warning("%s", trouble, exc_info=bug)
        self.clients, self.trouble = [], trouble
