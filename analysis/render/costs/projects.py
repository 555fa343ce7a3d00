"""Word and lay out `projects`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ....advice import Action, advise
from ....util.words import joined, listing
from ...costs.results import AppTotal, CreditSource, Projects, ProjectSum, ProjectTotal, Trend
from ..document import Block, Bullets, Details, Heading, MinorNote, Paragraph
from ..figures import UNKNOWN, amount, clock, more_or_less
from ..setups import app_name
from .labels import hours, money, short_list, whole
from .tables import table_of

# Weeks differ by this much from the ends of long tasks alone.
_LEVEL = 0.03
_MOST_SERIES = 8  # as many colours as can be told apart
_OTHERS = "Other projects"


def worded(result: Projects) -> Projects:
    """Fill in the headline and the footnotes."""
    return replace(result, headline=_headline(result), notes=list(_notes(result)))


def _headline(result: Projects) -> str:
    if not result.totals:
        return (
            "There are no finished tasks to show. "
            + advise(Action.IMPORT)
            + ", or loosen the filters."
        )
    rows = [row for row in result.totals if row.is_current] or result.totals
    hosts = sorted({row.host for row in rows})
    who = f"Your computer {hosts[0]}" if len(hosts) == 1 else f"Your {len(hosts)} computers"
    names = [each.project for each in result.projects] or [row.project for row in rows]
    has_stopped = set(hosts) <= {each.host for each in result.silent}
    verb = "worked" if has_stopped else "works" if len(hosts) == 1 else "work"
    figures = []
    if daily := [row.hours_per_day for row in rows if row.hours_per_day is not None]:
        figures.append(f"{hours(sum(daily))} task hours")
    if paid := [row.credit_per_day for row in rows if row.credit_per_day is not None]:
        is_part = any(each.lacks_some_credit for each in result.projects)
        figures.append(f"{'at least ' * is_part}{whole(sum(paid))} credit")
    if priced := [row.cost_per_day for row in rows if row.cost_per_day is not None]:
        is_part = any(each.lacks_some_energy for each in result.projects)
        cost = money(sum(priced) + (result.idle_cost_per_day or 0), result.currency)
        figures.append(f"{'at least ' * is_part}{cost} of electricity")
    text = f"{who} {verb} for {short_list(names)}"
    if figures:
        return joined(f"{text}: {listing(figures)} a day.", _trend(result.trend))
    so_far = sum(row.hours or 0 for row in rows)
    return f"{text}: {hours(so_far)} task hours so far." if so_far else f"{text}."


def _trend(trend: Trend | None) -> str:
    if not trend:
        return ""
    pairs = {
        "task time": (trend.hours, trend.hours_before),
        "credit": (trend.credit, trend.credit_before),
    }
    ratios = {what: (now or 0) / before for what, (now, before) in pairs.items() if before}
    if not ratios:
        return ""
    if all(abs(ratio - 1) < _LEVEL for ratio in ratios.values()):
        return f"The last {trend.days} days were like the {trend.days} before."
    parts = [
        f"{'about the same' if abs(ratio - 1) < _LEVEL else more_or_less(ratio)} {what}"
        for what, ratio in ratios.items()
    ]
    return f"The last {trend.days} days had {listing(parts)}, against the {trend.days} before."


def _place(row: ProjectTotal, result: Projects) -> str:
    is_a_farm = any(each.host != row.host for each in result.totals)
    return f"{row.project} on {row.host}" if is_a_farm else row.project


def _notes(result: Projects) -> Iterator[str]:
    rows = result.totals
    with_days = {row.host for row in rows if row.hours_per_day is not None}
    unknown = [row for row in rows if row.hours_per_day is None]
    if names := short_list([_place(r, result) if r.host in with_days else r.host for r in unknown]):
        yield f"Hours a day are unknown for {names}: they need a whole calendar day of dated tasks."
    if names := short_list([row.host for row in rows if not row.is_current]):
        yield f"The totals leave out what is silent: {names}."
    if names := short_list([_place(row, result) for row in rows if row.credit_per_day is None]):
        yield (f"Credit is unknown for {names}. " + advise(Action.IMPORT_CREDIT) + ".")
    if names := short_list(
        [
            f"{_place(row, result)} ({row.credit_days} of {days} days)"
            for row in rows
            if row.since and row.until and row.credit_per_day is not None
            if row.credit_days < (days := (row.until - row.since).days + 1)
        ]
    ):
        yield f"Credit is estimated from the days that are on record for {names}."
    if any(row.kwh_per_day for row in rows) and result.price is None:
        yield ("For the cost, give the price of a kWh once" + advise(Action.SET_PRICE) + ".")
    elif result.price is not None and any(each.lacks_some_energy for each in result.projects):
        names = short_list([each.project for each in result.projects if each.lacks_some_energy])
        yield (
            f"Some or all of the energy is unknown for {names}. "
            + advise(Action.COSTS)
            + " says why."
        )
    yield from map(MinorNote, _minor_notes(result))


def _minor_notes(result: Projects) -> Iterator[str]:
    if any(row.hours for row in result.totals):
        yield "Task hours are summed over tasks: two at a time make 48 a day."
    if sum(bool(each.credit_per_day) for each in result.projects) > 1:
        yield "Credit compares poorly across projects, since each sets its own rate."
    if any(
        r.hours_per_day and r.kwh_per_day is None and not r.lacks_some_energy for r in result.totals
    ):
        yield "Where a computer is metered at the wall, its cards' projects bear the CPU's energy."
    recorded = {
        (r.host, r.project) for r in result.totals if r.credit_source is CreditSource.CLIENT
    }
    if recorded:
        yield "BOINC records credit on the day that it is granted, which may be after the work."
    if any(r.credit_per_day is None and (r.host, r.project) in recorded for r in result.apps):
        yield (
            "BOINC does not record which app earned the credit. Where several ran, "
            + advise(Action.FETCH_APP_CREDIT)
            + "."
        )


def laid_out(result: Projects) -> Iterator[Block]:
    """The headline and each project's totals. The details add each host and app."""
    yield Paragraph(result.headline)
    if not result.totals:
        return
    is_a_farm = len({row.host for row in result.totals}) > 1
    rows = [{"Project": each.project} | _figures(each, result) for each in result.projects]
    if rows and result.idle_cost_per_day:
        idle = {"Project": "(idle)", "Cost/day": money(result.idle_cost_per_day, result.currency)}
        rows.append(dict.fromkeys(rows[0], "") | idle)
    if rows:
        yield table_of(rows, words=1)
    if is_a_farm:
        by_host = [
            {"Host": row.host, "Project": row.project} | _figures(row, result)
            for row in result.totals
        ]
        yield Details([Heading("Each computer"), table_of(by_host, words=2)])
    if result.apps:
        apps = table_of([_app(row, result, is_a_farm) for row in result.apps], 2 + is_a_farm)
        yield Details([Heading("Each app"), apps]) if is_a_farm else apps
    yield Bullets(result.notes)


def _figures(row: ProjectSum | ProjectTotal | AppTotal, result: Projects) -> dict[str, str]:
    credit, cost = whole(row.credit_per_day), money(row.cost_per_day, result.currency)
    if not isinstance(row, AppTotal):
        credit += "+" * (row.lacks_some_credit and credit != UNKNOWN)
        cost += "+" * (row.lacks_some_energy and cost != UNKNOWN)
    figures = {"Hours/day": amount(row.hours_per_day), "Credit/day": credit, "Cost/day": cost}
    has_days = any(each.hours_per_day is not None for each in result.totals)
    return figures if has_days else {"Hours so far": amount(row.hours)} | figures


def _app(row: AppTotal, result: Projects, with_host: bool) -> dict[str, str]:
    names = {"Project": row.project, "App": app_name(row.app, row.app_title)}
    names |= {"Host": row.host} if with_host else {}
    return names | _figures(row, result) | {"Mean time": clock(row.elapsed_s)}


class Series(NamedTuple):
    """One colour of a stacked chart: a value for each date, or None where it is unknown."""

    name: str
    values: list[float | None]


def series(result: Projects, figure: str) -> list[Series]:
    """Return each project's "hours" or "credit" by day. Projects keep their place in both."""
    names = [each.project for each in result.projects] + [row.project for row in result.totals]
    by_name: dict[str, list[float | None]] = {name: [] for name in names}
    for day in result.days:
        by_name[day.project].append(getattr(day, figure))
    found = [Series(name, values) for name, values in by_name.items() if values]
    if len(found) > _MOST_SERIES:
        rest = zip(*(each.values for each in found[_MOST_SERIES - 1 :]), strict=True)
        found[_MOST_SERIES - 1 :] = [Series(_OTHERS, list(map(_sum_of_known, rest)))]
    return found


def _sum_of_known(values: Sequence[float | None]) -> float | None:
    return None if set(values) == {None} else sum(each or 0 for each in values)
