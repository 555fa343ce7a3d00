"""Name hosts after their folders, as the keeper of a forum's results thread does.

A folder is a host's only on evidence: a list of hosts names it, or its job log and a neighbouring
folder's have different tasks from the same days.
"""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

from ...util.words import count, listing
from ..client.ids import JobLogs
from ..derive.identities.listed_hosts import matcher, name_key
from ..observations import JobLog, ListedHost
from ..sql import Connection, column
from ..store.files import path_digest
from ..text import quoted
from .archives import SUFFIXES
from .walk import files_in

# Enough of a folder's files to find one that was imported before.
_FILES_TRIED = 200
_MOST_ROWS_NAMED = 5


@dataclass
class HostFolders:
    """Which folders of an import are hosts. The import reads again when `update` finds more."""

    roots: list[Path]  # the files and folders to import
    used: dict[Path, str] = field(default_factory=dict)  # each folder, and its host
    rows: list[tuple[Path, ListedHost]] = field(default_factory=list)  # of the lists that were read
    _listed: set[str] = field(default_factory=set)  # keys of names
    _proven: set[Path] = field(default_factory=set)
    _unnamed: set[Path] = field(default_factory=set)  # the folders that gave no host
    _imported: set[str] = field(default_factory=set)  # digests of paths

    def __post_init__(self) -> None:
        self._absolute_roots = set(map(_absolute, self.roots))

    def load(self, db: Connection) -> None:
        """Load the names in earlier lists, and which files were imported with no --host."""
        self._listed.update(map(name_key, column(db, "SELECT host FROM seen_listed_hosts")))
        query = """SELECT path_digest FROM imported_files GROUP BY ALL
            HAVING NOT bool_or(starts_with(options, '--host'))"""
        self._imported = set(column(db, query))

    def host_of(self, file: Path) -> str | None:
        """The name of the nearest folder above this file that is a host's."""
        folders = self._above(file)
        if folder := next(filter(self._is_a_host, folders), None):
            return self.used.setdefault(folder, _name(folder))
        self._unnamed.update(folders)
        return None

    def _above(self, file: Path) -> list[Path]:
        """The file's own folder, and those above it that are a part of this import."""
        own = _absolute(file).parent
        return self._up_to_a_root(own) or [own]

    def _up_to_a_root(self, folder: Path) -> list[Path]:
        """The folder and those above it, as far as they are a part of this import."""
        folders = [folder, *folder.parents]
        while folders and folders[-1] not in self._absolute_roots:
            folders.pop()
        return folders

    def _is_a_host(self, folder: Path) -> bool:
        return folder in self._proven or name_key(_name(folder)) in self._listed

    def update(self, logs: list[tuple[Path, JobLog]]) -> bool:
        """Take in one reading's lists and job logs. Return whether more folders are hosts now."""
        self._listed.update(name_key(row.host or "") for _, row in self.rows)
        self._proven.update(self._of_several_computers(logs))
        earlier = list(self._imported_earlier())
        self.roots += earlier
        self._absolute_roots.update(earlier)
        has_changed = bool(earlier) or any(map(self._is_a_host, self._unnamed))
        self._unnamed.clear()
        return has_changed

    def _of_several_computers(self, logs: list[tuple[Path, JobLog]]) -> Iterator[Path]:
        """Sibling folders with job logs, if some of them ran at once. Others may be backups."""
        below: dict[Path, dict[Path, JobLogs]] = defaultdict(dict)
        for shown, log in logs:
            for folder in self._above(shown) if log.host_assumed else ():
                below[folder.parent].setdefault(folder, JobLogs(log.path.parent))
        for siblings in below.values():
            in_time = sorted(siblings.values(), key=_last_task) if len(siblings) > 1 else []
            if any(later.ran_beside(earlier.samples) for earlier, later in pairwise(in_time)):
                yield from siblings

    def _imported_earlier(self) -> Iterator[Path]:
        """The listed folders that were imported before their list, under this machine's name.

        The database keeps only digests of paths, so they are looked for near the list.
        """
        places = {_absolute(file).parent for file, _ in self.rows}
        near = {each for place in places for each in _entries(place)}
        near |= {each for folder in near for each in _entries(folder)}
        for folder in sorted(filter(self._is_a_host, near)):
            files = islice(files_in(folder, lambda _: None), _FILES_TRIED)
            digests = (path_digest(file) for file, _ in files)
            if not (self._up_to_a_root(folder) or self._imported.isdisjoint(digests)):
                yield folder

    def about_unmatched_rows(self, db: Connection) -> Iterator[str]:
        """Yield a message on the rows just read that match no computer, or several."""
        if not self.rows:
            return
        hosts_called, hosts = matcher(db), column(db, "SELECT DISTINCT host FROM host_keys")
        found = {row.host: hosts_called(row.host or "") for _, row in self.rows}
        unmatched = [(file, row) for file, row in self.rows if len(found[row.host]) != 1]
        unlisted = {name_key(each): each for each in hosts if [each] not in found.values()}
        for file, row in unmatched[:_MOST_ROWS_NAMED]:
            place, name = f"{file.name}, line {row.line}", row.host or ""
            if found[name]:
                yield f"{place}: {quoted(name)} could be {' or '.join(found[name])}. Spell it so."
                continue
            alike = difflib.get_close_matches(name_key(name), unlisted, n=1)
            cure = f"Is it {unlisted[alike[0]]}?" if alike else "Import a folder of that name."
            yield f"{place}: no computer is called {quoted(name)}, so its row is not used. {cure}"
        if rest := unmatched[_MOST_ROWS_NAMED:]:
            names = listing([quoted(row.host or "") for _, row in rest[:20]])
            yield f"No computer matches {count(len(rest), 'more row')} either, such as {names}."


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _name(folder: Path) -> str:
    """An archive counts as a folder."""
    name = folder.name
    while Path(name).suffix.lower() in SUFFIXES:
        name = Path(name).stem
    return name


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [each for each in folder.iterdir() if each.is_dir()]
    return []


def _last_task(logs: JobLogs) -> int:
    return max((at for tasks in logs.samples.values() for at, _ in tasks), default=0)
