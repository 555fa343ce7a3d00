"""A digest for each host of all that its rows of `tasks` are made from.

It is taken of the tables' contents, so it does not matter which command changed them. A table that
is not listed here counts for every host: a new one can cost time, but can't leave an answer stale.
"""

import hashlib
import re

from ...sql import Connection, column, one, rows

# The view joins these on the host.
_OF_A_HOST = ("card_periods", "host_periods", "job_log_keys", "task_keys", "version_periods")
# A row of these bears on one task, which has this id.
_OF_A_TASK = {
    **dict.fromkeys(("misdated_lines", "sensor_means"), "id"),
    **dict.fromkeys(("exported_counts", "unmatched_rows", "workunit_keys"), "id"),
    "stored_tasks": "-1 - id",
    "merged_rows": "-1 - id",
    "merge_results": "coalesce(job_id, -1 - row_id)",
}
_ROW = "hash(hash(*COLUMNS(*)))"
# These are too large to join with the tasks. A chunk's key is a digest of what it was made from.
_OF_MANY_TASKS = {
    "stored_lines": f"""SELECT host, hash(digest) FROM (
            SELECT host AS log_host, sum({_ROW}) AS digest
            FROM (FROM job_log ANTI JOIN merge_results ON job_id = id) GROUP BY log_host
        ) JOIN (SELECT DISTINCT log_host, host FROM job_log_keys) USING (log_host)""",
    "task_overlaps": """SELECT host, hash(chunk)
        FROM overlap_inputs JOIN (SELECT DISTINCT host FROM host_keys) ON hash(host) = host_key""",
}

# More hosts than this are a project's, which is not judged host by host.
_MOST_HOSTS = 500
_HOSTS = """SELECT host, host IN (FROM wingmen)
    FROM (SELECT host FROM task_keys UNION SELECT host FROM job_log_keys)"""
_VIEWS = "SELECT view_name, sql FROM duckdb_views() WHERE NOT (internal OR temporary)"
# DuckDB's own text of a view changes with each save, so these digests of ours stand for it.
_DEFINITIONS = "FROM settings WHERE starts_with(key, 'views of ') ORDER BY key"
# As DuckDB prints a view's definition. Only a join has a space before its comma.
_SOURCE = re.compile(r'(?:FROM|JOIN| ,) \(*"?(\w+)')


def host_digests(db: Connection) -> dict[str, str | None] | None:
    """Each host that has tasks, with its digest. Wingmen get None, and a whole project no dict."""
    hosts = dict(rows(db, _HOSTS))
    if len(hosts) - sum(hosts.values()) > _MOST_HOSTS:
        return None
    views = dict(rows(db, _VIEWS))
    tables = names_under("tasks", views) & set(column(db, "SELECT table_name FROM duckdb_tables()"))
    of_all = [
        one(db, f"SELECT sum({_ROW}) FROM {table}")
        for table in sorted(tables - {*_OF_A_HOST, *_OF_A_TASK, *_OF_MANY_TASKS})
    ]
    shared = hashlib.sha256(ascii((rows(db, _DEFINITIONS), of_all)).encode()).hexdigest()
    own = dict(rows(db, _own_digests()))
    return {
        host: None if is_wingman else f"{shared} {own[host]}" for host, is_wingman in hosts.items()
    }


def names_under(view: str, views: dict[str, str]) -> set[str]:
    """The names of all that a view reads, directly or through the other `views`."""
    names = set(_SOURCE.findall(views[view])) - {view}
    return names.union(*(names_under(name, views) for name in names & views.keys()))


def _own_digests() -> str:
    of_tasks = " UNION ALL ".join(
        f"SELECT {task} AS id, hash('{table}', {_ROW}) AS digest FROM {table}"
        for table, task in _OF_A_TASK.items()
    )
    of_hosts = " UNION ALL ".join(
        f"SELECT host, hash('{table}', {_ROW}) FROM {table}" for table in _OF_A_HOST
    )
    of_many = " UNION ALL ".join(_OF_MANY_TASKS.values())
    return f"""SELECT host, sum(digest) FROM (
        SELECT host, digest FROM ({of_tasks}) JOIN (SELECT id, host FROM task_facts) USING (id)
        UNION ALL {of_hosts} UNION ALL {of_many}) GROUP BY host"""
