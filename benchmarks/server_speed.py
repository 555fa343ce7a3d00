"""A simulated project's tables, imported beside DuckDB's bare load of `result`. For docs/speed.md.

python benchmarks/server_speed.py [RESULTS [RUNS]]

There is a host for every hundred results. Ten million need about 6 GB of memory to simulate.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOAD = """import duckdb
duckdb.connect("bench.duckdb").execute("CREATE TABLE t AS FROM read_csv('tables/result.tsv')")"""
IMPORT = ["-m", "crunchbench", "import", "tables", "--project", "Sim", "--db", "bench.duckdb"]


def measure(arguments):
    """Return the seconds, CPU seconds and peak megabytes of Python with these arguments."""
    Path("bench.duckdb").unlink(missing_ok=True)
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {arguments}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(results=1_000_000, runs=3):
    simulate = [str(Path(__file__).resolve().with_name("simulated_project.py")), "tables"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        measure([*simulate, str(results), str(results // 100)])
        load, ours = (min(measure(each) for _ in range(runs)) for each in (["-c", LOAD], IMPORT))
    for what, (seconds, cpu, peak) in ("bare load", load), ("import", ours):
        print(f"{what:10} {seconds:6.1f} s {cpu:6.1f} s of CPU {peak:6.0f} MB")
    print(f"{ours[0] / load[0]:.1f} times as long, {ours[1] / load[1]:.1f} times the CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
