"""Fill host_periods: each host's operating system over time, and whether it is a stranger's."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from ....data import systems
from ....data.names import SHARED_PREFIX
from ...sql import Connection, column, put, rows
from ..cards.periods import FOREVER

_COLUMNS = "host VARCHAR, since DOUBLE, until DOUBLE, os VARCHAR, is_shared BOOLEAN"
_OBSERVED = """SELECT DISTINCT host, coalesce(seen_at, 0), os FROM resolved_computers
    WHERE os IS NOT NULL AND host IS NOT NULL ORDER BY ALL"""
# A pseudonym stays among a host's aliases when the host is renamed.
_SHARED = """SELECT host FROM host_keys WHERE regexp_full_match(alias, ? || '[0-9a-f]{16}')
    UNION SELECT host FROM other_hosts"""


def update(db: Connection) -> None:
    """Rebuild the table."""
    shared = set(column(db, _SHARED, SHARED_PREFIX))
    observed = defaultdict(list)
    for host, at, system in rows(db, _OBSERVED):
        observed[host].append((at, systems.family_of(system)))
    periods = [
        (host, *period, host in shared)
        for host in sorted({*observed, *shared})
        for period in _periods(observed[host])
    ]
    put(db, "host_periods", _COLUMNS, periods)


def _periods(observed: list[tuple[float, str]]) -> Iterator[tuple[float, float, str | None]]:
    """Yield the start, end and family of each period of one operating system.

    Few hosts ever change family, so the first that was seen holds for the past. Between
    observations of two families it is unknown.
    """
    runs = [list(run) for _, run in groupby(observed, lambda each: each[1])]
    since, family = -FOREVER, runs[0][0][1] if runs else None
    for earlier, later in pairwise(runs):
        last_seen, (changed_by, new_family) = earlier[-1][0], later[0]
        yield since, last_seen, family
        yield last_seen, changed_by, None
        since, family = changed_by, new_family
    yield since, FOREVER, family
