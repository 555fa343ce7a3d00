"""The types that pass between the server and its worker processes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from ..api import Database
from ..arguments import Filters
from .selection import Selection

EXAMPLE = "/example"


@dataclass(frozen=True)
class Params:
    """A request's parameters, and the database that it is about."""

    database: Path
    base: str  # what every address starts with: nothing, or that of the example
    fields: tuple[tuple[str, str], ...] = ()  # of the address or the form, without empty ones

    @property
    def db(self) -> Database:
        return Database(self.database)

    @property
    def is_example(self) -> bool:
        return self.base == EXAMPLE

    def get(self, name: str) -> str | None:
        """A field's value, or None."""
        return dict(self.fields).get(name)

    def text(self, name: str) -> str:
        """A field's value, or an empty string."""
        return self.get(name) or ""

    @cached_property
    def selection(self) -> Selection:
        """Which tasks the request is about, and what it compares."""
        return Selection.parse(self.fields)

    @property
    def filters(self) -> Filters:
        """The selection's keywords for the API."""
        return self.selection.filters

    def only(self, fields: Mapping[str, object]) -> "Params":
        """A request about the same database, with these fields instead."""
        return replace(self, fields=tuple(sorted(_pairs(fields), key=lambda pair: pair[0])))

    def selecting(self, **changes: object) -> "Params":
        """A request with only the selection, apart from `changes`."""
        return self.only(self.selection.fields | changes)

    def link(self, path: str, /, **fields: object) -> str:
        """A URL within the app, with only these fields."""
        return f"{self.base}{path}?{urlencode(_pairs(fields))}".removesuffix("?")

    def link_selected(self, path: str, /, **changes: object) -> str:
        """A URL that keeps the selection, apart from `changes`. Links between pages use this."""
        return self.link(path, **(self.selection.fields | changes))

    def link_with(self, path: str, /, **changes: object) -> str:
        """A URL with all of this request's fields, apart from `changes`."""
        others = {name: value for name, value in self.fields if not hasattr(Selection, name)}
        return self.link_selected(path, **(others | changes))


def _pairs(fields: Mapping[str, object]) -> list[tuple[str, str]]:
    """An address's fields, without the empty ones. A tuple's name is repeated for each value."""
    return [
        (name, str(each))
        for name, value in fields.items()
        for each in (value if isinstance(value, tuple) else [value])
        if each is not None and each is not False and each != ""
    ]


@dataclass(frozen=True)
class Answer:
    """A worker's response, and the database revision that it was computed from."""

    content: bytes
    revision: str


@dataclass(frozen=True)
class Reply:
    """The reply to a POST, which tells the page what to do next."""

    message: str = ""
    go: str | None = None  # an address; with none, the page is shown afresh
    question: str | None = None  # nothing was changed yet, and the user is to agree to this
