"""Read the selected tasks and summary rows as cohorts, which most questions start from."""

from pathlib import Path

from ..analysis.cohorts import published
from ..analysis.cohorts.selected import Selected
from ..analysis.cohorts.selection import Selection
from ..arguments import CheckedFilters
from ..collector.sql import Connection, one
from .selection import selected


def read_tasks(path: Path, filters: CheckedFilters) -> Selected:
    """Read the selected tasks, and close the database."""
    with selected(path, filters) as (db, selection):
        return Selected.read(db, selection)


def summary_rows(
    db: Connection, selection: Selection, split: float | None = None
) -> published.Published:
    """Read the selected summary rows."""
    # The table is quicker than the view, which searches every task for the user's own posts.
    if not one(db, "SELECT count(*) FROM seen_summaries"):
        return published.NO_ROWS
    return published.read(db, selection, split)
