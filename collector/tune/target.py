"""The app to be tuned, as the client describes it."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ...data.names import known_projects, project_key, short_app_name
from ...errors import CrunchbenchError
from .. import values
from ..boinc_xml import Element
from ..client import state
from ..client.rpc import Client
from ..observations import AppVersion, Card, Observation, ProjectName, Task
from ..text import quoted
from .journal import Usage


@dataclass(frozen=True)
class Target:
    project: str  # its address
    title: str
    app: str
    usage: dict[str, Usage]  # by plan class, the commonest first
    cards: int | None
    queued: int
    task_s: float | None  # about how long a task takes at today's setting


def client_state(client: Client) -> Element:
    return client.ask("<get_state/>").first("client_state")


def described(client: Client) -> list[Observation]:
    return list(state.observations(client_state(client), "", False, None, 0))


def config_file(data_directory: Path, project: str) -> Path:
    """BOINC names a project's folder after its address."""
    folder = re.sub(r"[^A-Za-z0-9._-]", "_", project.partition("://")[2] or project).removesuffix(
        "_"
    )
    return data_directory / "projects" / (folder.strip(".") or "_") / "app_config.xml"


def gpu_versions(seen: list[Observation]) -> list[AppVersion]:
    return [each for each in seen if isinstance(each, AppVersion) and each.gpu_usage]


def usage_of(seen: list[Observation], project: str, app: str) -> dict[str, Usage]:
    """The share that the client has in effect now."""
    tasks = Counter(
        (each.version, each.plan_class)
        for each in seen
        if isinstance(each, Task) and (each.project, each.app) == (project, app)
    )
    usage: dict[str, Usage] = {}
    versions = [
        each for each in reversed(gpu_versions(seen)) if (each.project, each.app) == (project, app)
    ]
    for each in sorted(versions, key=lambda each: -tasks[each.version, each.plan_class]):
        usage.setdefault(each.plan_class or "", Usage(each.gpu_usage or 1.0, each.cpu_usage or 0.0))
    return usage


def find(client: Client, app: str, project: str | None) -> Target:
    seen = described(client)
    titles = {each.project or "": each.title for each in seen if isinstance(each, ProjectName)}
    versions = [
        each
        for each in gpu_versions(seen)
        if not project or _is_project(project, each.project or "", titles)
    ]
    url, name = _chosen(app, versions, titles, project)
    usage = usage_of(seen, url, name)
    if any(each.gpus > 1 for each in usage.values()):
        raise CrunchbenchError(
            f"{name} uses more than one GPU a task, so its tasks can't share a card."
        )
    resources = {each.resource for each in versions if (each.project, each.app) == (url, name)}
    cards = sum(isinstance(each, Card) and each.vendor in resources for each in seen)
    queued = {
        each.name
        for each in seen
        if isinstance(each, Task)
        and (each.project, each.app, each.outcome) == (url, name, "unfinished")
        if each.resource != "cpu"
    }
    task_s = _task_seconds(client, url, queued)
    return Target(url, titles.get(url, url), name, usage, cards or None, len(queued), task_s)


def _is_project(typed: str, url: str, titles: dict[str, str]) -> bool:
    keys = {project_key(url), project_key(titles.get(url, url))}
    known = known_projects()
    return project_key(typed) in keys or known.get(project_key(typed), "") in {
        known.get(key) for key in keys
    }


def _chosen(
    typed: str, versions: list[AppVersion], titles: dict[str, str], project: str | None
) -> tuple[str, str]:
    def listed(apps: list[tuple[str, str]]) -> str:
        return ", ".join(f"{app} ({titles.get(url, url)})" for url, app in apps)

    def apps(fitting: list[AppVersion]) -> list[tuple[str, str]]:
        return sorted({(each.project or "", each.app) for each in fitting})

    wanted = short_app_name(typed).lower()
    fits = apps([each for each in versions if each.app.lower() == typed.lower()]) or apps(
        [
            each
            for each in versions
            if wanted in (short_app_name(each.app).lower(), (each.title or "").lower())
        ]
    )
    if len(fits) == 1:
        return fits[0]
    if fits:
        raise CrunchbenchError(
            f"{quoted(typed)} could be {listed(fits)}. Give its exact name, and add --project."
        )
    where = f" in the project {quoted(project)}" if project else ""
    others = (
        f"Its GPU apps are {listed(apps(versions))}."
        if versions
        else "Let it fetch some GPU work first."
    )
    raise CrunchbenchError(f"The client has no GPU app named {quoted(typed)}{where}. {others}")


def _task_seconds(client: Client, project: str, queued: set[str | None]) -> float | None:
    """From the progress of running tasks, or else the client's own guess, which can be far out."""
    measured, guessed = [], []
    for result in client.ask("<get_results/>").first("results").all("result"):
        if result.get("name") in queued and result.get("project_url") == project:
            active = result.first("active_task")
            elapsed, done = (
                values.seconds(active.get("elapsed_time")) or 0,
                values.real(active.get("fraction_done")),
            )
            if elapsed and done and 0.05 < done <= 1:
                measured.append(elapsed / done)
            elif left := values.seconds(result.get("estimated_cpu_time_remaining")):
                guessed.append(elapsed + left)
    return median(measured or guessed) if measured or guessed else None
