"""`summary`: the figures for every setup."""

from pathlib import Path

from ..analysis.cohorts.selected import Selected
from ..analysis.render.summary import with_text
from ..analysis.summary.crowd import crowd_in
from ..analysis.summary.results import Summary
from ..analysis.summary.setups import summarise, summarise_crowd
from ..arguments import CheckedFilters
from .cohorts import summary_rows
from .selection import selected


def summary(path: Path, filters: CheckedFilters) -> Summary:
    """Summarise the selected tasks and summary rows."""
    with selected(path, filters) as (db, selection):
        if crowd := crowd_in(db, selection):
            return with_text(summarise_crowd(db, selection, crowd))
        tasks, rows = Selected.read(db, selection), summary_rows(db, selection)
    return with_text(summarise(tasks, rows))
