"""Track a client's queued, ended and reported tasks from its whole state."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from ...data.names import project_key
from .. import values
from ..boinc_xml import Element
from ..client import ids, state
from ..client.results import old_results
from ..client.rpc import RpcClient
from ..observations import AppVersion, Observation, SourceName, Task
from .excerpt import TaskSummary, excerpt


def key_of(project: str | None, name: str | None) -> str:
    """A task's identity, the same whether its project is given by address or by file name."""
    return f"{project_key(project or '')} {name}"


class TaskApp(NamedTuple):
    """What a task runs."""

    name: str | None
    cores: float | None  # those that the client reserves for it


class Replies(NamedTuple):
    """The unparsed replies to get_state and get_old_results."""

    state: str
    old_results: str


class TaskList:
    """Fetches the client's state, and returns only what changed since the last fetch."""

    def __init__(self, client: RpcClient, host: str) -> None:
        self._client, self._host = client, host
        self._held: set[object] = set()
        self._reported: set[object] = set()
        self._facts: set[str] = set()
        self._tasks: dict[str, tuple[str | None, ...]] = {}  # not yet ended, with their versions
        self._apps: dict[tuple[str | None, ...], AppVersion] = {}
        self.unfinished = 0  # how many tasks it holds that have not ended
        self.knows_old_results = False
        self.ids = ids.ClientIds()
        self.started_at: float | None = None
        self.clock: float | None = None  # the client's time at the last fetch

    @property
    def has_listed_reported(self) -> bool:
        """Whether the client has shown that it remembers the tasks that it has reported."""
        return bool(self._reported)

    @property
    def unfinished_keys(self) -> set[str]:
        """The tasks that had not ended at the last fetch."""
        return set(self._tasks)

    def app_of(self, key: str) -> TaskApp | None:
        """The app of a task that has not yet ended."""
        if not (version := self._tasks.get(key)):
            return None
        listed = self._apps.get(version)
        return TaskApp(version[1], listed.cpu_usage if listed else None)

    def ask(self) -> Replies:
        """Fetch the state and the recently reported tasks."""
        # In this order a task that is reported between the two replies is in both, not in neither.
        return Replies(
            self._client.ask_for("client_state", "<get_state/>"),
            self._client.ask_if_known("<get_old_results/>"),
        )

    def changes(self, replies: Replies, now: float) -> list[Observation]:
        """The observations in these replies that are new or changed."""
        reply, held = self._parse_new(replies.state, self._held, _stage)
        old, reported = self._parse_new(replies.old_results, self._reported, lambda task: task)
        self.knows_old_results = old.has("old_results")
        self._held, self._reported = held, reported
        self.unfinished = sum(not isinstance(stage, TaskSummary) for stage in held)
        whole = reply.first("client_state")
        self.ids = ids.in_state(whole)
        started_at = values.moment(whole.first("time_stats").get("client_start_time"))
        if started_at != self.started_at:  # it has restarted, and detected its cards again
            self.started_at, self._facts = started_at, set()
        self.clock = values.moment(whole.first("time_stats").get("now"))
        found = list(state.observations(whole, self._host, False, None, now))
        tasks = [each for each in found if isinstance(each, Task)]
        for task in tasks:
            # A setting seen at one moment is no measure of a run, and this excerpt lacks the
            # neighbours.
            task.configured_concurrency = None
        tasks += old_results(old.first("old_results"), self._host, False)
        for task in tasks:
            if task.outcome == "unfinished":
                self._tasks[key_of(task.project, task.name)] = _version_key(task)
            else:
                self._tasks.pop(key_of(task.project, task.name), None)
        return [*self._changed([each for each in found if not isinstance(each, Task)]), *tasks]

    def _parse_new(
        self, reply: str, known: set[object], sign: Callable[[TaskSummary], object]
    ) -> tuple[Element, set[object]]:
        listed = set()

        def is_new(task: TaskSummary) -> bool:
            listed.add(stage := sign(task))
            return stage not in known

        return self._client.parsed(excerpt(reply, is_new)[0]), listed

    def _changed(self, facts: list[Observation]) -> list[Observation]:
        # A Docker app is listed only with its tasks, and unchanged tasks are cut out. So it is
        # remembered, and its reappearance is not a change.
        self._apps |= {_version_key(each): each for each in facts if isinstance(each, AppVersion)}
        stated = {
            repr(replace(each, seen_at=None)): each for each in (*facts, *self._apps.values())
        }
        new = {type(each) for text, each in stated.items() if text not in self._facts}
        self._facts = set(stated)
        # Cards count as one listing, so a change in one fact repeats all of its kind.
        return [each for each in facts if type(each) in new]


def _version_key(each: Task | AppVersion) -> tuple[str | None, ...]:
    return each.project, each.app, each.version, each.plan_class, each.resource


def _stage(task: TaskSummary) -> object:
    return task if task.has_ended else (task.project, task.name)


# How many ended tasks are remembered: by all clients together, and by each at least.
_REMEMBERED, _LEAST_REMEMBERED = 20_000, 1_000


class EndedTasks:
    """Counts each ended task once, although several sources report it."""

    def __init__(self) -> None:
        self.elapsed: dict[str, float | None] = {}
        self.outcomes: Counter[str] = Counter()
        self._successes: deque[str | None] = deque(maxlen=_LEAST_REMEMBERED)  # names, as counted
        self._logged_errors: deque[str | None] = deque(maxlen=_LEAST_REMEMBERED)

    def add(self, found: Iterable[Observation], clients: int) -> list[Task]:
        """Remember the ended tasks, and return the new ones. `clients` share the memory limit."""
        new = {}
        for task in found:
            if isinstance(task, Task) and _has_ended(task):
                key = key_of(task.project, task.name)
                if key not in self.elapsed:
                    new[key] = task
                self.elapsed[key] = task.elapsed_s or self.elapsed.get(key)
        most = max(_REMEMBERED // clients, _LEAST_REMEMBERED)
        if len(self.elapsed) > most + len(new):
            kept = most // 2 + len(new)
            self.elapsed = dict(list(self.elapsed.items())[-kept:])
        return list(new.values())

    def count(self, ended: list[Task], found: Iterable[Observation]) -> None:
        """Add `ended` to `outcomes`, and correct successes that the event log says have failed.

        A task that exits with 0 and leaves no output is reported with that code alone. The message
        that says it failed can be read before or after the report.
        """
        errors = [
            task.name
            for task in found
            if isinstance(task, Task)
            and (task.source, task.outcome) == (SourceName.EVENT_LOG, "error")
        ]
        if not ended and not errors:
            return
        self.outcomes.update(str(task.outcome) for task in ended)
        self._successes += (task.name for task in ended if task.outcome == "success")
        self._logged_errors += errors
        for name in set(self._logged_errors).intersection(self._successes):
            self._successes.remove(name)
            self.outcomes.update(success=-1, error=1)


def _has_ended(task: Task) -> bool:
    # The event log names projects by title and has only rough times.
    return task.outcome not in (None, "unfinished") and task.source != SourceName.EVENT_LOG
