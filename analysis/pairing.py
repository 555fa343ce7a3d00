"""Like with like: which cohorts are compared with which."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from .cohort import Cohort, Timings, distance, timed
from .same_work import work_of
from .setup import NO_ORDER, factors_of, is_named, label, natural_order
from .side import cost
from .statistics import Change


@dataclass
class Pair:
    factor: str
    baseline: list[Cohort]
    candidate: list[Cohort]
    labels: tuple[str, str]
    confounders: list[str] = field(default_factory=list)
    mixed_cards: bool = False  # the host has had unlike cards of this make

    @property
    def cohorts(self) -> list[Cohort]:
        return self.baseline + self.candidate


def known(cohorts: list[Cohort], factor: str) -> set[Any]:
    return {cohort.setup.level(factor) for cohort in cohorts} - {None}


def named_level(factor: str, levels: list[Any], word: str) -> Any:
    return max(
        (level for level in levels if is_named(factor, level, word)),
        key=lambda level: is_named(factor, level, word),
        default=None,
    )


def within_host(
    family: list[Cohort], factor: str, baseline: str | None, mixed_cards: bool
) -> Iterator[Pair]:
    """Each version against the one before it; other levels against the first that shares their setup."""
    by_level = defaultdict(list)
    for cohort in family:
        if (level := cohort.setup.level(factor)) is not None:
            by_level[level].append(cohort)
    orders = {level: natural_order(factor, level) for level in by_level}
    if (
        factor == "version" and NO_ORDER in orders.values()
    ):  # a name such as beta has its place by its dates
        orders = {
            level: order if np.isinf(order[0]) else NO_ORDER for level, order in orders.items()
        }
    levels = sorted(
        by_level,
        key=lambda level: (orders[level], min(c.first for c in by_level[level]), str(level)),
    )
    held = [each for each in factors_of(cohort.setup for cohort in family) if each != factor]
    named = named_level(factor, levels, baseline) if baseline else None
    for at, level in enumerate(levels):
        if baseline:
            rivals = [named] if named not in (None, level) else []
        else:
            rivals = levels[:at][:: -1 if factor == "version" else 1]
        rivals = [rival for rival in rivals if timed(by_level[rival])]
        if factor == "version" and not baseline:
            # Where a release comes in several plan classes, each follows its own.
            own = (next((rival[0] for rival in rivals if rival[0] != level[0]), None), level[1])
            rivals.sort(key=lambda rival: rival != own)
            if (
                family[0].setup.resource != "cpu"
            ):  # a GPU app always has a plan class, so none is unknown
                rivals = [
                    rival for rival in rivals if rival[0] != level[0] or (rival[1] and level[1])
                ]
        waiting, matched = by_level[level], False
        for rival in rivals:
            for old, new in _matches(by_level[rival], waiting, held, mixed_cards):
                yield Pair(factor, old, new, (label(factor, rival), label(factor, level)))
                waiting, matched = (
                    [cohort for cohort in waiting if not any(cohort is each for each in new)],
                    True,
                )
        # A card that ran both levels, but never alike, has a confounded answer of its own.
        answered = known(
            [c for c in by_level[level] if not any(c is each for each in waiting)], "gpu"
        )
        for card in sorted(known(waiting, "gpu") - answered) if matched else [None]:
            new = [cohort for cohort in waiting if card in (None, cohort.setup.gpu)]
            for rival in rivals:
                if old := [
                    cohort for cohort in by_level[rival] if card in (None, cohort.setup.gpu)
                ]:
                    labels = label(factor, rival), label(factor, level)
                    yield from _closest(Pair(factor, old, new, labels), held)
                    break


def _grouped(
    cohorts: list[Cohort], keys: list[tuple[Hashable, ...]]
) -> dict[tuple[Hashable, ...], list[Cohort]]:
    groups = defaultdict(list)
    for cohort, key in zip(cohorts, keys, strict=True):
        groups[key].append(cohort)
    return groups


def _matches(
    old: list[Cohort], new: list[Cohort], held: list[str], mixed_cards: bool
) -> Iterator[tuple[list[Cohort], list[Cohort]]]:
    """Groups that are equal in all that both sides know. An unknown is never a difference."""
    if not new:
        return
    sides = [old, new]
    for at, factor in product((0, 1), held):
        if not known(sides[1 - at], factor) and len(known(sides[at], factor)) > 1:
            sides[at] = _nearest_level(sides[at], factor, sides[1 - at])
    columns: list[list[list[Hashable]]] = [[], []]
    for factor in held:
        values = [known(side, factor) for side in sides]
        if not all(values):
            continue
        fill = all(len(each) == 1 for each in values) and not (
            mixed_cards and factor == "gpu" and values[0] == values[1]
        )
        for side, each, column in zip(sides, values, columns, strict=True):
            filled = fill and _unknown_is_alike(side, factor)
            column.append([min(each) if filled else cohort.setup.level(factor) for cohort in side])
    groups = [
        _grouped(side, list(zip(*column, strict=True)) or [()] * len(side))
        for side, column in zip(sides, columns, strict=True)
    ]
    for key, candidates in groups[1].items():
        if timed(groups[0].get(key, [])):
            yield groups[0][key], candidates


def _nearest_level(side: list[Cohort], factor: str, others: list[Cohort]) -> list[Cohort]:
    """A side that lacks a fact meets the level nearest in time. Cards that ran side by side stay together."""
    stated = [cohort for cohort in side if cohort.setup.level(factor) is not None]
    nearest = min(
        stated,
        key=lambda each: (min(distance(each, other) for other in others), -len(each.timings)),
    )
    beside = (
        [each for each in stated if not distance(each, nearest)]
        if factor in ("gpu", "pcie")
        else [nearest]
    )
    return [
        cohort for cohort in side if cohort.setup.level(factor) in (None, *known(beside, factor))
    ]


def _unknown_is_alike(side: list[Cohort], factor: str) -> bool:
    """Tasks that lack a fact are taken to share their side's, unless their times say otherwise."""
    parts = [
        [c.timings for c in side if (c.setup.level(factor) is None) == lacks]
        for lacks in (False, True)
    ]
    if not all(sum(map(len, part)) >= 5 for part in parts):
        return True
    stated, lacking = map(Timings.joined, parts)
    both_know = not np.isnan([stated.concurrency[0], lacking.concurrency[0]]).any()
    means = work_of(stated, lacking).means(
        *(cost(each) if both_know else each.elapsed for each in (stated, lacking))
    )
    change = means.time if means else Change(1)
    return not (change.low and change.high and (change.low > 1.03 or change.high < 1 / 1.03))


def _closest(pair: Pair, held: list[str]) -> Iterator[Pair]:
    """With no like setups, the two that differ least, for each card."""

    def groups(cohorts: list[Cohort]) -> list[list[Cohort]]:
        return list(
            _grouped(cohorts, [tuple(map(cohort.setup.level, held)) for cohort in cohorts]).values()
        )

    def differences(old: list[Cohort], new: list[Cohort]) -> list[str]:
        return [factor for factor in held if len(known(old[:1] + new[:1], factor)) > 1]

    def unlikeness(old: list[Cohort], new: list[Cohort]) -> tuple[float, ...]:
        return (
            not timed(new),
            len(differences(old, new)),
            -min(timed(old), timed(new)),
            distance(old[0], new[0]),
        )

    olds = [group for group in groups(pair.baseline) if timed(group)]
    for card in sorted(known(pair.candidate, "gpu")) or [None]:
        news = groups([cohort for cohort in pair.candidate if card in (None, cohort.setup.gpu)])
        if options := [(old, new) for old in olds for new in news]:
            old, new = min(options, key=lambda option: unlikeness(*option))
            # A fact that the group lacks may still be known to differ for the side as a whole.
            apart = [
                f
                for f in held
                if (a := known(pair.baseline, f)) and (b := known(pair.candidate, f)) and not a & b
            ]
            yield Pair(
                pair.factor,
                old,
                new,
                pair.labels,
                list(dict.fromkeys(differences(old, new) + apart)),
            )


def across_split(family: list[Cohort], date: str) -> Iterator[Pair]:
    """Before against after, as they were: for each card that ran in both, then for the rest together."""
    sides = [[cohort for cohort in family if cohort.period == period] for period in (0, 1)]
    several = len(known(family, "gpu")) > 1 or not all(
        _unknown_is_alike(side, "gpu") for side in sides
    )
    cards = known(sides[0], "gpu") & known(sides[1], "gpu") if several else set()
    for card in (*sorted(cards), None):
        old, new = (
            [
                cohort
                for cohort in side
                if (cohort.setup.gpu == card if card else cohort.setup.gpu not in cards)
            ]
            for side in sides
        )
        if timed(old) and new:
            yield Pair("period", old, new, (f"before {date}", f"after {date}"))


def representatives(cohorts: list[Cohort]) -> list[Cohort]:
    """For each card of each host, its main setup, on the version that most cards have run."""
    by_card = defaultdict(list)
    for cohort in cohorts:
        if len(cohort.timings):
            by_card[cohort.setup.host, cohort.setup.gpu].append(cohort)
    versions = defaultdict(set)
    for card, own in by_card.items():
        for cohort in own:
            if len(cohort.timings) >= min(8, max(len(each.timings) for each in own)):
                versions[cohort.setup.version].add(card)

    def merit(cohort: Cohort) -> tuple[object, ...]:
        version = cohort.setup.level("version")
        return (
            (cohort.setup.host, cohort.setup.gpu) in versions[cohort.setup.version],
            bool(version),
            len(versions[cohort.setup.version]),
            natural_order("version", version) if version else (),
        )

    chosen = []
    for own in by_card.values():
        best = max(map(merit, own))
        main = max(
            (cohort for cohort in own if merit(cohort) == best),
            key=lambda cohort: len(cohort.timings),
        ).setup
        chosen += [
            cohort
            for cohort in own
            if cohort.setup.level("version") == main.level("version")
            and cohort.setup.concurrency == main.concurrency
        ]
    return chosen


def across_machines(cohorts: list[Cohort], factor: str, baseline: str | None) -> Iterator[Pair]:
    """Cards or hosts that ran one app, each against the one with the most tasks."""
    chosen = [cohort for cohort in representatives(cohorts) if cohort.setup.level(factor)]
    groups = {
        key[0]: group
        for key, group in _grouped(chosen, [(c.setup.level(factor),) for c in chosen]).items()
    }
    for level, group in groups.items():
        # The mean of a host's unlike cards would be no card's figure.
        if len(known(group, "gpu")) > 1:
            groups[level] = max(
                _grouped(group, [(cohort.setup.gpu,) for cohort in group]).values(), key=timed
            )
    levels = sorted(groups, key=lambda level: (-timed(groups[level]), str(level)))
    first = named_level(factor, levels, baseline) if baseline else next(iter(levels), None)
    for level in levels:
        if first not in (None, level):
            yield Pair(factor, groups[first], groups[level], (str(first), str(level)))
