"""Pair and judge sides that are known only by published figures.

The figures have no dates. So the sides are taken to have followed one another, and the interval
allows for drift that can't be measured.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ...data.factors import Factor
from ...data.times import DAY
from ..cohorts.cohort import Cohort, facts_of, known, timed
from ..cohorts.families import Family
from ..cohorts.published import PublishedRow, figures_of, is_published, log_cost, variance_of
from ..cohorts.setup import shared_facts, sole
from ..cohorts.side import Side, Spread
from ..stats import thresholds
from ..stats.change import Change, Effect
from .confounders import confounders_of_figures
from .pair import Pair
from .pairing import within_host
from .ranking import log_cost_over_hosts, sides_by_host
from .results import Comparison, Confounder, Question, VerdictDetails
from .verdict import with_unseen_losses, with_verdict
from .window import Window

# A post's verdict is in whole per cent. Nearer than this to its table's means, it adds nothing.
_STATED_ROUNDING = 0.01

# A new version can come with smaller tasks, with failures that a job log hides, or with a larger
# share of the card beside the old one. Rows show none of these, so a verdict must clear this.
_UNSEEN_SHIFT = 1.12


def pairs(family: Family, question: Question) -> Iterator[Pair]:
    """Yield the pairs that include a published row, the last level first."""
    found = within_host(family, question.by, question.baseline, mixed_cards=False)
    last = list(islice(found, 1))
    if question.is_default and not last:  # a post of `--split` has periods for versions
        found = within_host(family, Factor.PERIOD, None, mixed_cards=False)
    for pair in chain(last, found):
        pair.baseline, pair.candidate = map(_tasks_before_rows, pair.sides)
        if any(map(is_published, pair.cohorts)):
            yield pair


def _tasks_before_rows(side: list[Cohort]) -> list[Cohort]:
    """Prefer a side's tasks to its rows, which may summarise the same tasks."""
    tasks = [cohort for cohort in side if not is_published(cohort)]
    return tasks if timed(tasks) else side


def judge(pair: Pair, question: Question) -> Comparison:
    """Compare a pair in which a side has published rows."""
    old, new = map(figures_of, pair.labels, pair.sides)
    result = Comparison(
        setup=_setup(pair),
        factor=pair.factor,
        baseline=old,
        candidate=new,
        speedup=None,
        low=None,
        high=None,
        verdict="unsure",
        margin=question.margin,
        verdict_details=VerdictDetails(Window(pair), followed=True),
        levels=(sole(known(pair.baseline, pair.factor)), sole(known(pair.candidate, pair.factor))),
        published=True,
    )
    if not (old.elapsed_s and new.elapsed_s):
        return result
    result = replace(
        result,
        confounded_with=_confounders(pair, old, new),
        elapsed_change=_change(old.elapsed_s, new.elapsed_s, old.elapsed, new.elapsed),
        cpu_change=_change(old.cpu_s, new.cpu_s, old.cpu, new.cpu),
    )
    if max(old.hosts, new.hosts) > 1:
        return _over_hosts(result, pair)
    if (old.concurrency is None) != (new.concurrency is None):
        setup = result.setup | {"concurrency": None}
        result = replace(result, setup=setup, baseline=_per_task(old), candidate=_per_task(new))
    return _with_a_verdict(result, pair)


def _setup(pair: Pair) -> dict[str, object]:
    if all(map(timed, pair.sides)):
        return facts_of(list(pair.sides))
    return shared_facts([cohort.setup for cohort in pair.cohorts])


def _confounders(pair: Pair, old: Side, new: Side) -> list[str]:
    found = confounders_of_figures(pair, old, new)
    before, after = (_named(side, "series") for side in pair.sides)
    if before and after and not before & after:
        found.append(Confounder.WORK)
    stated = _conclusion(pair)
    if stated and stated[0].figures["stated_confounded"] and not found:
        found.append(Confounder.AS_POSTED)
    return found


def _rows(side: list[Cohort]) -> list[PublishedRow]:
    return [cohort for cohort in side if isinstance(cohort, PublishedRow)]


def _conclusion(pair: Pair) -> tuple[PublishedRow, int] | None:
    """The row that has a post's verdict on just this pair, and -1 if it was the baseline here."""
    rows = _rows(pair.cohorts)
    if len(rows) != 2 or len(pair.cohorts) != 2:
        return None
    for row, other, way in ((rows[1], rows[0], 1), (rows[0], rows[1], -1)):
        against, mean = row.figures["against_mean_s"], other.figures["mean_s"]
        if against and mean and abs(math.log(against / mean)) < _STATED_ROUNDING:
            return row, way
    return None


def _change(
    old_s: float | None, new_s: float | None, old: Spread | None, new: Spread | None
) -> Change | None:
    if not (old_s and new_s):
        return None
    return (Effect(math.log(new_s / old_s), variance_of(old)) + Effect(0, variance_of(new))).time


def _per_task(side: Side) -> Side:
    """With concurrency unknown on one side, both are taken to be alike."""
    at_a_time = side.concurrency or 1
    return replace(
        side,
        work_per="running task",
        tasks_per_day=side.tasks_per_day and side.tasks_per_day / at_a_time,
        credit_per_day=side.credit_per_day and side.credit_per_day / at_a_time,
    )


def _over_hosts(result: Comparison, pair: Pair) -> Comparison:
    old, new = map(log_cost_over_hosts, map(sides_by_host, pair.sides))
    effect = new + -old
    result = replace(
        result,
        baseline=replace(result.baseline, tasks_per_day=DAY / math.exp(old.size)),
        candidate=replace(result.candidate, tasks_per_day=DAY / math.exp(new.size)),
        elapsed_change=result.elapsed_change and Change(result.elapsed_change.ratio),
        cpu_change=None,
        variance=effect.variance,
    )
    return with_verdict(result, effect.speedup, followed=True)


def _with_a_verdict(result: Comparison, pair: Pair) -> Comparison:
    old, new = result.baseline, result.candidate
    effect = log_cost(new) + -log_cost(old)
    speed = replace(effect, size=effect.size - new.lost.known.size + old.lost.known.size)
    result = replace(result, variance=effect.variance, speed_change=speed.speedup)
    stated = _conclusion(pair)
    if stated and (posted := stated[0].figures["stated_speedup"]):
        return _as_posted(result, pair, effect, -math.log(posted) * stated[1])
    verdict_details = VerdictDetails(
        Window(pair), followed=True, spans_failures=effect.variance is not None
    )
    unseen = [new.lost.of_untimed_failures, -old.lost.of_untimed_failures]
    result = with_unseen_losses(
        unseen, replace(result, verdict_details=verdict_details), effect.speedup, followed=True
    )
    return result if _holds_for_other_work(result, pair) else replace(result, verdict="unsure")


def _holds_for_other_work(result: Comparison, pair: Pair) -> bool:
    """Whether a verdict on a new version survives what its rows don't show."""
    if pair.factor not in (Factor.VERSION, Factor.PERIOD) or not (result.low and result.high):
        return True
    old, new = result.baseline, result.candidate
    is_like_work = _is_like_work(pair)
    if is_like_work and old.failures_seen and new.failures_seen:
        return True
    if result.verdict == "faster":
        return result.low > _UNSEEN_SHIFT
    # Projects put more work in a task as their apps get faster, so longer tasks may be no slower.
    longer = 1 if is_like_work or not result.speed_change else 1 / result.speed_change.ratio
    return result.verdict != "slower" or result.high * max(_UNSEEN_SHIFT, longer) < 1


def _is_like_work(pair: Pair) -> bool:
    """Whether the rows name the same data series, or earn the same credit a task."""
    before, after = (_named(side, "series") for side in pair.sides)
    old, new = (_named(side, "credit") for side in pair.sides)
    if old and new:
        return bool(max(old | new) <= min(old | new) * (1 + thresholds.FIXED_CREDIT))
    return bool(before) and before == after


def _named(side: list[Cohort], column: str) -> set[Any]:
    return {row.figures[column] for row in _rows(side) if row.figures[column]}


def _as_posted(result: Comparison, pair: Pair, plain: Effect, size: float) -> Comparison:
    """The post's own figure allows for the mix of work, and for the time that failures took."""
    if abs(size - plain.size) <= _STATED_ROUNDING:
        return with_verdict(result, plain.speedup, followed=True)
    speedup = replace(plain, size=size).speedup
    a_day = (result.baseline.tasks_per_day or 1) * speedup.ratio
    result = replace(
        result,
        candidate=replace(result.candidate, tasks_per_day=a_day),
        speed_change=speedup,
        verdict_details=VerdictDetails(
            Window(pair), followed=True, plain_speedup=plain.speedup.ratio
        ),
    )
    return with_verdict(result, speedup, followed=True)
