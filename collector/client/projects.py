"""One project in a client's state: its apps, their versions, and its workunits and results."""

from dataclasses import dataclass, field, replace

from ...data.gpus import vendor_of
from .. import values
from ..boinc_xml import Element
from ..observations import AppVersion, Task


@dataclass
class Project:
    url: str | None
    site_host: str | None = None
    titles: dict[str | None, str | None] = field(default_factory=dict)  # of its apps
    versions: list[AppVersion] = field(default_factory=list)
    workunits: dict[str | None, Element] = field(default_factory=dict)
    _apps_with: dict[tuple[object, object], dict[str, AppVersion]] = field(default_factory=dict)

    def add(self, version: AppVersion) -> None:
        self.versions.append(version)
        self._apps_with.setdefault((version.version, version.plan_class), {})[version.app] = version

    def version_of(self, task: Task) -> AppVersion | None:
        apps = self._apps_with.get((task.version, task.plan_class), {})
        if task.app:
            return apps.get(task.app)
        # A scheduler request names no app, so there the version must fit one app alone.
        return next(iter(apps.values())) if len(apps) == 1 else None


def host_id(element: Element) -> str | None:
    """The number that the project's site knows the host by."""
    number = values.whole(element.get("hostid"))
    return str(number) if number else None


def app_version(element: Element, like: AppVersion) -> AppVersion:
    coproc, plan_class = element.first("coproc"), element.get("plan_class")
    resource = values.resource_of(plan_class) or "cpu"
    if kind := coproc.get("type"):
        resource = vendor_of(kind) or "gpu"
    return replace(
        like,
        version=values.version_from_number(element.get("version_num")),
        plan_class=plan_class,
        resource=resource,
        gpu_usage=values.real(coproc.get("count")),
        cpu_usage=values.real(element.get("avg_ncpus")),
    )
