"""The result of `explain`, and a type for each problem that `render` words as a `Finding`."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Literal

from ...util.result import Result
from ..cohorts.selection import Row
from ..status.results import FarmCheck
from ..timeline.results import Drift, Step
from .codes import Meaning

Severity = Literal["error", "warning", "info"]


class FindingCode(StrEnum):
    """The kind of a finding."""

    HARMLESS_MESSAGE = "harmless-message"
    APP_ERROR = "app-error"
    CPU_TIME_LIMIT = "cpu-time-limit"
    WALL_TIME_LIMIT = "wall-time-limit"
    MEMORY_LIMIT = "memory-limit"
    GPU_MISSING = "gpu-missing"
    GPU_NOT_USED = "gpu-not-used"
    COMMAND_NOT_FOUND = "command-not-found"
    DEVICE_FAILURES = "device-failures"
    SLOWDOWN = "slowdown"
    GPU_UNDERUSED = "gpu-underused"
    NARROW_LINK = "narrow-link"
    SILENT = "silent"
    FAILING = "failing"
    INVALID = "invalid"
    HUNG = "hung"
    FAILURES_ROSE = "failures-rose"
    BROKEN_HOSTS = "broken-hosts"

    __repr__ = str.__repr__  # results show the plain string


@dataclass(frozen=True)
class Topic:
    """A finding's cause apart from its place, so that like findings can be merged."""

    summary: str  # it follows the list of places, as in "sat idle."
    host: str
    card: Hashable = None  # distinguishes one host's cards; None if it is about the whole host
    key: Hashable = None  # equal for the same cause; by default, the summary
    has_figures: bool = False  # each finding has its own sizes or dates
    counts_tasks: bool = False  # it is about tasks, and the summary is a whole sentence
    app: str | None = None  # those tasks' app and version


@dataclass(frozen=True)
class Subject:
    """A host, a card or a task that a finding is about."""

    host: str
    gpu: str | None = None
    resource: str | None = None
    app: str | None = None
    at: float | None = None  # when the task ended, or the problem began
    task: str | None = None
    project: str | None = None
    outcome: Literal["error", "invalid", "failed"] | None = None  # "failed" is either


@dataclass(frozen=True)
class Finding:
    """One problem, or a group of like ones, with its evidence and what to try."""

    code: FindingCode
    severity: Severity
    message: str
    evidence: list[str] = field(default_factory=list)
    advice: str | None = None
    tasks: int = 0  # how many it concerns; 0 if it is about hardware
    has_passed: bool = False
    group: dict[str, str] | None = None  # where failures rose: {"driver": "472.12"}; {} is all
    topic: Topic | None = field(default=None, repr=False, compare=False)
    subjects: list[Subject] = field(default_factory=list, repr=False, compare=False)


@dataclass(frozen=True)
class Findings(Result[Finding]):
    """The result of `explain`."""

    findings: list[Finding]  # current troubles as in `status`, then the rest, worst first
    notes: list[str] = field(default_factory=list)  # what the data can't tell
    recognised: bool = True  # False if there was nothing to judge, so no findings mean nothing
    minor_notes: list[str] = field(default_factory=list, repr=False)  # those only for --details

    @property
    def pool(self) -> list[str]:
        """The values of `compare --pool` that give the first group named a row of its own."""
        group = next((each.group for each in self.findings if each.group), {})
        return ["vendor" if key == "plan_class" else key for key in group]

    def _items(self) -> list[Finding]:
        return self.findings


# How tasks ended, and what their logs say


@dataclass(frozen=True)
class LimitReached:
    """What a task used and was allowed, in seconds or in bytes of memory."""

    used: float | None
    allowed: float | None
    assumed_gflops: str | None  # BOINC works its time limit out from this


@dataclass(frozen=True)
class KnownLine:
    """A log line that matches a rule in data/messages.toml."""

    id: str
    code: FindingCode
    meaning: str
    advice: str | None
    number: int
    text: str
    limit: LimitReached | None


@dataclass(frozen=True)
class Failure:
    """How a task failed."""

    code: FindingCode
    signal: int | None
    own_code: int | None  # the app's own number for its error
    meanings: list[Meaning]  # of its signal or exit code, and of the numbers in its error line
    causes: list[KnownLine]
    limit: LimitReached | None
    inferred_from_usage: bool  # no code or log line says that it hit a limit


@dataclass(frozen=True)
class Case:
    """One task and one of its problems."""

    task: Row
    trouble: KnownLine | Failure


@dataclass(frozen=True)
class TroubledTasks:
    """Tasks of one host, app and version that have the same problem, latest first."""

    cases: list[Case]
    cause: Hashable  # equal for the same trouble on another host or version


@dataclass(frozen=True)
class LoggedErrors:
    """Lines of one host's event log with the same meaning, or no known one. Earliest first."""

    lines: list[Row]
    code: FindingCode
    meaning: str | None
    advice: str | None


@dataclass(frozen=True)
class HungTasks:
    """The hung tasks of one app on one host, latest first."""

    tasks: list[Row]


# Failures that follow a card or a version


class Culprit(StrEnum):
    """What failures are attributed to."""

    CARD = "card"
    VERSION = "version"

    @property
    def other(self) -> "Culprit":
        """The version for a card, and the card for a version."""
        return Culprit.VERSION if self is Culprit.CARD else Culprit.CARD


@dataclass(frozen=True)
class LossCounts:
    """How many tasks ran, and how many were lost in each way."""

    tasks: int
    errors: int
    invalid: int
    stalls: int

    @property
    def lost(self) -> int:
        """All the lost tasks."""
        return self.errors + self.invalid + self.stalls


@dataclass(frozen=True)
class UnevenFailures:
    """A card or a version that loses significantly more tasks than the others."""

    host: str
    app: str
    culprit: Culprit
    name: str
    own: LossCounts
    others: LossCounts
    chance: float
    is_confounded: bool  # card and version changed together
    app_title: str | None = None
    hottest_c: float | None = None
    xids: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class DriverFaults:
    """NVIDIA Xid errors of a card that is not blamed for any failures."""

    host: str
    pci_address: str
    xids: list[Row]


# Failures among many hosts


@dataclass(frozen=True)
class Tally:
    """Errors among some tasks, or invalid results among the validated ones."""

    lost: int
    tasks: int
    hosts: int

    @property
    def rate(self) -> float:
        """The share that was lost."""
        return self.lost / (self.tasks or 1)


@dataclass(frozen=True)
class CommonError:
    """An exit code and error line, and how many tasks failed so."""

    exit_code: int | None
    line: str | None
    tasks: int


@dataclass(frozen=True)
class FailureRise:
    """A group of hosts whose errors or invalid results rose, with a version or at a date."""

    project: str
    app: str
    app_title: str | None
    is_invalid: bool
    group: dict[str, str]  # empty for all hosts that are in no other rise
    aliases: list[dict[str, str]]
    before: Tally  # on the same hosts
    after: Tally
    others: Tally  # after, on the other hosts
    hosts: list[str]  # those that lost most come first
    hosts_affected: float  # roughly what share of them
    error: CommonError | None
    has_passed: bool
    baseline: str | None = None
    versions: list[str] = field(default_factory=list)  # the new one, and later ones as bad
    since: float | None = None  # if no version accounts for it


@dataclass(frozen=True)
class BrokenHost:
    """A host that loses many tasks of an app."""

    host: str
    is_invalid: bool
    tally: Tally


@dataclass(frozen=True)
class BrokenHosts:
    """The hosts whose losses no group accounts for, worst first."""

    hosts: list[BrokenHost]


# Slowdowns


class Check(StrEnum):
    """A sensor reading that can explain a slowdown."""

    CLOCK = "clock speed"
    THROTTLING = "throttling"
    CPU_LOAD = "CPU load"
    TEMPERATURE = "temperature"


@dataclass(frozen=True)
class SensorChange:
    """A sensor's mean before and after a slowdown."""

    check: Check
    column: str  # of sensors.sql
    before: float
    after: float
    has_moved: bool
    has_improved: bool


@dataclass(frozen=True)
class Slowdown:
    """A step down in speed, with the sensors on either side of it."""

    step: Step
    has_recovered: bool
    sensors: list[SensorChange]


# Cards that are missing, idle, underused or held back. A row's columns are in its .sql file.


@dataclass(frozen=True)
class MissingGpu:
    """BOINC found no GPU, or its detection failed."""

    event: Row


@dataclass(frozen=True)
class RanOnCpu:
    """Tasks that asked for a GPU but ran on a CPU."""

    tasks: list[Row]


@dataclass(frozen=True)
class IdleCard:
    """A card with almost no load while its tasks ran."""

    card: Row


@dataclass(frozen=True)
class UnderusedCard:
    """A card that works below full load."""

    card: Row
    every_core_is_busy: bool


@dataclass(frozen=True)
class NarrowLink:
    """A card whose PCIe link is slower than it supports."""

    card: Row


Problem = (
    TroubledTasks
    | LoggedErrors
    | UnevenFailures
    | DriverFaults
    | HungTasks
    | Slowdown
    | Drift
    | MissingGpu
    | RanOnCpu
    | IdleCard
    | UnderusedCard
    | NarrowLink
)


class MissingFact(Enum):
    """A fact that tasks can lack. Each value is the condition on the tasks view."""

    VERSION = "version IS NULL"
    CARD = "gpu IS NULL AND resource IS DISTINCT FROM 'cpu'"
    LINK = "pcie_width IS NULL AND resource IS DISTINCT FROM 'cpu'"
    CONCURRENCY = "concurrency_per IS DISTINCT FROM 'card' AND resource IS DISTINCT FROM 'cpu'"
    VALIDATION = "validation IS NULL"
    POWER = "energy_wh IS NULL AND resource IS DISTINCT FROM 'cpu'"


@dataclass(frozen=True)
class MissingFacts:
    """How many successful tasks lack each fact."""

    tasks: int  # BOINC's successes
    lacking: dict[MissingFact, int]


@dataclass(frozen=True)
class Coverage:
    """Counts that show where the data is incomplete."""

    tasks: int
    blank_texts: list[str]  # the names of those that are a text in which no rule found anything
    has_hardware: bool
    only_in_a_job_log: int
    truncated_logs: int
    jobs_with_gpu_unproven: int
    jobs_with_ppn: int
    jobs_with_ppn_untimed: int
    busy_cores: float | None
    gaps: MissingFacts


@dataclass(frozen=True)
class Diagnosis:
    """Everything that `explain` found, before it is worded."""

    problems: list[Problem]
    coverage: Coverage
    farm: FarmCheck
    rises: list[FailureRise] = field(default_factory=list)  # they account for no other problem
