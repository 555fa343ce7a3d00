"""Formatting of figures and names, for the app's own tables, so that they agree with results."""

from ..analysis.render.costs.labels import money, whole
from ..analysis.render.costs.projects import series
from ..analysis.render.document import Block, Paragraph, Table, shown
from ..analysis.render.figures import amount, clock, percent, roughly
from ..analysis.render.formats import render_for_page
from ..analysis.render.setups import app_name
from ..data.factors import FACTORS, OF_MACHINES
from ..data.names import short_app_name

__all__ = [
    "FACTORS",
    "OF_MACHINES",
    "Block",
    "Paragraph",
    "Table",
    "amount",
    "app_name",
    "clock",
    "money",
    "percent",
    "render_for_page",
    "roughly",
    "series",
    "short_app_name",
    "shown",
    "whole",
]
