"""Which names mean the same project, the same host and the same app."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from ....data.names import UNKNOWN, known_apps, known_projects, project_key
from ...sql import Connection, one, put
from ...store.records import TABLES

_K = TypeVar("_K", bound=Hashable)
_OTHER_TABLES = [table for table in TABLES if table != "seen_tasks"]


def _sole(pairs: Iterable[tuple[_K, str]]) -> dict[_K, str]:
    """Each key that has exactly one value."""
    found = defaultdict(set)
    for key, value in pairs:
        found[key].add(value)
    return {key: min(values) for key, values in found.items() if len(values) == 1}


def _is_address(alias: str) -> bool:
    return " " not in alias and "@" not in alias and bool(re.search(r"\.\w|://|^localhost", alias))


def resolve_projects(db: Connection) -> bool:
    """Fill project_keys(alias, project). True if that changed the project of a known alias."""
    distinct = " UNION ".join(
        f"SELECT DISTINCT project FROM {table}" for table in (*TABLES, "job_log")
    )
    aliases = sorted(alias for (alias,) in db.execute(distinct).fetchall() if alias)
    links = db.execute("SELECT DISTINCT project, title FROM seen_projects ORDER BY ALL").fetchall()
    names = dict(known_projects())

    def tie(address: str, title: str) -> None:
        name = names.get(project_key(address)) or names.get(project_key(title)) or title
        names.setdefault(project_key(address), name)
        names.setdefault(project_key(title), name)

    for address, title in links:
        tie(address, title)
    loose = [alias for alias in aliases if project_key(alias) not in names]
    if loose and len(aliases) > 1:
        # An event log gives only the title and a job log only the address; a task in both ties them.
        shared = db.execute(
            """SELECT DISTINCT a.project, b.project FROM seen_tasks a JOIN
            (SELECT name, project FROM seen_tasks UNION ALL SELECT name, project FROM job_log) b USING (name)
            WHERE a.project != b.project ORDER BY ALL"""
        ).fetchall()
        for title, address in _sole(pair for pair in shared if _is_address(pair[1])).items():
            if not _is_address(title):
                tie(address, title)
    for alias in loose:
        names.setdefault(project_key(alias), project_key(alias) if _is_address(alias) else alias)
    titles = [title for _, title in links]
    keys = {alias: names[project_key(alias)] for alias in (*aliases, *titles)}
    before = None
    if one(db, "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'project_keys'"):
        before = db.execute("FROM project_keys").fetchall()
    put(db, "project_keys", "alias VARCHAR, project VARCHAR", keys.items())
    return before is None or any(keys.get(alias) != project for alias, project in before)


def resolve_hosts(db: Connection) -> None:
    """Fill host_keys(alias, host) and site_hosts(project, site_host, host)."""
    db.execute(
        """CREATE OR REPLACE TEMP TABLE job_log_kinds AS SELECT DISTINCT host, project, family FROM job_log"""
    )
    others = " UNION ".join(
        f"SELECT DISTINCT host, project, site_host FROM {table}" for table in _OTHER_TABLES
    )
    seen = db.execute(
        f"""SELECT host, coalesce(k.project, '{UNKNOWN}'), site_host, 0 AS doubt, 1 AS tasks
        FROM ({others}) o LEFT JOIN project_keys k ON k.alias = o.project
        UNION ALL SELECT host, project, site_host, 1 + host_assumed::INT, count(*) FROM weighed GROUP BY ALL
        UNION ALL SELECT DISTINCT host, NULL, NULL, 0, 0 FROM job_log_kinds
        UNION ALL SELECT DISTINCT host, NULL, NULL, 0, 0 FROM seen_tasks
        ORDER BY doubt, tasks DESC, 1"""
    ).fetchall()
    sites: dict[tuple[str, str], str] = {}
    for host, project, site_host, *_ in sorted(seen, key=lambda row: row[0] is None):
        if site_host:
            label = (
                f"computer {site_host}" if project == UNKNOWN else f"{project} computer {site_host}"
            )
            sites.setdefault((project, site_host), host or label)
    renames = dict(db.execute("SELECT alias, host FROM host_renames").fetchall())
    aliases = sorted({row[0] for row in seen if row[0]} | set(sites.values()) | set(renames))
    # Windows spells a computer's name in either case.
    spelling = {alias.lower(): alias for alias in reversed(aliases)}
    renamed = {alias.lower(): host for alias, host in renames.items()}
    keys = {alias: renamed.get(alias.lower(), spelling[alias.lower()]) for alias in aliases}
    put(db, "host_keys", "alias VARCHAR, host VARCHAR", keys.items())
    columns = "project VARCHAR, site_host VARCHAR, host VARCHAR"
    put(db, "site_hosts", columns, [(*site, keys[host]) for site, host in sites.items()])


def placed(table: str) -> str:
    """A query for the table's rows, with their project and host resolved."""
    return f"""
        SELECT o.* REPLACE (coalesce(h.host, s.host) AS host, coalesce(k.project, '{UNKNOWN}') AS project)
        FROM {table} o LEFT JOIN project_keys k ON k.alias = o.project
        LEFT JOIN host_keys h ON h.alias = o.host
        LEFT JOIN site_hosts s ON s.project = coalesce(k.project, '{UNKNOWN}') AND s.site_host = o.site_host"""


def resolve_apps(db: Connection) -> None:
    """Fill app_keys(project, alias, app), and families: the app and resource of tasks that state none."""
    stated = db.execute(
        """SELECT DISTINCT coalesce(h.host, s.host), w.project, family, app, app_spellings, app_from_client, resource
        FROM weighed w LEFT JOIN host_keys h ON h.alias = w.host
        LEFT JOIN site_hosts s ON s.project = w.project AND s.site_host = w.site_host"""
    ).fetchall()
    listed = db.execute(
        f"SELECT DISTINCT host, project, app, title, resource, source != 'site' FROM ({placed('seen_apps')})"
    ).fetchall()
    logged = db.execute(
        f"""SELECT j.host, j.project, h.host, coalesce(k.project, '{UNKNOWN}'), family
        FROM job_log_kinds j JOIN host_keys h ON h.alias = j.host
        LEFT JOIN project_keys k ON k.alias = j.project"""
    ).fetchall()
    kinds = {row[:3] for row in stated} | {row[2:] for row in logged}

    links = [((project, title.lower()), app) for _, project, app, title, *_ in listed if title]
    spellings = [(not from_client, project, app) for _, project, app, _, _, from_client in listed]
    spellings += [(True, project, title) for _, project, _, title, *_ in listed if title]
    for _, project, _, app, others, from_client, _ in stated:
        links += [
            ((project, other.lower()), app)
            for other in others or ()
            if from_client and other != app
        ]
        spellings += [(not from_client or other != app, project, other) for other in others or ()]
    short_names = _sole(links)

    def key(project: str, alias: str) -> tuple[str, str]:
        short = short_names.get((project, alias.lower()), alias).lower()
        return project, known_apps().get(short, {"app": short})["app"].lower()

    # Shown: BOINC's own name, else the user's spelling, else a guess from task names, else a stranger's.
    shown: dict[tuple[str, str], str] = {}
    own = {
        (row[1], app) for row in stated if not row[0].startswith("shared-") for app in row[4] or ()
    }
    own |= {(row[1], app) for row in listed for app in row[2:4]}
    spelt = [row[1:] for row in sorted(spellings)]
    ordered = [app for app in spelt if app in own] + sorted(kind[1:] for kind in kinds) + spelt
    keys = {
        (project, alias): shown.setdefault(key(project, alias), alias) for project, alias in ordered
    }
    put(
        db,
        "app_keys",
        "project VARCHAR, alias VARCHAR, app VARCHAR",
        [(*k, app) for k, app in keys.items()],
    )

    learnt = _sole((row[:3], keys[row[1], row[3]]) for row in stated if row[3])
    apps = {kind: learnt.get(kind, keys[kind[1:]]) for kind in kinds}
    used = defaultdict(set)
    for host, project, family, app, _, _, resource in stated:
        used[host, project, keys[project, app] if app else apps[host, project, family]].add(
            resource
        )
    for host, project, app, _, resource, _ in listed:
        used[host, project, keys[project, app]].add(resource)
    resources = {
        (host, project, app): _resource(app, used[host, project, app])
        for host, project, app in {*used, *((*kind[:2], app) for kind, app in apps.items())}
    }
    put(
        db,
        "families",
        "host VARCHAR, project VARCHAR, family VARCHAR, app VARCHAR",
        [(*kind, app) for kind, app in apps.items()],
    )
    put(
        db,
        "app_resources",
        "host VARCHAR, project VARCHAR, app VARCHAR, resource VARCHAR",
        [(*app, resource) for app, resource in resources.items()],
    )


def _resource(app: str, seen: set[str | None]) -> str | None:
    kinds = {kind for kind in seen if kind}
    if not kinds:
        return known_apps().get(app.lower(), {}).get("resource") or None
    if "cpu" in kinds:
        return "cpu" if len(kinds) == 1 else None
    vendors = kinds - {"gpu"}
    return vendors.pop() if len(vendors) == 1 else "gpu"
