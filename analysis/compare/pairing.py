"""Pair up one host's cohorts that differ in one factor and are equal in the others."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from ...data.factors import NO_ORDER, Factor, Level, is_named, label, natural_order, spec, watts_in
from ..cohorts.cohort import (
    Cohort,
    distance,
    grouped,
    held_levels,
    is_mostly_known,
    known,
    timed,
    timings_of,
)
from ..cohorts.families import Family
from ..cohorts.history import next_to_each_other
from ..cohorts.setup import EARLIER_VERSION, factors_of
from ..cohorts.work import work_of
from ..stats import thresholds
from .pair import Pair

# Tasks that lack a fact are taken to share their side's, unless their times are further apart.
_UNKNOWN_IS_ALIKE = 0.03

Cohorts = list[Cohort]


def matches(
    old: Cohorts, new: Cohorts, held: list[str], mixed_cards: bool
) -> Iterator[tuple[Cohorts, Cohorts]]:
    """Yield pairs of groups that agree on all that both know. Unknowns never differ."""
    if not new:
        return
    for factor in held:
        old = _nearest_level(old, factor, new)
    for factor in held:
        new = _nearest_level(new, factor, old)
    known_to_both = [factor for factor in held if _tells_apart(old, new, factor)]
    levels = [_levels_to_match(old, new, factor, mixed_cards) for factor in known_to_both]

    def setup(cohort: Cohort) -> Hashable:
        return tuple(of_factor[cohort] for of_factor in levels)

    baselines = grouped(old, setup)
    for key, candidate in grouped(new, setup).items():
        if timed(baselines[key]):
            yield baselines[key], candidate


def _tells_apart(old: Cohorts, new: Cohorts, factor: str) -> bool:
    in_old, in_new = held_levels(old, factor), held_levels(new, factor)
    if factor == Factor.POWER and len(in_old) > 1 and in_old == in_new and _lack_a_limit(old + new):
        # As far as a few tasks show, identical cards ran at these same limits throughout.
        return all(is_mostly_known(side, factor) for side in (old, new))
    return bool(in_old and in_new)


def _lack_a_limit(cohorts: Cohorts) -> bool:
    """Whether no limit is even likely for those that have none on record."""
    is_noted = any(Factor.POWER in dict(cohort.setup.labels) for cohort in cohorts)
    return not is_noted and not any(cohort.likely_limit for cohort in cohorts)


def _levels_to_match(
    old: Cohorts, new: Cohorts, factor: str, mixed_cards: bool
) -> dict[Cohort, Hashable]:
    """Where each side has one known level, its cohorts that lack the fact may be given it."""
    in_old, in_new = held_levels(old, factor), held_levels(new, factor)
    may_be_another_card = mixed_cards and factor == Factor.GPU and in_old == in_new
    can_fill_in = len(in_old) == len(in_new) == 1 and not may_be_another_card
    levels = {cohort: cohort.level_for_matching(factor) for cohort in old + new}
    for side, own in ((old, in_old), (new, in_new)):
        if can_fill_in and unknown_is_alike(side, factor):
            levels |= dict.fromkeys(side, min(own))
    return levels


def _nearest_level(side: Cohorts, factor: str, others: Cohorts) -> Cohorts:
    """If the `others` have no level of the factor, keep only this side's level nearest in time."""
    if held_levels(others, factor) or len(held_levels(side, factor)) < 2:
        return side

    def remoteness(cohort: Cohort) -> tuple[float, int]:
        return min(distance(cohort, other) for other in others), -len(cohort.timings)

    stated = [cohort for cohort in side if cohort.level_for_matching(factor) is not None]
    nearest = min(stated, key=remoteness)
    kept = [nearest]
    if spec(factor).per_card:  # what ran side by side stays together
        kept = [cohort for cohort in stated if not distance(cohort, nearest)]
    return [
        each
        for each in side
        if each.level_for_matching(factor) in (None, *held_levels(kept, factor))
    ]


def unknown_is_alike(side: Cohorts, factor: str) -> bool:
    """Whether tasks with no level of the factor ran at the same speed as the rest of their side."""
    parts = grouped(side, lambda cohort: cohort.level_for_matching(factor) is None)
    if min(timed(parts[True]), timed(parts[False])) < thresholds.MIN_TASKS_AT_A_LEVEL:
        return True
    earlier, later = sorted(map(timings_of, parts.values()), key=lambda tasks: tasks.at[0])
    earlier, later = next_to_each_other(earlier, later)
    if np.isnan([earlier.concurrency[0], later.concurrency[0]]).any():
        earlier, later = earlier.one_at_a_time(), later.one_at_a_time()
    effect = work_of(earlier, later).effect(thresholds.QUICK_TIME_BINS)
    least = abs(effect.size) - (effect.variance.half_width if effect.variance else np.inf)
    return least < _UNKNOWN_IS_ALIKE


def closest(pair: Pair, held: list[str]) -> Iterator[Pair]:
    """Where no setups match, yield for each card the pair that differs least."""

    def setups(cohorts: Cohorts) -> list[Cohorts]:
        return list(
            grouped(cohorts, lambda each: tuple(map(each.level_for_matching, held))).values()
        )

    def differences(old: Cohorts, new: Cohorts) -> list[str]:
        return [factor for factor in held if len(held_levels(old[:1] + new[:1], factor)) > 1]

    def unlikeness(option: tuple[Cohorts, Cohorts]) -> tuple[float, ...]:
        old, new = option
        fewest = min(timed(old), timed(new))
        return not timed(new), len(differences(old, new)), -fewest, distance(old[0], new[0])

    olds = [group for group in setups(pair.baseline) if timed(group)]
    # A fact that a group lacks may still be known to differ for the sides as wholes.
    apart = [factor for factor in held if _never_shared(pair, factor)]
    for card in sorted(known(pair.candidate, Factor.GPU)) or [None]:
        news = setups([cohort for cohort in pair.candidate if card in (None, cohort.setup.gpu)])
        if options := [(old, new) for old in olds for new in news]:
            old, new = min(options, key=unlikeness)
            confounders = list(dict.fromkeys(differences(old, new) + apart))
            yield replace(pair, baseline=old, candidate=new, confounders=confounders)


def _never_shared(pair: Pair, factor: str) -> bool:
    old, new = (held_levels(side, factor) for side in pair.sides)
    return bool(old and new and not old & new)


def named_level(factor: str, levels: list[Level], word: str) -> Level:
    """The level that a user's word fits best, or None."""
    fitting = [level for level in levels if is_named(factor, level, word)]
    return max(fitting, key=lambda level: is_named(factor, level, word), default=None)


def within_host(
    family: Family, factor: str, baseline: str | None, mixed_cards: bool
) -> Iterator[Pair]:
    """Each version against the one before it; other levels against the first with their setup.

    The last level's pairs come first, so that a caller can stop when it has enough.
    """
    # A likely power limit is good enough for matching, but not for comparing limits.
    by_level = grouped(family, lambda cohort: cohort.setup.level(factor))
    by_level.pop(None, None)
    levels = in_order(factor, by_level)
    held = [each for each in factors_of(cohort.setup for cohort in family) if each != factor]
    on_cpu = family[0].setup.resource == "cpu"
    for level in reversed(levels):
        if factor == Factor.VERSION and level[0] == EARLIER_VERSION and not baseline:
            continue
        options = [
            Pair(factor, by_level[other], by_level[level], _labels(factor, other, level))
            for other in _baselines(factor, level, levels, baseline, by_level, on_cpu)
        ]
        yield from reversed(list(_matched(options, held, mixed_cards)))


def _baselines(
    factor: str,
    level: Level,
    levels: list[Level],
    baseline: str | None,
    by_level: dict[Level, list[Cohort]],
    on_cpu: bool,
) -> list[Level]:
    """The possible baselines for a level, the likeliest first."""
    if baseline:
        named = named_level(factor, levels, baseline)
        return [named] if named not in (None, level) and timed(by_level[named]) else []
    earlier = [other for other in levels[: levels.index(level)] if timed(by_level[other])]
    return earlier_versions(level, earlier, on_cpu) if factor == Factor.VERSION else earlier


def _labels(factor: str, baseline: Level, candidate: Level) -> tuple[str, str]:
    return label(factor, baseline), label(factor, candidate)


def in_order(factor: str, by_level: dict[Level, list[Cohort]]) -> list[Level]:
    """Sort levels by their natural order, then by when they first ran."""
    orders = {level: natural_order(factor, level) for level in by_level}
    if factor == Factor.VERSION and NO_ORDER in orders.values():
        # A name such as beta has its place among the numbers by its dates.
        orders |= {level: NO_ORDER for level, order in orders.items() if math.isfinite(order[0])}

    def place(level: Level) -> tuple[object, ...]:
        # Without dates, the highest power limit is taken to be the one that the card came with.
        watts = watts_in(level) if factor == Factor.POWER else None
        first = _began(by_level[level])
        return orders[level], first, -(watts or 0), str(level)

    levels = sorted(by_level, key=place)
    return _place_unnamed_versions(levels, by_level) if factor == Factor.VERSION else levels


def _place_unnamed_versions(
    levels: list[Level], by_level: dict[Level, list[Cohort]]
) -> list[Level]:
    """Put the unnamed version before a download right before the one that was downloaded."""
    named = [level for level in levels if level[0] != EARLIER_VERSION]
    for level in set(levels) - set(named):
        ended = max(cohort.last for cohort in by_level[level])
        later = (at for at, each in enumerate(named) if _began(by_level[each]) > ended)
        named.insert(next(later, len(named)), level)
    return named


def _began(cohorts: list[Cohort]) -> float:
    return min(cohort.first for cohort in cohorts)


def earlier_versions(level: Level, earlier: list[Level], on_cpu: bool) -> list[Level]:
    """The likeliest baseline first. A version's level is its number and its plan class."""
    number, plan_class = level
    others = earlier[::-1]
    # Where a release comes in several plan classes, each follows its own.
    release_before = next((other[0] for other in others if other[0] != number), None)
    others.sort(key=lambda other: other != (release_before, plan_class))
    if on_cpu:
        return others
    # A GPU app always has a plan class, so one that is missing is unknown, and no other version.
    return [other for other in others if other[0] != number or (other[1] and plan_class)]


def _matched(options: list[Pair], held: list[str], mixed_cards: bool) -> Iterator[Pair]:
    """Match each of the candidate's setups in the first option that has an equal one."""
    if not options:
        return
    candidate = options[0].candidate
    answered: list[Cohort] = []
    for option in options:
        waiting = [cohort for cohort in candidate if cohort not in answered]
        if not waiting:
            break
        for old, new in matches(option.baseline, waiting, held, mixed_cards):
            yield Pair(option.factor, old, new, option.labels)
            answered += new
    if not answered:
        yield from closest(options[0], held)
        return
    # A card that ran both levels, but in no equal setup, has a confounded answer of its own.
    for card in sorted(known(candidate, Factor.GPU) - known(answered, Factor.GPU)):
        for option in options:
            old, new = ([each for each in side if each.setup.gpu == card] for side in option.sides)
            if old:
                yield from closest(Pair(option.factor, old, new, option.labels), held)
                break
