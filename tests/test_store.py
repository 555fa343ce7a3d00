"""The store's promises: order changes nothing, nothing is lost or doubled, old databases open."""

import lzma
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import fields
from pathlib import Path
from typing import get_args

import duckdb
import pytest
from farm_files import EINSTEIN_LOG, START, Sheet, iso, job_log, log_line, result, state_file
from hypothesis import given, settings
from hypothesis import strategies as st

import crunchbench
from crunchbench.collector import limits
from crunchbench.collector.derive.merging import merge
from crunchbench.collector.observations import KINDS, Task
from crunchbench.collector.store import database, spool

CRUNCHBENCH = [sys.executable, "-m", "crunchbench"]
NAMES = [f"PM0001_1_{number}_0" for number in range(4)]


def everything(db):
    return [db.rows(f"FROM {view} ORDER BY ALL") for view in ("tasks", "gpus", "hosts")]


def tasks(db):
    return db.rows("SELECT count(*), count(DISTINCT name) FROM tasks")[1][0]


@st.composite
def disagreeing_files(draw):
    """Files of several kinds that tell different stories of the same few tasks."""
    files = {}
    for number in range(draw(st.integers(2, 4))):
        names = draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
        seconds, host = draw(st.sampled_from([900, 1500])), draw(st.sampled_from(["a", "b"]))
        kind = draw(st.sampled_from([EINSTEIN_LOG, "log.txt", "client_state.xml", "tasks.csv"]))
        if kind.endswith(".txt"):
            text = "".join(
                log_line(START + 1000 + 500 * NAMES.index(name), name, seconds) for name in names
            )
        elif kind.endswith(".xml"):
            text = state_file(
                "".join(result(name, draw(st.sampled_from([2, 3, 5])), seconds) for name in names),
                host,
            )
        else:
            rows = (
                f"{name},{seconds},{draw(st.sampled_from(['1.39,valid', '1.57,pending', ',']))}\n"
                for name in names
            )
            text = "name,elapsed,version,validation\n" + "".join(rows)
        files[f"{number}/{kind}"] = text
    return files


@pytest.mark.slow
@settings(max_examples=8)
@given(disagreeing_files(), st.randoms())
def test_order_and_repetition_of_imports_change_nothing(files, chance):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in files]
        for path, text in zip(paths, files.values(), strict=True):
            path.parent.mkdir()
            path.write_text(text)
        at_once, piecemeal = (
            crunchbench.Database(Path(folder, name)) for name in ("a.duckdb", "b.duckdb")
        )
        at_once.import_files(*paths)
        for path in [*chance.sample(paths, len(paths)), chance.choice(paths)]:
            piecemeal.import_files(path)
        assert everything(piecemeal) == everything(at_once)


@pytest.mark.slow
@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(st.text(min_size=1, max_size=12), st.floats(0.01, 1e6)), min_size=1, max_size=5
    ),
    st.sampled_from(["csv", "parquet"]),
)
def test_export_and_import_give_back_the_same_tasks(rows, kind):
    with tempfile.TemporaryDirectory() as folder:
        first, second = (
            crunchbench.Database(Path(folder, name)) for name in ("a.duckdb", "b.duckdb")
        )
        seen = [
            Task(
                source="table",
                host="pc",
                name=f"t{at}",
                app=f"={text}x".replace("\0", "").replace("\r", ""),
                elapsed_s=seconds,
                outcome="success",
            )
            for at, (text, seconds) in enumerate(rows)
        ]
        spool.append(first.path, seen)
        first.export(file := Path(folder, f"out.{kind}"))
        second.import_files(file)
        assert second.rows("FROM tasks ORDER BY name") == first.rows("FROM tasks ORDER BY name")


@pytest.mark.slow
def test_each_field_comes_from_its_best_source_and_the_user_can_see_which(db, write, query):
    sheet = (
        f"name,elapsed,version,validation,finished\n{NAMES[0]},905,1.39,valid,{iso(START + 7)}\n"
    )
    write("client_state.xml", state_file(result(NAMES[0], state=2, elapsed=400)))
    db.import_files(
        write("a.csv", sheet),
        write("b.csv", sheet.replace("valid,2", "pending,2")),
        "client_state.xml",
    )
    assert query("SELECT elapsed_s, time_source, outcome FROM tasks") == [
        {"elapsed_s": 905, "time_source": "table", "outcome": "success"}
    ]
    db.import_files(write(EINSTEIN_LOG, log_line(START + 1000, NAMES[0], 900)))
    (task,) = query("SELECT elapsed_s, time_source, version, version_source, validation FROM tasks")
    assert list(task.values()) == [900, "job log", "1.52", "client state", "valid"]
    assert {row["source"] for row in query("FROM evidence")} == {"job log", "client state", "table"}


@pytest.mark.slow
def test_evidence_weighed_in_parts_gives_the_same_tasks(db, write, monkeypatch):
    names = [f"PM0001_1_{number}_0" for number in range(40)]
    log = "".join(log_line(START + 900 * at, name, 900) for at, name in enumerate(names))
    sheet = "name,elapsed,version\n" + "".join(f"{name},905,1.39\n" for name in names)
    files = write(EINSTEIN_LOG, log), write("tasks.csv", sheet)
    db.import_files(*files)

    monkeypatch.setattr(merge, "OBSERVATIONS_AT_A_TIME", 15)
    in_parts = crunchbench.Database(db.path.with_name("in parts.duckdb"))
    in_parts.import_files(*files)
    assert everything(in_parts) == everything(db)
    assert in_parts.rows("SELECT elapsed_s, version FROM tasks")[1] == [(900, "1.39")] * 40


def test_every_field_of_every_kind_is_stored(db):
    examples = {str: "x", int: 1, float: float(START), bool: True}
    for kind in KINDS:
        stated = {
            each.name: examples[(get_args(each.type) or [each.type])[0]] for each in fields(kind)
        }
        spool.append(db.path, [kind(**stated | ({"labels": "{}"} if "labels" in stated else {}))])
    for kind in KINDS:
        (row,) = db.rows(f"FROM {kind.TABLE}")[1]
        assert None not in row, kind


def test_the_tables_mirror_the_observations(db):
    for kind in KINDS:
        assert {row[0] for row in db.rows(f"DESCRIBE {kind.TABLE}")[1]} == {
            field.name for field in fields(kind)
        }


@pytest.mark.parametrize("version", range(1, database.SCHEMA_VERSION + 1))
def test_a_database_of_every_schema_version_opens_whole(db, write, version):
    write(
        "db/test.duckdb",
        lzma.decompress(
            (Path(__file__).parent / f"databases/schema_{version}.duckdb.xz").read_bytes()
        ),
    )
    assert tasks(db) == (43, 43) and [note.facts for note in db.notes()] == [{"power": "180W"}]
    assert db.rows("SELECT DISTINCT host, gpu FROM tasks")[1] == [("renamed", "GTX 660")]
    assert db.rows("SELECT name FROM stderr WHERE contains(text, 'Error: simulated')")[1] == [
        ("a_3_0",)
    ]
    assert db.import_files(write(EINSTEIN_LOG, log_line(START, "new_1_0", 5))).total_tasks == 44


@pytest.mark.slow
def test_an_upgrade_keeps_a_long_job_log_in_its_order(db, write):
    """The search for wrong dates relies on that order. DuckDB copies each row group apart."""
    kept = Path(__file__).parent / "databases/schema_7.duckdb.xz"
    write("db/test.duckdb", lzma.decompress(kept.read_bytes()))
    with duckdb.connect(db.path) as direct:
        direct.execute(
            """INSERT INTO stored_lines SELECT l.* REPLACE (n AS id, name || n AS name)
            FROM stored_lines l, range(40, 400000) r(n) WHERE id = 0 ORDER BY n"""
        )
        before = direct.execute("SELECT rowid, * FROM stored_lines").fetchall()
    assert db.rows("SELECT rowid, * FROM stored_lines")[1] == before


def test_a_later_release_migrates_step_by_step_or_not_at_all(db, write, monkeypatch):
    Sheet().add(3, 100).into(db)
    steps = [*database.STEPS, write("next.sql", "ALTER TABLE notes ADD COLUMN author VARCHAR")]
    monkeypatch.setattr(database, "STEPS", [*steps, write("broken.sql", "SELECT error('broken')")])
    monkeypatch.setattr(database, "SCHEMA_VERSION", len(steps) + 1)
    with pytest.raises(duckdb.Error, match="broken"):
        db.summary()
    monkeypatch.setattr(database, "STEPS", steps)
    monkeypatch.setattr(database, "SCHEMA_VERSION", len(steps))
    assert tasks(db) == (3, 3) and db.rows("SELECT author FROM notes")[1] == []


def test_a_database_from_a_newer_release_is_refused_untouched(db, run):
    Sheet().add(3, 100).into(db)
    with duckdb.connect(db.path) as direct:
        direct.execute("UPDATE settings SET value = '999' WHERE key = 'schema_version'")
    before = db.path.read_bytes()
    for command in (["summary"], ["import", "tasks.csv"], ["note", "--from", "2026-01-01", "a=b"]):
        assert "newer crunchbench" in run(*command, status=1).words
    assert db.path.read_bytes() == before


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 999,
        lambda data: data[:20_000],
        lambda data: data[:13_000] + bytes(len(data) - 13_000),
    ],
)
def test_a_damaged_database_gets_advice_and_is_left_alone(db, run, damage):
    Sheet().add(3, 100).into(db)
    db.path.write_bytes(damaged := damage(db.path.read_bytes()))
    for command in (["summary"], ["import", "tasks.csv"]):
        assert "move it aside" in run(*command, status=1).words
    assert db.path.read_bytes() == damaged


@pytest.mark.slow
def test_a_locked_database_is_waited_for_and_then_explained(db):
    Sheet().add(3, 100).into(db)
    with duckdb.connect(db.path):
        refused = subprocess.run(
            [*CRUNCHBENCH, "summary"],
            capture_output=True,
            env=os.environ | {"CRUNCHBENCH_WAIT": "0.2"},
        )
        patient = subprocess.Popen([*CRUNCHBENCH, "summary"], stdout=subprocess.DEVNULL)
        time.sleep(1.5)
    assert refused.returncode == 1 and b"locked by another" in b" ".join(refused.stderr.split())
    assert patient.wait() == 0


@pytest.mark.slow
def test_an_import_killed_at_any_moment_is_whole_or_absent(db, write):
    write(f"in/{EINSTEIN_LOG}", job_log((20_000, 600, 2))[0])
    write("in/tasks.csv", Sheet().add(500, 100).text())
    began = time.monotonic()
    subprocess.run(
        [*CRUNCHBENCH, "import", "in", "--db", "timing.duckdb"], check=True, capture_output=True
    )
    takes, chance = time.monotonic() - began, random.Random(1)
    for attempt in range(6):
        victim = crunchbench.Database(f"killed-{attempt}.duckdb")
        with subprocess.Popen(
            [*CRUNCHBENCH, "import", "in", "--db", victim.path], stdout=subprocess.DEVNULL
        ) as process:
            time.sleep(chance.uniform(0.3, 1) * takes)
            process.kill()
        assert tasks(victim) in ((0, 0), (20_500, 20_500))
        victim.import_files("in")
        assert tasks(victim) == (20_500, 20_500)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("room", [20_000, 1_000_000])
def test_a_full_disk_loses_nothing(db, write, room):
    resource = pytest.importorskip("resource", reason="limits on file size are a Unix feature")
    Sheet().add(300, 100).into(db)
    write(EINSTEIN_LOG, job_log((40_000, 600, 2))[0])
    full = subprocess.run(
        [*CRUNCHBENCH, "import", "tasks.csv", EINSTEIN_LOG],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (
        full.returncode == 1
        and b"is full" in b" ".join(full.stderr.split())
        and b"Traceback" not in full.stderr
    )
    assert tasks(db) == (300, 300) and db.import_files(EINSTEIN_LOG).total_tasks == 40_300


def test_a_torn_or_replayed_spool_loses_and_doubles_nothing(db):
    seen = [Task(source="watch", host="pc", name=name, outcome="success") for name in NAMES]
    spool.append(db.path, seen[:2])
    with (spool.folder(db.path) / "open.jsonl").open("a") as file:
        file.write('["seen_tasks", {"sour')
    spool.append(db.path, seen[1:])
    assert tasks(db) == (4, 4) and not spool.waiting(db.path)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("name", "start", "size"),
    [
        (EINSTEIN_LOG, log_line(START, "a_1_0", 5), limits.JOB_LOG_BYTES),
        ("a.xml", "<client_state>", limits.XML_BYTES),
        ("a.csv", "name,elapsed\n" * 9000, limits.TABLE_BYTES),
    ],
    ids=["job log", "xml", "table"],
)
def test_a_file_past_its_limit_is_refused_unread(db, write, name, start, size):
    os.truncate(write(name, start), size + 1)
    assert "larger than the limit" in db.import_files(name).failed[0].cause
    os.remove(name)
