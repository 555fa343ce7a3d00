"""Time commands and calls, and print the table's rows."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

CRUNCHBENCH = [sys.executable, "-m", "crunchbench"]
DATABASE = Path("db", "test.duckdb")
BARE_DATABASE = DATABASE.with_name("bare")
HEADINGS = "| Work | Time | CPU time | Baseline | Ratio | Ratio of CPU time | Target | Memory |\n|---|--:|--:|--:|--:|--:|--:|--:|"


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float = 0


def median(timings):
    """The median times, and the most memory."""
    seconds, cpu_seconds, megabytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), statistics.median(cpu_seconds), max(megabytes))


def timed(command, before=lambda: None, runs=1, exit_status=0):
    """Time a command, calling `before` ahead of each run."""
    timings = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile() as errors:
            began = time.perf_counter()
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            assert process.returncode == exit_status, (command, errors.read()[-600:])
        timings.append(Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return median(timings)


def timed_call(function):
    """Time a call in this process."""
    began, cpu_before = time.perf_counter(), time.process_time()
    function()
    return Timing(time.perf_counter() - began, time.process_time() - cpu_before)


def in_turn(command, baseline, runs, before=lambda: None):
    """Time a baseline and a command alternately, so that other load falls on both alike."""
    pairs = [(timed(baseline, before), timed(command, before)) for _ in range(runs)]
    theirs, ours = map(median, zip(*pairs, strict=True))
    return ours, theirs


def timed_afresh(baseline):
    BARE_DATABASE.unlink(missing_ok=True)
    return timed(baseline)


def beside(baseline, measure, runs, before=lambda: None):
    """As `in_turn`, for a function that returns a Timing. `before` is called only ahead of that."""
    pairs = []
    for _ in range(runs):
        theirs = timed_afresh(baseline)
        before()
        pairs.append((measure(), theirs))
    return tuple(map(median, zip(*pairs, strict=True)))


def show(work, timing, baseline=None, target=None):
    """Print a row."""
    against = ["", "", ""]
    if baseline:
        against = [
            f"{baseline.seconds:.2f} s",
            f"{timing.seconds / baseline.seconds:.2f}",
            f"{timing.cpu_seconds / baseline.cpu_seconds:.2f}",
        ]
    memory = f"{timing.megabytes:,.0f} MB" if timing.megabytes else ""
    times = f"{timing.seconds:.2f} s", f"{timing.cpu_seconds:.2f} s"
    print("|", " | ".join([work, *times, *against, str(target or ""), memory]), "|", flush=True)


def heading(text):
    """Print a row that introduces the next ones."""
    print(f"| **{text}**", "| " * 7 + "|", flush=True)


def crunchbench(*arguments):
    return [*CRUNCHBENCH, *map(str, arguments)]


def run(*arguments):
    timed(crunchbench(*arguments))


def python(script):
    return [sys.executable, "-c", script]


def bare_load(relation):
    """The command with which DuckDB alone loads a relation into a file."""
    load = f"CREATE TABLE t AS FROM {relation}"
    return python(
        f"import duckdb; db = duckdb.connect('{BARE_DATABASE}'); db.execute({load!r}); db.close()"
    )


def empty():
    shutil.rmtree(DATABASE.parent, ignore_errors=True)
    DATABASE.parent.mkdir(0o700)


def snapshot():
    """Copy the database, and return a function that puts the copy back."""
    copy = shutil.copy(DATABASE, Path(tempfile.mkdtemp(dir="."), "copy"))

    def restore():
        empty()
        shutil.copy(copy, DATABASE)

    return restore


def apart(function, *arguments):
    """Call in a process of its own, since a command's memory counts the most that its parent held."""
    with ProcessPoolExecutor(1) as other:
        return other.submit(function, *arguments).result()
