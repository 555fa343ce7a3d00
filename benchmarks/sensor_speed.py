"""A year of `nvidia-smi -l 10`, simulated, and imported beside DuckDB's bare load of it.

python benchmarks/sensor_speed.py [--quick]      --quick leaves out the unusual logs
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from speed import CRUNCHBENCH, LOG, show, timed

START, STEP_S, YEAR_OF_ROWS = 1_735_689_600, 10, 3_000_000
TASK_S = 600

# The fields that docs/speed.md asks for.
HEADER = (
    "timestamp, name, pci.bus_id, driver_version, pstate, pcie.link.gen.current, "
    "pcie.link.width.current, utilization.gpu [%], clocks.current.graphics [MHz], "
    "temperature.gpu, power.draw [W]"
)


def write_sensor_log(path, rows, *, more_columns=0, is_untidy=False, encoding="utf-8"):
    """One card from START on, in UTC. It idles now and then, and gets a new driver half way.

    An untidy log has CRLF, a header to each row, and a torn line in every 100,000.
    """
    chance = random.Random(rows)
    header = HEADER + "".join(f", memory.used{'_' * n} [MiB]" for n in range(more_columns)) + "\n"
    more = [
        "".join(f", {chance.randrange(9999)} MiB" for _ in range(more_columns)) for _ in range(97)
    ]
    with Path(path).open("w", encoding=encoding, newline="\r\n" if is_untidy else "\n") as log:
        for n in range(rows):
            clock = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(START + n * STEP_S))
            driver = "550.54.14" if n < rows // 2 else "560.35.03"
            luck = chance.random()
            if n % 5000 < 100:
                sensors = f"P8, 1, 16, 0 %, 210 MHz, 35, {15 + 5 * luck:.2f} W"
            else:
                load, mhz = chance.randrange(80, 101), 1700 + 15 * chance.randrange(20)
                sensors = f"P2, 4, 16, {load} %, {mhz} MHz, {60 + n // 700 % 15}, {220 + 100 * luck:.2f} W"
            row = (
                f"{clock}.{chance.randrange(1000):03}, NVIDIA GeForce RTX 3080, 00000000:01:00.0, "
                f"{driver}, {sensors}{more[n % len(more)]}\n"
            )
            if is_untidy and n % 100_000 == 50_000:
                row = row[:40] + "\n"
            log.write(header + row if is_untidy or not n else row)


def write_tasks(path, first, last):
    """Job log lines of tasks that ran two at a time while the sensors were logged."""
    with Path(path).open("a") as log:
        for n in range(first, last):
            log.write(
                f"{START + TASK_S + n * TASK_S // 2} ue 900.0 ct 20.0 fe 525000000000000 "
                f"nm LATeah4013L02_884.0_0_0.0_{n}_1 et {TASK_S - n % 7}.0 es 0\n"
            )


def main(quick):
    database, log = Path("bench.duckdb"), Path("gpu.csv")
    os.environ["CRUNCHBENCH_DB"] = str(database)
    importing = [*CRUNCHBENCH, "import", "--tz", "UTC"]

    def empty():
        database.unlink(missing_ok=True)

    def bare_load(what):
        load = f"CREATE TABLE t AS FROM read_csv('{log}')"
        script = (
            f'import duckdb; db = duckdb.connect("{database}"); db.execute("{load}"); db.close()'
        )
        measured = timed([sys.executable, "-c", script], empty, 3)
        return show(f"Baseline: DuckDB's own `read_csv` of {what} into a file", measured)

    print("| Work | Time | Against | Memory |\n|---|--:|--:|--:|")
    write_sensor_log(log, YEAR_OF_ROWS // 10)
    tenth = show("`import` 300,000 rows of `nvidia-smi -l 10`", timed([*importing, log], empty, 3))
    write_sensor_log(log, YEAR_OF_ROWS)
    baseline = bare_load("3,000,000 rows")
    year = show("`import` them", timed([*importing, log], empty, 3), baseline)
    show("The same", year, tenth, "a tenth")

    tasks = 2 * YEAR_OF_ROWS * STEP_S // TASK_S - 10
    write_tasks(LOG, 0, tasks)
    subprocess.run([*importing, LOG], check=True, capture_output=True)
    shutil.copy(database, "kept.duckdb")
    write_tasks(LOG, tasks, tasks + 6)
    six_lines = timed([*importing, LOG], lambda: shutil.copy("kept.duckdb", database), 5)
    show("`import` six more job log lines, with that year's tasks stored", six_lines, baseline)
    if quick:
        return

    write_sensor_log(log, YEAR_OF_ROWS, is_untidy=True, encoding="utf-16")
    untidy = timed([*importing, log], empty, 1)
    show("`import` the year in UTF-16, with torn lines and a header to each row", untidy, baseline)
    write_sensor_log(log, YEAR_OF_ROWS, more_columns=50)
    baseline = bare_load("the year with 61 columns")
    show("`import` that", timed([*importing, log], empty, 1), baseline)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main("--quick" in sys.argv)
