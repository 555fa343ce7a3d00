"""A client's event log: the second at which each task starts and ends, and word
that something has changed.
"""

import re

from .. import values
from ..client import events
from ..client.rpc import Client
from ..observations import Observation

_EDGE = re.compile(r"Starting task (\S+)|Computation for task (\S+) finished")
_CHANGE = re.compile(
    r"Computation for task|Scheduler request completed|Re-reading cc_config|.{0,600}\baborted by"
)
_KEPT_S = 60


class Messages:
    """It lasts for one connection, since a restarted client numbers its messages afresh."""

    def __init__(self, client: Client) -> None:
        self._client, self._last = client, 0
        self.starts: dict[str, float] = {}
        self.ends: dict[str, float] = {}
        self.data_directory: str | None = None

    def backlog(self, host: str) -> list[Observation]:
        """What the log still holds of the time before we came: the cards by
        name, and maybe earlier tasks.
        """
        log = events.EventLog(host, False)
        for message in self._new():
            log.feed(message)
            if message.text.startswith("Data directory: ") and not message.project:
                self.data_directory = message.text.partition(": ")[2]
        return list(log.observations())

    def look(self, now: float) -> bool:
        """Whether the client's tasks or settings have changed."""
        for stamps in (self.starts, self.ends):
            for name in [name for name, at in stamps.items() if abs(now - at) > _KEPT_S]:
                del stamps[name]
        messages = self._new()
        for message in messages:
            if found := _EDGE.match(message.text):
                # Stamps are cut to whole seconds.
                (self.starts if found[1] else self.ends)[found[1] or found[2]] = message.at + 0.5
        return any(_CHANGE.match(message.text) for message in messages)

    def _new(self) -> list[events.Message]:
        reply = self._client.ask(
            f"<get_messages>\n<seqno>{self._last}</seqno>\n</get_messages>"
        ).first("msgs")
        self._last = max(
            [self._last, *(values.whole(each.get("seqno")) or 0 for each in reply.all("msg"))]
        )
        return list(events.rpc_messages(reply))
