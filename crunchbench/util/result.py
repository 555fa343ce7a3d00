"""The base class of everything that `Database` returns.

Each result is a dataclass in the layer that computes it. Wording, frames and charts lie above
those layers, so the methods here call a `Renderer`, which `crunchbench.api` plugs in.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from .lazy import LazyModule

if TYPE_CHECKING:
    import pandas
    from matplotlib import figure
else:
    pandas, figure = LazyModule("pandas"), LazyModule("matplotlib.figure")

Item = TypeVar("Item")
AnyPath = str | os.PathLike[str]


class Renderer(Protocol):
    """The functions of `crunchbench.render.output`."""

    def document(self, result: Result[Any], forum: bool) -> Iterable[Any]: ...
    def warnings(self, result: Result[Any]) -> list[str]: ...
    def phrases(self, result: Result[Any]) -> list[str]: ...
    def to_dict(self, result: Result[Any]) -> dict[str, Any]: ...
    def rows(self, result: Result[Any]) -> list[dict[str, Any]]: ...
    def to_frame(self, result: Result[Any]) -> pandas.DataFrame: ...
    def render(self, result: Result[Any], format: str, details: bool) -> str: ...
    def display(self, result: Result[Any], format: str) -> str: ...
    def chart(
        self, result: Result[Any], path: AnyPath | None, kind: str | None, caption: str
    ) -> figure.Figure: ...


class Result(Generic[Item]):
    """A sequence of items that converts to text, a dict or a frame."""

    _renderer: ClassVar[Renderer]

    def _items(self) -> Sequence[Item]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __len__(self) -> int:
        return len(self._items())

    def __getitem__(self, at: int) -> Item:
        return self._items()[at]

    def __bool__(self) -> bool:
        """True even when empty: an import without problems has no items, and is no failure."""
        return True

    def __str__(self) -> str:
        return self._renderer.display(self, "text")

    def _repr_html_(self) -> str:
        return self._renderer.display(self, "html")

    @property
    def warnings(self) -> list[str]:
        """What the command prints on stderr."""
        return self._renderer.warnings(self)

    def document(self, forum: bool = False) -> Iterable[Any]:
        """Return its headings, sentences and tables as blocks, before they are formatted."""
        return self._renderer.document(self, forum)

    def to_dict(self) -> dict[str, Any]:
        """Return its attributes, in JSON's types."""
        return self._renderer.to_dict(self)

    def rows(self) -> list[dict[str, Any]]:
        """Return one flat dict for each item, in JSON's types."""
        return self._renderer.rows(self)

    def to_frame(self) -> pandas.DataFrame:
        """Return one row for each item. Columns and dtypes don't depend on the data."""
        return self._renderer.to_frame(self)

    def render(self, format: str = "text", details: bool = False) -> str:
        """Return what the command prints: text, json, csv, markdown or bbcode; or html."""
        return self._renderer.render(self, format, details)


class ChartResult(Result[Item]):
    """A result that has a chart."""

    def chart(self, path: AnyPath | None = None) -> figure.Figure:
        """Draw the chart. With a path, also save it as PNG, SVG or PDF."""
        return self._renderer.chart(self, path, None, "")


class MultiChartResult(ChartResult[Item]):
    """A result that has several kinds of chart."""

    def chart(
        self, path: AnyPath | None = None, kind: str | None = None, caption: str = ""
    ) -> figure.Figure:
        """Draw a chart. With a path, also save it as PNG, SVG or PDF.

        `kind` is one of the choices of `compare --chart-kind`.
        """
        return self._renderer.chart(self, path, kind, caption)
