"""Accumulate measurements of each started task: its concurrency, restarts and CPU load."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ...data.names import TIMES_DISAGREE
from ..observations import Task

# The least share of a run that must have been seen for its means to stand for all of it.
LEAST_SEEN = 0.8
# A task is left out if the client failed to count more than this share of its run time.
_MOST_UNCOUNTED = 0.02
_LOST_TO_A_CHECKPOINT_S = 300
_KINDS_NAMED = 4


@dataclass(kw_only=True)
class WatchedRun:
    """One task's measurements. Plain values only: it is saved as JSON for the next `watch`."""

    project: str | None
    name: str
    version: str | None
    plan_class: str | None
    resource: str
    app: str | None = None
    cores: float = 0

    # As at the last poll.
    running: bool = False
    devices: list[int] = field(default_factory=list)  # empty with only one GPU of its make
    process: int | None = None
    elapsed_s: float = 0
    fraction_done: float | None = None
    remaining_s: float | None = None  # BOINC's estimate

    # When the fraction last changed: the run time, and the whole run time that BOINC expected.
    progressed_at_s: float = 0
    expected_s: float | None = None
    longest_standstill_s: float = 0  # of those that have ended
    progress_steps: int = 0

    started_at: float | None = None
    restarts: int = 0
    uncounted_s: float = 0  # time for which it ran while the client's counter stood still
    fell_back_s: float = 0  # what the counter lost when the task was started again
    seen_s: float = 0
    seconds_on: dict[str, float] = field(default_factory=dict)  # by card

    # Sums over seen_s, each of a quantity times the seconds for which it held.
    sharing: float = 0
    other_cores: float = 0
    others: dict[str, float] = field(default_factory=dict)
    cpu_load: float | None = None

    @property
    def cards(self) -> list[str]:
        """The cards that it is on."""
        if self.resource == "cpu":
            return []
        return [f"{self.resource} {device}" for device in self.devices] or [self.resource]

    @property
    def kind(self) -> str:
        """A key that tasks share if they report their progress alike."""
        return f"{self.project} {self.app} {self.plan_class}"

    @property
    def standstill_s(self) -> float:
        """The run time since its progress last changed. It does not grow while the task waits."""
        return max(0, self.elapsed_s - self.progressed_at_s)

    def follow_progress(self, new: "WatchedRun") -> None:
        """Take the run time and the progress of a later poll."""
        if new.fraction_done != self.fraction_done or new.elapsed_s < self.elapsed_s:
            self.progress_steps += 1
            self.longest_standstill_s = max(self.longest_standstill_s, self.standstill_s)
            self.progressed_at_s, self.expected_s = new.progressed_at_s, new.expected_s
        self.elapsed_s, self.fraction_done = new.elapsed_s, new.fraction_done
        self.remaining_s = new.remaining_s

    def copy(self) -> "WatchedRun":
        """A copy of a run that has no sums yet."""
        run = WatchedRun.__new__(WatchedRun)  # several times quicker than `replace`
        vars(run).update(vars(self), seconds_on={}, others={})
        return run

    @property
    def gpu_index(self) -> int | None:
        """The device's number, if the task uses just one."""
        return self.devices[0] if len(self.devices) == 1 else None

    def task(self, like: Task) -> Task:
        """`like`, with what is known as soon as the task runs."""
        return replace(
            like,
            project=self.project,
            name=self.name,
            version=self.version,
            plan_class=self.plan_class,
            resource=self.resource,
            gpu_index=self.gpu_index,
            started_at=self.started_at,
        )

    def ended(self, like: Task, finished_at: float | None, elapsed_s: float | None) -> Task:
        """The finished task, with its means. `elapsed_s` is its whole run time, if known."""
        task = replace(
            self.task(like), finished_at=finished_at, left_out=self._exclusion_reason(elapsed_s)
        )
        task.restarts = self.restarts or None
        if elapsed_s is None or not self.seen_s or self.seen_s < LEAST_SEEN * elapsed_s:
            return task
        if self.started_at:  # only a run that was seen from its start is known to have had none
            task.restarts = self.restarts
        if self._uses_one_card:
            task.concurrency = round(self.sharing / self.seen_s, 2)
        if self.cpu_load is not None:
            task.cpu_load = round(self.cpu_load / self.seen_s, 1)
        task.other_cores = round(self.other_cores / self.seen_s, 2)
        task.alongside = self._alongside()
        return task

    @property
    def _uses_one_card(self) -> bool:
        return len(self.cards) == 1

    def _exclusion_reason(self, elapsed_s: float | None) -> str | None:
        if self._uses_one_card and len(self.seconds_on) > 1:
            return "moved between cards"
        if elapsed_s is not None and self.uncounted_s > _MOST_UNCOUNTED * elapsed_s:
            return "the client's clock stalled"
        # Going back to a checkpoint loses minutes. With more, the counter may have been reset.
        usual_s = _LOST_TO_A_CHECKPOINT_S * max(self.restarts, 1)
        if elapsed_s is not None and self.fell_back_s > max(usual_s, _MOST_UNCOUNTED * elapsed_s):
            return TIMES_DISAGREE
        return None

    def _alongside(self) -> str:
        named = []
        for kind, seconds in Counter(self.others).most_common():
            if mean := round(seconds / self.seen_s, 1):
                named.append(f"{mean:g} x {kind}")
        if len(named) > _KINDS_NAMED:
            named[_KINDS_NAMED:] = ["others"]
        return ", ".join(named) or "nothing"
