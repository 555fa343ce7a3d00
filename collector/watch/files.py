"""What only a local client's data directory holds: stderr, the job logs, and each card's name and address."""

import io
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ...errors import CrunchbenchError
from .. import boinc_xml, values
from ..client import data_directory, state
from ..client.job_log_lines import SPACE, rewrite
from ..observations import Observation, SourceName, Task
from ..readers import coproc_info, slot
from ..source import ImportOptions, Source
from .excerpt import Glance, excerpt

_LOG_BYTES_AT_ONCE = 256 * 1024
_STDERRS_REMEMBERED = 20_000


class Files:
    def __init__(
        self, folder: Path, host: str, log_marks: dict[str, int] | None, tell: Callable[[str], None]
    ) -> None:
        """`log_marks` says how far each job log has been read. With none, what they hold so far is left to `import`."""
        self.folder, self._host, self._tell = folder, host, tell
        self._stamps: dict[str, tuple[int, int]] = {}
        self._taken: dict[tuple[str, str], None] = {}
        self._told: set[str] = set()
        self._refused: set[str] = set()
        sizes = {
            name: size for name, (_, size) in self._listing().items() if name.startswith("job_log_")
        }
        self.log_marks = sizes if log_marks is None else log_marks

    def look(self) -> list[Observation]:
        found: list[Observation] = []
        for name, stamp in self._listing().items():
            if name.startswith("job_log_"):
                if stamp[1] != self.log_marks.get(name):
                    found += self._tried(name, self._logged) or ()
            elif stamp != self._stamps.get(name):
                news = self._tried(name, self._cards if name == "coproc_info.xml" else self._ended)
                if news is not None:
                    self._stamps[name] = stamp
                    found += news
        return found

    def placed(self, name: str, slot_number: int) -> list[Observation]:
        """The number of a task's card, which a client with one GPU leaves out of its replies."""

        def read(source: Source) -> Iterator[Observation]:
            for task in slot.read(source):
                if isinstance(task, Task) and task.name == name:
                    yield replace(task, configured_concurrency=None)

        return self._tried(f"slots/{slot_number}/init_data.xml", read) or []

    def _listing(self) -> dict[str, tuple[int, int]]:
        listing = {}
        try:
            for name in sorted(os.listdir(self.folder)):
                if name in (data_directory.STATE_FILE, "coproc_info.xml") or (
                    name.startswith(("job_log_", "sched_request_"))
                    and name.endswith((".txt", ".xml"))
                ):
                    try:
                        status = (self.folder / name).stat()
                    except FileNotFoundError:
                        continue
                    listing[name] = status.st_mtime_ns, status.st_size
        except OSError as error:
            self._complain(self.folder, error)
        return listing

    def _tried(
        self, name: str, read: Callable[[Source], Iterator[Observation]]
    ) -> list[Observation] | None:
        try:
            found = list(read(Source(self.folder / name, ImportOptions(host=self._host))))
        except FileNotFoundError:  # the client replaces its state file by renaming
            return None
        except OSError as error:
            if (
                name in self._refused
            ):  # Windows refuses a file for the moment that the client writes it
                self._complain(self.folder / name, error)
            self._refused.add(name)
            return None
        except CrunchbenchError as error:
            self._complain(self.folder / name, error)
            return []
        self._refused.discard(name)
        return found

    def _complain(self, path: Path, error: Exception) -> None:
        cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
        if cause not in self._told:
            self._told.add(cause)
            advice = (
                f" {data_directory.how_to_get_access()}"
                if isinstance(error, PermissionError)
                else ""
            )
            self._tell(
                f"Can't read {path}: {cause}. Tasks are still recorded, but may lack their stderr.{advice}"
            )

    def _cards(self, source: Source) -> Iterator[Observation]:
        return (card for card in coproc_info.read(source) if isinstance(card, Observation))

    def _ended(self, source: Source) -> Iterator[Observation]:
        """A task that is reported promptly is in the state file for seconds, and in the request until the next."""
        taken: dict[tuple[str, str], None] = {}

        def is_new(task: Glance) -> bool:
            if new := task.has_ended and (task.name, task.elapsed) not in self._taken:
                taken[task.name, task.elapsed] = None
            return new

        text, tasks = excerpt(source.text, is_new)
        if not tasks:
            return
        root = boinc_xml.parse(text)
        whole = (
            root.first("client_state")
            if root.has("client_state")
            else root.first("scheduler_request")
        )
        project = (
            source.project_in_name("sched_request_")
            or source.path.stem.partition("sched_request_")[2]
            or None
        )
        for task in state.observations(whole, self._host, False, project, source.saved_at):
            if isinstance(task, Task) and task.outcome != "unfinished":
                yield task
        self._taken |= taken
        if len(self._taken) > _STDERRS_REMEMBERED:
            self._taken = dict.fromkeys(list(self._taken)[_STDERRS_REMEMBERED // -2 :])

    def _logged(self, source: Source) -> Iterator[Observation]:
        name = source.path.name
        with source.path.open("rb") as file:
            mark = self.log_marks.get(name, 0)
            mark = (
                mark if mark <= file.seek(0, os.SEEK_END) else 0
            )  # else the log has been started afresh
            file.seek(mark)
            added = file.read(_LOG_BYTES_AT_ONCE)
        # A line that is still being written waits for the next poll.
        size = added.rfind(b"\n") + 1 or len(added) * (len(added) == _LOG_BYTES_AT_ONCE)
        self.log_marks[name] = mark + size
        for problem in rewrite(io.BytesIO(added), size, 1, clean := io.BytesIO())[:1]:
            self._tell(f"{source.path}: {problem.cause}")
        for line in clean.getvalue().split(b"\n")[:-1]:
            words = [
                word.replace(SPACE, b" ").decode(errors="replace") for word in line.split(b" ")
            ]
            stamp, _, cpu, flops, task, elapsed, status = words[::2]  # the other words label these
            yield Task(
                source=SourceName.JOB_LOG,
                host=self._host,
                host_assumed=False,
                project=name.removeprefix("job_log_").removesuffix(".txt"),
                name=task,
                finished_at=values.moment(stamp),
                elapsed_s=values.seconds(elapsed),
                cpu_s=values.seconds(cpu),
                flops_estimate=values.real(flops) or None,
                exit_code=values.whole(status),
                outcome="success" if status == "0" else "error",
            )
