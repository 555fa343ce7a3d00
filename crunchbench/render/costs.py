"""Map the results of `costs` and `projects` to their renderers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..analysis.costs.results import CardCost, Costs, Projects, ProjectTotal
from ..analysis.render.costs import projects, tables
from ..analysis.render.serialization import as_plain
from .view import View, frame_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _costs_chart(result: Costs, *_: object) -> "Figure":
    from ..analysis.render.charts import costs

    return costs.draw(result)


def _projects_chart(result: Projects, *_: object) -> "Figure":
    from ..analysis.render.charts import projects

    return projects.draw(result)


def _with_rows(items: str) -> Callable[[object], dict[str, Any]]:
    """JSON has this field under "rows"."""
    return lambda result: {"rows" if k == items else k: v for k, v in as_plain(result).items()}


VIEWS: dict[type, View[Any]] = {
    Costs: View[Costs](
        tables.laid_out,
        lambda result: frame_of(CardCost, result),
        to_dict=_with_rows("cards"),
        chart=_costs_chart,
    ),
    Projects: View[Projects](
        projects.laid_out,
        lambda result: frame_of(ProjectTotal, result),
        to_dict=_with_rows("totals"),
        chart=_projects_chart,
    ),
}
