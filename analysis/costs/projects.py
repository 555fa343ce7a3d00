"""Compute `projects`: hours, credit and cost by project and app, from the same work as `costs`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta, tzinfo

import numpy as np

from ...data.times import HOUR
from ..cohorts.selection import Selection
from ..cohorts.side import mean_of
from ..cohorts.timings import TaskOutcome
from . import validation
from .credit import ByDay
from .energy import charged, kwh_of
from .prices import Price
from .project_work import ProjectWork, by_project
from .results import AppTotal, CreditSource, ProjectDay, Projects, ProjectSum, ProjectTotal, Trend
from .totals import CostInputs, HostWork, hosts_of
from .work_done import USUAL_DAYS, DayRange, WorkDone, work_done

# A whole week, so that weekends weigh the same on both sides, of which most days must be known.
_TREND_DAYS, _LEAST_TREND_DAYS = 7, 5
_ALL_TIME = DayRange([date.min], np.array([0, math.inf]))


@dataclass
class _History:
    """One project's days on one host. NaN is a day of the host's period with unknown credit."""

    project: str
    hours: ByDay = field(default_factory=dict)
    credit: ByDay = field(default_factory=dict)


@dataclass
class _Found:
    """The rows of all hosts, as they are collected."""

    totals: list[ProjectTotal] = field(default_factory=list)
    apps: list[AppTotal] = field(default_factory=list)
    histories: list[_History] = field(default_factory=list)


def compute_projects(farm: CostInputs, price: Price, zone: tzinfo | None) -> Projects:
    """Return what each of the user's hosts did for each project."""
    found = _Found()
    hosts = [each for each in hosts_of(farm, price, zone) if farm.asked.hosts or not each.is_shared]
    for host in hosts:
        (_add_days if host.period else _add_first_tasks)(found, host)
    for name in farm.credit.keys() - {host.name for host in hosts if host.period}:
        _add_credit_alone(found, name, farm)
    sums = _sums(found.totals)
    place = {each.project: number for number, each in enumerate(sums)}
    idle = [host.cost(host.idle_energy[0]) for host in hosts if host.is_current]
    return Projects(
        price=price.amount,
        currency=price.currency,
        totals=sorted(found.totals, key=lambda row: (row.host, place.get(row.project, len(place)))),
        projects=sums,
        apps=sorted(
            found.apps, key=lambda row: (place.get(row.project, len(place)), -row.hours, row.host)
        ),
        days=list(_days(found.histories, farm.asked)),
        trend=_trend(found.histories),
        idle_cost_per_day=_sum(idle) if farm.chosen is None else None,
        silent=[host.silence for host in hosts if host.silence],
    )


def _chosen(host: HostWork, work: list[WorkDone], period: DayRange) -> list[WorkDone]:
    """Return the part of some work that the filters select."""
    asked, found = host.inputs.asked, []
    for done in (each for each in work if host.inputs.shows(each.card_app)):
        every = done.card_app.cohorts
        kept = [c for c in every if asked.has_version(c.setup.version, c.setup.plan_class)]
        if len(kept) == len(every):
            found.append(done)
        elif kept:
            part = work_done(replace(done.card_app, cohorts=kept), period)
            found.append(replace(part, card_app=done.card_app))
    return [each for each in found if len(each.tasks)]


def _asks_for_all_of(project: str, asked: Selection) -> bool:
    is_narrower = any(each is not None for each in (asked.apps, asked.gpus, asked.versions))
    return not is_narrower and (asked.projects is None or project in asked.projects)


def _part_of(whole: ProjectWork, work: list[WorkDone]) -> ProjectWork:
    """The client's credit is for a whole project, so a part has it only if it did all the work."""
    own, every = (sum(each.good_by_day.sum() for each in part) for part in (work, whole.work))
    is_all = own == every and (own > 0 or len(work) == len(whole.work))
    return ProjectWork(work, whole.period, whole.recorded if is_all else {})


def _add_days(found: _Found, host: HostWork) -> None:
    for name, whole in host.projects.items():
        dates = whole.period.dates
        project = _part_of(whole, _chosen(host, whole.work, whole.period))
        if not project.work and not _asks_for_all_of(name, host.inputs.asked):
            continue
        kwh, lacks_some_energy = _kwh_per_day(host, project)
        is_recorded = project.source is CreditSource.CLIENT
        # Without a job log, credit with no tasks means that they are missing from the record.
        hours = project.hours_by_day if project.work or host.is_logged else None
        found.totals.append(
            ProjectTotal(
                host=host.name,
                project=name,
                hours_per_day=None if hours is None else float(hours.mean()),
                credit_per_day=project.credit_per_day,
                cost_per_day=host.cost(kwh),
                kwh_per_day=kwh,
                hours=None if hours is None else float(hours.sum()),
                since=dates[0],
                until=dates[-1],
                credit_source=project.source,
                credit_days=int(np.isfinite(project.credit_by_day).sum()) if project.source else 0,
                lacks_some_credit=bool(project.source) and project.lacks_credit,
                lacks_some_energy=lacks_some_energy,
                is_current=host.is_current,
            )
        )
        found.apps += _apps(host, project)
        history = _History(name)
        if hours is not None:
            history.hours = dict(zip(dates, hours.tolist(), strict=True))
        if project.source:
            history.credit = _in_range(project.recorded, host.inputs.asked) if is_recorded else {}
            history.credit |= zip(dates, project.credit_by_day.tolist(), strict=True)
        found.histories.append(history)


def _add_first_tasks(found: _Found, host: HostWork) -> None:
    """With no whole day on record, only the hours in all and the run times are known."""
    work = _chosen(host, [work_done(each, _ALL_TIME) for each in host.card_apps], _ALL_TIME)
    for name, project in by_project(work, {}, _ALL_TIME).items():
        hours = float(project.hours_by_day.sum())
        found.totals.append(ProjectTotal(host=host.name, project=name, hours=hours or None))
        found.apps += _apps(host, project)


def _add_credit_alone(found: _Found, host: str, farm: CostInputs) -> None:
    """A client's credit reaches back a month, even on the day that its first task is recorded."""
    for name, recorded in farm.credit[host].items():
        credit = _in_range(recorded, farm.asked)
        if farm.asked.since is None and credit:
            newest = max(day for each in farm.credit[host].values() for day in each)
            newest = max(credit) if farm.asked.until else newest
            credit = {day: each for day, each in credit.items() if (newest - day).days < USUAL_DAYS}
        if not any(credit.values()) or not _asks_for_all_of(name, farm.asked):
            continue
        own = [row for row in found.totals if (row.host, row.project) == (host, name)]
        row = own[0] if own else ProjectTotal(host=host, project=name)
        found.totals = [each for each in found.totals if each is not row]
        found.totals.append(
            replace(
                row,
                credit_per_day=sum(credit.values()) / len(credit),
                since=min(credit),
                until=max(credit),
                credit_source=CreditSource.CLIENT,
                credit_days=len(credit),
            )
        )
        found.histories.append(_History(name, credit=credit))


def _in_range(credit: ByDay, asked: Selection) -> ByDay:
    """Keep the days whose noon, in UTC as the client counts them, is in the range asked for."""
    since, until = asked.since or 0, asked.until or math.inf
    return {
        day: each
        for day, each in credit.items()
        if since <= datetime(day.year, day.month, day.day, 12, tzinfo=UTC).timestamp() < until
    }


def _kwh_per_day(host: HostWork, project: ProjectWork) -> tuple[float | None, bool]:
    if not host.period or not host.may_have_energy:
        return None, bool(project.work)
    paying = {each.card_app for each in charged(host.work, host.rows)}
    work = [each for each in project.work if each.card_app in paying]
    kwh, is_part = kwh_of(work, host.rows)
    return (None, bool(work)) if kwh is None else (kwh / len(host.period.dates), is_part)


def _apps(host: HostWork, project: ProjectWork) -> Iterator[AppTotal]:
    by_app = defaultdict(list)
    for each in project.work:
        by_app[each.card_app.setup.project, each.card_app.setup.app].append(each)
    for (name, app), work in by_app.items():
        part, tasks = _part_of(project, work), [each.tasks for each in work]
        kwh, _ = _kwh_per_day(host, part)
        good = np.concatenate([each.elapsed[validation.are_good(each)] for each in tasks])
        failed = sum(int(each.has_outcome(TaskOutcome.FAILED).sum()) for each in tasks)
        yield AppTotal(
            host=host.name,
            project=name,
            app=app,
            app_title=host.inputs.tasks.app_titles.get((name, app)),
            hours_per_day=float(part.hours_by_day.mean()) if host.period else None,
            credit_per_day=part.credit_per_day if host.period else None,
            cost_per_day=host.cost(kwh),
            kwh_per_day=kwh,
            hours=sum(float(each.seconds.sum()) for each in work) / HOUR,
            tasks=len(good),
            failed=failed if failed or any((each.watched == 1).any() for each in tasks) else None,
            elapsed_s=mean_of(good[good > 0]),
            since=host.period.dates[0] if host.period else None,
            until=host.period.dates[-1] if host.period else None,
        )


def _sum(figures: Iterable[float | None]) -> float | None:
    known = [each for each in figures if each is not None]
    return sum(known) if known else None


def _sums(totals: list[ProjectTotal]) -> list[ProjectSum]:
    """Sum each project over the hosts that are at work, as `costs` does; most hours first."""
    by_name = defaultdict(list)
    for row in (each for each in totals if each.is_current):
        by_name[row.project].append(row)
    sums = [
        ProjectSum(
            project=name,
            hours_per_day=_sum(row.hours_per_day for row in rows),
            credit_per_day=_sum(row.credit_per_day for row in rows),
            cost_per_day=_sum(row.cost_per_day for row in rows),
            kwh_per_day=_sum(row.kwh_per_day for row in rows),
            hours=_sum(row.hours for row in rows),
            hosts=len(rows),
            lacks_some_credit=any(r.lacks_some_credit or r.credit_per_day is None for r in rows),
            lacks_some_energy=any(r.lacks_some_energy or r.hours_per_day is None for r in rows),
        )
        for name, rows in by_name.items()
    ]
    return sorted(sums, key=lambda s: (-(s.hours_per_day or 0), -(s.hours or 0), s.project))


def _days(histories: list[_History], asked: Selection) -> Iterator[ProjectDay]:
    dates = {day for each in histories for day in each.hours}
    dates |= {day for each in histories for day in each.credit}
    if not dates:
        return
    # Credit may be on record for a day after the last whole day of tasks.
    last = max((day for each in histories for day in each.hours), default=max(dates))
    count = (last - min(dates)).days + 1
    by_name = defaultdict(list)
    for each in histories:
        by_name[each.project].append(each)
    for back in reversed(range(count if asked.since else min(count, USUAL_DAYS))):
        day = last - timedelta(back)
        for name, own in sorted(by_name.items()):
            credit = _sum(each.credit.get(day) for each in own)
            hours = _sum(each.hours.get(day) for each in own)
            yield ProjectDay(day, name, hours, None if math.isnan(credit or 0) else credit)


def _trend(histories: list[_History]) -> Trend | None:
    """Each host and project is set against itself, so that a new record is no rise."""
    hours = [weeks for each in histories if (weeks := _last_two_weeks(each.hours))]
    credit = [weeks for each in histories if (weeks := _last_two_weeks(each.credit))]
    if not hours and not credit:
        return None
    return Trend(
        days=_TREND_DAYS,
        hours=_sum(now for now, _ in hours),
        hours_before=_sum(before for _, before in hours),
        credit=_sum(now for now, _ in credit),
        credit_before=_sum(before for _, before in credit),
    )


def _last_two_weeks(by_day: ByDay) -> tuple[float, float] | None:
    last = max(by_day, default=date.max)
    figures = [by_day.get(last - timedelta(back), math.nan) for back in range(2 * _TREND_DAYS)]
    weeks = np.reshape(figures, (2, _TREND_DAYS))
    if last - timedelta(2 * _TREND_DAYS - 1) < min(by_day, default=last):
        return None
    if np.isfinite(weeks).sum(axis=1).min() < _LEAST_TREND_DAYS:
        return None
    now, before = np.nanmean(weeks, axis=1).tolist()
    return now, before
