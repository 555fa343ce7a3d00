"""Poll a client's event log for tasks' exact start and end times, failures and changes."""

import re
from collections.abc import Iterator

from .. import values
from ..boinc_xml import unescape
from ..client import events
from ..client.log_messages import MessageKind, classify
from ..client.rpc import RpcClient
from ..observations import Observation

_EDGE = re.compile(r"Starting task (\S+)|Computation for task (\S+) finished")
_CHANGE = re.compile(
    r"Computation for task|Scheduler request completed|Re-reading cc_config|.{0,600}\baborted by"
)
# An old result has nothing but an exit code, which may be 0. These say that it failed, and why.
_FAILURES = (MessageKind.FAILED, MessageKind.ABORTED, MessageKind.CALLED_OFF)
_FACTS = re.compile(r"<(project|seqno|time)>([^<]{0,600})")
_KEPT_S = 60
_ABORTING_S = 90  # the client kills a task that has not quit a minute after it was aborted


class MessagePoller:
    """Reads new messages. A restarted client renumbers them, so it needs a new reader."""

    def __init__(self, client: RpcClient) -> None:
        self._client, self._last = client, 0
        self.starts: dict[str, float] = {}
        self.ends: dict[str, float] = {}
        self.data_directory: str | None = None
        self._failures: list[events.Message] = []
        self._has_new_failure = False

    def ask(self) -> str:
        """Fetch the messages that are new, unparsed."""
        request = f"<get_messages>\n<seqno>{self._last}</seqno>\n</get_messages>"
        return self._client.ask_if_known(request)

    def backlog(self, reply: str, host: str) -> Iterator[Observation]:
        """Observations from before `watch` connected: the cards' names, and earlier tasks."""
        log = events.EventLog(host, False)
        for message in self._new(reply):
            log.feed(message)
            if message.text.startswith("Data directory: ") and not message.project:
                self.data_directory = message.text.partition(": ")[2]
        return log.observations()

    def look(self, now: float) -> bool:
        """Read the new messages. True if the client's tasks or settings have changed."""
        for stamps in (self.starts, self.ends):
            for name in [name for name, at in stamps.items() if abs(now - at) > _KEPT_S]:
                del stamps[name]
        messages = list(self._new(self.ask()))
        for message in messages:
            if found := _EDGE.match(message.text):
                # Stamps are cut to whole seconds.
                (self.starts if found[1] else self.ends)[found[1] or found[2]] = message.at + 0.5
            elif (meaning := classify(message.text)) and meaning[0] in _FAILURES:
                self._failures.append(message)
                self._has_new_failure = True
        return any(_CHANGE.match(message.text) for message in messages)

    def failures(self, host: str) -> Iterator[Observation]:
        """The tasks that were lately logged as failed or aborted, if any is new.

        Recent ones are read again, since an aborted task's output is reported missing some polls
        later, which alone would look like an error.
        """
        log = events.EventLog(host, False)
        if self._has_new_failure:
            for message in self._failures:
                log.feed(message)
            newest = self._failures[-1].at
            self._failures = [each for each in self._failures if newest - each.at <= _ABORTING_S]
            self._has_new_failure = False
        return log.observations()

    def _new(self, reply: str) -> Iterator[events.Message]:
        """The unseen messages. Forty clients' logs of 2,000 are too many to parse as XML."""
        seen = self._last
        for around, body in _split(reply):
            facts = dict(_FACTS.findall(around))
            number = values.whole(facts.get("seqno", "").strip()) or 0
            self._last = max(self._last, number)
            if not 0 < number <= seen and (at := values.moment(facts.get("time", "").strip())):
                yield events.Message(at, unescape(facts.get("project", "").strip()) or None, body)


def _split(reply: str) -> Iterator[tuple[str, str]]:
    """Each message without its body, and its body, which may hold any tag."""
    at = 0
    while (start := reply.find("<body>", at)) >= 0:
        opening = reply[start + len("<body>") : start + 40].lstrip()
        inner_end = reply.find("]]>", start) if opening.startswith("<![CDATA[") else start
        stop = reply.find("</body>", inner_end) if inner_end >= 0 else -1
        if stop < 0 or (end := reply.find("</msg>", stop)) < 0:
            return
        body = reply[start + len("<body>") : stop].strip()
        around = reply[at:start] + reply[stop:end]
        yield around, body.removeprefix("<![CDATA[").removesuffix("]]>").strip()
        at = end
