"""The loop that drives the client through blocks. It is told which comes next, and judges nothing."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ...errors import CrunchbenchError
from ...progress import Progress
from ..client.rpc import UnreachableError
from ..derive.identities.task_names import with_name_facts
from ..hardware.samples import Sample
from ..observations import Observation, SourceName, Task
from ..store import spool
from .journal import Block
from .keeper import Keeper
from .queue import Card, Look, Queue
from .visit import DRY, PAUSED, TAKEN, Visit

_LOOKS_A_TASK, _SHORTEST_S, _LONGEST_S = 30, 0.25, 5
_SENSORS_EVERY_S, _SAVE_EVERY_S, _TELL_AFTER_S = 5, 600, 15
_MOST_FAILURES_ALONE = 3
_WAITING = {
    DRY: "there are too few tasks in the queue",
    TAKEN: "another app is using the card",
    PAUSED: "BOINC is not running the app's tasks",
}


@dataclass(frozen=True)
class Clock:
    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep


@dataclass
class Runner:
    keeper: Keeper
    database: Path
    sensors: Callable[[], list[Sample]]
    progress: Progress
    clock: Clock = field(default_factory=Clock)

    def __post_init__(self) -> None:
        self.journal = self.keeper.journal
        self._queue = Queue(self.keeper.client, self.journal.project, self.journal.app)
        self._cards: set[Card] = set()
        self._most_shared: dict[
            str, int
        ] = {}  # the highest setting that each running task has seen
        self._task_s = 0.0
        self._last = self._queue.look(self.clock.now())
        self._sensed_at = self._saved_at = self._last.at
        spool.append(self.database, self._queue.facts)

    @property
    def has_time(self) -> bool:
        return self.journal.spent_s < self.journal.budget_s

    def visit(self, round: int, setting: int, wanted: int) -> None:
        """Stay at a setting until each card has done `wanted` tasks at it, it is dropped, or time is up."""
        self.journal.blocks.append(block := Block(round, setting))
        self.keeper.set(setting)
        self._cards |= {each.card for each in self._last.running.values()}
        visit = Visit(block, wanted, self._cards, self._last)
        watts: list[float] = []
        told: set[str] = set()
        while self.has_time and setting not in self.journal.dropped and not block.complete:
            look = self._next_look()
            visit.add(look)
            spool.append(self.database, [*look.ended, *self._readings(visit, watts)])
            self._count_failures(look, block)
            if visit.does_not_hold:
                self._drop(setting, self._why_not_held(look))
            elif visit.is_complete:
                block.complete, block.tasks, block.watts = (
                    True,
                    visit.timed(),
                    fmean(watts) if watts else None,
                )
            for state in visit.waiting_for(_TELL_AFTER_S) - told:
                told.add(state)
                self.progress.tell(
                    f"Waiting, since {_WAITING[state]}. This does not count against the setting."
                )

    def _next_look(self) -> Look:
        longest = max(
            (each.elapsed_s for each in self._last.running.values()), default=_LONGEST_S * 6
        )
        pause = min(_LONGEST_S, max(_SHORTEST_S, (self._task_s or longest) / _LOOKS_A_TASK))
        # Long enough for the client to be restarted, which it needs to be at times.
        deadline = self.clock.now() + max(20, 24 * pause)
        while True:
            self.clock.sleep(pause)
            self.progress.stop_if_cancelled()
            self.keeper.check()
            try:
                look = self._queue.look(self.clock.now())
                break
            except UnreachableError:
                if self.clock.now() > deadline:
                    raise
        # A night asleep is not time spent on the experiment.
        self.journal.spent_s += min(max(0, look.at - self._last.at), 300)
        self._task_s = next(
            (t.elapsed_s for t in look.ended if t.outcome == "success" and t.elapsed_s),
            self._task_s,
        )
        if look.at - self._saved_at > _SAVE_EVERY_S:
            self._saved_at = look.at
            self.journal.save(self.keeper.data_directory)
        self._last = look
        return look

    def _readings(self, visit: Visit, watts: list[float]) -> list[Observation]:
        if (seconds := self._last.at - self._sensed_at) < _SENSORS_EVERY_S:
            return []
        self._sensed_at = now = self._last.at
        samples = [each for each in self.sensors() if each.has_sensors]
        readings = [
            each.reading(SourceName.WATCH, self._queue.host, now, min(seconds, 60))
            for each in samples
        ]
        makes = {make for make, _ in self._cards}
        power = [
            read.power_w
            for each, read in zip(samples, readings, strict=True)
            if each.vendor in makes
        ]
        # Tools number cards differently, so power is known only if it is known for just the cards at work.
        if (
            power
            and len(power) == len(self._cards)
            and all(power)
            and not any(visit.states.values())
        ):
            watts.append(sum(each or 0 for each in power))
        return list(readings)

    def _count_failures(self, look: Look, block: Block) -> None:
        for task in look.ended:
            setting = max(self._most_shared.pop(task.name or "", 0), block.setting)
            if task.outcome == "error":
                next(
                    each for each in reversed(self.journal.blocks) if each.setting == setting
                ).failed += 1
                self._failed(task, setting)
        for name in look.running:
            self._most_shared[name] = max(self._most_shared.get(name, 0), block.setting)

    def _failed(self, task: Task, setting: int) -> None:
        code = f" with exit code {task.exit_code}" if task.exit_code else ""
        if setting > 1:
            self._drop(setting, f"a task failed{code}")
            return
        # Sharing can't be the cause when a task has the card to itself.
        blocks = [each for each in self.journal.blocks if each.setting == 1]
        failed, timed = sum(each.failed for each in blocks), sum(len(each.tasks) for each in blocks)
        if failed >= max(_MOST_FAILURES_ALONE, timed / 10):
            raise CrunchbenchError(
                f"{failed} tasks have failed one at a time, the last{code or ' just now'}, so the experiment has "
                "stopped. Run `crunchbench import`, then `crunchbench explain`, to see why."
            )

    def _why_not_held(self, look: Look) -> str:
        return (
            f"it did not take hold: BOINC ran {len(look.running)} on {len(self._cards)} "
            f"card{'s' * (len(self._cards) > 1)} with more waiting. Look at max_concurrent, "
            "and at the CPUs and memory that BOINC may use"
        )

    def _drop(self, setting: int, reason: str) -> None:
        if setting not in self.journal.dropped:
            self.journal.dropped[setting] = reason
            self.progress.tell(f"Dropping {setting} at a time: {reason}.")


def series_of(names: list[str]) -> dict[str, str | None]:
    """Each task's data series, by the store's own rules."""
    import duckdb

    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as db:
        query = with_name_facts("SELECT unnest($1::VARCHAR[]) AS name")
        return dict(db.execute(f"SELECT name, name_series FROM ({query})", [names]).fetchall())
