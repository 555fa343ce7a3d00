"""What `watch` costs beside a real client with 1,000 tasks queued. Prints the figures in docs/watch.md.

python benchmarks/watch_overhead.py [SECONDS]

It needs Linux and the BOINC client. The GPUs are fake and the tasks sleep.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from crunchbench.collector.limits import MB
from crunchbench.collector.observations import Reading
from crunchbench.collector.store import database, spool
from crunchbench.collector.watch import drain, sensors

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from boinc_lab import Lab, wait_for

CARDS = ("0000:01:00.0", "0000:04:00.0")


def cpu_s(pid):
    return sum(psutil.Process(pid).cpu_times()[:2])


def shares_of_a_core(pids, seconds):
    before = [cpu_s(pid) for pid in pids]
    time.sleep(seconds)
    return [f"{(cpu_s(pid) - then) / seconds:.2%}" for pid, then in zip(pids, before, strict=True)]


def peak_mb(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def beside_a_client(folder, seconds):
    with Lab(folder / "boinc") as lab:
        lab.set_gpu_usage(0.5)
        lab.queue(8, "cpu", 3600, send=False)
        for length in (30, 37, 43, 50):
            lab.queue(255, seconds=length, report_immediately=True, send=False)
        lab.update()
        wait_for(lambda: len(lab.running()) == 12)
        [alone] = shares_of_a_core([lab.process.pid], seconds / 2)
        command = ["watch", "--client", lab.address, "--db", folder / "watch.duckdb"]
        with subprocess.Popen(
            [sys.executable, "-m", "crunchbench", *command], stdout=subprocess.DEVNULL
        ) as watch:
            try:
                wait_for(lambda: spool.waiting(folder / "watch.duckdb"))
                start, ended = cpu_s(watch.pid), sum(task.ended for task in lab.truth().values())
                own, client = shares_of_a_core([watch.pid, lab.process.pid], seconds)
                ended = sum(task.ended for task in lab.truth().values()) - ended
                print(
                    f"{len(lab.results()):,} tasks held, 12 running, {ended} ended in {seconds:.0f} s"
                )
                print(
                    f"watch: {own} of a core, {peak_mb(watch.pid):.0f} MB at most; {start:.2f} s of CPU to start"
                )
                print(f"client: {alone} of a core alone, {client} while watched")
            finally:
                watch.terminate()


def readings(source, count, seconds):
    rng = random.Random(1)
    for step in range(count):
        for card in CARDS:
            figures = {"load": 90, "clock_mhz": 1800, "temperature_c": 65, "power_w": 200}
            noisy = {
                name: round(value * rng.uniform(0.95, 1.05), 2) for name, value in figures.items()
            }
            yield Reading(
                source=source,
                host="rig",
                card=card,
                seen_at=1.78e9 + step * seconds,
                seconds=seconds,
                **noisy,
            )


def storing(folder):
    path = folder / "year.duckdb"
    spool.append(path, readings("watch mean", 365 * 288, 300))
    with database.writing(path):
        pass
    print(
        f"a year of five-minute means of two cards (simulated): {path.stat().st_size / MB:.1f} MB"
    )
    spool.append(path, readings("watch", 12 * 3600 // sensors.EVERY_S, sensors.EVERY_S))
    size = spool.waiting(path) / MB
    child = subprocess.Popen([sys.executable, "-P", "-m", drain.__name__, path])
    peak = 0
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        peak = max(peak, psutil.Process(child.pid).memory_info().rss / MB)
        time.sleep(0.02)
    print(
        f"storing 12 hours of samples ({size:.1f} MB) in it: {sum(ended[2][:2]):.1f} s of CPU, {peak:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_a_client(Path(scratch), float(sys.argv[1]) if len(sys.argv) > 1 else 120)
        storing(Path(scratch))
