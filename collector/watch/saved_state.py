"""Save `watch`'s progress, so that a task that spans a restart of it is measured whole."""

import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.files import read_bytes, replacing
from ..client.rpc import ClientError, RpcClient
from .runs import WatchedRun


@dataclass
class WatchState:
    """One client's progress. The field names are the keys of the saved JSON."""

    host: str | None = None
    polled_at: float | None = None
    client_started_at: float | None = None
    log_marks: dict[str, int] | None = None
    runs: dict[str, WatchedRun] = field(default_factory=dict)
    address: str | None = None  # a digest of it
    answered_at: float | None = None  # by our own clock; None once a poll has failed
    unfinished: int = 0
    # By `WatchedRun.kind`: the longest time without progress in each of its latest tasks.
    standstills: dict[str, list[float]] = field(default_factory=dict)


def saved_states(database: Path) -> list[WatchState]:
    """The progress of every client that has been watched."""
    return list(filter(None, map(_load, sorted(folder(database).glob("*.json")))))


def _load(path: Path) -> WatchState | None:
    # A power cut can corrupt the file. As on a first start, only running tasks are affected.
    with suppress(OSError, ValueError, TypeError, AttributeError):
        saved = WatchState(**json.loads(read_bytes(path)))
        saved.runs = {key: WatchedRun(**run) for key, run in saved.runs.items()}  # type: ignore[arg-type]
        return saved
    return None


def folder(database: Path) -> Path:
    """The folder beside the database in which `watch` keeps its files."""
    return Path(f"{database}.watch")


def place_of(client: RpcClient) -> str:
    """The client's address and port, normalised so that every spelling gives the same."""
    address = client.address.lower()
    # Each loopback address can have a client of its own, or a tunnel to one.
    is_usual = client.is_local and (address == "127.0.0.1" or not address.startswith("127."))
    return f"{'local' if is_usual else address} {client.port}"


def unwritable(database: Path, error: OSError) -> CrunchbenchError:
    """The error to show when the folder can't be written."""
    return CrunchbenchError(
        f"Can't write to {folder(database)}: {error.strerror}. Free some space"
        + advise(Action.OR_OTHER_DATABASE)
        + "."
    )


class AlreadyWatchedError(ClientError):
    """Another `watch` records this client into the same database."""


class StateFile:
    """One client's progress file. Its lock keeps a second `watch` from recording it too."""

    def __init__(self, database: Path, client: RpcClient) -> None:
        self._database, self._client = database, client
        name = hashlib.sha256(place_of(client).encode()).hexdigest()[:16]
        self._path = folder(database) / f"{name}.json"
        self._lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        self._in_use = threading.RLock()  # another thread may close it
        self.is_closed = False

    def acquire(self) -> None:
        """Take the lock, or raise `AlreadyWatchedError`."""
        try:
            with self._in_use:
                if not self._lock.is_locked and not self.is_closed:
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    self._lock.acquire(timeout=0)
        except Timeout:
            raise AlreadyWatchedError(
                f"The client at {self._client} is already being watched for this database, by the "
                "app or another watch."
            ) from None
        except OSError as error:
            raise unwritable(self._database, error) from None

    def release(self) -> None:
        """Release the lock."""
        with self._in_use:
            self._lock.release()

    def close(self) -> None:
        """Release the lock for good."""
        with self._in_use:
            self.is_closed = True
            self.release()

    def load(self, host: str) -> WatchState:
        """The saved progress for this host, or an empty one."""
        saved = _load(self._path)
        return saved if saved and saved.host == host else WatchState(host)

    def save(self, saved: WatchState) -> None:
        """Save the progress, if we hold the lock."""
        with self._in_use:
            if self._lock.is_locked:
                self._write(saved)

    def _write(self, saved: WatchState) -> None:
        """This happens often, so it does not wait for the disk."""
        is_written = False
        try:
            with replacing(self._path, durable=False) as draft:
                draft.write_bytes(json.dumps(saved, default=vars).encode())
                is_written = True
        except OSError as error:
            # If a virus scanner holds the old file for long, a later poll tries again.
            if not (is_written and isinstance(error, PermissionError)):
                raise unwritable(self._database, error) from None
