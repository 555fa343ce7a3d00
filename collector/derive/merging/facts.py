"""Define task_facts: every task under its final names, including those only in a job log."""

from ....data.names import UNKNOWN
from ....util.sql_files import sql_file
from ...sql import Connection, define_views, one
from .. import clock_faults
from ..identities.task_names import number_in_name
from . import workunits

# A host's rows add up to its number of tasks. It is far quicker than counting them in the view.
COUNTS = "SELECT host, tasks FROM job_log_keys UNION ALL SELECT host, unlogged FROM task_keys"

# A nameless row has no family.
_MAY_BE_UNMATCHED = f"""SELECT count(*) FROM task_keys SEMI JOIN job_log_keys USING (host, app)
    WHERE family = '{UNKNOWN}'"""


def name_tasks(db: Connection) -> None:
    """Define named_tasks, and list the sheet rows that fit no job log line in unmatched_rows."""
    db.execute(sql_file(__file__, "task_keys", unknown=UNKNOWN))
    workunits.update_keys(db)
    named = sql_file(__file__, "named_tasks", workunit=workunits.OF_TASK, **_numbers_in_names())
    define_views(db, "named", named)
    db.execute("CREATE OR REPLACE TABLE unmatched_rows (id BIGINT)")
    if one(db, _MAY_BE_UNMATCHED):
        db.execute(sql_file(__file__, "unmatched_rows"))


def define(db: Connection) -> None:
    """Define observed_tasks, and task_facts, which adds the tasks that only a job log has."""
    clock_faults.update(db)
    parts = _numbers_in_names() | {"without_wrong_dates": clock_faults.without_wrong_dates(db)}
    facts = sql_file(__file__, "task_facts", workunit=workunits.IN_BOINCS_NAME, **parts)
    define_views(db, "facts", facts)


def _numbers_in_names() -> dict[str, str]:
    return {
        "search_hz": number_in_name("search_hz", "DOUBLE"),
        "bundle": number_in_name("bundle", "BIGINT"),
    }


def count(db: Connection) -> int:
    """How many tasks there are."""
    tasks: int = one(db, f"SELECT coalesce(sum(tasks), 0) FROM ({COUNTS})")
    return tasks
