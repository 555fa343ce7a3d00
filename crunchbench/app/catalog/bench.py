"""Timing two versions of an app on the same task."""

from . import Catalog, Page

CATALOG = Catalog(pages={"bench": Page("Compare", is_in_example=False)}, live={"bench"})
