"""The footnotes of `costs`: what its figures rest on, and how to fill their gaps."""

from collections.abc import Callable, Iterator
from datetime import tzinfo

from ....advice import Action, advise
from ....util.words import count
from ...costs.results import CardCost, Costs, CreditSource, EnergySource, HostOutput
from ..document import MinorNote
from .labels import app_on_host, percentage, short_list

# A smaller share of invalid results or of idle time is normal, and needs no note.
_NOTABLE_SHARE = 0.02
# A mean of fewer tasks can be out by several per cent.
_FEW_TASKS = 5
_IDLE_DRAW = {
    None: "The idle draw of {} is not counted. If it stays on, note what a meter shows: ",
    EnergySource.MEASURED: "The idle draw of {} is the cards', for the time that it was measured.",
    EnergySource.NOTE: "The idle draw of {} is from a note, and counts for all of its idle time.",
}


def notes_on(costs: Costs, zone: tzinfo | None) -> list[str]:
    """All footnotes. Those that cannot change the answer are a `MinorNote`."""
    rows = [row for row in costs.cards if row.is_recent]
    if not rows:
        return []
    minor = [*_on_changes(rows, zone), *_on_watts(rows), *_on_hosts(costs)]
    return [
        *_on_work(rows, costs),
        *_on_credit(rows, costs),
        *_on_energy(rows, costs),
        *map(MinorNote, minor),
    ]


def _on_work(rows: list[CardCost], costs: Costs) -> Iterator[str]:
    invalid = [
        f"{app_on_host(row)} ({percentage(row.invalid_rate)})"
        for row in sorted(rows, key=lambda row: -(row.invalid_rate or 0))
        if (row.invalid_rate or 0) >= _NOTABLE_SHARE
    ]
    if invalid:
        yield f"Invalid results cost time and earn nothing: {short_list(invalid)}."
    if names := _names_where(rows, lambda row: row.tasks_per_day == 0):
        yield (
            f"Every task failed or was invalid for {names}. "
            + advise(Action.EXPLAIN)
            + " says why."
        )
    if names := _names_where(rows, lambda row: row.tasks and row.work_per == "running task"):
        yield (
            f"It is unknown how many tasks ran at a time for {names}, so a day's work is that "
            "of one running task. To settle it: "
            + advise(Action.NOTE, key="concurrency", example="2")
            + "."
        )
    if names := _names_where(rows, lambda row: row.work_per == "host" and not row.is_on_cpu):
        yield f"The number of cards is unknown for {names}, so the figures are for the whole host."
    if names := _names_where(rows, lambda row: 0 < row.tasks < _FEW_TASKS):
        yield f"Fewer than {_FEW_TASKS} tasks have run at today's setup for {names}."
    if names := short_list([host.host for host in costs.hosts if not host.is_logged]):
        text = f"There is no job log of {names}. Any task that the files lack counts as idle time."
        yield (
            text
            if any(_idles(host) for host in costs.hosts if not host.is_logged)
            else MinorNote(text)
        )


def _idles(host: HostOutput) -> bool:
    return (host.idle_share or 0) >= _NOTABLE_SHARE


def _names_where(rows: list[CardCost], holds: Callable[[CardCost], object]) -> str:
    """Name the rows that pass a test, or return an empty string."""
    found = [row for row in rows if holds(row)]
    if len(found) == len(rows) > 1:
        return "all of these"
    return short_list(list(map(app_on_host, found)))


def _on_changes(rows: list[CardCost], zone: tzinfo | None) -> Iterator[str]:
    for row in rows:
        if row.rate_changed_at:
            yield (
                f"Since {row.rate_changed_at.astimezone(zone):%Y-%m-%d}, "
                f"{percentage(row.invalid_rate)} of the results of {app_on_host(row)} "
                "have been invalid, which is unlike before. Its "
                "row counts only from then."
            )
    for gradual, text in (
        (False, "Counted only since run times, credit or errors clearly changed"),
        (True, "Counted at today's speed, after a gradual change that began on the date shown"),
    ):
        changed = [
            f"{app_on_host(row)} ({row.stepped_at.astimezone(zone):%Y-%m-%d})"
            for row in rows
            if row.stepped_at and row.changed_gradually == gradual
        ]
        if changed:
            yield f"{text}: {short_list(changed)}."


def _on_credit(rows: list[CardCost], costs: Costs) -> Iterator[str]:
    paying_projects = {row.project for row in rows if row.credit_per_day}
    if paying_projects:
        text = (
            "Credit compares poorly across projects, since each sets its own rate. More credit "
            "need not mean more science."
        )
        yield text if len(paying_projects) > 1 else MinorNote(text)
    if names := _names_where(rows, lambda row: row.credit_is_earlier):
        yield MinorNote(
            f"No credit is on record at today's setup for {names}, so a task is taken to earn what "
            "it did before."
        )
    if names := _names_where(rows, lambda row: row.credit_source is CreditSource.CLIENT):
        yield MinorNote(
            f"Credit is from BOINC's daily totals, which lack what is still pending, for {names}."
        )
    if names := _names_where(rows, lambda row: row.credit_per_day is None):
        has_totals = any(host.credit_per_day for host in costs.hosts)
        what = "Each app's share of the credit" if has_totals and not paying_projects else "Credit"
        text = f"{what} is unknown for {names}. " + advise(Action.FETCH_CREDIT) + "."
        yield MinorNote(text) if paying_projects else text


def _on_energy(rows: list[CardCost], costs: Costs) -> Iterator[str]:
    own = [row for row in rows if not row.is_shared]
    has_energy = any(row.kwh_per_day for row in rows)
    if hosts := [row.host for row in own if row.watts and not row.wall_watts]:
        yield "A card's watts leave out the rest of the computer."
        yield MinorNote(
            "To count the whole computer, note what a meter shows: "
            + advise(Action.NOTE_OF_HOST, key="wall_watts", example="300", host=hosts[0])
            + "."
        )
    on_cards = [row for row in own if not row.is_on_cpu] or own
    if unknown := [row for row in on_cards if row.kwh_per_day is None]:
        names = short_list([f"{row.host}'s {row.card}" for row in unknown])
        text = (
            f"Energy is unknown for {names}. "
            + advise(Action.WATCH)
            + " measures a card's, or note it: "
            + advise(Action.NOTE_OF_HOST, key="watts", example="180", host=unknown[0].host)
            + "."
        )
        yield MinorNote(text) if has_energy else text
        yield MinorNote(
            "Watts in a log or a sheet count only where each task's card and number at a time "
            "are known."
        )
    if has_energy and costs.price is None:
        yield ("For the cost, give the price of a kWh once" + advise(Action.SET_PRICE) + ".")


def _on_watts(rows: list[CardCost]) -> Iterator[str]:
    if names := _names_where(rows, lambda row: row.energy_source is EnergySource.NOTE):
        yield f"Watts are from a note, and not measured, for {names}."
    if names := _names_where(rows, lambda row: row.wall_watts):
        yield f"Watts are at the wall, with the rest of the computer in them, for {names}."


def _on_hosts(costs: Costs) -> Iterator[str]:
    hosts = costs.hosts
    idlers = [host for host in hosts if (host.idle_share or 0) > 0 and host.kwh_per_day]
    for source, text in _IDLE_DRAW.items():
        if idle := [host.host for host in idlers if host.idle_energy_source is source]:
            cure = advise(Action.NOTE_OF_HOST, key="idle_watts", example="60", host=idle[0]) + "."
            yield text.format(short_list(idle)) + ("" if source else cure)
    if names := short_list([host.host for host in hosts if host.lacks_some_credit]):
        yield f"The credit of {names} leaves out the apps for which it is unknown."
    if names := short_list([host.host for host in hosts if host.lacks_some_energy]):
        yield f"The energy of {names} leaves out the work for which it is unknown."
    if names := short_list([host.host for host in hosts if not host.is_current]):
        yield f"The totals leave out what is silent: {names}. Its days since then count as idle."
    counted = {host.host for host in hosts} | {host.host for host in costs.silent}
    if names := short_list(
        [r.host for r in costs.cards if r.host not in counted and not r.is_shared]
    ):
        yield f"Real output is unknown for {names}: it needs a whole calendar day of dated tasks."
    if old := sum(not row.is_recent for row in costs.cards):
        yield (
            f"Not shown: {count(old, 'row')} for cards or apps that have not run for months. "
            + advise(Action.LOOK_BACK)
            + "."
        )
