"""The results of `costs` and `projects`. None means unknown. `render` writes the sentences."""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ...util.result import ChartResult


class EnergySource(StrEnum):
    """Where a figure for power came from."""

    MEASURED = "measured"  # by the card's sensors, or as a file states it
    NOTE = "note"
    WALL = "wall"  # the card's part of the whole computer's noted draw


class CreditSource(StrEnum):
    """Where a figure for credit came from."""

    SITE = "site"  # each task's, from the project's site or a sheet
    CLIENT = "client"  # each day's, from the client's statistics


@dataclass(frozen=True, kw_only=True)
class CardCost:
    """One card that runs one app round the clock, at the setup that it had last."""

    host: str
    gpu: str | None
    project: str
    app: str
    credit_per_day: float | None  # valid credit
    credit_per_kwh: float | None = None
    cost_per_day: float | None = None
    kwh_per_day: float | None = None
    watts: float | None  # the card's own mean draw
    wall_watts: float | None = None  # where it is known, the figures for energy are from this
    energy_source: EnergySource | None
    tasks_per_day: float | None  # good ones
    tasks_per_kwh: float | None = None
    finished_per_day: float | None = None  # really, in a calendar day of its host's period
    time_share: float | None = None  # of the card's time in that period, on this app
    card: str  # its name in a table: 'RTX 3080 at 220 W', 'CPU'
    is_on_cpu: bool
    work_per: str  # card, host or running task: what a day's work is counted for
    tasks: int  # those that were timed
    invalid_rate: float | None
    credit_source: CreditSource | None
    credit_is_earlier: bool  # none is granted at this setup yet, so it is that of an earlier one
    rate_changed_at: datetime.datetime | None  # that of invalid results. Only later tasks count
    stepped_at: datetime.datetime | None  # the same, for run times, credit or errors
    changed_gradually: bool = False  # speed has moved since `stepped_at`; the latest tasks count
    last_seen: datetime.datetime | None
    is_recent: bool
    is_shared: bool
    setup: dict[str, Any]


@dataclass(frozen=True)
class Day:
    """What a host finished on one date."""

    date: datetime.date
    tasks: int
    credit: float | None
    hours: float  # run times, summed over those tasks and the failed ones


@dataclass(frozen=True, kw_only=True)
class HostOutput:
    """What a host really did, in the whole calendar days from `since` to `until`, both included."""

    host: str
    since: datetime.date
    until: datetime.date
    hours_per_day: float  # run times, summed over tasks
    tasks_per_day: float
    credit_per_day: float | None
    idle_share: float | None  # of its cards' time, or of the CPU's if no card worked
    could_hours_per_day: float | None  # these three: on the same mix of apps, if never idle
    could_tasks_per_day: float | None
    could_credit_per_day: float | None
    kwh_per_day: float | None  # these two include the next two
    cost_per_day: float | None
    idle_kwh_per_day: float | None
    idle_cost_per_day: float | None
    idle_energy_source: EnergySource | None
    lacks_some_credit: bool  # these two: the figure leaves out an app for which it is unknown
    lacks_some_energy: bool
    is_logged: bool  # a job log, which holds every success, is behind it
    is_current: bool  # it has not fallen silent while other hosts work on
    days: list[Day]


@dataclass(frozen=True)
class SilentHost:
    """A host that has finished no task for longer than its schedule explains."""

    host: str
    since: datetime.datetime


@dataclass(frozen=True)
class Lead:
    """One app does `ratio` times as well as the next best."""

    app: str
    over: str
    ratio: float


@dataclass(frozen=True, kw_only=True)
class Suit:
    """A card's best app, by credit, by credit per kWh, and against other cards."""

    host: str
    card: str
    project: str | None  # None where projects are set against each other
    most_credit: Lead | None
    most_per_kwh: Lead | None
    strongest: Lead | None  # in work, against the other models that ran both. It needs no credit
    same_limit: bool  # its apps ran at one power limit, as far as is known
    message: str = ""


@dataclass(frozen=True, kw_only=True)
class Costs(ChartResult[CardCost]):
    """The result of `costs`."""

    headline: str = ""
    price: float | None  # of a kWh
    currency: str  # as the user wrote it, if they did
    cards: list[CardCost]
    hosts: list[HostOutput]
    suits: list[Suit]
    silent: list[SilentHost] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def _items(self) -> list[CardCost]:
        return self.cards


@dataclass(frozen=True, kw_only=True)
class ProjectTotal:
    """One project on one host. Figures for a day are None until a whole day is on record."""

    host: str
    project: str
    hours_per_day: float | None = None  # run times, summed over tasks
    credit_per_day: float | None = None
    cost_per_day: float | None = None
    kwh_per_day: float | None = None
    hours: float | None = None  # in the whole period
    since: datetime.date | None = None
    until: datetime.date | None = None
    credit_source: CreditSource | None = None
    credit_days: int = 0  # for how many days of the period the credit is on record
    lacks_some_credit: bool = False  # these two: the figure leaves out work for which it is unknown
    lacks_some_energy: bool = False
    is_current: bool = True  # its host has not fallen silent while others work on


@dataclass(frozen=True, kw_only=True)
class ProjectSum:
    """One project, over the hosts that are at work."""

    project: str
    hours_per_day: float | None
    credit_per_day: float | None
    cost_per_day: float | None
    kwh_per_day: float | None
    hours: float | None
    hosts: int
    lacks_some_credit: bool
    lacks_some_energy: bool


@dataclass(frozen=True, kw_only=True)
class AppTotal:
    """One app of a project on one host, on all its cards or on its CPU."""

    host: str
    project: str
    app: str
    app_title: str | None
    hours_per_day: float | None
    credit_per_day: float | None
    cost_per_day: float | None
    kwh_per_day: float | None
    hours: float
    tasks: int  # good ones, in the whole period
    failed: int | None  # None where no source would show any
    elapsed_s: float | None  # a good task's mean
    since: datetime.date | None
    until: datetime.date | None


@dataclass(frozen=True)
class ProjectDay:
    """One project on one date, over all hosts."""

    date: datetime.date
    project: str
    hours: float | None
    credit: float | None


@dataclass(frozen=True, kw_only=True)
class Trend:
    """Daily means of the last `days`, and of as many before, for what is known throughout."""

    days: int
    hours: float | None
    hours_before: float | None
    credit: float | None
    credit_before: float | None


@dataclass(frozen=True, kw_only=True)
class Projects(ChartResult[ProjectTotal]):
    """The result of `projects`."""

    headline: str = ""
    price: float | None
    currency: str
    totals: list[ProjectTotal]
    projects: list[ProjectSum]
    apps: list[AppTotal]
    days: list[ProjectDay]
    trend: Trend | None
    idle_cost_per_day: float | None  # no project's. With the rows' costs, it gives that of `costs`
    silent: list[SilentHost]
    notes: list[str] = field(default_factory=list)

    def _items(self) -> list[ProjectTotal]:
        return self.totals
