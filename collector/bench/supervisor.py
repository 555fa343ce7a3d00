"""A small program that ends a run's processes, or deletes scratch files, if crunchbench dies.

It learns of that when its standard input closes, which the system does even after a kill.

    supervisor.py run REPORT    print a line, read a command as JSON, run it, and write REPORT
    supervisor.py clear FOLDER  wait for the input to close, and delete FOLDER

It runs as a script, and imports nothing of crunchbench, so that it starts quickly.
"""

import ctypes
import hashlib
import json
import mmap
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

# Of stderr, this much is kept from the start, and as much from the end.
KEPT_BYTES = 32 * 1024
START_BYTES = 4096  # of each output, to tell one that was cut short from one that differs
# What a program leaves running has this long to end, and that time counts.
_BACKGROUND_S = 1
# Processes that were just killed, and virus scanners, hold files for a moment.
_DELETE_PATIENCE_S = 15


class Capture(threading.Thread):
    """Reads a pipe to its end, keeping only a digest, the start and the end."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        assert pipe
        self._pipe, self.digest, self.kept, self.size = pipe, hashlib.sha256(), b"", 0
        self.start()

    def run(self) -> None:
        while chunk := os.read(self._pipe.fileno(), 1 << 16):
            self.digest.update(chunk)
            self.kept += chunk
            self.size += len(chunk)
            if len(self.kept) > 2 * KEPT_BYTES:
                self.kept = self.kept[:KEPT_BYTES] + self.kept[-KEPT_BYTES:]


if sys.platform == "win32":
    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateJobObjectW.restype = ctypes.c_void_p
    _BASIC_ACCOUNTING, _EXTENDED_LIMITS = 1, 9
    _KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400
    _NO_ERROR_DIALOGS = 0x8003  # a crash or a missing DLL must not wait for a click

    class ProcessTree:
        """A job object that holds this process and all that it starts. They end when it does."""

        def __init__(self, began: ctypes.c_double) -> None:
            # The run shares our hidden console, if we have one, since making one takes time.
            flags = 0 if _kernel32.GetConsoleCP() else subprocess.CREATE_NO_WINDOW
            self.options: dict[str, Any] = {"creationflags": flags}
            self._job = ctypes.c_void_p(_kernel32.CreateJobObjectW(None, None))
            limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits
            limits[4] = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION
            this_process = ctypes.c_void_p(-1)
            if not (
                _kernel32.SetInformationJobObject(
                    self._job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits)
                )
                and _kernel32.AssignProcessToJobObject(self._job, this_process)
            ):
                raise ctypes.WinError(ctypes.get_last_error())
            _kernel32.SetErrorMode(_NO_ERROR_DIALOGS)
            self._before_s = self._cpu_s() - time.process_time()

        def kill(self, child: "subprocess.Popen[bytes]") -> None:
            """End the run's main process."""
            child.kill()

        def has_orphans(self) -> bool:
            """Unknown, since the job also counts the console. They show by holding our pipes."""
            return False

        def finish(self, child: "subprocess.Popen[bytes]") -> float | None:
            """Return the CPU seconds of all the run's processes. Wine does not count them."""
            total_s = self._cpu_s()
            return max(0, total_s - time.process_time() - self._before_s) if total_s else None

        def _cpu_s(self) -> float:
            counts = (ctypes.c_int64 * 6)()  # it starts with user and kernel time, in 100 ns
            _kernel32.QueryInformationJobObject(
                self._job, _BASIC_ACCOUNTING, counts, ctypes.sizeof(counts), None
            )
            return float(counts[0] + counts[1]) / 1e7

else:
    _SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36

    class ProcessTree:
        """A process group. On Linux we also adopt orphans, so none escapes by leaving the group."""

        def __init__(self, began: ctypes.c_double) -> None:
            self.options: dict[str, Any] = {"process_group": 0}
            if sys.platform == "linux":
                prctl = ctypes.CDLL(None).prctl
                prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

                def before_exec() -> None:
                    prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
                    began.value = time.perf_counter()  # forking Python is not the program's time

                self.options["preexec_fn"] = before_exec

        def kill(self, child: "subprocess.Popen[bytes]") -> None:
            """End the run's main process, and its group."""
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            with suppress(OSError):
                child.kill()

        def has_orphans(self) -> bool:
            """Whether a process that we adopted is still running."""
            with suppress(ChildProcessError):  # none is left
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                return True
            return False

        def finish(self, child: "subprocess.Popen[bytes]") -> float | None:
            """End what the run left behind, and return the CPU seconds of all its processes."""
            import resource

            self.kill(child)
            while self.has_orphans():
                _kill_descendants()
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime


def _kill_descendants() -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    time.sleep(0.01)


def _run(order: dict[str, Any]) -> dict[str, Any]:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    began = ctypes.c_double.from_buffer(mmap.mmap(-1, 8))  # shared with the forked child
    try:
        tree = ProcessTree(began)
        began.value = time.perf_counter()
        child = subprocess.Popen(
            order["command"],
            cwd=order["folder"],
            env=order["environment"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **tree.options,
        )
    except OSError as error:
        return {"error": error.strerror}

    def wait_for_the_end_of_input() -> None:
        _wait_for_the_end_of_input()
        stop.set()

    def kill_when_told() -> None:
        stop.wait()
        tree.kill(child)

    for target in (wait_for_the_end_of_input, kill_when_told):
        threading.Thread(target=target, daemon=True).start()
    stdout, stderr = Capture(child.stdout), Capture(child.stderr)
    status = child.wait()
    exited = ended = time.perf_counter()

    def is_busy() -> bool:
        for capture in (stdout, stderr):
            capture.join(0.02)
        return tree.has_orphans() or stdout.is_alive() or stderr.is_alive()

    while (left_running := is_busy()) and ended - exited < _BACKGROUND_S and not stop.wait(0.005):
        ended = time.perf_counter()
    was_killed, cpu_s = stop.is_set(), tree.finish(child)
    return {
        "status": None if was_killed else status,
        "elapsed_s": (exited if left_running else ended) - began.value,
        "left_running": left_running,
        "cpu_s": cpu_s,
        "stdout": [stdout.digest.hexdigest(), stdout.size, stdout.kept[:START_BYTES].hex()],
        "stderr": stderr.kept.decode(errors="replace"),
    }


def _wait_for_the_end_of_input() -> None:
    with suppress(OSError):
        while os.read(0, 1):
            pass


def delete(folder: str) -> bool:
    """Delete a folder, read-only parts too, without following links. Return whether it is gone."""
    deadline = time.monotonic() + _DELETE_PATIENCE_S
    while True:
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.lexists(folder) or time.monotonic() > deadline:
            return not os.path.lexists(folder)
        _make_writable(folder)
        time.sleep(0.05)


def _make_writable(path: str) -> None:
    with suppress(OSError):
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", False):
            return
        if stat.S_ISDIR(found.st_mode):
            os.chmod(path, stat.S_IRWXU)
            for name in os.listdir(path):
                _make_writable(os.path.join(path, name))
        elif sys.platform == "win32":
            os.chmod(path, stat.S_IRWXU)


def start(*arguments: str) -> "subprocess.Popen[bytes]":
    """Start this script, out of reach of the terminal's Ctrl-C."""
    options: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        options = {"creationflags": subprocess.CREATE_NO_WINDOW}
    return subprocess.Popen(
        [sys.executable, "-P", __file__, *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **options,
    )


def _main(action: str, path: str) -> None:
    if action == "clear":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a log-off ends crunchbench, and so us
        _wait_for_the_end_of_input()
        delete(path)
        return
    os.write(1, b"\n")
    report = _run(json.loads(sys.stdin.buffer.readline()))
    with open(path, "w", encoding="ascii") as file:
        json.dump(report, file)
    os._exit(0)  # without waiting for the threads


if __name__ == "__main__":
    _main(*sys.argv[1:])
