"""Resolve which names, and which numbers on a project's site, mean the same computer."""

from ....data.names import UNKNOWN
from ....util.sql_files import sql_file
from ...observations import TABLES, ListedHost, ProjectName, SourceName, Task
from ...sql import Connection, define_views
from . import listed_hosts

# A list of hosts only describes computers that other sources show.
_OTHER_TABLES = [table for table in TABLES if table not in (Task.TABLE, ListedHost.TABLE)]


def update(db: Connection) -> None:
    """Fill the tables of hosts' names, and define a resolved_ view of each observation table."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE job_log_kinds AS "
        "SELECT host, project, family, count(*) AS tasks FROM job_log GROUP BY ALL"
    )
    others = " UNION ".join(
        f"SELECT DISTINCT host, project, site_host FROM {table}" for table in _OTHER_TABLES
    )
    db.execute(
        sql_file(__file__, "host_names", others=others, unknown=UNKNOWN, **SourceName.__members__)
    )
    listed_hosts.update(db)
    kinds = [table.removeprefix("seen_") for table in _OTHER_TABLES if table != ProjectName.TABLE]
    views = (sql_file(__file__, "resolved", kind=kind, unknown=UNKNOWN) for kind in kinds)
    define_views(db, "resolved", ";".join(views))
