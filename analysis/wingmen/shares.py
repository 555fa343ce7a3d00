"""Split a change in a card's run times into the card's share and the work's.

The ratio of the card's run time to a wingman's on one workunit does not depend on that workunit's
size. If the ratio stays as it was, the work changed. Wingmen come and go, so it is compared only
within one wingman, or one model of card, on one version of the app.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..cohorts.cohort import Cohort, timings_of
from ..cohorts.setup import Setup
from ..stats.change import Effect, Variance
from ..stats.thresholds import MARGIN
from ..timeline.results import Attribution, Blame
from .tasks import Wingmen

# Calling a slow card's trouble the work's would hide a fault, so the interval is of 99 %.
_RISK = 0.01
_LEAST_DEGREES_OF_FREEDOM = 4


class _Shared(NamedTuple):
    """One workunit that the card and a wingman both ran."""

    is_after: bool
    own: float  # the logarithms of the run times
    theirs: float
    wingman: Setup


def attribute(
    wingmen: Wingmen, own: list[Cohort], span: tuple[float, float, float], size: float
) -> Attribution | None:
    """Whose a change was, or None if the wingmen don't show it.

    `span` has the times of the first task before, the first after, and the last. `size` is the log
    ratio of run times that was found.
    """
    shared = list(_shared(wingmen, own, *span))
    effects = filter(None, (_within_wingmen(shared), _within_models(shared)))
    best = min(effects, key=_half_width, default=None)
    if best is None:
        return None
    before, after = (fmean(x.own for x in shared if x.is_after is side) for side in (False, True))
    # The span of a gradual change, or a mix of series, can show less of it than was found.
    total = min(size, after - before, key=abs)
    if size * (after - before) <= 0:
        return None
    cards, reach = best.size / total, _half_width(best) / abs(total)
    least = MARGIN / abs(total)
    is_the_cards, is_the_works = cards > max(reach, least), 1 - cards > max(reach, least)
    if is_the_cards and is_the_works:
        blame = Blame.BOTH
    elif is_the_cards and cards > 1 / 2:
        blame = Blame.CARD
    elif is_the_works and cards < 1 / 2:
        blame = Blame.WORK
    else:
        return None
    return Attribution(blame, float(np.exp(after - before - best.size)), len(shared))


def _half_width(effect: Effect) -> float:
    return effect.variance.half_width_at(_RISK) if effect.variance else np.inf


def _shared(
    wingmen: Wingmen, own: list[Cohort], first: float, at: float, last: float
) -> Iterator[_Shared]:
    for project, app in sorted({(each.setup.project, each.setup.app) for each in own}):
        tasks = timings_of([c for c in own if (c.setup.project, c.setup.app) == (project, app)])
        tasks = tasks[(tasks.at >= first) & (tasks.at <= last)]
        runs = zip(tasks.at >= at, np.log(tasks.elapsed), strict=True)
        by_workunit = dict(zip(tasks.workunit.tolist(), runs, strict=True))
        for cohort in wingmen.of_app(project, app):
            theirs = cohort.timings
            for unit, log in zip(theirs.workunit.tolist(), np.log(theirs.elapsed), strict=True):
                if run := by_workunit.get(unit):
                    yield _Shared(bool(run[0]), float(run[1]), float(log), cohort.setup)


def _within_wingmen(shared: list[_Shared]) -> Effect | None:
    """From the wingmen that ran workunits on both sides, which is precise if there are any."""
    return _step((each.wingman, each.is_after, each.own - each.theirs) for each in shared)


def _within_models(shared: list[_Shared]) -> Effect | None:
    """From all the wingmen. Like cards differ in concurrency, so each host counts once a side."""
    by_host = defaultdict(list)
    for each in shared:
        by_host[each.wingman, each.is_after].append(each.own - each.theirs)
    return _step(
        ((setup.app, setup.gpu, setup.version, setup.plan_class), is_after, fmean(ratios))
        for (setup, is_after), ratios in by_host.items()
    )


def _step(values: Iterable[tuple[Hashable, bool, float]]) -> Effect | None:
    """The least-squares step from before to after, with a level for each group."""
    groups = defaultdict(list)
    for group, is_after, value in values:
        groups[group].append((float(is_after), value))
    usable = [np.array(own) for own in groups.values() if len({side for side, _ in own}) == 2]
    freedom = sum(len(own) - 1 for own in usable) - 1
    if freedom < _LEAST_DEGREES_OF_FREEDOM:
        return None
    sides, logs = np.concatenate([own - own.mean(axis=0) for own in usable]).T
    size = float(sides @ logs / (sides @ sides))
    residual = float(np.sum((logs - size * sides) ** 2)) / freedom
    return Effect(size, Variance(residual / float(sides @ sides), freedom))
