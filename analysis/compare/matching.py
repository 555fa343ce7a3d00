"""Finding, in two groups of cohorts, the parts that are equal in all else."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

import numpy as np

from ...data import thresholds
from ..cohorts.cohort import Cohort, distance, known, timed, timings_of
from ..cohorts.history import next_to_each_other
from ..cohorts.work import work_of
from .pair import Pair

Cohorts = list[Cohort]


def grouped(cohorts: Cohorts, key: Callable[[Cohort], Hashable]) -> dict[Hashable, Cohorts]:
    groups = defaultdict(list)
    for cohort in cohorts:
        groups[key(cohort)].append(cohort)
    return groups


def matches(
    old: Cohorts, new: Cohorts, held: list[str], mixed_cards: bool
) -> Iterator[tuple[Cohorts, Cohorts]]:
    """Groups that are equal in all that both sides know. An unknown is never a difference."""
    if not new:
        return
    for factor in held:
        old = _nearest_level(old, factor, new)
    for factor in held:
        new = _nearest_level(new, factor, old)
    keys: dict[Cohort, list[Hashable]] = {cohort: [] for cohort in old + new}
    for factor in held:
        levels = known(old, factor), known(new, factor)
        if not all(levels):
            continue
        may_be_another_card = mixed_cards and factor == "gpu" and levels[0] == levels[1]
        one_each = len(levels[0]) == len(levels[1]) == 1
        for side, own in zip((old, new), levels, strict=True):
            fill = one_each and not may_be_another_card and unknown_is_alike(side, factor)
            for cohort in side:
                keys[cohort].append(min(own) if fill else cohort.setup.level(factor))
    baselines, candidates = (grouped(side, lambda each: tuple(keys[each])) for side in (old, new))
    for key, candidate in candidates.items():
        if timed(baselines.get(key, [])):
            yield baselines[key], candidate


def _nearest_level(side: Cohorts, factor: str, others: Cohorts) -> Cohorts:
    """Others that lack a fact meet the level that is nearest to them in time."""
    if known(others, factor) or len(known(side, factor)) < 2:
        return side

    def remoteness(cohort: Cohort) -> tuple[float, int]:
        return min(distance(cohort, other) for other in others), -len(cohort.timings)

    stated = [cohort for cohort in side if cohort.setup.level(factor) is not None]
    nearest = min(stated, key=remoteness)
    kept = [nearest]
    if factor in ("gpu", "pcie"):  # cards that ran side by side stay together
        kept = [cohort for cohort in stated if not distance(cohort, nearest)]
    return [each for each in side if each.setup.level(factor) in (None, *known(kept, factor))]


def unknown_is_alike(side: Cohorts, factor: str) -> bool:
    """Tasks that lack a fact are taken to share their side's, unless their times say otherwise."""
    parts = grouped(side, lambda cohort: cohort.setup.level(factor) is None)
    if min(timed(parts[True]), timed(parts[False])) < thresholds.LEAST_TASKS_AT_A_LEVEL:
        return True
    earlier, later = sorted(map(timings_of, parts.values()), key=lambda tasks: tasks.at[0])
    earlier, later = next_to_each_other(earlier, later)
    if np.isnan([earlier.concurrency[0], later.concurrency[0]]).any():
        earlier, later = earlier.one_at_a_time(), later.one_at_a_time()
    effect = work_of(earlier, later).effect(thresholds.QUICK_STRETCHES)
    least = abs(effect.size) - (effect.doubt.half_width if effect.doubt else np.inf)
    return least < thresholds.UNKNOWN_IS_ALIKE


def closest(pair: Pair, held: list[str]) -> Iterator[Pair]:
    """With no like setups, the two that differ least, for each card."""

    def setups(cohorts: Cohorts) -> list[Cohorts]:
        return list(grouped(cohorts, lambda each: tuple(map(each.setup.level, held))).values())

    def differences(old: Cohorts, new: Cohorts) -> list[str]:
        return [factor for factor in held if len(known(old[:1] + new[:1], factor)) > 1]

    def unlikeness(option: tuple[Cohorts, Cohorts]) -> tuple[float, ...]:
        old, new = option
        fewest = min(timed(old), timed(new))
        return not timed(new), len(differences(old, new)), -fewest, distance(old[0], new[0])

    olds = [group for group in setups(pair.baseline) if timed(group)]
    # A fact that a group lacks may still be known to differ for the sides as wholes.
    apart = [factor for factor in held if _never_shared(pair, factor)]
    for card in sorted(known(pair.candidate, "gpu")) or [None]:
        news = setups([cohort for cohort in pair.candidate if card in (None, cohort.setup.gpu)])
        if options := [(old, new) for old in olds for new in news]:
            old, new = min(options, key=unlikeness)
            confounders = list(dict.fromkeys(differences(old, new) + apart))
            yield replace(pair, baseline=old, candidate=new, confounders=confounders)


def _never_shared(pair: Pair, factor: str) -> bool:
    old, new = (known(side, factor) for side in pair.sides)
    return bool(old and new and not old & new)
