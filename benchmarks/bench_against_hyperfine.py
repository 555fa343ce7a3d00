"""bench's mean time of a one-second program, against hyperfine's. Run it on a quiet machine.

python benchmarks/bench_against_hyperfine.py [REPEATS]
"""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import crunchbench


def computing():
    """Return a command that computes for about a second."""

    def command(steps):
        return [shutil.which("awk"), f"BEGIN {{ for (i = 0; i < {steps}; i++) x += sqrt(i) }}"]

    began = time.perf_counter()
    subprocess.run(command(10**7), check=True)
    return command(round(10**7 / (time.perf_counter() - began)))


def with_bench(command, folder):
    result = crunchbench.Database(folder / "scratch.duckdb").bench(
        programs=[command[0]] * 2, args=shlex.join(command[1:]), budget=12
    )
    timed = [run for run in result.runs if run.round and run.outcome == "success"]
    return fmean(run.elapsed_s for run in timed), fmean(run.cpu_s for run in timed)


def with_hyperfine(command, folder):
    options = ["-N", "--warmup=1", "--runs=8", f"--export-json={folder / 'times.json'}"]
    subprocess.run(["hyperfine", *options, shlex.join(command)], check=True, capture_output=True)
    [result] = json.loads((folder / "times.json").read_text())["results"]
    return result["mean"], result["user"] + result["system"]


if __name__ == "__main__":
    print("| Program | bench | hyperfine | Difference | CPU time, bench | CPU time, hyperfine |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, command in {"sleeps": [shutil.which("sleep"), "1"], "computes": computing()}.items():
        found = {with_bench: [], with_hyperfine: []}
        with tempfile.TemporaryDirectory() as folder:
            for repeat in range(int(sys.argv[1]) if sys.argv[1:] else 4):
                for measure in list(found)[:: -1 if repeat % 2 else 1]:  # so that drift cancels
                    found[measure].append(measure(command, Path(folder)))
        (ours, our_cpu), (theirs, their_cpu) = (
            map(fmean, zip(*each, strict=True)) for each in found.values()
        )
        print(
            f"| {name} | {ours:.4f} s | {theirs:.4f} s | {100 * (ours / theirs - 1):+.2f} % "
            f"| {our_cpu:.3f} s | {their_cpu:.3f} s |",
            flush=True,
        )
