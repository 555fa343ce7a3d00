"""What only Windows does. Elsewhere these are not collected, and test_wine.py runs them."""

import _winapi
import ctypes
import os
import subprocess
import sys
import tempfile
import threading
import winreg
from contextlib import contextmanager
from pathlib import Path

import pytest
from farm_files import Sheet, job_log, state_file
from queued_client import QueuedClient, reference

import crunchbench
from crunchbench import CrunchbenchError
from crunchbench.collector.client import data_directory
from crunchbench.collector.hardware import probe
from crunchbench.collector.readers import parquet
from crunchbench.collector.readers.tables import delimited
from crunchbench.collector.source import Source
from crunchbench.collector.store import faults
from crunchbench.desktop import login
from crunchbench.util import files

LOG, _ = job_log((40, 1000, 1))


@contextmanager
def held(path, for_s=None):
    """As Excel or a virus scanner holds a file: nobody else may open it."""
    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    release = threading.Timer(for_s or 0, _winapi.CloseHandle, [handle])
    if for_s:
        release.start()
    try:
        yield
    finally:
        if not for_s:
            release.start()
        release.join()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(files, "_PAUSE_S", 0.01)


@pytest.fixture
def filled(db):
    Sheet().add(30, 1000, version="1.52").add(30, 800, version="1.57").into(db)
    return db


def test_a_held_database_is_waited_for_in_any_language(filled, monkeypatch):
    with held(filled.path, for_s=1):
        assert filled.rows("SELECT count(*) FROM tasks")[1] == [(60,)]
    monkeypatch.setenv("CRUNCHBENCH_WAIT", "0.1")
    with held(filled.path), pytest.raises(CrunchbenchError, match="locked by another program"):
        filled.summary()


def test_a_file_that_is_held_against_replacing_counts_as_locked(filled, impatient):
    def upgrade():
        with faults.database_errors_explained(filled.path), files.replacing(filled.path) as draft:
            draft.write_text("upgraded")

    with held(filled.path), pytest.raises(CrunchbenchError, match="locked by another program"):
        upgrade()
    assert filled.rows("SELECT count(*) FROM tasks")[1] == [(60,)]


def test_the_client_can_replace_its_state_while_we_read_it(write):
    state = write("client_state.xml", "old\n" * 100_000)
    lines = Source(state).lines()
    assert next(lines) == "old\n"
    # As the client does it, twice over.
    state.rename("client_state_prev.xml")
    write("client_state_next.xml", "new\n").rename(state)
    os.remove("client_state_prev.xml")
    assert set(lines) == {"old\n"}


def test_an_input_that_is_in_use_is_retried(write, run):
    log = write("job_log_einstein.phys.uwm.edu.txt", LOG)
    with held(log, for_s=0.5):
        assert "40" in run("import", log).words


def test_an_input_that_stays_in_use_is_blamed_on_that(write, run, impatient):
    log = write("job_log_einstein.phys.uwm.edu.txt", LOG)
    with held(log):
        words = run("import", log, status=1).words
    assert "another program has it open" in words and "boinc_users" not in words


def test_a_log_that_its_program_is_still_writing_is_read(write, db):
    log = write("job_log_einstein.phys.uwm.edu.txt", LOG)
    with log.open("ab"):
        assert db.import_files(log).new_tasks == 40


def test_paths_that_need_quotes_and_are_not_ascii(write, tmp_path, monkeypatch):
    """They go into SQL and into DuckDB's patterns: the database's, the inputs' and the scratch's."""
    name = "O'Brien & Jürgen [1] 100% 显卡"
    log = write(f"{name}/job_log_einstein.phys.uwm.edu.txt", LOG)
    monkeypatch.setattr(tempfile, "tempdir", str(log.parent))
    first, second = (crunchbench.Database(log.with_name(f"{name} {n}.duckdb")) for n in (1, 2))
    assert first.import_files(log).new_tasks == 40
    exports = [log.with_name(f"{name}.{kind}") for kind in ("parquet", "csv")]
    for export in exports:
        first.export(export)
    monkeypatch.setattr(delimited, "BULK_ABOVE_BYTES", 0)
    monkeypatch.setattr(parquet, "BULK_ABOVE_ROWS", 0)
    report = second.import_files(*exports)
    assert (report.new_tasks, report.failed) == (40, [])
    assert not list(log.parent.glob("crunchbench-*"))


def test_a_running_clients_own_locks_are_no_news(write, run, monkeypatch, impatient):
    state = write("BOINC/client_state.xml", state_file())
    write("BOINC/job_log_einstein.phys.uwm.edu.txt", LOG)
    monkeypatch.delenv("BOINC_DATA_DIR")
    monkeypatch.setenv("PROGRAMDATA", str(state.parents[1]))
    monkeypatch.setattr(data_directory, "_from_registry", lambda: ())
    with held(state):
        assert data_directory.find() == state.parent
    with held(write("BOINC/lockfile", "")):
        assert "lockfile" not in run("import").words


@pytest.mark.parametrize(
    "command", ["export out.csv", "report --output out.html", "compare --chart out.png"]
)
def test_an_output_that_is_in_use_is_blamed_on_that(filled, write, run, command, impatient):
    output = write(command.split()[-1], "mine")
    with held(output):
        assert "another program has it open" in run(*command.split(), status=1).words
    assert output.read_text() == "mine"


def test_an_output_that_is_in_use_for_a_moment_is_written(filled, write):
    output = write("out.csv", "old")
    with held(output, for_s=0.5):
        filled.export(output)
    assert len(output.read_text().splitlines()) == 61


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (r'"farm\hall\" --host x', "Leave out the backslash before the closing quote"),
        (r"farm\*.csv", "none matches it as a pattern"),
        (r"farm\*\job_log_*.txt", "40"),
    ],
)
def test_paths_as_typed_at_the_prompt(write, typed, said):
    write("farm/hall/job_log_einstein.phys.uwm.edu.txt", LOG)
    line = f'"{sys.executable}" -m crunchbench import {typed}'
    ran = subprocess.run(line, input="", capture_output=True, encoding="utf-8")
    assert said in " ".join((ran.stdout + ran.stderr).split())


def test_the_processor_is_named_without_starting_a_program(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert probe._cpu.__wrapped__()


def as_windows_splits(line):
    count, split = ctypes.c_int(), ctypes.WinDLL("shell32").CommandLineToArgvW
    split.restype = ctypes.POINTER(ctypes.c_wchar_p)
    return split(line, ctypes.byref(count))[: count.value]


def test_the_run_key_holds_the_arguments_as_given(monkeypatch):
    key = r"Software\crunchbench-tests"
    monkeypatch.setattr(login._RunKey, "RUN", rf"{key}\Run")
    monkeypatch.setattr(login._RunKey, "APPROVED", rf"{key}\Approved")
    arguments = ["app", "--db", 'C:\\Jürgen\'s "files"\\']
    login.turn_on(arguments)
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, rf"{key}\Run") as run:
            program, *given = as_windows_splits(winreg.QueryValueEx(run, "crunchbench")[0])
        assert Path(program).name in ("pythonw.exe", login.LAUNCHER) and given[-3:] == arguments
        assert login.is_on()
        with winreg.OpenKey(
            winreg.HKEY_CURRENT_USER, rf"{key}\Approved", 0, winreg.KEY_WRITE
        ) as it:
            winreg.SetValueEx(it, "crunchbench", 0, winreg.REG_BINARY, b"\x03" + bytes(11))
        assert not login.is_on()  # Task Manager has switched it off
        with pytest.raises(CrunchbenchError, match="260 characters"):
            login.turn_on(["app", "--db", "x" * 260])
    finally:
        login.turn_off()
        for name in (rf"{key}\Run", rf"{key}\Approved", key):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, name)


def test_bench_runs_a_kept_program_on_a_queued_task(db, tmp_path):
    script = "@type in > answer\r\n@echo %1 >> answer\r\n@echo 0 > boinc_finish_called\r\n"
    with QueuedClient(tmp_path / "Jürgen's BOINC") as client:
        client.file("run.bat", script)
        copied = reference("run.bat", flags="<copy_file/>")
        shell = Path(os.environ["COMSPEC"]).read_bytes()
        old, _ = (client.version(number, program=shell, more=copied) for number in (132, 133))
        answer = reference("a.answer", "answer", "<copy_file/>")
        client.task("a", 133, line='/c run.bat "two words"', outputs=answer)
        client.tasks["a"] = client.tasks["a"].replace(reference("a.out", "out"), "")
        client.save()
        db.import_files(client.folder)
        client.delete(old)
        result = db.bench(**client.options, budget="30s", margin=0.5)
        assert {(run.side, run.outcome) for run in result.runs if run.round == 0} == {
            ("1.32 (cuda)", "success"),
            ("1.33 (cuda)", "success"),
        }
        assert result.outputs_match and client.temporary == "auto" and client.until
    db.programs(keep=False)
    assert not list(Path(db.programs().folder).glob("*/files"))
