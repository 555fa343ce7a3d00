"""Poll the client for the tuned app's running, waiting and ended tasks."""

import re
from dataclasses import dataclass, field, replace

from .. import values
from ..boinc_xml import Element
from ..client import results, state
from ..client.ids import ClientIds, in_state
from ..client.log_messages import classify
from ..client.rpc import RpcClient
from ..observations import Observation, SourceName, Task
from ..source import this_machine
from . import target

_DOWNLOADED = "2"  # a result's state
_DOWNLOAD_FAILED = -186  # an exit code
_BAD_OUTPUT = re.compile(r"Output file [^\n<\]]+")  # a message in a reply to get_messages

Device = tuple[str, int | None]  # a make, and BOINC's device number where it gives one


@dataclass(frozen=True)
class RunningTask:
    """A running task's device, and its elapsed time so far."""

    card: Device
    elapsed_s: float


@dataclass
class QueueSnapshot:
    """The client's tasks at one poll."""

    at: float
    running: dict[str, RunningTask] = field(default_factory=dict)  # the app's GPU tasks
    others: list[Device] = field(default_factory=list)  # where other apps' tasks run
    waiting: set[str] = field(default_factory=set)  # the makes for which the app has tasks ready
    begun: set[str] = field(default_factory=set)  # the app's tasks that have run at all
    ended: list[Task] = field(default_factory=list)  # since the last poll


@dataclass
class QueuePoller:
    """Polls one app's tasks, and notices each ending once."""

    client: RpcClient
    project: str
    app: str
    host: str = ""
    ids: ClientIds = field(default_factory=ClientIds)
    facts: list[Observation] = field(default_factory=list)  # about the host, from the first poll
    _known: dict[str, Task] = field(default_factory=dict)  # the project's tasks
    _unfinished: set[str] = field(default_factory=set)  # the app's, at the last poll

    def look(self, now: float) -> QueueSnapshot:
        """Poll the client."""
        listed = self.client.ask("<get_results/>").first("results").all("result")
        held = {_name(each) for each in listed if each.get("project_url") == self.project}
        self._learn_of_new_tasks(held, now)
        look = QueueSnapshot(now)
        for result in listed:
            resource, device = results.device_of(result)
            if result.get("project_url") == self.project and self._is_mine(_name(result)):
                self._add_result(look, result, (resource, device or 0))
            elif resource != "cpu" and results.is_running(result):
                look.others.append((resource, device))
        self._find_reported(look, gone=self._unfinished - held)
        self._known = {name: task for name, task in self._known.items() if name in held}
        return look

    def _learn_of_new_tasks(self, held: set[str], now: float) -> None:
        """Fetch the whole state if there are new tasks. Only that says which app they are for."""
        is_first_poll, new = not self.host, held - self._known.keys()
        if not (is_first_poll or new):
            return
        whole = target.client_state(self.client)
        self.ids = in_state(whole)
        self.host = self.ids.name = self.ids.name or this_machine()
        for each in state.observations(whole, self.host, False, None, now):
            if isinstance(each, Task):
                if each.project == self.project and each.name:
                    self._known.setdefault(each.name, each)
            elif is_first_poll:
                self.facts.append(each)
        if not is_first_poll:  # a task can arrive and end between two polls
            self._unfinished.update(filter(self._is_mine, new))

    def _is_mine(self, name: str) -> bool:
        task = self._known.get(name)
        return bool(task and task.app == self.app and task.resource != "cpu")

    def _add_result(self, look: QueueSnapshot, result: Element, card: Device) -> None:
        name = _name(result)
        if results.outcome_of(result) != "unfinished":
            if name in self._unfinished:
                self._end(look, name, _ending(result))
            return
        self._unfinished.add(name)
        if result.has("active_task"):
            look.begun.add(name)
        if results.is_running(result):
            elapsed_s = values.seconds(result.first("active_task").get("elapsed_time"))
            look.running[name] = RunningTask(card, elapsed_s or 0)
        elif _is_ready(result):
            look.waiting.add(card[0])

    def _find_reported(self, look: QueueSnapshot, gone: set[str]) -> None:
        """Find the tasks that both finished and were reported since the last poll."""
        if not gone:
            return
        reply = self.client.ask("<get_old_results/>").first("old_results")
        failed = self._with_bad_output()
        for task in results.old_results(reply, self.host, False):
            if task.name in gone and task.project == self.project:
                if task.outcome == "success" and task.name in failed:
                    task.outcome = "error"
                self._end(look, task.name, task)
        self._unfinished -= gone

    def _with_bad_output(self) -> set[str]:
        """The tasks whose output was missing or too large. Their old results have exit code 0."""
        log = self.client.ask_if_known("<get_messages>\n<seqno>0</seqno>\n</get_messages>")
        messages = (classify(text.strip()) for text in _BAD_OUTPUT.findall(log))
        return {details["name"] for _, details in filter(None, messages)}

    def _end(self, look: QueueSnapshot, name: str, ending: Task) -> None:
        self._unfinished.discard(name)
        if ending.exit_code == _DOWNLOAD_FAILED:  # it never ran
            return
        task = replace(
            self._known[name],
            source=SourceName.WATCH,
            configured_concurrency=None,
            gpu_index=None,
            finished_by=look.at,
            outcome=ending.outcome,
            exit_code=ending.exit_code,
            elapsed_s=ending.elapsed_s,
            cpu_s=ending.cpu_s,
        )
        look.ended.append(task)


def _name(result: Element) -> str:
    return result.get("name") or ""


def _is_ready(result: Element) -> bool:
    is_suspended = result.has("suspended_via_gui") or result.has("project_suspended_via_gui")
    return result.get("state") == _DOWNLOADED and not is_suspended


def _ending(result: Element) -> Task:
    return Task(
        source=SourceName.WATCH,
        outcome=results.outcome_of(result),
        exit_code=results.exit_code_of(result),
        elapsed_s=values.seconds(result.get("final_elapsed_time")) or None,
        cpu_s=values.seconds(result.get("final_cpu_time")),
    )
