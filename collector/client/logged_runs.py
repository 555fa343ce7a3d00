"""Track each task through an event log: its run time, its concurrency and its outcome."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace

from ...data.names import SINCE_RESTART
from .. import values
from ..observations import Task
from .log_messages import Details
from .outcomes import outcome_of_exit
from .sharing import ConcurrencyMeter

# A restart loses the work since the last checkpoint. By default the client asks for one every
# minute, so a run as short as this may have none.
_MAY_LACK_A_CHECKPOINT_S = 120
# A smaller share of a task's time could not move a verdict, if it were lost.
_SHARE_THAT_MATTERS = 0.02
# A client holds far fewer tasks than this, so an earlier one has been reported and is gone.
_RUNS_KEPT = 10_000

# The client ignores the exit status of a process that it has told to abort or to quit.
_ABORT_OR_QUIT_PENDING = ("5", "8")
_ABORTED_BY_CLIENT = 194
# The log gives the reason for an abort in words, and the client ends the task with these codes.
_ABORT_CODES = {
    "elapsed time|CPU time": 197,
    "disk": 196,
    "memory|working set|RAM limit": 198,
    "client exiting": 199,
    "deadline": 200,
    "coprocessor": 201,
    "by project": 202,
    "by user|via GUI": 203,
    "overdue": 209,
}


@dataclass
class LoggedRun:
    """One task's state while the log is being read."""

    task: Task
    device: tuple[str, int] | None = None
    fully_logged: bool = False  # the log has its every start and stop (cpu_sched)
    interrupted: bool = False
    concurrency_is_known: bool = True
    restarts: int = 0
    suspended_by: set[str] = field(default_factory=set)  # the causes of suspension

    running_since: float | None = None
    before_restart_s: float = 0
    since_restart_s: float = 0
    ran_to_its_end: bool = False

    @property
    def name(self) -> str:
        return str(self.task.name)

    @property
    def may_use_a_gpu(self) -> bool:
        return bool(self.device) or self.task.resource != "cpu"

    @property
    def restart_matters(self) -> bool:
        """Whether it would matter if the client had counted from zero at its last restart."""
        least = max(_MAY_LACK_A_CHECKPOINT_S, _SHARE_THAT_MATTERS * self.since_restart_s)
        return self.ran_to_its_end and self.before_restart_s > least


class RunTracker:
    """Applies the log's starts, pauses and ends to its tasks."""

    def __init__(self, like: Task) -> None:
        self._like = like
        self._runs: dict[str, LoggedRun] = {}
        self._begun: dict[str, LoggedRun] = {}  # those that have started and not ended
        self._sharing = ConcurrencyMeter()
        self._unknown_until = 0.0  # until then a task of unknown device may have been running

    def named(self, name: str, project: str | None) -> LoggedRun:
        """The run with this task name, created if it is new."""
        if name not in self._runs:
            self._runs[name] = LoggedRun(copy(self._like))
            self._runs[name].task.name = name
        run = self._runs[name]
        run.task.project = project or run.task.project
        return run

    def begun(self, project: str | None = None) -> list[LoggedRun]:
        """The runs that have started and not ended, optionally of one project."""
        return [run for run in self._begun.values() if project in (None, run.task.project)]

    # Starting

    def confirm(self, name: str, project: str | None, device: tuple[str, int], at: float) -> None:
        """Record the card of a task that is already running, perhaps since before the log."""
        is_unseen = name not in self._runs
        run = self.named(name, project)
        run.device = device
        if is_unseen or (run.running_since is not None and not self._sharing.is_running(name)):
            self._unknown_until = at
            self.resume(run, at)

    def start(self, run: LoggedRun, line: Details, at: float) -> None:
        """Handle a 'Starting', 'Restarting' or 'Resuming' message."""
        task = run.task
        if line["verb"] == "Starting":
            task.started_at = task.started_at or at
        else:
            run.interrupted = True
            run.restarts += line["verb"] == "Restarting"
        if "app" in line:
            run.fully_logged = True
            task.app, task.plan_class = line["app"], line.get("plan_class")
            task.version = values.version_from_number(line["version"])
            # Clients before 6.12 left the plan class out, and they left the slot out too.
            task.resource = "cpu" if "slot" in line and not task.plan_class else None
        self.resume(run, at, new_process=line["verb"] != "Resuming")

    def resume(self, run: LoggedRun, at: float, new_process: bool = False) -> None:
        """Mark the task as running. A `new_process` starts from a checkpoint."""
        self._halt(run, at)
        if new_process:
            run.before_restart_s += run.since_restart_s
            run.since_restart_s = 0
        if run.task.outcome is None:
            run.task.exit_code = None  # that of an earlier process
        run.running_since = at
        run.suspended_by.clear()
        self._begun[run.name] = run
        if run.device:
            self._sharing.start(run.name, run.device, at)

    # Stopping for a while

    def stop(self, run: LoggedRun, at: float) -> None:
        """Pause the task until a message about it says that it runs again."""
        run.interrupted |= run.task.outcome is None  # an aborted task is stopped for good
        run.suspended_by.clear()
        self._halt(run, at)

    def crash(self, run: LoggedRun, at: float) -> None:
        """Handle a crash. The client restarts the task at once, which a default log omits."""
        self.stop(run, at)
        if not run.fully_logged:
            self.resume(run, at, new_process=True)

    def suspend(self, runs: Iterable[LoggedRun], cause: str, at: float) -> None:
        """Suspend those of the runs that are running or suspended, for this cause."""
        for run in runs:
            if run.running_since is not None or run.suspended_by:
                run.interrupted = True
                run.suspended_by.add(cause)
                self._halt(run, at)

    def unsuspend(self, runs: Iterable[LoggedRun], cause: str, at: float) -> None:
        """End one cause of suspension, and resume the runs that have no other."""
        for run in runs:
            if run.suspended_by == {cause}:
                # A default log does not say whether the task was left in memory.
                self.resume(run, at, new_process=not run.fully_logged)
            run.suspended_by.discard(cause)

    def postpone_one_of(self, project: str | None, at: float) -> None:
        """Handle a postponement that names no task, as before BOINC 7.10."""
        running = [run for run in self.begun(project) if run.running_since is not None]
        if len(running) == 1:
            self.stop(running[0], at)
            return
        for run in running:
            run.interrupted = True
        for run in self.begun():
            run.concurrency_is_known = False

    def restart_client(self, stopped_at: float, at: float) -> None:
        """Handle a client that stopped at `stopped_at` and started again at `at`."""
        for run in self.begun():
            was_due = run.running_since is not None or bool(run.suspended_by)
            if run.running_since is not None:  # no exit was logged, so it may have run until now
                run.before_restart_s += at - stopped_at
            self.stop(run, stopped_at)
            if was_due and not run.fully_logged:  # it goes on unannounced, on any card
                self.resume(run, at, new_process=True)
                self._sharing.stop(run.name, at)

    def forget_starts(self) -> None:
        """Discard the start times, because the clock was changed."""
        for run in self.begun():
            run.task.started_at = None

    def stop_tracking(self, at: float) -> None:
        """Stop tracking the unfinished runs, because the log jumps to another period."""
        for run in self.begun():
            self.stop(run, at)
        self._begun.clear()

    def _halt(self, run: LoggedRun, at: float) -> None:
        if run.running_since is not None:
            run.since_restart_s += max(0, at - run.running_since)
        run.running_since = None
        self._sharing.stop(run.name, at)

    # Ending

    def finish(self, run: LoggedRun, at: float) -> None:
        """Handle 'Computation for task finished', which does not imply success."""
        if not run.task.started_at and not run.fully_logged and not run.device:
            self._unknown_until = at
        run.task.finished_at = at
        run.ran_to_its_end = run.running_since is not None
        if run.task.exit_code:
            run.task.outcome = run.task.outcome or outcome_of_exit(run.task.exit_code)
        self._end(run, at)

    def note_exit(self, run: LoggedRun, line: Details) -> None:
        """Record a process's exit code, unless the client ignores it."""
        if run.task.outcome is not None or line.get("state") in _ABORT_OR_QUIT_PENDING:
            return
        if "status" in line:  # Unix's, in which the lower byte is a signal
            code, signal = divmod(int(line["status"]), 256)
            run.task.exit_code = None if signal else code
        else:
            run.task.exit_code = values.exit_code(int(line["code"]))

    def fail(self, run: LoggedRun, reason: str | None, at: float) -> None:
        """End the task with an error, unless it has an outcome already."""
        # The client calls an abort an unrecoverable error too.
        if reason and reason.startswith("aborted ") and run.task.outcome is None:
            self.abort(run, reason, at)
        run.task.outcome = run.task.outcome or "error"
        self._end(run, at)

    def end_as_aborted(self, run: LoggedRun, at: float) -> None:
        """End the task as aborted, unless an exit code shows that it failed."""
        if not run.task.exit_code:
            run.task.outcome = "aborted"
        self._end(run, at)

    def abort(self, run: LoggedRun, reason: str, at: float) -> None:
        """End the task with the exit code that the client uses for this reason."""
        codes = (code for sign, code in _ABORT_CODES.items() if re.search(sign, reason))
        run.task.exit_code = code = next(codes, _ABORTED_BY_CLIENT)
        run.task.outcome = outcome_of_exit(code)
        run.task.error = None if reason == "aborted by user" else reason
        self._end(run, at)

    def _end(self, run: LoggedRun, at: float) -> None:
        self._halt(run, at)
        self._begun.pop(run.name, None)

    def tasks(self) -> Iterator[Task]:
        """Every task, and its time since its last restart where that may matter."""
        return self._tasks_of(self._runs.values())

    def take_ended(self) -> Iterator[Task]:
        """Yield and forget the tasks that are neither running nor among the latest."""
        for name in list(self._runs)[:-_RUNS_KEPT]:
            if name not in self._begun:
                yield from self._tasks_of([self._runs.pop(name)])
                self._sharing.shares.pop(name, None)

    def _tasks_of(self, runs: Iterable[LoggedRun]) -> Iterator[Task]:
        for run in runs:
            _finalise(run)
            if run.device:
                self._set_card(run, run.device)
            yield run.task
            if run.restart_matters:
                yield replace(
                    self._like,
                    source=SINCE_RESTART,
                    project=run.task.project,
                    name=run.name,
                    elapsed_s=run.since_restart_s,
                )

    def _set_card(self, run: LoggedRun, device: tuple[str, int]) -> None:
        task, share = run.task, self._sharing.shares[run.name]
        task.resource, task.gpu_index = device
        if sum(seconds > 0 for seconds in share.seconds.values()) > 1:
            task.left_out = "moved between cards"
        start_was_logged = task.started_at and task.started_at >= self._unknown_until
        if run.fully_logged and task.finished_at and start_was_logged and run.concurrency_is_known:
            task.concurrency = share.concurrency


def _finalise(run: LoggedRun) -> None:
    """Fill in what follows once the whole log has been read."""
    task = run.task
    if task.finished_at is None and task.outcome is None:
        task.outcome, task.exit_code = "unfinished", None
    if run.fully_logged and task.started_at:
        task.restarts = run.restarts
    if task.started_at and task.finished_at and not run.interrupted:
        elapsed_s = task.finished_at - task.started_at
        task.elapsed_s = elapsed_s if elapsed_s >= 0 else None
    # A failure with exit code 0 failed for some other reason.
    task.exit_code = 0 if task.outcome == "success" else task.exit_code or None
