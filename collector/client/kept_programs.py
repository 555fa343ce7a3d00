"""Keep copies of GPU apps' last two versions for `bench`, since BOINC deletes the older one.

They are in a folder beside the database. Each copy is a folder with the version's files and a
description. It is written under another name and then renamed, so it is whole or absent.
"""

import filecmp
import hashlib
import json
import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from ...advice import Action, advise
from ...data.times import DAY
from ...errors import CrunchbenchError
from ...util.files import PRIVATE_FOLDER, cannot_write, open_to_read, read_bytes, replacing
from .. import limits
from ..source import this_machine
from .data_directory import STATE_FILE, candidates
from .runnable import FileRef, LocalState, Version

DEFAULT_LIMIT = 2048 * limits.MB
_VERSIONS_KEPT = 2
# BOINC stops fetching work on a disk that is nearly full, so copies never bring it there.
_LEFT_FREE = 2048 * limits.MB
# A running client saves its state many times a day. A much older state file is a backup.
_LIVE_FOR_S = 7 * DAY
_FIRST_RETRY_S, _LAST_RETRY_S = 1, 600

_DESCRIPTION, _FILES, _DRAFT = "version.json", "files", "draft"
_APP_VERSION = re.compile(rb"(?s)<app_version>.*?</app_version>")
_FLOPS = re.compile(rb"<flops>[^<]*")  # the project revises it at every contact

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Copy:
    """A version of one client's, and when it was downloaded."""

    version: Version
    data_directory: Path
    host: str | None  # the computer's own name
    downloaded_at: float

    @property
    def name(self) -> str:
        """The name of its folder. Files that were replaced make another copy."""
        files = [(each.name, each.size) for each in self.version.files]
        facts = str(self.data_directory), self.version.key, files, self.downloaded_at
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    @property
    def sizes(self) -> dict[object, int]:
        """The size of each file, by a key that is the same in the versions that share it."""
        where = self.data_directory, self.version.project
        return {(where, each.name, each.size): each.size or 0 for each in self.version.files}


class ProgramStore:
    """The copies that belong to one database, and their disk limit."""

    def __init__(self, database: Path) -> None:
        self.folder = Path(f"{database}.programs").absolute()
        self._settings = self.folder / "settings.json"

    @property
    def limit(self) -> int:
        """The most bytes that copies may take. 0 means that none are kept."""
        try:
            return int(json.loads(self._settings.read_bytes())["limit_bytes"])
        except (OSError, ValueError, KeyError, TypeError):
            return DEFAULT_LIMIT

    @property
    def size(self) -> int:
        """The bytes that the copies take. A file that several of them share counts once."""
        sizes = {}
        for file in self.folder.glob(f"*/{_FILES}/*"):
            with suppress(OSError):  # another process may be deleting it
                status = file.stat()
                sizes[status.st_ino or file] = status.st_size
        return sum(sizes.values())

    def set_limit(self, limit: int) -> None:
        """Remember the limit, and delete the copies that no longer fit."""
        with self._locked():
            with replacing(self._settings) as draft:
                draft.write_text(json.dumps({"limit_bytes": limit}), encoding="ascii")
            self._delete_all_but(_within(limit, self.copies()))

    def copies(self) -> list[Copy]:
        """The copies that are whole, by project, app, plan class and version."""
        found = []
        for file in self.folder.glob(f"*/{_DESCRIPTION}"):
            # Another process may be deleting it, or a virus scanner may have taken a file.
            with suppress(OSError, ValueError, KeyError, TypeError):
                copy = _described_in(file)
                sizes = [(copy.version.folder / f.name).stat().st_size for f in copy.version.files]
                if copy.name == file.parent.name and sizes == [f.size for f in copy.version.files]:
                    found.append(copy)
        return sorted(found, key=lambda each: each.version.key)

    def remove(self, is_unwanted: Callable[[Copy], bool]) -> None:
        """Delete some copies."""
        if any(map(is_unwanted, self.copies())):
            with self._locked():
                self._delete_all_but([each for each in self.copies() if not is_unwanted(each)])

    def at_hand(self, state: LocalState) -> list[Version]:
        """The client's complete versions, and the copies of those that it no longer has."""
        own = (each for each in self.copies() if each.data_directory == _real(state.folder))
        versions = {each.version.key: each.version for each in own}
        versions |= {each.key: each for each in state.versions if each.is_complete}
        return list(versions.values())

    def update(self, state: LocalState) -> tuple[list[Copy], bool]:
        """Copy what is new in a client. Return the new copies, and whether nothing was left out."""
        versions = [each for each in state.versions if _is_worth_keeping(each)]
        offered = [_copy_of(each, state) for each in versions if each.is_complete]
        is_finished = len(offered) == len(versions)
        added: list[Copy] = []
        # In BOINC's folder the copies would count against its own disk limit.
        if not offered or not self.limit or _real(self.folder).is_relative_to(_real(state.folder)):
            return added, is_finished
        with self._locked(wait_s=0):
            kept = {(each.data_directory, each.version.key): each for each in self.copies()}
            known = kept | {(each.data_directory, each.version.key): each for each in offered}
            wanted = _within(self.limit, list(known.values()))
            self._delete_all_but([each for each in kept.values() if _is_among(each, wanted)])
            for each in filter(offered.__contains__, wanted):
                try:
                    if self._store(each):
                        added.append(each)
                except OSError as error:
                    _log.info("Could not keep %s: %s", each.version.label, error)
                    is_finished = False
        return added, is_finished

    def _store(self, copy: Copy) -> bool:
        """Copy a version's files, or else only note a changed command line. True if it copied."""
        place, draft = self.folder / copy.name, self.folder / _DRAFT
        description = json.dumps(asdict(copy), default=str).encode()
        if place.exists():
            if (place / _DESCRIPTION).read_bytes() != description:
                with replacing(place / _DESCRIPTION, durable=False) as file:
                    file.write_bytes(description)
            return False
        try:
            (draft / _FILES).mkdir(parents=True)
            for each in {each.name: each for each in copy.version.files}.values():
                self._store_file(each, copy.version.folder, draft / _FILES / each.name)
            (draft / _DESCRIPTION).write_bytes(description)
            draft.rename(place)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return True

    def _store_file(self, file: FileRef, folder: Path, target: Path) -> None:
        """Link to another version's copy of the same file, such as a library, or else copy it."""
        for other in self.folder.iterdir():
            with suppress(OSError):  # it has no such file, or the disk has no hard links
                if filecmp.cmp(other / _FILES / file.name, folder / file.name, shallow=False):
                    return os.link(other / _FILES / file.name, target)
        room = min(self.limit - self.size, shutil.disk_usage(self.folder).free - _LEFT_FREE)
        if room < (file.size or 0):
            raise OSError("there is no room")
        return copy_file(file, folder, target, durable=True)

    def _delete_all_but(self, copies: list[Copy]) -> None:
        names = {each.name for each in copies}
        for path in self.folder.iterdir():
            if path.is_dir() and path.name not in names:
                shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def _locked(self, wait_s: float = -1) -> Iterator[None]:
        try:
            self.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock", timeout=wait_s):
                yield
        except OSError as error:
            raise cannot_write(
                f"to {self.folder}", error, advise(Action.OTHER_DATABASE) + "."
            ) from None


def copy_file(file: FileRef, folder: Path, target: Path, durable: bool = False) -> None:
    """Copy a file's content, and raise OSError unless it has the expected size."""
    with open_to_read(folder / file.name) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy, limits.MB)
        if copy.tell() != file.size:
            raise OSError(None, "it changed while it was copied", str(folder / file.name))
        if durable:
            copy.flush()
            os.fsync(copy.fileno())
    target.chmod(0o700 if file.is_executable or file.is_main else 0o600)


def _real(folder: Path) -> Path:
    return Path(os.path.realpath(folder))


def _is_worth_keeping(version: Version) -> bool:
    is_safe = all(each.is_contained for each in version.files)
    return bool(version.gpu_type) and not version.container and is_safe


def _copy_of(version: Version, state: LocalState) -> Copy:
    assert version.main, "a complete version has a program"
    downloaded_at = (version.folder / version.main.name).stat().st_mtime
    return Copy(version, _real(state.folder), state.host, downloaded_at)


def _described_in(file: Path) -> Copy:
    facts = json.loads(file.read_bytes())
    files = tuple(FileRef(**each) for each in facts["version"]["files"])
    version = replace(Version(**facts["version"]), files=files, folder=file.parent / _FILES)
    return Copy(version, Path(facts["data_directory"]), facts["host"], facts["downloaded_at"])


def _is_among(copy: Copy, others: list[Copy]) -> bool:
    return any(each.name == copy.name for each in others)


def _within(limit: int, copies: list[Copy]) -> list[Copy]:
    """The last versions of each plan class that fit. Those that BOINC will delete come first."""

    def newer(copy: Copy) -> int:
        return sum(
            (other.data_directory, other.version.key[:-1])
            == (copy.data_directory, copy.version.key[:-1])
            and other.version.number > copy.version.number
            for other in copies
        )

    chosen: list[Copy] = []
    sizes: dict[object, int] = {}
    for each in sorted(copies, key=lambda each: (-newer(each), -each.downloaded_at)):
        if limit and newer(each) < _VERSIONS_KEPT and sum((sizes | each.sizes).values()) <= limit:
            chosen.append(each)
            sizes |= each.sizes
    return chosen


def _is_live(state: LocalState) -> bool:
    """Whether it is the folder of a client on this computer, and not a copy of one."""
    if _real(state.folder) in map(_real, candidates()):
        return True
    names = {name.partition(".")[0].lower() for name in (state.host or "", this_machine())}
    saved_at = (state.folder / STATE_FILE).stat().st_mtime
    return len(names) == 1 and time.time() - saved_at < _LIVE_FOR_S


class ProgramKeeper:
    """Keeps one client's programs. It is cheap to call often, and never raises."""

    def __init__(self, database: Path, data_directory: Path) -> None:
        self._store, self._folder = ProgramStore(database), data_directory
        self._stamp: object = None  # of the state file that needs no more work
        self._versions: object = None  # as they were listed at the last try
        self._retry_at: float | None = None  # None unless the last try left something out
        self._retry_s: float = _FIRST_RETRY_S
        self._thread: threading.Thread | None = None

    def update_in_background(self) -> None:
        """Start an update unless one is under way, so that a large copy delays no poll."""
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self.update, name="kept programs")
            self._thread.start()

    def wait(self) -> None:
        """Wait for an update in the background to end."""
        if self._thread:
            self._thread.join()

    def update(self) -> list[Copy]:
        """Copy any new versions, and return them."""
        try:
            if not self._is_due():
                return []
            self._retry_at = time.monotonic() + self._retry_s
            self._retry_s = min(2 * self._retry_s, _LAST_RETRY_S)
            state = LocalState.read(self._folder)
            added, is_finished = self._store.update(state) if _is_live(state) else ([], True)
        except (OSError, CrunchbenchError) as error:
            _log.info("Could not keep the programs in %s: %s", self._folder, error)
            return []
        if is_finished:
            self._retry_at = None
        return added

    def _is_due(self) -> bool:
        """Whether the list of versions or the limit has changed, or it is time to try again."""
        if not (limit := self._store.limit):
            self._stamp = self._versions = None
            return False
        file = self._folder / STATE_FILE
        status = file.stat()
        if (stamp := (status.st_mtime_ns, status.st_size, limit)) != self._stamp:
            text = read_bytes(file)
            versions = limit, [_FLOPS.sub(b"", each) for each in _APP_VERSION.findall(text)]
            self._stamp = stamp
            if versions != self._versions:
                self._versions, self._retry_s = versions, _FIRST_RETRY_S
                return b"<coproc>" in b"".join(versions[1])
        return self._retry_at is not None and time.monotonic() >= self._retry_at
