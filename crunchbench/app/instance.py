"""Keep to one running app for each database, and let a second start find the first."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from http.client import HTTPConnection
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import CrunchbenchError
from ..util.files import replacing

LOOPBACK = "127.0.0.1"

_LONGEST_START_S = 30  # of another app, on a slow disk that is busy with logging in
_LONGEST_STOP_S = 90  # putting BOINC's set-up back may wait for a client that does not answer


@dataclass(frozen=True)
class AppAddress:
    """A running app's port and secret key."""

    port: int
    key: str

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/?key={self.key}"

    @property
    def headers(self) -> dict[str, str]:
        """The headers that admit a request."""
        return {"Authorization": f"Bearer {self.key}"}


class Instance:
    """The lock and the address file of a database's app."""

    def __init__(self, database: Path) -> None:
        self._file = Path(f"{database}.app.json")
        self._lock = FileLock(f"{database}.app.lock")

    @contextmanager
    def claimed(self) -> Iterator[AppAddress | None]:
        """Take the lock and yield None, or yield the address of the app that holds it."""
        self._file.parent.mkdir(parents=True, exist_ok=True)
        if other := self._claim():
            yield other
            return
        try:
            self._file.unlink(missing_ok=True)  # left by an app that was killed
            yield None
        finally:
            with suppress(OSError):
                self._file.unlink()
            self._lock.release()

    def _claim(self) -> AppAddress | None:
        deadline = time.monotonic() + _LONGEST_START_S
        while time.monotonic() < deadline:
            with suppress(Timeout):
                self._lock.acquire(timeout=0.2)
                return None
            with suppress(OSError, ValueError, TypeError):
                return AppAddress(**json.loads(self._file.read_bytes()))
        raise CrunchbenchError(
            f"Another crunchbench app uses this database, but {self._file} does not say where "
            "its page is. Quit it, and start again."
        )

    def publish(self, address: AppAddress) -> None:
        """Write the address file. It holds the key, so only its owner may read it."""
        with replacing(self._file, durable=False) as draft:
            handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(handle, "w", encoding="ascii") as file:
                json.dump(asdict(address), file)

    def quit(self) -> bool:
        """Stop the running app, and wait until it has stopped. False if none was running."""
        with self.claimed() as running:
            if not running:
                return False
        # After an upgrade the app that still runs is the earlier release, which wants a cookie.
        headers = running.headers | {"Cookie": f"crunchbench-{running.port}={running.key}"}
        connection = HTTPConnection(LOOPBACK, running.port, timeout=_LONGEST_START_S)
        with suppress(OSError), closing(connection):  # it may be stopping already
            connection.request("POST", "/quit", headers=headers)
            connection.getresponse()
        try:
            with self._lock.acquire(timeout=_LONGEST_STOP_S):
                return True
        except Timeout:
            raise CrunchbenchError("The app was asked to quit, but is still running.") from None
