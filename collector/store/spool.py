"""The spool: files where long commands leave observations, for the next command to store.

A line is deleted only after it is committed, and inserting it twice changes nothing. A heading
says which period the lines after it belong to. Each period is one import.
"""

import gzip
import json
import os
import shutil
import threading
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...advice import Action, advise
from ...util.files import PRIVATE_FILE, PRIVATE_FOLDER, cannot_write, replacing
from .. import limits

if TYPE_CHECKING:  # every question asks what is waiting, and most need no more
    from ..observations import Observation

_HEADING = "period"
# Weeks may pass before a question is asked. Packed, the lines take a twentieth of the room.
_PACK_ABOVE_BYTES = 4 * limits.MB
# Threads queue here, since the file's lock would have them sleep and try again.
_APPENDING = threading.Lock()


class Activity(StrEnum):
    """How an import came about. The values are stored."""

    IMPORT = "import"
    WATCH = "watch"
    TUNE = "tune"
    BENCH = "bench"
    FETCH = "fetch"
    PROBE = "probe"
    EARLIER = "earlier"  # all from before imports were on record


@dataclass(frozen=True)
class SpoolPeriod:
    """The span of work, such as a day of watching, whose observations form one import."""

    activity: Activity
    key: str
    at: float | None = field(default=None, compare=False)
    client: dict[str, Any] | None = field(default=None, compare=False)  # who was asked

    @classmethod
    def today(cls, activity: Activity, client: dict[str, Any] | None = None) -> "SpoolPeriod":
        """Return today's period of this activity."""
        return cls(activity, f"{activity} {date.today()}", time.time(), client)

    @classmethod
    def of_its_own(cls, activity: Activity) -> "SpoolPeriod":
        """Return a new period for one run of a command."""
        return cls(activity, f"{activity} {uuid.uuid4().hex}", time.time())


_BEFORE_HEADINGS = SpoolPeriod(Activity.EARLIER, Activity.EARLIER.value)


class Spooled(NamedTuple):
    """An observation read from the spool."""

    period: SpoolPeriod
    table: str
    fields: dict[str, Any]


def folder(database: Path) -> Path:
    """Return the path of a database's spool."""
    return Path(f"{database}.spool")


def make_folder(database: Path) -> None:
    """Create the spool's folder, and make it private even if an older release made it."""
    folder(database).mkdir(parents=True, exist_ok=True)
    with suppress(PermissionError):  # a memory stick has no modes
        folder(database).chmod(PRIVATE_FOLDER)


def waiting(database: Path) -> int:
    """Return the number of bytes that are not yet in the database."""
    try:
        return sum(file.stat().st_size for file in _files(database, "*"))
    except FileNotFoundError:  # another command is draining it just now
        return 1


def _files(database: Path, stem: str) -> list[Path]:
    return [*folder(database).glob(f"{stem}.jsonl"), *folder(database).glob(f"{stem}.jsonl.gz")]


def append(
    database: Path, observations: Iterable["Observation"], period: SpoolPeriod | None = None
) -> None:
    """Append observations durably. With no period, they belong to this day of watching."""
    from .records import fields_of

    lines = [json.dumps([each.TABLE, fields_of(each)]) for each in observations]
    if not lines:
        return
    lines.insert(0, json.dumps([_HEADING, vars(period or SpoolPeriod.today(Activity.WATCH))]))
    try:
        make_folder(database)
        with _APPENDING, _lock(database):
            path = folder(database) / "open.jsonl"
            path.touch(PRIVATE_FILE)
            with path.open("a", encoding="ascii") as file:
                # The first line end closes any line that a killed writer left torn.
                file.write("\n" + "\n".join(lines) + "\n")
                file.flush()
                os.fsync(file.fileno())
                has_grown = file.tell() > _PACK_ABOVE_BYTES
            if has_grown:
                with suppress(OSError):  # the lines are safe, and the next append tries again
                    _pack(path)
    except OSError as error:
        raise cannot_write(
            f"to {folder(database)}", error, advise(Action.OTHER_DATABASE) + "."
        ) from None


def _pack(path: Path) -> None:
    with (
        replacing(path.with_name(f"taken-{uuid.uuid4().hex}.jsonl.gz")) as draft,
        path.open("rb") as lines,
        gzip.open(draft, "wb", compresslevel=4) as packed,
    ):
        shutil.copymode(path, draft)
        shutil.copyfileobj(lines, packed)
    path.unlink()


@contextmanager
def taken(database: Path) -> Iterator[Iterator[Spooled]]:
    """Yield the waiting observations, and delete them if the block succeeds.

    The caller holds the database.
    """
    if waiting(database):
        with _lock(database), suppress(FileNotFoundError):
            (folder(database) / "open.jsonl").rename(
                folder(database) / f"taken-{uuid.uuid4().hex}.jsonl"
            )
    files = sorted(_files(database, "taken-*"), key=lambda path: path.stat().st_mtime)
    yield (record for path in files for record in _records(path))
    for path in files:
        path.unlink()


def _records(path: Path) -> Iterator[Spooled]:
    from ..observations import TABLES
    from .records import masked_fields

    period = _BEFORE_HEADINGS
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for line in _lines(file):
            try:
                table, fields = json.loads(line)
            except (ValueError, TypeError):  # empty, or torn by a kill
                continue
            if table == _HEADING:
                period = SpoolPeriod(**fields | {"activity": Activity(fields["activity"])})
            elif table in TABLES:
                is_of_the_first_release = period is _BEFORE_HEADINGS
                yield Spooled(
                    period, table, masked_fields(fields) if is_of_the_first_release else fields
                )


def _lines(file: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the lines before any damage, so that a failing disk doesn't block every command."""
    with suppress(EOFError, gzip.BadGzipFile, zlib.error):
        yield from file


def _lock(database: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(folder(database) / "lock")
