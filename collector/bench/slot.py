"""Set up one run as the client would: a project folder and a slot, both inside a scratch folder."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from ..boinc_xml import Element
from ..client.data_directory import project_folder
from ..client.kept_programs import copy_file
from ..client.runnable import FileRef, LocalState, QueuedTask, Version
from .devices import Device
from .job import Launch

_FINISH_FILE, _TEMPORARY_EXIT_FILE = "boinc_finish_called", "boinc_temporary_exit"
_CHECKPOINT_PERIOD_S = 60  # BOINC's default
# Apps built with an older API learn of their card from the command line.
_FIRST_API_WITHOUT_DEVICE = (7, 5)
# What an app is told of the computer. The rest includes its name, address and id.
_HOST_FACTS = (
    *("p_ncpus", "p_vendor", "p_model", "p_features", "p_fpops", "p_iops", "p_membw"),
    *("m_nbytes", "m_cache", "m_swap", "os_name", "os_version", "coprocs"),
)
_BOUNDS = ("rsc_fpops_est", "rsc_fpops_bound", "rsc_memory_bound", "rsc_disk_bound")


def split_command_line(text: str, platform: str = sys.platform) -> list[str]:
    """Split arguments as the client does, or on Windows as the program would."""
    if platform == "win32":
        return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"?|[^\s"])+', text)]
    return ["".join(parts) for parts in re.findall(r"""'([^']*)'?|"([^"]*)"?|(\S+)""", text)]


@dataclass(frozen=True)
class Slot:
    """One run of a version on a task. `inputs` is the folder with the task's files."""

    state: LocalState
    version: Version
    task: QueuedTask
    inputs: Path
    devices: Sequence[Device]
    folder: Path

    @property
    def _project(self) -> Path:
        return project_folder(self.folder, self.version.project)

    @property
    def _slot(self) -> Path:
        return self.folder / "slots" / "0"

    def prepare(self, arguments: Sequence[str], keep_paused: Callable[[], None]) -> Launch:
        """Fill the folder. Every file is a copy, so a program can spoil nothing but its own run."""
        version, task = self.version, self.task
        assert version.main, "a version at hand has a program"
        self._project.mkdir(parents=True)
        self._slot.mkdir(parents=True)
        for files, source in ((version.files, version.folder), (task.inputs, self.inputs)):
            for file in files:
                copy_file(file, source, self._project / file.name)
                if self._is_copied(file):
                    copy_file(file, source, self._place(file))
                else:
                    self._link(file)
                keep_paused()
        outputs = {each.open_name: self._output(each) for each in task.outputs}
        (self._slot / "init_data.xml").write_text(self._init_data(), encoding="utf-8")
        return Launch(
            command=[str(self._project / version.main.name), *self._arguments(), *arguments],
            working_directory=self._slot,
            environment=self._library_path(),
            outputs=outputs,
            stderr_file=Path("stderr.txt"),
            failure=lambda: self._failure(outputs),
        )

    def _has_prefix(self, file: FileRef) -> bool:
        return bool(self.version.file_prefix) and file not in self.version.files

    def _is_copied(self, file: FileRef) -> bool:
        return file.is_copied or self._has_prefix(file)

    def _place(self, file: FileRef) -> Path:
        """Where the program opens a file. Its folders are made."""
        prefix = self.version.file_prefix if self._has_prefix(file) else ""
        place = self._slot / prefix / file.open_name
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def _target(self, file: FileRef) -> str:
        return f"../../projects/{self._project.name}/{file.name}"

    def _link(self, file: FileRef) -> None:
        if os.path.lexists(link := self._place(file)):
            return
        if sys.platform != "win32" and self.state.uses_symlinks(self.version.project):
            link.symlink_to(self._target(file))
        else:
            link.write_text(f"<soft_link>{self._target(file)}</soft_link>\n", encoding="utf-8")

    def _output(self, file: FileRef) -> Path:
        """Make ready for an output, and return where it will be, from the slot."""
        if self._is_copied(file):
            return self._place(file).relative_to(self._slot)
        self._link(file)
        return Path(self._target(file))

    def _arguments(self) -> list[str]:
        text = f"{self.task.workunit.get('command_line') or ''} {self.version.cmdline}"
        api = tuple(map(int, re.findall(r"\d+", self.version.api_version)[:2]))
        if api < _FIRST_API_WITHOUT_DEVICE:
            text += "".join(f" --device {each.number}" for each in self.devices)
        return split_command_line(text)

    def _library_path(self) -> dict[str, str]:
        if sys.platform == "win32":
            return {}
        name = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
        folders = [f"../../projects/{self._project.name}", ".", os.environ.get(name)]
        return {name: ":".join(filter(None, folders))}

    def _init_data(self) -> str:
        """init_data.xml, with nothing of the user's. With no shared memory, apps run standalone."""
        version, root = self.version, self.state.root
        facts = {
            "major_version": root.get("core_client_major_version") or 7,
            "minor_version": root.get("core_client_minor_version") or 20,
            "release": root.get("core_client_release") or 0,
            "app_version": version.number,
            "app_name": version.app,
            "plan_class": version.plan_class,
            "project_dir": self._project,
            "boinc_dir": self.folder,
            "wu_name": self.task.workunit.get("name"),
            "result_name": self.task.name,
            "shm_key": -1,
            "slot": 0,
            "checkpoint_period": _CHECKPOINT_PERIOD_S,
            "fraction_done_end": 1,
            "gpu_type": self.devices[0].gpu_type,
            "gpu_device_num": self.devices[0].number,
            "gpu_opencl_dev_index": self.devices[0].opencl_index,
            "gpu_usage": version.gpus,
            "ncpus": version.cpus,
            **{tag: self.task.number(tag) for tag in _BOUNDS},
        }
        lines = [f"<{tag}>{escape(str(value))}</{tag}>\n" for tag, value in facts.items()]
        lines += [f"<app_file>{escape(each.name)}</app_file>\n" for each in version.files]
        host = Element("host_info", children=root.first("host_info").all(*_HOST_FACTS))
        return f"<app_init_data>\n{''.join(lines)}{_as_xml(host)}</app_init_data>\n"

    def _failure(self, outputs: dict[str, Path]) -> str | None:
        """Why the client would not accept a run that ended with status 0."""
        with suppress(OSError):
            lines = (self._slot / _TEMPORARY_EXIT_FILE).read_text(errors="replace").splitlines()
            return ": ".join(["it asked to be started again later", *lines[1:2]])
        if not (self._slot / _FINISH_FILE).exists():
            return "it ended without calling boinc_finish"
        for each in self.task.outputs:
            file = self._slot / outputs[each.open_name]
            if not file.is_file() and not each.is_optional:
                return f"it did not write its output file {each.open_name}"
            if file.is_file() and 0 < each.max_size < file.stat().st_size:
                return f"its output file {each.open_name} is above the project's size limit"
        return None


def _as_xml(element: Element) -> str:
    inside = "\n" + "".join(map(_as_xml, element.children)) if element.children else element.raw
    return f"<{element.tag}>{inside}</{element.tag}>\n"
