"""Implement the methods of `Result`, by finding each result's `View`."""

import json
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .. import arguments as check
from ..advice import advice_in
from ..analysis.render import formats
from ..analysis.render.document import Block, Bullets
from ..util.result import AnyPath, Result
from .view import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

FORMATS = ("text", "json", "csv", "markdown", "bbcode", "html")

# The module whose VIEWS has each type. Only that one is loaded, so `watch` never loads NumPy.
_MODULES = {
    "BenchPlan": "bench",
    "Benchmark": "bench",
    "Clients": "watch",
    "Comparisons": "compare",
    "Costs": "costs",
    "Experiment": "tune",
    "FetchReport": "fetch",
    "Findings": "findings",
    "Hosts": "listings",
    "ImportReport": "import_files",
    "Imports": "listings",
    "KeptPrograms": "programs",
    "Notes": "listings",
    "Plan": "tune",
    "ProbeReport": "probe",
    "Projects": "costs",
    "Removal": "listings",
    "Rows": "sql",
    "Running": "findings",
    "Status": "findings",
    "Summary": "summary",
    "Timeline": "timeline",
    "WatchReport": "watch",
}


def _view(result: Result[Any]) -> View[Any]:
    module = import_module(f".{_MODULES[type(result).__name__]}", __package__)
    view: View[Any] = module.VIEWS[type(result)]
    return view


def document(result: Result[Any], forum: bool) -> Iterable[Block]:
    """Lay the result out as blocks, for a forum post or otherwise."""
    view = _view(result)
    return view.forum_document(result) if forum and view.forum_document else view.document(result)


def warnings(result: Result[Any]) -> list[str]:
    """Return what the command prints on stderr."""
    return _view(result).warnings(result)


def phrases(result: Result[Any]) -> list[str]:
    """Return the items of a result whose items are words."""
    return _view(result).phrases(result)


def to_dict(result: Result[Any]) -> dict[str, Any]:
    """Return the result in JSON's types, with `actions` if its messages have advice."""
    whole = _view(result).to_dict(result)
    actions = [{"action": each.action.value, **each.arguments} for each in advice_in(whole)]
    distinct = list({tuple(each.items()): each for each in actions}.values())
    return whole | {"actions": distinct} if distinct else whole


def rows(result: Result[Any]) -> list[dict[str, Any]]:
    """Return a flat dict for each item."""
    return _view(result).rows(result)


def to_frame(result: Result[Any]) -> "DataFrame":
    """Return a typed frame with a row for each item."""
    return _view(result).frame(result)


def render(result: Result[Any], format: str, details: bool) -> str:
    """Return the result as text in one of `FORMATS`."""
    format = check.one_of("format", format, FORMATS) or "text"
    if write := _view(result).formats.get(format):
        return write(result)
    if format == "json":
        return json.dumps(to_dict(result), indent=2)
    if format == "csv":
        return formats.spreadsheet(rows(result))
    blocks = document(result, forum=format in ("markdown", "bbcode"))
    return formats.render(blocks, format, check.flag("details", details))


def display(result: Result[Any], format: str) -> str:
    """Return the short form and the warnings, as `print` and notebooks show them."""
    return formats.render([*document(result, False), Bullets(warnings(result))], format, False)


def chart(result: Result[Any], path: AnyPath | None, kind: str | None, caption: str) -> "Figure":
    """Draw the result's chart, and save it if there is a path."""
    from ..analysis.render.charts import style

    file = check.optional_path("path", path or None)
    kind, caption = check.text("kind", kind), check.text("caption", caption) or ""
    draw = _view(result).chart
    assert draw, "every ChartResult's view has a chart"
    return style.saved(draw(result, kind, caption), file)
