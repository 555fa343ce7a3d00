"""Find earlier sheets that an import's sheets resemble. This only informs the user."""

from ....util.sql_files import sql_file
from ...sql import Connection, column, rows
from .. import evidence, imports
from . import overlap
from .results import Resemblance

# So many rows from either end of each sheet pick the one earlier sheet to compare it with.
_ROWS_SAMPLED = 100


def find(db: Connection, number: int) -> list[Resemblance]:
    """Return the resemblances, except to an earlier sheet whose rows all count once already."""
    sheets = f"""{overlap.SHEETS} AND (makes_up_names OR NOT is_sheet)
        AND id NOT IN (SELECT file FROM {imports.SUPERSEDED} WHERE reason != 'in part')"""
    files = {
        id: details
        for id, *details in rows(
            db,
            f"""SELECT id, import, name, files FROM (
                SELECT *, count(*) OVER (PARTITION BY import) AS files FROM imported_files)
            WHERE id IN ({sheets})""",
        )
    }
    if len(files) < 2 or all(each[0] != number for each in files.values()):
        return []
    held = overlap.rows_of(f"file IN ({sheets})")
    pairs = rows(
        db, sql_file(__file__, "like_sheets", rows=held, number=number, sampled=_ROWS_SAMPLED)
    )
    alike = [
        each
        for each in overlap.measure(db, pairs, strictly=False)
        if 2 * each.shared > min(each.old_rows, each.new_rows)
    ]
    found = []
    for each in _with_rows_of_their_own(db, alike):
        earlier, name, count = files[each.old]
        found.append(
            Resemblance(files[each.new][1], name, earlier, each.old_rows, each.shared, count - 1)
        )
    return found


def _with_rows_of_their_own(db: Connection, alike: list[overlap.Overlap]) -> list[overlap.Overlap]:
    if not alike:
        return []
    pairs = ", ".join(f"({each.old}, {each.new})" for each in alike)
    held = evidence.held_by("file IN (SELECT unnest([old, new]) FROM pairs)", evidence.TASKS)
    covered = set(column(db, sql_file(__file__, "covered_sheets", pairs=pairs, held=held)))
    return [each for each in alike if each.new not in covered]
