"""What one `watch` leaves for the next, so that a task that runs across both is measured whole."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ...errors import CrunchbenchError
from ...files import replacing
from ..client.rpc import Client
from .runs import Run


@dataclass
class Notes:
    host: str | None = None
    polled_at: float | None = None
    client_started_at: float | None = None
    log_marks: dict[str, int] | None = None
    runs: dict[str, Run] = field(default_factory=dict)


class Memory:
    """One file a client. Holding it keeps a second `watch` from counting the same seconds again."""

    def __init__(self, database: Path, client: Client) -> None:
        # Addresses are never stored.
        place = f"{'local' if client.is_local else client.address.lower()} {client.port}"
        self._path = (
            Path(f"{database}.watch") / f"{hashlib.sha256(place.encode()).hexdigest()[:16]}.json"
        )
        self._lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            raise CrunchbenchError(
                f"The client at {client} is already being watched for this database. One watch is "
                "enough."
            ) from None
        except OSError as error:
            raise self._unwritable(error) from None

    def close(self) -> None:
        self._lock.release()

    def recall(self, host: str) -> Notes:
        # A power cut can leave the file torn. It then costs what a first start does: the runs in
        # progress.
        with suppress(OSError, ValueError, TypeError, AttributeError):
            notes = Notes(**json.loads(self._path.read_bytes()))
            notes.runs = {key: Run(**run) for key, run in notes.runs.items()}  # type: ignore[arg-type]
            if notes.host == host:
                return notes
        return Notes(host)

    def keep(self, notes: Notes) -> None:
        """This happens at every poll, so it does not wait for the disk."""
        is_written = False
        try:
            with replacing(self._path, durable=False) as draft:
                draft.write_bytes(json.dumps(notes, default=vars).encode())
                is_written = True
        except OSError as error:
            # If a virus scanner holds the old file for long, the next poll tries again.
            if not (is_written and isinstance(error, PermissionError)):
                raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> CrunchbenchError:
        return CrunchbenchError(
            f"Can't write to {self._path.parent}: {error.strerror}. Free some space, or name "
            "another --db."
        )
