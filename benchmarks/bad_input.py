"""How the readers' time grows on hostile text, and what a refusal costs. Prints docs/speed.md's second table.

python benchmarks/bad_input.py
"""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from samples import PARSERS, SAMPLES, parse_all, read_all
from speed import CRUNCHBENCH, LOG, timed

from crunchbench.collector import limits

RUNS = [" ", "\t", "1", "a", "1.", "1:", "1,", "a ", "a_", "<", "<a ", "[", "(", '"', "\\", "&#", "\n", " \n", "="]
SHORT, LONG = 4000, 16_000  # below the limit on a line, so that the patterns see them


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
    """A run of characters, or of the sample's own words, is put into each sample at two lengths."""
    readings = [(name, text, lambda _: read_all(Path("sample.txt"))) for name, text in SAMPLES]
    readings += [("typed text", text, parse_all) for _, text in PARSERS]
    trials = []
    for name, text, read in readings:
        seconds(text, read)  # imports and patterns load here
        for at in places(text):
            for run in [*RUNS, text[max(0, at - 12) : at] or "b"]:
                short, long = (text[:at] + run * (size // len(run)) + text[at:] for size in (SHORT, LONG))
                trials.append((seconds(long, read), name, run, short, long, read))
    slowest = [
        (*(min(seconds(text, read) for _ in range(5)) for text in texts), name, run)
        for _, name, run, *texts, read in sorted(trials, key=lambda trial: -trial[0])[:100]
    ]
    print(f"{len(trials):,} hostile texts. Of the slowest hundred, with runs of {SHORT:,} and {LONG:,} characters:\n")
    for what, key in (("slowest", lambda each: each[1]), ("steepest", lambda each: each[1] / each[0])):
        for short, long, name, run in sorted(slowest, key=key, reverse=True)[:3]:
            print(f"{what}: {name}, {run!r}: {long * 1000:.0f} ms, {long / short:.1f} times the shorter")


def refusals():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    files = {
        "A job log past its limit": (LOG, SAMPLES[0][1], limits.JOB_LOG_BYTES + 1),
        "A table past its limit": ("a.csv", "name,elapsed\n" * 9000, limits.FILE_BYTES + 1),
        "A page past its limit": ("a.html", dict(SAMPLES)["site_page"] + " " * 70_000, limits.PAGE_BYTES + 1),
        "A table with a line of 20 MB": ("b.csv", "version,elapsed\n" + "1," * 10_000_000, None),
        "XML nested a million deep": ("a.xml", "<client_state>" + "<a>" * 1_000_000, None),
        "A billion entities": ("b.xml", f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]><client_state>&e9;', None),
    }
    print("\n| Refused | Time | Memory |\n|---|--:|--:|")
    for what, (name, text, size) in files.items():
        Path(name).write_text(text)
        if size:
            os.truncate(name, size)
        took, memory = timed([*CRUNCHBENCH, "import", "--db", "bench.duckdb", name], runs=3, exit_status=1)
        print(f"| {what} | {took:.2f} s | {memory:,.0f} MB |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        refusals()
        growth()
