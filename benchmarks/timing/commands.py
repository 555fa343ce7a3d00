"""Rows for the commands and the API's methods, on a small and a large database."""

import os
import shlex
from functools import partial
from pathlib import Path

from .inputs import MILLION, add_task, date, days_of
from .measure import (
    DATABASE,
    beside,
    crunchbench,
    empty,
    heading,
    in_turn,
    python,
    run,
    show,
    snapshot,
    timed,
    timed_call,
)
from .setups import HOSTS, START_UP, import_farm, job_log_baseline, note_versions

QUESTIONS = (
    "status",
    "compare",
    "compare --host rig-01",
    "compare --by gpu",
    "compare --split {middle}",
    "costs",
    "projects",
    "summary",
    "timeline",
    "explain",
    "report",
    "hosts",
    "imports",
    "note --list",
    "export tasks.parquet",
    "export shared.csv --share",
    "sql 'SELECT app, avg(elapsed_s) FROM tasks GROUP BY app'",
)
CHANGES = (
    "note --host rig-01 --from {middle} power=150W",
    "note --remove 2",
    "hosts --rename rig-01 attic --yes",
    "hosts --forget rig-01 --yes",
    "imports --undo 1 --yes",
    "probe",
)


def demo(runs):
    show("`demo`", timed(crunchbench("demo", "--keep", "demo")), timed(START_UP))
    [database] = Path("demo").glob("*.duckdb")
    compare = crunchbench("compare", "--host", "study", "--db", database)
    show("`compare` for one host of the demo", *in_turn(compare, START_UP, 3 * runs), target=2.5)


def small(runs):
    heading("One host with 500 tasks, against Python importing duckdb and numpy")
    _on_a_farm(1, 500, START_UP, runs)


def large(runs):
    heading("50 hosts with 1,000,000 tasks, against the job log's bare load")
    _on_a_farm(HOSTS, MILLION // HOSTS, job_log_baseline(), runs)


def _on_a_farm(hosts, tasks, baseline, runs):
    farm = import_farm(hosts, tasks)
    note_versions(tasks)
    restore = snapshot()
    for line in QUESTIONS + CHANGES:
        command = crunchbench(*shlex.split(line.format(middle=date(days_of(tasks) / 2))))
        show(f"`{line.format(middle='DATE')}`", *in_turn(command, baseline, runs, restore))
    command = crunchbench("import", add_task(farm, "rig-01"))
    show("`import` one new task", *in_turn(command, baseline, runs, restore))
    _methods(baseline, runs, restore)


def _methods(baseline, runs, restore):
    """Time the methods that no command calls. The others are timed as their commands."""
    from crunchbench import Database

    db = Database(DATABASE)
    frame = db.tasks(host="rig-01").assign(host="copy", name=lambda tasks: "copy_" + tasks.name)
    calls = {
        "tasks": db.tasks,
        "gpus": db.gpus,
        "query": partial(db.query, "SELECT app, avg(elapsed_s) FROM tasks GROUP BY app"),
        "rows": partial(db.rows, "SELECT count(*) FROM tasks", host="rig-01"),
        "running": db.running,
        "revision": db.revision,
        "import_frame": partial(db.import_frame, frame),
    }
    for name, call in calls.items():
        timings = beside(baseline, partial(timed_call, call), runs, restore)
        show(f"`Database.{name}`, in a running program", *timings)


def clients(runs):
    """Time the commands that talk to a client or a site, which are stand-ins on loopback."""
    import site_pages
    import site_server
    from queued_client import APP, QueuedClient

    heading("Clients and sites, against Python importing duckdb and numpy")
    baseline = timed(START_UP, runs=5)
    show("`--help`, against `python -c pass`", *in_turn(crunchbench("--help"), python("pass"), 9))
    for queued in (5, 500):
        with QueuedClient(Path(f"boinc_{queued}").absolute()) as client:
            client.version(132), client.version(133)
            for n in range(queued):
                client.task(f"task_{n}", 133)
            os.environ["BOINC_DATA_DIR"] = str(client.folder)
            empty()
            run("import")
            options = "--client", client.address, "--data-dir", client.folder
            for work, command in {
                "programs": ["programs"],
                "bench --dry-run": ["bench", "--app", APP, "--dry-run", *options],
                "tune --dry-run": ["tune", "--app", APP, "--dry-run", *options],
                "watch --for 1s": ["watch", "--for", "1s", "--no-remember", *options],
            }.items():
                show(
                    f"`{work}`, {queued} tasks queued",
                    timed(crunchbench(*command), runs=runs),
                    baseline,
                )
    for listed in (20, 2000):
        with site_server.serving() as site:
            site.jobs = [site_pages.Job(number) for number in range(100, 100 + listed)]
            fetch = crunchbench("fetch", site.list, "--pause", "0")
            show(f"`fetch` {listed:,} tasks, with no pause", timed(fetch, empty, runs), baseline)
