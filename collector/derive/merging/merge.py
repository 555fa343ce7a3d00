"""Fill merge_results with one row for each task that has several observations.

Only the tasks that a change touches are merged again. Most rows of a table or a site's list are the
only record of their task. These need no merging, and the views read them where they are stored;
merged_rows lists all the others. Hosts, apps and cards still have their sources' names here.
"""

from dataclasses import fields

from ....util.sql_files import sql_file
from ...observations import SourceName, Task
from ...sql import Connection, column, has_repeats, has_table, one, rows
from ..identities import tasks
from ..identities.task_names import LOOKS_LIKE_BOINCS, with_name_facts
from ..identities.tasks import with_computer
from ..trust import TRUST
from . import field_rules

# Merging holds some kilobytes a task, which DuckDB can't spill to disk.
OBSERVATIONS_AT_A_TIME = 50_000

_NOT_MERGED = (
    "source",
    "seen_at",
    "project",
    "name",
    "host",
    "host_assumed",
)
FIELDS = [field.name for field in fields(Task) if field.name not in _NOT_MERGED]

_TO_MERGE = """SELECT * EXCLUDE (is_set_aside, family, name_series, name_project)
        RENAME (id AS row_id)
    FROM stored_tasks WHERE id IN (SELECT id FROM merge_parts WHERE part = ?)"""


# With more of the rows changed than this, finding which others they touch saves nothing.
_MOST_CHANGED = 0.25

_CHANGED_TASKS = "SELECT id FROM changed_rows WHERE stored_in = 'stored_tasks'"
_CHANGED_LINES = "SELECT id FROM changed_rows WHERE stored_in = 'stored_lines'"
_WRAPPER_TITLES = "SELECT DISTINCT title FROM seen_apps WHERE app = 'buda' AND title IS NOT NULL"
# BOINC files all Docker tasks under one wrapper, whose name and title say nothing of their app.
_IS_WRAPPER = "(lower(app) = 'buda' OR app IN (FROM wrapper_titles))"
_IS_UNNAMED = rf"""source = 'table' AND finished_at IS NOT NULL
    AND NOT (regexp_matches(name, '_\d$') AND {LOOKS_LIKE_BOINCS})"""


def update(db: Connection) -> None:
    """Merge the tasks that are new or have changed."""
    _select_rows(db)
    if not has_table(db, "merge_results"):
        db.execute(sql_file(__file__, "merge_results", fields=", ".join(FIELDS)))
    if count := one(db, "SELECT count(*) FROM rows_to_merge"):
        parts = 1 + count // OBSERVATIONS_AT_A_TIME
        db.execute(sql_file(__file__, "merge_parts", parts=parts))
        for part in column(db, "SELECT DISTINCT part FROM merge_parts ORDER BY part"):
            _merge(db, part)
        db.execute("DROP TABLE merge_parts")
    db.execute("DROP TABLE rows_to_merge")


def _merge(db: Connection, part: int) -> None:
    db.execute(f"CREATE OR REPLACE TEMP TABLE observations AS {_TO_MERGE}", [part])
    db.execute(
        sql_file(
            __file__,
            "merge_inputs",
            resolved=tasks.resolved(db, "FROM observations"),
            is_wrapper=_IS_WRAPPER,
            ended=field_rules.ENDED,
            trust=TRUST[SourceName.STDERR],
        )
    )
    chosen = ", ".join(f"{sql} AS {name}" for name, sql in _choices(db).items())
    query = with_name_facts(
        f"""SELECT project, name, run, min(row_id) AS row_id, min(job_id) AS job_id, {chosen}
        FROM merge_inputs WHERE (hash(name) >> 32) % $groups = $group GROUP BY project, name, run"""
    )
    # The part with the linked rows can be of any size.
    groups = 1 + one(db, "SELECT count(*) FROM merge_inputs") // OBSERVATIONS_AT_A_TIME
    for group in range(groups):
        db.execute(f"INSERT INTO merge_results BY NAME {query}", {"groups": groups, "group": group})
    db.execute("DROP TABLE merge_inputs; DROP TABLE observations")


def _choices(db: Connection) -> dict[str, str]:
    """Return an aggregate for each column of merge_results."""
    counted = ", ".join(f"count({name})" for name in FIELDS)
    (counts,) = rows(db, f"SELECT {counted} FROM merge_inputs")
    choices = {}
    for name, count in zip(FIELDS, counts, strict=True):
        # Most fields are empty in most databases, and merging them would cost as much as the rest.
        choices[name] = field_rules.of_field(name) if count else f"min({name})"
    return choices | field_rules.ABOUT_THE_TASK


def _select_rows(db: Connection) -> None:
    """Delete outdated rows from merge_results, and list the rows to merge in rows_to_merge."""
    # These bear on any task, and seldom change.
    is_all_touched = _renew(db, "tables_with_failures", sql_file(__file__, "tables_with_failures"))
    is_all_touched |= _renew(db, "wrapper_titles", _WRAPPER_TITLES)
    is_all_touched |= _renew(db, "workunit_lines", sql_file(__file__, "workunit_lines"))
    if is_all_touched or not has_table(db, "merge_results") or _much_has_changed(db):
        db.execute(
            "DROP TABLE IF EXISTS merge_results; CREATE OR REPLACE TABLE merged_rows (id BIGINT)"
        )
        db.execute("DELETE FROM line_matches")
        _pair_with_lines(db, among="true")
        touched = "true"
    else:
        _find_touched(db)
        db.execute(sql_file(__file__, "clear_touched"))
        touched = "id IN (SELECT id FROM touched)"
    names = f"SELECT hash(name) FROM stored_tasks WHERE name IS NOT NULL AND {touched}"
    parts = {"is_wrapper": _IS_WRAPPER, "names_repeat": has_repeats(db, names)}
    db.execute(sql_file(__file__, "rows_to_merge", touched=touched, **parts))
    db.execute("DROP TABLE IF EXISTS touched")


def _renew(db: Connection, table: str, query: str) -> bool:
    """Rebuild a table, and return whether it changed."""
    before = rows(db, f"FROM {table}") if has_table(db, table) else []
    db.execute(f"CREATE OR REPLACE TABLE {table} AS {query}")
    return set(before) != set(rows(db, f"FROM {table}"))


def _much_has_changed(db: Connection) -> bool:
    changed = one(db, f"SELECT count(*) FROM ({_CHANGED_TASKS})")
    return bool(changed >= _MOST_CHANGED * one(db, "SELECT count(*) FROM stored_tasks"))


def _pair_with_lines(db: Connection, among: str) -> None:
    if one(db, "SELECT EXISTS (FROM stored_lines) AND EXISTS (FROM stored_tasks)"):
        query = sql_file(
            __file__,
            "line_matches",
            rows=with_computer("FROM seen_tasks"),
            lines=with_computer("FROM job_log"),
            is_unnamed=_IS_UNNAMED,
            is_boincs=LOOKS_LIKE_BOINCS,
            among=among,
        )
        db.execute(query)


def _find_touched(db: Connection) -> None:
    """The changed rows, and all that are linked to one by a name, a number or a job log's line."""
    changed = {"changed_tasks": _CHANGED_TASKS, "changed_lines": _CHANGED_LINES}
    db.execute(sql_file(__file__, "near_changes", is_unnamed=_IS_UNNAMED, **changed))
    # The lines that these rows were paired with until now are touched as well.
    db.execute(sql_file(__file__, "touched_names", **changed))
    if one(db, "SELECT count(*) FROM rows_to_pair"):
        db.execute("DELETE FROM line_matches WHERE name IN (FROM rows_to_pair)")
        _pair_with_lines(db, among="name IN (FROM rows_to_pair)")
    while one(db, sql_file(__file__, "touch_linked")):
        pass
    db.execute("DROP TABLE rows_to_pair; DROP TABLE touched_names")
