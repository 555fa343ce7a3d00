"""Starting, feeding and stopping the real client."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from crunchbench.collector.client.rpc import ClientError, RpcClient

from . import settings
from .project import Project
from .releases import programs_of

APP, CPU_APP, DOCKER_APP = "labgpu", "labcpu", "buda"
PLAN_CLASSES = {"1.52": "nv_old", "1.57": "nv_new"}  # a name with "cuda" in it needs a real driver
PASSWORD, ACCOUNT_KEY = "lab-rpc-password", "lab-account-key"
HOST = socket.gethostname()
_HERE = Path(__file__).parent

# What an OpenCL driver says of each card (vendor, name, driver), and the client's word for its kind.
# On Linux the client treats Apple's as it did on a Mac before BOINC 8: as a kind of its own.
OPENCL_CARDS = {
    "intel": ("Intel(R) Corporation", "Intel(R) Arc(TM) A750 Graphics", "24.35.30872", "intel_gpu"),
    "apple": ("Apple", "Apple M2 Pro", "1.2 1.0", "Apple M2 Pro"),
}
_DOCKER = """#!/bin/sh
case $1 in
--version) echo "Docker version 27.0.1, build lab" ;;
run) echo "Hello from the lab" ;;
esac
"""


def wait_for(condition, seconds=90, what=None):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what or condition}")
        time.sleep(0.2)
    return value


@dataclass
class Truth:
    """What the app logged of one task."""

    version: str
    devices: set
    spans: list  # [start, stop] of each time it was started; stop is None while it runs
    ended: bool = False


class Lab:
    """`named_cards` makes the GPUs an RTX 3080 on bus 1 and a GTX 1660 SUPER on bus 4.

    `opencl_card`, a key of OPENCL_CARDS, adds that card, and the app runs on it. Both need a C compiler.
    """

    def __init__(
        self, folder, gpus=2, named_cards=False, log_flags=(), release="7.20", opencl_card=None
    ):
        self._programs, self.release = programs_of(release), release
        self.folder = Path(folder).absolute()
        (self.folder / "lab").mkdir(parents=True)
        if named_cards:
            self._build_driver("cuda.c", "libcuda.so", GPUS=gpus)
        self._gpu_type = "NVIDIA"
        if opencl_card:
            *facts, self._gpu_type = OPENCL_CARDS[opencl_card]
            vendor, name, driver = map(json.dumps, facts)
            self._build_driver("opencl.c", "libOpenCL.so", VENDOR=vendor, NAME=name, DRIVER=driver)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.rpc = RpcClient("127.0.0.1", self.port, PASSWORD)
        self.project = Project()
        self.url = self.project.url
        self.project_folder = self.folder / "projects" / f"127.0.0.1_{self.project.port}_lab"
        self.app_config = self.project_folder / "app_config.xml"
        self.hold, self.app_log = self.folder.with_name("hold"), self.folder.with_name("app.log")
        self.process, self._queued = None, 0
        self._furnish(0 if named_cards else gpus, log_flags)

    def _build_driver(self, source, name, **constants):
        if not (compiler := shutil.which("cc") or shutil.which("gcc")):
            pytest.skip("there is no C compiler to build the stand-in for a card's driver")
        library = self.folder / "lab" / name
        defined = [f"-D{constant}={value}" for constant, value in constants.items()]
        subprocess.run(
            [compiler, "-shared", "-fPIC", *defined, "-o", library, _HERE / source],
            check=True,
        )

    def _furnish(self, fake_gpus, log_flags):
        self.project_folder.mkdir(parents=True)
        versions = [
            (APP, _number(version), plan_class, self._gpu_type)
            for version, plan_class in PLAN_CLASSES.items()
        ]
        versions += [(CPU_APP, 100, "", None), (DOCKER_APP, 100, "docker", None)]
        files = {
            "gui_rpc_auth.cfg": PASSWORD + "\n",
            "cc_config.xml": settings.cc_config(fake_gpus, log_flags),
            "nvc_config.xml": settings.nvc_config(self.url + "nothing"),
            "global_prefs_override.xml": settings.preferences(),
            f"account_{self.project_folder.name}.xml": settings.account(self.url, ACCOUNT_KEY),
            self.project_folder / "app_info.xml": settings.app_info(versions),
            "lab/docker": _DOCKER,
            self.project_folder / "app": f"#!{sys.executable} -IS\n"
            + (_HERE / "app.py").read_text(),
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        for program in (self.project_folder / "app", self.folder / "lab" / "docker"):
            program.chmod(0o755)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.project.close()

    def start(self):
        # No proxy variable gets through, so the client can reach only the addresses in its files.
        # BOINC 8 runs a Docker image whenever it starts, so the stand-in is all that is on its path.
        environment = {
            "PATH": str(self.folder / "lab"),
            "HOME": str(self.folder),
            "LD_LIBRARY_PATH": str(self.folder / "lab"),
        }
        command = [
            self._programs / "boinc",
            "--dir",
            self.folder,
            "--gui_rpc_port",
            str(self.port),
            "--redirectio",
        ]
        self.process = subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL
        )
        self.project.platform = wait_for(self._platform, what="the client to answer")

    def _platform(self):
        assert self.process.poll() is None, f"the client exited:\n{self.log}"
        with suppress(ClientError):
            return self.rpc.ask("<get_state/>").first("client_state").get("platform_name")
        return None

    def stop(self):
        """As a service is stopped: the tasks are told to quit, and the state is saved."""
        self.rpc.close()
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(30)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        self.start()

    @property
    def log(self):
        return (self.folder / "stdoutdae.txt").read_text(errors="replace")

    def queue(
        self,
        count,
        version="1.52",
        seconds=5,
        exit_code=0,
        speeds=(),
        report_immediately=False,
        send=True,
    ):
        """Give the client tasks, and return their names. The version "cpu" is a CPU app.

        `speeds` is the card's total speed with 1, 2, ... tasks on it; without it, sharing slows nothing.
        With send=False they wait in the project until the client next calls.
        """
        app, number, plan_class = (
            (CPU_APP, 100, "")
            if version == "cpu"
            else (APP, _number(version), PLAN_CLASSES[version])
        )
        names = [f"{app}_{at}_0" for at in range(self._queued, self._queued + count)]
        self._queued += count
        arguments = " ".join(map(str, (seconds, exit_code, *speeds)))
        for name in names:
            self.project.add(name, app, number, plan_class, arguments, report_immediately)
        if send:
            self._deliver(names)
        return names

    def send_programs(self):
        """Before the start: the project sends each version's program, in place of app_info.xml."""
        self._program = (self.project_folder / "app").read_bytes()
        for name in ("app", "app_info.xml"):
            (self.project_folder / name).unlink()
        return self

    def queue_with_program(self, count, version, plan_class, seconds=2):
        """As `queue`, after `send_programs`. Returns the tasks' names and the program's path."""
        file = self.project.add_version(APP, _number(version), plan_class, self._program)
        names = [f"{APP}_{at}_0" for at in range(self._queued, self._queued + count)]
        self._queued += count
        for name in names:
            self.project.add(name, APP, _number(version), plan_class, f"{seconds} 0", True)
        self._deliver(names)
        wait_for((self.project_folder / file).exists, what="the program to arrive")
        return names, self.project_folder / file

    def queue_real_app(self, count, version, percent, seconds):
        """As `queue`, after `send_programs`, with sleeper.cpp built on BOINC's own library.

        Its tasks don't end while `hold` exists. It logs to `app_log`.
        """
        if not shutil.which("g++") or not Path("/usr/include/boinc/boinc_api.h").exists():
            pytest.skip("there is no g++ and libboinc-app-dev to build a real app")
        program = self.folder.with_name(f"sleeper-{version}")
        constants = {"PERCENT": percent, "LOG": f'"{self.app_log}"', "HOLD": f'"{self.hold}"'}
        command = ["g++", "-I/usr/include/boinc", "-o", program, _HERE / "sleeper.cpp"]
        command += [f"-D{name}={value}" for name, value in constants.items()]
        subprocess.run([*command, "-lboinc_api", "-lboinc"], check=True)
        sent = APP, _number(version), "nv"
        file = self.project.add_version(*sent, program.read_bytes(), {"table": b"table"})
        names = [f"{APP}_{at}_0" for at in range(self._queued, self._queued + count)]
        self._queued += count
        for name in names:
            self.project.add_with_files(name, *sent, seconds, f"input of {name}, ".encode())
        self._deliver(names)
        return names, self.project_folder / file

    def queue_docker(self, count, sub_app, batch, share=None, seconds=5, speeds=()):
        """Tasks as a BUDA server sends them. With a `share` they use a card, and else the CPU."""
        names = [f"batch_{batch}__job_{at}_0" for at in range(self._queued, self._queued + count)]
        self._queued += count
        usage = settings.tags(sub_appname=sub_app, avg_ncpus=0.3 if share else 1, flops=1e9)
        usage += settings.coproc(self._gpu_type, share) if share else ""
        arguments = " ".join(map(str, (seconds, 0, *speeds)))
        for name in names:
            self.project.add(name, DOCKER_APP, 100, "docker", arguments, False, usage)
        self._deliver(names)
        return names

    def _deliver(self, names):
        self.update()
        wait_for(
            lambda: {*names} <= {*self.results(), *self.project.reported},
            what="the tasks to arrive",
        )

    def boinccmd(self, *arguments):
        """What it prints."""
        command = [self._programs / "boinccmd", "--host", self.address, "--passwd", PASSWORD]
        return subprocess.check_output([*command, *arguments], cwd=self.folder, text=True)

    def update(self):
        """Have the client call the project now: it reports what has finished, and fetches what is queued."""
        self.rpc.ask(f"<project_update>\n<project_url>{self.url}</project_url>\n</project_update>")

    def tell(self, action, name):
        """Suspend, resume or abort a task."""
        task = f"<project_url>{self.url}</project_url>\n<name>{name}</name>"
        self.rpc.ask(f"<{action}_result>\n{task}\n</{action}_result>")

    def set_gpu_usage(self, share):
        self.app_config.write_text(settings.app_config(APP, share))
        if self.process:
            self.rpc.ask("<read_cc_config/>")

    def results(self):
        """The tasks that the client holds, as get_results gives them, by name."""
        return {
            each.get("name"): each
            for each in self.rpc.ask("<get_results/>").first("results").all("result")
        }

    def running(self):
        return [name for name, truth in self.truth().items() if truth.spans[-1][1] is None]

    def wait_until_finished(self, names, seconds=120):
        def finished():
            held = self.results()
            return all(
                held[name].has("ready_to_report") if name in held else name in self.project.reported
                for name in names
            )

        wait_for(finished, seconds, "the tasks to finish")

    def truth(self):
        tasks, path = {}, self.folder / "lab" / "truth.jsonl"
        for line in map(json.loads, path.read_text().split("\n")[:-1] if path.exists() else ()):
            task = tasks.setdefault(
                line["name"], Truth(f"{int(line['version']) / 100:.2f}", set(), [])
            )
            task.devices.add(line["device"])
            task.ended = line["event"] == "end"
            if line["event"] == "start":
                task.spans.append([line["at"], None])
            else:
                task.spans[-1][1] = line["at"]
        return tasks

    def true_concurrency(self):
        """For each GPU task that has ended, the time-weighted number of tasks on its card."""
        tasks, spans = self.truth(), defaultdict(list)
        for task in tasks.values():
            spans[max(task.devices)] += [(start, stop or time.time()) for start, stop in task.spans]
        return {
            name: sum(
                max(0, min(b, d) - max(a, c))
                for a, b in task.spans
                for c, d in spans[max(task.devices)]
            )
            / sum(b - a for a, b in task.spans)
            for name, task in tasks.items()
            if task.ended and max(task.devices) >= 0
        }


def _number(version):
    return round(float(version) * 100)
