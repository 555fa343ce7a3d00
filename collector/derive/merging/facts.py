"""task_facts: the weighed tasks under their final names, and those that only a job log knows."""

from ....data.names import UNKNOWN
from ....sql_files import sql_file
from ...sql import Connection, one
from ..identities.task_names import number_in_name

_NAMELESS = "name[1] = '#' AND time_source = 'table' AND site_id IS NULL AND outcome = 'success'"


def update(db: Connection) -> None:
    db.execute(
        sql_file(
            __file__,
            "task_facts",
            search_hz=number_in_name("search_hz", "DOUBLE"),
            bundle=number_in_name("bundle", "BIGINT"),
            unknown=UNKNOWN,
        )
    )
    if one(db, f"SELECT count(*) FROM merged WHERE {_NAMELESS} AND finished_at IS NOT NULL"):
        # A job log has every success, so these repeat its tasks, and did not run beside them.
        db.execute(
            f"""UPDATE merged SET finished_by = finished_at, finished_at = NULL
            WHERE finished_at IS NOT NULL AND id IN ({unmatched_rows()})"""
        )
    db.execute("DROP TABLE weighed; DROP TABLE job_log_kinds")


def unmatched_rows() -> str:
    """A query for the ids of a sheet's rows that fall in a job log's period, but fit no line."""
    return sql_file(__file__, "unmatched_rows", nameless=_NAMELESS)
