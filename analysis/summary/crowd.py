"""Recognise a selection with too many hosts to answer for each, such as a project's tables."""

from dataclasses import dataclass

from ..cohorts.project import MANY_HOSTS
from ..cohorts.selection import Connection, Selection

# Sheets and shared files may be those of a farm or a forum thread, which are read host by host.
_MOST_IN_FILES = 500

_KNOWN = "SELECT count(*), EXISTS (FROM seen_tasks WHERE source = 'server') FROM hosts"
_HOSTS = """SELECT count(*), coalesce(sum(tasks), 0), count(*) FILTER (from_server),
        coalesce(list(host ORDER BY host) FILTER (is_own), [])
    FROM (
        SELECT host, count(*) AS tasks, bool_or(time_source = 'server') AS from_server,
            bool_or(time_source NOT IN ('server', 'table', 'shared')) AS is_own
        FROM tasks WHERE {where} GROUP BY host)"""


@dataclass(frozen=True)
class Crowd:
    """The size of such a selection."""

    hosts: int
    tasks: int
    own_hosts: list[str]  # those with records from a client or a project's site


def crowd_in(db: Connection, selection: Selection) -> Crowd | None:
    """The selection's size, if it has too many hosts. Hosts that are named are never too many."""
    if selection.hosts:
        return None
    [(known, has_server)] = db.execute(_KNOWN).fetchall()
    if known < MANY_HOSTS or (known <= _MOST_IN_FILES and not has_server):
        return None
    where, parameters = selection.where(db)
    hosts, tasks, from_server, own = db.execute(_HOSTS.format(where=where), parameters).fetchall()[
        0
    ]
    if from_server < MANY_HOSTS and hosts - len(own) <= _MOST_IN_FILES:
        return None
    return Crowd(hosts, tasks, own)
