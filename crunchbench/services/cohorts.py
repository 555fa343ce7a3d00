"""Read the selected summary rows as cohorts."""

from ..analysis.cohorts import published
from ..analysis.cohorts.selection import Selection
from ..collector.sql import Connection, one


def summary_rows(
    db: Connection, selection: Selection, split: float | None = None
) -> published.Published:
    """Read the selected summary rows."""
    # The table is quicker than the view, which searches every task for the user's own posts.
    if not one(db, "SELECT count(*) FROM seen_summaries"):
        return published.NO_ROWS
    return published.read(db, selection, split)
