"""SQL that decides which observations are of the same task."""

import hashlib

from ....data.factors import COLUMNS
from ....data.names import UNKNOWN, known_apps
from ....util.sql_files import sql_file
from ...sql import Connection, define_views, literal, setting
from ..trust import TRUST
from .task_names import LOOKS_LIKE_BOINCS, with_name_facts

# Rows that differ in one of these were run in different setups.
SETUP = ("project", "app", "gpu_index", "labels", *(c for c in COLUMNS if c not in ("host", "os")))

# A row that its sheet names or numbers in a way that means nothing outside it, as "run 1". A number
# of up to five digits counts rows; a longer one is a site's id. It is false of our made-up names.
IS_LOCAL = f"""(source = 'table' AND scheduler IS NULL AND coalesce(strlen(site_id), 0) <= 5
    AND coalesce(NOT starts_with(name, '#') AND NOT {LOOKS_LIKE_BOINCS}, true))"""
IS_UNDATED = "coalesce(finished_at, finished_by, started_at) IS NULL"


def with_computer(rows: str) -> str:
    """The query `rows`, with a column `computer` that is the same for all of a host's names."""
    return f"""SELECT r.*, lower(coalesce(renamed, r.host)) AS computer FROM ({rows}) r
        LEFT JOIN (
            SELECT lower(alias) AS alias, min(host) AS renamed FROM host_renames GROUP BY ALL
        ) ON alias = lower(r.host)"""


def define(db: Connection) -> None:
    """Define the public view `evidence`. It is too slow for the steps, which resolve a subset."""
    db.execute(
        """CREATE TABLE IF NOT EXISTS line_matches (
            name VARCHAR, host VARCHAR, finished_at DOUBLE, logged_as VARCHAR);
        CREATE TABLE IF NOT EXISTS workunit_lines (
            site_id VARCHAR, workunit VARCHAR, name VARCHAR)"""
    )
    query = resolved(db, "SELECT *, NULL::BIGINT AS sheet FROM seen_tasks")
    define_views(db, "evidence", sql_file(__file__, "evidence", resolved=query))


def resolved(db: Connection, observations: str) -> str:
    """Return a query for these observations under their tasks' projects and names.

    With any observation they must include all that share its name, its number, or its workunit and
    time sent.
    """
    without_project = with_name_facts("SELECT DISTINCT name FROM stated WHERE project IS NULL")
    return sql_file(
        __file__,
        "resolved_tasks",
        observations=with_computer(observations),
        is_local=IS_LOCAL,
        is_default=f"(starts_with(name, '#') AND {IS_UNDATED}) IS TRUE",
        setup=", ".join(SETUP),
        setups_differ=" OR ".join(
            f"min({name}) OVER one != max({name}) OVER one" for name in SETUP
        ),
        is_own_shared_file=is_own_shared_file(db),
        project_of_app=project_of_app(),
        trust=" ".join(f"WHEN '{source}' THEN {rank}" for source, rank in TRUST.items()),
        names_without_project=without_project,
        times_differ=durations_differ("min(elapsed_s)", "max(elapsed_s)"),
        unknown=UNKNOWN,
    )


def project_of_app() -> str:
    """The cases of a CASE on an app's name in lower case."""
    return " ".join(
        f"WHEN {literal(app)} THEN {literal(row['project'])}" for app, row in known_apps().items()
    )


def is_own_shared_file(db: Connection) -> str:
    """Return SQL that finds the user's own shared file, which would count their tasks twice."""
    own = hashlib.sha256((setting(db, "pseudonym_salt") or "").encode()).hexdigest()[:8]
    return f"(source = 'shared' AND starts_with(s.host, 'shared-{own}'))"


def durations_differ(one: str, other: str) -> str:
    """Return SQL for whether two typed durations differ by more than their rounding."""
    # Nobody rounds a task of a few minutes to the minute, so the slack is a twentieth at most.
    slack = (
        f"CASE WHEN {_in_minutes(one, other)} THEN greatest(1, least(59, {one} / 20)) ELSE 1 END"
    )
    return f"abs({one} - {other}) > {slack}"


def moments_differ(one: str, other: str) -> str:
    """Return SQL for whether two typed times differ by more than their rounding."""
    return f"abs({one} - {other}) > CASE WHEN {_in_minutes(one, other)} THEN 60 ELSE 2 END"


def _in_minutes(one: str, other: str) -> str:
    return f"{one} % 60 = 0 OR {other} % 60 = 0"
