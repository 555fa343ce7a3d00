"""Map the results of `tune` to their renderers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..analysis.render import experiments
from ..analysis.tune.results import Experiment, Plan, Setting
from .view import View, frame_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class _PlannedSetting:
    """The keys of each dict in `Plan.settings`."""

    tasks: int
    gpu_usage: float


def _experiment_chart(result: Experiment, *_: object) -> "Figure":
    from ..analysis.render.charts import experiment

    return experiment.draw(result)


VIEWS: dict[type, View[Any]] = {
    Plan: View[Plan](experiments.plan_laid_out, lambda plan: frame_of(_PlannedSetting, plan)),
    Experiment: View[Experiment](
        experiments.laid_out,
        lambda result: frame_of(Setting, result),
        warnings=lambda result: ["Error: " + result.trouble] if result.trouble else [],
        chart=_experiment_chart,
    ),
}
