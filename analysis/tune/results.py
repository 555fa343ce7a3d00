"""The result of an experiment on the number of tasks a GPU."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import exp
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from ...data.thresholds import MARGIN
from ..render.document import Block, Code, Notes, Paragraph, Table
from ..render.figures import amount, count, interval, listing, percent, signed
from ..showing import Shown
from ..stats.change import Change
from .evidence import Evidence, weigh
from .work import Timing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEFT_OUT = {
    "switch": "ran across a switch",
    "queue dry": "ran while the queue was dry",
    "card shared": "shared the card with another app",
    "paused": "were paused",
    "setting not held": "ran at another number than the one set",
}


@dataclass(frozen=True)
class Tried:
    """What happened at a setting, apart from its times."""

    failed: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)
    watts: Sequence[float] = ()
    dropped: str | None = None


@dataclass
class Setting:
    tasks: int
    tasks_per_day: float | None
    low: float | None
    high: float | None
    speedup: float | None  # against the baseline
    speedup_low: float | None
    speedup_high: float | None
    tasks_per_kwh: float | None
    elapsed_s: float | None
    blocks: int
    n: int
    left_out: int
    failed: int
    dropped: str | None
    by_card: dict[str, float | None]
    by_round: dict[int, float] = field(repr=False, default_factory=dict)

    @property
    def change(self) -> Change | None:
        return Change(self.speedup, self.speedup_low, self.speedup_high) if self.speedup else None


@dataclass
class Experiment(Shown):
    settings: list[Setting]
    app: str
    headline: str
    verdict: str  # against the baseline: faster, same or unsure
    recommended: int | None
    settled: bool
    baseline: int | None
    cards: list[str]
    notes: list[str]
    app_config: str | None = None
    applied: bool = False

    def document(self) -> Iterator[Block]:
        yield Paragraph(self.headline, self.verdict)
        rows = self.settings
        columns = {
            "At a time": [str(each.tasks) for each in rows],
            "Tasks a day": [
                "dropped" if each.dropped else amount(each.tasks_per_day) for each in rows
            ],
            "95 % interval": [
                f"{amount(each.low)} to {amount(each.high)}" if each.low else "" for each in rows
            ],
            "Change": [signed(each.speedup) if each.speedup else "" for each in rows],
            "Per kWh": [amount(each.tasks_per_kwh) if each.tasks_per_kwh else "" for each in rows],
            "Timed": [f"{each.n:,}" for each in rows],
            "Failed": [f"{each.failed:,}" for each in rows],
        }
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        yield Table(list(shown), [list(row) for row in zip(*shown.values(), strict=True)], words=0)
        yield Notes(self.notes)
        if self.app_config:
            lead = (
                "app_config.xml now says"
                if self.applied
                else f"To run {self.recommended} at a time, put this in"
            )
            then = (
                ":"
                if self.applied
                else " app_config.xml, and choose Options > Read config files in BOINC Manager:"
            )
            yield Paragraph(lead + then)
            yield Code(self.app_config)

    def chart(self, path: str | Path | None = None) -> "Figure":
        from ..render.charts import experiment, style

        return style.saved(experiment.draw(self), path)


def conclude(
    app: str, timings: Sequence[Timing], tried: Mapping[int, Tried], current: int
) -> Experiment:
    """The baseline is the user's own setting if it was measured, else the lowest."""
    allowed = [setting for setting, each in tried.items() if not each.dropped]
    everything, cards = weigh(timings, tried)
    evidence = everything.only(allowed)
    measured = sorted(evidence.rates)
    baseline = current if current in measured else min(measured, default=None)
    winner = evidence.clear_winner(allowed)
    # One setting's time says nothing of the others'.
    best = winner or (
        evidence.best_guess(allowed) if len(measured) > 1 or measured == allowed else None
    )
    rows = [
        _row(setting, each, timings, evidence, cards, baseline)
        for setting, each in sorted(tried.items())
    ]
    gain = bool(best and baseline and best != baseline and evidence.beats(best, baseline))
    verdict = "faster" if gain else "same" if winner and len(allowed) > 1 else "unsure"
    notes = [f"{row.tasks} at a time was dropped: {row.dropped}." for row in rows if row.dropped]
    if best:
        notes += _other_wishes({card: each.only(allowed) for card, each in cards.items()}, best)
    if rounds := len({round for round, *_ in evidence.unlike}):
        notes.append(
            f"In {count(rounds, 'round')} the work changed during a switch; only like work was compared."
        )
    notes += _caveats(rows, timings, tried, list(cards), baseline)
    headline = _headline(app, evidence, allowed, best, baseline, bool(winner))
    return Experiment(
        rows, app, headline, verdict, best, bool(winner), baseline, list(cards), notes
    )


def _row(
    setting: int,
    tried: Tried,
    timings: Sequence[Timing],
    total: Evidence,
    cards: dict[str, Evidence],
    baseline: int | None,
) -> Setting:
    level = total.level(setting)
    change = total.change(setting, baseline) if baseline and baseline != setting else None
    times = [each.elapsed_s for each in timings if each.setting == setting]
    same_cards = len({each.card for each in timings}) == len(cards)
    return Setting(
        setting,
        *_with_bounds(level),
        *_with_bounds(change),
        tasks_per_kwh=level.ratio / (fmean(tried.watts) * 24 / 1000)
        if level and tried.watts and same_cards
        else None,
        elapsed_s=fmean(times) if times else None,
        blocks=len(total.rates.get(setting, ())),
        n=len(times),
        left_out=sum(tried.left_out.values()),
        failed=tried.failed,
        dropped=tried.dropped,
        by_card={
            card: one.ratio if (one := each.level(setting)) else None
            for card, each in cards.items()
        },
        by_round={round: exp(rate) for round, rate in total.rates.get(setting, {}).items()},
    )


def _with_bounds(change: Change | None) -> tuple[float | None, float | None, float | None]:
    return (change.ratio, change.low, change.high) if change else (None, None, None)


def _headline(
    app: str,
    evidence: Evidence,
    allowed: list[int],
    best: int | None,
    baseline: int | None,
    settled: bool,
) -> str:
    if not allowed:
        return f"No answer: every setting of {app} was dropped."
    if best is None or baseline is None:
        return f"No answer yet: too few tasks of {app} were timed to compare two settings."
    if len(allowed) == 1:
        return f"Of the settings tried for {app}, only {best} at a time was not dropped."
    lead = (
        f"Run {app} {best} at a time"
        if settled
        else f"Not settled. The best guess for {app} is {best} at a time"
    )
    if (
        best != baseline
        and evidence.beats(best, baseline)
        and (gain := evidence.change(best, baseline))
    ):
        bounds = f"between {percent(gain.low or 1)} and {percent(gain.high or 1)}"
        return f"{lead}: it does {percent(gain.ratio)} more work a day than {baseline} at a time, {bounds}."
    if not settled:
        return f"{lead}, but no setting is yet shown to do more than {baseline} at a time. A longer --budget may tell."
    return f"{lead}: no other setting does as much as {MARGIN * 100:g} % more work a day."


def _other_wishes(cards: Mapping[str, Evidence], best: int) -> Iterator[str]:
    for card, evidence in cards.items() if len(cards) > 1 else ():
        own = evidence.best_guess(evidence.rates)
        change = evidence.change(own, best) if own and own != best else None
        if own and change and change.ratio > 1 + MARGIN and evidence.beats(own, best):
            yield (
                f"The cards want different settings: {card_name(card)} does {percent(change.ratio)} more at {own} at a "
                f"time than at {best}. BOINC gives an app one share on all cards, so the advice is for their total."
            )


def card_name(card: str) -> str:
    make, _, device = card.rpartition(" ")
    return f"{'' if make == 'gpu' else make.upper() + ' '}GPU {device}"


def _caveats(
    rows: list[Setting],
    timings: Sequence[Timing],
    tried: Mapping[int, Tried],
    cards: list[str],
    baseline: int | None,
) -> Iterator[str]:
    if changes := [f"{interval(row.change)} for {row.tasks}" for row in rows if row.speedup_low]:
        yield (
            f"Change is against {baseline} at a time, within rounds, so drift cancels. Allowing for a look after "
            f"every round, its 95 % interval is {listing(changes)}."
        )
    if len(cards) > 1:
        yield f"Tasks a day are for {len(cards)} cards together."
    if unsteady := sorted({each.card for each in timings} - set(cards)):
        yield f"Left out of the totals, having often run other work or none: {listing(list(map(card_name, unsteady)))}."
    if any(row.tasks_per_kwh for row in rows):
        yield "Per kWh counts the cards' power only, not the rest of the computer's."
    left_out: Counter[str] = sum((Counter(each.left_out) for each in tried.values()), Counter())
    if left_out:
        reasons = [
            f"{number:,} {_LEFT_OUT.get(reason, reason)}"
            for reason, number in left_out.most_common()
        ]
        yield f"Tasks that were done but not timed: {listing(reasons)}."
    if timings:
        yield "Results are validated later. If you change the setting, look for invalid tasks on the project's site."
