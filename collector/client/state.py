"""A client's state, as client_state.xml, a scheduler request and the RPC replies each give it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...data.gpus import vendor_of
from .. import values
from ..boinc_xml import Element, unescape
from ..observations import AppVersion, Card, Computer, Observation, ProjectName, SourceName, Task
from . import hardware
from .outcomes import outcome_of_exit, outcome_of_state
from .sharing import tasks_for

SOURCE = SourceName.CLIENT_STATE


@dataclass
class Project:
    url: str | None
    site_host: str | None = None
    titles: dict[str | None, str | None] = field(default_factory=dict)
    versions: list[AppVersion] = field(default_factory=list)
    workunits: dict[str | None, Element] = field(default_factory=dict)
    _by_number: dict[tuple[str | None, str | None], dict[str, AppVersion]] = field(
        default_factory=dict
    )

    def add(self, version: AppVersion) -> None:
        self.versions.append(version)
        self._by_number.setdefault((version.version, version.plan_class), {})[version.app] = version

    def version_of(self, task: Task) -> AppVersion | None:
        """A scheduler request names no app, so there the version must fit one app alone."""
        apps = self._by_number.get((task.version, task.plan_class), {})
        return (
            apps.get(task.app)
            if task.app
            else next(iter(apps.values()))
            if len(apps) == 1
            else None
        )


def is_running(result: Element) -> bool:
    active = result.first("active_task")
    return active.get("active_task_state") == "1" and active.get("scheduler_state") != "1"


def observations(
    state: Element, host: str, assumed: bool, project: str | None, saved_at: float
) -> Iterator[Observation]:
    """`project` is for results that name none; `saved_at` dates hardware where the state has no clock."""
    clock = state.first("time_stats")
    now = values.moment(clock.get("now") or clock.get("last_update"))
    started = values.moment(clock.get("client_start_time")) or now or saved_at
    host_info = state if state.tag == "host_info" else state.first("host_info")
    coprocs = state.first("coprocs") if state.has("coprocs") else host_info.first("coprocs")
    cards = list(
        hardware.summarised_cards(coprocs, Card(source=SOURCE, host=host, seen_at=started))
    )
    yield from cards
    if host_info.children:
        release = [
            state.get(f"core_client_{part}")
            for part in ("major_version", "minor_version", "release")
        ]
        like = Computer(
            source=SOURCE,
            host=host,
            seen_at=started,
            boinc_version=".".join(filter(None, release)) or None,
        )
        yield hardware.computer(host_info, like)

    current = Project(project, _host_id(state))
    projects: dict[str | None, Project] = {project: current}
    results: list[tuple[Project, Element]] = []
    # A project's apps, workunits and results follow it as siblings.
    for element in [*state.first("app_versions").children, *state.children]:
        if element.end is None:
            continue
        if element.tag == "project":
            current = Project(element.get("master_url"), _host_id(element))
            projects[current.url] = current
            if current.url and (title := element.get("project_name")):
                yield ProjectName(
                    source=SOURCE,
                    host=host,
                    project=current.url,
                    site_host=current.site_host,
                    title=title,
                )
        elif element.tag == "app":
            current.titles[element.get("name")] = element.get("user_friendly_name")
        elif element.tag == "app_version" and (app := element.get("app_name")):
            like_app = AppVersion(
                source=SOURCE,
                host=host,
                project=current.url,
                app=app,
                title=current.titles.get(app),
            )
            current.add(installed := app_version(element, like_app))
            yield replace(installed, seen_at=now or saved_at)
        elif element.tag == "workunit":
            current.workunits[element.get("name")] = element
        elif element.tag == "result" and element.get("name"):
            url = element.get("project_url")
            results.append((projects.setdefault(url, Project(url)) if url else current, element))

    executing = {
        active.get("result_name")
        for active in state.first("active_task_set").all("active_task")
        if active.get("active_task_state") == "1"
    }
    sharing = Counter(_device(result) for _, result in results if is_running(result))
    vendors = Counter(card.vendor for card in cards)
    for owner, result in results:
        task, version = _task(
            result, owner, Task(source=SOURCE, host=host, host_assumed=assumed), now
        )
        if task.name in executing and version and version.gpu_usage and version.gpu_usage <= 1:
            task.configured_concurrency = tasks_for(version.gpu_usage)
        elif is_running(result) and task.resource not in ("cpu", None):
            # The share in the resources text is cached and can be stale, so the tasks are counted.
            known_card = task.gpu_index is not None or vendors[task.resource] <= 1
            task.configured_concurrency = sharing[_device(result)] if known_card else None
        if (
            vendors[task.resource] == 1
            and task.outcome != "unfinished"
            and (task.finished_by or started) >= started
        ):
            task.gpu = next(card.name for card in cards if card.vendor == task.resource)
        yield task
    for other in state.first("other_results").all("other_result"):
        task = Task(
            source=SOURCE,
            host=host,
            host_assumed=assumed,
            project=project,
            site_host=current.site_host,
        )
        index = values.whole(other.get("app_version"))
        if index is not None and 0 <= index < len(current.versions):
            used = current.versions[index]
            task = replace(
                task,
                app=used.app,
                version=used.version,
                plan_class=used.plan_class,
                resource=used.resource,
            )
        if name := other.get("name"):
            yield replace(task, name=name, outcome="unfinished")


def _host_id(element: Element) -> str | None:
    number = values.whole(element.get("hostid"))
    return str(number) if number else None


def _device(result: Element) -> tuple[str, int | None]:
    resource, _, device, _ = hardware.resources(result.get("resources"))
    return resource, device


def app_version(element: Element, like: AppVersion) -> AppVersion:
    coproc = element.first("coproc")
    kind = coproc.get("type")
    return replace(
        like,
        version=values.version_from_number(element.get("version_num")),
        plan_class=element.get("plan_class"),
        resource=(vendor_of(kind) or "gpu")
        if kind
        else values.resource_of(element.get("plan_class")) or "cpu",
        gpu_usage=values.real(coproc.get("count")),
        cpu_usage=values.real(element.get("avg_ncpus")),
    )


def _task(
    result: Element, project: Project, like: Task, now: float | None
) -> tuple[Task, AppVersion | None]:
    workunit = project.workunits.get(result.get("wu_name"), Element(""))
    code = values.whole(result.get("exit_status"))
    code = code and values.exit_code(code)
    number = (
        result.get("version_num") or result.get("app_version_num") or workunit.get("version_num")
    )
    task = replace(
        like,
        project=project.url,
        site_host=project.site_host,
        name=result.get("name"),
        app=workunit.get("app_name"),
        version=values.version_from_number(number),
        plan_class=result.get("plan_class"),
        flops_estimate=values.real(workunit.get("rsc_fpops_est")) or None,
        outcome=outcome_of_state(
            values.whole(result.get("state")), code, result.has("ready_to_report")
        ),
    )
    version = project.version_of(task)
    if version:
        task.app, task.resource = version.app, version.resource
    elif result.has("resources") or (result.has("project_url") and not task.plan_class):
        task.resource = _device(result)[0]
    task.gpu_index = _device(result)[1]
    # The "final" times are also written when a task merely stops, so they count only once it has ended.
    if task.outcome != "unfinished":
        task.exit_code = code
        task.stderr = stderr_of(result)
        _set_times(
            task,
            result.get("final_elapsed_time"),
            result.get("final_cpu_time"),
            result.get("completed_time"),
        )
        task.finished_by = task.finished_by or now
    return task, version


def stderr_of(result: Element) -> str | None:
    return unescape(result.first("stderr_out").raw, bytes_only=True).strip() or None


def _set_times(task: Task, elapsed: str | None, cpu: str | None, completed: str | None) -> None:
    task.elapsed_s = values.seconds(elapsed) or None
    task.cpu_s = values.seconds(cpu)
    task.finished_by = values.moment(completed)
    # For a success this time follows the upload. A failure uploads nothing.
    if task.outcome == "error":
        task.finished_at = task.finished_by


def old_results(reply: Element, host: str, assumed: bool) -> Iterator[Task]:
    for result in reply.all("old_result"):
        code = values.whole(result.get("exit_status"))
        if code is None or not (name := result.get("result_name")):
            continue
        task = Task(
            source=SourceName.OLD_RESULTS,
            host=host,
            host_assumed=assumed,
            project=result.get("project_url"),
            name=name,
            app=result.get("app_name"),
            exit_code=values.exit_code(code),
            outcome=outcome_of_exit(code),
        )
        _set_times(
            task, result.get("elapsed_time"), result.get("cpu_time"), result.get("completed_time")
        )
        yield task
