"""Map the results of `compare` to their renderers."""

from typing import TYPE_CHECKING, Any

from ..analysis.compare.results import Comparison, Comparisons
from ..analysis.render import comparison_layout
from .view import View, frame_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The columns that the frame starts with.
_COMPARISON = (
    *("verdict", "speedup", "low", "high", "host", "gpu", "app", "factor"),
    *("baseline_label", "candidate_label", "baseline_n", "candidate_n", "changed_at"),
)


def _comparisons_chart(result: Comparisons, kind: str | None, caption: str) -> "Figure":
    from ..analysis.render.charts import comparisons

    return comparisons.draw_result(result, kind, caption)


VIEWS: dict[type, View[Any]] = {
    Comparisons: View[Comparisons](
        comparison_layout.lay_out,
        lambda result: frame_of(Comparison, result, _COMPARISON),
        forum_document=lambda result: comparison_layout.lay_out(result, True),
        chart=_comparisons_chart,
    ),
}
