"""Map the results of `status` and `explain` to their renderers."""

from typing import Any

from ..analysis.explain.results import Finding, Findings
from ..analysis.render.findings import diagnosis, running, status
from ..analysis.status.results import CardStatus, Running, RunningTask, Status
from .view import View, frame_of

VIEWS: dict[type, View[Any]] = {
    Running: View[Running](running.laid_out, lambda result: frame_of(RunningTask, result)),
    Status: View[Status](status.laid_out, lambda result: frame_of(CardStatus, result)),
    Findings: View[Findings](diagnosis.laid_out, lambda result: frame_of(Finding, result)),
}
