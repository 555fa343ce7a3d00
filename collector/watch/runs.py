"""What has been measured of each task that the client has started."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ..observations import Task

# The least share of a run that must have been seen for its means to stand for all of it.
LEAST_SEEN = 0.8
_KINDS_NAMED = 4


@dataclass(kw_only=True)
class Run:
    """Plain values only: it is saved at every poll, for the next `watch` to carry on from."""

    project: str | None
    name: str
    version: str | None
    plan_class: str | None
    resource: str
    app: str | None = None
    cores: float = 0

    # As at the last poll.
    running: bool = False
    devices: list[int] = field(
        default_factory=list
    )  # empty where the client has one GPU of the kind
    process: int | None = None
    elapsed_s: float = 0

    started_at: float | None = None
    restarts: int = 0
    uncounted_s: float = 0  # time for which it ran while the client's counter stood still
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

    def task(self, like: Task) -> Task:
        """What is known as soon as it runs."""
        return replace(
            like,
            project=self.project,
            name=self.name,
            version=self.version,
            plan_class=self.plan_class,
            resource=self.resource,
            gpu_index=self.devices[0] if len(self.devices) == 1 else None,
            started_at=self.started_at,
        )

    def ended(self, like: Task, finished_at: float | None, elapsed_s: float | None) -> Task:
        """`elapsed_s` is the length of the whole run, if that is known."""
        task = replace(self.task(like), finished_at=finished_at)
        one_card = len(self.devices) <= 1 and self.resource != "cpu"
        if one_card and len(self.seconds_on) > 1:
            task.left_out = "moved between cards"
        elif elapsed_s is not None and self.uncounted_s > 0.02 * elapsed_s:
            task.left_out = "the client's clock stalled"
        seen_enough = (
            elapsed_s is not None and self.seen_s > 0 and self.seen_s >= LEAST_SEEN * elapsed_s
        )
        task.restarts = (
            self.restarts if self.restarts or (seen_enough and self.started_at) else None
        )
        if seen_enough:
            task.concurrency = round(self.sharing / self.seen_s, 2) if one_card else None
            task.other_cores = round(self.other_cores / self.seen_s, 2)
            task.cpu_load = None if self.cpu_load is None else round(self.cpu_load / self.seen_s, 1)
            task.alongside = self._alongside()
        return task

    def _alongside(self) -> str:
        means = [
            (round(total / self.seen_s, 1), kind)
            for kind, total in Counter(self.others).most_common()
        ]
        named = [f"{mean:g} x {kind}" for mean, kind in means if mean]
        return (
            ", ".join(named[:_KINDS_NAMED] + ["others"] * (len(named) > _KINDS_NAMED)) or "nothing"
        )
