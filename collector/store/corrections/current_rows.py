"""Mark rows as current or superseded. Only those that new files can affect are checked."""

from ....util.sql_files import sql_file
from ...derive.identities.tasks import IS_LOCAL
from ...sql import Connection, column, has_repeats, one
from .. import evidence
from ..evidence import CLAIMS, CLAIMS_BY_BLOCK, IS_CLAIMED, LINES, TASKS
from . import differences, repeats

# A name that more rows than this have is that of a kind of task, not of a task.
_MOST_ROWS_OF_A_NAME = 50

_OF_A_TABLE = "source IN ('table', 'shared')"
# A server's row with no outcome holds only a log.
_OF_A_SERVER = "source = 'server' AND outcome IS NOT NULL"
_SERVER_EXPORTS = f"""SELECT count(DISTINCT brought_by) FROM file_rows
    SEMI JOIN (SELECT id FROM {TASKS} WHERE source = 'server') ON id = first_id
    WHERE stored_in = '{TASKS}'"""
_NAME = "hash(coalesce(name, '#' || site_id))"
_MAY_BE_OVERRULED = f"""SELECT id FROM latest_holders JOIN {TASKS} USING (id)
    WHERE file IS NOT NULL AND sheet IS NULL"""


def update_observations(db: Connection, first_file: int | None) -> None:
    """Update all tables but the job log's for the files from `first_file` on, or for all files."""
    since = first_file or 0
    touched = f"""SELECT DISTINCT stored_in FROM {CLAIMS} WHERE stored_in != '{LINES}' AND (
        file >= {since} OR file IN (SELECT file FROM replaced_files WHERE by_file >= {since}))"""
    for table in column(db, touched):
        rows_to_check = _corrected_or_restated(table, since)
        if table == TASKS:
            _update_tasks(db, rows_to_check, since)
        elif _find_holders(db, table, rows_to_check):
            _mark_superseded(db, table, "SELECT id FROM latest_holders WHERE file IS NULL")


def _corrected_or_restated(table: str, since: int, runs: str = "true") -> str:
    """Return a query for the rows of superseded files, and superseded rows that came again.

    `runs` is a condition on the ranges of ids that count as having come again.
    """
    replaced = f"file IN (SELECT file FROM replaced_files WHERE greatest(file, by_file) >= {since})"
    came_again = evidence.only_held_by(f"file >= {since} AND ({runs})", table)
    return f"""SELECT id FROM ({evidence.held_by(replaced, table)})
        UNION ALL SELECT id FROM (SELECT id FROM {table} WHERE is_set_aside) {came_again}"""


def _update_tasks(db: Connection, rows_to_check: str, since: int) -> None:
    has_sheets = bool(one(db, f"FROM imported_files WHERE is_sheet AND id >= {since} LIMIT 1"))
    if has_sheets:
        rows_to_check += f" UNION ALL {repeats.candidates(db)}"
    said_now = evidence.held_by(f"file >= {since}", TASKS)
    among = (
        f"id IN (SELECT id FROM ({said_now}) UNION ALL {rows_to_check})" if since > 1 else "true"
    )
    same_named = _same_named(db, TASKS, _NAME, f"{_OF_A_TABLE} AND sheet IS NULL", among)
    # A server's results can be millions, and only a second export of them can repeat any.
    has_exports = one(db, _SERVER_EXPORTS) > 1
    if has_exports:
        same_named += f" UNION ALL {_same_named(db, TASKS, _NAME, _OF_A_SERVER, among)}"
    if not _find_holders(db, TASKS, f"{rows_to_check} UNION ALL {same_named}"):
        return
    overruled = sql_file(
        __file__,
        "overruled_rows",
        rows=differences.comparable(db, _MAY_BE_OVERRULED),
        is_local=IS_LOCAL,
        of_a_table=_OF_A_TABLE,
        name=_NAME,
        most=_MOST_ROWS_OF_A_NAME,
        differences=differences,
        hosts_differ=differences.differs("host"),
    )
    losers = f"SELECT id FROM latest_holders WHERE file IS NULL UNION ALL ({overruled})"
    if has_exports:
        outdated = sql_file(__file__, "outdated_results", name=_NAME, of_a_server=_OF_A_SERVER)
        losers += f" UNION ALL ({outdated})"
    _mark_superseded(
        db, TASKS, f"{losers} UNION ALL {repeats.repeated(db)}" if has_sheets else losers
    )


def update_lines(db: Connection, first_file: int | None) -> None:
    """Update the job logs' lines, so that one for each task is current. It needs project_keys."""
    if first_file and not one(
        db, f"FROM {CLAIMS} WHERE stored_in = '{LINES}' AND file >= {first_file}"
    ):
        return
    superseded = evidence.held_by("file IN (SELECT file FROM replaced_files)", LINES)
    rows_to_check = (
        f"SELECT id FROM {LINES} WHERE is_set_aside UNION ALL SELECT id FROM ({superseded})"
    )
    among = "true"
    if first_file and first_file > 1:
        rows_to_check = _corrected_or_restated(LINES, first_file, _may_differ(first_file))
        read_now = evidence.held_by(f"brought_by >= {first_file}", LINES)
        among = f"id IN (SELECT id FROM ({read_now}) UNION ALL {rows_to_check})"
    same_named = _same_named(db, LINES, "hash(name)", "true", among)
    if _find_holders(db, LINES, f"{rows_to_check} UNION ALL {same_named}"):
        repeated = sql_file(__file__, "repeated_lines")
        _mark_superseded(
            db, LINES, f"SELECT id FROM latest_holders WHERE file IS NULL UNION ALL ({repeated})"
        )


def _may_differ(since: int) -> str:
    """Return SQL for the lines to check: new ones, and all if a log was read with other options."""
    return f"""brought_by >= {since} OR series IN (
        SELECT last.series FROM (
            SELECT series, max(id) AS id, any_value(options) AS options FROM imported_files
            WHERE id < {since} GROUP BY series) last
        JOIN imported_files other ON other.id > last.id AND other.options != last.options
        WHERE other.series IN (SELECT series FROM file_rows WHERE stored_in = '{LINES}'))"""


def _same_named(db: Connection, table: str, name: str, of_the_kind: str, among: str) -> str:
    """A query for the rows that share a name with another, if one of them meets `among`."""
    rows = f"FROM {table} WHERE {of_the_kind}"
    if among != "true":
        rows += f" AND {name} IN (SELECT {name} {rows} AND {among})"
    elif not has_repeats(db, f"SELECT {name} {rows}"):
        return "SELECT NULL::BIGINT AS id WHERE false"
    return f"""SELECT id FROM {table} WHERE {of_the_kind} AND {name} IN (
        SELECT {name} AS digest {rows} GROUP BY digest HAVING count(*) > 1)"""


def _find_holders(db: Connection, table: str, ids: str) -> bool:
    """Fill latest_holders for these rows, and return whether there are any."""
    if not one(
        db, f"CREATE OR REPLACE TEMP TABLE rows_to_check AS SELECT DISTINCT id FROM ({ids})"
    ):
        return False
    db.execute(
        sql_file(
            __file__, "latest_holders", table=table, claims=CLAIMS_BY_BLOCK, is_claimed=IS_CLAIMED
        )
    )
    return True


def _mark_superseded(db: Connection, table: str, losers: str) -> None:
    """Mark `losers` as superseded, and the other rows of latest_holders as current."""
    db.execute(sql_file(__file__, "mark_superseded", table=table, losers=losers))
