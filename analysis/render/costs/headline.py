"""The headline of `costs`, and its advice on which app suits which card."""

from dataclasses import replace
from datetime import tzinfo

from ....advice import Action, advise
from ....util.words import joined
from ...costs.results import CardCost, Costs, HostOutput, Lead, Suit
from ..figures import amount, percent
from .labels import app_label, hours, money, percentage, short_list
from .notes import notes_on

# Apps are seldom run in the same week, and one data series pays some per cent more than the next.
_CLEAR_LEAD = 1.05
# This one is a ratio of two such leads, and other cards may run other versions.
_CLEAR_STRENGTH = 1.1


def worded(costs: Costs, zone: tzinfo | None, app_titles: dict[tuple[str, str], str]) -> Costs:
    """Fill in the headline, the advice and the footnotes."""
    rows = [
        replace(row, setup=row.setup | {"app_title": app_titles.get((row.project, row.app))})
        for row in costs.cards
    ]
    costs = replace(costs, cards=rows)
    names = {row.app: app_label(row) for row in costs.cards}
    return replace(
        costs,
        headline=_headline(costs, zone),
        suits=[
            replace(suit, message=joined(_advice(suit, names), _not_compared(suit, costs.cards)))
            for suit in costs.suits
            if _has_advice(suit)
        ],
        notes=notes_on(costs, zone),
    )


def _headline(costs: Costs, zone: tzinfo | None) -> str:
    if not costs.cards:
        return (
            "There are no finished tasks to show. "
            + advise(Action.IMPORT)
            + ", or loosen the filters."
        )
    hosts = [host for host in costs.hosts if host.is_current]
    silent = [f"{each.host} since {each.since.astimezone(zone):%Y-%m-%d}" for each in costs.silent]
    has_stopped = {host.host for host in hosts} <= {each.host for each in costs.silent}
    headline = joined(
        _real_output(hosts, len(costs.hosts), has_stopped),
        _energy_cost(hosts, costs),
        f"Silent, as far as the files go: {short_list(silent)}." if silent else "",
        _best_per_kwh(costs.cards),
    )
    return headline or "This is what each card does in a day, if it runs one app round the clock."


def _which_hosts(part: list[HostOutput], hosts: list[HostOutput]) -> str:
    """Say which hosts a sum covers, unless it covers all."""
    if len(part) == len(hosts):
        return ""
    return f"on {part[0].host}" if len(part) == 1 else f"on {len(part)} of them"


def _real_output(hosts: list[HostOutput], of: int, has_stopped: bool) -> str:
    if not hosts:
        return ""
    worked = f"{hours(sum(host.hours_per_day for host in hosts))} task hours a day"
    whose = f"Your {of}" if of == len(hosts) else f"{len(hosts)} of your {of}"
    work, works, is_ = ("worked", "worked", "was") if has_stopped else ("work", "works", "is")
    text = f"{whose} computers {work} {worked}"
    if len(hosts) == 1:
        text = f"Your computer {hosts[0].host} {works} {worked}"
    if paid := [host for host in hosts if host.credit_per_day is not None]:
        is_part = len(paid) < len(hosts) or any(host.lacks_some_credit for host in paid)
        credit = amount(sum(host.credit_per_day or 0 for host in paid))
        text += f", for {'at least ' if is_part else ''}{credit} credit"
    if len(hosts) == 1 and hosts[0].idle_share is not None:
        text += f", and {is_} idle {percentage(hosts[0].idle_share)} of the time"
    return f"{text}."


def _energy_cost(hosts: list[HostOutput], costs: Costs) -> str:
    metered = [host for host in hosts if host.kwh_per_day is not None]
    if not metered:
        return ""
    kwh = sum(host.kwh_per_day or 0 for host in metered)
    at_least = "at least" if any(host.lacks_some_energy for host in metered) else ""
    text = joined("That takes", at_least, amount(kwh), "kWh a day", _which_hosts(metered, hosts))
    if costs.price is not None:
        price = money(costs.price, costs.currency, is_a_price=True)
        text += f", which costs {money(kwh * costs.price, costs.currency)} at {price} a kWh"
    if idle := sum(host.idle_kwh_per_day or 0 for host in metered):
        text += f". Of that, {amount(idle)} kWh is drawn while idle"
    return f"{text}."


def _best_per_kwh(rows: list[CardCost]) -> str:
    """The card and app that earn most per kWh, if all are of one project and metered alike."""
    candidates = [row for row in rows if row.credit_per_kwh and row.is_recent and not row.is_shared]
    if (
        len(candidates) < 2
        or len({(row.project, row.wall_watts is None) for row in candidates}) > 1
    ):
        return ""
    *_, second, best = sorted(candidates, key=lambda row: row.credit_per_kwh or 0)
    if (best.credit_per_kwh or 0) < _CLEAR_LEAD * (second.credit_per_kwh or 0):
        return ""
    return (
        f"A kWh earns most with {app_label(best)} on {best.host}'s {best.card}: "
        f"{amount(best.credit_per_kwh)} credit."
    )


def _has_advice(suit: Suit) -> bool:
    return bool(suit.most_credit or _is_clear(suit.strongest))


def _is_clear(strength: Lead | None) -> bool:
    return strength is not None and strength.ratio >= _CLEAR_STRENGTH


def _advice(suit: Suit, names: dict[str, str]) -> str:
    where = f"On {suit.host}'s {suit.card}" + ("" if suit.project else ", across projects")
    return joined(
        f"{where}, {_earnings(suit, names)}." if suit.most_credit else "",
        "" if suit.project or not suit.most_credit else "That mostly shows the projects' rates.",
        _strength(suit, names, "" if suit.most_credit else where),
        "" if suit.same_limit else "Its apps ran at different power limits.",
    )


def _not_compared(suit: Suit, rows: list[CardCost]) -> str:
    unpaid = [
        app_label(row)
        for row in rows
        if row.host == suit.host and row.card.startswith(suit.card) and row.is_recent
        if row.credit_per_day is None and suit.project in (None, row.project)
    ]
    is_needed = unpaid and suit.most_credit
    return f"The credit of {short_list(unpaid)} is unknown." if is_needed else ""


def _earnings(suit: Suit, names: dict[str, str]) -> str:
    a_day, a_kwh = suit.most_credit, suit.most_per_kwh
    assert a_day
    app, over = names[a_day.app], names[a_day.over]
    leads = a_day.ratio >= _CLEAR_LEAD
    text = f"{app} and {over} earn about the same a day"
    if leads:
        text = f"{app} earns most: {_more(a_day)} a day than {over}"
    if a_kwh is None:
        return text
    is_same_pair = {a_kwh.app, a_kwh.over} == {a_day.app, a_day.over}
    efficient, other = names[a_kwh.app], names[a_kwh.over]
    if a_kwh.ratio < _CLEAR_LEAD:
        pair = "they" if is_same_pair else f"{efficient} and {other}"
        return f"{text}; per kWh {pair} are about level"
    more = f"{_more(a_kwh)} per kWh" + ("" if is_same_pair else f" than {other}")
    if leads and a_kwh.app == a_day.app:
        return f"{text}, and {more}"
    return f"{text}, but {efficient} earns {more}"


def _strength(suit: Suit, names: dict[str, str], where: str) -> str:
    lead = suit.strongest
    if lead is None or not _is_clear(lead):
        return ""
    app, over = names[lead.app], names[lead.over]
    return joined(
        where and f"{where}, {app} is the best fit.",
        f"Measured against other cards, it does {percent(lead.ratio)} better at {app} than at "
        f"{over}.",
    )


def _more(lead: Lead) -> str:
    return f"{percent(lead.ratio)} more" if lead.ratio < 2 else f"{lead.ratio:,.1f} times more"
