"""Choose which setting `tune` tries next, when it stops, and which it recommends.

A round visits each setting once, in random order, and settings are compared only within rounds. The
unit of uncertainty is the round, never the task. `bench` shares the order and the intervals.
"""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from ...data.times import DAY
from ..cohorts.ticks import NEGLIGIBLE, TICK_S, rounding_variance
from ..stats.change import NORMAL_LIMIT, Change, Variance
from ..stats.thresholds import MARGIN
from .work import Timing, sizes_of, unlike_blocks

# Fewer rounds give no usable variance. More would outlast any volunteer's patience.
LEAST_ROUNDS, MOST_ROUNDS = 3, 40

_SHORT_ROUNDS = 4
# Alpha spending: each round's test gets a share of the error rate, in proportion to 1/rounds.
_ALL_LOOKS = sum(1 / rounds for rounds in range(LEAST_ROUNDS, MOST_ROUNDS + 1))


Rates = dict[int, dict[int, float]]  # setting, then round, to the logarithm of tasks a day


def tasks_per_block(settings: Collection[int], round: int) -> int:
    """Return how many tasks each card runs at a setting in this round. Late rounds are longer."""
    return max(3, *settings) * (1 if round <= _SHORT_ROUNDS else 2)


def order(settings: Iterable[int], seed: int, round: int) -> list[int]:
    """Return the settings in this round's random order."""
    shuffled = sorted(settings)
    random.Random(f"{seed} {round}").shuffle(shuffled)
    return shuffled


@dataclass(frozen=True)
class Measurements:
    """The work a day in each block so far, for one card or for all together."""

    rates: Rates
    pairs: int  # how many comparisons the experiment set out to make
    # A round, and two settings whose work in it can't be compared.
    unlike: frozenset[tuple[int, int, int]]
    rounding: Mapping[int, float]  # each setting's variance from the client's tick
    risk: float = 0.05  # the error rate, over all pairs and rounds

    def only(self, settings: Collection[int]) -> "Measurements":
        """Return the measurements of these settings alone."""
        kept = {setting: rates for setting, rates in self.rates.items() if setting in settings}
        return replace(self, rates=kept)

    def _differences(self, setting: int, other: int) -> list[float]:
        ours, theirs = self.rates.get(setting, {}), self.rates.get(other, {})
        return [
            ours[round] - theirs[round]
            for round in ours
            if round in theirs and (round, setting, other) not in self.unlike
        ]

    @cached_property
    def _pooled(self) -> Variance:
        """The variance of one round's difference, from all pairs."""
        of_pairs = (self._differences(*pair) for pair in combinations(self.rates, 2))
        repeated = [differences for differences in of_pairs if len(differences) > 1]
        squares = sum(float(np.var(each)) * len(each) for each in repeated)
        weight = sum(len(each) - 1 for each in repeated)
        # With k settings there are k(k-1)/2 pairs but k-1 free differences.
        return Variance(squares / max(weight, 1), max(1, 2 * weight / max(2, len(self.rates))))

    def change(self, setting: int, against: int) -> Change | None:
        """Return the ratio of work a day. The intervals hold jointly over all pairs and rounds."""
        differences = self._differences(setting, against)
        if not differences:
            return None
        rounds, mean = len(differences), fmean(differences)
        if rounds < LEAST_ROUNDS:
            return Change(math.exp(mean))
        # One setting can be less steady than the rest, so a pair gets at least its own scatter.
        of_one_round = max(self._pooled.value, float(np.var(differences, ddof=1)))
        variance = Variance(of_one_round / rounds, max(self._pooled.degrees_of_freedom, rounds - 1))
        half_width = variance.half_width_at(self.risk / (rounds * _ALL_LOOKS * self.pairs))
        # Rounding is the same in every round, so more rounds don't shrink it, nor looks widen it.
        rounding = self.rounding[setting] + self.rounding[against]
        half_width = math.hypot(half_width, NORMAL_LIMIT * math.sqrt(rounding))
        return Change(math.exp(mean), math.exp(mean - half_width), math.exp(mean + half_width))

    def level(self, setting: int) -> Change | None:
        """Return a setting's tasks a day.

        One that was dropped early is scaled by the rounds it shared with the longest-running one.
        """
        if not (own := list(self.rates.get(setting, {}).values())):
            return None
        anchor = max(self.rates, key=lambda each: len(self.rates[each]))
        shared = self._differences(setting, anchor)
        mean = fmean(self.rates[anchor].values()) + fmean(shared) if shared else fmean(own)
        variance = (
            Variance(float(np.var(own, ddof=1)) / len(own), len(own) - 1) if len(own) > 1 else None
        )
        return Change.of(math.exp(mean), variance and variance + Variance(self.rounding[setting]))

    def beats(self, setting: int, other: int, by: float = 0) -> bool:
        """Whether one setting does significantly more than another, by at least this share."""
        change = self.change(setting, other)
        return bool(change and change.low and change.low > 1 + by)

    def _is_no_better(self, setting: int, other: int) -> bool:
        change = self.change(setting, other)
        return bool(change and change.high and change.high < 1 + MARGIN)

    def clear_winner(self, settings: Collection[int]) -> int | None:
        """Return the setting that is shown to be best, if there is one yet."""
        contenders = sorted(self.contenders(settings))
        return next((each for each in contenders if self._wins(each, contenders)), None)

    def _wins(self, setting: int, contenders: list[int]) -> bool:
        """Whether it beats every lower setting, and no higher one can be better by the margin."""
        place = contenders.index(setting)
        return (
            len(self.rates.get(setting, ())) >= LEAST_ROUNDS
            and all(self.beats(setting, lower) for lower in contenders[:place])
            and all(self._is_no_better(higher, setting) for higher in contenders[place + 1 :])
        )

    def best_guess(self, settings: Collection[int]) -> int | None:
        """Return the lowest setting that comes within half the margin of the best so far."""
        levels = {setting: level.ratio for setting in settings if (level := self.level(setting))}
        return min(
            (each for each in levels if levels[each] * (1 + MARGIN / 2) >= max(levels.values())),
            default=None,
        )

    def contenders(self, settings: Collection[int]) -> list[int]:
        """Return the settings not shown to be worse by the margin. Only they are revisited."""
        left = [
            each
            for each in settings
            if not any(self.beats(other, each, MARGIN) for other in settings)
        ]
        return left or list(settings)


def measure(
    timings: Sequence[Timing], settings: Collection[int]
) -> tuple[Measurements, dict[str, Measurements]]:
    """Return the measurements of the cards together, and of each."""
    blocks = _tasks_a_day(timings)
    cards = steady_cards(list(map(frozenset, blocks.values())))
    together: Rates = {}
    by_card: dict[str, Rates] = {card: {} for card in sorted(cards)}
    for (setting, round), rates in blocks.items():
        for card in cards & rates.keys():
            by_card[card].setdefault(setting, {})[round] = math.log(rates[card])
        if cards <= rates.keys():
            total = sum(rates[card] for card in sorted(cards))
            together.setdefault(setting, {})[round] = math.log(total)
    pairs, unlike = max(1, math.comb(len(settings), 2)), unlike_blocks(timings)
    rounding = {card: _rounding(timings, card) for card in by_card}
    of_each = {
        card: Measurements(own, pairs, unlike, rounding[card]) for card, own in by_card.items()
    }
    # Like cards round alike, so their errors are not taken to cancel.
    of_all = {setting: fmean(own[setting] for own in rounding.values()) for setting in together}
    return Measurements(together, pairs, unlike, of_all), of_each


def _rounding(timings: Sequence[Timing], card: str) -> dict[int, float]:
    times = defaultdict(list)
    for each in timings:
        if each.card == card:
            times[each.setting].append(each.elapsed_s)
    return {setting: rounding_variance(np.array(own)) for setting, own in times.items()}


def _tasks_a_day(timings: Sequence[Timing]) -> dict[tuple[int, int], dict[str, float]]:
    """Return tasks a day by setting, round and card, adjusted to one mix of work."""
    sizes = sizes_of(timings)
    at_one_size = [each.elapsed_s / sizes.get(each.work, 1) for each in timings]
    to_real_mix = sum(each.elapsed_s for each in timings) / sum(at_one_size) if timings else 1
    # The client has timed these tasks, and it leaves out the tick in which each hands over.
    is_short = bool(timings) and NEGLIGIBLE * fmean(each.elapsed_s for each in timings) < TICK_S
    handover_s = TICK_S if is_short else 0
    slots: dict[tuple[int, int, str], float] = defaultdict(float)
    seconds: dict[tuple[int, int, str], float] = defaultdict(float)
    for each, time in zip(timings, at_one_size, strict=True):
        slots[each.setting, each.round, each.card] += each.concurrency
        seconds[each.setting, each.round, each.card] += time * to_real_mix + handover_s
    rates: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for (setting, round, card), spent in seconds.items():
        rates[setting, round][card] = DAY * slots[setting, round, card] / spent
    return rates


def steady_cards(blocks: Sequence[frozenset[str]]) -> frozenset[str]:
    """Return the set of cards that gives the most data, as totals need the same in each block."""
    return max(
        sorted(set(blocks), key=sorted),
        key=lambda cards: (len(cards) * sum(cards <= each for each in blocks), len(cards)),
        default=frozenset(),
    )


def next_block(
    timings: Sequence[Timing], settings: Collection[int], dropped: Collection[int], seed: int
) -> tuple[int, int] | None:
    """Return the round and setting to run next, or None when the answer is clear."""
    allowed = [each for each in settings if each not in dropped]
    latest = max((each.round for each in timings), default=1)
    for round in (latest, latest + 1):
        left = _to_visit(round, timings, settings, allowed)
        if not left:
            return None
        done = {each.setting for each in timings if each.round == round}
        for setting in order(settings, seed, round):
            if setting in left and setting not in done:
                return round, setting
    return None


def _to_visit(
    round: int, timings: Sequence[Timing], settings: Collection[int], allowed: list[int]
) -> list[int]:
    """Return the settings still worth running, by the complete rounds before this one."""
    earlier, _ = measure([each for each in timings if each.round < round], settings)
    earlier = earlier.only(allowed)
    if round > MOST_ROUNDS or earlier.clear_winner(allowed):
        return []
    return earlier.contenders(allowed)
