"""Read what only a local client's files hold: stderr, job logs, credit and card details."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import CrunchbenchError
from ...util.files import is_in_use, open_to_read
from .. import boinc_xml, values
from ..client import data_directory, state
from ..client.job_log_lines import SPACE, rewrite
from ..observations import Observation, SourceName, Task
from ..readers import coproc_info, slot, statistics
from ..source import ImportOptions, Source
from .credit import CreditPoller
from .excerpt import TaskSummary, excerpt

_WATCHED = re.compile(
    r"client_state\.xml|coproc_info\.xml|(job_log|sched_request|statistics)_.*\.(txt|xml)"
)
_LOG_BYTES_AT_ONCE = 256 * 1024
_STDERRS_REMEMBERED = 20_000


class DataDirectoryPoller:
    """Polls a data directory for changes."""

    def __init__(
        self, folder: Path, host: str, log_marks: dict[str, int] | None, tell: Callable[[str], None]
    ) -> None:
        """`log_marks` has the offset read in each job log. With None, start at their ends."""
        self.folder, self._host, self._tell = folder, host, tell
        self._stamps: dict[str, tuple[int, int]] = {}
        self._taken: dict[tuple[str, str], None] = {}
        self._credit = CreditPoller()
        self._told: set[str] = set()
        self._refused: set[str] = set()
        sizes = {
            name: size for name, (_, size) in self._listing().items() if name.startswith("job_log_")
        }
        self.log_marks = sizes if log_marks is None else log_marks

    def look(self) -> list[Observation]:
        """The observations in the files that changed since the last call."""
        found: list[Observation] = []
        for name, stamp in self._listing().items():
            if name.startswith("job_log_"):
                if stamp[1] != self.log_marks.get(name):
                    found += self._try_read(name, self._logged) or ()
            elif stamp != self._stamps.get(name):
                readers = {"coproc": self._cards, "statistics": self._new_credit}
                read = readers.get(name.partition("_")[0], self._ended)
                observations = self._try_read(name, read)
                if observations is not None:
                    self._stamps[name] = stamp
                    found += observations
        return found

    def card_from_slot(self, name: str, slot_number: int) -> list[Observation]:
        """Read a task's card number from its slot. A client with one GPU omits it in replies."""

        def read(source: Source) -> Iterator[Observation]:
            for task in slot.read(source):
                if isinstance(task, Task) and task.name == name:
                    yield replace(task, configured_concurrency=None)

        return self._try_read(f"slots/{slot_number}/init_data.xml", read) or []

    def _listing(self) -> dict[str, tuple[int, int]]:
        """When each file of ours was changed, and its size."""
        listing = {}
        try:
            for name in sorted(filter(_WATCHED.fullmatch, os.listdir(self.folder))):
                with suppress(FileNotFoundError):
                    status = (self.folder / name).stat()
                    listing[name] = status.st_mtime_ns, status.st_size
        except OSError as error:
            self._warn(self.folder, error)
        return listing

    def _try_read(
        self, name: str, read: Callable[[Source], Iterator[Observation]]
    ) -> list[Observation] | None:
        try:
            found = list(read(Source(self.folder / name, ImportOptions(host=self._host))))
        except FileNotFoundError:  # the client replaces its state file by renaming
            return None
        except OSError as error:
            # Windows locks a file while the client writes it, so only a second failure is reported.
            if name in self._refused:
                self._warn(self.folder / name, error)
            self._refused.add(name)
            return None
        except CrunchbenchError as error:
            self._warn(self.folder / name, error)
            return []
        self._refused.discard(name)
        return found

    def _warn(self, path: Path, error: Exception) -> None:
        cause = getattr(error, "strerror", None) or str(error)
        if cause in self._told:
            return
        self._told.add(cause)
        text = f"Can't read {path}: {cause}. Tasks are still recorded, but may lack their stderr."
        if isinstance(error, PermissionError) and not is_in_use(error):
            text += f" {data_directory.how_to_get_access()}"
        self._tell(text)

    def _cards(self, source: Source) -> Iterator[Observation]:
        return (card for card in coproc_info.read(source) if isinstance(card, Observation))

    def _new_credit(self, source: Source) -> Iterator[Observation]:
        return iter(self._credit.new(statistics.read(source)))

    def _ended(self, source: Source) -> Iterator[Observation]:
        """Newly ended tasks, from the state file or a scheduler request.

        A task that is reported promptly is in the state for seconds, but stays longer in the
        request.
        """
        taken: dict[tuple[str, str], None] = {}

        def is_new(task: TaskSummary) -> bool:
            if not task.has_ended or (task.name, task.elapsed) in self._taken:
                return False
            taken[task.name, task.elapsed] = None
            return True

        text, tasks = excerpt(source.text, is_new)
        if not tasks:
            return
        root = boinc_xml.parse(text)
        whole = root.first("client_state" if root.has("client_state") else "scheduler_request")
        for task in state.observations(
            whole, self._host, False, _project_of(source), source.saved_at
        ):
            if isinstance(task, Task) and task.outcome != "unfinished":
                yield task
        self._taken |= taken
        if len(self._taken) > _STDERRS_REMEMBERED:
            self._taken = dict.fromkeys(list(self._taken)[_STDERRS_REMEMBERED // 2 :])

    def _logged(self, source: Source) -> Iterator[Observation]:
        added, clean = self._new_lines(source.path), io.BytesIO()
        if problems := rewrite(io.BytesIO(added), len(added), 1, clean):
            self._tell(f"{source.path}: {problems[0].cause}")
        project = source.path.name.removeprefix("job_log_").removesuffix(".txt")
        like = Task(source=SourceName.JOB_LOG, host=self._host, host_assumed=False, project=project)
        return (_task_in(line, like) for line in clean.getvalue().split(b"\n")[:-1])

    def _new_lines(self, log: Path) -> bytes:
        with open_to_read(log) as file:
            mark = self.log_marks.get(log.name, 0)
            if mark > file.seek(0, os.SEEK_END):  # the log has been started afresh
                mark = 0
            file.seek(mark)
            added = file.read(_LOG_BYTES_AT_ONCE)
        # A line that is still being written waits for the next poll, unless it is too long for a
        # line.
        if b"\n" in added or len(added) < _LOG_BYTES_AT_ONCE:
            added = added[: added.rfind(b"\n") + 1]
        self.log_marks[log.name] = mark + len(added)
        return added


def _project_of(request: Source) -> str | None:
    prefix = "sched_request_"
    return request.project_in_name(prefix) or request.path.stem.partition(prefix)[2] or None


def _task_in(line: bytes, like: Task) -> Task:
    """Parse a job log line that `rewrite` has normalised."""
    words = [word.replace(SPACE, b" ").decode(errors="replace") for word in line.split(b" ")]
    stamp, _, cpu, flops, name, elapsed, status = words[::2]  # the other words label these
    return replace(
        like,
        name=name,
        finished_at=values.moment(stamp),
        elapsed_s=values.seconds(elapsed),
        cpu_s=values.seconds(cpu),
        flops_estimate=values.real(flops) or None,
        exit_code=values.whole(status),
        outcome="success" if status == "0" else "error",
    )
