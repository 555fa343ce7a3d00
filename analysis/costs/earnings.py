"""Compute one card's credit and power draw on one app, at its latest setup, as `summary` does."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from ...data.times import DAY
from ..cohorts.cohort import Cohort, facts_of, timings_of
from ..cohorts.latest import last_ended
from ..cohorts.side import Side, mean_of, side_of
from ..cohorts.timings import Timings
from ..stats.thresholds import MARGIN
from . import changes, validation
from .card_apps import CardApp, all_tasks
from .project_work import ProjectWork
from .results import CardCost, CreditSource, EnergySource
from .work_done import USUAL_DAYS

# Projects change their work and its pay every few months, so older tasks say little of today.
RECENT_S = 90 * DAY
# The mean of this many tasks is good to a per cent or two.
_LEAST_TASKS_LATELY = 30
# Tasks whose operation counts are nearer than this are taken to earn the same.
_SAME_SIZE = 0.1


def earnings_of(card_app: CardApp, host_last: float, is_shared: bool) -> CardCost:
    """Return a card's row, without the figures that depend on its host or on the price."""
    recent = all_tasks(_since(card_app.today, last_ended(card_app.today) - RECENT_S))
    changed_at = changes.change_in_invalid_rate(recent)
    level = changes.latest_change(recent.between(changed_at or 0, math.inf))
    today, side = _current_tasks(_since(card_app.today, level.since if level else changed_at or 0))
    setup = card_app.setup

    all_were_lost = side.bad and side.ended == side.bad
    credit = 0 if all_were_lost else side.credit_per_day
    earlier_credit = _credit_from_earlier_setup(card_app, side) if credit is None else None
    # Failures have no energy on record, but the card draws what it did before them.
    metered = (card_app.today, side_of("", card_app.today)) if all_were_lost else (today, side)
    watts, source = _draw(card_app, *metered)
    limit = card_app.power_limit
    return CardCost(
        host=setup.host,
        gpu=card_app.gpu,
        project=setup.project,
        app=setup.app,
        credit_per_day=earlier_credit or credit,
        watts=watts,
        energy_source=source,
        tasks_per_day=0 if all_were_lost else side.tasks_per_day,
        card=f"{card_app.card} at {limit}" if limit and limit != card_app.slot else card_app.card,
        is_on_cpu=card_app.is_on_cpu,
        work_per=side.work_per,
        tasks=side.n,
        invalid_rate=side.invalid_rate,
        credit_source=CreditSource.SITE if earlier_credit or credit else None,
        credit_is_earlier=earlier_credit is not None,
        rate_changed_at=None if level else _moment(changed_at),
        stepped_at=_moment(level.changed_at if level else None),
        changed_gradually=bool(level and level.is_gradual),
        last_seen=_moment(card_app.last),
        is_recent=not card_app.last or card_app.last >= host_last - RECENT_S,
        is_shared=is_shared,
        setup=facts_of([today]),
    )


def with_credit_from_client(row: CardCost, card_app: CardApp, project: ProjectWork) -> CardCost:
    """Fill in a row's unknown credit from the client's, if its app did all the project's work."""
    own = [each for each in project.work if each.card_app is card_app and each.good_by_day.any()]
    if row.credit_per_day is not None or not row.tasks_per_day or not own:
        return row
    since = row.stepped_at.timestamp() if row.stepped_at else 0
    credit = project.credit_of_a_task(since)
    paid_for = Timings.joined([each.tasks for each in project.work]).between(since, math.inf)
    today = timings_of(card_app.today).between(since, math.inf)
    if not credit or not _are_of_one_size(paid_for, today):
        return row
    return replace(
        row, credit_per_day=row.tasks_per_day * credit, credit_source=CreditSource.CLIENT
    )


def _current_tasks(today: list[Cohort]) -> tuple[list[Cohort], Side]:
    """Return all the setup's tasks, or only the last weeks' if their figures differ."""
    whole = side_of("", today)
    if whole.n <= _LEAST_TASKS_LATELY:
        return today, whole
    since = min(last_ended(today) - USUAL_DAYS * DAY, whole.timings.at[-_LEAST_TASKS_LATELY])
    if (lately := _since(today, since)) is today:
        return today, whole
    now = side_of("", lately)
    figures = ((side.tasks_per_day, side.credit_per_day, side.watts) for side in (whole, now))
    pairs = zip(*figures, strict=True)
    has_moved = any(abs(new / old - 1) > MARGIN for old, new in pairs if old and new)
    return (lately, now) if has_moved else (today, whole)


def _since(cohorts: list[Cohort], since: float) -> list[Cohort]:
    """Keep the tasks since a time. Undated tasks are kept if no dated one is dropped."""
    if not any(0 < cohort.first < since for cohort in cohorts):
        return cohorts
    return [cohort.between(since, math.inf) for cohort in cohorts]


def _credit_from_earlier_setup(card_app: CardApp, side: Side) -> float | None:
    """Estimate credit a day from an earlier setup's like tasks, since credit lags by days."""
    paid = [cohort for cohort in card_app.cohorts if validation.credit_of_a_task(cohort.timings)]
    if not paid or not side.tasks_per_day:
        return None
    latest = max(paid, key=lambda cohort: cohort.last)
    then = all_tasks([latest])
    if latest.last < card_app.last - RECENT_S or not _are_of_one_size(then, side.timings):
        return None
    kept = 1 - validation.invalid_rate(then) if side.invalid_rate is None else 1
    return side.tasks_per_day * kept * (validation.credit_of_a_task(then) or 0)


def _are_of_one_size(then: Timings, now: Timings) -> bool:
    sizes = (mean_of(then.size), mean_of(now.size)), (mean_of(then.bundle), mean_of(now.bundle))
    return all(abs(new / old - 1) < _SAME_SIZE for old, new in sizes if old and new)


def _draw(
    card_app: CardApp, today: list[Cohort], side: Side
) -> tuple[float | None, EnergySource | None]:
    if side.watts:
        with_energy = [cohort for cohort in today if mean_of(cohort.timings.energy)]
        is_noted = all(cohort.energy_noted for cohort in with_energy)
        return side.watts, EnergySource.NOTE if is_noted else EnergySource.MEASURED
    # With unknown concurrency no task has a share of the watts, but the card still draws them.
    watts = card_app.noted_watts("watts")
    return watts, EnergySource.NOTE if watts else None


def _moment(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(int(seconds), UTC) if seconds else None
