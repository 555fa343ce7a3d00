"""What the database already holds of a project, so that its site is asked for no more than the rest."""

from dataclasses import dataclass, field
from pathlib import Path

from ...data.names import UNKNOWN, known_projects, project_key
from ...errors import CrunchbenchError
from ..observations import Task
from ..sql import Connection
from ..store import database

_MOST_NAMES = 100_000


@dataclass
class StoredTasks:
    """Sets of the site's task ids."""

    listed: set[str] = field(default_factory=set)
    on_host: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    detailed: set[str] = field(default_factory=set)


def is_settled(task: Task) -> bool:
    return task.outcome in ("error", "aborted") or task.validation in ("valid", "invalid")


def _project_called(db: Connection, *spellings: str | None) -> str | None:
    rows = db.execute("SELECT alias, project FROM project_keys").fetchall()
    names = known_projects() | {
        project_key(each): project for alias, project in rows for each in (project, alias)
    }
    return next(
        (names[key] for each in spellings if each and (key := project_key(each)) in names), None
    )


def tasks_of(path: Path, address: str, title: str | None, site_host: str | None) -> StoredTasks:
    known = StoredTasks()
    with database.reading(path) as db:
        rows = db.execute(
            """SELECT site_id, bool_or($2::VARCHAR IS NULL OR site_host = $2), bool_or(name IS NOT NULL),
                bool_or(outcome IN ('error', 'aborted') OR validation IN ('valid', 'invalid')),
                bool_or(source = 'site page' AND outcome != 'unfinished')
            FROM seen_tasks s JOIN project_keys k ON k.alias = s.project
            WHERE k.project = $1 AND site_id IS NOT NULL AND source LIKE 'site %' GROUP BY site_id""",
            (_project_called(db, address, title), site_host),
        ).fetchall()
    for site_id, *marks in rows:
        known.listed.add(site_id)
        for ids, mark in zip(
            (known.on_host, known.named, known.settled, known.detailed), marks, strict=True
        ):
            if mark:
                ids.add(site_id)
    return known


def without_version(path: Path, address: str, project: str | None) -> tuple[str | None, list[str]]:
    """The project that the site is taken for, and its tasks that no source gives a version, newest first."""
    lacking = """FROM tasks WHERE coalesce(version_source, 'note') = 'note' AND name[1] != '#' AND scheduler IS NULL
        AND time_source NOT IN ('table', 'shared')"""
    with database.reading(path) as db:
        name = _project_called(db, project or address)
        if name is None:
            others = sorted(
                {row[0] for row in db.execute(f"SELECT DISTINCT project {lacking}").fetchall()}
                - {UNKNOWN}
            )
            if others and (project or len(others) > 1):
                raise CrunchbenchError(
                    f"The database has no project {project or address}. Say which one the site is for, with "
                    f"--project and one of: {', '.join(others)}."
                )
            name = others[0] if others else None
        rows = db.execute(
            f"SELECT name {lacking} AND project IN ($1, $2) ORDER BY finished_at DESC, name LIMIT {_MOST_NAMES}",
            (name or UNKNOWN, UNKNOWN),
        ).fetchall()
    return name, [row[0] for row in rows]
