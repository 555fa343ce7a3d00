"""What the app serves. Each module of this package lists one topic's pages, parts and files.

A function is named as "cards.points", for `points` in work/cards.py, since the server must not
load DuckDB. So these modules import nothing from work/.
"""

from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules


@dataclass(frozen=True)
class Page:
    """The page at /NAME, whose template is pages/NAME.html."""

    tab: str  # the tab of the top bar that it belongs to
    place: int | None = None  # if that tab opens this page: its place in the bar
    follows_selection: bool = False  # its parts are given the selection, which the page shows
    is_in_example: bool = True


@dataclass(frozen=True)
class Part:
    """The piece of HTML at /part/NAME, which a worker makes."""

    function: str
    is_slow: bool = False  # the last answer is shown, dimmed, while a new one is computed
    expires: bool = False  # it depends on the time, as well as on the database
    is_live: bool = False  # it is never cached, and its function returns an `Answer`


@dataclass(frozen=True)
class File:
    """The file at /file/NAME. A download's function is also given a path to write to."""

    function: str
    mimetype: str
    is_download: bool = False


@dataclass(frozen=True)
class Catalog:
    """Pages, parts and files, by name. `live` names templates in live/, which /pulse renders."""

    pages: dict[str, Page] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    files: dict[str, File] = field(default_factory=dict)
    live: set[str] = field(default_factory=set)


def load() -> Catalog:
    """Join the `CATALOG` of every module here."""
    whole = Catalog()
    for module in iter_modules(__path__):
        topic: Catalog = import_module(f"{__name__}.{module.name}").CATALOG
        whole.pages.update(topic.pages)
        whole.parts.update(topic.parts)
        whole.files.update(topic.files)
        whole.live.update(topic.live)
    return whole
