"""Fill other_hosts: the computers on a project's site or server that are not the user's."""

from collections import defaultdict

from ....data.names import UNKNOWN
from ...observations import SourceName
from ...sql import Connection, put, rows

# These show many people's computers. Any other source is of computers that the user chose.
_OF_MANY_HOSTS = (SourceName.WORKUNIT_PAGE, "server")

_SOURCES = f"""
    SELECT coalesce(k.project, '{UNKNOWN}'), site_host, source
    FROM (SELECT DISTINCT project, site_host, source FROM seen_tasks WHERE site_host IS NOT NULL) t
    LEFT JOIN project_keys k ON k.alias = t.project"""

SiteNumber = tuple[str, str]  # a project, and a computer's number there


def update(db: Connection, numbered: dict[SiteNumber, str], named: set[str]) -> None:
    """Rebuild the table. `named` are the hosts that a file or the user gave a name.

    A host is somebody else's if it has only a number, and only tasks from such a source.
    """
    by_number = defaultdict(set)
    for project, number, source in rows(db, _SOURCES):
        by_number[project, number].add(source)
    sources: dict[str, set[str]] = defaultdict(set)
    for (project, number), host in numbered.items():
        # A paste may not name its project, which its tasks then get from other records.
        sources[host] |= by_number[project, number] | by_number[UNKNOWN, number]
    others = [
        (host, found == {SourceName.WORKUNIT_PAGE})
        for host, found in sources.items()
        if found and found.issubset(_OF_MANY_HOSTS) and host not in named
    ]
    put(db, "other_hosts", "host VARCHAR, is_wingman BOOLEAN", others)
