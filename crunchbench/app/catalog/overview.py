"""The overview, and the costs."""

from . import Catalog, File, Page, Part

CATALOG = Catalog(
    pages={
        "overview": Page("Overview", place=10),
        "costs": Page("Costs", place=40),
    },
    parts={
        "status": Part("status.status", is_slow=True, expires=True),
        "costs-in-brief": Part("status.costs_in_brief", is_slow=True),
        "costs": Part("status.costs", is_slow=True),
    },
    files={"costs.png": File("downloads.costs_picture", "image/png")},
)
