"""The job that runs versions of a BOINC app on copies of the client's queued tasks."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from ...advice import Action, advise
from ...data.gpus import vendor_of
from ...data.names import short_app_name
from ...errors import CrunchbenchError, UnreadableError
from ...util.files import DISK_FULL, DISK_FULL_ERRORS, open_to_read
from ...util.words import listing
from .. import values
from ..boinc_xml import Element
from ..client import data_directory, rpc
from ..client.kept_programs import ProgramStore, copy_file
from ..client.results import device_of, is_running
from ..client.runnable import FileRef, LocalState, QueuedTask, Version, is_relative
from ..store.computers import Computers
from ..store.database import has_anything, reading
from ..store.local_host import host_of
from ..text import quoted
from ..watch.client_list import LOCAL, ClientEntry, ClientList
from ..watch.targets import Target
from . import pause
from .devices import Device, devices_for, settings_in
from .job import Job, Launch, Program, Subject, Workunit
from .selection import Selection, missing_files
from .slot import Slot

_TIMEOUT_S = 10
_JOB_LOG_BYTES, _RECENT_TASKS = 64 * 1024, 20


def boinc_job(
    database: Path,
    *,
    app: str | None,
    tasks: Sequence[str],
    project: str | None,
    versions: Sequence[str],
    one_program: bool,
    data_dir: Path | None,
    client: str | None,
    password_file: Path | None,
    gpu: str | None = None,
) -> Job:
    """Choose the programs, the tasks and the card, and check all that a run needs."""
    entry = local_client(database, client, data_dir)
    state = _read_state(Path(entry.data_dir or ""))
    selection = Selection(state, ProgramStore(database).at_hand(state))
    named = selection.named_tasks(tasks)
    url, name = chosen_app = selection.app(app, project, named)
    if not (usable := selection.runnable(chosen_app)):
        own = [each for each in state.versions if each.gpu_type and each.key[:2] == (url, name)]
        _check_permission(own[-1].folder, own[-1].files)
        raise CrunchbenchError(missing_files(own[-1]))
    usable = [each for each in usable if _devices(each, state, gpu)] or usable
    chosen = selection.versions(usable, versions, 1 if one_program else 2)
    chosen = [_with_users_cmdline(each, state) for each in chosen]
    queued = named or [selection.default_task(chosen[-1])]
    _check_files(chosen, queued, state)
    if not _devices(chosen[-1], state, gpu):
        raise CrunchbenchError(_no_card(chosen[-1], state, gpu))
    if password_file:
        entry = replace(entry, password_file=str(password_file), keyring_entry=None)
    connection, results = _connect(entry, state)
    devices = _likeliest_first(_devices(chosen[-1], state, gpu), chosen[-1], state, results)
    return _BoincJob(state, _label(database, state), chosen, queued, devices, connection, results)


def _label(database: Path, state: LocalState) -> str | None:
    """The name under which the computer's tasks are stored, which may not be its own."""
    if not has_anything(database):
        return state.host
    with reading(database) as db:
        return host_of(state.folder, state.host, Computers.load(db))


def local_client(database: Path, address: str | None, folder: Path | None) -> ClientEntry:
    """The client on this computer. What was not given comes from the list that `watch` keeps."""
    if address and not ClientEntry(address).client.is_local:
        raise CrunchbenchError(
            f"The programs and the card are on {ClientEntry(address).client.address}, so run "
            "bench on that computer itself."
        )
    known = [
        each
        for each in ClientList(database).members()
        if each.client.is_local
        and (not address or each.place == ClientEntry(address).place)
        and (not folder or each.data_dir == str(folder.resolve()))
        and (each.data_dir or each.address == LOCAL or address)
    ]
    entry = known[0] if known else ClientEntry(address or LOCAL)
    found = folder or entry.data_dir or _imported_folder(database) or data_directory.find()
    return replace(entry, data_dir=os.path.realpath(found))


def _imported_folder(database: Path) -> Path | None:
    """The one folder that programs were kept from, if BOINC is in no usual place."""
    if any(os.path.exists(each) for each in data_directory.candidates()):
        return None
    folders = {each.data_directory for each in ProgramStore(database).copies()}
    return folders.pop() if len(folders) == 1 else None


def _read_state(folder: Path) -> LocalState:
    """Read a data directory's state file, or raise an error that says what to do."""
    file = folder / data_directory.STATE_FILE
    try:
        return LocalState.read(folder)
    except PermissionError:
        raise _no_permission(file) from None
    except OSError:
        raise CrunchbenchError(
            f"{folder} is not a BOINC data directory: it has no {file.name}."
        ) from None
    except UnreadableError as error:
        raise CrunchbenchError(f"Can't read {file}: {error}.") from None


def _no_permission(file: Path) -> CrunchbenchError:
    return CrunchbenchError(f"Can't read {file}. {data_directory.how_to_get_access()}")


def _check_permission(folder: Path, files: Sequence[FileRef]) -> None:
    for each in filter(lambda each: each.is_contained, files):
        try:
            open_to_read(folder / each.name).close()
        except PermissionError:
            raise _no_permission(folder / each.name) from None
        except OSError:
            continue


def _check_files(versions: list[Version], tasks: list[QueuedTask], state: LocalState) -> None:
    files = [file for each in versions for file in each.files]
    files += [file for task in tasks for file in (*task.inputs, *task.outputs)]
    names = [f"{each.open_name} ({each.name})" for each in files if not each.is_contained]
    names += [v.file_prefix for v in versions if v.file_prefix and not is_relative(v.file_prefix)]
    if names:
        raise CrunchbenchError(f"The file name {quoted(names[0])} leads out of the task's folder.")
    commands = [each.cmdline for each in versions]
    commands += [task.workunit.get("command_line") or "" for task in tasks]
    if any(os.path.normcase(state.folder) in os.path.normcase(each) for each in commands):
        raise CrunchbenchError(
            f"The app's command line names {state.folder}, so a run might write to BOINC's files."
        )
    for each in versions:
        _check_permission(each.folder, each.files)
    for task in tasks:
        _check_permission(task.version.folder, task.inputs)
        if missing := [each.name for each in task.inputs if each.size is None]:
            raise CrunchbenchError(
                f"The task {task.name} lacks its input {listing(missing)} in "
                f"{task.version.folder}. BOINC may still be downloading, or have finished the task."
            )


def _with_users_cmdline(version: Version, state: LocalState) -> Version:
    """Apply app_config.xml, which may have changed since the version was kept."""
    file = data_directory.project_folder(state.folder, version.project) / "app_config.xml"
    for each in settings_in(file).first("app_config").all("app_version"):
        if (each.get("app_name"), each.get("plan_class") or "") == version.key[1:3]:
            version = replace(version, cmdline=each.get("cmdline") or version.cmdline)
    return version


def _devices(version: Version, state: LocalState, typed: str | None) -> list[Device]:
    devices = [each for each in devices_for(version, state) if not typed or each.is_called(typed)]
    return devices if len(devices) >= version.gpus else []


def _no_card(version: Version, state: LocalState, typed: str | None) -> str:
    name = f"{short_app_name(version.app)} {version.label}"
    if typed and (devices := devices_for(version, state)):
        return f"BOINC runs {name} on {listing(list(map(str, devices)))}, not on {quoted(typed)}."
    return (
        f"BOINC has no {version.gpu_type} card for {name}: it found none, or cc_config.xml "
        "excludes them."
    )


def _likeliest_first(
    devices: list[Device], version: Version, state: LocalState, results: list[Element]
) -> list[Device]:
    """As many cards as a task takes, and preferably those on which the app is running."""
    names = {task.name for task in state.tasks() if task.version.key[:2] == version.key[:2]}
    busy = {
        device_of(each)[1] for each in results if is_running(each) and each.get("name") in names
    }
    ordered = sorted(devices, key=lambda each: each.number not in busy)
    return ordered[: max(1, math.ceil(version.gpus))]


def _connect(entry: ClientEntry, state: LocalState) -> tuple[rpc.RpcClient, list[Element]]:
    """Check that the client is this folder's and takes orders. Return it, and its tasks."""
    target = Target.of(entry)
    client, password_file = target.client, state.folder / rpc.PASSWORD_FILE
    client.timeout = _TIMEOUT_S
    client.password = rpc.find_password(target.password_file, state.folder)
    try:
        with client:
            if target.keyring_entry:
                target.log_in(lambda _: None)
            client.ask("<get_cc_config/>")  # it needs the password, as the pause will
            own = client.ask("<get_host_info/>").first("host_info").get("host_cpid")
            results = client.ask("<get_results/>").first("results").all("result")
    except rpc.PasswordError:
        if not client.password and os.path.exists(password_file):
            raise _no_permission(password_file) from None
        raise
    except rpc.ClientError as error:
        if pause.is_stopped(error, state.folder):
            return client, []
        raise CrunchbenchError(str(error) + advise(Action.BENCH_PORT)) from None
    if own and state.root.first("host_info").get("host_cpid") not in (own, None):
        raise CrunchbenchError(
            f"The client at {client} is not the one in {state.folder}. "
            + advise(Action.BENCH_CLIENT)
            + "."
        )
    return client, results


class _BoincJob(Job):
    def __init__(
        self,
        state: LocalState,
        host: str | None,
        versions: list[Version],
        tasks: list[QueuedTask],
        devices: list[Device],
        client: rpc.RpcClient,
        results: list[Element],
    ) -> None:
        self._state, self._devices, self._client = state, devices, client
        self._versions = {each.label: each for each in versions}
        self._tasks = {each.name: each for each in tasks}
        self._inputs = Path()
        self._keep_paused: Callable[[], None] = lambda: None
        new, card = versions[-1], devices[0]
        self.subject = Subject(
            app=new.app,
            project=new.project_title,
            host=host,
            gpu=card.model,
            gpu_vendor=vendor_of(card.gpu_type),
            gpu_pci_address=card.pci_address,
        )
        self.programs = [
            Program(each.label, each.folder / each.main.name, each.version, each.plan_class or None)
            for each in versions
            if each.main
        ]
        self.workunits = [self._workunit(task, results) for task in tasks]
        inputs = {file.name: file.size or 0 for task in tasks for file in task.inputs}
        self.staging_bytes = sum(each.size for each in versions) + sum(inputs.values())
        self.notes = list(_notes(versions, devices))

    def _workunit(self, task: QueuedTask, results: list[Element]) -> Workunit:
        # Files may be there twice, in the project's folder and in the slot.
        copies = max(each.size for each in self._versions.values())
        copies += sum(each.size or 0 for each in task.inputs)
        flops = task.version.flops
        return Workunit(
            task.name,
            size_bytes=max(2 * copies, copies + int(task.number("rsc_disk_bound"))),
            expected_s=_logged_seconds(task) or _estimated_seconds(task, results),
            limit_s=task.number("rsc_fpops_bound") / flops or None if flops else None,
        )

    @contextmanager
    def session(
        self, staging: Path, stop_if_cancelled: Callable[[], None] = lambda: None
    ) -> Iterator[Callable[[], None]]:
        """Copy the inputs and the programs, which BOINC may delete at any time, and pause it."""
        self._inputs = staging / "inputs"
        inputs = {file.name: file for task in self._tasks.values() for file in task.inputs}
        project = next(iter(self._tasks.values())).version.folder
        _copy_all(list(inputs.values()), project, self._inputs)
        for number, (label, version) in enumerate(self._versions.items()):
            self._versions[label] = replace(version, folder=staging / f"version{number}")
            _copy_all(version.files, version.folder, self._versions[label].folder)
        paused = pause.gpu_work_paused(self._client, self._state.folder, stop_if_cancelled)
        with paused as self._keep_paused:
            yield self._keep_paused

    def prepare(
        self, program: Program, workunit: Workunit, arguments: Sequence[str], folder: Path
    ) -> Launch:
        """Build a slot from the staged copies."""
        version, task = self._versions[program.label], self._tasks[workunit.name]
        slot = Slot(self._state, version, task, self._inputs, self._devices, folder.absolute())
        return slot.prepare(arguments, self._keep_paused)


def _copy_all(files: Sequence[FileRef], source: Path, target: Path) -> None:
    target.mkdir(parents=True)
    for each in files:
        try:
            copy_file(each, source, target / each.name)
        except FileNotFoundError:
            raise CrunchbenchError(
                f"BOINC has deleted {each.name} since the plan was made. Try again."
            ) from None
        except OSError as error:
            cause = DISK_FULL if error.errno in DISK_FULL_ERRORS else f"{error.strerror}."
            raise CrunchbenchError(f"Can't copy {source / each.name}: {cause}") from None


def _notes(versions: list[Version], devices: list[Device]) -> Iterator[str]:
    yield (
        f"They run on {listing(list(map(str, devices)))}, on copies of the files. BOINC's own are "
        "not changed, and nothing is reported to the project."
    )
    yield (
        "BOINC's GPU work is paused meanwhile, and its running GPU tasks go back to their last "
        f"checkpoint. If this breaks off, it resumes by itself within {pause.LEASE_S} seconds."
    )
    if len({each.cmdline for each in versions}) > 1:
        given = [f"{each.label} has {quoted(each.cmdline, 200)}" for each in versions]
        yield f"Their command lines differ: {listing(given)}."


def _logged_seconds(task: QueuedTask) -> float | None:
    """The median time of the last tasks in the job log with the same estimate of work."""
    project = task.version.folder
    log = project.parent.parent / f"job_log_{project.name}.txt"
    estimate, times = task.number("rsc_fpops_est"), []
    with suppress(OSError), open_to_read(log) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _JOB_LOG_BYTES))
        for line in file.read().decode(errors="replace").splitlines():
            words = line.split()
            facts = dict(zip(words[1::2], words[2::2], strict=False))
            if math.isclose(values.real(facts.get("fe")) or -1, estimate, abs_tol=1):
                times.append(values.seconds(facts.get("et")) or 0)
    return median(times[-_RECENT_TASKS:]) if any(times) else None


def _estimated_seconds(task: QueuedTask, results: list[Element]) -> float | None:
    for each in results:
        if each.get("name") == task.name and task.is_waiting:
            done = values.seconds(each.first("active_task").get("elapsed_time")) or 0
            if left := values.seconds(each.get("estimated_cpu_time_remaining")):
                return done + left
    flops = task.version.flops
    return task.number("rsc_fpops_est") / flops or None if flops else None
