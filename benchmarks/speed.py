"""Time whole commands beside their baselines, on simulated files, and print docs/speed.md's table.

A ratio is against a baseline timed in the same run. On a busy machine, go by the CPU times.
"""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from multiprocessing import Process
from pathlib import Path

from timing.measure import DATABASE, HEADINGS, empty

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

# Each group is a function of that name, in this module of timing/.
WITH_TARGETS = {
    "stderr": "imports",
    "plain_stderr": "imports",
    "pages": "imports",
    "first_import": "imports",
    "demo": "commands",
    "job_log": "imports",
    "table": "imports",
    "sheets": "imports",
    "app": "app",
}
OTHERS = {
    "farm": "imports",
    "sensor_log": "imports",
    "server": "imports",
    "small": "commands",
    "large": "commands",
    "clients": "commands",
    "small_app": "app",
}
SLOW = {
    "more_tables": "imports",
    "sensor_year": "imports",
    "ten_million": "imports",
    "notes": "notes",
    "idle_app": "app",
}
GROUPS = WITH_TARGETS | OTHERS | SLOW


def time_group(name, runs, folder):
    os.chdir(folder)
    os.environ["CRUNCHBENCH_DB"] = str(DATABASE.absolute())
    os.environ["BOINC_DATA_DIR"] = str(Path("no-boinc").absolute())
    empty()
    getattr(import_module(f"timing.{GROUPS[name]}"), name)(runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, metavar="NAME", help=", ".join(GROUPS))
    parser.add_argument(
        "--runs", type=int, help="default: 3 for the first rows, and 1 for the others"
    )
    parser.add_argument(
        "--all", action="store_true", help=f"also the slow groups: {', '.join(SLOW)}"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the files in this new folder"
    )
    given, failed = parser.parse_args(), []
    print(HEADINGS, flush=True)
    for name in given.only or (GROUPS if given.all else WITH_TARGETS | OTHERS):
        runs = given.runs or (3 if name in WITH_TARGETS else 1)
        with tempfile.TemporaryDirectory() as folder:
            if given.keep:
                (folder := given.keep / name).mkdir(parents=True)
            # A command's memory counts the most that its parent held, so each group starts afresh.
            (process := Process(target=time_group, args=(name, runs, folder))).start()
            process.join()
        failed += [name] * bool(process.exitcode)
    if failed:
        sys.exit(f"These groups failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
