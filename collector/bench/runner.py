"""Run copies of a program in scratch folders, under supervisors, and collect what they did."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import psutil

from ...data.gpus import model_name
from ...data.names import STDOUT
from ...data.times import HOUR
from ...errors import CrunchbenchError
from ..hardware.probe import Probe
from ..hardware.samples import CardSample
from ..limits import MB
from ..stderr.privacy import masked
from . import supervisor
from .job import Job, Launch, Program, Subject, Workunit

_PREFIX = "crunchbench-bench-"
_SCRATCH = re.compile(rf"{_PREFIX}(\d{{1,9}})-\w{{8}}")
_SPARE_BYTES = 100 * MB
_POLL_S, _SAMPLE_S = 0.25, 1
# Cards report power about once a second, so a shorter run's energy is unknown.
_FEWEST_SAMPLES = 3
_SECRET = re.compile(
    r"^CRUNCHBENCH_|PASS(WORD|WD|PHRASE)|SECRET|CREDENTIAL|AUTHENTICATOR"
    r"|(^|_)(PASS|AUTH|COOKIE)(_|$)|(KEY|TOKEN)(_|$)|_PWD$",
    re.IGNORECASE,
)
# BOINC's library and Python write these for their own use.
_NOT_OUTPUTS = re.compile(r"std(err|out)\.(txt|old)|boinc_\w+(\.xml)?|init_data\.xml|.*\.pyc")


@dataclass(frozen=True)
class Ended:
    """What one copy of a program did."""

    status: int | None  # None if we ended it, or it did not start. On POSIX, negative for a signal
    elapsed_s: float
    cpu_s: float | None = None
    stderr: str = ""  # with secrets masked
    outputs: dict[str, str] = field(default_factory=dict)  # the digest of each
    starts: dict[str, tuple[int, bytes]] = field(default_factory=dict)  # each one's size and start
    left_running: bool = False  # processes that it started had to be ended
    missing: list[str] = field(default_factory=list)  # required outputs
    error: str | None = None  # why it failed, where its status does not say
    energy_wh: float | None = None  # its share of the card's
    gpu: str | None = None  # the card that was busy


def is_scratch(path: Path) -> bool:
    """Whether this is the name of a benchmark's scratch folder."""
    return bool(_SCRATCH.fullmatch(path.name))


def check_disk(needed_bytes: int) -> None:
    """Refuse if the temporary folder's disk is too small."""
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if free < (needed := needed_bytes + _SPARE_BYTES):
        variable = "TEMP" if sys.platform == "win32" else "TMPDIR"
        raise CrunchbenchError(
            f"There is too little disk space: the runs need {needed // MB:,} "
            f"MB in {folder}, and {free // MB:,} MB is free. Make room, or set {variable} to a "
            "folder on another disk."
        )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private folder, which is deleted afterwards even if this process is killed."""
    _clear_leftovers()
    folder = tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")
    with supervisor.start("clear", folder):  # leaving the block closes its input, and waits
        yield Path(folder)


def _clear_leftovers() -> None:
    """Delete the folders of benchmarks that ended with their supervisor, as in a power cut."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        name = _SCRATCH.fullmatch(folder.name)
        is_ours = os.access(folder, os.W_OK) and not folder.is_symlink()
        if name and is_ours and not psutil.pid_exists(int(name[1])):
            supervisor.delete(str(folder))


def environment_for(launch: Launch) -> dict[str, str]:
    """Return the user's environment without secrets, and with the launch's variables."""
    kept = {name: value for name, value in os.environ.items() if not _SECRET.search(name)}
    if name := os.environ.get("CRUNCHBENCH_OWN_VARIABLE"):  # see cli.main
        kept.pop(name, None)
    return kept | {"PWD": str(launch.working_directory), **launch.environment}


@dataclass
class Runner:
    """Runs a job's programs. `heartbeat` is called while they run, and may raise to stop them."""

    job: Job
    scratch: Path
    heartbeat: Callable[[], None]

    def run(
        self,
        program: Program,
        workunit: Workunit,
        arguments: Sequence[str],
        copies: int,
        limit_s: float,
    ) -> list[Ended]:
        """Start the copies together, and end those that still run after `limit_s`."""
        # Every side gets the same path, since a program may write it into its output.
        batch = self.scratch / "runs"
        try:
            launches = []
            for copy in range(copies):
                self.heartbeat()
                (batch / str(copy)).mkdir(parents=True)
                launches.append(self.job.prepare(program, workunit, arguments, batch / str(copy)))
            before = [_files_in(each.working_directory) for each in launches]
            reports = [batch / f"{copy}.json" for copy in range(copies)]
            gpu, watts = self._supervise(launches, reports, limit_s)
            told = list(map(_read_report, reports))
            longest_s = max(each.get("elapsed_s", 0) for each in told)
            energy_wh = watts and watts * longest_s / HOUR / copies
            return [
                _ended(*each, energy_wh, gpu) for each in zip(told, launches, before, strict=True)
            ]
        except OSError as error:
            raise CrunchbenchError(f"Can't run {program.label}: {error}.") from None
        finally:
            supervisor.delete(str(batch))

    def _supervise(
        self, launches: list[Launch], reports: list[Path], limit_s: float
    ) -> tuple[str | None, float | None]:
        """Run until all have ended, and return the busy card and its mean power."""
        samples: list[CardSample] = []
        with ExitStack() as held:
            # A new probe's energy meter covers nothing of the run before.
            probe = held.enter_context(Probe())
            running = [held.enter_context(supervisor.start("run", str(each))) for each in reports]
            held.callback(_end, running)
            for each in running:  # their start must not slow a run
                assert each.stdout
                each.stdout.readline()
            for each, launch in zip(running, launches, strict=True):
                order = {
                    "command": list(launch.command),
                    "folder": str(launch.working_directory),
                    "environment": environment_for(launch),
                }
                assert each.stdin
                each.stdin.write(json.dumps(order).encode() + b"\n")
            began = sampled = time.monotonic()
            while not _have_ended(running) and time.monotonic() - began < limit_s:
                self.heartbeat()
                if time.monotonic() - sampled >= _SAMPLE_S:
                    sampled = time.monotonic()
                    samples += probe.samples()
                    if shutil.disk_usage(self.scratch).free < _SPARE_BYTES / 2:
                        raise CrunchbenchError("The disk is nearly full, so the run was ended.")
        return busy_card(samples, self.job.subject)


def _have_ended(running: "list[subprocess.Popen[bytes]]") -> bool:
    try:
        for each in running:
            each.wait(_POLL_S)
    except subprocess.TimeoutExpired:
        return False
    return True


def _end(running: "list[subprocess.Popen[bytes]]") -> None:
    for each in running:
        assert each.stdin
        with suppress(OSError):
            each.stdin.close()
    for each in running:
        each.wait()


def busy_card(samples: list[CardSample], subject: Subject) -> tuple[str | None, float | None]:
    """Return the model and mean watts of the one card that worked. With several, it is unknown."""
    cards = defaultdict(list)
    for sample in samples:
        is_its_make = subject.gpu_vendor in (None, sample.vendor)
        if is_its_make and subject.gpu_pci_address in (None, sample.pci_address):
            cards[sample.key].append(sample)
    busy = [own for own in cards.values() if fmean(each.under_load for each in own) >= 0.5]
    if len(busy) != 1:
        return None, None
    name = busy[0][0].name
    watts = [each.power_w for each in busy[0] if each.power_w]
    return name and model_name(name), fmean(watts) if len(watts) >= _FEWEST_SAMPLES else None


def _read_report(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        raise CrunchbenchError("A run's supervisor was ended by another program.") from None


def _files_in(folder: Path) -> dict[str, tuple[int, int]]:
    """Return each plain file's size and time of change."""
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_file() and not path.is_symlink():
                facts = path.stat()
                found[path.relative_to(folder).as_posix()] = facts.st_size, facts.st_mtime_ns
    return found


def _ended(
    report: dict[str, Any],
    launch: Launch,
    before: dict[str, tuple[int, int]],
    energy_wh: float | None,
    gpu: str | None,
) -> Ended:
    if "error" in report:
        return Ended(None, 0, error=f"it could not be started: {report['error']}")
    folder, stderr = launch.working_directory, report["stderr"]
    written = {name for name, facts in _files_in(folder).items() if facts != before.get(name)}
    if launch.stderr_file and launch.stderr_file.as_posix() in written:
        stderr += _start_and_end(folder / launch.stderr_file)
    wanted = launch.outputs
    if wanted is None:
        names = (name for name in written if not _NOT_OUTPUTS.fullmatch(Path(name).name))
        wanted = {name: Path(name) for name in (*names, STDOUT)}

    def was_written(path: Path) -> bool:
        """An output may be reached through a link, or lie beside the working directory."""
        name = path.as_posix()
        return name in written or (name not in before and (folder / path).is_file())

    outputs = {
        name: _read_output(folder / path)
        for name, path in wanted.items()
        if report["status"] == 0 and name != STDOUT and was_written(path)
    }
    digest, size, start = report["stdout"]
    if STDOUT in wanted and size:
        outputs[STDOUT] = digest, (size, bytes.fromhex(start))
    return Ended(
        report["status"],
        report["elapsed_s"],
        report["cpu_s"],
        masked(stderr.replace("\r\n", "\n")),
        {name: digest for name, (digest, _) in outputs.items()},
        {name: start for name, (_, start) in outputs.items()},
        report["left_running"],
        [path.as_posix() for path in launch.required if not was_written(path)],
        launch.failure() if report["status"] == 0 else None,
        energy_wh,
        gpu,
    )


def _read_output(path: Path) -> tuple[str, tuple[int, bytes]]:
    """Return a file's digest, and its size and start."""
    with path.open("rb") as file:
        start = file.read(supervisor.START_BYTES)
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest(), (path.stat().st_size, start)


def _start_and_end(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(supervisor.KEPT_BYTES)
        file.seek(max(len(start), path.stat().st_size - supervisor.KEPT_BYTES))
        return (start + file.read(supervisor.KEPT_BYTES)).decode(errors="replace")
