"""Find the app to tune in the client's state, with its current GPU and CPU usage."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ...advice import Action, advise
from ...data.names import short_app_name
from ...errors import CrunchbenchError
from .. import values
from ..boinc_xml import Element
from ..client import state, sub_apps
from ..client.data_directory import project_folder
from ..client.ids import project_of
from ..client.rpc import RpcClient
from ..observations import AppVersion, Card, Observation, ProjectName, Task
from ..text import quoted
from .journal import Usage

# Earlier clients apply app_config.xml to app versions alone, which Docker tasks don't go by.
_FIRST_RELEASE = (8, 2, 10)


def wrapper_of(state: Element, project: str, app: str, gpu_apps: list[AppVersion]) -> str | None:
    """The wrapper name by which app_config.xml sets a Docker app, or None for other apps.

    app_config.xml can't name a sub-app, and the client permanently overwrites the share in all of
    the wrapper's GPU workunits. So this raises unless the share can be set and restored.
    """
    workunits = list(_workunits(state, project))
    own = [each for each in workunits if _app_of(each) == app]
    if any(map(sub_apps.has_own_usage, own)):
        _check_release(state, app)
    elif not any(map(sub_apps.name_in, own)):
        return None
    wrapper = own[0].get("app_name") or sub_apps.WRAPPER
    wrapped = {wrapper} | {_app_of(each) for each in workunits if each.get("app_name") == wrapper}
    _check_same_share(
        app, [each for each in gpu_apps if each.project == project and each.app in wrapped]
    )
    return wrapper


def docker_warning(app: str, wrapper: str) -> str:
    """The warning that tuning a Docker app affects the project's other Docker apps."""
    return (
        f"{app} is a Docker app, and BOINC has no setting for it alone. The share is set for "
        f"{wrapper}, and so for all of this project's Docker apps on a GPU. Tasks of theirs that "
        "arrive during the experiment lose their own share, and end up with this app's."
    )


def _workunits(state: Element, project: str) -> Iterator[Element]:
    url = None
    for element in state.all("project", "workunit"):
        if element.tag == "project":
            url = element.get("master_url")
        elif url == project:
            yield element


def _app_of(workunit: Element) -> str | None:
    return sub_apps.name_in(workunit) or workunit.get("app_name")


def _check_release(state: Element, app: str) -> None:
    parts = ("major_version", "minor_version", "release")
    release = tuple(values.whole(state.get(f"core_client_{part}")) or 0 for part in parts)
    if any(release) and release < _FIRST_RELEASE:
        raise CrunchbenchError(
            f"{app} is a Docker app, and BOINC {_dotted(release)} has no way to set such an app's "
            "share of a card: it ignores app_config.xml for them. To tune it, update BOINC to "
            f"{_dotted(_FIRST_RELEASE)} or later."
        )


def _dotted(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def _check_same_share(app: str, wrapped: list[AppVersion]) -> None:
    if len({(each.gpu_usage, each.cpu_usage) for each in wrapped}) < 2:
        return
    shares = sorted(
        {f"{each.app}: {each.gpu_usage:g} GPU + {each.cpu_usage or 0:g} CPU" for each in wrapped}
    )
    raise CrunchbenchError(
        f"{app} is a Docker app, and BOINC has no way to set its share of a card alone: one "
        "setting covers all of a project's Docker apps. The tasks in the queue have different "
        f"shares ({'; '.join(shares)}), which could not be put back afterwards. Try again when "
        "the client holds only tasks with one share."
    )


# Until it is this far, a task's time is mostly that of starting up.
_LEAST_PROGRESS = 0.05


@dataclass(frozen=True)
class TunedApp:
    """The app to tune."""

    project: str  # its address
    title: str
    app: str
    usage: dict[str, Usage]  # by plan class, the commonest first
    cards: int | None
    queued: int
    task_s: float | None  # about how long a task takes at today's setting
    wrapper: str | None  # for a Docker app, the app that BOINC files it under


def client_state(client: RpcClient) -> Element:
    """Fetch the client's whole state."""
    return client.ask("<get_state/>").first("client_state")


def fetch_observations(client: RpcClient) -> list[Observation]:
    """The client's state, as observations."""
    return _observed(client_state(client))


def _observed(whole: Element) -> list[Observation]:
    return list(state.observations(whole, "", False, None, 0))


def config_file(data_directory: Path, project: str) -> Path:
    """The path of a project's app_config.xml."""
    return project_folder(data_directory, project) / "app_config.xml"


def data_directory_of(config_file: Path) -> Path:
    """The data directory that holds this app_config.xml."""
    return config_file.parent.parent.parent


def _gpu_versions(seen: list[Observation]) -> list[AppVersion]:
    return [each for each in seen if isinstance(each, AppVersion) and each.gpu_usage]


def _versions_of(seen: list[Observation], project: str, app: str) -> list[AppVersion]:
    return [each for each in _gpu_versions(seen) if (each.project, each.app) == (project, app)]


def _tasks_of(seen: list[Observation], project: str, app: str) -> list[Task]:
    tasks = (each for each in seen if isinstance(each, Task))
    return [task for task in tasks if (task.project, task.app) == (project, app)]


def usage_of(seen: list[Observation], project: str, app: str) -> dict[str, Usage]:
    """The share that the client has in effect now, by plan class, the commonest first."""
    tasks = Counter((task.version, task.plan_class) for task in _tasks_of(seen, project, app))
    newest_first = reversed(_versions_of(seen, project, app))
    usage: dict[str, Usage] = {}
    for each in sorted(newest_first, key=lambda each: -tasks[each.version, each.plan_class]):
        usage.setdefault(each.plan_class or "", Usage(each.gpu_usage or 1.0, each.cpu_usage or 0.0))
    return usage


def find(client: RpcClient, app: str, project: str | None) -> TunedApp:
    """The GPU app that the user named. Raises if it is unknown, ambiguous or not tunable."""
    whole = client_state(client)
    seen = _observed(whole)
    titles = {each.project or "": each.title for each in seen if isinstance(each, ProjectName)}
    url, name = _resolve_app(app, project, _gpu_versions(seen), titles)
    usage = usage_of(seen, url, name)
    if any(each.gpus > 1 for each in usage.values()):
        raise CrunchbenchError(
            f"{name} uses more than one GPU a task, so its tasks can't share a card."
        )
    wrapper = wrapper_of(whole, url, name, _gpu_versions(seen))
    queued = _queued_for_a_card(_tasks_of(seen, url, name))
    cards = _cards_for(_versions_of(seen, url, name), seen)
    task_s = _task_seconds(client, url, queued)
    return TunedApp(url, titles.get(url, url), name, usage, cards, len(queued), task_s, wrapper)


def _queued_for_a_card(tasks: list[Task]) -> set[str | None]:
    return {task.name for task in tasks if task.outcome == "unfinished" and task.resource != "cpu"}


def _cards_for(versions: list[AppVersion], seen: list[Observation]) -> int | None:
    makes = {version.resource for version in versions}
    return sum(isinstance(each, Card) and each.vendor in makes for each in seen) or None


def _is_project(typed: str, url: str, titles: dict[str, str]) -> bool:
    """Whether the typed name is this project's address, its title or a known alias."""

    return project_of(typed) in (project_of(url), project_of(titles.get(url, url)))


def _resolve_app(
    typed: str, project: str | None, versions: list[AppVersion], titles: dict[str, str]
) -> tuple[str, str]:
    """The address of the project, and the client's name for the app."""
    where = ""
    if project:
        versions = [each for each in versions if _is_project(project, each.project or "", titles)]
        where = f" in the project {quoted(project)}"
    fitting = _apps(_matching_versions(typed, versions))
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise CrunchbenchError(
            f"{quoted(typed)} could be {_listed(fitting, titles)}. Give its exact name, and "
            + advise(Action.TUNE_PROJECT)
            + "."
        )
    advice = "Let it fetch some GPU work first."
    if versions:
        advice = f"Its GPU apps are {_listed(_apps(versions), titles)}."
    raise CrunchbenchError(f"The client has no GPU app named {quoted(typed)}{where}. {advice}")


def _matching_versions(typed: str, versions: list[AppVersion]) -> list[AppVersion]:
    """The versions that match by exact app name or, failing that, by short name or title."""
    if exact := [each for each in versions if each.app.lower() == typed.lower()]:
        return exact
    wanted = short_app_name(typed).lower()
    return [
        each
        for each in versions
        if wanted in (short_app_name(each.app).lower(), (each.title or "").lower())
    ]


def _apps(versions: list[AppVersion]) -> list[tuple[str, str]]:
    return sorted({(each.project or "", each.app) for each in versions})


def _listed(apps: list[tuple[str, str]], titles: dict[str, str]) -> str:
    return ", ".join(f"{app} ({titles.get(url, url)})" for url, app in apps)


def _task_seconds(client: RpcClient, project: str, queued: set[str | None]) -> float | None:
    """Estimate a task's time from running tasks' progress, else by the client's estimate."""
    measured, guessed = [], []
    for result in client.ask("<get_results/>").first("results").all("result"):
        if result.get("name") not in queued or result.get("project_url") != project:
            continue
        active = result.first("active_task")
        elapsed = values.seconds(active.get("elapsed_time")) or 0
        done = values.real(active.get("fraction_done")) or 0
        if elapsed and _LEAST_PROGRESS < done <= 1:
            measured.append(elapsed / done)
        elif left := values.seconds(result.get("estimated_cpu_time_remaining")):
            guessed.append(elapsed + left)
    estimates = measured or guessed
    return median(estimates) if estimates else None
