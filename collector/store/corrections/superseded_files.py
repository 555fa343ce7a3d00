"""Record which files supersede which. `replaced_files` keeps each case with its reason:

- edited: the same sheet on disk, for the same computer, with most of its rows, or the same list
  of hosts;
- copy: a sheet that is just like one which was superseded before;
- asked: the user said so;
- options: the same file read with other options, or by a release that reads other fields from it.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ....errors import CrunchbenchError
from ....util.sql_files import sql_file
from ...sql import Connection, column, one, put, rows
from .. import imports
from ..files import ReadFile, digests_of_starts
from . import overlap


def find(db: Connection, number: int) -> None:
    """Record what an import's sheets supersede, and which of them are old copies."""
    if not one(db, f"{overlap.SHEETS} AND import = {number} LIMIT 1"):
        return
    parts = {"number": number, "sheets": overlap.SHEETS, "superseded": imports.SUPERSEDED}
    db.execute(sql_file(__file__, "earlier_sheets", **parts))
    readings = {(old, new): all for old, new, all in rows(db, sql_file(__file__, "at_one_path"))}
    lists = set(column(db, overlap.HOST_LISTS))
    editions = [pair for pair in readings if lists.issuperset(pair)] + [
        (each.old, each.new)
        for each in overlap.measure(db, list(readings), strictly=True)
        if 2 * each.shared > each.old_rows
    ]
    edited = [(file, new) for old, new in editions for file in readings[old, new]]
    put(db, "edited", "file BIGINT, by_file BIGINT", edited, temporary=True)
    db.execute(sql_file(__file__, "record_superseded"))


def supersede(db: Connection, number: int, by: int, file: str | None = None) -> None:
    """Have import `by` supersede an import, or only its files of this name, as the user asks."""
    earlier = imports.numbered(db, number)
    imports.numbered(db, by)
    if number >= by:
        raise CrunchbenchError(f"Import {by} can supersede only an earlier import, not {number}.")
    if file is not None and file not in earlier.files:
        raise CrunchbenchError(f"Import {number} has no file called {file}.")
    db.execute(f"DELETE FROM replaced_files WHERE reason = 'copy' AND {imports.files_of(by)}")
    db.execute(sql_file(__file__, "asked", number=number, by=by), {"file": file})
    # So that such a log is read whole if it comes again.
    db.execute("DELETE FROM job_log_marks WHERE file IN (SELECT file FROM replaced_files)")


def restore(db: Connection, number: int) -> None:
    """Make the superseded files of an import count again, until the user says otherwise."""
    if not imports.numbered(db, number).superseded_by:
        raise CrunchbenchError(f"Nothing of import {number} has been superseded.")
    db.execute(sql_file(__file__, "restore", number=number, now=time.time()))


@contextmanager
def undoing(db: Connection, number: int) -> Iterator[None]:
    """Wrap the deletion of an import, so that later imports supersede what they would have."""
    affected = column(db, sql_file(__file__, "affected_imports", number=number))
    yield
    for later in affected:
        db.execute(
            f"DELETE FROM replaced_files WHERE reason = 'copy' AND {imports.files_of(later)}"
        )
        find(db, later)


def record_rereadings(db: Connection, files: list[ReadFile], first_file: int) -> None:
    """Record the earlier readings that these files replace because their options differ.

    The new files' ids start at `first_file`. A file may have grown meanwhile. A log that has
    rotated is another file, and replaces nothing. Job logs are corrected line by line, in
    current_rows.py.
    """
    candidates = defaultdict(list)
    for new, *earlier in rows(db, sql_file(__file__, "rereadings", first_file=first_file)):
        candidates[new].append(earlier)
    replaced = []
    for new, earlier_readings in candidates.items():
        starts = _starts(files[new - first_file], [size for _, size, _ in earlier_readings])
        replaced += [
            (old, new) for old, size, digest in earlier_readings if starts.get(size) == digest
        ]
    if replaced:
        put(db, "replaced_now", "file BIGINT, by_file BIGINT", replaced, temporary=True)
        db.execute("INSERT INTO replaced_files SELECT *, 'options' FROM replaced_now")
        db.execute("DROP TABLE replaced_now")


def _starts(file: ReadFile, lengths: list[int]) -> dict[int | None, str | None]:
    starts = {file.bytes: file.digest}
    if shorter := [length for length in lengths if length != file.bytes]:
        with suppress(OSError):  # it has gone since it was read
            starts.update(digests_of_starts(file.path, shorter).items())
    return starts
