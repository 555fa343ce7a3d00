"""The results of `tune`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import arguments as check
from ..analysis.render import experiments
from ..analysis.render.document import Block
from ..analysis.tune import results as tuned
from ..arguments import AnyPath
from .manner import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plan(Result[dict[str, float]], tuned.Plan):
    def _items(self) -> list[dict[str, float]]:
        return self.settings

    def document(self, forum: bool = False) -> Iterator[Block]:
        return experiments.plan_laid_out(self)


class Experiment(Result[tuned.Setting], tuned.Experiment):
    def _items(self) -> list[tuned.Setting]:
        return self.settings

    def document(self, forum: bool = False) -> Iterator[Block]:
        return experiments.laid_out(self)

    @property
    def warnings(self) -> list[str]:
        return [f"Error: {self.trouble}"] if self.trouble else []

    def chart(self, path: AnyPath | None = None) -> "Figure":
        """Work a day at each setting. With a path, it is saved as PNG, SVG or PDF."""
        from ..analysis.render.charts import experiment, style

        return style.saved(experiment.draw(self), check.optional_path("path", path or None))
