"""Undo an import, or forget a computer. Each is one transaction."""

from collections.abc import Callable
from dataclasses import dataclass

from ....util.sql_files import sql_file
from ...derive.merging import facts
from ...observations import OTHER_FACTS, ProjectName, Summary
from ...sql import Connection, one
from .. import computers, evidence, imports
from ..corrections import superseded_files
from ..database import transaction
from ..ingest import update_views


@dataclass(frozen=True)
class Removed:
    """The counts of what is, or would be, deleted."""

    tasks: int
    tasks_left: int
    other_facts: int  # about cards, apps and sensors, and summary rows
    notes: int
    restored: int  # rows that it had corrected, and that count again


class _OnlyTrying(Exception):
    def __init__(self, removed: Removed) -> None:
        self.removed = removed


def undo(db: Connection, number: int, only_try: bool = False) -> Removed:
    """Delete an import. With `only_try`, just count what would go."""
    return _remove(db, lambda: _delete_import(db, number), only_try)


def forget(db: Connection, host: str, only_try: bool = False) -> Removed:
    """Delete all data of a host, named as in the views. With `only_try`, just count it."""
    return _remove(db, lambda: _delete_host(db, host), only_try)


def _remove(db: Connection, delete: Callable[[], None], only_try: bool) -> Removed:
    """Delete, and count what went. A dry run does it all and rolls back, so it is exact."""
    try:
        with transaction(db):
            before = _counts(db)
            delete()
            for table in evidence.STORED.values():
                db.execute(sql_file(__file__, "unheld_rows", table=table))
            db.execute(sql_file(__file__, "unused_texts"))
            update_views(db)
            computers.drop_unused(db)
            after = _counts(db)
            tasks, other_facts, notes = (
                max(0, old - new) for old, new in zip(before, after, strict=True)
            )
            restored = one(db, "SELECT count(*) FROM changed_rows WHERE NOT is_set_aside")
            removed = Removed(tasks, after[0], other_facts, notes, restored)
            if only_try:
                raise _OnlyTrying(removed)
    except _OnlyTrying as trial:
        return trial.removed
    return removed


def _counts(db: Connection) -> tuple[int, int, int]:
    other_facts = sum(
        one(db, f"SELECT count(*) FROM {kind.TABLE}") for kind in (*OTHER_FACTS, Summary)
    )
    return facts.count(db), other_facts, one(db, "SELECT count(DISTINCT id) FROM notes")


def _delete_import(db: Connection, number: int) -> None:
    for repeat in imports.repeats_of(db, number):
        _delete_import(db, repeat)
    db.execute("DELETE FROM repeated_imports WHERE number = ?", [number])
    computers.undo_import(db, number)
    db.execute("DELETE FROM source_options WHERE import = ?", [number])
    with superseded_files.undoing(db, number):
        db.execute(sql_file(__file__, "delete_import", number=number))


def _delete_host(db: Connection, host: str) -> None:
    db.execute(sql_file(__file__, "names_of_host"), {"host": host})
    db.execute(
        """DELETE FROM source_options
        WHERE option = 'host' AND lower(value) IN (SELECT lower(alias) FROM forgotten);
        DELETE FROM host_merges WHERE lower(name) IN (SELECT lower(alias) FROM forgotten)"""
    )
    is_its_own = """lower(host) IN (SELECT lower(alias) FROM forgotten)
        OR (host IS NULL
            AND (project, site_host) IN (SELECT (project, site_host) FROM forgotten))"""
    db.execute("CREATE TEMP TABLE forgotten_host AS SELECT ? AS host", [host])
    db.execute(sql_file(__file__, "delete_tasks_of_host", is_its_own=is_its_own))
    for view, table in evidence.STORED.items():
        if view == ProjectName.TABLE:  # other computers' tasks go by these names too
            db.execute(f"UPDATE {table} SET host = NULL, site_host = NULL WHERE {is_its_own}")
        elif table not in (evidence.TASKS, evidence.LINES):
            db.execute(f"DELETE FROM {table} WHERE {is_its_own}")
    still_stored = " UNION ALL ".join(
        sql_file(__file__, "files_with_rows", table=table) for table in evidence.STORED.values()
    )
    db.execute(sql_file(__file__, "delete_rest_of_host", still_stored=still_stored))
