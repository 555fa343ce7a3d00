"""Resolve the names of apps, and infer the app and resource of tasks that state none.

The client has a short name for an app, the site a title, and a job log only the task's name,
whose first word we call its family.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ....data.names import SHARED_PREFIX, UNKNOWN, known_apps
from ....util.sql_files import sql_file
from ...sql import Connection, put, rows
from .projects import unambiguous

_STATED = f"""SELECT DISTINCT project, app, coalesce(app_spellings, []), app_from_client,
    NOT starts_with(host, '{SHARED_PREFIX}') FROM stated_apps"""
_LISTED = "SELECT DISTINCT project, app, title, source != 'site' FROM resolved_apps"
_PUBLISHED = (
    "SELECT DISTINCT project, app FROM resolved_summaries WHERE app IS NOT NULL ORDER BY ALL"
)

Alias = tuple[str, str]  # a project, and one name for an app of it


class _Stated(NamedTuple):
    """What the sources of some tasks say of their app."""

    project: str
    app: str | None
    spellings: list[str]
    from_client: bool
    is_own: bool


class _Listed(NamedTuple):
    """An app in a list of apps."""

    project: str
    app: str
    title: str | None
    from_client: bool


def update(db: Connection) -> None:
    """Fill app_keys, families and app_resources."""
    db.execute(sql_file(__file__, "stated_apps", unknown=UNKNOWN))
    names = _shown_names(
        [_Stated(*row) for row in rows(db, _STATED)],
        [_Listed(*row) for row in rows(db, _LISTED)],
        rows(db, "SELECT DISTINCT project, family FROM stated_apps"),
        rows(db, _PUBLISHED),
    )
    keys = [(*alias, app) for alias, app in names.items()]
    put(db, "app_keys", "project VARCHAR, alias VARCHAR, app VARCHAR", keys)
    known = [(app, known_apps().get(app.lower(), {}).get("resource")) for app in {*names.values()}]
    put(db, "known_resources", "app VARCHAR, resource VARCHAR", known, temporary=True)
    db.execute(sql_file(__file__, "apps_of_hosts"))


def _shown_names(
    stated: list[_Stated], listed: list[_Listed], families: list[Alias], published: list[Alias]
) -> dict[Alias, str]:
    """Choose the name to show for each alias.

    BOINC's own name is best, then the user's spelling, a guess from task names, and a stranger's.
    """
    spelt = [alias for _, alias in sorted(_spellings(stated, listed))]
    own = set(_own_spellings(stated, listed))
    guessed = sorted(families)
    best_first = [alias for alias in spelt if alias in own] + guessed + spelt + published

    short_names = unambiguous(_links_to_short_names(stated, listed))
    shown: dict[tuple[str, str], str] = {}
    names = {}
    for project, spelling in best_first:
        short = short_names.get((project, spelling.lower()), spelling).lower()
        app = known_apps().get(short, {"app": short})["app"].lower()
        names[project, spelling] = shown.setdefault((project, app), spelling)
    return names


def _spellings(stated: list[_Stated], listed: list[_Listed]) -> Iterator[tuple[bool, Alias]]:
    """Yield each name after a flag that is false for the client's own, so those sort first."""
    for entry in listed:
        yield not entry.from_client, (entry.project, entry.app)
        if entry.title:
            yield True, (entry.project, entry.title)
    for tasks in stated:
        for spelling in tasks.spellings:
            is_clients = tasks.from_client and spelling == tasks.app
            yield not is_clients, (tasks.project, spelling)


def _own_spellings(stated: list[_Stated], listed: list[_Listed]) -> Iterator[Alias]:
    """Yield the names in the user's own files, as opposed to files that others shared."""
    for entry in listed:
        yield entry.project, entry.app
        if entry.title:
            yield entry.project, entry.title
    for tasks in stated:
        if tasks.is_own:
            yield from ((tasks.project, spelling) for spelling in tasks.spellings)


def _links_to_short_names(
    stated: list[_Stated], listed: list[_Listed]
) -> Iterator[tuple[Alias, str]]:
    for entry in listed:
        if entry.title:
            yield (entry.project, entry.title.lower()), entry.app
    for tasks in stated:
        if tasks.from_client and tasks.app is not None:
            for spelling in set(tasks.spellings) - {tasks.app}:
                yield (tasks.project, spelling.lower()), tasks.app
