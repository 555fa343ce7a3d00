"""Compare each of the user's cards with its wingmen's, on the workunits that both ran.

Nothing shows how many tasks a wingman ran at a time, so these comparisons are of run times.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...data.factors import Factor
from ..cohorts.cohort import Cohort, facts_of, grouped, timed, timings_of
from ..cohorts.latest import at_current_speed
from ..cohorts.side import side_of
from ..compare.paired import paired_effect, run_times
from ..compare.results import Comparison, Question
from ..stats.change import Effect, verdict_of
from ..stats.thresholds import MIN_TASKS_TO_RANK
from ..timeline.results import Blame
from .shares import attribute
from .tasks import Wingmen


def against_wingmen(wingmen: Wingmen, question: Question) -> Iterator[Comparison]:
    """Yield a comparison for each of the user's cards and apps, and each model of its wingmen."""
    on_cards = [cohort for cohort in wingmen.own if cohort.setup.resource != "cpu"]
    cards = grouped(on_cards, lambda c: (c.setup.project, c.setup.app, c.setup.host, c.setup.gpu))
    for (project, app, *_), cohorts in sorted(cards.items(), key=lambda item: repr(item[0])):
        own = _at_latest_settings(cohorts)
        if not question.all_tasks:
            own = _since_its_last_change(own, wingmen)
        others = _on_workunits_of(own, wingmen.of_app(project, app))
        models = grouped([each for each in others if each.setup.gpu], lambda c: str(c.setup.gpu))
        found = (_compared(own, model, models[model], question.margin) for model in sorted(models))
        yield from sorted(found, key=lambda each: -(each.speedup or 0))


def _at_latest_settings(cohorts: list[Cohort]) -> list[Cohort]:
    """The tasks of the latest version and concurrency that has enough, since each moves times."""
    settings = grouped(cohorts, lambda each: (each.setup.version, each.setup.concurrency)).values()
    enough = min(MIN_TASKS_TO_RANK, max(map(timed, settings)))
    usable = (each for each in settings if timed(each) >= enough)
    return max(usable, key=lambda each: float(timings_of(each).at[-1]))


def _since_its_last_change(cohorts: list[Cohort], wingmen: Wingmen) -> list[Cohort]:
    """The tasks at today's speed, or all of them if only the work has changed."""
    current = [each for each in at_current_speed(cohorts) if len(each.timings)]
    everything, latest = timings_of(cohorts), timings_of(current)
    earlier = everything.elapsed[everything.at < latest.at[0]]
    if not len(earlier):
        return current
    size = float(np.log(latest.elapsed).mean() - np.log(earlier).mean())
    found = attribute(wingmen, cohorts, (0, float(latest.at[0]), np.inf), size)
    return cohorts if found and found.blame is Blame.WORK else current


def _on_workunits_of(cohorts: list[Cohort], others: list[Cohort]) -> list[Cohort]:
    """`others`, with only their tasks of these cohorts' workunits."""
    wanted = set(timings_of(cohorts).workunit.tolist())
    kept = (
        replace(each, timings=each.timings[np.array([unit in wanted for unit in units])])
        for each in others
        if not wanted.isdisjoint(units := each.timings.workunit.tolist())
    )
    return list(kept)


def _compared(own: list[Cohort], model: str, theirs: list[Cohort], margin: float) -> Comparison:
    own = _on_workunits_of(theirs, own)
    mine, others = timings_of(own), timings_of(theirs)
    paired = paired_effect(own, theirs, run_times)
    # A workunit or two give a figure, but no interval.
    plain = Effect(float(np.log(others.elapsed).mean() - np.log(mine.elapsed).mean()), None)
    effect = paired.effect if paired else plain
    setup, speedup = facts_of([own]), effect.speedup
    sides = side_of(setup["gpu"] or "your card", own), side_of(model, theirs)
    old, new = (replace(each, tasks_per_day=None, credit_per_day=None) for each in sides)
    return Comparison(
        setup=setup,
        factor=Factor.GPU,
        baseline=old,
        candidate=new,
        speedup=speedup.ratio,
        low=speedup.low,
        high=speedup.high,
        verdict=verdict_of(speedup, margin),
        elapsed_change=effect.time,
        margin=margin,
        variance=effect.variance,
        levels=(setup["gpu"], model),
        shared=True,
        paired_workunits=len(np.unique(mine.workunit)),
        of_run_time=True,
        of_wingmen=True,
    )


def hosts_without_a_card(wingmen: Wingmen) -> int:
    """How many wingmen ran GPU tasks on a card that is unknown."""
    setups = (each.setup for each in wingmen.others)
    return len(
        {each.host for each in setups if not each.gpu and each.resource not in (None, "cpu")}
    )
