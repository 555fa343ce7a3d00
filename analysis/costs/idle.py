"""Count the energy that a host draws while it has no task, where that was measured or noted."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...data.times import HOUR
from ...util.arrays import Flags, Floats
from ...util.sql_files import sql_file
from ..cohorts.selection import Connection
from .card_apps import CardApp, all_tasks
from .energy import Rows
from .results import EnergySource
from .work_done import DayRange

# With no task and more load than this, in per cent, a card is at other work, such as a game.
_MOST_IDLE_LOAD = 10
# Where a log has no load, the same goes for this share of its draw at work.
_MOST_IDLE_DRAW = 0.6


class QuietReadings(NamedTuple):
    """One card's minutes with little or unknown load: the rows of quiet_readings.sql."""

    vendor: str | None
    device: int | None
    begins: Floats
    ends: Floats
    seconds: Floats
    watts: Floats
    has_load: Floats


def read_quiet(db: Connection, since: dict[str, float]) -> dict[str, list[QuietReadings]]:
    """Return each host's readings, from the time given for it, that may be of an idle card."""
    windows = [{"host": host, "since": at} for host, at in since.items()]
    query = sql_file(__file__, "quiet_readings", most_load=_MOST_IDLE_LOAD)
    found = defaultdict(list)
    for host, vendor, device, *columns in db.execute(query, {"windows": windows}).fetchall():
        found[host].append(QuietReadings(vendor, device, *map(np.array, columns)))
    return found


def idle_energy(
    rows: Rows, logs: list[QuietReadings], idle_share: float | None, period: DayRange
) -> tuple[float | None, EnergySource | None]:
    """Return the kWh that one host drew while idle in a period, and their source.

    A note is of the whole computer, and so includes what the cards' sensors measured. Readings
    count only for the time that they cover, since the computer may have been off for the rest.
    """
    latest_first = sorted(rows, key=lambda card_app: -card_app.last)
    noted = next(filter(None, (each.noted_watts("idle_watts") for each in latest_first)), None)
    if noted and idle_share is not None:
        return noted * idle_share * period.seconds / HOUR / 1000, EnergySource.NOTE
    on_cards = [card_app for card_app in rows if not card_app.is_on_cpu]
    at_work = max((rows[card_app].watts or 0 for card_app in on_cards), default=0) or np.inf
    joules = 0.0
    for log in logs:
        is_idle = (log.ends > period.midnights[0]) & (log.ends <= period.midnights[-1])
        is_idle &= (log.has_load > 0) | (log.watts < _MOST_IDLE_DRAW * at_work)
        for card_app in on_cards:
            is_idle &= ~_ran_during(card_app, log)
        joules += float((log.watts * log.seconds)[is_idle].sum())
    return (joules / HOUR / 1000, EnergySource.MEASURED) if joules else (None, None)


def _ran_during(card_app: CardApp, log: QuietReadings) -> Flags:
    """Flag the readings that overlap a task which may have run on their card."""
    tasks = all_tasks(card_app.cohorts)
    may_be_there = tasks.elapsed > 0
    if log.vendor:
        may_be_there &= card_app.setup.resource in (None, "gpu", log.vendor)
    if log.device is not None:
        may_be_there &= np.isnan(tasks.device) | (tasks.device == log.device)
    ends = tasks.at[may_be_there]
    begun = np.searchsorted(np.sort(ends - tasks.elapsed[may_be_there]), log.ends)
    return np.asarray(begun > np.searchsorted(np.sort(ends), log.begins, "right"))
