"""Choose the runs of each round, and when to stop. The order and the intervals are `tune`'s.

A round runs every side on every workunit. The first round only warms up.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...data.names import STDOUT
from ...data.times import HOUR
from ..stats.change import Change, Verdict, verdict_of
from ..stats.thresholds import MARGIN
from ..tune.measurements import LEAST_ROUNDS, MOST_ROUNDS, Measurements, order
from .results import WARM_UP, Run, RunOutcome

# The error rate that is spent over all rounds. Successive tests are correlated, so identical
# programs get a wrong verdict less often: see benchmarks/bench_calibration.py.
_RISK = 0.025
# A gain of a few per cent takes about this many rounds, and the default budget has time for more.
_USUAL_ROUNDS, _ROUNDS_IN_A_BUDGET = 5, 8
# A run is hung at this many times the longest good one, plus some seconds. A side's first run
# gets more, since it may compile kernels.
_HUNG_RATIO, _GRACE_S, _FIRST_GRACE_S = 10, 5, 60
# Times and sizes below this share of another run's differ by more than scatter or rounding.
_CLEARLY_LESS = 0.9

Batch = list[Run]  # the copies that ran together


def durations(round_s: float | None) -> tuple[float | None, float | None, float]:
    """Return the shortest and the usual length of a benchmark, and its default budget."""
    if not round_s:
        return None, None, HOUR
    budget_s = max(HOUR, (1 + _ROUNDS_IN_A_BUDGET) * round_s)
    return (1 + LEAST_ROUNDS) * round_s, (1 + _USUAL_ROUNDS) * round_s, budget_s


def card_seconds(batch: Batch) -> float:
    """The card's time for one task. Copies that queue for the card gain nothing by this measure."""
    return max(run.elapsed_s for run in batch) / len(batch)


@dataclass
class Rounds:
    """The runs so far. Sides are known by their labels, and the first is the baseline."""

    sides: Sequence[str]
    workunits: Sequence[str]
    runs: list[Run]
    seed: int = 0
    margin: float = MARGIN

    def schedule(self, round: int) -> list[tuple[str, str]]:
        """Return the workunit and side of each batch of this round. None are left at the end."""
        places = [at for at, side in enumerate(self.sides) if at and self.is_open(side)]
        if not places or round > MOST_ROUNDS:
            return []
        batches = []
        for number, workunit in enumerate(self.workunits):
            # Every second round reverses the one before, so that neither drift nor going first
            # can favour a side. In the warm-up the baseline goes first, and shows what a hang is.
            turn = order([0, *places], self.seed + number, (round + 1) // 2)
            turn = sorted(turn) if round == WARM_UP else turn[:: 1 if round % 2 else -1]
            batches += [(workunit, self.sides[at]) for at in turn]
        return batches

    def is_open(self, side: str) -> bool:
        """Whether more rounds could change this candidate's answer."""
        if self.is_broken(side) or self.is_broken(self.sides[0]):
            return False
        speed = self.change(side, card_seconds)
        if not (speed and speed.high) or verdict_of(speed, self.margin) == "unsure":
            return True
        # The first interval that excludes no change can be too wide to say how large the change is.
        wanted = max(self.margin, abs(math.log(speed.ratio)) / 3)
        return math.log(speed.high / speed.ratio) > wanted and len(self.timed(side)) < _USUAL_ROUNDS

    def is_broken(self, side: str) -> bool:
        """Whether a side has hung, or failed in two rounds that are half or more of its own."""
        own = [run for run in self.runs if run.side == side]
        bad = {run.round for run in own if run.has_failed}
        has_hung = any(run.outcome is RunOutcome.HUNG for run in own)
        return has_hung or len(bad) >= max(2, len({run.round for run in own}) / 2)

    def speed_verdict(self, side: str) -> Verdict:
        """The verdict on a candidate's successful runs."""
        speed = self.change(side, card_seconds)
        return verdict_of(speed, self.margin) if speed else "unsure"

    def timed(self, side: str) -> dict[int, list[Batch]]:
        """Return a side's batches in each round in which it finished every workunit."""
        found: dict[int, dict[str, Batch]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            if run.side == side and run.round != WARM_UP:
                found[run.round][run.workunit].append(run)
        return {
            round: list(batches.values())
            for round, batches in found.items()
            if len(batches) == len(self.workunits)
            and all(run.outcome is RunOutcome.SUCCESS for own in batches.values() for run in own)
        }

    def change(self, side: str, cost: Callable[[Batch], float | None]) -> Change | None:
        """Return the baseline's cost over a candidate's, paired by round, with its interval."""
        rates: dict[int, dict[int, float]] = {0: {}, 1: {}}
        for own, label in zip(rates.values(), (self.sides[0], side), strict=True):
            for round, batches in self.timed(label).items():
                costs = [cost(batch) or 0 for batch in batches]
                if all(costs):
                    own[round] = -math.log(sum(costs))
        pairs = len(self.sides) - 1
        return Measurements(rates, pairs, frozenset(), {0: 0, 1: 0}, _RISK).change(1, 0)

    def hung_after_s(self, side: str, workunit: str, at_a_time: int) -> float | None:
        """Return when a run counts as hung, or None if no run has shown how long it takes."""
        good = self._good_runs(workunit)
        own = [run for run in good if run.side == side]
        if own:
            return _HUNG_RATIO * max(run.elapsed_s for run in own) + _GRACE_S
        longest_s = max((run.elapsed_s for run in good), default=None)
        return longest_s and _HUNG_RATIO * longest_s * at_a_time + _FIRST_GRACE_S

    def _good_runs(self, workunit: str) -> list[Run]:
        return [
            run
            for run in self.runs
            if run.workunit == workunit and run.outcome is RunOutcome.SUCCESS
        ]

    def review(self, round: int) -> list[Run]:
        """Mark the failures in a round that show only beside other runs, and return its runs."""
        self.runs = [self._reviewed(run) if run.round == round else run for run in self.runs]
        return [run for run in self.runs if run.round == round]

    def _reviewed(self, run: Run) -> Run:
        good = self._good_runs(run.workunit)
        if run.outcome is RunOutcome.STOPPED and good:
            if run.elapsed_s > _HUNG_RATIO * max(each.elapsed_s for each in good) + 1:
                return replace(run, outcome=RunOutcome.HUNG)
        elif run.outcome is RunOutcome.SUCCESS:
            others = [each for each in good if each.round != WARM_UP or run.round == WARM_UP]
            if run.left_running and _left_its_work(run, others):
                error = "it exited while processes that it had started were still running"
                return replace(run, outcome=RunOutcome.ERROR, error=error)
            for other in others:
                if missing := _unfinished(run, other):
                    return replace(run, outcome=RunOutcome.NO_OUTPUT, missing=missing)
        return run


def _results(run: Run) -> dict[str, str]:
    """The digests of the files that a run wrote, or else that of its printed output."""
    return {name: digest for name, digest in run.outputs.items() if name != STDOUT} or run.outputs


def _left_its_work(run: Run, others: list[Run]) -> bool:
    """Whether the background processes that were ended may have been doing the work."""
    finished = [each for each in others if not each.left_running]
    if not finished:
        return not any(size for name, (size, _) in run.starts.items() if name != STDOUT)
    is_quicker = run.elapsed_s < _CLEARLY_LESS * min(each.elapsed_s for each in finished)
    return is_quicker and not (run.outputs and _results(run) in map(_results, finished))


def _unfinished(run: Run, other: Run) -> list[str]:
    """The outputs that a run left out or cut short, as another run shows."""
    files, wanted = run.outputs.keys() - {STDOUT}, _results(other).keys()
    absent, time_share = sorted(wanted - run.outputs.keys()), run.elapsed_s / other.elapsed_s
    if not files and STDOUT not in wanted:
        return absent
    if run.round == WARM_UP:  # the other may have taken longer, and logged more, to fill a cache
        return []
    if absent and files <= wanted and time_share < 0.5:
        return absent

    def is_cut_short(name: str) -> bool:
        (size, start), (full_size, full_start) = run.starts[name], other.starts[name]
        # A time stamp can make their starts differ. The size of a few words shows nothing.
        share = _CLEARLY_LESS if full_start.startswith(start) else 0.5 * (full_size > 1000)
        return size < share * full_size and time_share < share

    return sorted(filter(is_cut_short, wanted & run.starts.keys() & other.starts.keys()))
