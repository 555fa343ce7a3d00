"""Run a benchmark in the app, with the same stages and consent as a `tune` experiment."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..arguments import BenchOptions
from .experiment import ExperimentRunner, ExperimentState

if TYPE_CHECKING:
    from ..results.public import Benchmark


@dataclass
class BenchState(ExperimentState):
    """A benchmark's state, with the options to plan it again."""

    options: BenchOptions = field(default_factory=BenchOptions)


class BenchRunner(ExperimentRunner):
    """Starts and stops the app's one benchmark."""

    def plan_bench(self, options: BenchOptions) -> None:
        """Prepare a benchmark. Nothing runs until `consent` is called."""
        state = BenchState(options=options)
        self._begin(state, lambda: self._bench(state))

    def _bench(self, state: BenchState) -> "Benchmark":
        return self._db.bench(
            confirm=state.wait_for_consent,
            progress=state.news.append,
            cancel=state.cancel,
            **state.options,
        )
