"""The command as a user runs it, against the real client and an app whose speed depends on its company."""

import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from boinc_lab import APP, Lab, wait_for

from crunchbench.collector.tune import config_editor, journal, target

pytestmark = pytest.mark.real_client

MINE = (
    b'<?xml version="1.0"?>\r\n<!-- my notes -->\r\n<app_config>\r\n'
    b"  <app><name>labgpu</name><max_concurrent>8</max_concurrent></app>\r\n"
    b"  <app_version>\r\n    <app_name>labgpu</app_name>\r\n    <plan_class>nv_old</plan_class>\r\n"
    b"    <avg_ncpus>0.4</avg_ncpus>\r\n    <ngpus>1</ngpus>\r\n  </app_version>\r\n</app_config>"
)


def set_up(lab):
    """The file, and what the client has in effect."""
    content = lab.app_config.read_bytes() if lab.app_config.exists() else None
    return (
        content,
        target.usage_of(target.fetch_observations(lab.rpc), lab.url, APP),
        sorted(lab.folder.glob("crunchbench*")),
    )


@contextmanager
def tuning(lab, *arguments):
    where = "--data-dir", lab.folder, "--client", lab.address
    command = [
        sys.executable,
        "-m",
        "crunchbench",
        "tune",
        "--app",
        APP,
        "--yes",
        "--format",
        "json",
        *where,
    ]
    with subprocess.Popen(
        [*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def under_way(lab):
    with tuning(lab, "--try", "2,3") as process:
        wait_for(
            lambda: all(each.gpus < 1 for each in set_up(lab)[1].values()), what="the first setting"
        )
        yield process


def test_finds_the_planted_best(tmp_path, query, release):
    with Lab(tmp_path / "boinc", gpus=1, release=release) as lab:
        lab.queue(250, seconds=2.6, speeds=(1, 2, 1.1))
        before = set_up(lab)
        with tuning(lab, "--try", "1,2,3", "--seed", "1", "--budget", "6m") as process:
            printed, said = process.communicate(timeout=500)
        assert process.returncode == 0, said
        assert set_up(lab) == before
        truth = lab.true_concurrency()
    result = json.loads(printed)
    assert (result["recommended"], result["verdict"]) == (2, "faster"), printed
    assert result["settings"][1]["speedup"] == pytest.approx(2, rel=0.3)
    stored = query(
        "SELECT name, concurrency FROM tasks WHERE outcome = 'success' AND left_out IS NULL"
    )
    errors = [abs(row["concurrency"] - truth[row["name"]]) for row in stored if row["concurrency"]]
    assert len(errors) >= 27 and sum(errors) / len(errors) < 0.35


@pytest.mark.parametrize("file", [None, MINE], ids=["no file", "own file"])
def test_every_way_of_ending_leaves_the_set_up_as_it_was(file, tmp_path, run, db, release):
    with Lab(tmp_path / "boinc", gpus=2, release=release) as lab:
        if file:
            lab.app_config.write_bytes(file)
            lab.rpc.ask("<read_cc_config/>")
        lab.queue(20, seconds=600)
        before = set_up(lab)

        with under_way(lab) as process:
            second = (
                "--app",
                APP,
                "--data-dir",
                lab.folder,
                "--client",
                lab.address,
                "--db",
                "other.duckdb",
            )
            assert "Another experiment is running" in run("tune", *second, status=1).words
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 1
        assert set_up(lab) == before

        with under_way(lab) as process:
            process.kill()
        assert "unfinished" in journal.reminder(db.path)
        run("tune", "--resume", "--budget", "2s")
        assert set_up(lab) == before

        with under_way(lab) as process:
            process.kill()
        lab.stop()
        run("tune", "--restore")
        assert (lab.app_config.read_bytes() if lab.app_config.exists() else None) == file
        lab.start()
        run("tune", "--restore")
        assert set_up(lab) == before

        with under_way(lab) as process:
            lab.app_config.write_bytes(
                edit := (file or b"<app_config>\n</app_config>") + b"\n<!-- edited -->\n"
            )
            assert process.wait(60) == 1
        assert set_up(lab) == (edit, *before[1:])
        assert journal.reminder(db.path) is None


def test_a_setting_that_does_not_hold_is_dropped(tmp_path, release):
    with Lab(tmp_path / "boinc", gpus=2, release=release) as lab:
        lab.app_config.write_bytes(MINE.replace(b">8<", b">4<"))
        lab.rpc.ask("<read_cc_config/>")
        lab.queue(150, seconds=3)
        before = set_up(lab)
        with tuning(lab, "--try", "3,4", "--budget", "3m") as process:
            printed, said = process.communicate(timeout=300)
        assert set_up(lab) == before, said
    assert ["did not take hold" in each["dropped"] for each in json.loads(printed)["settings"]] == [
        True,
        True,
    ]


def test_where_the_client_must_own_the_file_it_creates_it(tmp_path, db, release, monkeypatch):
    """As on macOS. No data directory is given either, so the client's log must name it."""
    monkeypatch.setattr(config_editor, "_CLIENT_MUST_OWN_FILES", True)
    open_path, created_by_us = Path.open, []

    def noting_creation(path, mode="r", *more, **options):
        if path.name == "app_config.xml" and "w" in mode and not path.exists():
            created_by_us.append(path)
        return open_path(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", noting_creation)
    with Lab(tmp_path / "boinc", gpus=1, release=release) as lab, ThreadPoolExecutor() as pool:
        lab.queue(6, "1.57", 20)
        before, cancel = set_up(lab), threading.Event()
        tuned = pool.submit(db.tune, APP, [2, 3], client=lab.address, cancel=cancel)
        try:
            wait_for(lambda: tuned.done() or set_up(lab)[1] != before[1])
        finally:
            cancel.set()
        assert "as it was before" in tuned.result().trouble
        assert set_up(lab) == before and not created_by_us
