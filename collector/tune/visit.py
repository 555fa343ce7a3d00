"""One block: which tasks ran wholly at the setting, and when there are enough of them.

The tasks that count are the first to *start* on each card. Taking the first to finish would favour short ones.
"""

from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean

from ..observations import Task
from .journal import Block, Timed
from .queue import Card, Look

SWITCH, DRY, TAKEN, PAUSED, MISCOUNTED = (
    "switch",
    "queue dry",
    "card shared",
    "paused",
    "setting not held",
)

# The client takes a second or two to replace a task, and counts time in whole seconds.
_HANDOVER_S = 2


@dataclass
class Run:
    """A task that started during the block."""

    card: Card
    started_at: float
    seen_s: float = 0
    sharing_s: float = 0  # each second, times the tasks on the card
    off_s: dict[str, float] = field(default_factory=dict)  # time away from the setting, by reason
    overridden_s: float = 0  # time during which any card had the wrong number for no outside reason
    stopped_at: float | None = None
    spoiled: str | None = None
    task: Task | None = None  # once it has ended


class Visit:
    def __init__(self, block: Block, wanted: int, cards: set[Card], last: Look) -> None:
        """`wanted` tasks a card. `cards` are those that have run the app; it grows as more are seen."""
        self.block, self.wanted, self.cards, self._last = block, wanted, cards, last
        self.states: dict[
            Card, str | None
        ] = {}  # None where the card runs just the number asked for
        self._runs: dict[str, Run] = {}
        self._begun = last.begun | last.running.keys()
        self._away_since: dict[Card, float] = {}
        self._overridden = 0

    def add(self, look: Look) -> None:
        """Also notes, on the tasks that have ended, their card, their concurrency and why they don't count."""
        step = max(0, look.at - self._last.at)
        self.cards |= {each.card for each in look.running.values()}
        for name, running in look.running.items():
            if name not in self._begun and running.elapsed_s <= step + _HANDOVER_S:
                self._runs[name] = Run(running.card, look.at - running.elapsed_s)
        self._begun |= look.begun
        counts = Counter(each.card for each in look.running.values())
        self.states = {card: self._state(card, counts[card], look) for card in self.cards}
        self._away_since = {
            card: self._away_since.get(card, look.at)
            for card, state in self.states.items()
            if state in (DRY, TAKEN, PAUSED)
        }
        for task in look.ended:
            self._end(task, look.at, step)
        for name, run in self._runs.items():
            if run.task is None:
                self._follow(run, name, look, counts[run.card], min(step, look.at - run.started_at))
        self._last = look

    def _state(self, card: Card, count: int, look: Look) -> str | None:
        if any(make == card[0] and device in (None, card[1]) for make, device in look.others):
            return TAKEN
        if count == self.block.setting:
            return None
        if count < self.block.setting and card[0] not in look.waiting:
            return DRY
        if not look.running:
            return PAUSED
        # Newer clients let running tasks keep their old share.
        return SWITCH if look.running.keys() - self._runs.keys() else MISCOUNTED

    def _follow(self, run: Run, name: str, look: Look, count: int, step: float) -> None:
        running = look.running.get(name)
        if running is None:
            run.stopped_at = run.stopped_at or look.at
            if look.at - run.stopped_at > _HANDOVER_S:  # no longer just on its way out
                run.spoiled = run.spoiled or (TAKEN if self.states[run.card] == TAKEN else PAUSED)
            return
        # A GPU task that is stopped goes back to its checkpoint, and so does its clock.
        if run.stopped_at or running.card != run.card:
            run.spoiled = run.spoiled or PAUSED
        run.seen_s += step
        run.sharing_s += step * count
        run.overridden_s += step * (MISCOUNTED in self.states.values())
        if state := self.states[run.card]:
            run.off_s[state] = run.off_s.get(state, 0) + step
            if state in (DRY, TAKEN):
                run.spoiled = run.spoiled or state

    def _end(self, task: Task, now: float, step: float) -> None:
        run = self._runs.get(task.name or "")
        reason: str | None = SWITCH
        if run:
            run.task = task
            run.spoiled = reason = run.spoiled or self._flaw(run, task, now, step)
            task.started_at = run.started_at
            task.concurrency = round(run.sharing_s / run.seen_s, 2) if run.seen_s else None
            self._overridden = self._overridden + 1 if run.overridden_s > 0.8 * run.seen_s else 0
        if before := self._last.running.get(task.name or ""):
            task.gpu_index, task.finished_at = before.card[1], now - min(step / 2, _HANDOVER_S * 5)
        if reason and task.outcome == "success":
            task.left_out = "ran across a change" if reason == SWITCH else f"during tune: {reason}"
            self.block.left_out[reason] = self.block.left_out.get(reason, 0) + 1

    def _flaw(self, run: Run, task: Task, now: float, step: float) -> str | None:
        if task.outcome != "success" or not task.elapsed_s or not run.seen_s:
            return PAUSED
        handovers = min(0.2 * run.seen_s, _HANDOVER_S * self.block.setting)
        if sum(run.off_s.values()) > 0.02 * run.seen_s + handovers:
            return max(run.off_s, key=run.off_s.__getitem__)
        # The two clocks part where the computer slept or the task restarted unseen, and then its company is unknown.
        slack = 0.05 * task.elapsed_s + 2 * _HANDOVER_S + min(step, 10)
        return PAUSED if abs(now - run.started_at - task.elapsed_s) > slack else None

    @property
    def does_not_hold(self) -> bool:
        """Tasks that began under this setting have come and gone, with work waiting, at another number."""
        mostly = (3 * self.wanted + self.block.setting) * len(self.cards)
        return (
            self._overridden >= max(3, self.block.setting)
            or self.block.left_out.get(MISCOUNTED, 0) > mostly
        )

    def waiting_for(self, seconds: float) -> set[str]:
        """The outside reasons that have kept a card from the setting for that long."""
        away = (
            card for card, since in self._away_since.items() if self._last.at - since >= seconds
        )
        return {state for card in away if (state := self.states[card])}

    def chosen(self, card: Card) -> list[Run]:
        return [run for run in self._runs.values() if run.card == card and not run.spoiled][
            : self.wanted
        ]

    def finished_cards(self) -> list[Card]:
        return [
            card
            for card in self.cards
            if sum(bool(run.task) for run in self.chosen(card)) == self.wanted
        ]

    @property
    def is_complete(self) -> bool:
        """A card that has no work or other work is waited for, but not for ever while the rest are done."""
        if not (done := self.finished_cards()):
            return False
        patience = 3 * fmean(each.elapsed_s for each in self.timed())
        now = self._last.at
        return all(
            now - self._away_since.get(card, now) > patience for card in self.cards.difference(done)
        )

    def timed(self) -> list[Timed]:
        return [
            Timed(
                task.name or "",
                f"{card[0]} {card[1]}",
                f"{task.version} {task.plan_class} {task.flops_estimate}",
                task.elapsed_s or 0,
                run.sharing_s / run.seen_s,
            )
            for card in sorted(self.finished_cards())
            for run in self.chosen(card)
            if (task := run.task)
        ]
