"""Give a grown job log's new lines the host of its old ones, when --host is left out.

The new lines are stored as they were read. Only the view `job_log` gives them the host of the old
ones, so an undo of the import that named it takes the name back from all of them.
"""

from ....util.sql_files import sql_file
from ...sql import Connection, column, has_table, one
from .. import evidence
from ..evidence import LINES

_DIFFERING = """(FROM inherited_now EXCEPT FROM inherited_hosts)
    UNION ALL (FROM inherited_hosts EXCEPT FROM inherited_now)"""


def update(db: Connection) -> bool:
    """Fill inherited_hosts. Return True if a line that is not in `changed_rows` changed hosts."""
    if not has_table(db, "inherited_hosts"):
        db.execute("CREATE TABLE inherited_hosts (id BIGINT, host VARCHAR)")
    may_be_any = one(
        db,
        f"""SELECT EXISTS (FROM inherited_hosts)
            OR EXISTS (FROM {LINES} WHERE host_assumed AND is_set_aside)""",
    )
    if not may_be_any:
        return False
    db.execute(sql_file(__file__, "inherited_hosts", held=evidence.held_by("true", LINES)))
    unlisted = one(
        db,
        f"""SELECT count(*) FROM ({_DIFFERING}) SEMI JOIN (FROM {LINES} WHERE NOT is_set_aside)
        USING (id) WHERE id NOT IN (SELECT id FROM changed_rows WHERE stored_in = '{LINES}')""",
    )
    db.execute(
        "CREATE OR REPLACE TABLE inherited_hosts AS FROM inherited_now; DROP TABLE inherited_now"
    )
    _define_view(db)
    return bool(unlisted)


def _define_view(db: Connection) -> None:
    evidence.define_views(db)
    # Most databases have no such lines, and every question would pay for the join.
    if one(db, "SELECT count(*) FROM inherited_hosts"):
        db.execute(
            f"""CREATE OR REPLACE VIEW job_log AS
            SELECT l.* EXCLUDE (is_set_aside) REPLACE (
                coalesce(a.host, l.host) AS host, host_assumed AND a.host IS NULL AS host_assumed)
            FROM {LINES} l LEFT JOIN inherited_hosts a ON a.id = l.id WHERE NOT is_set_aside"""
        )


def hosts_given(db: Connection) -> list[str]:
    """Return the hosts that the lines in `changed_rows` inherited."""
    if not one(db, "SELECT count(*) FROM inherited_hosts"):  # saves listing the changed rows
        return []
    return column(
        db,
        f"""SELECT DISTINCT host FROM inherited_hosts WHERE id IN (
            SELECT id FROM changed_rows WHERE stored_in = '{LINES}' AND NOT is_set_aside)
        ORDER BY host""",
    )
