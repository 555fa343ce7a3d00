"""bench on real processes. These tests also run on Windows: see test_wine.py."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from crunchbench import CrunchbenchError, Database
from crunchbench.analysis.bench import rounds
from crunchbench.cli import cli
from crunchbench.collector.bench import supervisor
from crunchbench.collector.bench.folders import FolderJob
from crunchbench.collector.bench.runner import Runner, scratch_folder

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs links and modes")

PROGRAM = """
import os, sys, time
kind = sys.argv[1]
assert not os.path.exists("out"), "the folder is not fresh"
if kind == "crash":
    sys.stderr.write("x" * 10**6 + "\\nCUDA error 700 in search\\npassword=hunter2\\n")
    sys.exit(3)
if kind == "nothing":
    sys.exit()
if kind in ("family", "child", "burn"):
    import subprocess
    if kind == "burn":
        while time.process_time() < 0.3:
            pass
    if kind == "family":
        child = [sys.executable, "-S", "app.py", "child", sys.argv[2]]
        subprocess.Popen(child, start_new_session=True)
    with open(os.path.join(sys.argv[2], f"{kind} {os.getpid()}"), "w"):
        pass
    time.sleep(600)
if kind == "orphan":
    import subprocess
    subprocess.Popen([sys.executable, "-S", "app.py", "burn", sys.argv[2]], start_new_session=True)
    while not os.listdir(sys.argv[2]):
        time.sleep(0.05)
if kind == "background":
    import subprocess
    subprocess.Popen(["sh", "-c", "sleep 0.3; echo 42 > out"])
    sys.exit()
if kind == "environment":
    print(sorted(os.environ), file=sys.stderr)
time.sleep({"slow": 1, "hang": 600}.get(kind, 0))
with open("input", "a") as file:
    file.write("spoilt")
with open("out", "w") as file:
    file.write("42")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A workunit, on a computer with a temporary folder of its own."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    (tmp_path / "pids").mkdir()
    folder = tmp_path / "my input"
    folder.mkdir()
    (folder / "app.py").write_text(PROGRAM)
    (folder / "input").write_text("data")
    return folder


def options(folder, *kinds):
    args = [f'-S app.py {kind} "{folder.parent / "pids"}"' for kind in kinds]
    return {"programs": [sys.executable], "folders": [folder], "args": args}


def command(folder, *kinds):
    lines = (word for line in options(folder, *kinds)["args"] for word in ("--args", line))
    where = "--folder", str(folder), "--db", str(folder.parent / "test.duckdb")
    return ["bench", "--program", sys.executable, *where, *lines]


def bench(folder, *kinds, **more):
    return Database(folder.parent / "test.duckdb").bench(**options(folder, *kinds), **more)


def run_once(folder, kind):
    job = FolderJob([Path(sys.executable)], [folder], [])
    with scratch_folder() as scratch:
        arguments = ["-S", "app.py", kind, str(folder.parent / "pids")]
        runner = Runner(job, scratch, lambda: None)
        return runner.run(job.programs[0], job.workunits[0], arguments, 1, 300)[0]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def started(folder):
    return [int(file.name.split()[1]) for file in (folder.parent / "pids").iterdir()]


def is_clear(folder):
    """Whether no process and no scratch file is left."""
    is_running = any(map(psutil.pid_exists, started(folder)))
    return not is_running and not list((folder.parent / "temp").glob("crunchbench-bench-*"))


def test_a_gain_is_found_stored_apart_from_tasks_and_can_be_undone(folder):
    chart = folder.parent / "chart.png"
    more = "--yes", "--format", "json", "--chart", str(chart)
    answer = CliRunner().invoke(cli, [*command(folder, "slow", "quick"), *more])
    assert answer.exit_code == 0, answer.output
    result = json.loads(answer.stdout)
    assert result["comparisons"][0]["verdict"] == "faster" and result["outputs_match"] is True
    assert "with your rights" in answer.stderr and chart.exists()
    assert sorted(os.listdir(folder)) == ["app.py", "input"] and is_clear(folder)
    assert (folder / "input").read_text() == "data"

    db = Database(folder.parent / "test.duckdb")
    counts = "SELECT (SELECT count(*) FROM bench_runs) AS runs, (SELECT count(*) FROM tasks) AS n"
    assert db.query(counts).rows() == [{"runs": 2 * (1 + result["rounds"]), "n": 0}]
    assert not list(db.status()) and not list(db.costs())
    [entry] = db.imports()
    assert entry.activity == "bench"
    db.undo_import(entry.number)
    assert db.query(counts).rows() == [{"runs": 0, "n": 0}]


def test_runs_follow_their_host_when_it_is_renamed_or_forgotten(folder):
    db, here = Database(folder.parent / "test.duckdb"), socket.gethostname()
    bench(folder, "quick", "nothing")
    assert [(each.host, each.tasks) for each in db.hosts()] == [(here, 0)]
    db.forget_host(here)
    assert not list(db.hosts()) and not db.query("FROM bench_runs").rows()

    log = folder.parent / "job_log_einstein.phys.uwm.edu.txt"
    log.write_text("1433178000 ue 17000 ct 1411 fe 5.9e14 nm PM0007_016D1_316_1 et 17640 es 0\n")
    db.import_files(log, host=here)
    bench(folder, "quick", "nothing")
    db.rename_host(here, "den")
    assert db.query("SELECT DISTINCT host FROM bench_runs").rows() == [{"host": "den"}]
    assert len(db.tasks()) == 1
    db.forget_host("den")
    assert not db.query("FROM bench_runs").rows()


def test_a_crash_is_explained_and_its_stderr_is_bounded_and_masked(folder):
    result = bench(folder, "quick", "crash")
    assert (result[0].verdict, result[0].speedup, result[0].candidate.failed) == ("unsure", None, 2)
    assert "a CUDA kernel failed" in result.findings[0].message
    stderr = next(run.stderr for run in result.runs if run.has_failed)
    assert len(stderr) < 70_000 and "hunter2" not in stderr + result.render(details=True)


@pytest.mark.parametrize(
    ("kinds", "outputs"), [("quick nothing", []), ("nothing nothing", ["out"])]
)
def test_success_with_no_output_is_a_failure(folder, kinds, outputs):
    result = bench(folder, *kinds.split(), outputs=outputs)
    assert result[0].candidate.failed == 2 and "did not write" in " ".join(result.notes)


def test_a_hang_is_ended(folder, monkeypatch):
    monkeypatch.setattr(rounds, "_FIRST_GRACE_S", 0)
    monkeypatch.setattr(rounds, "_HUNG_RATIO", 2)
    result = bench(folder, "quick", "hang")
    assert [run.outcome for run in result.runs] == ["success", "hung"]
    assert result[0].headline.startswith("Failing") and is_clear(folder)


def test_a_spent_budget_is_no_failure(folder):
    result = bench(folder, "hang", "hang", budget=1)
    assert {run.outcome for run in result.runs} == {"stopped"} and not result.settled
    assert result[0].headline.startswith("No answer") and "budget ran out" in result.notes[0]


def test_stop_keeps_the_finished_rounds(folder):
    cancel = threading.Event()
    result = bench(
        folder,
        "quick",
        at_a_time=2,
        cancel=cancel,
        progress=lambda text: "Round 2" in text and cancel.set(),
    )
    assert [side.label for side in result.sides] == ["1 at a time", "2 at a time"]
    assert (result.rounds, result[0].baseline.n, result[0].candidate.n) == (1, 1, 2)
    assert result.stopped and result[0].verdict == "unsure" and result[0].speedup


def test_stop_ends_grandchildren(folder):
    cancel = threading.Event()

    def stop():
        eventually(lambda: len(started(folder)) == 2)
        cancel.set()

    threading.Thread(target=stop).start()
    assert bench(folder, "family", "quick", cancel=cancel).stopped
    eventually(lambda: is_clear(folder))


@pytest.mark.parametrize("how", ["kill"] + ["SIGINT", "SIGHUP"] * (sys.platform != "win32"))
def test_ending_crunchbench_leaves_nothing_behind(folder, how):
    whole = [sys.executable, "-m", "crunchbench", *command(folder, "family", "quick"), "--yes"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if how == "SIGHUP":  # if the tests run under nohup, the command would ignore it too
        options["preexec_fn"] = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(whole, **options) as process:
        eventually(lambda: len(started(folder)) == 2 or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        assert all(map(psutil.pid_exists, started(folder)))
        if how == "kill":
            process.kill()
        else:
            process.send_signal(getattr(signal, how))
            assert b"was stopped" in process.communicate()[0]
    eventually(lambda: is_clear(folder))


def test_a_process_that_is_left_behind_is_ended_and_its_cpu_time_counts(folder):
    ended = run_once(folder, "orphan")
    eventually(lambda: is_clear(folder))
    assert ended.status == 0 and len(started(folder)) == 1
    if sys.platform == "linux":  # Wine does not count a job's time
        assert ended.cpu_s >= 0.3 and ended.left_running


@posix
def test_work_that_soon_ends_in_the_background_is_timed(folder):
    ended = run_once(folder, "background")
    assert ended.elapsed_s >= 0.29 and ended.starts == {"out": (3, b"42\n")}


@posix
def test_a_copy_of_a_slot_has_no_key_and_no_way_back(folder):
    real, key = folder.parent / "R&D", "<authenticator>0123abcd</authenticator>"
    real.mkdir()
    (real / "result").write_text("half done")
    shutil.copy(shutil.which("true"), real / "app")
    (folder / "app").write_text("<soft_link>../R&amp;D/app</soft_link>\n")
    (folder / "out").write_text(f"\ufeff<soft_link>{real}/result</soft_link>\r\nmore")
    (folder / "twice").write_text("<soft_link>out</soft_link>")
    (folder / "loop").write_text("<soft_link>loop</soft_link>")
    card = "<gpu_device_num>1</gpu_device_num>"
    data = f"<app_init_data>\n{key}\n<project_dir>{real}</project_dir>\n{card}\n</app_init_data>"
    (folder / "INIT_DATA.XML").write_text(data)
    (folder / "init_data.xml.bak").write_text(data)
    (folder / "account.txt").write_text(f"<account>{key}</account>", encoding="utf-16")
    (folder / "gui_rpc_auth.cfg").write_text("0123abcd")

    job, copy = FolderJob([folder / "app"], [folder], []), folder.parent / "pids"
    assert job.prepare(job.programs[0], job.workunits[0], [], copy).command == [str(real / "app")]
    assert set(os.listdir(copy)) == {"INIT_DATA.XML", "app", "app.py", "input", "out", "twice"}
    assert (copy / "INIT_DATA.XML").read_text() == f"<app_init_data>\n{card}\n</app_init_data>\n"
    assert (copy / "out").read_text() == (copy / "twice").read_text() == "half done"


def test_the_next_start_clears_what_a_power_cut_left(folder):
    with supervisor.start("clear", str(folder.parent / "none")) as gone:
        pass
    left, live = (
        folder.parent / f"temp/crunchbench-bench-{pid}-abcdefgh" for pid in (gone.pid, os.getpid())
    )
    for each in (left, live):
        (each / "runs").mkdir(parents=True)
        (each / "runs/file").touch(0o400)
    (left / "runs").chmod(0o500)
    with scratch_folder():
        assert not left.exists() and live.exists()


def test_secrets_are_not_passed_on(folder, monkeypatch):
    for name in ("CRUNCHBENCH_LOGIN", "BOINC_ACCOUNT_KEY", "GH_TOKEN", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "1")
    names = run_once(folder, "environment").stderr
    assert "CUDA_VISIBLE_DEVICES" in names
    assert not any(word in names for word in ("CRUNCHBENCH", "ACCOUNT_KEY", "GH_TOKEN"))


@posix
def test_links_do_not_lead_out_of_the_copy(folder):
    real = folder.parent / "project"
    real.mkdir()
    (real / "data").write_text("data")
    (folder / "input").unlink()
    (folder / "input").symlink_to(real / "data")
    (folder / "out").symlink_to(real / "result")
    (folder / "project").symlink_to(real)
    (folder / "loop").symlink_to(folder)
    (folder / "soft").write_text(f"<soft_link>{real / 'data'}</soft_link>\n")
    (folder / "init_data.xml").write_text("<authenticator>0123</authenticator>")
    assert run_once(folder, "quick").outputs.keys() == {"input", "out"}
    assert os.listdir(real) == ["data"] and (real / "data").read_text() == "data"

    job, copy = FolderJob([Path(sys.executable)], [folder], []), folder.parent / "pids"
    job.prepare(job.programs[0], job.workunits[0], [], copy)
    assert sorted(os.listdir(copy)) == ["app.py", "init_data.xml", "input", "project", "soft"]
    assert "0123" not in (copy / "init_data.xml").read_text()
    assert (copy / "soft").read_text() == "data" and not (copy / "project").is_symlink()


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ([], "no terminal to ask on"),
        (["-y", "--program", "./missing"], "There is no program"),
        (["-y", "--folder", "missing"], "There is no folder"),
        (["-y", "--at-a-time", "1,2,3"], "once for each"),
        (["-y", "--at-a-time", "0"], "from 1 to"),
        (["-y", "--args", '"open'], "quote"),
        (["-y", "--app", "BRP7"], "takes no --app"),
        (["-y", "--output", "../out"], "inside the folder"),
    ],
)
def test_refusals_come_before_anything_runs(folder, more, words):
    answer = CliRunner().invoke(cli, [*command(folder, "family", "family"), *more], input="y\n")
    assert answer.exit_code == 1 and words in " ".join(answer.stderr.split())
    assert not started(folder) and not list(folder.parent.glob("test.duckdb*"))


def test_a_file_that_is_no_program_and_a_full_disk_are_refused(folder, monkeypatch):
    db = Database(folder.parent / "test.duckdb")
    with pytest.raises(CrunchbenchError, match=r"not executable|can't run"):
        db.plan_bench(programs=[sys.executable, folder / "input"])
    full = shutil.disk_usage(folder)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(CrunchbenchError, match="too little disk"):
        db.plan_bench(**options(folder, "a", "b"))


def test_a_dry_run_says_that_the_time_is_unknown(folder):
    more = "--dry-run", "--budget", "10m"
    answer = CliRunner().invoke(cli, [*command(folder, "family", "family"), *more])
    assert "only the budget bounds it: at most 10 minutes" in " ".join(answer.stdout.split())
    assert not started(folder) and not list(folder.parent.glob("test.duckdb*"))
