"""How the readers' time grows on hostile text, and what a refusal costs. For docs/speed.md.

python benchmarks/bad_input.py
"""

import os
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from samples import PARSERS, SAMPLES, parse_all, read_all
from timing.inputs import LOG
from timing.measure import CRUNCHBENCH, timed

from crunchbench.collector import limits

RUNS = [
    " ",
    "\t",
    "1",
    "a",
    "1.",
    "1:",
    "1,",
    "a ",
    "a_",
    "<",
    "<a ",
    "[",
    "(",
    '"',
    "\\",
    "&#",
    "\n",
    " \n",
    "=",
]
LONG = 16_000  # below the limit on a line, so that the patterns see the run


def seconds(text, read):
    Path("sample.txt").write_bytes(text.encode())
    began = time.process_time()
    read(text)
    return time.process_time() - began


def places(text, most=12):
    """Where a run is put: between words, spread over the sample."""
    edges = [found.start() for found in re.finditer(r"\b", text)]
    return edges[:: max(1, len(edges) // most)]


def growth():
    """A run of characters, or of the sample's own words, is put into each sample. The slowest are then made longer."""
    readings = [(name, text, lambda _: read_all(Path("sample.txt"))) for name, text in SAMPLES]
    readings += [("typed text", text, parse_all) for _, text in PARSERS]
    trials = []
    for name, text, read in readings:
        seconds(text, read)  # imports and patterns load here
        for at in places(text):
            for run in [*RUNS, text[max(0, at - 12) : at] or "b"]:
                lengthened = partial(with_run, text, at, run)
                trials.append((seconds(lengthened(LONG), read), name, run, lengthened, read))
    trials.sort(key=lambda trial: -trial[0])
    print(
        f"\n{len(trials):,} hostile texts; the slowest took {trials[0][0]:.2f} s: {trials[0][1]}, {trials[0][2]!r}"
    )
    ratios = []
    for _, name, run, lengthened, read in trials[:60]:
        short, long = (
            min(seconds(lengthened(size), read) for _ in range(2)) for size in (LONG, 16 * LONG)
        )
        ratios.append((long / short, name, run))
    print(
        "With runs 16 times as long, the slowest 60 took at most {:.0f} times as long: {}, {!r}".format(
            *max(ratios)
        )
    )


def with_run(text, at, run, size):
    return text[:at] + run * (size // len(run)) + text[at:]


def refusals():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    files = {
        "A job log past its limit": (LOG, SAMPLES[0][1], limits.JOB_LOG_BYTES + 1),
        "A table past its limit": ("a.csv", "name,elapsed\n" * 9000, limits.TABLE_BYTES + 1),
        "A page past its limit": (
            "a.html",
            dict(SAMPLES)["site_page"] + " " * 70_000,
            limits.PAGE_BYTES + 1,
        ),
        "A table with a line of 20 MB": ("b.csv", "version,elapsed\n" + "1," * 10_000_000, None),
        "XML nested a million deep": ("a.xml", "<client_state>" + "<a>" * 1_000_000, None),
        "A billion entities": (
            "b.xml",
            f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><client_state>&e9;',
            None,
        ),
    }
    print("\n| Refused | Time | Memory |\n|---|--:|--:|")
    for what, (name, text, size) in files.items():
        Path(name).write_text(text)
        if size:
            os.truncate(name, size)
        took, _, memory = timed(
            [*CRUNCHBENCH, "import", "--db", "bench.duckdb", name], runs=3, exit_status=1
        )
        print(f"| {what} | {took:.2f} s | {memory:,.0f} MB |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        refusals()
        growth()
