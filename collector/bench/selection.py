"""Choose the app, the versions and the tasks that `bench` runs, or say why there are none."""

from collections import Counter
from collections.abc import Callable, Sequence

from ...advice import Action, advise
from ...data.names import short_app_name
from ...errors import ArgumentError, CrunchbenchError
from ...util.words import listing
from .. import values
from ..client.ids import project_of
from ..client.runnable import LocalState, QueuedTask, Version
from ..text import quoted

App = tuple[str, str]  # a project's address, and the client's name for the app


def is_of_project(version: Version, typed: str) -> bool:
    """Whether the text is the address, the title or an alias of the version's project."""
    return project_of(typed) in (project_of(version.project), project_of(version.project_title))


def has_app_name(app: str, typed: str) -> bool:
    """Whether the text is the app's name, or the short name that volunteers use."""
    return short_app_name(app).lower() == short_app_name(typed).lower()


class Selection:
    """What one client has: its tasks, and the versions that it holds or that were kept."""

    def __init__(self, state: LocalState, at_hand: list[Version]) -> None:
        self._state, self._at_hand, self._tasks = state, at_hand, state.tasks()
        self._queued = Counter(task.version.key for task in self._tasks if task.is_waiting)

    def named_tasks(self, names: Sequence[str]) -> list[QueuedTask]:
        """The tasks with these names, or of the workunits with them."""
        known = {task.workunit.get("name"): task for task in self._tasks}
        known |= {task.name: task for task in self._tasks}
        if missing := [name for name in names if name not in known]:
            raise CrunchbenchError(
                f"The client has no task named {quoted(missing[0])}. Only a task in its queue "
                "still has its input files."
            )
        tasks = list({known[name].name: known[name] for name in names}.values())
        if len({_app_of(task.version) for task in tasks}) > 1:
            raise ArgumentError("Those tasks are of different apps. Name tasks of one app.")
        return tasks

    def app(self, typed: str | None, project: str | None, tasks: list[QueuedTask]) -> App:
        """The app that was named, or else that of the named tasks, or else the only likely one."""
        versions = [*self._state.versions, *self._at_hand]
        if project:
            versions = [each for each in versions if is_of_project(each, project)]
        fitting = self._named(typed, versions) if typed else versions
        if not fitting:
            where = f" in the project {quoted(project)}" if project else ""
            what = f"app named {quoted(typed)}" if typed else "app"
            raise CrunchbenchError(f"The client has no {what}{where}. {_gpu_apps(versions)}")
        if tasks:
            fitting = [each for each in fitting if _app_of(each) == _app_of(tasks[0].version)]
            if not fitting:
                raise ArgumentError(f"The task {tasks[0].name} is of {tasks[0].app}.")
        _check_kind([task.version for task in tasks] or fitting)
        fitting = [each for each in fitting if each.gpu_type and not each.container]
        if not typed:
            fitting = _preferring(fitting, lambda each: self._queued[each.key] > 0)
            fitting = _preferring(fitting, lambda each: len(self.runnable(_app_of(each))) > 1)
        if len(set(map(_app_of, fitting))) > 1:
            choose = advise(Action.BENCH_PROJECT if typed else Action.BENCH_APP)
            raise CrunchbenchError(f"It could be {_listed(fitting)}. " + choose + ".")
        return _app_of(fitting[0])

    def _named(self, typed: str, versions: list[Version]) -> list[Version]:
        titles = {
            app for app, title in self._state.titles.items() if title.lower() == typed.lower()
        }
        titles |= {_app_of(task.version) for task in self._tasks if has_app_name(task.app, typed)}
        return [each for each in versions if each.app.lower() == typed.lower()] or [
            each for each in versions if has_app_name(each.app, typed) or _app_of(each) in titles
        ]

    def runnable(self, app: App) -> list[Version]:
        """The app's GPU versions whose files are all at hand."""
        own = (each for each in self._at_hand if _app_of(each) == app)
        return [each for each in own if each.gpu_type and not each.container]

    def versions(self, usable: list[Version], typed: Sequence[str], count: int) -> list[Version]:
        """`count` versions for one kind of card, the baseline first."""
        in_use = {key[:-1] for key in self._queued}

        def newest(each: Version) -> tuple[bool, int, int]:
            # BOINC never deletes the last version of a plan class, such as an old beta.
            return each.key[:-1] in in_use, each.number, self._queued[each.key]

        chosen: list[Version] = []
        for name in typed:
            others = _others(usable, chosen[0]) if chosen else usable
            chosen.append(max(self._called(name, others, usable), key=newest))
        if not chosen:
            paired = _preferring(usable, lambda each: len(_others(usable, each)) >= count - 1)
            chosen.append(max(paired, key=newest))
        if len(chosen) >= count:
            return chosen
        if not (others := _others(usable, first := chosen[0])):
            raise CrunchbenchError(self._no_second_version(first))
        if typed:
            return sorted([first, max(others, key=newest)], key=lambda each: each.number)
        older = _preferring(others, lambda each: each.number < first.number)
        other = max(older, key=lambda each: (each.number, each.plan_class == first.plan_class))
        return sorted([other, first], key=lambda each: each.number)

    def _called(self, typed: str, among: list[Version], usable: list[Version]) -> list[Version]:
        if found := [each for each in among if is_version(each, typed)]:
            return found
        raise CrunchbenchError(
            f"No version {quoted(typed)} of {short_app_name(usable[0].app)} is at hand for that "
            f"card. At hand: {listing([each.label for each in usable])}."
        )

    def _no_second_version(self, only: Version) -> str:
        name = short_app_name(only.app)
        for each in self._state.versions:
            if _others([each], only) and _app_of(each) == _app_of(only):
                return missing_files(each)
        return (
            f"Only version {only.label} of {name} is at hand. BOINC deletes an old version, and "
            "no copy of one was kept: see " + advise(Action.KEPT_PROGRAMS) + "."
        )

    def default_task(self, new: Version) -> QueuedTask:
        """The task that the client will get to last, and preferably one of the new version."""
        own = [task for task in self._tasks if _app_of(task.version) == _app_of(new)]
        waiting = [task for task in own if task.is_waiting and task.version.gpu_type]
        if not waiting:
            raise CrunchbenchError(
                f"The client has no downloaded GPU task of {short_app_name(new.app)} in its queue. "
                "Let it fetch one, and try again."
            )

        def suitability(task: QueuedTask) -> tuple[bool, bool, float]:
            has_inputs = all(each.size is not None for each in task.inputs)
            return has_inputs, task.version.key == new.key, task.received_at

        return max(reversed(waiting), key=suitability)


def is_version(version: Version, typed: str) -> bool:
    """Whether the text is its number, such as '1.52', its plan class, or both."""
    typed = typed.strip().lower()
    if typed in (version.label.lower(), version.plan_class.lower(), str(version.number)):
        return True
    return values.real(typed.removeprefix("v")) == version.number / 100


def missing_files(version: Version) -> str:
    """The refusal for a version of the client's that lacks a file."""
    names = [each.name for each in version.files if each.size is None] or ["its main program"]
    return (
        f"Version {version.label} of {short_app_name(version.app)} lacks {listing(names)} in "
        f"{version.folder}. If BOINC is still downloading, try again when it has finished."
    )


def _check_kind(versions: list[Version]) -> None:
    """Refuse unless one of them is a program that runs on a card by itself."""
    if any(each.gpu_type and not each.container for each in versions):
        return
    if len(set(map(_app_of, versions))) > 1 and not all(each.container for each in versions):
        raise CrunchbenchError("The client has no GPU app that can run outside BOINC.")
    name = short_app_name(versions[0].app)
    if container := next(filter(None, (each.container for each in versions)), None):
        raise CrunchbenchError(
            f"{name} is a {container} app, which can't run outside BOINC. "
            + advise(Action.COMPARE)
            + " judges its versions by their ordinary work."
        )
    raise CrunchbenchError(f"That is {name} on the CPU. Only GPU tasks are copied and timed.")


def _app_of(version: Version) -> App:
    return version.project, version.app


def _others(versions: list[Version], one: Version) -> list[Version]:
    return [each for each in versions if each.gpu_type == one.gpu_type and each.key != one.key]


def _preferring(versions: list[Version], is_better: Callable[[Version], bool]) -> list[Version]:
    return list(filter(is_better, versions)) or versions


def _listed(versions: list[Version]) -> str:
    return ", ".join(sorted({f"{short_app_name(v.app)} ({v.project_title})" for v in versions}))


def _gpu_apps(versions: list[Version]) -> str:
    if listed := _listed([each for each in versions if each.gpu_type]):
        return f"Its GPU apps are {listed}."
    return "Let it fetch some GPU work first."
