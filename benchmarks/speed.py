"""Whole commands, timed beside their baselines in one run, on simulated files. Prints docs/speed.md's table.

python benchmarks/speed.py [--quick]      --quick leaves out the ten million lines
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CRUNCHBENCH = [sys.executable, "-m", "crunchbench"]
START, MILLION = 1_400_000_000, 1_000_000
LOG = "job_log_einstein.phys.uwm.edu.txt"


def write_log(path, first, last, lines):
    """Three searches in turn, two tasks at a time, and a new series every 2,000 tasks."""
    chance, gap = random.Random(first), 300 * MILLION // lines
    with path.open("a") as log:
        for n in range(first, last):
            series = n // 2000
            name = (
                f"LATeah{3000 + series}L02_{884 + 8 * (n // 200 % 20)}.0_0_0.0_{7 * n}_1",
                f"h1_0681.20_O3aC01Cl1In0__O3AS1a_{600 + series}.50Hz_{n}_1",
                f"PM{series % 10_000:04}_016D1_{n}_1",
            )[n * 10 // lines % 3]
            times = (
                f"ue {chance.uniform(900, 999):f} ct {chance.uniform(20, 25):f} fe 525000000000000"
            )
            log.write(
                f"{START + n * gap} {times} nm {name} et {2 * gap * chance.gauss(1, 0.02):f} es 0\n"
            )


def write_stderr(folder, count):
    folder.mkdir()
    for n in range(count):
        stamp = f"[10:00:00][{1000 + n}][INFO ]"
        device = f'{stamp} Starting data processing...\n{stamp} Using CUDA device #0 "GeForce GTX 660" (960 cores)\n'
        checkpoints = "".join(
            f"[{10 + m // 60}:{m % 60:02}:00][{1000 + n}][INFO ] Checkpoint committed!\n"
            for m in range(440)
        )
        ending = f"{stamp} Data processing finished successfully!\n18:00:00 ({1000 + n}): called boinc_finish(0)\n"
        (folder / f"{n}.txt").write_text(device + checkpoints + ending)


def write_pages(folder, count):
    folder.mkdir()
    headings = "Task,Work unit,Sent,Time reported or deadline,Status,Run time (sec),CPU time (sec),Credit,Application"
    for page in range(count):
        rows = ["<tr><th>" + headings.replace(",", "</th><th>") + "</th></tr>"]
        for n in range(20 * page, 20 * page + 20):
            cells = [
                f'<a href="result.php?resultid={n + 1}">{n + 1}</a>',
                f'<a href="workunit.php?wuid={n}">{n}</a>',
            ]
            cells += [f"1 Dec 2026, 0:{n % 60:02}:00 UTC"] * 2 + [
                "Completed and validated",
                "1,000.00",
                "250.00",
                "3,000.00",
            ]
            rows.append(
                "<tr><td>"
                + "</td><td>".join([*cells, "Sieve v1.52 (cuda55)<br>windows_x86_64"])
                + "</td></tr>"
            )
        menu = '<li><a href="http://example.org/page.php">A link in the menu</a></li>' * 100
        body = f"<ul>{menu}</ul><h2>All tasks for computer 1</h2><table>{''.join(rows)}</table>"
        (folder / f"{page}.html").write_text(
            f"<html><head><title>All tasks for computer 1</title></head><body>{body}"
        )


def timed(command, before=lambda: None, runs=9, exit_status=0):
    """The median seconds, and the most memory in MB."""
    seconds, memory = [], 0
    for _ in range(runs):
        before()
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - began)
        assert os.waitstatus_to_exitcode(status) == exit_status, command
        memory = max(memory, usage.ru_maxrss / 1024)
    return statistics.median(seconds), memory


def show(work, measured, baseline=None, of="the baseline"):
    ratio = f"{measured[0] / baseline[0]:.2f} times {of}" if baseline else ""
    print(f"| {work} | {measured[0]:.2f} s | {ratio} | {measured[1]:,.0f} MB |", flush=True)
    return measured


def main(quick):
    database, log = Path("bench.duckdb"), Path(LOG)
    os.environ["CRUNCHBENCH_DB"] = str(database)

    def empty():
        database.unlink(missing_ok=True)

    print("| Work | Time | Against | Memory |\n|---|--:|--:|--:|")
    bare = show("`python -c pass`", timed([sys.executable, "-c", "pass"], runs=21))
    show("`--help`", timed([*CRUNCHBENCH, "--help"], runs=21), bare, "that")
    write_log(log, 0, MILLION, MILLION)
    load = f"CREATE TABLE t AS SELECT * FROM read_csv('{LOG}', delim=' ', header=false)"
    script = f'import duckdb; db = duckdb.connect("{database}"); db.execute("{load}"); db.close()'
    baseline = show(
        "Baseline: DuckDB's own `read_csv` of 1,000,000 lines into a file",
        timed([sys.executable, "-c", script], empty),
    )
    one = {"import": show("`import` them", timed([*CRUNCHBENCH, "import", LOG], empty), baseline)}
    shutil.copy(database, "kept.duckdb")
    write_log(log, MILLION, MILLION + 100, MILLION)
    show(
        "`import` again, with 100 lines appended",
        timed([*CRUNCHBENCH, "import", LOG], lambda: shutil.copy("kept.duckdb", database)),
        baseline,
    )
    questions = {
        "summary": ["summary"],
        "compare --split": ["compare", "--split", "2019-01-01"],
        "compare": ["compare"],
        "timeline": ["timeline"],
    }
    for name, arguments in questions.items():
        one[name] = show(f"`{name}`", timed([*CRUNCHBENCH, *arguments]), baseline)
    for since, version in (("2014-01-01", "1.39"), ("2019-01-01", "1.52")):
        subprocess.run(
            [*CRUNCHBENCH, "note", "--from", since, f"version={version}"],
            check=True,
            capture_output=True,
        )
    show("`compare`, with two noted versions", timed([*CRUNCHBENCH, "compare"]), baseline)
    if not quick:
        log.unlink()
        write_log(log, 0, 10 * MILLION, 10 * MILLION)
        show(
            "`import` 10,000,000 lines",
            timed([*CRUNCHBENCH, "import", LOG], empty, 3),
            one["import"],
            "a million",
        )
        for name in ("summary", "compare --split"):
            show(
                f"`{name}` on those",
                timed([*CRUNCHBENCH, *questions[name]], runs=3),
                one[name],
                "a million",
            )
    for what, write, most in (
        ("stderr logs of 20 KB", write_stderr, 10_000),
        ("saved pages", write_pages, 1000),
    ):
        smaller = None
        for count in (most // 10, most):
            write(folder := Path(f"{write.__name__}_{count}"), count)
            measured = timed([*CRUNCHBENCH, "import", folder], empty, 1)
            smaller = show(
                f"`import` {count:,} {what} ({count / measured[0]:,.0f} a second)",
                measured,
                smaller,
                "a tenth",
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main("--quick" in sys.argv)
