"""The tables of `costs`, in its short and its full form."""

from collections.abc import Iterator

from ....advice import Action, advise
from ....util.words import count
from ...costs.results import CardCost, Costs, HostOutput
from ..document import Block, Brief, Bullets, Details, Heading, Paragraph, Table
from ..figures import UNKNOWN, amount
from .labels import app_label, money, percentage

# An app that has this much of a card's time finishes about what it could.
_NEARLY_ALL = 0.9
_MOST_ROWS, _MOST_ADVICE = 15, 2  # in the short form
_ONLY_IN_DETAILS = ("Watts", "Really does")


def laid_out(costs: Costs) -> Iterator[Block]:
    """The headline, each card's earnings and the caveats. The details add hosts and footnotes."""
    yield Paragraph(costs.headline)
    rows = [row for row in costs.cards if row.is_recent]
    has_credit = any(row.credit_per_day for row in rows)
    yield Brief(list(_summary(costs, rows, has_credit)))
    yield Details(list(_details(costs, rows, has_credit)))


def _summary(costs: Costs, rows: list[CardCost], has_credit: bool) -> Iterator[Block]:
    notes = list(costs.notes)
    if len(costs.suits) <= _MOST_ADVICE:
        notes[:0] = [suit.message for suit in costs.suits]
    if len(rows) > _MOST_ROWS:
        notes.append(
            f"Not shown: {count(len(rows) - _MOST_ROWS, 'row')} with less."
            + advise(Action.SEE_DETAILS)
        )
        rows = sorted(rows, key=lambda row: (-(row.credit_per_day or 0), -(row.tasks_per_day or 0)))
    if rows:
        yield Paragraph(f"{_table_title(has_credit)}:")
        earnings = [_earnings(row, costs.currency, has_credit) for row in rows[:_MOST_ROWS]]
        for cells in earnings:
            for heading in _ONLY_IN_DETAILS:
                cells.pop(heading, None)
        yield table_of(earnings, words=3)
    yield Bullets(notes)


def _table_title(has_credit: bool) -> str:
    unit = "Credit" if has_credit else "Tasks"
    return f"{unit} a day from one card, if it runs one app round the clock"


def _details(costs: Costs, rows: list[CardCost], has_credit: bool) -> Iterator[Block]:
    if rows:
        yield Heading(_table_title(has_credit))
        yield table_of([_earnings(row, costs.currency, has_credit) for row in rows], words=3)
    if costs.suits:
        yield Heading("Which app suits which card")
        yield Bullets([suit.message for suit in costs.suits])
    if costs.hosts:
        yield Heading(f"Really done in a calendar day{_period(costs.hosts)}")
        yield table_of([_output(host, costs.currency) for host in costs.hosts], words=1)
    if has_credit and (short := list(filter(_falls_short, rows))):
        yield Heading("Tasks a day, where a card stands idle or is shared between apps")
        yield table_of(list(map(_shortfall, short)), words=3)
    yield Bullets(costs.notes)


def table_of(rows: list[dict[str, str]], words: int) -> Table:
    """Make a table of rows, leaving out a column in which nothing is known."""
    headings = [name for name in rows[0] if any(row[name] not in (UNKNOWN, "") for row in rows)]
    return Table(headings, [[row[name] for name in headings] for row in rows], words)


def _names(row: CardCost) -> dict[str, str]:
    host = f"{row.host} (shared)" if row.is_shared and "shared" not in row.host else row.host
    return {"Host": host, "Card": row.card, "App": app_label(row)}


def _earnings(row: CardCost, currency: str, in_credit: bool) -> dict[str, str]:
    gain = _work(row) | {"Tasks/kWh": amount(row.tasks_per_kwh)}
    if in_credit:
        gain = {"Credit/day": amount(row.credit_per_day), "Credit/kWh": amount(row.credit_per_kwh)}
    watts = row.wall_watts or row.watts
    outlay = {
        "Watts": f"{watts:,.0f}" if watts else UNKNOWN,
        "Cost/day": money(row.cost_per_day, currency),
    }
    return _names(row) | gain | outlay


def _period(hosts: list[HostOutput]) -> str:
    periods = {(host.since, host.until) for host in hosts}
    if len(periods) > 1:
        return f", in each host's last weeks to {max(until for _, until in periods)}"
    return ", {} to {}".format(*periods.pop())


def _output(host: HostOutput, currency: str) -> dict[str, str]:
    return {
        "Host": host.host if host.is_current else f"{host.host} (silent)",
        "Task hours": amount(host.hours_per_day),
        "Idle": percentage(host.idle_share),
        "If never idle": amount(host.could_hours_per_day),
        "Credit": amount(host.credit_per_day),
        "kWh": amount(host.kwh_per_day),
        "Idle kWh": amount(host.idle_kwh_per_day),
        "Cost": money(host.cost_per_day, currency),
    }


def _work(row: CardCost) -> dict[str, str]:
    return {"Could do": amount(row.tasks_per_day), "Really does": amount(row.finished_per_day)}


def _shortfall(row: CardCost) -> dict[str, str]:
    return _names(row) | _work(row) | {"Share of time": percentage(row.time_share)}


def _falls_short(row: CardCost) -> bool:
    return row.finished_per_day is not None and (row.time_share or 0) < _NEARLY_ALL
