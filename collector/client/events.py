"""Turn the messages of a client's event log into tasks, cards and events."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ...data.gpus import vendor_of
from ...data.names import PROJECT_RESET
from .. import values
from ..boinc_xml import Element
from ..observations import (
    Card,
    Computer,
    Download,
    Event,
    Observation,
    ProjectName,
    SourceName,
    Task,
)
from . import hardware
from .log_messages import Details, MessageKind, classify
from .logged_runs import LoggedRun, RunTracker

# A client lists its cards as it starts. A list that comes this much later is of another start.
_LISTS_CARDS_WITHIN_S = 600
_ByApi = dict[str, list[Card]]


class LoggedCards:
    """Collects the cards that a client lists in its event log at each start."""

    def __init__(self, host: str) -> None:
        self._host = host
        # By the client's start and the make, and then by the API that listed them.
        self._lists: dict[tuple[float, str], _ByApi] = defaultdict(dict)
        self._started_at = 0.0

    def begin_list(self, at: float) -> None:
        """Start a new list, because the client has started."""
        self._started_at = at

    def add(self, line: Details, at: float) -> None:
        """Add the card in one message."""
        if at - self._started_at > _LISTS_CARDS_WITHIN_S:
            self._started_at = at
        vendor = vendor_of(line["vendor"].replace("/", " ")) or "gpu"
        like = Card(
            source=SourceName.EVENT_LOG,
            host=self._host,
            seen_at=self._started_at,
            vendor=vendor,
            gpu_index=int(line["index"]),
            in_use="unused" not in line and "spare" not in line,
        )
        card = hardware.described_card(line["card"], like)
        if card.name:  # in a line that was cut short, the details run on from the name
            card.name = re.split(r" \((?:driver|CAL)\b", card.name)[0]
        api = line.get("api") or ("CAL" if vendor == "amd" else "CUDA")
        self._lists[self._started_at, vendor].setdefault(api, []).append(card)

    def name_of(self, vendor: str, index: int) -> str | None:
        """A card's model from the log's own list, which holds even if the time zone is wrong."""
        listed = _longest_list(self._lists.get((self._started_at, vendor), {}))
        names = [card.name for card in listed if card.gpu_index == index]
        return names[0] if len(names) == 1 else None

    def cards(self) -> Iterator[Card]:
        """The cards of every list, with full driver versions where the log has them."""
        in_log = {driver for by_api in self._lists.values() for driver in _nvidia_drivers(by_api)}
        for by_api in self._lists.values():
            from_opencl = {card.gpu_index: card.driver for card in by_api.get("OpenCL", [])}
            for position, card in enumerate(_longest_list(by_api)):
                driver = card.driver or from_opencl.get(card.gpu_index)
                if driver and card.vendor == "nvidia":
                    driver = _full_driver(driver, _nvidia_drivers(by_api) or in_log)
                yield replace(card, position=position, driver=driver)


def _longest_list(by_api: _ByApi) -> list[Card]:
    """The longest of the lists, since a card is listed once for each API that sees it."""
    return max((by_api.get(api, []) for api in ("CUDA", "OpenCL", "CAL")), key=len)


def _nvidia_drivers(by_api: _ByApi) -> set[str]:
    """The NVIDIA driver versions in the OpenCL lines, which give them in full."""
    cards = by_api.get("OpenCL", [])
    return {card.driver for card in cards if card.driver and card.vendor == "nvidia"}


def _full_driver(driver: str, full_versions: Iterable[str]) -> str:
    """580.105.08 for 580.99, unless another of the versions would be cut to the same."""
    fitting = [full for full in full_versions if hardware.short_nvidia_driver(full) == driver]
    return fitting[0] if len(fitting) == 1 else driver


SOURCE = SourceName.EVENT_LOG

# Clocks go back by an hour in autumn. A longer step back is another stretch of log, pasted later.
_LONGEST_STEP_BACK_S = 3 * 3600
# A client describes its computer as it starts. A line this much later is of another start.
_DESCRIBES_COMPUTER_WITHIN_S = 600


@dataclass(frozen=True, slots=True)
class Message:
    """One dated message of the event log."""

    at: float
    project: str | None
    text: str


def rpc_messages(reply: Element) -> Iterator[Message]:
    """The messages in a reply to get_messages."""
    for message in reply.all("msg"):
        if at := values.moment(message.get("time")):
            body = message.first("body").raw.strip().removeprefix("<![CDATA[").removesuffix("]]>")
            yield Message(at, message.get("project"), body.strip())


def host_named(messages: Iterable[Message]) -> str | None:
    """The host name that the messages state, if any."""
    meanings = (classify(message.text) for message in messages if " name: " in message.text)
    return next(
        (line["name"] for means, line in filter(None, meanings) if means is MessageKind.HOST), None
    )


class EventLog:
    """Collects observations from messages, which must be fed in order."""

    def __init__(self, host: str, assumed: bool, project: str | None = None) -> None:
        self.host, self._project = host, project
        self._runs = RunTracker(
            Task(source=SOURCE, host=host, host_assumed=assumed, project=project)
        )
        self._cards = LoggedCards(host)
        self._found: list[Observation] = []
        self._computer: Computer | None = None
        self._last_at = 0.0

    def feed(self, message: Message) -> None:
        """Process the next message."""
        if message.at < self._last_at - _LONGEST_STEP_BACK_S:
            self._runs.stop_tracking(self._last_at)
            self._cards.begin_list(0)
        if meaning := classify(message.text):
            # Each handler ignores the other kinds of message.
            self._on_computer(*meaning, message)
            self._on_project(*meaning, message)
            self._on_several_tasks(*meaning, message)
            self._on_run(*meaning, message)
            self._on_end(*meaning, message)
        self._last_at = message.at

    def ended_tasks(self) -> Iterator[Task]:
        """Yield and forget the tasks that ended so long ago that no line will name them again."""
        return self._runs.take_ended()

    def observations(self) -> Iterator[Observation]:
        """Everything found in the messages so far."""
        yield from self._found
        yield from self._cards.cards()
        yield from self._runs.tasks()

    def _on_computer(self, means: MessageKind, line: Details, message: Message) -> None:
        host, at = self.host, message.at
        match means:
            case MessageKind.CLIENT_STARTED:
                self._runs.restart_client(self._last_at, at)
                self._cards.begin_list(at)
                self._computer = None
                self._computer_at(at).boinc_version = line["version"]
            case MessageKind.HOST:
                self._computer_at(at)
            case MessageKind.PROCESSOR:
                computer = self._computer_at(at)
                computer.cpu_cores, computer.cpu = (
                    int(line["cores"]),
                    hardware.cpu_name(line["cpu"]),
                )
            case MessageKind.SYSTEM:
                self._computer_at(at).os = line["os"]
            case MessageKind.DETECTION_FAILED:
                kind = "gpu detection failed"
                self._found.append(
                    Event(source=SOURCE, host=host, seen_at=at, kind=kind, text=message.text)
                )
            case MessageKind.CARD:
                self._cards.add(line, at)
            case MessageKind.NO_GPU:
                self._found.append(
                    Event(source=SOURCE, host=host, seen_at=at, kind="no gpu", text=message.text)
                )
                if "name" in line:
                    self._runs.abort(self._run(line, message), "missing coprocessor", at)

    def _computer_at(self, at: float) -> Computer:
        """The record for this start of the client. A pasted log may lack the start line."""
        computer = self._computer
        if not computer or abs(at - (computer.seen_at or 0)) > _DESCRIBES_COMPUTER_WITHIN_S:
            computer = self._computer = Computer(source=SOURCE, host=self.host, seen_at=at)
            self._found.append(computer)
        return computer

    def _on_project(self, means: MessageKind, line: Details, message: Message) -> None:
        host, at, project = self.host, message.at, message.project or self._project
        match means:
            case MessageKind.PROJECT if message.project:
                link = ProjectName(source=SOURCE, host=host, title=message.project)
                link.project, link.site_host = line["url"], line.get("id")
                self._found.append(link)
            case MessageKind.DOWNLOADED:
                self._found.append(
                    Download(
                        source=SOURCE, host=host, project=project, seen_at=at, file=line["name"]
                    )
                )
            case MessageKind.PROJECT_RESET:
                reset = Event(source=SOURCE, host=host, seen_at=at, kind=PROJECT_RESET)
                reset.project = reset.text = project
                self._found.append(reset)
        if means in (MessageKind.PROJECT_RESET, MessageKind.PROJECT_DETACHED) and project:
            for run in self._runs.begun(project):
                self._runs.end_as_aborted(run, at)

    def _on_several_tasks(self, means: MessageKind, line: Details, message: Message) -> None:
        runs, at = self._runs, message.at
        match means:
            case MessageKind.SUSPENDED:
                runs.suspend(*self._suspension(line, message), at)
            case MessageKind.RESUMED:
                runs.unsuspend(*self._suspension(line, message), at)
            case MessageKind.CLIENT_EXITING:
                runs.suspend(runs.begun(), "exit", at)
            case MessageKind.WOKE_UP:
                runs.suspend(runs.begun(), "gap", at - int(line["seconds"]))
                runs.unsuspend(runs.begun(), "gap", at)
            case MessageKind.CLOCK_SET_BACK:
                runs.forget_starts()
            case MessageKind.SOME_TASK_POSTPONED:
                runs.postpone_one_of(message.project, at)
            case MessageKind.ALL_ABORTED:
                for run in runs.begun():
                    runs.abort(run, "client exiting", at)

    def _suspension(self, line: Details, message: Message) -> tuple[list[LoggedRun], str]:
        """The tasks that a suspension is about, and its cause."""
        (cause,) = line
        begun = self._runs.begun(message.project if cause == "project" else None)
        if cause == "name":
            return [run for run in begun if run.name == line["name"]], cause
        if cause in ("gpus", "remote_desktop"):
            return [run for run in begun if run.may_use_a_gpu], cause
        return begun, cause

    def _on_run(self, means: MessageKind, line: Details, message: Message) -> None:
        runs, at = self._runs, message.at
        match means:
            case MessageKind.ASSIGNED:
                device = vendor_of(line["vendor"]) or "gpu", int(line["index"])
                if "confirming" in line:
                    runs.confirm(line["name"], message.project, device, at)
                run = self._run(line, message)
                run.device, run.task.gpu = device, self._cards.name_of(*device)
            case MessageKind.STARTED:
                runs.start(self._run(line, message), line, at)
            case MessageKind.CONTINUED:
                runs.resume(self._run(line, message), at, new_process=line.get("how") == "start")
            case MessageKind.STOPPED:
                runs.stop(self._run(line, message), at)
            case MessageKind.DIED:
                runs.crash(self._run(line, message), at)

    def _on_end(self, means: MessageKind, line: Details, message: Message) -> None:
        runs, at = self._runs, message.at
        match means:
            case MessageKind.FINISHED:
                runs.finish(self._run(line, message), at)
            case MessageKind.EXITED:
                runs.note_exit(self._run(line, message), line)
            case MessageKind.SUCCEEDED:
                self._run(line, message).task.outcome = "success"
            case MessageKind.FAILED:
                runs.fail(self._run(line, message), line.get("reason"), at)
            case MessageKind.CALLED_OFF:
                runs.end_as_aborted(self._run(line, message), at)
            case MessageKind.ABORTED:
                runs.abort(self._run(line, message), line["reason"], at)

    def _run(self, line: Details, message: Message) -> LoggedRun:
        return self._runs.named(line["name"], message.project)
