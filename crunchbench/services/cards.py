"""Complete a comparison of cards. `compare`, `report` and the app all get their ranking here."""

from pathlib import Path

from ..analysis.cohorts.selection import records
from ..analysis.compare import ranking
from ..analysis.compare.results import Comparisons
from ..analysis.render import wingmen as wording
from ..analysis.wingmen.cards import against_wingmen, hosts_without_a_card
from ..analysis.wingmen.tasks import Wingmen
from ..arguments import CheckedFilters
from .selection import selected


def completed(path: Path, filters: CheckedFilters, result: Comparisons) -> Comparisons:
    """A worded answer to `--by gpu`, with its ranking priced and in order, and its wingmen."""
    with selected(path, filters) as (db, selection):
        prices, wingmen = records(db, "FROM card_prices"), Wingmen.read(db, selection)
    found = list(against_wingmen(wingmen, result.question))
    return wording.added_to(
        ranking.in_its_order(result, prices), found, hosts_without_a_card(wingmen)
    )
