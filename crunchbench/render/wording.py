"""Formatting of figures and names, for the app's own tables, so that they agree with results."""

from ..analysis.render.costs.labels import money
from ..analysis.render.document import Block, Paragraph, Table, shown
from ..analysis.render.figures import amount, clock, percent, roughly
from ..analysis.render.formats import render
from ..data.factors import FACTORS, OF_MACHINES
from ..data.names import short_app_name

__all__ = [
    "FACTORS",
    "OF_MACHINES",
    "Block",
    "Paragraph",
    "Table",
    "amount",
    "clock",
    "money",
    "percent",
    "render",
    "roughly",
    "short_app_name",
    "shown",
]
