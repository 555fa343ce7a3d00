"""Chart of `costs`: each host's real output, and what each card earns on each app."""

import math
from collections.abc import Callable
from datetime import timedelta

from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from ....advice import Action, advise
from ....errors import CrunchbenchError
from ....util.words import joined
from ...costs.results import CardCost, Costs, HostOutput
from ..costs.labels import app_label, percentage
from ..figures import amount
from .style import COLOURS, PALE, bars, new_figure, panel_title, styled, wrap

# More hosts than this get a bar each, and not a panel of their days.
_MOST_PANELS = 8
_MOST_BARS = 60
_PANEL_INCHES, _BAR_INCHES, _MARGIN_INCHES = 1.45, 0.24, 0.85


def draw(costs: Costs) -> Figure:
    """Draw the hosts' task hours above the cards' earnings."""
    hosts = sorted(costs.hosts, key=lambda host: -round(host.idle_share or 0, 2))[:_MOST_BARS]
    every_row = [row for row in costs.cards if row.is_recent]
    rows = every_row[:_MOST_BARS]
    if not rows:
        raise CrunchbenchError("There are no finished tasks to draw.")
    by_day = len(hosts) <= _MOST_PANELS
    heights = [_MARGIN_INCHES + _BAR_INCHES * len(rows)]
    if hosts and by_day:
        heights.insert(0, 0.4 + _PANEL_INCHES * math.ceil(len(hosts) / 2))
    elif hosts:
        heights.insert(0, _MARGIN_INCHES + _BAR_INCHES * len(hosts))
    is_cut = len(rows) < len(every_row) or len(hosts) < len(costs.hosts)
    paying_projects = {row.project for row in rows if row.credit_per_day}
    caption = joined(
        "Credit compares poorly across projects." if len(paying_projects) > 1 else "",
        f"Only {_MOST_BARS} bars are drawn: " + advise(Action.CHART_OTHER_HOSTS) + "."
        if is_cut
        else "",
    )
    with styled():
        figure = new_figure(costs.headline, sum(heights) + 0.2, caption)
        panels = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if hosts:
            (_days if by_day else _hosts)(panels[0], hosts)
        _cards(panels[-1], rows)
    return figure


def _days(panel: SubFigure, hosts: list[HostOutput]) -> None:
    panel_title(panel, "Task hours in each calendar day")
    columns = min(2, len(hosts))
    grid = panel.subplots(math.ceil(len(hosts) / columns), columns, squeeze=False).ravel()
    for spare in grid[len(hosts) :]:
        spare.remove()
    for axes, host in zip(grid, hosts, strict=False):
        days = len(host.days)
        axes.bar(range(days), [day.hours for day in host.days], width=0.8, color=COLOURS[0])
        axes.set_title(f"{wrap(host.host, 18, 1)}: {_output(host)}", size=9)
        ticks = range(0, days, 7 * math.ceil(days / 28) if days > 7 else math.ceil(days / 4))
        axes.set_xticks(ticks, [f"{host.since + timedelta(days=tick):%d %b}" for tick in ticks])
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.margins(y=0.12)
        axes.tick_params(labelsize=8)


def _output(host: HostOutput) -> str:
    text = f"{amount(host.hours_per_day)} h a day"
    return text if host.idle_share is None else f"{text}, {percentage(host.idle_share)} idle"


def _hosts(panel: SubFigure, hosts: list[HostOutput]) -> None:
    panel_title(panel, "Task hours in a calendar day. The pale part is what idle time cost.")
    axes = panel.subplots()
    could = [max(host.could_hours_per_day or 0, host.hours_per_day) for host in hosts]
    bars(axes, could, list(map(_output, hosts)), PALE)
    axes.barh(range(len(hosts)), [host.hours_per_day for host in hosts], 0.7, color=COLOURS[0])
    axes.set_yticks(range(len(hosts)), [wrap(host.host, 28, 1) for host in hosts])


def _cards(panel: SubFigure, rows: list[CardCost]) -> None:
    panel_title(panel, "What one card could do, on one app round the clock")
    figures: dict[str, Callable[[CardCost], float | None]] = {
        "Credit a day": lambda row: row.credit_per_day,
        "Credit per kWh": lambda row: row.credit_per_kwh,
    }
    if not any(row.credit_per_day for row in rows):
        figures = {
            "Good tasks a day": lambda row: row.tasks_per_day,
            "Good tasks per kWh": lambda row: row.tasks_per_kwh,
        }
    shown = [name for name, figure in figures.items() if any(map(figure, rows))] or [*figures][:1]
    grid = panel.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for axes, name in zip(grid, shown, strict=True):
        values = list(map(figures[name], rows))
        bars(axes, values, list(map(amount, values)))
        axes.set_xlabel(name)
    grid[0].set_yticks(range(len(rows)), list(map(_name, rows)))


def _name(row: CardCost) -> str:
    parts = (row.host, 18), (row.card, 34), (app_label(row), 24)
    return ", ".join(wrap(text, width, 1) for text, width in parts)
