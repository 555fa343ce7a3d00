"""Convert a card's watts, or the whole computer's, to energy and cost."""

from dataclasses import replace

import numpy as np

from ...data.times import HOUR
from ..cohorts.cohort import timings_of
from .card_apps import CardApp
from .results import CardCost, EnergySource
from .work_done import DayRange, WorkDone, count_cards

KWH_A_DAY_FOR_A_WATT = 24 / 1000

Rows = dict[CardApp, CardCost]


def drop_card_watts_from_cpu_apps(rows: Rows) -> Rows:
    """Remove a card's noted watts from apps that probably ran on the CPU."""
    noted = {
        card_app: row for card_app, row in rows.items() if row.energy_source is EnergySource.NOTE
    }
    on_cards = {round(row.watts or 0) for card_app, row in noted.items() if not card_app.is_on_cpu}
    return rows | {
        card_app: replace(row, watts=None, energy_source=None)
        for card_app, row in noted.items()
        if card_app.is_on_cpu and not card_app.setup.resource and round(row.watts or 0) in on_cards
    }


def with_wall_watts(rows: Rows, work: list[WorkDone], period: DayRange | None) -> Rows:
    """Divide one host's noted draw at the wall among its cards.

    Each card is charged its own draw and an equal part of the rest, or an equal part of the whole
    if the cards' draws are unknown. The CPU is charged only where no card works.
    """
    noted = {card_app: wall for card_app in rows if (wall := card_app.noted_watts("wall_watts"))}
    charged = {
        card_app: wall for card_app, wall in noted.items() if not card_app.is_on_cpu
    } or noted
    found = dict(rows)
    for wall in set(charged.values()):
        alike = [card_app for card_app in charged if charged[card_app] == wall]
        done = [each for each in work if each.card_app in alike]
        cards = count_cards(done, period) if period else len({card_app.card for card_app in alike})
        mean_draw = _mean_draw(alike, rows, done)
        for card_app in alike:
            own = rows[card_app].watts
            share = wall / cards
            if own and mean_draw:
                share = own + max(0, share - mean_draw)
            found[card_app] = replace(
                rows[card_app], wall_watts=share, energy_source=EnergySource.WALL
            )
    return found


def _mean_draw(card_apps: list[CardApp], rows: Rows, work: list[WorkDone]) -> float | None:
    """Return a busy card's mean watts, weighted by its time on each app."""
    draws = [rows[card_app].watts or np.nan for card_app in card_apps]
    seconds = {each.card_app: each.card_seconds for each in work}
    mean = np.average(draws, weights=[seconds.get(card_app) or 1 for card_app in card_apps])
    return None if np.isnan(mean) else float(mean)


def priced(row: CardCost, price: float | None) -> CardCost:
    """Add the kWh and cost a day, and the credit and tasks per kWh."""
    watts = row.wall_watts or row.watts
    if not watts:
        return row
    kwh = watts * KWH_A_DAY_FOR_A_WATT
    # One task's work can't be set against the energy of a card that may be running several.
    is_comparable = row.work_per != "running task" or row.energy_source is EnergySource.MEASURED

    def per_kwh(per_day: float | None) -> float | None:
        return per_day / kwh if per_day is not None and is_comparable else None

    return replace(
        row,
        kwh_per_day=kwh,
        cost_per_day=None if price is None else kwh * price,
        credit_per_kwh=per_kwh(row.credit_per_day),
        tasks_per_kwh=per_kwh(row.tasks_per_day),
    )


def charged(work: list[WorkDone], rows: Rows) -> list[WorkDone]:
    """Return the part of a host's work that is charged. A card's wall watts include the CPU."""
    on_cards = [each for each in work if not each.card_app.is_on_cpu]
    return on_cards if any(rows[each.card_app].wall_watts for each in on_cards) else work


def kwh_of(work: list[WorkDone], rows: Rows) -> tuple[float | None, bool]:
    """Return the known kWh of some work, and whether they leave part of it out."""
    used = [_kwh_used(each, rows[each.card_app]) for each in work]
    known = [kwh for kwh in used if kwh is not None]
    return (sum(known), len(known) < len(used)) if known else (None, False)


def _kwh_used(done: WorkDone, row: CardCost) -> float | None:
    """Return the energy of a period's tasks. Where it is unknown, today's draw is assumed."""
    if done.shares is None:
        return None
    hours = done.seconds * done.shares / HOUR
    if row.wall_watts and not row.watts:
        return float(hours.sum() * row.wall_watts / 1000)
    if not row.watts:
        return None
    tasks, today = done.tasks, timings_of(done.card_app.today)
    # As in the row, a measurement at the same setup supersedes a note.
    is_superseded = (tasks.noted == 1) & (tasks.at >= min(today.at[:1], default=np.inf))
    on_the_card = np.where(is_superseded | np.isnan(tasks.energy), hours * row.watts, tasks.energy)
    beside_it = hours.sum() * ((row.wall_watts or row.watts) - row.watts)
    return float(on_the_card.sum() + beside_it) / 1000
