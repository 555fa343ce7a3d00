"""`projects`: hours, credit and cost for each project and host."""

from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from ..analysis.costs.projects import compute_projects
from ..analysis.costs.results import Projects
from ..analysis.costs.totals import CostInputs
from ..analysis.render.costs.projects import worded
from ..arguments import CheckedFilters
from .costs import remembered_price
from .crowds import why_empty
from .selection import selected


def projects(path: Path, filters: CheckedFilters, zone: tzinfo | None) -> Projects:
    """Compute the totals, at the remembered price."""
    with selected(path, filters) as (db, selection):
        farm, price = CostInputs.read(db, selection), remembered_price(db)
    result = worded(compute_projects(farm, price, zone))
    why = None if result.totals else why_empty(path, filters)
    return replace(result, headline=why or result.headline)
