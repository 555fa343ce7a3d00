"""The hosts, projects and apps in the views that a user's word may mean."""

from ....data.names import known_projects, project_key, short_app_name
from ...sql import Connection, rows


def hosts_called(db: Connection, word: str) -> list[str]:
    """By any name that it has had, or by its number on a project's site."""
    wanted = word.strip().lower()
    pairs = rows(
        db, "SELECT alias, host FROM host_keys UNION SELECT site_host, host FROM site_hosts"
    )
    return sorted({host for alias, host in pairs if wanted in (alias.lower(), host.lower())})


def projects_called(db: Connection, word: str) -> list[str]:
    key = project_key(word)
    wanted = {key, project_key(known_projects().get(key, word))}
    pairs = rows(
        db, "SELECT alias, project FROM project_keys UNION SELECT project, project FROM families"
    )
    return sorted({project for alias, project in pairs if project_key(alias) in wanted})


def apps_called(db: Connection, word: str) -> list[str]:
    wanted = short_app_name(word.strip()).lower()
    pairs = rows(db, "SELECT DISTINCT alias, app FROM app_keys")
    return sorted({app for alias, app in pairs if short_app_name(alias).lower() == wanted})


# By the column of the tasks view that the names stand in.
CALLED = {"host": hosts_called, "project": projects_called, "app": apps_called}
