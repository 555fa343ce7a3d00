"""The parts of `compare`'s and `summary`'s layouts that the app's pages arrange themselves."""

from ..analysis.cohorts.side import LostTasks
from ..analysis.render.comparison_layout import newest_first
from ..analysis.render.setups import distinct_cards
from ..analysis.render.side_tables import lost

__all__ = ["LostTasks", "distinct_cards", "lost", "newest_first"]
