"""What a client's event log tells of its tasks and its hardware."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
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
from .outcomes import outcome_of_exit
from .sharing import Sharing

SOURCE = SourceName.EVENT_LOG


# Clocks go back by an hour in autumn. A longer step back is another stretch of log, pasted later.
_LONGEST_STEP_BACK_S = 3 * 3600
# A client lists its cards as it starts. A list that comes this much later is of another start.
_LISTS_CARDS_WITHIN_S = 600
_LONGEST_MESSAGE = 1000  # none that we read is longer, and a longer one would be slow to search
_ABORTED_BY_CLIENT = 194


@dataclass(frozen=True)
class Message:
    at: float
    project: str | None
    text: str


@dataclass
class _Run:
    task: Task
    device: tuple[str, int] | None = None
    interrupted: bool = False
    followed: bool = False  # the log has its every start and stop (cpu_sched)
    restarts: int = 0


def rpc_messages(reply: Element) -> Iterator[Message]:
    for message in reply.all("msg"):
        if at := values.moment(message.get("time")):
            body = message.first("body").raw.strip().removeprefix("<![CDATA[").removesuffix("]]>")
            yield Message(at, message.get("project"), body.strip())


def host_named(messages: Iterable[Message]) -> str | None:
    names = (re.match(r"(?:Host|Computer) name: (.+)", message.text) for message in messages)
    return next((found[1].strip() for found in names if found), None)


def _one_list(by_api: dict[str, list[Card]]) -> list[Card]:
    """A card is listed once for each API that sees it."""
    return max((by_api.get(api, []) for api in ("CUDA", "OpenCL", "CAL")), key=len)


def _with_drivers(by_api: dict[str, list[Card]]) -> Iterator[Card]:
    drivers = {card.gpu_index: card.driver for card in by_api.get("OpenCL", [])}
    for position, card in enumerate(_one_list(by_api)):
        yield replace(card, position=position, driver=card.driver or drivers.get(card.gpu_index))


def _conclude(run: _Run) -> None:
    """Fill in what follows once the whole log has been read."""
    task = run.task
    if task.finished_at is None and task.outcome is None:
        task.outcome = "unfinished"
    if run.followed and task.started_at:
        task.restarts = run.restarts
    if task.started_at and task.finished_at and not run.interrupted:
        elapsed_s = task.finished_at - task.started_at
        task.elapsed_s = elapsed_s if elapsed_s >= 0 else None
    # A failure with exit code 0 failed for some other reason.
    task.exit_code = 0 if task.outcome == "success" else task.exit_code or None


class EventLog:
    """Feed it messages in order; then take its observations."""

    def __init__(self, host: str, assumed: bool, project: str | None = None) -> None:
        self._like = Task(source=SOURCE, host=host, host_assumed=assumed, project=project)
        self._runs: dict[str, _Run] = {}
        self._active: dict[str, _Run] = {}
        self._sharing = Sharing()
        self._paused: list[str] = []
        self._found: list[Observation] = []
        # By the client's start and the make, and then by the API that listed them.
        self._cards: dict[tuple[float, str], dict[str, list[Card]]] = defaultdict(dict)
        self._computer: Computer | None = None
        self._last_at = self._started_at = 0.0
        self._blind_until = 0.0  # until then a task of unknown device may have been running

    def feed(self, message: Message) -> None:
        if message.at < self._last_at - _LONGEST_STEP_BACK_S:
            self._stop_all(self._last_at)
            self._started_at = 0
        if found := _ANY.match(message.text[:_LONGEST_MESSAGE]):
            pattern, act = _RULES[int(str(found.lastgroup)[1:])]
            if detail := pattern.match(found.string):
                act(self, detail, message)
        self._last_at = message.at

    def observations(self) -> Iterator[Observation]:
        yield from self._found
        for by_api in self._cards.values():
            yield from _with_drivers(by_api)
        for name, run in self._runs.items():
            _conclude(run)
            if run.device:
                self._place(run, name, run.device)
            yield run.task

    def _place(self, run: _Run, name: str, device: tuple[str, int]) -> None:
        task, share = run.task, self._sharing.shares[name]
        task.resource, task.gpu_index = device
        if sum(seconds > 0 for seconds in share.seconds.values()) > 1:
            task.left_out = "moved between cards"
        company_is_known = task.started_at and task.started_at >= self._blind_until
        if run.followed and task.finished_at and company_is_known:
            task.concurrency = share.concurrency

    def _run(self, name: str, message: Message) -> _Run:
        run = self._runs.setdefault(name := name.strip(), _Run(replace(self._like, name=name)))
        run.task.project = message.project or run.task.project
        return run

    def _stop_all(self, at: float, gpu_only: bool = False) -> list[str]:
        stopped = [name for name, run in self._active.items() if run.device or not gpu_only]
        for name in stopped:
            self._active.pop(name).interrupted = True
            self._sharing.stop(name, at)
        return stopped

    def _go(self, run: _Run, at: float) -> None:
        self._active[str(run.task.name)] = run
        if run.device:
            self._sharing.start(run.task.name, run.device, at)

    def _halt(self, run: _Run, at: float) -> None:
        self._active.pop(str(run.task.name), None)
        self._sharing.stop(run.task.name, at)

    def _client_started(self, found: re.Match[str], message: Message) -> None:
        self._stop_all(self._last_at)
        self._started_at, self._paused = message.at, []
        self._computer = Computer(
            source=SOURCE, host=self._like.host, seen_at=message.at, boinc_version=found[1]
        )
        self._found.append(self._computer)

    def _described(self, found: re.Match[str], message: Message) -> None:
        if self._computer and found[1]:
            self._computer.cpu_cores = int(found[1])
            self._computer.cpu = hardware.cpu_name(found[2])
        elif self._computer:
            self._computer.os = found[3]

    def _card_listed(self, found: re.Match[str], message: Message) -> None:
        if message.at - self._started_at > _LISTS_CARDS_WITHIN_S:
            self._started_at = message.at
        vendor = vendor_of(found["vendor"].replace("/", " ")) or "gpu"
        like = Card(source=SOURCE, host=self._like.host, seen_at=self._started_at, vendor=vendor)
        like.gpu_index, like.in_use = int(found["index"]), not (found["unused"] or found["spare"])
        card = hardware.described_card(found["card"], like)
        self._cards[self._started_at, vendor].setdefault(found["api"] or "CUDA", []).append(card)

    def _no_gpu(self, found: re.Match[str], message: Message) -> None:
        self._found.append(
            Event(
                source=SOURCE,
                host=self._like.host,
                seen_at=message.at,
                kind="no gpu",
                text=found[0],
            )
        )

    def _project_listed(self, found: re.Match[str], message: Message) -> None:
        if message.project:
            link = ProjectName(
                source=SOURCE, host=self._like.host, project=found[1], title=message.project
            )
            self._found.append(replace(link, site_host=found[2]))

    def _downloaded(self, found: re.Match[str], message: Message) -> None:
        download = Download(source=SOURCE, host=self._like.host, seen_at=message.at, file=found[1])
        download.project = message.project or self._like.project
        self._found.append(download)

    def _project_reset(self, found: re.Match[str], message: Message) -> None:
        reset = Event(source=SOURCE, host=self._like.host, seen_at=message.at, kind=PROJECT_RESET)
        reset.project = reset.text = message.project or self._like.project
        self._found.append(reset)

    def _assigned(self, found: re.Match[str], message: Message) -> None:
        unseen = found["name"].strip() not in self._runs
        run = self._run(found["name"], message)
        run.device = vendor_of(found["vendor"]) or "gpu", int(found["index"])
        # Named from the log's own list, the card is right even if the log's zone is not.
        listed = _one_list(self._cards.get((self._started_at, run.device[0]), {}))
        names = [card.name for card in listed if card.gpu_index == run.device[1]]
        run.task.gpu = names[0] if len(names) == 1 else None
        # A confirmation is of a task that runs already, perhaps since before the log began.
        name = run.task.name
        is_uncounted = unseen or (name in self._active and not self._sharing.is_running(name))
        if found.groupdict().get("confirming") and is_uncounted:
            self._blind_until = message.at
            self._go(run, message.at)

    def _started(self, found: re.Match[str], message: Message) -> None:
        run = self._run(found["name"], message)
        if found["verb"] == "Starting":
            run.task.started_at = run.task.started_at or message.at
        else:
            run.interrupted = True
            run.restarts += found["verb"] == "Restarting"
        if found["app"]:
            run.followed = True
            run.task.app, run.task.plan_class = found["app"], found["plan_class"]
            run.task.version = values.version_from_number(found["version"])
            # Clients before 6.12 left the plan class out, and they left the slot out too.
            run.task.resource = "cpu" if found["slot"] and not found["plan_class"] else None
        self._go(run, message.at)

    def _preempted(self, found: re.Match[str], message: Message) -> None:
        if run := self._runs.get(found[1] or found[2]):
            run.interrupted = True
            self._halt(run, message.at)

    def _suspended(self, found: re.Match[str], message: Message) -> None:
        for run in self._active.values():
            run.interrupted |= run.task.resource != "cpu"
        self._paused += self._stop_all(message.at, gpu_only=bool(found.groupdict().get("gpu")))

    def _resumed(self, found: re.Match[str], message: Message) -> None:
        # A GPU task is quit, not paused, and logs its own restart if cpu_sched is on.
        for name in self._paused:
            if not self._runs[name].device and self._runs[name].task.finished_at is None:
                self._go(self._runs[name], message.at)
        self._paused = []

    def _finished(self, found: re.Match[str], message: Message) -> None:
        run = self._run(found[1], message)
        if not run.task.started_at and not run.followed and not run.device:
            self._blind_until = message.at
        run.task.finished_at = message.at
        self._halt(run, message.at)

    def _exited(self, found: re.Match[str], message: Message) -> None:
        task, number = self._run(found[1], message).task, int(found[3])
        if task.outcome is not None:
            return
        if found[2] == "status":  # Unix's, in which the lower byte is a signal
            code, signal = divmod(number, 256)
            task.exit_code = None if signal else code
        else:
            task.exit_code = values.exit_code(number)

    def _failed(self, found: re.Match[str], message: Message) -> None:
        task = self._run(found[1] or found[2], message).task
        task.outcome = task.outcome or "error"

    def _aborted(self, found: re.Match[str], message: Message) -> None:
        task = self._run(found["name"] or found["by_user"], message).task
        reason = found["reason"] or "by user"
        codes = (code for sign, code in _ABORT_CODES.items() if re.search(sign, reason))
        code = next(codes, _ABORTED_BY_CLIENT)
        task.exit_code, task.outcome, task.error = code, outcome_of_exit(code), found["reason"]

    def _uploading(self, found: re.Match[str], message: Message) -> None:
        # "Computation finished" is printed for crashes too. Only a success has anything to upload.
        for name in (found[1], re.sub(r"(_r\d+)?_\d+(\.\w+)*$", "", found[1])):
            if (run := self._runs.get(name)) and run.task.finished_at:
                run.task.outcome = run.task.outcome or "success"


# The log gives the reason for an abort in words, and the client ends the task with these codes.
_ABORT_CODES = {
    "elapsed time": 197,
    "disk": 196,
    "memory|working set": 198,
    "deadline": 200,
    "by user": 203,
}
_ACTIONS: dict[str, Callable[[EventLog, re.Match[str], Message], None]] = {
    r"Starting BOINC client version (\S+)": EventLog._client_started,
    r"Exiting$": EventLog._suspended,
    r"Processor: (\d{1,4}) \S+ (.+)|OS: (.+)": EventLog._described,
    r"(?:(?P<api>CUDA|OpenCL|CAL): |(?=NVIDIA GPU \d))(?P<vendor>[^:]{1,60}?) (?P<index>\d\d?)"
    r"(?P<unused> \([a-z ]+\))?: (?P<spare>\(not used\) )?(?P<card>.+)": EventLog._card_listed,
    r"No usable GPUs? found|.{0,80}\bGPU (?:is )?missing.*|Missing coprocessor.*": EventLog._no_gpu,
    r"URL (\S+); Computer ID (?:(\d{1,12})|not assigned)": EventLog._project_listed,
    r"(?:\[file_xfer\] )?Finished download of (?:file )?(.+?)"
    r"(?: \(\d+ bytes\))?$": EventLog._downloaded,
    r"Resetting project$": EventLog._project_reset,
    r"\[coproc(?:_debug)?\] Assigning (?:[\d.]+ of )?(?P<vendor>.{1,40}?) "
    r"(?:free |pending )?instance (?P<index>\d\d?) to (?P<name>.+)": EventLog._assigned,
    r"\[coproc(?:_debug)?\] (?P<vendor>.{1,40}?) instance (?P<index>\d\d?): "
    r"(?P<confirming>confirming) (?:[\d.]+ instance )?for (?P<name>.+)": EventLog._assigned,
    r"(?:\[cpu_sched\] )?(?P<verb>Starting|Restarting|Resuming) task (?P<name>.+?)"
    r"(?: using (?P<app>\S+) version (?P<version>\d+)(?: \((?P<plan_class>[^()]+)\))?"
    r"(?P<slot> in slot \d+)?)?$": EventLog._started,
    r"\[cpu_sched\] Preempting (.+) \(|task (.+) suspended by user": EventLog._preempted,
    r"Suspending (?P<gpu>GPU )?computation": EventLog._suspended,
    r"Resuming (?:GPU )?computation": EventLog._resumed,
    r"Computation for (?:task|result) (.+) finished": EventLog._finished,
    r"\[task\] Process for (.+) exited, (status|exit code) (\d{1,10})": EventLog._exited,
    r"Output file \S+ for task (.+) absent"
    r"|\[task\] result state=COMPUTE_ERROR for (.+) from CS::app_f": EventLog._failed,
    r"Aborting task (?P<name>[^:;]+)[:;] (?P<reason>.+)"
    r"|task (?P<by_user>.+) aborted by user": EventLog._aborted,
    r"(?:Started upload of|\[task\] result state=FILES_UPLOADING for) "
    r"(.+?)(?: from CS.*)?$": EventLog._uploading,
}
_RULES = [(re.compile(pattern), act) for pattern, act in _ACTIONS.items()]
# One pass picks the rule, since most lines of a log match none.
_WITHOUT_NAMES = [re.sub(r"[(][?]P<[a-z_]+>", "(?:", pattern) for pattern in _ACTIONS]
_ANY = re.compile("|".join(f"(?P<r{at}>{pattern})" for at, pattern in enumerate(_WITHOUT_NAMES)))
