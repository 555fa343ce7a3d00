"""What the client is running, one look at a time."""

from dataclasses import dataclass, field, replace

from .. import values
from ..boinc_xml import Element
from ..client import hardware, state
from ..client.outcomes import outcome_of_state
from ..client.rpc import Client
from ..observations import Observation, SourceName, Task
from ..source import this_machine
from . import target

_DOWNLOADED = "2"
_DOWNLOAD_FAILED = -186

Card = tuple[str, int | None]  # a make, and BOINC's device number where it gives one


@dataclass(frozen=True)
class Running:
    card: Card
    elapsed_s: float


@dataclass
class Look:
    at: float
    running: dict[str, Running] = field(default_factory=dict)  # the app's GPU tasks
    others: list[Card] = field(default_factory=list)  # where other apps' tasks run
    waiting: set[str] = field(
        default_factory=set
    )  # the makes of card for which the app has tasks ready
    begun: set[str] = field(default_factory=set)  # the app's tasks that have run at all
    ended: list[Task] = field(default_factory=list)  # since the last look


@dataclass
class Queue:
    client: Client
    project: str
    app: str
    host: str = ""
    facts: list[Observation] = field(default_factory=list)  # about the host, from the first look
    _known: dict[str, Task] = field(default_factory=dict)
    _unfinished: set[str] = field(default_factory=set)

    def look(self, now: float) -> Look:
        first = not self.host
        results = self.client.ask("<get_results/>").first("results").all("result")
        held = {
            each.get("name") or "": each
            for each in results
            if each.get("project_url") == self.project
        }
        new = held.keys() - self._known.keys()
        if first or new:
            self._learn(now, first)
        look = Look(now)
        for result in results:
            name = result.get("name") or ""
            resource, _, device, _ = hardware.resources(result.get("resources"))
            if held.get(name) is result and self._is_mine(name):
                self._note(look, result, (resource, device or 0), name in new and not first)
            elif resource != "cpu" and state.is_running(result):
                look.others.append((resource, device))
        if gone := self._unfinished - held.keys():
            # A task can finish and be reported between two looks.
            old = state.old_results(
                self.client.ask("<get_old_results/>").first("old_results"), self.host, False
            )
            for task in old:
                if task.name in gone and task.project == self.project:
                    self._end(look, task)
            self._unfinished -= gone
        self._known = {name: task for name, task in self._known.items() if name in held}
        return look

    def _learn(self, now: float, first: bool) -> None:
        """Only the whole state, which is large, says which app a task is for."""
        whole = target.client_state(self.client)
        self.host = whole.first("host_info").get("domain_name") or this_machine()
        for each in state.observations(whole, self.host, False, None, now):
            if not isinstance(each, Task):
                self.facts += [each] if first else []
            elif each.project == self.project and each.name:
                self._known.setdefault(each.name, each)

    def _is_mine(self, name: str) -> bool:
        task = self._known.get(name)
        return bool(task and task.app == self.app and task.resource != "cpu")

    def _note(self, look: Look, result: Element, card: Card, is_new: bool) -> None:
        name, code = result.get("name") or "", values.whole(result.get("exit_status"))
        outcome = outcome_of_state(
            values.whole(result.get("state")), code, result.has("ready_to_report")
        )
        if outcome != "unfinished":
            if name in self._unfinished or is_new:
                ending = Task(
                    source=SourceName.WATCH,
                    name=name,
                    outcome=outcome,
                    exit_code=code and values.exit_code(code),
                )
                ending.elapsed_s = values.seconds(result.get("final_elapsed_time")) or None
                ending.cpu_s = values.seconds(result.get("final_cpu_time"))
                self._end(look, ending)
            return
        self._unfinished.add(name)
        if result.has("active_task"):
            look.begun.add(name)
        if state.is_running(result):
            look.running[name] = Running(
                card, values.seconds(result.first("active_task").get("elapsed_time")) or 0
            )
        elif result.get("state") == _DOWNLOADED and not any(
            result.has(tag) for tag in ("suspended_via_gui", "project_suspended_via_gui")
        ):
            look.waiting.add(card[0])

    def _end(self, look: Look, ending: Task) -> None:
        self._unfinished.discard(ending.name or "")
        if ending.exit_code == _DOWNLOAD_FAILED:  # it never came near the card
            return
        facts = {
            name: getattr(ending, name) for name in ("outcome", "exit_code", "elapsed_s", "cpu_s")
        }
        known = self._known[ending.name or ""]
        look.ended.append(
            replace(
                known,
                source=SourceName.WATCH,
                configured_concurrency=None,
                gpu_index=None,
                finished_by=look.at,
                **facts,
            )
        )
