"""`View`: the functions that show one type of result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..analysis.render.document import Block
from ..analysis.render.serialization import as_plain, flattened
from ..util.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

R = TypeVar("R", bound=Result[Any])


def frame_of(item_type: type, items: Iterable[object], first: Sequence[str] = ()) -> "DataFrame":
    """Return a frame with a row for each item, and the columns `first` on the left."""
    from .frames import from_dataclasses

    return from_dataclasses(item_type, items, first)


def _flat_rows(result: Result[Any]) -> list[dict[str, Any]]:
    return [flattened(as_plain(item)) for item in result]


@dataclass(frozen=True)
class View(Generic[R]):
    """How one type of result is shown. Each field is a function of the result."""

    document: Callable[[R], Iterable[Block]]
    frame: Callable[[R], "DataFrame"]
    forum_document: Callable[[R], Iterable[Block]] | None = None  # if a post has its own layout
    warnings: Callable[[R], list[str]] = lambda _: []
    phrases: Callable[[R], list[str]] = lambda _: []  # the items, if those are words
    to_dict: Callable[[R], dict[str, Any]] = as_plain
    rows: Callable[[R], list[dict[str, Any]]] = _flat_rows
    chart: Callable[[R, str | None, str], "Figure"] | None = None  # also takes kind and caption
    formats: Mapping[str, Callable[[R], str]] = field(default_factory=dict)  # special cases
