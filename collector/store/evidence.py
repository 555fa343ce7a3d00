"""Insert rows into the evidence tables. A row is stored once, for all the files that hold it.

A row that is corrected later is only marked as superseded (`is_set_aside`), since the correction
may be undone.
"""

from ...util.sql_files import sql_file
from ..derive.identities.task_names import with_name_facts
from ..derive.identities.tasks import IS_LOCAL, IS_UNDATED
from ..observations import TABLES
from ..sql import Connection, column_types, one

LINES, TASKS, READINGS = "stored_lines", "stored_tasks", "stored_readings"
# Each table, by the name of the view that shows its current rows.
STORED = {view: view.replace("seen_", "stored_") for view in TABLES} | {"job_log": LINES}

# These come from a task's name, and are kept beside it because names are many.
_FROM_THE_NAME = {LINES: ("family", "series"), TASKS: ("family", "name_series", "name_project")}
_IDENTIFYING = {
    **dict.fromkeys(("name", "site_id", "scheduler"), "VARCHAR"),
    **dict.fromkeys(("finished_at", "finished_by", "started_at"), "DOUBLE"),
}
_BOOKKEEPING = ("id", "is_set_aside")

# The ranges of ids that each file holds. A grown log's latest reading includes the earlier ones.
CLAIMS = """(
    SELECT file, r.* FROM file_rows r
    JOIN (SELECT series, max(id) AS file FROM imported_files GROUP BY series) USING (series)
    WHERE brought_by <= file)"""
# A second export that repeats every other row has as many ranges as rows, and a join by BETWEEN
# alone may try every pair. So each range is listed under every block of ids that it reaches.
CLAIMS_BY_BLOCK = (
    f"(SELECT *, unnest(range(first_id >> 6, (last_id >> 6) + 1)) AS block FROM {CLAIMS})"
)
IS_CLAIMED = "id >> 6 = block AND id BETWEEN first_id AND last_id"


def define_views(db: Connection) -> None:
    """Define the view of each table's current rows."""
    for view, table in STORED.items():
        hidden = ("is_set_aside",) if table == LINES else _not_observed(table)
        hidden += ("sheet",) if table == TASKS else ()
        db.execute(
            f"""CREATE OR REPLACE VIEW {view} AS
            SELECT * EXCLUDE ({", ".join(hidden)}) FROM {table} WHERE NOT is_set_aside"""
        )


def _not_observed(table: str) -> tuple[str, ...]:
    return *_BOOKKEEPING, *_FROM_THE_NAME.get(table, ())


def observed_columns(db: Connection, table: str) -> dict[str, str]:
    """The columns that a source fills, and their types."""
    hidden = _not_observed(table)
    return {name: kind for name, kind in column_types(db, table).items() if name not in hidden}


def held_by(files: str, table: str) -> str:
    """A query for the file, id and place of each row in the files that meet this SQL condition.

    Some of the ids may be of no row.
    """
    return f"""
        SELECT file, id, first_place + id - first_id AS place FROM (
            SELECT *, unnest(range(first_id, last_id + 1)) AS id
            FROM {CLAIMS} WHERE stored_in = '{table}' AND ({files}))"""


def only_held_by(files: str, table: str) -> str:
    """A join that keeps the ids that `held_by` gives. It is quicker, as it lists no single id."""
    return f"""SEMI JOIN (
        FROM {CLAIMS_BY_BLOCK} WHERE stored_in = '{table}' AND ({files})) ON {IS_CLAIMED}"""


def track_changes(db: Connection) -> None:
    """Start listing in `changed_rows` the rows that become current or superseded."""
    db.execute(
        """CREATE OR REPLACE TEMP TABLE changed_runs (
            stored_in VARCHAR, first_id BIGINT, last_id BIGINT, is_set_aside BOOLEAN);
        CREATE OR REPLACE TEMP VIEW changed_rows AS
        SELECT stored_in, unnest(range(first_id, last_id + 1)) AS id, is_set_aside
        FROM changed_runs"""
    )


def next_id(db: Connection, table: str) -> int:
    """Return the first id of this table that no file has used."""
    query = "SELECT coalesce(max(last_id) + 1, 0) FROM file_rows WHERE stored_in = ?"
    number: int = one(db, query, table)
    return number


def add(db: Connection, table: str, rows: str, may_come_twice: bool = True) -> None:
    """Store the rows that are new, and link all of them to their files.

    The query `rows` gives any of the table's columns, and also `number`, which counts from 0,
    `read_file`, and `place`, which counts on with it inside a file.
    """
    if table == TASKS:
        rows = _with_their_sheets(db, rows)
    db.execute(f"CREATE OR REPLACE TEMP VIEW incoming WITH (defer_binding) AS {rows}")
    db.execute(
        "CREATE TEMP TABLE repeats (number BIGINT, read_file BIGINT, place BIGINT, id BIGINT)"
    )
    first_id = next_id(db, table)
    new_rows = "FROM incoming"
    repeats = (first_id or may_come_twice) and _find_repeats(db, table, first_id, may_come_twice)
    if repeats:
        new_rows += " ANTI JOIN repeats USING (number)"
    if not repeats or repeats < one(db, "SELECT count(*) FROM incoming"):
        _insert(db, table, new_rows, first_id)
    db.execute(sql_file(__file__, "file_rows", table=table, first_id=first_id, new_rows=new_rows))
    db.execute("DROP VIEW incoming; DROP TABLE repeats")


def _insert(db: Connection, table: str, new_rows: str, first_id: int) -> None:
    contents = f"""SELECT {first_id} + number AS id, false AS is_set_aside,
        * EXCLUDE (number, read_file, place) {new_rows}"""
    if table == TASKS:
        contents = with_name_facts(contents)
    elif table == LINES:
        contents = f"""SELECT * EXCLUDE (name_project) RENAME (name_series AS series)
            FROM ({with_name_facts(contents)})"""
    # To keep the order of a wide table's rows, DuckDB would use one core. Their ids keep it anyway.
    db.execute(f"SET preserve_insertion_order = {table != TASKS}")
    db.execute(f"INSERT INTO {table} BY NAME {contents}; RESET preserve_insertion_order")


def _with_their_sheets(db: Connection, rows: str) -> str:
    """Add the column `sheet` to a query for tasks.

    A row with no BOINC name and no date may equal another sheet's by chance, so it gets a digest of
    its own sheet. One with a date and a local name gets 0.
    """
    missing = sorted(_IDENTIFYING.keys() - column_types(db, rows).keys())
    added = "".join(f", NULL::{_IDENTIFYING[name]} AS {name}" for name in missing)
    return f"""SELECT r.*, CASE WHEN of_file IS NULL THEN NULL
            WHEN {IS_LOCAL} THEN CASE WHEN {IS_UNDATED} THEN of_file ELSE 0 END
            WHEN starts_with(name, '#') AND {IS_UNDATED} THEN of_file END AS sheet
        FROM (SELECT *{added} FROM ({rows})) r LEFT JOIN (
            SELECT id, ('0x' || left(digest, 15))::BIGINT AS of_file FROM imported_files
            WHERE makes_up_names) f ON f.id = read_file"""


def _find_repeats(db: Connection, table: str, first_id: int, may_come_twice: bool) -> int:
    """Fill `repeats` with the incoming rows that are stored already or come twice; count them."""
    columns, given = observed_columns(db, table), column_types(db, "incoming")
    as_given = (f"{name if name in given else 'NULL'}::{kind}" for name, kind in columns.items())
    query = sql_file(
        __file__,
        "repeats",
        table=table,
        first_id=first_id,
        digest=f"hash({', '.join(as_given)})",
        stored_digest=f"hash({', '.join(columns)})",
        may_be_alike=_may_be_alike(table, given) if first_id else "false",
        may_come_twice=may_come_twice,
    )
    return int(one(db, query))


def _may_be_alike(table: str, given: dict[str, str]) -> str:
    """Return a quick SQL test that saves hashing all the columns of most stored rows."""
    if table == LINES:
        return "finished_at >= (SELECT min(finished_at) FROM incoming)"
    same_source = "source IN (SELECT source FROM incoming)"
    if table == TASKS and "name" in given:
        return f"{same_source} AND coalesce(name, '') IN (SELECT coalesce(name, '') FROM incoming)"
    if table == READINGS and "seen_at" in given:
        first, last = (f"(SELECT {end}(seen_at) FROM incoming)" for end in ("min", "max"))
        return f"{same_source} AND (seen_at BETWEEN {first} AND {last}) IS NOT FALSE"
    return same_source


def apply_name_rules(db: Connection) -> None:
    """Recompute the columns that come from task names, after the rules have changed."""
    for table, kept in _FROM_THE_NAME.items():
        fresh = {name: "new.name_series" if name == "series" else f"new.{name}" for name in kept}
        changes = ", ".join(f"{name} = {value}" for name, value in fresh.items())
        is_stale = " OR ".join(f"old.{name} IS DISTINCT FROM {new}" for name, new in fresh.items())
        db.execute(
            f"""UPDATE {table} old SET {changes}
            FROM ({with_name_facts(f"SELECT id, name FROM {table}")}) new
            WHERE old.id = new.id AND ({is_stale})"""
        )
