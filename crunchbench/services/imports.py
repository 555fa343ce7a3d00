"""`imports`: hide a repeated import, or undo one after showing what that would remove."""

from collections.abc import Callable
from pathlib import Path

from ..collector.importing.report import ImportReport
from ..collector.sql import Connection
from ..collector.store import database, imports
from ..collector.store.removal import deletion
from ..render.listings import import_title
from ..results.records import Removal

Confirm = Callable[[Removal], bool] | None


def hide_if_repeat(path: Path, report: ImportReport) -> None:
    """If an import changed nothing, list it as part of the earlier one that it repeats."""
    if report.number and not (report.new_tasks or report.corrected or report.supersedes):
        with database.writing(path) as db:
            report.number = imports.hide_if_repeat(db, report.number) or report.number


def undo_import(path: Path, number: int, confirm: Confirm) -> Removal:
    """Remove what only this import brought."""

    def undo(db: Connection, dry_run: bool) -> Removal:
        of = import_title(imports.numbered(db, number))
        return Removal(of, not dry_run, **vars(deletion.undo(db, number, dry_run)))

    return confirmed_removal(path, undo, confirm)


def confirmed_removal(
    path: Path, remove: Callable[[Connection, bool], Removal], confirm: Confirm
) -> Removal:
    """Show `confirm` a dry run, and remove if it agrees. The database is closed while it asks."""
    if confirm:
        with database.writing(path) as db:
            preview = remove(db, True)
        if not confirm(preview):
            return preview
    with database.writing(path) as db:
        return remove(db, False)
