"""Imports are on record. Undoing one leaves what the others would have made by themselves."""

import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import site_pages
from default_client import event_line
from farm_files import EINSTEIN_LOG, START, Sheet, iso, job_log, log_line, result, state_file

import crunchbench
from crunchbench.collector.derive.merging import merge
from crunchbench.collector.observations import Reading, Task
from crunchbench.collector.store import database, spool
from crunchbench.collector.store.ingest import update_views
from crunchbench.collector.store.spool import Activity, SpoolPeriod

CRUNCHBENCH = [sys.executable, "-m", "crunchbench"]
VIEWS = ("tasks", "gpus", "hosts", "readings", "events", "app_versions", "stderr", "evidence")


def everything(db):
    with database.reading(db.path) as store:
        return {view: store.execute(f"FROM {view} ORDER BY ALL").fetchall() for view in VIEWS}


def count(db, where="true"):
    return db.rows(f"SELECT count(*) FROM tasks WHERE {where}")[1][0][0]


class Files:
    """Files of every kind about the same few tasks, which grow, rotate and get edited."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.tasks = [(f"PM0001_1_{n}_0", START + 500 * n, 1000 + 7 * n) for n in range(12)]
        self.made = []

    def next(self):
        chance = self.chance
        if self.made and chance.random() < 0.25:
            name, text = chance.choice(self.made)
        else:
            kind = chance.choice([self.log, self.log, self.sheet, self.sheet, self.other])
            name, text = kind(self.tasks[chance.choice([0, 0, 0, 3]) : chance.choice([7, 10, 12])])
            self.made.append((name, text))
        options = [
            {},
            {},
            {},
            {"host": "shed"},
            {"host": "hall"},
            {"tz": "+02:00"},
            {"project": "Moo"},
        ]
        if name == EINSTEIN_LOG or name.endswith(".xml"):
            options.pop()  # they name their project
        return name, text, chance.choice(options)

    def log(self, tasks):
        return EINSTEIN_LOG, "".join(log_line(at, name, seconds) for name, at, seconds in tasks)

    def sheet(self, tasks):
        chance = self.chance
        rows = [
            [name, str(9_000_000 + seconds), iso(at)[:19], str(seconds), "1.52"]
            for name, at, seconds in tasks
        ]
        if chance.random() < 0.6:
            chance.choice(rows)[chance.choice([3, 4])] += "1"
        if chance.random() < 0.3:
            del rows[chance.randrange(len(rows))]
        kept = chance.choice([(0, 2, 3, 4), (0, 2, 3, 4), (2, 3, 4), (3, 4), (1, 3, 4), (0, 1, 3)])
        table = [["Task", "Task ID", "Finished", "Run time", "Version"], *rows]
        text = "".join(",".join(row[at] for at in kept) + "\n" for row in table)
        return chance.choice(["times.csv", "other.csv"]), text

    def other(self, tasks):
        results = "".join(
            result(name, 3, seconds, 1, f"Error {name}") for name, _, seconds in tasks[-2:]
        )
        events = "".join(
            event_line(at, f"Computation for task {name} finished") for name, at, _ in tasks
        )
        readings = "".join(
            f"{time.strftime('%Y/%m/%d %H:%M:%S', time.gmtime(START + 400 * n))}.000, 90 %, 120 W\n"
            for n in range(len(tasks) + 3)
        )
        return self.chance.choice(
            [
                ("state/client_state.xml", state_file(results)),
                ("events/log.txt", events),
                ("gpu.csv", f"timestamp, utilization.gpu [%], power.draw [W]\n{readings}"),
            ]
        )


def bring(db, name, text, options):
    path = Path("files", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (START, START))
    report = db.import_files(path, **options)
    assert not report.failed
    return report.number


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("CRUNCHBENCH_SEEDS", 10))))
def test_any_imports_and_undos_equal_the_surviving_imports_made_afresh(db, seed, monkeypatch):
    # These databases are so small that any change would otherwise have all merged again.
    monkeypatch.setattr(merge, "_MOST_CHANGED", 2)
    files, surviving = Files(seed), {}
    for step in range(8):
        if step in (4, 6) or (len(surviving) > 1 and files.chance.random() < 0.1):
            del surviving[number := files.chance.choice(list(surviving))]
            db.undo_import(number)
        else:
            name, text, options = files.next()
            number = bring(db, name, text, options)
            # With those that it remembered, which an undo of their import does not take from it.
            used = re.findall(r"--(\S+) (\S+)", db.imports()[-1].options)
            surviving[number] = name, text, dict(used)
    afresh = crunchbench.Database("afresh.duckdb")
    for made in surviving.values():
        bring(afresh, *made)
    piece_by_piece = everything(afresh)
    assert everything(db) == piece_by_piece
    assert [each.number for each in db.imports()] == list(surviving)

    with database.writing(afresh.path) as store, database.transaction(store):
        update_views(store)
    assert everything(afresh) == piece_by_piece


@pytest.mark.slow
def test_a_lone_row_is_what_merging_would_make_of_it(example, db, write):
    example.export("own.csv")
    example.export("shared.csv", share=True, host="shed")
    sheet = "Task ID,App,Run time,GPU,Plan class\n7000001,BRP7,900,Ellesmere,\n7000002,,,GTX 660,cuda55\n"
    db.import_files("own.csv", "shared.csv", write("sheet.csv", sheet))
    assert db.rows("SELECT count(*) FROM merge_results")[1] == [(0,)]
    assert_merging_every_row_changes_nothing(db)


@pytest.mark.slow
def test_a_sites_row_is_merged_only_where_that_changes_it(db, write):
    statuses = ("Completed and validated", "Error while computing", "In progress", "Aborted")
    jobs = [site_pages.Job(number, statuses[number % 4]) for number in range(1, 13)]
    docker = site_pages.classic_list([site_pages.Job(13)]).replace("Sieve (GPU)", "buda")
    db.import_files(write("numbers.html", site_pages.classic_list(jobs[:7])))
    db.import_files(write("names.html", site_pages.classic_list(jobs[5:], names=True)))
    db.import_files(write("docker.html", docker))
    assert count(db) == count(db, "failures_seen") == 13 and count(db, "app = 'buda'") == 0
    assert db.rows("SELECT count(*) FROM merge_results")[1] == [(3,)]  # two pairs, and Docker's
    assert_merging_every_row_changes_nothing(db)


def assert_merging_every_row_changes_nothing(db):
    as_lone_rows = everything(db)
    with database.writing(db.path) as store, database.transaction(store):
        store.execute("UPDATE stored_tasks SET stderr = 'a digest of no text'")  # none is lone then
        update_views(store)
    assert db.rows("SELECT count(*) FROM merge_results")[1] == [(count(db),)]
    assert everything(db) == as_lone_rows


def test_the_list_and_an_undo_that_asks_first(db, write, run):
    lines = job_log((30, 1000, 2))[0].splitlines(keepends=True)
    run("import", write(EINSTEIN_LOG, "".join(lines[:20])), "--host", "shed")
    run("import", write(EINSTEIN_LOG, "".join(lines)), "--host", "shed")
    first, second = run("imports", "--format", "json").json["imports"]
    assert (first["number"], first["files"], first["tasks"]) == (1, [EINSTEIN_LOG], 20)
    assert (second["tasks"], second["options"]) == (30, "--host shed") and second["at"].endswith(
        "Z"
    )

    for answer in ("n\n", ""):
        refused = run("imports", "--undo", 2, input=answer, status=1).words
        assert "takes away 10 tasks, and leaves 20" in refused and "Nothing was removed" in refused
    assert count(db) == 30
    assert "took away no task" in run("imports", "--undo", 1, input="y\n").words
    assert count(db) == 30
    assert "There is no import 1" in run("imports", "--undo", 1, "--yes", status=1).words
    assert run("imports", "--undo", 2, "--yes", "--format", "json").json == {"imports": []}
    assert count(db) == 0 and len(db.hosts()) == 0
    assert db.import_files(EINSTEIN_LOG).number == 3 and count(db) == 30


def test_an_import_that_read_nothing_is_not_on_record(db, write):
    assert db.import_files(write("a.txt", "hello"), "missing.csv").number is None
    assert len(db.imports()) == 0


@pytest.mark.slow
def test_a_day_of_watching_is_one_import_and_so_is_a_fetch(db):
    days = [SpoolPeriod(Activity.WATCH, f"watch 2026-03-0{day}", START + day) for day in (1, 2)]
    for n, period in enumerate([days[0], days[0], SpoolPeriod.of_its_own(Activity.FETCH), days[1]]):
        readings = [
            Reading(
                source="watch", host="pc", seen_at=START + 90_000 * n + 30 * i, seconds=30, load=n
            )
            for i in range(20)
        ]
        spool.append(db.path, [Task(source="watch", host="pc", name=f"t{n}"), *readings], period)
        if n != 2:
            db.imports()
    assert [(each.activity, each.tasks) for each in db.imports()] == [
        ("watch", 2),
        ("fetch", 1),
        ("watch", 1),
    ]
    db.undo_import(1)
    assert db.rows("SELECT name FROM tasks ORDER BY 1")[1] == [("t2",), ("t3",)]
    assert db.rows("SELECT DISTINCT load, source FROM readings ORDER BY 1")[1] == [
        (2, "watch mean"),
        (3, "watch"),
    ]


@pytest.mark.slow
def test_a_forgotten_computer_is_gone_under_all_its_names_and_can_come_back(db, write, run):
    log = write(
        f"old/{EINSTEIN_LOG}", log_line(START, "a_1_0", 900) + log_line(START + 900, "a_2_0", 900)
    )
    db.import_files(log, host="hall")
    db.import_files(log, host="garage")
    state = write("state/client_state.xml", state_file(result("a_3_0", 3, 5, 1, "Error: private")))
    db.import_files(state, write("about.csv", "Task,Run time,Version\na_1_0,900,1.52\n"))
    db.import_files(write("shed.csv", "Task,Run time,Version\nb_1_0,800,1.52\n"), host="shed")
    db.rename_host("garage", "attic")
    db.note({"power": "9W"}, host="garage", since="2020-01-01")
    db.note({"power": "7W"}, since="2019-01-01")

    assert "No computer is called" in run("hosts", "--forget", "nobody", "--yes", status=1).words
    asked = run("hosts", "--forget", "Garage", input="n\n", status=1).words
    assert (
        "the computer attic" in asked
        and "3 tasks" in asked
        and "1 note" in asked
        and count(db) == 4
    )
    assert [
        host["host"] for host in run("hosts", "--forget", "attic", "--yes", "--format", "json").json
    ] == ["shed"]
    assert (
        count(db) == 1
        and len(db.gpus()) == 0
        and [note.says for note in db.notes()] == ["power=7W"]
    )
    assert db.rows("FROM stderr_texts")[1] == [] and [each.files for each in db.imports()][-1] == [
        "shed.csv"
    ]
    assert db.import_files(log, host="garage").new_tasks == 2 and count(db, "host = 'garage'") == 2


@pytest.fixture
def two_imports(db, write):
    Sheet().add(300, 100).into(db)
    db.import_files(write(EINSTEIN_LOG, job_log((30_000, 600, 2))[0]))
    return db


@pytest.mark.slow
def test_an_undo_killed_at_any_moment_is_whole_or_absent(two_imports, db):
    before, command = db.path.read_bytes(), [*CRUNCHBENCH, "imports", "--undo", "2", "--yes"]
    began = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    takes = time.monotonic() - began
    for share in (0.5, 0.7, 0.8, 0.9, 0.97):
        db.path.write_bytes(before)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            time.sleep(share * takes)
            process.kill()
        assert (count(db), len(db.imports())) in ((30_300, 2), (300, 1))
        db.rename_host(db.hosts()[0].host, "tidied")  # a writer takes in the log that is left


@pytest.mark.slow
def test_a_full_disk_during_an_undo_loses_nothing(two_imports, db):
    resource = pytest.importorskip("resource", reason="limits on file size are a Unix feature")
    full = subprocess.run(
        [*CRUNCHBENCH, "imports", "--undo", "2", "--yes"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert full.returncode == 1 and b"is full" in b" ".join(full.stderr.split())
    assert (count(db), len(db.imports())) == (30_300, 2)
