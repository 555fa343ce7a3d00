"""The results of `bench`. `render` writes their sentences."""

from dataclasses import dataclass, field
from enum import StrEnum

from ...util.result import Result
from ..compare.results import Comparisons
from ..explain.results import Finding

WARM_UP = 0  # the number of the round that is not timed


class RunOutcome(StrEnum):
    """How a run ended. The values are stored."""

    SUCCESS = "success"
    ERROR = "error"  # it crashed, did not start, or reported an error
    NO_OUTPUT = "no output"
    HUNG = "hung"
    STOPPED = "stopped"  # when the budget was spent. That is no failure

    __repr__ = str.__repr__  # results show the plain string


@dataclass(frozen=True)
class BenchSide:
    """One way to run a workunit."""

    label: str
    program: str  # its path
    arguments: str = ""
    at_a_time: int = 1
    version: str | None = None
    plan_class: str | None = None


@dataclass(frozen=True)
class Run:
    """One copy of a side's program, on one workunit."""

    round: int
    side: str  # its label
    workunit: str
    elapsed_s: float
    outcome: RunOutcome = RunOutcome.SUCCESS
    copy: int = 0
    cpu_s: float | None = None
    energy_wh: float | None = None
    exit_code: int | None = None  # on POSIX, negative for a signal
    missing: list[str] = field(default_factory=list)  # outputs that are absent or cut short
    outputs: dict[str, str] = field(default_factory=dict, repr=False)  # the digest of each
    stderr: str = field(default="", repr=False)  # of a failure
    error: str | None = None  # why it failed, where its exit code does not say
    finished_at: float = field(default=0, repr=False)
    gpu: str | None = field(default=None, repr=False)
    # The size and the first bytes of each output.
    starts: dict[str, tuple[int, bytes]] = field(default_factory=dict, repr=False)
    left_running: bool = field(default=False, repr=False)  # its background processes were ended

    @property
    def has_failed(self) -> bool:
        """Whether the run counts against its side."""
        return self.outcome not in (RunOutcome.SUCCESS, RunOutcome.STOPPED)


@dataclass(frozen=True)
class Outputs:
    """How a candidate's outputs compare with the baseline's, by their names."""

    identical: list[str]
    different: list[str]
    unsteady: list[str]  # the baseline's own runs disagree, so nothing can be said
    missing: list[str]  # among `different`: the candidate never wrote them

    @property
    def match(self) -> bool | None:
        """Whether all are identical, or None if that can't be told."""
        if self.different:
            return False
        return True if self.identical and not self.unsteady else None


@dataclass(frozen=True)
class Benchmark(Comparisons):
    """The result of `bench`: each later side against the first."""

    outputs_match: bool | None = None
    rounds: int = 0  # that were finished, without the warm-up
    settled: bool = False  # false if it ended for another reason than having its answer
    stopped: str | None = None  # why it broke off, other than by its budget
    sides: list[BenchSide] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # as from `explain`, on failed runs
    seed: int = 0
    outputs: list[Outputs] = field(default_factory=list, repr=False)  # for each comparison


@dataclass(frozen=True)
class BenchPlan(Result[BenchSide]):
    """What `bench` will run, and how long that will take."""

    sides: list[BenchSide]
    workunits: list[str]
    shortest_s: float | None  # these two: None if the time of a run is unknown
    expected_s: float | None
    budget_s: float
    disk_bytes: int
    notes: list[str]

    def _items(self) -> list[BenchSide]:
        return self.sides
