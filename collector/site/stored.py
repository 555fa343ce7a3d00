"""What earlier runs of `fetch` stored, so that a site is asked only for the rest."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from ...advice import Action, advise
from ...data.names import UNKNOWN, known_projects, project_key
from ...errors import CrunchbenchError
from ...util.sql_files import sql_file
from ..observations import Task
from ..sql import Connection, column, records, rows
from ..store import database, spool
from .list_pages import Totals

_MAX_NAMES = 100_000  # a site keeps far fewer of one volunteer's tasks

# Tasks that a site could know by their name, and whose version no source has given.
_WITHOUT_A_VERSION = """FROM tasks WHERE coalesce(version_source, 'note') = 'note'
    AND name[1] != '#' AND scheduler IS NULL AND time_source NOT IN ('table', 'shared')"""


@dataclass
class StoredTasks:
    """Sets of the site's task ids."""

    listed: set[str] = field(default_factory=set)
    on_host: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    detailed: set[str] = field(default_factory=set)


def is_settled(task: Task) -> bool:
    """Whether a task's outcome and validation are final."""
    return task.outcome in ("error", "aborted") or task.validation in ("valid", "invalid")


def _project_called(db: Connection, *spellings: str | None) -> str | None:
    aliases = rows(db, "SELECT alias, project FROM project_keys")
    names = known_projects() | {
        project_key(each): project for alias, project in aliases for each in (project, alias)
    }
    return next(
        (names[key] for each in spellings if each and (key := project_key(each)) in names), None
    )


def tasks_of(path: Path, address: str, title: str | None, site_host: str | None) -> StoredTasks:
    """What is stored of this project's tasks."""
    with database.reading(path) as db:
        project = _project_called(db, address, title)
        found = records(db, sql_file(__file__, "stored_tasks"), project, site_host)
    marks = [mark.name for mark in fields(StoredTasks)]
    return StoredTasks(**{mark: {row["site_id"] for row in found if row[mark]} for mark in marks})


@dataclass(frozen=True)
class StoredWorkunits:
    """The site's numbers of the user's workunits, newest first, and of computers."""

    unsettled: list[str]  # never read, or with a task that may still change
    wingmen: list[str]
    known_hosts: set[str]  # their cards are stored


def workunits_of(
    path: Path, address: str, title: str | None, site_host: str | None
) -> StoredWorkunits:
    """What is stored of the workunits of this computer, or of all the user's."""
    with database.reading(path) as db:
        project = _project_called(db, address, title)
        found = rows(db, sql_file(__file__, "stored_workunits"), project, site_host)
        known = column(db, "SELECT site_host FROM resolved_computers WHERE project = ?", project)
    return StoredWorkunits(
        [number for number, is_settled, _ in found if not is_settled],
        [host for _, _, hosts in found for host in hosts or () if host],
        set(known),
    )


def without_version(path: Path, address: str, project: str | None) -> tuple[str | None, list[str]]:
    """The site's project, and the names of its tasks that lack a version, newest first."""
    with database.reading(path) as db:
        name = _project_called(db, project or address) or _only_project(db, address, project)
        query = f"""SELECT name {_WITHOUT_A_VERSION} AND project IN ($1, $2)
            ORDER BY finished_at DESC, name LIMIT {_MAX_NAMES}"""
        return name, column(db, query, name or UNKNOWN, UNKNOWN)


def _only_project(db: Connection, address: str, named: str | None) -> str | None:
    """A site at an address that we don't know is taken for the one project that lacks versions."""
    lacking = sorted(set(column(db, f"SELECT DISTINCT project {_WITHOUT_A_VERSION}")) - {UNKNOWN})
    if not lacking:
        return None
    if named or len(lacking) > 1:
        raise CrunchbenchError(
            f"The database has no project {named or address}. Say which one the site is for, "
            + advise(Action.SITE_PROJECT)
            + f": {', '.join(lacking)}."
        )
    return str(lacking[0])


@dataclass
class PendingTasks:
    """The tasks of a list whose outcome is not final yet.

    The database can't tell: there, a task that the site has deleted stays pending for ever.
    """

    outcomes: dict[str, str] = field(default_factory=dict)  # by id
    uncounted: list[int] | None = None  # see `excess_over`; as it was when the list was last read

    def excess_over(self, totals: Totals) -> list[int] | None:
        """How many more tasks are in progress, and pending, here than the site counts.

        The site doesn't count every state, so this need not be 0. But it changes only if one of
        these tasks has changed state unseen.
        """
        if totals.in_progress is None or totals.pending is None:
            return None
        ours = Counter(self.outcomes.values())
        return [ours["unfinished"] - totals.in_progress, ours["success"] - totals.pending]


class ResumeState:
    """What one run leaves for the next on the same list, in files beside the spool."""

    def __init__(self, database: Path, list_url: str) -> None:
        digest = hashlib.sha256(list_url.encode()).hexdigest()[:16]
        self._database = database
        self._gap = spool.folder(database) / f"fetch-{digest}"
        self._pending = spool.folder(database) / f"fetch-{digest}-awaited"

    @property
    def has_gap(self) -> bool:
        """Whether the stored list has a gap, so that known tasks are no reason to stop."""
        return self._gap.exists()

    def mark_gap(self) -> None:
        """Record that the list has not been read to its end."""
        spool.make_folder(self._database)
        self._gap.touch()

    def close_gap(self) -> None:
        """Record that no task of the list is missing."""
        self._gap.unlink(missing_ok=True)

    def pending(self) -> PendingTasks:
        """The tasks that were pending after the last run."""
        try:
            return PendingTasks(**json.loads(self._pending.read_bytes()))
        except (FileNotFoundError, ValueError):  # the second: a run was killed as it wrote
            return PendingTasks()

    def keep(self, pending: PendingTasks) -> None:
        """Save the pending tasks for the next run."""
        if pending.outcomes:
            self._pending.write_text(json.dumps(asdict(pending)), encoding="ascii")
        else:
            self._pending.unlink(missing_ok=True)
