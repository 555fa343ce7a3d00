"""What `bench` runs. A job comes from a user's programs and folders, or from BOINC's queue."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Program:
    """One build. A side of the comparison is a program, its arguments and its concurrency."""

    label: str  # unique in its job, such as "1.33 (cuda55)"
    path: Path  # the executable, as the plan shows it
    version: str | None = None
    plan_class: str | None = None


@dataclass(frozen=True)
class Workunit:
    """One input, on which every side is run."""

    name: str  # unique in its job
    size_bytes: int  # the most that one run's folder needs, with its program and outputs
    expected_s: float | None = None  # of one run, alone on the card
    limit_s: float | None = None  # a longer run is hung, whatever the other runs took


@dataclass(frozen=True)
class Launch:
    """How to start one run, and how to tell that it succeeded."""

    command: Sequence[str]  # the executable's absolute path, then its arguments
    working_directory: Path  # the run's folder, or one inside it
    environment: Mapping[str, str] = field(default_factory=dict)  # added to ours, less secrets
    # Paths are relative to the working directory from here on.
    # The files to compare, by a name that all sides share. None: every file that the run writes.
    outputs: Mapping[str, Path] | None = None
    required: Sequence[Path] = ()  # exit status 0 without one of these is a failure
    stderr_file: Path | None = None  # where the program redirects its stderr
    # Called after exit status 0. It returns why the run failed all the same, if it did.
    failure: Callable[[], str | None] = lambda: None


@dataclass(frozen=True)
class Subject:
    """What the result is about, as far as it is known."""

    app: str
    project: str | None = None
    host: str | None = None
    gpu: str | None = None  # the card's model
    gpu_vendor: str | None = None  # as in `CardSample.vendor`. It selects the power sensor
    gpu_pci_address: str | None = None


class Job(ABC):
    """Programs and workunits. Making a job writes nothing, and refuses what can't be run."""

    subject: Subject
    programs: Sequence[Program]  # the baseline first
    workunits: Sequence[Workunit]
    notes: Sequence[str] = ()  # sentences for the plan
    staging_bytes: int = 0  # the disk space that `session` takes

    @contextmanager
    def session(
        self, staging: Path, stop_if_cancelled: Callable[[], None] = lambda: None
    ) -> Iterator[Callable[[], None]]:
        """Get ready after consent: copy inputs to `staging`, pause BOINC. Undo that on leaving.

        It yields a function that is called about once a second, from the caller's thread, while
        programs run, and between runs. That may raise a `CrunchbenchError` to end the benchmark.
        The caller deletes `staging`. `stop_if_cancelled` is called while getting ready.
        """
        yield lambda: None

    @abstractmethod
    def prepare(
        self, program: Program, workunit: Workunit, arguments: Sequence[str], folder: Path
    ) -> Launch:
        """Fill an empty folder for one run. `arguments` are the user's, and come last."""
