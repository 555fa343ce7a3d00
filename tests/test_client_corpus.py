"""Real files against the corpus's own expected values, which are read from its notes."""

import ast
import re

import pytest

from crunchbench.collector import readers
from crunchbench.collector.observations import AppVersion, Card, Task
from crunchbench.collector.source import Source


def table_rows(path, prefix):
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = [
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in lines
        if re.match(rf"\| (?:{prefix})", line)
    ]
    assert rows
    return rows


def read(path, kind=Task):
    source = Source(path)
    return [each for each in readers.reader_for(source).read(source) if isinstance(each, kind)]


@pytest.mark.slow
def test_job_logs(corpus, db):
    for file, tasks, elapsed, _, cpu, _ in table_rows(corpus / "client/EXPECTED.md", "job_log/"):
        assert not db.import_files(corpus / "client" / file, host=file).problems
        found = db.rows(
            "SELECT count(*), sum(elapsed_s), sum(cpu_s) FROM tasks WHERE host = ?", [file]
        )[1][0]
        assert found == pytest.approx((int(tasks), float(elapsed), float(cpu)))


def test_xml(corpus):
    for row in table_rows(corpus / "client/EXPECTED.md", "client_state/|gui_rpc/|sched_request/"):
        if len(row) == 12 and "old_results" not in row[0] and "sched_request" not in row[0]:
            tasks = read(corpus / "client" / row[0])
            done = [task for task in tasks if task.outcome == "success"]
            assert (len(tasks), len(done)) == (int(row[3]), int(row[7])), row[0]
            assert sum(task.elapsed_s or 0 for task in tasks) == pytest.approx(
                float(row[8].replace("-", "0"))
            )
            assert sum(task.cpu_s or 0 for task in tasks) == pytest.approx(
                float(row[10].replace("-", "0"))
            )
        elif len(row) == 8:
            joined = [
                task
                for task in read(corpus / "client" / row[0])
                if task.app == row[1] and task.outcome == "success"
            ]
            assert [task.version.replace(".", "") for task in joined] == [row[2]] * int(row[4])


def test_old_results_and_boinccmd(corpus):
    tasks = read(corpus / "client/gui_rpc/get_old_results_windows_nvidia.xml")
    assert (len(tasks), sum(task.elapsed_s for task in tasks)) == (29, pytest.approx(86710.905151))
    assert [
        task.elapsed_s for task in read(corpus / "client/boinccmd/get_state.txt") if task.elapsed_s
    ] == [46.431856]
    assert [task.outcome for task in read(corpus / "client/boinccmd/get_tasks.txt")] == [
        "unfinished"
    ] * 6
    assert {
        task.app for task in read(corpus / "lab/client/debug/boinccmd/get_old_tasks.end.txt")
    } == {
        "cpuapp",
        "gpuapp",
    }


def test_event_logs(corpus):
    for file, _, starts, finishes, _, paired in table_rows(
        corpus / "client/EXPECTED.md", "event_log/"
    ):
        tasks = read(corpus / "client" / file)
        assert sum(task.finished_at is not None for task in tasks) == int(finishes), file
        assert sorted(task.elapsed_s for task in tasks if task.elapsed_s) == sorted(
            ast.literal_eval(paired or "[]")
        )
        assert bool(tasks) == bool(int(starts) + int(finishes))
    assert (
        read(corpus / "client/event_log/stdout_2018_failed_task_says_finished.txt")[0].outcome
        == "error"
    )


@pytest.mark.parametrize(
    ("file", "cards"),
    [
        ("event_log/stdoutdae_win_2024_nvidia_amd.txt", 2),
        ("event_log/stdoutdae_linux_2020_mesa.txt", 2),
        ("event_log/boinctasks_paste_2019_win_6amd_1intel.txt", 7),
        ("event_log/boinctasks_paste_2016_iso_mali.txt", 2),
        ("event_log/manager_win_de_2026.txt", 1),
        ("event_log/journal_2026_intel_gpu.txt", 1),
        ("gui_rpc/host_info_linux_2020_gtx1060.xml", 1),
        ("gui_rpc/msgs_linux_2020_gtx1060.xml", 1),
        ("coproc_info/android_2020_log_line_inside.xml", 0),
    ],
)
def test_cards(corpus, file, cards):
    found = read(corpus / "client" / file, Card)
    assert len(found) == cards and all(card.name and card.driver for card in found)


def test_app_config(corpus):
    assert [
        (each.app, each.gpu_usage)
        for each in read(corpus / "client/app_config/gpugrid.xml", AppVersion)
    ] == [("acemd3", 0.5)]


def test_a_scheduler_requests_task_gets_its_app_from_version_and_plan_class(corpus):
    apps = {
        task.name: task.app for task in read(corpus / "lab/client/debug/sched/sched_request_05.xml")
    }
    assert (apps["g152_x3_4_0"], apps["c_limit_0_0"]) == (
        "gpuapp",
        None,
    )  # two CPU apps have version 1.00


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Europe/Berlin", None, "America/Denver"])
def test_the_lab_capture_gives_the_truth(corpus, db, query, zone):
    report = db.import_files(corpus / "lab/client/debug", tz=zone)
    assert (
        not report.skipped and bool(report.problems) == (zone is None) and report.total_tasks == 32
    )
    tasks = {row["name"]: row for row in query("FROM tasks")}
    truth = [
        row for row in table_rows(corpus / "lab/client/TRUTH.md", r"[gc]\w+_0 ") if row[0] in tasks
    ]
    assert len(truth) == 31
    for name, version, device, _, sharing, starts, end, _, _, elapsed in truth:
        task = tasks[name]
        assert (task["host"], task["version"].replace(".", ""), task["restarts"]) == (
            "labhost",
            version,
            int(starts) - 1,
        )
        assert (task["outcome"] == "success") == (end == "exit 0")
        if elapsed != "-":
            assert task["elapsed_s"] == pytest.approx(float(elapsed), abs=0.006)
        if device != "-":
            assert task["gpu"] == ["RTX 3080", "GTX 1660 SUPER"][int(device)]
            assert task["concurrency"] == pytest.approx(float(sharing), abs=0.3)


def test_the_anonymous_platform_capture(corpus, db):
    db.import_files(corpus / "lab/client/anon", tz="Europe/Berlin")
    found = db.rows(
        "SELECT outcome, count(*), min(version) FROM tasks WHERE name LIKE 'g_q%' GROUP BY 1 ORDER BY 1"
    )[1]
    assert found == [("error", 3, "1.52"), ("success", 9, "1.52")]


@pytest.mark.slow
def test_the_order_of_real_files_changes_nothing(corpus, db, tmp_path):
    lab = corpus / "lab/client/debug"
    parts = [
        lab / "sched",
        lab / "job_log_127.0.0.1_18082_lab.txt",
        lab / "rpc",
        lab / "stdoutdae.txt",
        lab / "state",
    ]
    other = type(db)(tmp_path / "other.duckdb")
    for part, reverse in zip(parts, reversed(parts), strict=True):
        db.import_files(part, tz="Europe/Berlin")
        other.import_files(reverse, tz="Europe/Berlin")
    assert db.rows("FROM tasks ORDER BY name") == other.rows("FROM tasks ORDER BY name")
    assert len(db.tasks()) == 32
