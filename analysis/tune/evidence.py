"""Which setting to visit next, when to stop, and which to recommend. docs/tune.md gives the reasons.

A round visits each setting once, in random order, and settings are compared only within rounds. The unit of
uncertainty is the round, never the task.
"""

import math
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from ...data.thresholds import MARGIN
from ..stats.change import Change, Doubt
from .work import Timing, sizes_of, unlike_blocks

LEAST_ROUNDS, MOST_ROUNDS = 3, 40
DAY = 86_400

_SHORT_ROUNDS = 4
# Each look may err with a share of 5 % that falls as 1/rounds; the shares add up to all of it.
_ALL_LOOKS = sum(1 / rounds for rounds in range(LEAST_ROUNDS, MOST_ROUNDS + 1))


Rates = dict[int, dict[int, float]]  # setting, then round, to the logarithm of tasks a day


def tasks_per_block(settings: Collection[int], round: int) -> int:
    """On each card, and the same for every setting. An answer that is not quick gets longer blocks."""
    return max(3, *settings) * (1 if round <= _SHORT_ROUNDS else 2)


def order(settings: Iterable[int], seed: int, round: int) -> list[int]:
    shuffled = sorted(settings)
    random.Random(f"{seed} {round}").shuffle(shuffled)
    return shuffled


@dataclass(frozen=True)
class Evidence:
    """What the blocks so far say about one card, or about all together."""

    rates: Rates
    pairs: int  # how many comparisons the experiment set out to make
    unlike: frozenset[
        tuple[int, int, int]
    ]  # a round, and two settings whose work in it can't be compared

    def only(self, settings: Collection[int]) -> "Evidence":
        return replace(
            self,
            rates={setting: rates for setting, rates in self.rates.items() if setting in settings},
        )

    def _differences(self, setting: int, other: int) -> list[float]:
        ours, theirs = self.rates.get(setting, {}), self.rates.get(other, {})
        return [
            ours[round] - theirs[round]
            for round in ours
            if round in theirs and (round, setting, other) not in self.unlike
        ]

    @cached_property
    def _pooled(self) -> Doubt:
        """The variance of one round's difference, from all pairs."""
        pairs = [
            each
            for pair in combinations(self.rates, 2)
            if len(each := self._differences(*pair)) > 1
        ]
        squares, weight = (
            sum(float(np.var(each)) * len(each) for each in pairs),
            sum(len(each) - 1 for each in pairs),
        )
        # With k settings there are k(k-1)/2 pairs but k-1 free differences.
        return Doubt(squares / max(weight, 1), max(1, 2 * weight / max(2, len(self.rates))))

    def change(self, setting: int, against: int) -> Change | None:
        """The ratio of work a day. The intervals hold together, for every pair and after every round."""
        from scipy.special import stdtrit

        if not (differences := self._differences(setting, against)):
            return None
        rounds, mean = len(differences), fmean(differences)
        if rounds < LEAST_ROUNDS:
            return Change(math.exp(mean))
        # One setting can be less steady than the rest, so a pair never gets less than its own scatter.
        variance = max(self._pooled.variance, float(np.var(differences, ddof=1)))
        freedom = max(self._pooled.freedom, rounds - 1)
        risk = 0.05 / (rounds * _ALL_LOOKS * self.pairs)
        reach = min(50, float(stdtrit(freedom, 1 - risk / 2)) * math.sqrt(variance / rounds))
        return Change(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach))

    def level(self, setting: int) -> Change | None:
        """Tasks a day. A setting that left early is placed by the rounds that it shared with the longest-lived."""
        if not (own := list(self.rates.get(setting, {}).values())):
            return None
        anchor = max(self.rates, key=lambda each: len(self.rates[each]))
        shared = self._differences(setting, anchor)
        mean = fmean(self.rates[anchor].values()) + fmean(shared) if shared else fmean(own)
        doubt = Doubt(float(np.var(own, ddof=1)) / len(own), len(own) - 1) if len(own) > 1 else None
        return Change.of(math.exp(mean), doubt)

    def beats(self, setting: int, other: int, by: float = 0) -> bool:
        change = self.change(setting, other)
        return bool(change and change.low and change.low > 1 + by)

    def _is_no_better(self, setting: int, other: int) -> bool:
        change = self.change(setting, other)
        return bool(change and change.high and change.high < 1 + MARGIN)

    def clear_winner(self, settings: Collection[int]) -> int | None:
        """It is shown to beat every lower setting, and no higher one can be better by the margin."""
        contenders = self.contenders(settings)
        for setting in sorted(contenders):
            if len(self.rates.get(setting, ())) >= LEAST_ROUNDS and all(
                self.beats(setting, other)
                if other < setting
                else self._is_no_better(other, setting)
                for other in contenders
                if other != setting
            ):
                return setting
        return None

    def best_guess(self, settings: Collection[int]) -> int | None:
        """The fewest tasks that come within half the margin of the best so far."""
        levels = {setting: level.ratio for setting in settings if (level := self.level(setting))}
        return min(
            (each for each in levels if levels[each] * (1 + MARGIN / 2) >= max(levels.values())),
            default=None,
        )

    def contenders(self, settings: Collection[int]) -> list[int]:
        """Those not shown to be worse than another by the margin. Only they are visited again."""
        left = [
            each
            for each in settings
            if not any(self.beats(other, each, MARGIN) for other in settings)
        ]
        return left or list(settings)


def weigh(
    timings: Sequence[Timing], settings: Collection[int]
) -> tuple[Evidence, dict[str, Evidence]]:
    """The evidence on the cards together, and on each."""
    sizes, unlike = sizes_of(timings), unlike_blocks(timings)
    times = [each.elapsed_s / sizes.get(each.work, 1) for each in timings]
    to_real_mix = sum(each.elapsed_s for each in timings) / sum(times) if times else 1
    blocks = defaultdict(list)
    for each, time in zip(timings, times, strict=True):
        blocks[each.setting, each.round, each.card].append((each.concurrency, time * to_real_mix))
    per_day: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    by_card: dict[str, Rates] = defaultdict(lambda: defaultdict(dict))
    for (setting, round, card), tasks in blocks.items():
        per_day[setting, round][card] = rate = (
            DAY * sum(share for share, _ in tasks) / sum(time for _, time in tasks)
        )
        by_card[card][setting][round] = math.log(rate)
    cards = steady_cards([frozenset(each) for each in per_day.values()])
    together: Rates = defaultdict(dict)
    for (setting, round), rates in per_day.items():
        if cards <= rates.keys():
            together[setting][round] = math.log(sum(rates[card] for card in sorted(cards)))
    pairs = max(1, math.comb(len(settings), 2))
    return Evidence(dict(together), pairs, unlike), {
        card: Evidence(dict(by_card[card]), pairs, unlike) for card in sorted(cards)
    }


def steady_cards(blocks: Sequence[frozenset[str]]) -> frozenset[str]:
    """A total needs the same cards in every block. These are the ones that leave the most to go on."""
    return max(
        sorted(set(blocks), key=sorted),
        key=lambda cards: (len(cards) * sum(cards <= each for each in blocks), len(cards)),
        default=frozenset(),
    )


def next_block(
    timings: Sequence[Timing], settings: Collection[int], dropped: Collection[int], seed: int
) -> tuple[int, int] | None:
    """The round and setting to visit, or None when the answer is clear. It looks only at whole rounds."""
    allowed = [each for each in settings if each not in dropped]
    latest = max((each.round for each in timings), default=1)
    for round in (latest, latest + 1):
        earlier = weigh([each for each in timings if each.round < round], settings)[0].only(allowed)
        if not allowed or round > MOST_ROUNDS or earlier.clear_winner(allowed):
            return None
        done = {each.setting for each in timings if each.round == round}
        left = earlier.contenders(allowed)
        for setting in order(settings, seed, round):
            if setting in left and setting not in done:
                return round, setting
    return None
