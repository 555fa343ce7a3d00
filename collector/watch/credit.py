"""Follow a client's daily credit, from its files or, where those can't be read, by RPC."""

import math
from collections.abc import Iterable

from ..client.rpc import RpcClient
from ..observations import Credit, Observation
from ..readers import statistics

# Only each day's last total counts, and the client keeps that for weeks.
_ASK_EVERY_S = 900


class CreditPoller:
    """Passes on only the entries that are new or have changed."""

    def __init__(self) -> None:
        self._totals: dict[str | None, dict[float, float]] = {}  # by project and day
        self._asked_at = -math.inf

    def new(self, entries: Iterable[object]) -> list[Observation]:
        """Return the credit entries that differ from their project's previous listing."""
        found: list[Observation] = []
        listed: dict[str | None, dict[float, float]] = {}
        for each in entries:
            if isinstance(each, Credit):
                listed.setdefault(each.project, {})[each.day] = each.total
                if self._totals.get(each.project, {}).get(each.day) != each.total:
                    found.append(each)
        self._totals |= listed
        return found

    def ask(self, client: RpcClient, host: str, now: float, at_once: bool) -> list[Observation]:
        """Ask the client for its statistics, if that is due."""
        if abs(now - self._asked_at) < _ASK_EVERY_S and not at_once:
            return []
        self._asked_at = now
        reply = client.parsed(client.ask_if_known("<get_statistics/>"))
        return self.new(statistics.entries(reply, host))
