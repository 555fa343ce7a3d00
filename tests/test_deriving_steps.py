"""Each deriving step uses and makes just what it says, and leaves the evidence alone."""

import re
import shutil

import duckdb
import pytest
from default_client import App, Client, Release
from simulated_project import Design, simulate

from crunchbench.collector.derive import steps
from crunchbench.collector.observations import TABLES, Reading
from crunchbench.collector.sql import forget_views
from crunchbench.collector.store import evidence, spool

EVIDENCE = {
    *TABLES,
    *evidence.STORED.values(),
    "imports",
    "imported_files",
    "file_rows",
    "replaced_files",
    "withdrawn_rows",
    "later_editions",
    "job_log",
    "job_log_marks",
    "stderr_texts",
    "notes",
    "host_renames",
    "settings",
}
EVERY_STEP = (steps.NAME_PROJECTS, *steps.STEPS)


class Recording:
    """A connection that keeps the SQL that it is given."""

    def __init__(self, db):
        self.db, self.texts = db, []

    def execute(self, sql, *parameters):
        self.texts.append(re.sub(r"--.*", "", sql))
        return self.db.execute(sql, *parameters)

    sql = execute

    def __getattr__(self, name):
        return getattr(self.db, name)


def relations(db):
    query = "SELECT table_name FROM duckdb_tables() UNION SELECT view_name FROM duckdb_views() WHERE NOT internal"
    return {name for (name,) in db.execute(query).fetchall()}


def checksums(db):
    return {
        table: db.execute(f"SELECT count(*), bit_xor(hash(t)) FROM {table} t").fetchall()
        for table in EVIDENCE - {"settings"}
    }


@pytest.fixture
def only_evidence(example, db, tmp_path):
    """With notes, readings, a download, raw counts and a server's tables, so that every step has work."""
    db.path.parent.mkdir()
    shutil.copy(example.path, db.path)
    releases = [Release("1.52"), Release("1.57", 5, 1.1)]
    db.import_files(Client([App(releases=releases)], days=10).write(tmp_path / "boinc"))
    simulate(Design(results=200, hosts=5)).write(tmp_path / "server")
    db.import_files(tmp_path / "server", project="Sim")
    reading = Reading(source="watch", host="shed", seen_at=1433200000, seconds=40_000, load=90)
    spool.append(db.path, [reading])
    db.note({"power": "9W"}, host="shed", project="Einstein@Home", app="BRP6", since="2015-06-20")
    with duckdb.connect(db.path) as direct:
        direct.execute("UPDATE stored_tasks SET estimated_concurrency = 1.73 WHERE id % 100 = 0")
        for name, kind, *_ in direct.execute(
            "SELECT table_name, table_type FROM information_schema.tables"
        ).fetchall():
            if name not in EVIDENCE:
                direct.execute(f"DROP {kind.removeprefix('BASE ')} {name}")
        evidence.track_changes(direct)
        forget_views(direct)
        yield direct


@pytest.mark.slow
def test_each_step_needs_and_makes_what_it_says(only_evidence):
    db = only_evidence
    evidence_before = checksums(db)
    derived = {name for step in EVERY_STEP for name in step.makes.split()}
    for step in EVERY_STEP:
        needs, makes = set(step.needs.split()), set(step.makes.split())
        before, recording = relations(db), Recording(db)
        assert needs <= before, step

        step.run(recording)

        assert relations(db) - before == makes - needs, step
        read = set(re.findall(r"(?:FROM|JOIN)\s+(\w+)", "\n".join(recording.texts))) & derived
        assert read - makes == needs - makes, step
    assert checksums(db) == evidence_before
    for name in relations(db):  # DuckDB does not check a view as it is defined
        assert db.execute(f"DESCRIBE {name}").fetchall(), name
