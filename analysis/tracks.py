"""Which tasks form one card's line through time, and what is known to have changed along it."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from .cohort import Cohort, timed
from .pairing import known
from .setup import factors_of, label
from .statistics import Codes, Floats
from .steps import LEAST_TASKS


def card_lines(family: list[Cohort]) -> list[list[Cohort]]:
    """Cards or slots that ran side by side are apart. One that followed another continues its line."""
    places = defaultdict(list)
    for cohort in family:
        model = cohort.setup.gpu if len(known(family, "gpu")) > 1 else None
        alike = [other for other in family if model in (None, other.setup.gpu)]
        places[model, cohort.setup.level("pcie") if len(known(alike, "pcie")) > 1 else None].append(
            cohort
        )
    spans = sorted(
        (min(c.first for c in own), max(c.last for c in own), at)
        for at, own in enumerate(places.values())
    )
    groups = list(places.values())
    if all(later[0] >= earlier[1] for earlier, later in pairwise(spans)) or _come_in_spells(groups):
        return [family] if family else []
    # Beside another card, only the same model can be said to have moved.
    lines: list[tuple[float, list[Cohort]]] = []
    for first, last, at in spans:
        model = groups[at][0].setup.gpu
        ended = [line for line in lines if line[0] <= first and line[1][-1].setup.gpu == model]
        follows = len(ended) == 1 and ended[0][1][-1].setup.level("pcie") is not None
        lines = [line for line in lines if not (follows and line is ended[0])]
        lines.append((last, (ended[0][1] if follows else []) + groups[at]))
    return [cohorts for _, cohorts in lines]


def owners(cohorts: list[Cohort]) -> Codes:
    """For each task, in the order in which they ended, the number of its cohort."""
    numbers = np.repeat(np.arange(len(cohorts)), [len(cohort.timings) for cohort in cohorts])
    return numbers[
        np.argsort(np.concatenate([cohort.timings.at for cohort in cohorts]), kind="stable")
    ]


def _come_in_spells(groups: list[list[Cohort]]) -> bool:
    """Whether the groups came in long spells, as when a link drops and returns, and not side by side."""
    group_of = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    order = group_of[owners([cohort for group in groups for cohort in group])]
    return LEAST_TASKS * int(np.count_nonzero(np.diff(order))) <= min(map(timed, groups)) * (
        len(groups) - 1
    )


def events(cohorts: list[Cohort], owner: Codes, at: Floats) -> list[tuple[float, str]]:
    """When each factor went to another level, and stayed there for some tasks."""
    found = []
    for factor in factors_of(cohort.setup for cohort in cohorts):
        levels = [None, *known(cohorts, factor)]
        is_note = any(factor in dict(cohort.setup.labels) for cohort in cohorts)
        if len(levels) < (2 if is_note else 3):
            continue
        codes = np.array([levels.index(cohort.setup.level(factor)) for cohort in cohorts])[owner]
        tasks = np.arange(len(codes)) if is_note else np.flatnonzero(codes)
        starts = np.flatnonzero(np.diff(codes[tasks], prepend=-1))
        firsts = tasks[
            starts[np.diff(starts, append=len(tasks)) >= min(LEAST_TASKS, len(tasks) // 10)]
        ]
        name = "" if factor in ("version", "gpu", "pcie", "concurrency") else f"{factor} "
        for before, first in pairwise(firsts):
            if codes[first] and codes[first] != codes[before]:
                found.append((float(at[first]), name + label(factor, levels[codes[first]])))
    return sorted(found)
