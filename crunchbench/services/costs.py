"""`costs`: credit, energy and cost, at the given or the remembered price."""

import json
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from .. import arguments as check
from ..analysis.costs import prices
from ..analysis.costs.prices import Price
from ..analysis.costs.results import Costs
from ..analysis.costs.totals import CostInputs, compute_costs
from ..analysis.render.costs.headline import worded
from ..arguments import CheckedFilters
from ..collector.sql import Connection, remember, setting
from ..collector.store.database import transaction, writing
from .crowds import why_empty
from .selection import selected

_SETTING = "price of a kWh"


def costs(path: Path, filters: CheckedFilters, price: object, zone: tzinfo | None) -> Costs:
    """Compute the costs, and remember the price if it is new."""
    given = _parse_price(price)
    with selected(path, filters) as (db, selection):
        remembered = remembered_price(db)
        farm = CostInputs.read(db, selection)
    if given not in (None, remembered):
        with writing(path) as db, transaction(db):
            remember(db, _SETTING, json.dumps(given))
    result = worded(compute_costs(farm, given or remembered, zone), zone, farm.tasks.app_titles)
    why = None if result.cards else why_empty(path, filters)
    return replace(result, headline=why or result.headline)


def remembered_price(db: Connection) -> Price:
    """Return the price of a kWh that was last given."""
    return Price(*json.loads(setting(db, _SETTING) or "[]"))


def _parse_price(price: object) -> Price | None:
    if price is None:
        return None
    if isinstance(price, str):
        return prices.typed_price(price)
    return Price(check.number("The price", price, 0, prices.HIGHEST))
