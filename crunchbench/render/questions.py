"""Map each result type of the analysis to its text, frame and chart renderers.

Charts are imported when they are drawn, since Matplotlib is slow to load.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..analysis.compare.results import Comparison, Comparisons
from ..analysis.costs.results import CardCost, Costs, Projects, ProjectTotal
from ..analysis.explain.results import Finding, Findings
from ..analysis.render import comparison_layout, experiments, summary
from ..analysis.render import timeline as steps
from ..analysis.render.costs import projects, tables
from ..analysis.render.findings import diagnosis, running, status
from ..analysis.render.serialization import as_plain
from ..analysis.status.results import CardStatus, Running, RunningTask, Status
from ..analysis.summary.results import SetupFigures, Summary
from ..analysis.timeline.results import Step, Timeline
from ..analysis.tune.results import Experiment, Plan, Setting
from .view import View, frame_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The columns that each frame starts with.
_COMPARISON = (
    *("verdict", "speedup", "low", "high", "host", "gpu", "app", "factor"),
    *("baseline_label", "candidate_label", "baseline_n", "candidate_n", "changed_at"),
)
_SETUP = "host", "gpu", "app", "version", "concurrency", "n", "elapsed_s", "tasks_per_day", "failed"
_STEP = "at", "speedup", "low", "high", "host", "gpu", "app", "coincided"


@dataclass
class _PlannedSetting:
    """The keys of each dict in `Plan.settings`."""

    tasks: int
    gpu_usage: float


def _comparisons_chart(result: Comparisons, kind: str | None, caption: str) -> "Figure":
    from ..analysis.render.charts import comparisons

    return comparisons.draw_result(result, kind, caption)


def _timeline_chart(result: Timeline, *_: object) -> "Figure":
    from ..analysis.render.charts import timeline

    return timeline.draw(result.tracks)


def _costs_chart(result: Costs, *_: object) -> "Figure":
    from ..analysis.render.charts import costs

    return costs.draw(result)


def _projects_chart(result: Projects, *_: object) -> "Figure":
    from ..analysis.render.charts import projects

    return projects.draw(result)


def _experiment_chart(result: Experiment, *_: object) -> "Figure":
    from ..analysis.render.charts import experiment

    return experiment.draw(result)


def _with_rows(items: str) -> Callable[[object], dict[str, Any]]:
    """JSON has this field under "rows"."""
    return lambda result: {"rows" if k == items else k: v for k, v in as_plain(result).items()}


VIEWS: dict[type, View[Any]] = {
    Comparisons: View[Comparisons](
        comparison_layout.lay_out,
        lambda result: frame_of(Comparison, result, _COMPARISON),
        forum_document=lambda result: comparison_layout.lay_out(result, True),
        chart=_comparisons_chart,
    ),
    Summary: View[Summary](
        summary.lay_out,
        lambda result: frame_of(SetupFigures, result, _SETUP),
        forum_document=lambda result: summary.lay_out(result, True),
    ),
    Timeline: View[Timeline](
        steps.laid_out, lambda result: frame_of(Step, result, _STEP), chart=_timeline_chart
    ),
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
    Running: View[Running](running.laid_out, lambda result: frame_of(RunningTask, result)),
    Status: View[Status](status.laid_out, lambda result: frame_of(CardStatus, result)),
    Findings: View[Findings](diagnosis.laid_out, lambda result: frame_of(Finding, result)),
    Plan: View[Plan](experiments.plan_laid_out, lambda plan: frame_of(_PlannedSetting, plan)),
    Experiment: View[Experiment](
        experiments.laid_out,
        lambda result: frame_of(Setting, result),
        warnings=lambda result: [f"Error: {result.trouble}"] if result.trouble else [],
        chart=_experiment_chart,
    ),
}
