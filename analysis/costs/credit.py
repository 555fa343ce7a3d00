"""Turn the running totals that a client keeps into each day's credit."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from ..cohorts.selection import Connection

# BOINC's recent average credit (RAC) halves in a week, so a grant raises it by a tenth of itself.
_HALF_LIFE_DAYS = 7
_CREDIT_PER_RAC = _HALF_LIFE_DAYS / math.log(2)
_RAC_SLACK = 1.5
# A jump is also this many times the usual daily gain; and the second where no RAC can confirm it.
_JUMP, _JUMP_WITHOUT_RAC = 5, 20

_TOTALS = """SELECT host, project, day, total_credit, average_credit FROM credit
    WHERE coalesce(list_contains($hosts::VARCHAR[], host), true) ORDER BY day"""

ByDay = dict[date, float]  # a day that is missing is unknown


class Total(NamedTuple):
    """A host's total credit at a project, as of its last contact on a day."""

    day: date
    credit: float
    average: float | None


def read_credit(db: Connection, hosts: list[str] | None) -> dict[str, dict[str, ByDay]]:
    """Return each day's credit, by host and project."""
    totals: dict[str, dict[str, list[Total]]] = defaultdict(lambda: defaultdict(list))
    for host, project, *total in db.execute(_TOTALS, {"hosts": hosts}).fetchall():
        totals[host][project].append(Total(*total))
    found = {}
    for host, projects in totals.items():
        # The host's newest day was not over when it was read.
        newest = max(own[-1].day for own in projects.values())
        found[host] = {
            project: {day: credit for day, credit in daily_credit(own).items() if day < newest}
            for project, own in projects.items()
        }
    return found


def daily_credit(totals: list[Total]) -> ByDay:
    """Spread each gain evenly over the days since the contact before.

    Days on which the total was reset, or jumped because hosts were merged, stay unknown.
    """
    gains = list(_gains(totals))
    rates = [gain.per_day for gain in gains if gain.per_day]
    found: ByDay = {}
    for gain in gains:
        if not _is_a_jump(gain, rates):
            found |= {gain.day - timedelta(back): gain.per_day for back in range(gain.days)}
    return found


class _Gain(NamedTuple):
    day: date
    days: int
    per_day: float
    fits_rac: bool | None  # None where there is no RAC


def _gains(totals: list[Total]) -> Iterator[_Gain]:
    if not totals:
        return
    highest, changed_on = totals[0].credit, totals[0].day
    for old, new in pairwise(totals):
        credit, days = new.credit - old.credit, (new.day - old.day).days
        # A client that is attached again shows 0 until the project has recognised it.
        is_restored = old.credit < highest <= new.credit
        if credit >= 0 and not is_restored:
            most = _most_by_rac(old, new, (new.day - changed_on).days)
            yield _Gain(new.day, days, credit / days, None if most is None else credit <= most)
        highest = max(highest, new.credit)
        changed_on = new.day if credit else changed_on


def _most_by_rac(old: Total, new: Total, days: int) -> float | None:
    """Return the most credit that can have been granted, given how the RAC moved in these days."""
    if not new.average:
        return None
    decay = math.pow(0.5, min(days + 1, 365) / _HALF_LIFE_DAYS)
    return _RAC_SLACK * _CREDIT_PER_RAC * (new.average - (old.average or 0) * decay**2) / decay


def _is_a_jump(gain: _Gain, rates: list[float]) -> bool:
    """A backlog that is validated at once raises the RAC with it. A merged host's past does not."""
    if gain.fits_rac or not gain.per_day:
        return False
    if len(rates) == 1:
        return gain.fits_rac is not None
    factor = _JUMP_WITHOUT_RAC if gain.fits_rac is None else _JUMP
    return gain.per_day > factor * statistics.median_low(rates)
