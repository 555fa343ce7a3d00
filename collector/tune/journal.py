"""The experiment's journal, saved before each step so that a crash can be undone or resumed.

The journal lives in BOINC's data directory, where an experiment with any database finds it. A
pointer beside the database leads other commands to it. Every command loads this module, so it
imports nothing heavy.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.files import replacing
from ..client import data_directory, permissions
from ..client.sharing import tasks_for

NAME, LOCK = "crunchbench_tune.json", "crunchbench_tune.lock"
_MOST_BYTES = 64 * 1024 * 1024


@dataclass(frozen=True)
class Usage:
    """What the client reserves for one task."""

    gpus: float
    cpus: float


@dataclass(frozen=True)
class Timed:
    """A task that counts towards its block."""

    name: str
    card: str
    kind: str  # the version and the size that the project gave it
    elapsed_s: float
    concurrency: float


@dataclass
class Block:
    """One uninterrupted period at one setting."""

    round: int
    setting: int
    complete: bool = False
    tasks: list[Timed] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)  # how many tasks, by reason
    failed: int = 0
    watts: float | None = None


@dataclass
class Journal:
    """An experiment's plan, its results so far, and the settings to restore."""

    client: str
    project: str  # its address
    app: str
    settings: list[int]
    seed: int
    budget_s: float
    before: dict[str, Usage]  # by plan class, the commonest first
    # Files are held as Latin-1, which has one character for each byte. None is no file.
    original: str | None
    modified_ns: int | None = None
    # The last contents that we wrote. A crash can leave any of them in the file.
    written: list[str | None] = field(default_factory=list)
    apply: bool = False
    edited: bool = False  # the user changed the file, and `original` now holds their edit
    spent_s: float = 0
    blocks: list[Block] = field(default_factory=list)
    dropped: dict[int, str] = field(default_factory=dict)
    wrapper: str | None = None  # for a Docker app, the app that BOINC files it under

    @property
    def app_in_file(self) -> str:
        """The app's name in app_config.xml."""
        return self.wrapper or self.app

    @property
    def current(self) -> int:
        """The user's own number of tasks a GPU."""
        return tasks_for(next(iter(self.before.values())).gpus)

    def save(self, folder: Path) -> None:
        """Write the journal to the data directory `folder`."""
        write_durably(folder / NAME, json.dumps(asdict(self), indent=1).encode())


def load(folder: Path) -> Journal | None:
    """The journal in a data directory, or None if there is none."""
    try:
        with (folder / NAME).open("rb") as file:
            return _journal(json.loads(file.read(_MOST_BYTES)))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _no_access(folder / NAME, error) from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise CrunchbenchError(
            f"The experiment's journal, {folder / NAME}, is damaged. Check gpu_usage in the "
            "project's app_config.xml, choose Options > Read config files in BOINC Manager, and "
            "delete the journal."
        ) from None


def _journal(saved: dict[str, Any]) -> Journal:
    journal = Journal(**saved)
    journal.before = {
        name: Usage(float(each["gpus"]), float(each["cpus"]))
        for name, each in saved["before"].items()
    }
    journal.blocks = [
        Block(**each | {"tasks": [Timed(**task) for task in each["tasks"]]})
        for each in saved["blocks"]
    ]
    journal.dropped = {int(setting): reason for setting, reason in saved["dropped"].items()}
    _check(journal)
    return journal


def _check(journal: Journal) -> None:
    """Raises ValueError for a journal from which the set-up could not be put back."""
    for content in filter(None, (journal.original, *journal.written)):
        content.encode("latin-1")
    shares = [usage.gpus for usage in journal.before.values()]
    if min(journal.settings) < 1 or not shares or not all(0 < share <= 1 for share in shares):
        raise ValueError


def write_durably(path: Path, content: bytes) -> None:
    """Write a file atomically, so that a power cut leaves the old or the new one."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise _no_access(path, error) from None


def _no_access(path: Path, error: OSError) -> CrunchbenchError:
    return CrunchbenchError(
        f"Can't use {path}: {error.strerror}. {advice_for(error, path, path.parent)}"
    )


def advice_for(error: OSError, path: Path, folder: Path) -> str:
    """Advice for an error on `path`, in the data directory `folder`."""
    if isinstance(error, PermissionError):
        return permission_advice(unwritable(path, folder), folder)
    return "Check the disk, and that it has free space."


def unwritable(file: Path, folder: Path) -> list[Path]:
    """The paths whose permissions prevent writing `file`, or the journal in `folder`."""
    needed = dict.fromkeys((folder, file if os.path.exists(file) else file.parent))
    return [path for path in needed if not os.access(path, os.W_OK)]


def permission_advice(paths: list[Path], folder: Path) -> str:
    """Advice on getting write access to these paths."""
    advice = permissions.how_to_write(paths, folder)
    return f"tune must be allowed to write in BOINC's data directory. {advice}"


def begin(journal: Journal, folder: Path, database: Path) -> None:
    """Save a new journal, and a pointer to it beside the database."""
    write_durably(_pointer(database, folder), os.fsencode(folder.absolute()))
    journal.save(folder)


def finish(folder: Path, database: Path) -> None:
    """Delete the journal and its pointer."""
    (folder / NAME).unlink(missing_ok=True)
    _pointer(database, folder).unlink(missing_ok=True)


def _pointer(database: Path, folder: Path) -> Path:
    from zlib import crc32

    return Path(f"{database}.tune-{crc32(os.fsencode(folder.resolve())):08x}")


def unfinished(database: Path) -> list[Path]:
    """The data directories with a journal: those tuned with this database, or the local one."""
    folders = []
    with suppress(OSError):
        for path in sorted(database.parent.iterdir()):
            if re.fullmatch(rf"{re.escape(database.name)}\.tune-[0-9a-f]{{8}}", path.name):
                folders.append(Path(os.fsdecode(path.read_bytes())))
    folders += data_directory.candidates()
    return list(
        dict.fromkeys(folder.resolve() for folder in folders if os.path.isfile(folder / NAME))
    )


class BusyError(CrunchbenchError):
    """Another experiment holds the data directory."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock the data directory. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=1)  # another command may be looking at it for a moment
    except Timeout:
        raise BusyError(
            f"Another experiment is running on {folder}. Wait for it, or press Ctrl-C in its "
            "window."
        ) from None
    except OSError as error:
        raise _no_access(folder / LOCK, error) from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows the library deletes it
            (folder / LOCK).unlink()
        lock.release()


def _is_running(folder: Path) -> bool:
    from filelock import FileLock, Timeout

    with suppress(OSError):
        try:
            if (folder / LOCK).exists():
                with FileLock(folder / LOCK, timeout=0):
                    pass
        except Timeout:
            return True
    return False


def reminder(database: Path) -> str | None:
    """The warning that other commands print while an experiment is left unfinished."""
    for folder in unfinished(database):
        if not _is_running(folder):
            return (
                f"A tune experiment on {folder} is unfinished, so BOINC may still be at one of "
                "its settings. "
                + advise(Action.RESTORE_TUNE)
                + " puts yours back; "
                + advise(Action.RESUME_TUNE)
                + " goes on."
            )
    return None
