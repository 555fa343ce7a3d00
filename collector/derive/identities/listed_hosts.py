"""Fill listed_setups: the rows of lists of hosts, each under the computer that it means."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable

from ...sql import Connection, put, records, rows

_FACTS = """app VARCHAR, gpu VARCHAR, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT,
    concurrency DOUBLE, watts DOUBLE, price DOUBLE"""
_NAMES = """SELECT alias, host FROM host_keys UNION SELECT host, host FROM host_keys
    UNION SELECT site_host, host FROM site_hosts"""


def name_key(name: str) -> str:
    """The same for "Zoë's PC", "zoes-pc" and "ZOES_PC"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()))) or name


def matcher(db: Connection) -> Callable[[str], list[str]]:
    """A function from a typed name to the hosts that it may mean. The exact spelling wins."""
    exact, loose = defaultdict(set), defaultdict(set)
    for name, host in rows(db, _NAMES):
        exact[name.lower()].add(host)
        loose[name_key(name)].add(host)
    return lambda typed: sorted(exact[typed.lower()] or loose[name_key(typed)])


def update(db: Connection) -> None:
    """Rebuild the table. Of several lists that name a host, the one saved last counts."""
    by_host = defaultdict(list)
    if listed := records(db, "FROM seen_listed_hosts ORDER BY seen_at, line"):
        hosts_called = matcher(db)
        for row in listed:
            if len(hosts := hosts_called(row["host"])) == 1:
                by_host[hosts[0]].append(row)
    facts = [column.split()[0] for column in _FACTS.split(",")]
    setups = [
        (host, *(row[fact] for fact in facts))
        for host, own in by_host.items()
        for row in own
        if row["seen_at"] == own[-1]["seen_at"]
    ]
    put(db, "listed_setups", f"host VARCHAR, {_FACTS}", setups)
