"""Run a benchmark in the app, with the same stages and consent as a `tune` experiment."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..arguments import BenchOptions
from ..errors import CancelledError, CrunchbenchError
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
        try:
            result = self._db.bench(
                confirm=state.wait_for_consent,
                progress=state.news.append,
                cancel=state.cancel,
                **state.options,
            )
        except CancelledError:
            raise
        except CrunchbenchError as error:
            raise CrunchbenchError(_without_flags(str(error))) from None
        return replace(result, notes=[type(each)(_without_flags(each)) for each in result.notes])


def _without_flags(text: str) -> str:
    """Drop the sentences after the first that advise an option of the command line."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", text)
    return " ".join([first, *(each for each in rest if not re.search(r" --[a-z]", each))])
