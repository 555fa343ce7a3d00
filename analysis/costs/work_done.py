"""Count the work done on each calendar day, and the share of the cards' time that it took."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

import numpy as np

from ...data.times import DAY
from ...util.arrays import Floats, known_values
from ..cohorts.cohort import timings_of
from ..cohorts.selection import Selection
from ..cohorts.side import mean_of
from ..cohorts.timings import TaskOutcome, Timings
from . import validation
from .card_apps import CardApp, all_tasks

# Whole weeks, so that a computer that runs only at weekends is counted fairly.
USUAL_DAYS = 28

# Tasks that began before the period can make one card seem this much busier than it can be.
_MOST_SPILLOVER = 0.2


@dataclass(frozen=True)
class DayRange:
    """Consecutive whole days."""

    dates: list[date]
    midnights: Floats  # before each date, and after the last

    @property
    def seconds(self) -> float:
        """Its length."""
        return float(self.midnights[-1] - self.midnights[0])


def day_range(first: float, last: float, asked: Selection, zone: tzinfo | None) -> DayRange | None:
    """Return the whole days between a host's first and last task, or None if there are none.

    The first and last day are incomplete, unless the user's own dates cut the record there.
    """
    start, end = _date(first, zone) + timedelta(days=1), _date(last, zone)
    if asked.since is None:
        start = max(start, end - timedelta(days=USUAL_DAYS))
    elif asked.since > first - DAY:
        start = _date(asked.since - 1, zone) + timedelta(days=1)
    if asked.until is not None and (asked.until < last + DAY or _are_both_past(asked)):
        end = _date(asked.until, zone)
        start = start if asked.since else max(start, end - timedelta(days=USUAL_DAYS))
    if end <= start:
        return None
    dates = [start + timedelta(days=number) for number in range((end - start).days + 1)]
    midnights = [datetime.combine(each, time(), zone).timestamp() for each in dates]
    return DayRange(dates[:-1], np.array(midnights))


def _are_both_past(asked: Selection) -> bool:
    """Whether the user gave two past dates. Days after the host fell silent then count too."""
    return bool(asked.since and asked.until and asked.until <= datetime.now().timestamp())


def _date(moment: float, zone: tzinfo | None) -> date:
    return datetime.fromtimestamp(moment, zone).date()


@dataclass(frozen=True, eq=False)
class WorkDone:
    """One card's tasks of one app within a range of days."""

    card_app: CardApp
    tasks: Timings
    good_by_day: Floats
    seconds_by_day: Floats
    credit_by_day: Floats | None
    seconds: Floats  # each task's run time
    shares: Floats | None  # of a card, that each task held

    @property
    def card_seconds(self) -> float | None:
        """The time for which they held a whole card, or None if the concurrency is unknown."""
        return None if self.shares is None else float((self.seconds * self.shares).sum())


def work_done(card_app: CardApp, period: DayRange) -> WorkDone:
    """Count a card's tasks and credit on one app, day by day."""
    cohorts = [cohort.between(*period.midnights[[0, -1]]) for cohort in card_app.cohorts]
    tasks, today = all_tasks(cohorts), timings_of(card_app.today)
    day = np.searchsorted(period.midnights, tasks.at, "right") - 1

    def by_day(amounts: Floats) -> Floats:
        return np.asarray(np.bincount(day, amounts, len(period.dates)), dtype=float)

    usual_credit = validation.credit_of_a_task(tasks) or validation.credit_of_a_task(today)
    credit = by_day(validation.expected_credit(tasks, usual_credit)) if usual_credit else None
    is_good = validation.are_good(tasks)
    # A result that came to its end took about the usual time, whether or not that is on record.
    ran_whole = is_good | tasks.has_outcome(TaskOutcome.INVALID)
    seconds = np.where(tasks.elapsed > 0, tasks.elapsed, ran_whole * (mean_of(today.elapsed) or 0))
    usual_at_a_time = mean_of(tasks.concurrency) or mean_of(today.concurrency)
    shares = None
    if usual_at_a_time:
        shares = 1 / np.where(tasks.concurrency > 0, tasks.concurrency, usual_at_a_time)
    good = by_day(is_good.astype(float))
    return WorkDone(card_app, tasks, good, by_day(seconds), credit, seconds, shares)


def count_cards(work: list[WorkDone], period: DayRange) -> int:
    """Estimate how many cards did this work, since lists of hardware are often missing."""
    busy = sum(each.card_seconds or 0 for each in work) / period.seconds
    devices = {
        (each.card_app.setup.resource, number)
        for each in work
        for number in np.unique(known_values(each.tasks.device)).tolist()
    }
    return max(1, len(devices), math.ceil(busy - _MOST_SPILLOVER), _median_busy_cards(work))


def _median_busy_cards(work: list[WorkDone]) -> int:
    """Return the median number of cards busy at a task's midpoint. It needs exact end times."""
    runs = [
        (each.tasks.at - each.seconds, each.tasks.at, each.shares)
        for each in work
        if each.shares is not None
        and len(each.tasks)
        and all(cohort.exact for cohort in each.card_app.cohorts if len(cohort.timings))
    ]
    if not runs:
        return 0
    starts, ends, shares = map(np.concatenate, zip(*runs, strict=True))
    moments = np.concatenate([starts, ends])
    order = np.argsort(moments, kind="stable")
    load = np.cumsum(np.concatenate([shares, -shares])[order])
    at_middles = load[np.searchsorted(moments[order], (starts + ends) / 2, "right") - 1]
    return round(float(np.median(at_middles)))


def idle_share(work: list[WorkDone], period: DayRange) -> float | None:
    """Return the share of the cards' time that was idle, or None if concurrency is unknown."""
    seconds = [each.card_seconds for each in work if each.seconds.any()]
    if not seconds or None in seconds:
        return None
    busy = sum(filter(None, seconds)) / (count_cards(work, period) * period.seconds)
    return max(0, 1 - busy)
