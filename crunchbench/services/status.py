"""`status`: check each card against its own history, now or at a date."""

import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..analysis.render.findings.status import worded
from ..analysis.status.health import check_farm
from ..analysis.status.records import StatusRecords
from ..analysis.status.results import FarmCheck, Slowness, Status
from ..analysis.wingmen.slowdowns import in_status
from ..analysis.wingmen.tasks import Wingmen
from ..arguments import CheckedFilters
from ..collector.store.imports import last_imported
from ..data.times import HOUR
from .crowds import why_empty
from .running import fresh_states, running_in
from .selection import selected

# A file that was read in the wrong zone can have its latest tasks this far in the future.
_WRONG_ZONE_S = 26 * HOUR


def status(path: Path, filters: CheckedFilters, at: datetime | None) -> Status:
    """Return each card's state, with its message."""
    result = worded(check_cards(path, filters, at.timestamp() if at else None))
    why = None if result.cards else why_empty(path, filters)
    return replace(result, headline=why or result.headline)


def check_cards(path: Path, filters: CheckedFilters, at: float | None = None) -> FarmCheck:
    """Check the cards at `at`, or now, or at the end of the selected period if that is earlier."""
    now = time.time()
    until = filters.until if filters.until is not None and filters.until < (at or now) else None
    asked_for = until or at
    with selected(path, replace(filters, until=None)) as (db, selection):
        records = StatusRecords.read(db, selection, asked_for or now + _WRONG_ZONE_S)
        imported_at = last_imported(db)
        running = running_in(db, [] if asked_for else fresh_states(path), selection)
    farm = check_farm(records, asked_for or now, imported_at, is_now=asked_for is None)
    if any(isinstance(each, Slowness) for card in farm.cards for each in card.troubles):
        with selected(path, replace(filters, until=None)) as (db, selection):
            farm = in_status(farm, Wingmen.read(db, selection))
    return replace(farm, stuck=[task for task in running if task.stuck])
