"""What charts of run times share: when they mislead, where their axis ends, and their caption."""

import math
from collections.abc import Sequence

import numpy as np

from ....arrays import Floats
from ...cohorts.side import Side
from ...compare.results import Comparison

# Two times that are closer than this look alike in a picture.
VISIBLE_RATIO = 1.02
# A task this many times as long as the usual ones would squeeze them all into a corner.
HUNG_RATIO = 2.5
# Where there is such a task, the axis ends this far past the usual ones.
ROOM_PAST_THE_USUAL = 1.3


def mislead(comparison: Comparison) -> bool:
    """Whether a picture of run times would suggest another answer than the verdict's."""
    old, new = comparison.baseline, comparison.candidate
    if not (comparison.speedup and old.elapsed_s and new.elapsed_s):
        return False
    if old.concurrency and new.concurrency and round(old.concurrency) != round(new.concurrency):
        return True
    # Time lost to failures lowers work a day, and is in no successful task's run time.
    low, high = sorted([old.elapsed_s / new.elapsed_s, comparison.speedup])
    point_one_way = low > VISIBLE_RATIO or high < 1 / VISIBLE_RATIO
    return high / low > VISIBLE_RATIO and not point_one_way


def longest_drawn(sides: Sequence[Floats], means: Sequence[float | None]) -> float:
    """Longer tasks are counted instead of drawn. The means always fit."""
    timed = [times for times in sides if len(times)]
    if not timed:
        return math.inf
    bulk = [float(np.quantile(times, 0.95, method="lower")) for times in timed]
    usual = max([*bulk, *filter(None, means)])
    if max(times.max() for times in timed) > HUNG_RATIO * usual:
        return ROOM_PAST_THE_USUAL * usual
    return math.inf


def cautions(comparisons: Sequence[Comparison]) -> str:
    """Why the picture may seem to disagree with its title. Each sentence ends in a space."""
    text = ""
    sides = [side for each in comparisons for side in (each.baseline, each.candidate)]
    if any(map(_is_adjusted, sides)):
        text += "It compares like with like, so it is not the plain mean of these tasks. "
    if any(map(mislead, comparisons)):
        text += "Work a day also counts tasks at a time, and time lost to failures. "
    return text


def _is_adjusted(side: Side) -> bool:
    if not side.elapsed_s or not len(side.timings):
        return False
    low, high = sorted([side.elapsed_s, float(side.timings.elapsed.mean())])
    return high / low > VISIBLE_RATIO
