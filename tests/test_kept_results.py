"""What the app keeps for each host gives the answers that starting afresh does, and saves work."""

import os
import random
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from crunchbench import Database
from crunchbench.analysis.cohorts import loader
from crunchbench.analysis.cohorts.timings import constant
from crunchbench.analysis.compare import comparisons
from crunchbench.analysis.status import health, records
from crunchbench.analysis.timeline import tracks
from crunchbench.collector.derive.views import digests
from crunchbench.collector.store.database import reading
from crunchbench.data.example import write_farm
from crunchbench.util import memo

HOSTS = "attic", "cellar", "hall"
LOG = "job_log_einstein.phys.uwm.edu.txt"
END = datetime(2015, 6, 30, tzinfo=UTC).timestamp()


def test_a_call_is_repeated_only_for_other_arguments(tmp_path, monkeypatch):
    ones = np.ones(1000)
    with memo.kept_in(tmp_path / "memo"):
        first = memo.call("slot", _with_a_random_number, ones)
        assert memo.call("slot", _with_a_random_number, ones.copy())[1] == first[1]
        ones[999] = 2
        assert memo.call("slot", _with_a_random_number, ones)[1] != first[1]
        assert len(os.listdir(tmp_path / "memo")) == 1
        monkeypatch.setattr(memo, "_MOST_BYTES", 1000)
    assert not os.listdir(tmp_path / "memo")


def _with_a_random_number(value):
    return value, random.random()


def test_a_block_that_ends_in_another_thread_changes_nothing_here(tmp_path):
    other_block = memo.kept_in(None)
    with ThreadPoolExecutor(1) as other:
        other.submit(other_block.__enter__).result()
        with memo.kept_in(tmp_path):
            other.submit(other_block.__exit__, None, None, None).result()
            assert memo.is_on()


def test_a_file_that_is_open_does_not_keep_the_others(tmp_path, monkeypatch):
    def as_on_windows(path):
        if path.endswith(".lock"):
            raise PermissionError
        os.remove(path)

    with memo.kept_in(tmp_path):
        memo.put("old", "", 1)
        os.utime(next(tmp_path.iterdir()), (1, 1))
        (tmp_path / "held.lock").write_text("1")
        with monkeypatch.context() as patched:
            patched.setattr(os, "unlink", as_on_windows)
            memo.trim(0)
    assert os.listdir(tmp_path) == ["held.lock"]


def test_a_constant_column_stays_small(tmp_path):
    with memo.kept_in(tmp_path):
        memo.put("slot", "inputs", constant(2.5, 10**9))
        kept = memo.get("slot", "inputs")
    assert (len(kept), kept.strides, kept[-1]) == (10**9, (0,), 2.5)


def test_a_folder_that_cannot_be_written_only_costs_time(tmp_path):
    with memo.kept_in(tmp_path / "gone" / "memo"):
        assert memo.call("slot", sum, [1, 2]) == 3


class Farm:
    """Three simulated hosts, and the ways in which their database can change."""

    def __init__(self, folder, seed):
        write_farm(folder / "farm")
        self.folder, self.chance = folder, random.Random(seed)
        self.db, self.now = Database(folder / "test.duckdb"), END
        self.db.import_files(*(folder / "farm" / host for host in HOSTS), tz="UTC")

    def any_host(self):
        query = "SELECT DISTINCT host FROM tasks WHERE NOT is_shared ORDER BY host"
        return self.chance.choice(self.db.rows(query)[1])[0]

    def read(self, name, text, **options):
        (self.folder / name).write_text(text)
        self.db.import_files(self.folder / name, tz="UTC", **options)

    def new_task(self, host=None):
        log = self.folder / "farm" / (host or self.chance.choice(HOSTS)) / LOG
        ended, *rest = log.read_text().splitlines()[-1].split()
        rest[7] = f"PM0009_018D1_{self.chance.randrange(10**6)}_1"
        with log.open("a") as file:
            print(int(ended) + 8000, *rest, file=file)
        self.db.import_files(log.parent, tz="UTC")

    def failures(self):
        rows = [f"PM0009_9_{n}_0,2015-06-27 0{n}:00,12,error,BRP6" for n in range(9)]
        text = "\n".join(["Task,Finished,Run time,Status,App", *rows])
        self.read("failed.csv", text, host=self.any_host())

    def invalid_result(self):
        """Another source changes a task that is known already."""
        host = self.chance.choice(HOSTS)
        name = (self.folder / "farm" / host / LOG).read_text().splitlines()[-2].split()[8]
        self.read("invalid.csv", f"Task,Status,Credit\n{name},invalid,0\n")

    def same_workunits(self):
        """A new host runs others' workunits, and has no exact times."""
        lines = (self.folder / "farm" / "attic" / LOG).read_text().splitlines()[-30:]
        rows = [f"{line.split()[8][:-1]}7,{9000 + n},GTX 970" for n, line in enumerate(lines)]
        self.read("copies.csv", "\n".join(["Task,Run time,GPU", *rows]), host="porch")

    def shared_file(self):
        """This changes how every host's series are named."""
        other = Database(self.folder / "other.duckdb")
        other.import_files(self.folder / "farm" / "shed" / LOG, tz="UTC", host="shed")
        other.export(self.folder / "shared.csv", share=True)
        self.db.import_files(self.folder / "shared.csv")

    def sensors(self):
        rows = [f"2015/06/26 {h:02}:{m:02}:00.000, 55 %, 90 W" for h in range(24) for m in (0, 30)]
        text = "\n".join(["timestamp, utilization.gpu [%], power.draw [W]", *rows, ""])
        self.read("sensors.csv", text, host=self.any_host())

    def note(self):
        facts = self.chance.choice([{"driver": "400.1"}, {"watts": 150}, {"concurrency": 3}])
        host = self.chance.choice([None, self.any_host()])
        self.db.note(facts, since="2015-06-10", host=host, tz="UTC")

    def rename(self):
        self.db.rename_host(self.any_host(), "barn")

    def merge(self):
        self.db.rename_host(self.any_host(), self.any_host())

    def undo(self):
        self.new_task()
        self.db.undo_import(max(each.number for each in self.db.imports()))

    def price(self):
        self.db.costs(price=self.chance.random())

    def clock(self):
        self.now += self.chance.choice([-20, 9, 400]) * 86_400


def answers(db, filters):
    questions = db.compare, db.status, db.costs, db.projects, db.explain
    return [_rounded(question(**filters).render("json")) for question in questions]


def _rounded(text):
    """DuckDB adds in no fixed order."""
    return re.sub(r"-?\d+\.\d{7,}(e-?\d+)?", lambda found: f"{float(found[0]):.7g}", text)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("CRUNCHBENCH_SEEDS", 1))))
def test_kept_answers_equal_fresh_ones_through_any_changes(tmp_path, monkeypatch, seed):
    farm = Farm(tmp_path, seed)
    monkeypatch.setattr(time, "time", lambda: farm.now)
    changes = [farm.new_task, farm.failures, farm.invalid_result, farm.same_workunits, farm.note]
    changes += [farm.shared_file, farm.sensors, farm.rename, farm.merge, farm.undo]
    changes += [farm.price, farm.clock]
    farm.chance.shuffle(changes)
    filters = [{}, {"since": "2015-06-01", "tz": "UTC"}, {"gpu": "GTX"}][seed % 3]
    tasks_by_digest = {}
    # The questions take seconds, so CI asks them only after some of the changes.
    every = 1 if "CRUNCHBENCH_SEEDS" in os.environ else 4
    for number, change in enumerate([lambda: None, *changes]):
        change()
        if number % every == 0:
            with memo.kept_in(tmp_path / "memo"):
                kept = answers(farm.db, filters)
            assert not number or kept == answers(farm.db, filters), change
        with reading(farm.db.path) as db:
            of_hosts = digests.host_digests(db)
            query = "SELECT host, sum(hash(t)) FROM tasks t GROUP BY host"
            for host, tasks in db.execute(query).fetchall():
                assert tasks_by_digest.setdefault(of_hosts[host], tasks) == tasks, change


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("kept"), seed=0)
    farm.db.note({"watts": 100}, host="hall", since="2015-06-01")
    return farm


@pytest.mark.slow
def test_a_new_task_costs_only_its_own_host(farm, tmp_path, monkeypatch):
    with memo.kept_in(tmp_path):
        answers(farm.db, {})
    farm.new_task("attic")
    worked_on = {}

    def spy(module, name, hosts_of):
        def call(*arguments):
            result = function(*arguments)
            worked_on.setdefault(name, set()).update(hosts_of(result, *arguments))
            return result

        function = getattr(module, name)
        monkeypatch.setattr(module, name, call)

    spy(comparisons, "judge", lambda result, *_: [result.setup["host"]])
    spy(tracks, "_TrackBuilder", lambda _, cohorts: [cohorts[0].setup.host])
    spy(health, "drop_in_concurrency", lambda _, card: [card.identity.host])
    spy(records, "_tasks_by_host", lambda result, _: result)
    spy(loader, "_constant_columns", lambda _, part, __: [part["host"]])
    with memo.kept_in(tmp_path):
        answers(farm.db, {})
    assert list(worked_on.values()) == [{"attic"}] * 5


@pytest.mark.slow
def test_the_copy_of_a_changed_host_gives_what_the_view_gives(farm, tmp_path):
    def chosen(host):
        queries = "DESCRIBE chosen", "FROM chosen ORDER BY host, project, name"
        return [farm.db.rows(query, host=host, since="2015-01-01")[1] for query in queries]

    folder = tmp_path / "it's [a] folder*"
    with memo.kept_in(folder):
        chosen(None)
    farm.new_task("attic")
    with memo.kept_in(folder):
        kept = {host: chosen(host) for host in ("attic", "hall", None)}
        plan = farm.db.rows("EXPLAIN FROM chosen", host="attic")[1][0][1]
        (copy,) = folder.glob("*/*")
        copy.unlink()
        assert chosen("attic") == kept["attic"]
    assert "stored_lines" not in plan
    assert kept == {host: chosen(host) for host in kept}


@pytest.mark.slow
def test_a_host_of_any_name_is_copied_and_kept(db, write, tmp_path):
    hosts = ["it's", "a\0b", "plain"]
    for number, host in enumerate(hosts):
        db.import_files(
            write(f"{number}.csv", f"Task,Computer,Run time\nPM0001_{number}_0,{host},9")
        )
        with memo.kept_in(tmp_path / "memo"):
            assert db.rows("SELECT host FROM chosen", host=host)[1] == [(host,)]
            assert {row.setup["host"] for row in db.summary()} == set(hosts[: number + 1])


@pytest.mark.slow
def test_every_table_under_tasks_is_in_the_digests(farm):
    with reading(farm.db.path) as db:
        db.execute("PRAGMA disable_optimizer")
        plan = db.execute("EXPLAIN (FORMAT json) FROM tasks").fetchall()[0][1]
        views = dict(db.execute("SELECT view_name, sql FROM duckdb_views()").fetchall())
    scanned = set(re.findall(r'"Table": "(?:[^"]*\.)?(\w+)"', plan))
    assert {"stored_lines", "note_spans"} <= scanned <= digests.names_under("tasks", views)


@pytest.mark.slow
def test_nothing_of_a_forgotten_host_is_kept(farm, tmp_path):
    db = Database(shutil.copy(farm.db.path, tmp_path))

    def is_kept():
        with memo.kept_in(tmp_path / "memo"):
            db.compare()
        files = [each for each in (tmp_path / "memo").rglob("*") if each.is_file()]
        return any(b"cellar" in file.read_bytes() for file in files)

    assert is_kept()
    db.forget_host("cellar")
    assert not is_kept()
