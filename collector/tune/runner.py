"""Run an experiment's blocks on the client. The caller picks their order and analyses them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from ...advice import Action, advise
from ...data.names import NotTimed
from ...errors import CrunchbenchError
from ...util.progress import Progress
from ...util.words import count
from ..client.rpc import UnreachableError
from ..derive.identities.task_names import with_name_facts
from ..hardware.samples import CardSample
from ..observations import Reading, SourceName, Task
from ..store import spool
from ..store.spool import Activity, SpoolPeriod
from .block_monitor import BlockMonitor
from .config_editor import ConfigEditor
from .journal import Block
from .queue import Device, QueuePoller, QueueSnapshot

# Enough polls to see which tasks overlap, but not so many that they slow the client.
_POLLS_PER_TASK = 30
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.25, 5
# A longer time between polls means that the computer slept, and is not charged to the budget.
_LONGEST_STEP_S = 300
_SENSORS_EVERY_S, _SAVE_EVERY_S, _TELL_AFTER_S = 5, 600, 15
# With one task a card, this many failures, or this share, show that the host is not fit to tune.
_MOST_FAILURES_ALONE = 3
_MOST_FAILING_SHARE = 0.1
_WAITING = {
    NotTimed.QUEUE_DRY: "there are too few tasks in the queue",
    NotTimed.CARD_SHARED: "another app is using the card",
    NotTimed.PAUSED: "BOINC is not running the app's tasks",
}


@dataclass(frozen=True)
class Clock:
    """The time functions, which tests replace."""

    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] | None = None  # None is a real one, which a cancel cuts short


@dataclass
class Runner:
    """Runs blocks, and records their tasks in the journal and the spool."""

    editor: ConfigEditor
    database: Path
    sensors: Callable[[], list[CardSample]]
    progress: Progress
    clock: Clock = field(default_factory=Clock)

    def __post_init__(self) -> None:
        self.journal = self.editor.journal
        self._queue = QueuePoller(self.editor.client, self.journal.project, self.journal.app)
        self._cards: set[Device] = set()
        self._most_shared: dict[str, int] = {}  # the highest setting under which each task ran
        self._task_s = 0.0
        self._last = self._queue.look(self.clock.now())
        self._sensed_at = self._saved_at = self._last.at
        spool.append(self.database, self._queue.facts, self._period)

    @property
    def _period(self) -> SpoolPeriod:
        return SpoolPeriod.today(Activity.TUNE, self._queue.ids.for_the_spool(self._last.at))

    @property
    def has_time(self) -> bool:
        """Whether some of the time budget is left."""
        return self.journal.spent_s < self.journal.budget_s

    def visit(self, round: int, setting: int, wanted: int) -> None:
        """Run a block until each card has done `wanted` tasks, it is dropped, or time is up."""
        block = Block(round, setting)
        self.journal.blocks.append(block)
        self.editor.set(setting)
        self._cards |= {each.card for each in self._last.running.values()}
        visit = BlockMonitor(block, wanted, self._cards, self._last)
        watts: list[float] = []
        told: set[NotTimed] = set()
        while self.has_time and setting not in self.journal.dropped and not block.complete:
            look = self._next_snapshot()
            visit.add(look)
            spool.append(
                self.database,
                [*look.ended, *self._readings(visit, watts)],
                self._period,
            )
            self._count_failures(look, block)
            if visit.does_not_hold:
                self._drop(setting, self._why_not_held(look))
            elif visit.is_complete:
                block.complete, block.tasks = True, visit.timed()
                block.watts = fmean(watts) if watts else None
            for reason in visit.waiting_for(_TELL_AFTER_S) - told:
                told.add(reason)
                self.progress.tell(
                    f"Waiting, since {_WAITING[reason]}. This does not count against the setting."
                )

    def _next_snapshot(self) -> QueueSnapshot:
        look = self._poll_with_retries(self._pause_s())
        self.journal.spent_s += min(max(0, look.at - self._last.at), _LONGEST_STEP_S)
        times = (task.elapsed_s for task in look.ended if task.outcome == "success")
        self._task_s = next(filter(None, times), self._task_s)
        if look.at - self._saved_at > _SAVE_EVERY_S:
            self._saved_at = look.at
            self.journal.save(self.editor.data_directory)
        self._last = look
        return look

    def _pause_s(self) -> float:
        """The time between polls. Until a task ends, the longest so far estimates its length."""
        so_far = [each.elapsed_s for each in self._last.running.values()]
        task_s = self._task_s or max(so_far, default=_POLLS_PER_TASK)
        return min(_LONGEST_PAUSE_S, max(_SHORTEST_PAUSE_S, task_s / _POLLS_PER_TASK))

    def _poll_with_retries(self, pause_s: float) -> QueueSnapshot:
        # Long enough for the client to be restarted, which it needs to be at times.
        deadline = self.clock.now() + max(20, 24 * pause_s)
        while True:
            (self.clock.sleep or self.progress.sleep)(pause_s)
            self.progress.stop_if_cancelled()
            self.editor.check()
            try:
                return self._queue.look(self.clock.now())
            except UnreachableError:
                if self.clock.now() > deadline:
                    raise

    def _readings(self, visit: BlockMonitor, watts: list[float]) -> list[Reading]:
        """Sample the sensors if due. While all cards are at the setting, add to `watts`."""
        now = self._last.at
        if now - self._sensed_at < _SENSORS_EVERY_S:
            return []
        seconds, self._sensed_at = min(now - self._sensed_at, 60), now
        makes = {make for make, _ in self._cards}
        readings, power = [], []
        for sample in self.sensors():
            if sample.has_sensors:
                readings.append(sample.reading(SourceName.WATCH, self._queue.host, now, seconds))
                if sample.vendor in makes:
                    power.append(readings[-1].power_w or 0)
        # Tools number cards differently, so power counts only if it is known for just the cards at
        # work.
        is_known = len(power) == len(self._cards) > 0 and all(power)
        if is_known and not any(visit.states.values()):
            watts.append(sum(power))
        return readings

    def _count_failures(self, look: QueueSnapshot, block: Block) -> None:
        """Count each failure against the highest setting under which its task ran."""
        for task in look.ended:
            setting = max(self._most_shared.pop(task.name or "", 0), block.setting)
            if task.outcome == "error":
                self._blocks_at(setting)[-1].failed += 1
                self._failed(task, setting)
        for name in look.running:
            self._most_shared[name] = max(self._most_shared.get(name, 0), block.setting)

    def _blocks_at(self, setting: int) -> list[Block]:
        return [block for block in self.journal.blocks if block.setting == setting]

    def _failed(self, task: Task, setting: int) -> None:
        code = f" with exit code {task.exit_code}" if task.exit_code else ""
        if setting > 1:
            self._drop(setting, f"a task failed{code}")
            return
        # Sharing can't be the cause when a task has the card to itself.
        failed = sum(block.failed for block in self._blocks_at(1))
        timed = sum(len(block.tasks) for block in self._blocks_at(1))
        if failed >= max(_MOST_FAILURES_ALONE, _MOST_FAILING_SHARE * timed):
            raise CrunchbenchError(
                f"{failed} tasks have failed one at a time, the last{code or ' just now'}, so "
                "the experiment has stopped. " + advise(Action.IMPORT_AND_EXPLAIN) + " to see why."
            )

    def _why_not_held(self, look: QueueSnapshot) -> str:
        return (
            f"it did not take hold: BOINC ran {len(look.running)} on "
            f"{count(len(self._cards), 'card')} with more waiting. Look at max_concurrent, "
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
