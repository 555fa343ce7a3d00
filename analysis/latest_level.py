"""When a side's speed stepped for some other reason, only its tasks next to the change are like the other side's."""

from dataclasses import replace

import numpy as np

from .cohort import Cohort, Timings
from .figures import day, more_or_less
from .pairing import Pair
from .same_work import change_of_work
from .side import cost
from .steps import find_steps

_LEAST_TASKS, _MOST_BLOCKS = 20, 2000


def next_to_the_change(pair: Pair) -> tuple[Pair, list[str]]:
    """The pair without the tasks that lie beyond a step, and a note for each such step."""
    sides = [pair.baseline, pair.candidate]
    timings = [Timings.joined([cohort.timings for cohort in side]) for side in sides]
    if pair.factor in ("gpu", "host") or not all(side.dated and side.at[0] > 1 for side in timings):
        return pair, []
    earlier = int(np.median(timings[0].at) > np.median(timings[1].at))
    if np.quantile(timings[earlier].at, 0.9) > np.quantile(timings[1 - earlier].at, 0.1):
        return pair, []  # the sides ran side by side, so a step moved both
    notes = []
    for at, side in enumerate(sides):
        if not (steps := _plain_steps(timings[at])):
            continue
        when, speedup = steps[-1 if at == earlier else 0]
        note = f"Within {pair.labels[at]}, speed stepped on {day(when)} to {more_or_less(speedup)} work a day."
        if pair.factor == "period":
            notes.append(f"{note} --from and --until can leave that out.")
        else:
            notes.append(
                f"{note} Only its tasks {'since' if at == earlier else 'before'} then are compared."
            )
            sides[at] = [_cut(cohort, when, keep_later=at == earlier) for cohort in side]
    return replace(pair, baseline=sides[0], candidate=sides[1]), notes


def _cut(cohort: Cohort, when: float, keep_later: bool) -> Cohort:
    edge = int(np.searchsorted(cohort.timings.at, when))
    return replace(cohort, timings=cohort.timings[slice(edge, None) if keep_later else slice(edge)])


def _plain_steps(timings: Timings) -> list[tuple[float, float]]:
    """Steps far above the scatter that the work doesn't explain. Smaller ones belong in the interval."""
    if len(timings) < 2 * _LEAST_TASKS:
        return []
    costs, block = cost(timings), -(-len(timings) // _MOST_BLOCKS)
    means = costs[: len(costs) // block * block].reshape(-1, block).mean(axis=1)
    edges = [0, *(step * block for step in find_steps(means)), len(costs)]
    found = []
    for low, at, high in zip(edges, edges[1:], edges[2:], strict=False):
        parts = slice(max(low, at - 500), at), slice(at, min(high, at + 500))
        before, after = (np.log(costs[part]) for part in parts)
        size = float(np.median(after) - np.median(before))
        scatter = 1.48 * max(
            float(np.median(np.abs(each - np.median(each)))) for each in (before, after)
        )
        is_plain = min(at, len(costs) - at) >= _LEAST_TASKS and abs(size) > max(0.05, 4 * scatter)
        if is_plain and not change_of_work(timings[parts[0]], timings[parts[1]], size):
            found.append((float(timings.at[at]), float(np.exp(-size))))
    return found
