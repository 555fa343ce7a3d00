"""Map the results of `summary` to their renderers."""

from typing import Any

from ..analysis.render import summary
from ..analysis.summary.results import SetupFigures, Summary
from .view import View, frame_of

# The columns that the frame starts with.
_SETUP = "host", "gpu", "app", "version", "concurrency", "n", "elapsed_s", "tasks_per_day", "failed"
VIEWS: dict[type, View[Any]] = {
    Summary: View[Summary](
        summary.lay_out,
        lambda result: frame_of(SetupFigures, result, _SETUP),
        forum_document=lambda result: summary.lay_out(result, True),
    ),
}
