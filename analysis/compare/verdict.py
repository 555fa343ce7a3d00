"""Compare a pair's sides in good work a day, and give the verdict."""

import math
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from ...data.factors import Factor
from ...data.times import DAY
from ...util.arrays import Floats
from ..cohorts.cohort import facts_of, known, timings_of
from ..cohorts.lost_time import unseen_losses
from ..cohorts.setup import sole
from ..cohorts.side import Side, side_of
from ..cohorts.ticks import rounding_variance, with_rounding
from ..cohorts.timings import Timings
from ..cohorts.work import SharedHardware, Work, sample_of, work_of
from ..stats import thresholds
from ..stats.change import Change, Effect, is_small, more_tasks_needed, verdict_of
from ..stats.fit import USUAL_VARIATION
from ..stats.model import variation_of
from ..stats.outliers import variance_from_tasks
from ..stats.workunits import Paired
from . import paired
from .confounders import confounders_of
from .hung import counting_hung_tasks, without_hung_tasks
from .pair import Pair
from .ranking import log_cost_over_hosts, sides_by_host, tasks_per_kwh
from .results import Comparison, Confounder, Question, VerdictDetails
from .sequential import effect_at_a_look, waiting_is_over
from .window import Window, near_the_change, whole

# A volunteer checks us with a spreadsheet. So the plain means are shown unless the model moves
# their ratio by this many standard errors.
_MIN_ADJUSTMENT_Z = 0.5

# The best of many dates overstates a change. This is about the ratio of the 99 % and 95 % limits.
_PICKED_DATE_WIDENING = 1.3

# More tasks of the same kind settle little once their scatter is under this share of the variance.
_DRIFT_LIMITED = 0.25

# A pair whose tasks ended on this many days shows its own day-to-day variation.
_ENOUGH_DAYS = 10

# Other setups count if they ran so many tasks this near. The largest few are enough.
_MIN_TASKS, _NEAR_S, _MAX_SETUPS = 6, 30 * DAY, 3


def variation_around(pair: Pair) -> Floats:
    """The prior on how speed varies with time. A short pair takes it from other setups."""
    if not pair.history or not pair.is_of_one_computer:
        return USUAL_VARIATION
    tasks = timings_of(pair.cohorts)
    if not tasks.all_dated or len(np.unique(tasks.at // DAY)) >= _ENOUGH_DAYS:
        return USUAL_VARIATION
    cards = known(pair.cohorts, Factor.GPU) or {None}
    others = [
        cohort.timings.between(tasks.at[0] - _NEAR_S, tasks.at[-1] + _NEAR_S)
        for cohort in pair.history
        # Tasks with no level may be of several, whose differences are no variation.
        if cohort not in pair.cohorts
        and cohort.setup.gpu in cards
        and cohort.setup.level(pair.factor) is not None
    ]
    return variation_of(
        sample_of(each[-thresholds.TASKS_BESIDE_A_STEP :])
        for each in sorted(others, key=len)[-_MAX_SETUPS:]
        if len(each) >= _MIN_TASKS
    )


def with_energy(
    result: Comparison, work: Work, near: tuple[Timings, Timings], lost: Effect
) -> Comparison:
    """Add the change in good work per kWh: the table's ratio, with the model's interval."""
    ratio = energy_ratio(result)
    if ratio is None:
        return result
    old, new = (np.where(tasks.metered(), tasks.energy, np.nan) for tasks in near)
    effect = work.effect_on(old, new)
    # A task's energy is its draw times its run time, and is rounded with that.
    times = (tasks.elapsed for tasks in near)
    variance = (with_rounding(effect, *times) + lost).variance if effect else None
    return replace(result, energy_change=Change.of(ratio, variance))


def energy_ratio(result: Comparison) -> float | None:
    """The candidate's tasks per kWh over the baseline's, if both are known."""
    old, new = result.baseline.tasks_per_kwh, result.candidate.tasks_per_kwh
    return new / old if old and new else None


# An inferred version's sides are a queue apart, and no task measures the drift while it drains.
# On simulated clients this brings the interval's coverage from 92 to 96 %.
_INFERRED_WIDENING = 1.2


def judge(pair: Pair, question: Question) -> Comparison:
    """Compare a pair's sides in good work a day."""
    variation = variation_around(pair)
    if (shared := paired.speed_of(pair, variation)) is None:
        return _judged(near_the_change(pair, question.all_tasks), question, variation)
    if shared.share < paired.MOSTLY_PAIRED:
        unpaired = _judged(near_the_change(pair, question.all_tasks), question, variation)
        if not paired.is_better(shared, unpaired):
            return unpaired
    # A step in run time may be the work's, so the sides are not cut at one.
    return _judged(whole(pair), question, variation, is_paired=True)


def _judged(
    window: Window, question: Question, variation: Floats, is_paired: bool = False
) -> Comparison:
    # Over a pool's hosts, a hung task here and there adds up to a rate, so its time counts.
    window, hung = (window, []) if question.pool else without_hung_tasks(window, is_paired)
    result = replace(_without_verdict(window, question.margin), hung_tasks=hung)
    old, new = result.baseline, result.candidate
    if not (old.n and new.n):
        return result
    result = replace(result, confounded_with=confounders_of(window.pair, old, new))
    is_known_on_one_side = (old.concurrency is None) != (new.concurrency is None)
    if is_known_on_one_side:
        result = replace(result, setup=result.setup | {"concurrency": None})
    if is_paired and (shared := paired.speed_of(window.pair, variation)):
        return _on_the_same_work(result, window, shared)
    if is_known_on_one_side and not window.pair.is_of_machines:
        result = replace(result, baseline=_one_at_a_time(old), candidate=_one_at_a_time(new))
    if max(old.hosts, new.hosts) > 1:
        return _over_hosts(result, window.pair)
    return _by_the_model(result, window, variation)


def _on_the_same_work(result: Comparison, window: Window, shared: Paired) -> Comparison:
    old, new = result.baseline, result.candidate
    result = paired.with_paired_figures(result, window.pair, shared)
    followed = window.pair.is_of_one_computer and _followed(window, old, new)
    is_drift = bool(
        window.changed_at
        and result.variance
        and shared.from_scatter < _DRIFT_LIMITED * result.variance.value
    )
    details = VerdictDetails(window, followed=followed, limited_by_drift=is_drift)
    result, speedup = counting_hung_tasks(
        replace(result, verdict_details=details), Change.of(result.speedup or 1, result.variance)
    )
    unseen = [0.0] if result.of_run_time else unseen_losses(old.lost, new.lost)
    return with_unseen_losses(unseen, result, speedup, followed)


def with_verdict(result: Comparison, speedup: Change, followed: bool = False) -> Comparison:
    """Fill in the speedup, its interval, the verdict and the number of further tasks needed."""
    verdict = verdict_of(speedup, result.margin, followed)
    if result.confounded_with:
        verdict = "confounded"
    more, final = None, result.final and verdict == "unsure"
    is_of_one_host = max(result.baseline.hosts, result.candidate.hosts) == 1
    if verdict == "unsure" and is_of_one_host and not (result.published or final):
        fewest = min(result.baseline.n, result.candidate.n)
        more = more_tasks_needed(speedup, fewest, result.margin, followed)
    return replace(
        result,
        speedup=speedup.ratio,
        low=speedup.low,
        high=speedup.high,
        verdict=verdict,
        more_tasks_needed=more,
        small=verdict == "unsure" and is_small(speedup, result.margin, final),
        final=final,
    )


def _without_verdict(window: Window, margin: float) -> Comparison:
    pair, at = window.pair, window.took_hold_at or window.changed_at
    # A side that has only failures is still described by them.
    compared = [[each for each in side if len(each.timings)] or side for side in pair.sides]
    return Comparison(
        setup=facts_of(compared, in_every_group=pair.factor == Factor.PERIOD),
        factor=pair.factor,
        baseline=side_of(pair.labels[0], pair.baseline),
        candidate=side_of(pair.labels[1], pair.candidate),
        speedup=None,
        low=None,
        high=None,
        verdict="unsure",
        margin=margin,
        changed_at=None if at is None else datetime.fromtimestamp(at // 1, UTC),
        verdict_details=VerdictDetails(window),
        shared=any(cohort.shared for cohort in pair.cohorts),
        levels=(sole(known(pair.baseline, pair.factor)), sole(known(pair.candidate, pair.factor))),
    )


def _one_at_a_time(side: Side) -> Side:
    """With concurrency unknown on one side, both are taken to be alike."""
    return replace(
        side,
        timings=side.timings.one_at_a_time(),
        work_per="running task",
        credit_per_day=side.credit_per_day and side.credit_per_day / (side.concurrency or 1),
        watts=side.watts and side.watts / (side.concurrency or 1),
    )


def _over_hosts(result: Comparison, pair: Pair) -> Comparison:
    old_hosts, new_hosts = map(sides_by_host, pair.sides)
    old, new = log_cost_over_hosts(old_hosts), log_cost_over_hosts(new_hosts)
    effect = new + -old
    elapsed = (result.candidate.elapsed_s or 1) / (result.baseline.elapsed_s or 1)
    result = replace(
        result,
        baseline=_weighted_by_host(result.baseline, old_hosts, old),
        candidate=_weighted_by_host(result.candidate, new_hosts, new),
    )
    result = replace(
        result,
        elapsed_change=Change(elapsed),
        energy_change=Change(per_kwh) if (per_kwh := energy_ratio(result)) else None,
        variance=effect.variance,
    )
    return with_verdict(result, effect.speedup)


def _weighted_by_host(side: Side, hosts: list[Side], cost: Effect) -> Side:
    """The side's figures with each host counting once, as in the ranking."""
    per_kwh = tasks_per_kwh(hosts)
    return replace(side, tasks_per_day=DAY / math.exp(cost.size), tasks_per_kwh=per_kwh)


def _by_the_model(result: Comparison, window: Window, variation: Floats) -> Comparison:
    old, new = result.baseline, result.candidate
    near = window.nearest(old.timings), window.nearest(new.timings)
    work = replace(work_of(*near, _sharing(window)), variation=variation)
    lost = new.lost.known + -old.lost.known

    def measure(tasks: Work) -> Effect:
        effect = with_rounding(tasks.effect(), near[0].elapsed, near[1].elapsed)
        return effect.widened(_widening(window))

    speed, interval_cutoff_at = effect_at_a_look(work, measure, lost, result.margin)
    facts = work.facts(speed)
    if facts.unlike:
        result = replace(result, confounded_with=[*result.confounded_with, Confounder.WORK])

    plain = math.log(new.timings.cost().mean() / old.timings.cost().mean()) - facts.size_jump
    adjustment = _adjustment(speed, plain)
    result = _with_figures(result, speed, adjustment, facts.size_jump)
    result = _with_cpu_time(result, work, near)

    result = with_energy(result, work, near, lost)
    good_work = speed + lost
    speedup = replace(good_work.speedup, ratio=math.exp(-plain - adjustment - lost.size))
    unseen = unseen_losses(old.lost, new.lost)
    is_drift = window.changed_at is not None and _is_mostly_drift(speed, lost, work)
    fewest = min(len(work.baseline), len(work.candidate))
    verdict_details = VerdictDetails(
        window,
        facts,
        followed=_followed(window, old, new),
        limited_by_drift=is_drift and fewest >= thresholds.REFERENCE_TASKS,
        needs_more_days=is_drift and 3 <= fewest < thresholds.REFERENCE_TASKS,
        limited_by_clock=_is_mostly_rounding(good_work, near),
        interval_cutoff_at=interval_cutoff_at,
        plain_speedup=math.exp(-plain - lost.size) if adjustment else None,
    )
    result, speedup = counting_hung_tasks(result, speedup)
    final = verdict_details.limited_by_clock or (
        window.changed_at is not None and waiting_is_over(work, speed, lost)
    )
    result = replace(result, verdict_details=verdict_details, variance=good_work.variance)
    result = replace(result, final=final and not result.hung_tasks_matter)
    return with_unseen_losses(unseen, result, speedup, verdict_details.followed)


def _widening(window: Window) -> float:
    if window.is_picked:  # the best of many dates overstates a change
        return _PICKED_DATE_WIDENING
    pair = window.pair
    is_inferred = any(cohort.version_inferred for cohort in pair.cohorts)
    return _INFERRED_WIDENING if pair.factor == Factor.VERSION and is_inferred else 1


def _sharing(window: Window) -> SharedHardware:
    pair = window.pair
    return SharedHardware(
        computer=pair.is_of_one_computer,
        cards=not pair.is_of_machines and pair.factor != Factor.PCIE,
        slots=pair.factor == Factor.VERSION and window.changed_at is None,
    )


def _followed(window: Window, old: Side, new: Side) -> bool:
    if old.timings.all_dated and new.timings.all_dated:
        return window.changed_at is not None
    # With no dates, cards and slots may have run together. Versions and settings seldom have.
    return not window.pair.is_of_machines and window.pair.factor != Factor.PCIE


def _adjustment(effect: Effect, plain: float) -> float:
    """What the model adds to the log ratio of the plain means; 0 if that is within its error."""
    gap = Effect(effect.size - plain, effect.variance)
    if gap.variance is None:
        return gap.size if abs(gap.size) > thresholds.WORTH_EXPLAINING else 0
    return gap.size if gap.z_score > _MIN_ADJUSTMENT_Z else 0


def _with_figures(result: Comparison, speed: Effect, adjustment: float, jump: float) -> Comparison:
    """Each side takes half of the adjustment, so that the table's figures give the speedup."""
    old = _scaled(result.baseline, -adjustment / 2, size=jump)
    new = _scaled(result.candidate, adjustment / 2)
    old_cost, new_cost = (side.timings.cost().mean() for side in (old, new))
    plain = math.log(new_cost / old_cost) - jump
    off_centre = speed.size - plain - adjustment
    elapsed = (new.elapsed_s or 1) / (old.elapsed_s or 1)
    return replace(
        result,
        baseline=old,
        candidate=new,
        speed_change=replace(speed.speedup, ratio=math.exp(-plain - adjustment)),
        elapsed_change=replace(
            Change.of(elapsed * math.exp(off_centre), speed.variance), ratio=elapsed
        ),
    )


def _scaled(side: Side, time: float, size: float = 0) -> Side:
    """With tasks that take longer by the logarithm `time`, and are counted at another `size`."""
    cost = float(side.timings.cost().mean()) * math.exp(time + size + side.lost.known.size)
    return replace(
        side,
        tasks_per_day=DAY / cost,
        elapsed_s=side.elapsed_s and side.elapsed_s * math.exp(time),
        tasks_per_kwh=side.tasks_per_kwh and side.tasks_per_kwh / math.exp(time + size),
    )


def _with_cpu_time(result: Comparison, work: Work, near: tuple[Timings, Timings]) -> Comparison:
    old, new = result.baseline, result.candidate
    effect = work.effect_on(near[0].cpu, near[1].cpu)
    if effect is None or not (old.cpu_s and new.cpu_s):
        return result
    effect = Effect(effect.size + work.jumps.confirmed, effect.variance)
    half = math.exp(_adjustment(effect, math.log(new.cpu_s / old.cpu_s)) / 2)
    old_s, new_s = old.cpu_s / half, new.cpu_s * half
    return replace(
        result,
        baseline=replace(old, cpu_s=old_s),
        candidate=replace(new, cpu_s=new_s),
        cpu_change=replace(effect.time, ratio=new_s / old_s),
    )


def _is_mostly_drift(speed: Effect, lost: Effect, work: Work) -> bool:
    if speed.variance is None or lost.variance is None:
        return False
    scatter = variance_from_tasks(work.baseline) + variance_from_tasks(work.candidate)
    shrinking, total = scatter + lost.variance.value, speed.variance.value + lost.variance.value
    return shrinking < _DRIFT_LIMITED * total


def _is_mostly_rounding(effect: Effect, sides: tuple[Timings, Timings]) -> bool:
    rounding = sum(rounding_variance(side.elapsed) for side in sides)
    return effect.variance is not None and rounding > effect.variance.value / 2


def with_unseen_losses(
    unseen: list[float], result: Comparison, speedup: Change, followed: bool
) -> Comparison:
    """Give the verdict, with the interval widened to span the `unseen` losses to failures."""
    worst, best = max(0, *unseen), min(0, *unseen)
    spanning = Change(
        speedup.ratio,
        speedup.low and speedup.low * math.exp(-worst),
        speedup.high and speedup.high * math.exp(-best),
    )
    on_record, with_unseen = (
        verdict_of(each, result.margin, followed) for each in (speedup, spanning)
    )
    if with_unseen == "unsure" != on_record and worst - best > result.margin:
        confounders = [*result.confounded_with, Confounder.UNSEEN_FAILURES]
        result = replace(result, confounded_with=confounders)
    return with_verdict(result, spanning, followed)
