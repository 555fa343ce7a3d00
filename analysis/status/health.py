"""Decide the state of every card: silent, failing, invalid, slow or ok."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...data.times import DAY, HOUR
from ...util import memo
from ...util.arrays import known_values
from ..cohorts.timings import TaskOutcome
from .cards import CardTasks, cards_of
from .concurrency import drop_in_concurrency
from .losses import errors_of, invalid_of, losses_in
from .records import HostRecord, StatusRecords, TaskColumns
from .results import (
    CardCheck,
    FarmCheck,
    Health,
    Losses,
    RetiredCard,
    Silence,
    SilenceReason,
    SlowerApp,
    Slowness,
    Trouble,
    state_of,
)
from .schedule import WorkSchedule, last_day_and_usual
from .silence import retirement, silence_of
from .speed import Speed

# An app is still in use if it has one of the card's last this many tasks, or one in its last hours.
_CURRENT_TASKS, _CURRENT_S = 30, DAY / 2

# A sign that a client runs, or does not answer, counts as current for this long.
_FRESH_S = 2 * DAY


@dataclass(frozen=True)
class _Times:
    at: float
    last_news: float  # of the whole farm
    last_chosen: float  # of the chosen tasks


def check_farm(
    records: StatusRecords, at: float, imported_at: Mapping[str, float], is_now: bool
) -> FarmCheck:
    """Check every card at the time `at`. `imported_at` is when each host's files were read."""
    last_chosen = max((float(host.tasks.at[-1]) for host in records.hosts), default=at)
    times = _Times(at, records.last_news or at, last_chosen)
    results = [
        each
        for host in records.hosts
        for each in _HostCheck(host, times, imported_at.get(host.name)).results()
    ]
    checked = [each for each in results if isinstance(each, CardCheck)]
    retired = [each for each in results if isinstance(each, RetiredCard)]
    if is_now:
        checked = list(map(_stale_silence_last, checked))
    checked.sort(key=_worst_first)
    is_out_of_date = _is_out_of_date(checked, at)
    return FarmCheck(at, checked, retired, records.last_news, is_out_of_date, records.app_titles)


def _is_out_of_date(cards: list[CardCheck], at: float) -> bool:
    """Whether the data is too old to say anything of any card's present state."""
    silences = [card.silence for card in cards if card.silence]
    has_news = any(
        each.why is SilenceReason.STOPPED and (each.known_at or 0) > at - _FRESH_S
        for each in silences
    )
    is_quiet = all(card.silence or card.is_resting for card in cards)
    return is_quiet and not has_news and any(not each.others_are_active for each in silences)


class _HostCheck:
    """Checks the cards of one host."""

    def __init__(self, host: HostRecord, times: _Times, imported_at: float | None) -> None:
        self._host, self._times, self._imported_at = host, times, imported_at
        self._at = times.at
        self._cards = list(cards_of(host))

    def results(self) -> Iterator[CardCheck | RetiredCard]:
        """Yield a result for each card, and for combined cards with losses not yet reported."""
        single = [self._check_card(card) for card in self._cards if not card.is_combined]
        yield from single
        reported = {
            state_of(trouble)
            for each in single
            if isinstance(each, CardCheck) and each.card.resource != "cpu"
            for trouble in each.troubles
        }
        for card in self._cards:
            if card.is_combined:
                losses = _losses(card.tasks, self._host.apps)
                unreported = [each for each in losses if each.state not in reported]
                if unreported:
                    yield self._checked(card, list(unreported), speed=None)

    def _check_card(self, card: CardTasks) -> CardCheck | RetiredCard:
        paused_at = self._host.signs.paused_at if card.identity.resource != "cpu" else None
        schedule = WorkSchedule(card.tasks.timings, paused_at or ())
        troubles: list[Trouble] = []
        is_overdue = self._at > schedule.due_at
        if gone := retirement(card, self._cards, self._host, self._times.last_chosen, is_overdue):
            return gone
        if is_overdue:
            troubles.append(
                silence_of(card, schedule, self._host, self._times.last_news, self._imported_at)
            )
        found, speed, slower_app = memo.call(card.identity, _from_its_tasks, card, self._host.apps)
        return replace(self._checked(card, troubles + found, speed), slower_app=slower_app)

    def _checked(self, card: CardTasks, troubles: list[Trouble], speed: float | None) -> CardCheck:
        tasks = card.tasks
        succeeded = ~tasks.timings.has_outcome(TaskOutcome.FAILED)
        ends, hours = tasks.at[succeeded], tasks.timings.elapsed[succeeded] / HOUR
        last_day, usual = last_day_and_usual(ends, self._at)
        in_hours: tuple[float | None, float | None] = None, None
        if len(timed := known_values(hours)):
            in_hours = last_day_and_usual(ends, self._at, np.nan_to_num(hours, nan=timed.mean()))
        return CardCheck(
            card.identity,
            last_seen=float(tasks.at[-1]),
            troubles=troubles,
            is_resting=not troubles and tasks.at[-1] < self._at - DAY,
            tasks_last_day=int(last_day),
            tasks_usual_day=usual,
            hours_last_day=in_hours[0],
            hours_usual_day=in_hours[1],
            speed=speed,
            errors=errors_of(tasks).lost_since(self._at - DAY),
            invalid=invalid_of(tasks).lost_since(self._at - DAY),
        )


def _with_its_cause(losses: Losses, tasks: TaskColumns) -> Losses:
    """Add whether the losses began with a new version of the app, or were missed deadlines."""
    lost = tasks.timings.has_outcome(
        TaskOutcome.FAILED if losses.state is Health.FAILING else TaskOutcome.INVALID
    )
    own = tasks[tasks.app == tasks.app[lost][-1]]
    place = int(np.searchsorted(own.at, losses.since))
    are_late = tasks.late[lost & (tasks.at >= losses.since)] == 1
    return replace(
        losses, new_version=own.has_changed(own.version, place), were_late=are_late.mean() > 1 / 2
    )


def _from_its_tasks(
    card: CardTasks, apps: list[str]
) -> tuple[list[Trouble], float | None, SlowerApp | None]:
    """A card's troubles, speed and slower app, none of which depends on the time of asking."""
    troubles: list[Trouble] = [*_losses(card.tasks, apps)]
    speed = Speed(card.tasks, apps, _current_apps(card.tasks))
    if slowness := speed.slowness() or drop_in_concurrency(card):
        troubles.append(slowness)
    return troubles, slowness.speed if slowness else speed.lately(), speed.slower_app()


def _losses(tasks: TaskColumns, apps: list[str]) -> list[Losses]:
    found = [
        losses_in(outcomes, apps, _current_apps(tasks))
        for outcomes in (errors_of(tasks), invalid_of(tasks))
    ]
    found_with_cause = [_with_its_cause(each, tasks) for each in found if each]
    return sorted(found_with_cause, key=lambda each: -each.lost / each.tasks)


def _current_apps(tasks: TaskColumns) -> list[int]:
    first = min(len(tasks) - _CURRENT_TASKS, np.searchsorted(tasks.at, tasks.at[-1] - _CURRENT_S))
    return [int(app) for app in np.unique(tasks.app[max(0, first) :])]


def _is_stale_data(card: CardCheck) -> bool:
    return bool(card.silence and card.silence.is_stale_data)


def _stale_silence_last(card: CardCheck) -> CardCheck:
    """Put silence last where the files are merely old: what they last showed matters more."""
    silence = card.silence
    if silence and (_is_stale_data(card) or silence.why is SilenceReason.NOT_IMPORTED):
        return replace(card, troubles=[*card.troubles[1:], silence])
    return card


def _worst_first(card: CardCheck) -> tuple[object, ...]:
    rank, size = float(list(Health).index(card.state)), 0.0
    match card.troubles[:1]:
        case [Silence() as silence]:
            size = -silence.since
            if _is_stale_data(card):
                rank = list(Health).index(Health.OK) - 0.5
        case [Losses() as losses]:
            size = losses.lost / losses.tasks
        case [Slowness() as slowness]:
            size = 1 - slowness.speed
    own = card.card
    return rank, -size, own.host, own.resource == "cpu", own.gpu or "", own.gpu_index or 0
