"""The overview."""

from . import Catalog, Page, Part

CATALOG = Catalog(
    pages={
        "overview": Page("Overview", place=10),
    },
    parts={
        "status": Part("status.status", is_slow=True, expires=True),
    },
)
