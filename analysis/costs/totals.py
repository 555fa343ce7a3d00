"""Compute `costs`: a row for each card and app, and each host's real daily output."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property

import numpy as np

from ...data.factors import MEASUREMENTS
from ...data.times import DAY, HOUR
from ...util import memo
from ..cohorts.selected import Selected
from ..cohorts.selection import Connection, Selection
from ..status.schedule import WorkSchedule
from .best_apps import best_apps
from .card_apps import CardApp, all_tasks, card_apps_of
from .credit import ByDay, read_credit
from .earnings import earnings_of, with_credit_from_client
from .energy import (
    Rows,
    charged,
    drop_card_watts_from_cpu_apps,
    kwh_of,
    priced,
    with_wall_watts,
)
from .idle import QuietReadings, idle_energy, read_quiet
from .prices import Price
from .project_work import ProjectWork, by_project
from .results import Costs, CreditSource, Day, EnergySource, HostOutput, SilentHost
from .work_done import USUAL_DAYS, DayRange, WorkDone, count_cards, day_range, idle_share, work_done

# Files that all ended longer ago than this are an archive, whose silence is not reported.
_ARCHIVE_S = 30 * DAY

# Six of each weekday show a computer's weekly schedule.
_SCHEDULE_S = 42 * DAY

# Without a job log, a host's tasks are taken to be all on record if they leave less time idle.
_MOST_UNEXPLAINED = 0.1

# Wingmen and a server's hosts are marked as shared too, and count only when they are named.
_ANY_SHARED = "FROM hosts WHERE is_shared LIMIT 1"
_OWN_OR_IN_A_SHARED_FILE = (
    "SELECT DISTINCT host FROM tasks WHERE NOT is_shared OR time_source = 'shared'"
)


@dataclass(frozen=True)
class CostInputs:
    """All the tasks of the selected hosts, since a host that runs another app is not idle."""

    tasks: Selected
    asked: Selection
    chosen: set[tuple[str, str, str, str | None]] | None  # host, project, app and card; None is all
    credit: dict[str, dict[str, ByDay]]  # by host and project
    quiet: dict[str, list[QuietReadings]]

    @classmethod
    def read(cls, db: Connection, asked: Selection, tasks: Selected | None = None) -> "CostInputs":
        """Read the hosts' tasks. `tasks` are the selected ones, if they have been read already."""
        whole_hosts, chosen = Selection(asked.hosts, since=asked.since, until=asked.until), None
        if asked != whole_hosts:
            where, parameters = asked.where(db)
            query = f"SELECT DISTINCT host, project, app, gpu FROM tasks WHERE {where}"
            chosen, tasks = set(db.execute(query, parameters).fetchall()), None
            whole_hosts = replace(whole_hosts, hosts=sorted({host for host, *_ in chosen}))
        if asked.hosts is None and db.execute(_ANY_SHARED).fetchall():
            wanted = {host for (host,) in db.execute(_OWN_OR_IN_A_SHARED_FILE).fetchall()}
            wanted &= wanted if chosen is None else {host for host, *_ in chosen}
            whole_hosts, tasks = replace(whole_hosts, hosts=sorted(wanted)), None
        tasks = tasks or Selected.read(db, whole_hosts)
        in_time = sorted(tasks.loaded, key=lambda cohort: cohort.last)
        since = {
            cohort.setup.host: asked.since or cohort.last - (USUAL_DAYS + 2) * DAY
            for cohort in in_time
        }
        return cls(tasks, asked, chosen, read_credit(db, asked.hosts), read_quiet(db, since))

    def shows(self, card_app: CardApp) -> bool:
        """Whether the user's filters select this card and app."""
        setup = card_app.setup
        key = setup.host, setup.project, setup.app, card_app.gpu
        return self.chosen is None or key in self.chosen


@dataclass(frozen=True, eq=False)
class HostWork:
    """One host's cards and apps, and what they did in its period, if it has a whole day."""

    name: str
    card_apps: list[CardApp]
    inputs: CostInputs
    price: float | None
    last: float  # when its last task ended
    is_shared: bool
    period: DayRange | None = None
    is_current: bool = True
    silence: SilentHost | None = None

    @cached_property
    def every(self) -> list[WorkDone]:
        """Each card's work on each app in the period, even if it is none."""
        return [work_done(each, self.period) for each in self.card_apps] if self.period else []

    @cached_property
    def work(self) -> list[WorkDone]:
        """The cards and apps that had tasks in the period."""
        return [each for each in self.every if len(each.tasks)]

    @cached_property
    def projects(self) -> dict[str, ProjectWork]:
        """That work by project, with its credit."""
        recorded = self.inputs.credit.get(self.name, {})
        return by_project(self.work, recorded, self.period) if self.period else {}

    @cached_property
    def pools(self) -> list[tuple[list[WorkDone], float | None]]:
        """The work of its cards and then of its CPU, each with the idle share of their time."""
        on_cards = [each for each in self.work if not each.card_app.is_on_cpu]
        on_cpu = [each for each in self.work if each.card_app.is_on_cpu]
        period = self.period
        return [(pool, idle_share(pool, period)) for pool in (on_cards, on_cpu) if pool and period]

    @property
    def idle_share(self) -> float | None:
        """That of its cards' time, or of the CPU's if no card worked."""
        return self.pools[0][1] if self.pools else None

    @property
    def is_logged(self) -> bool:
        """Whether a job log, which holds every success, is behind its work."""
        return any(cohort.logged for each in self.work for cohort in each.card_app.cohorts)

    @cached_property
    def may_have_energy(self) -> bool:
        """False if no source gives any. `rows`, which is slow, then has no figure for it."""
        return any(
            (cohort.timings.energy > 0).any() or any(map(cohort.setup.level, MEASUREMENTS))
            for card_app in self.card_apps
            for cohort in card_app.cohorts
        )

    @cached_property
    def rows(self) -> Rows:
        """What each card earns and draws on each app."""
        rows = {
            each: memo.call(each.setup, earnings_of, each, self.last, self.is_shared)
            for each in self.card_apps
        }
        # The client's credit is for all tasks, so it would overpay those of a partial record.
        is_busy = self.idle_share is not None and self.idle_share < _MOST_UNEXPLAINED
        for card_app, row in rows.items() if self.is_logged or is_busy else ():
            if project := self.projects.get(row.project):
                rows[card_app] = with_credit_from_client(row, card_app, project)
        rows = with_wall_watts(drop_card_watts_from_cpu_apps(rows), self.work, self.period)
        rows = {card_app: priced(row, self.price) for card_app, row in rows.items()}
        if self.period and self.work:
            rows |= _with_real_output(rows, self.every, self.period)
        return rows

    def cost(self, kwh: float | None) -> float | None:
        """Return what some energy costs, if both it and the price are known."""
        return None if kwh is None or self.price is None else kwh * self.price

    @cached_property
    def idle_energy(self) -> tuple[float | None, EnergySource | None]:
        """The kWh a day that it drew while idle, and their source."""
        logs = self.inputs.quiet.get(self.name, [])
        if not self.period or not self.work or not (logs or self.may_have_energy):
            return None, None
        kwh, source = idle_energy(self.rows, logs, self.idle_share, self.period)
        return kwh and kwh / len(self.period.dates), source


def hosts_of(farm: CostInputs, price: Price, zone: tzinfo | None) -> Iterator[HostWork]:
    """Yield each host that has tasks, with its period."""
    by_host = defaultdict(list)
    for card_app in card_apps_of(farm.tasks):
        by_host[card_app.setup.host].append(card_app)
    shared = {host for host, facts in farm.tasks.hosts.items() if facts["is_shared"]}
    ends = {host: _first_and_last(card_apps) for host, card_apps in by_host.items()}
    farm_last = max((last for host, (_, last) in ends.items() if host not in shared), default=0)
    now = min(time.time(), farm.asked.until or math.inf)
    for name, card_apps in by_host.items():
        first, last = ends[name]
        host = HostWork(name, card_apps, farm, price.amount, last, name in shared)
        # A shared file blurs its times, and may hold any part of its host's work.
        if last and not host.is_shared:
            due_at = _due_at(card_apps, last)
            # While others work on, its silence is real. If none does, the files may only be old.
            is_current = due_at > min(farm_last, now)
            period = day_range(first, last if is_current else farm_last, farm.asked, zone)
            host = replace(host, period=period, is_current=is_current)
            if not is_current or due_at < now < last + _ARCHIVE_S:
                silence = SilentHost(name, datetime.fromtimestamp(int(last), UTC))
                host = replace(host, silence=silence)
        yield host


def compute_costs(farm: CostInputs, price: Price, zone: tzinfo | None) -> Costs:
    """Return the costs of every selected card, app and host."""
    rows: Rows = {}
    outputs, silent = [], []
    for host in hosts_of(farm, price, zone):
        rows |= host.rows
        silent += [host.silence] if host.silence else []
        if host.period and host.work:
            outputs.append(_host_output(host, host.period))
    in_order = sorted(rows, key=lambda card_app: _order(card_app, rows))
    shown = {card_app: rows[card_app] for card_app in in_order if farm.shows(card_app)}
    return Costs(
        price=price.amount,
        currency=price.currency,
        cards=list(shown.values()),
        hosts=outputs,
        suits=best_apps(shown),
        silent=silent,
    )


def _due_at(card_apps: list[CardApp], last: float) -> float:
    """Return when a host's next task was due, by the same schedule as in `status`."""
    since = max(1, last - _SCHEDULE_S)
    cohorts = [cohort for card_app in card_apps for cohort in card_app.cohorts]
    return WorkSchedule(all_tasks([each.between(since, math.inf) for each in cohorts])).due_at


def _first_and_last(card_apps: list[CardApp]) -> tuple[float, float]:
    """Return when a host's first and last task ended, failed or not; 0 if none has a date."""
    cohorts = [cohort for card_app in card_apps for cohort in card_app.cohorts]
    parts = [tasks for each in cohorts for tasks in (each.timings, each.untimed) if tasks.dated]
    ends = [float(at) for tasks in parts for at in tasks.at[tasks.at.searchsorted(1) :][[0, -1]]]
    return min(ends, default=0), max(ends, default=0)


def _with_real_output(rows: Rows, work: list[WorkDone], period: DayRange) -> Rows:
    """Add the tasks really finished and the share of time, per card where several are alike."""
    by_card = defaultdict(list)
    for each in work:
        is_per_card = rows[each.card_app].work_per == "card" and each.card_app.setup.resource
        by_card[each.card_app.card if is_per_card else None].append(each)
    found = {}
    for card, own in by_card.items():
        cards = count_cards(own, period) if card else 1
        for each in own:
            busy_s = each.card_seconds
            found[each.card_app] = replace(
                rows[each.card_app],
                finished_per_day=float(each.good_by_day.mean()) / cards,
                time_share=None if busy_s is None else min(1, busy_s / cards / period.seconds),
            )
    return found


def _order(card_app: CardApp, rows: Rows) -> tuple[object, ...]:
    """Sort key: the user's own first, by host and card, the CPU last, best paid app first."""
    row = rows[card_app]
    card = card_app.is_on_cpu, card_app.card
    return row.is_shared, row.host, not row.is_recent, card, -(row.credit_per_day or 0), row.app


def _host_output(host: HostWork, period: DayRange) -> HostOutput:
    """Return what a host finished in a calendar day, and what it could if never idle."""
    days = len(period.dates)

    def if_never_idle(amount: Callable[[WorkDone], float]) -> float | None:
        if any(idle is None for _, idle in host.pools):
            return None
        return sum(sum(map(amount, pool)) / (1 - (idle or 0)) for pool, idle in host.pools) / days

    tasks = np.sum([each.good_by_day for each in host.work], axis=0)
    hours = np.sum([each.seconds_by_day for each in host.work], axis=0) / HOUR
    projects = host.projects.values()
    paid = [each for each in projects if each.credit_per_day is not None]
    credit = np.sum([each.credit_by_day for each in paid] or [np.full(days, np.nan)], axis=0)
    unpaid = [each for each in projects if each.credit_per_day is None and each.source]
    busy_kwh, lacks_some_energy = kwh_of(charged(host.work, host.rows), host.rows)
    idle_kwh, idle_source = host.idle_energy
    kwh = idle_kwh if busy_kwh is None else busy_kwh / days + (idle_kwh or 0)
    return HostOutput(
        host=host.name,
        since=period.dates[0],
        until=period.dates[-1],
        hours_per_day=float(hours.mean()),
        tasks_per_day=float(tasks.mean()),
        credit_per_day=sum(each.credit_per_day or 0 for each in paid) if paid else None,
        idle_share=host.idle_share,
        could_hours_per_day=if_never_idle(lambda each: float(each.seconds.sum()) / HOUR),
        could_tasks_per_day=if_never_idle(lambda each: float(each.good_by_day.sum())),
        could_credit_per_day=_credit_if_never_idle(host, paid),
        kwh_per_day=kwh,
        cost_per_day=host.cost(kwh),
        idle_kwh_per_day=idle_kwh,
        idle_cost_per_day=host.cost(idle_kwh),
        idle_energy_source=idle_source,
        lacks_some_credit=bool(paid and (unpaid or any(each.lacks_credit for each in projects))),
        lacks_some_energy=lacks_some_energy or (busy_kwh is None and kwh is not None),
        is_logged=host.is_logged,
        is_current=host.is_current,
        days=[
            Day(date, int(count), None if math.isnan(granted) else granted, run)
            for date, count, granted, run in zip(
                period.dates, tasks, credit.tolist(), hours.tolist(), strict=True
            )
        ],
    )


def _credit_if_never_idle(host: HostWork, paid: list[ProjectWork]) -> float | None:
    """It is unknown if the client's credit is for both a card and the CPU, which idle unequally."""
    idle_of = {each: idle for pool, idle in host.pools for each in pool}
    parts = []
    for project in paid:
        if project.source is CreditSource.SITE:
            parts += [
                (float(each.credit_by_day.mean()), idle_of[each])
                for each in project.work
                if each.credit_by_day is not None
            ]
        else:
            shares = {idle_of[each] for each in project.work} or {0}
            parts.append((project.credit_per_day or 0, shares.pop() if len(shares) == 1 else None))
    if not parts or any(idle is None for _, idle in parts):
        return None
    return sum(credit / (1 - (idle or 0)) for credit, idle in parts)
