"""Map the results of `timeline` to their renderers."""

from typing import TYPE_CHECKING, Any

from ..analysis.render import timeline as steps
from ..analysis.timeline.results import Step, Timeline
from .view import View, frame_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The columns that the frame starts with.
_STEP = "at", "speedup", "low", "high", "host", "gpu", "app", "coincided"


def _timeline_chart(result: Timeline, *_: object) -> "Figure":
    from ..analysis.render.charts import timeline

    return timeline.draw(result.tracks)


VIEWS: dict[type, View[Any]] = {
    Timeline: View[Timeline](
        steps.laid_out, lambda result: frame_of(Step, result, _STEP), chart=_timeline_chart
    ),
}
