"""Revise the changes that `timeline` and `status` found, by what wingmen did on the same work."""

import math
from dataclasses import replace

from ...data.factors import Factor
from ...data.times import DAY
from ..cohorts.cohort import Cohort
from ..status.results import CardCheck, FarmCheck, Slowness
from ..timeline.results import Blame, Cause, Drift, Step, Timeline, Track
from .shares import attribute
from .tasks import Wingmen

# A slow card is compared with its wingmen over this long before, as `status` does with itself.
_USUAL_S = 42 * DAY


def in_timeline(timeline: Timeline, wingmen: Wingmen) -> Timeline:
    """The timeline, with each step and drift attributed where the wingmen allow it."""
    if not wingmen.own:
        return timeline
    return Timeline.of([_track(track, wingmen) for track in timeline.tracks])


def _of_card(wingmen: Wingmen, **facts: object) -> list[Cohort]:
    """The user's cohorts that contradict none of these facts of a setup."""
    known = {name: value for name, value in facts.items() if value is not None}
    return [
        cohort
        for cohort in wingmen.own
        if all(getattr(cohort.setup, name) in (value, None) for name, value in known.items())
    ]


def _track(track: Track, wingmen: Wingmen) -> Track:
    facts = {name: track.setup[name] for name in ("host", "project", "app", "resource", "gpu")}
    own = _of_card(wingmen, **facts)
    return replace(
        track,
        steps=[_step(step, own, wingmen) for step in track.steps],
        drifts=[_drift(drift, own, wingmen) for drift in track.drifts],
    )


def _step(step: Step, own: list[Cohort], wingmen: Wingmen) -> Step:
    if Factor.CONCURRENCY in step.coincided:  # run times change with that, whatever the speed
        return step
    span = step.period[0], step.at.timestamp(), step.period[1]
    found = attribute(wingmen, own, span, -math.log(step.speedup))
    if found is None:
        return step
    factors = [each for each in step.coincided if each not in set(Cause)]
    if found.blame is Blame.WORK:
        step = replace(step, coincided=[*factors, Cause.WORK], low=None, high=None)
    elif step.is_of_speed or step.work_is_a_guess:
        step = replace(step, coincided=factors)
    else:
        return step
    return replace(step, wingmen=found, sizes_are_unknown=False)


def _drift(drift: Drift, own: list[Cohort], wingmen: Wingmen) -> Drift:
    first, last = drift.since.timestamp(), drift.until.timestamp()
    span = first, (first + last) / 2, last
    return replace(drift, wingmen=attribute(wingmen, own, span, -math.log(drift.speedup)))


def in_status(farm: FarmCheck, wingmen: Wingmen) -> FarmCheck:
    """The farm, in which a card is not slow if its wingmen slowed down with it."""
    cards = [_card(card, wingmen, farm.at) for card in farm.cards]
    return replace(farm, cards=sorted(cards, key=lambda card: not card.troubles))


def _card(checked: CardCheck, wingmen: Wingmen, at: float) -> CardCheck:
    slow = next((each for each in checked.troubles if isinstance(each, Slowness)), None)
    if slow is None or slow.at_a_time:
        return checked
    card = checked.card
    own = _of_card(wingmen, host=card.host, resource=card.resource, gpu=card.gpu, app=slow.app)
    if card.has_twin:
        own = [replace(c, timings=c.timings[c.timings.device == card.gpu_index]) for c in own]
    span = slow.since - _USUAL_S, math.floor(slow.since), at
    found = attribute(wingmen, _at_todays_settings(own), span, -math.log(slow.speed))
    if found is None:
        return checked
    revised = replace(slow, wingmen=found)
    if found.blame is Blame.WORK:
        others = [each for each in checked.troubles if each is not slow]
        return replace(checked, troubles=others, speed=None, longer_work=revised)
    return replace(checked, troubles=[revised if x is slow else x for x in checked.troubles])


def _at_todays_settings(cohorts: list[Cohort]) -> list[Cohort]:
    """Each app's tasks at its latest version and concurrency, on which `status` judged the card."""
    in_time = sorted((c for c in cohorts if len(c.timings)), key=lambda c: c.timings.at[-1])
    latest = {each.setup.app: (each.setup.version, each.setup.concurrency) for each in in_time}
    return [c for c in in_time if (c.setup.version, c.setup.concurrency) == latest[c.setup.app]]
