"""Render the results of `projects` and `costs`."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import date
from typing import NamedTuple

from ...render.wording import series
from ...results.public import Projects
from ..messages import Params
from ..rendering import render_template
from .queries import records


class _Day(NamedTuple):
    """One column of a chart."""

    date: date
    parts: list[tuple[int, str, float | None]]  # each project's colour, name and value
    total: float


def in_brief(params: Params) -> str:
    """The overview's section on projects, or nothing if there are none."""
    result = params.db.projects()
    return _render("projects_in_brief", params, result) if len(result) else ""


def projects(params: Params) -> str:
    """The projects' charts and tables."""
    return _render("projects", params, params.db.projects(**params.filters))


def costs(params: Params) -> str:
    """The table of costs."""
    with ThreadPoolExecutor(1) as beside:  # each of the two uses one core
        models = beside.submit(copy_context().run, records, params, "FROM only_models")
        result = params.db.costs(**params.filters)
    return render_template(
        "parts/costs",
        params,
        costs=result,
        assumed={(each["host"], each["resource"]): each["model"] for each in models.result()},
    )


def _render(template: str, params: Params, result: Projects) -> str:
    charts = {figure: _days(result, figure) for figure in ("hours", "credit")}
    return render_template(
        f"parts/{template}",
        params,
        result=result,
        charts={figure: days for figure, days in charts.items() if any(d.total for d in days)},
        colours={each.name: colour for colour, each in enumerate(series(result, "hours"))},
    )


def _days(result: Projects, figure: str) -> list[_Day]:
    known = [(n, s) for n, s in enumerate(series(result, figure)) if set(s.values) != {None}]
    days = []
    for place, day in enumerate(sorted({each.date for each in result.days})):
        parts = [(colour, each.name, each.values[place]) for colour, each in known]
        days.append(_Day(day, parts, sum(value or 0 for *_, value in parts)))
    return days
