"""Read from client_state.xml what it takes to run a task: programs, files and command lines."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...data.factors import Factor, label
from ...errors import UnreadableError
from ...util.files import read_bytes
from .. import boinc_xml, values
from ..boinc_xml import Element
from ..text import decode
from . import sub_apps
from .data_directory import STATE_FILE, project_folder

_FILE_PRESENT, _RESULT_DOWNLOADED = "1", "2"


@dataclass(frozen=True)
class FileRef:
    """A file in a project's folder, and how a program sees it."""

    name: str
    open_name: str
    is_copied: bool = False  # into the slot, which otherwise gets a link
    is_main: bool = False
    is_optional: bool = False
    is_executable: bool = False
    size: int | None = None  # None unless it is wholly there
    max_size: float = 0  # of an output

    @property
    def is_contained(self) -> bool:
        """Whether neither name can lead out of its folder, on any system."""
        return is_relative(self.open_name) and is_relative(self.name) and "/" not in self.name


def is_relative(name: str) -> bool:
    """Whether a path stays below the folder that it is joined to."""
    parts = name.split("/")
    return not re.search(r"[\\:\0<]", name) and ".." not in parts and all(parts)


@dataclass(frozen=True)
class Version:
    """An app version, with the folder that holds its files."""

    project: str  # its address
    project_title: str
    app: str
    number: int  # 152 for 1.52
    plan_class: str
    files: tuple[FileRef, ...]
    folder: Path
    gpu_type: str | None = None  # BOINC's word, such as NVIDIA. None for a CPU app
    gpus: float = 0
    cpus: float = 1
    flops: float | None = None
    api_version: str = ""
    cmdline: str = ""
    file_prefix: str = ""

    @property
    def key(self) -> tuple[str, str, str, int]:
        """What identifies it in one client. A higher number supersedes it in its plan class."""
        return self.project, self.app, self.plan_class, self.number

    @property
    def version(self) -> str:
        """The number as people write it, such as '1.52'."""
        return f"{self.number / 100:.2f}"

    @property
    def label(self) -> str:
        """The version and the plan class, as `compare` names them."""
        return label(Factor.VERSION, (self.version, self.plan_class or None))

    @property
    def main(self) -> FileRef | None:
        """The executable."""
        return next((each for each in reversed(self.files) if each.is_main), None)

    @property
    def size(self) -> int:
        """The bytes in its files."""
        return sum({each.name: each.size or 0 for each in self.files}.values())

    @property
    def is_complete(self) -> bool:
        """Whether it has a program, and every file is wholly there."""
        return bool(self.main) and all(each.size is not None for each in self.files)

    @property
    def container(self) -> str | None:
        """VirtualBox or Docker, if the program only starts one of them."""
        names = f"{self.plan_class} {self.main.name if self.main else ''}".lower()
        if "vbox" in names:
            return "VirtualBox"
        return "Docker" if "docker" in names or sub_apps.is_wrapper(self.app) else None


@dataclass(frozen=True)
class QueuedTask:
    """A task that the client holds."""

    name: str
    workunit: Element
    version: Version
    inputs: tuple[FileRef, ...]
    outputs: tuple[FileRef, ...]
    is_waiting: bool  # it is downloaded, and has not ended
    received_at: float

    @property
    def app(self) -> str:
        """The science app, which for Docker is not the version's."""
        return sub_apps.name_in(self.workunit) or self.version.app

    def number(self, tag: str) -> float:
        """One of the workunit's estimates or bounds, or 0."""
        return values.real(self.workunit.get(tag)) or 0


@dataclass
class LocalState:
    """The state file in a data directory on this computer."""

    folder: Path
    root: Element
    versions: list[Version] = field(default_factory=list)
    titles: dict[tuple[str, str], str] = field(default_factory=dict)  # by project and app
    _projects: list["_Project"] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "LocalState":
        """Read the folder's state file. Raises OSError or UnreadableError."""
        root = boinc_xml.parse(decode(read_bytes(folder / STATE_FILE))).first("client_state")
        if root.end is None:
            raise UnreadableError("it is cut short")
        state = cls(folder, root)
        # A project's apps, files, versions and tasks follow it as siblings.
        for element in root.children:
            if element.tag == "project":
                state._projects.append(_Project(element, folder))
            elif state._projects:
                state._projects[-1].siblings.children.append(element)
        for project in state._projects:
            state.versions += project.read_versions()
            for app in project.siblings.all("app"):
                state.titles[project.url, app.get("name") or ""] = (
                    app.get("user_friendly_name") or ""
                )
        return state

    @property
    def host(self) -> str | None:
        """The computer's own name."""
        return self.root.first("host_info").get("domain_name")

    def tasks(self) -> list[QueuedTask]:
        """Every project's tasks, in the client's order."""
        return [task for project in self._projects for task in project.tasks()]

    def uses_symlinks(self, url: str) -> bool:
        """Whether the project asks for symbolic links in place of <soft_link> files."""
        return any(each.url == url and each.element.has("use_symlinks") for each in self._projects)


class _Project:
    def __init__(self, element: Element, data_directory: Path) -> None:
        self.element, self.siblings = element, Element("")
        self.url = element.get("master_url") or ""
        self._folder = project_folder(data_directory, self.url)
        self._files: dict[str | None, Element] = {}
        self._versions: list[Version] = []

    def read_versions(self) -> list[Version]:
        self._files = {each.get("name"): each for each in self.siblings.all("file", "file_info")}
        self._versions = list(map(self._version, self.siblings.all("app_version")))
        return self._versions

    def _version(self, element: Element) -> Version:
        return Version(
            project=self.url,
            project_title=self.element.get("project_name") or self.url,
            app=element.get("app_name") or "",
            number=values.whole(element.get("version_num")) or 0,
            plan_class=element.get("plan_class") or "",
            files=self._references(element),
            folder=self._folder,
            gpu_type=element.first("coproc").get("type"),
            gpus=values.real(element.first("coproc").get("count")) or 0,
            cpus=values.real(element.get("avg_ncpus")) or 1,
            flops=values.real(element.get("flops")),
            api_version=element.get("api_version") or "",
            cmdline=element.get("cmdline") or "",
            file_prefix=element.get("file_prefix") or "",
        )

    def tasks(self) -> Iterator[QueuedTask]:
        workunits = {each.get("name"): each for each in self.siblings.all("workunit")}
        versions = {each.key: each for each in self._versions}
        for result in self.siblings.all("result"):
            workunit = workunits.get(result.get("wu_name"), Element(""))
            number = values.whole(result.get("version_num") or workunit.get("version_num")) or 0
            key = self.url, workunit.get("app_name") or "", result.get("plan_class") or "", number
            if (name := result.get("name")) and key in versions:
                yield QueuedTask(
                    name,
                    workunit,
                    versions[key],
                    inputs=self._references(workunit),
                    outputs=self._references(result),
                    is_waiting=result.get("state") == _RESULT_DOWNLOADED,
                    received_at=values.real(result.get("received_time")) or 0,
                )

    def _references(self, parent: Element) -> tuple[FileRef, ...]:
        return tuple(map(self._reference, parent.all("file_ref")))

    def _reference(self, element: Element) -> FileRef:
        name = element.get("file_name") or ""
        listed = self._files.get(name, Element(""))
        return FileRef(
            name,
            element.get("open_name") or name,
            is_copied=element.has("copy_file"),
            is_main=element.has("main_program"),
            is_optional=element.has("optional"),
            # The state does not list the files that a user's app_info.xml names.
            is_executable=listed.has("executable") or not listed.children,
            size=self._size(name, listed),
            max_size=values.real(listed.get("max_nbytes")) or 0,
        )

    def _size(self, name: str, listed: Element) -> int | None:
        if (listed.children and listed.get("status") != _FILE_PRESENT) or not is_relative(name):
            return None
        try:
            size = os.stat(self._folder / name).st_size
        except OSError:
            return None
        return size if values.real(listed.get("nbytes")) in (None, 0, size) else None
