"""Run imports and other long jobs, one at a time, in a child process."""

import logging
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Event

from ..errors import CancelledError, CrunchbenchError, NoDataDirectoryError
from ..util.progress import Progress
from .messages import Params
from .workers import SPAWN_CONTEXT, init_child, resolve

_LONGEST_STOP_S = 5  # after that it is killed, which the store allows

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SupersedeQuestion:
    """Asks the user whether import `by` supersedes a file of import `number`."""

    text: str
    number: int
    by: int
    file: str


@dataclass(frozen=True)
class JobOutcome:
    """What a finished job reports."""

    summary: str = ""  # HTML
    warnings: list[str] = field(default_factory=list)
    trouble: str | None = None  # why it could not be done
    questions: list[SupersedeQuestion] = field(default_factory=list)
    has_unread_input: bool = False  # some of what the user gave was refused
    was_stopped: bool = False
    looked_in: list[str] = field(default_factory=list)  # for BOINC's data directory, in vain

    @property
    def is_complete(self) -> bool:
        """Whether all was read, so that the form that asked for it may be cleared."""
        return not (self.trouble or self.has_unread_input)


@dataclass
class Job:
    """A running or finished job."""

    title: str
    is_quiet: bool  # the user did not ask for it, and need not be told when it is over
    cancel: Event
    news: str = "Starting"
    outcome: JobOutcome | None = None


class Jobs:
    """Starts and stops jobs, and keeps the latest for the page to show."""

    def __init__(self) -> None:
        self.latest: Job | None = None
        self._lock = threading.Lock()
        self._follower: threading.Thread | None = None

    @property
    def is_busy(self) -> bool:
        return self.latest is not None and self.latest.outcome is None

    @property
    def outcome(self) -> JobOutcome | None:
        """The latest job's outcome, if it is to be shown."""
        job = self.latest
        return job.outcome if job and not job.is_quiet else None

    def start(
        self,
        title: str,
        function: str,
        params: Params,
        *,
        is_quiet: bool = False,
        before: Callable[[], object] | None = None,
        after: Callable[[JobOutcome], object] | None = None,
    ) -> None:
        """Start a job, unless one is running. `before` and `after` run while no other can."""
        with self._lock:
            if self.latest and self.is_busy:
                raise CrunchbenchError(f"Wait until this is done, or stop it: {self.latest.title}.")
            if before:
                before()
            self.latest = Job(title, is_quiet, SPAWN_CONTEXT.Event())
            self._follower = threading.Thread(
                target=_follow, args=(self.latest, function, params, after), daemon=True
            )
            self._follower.start()

    def stop(self) -> None:
        """Cancel the running job."""
        if job := self.latest:
            job.cancel.set()

    def dismiss(self) -> None:
        """Forget the latest job, if it has finished."""
        with self._lock:
            if not self.is_busy:
                self.latest = None

    def answered(self, number: str, file: str) -> None:
        """Stop asking about this file of an earlier import."""
        with self._lock:
            if self.latest and (outcome := self.latest.outcome):
                left = [
                    each
                    for each in outcome.questions
                    if (str(each.number), each.file) != (number, file)
                ]
                self.latest.outcome = replace(outcome, questions=left)
                if not left:  # its counts may no longer hold
                    self.latest = None

    def close(self) -> None:
        """Cancel the running job, and wait briefly for it."""
        self.stop()
        if self._follower:
            self._follower.join(_LONGEST_STOP_S)


def _follow(
    job: Job, function: str, params: Params, after: Callable[[JobOutcome], object] | None
) -> None:
    outcome = JobOutcome(
        trouble="It stopped unexpectedly, and nothing was lost. The log may say why."
    )
    try:
        inbox, outbox = SPAWN_CONTEXT.Pipe(duplex=False)
        child = SPAWN_CONTEXT.Process(target=_work, args=(function, params, outbox, job.cancel))
        with inbox, suppress(EOFError, BrokenPipeError):
            with outbox:
                child.start()
            while isinstance(message := inbox.recv(), str):
                job.news = message
            if isinstance(message, JobOutcome):
                outcome = message
            else:
                _log.error("%s failed:\n%s", job.title, "".join(message))
        child.join()
        if after:
            after(outcome)
    finally:
        job.outcome = outcome


def _work(function: str, params: Params, outbox: Connection, cancel: threading.Event) -> None:
    """In the child: send progress messages, then an outcome or a traceback's lines."""
    init_child()
    try:
        outbox.send(resolve(function)(params, Progress(outbox.send, cancel)))
    except CancelledError:
        outbox.send(JobOutcome(trouble="It was stopped, and nothing was added.", was_stopped=True))
    except NoDataDirectoryError as error:
        trouble = "BOINC's files were not found. Name their folder."
        outbox.send(JobOutcome(trouble=trouble, looked_in=error.places))
    except CrunchbenchError as error:
        outbox.send(JobOutcome(trouble=str(error)))
    except Exception as error:
        outbox.send(traceback.format_exception(error))
