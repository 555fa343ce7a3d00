"""Run a `tune` experiment in a background thread, from its plan to its result.

It runs in the server's own process, which is the one that Windows waits for at log-off.
"""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from ..api import Database
from ..desktop import session_end
from ..errors import CancelledError, CrunchbenchError
from ..util.words import joined

if TYPE_CHECKING:
    from ..results.public import Benchmark, BenchPlan, Experiment, Plan

_log = logging.getLogger(__name__)


class Stage(StrEnum):
    """How far an experiment has got."""

    PLANNING = "planning"
    ASKING = "asking"  # the plan waits for consent
    RUNNING = "running"
    STOPPING = "stopping"
    OVER = "over"


@dataclass
class ExperimentState:
    """One experiment's state, as the page shows it."""

    stage: Stage = Stage.PLANNING
    plan: "Plan | BenchPlan | None" = None
    news: list[str] = field(default_factory=list)
    result: "Experiment | Benchmark | None" = None
    trouble: str | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    decided: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def wait_for_consent(self, plan: "Plan | BenchPlan") -> bool:
        """Show the plan, and block until the user starts or cancels it."""
        self.plan, self.stage = plan, Stage.ASKING
        self.decided.wait()
        return not self.cancel.is_set()


class ExperimentRunner:
    """Starts and stops the app's one experiment."""

    def __init__(self, db: Database) -> None:
        self.trial: ExperimentState | None = None
        self._db = db
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @property
    def is_busy(self) -> bool:
        return self.trial is not None and self.trial.stage is not Stage.OVER

    def plan(self, app: str, settings: list[int], **options: Any) -> None:
        """Prepare an experiment. Nothing is changed until `consent` is called."""
        trial = ExperimentState()
        options |= _callbacks(trial)
        self._begin(
            trial, lambda: self._db.tune(app, settings, confirm=trial.wait_for_consent, **options)
        )

    def consent(self) -> None:
        """Start the experiment whose plan is waiting."""
        if not self.trial or self.trial.stage is not Stage.ASKING:
            raise CrunchbenchError("No plan is waiting. Ask for one first.")
        self.trial.stage = Stage.RUNNING
        self.trial.decided.set()

    def resume(self) -> None:
        """Continue an unfinished experiment."""
        trial = ExperimentState(Stage.RUNNING)
        self._begin(trial, lambda: self._db.resume_tune(**_callbacks(trial)))

    def stop(self) -> None:
        """Stop the experiment and restore the settings, or clear a finished one's result."""
        with self._lock:
            if trial := self.trial:
                if trial.stage is Stage.RUNNING:
                    trial.stage = Stage.STOPPING
                elif trial.stage is not Stage.STOPPING:
                    self.trial = None
                trial.cancel.set()
                trial.decided.set()

    def restore(self) -> str:
        """Put back an unfinished experiment's set-up and say so, or raise if it is not back."""
        message = self._db.restore_tune()
        if self._db.unfinished_tune():
            raise CrunchbenchError(
                joined("Your set-up is not back yet.", message, "Then try again.")
            )
        if self.trial and self.trial.stage is Stage.OVER:
            self.trial.trouble = "The experiment was stopped, and your set-up is back."
        return message

    def close(self) -> None:
        """Stop, and wait until the settings are restored."""
        self.stop()
        if self._thread:
            self._thread.join()

    def _begin(
        self, trial: ExperimentState, experiment: "Callable[[], Experiment | Benchmark]"
    ) -> None:
        with self._lock:
            if self.is_busy:
                raise CrunchbenchError("An experiment is under way. Stop it first.")
            self.trial = trial
            self._thread = threading.Thread(target=self._run, args=(trial, experiment), name="tune")
            self._thread.start()
            session_end.hold(self.stop, trial.ended, needs_boinc=True)

    def _run(
        self, trial: ExperimentState, experiment: "Callable[[], Experiment | Benchmark]"
    ) -> None:
        try:
            trial.result = experiment()
            trial.trouble = getattr(trial.result, "trouble", None)
        except CancelledError:
            trial.trouble = "It was not started, and nothing was changed."
        except CrunchbenchError as error:
            trial.trouble = str(error)
        except Exception:
            _log.exception("The experiment broke off")
            trial.trouble = "The experiment broke off through a fault of ours. The log says more."
        with self._lock:
            trial.stage = Stage.OVER
        trial.ended.set()


def _callbacks(trial: ExperimentState) -> dict[str, Any]:
    return {"progress": trial.news.append, "cancel": trial.cancel}
