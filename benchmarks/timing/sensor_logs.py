"""Write simulated logs of `nvidia-smi -l 10`, and of the tasks that ran meanwhile."""

import random
import time
from pathlib import Path

START, STEP_S, YEAR_OF_ROWS = 1_735_689_600, 10, 3_000_000
TASK_S = 600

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
