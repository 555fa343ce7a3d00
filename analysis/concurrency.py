"""Making estimated concurrency fit to compare. The estimates are from overlapping runs, so they are rough."""

import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from . import pauses
from .cohort import NO_TIMINGS, Cohort, Timings, constant, distance, timed
from .statistics import Floats


def settled(family: list[Cohort]) -> list[Cohort]:
    """The family with one scale for all, one value for each level, and none of the dips at a log's edges."""
    _distrust_samples(family)
    cards: dict[object, list[Cohort]] = defaultdict(list)
    rest: list[Cohort] = []
    for cohort in family:
        is_estimate = cohort.estimated and len(cohort.timings)
        (
            cards[cohort.per, cohort.setup.gpu, cohort.setup.level("pcie")] if is_estimate else rest
        ).append(cohort)
    family = rest + [cohort for cohorts in cards.values() for cohort in _recounted(cohorts)]
    _leave_out_edges(family)
    per_card = [cohort for cohort in family if cohort.per == "card" and len(cohort.timings)]
    for (per, level), cohorts in _levels([cohort for cohort in family if cohort.estimated]).items():
        # One value serves the level, so that the estimates' own noise is never taken for a gain.
        typical = float(np.median(_column(cohorts, "concurrency")))
        for cohort in cohorts:
            count = _cards(cohort, per_card, typical) if per == "host" and per_card else 1
            if per == "host" and per_card:
                cohort.per, cohort.cards, cohort.cards_assumed = "card", count, count > 1
            cohort.setup = replace(cohort.setup, concurrency=max(1, round(level / count)))
            cohort.timings = replace(
                cohort.timings, concurrency=constant(typical / count, len(cohort.timings))
            )
    return family


def _column(cohorts: list[Cohort], name: str) -> Floats:
    return np.concatenate([getattr(cohort.timings, name) for cohort in cohorts])


def _levels(cohorts: list[Cohort]) -> dict[tuple[str | None, int], list[Cohort]]:
    levels = defaultdict(list)
    for cohort in cohorts:
        if cohort.basis and len(cohort.timings):
            levels[cohort.per, cohort.setup.concurrency or 1].append(cohort)
    return levels


def _distrust_samples(family: list[Cohort]) -> None:
    """Overlap means something only in a whole record. A sheet whose runs leave most of the time empty is a sample."""
    records = defaultdict(list)
    for cohort in family:
        if cohort.estimated and cohort.exact and not cohort.logged and len(cohort.timings):
            records[replace(cohort.setup, concurrency=None), cohort.period].append(cohort)
    for cohorts in records.values():
        runs = Timings.joined([cohort.timings for cohort in cohorts])
        if (runs.elapsed / runs.concurrency).sum() < 0.6 * np.ptp(runs.at) and pauses.is_sample(
            runs.at, runs.elapsed
        ):
            for cohort in cohorts:
                cohort.setup, cohort.basis, cohort.per = (
                    replace(cohort.setup, concurrency=None),
                    None,
                    None,
                )
                cohort.timings = replace(
                    cohort.timings, concurrency=constant(np.nan, len(cohort.timings))
                )


def _recounted(cohorts: list[Cohort]) -> list[Cohort]:
    """The same tasks, sorted into levels by the setting that their estimates point to."""
    order = np.argsort(at := _column(cohorts, "at"), kind="stable")
    at, elapsed = at[order], _column(cohorts, "elapsed")[order]
    at_the_end = at + 0.95 * elapsed > at[-1]
    own, others, device = (
        np.fmax(_column(cohorts, name), 0)[order] for name in ("concurrency", "others", "device")
    )
    shares_card = bool(others.mean() > 0.01) and _takes_turns(own, own + others)
    counts, in_place = own + others if shares_card else own, np.empty(len(order))
    is_exact, paused = all(cohort.exact for cohort in cohorts), False
    by_device, resource = device.any(), cohorts[0].setup.resource
    cards = (
        1 if by_device else max(1, math.ceil(max(cohort.cards or 1 for cohort in cohorts) - 0.05))
    )
    for index in np.unique(device) if by_device else [0]:
        here = device == index if by_device else slice(None)
        seen = pauses.restored(counts[here], at[here], elapsed[here], cards if is_exact else None)
        raised_to = np.unique(seen[seen > counts[here] + 0.1])
        paused |= len(raised_to) > 0
        if len(raised_to) > 2 and (resource == "cpu" or (resource is None and seen.max() > 4.5)):
            # The share of the cores that other apps leave to this one says nothing of its speed.
            seen, shares_card = np.full(len(seen), seen.max()), True
        filled = _without_dips(seen, elapsed[here], max(1, int(at_the_end[here].sum())))
        in_place[order[here]] = _smoothed(seen) if _flickers(filled) else filled
    recounted = []
    for cohort, values in zip(
        cohorts, np.split(in_place, np.cumsum([len(c.timings) for c in cohorts])), strict=False
    ):
        timings, levels = replace(cohort.timings, concurrency=values), np.floor(values + 0.5)
        present = [levels[0]] if levels.min() == levels.max() else list(np.unique(levels))
        for number, level in enumerate(present):
            part = timings[levels == level] if len(present) > 1 else timings
            setup, valid = (
                replace(cohort.setup, concurrency=int(level)),
                0 if number else cohort.valid,
            )
            new = replace(
                cohort,
                setup=setup,
                timings=part,
                others=Counter(),
                valid=valid,
                shares_card=shares_card,
            )
            recounted.append(
                replace(new, first=part.at[0] // 1, last=part.at[-1] // 1, paused=paused)
            )
    return recounted


def _takes_turns(own: Floats, total: Floats) -> bool:
    """Where apps take turns in a card's slots, the count of them all is steadier than the count of one."""
    own_jitter, total_jitter = (
        float(np.abs(np.diff(each, prepend=each[0])).mean()) for each in (own, total)
    )
    own_spread, total_spread = (
        float(np.abs(each - np.median(each)).mean()) for each in (own, total)
    )
    is_calmer = total_jitter < own_jitter / 2 - 0.02
    return is_calmer or (total_jitter < own_jitter + 0.02 and total_spread < own_spread / 2 - 0.02)


def _without_dips(counts: Floats, elapsed: Floats, last: int) -> Floats:
    """Fill the short dips. A task's companions are missing where the computer slept, and for the `last` few."""
    reach = min(32, round(float(counts.max())))
    counts = counts.copy()
    if counts[-1] > 1.05 and (before := counts[-last - reach : -last]).size:
        counts[-last:] = np.maximum(counts[-last:], before.max())
    filled = _closed(counts, reach)
    # Tasks in a row that had a whole number of companions fewer, and were quicker for it, ran at another setting.
    is_real = (filled > counts + 0.5) & (np.abs(counts - np.round(counts)) < 0.1)
    if not is_real.any():
        return filled
    is_real &= elapsed < 0.85 * _closed(elapsed, reach)
    return np.where(is_real & (np.roll(is_real, 1) | np.roll(is_real, -1)), counts, filled)


def _closed(values: Floats, reach: int) -> Floats:
    """Dips filled, but for those at either end. Loading scipy for it would take longer than a million tasks do."""
    values = np.pad(values, reach, mode="edge")
    for extreme in (np.maximum, np.minimum):
        before, values = values, values.copy()
        for shift in range(1, reach + 1):
            extreme(values[shift:], before[:-shift], out=values[shift:])
            extreme(values[:-shift], before[shift:], out=values[:-shift])
    return values[reach:-reach]


def _flickers(counts: Floats) -> bool:
    """Fractions that keep crossing from level to level are no settings. To sort by them would sort by run time."""
    whole = np.round(counts)
    starts = np.flatnonzero(np.diff(whole)) + 1
    if len(starts) < max(2, len(counts) / 200):
        return False
    nearest_whole = np.minimum.reduceat(np.abs(counts - whole), starts)
    return bool(np.mean(nearest_whole[:-1] > 0.1) >= 0.4)


def _smoothed(counts: Floats) -> Floats:
    from scipy.ndimage import median_filter

    return median_filter(counts, size=41)


def _leave_out_edges(family: list[Cohort]) -> None:
    """A few tasks at the start or end of a batch are not a setting that anyone chose."""
    edges, total, levels = [], timed(family), _levels(family)
    for cohorts in levels.values():
        if timed(cohorts) < total / (4 if any(cohort.estimated for cohort in cohorts) else 10):
            # A setting gives the same count task after task.
            counts = _column(cohorts, "concurrency")
            is_steady = np.count_nonzero(np.abs(counts / np.median(counts) - 1) < 0.04) >= max(
                3, len(counts) / 2
            )
            is_past = max(each.last for each in cohorts) < max(each.last for each in family)
            if not is_steady or (
                is_past and cohorts[0].estimated and len(counts) < min(10, total / 100)
            ):
                edges += cohorts
    versions = defaultdict(list)
    for cohort in family:
        versions[cohort.setup.version, cohort.setup.gpu].append(cohort)
    for own in versions.values():
        # Where version and setting changed together, the tasks that ran across that would seem to separate them.
        for key, cohorts in _levels(own).items():
            if timed(cohorts) <= max(3, key[1]) and 10 * timed(cohorts) < min(
                timed(own), 3 * timed(levels[key])
            ):
                edges += [cohort for cohort in cohorts if not any(cohort is each for each in edges)]
    for cohort in edges if timed(edges) < total / 3 else ():
        cohort.others["left_out"] += len(cohort.timings)
        cohort.timings = NO_TIMINGS


def _cards(cohort: Cohort, per_card: list[Cohort], typical: float) -> int:
    """The cards weren't counted then, so the count from the nearest time when they were is taken."""
    counted = [each for each in per_card if each.cards]
    nearest = min(
        counted, key=lambda each: (distance(each, cohort), -len(each.timings)), default=None
    )
    return max(1, min(round(nearest.cards or 1), round(typical))) if nearest else 1
