"""Resolve which names, and which numbers on a project's site, mean the same computer."""

from ....data.names import UNKNOWN
from ....util.sql_files import sql_file
from ...observations import TABLES, ListedHost, ProjectName, Task
from ...sql import Connection, define_views, put, rows
from . import listed_hosts, other_hosts

# A list of hosts only describes computers that other sources show.
_OTHER_TABLES = [table for table in TABLES if table not in (Task.TABLE, ListedHost.TABLE)]

Mention = tuple[str | None, str, str | None]  # a host's name, a project, and its number there


def update(db: Connection) -> None:
    """Fill the tables of hosts' names, and define a resolved_ view of each observation table."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE job_log_kinds AS "
        "SELECT host, project, family, count(*) AS tasks FROM job_log GROUP BY ALL"
    )
    others = " UNION ".join(
        f"SELECT DISTINCT host, project, site_host FROM {table}" for table in _OTHER_TABLES
    )
    query = sql_file(__file__, "host_mentions", others=others, unknown=UNKNOWN)
    mentions: list[Mention] = [row[:3] for row in rows(db, query)]
    on_sites = _names_on_sites(mentions)
    renames = dict(rows(db, "SELECT alias, host FROM host_renames"))
    named = {host for host, _, _ in mentions if host}
    hosts = _host_of_each({*named, *on_sites.values(), *renames}, renames)

    put(db, "host_keys", "alias VARCHAR, host VARCHAR", hosts.items())
    numbered = {number: hosts[alias] for number, alias in on_sites.items()}
    put(
        db,
        "site_hosts",
        "project VARCHAR, site_host VARCHAR, host VARCHAR",
        [(*number, host) for number, host in numbered.items()],
    )
    other_hosts.update(db, numbered, {hosts[name] for name in named})
    listed_hosts.update(db)
    kinds = [table.removeprefix("seen_") for table in _OTHER_TABLES if table != ProjectName.TABLE]
    views = (sql_file(__file__, "resolved", kind=kind, unknown=UNKNOWN) for kind in kinds)
    define_views(db, "resolved", ";".join(views))


def _names_on_sites(mentions: list[Mention]) -> dict[tuple[str, str], str]:
    """For each project and number, the best name that came with it, or else one made up."""
    names: dict[tuple[str, str], str] = {}
    for host, project, number in sorted(mentions, key=lambda mention: mention[0] is None):
        if number:
            site = "" if project == UNKNOWN else f"{project} "
            names.setdefault((project, number), host or f"{site}computer {number}")
    return names


def _host_of_each(aliases: set[str], renames: dict[str, str]) -> dict[str, str]:
    # Windows spells a computer's name in either case. The first spelling stands for all.
    hosts = {alias.lower(): alias for alias in sorted(aliases, reverse=True)}
    hosts |= {alias.lower(): host for alias, host in renames.items()}
    return {alias: hosts[alias.lower()] for alias in sorted(aliases)}
