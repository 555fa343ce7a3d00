"""Count the rows that two sheets share. A table of summary rows counts as a sheet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from ....util.sql_files import sql_file
from ...derive.identities.tasks import IS_LOCAL, SETUP, with_computer
from ...observations import ListedHost, Summary
from ...sql import Connection, put, rows
from .. import evidence
from .sequences import SequenceIndex, SheetRow

_SUMMARIES = evidence.STORED[Summary.TABLE]

# Queries for the ids of the files that are lists of hosts, and sheets of any kind.
HOST_LISTS = f"""SELECT id FROM imported_files WHERE series IN (
    SELECT series FROM file_rows WHERE stored_in = '{evidence.STORED[ListedHost.TABLE]}')"""
SHEETS = f"""SELECT id FROM imported_files WHERE digest IS NOT NULL AND (
    is_sheet OR id IN ({HOST_LISTS})
    OR series IN (SELECT series FROM file_rows WHERE stored_in = '{_SUMMARIES}'))"""


@dataclass(frozen=True)
class Overlap:
    """The rows that an earlier file and a later one share. `old` and `new` are their ids."""

    old: int
    new: int
    old_rows: int
    new_rows: int
    shared: int


def rows_of(files: str) -> str:
    """A query for the rows of the sheets that meet this condition on `file`."""
    query = sql_file(
        __file__,
        "sheet_rows",
        tasks=evidence.held_by(files, evidence.TASKS),
        summaries=evidence.held_by(files, _SUMMARIES),
        setup=", ".join(SETUP),
        is_local=IS_LOCAL,
    )
    return with_computer(query)


def measure(db: Connection, pairs: Sequence[tuple[int, int]], strictly: bool) -> list[Overlap]:
    """Compare each earlier file with a later one.

    `strictly`, rows must also agree on the computer, and on the setup and date where both say.
    """
    if not pairs:
        return []
    put(db, "pairs", "old BIGINT, new BIGINT", pairs, temporary=True)
    setup = (
        f"CASE WHEN {strictly} AND list_contains(in_both, '{name}') THEN {name} END"
        for name in SETUP
    )
    held = rows_of("file IN (SELECT unnest([old, new]) FROM pairs)")
    db.execute(
        sql_file(__file__, "paired_rows", rows=held, setup=", ".join(setup), strictly=strictly)
    )
    db.execute(sql_file(__file__, "overlaps"))
    sides: dict[tuple[int, int], tuple[list[SheetRow], list[SheetRow]]] = defaultdict(
        lambda: ([], [])
    )
    for old, new, is_new, *row in rows(
        db,
        """SELECT old, new, is_new, content, setup, coalesce(elapsed_s, 0) FROM paired_rows
        SEMI JOIN (FROM overlap_counts WHERE 2 * shared <= old_rows AND has_local) USING (old, new)
        ORDER BY place""",
    ):
        sides[old, new][is_new].append(SheetRow(*row))
    overlaps = [
        Overlap(old, new, old_rows, new_rows, max(shared, _in_sequence(*sides[old, new])))
        for old, new, old_rows, new_rows, shared, _ in rows(db, "FROM overlap_counts ORDER BY ALL")
    ]
    db.execute("DROP TABLE pairs; DROP TABLE paired_rows; DROP TABLE overlap_counts")
    return overlaps


def _in_sequence(old: list[SheetRow], new: list[SheetRow]) -> int:
    """Count the shared rows in sequence, as they stand or sorted, in case the user sorted one."""
    by_time = attrgetter("seconds", "content")
    counts = []
    for earlier, later in (old, new), (sorted(old, key=by_time), sorted(new, key=by_time)):
        index = SequenceIndex()
        index.add(later)
        counts.append(len(index.found_in(earlier)))
    return max(counts)
