"""`bench` on a client's queued tasks: what it chooses, sets up and refuses, and the pause."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from boinc_lab.settings import coproc, tags
from farm_files import DAY, Sheet, iso
from queued_client import ACCOUNT_KEY, APP, URL, QueuedClient, reference

from crunchbench import CrunchbenchError
from crunchbench.analysis.cohorts.timings import NO_TIMINGS
from crunchbench.analysis.status.schedule import WorkSchedule
from crunchbench.collector.bench import boinc, pause
from crunchbench.collector.bench.slot import split_command_line
from crunchbench.collector.client.kept_programs import ProgramKeeper
from crunchbench.collector.client.rpc import RpcClient

HOUR = 3600

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")


@pytest.fixture
def client(tmp_path):
    cards = "GeForce GTX 660", "GeForce GT 640", "GeForce GTX 660"
    with QueuedClient(tmp_path / "boinc", cards=cards) as made:
        made.version(132)
        made.version(133)
        made.task("a", 133, line="-i in")
        yield made


@pytest.fixture
def job(client, tmp_path):
    def make(**options):
        unset = dict.fromkeys(("app", "project", "password_file", "one_program"))
        options = unset | {"tasks": (), "versions": ()} | client.options | options
        return boinc.boinc_job(tmp_path / "db" / "test.duckdb", **options)

    return make


@pytest.fixture
def launch(job, tmp_path):
    """Prepare a run of the baseline."""

    def prepare(**options):
        made = job(**options)
        with made.session(tmp_path / "staging"):
            return made.prepare(made.programs[0], made.workunits[0], ["mine"], tmp_path / "run")

    return prepare


def labels(job):
    return [each.label for each in job.programs]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", [None, "brp7", APP, "binary radio pulsar search"])
def test_the_app_by_any_name_or_none(client, job, name):
    client.version(100, app="idle")
    client.version(190, "old_beta")
    client.task("b", 133)
    made = job(app=name)
    assert labels(made) == ["1.32 (cuda)", "1.33 (cuda)"]
    assert [each.name for each in made.workunits] == ["b_0"]


def test_named_versions_and_tasks(client, job):
    client.version(133, "opencl")
    client.task("b", 133)
    assert labels(job(versions=["1.33 (opencl)", "1.32"])) == ["1.33 (opencl)", "1.32 (cuda)"]
    assert labels(job(versions=["opencl"])) == ["1.33 (opencl)", "1.33 (cuda)"]
    assert labels(job(one_program=True)) == ["1.33 (cuda)"]
    assert [each.name for each in job(tasks=["a", "b_0", "a_0"]).workunits] == ["a_0", "b_0"]


def test_the_time_comes_from_the_job_log_or_else_the_estimate(client, job):
    assert job().workunits[0].expected_s == 1
    lines = [f"1 ue 5 ct 1 fe {fe} nm x et {et} es 0\n" for fe, et in [(10**9, 600), (5, 9)]]
    (client.folder / "job_log_einstein.phys.uwm.edu.txt").write_text("".join(lines))
    assert job().workunits[0].expected_s == 600


@pytest.mark.parametrize("flags", ["", "<use_symlinks/>"])
def test_a_run_needs_and_changes_nothing_of_boincs(client, job, tmp_path, flags):
    client.project_flags = flags
    ProgramKeeper(tmp_path / "db" / "test.duckdb", client.folder).update()
    client.delete(f"{APP}_132_cuda")
    made, folder = job(), tmp_path / "run"
    with made.session(tmp_path / "staging"):
        client.delete("a.in")
        before = contents(client.folder)
        launch = made.prepare(made.programs[0], made.workunits[0], [], folder)
    slot = launch.working_directory
    if flags:
        (slot / "out").write_bytes((slot / "in").read_bytes())
    else:
        subprocess.run(launch.command, cwd=slot, check=True)
        assert launch.failure() is None
    assert (slot / launch.outputs["out"]).read_text() == "input of a"
    assert contents(client.folder) == before
    assert all(path.resolve().is_relative_to(folder) for path in folder.rglob("*"))
    told = b"".join(contents(folder).values()).decode()
    assert "<p_ncpus>8<" in told
    assert not any(each in told for each in (ACCOUNT_KEY, str(client.folder), "192.0.2.7", "cpid"))


def test_arguments_and_files_are_as_the_client_gives_them(client, launch):
    client.file("fft", "library")
    old = tags(api_version="6.13.0", cmdline="--projects", file_prefix="shared")
    client.version(132, more=old + reference("fft", "lib/fft.so", "<copy_file/>"))
    users = tags(app_version=tags(app_name=APP, plan_class="cuda", cmdline="--users 'a b'"))
    (client.project / "app_config.xml").write_text(tags(app_config=users))
    run = launch(gpu="gt640")
    assert run.command[1:] == ["-i", "in", "--users", "a b", "--device", "1", "mine"]
    assert (run.working_directory / "lib/fft.so").read_text() == "library"
    assert (run.working_directory / "shared/in").read_text() == "input of a"
    assert str(run.outputs["out"]) == "shared/out"


def test_a_command_line_on_windows():
    assert split_command_line("""-a "b c" -d="e f" it's""", "win32") == [
        "-a",
        "b c",
        "-d=e f",
        "it's",
    ]


def excluding(**facts):
    return tags(exclude_gpu=tags(**({"url": URL.replace("https", "http")} | facts)))


@pytest.mark.parametrize(
    ("options", "in_use", "device"),
    [
        ("", 3, 0),
        (excluding(device_num=0), 3, 1),
        (excluding(device_num=0), 2, 2),  # without use_all_gpus the weaker card is not used
        (excluding(device_num=0, app="other") + excluding(type="ATI"), 3, 0),
        (excluding(url="https://other.example/"), 3, 0),
        (tags(ignore_nvidia_dev=0), 2, 1),
    ],
)
def test_the_card_is_one_that_the_client_would_use(client, launch, options, in_use, device):
    (client.folder / "cc_config.xml").write_text(tags(cc_config=tags(options=options)))
    listed = (client.folder / "coproc_info.xml").read_text().removesuffix("</coprocs>\n")
    for number in range(3):
        listed += tags(nvidia_opencl=tags(device_num=number, opencl_device_index=2 - number))
    (client.folder / "coproc_info.xml").write_text(listed + "</coprocs>")
    client.cards_in_use = in_use
    client.save()
    run = launch()
    assert "--device" not in run.command
    told = tags(gpu_type="NVIDIA", gpu_device_num=device, gpu_opencl_dev_index=2 - device)
    assert told in (run.working_directory / "init_data.xml").read_text()


def test_success_is_judged_as_the_client_does(client, launch):
    client.task("a", 133, outputs=reference("a.log", "log", "<optional/>"))
    run = launch()
    slot = run.working_directory
    assert "without calling boinc_finish" in run.failure()
    (slot / "boinc_finish_called").touch()
    assert "did not write its output file out" in run.failure()
    (slot / run.outputs["out"]).write_text("x" * 101)
    assert "size limit" in run.failure()
    (slot / run.outputs["out"]).write_text("x")
    assert run.failure() is None
    (slot / "boinc_temporary_exit").write_text("600\nNot enough GPU memory\n")
    assert run.failure() == "it asked to be started again later: Not enough GPU memory"


def second_app(client):
    client.version(100, app="other"), client.version(101, app="other")
    client.task("b", 101, app="other")


def docker(client):
    client.version(100, "docker", app="buda", gpu=0)
    client.task("b", 100, "docker", "buda", more=tags(sub_appname="fold") + coproc("NVIDIA", 1))


def no_cards(client):
    (client.folder / "cc_config.xml").write_text(tags(cc_config=tags(options=excluding())))


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda c: c.version(1, "vbox64", "atlas", gpu=0), {"app": "atlas"}, "is a VirtualBox app"),
        (docker, {"app": "fold"}, "is a Docker app"),
        (docker, {"tasks": ["b"]}, "is a Docker app"),
        (lambda c: c.version(1, "sse", "gw", gpu=0), {"app": "gw"}, "on the CPU"),
        (second_app, {}, "Choose one with --app"),
        (second_app, {"tasks": ["a", "b"]}, "of different apps"),
        (second_app, {"tasks": ["b"], "app": "BRP7"}, "b_0 is of other"),
        (str, {"app": "BRP4"}, "Its GPU apps are BRP7"),
        (str, {"tasks": ["z"]}, "no task named 'z'"),
        (str, {"versions": ["1.20"]}, "At hand: 1.32 (cuda) and 1.33 (cuda)"),
        (str, {"gpu": "7"}, "GT 640 (device 1)"),
        (str, {"client": "garage.invalid"}, "on that computer itself"),
        (no_cards, {}, "cc_config.xml excludes them"),
        (lambda c: c.delete(f"{APP}_132_cuda"), {}, "Only version 1.33 (cuda) of BRP7"),
        (lambda c: (c.project / f"{APP}_132_cuda").unlink(), {}, f"lacks {APP}_132_cuda"),
        (lambda c: (c.project / "a.in").unlink(), {}, "lacks its input a.in"),
        (lambda c: (c.tasks.clear(), c.save()), {}, "no downloaded GPU task"),
        (lambda c: c.task("a", 133, outputs=reference("o", "../../o")), {}, "leads out of"),
        (lambda c: c.task("a", 133, line=f"-o {c.project}/o"), {}, "might write to BOINC's files"),
        (
            lambda c: setattr(c, "host_info", lambda: tags(host_info=tags(host_cpid=1))),
            {},
            "not the one",
        ),
        (lambda c: setattr(c, "answer", lambda *_: "<unauthorized/>"), {}, "needs a password"),
    ],
)
def test_refusals(client, job, change, options, words):
    change(client)
    with pytest.raises(CrunchbenchError) as refusal:
        job(**options)
    assert words in str(refusal.value)
    assert not any("set_gpu_mode" in each for each in client.requests)


def test_a_file_that_may_not_be_read(job, monkeypatch):
    def refuse(path):
        raise PermissionError

    monkeypatch.setattr(boinc, "open_to_read", refuse)
    with pytest.raises(CrunchbenchError, match=r"Can't read .*132_cuda\. Run `sudo"):
        job()


def test_an_input_that_goes_while_the_plan_waits_pauses_nothing(client, job, tmp_path):
    made = job()
    client.delete("a.in")
    with pytest.raises(CrunchbenchError, match=r"deleted a\.in"), made.session(tmp_path / "s"):
        pass
    assert client.until == 0


def test_stop_does_not_wait_for_a_task_that_keeps_the_card(client, job, tmp_path):
    def stop_once_paused():
        if client.mode == "never":
            raise KeyboardInterrupt

    client.polls_to_quit = 1000
    with pytest.raises(KeyboardInterrupt), job().session(tmp_path / "staging", stop_once_paused):
        pytest.fail("it went on")
    assert client.polls_to_quit > 990 and client.delay < 1


@pytest.fixture
def paused(client, monkeypatch):
    monkeypatch.setattr(pause, "_CHECK_EVERY_S", 0)
    return pause.gpu_work_paused(RpcClient("127.0.0.1", client.port), client.folder)


def test_the_pause_waits_for_the_card_is_renewed_and_is_given_back(client, paused):
    client.set_mode("always")
    client.polls_to_quit = 1
    with paused as renew:
        assert client.polls_to_quit < 0 and client.mode == "never"
        client.until -= 50
        renew()
        assert 50 < client.delay <= 60
    assert (client.temporary, client.permanent) == ("always", "always") and client.delay < 1


@pytest.mark.parametrize("is_meanwhile", [False, True])
@pytest.mark.parametrize("duration", [0, 3600])
def test_a_users_own_suspension_stays(client, paused, duration, is_meanwhile):
    if not is_meanwhile:
        client.set_mode("never", duration)
    with paused as renew:
        if is_meanwhile:
            client.set_mode("never", duration)
        renew()
    assert client.mode == "never" and client.delay == pytest.approx(duration, abs=100)
    assert client.permanent == ("auto" if duration else "never")


def test_a_users_temporary_mode_gets_the_rest_of_its_time(client, paused):
    client.set_mode("always", 3600)
    with paused as renew:
        renew()
        assert client.mode == "never"
    assert (client.mode, client.permanent) == ("always", "auto") and client.delay > 3500


def test_a_user_who_resumes_ends_the_benchmark(client, paused):
    with pytest.raises(CrunchbenchError, match="was resumed"), paused as renew:
        client.set_mode("always")
        renew()
    assert (client.mode, client.permanent) == ("always", "always")


def test_a_stopped_client_needs_no_pause(client, launch):
    client.answer = lambda *_: None
    assert os.access(launch().command[0], os.X_OK)


@pytest.mark.slow
def test_an_unsure_verdict_offers_bench_while_both_programs_are_at_hand(client, db, run):
    db.import_files(client.folder, client.sheet_of_few_tasks())
    client.delete(f"{APP}_132_cuda")
    [verdict] = db.compare()
    assert (verdict.verdict, verdict.bench.versions) == ("unsure", ("1.32", "1.33"))
    command = 'bench --app BRP7 --version 1.32 --version 1.33 --gpu "GTX 660"'
    assert run("compare").words.endswith(command)
    assert "--app" not in db.compare().render("bbcode")
    offer = vars(verdict.bench) | {"client": client.address}  # the folder is the one imported
    assert [side.label for side in db.plan_bench(**offer)] == ["1.32 (cuda)", "1.33 (cuda)"]

    db.programs(keep=False)
    assert db.compare()[0].bench is None


@pytest.mark.slow
def test_a_long_benchmark_is_no_silence(client, db):
    sheet = Sheet(1, host="garage", gpu="GTX 660", status="success")
    sheet.now = time.time() - 10 * DAY - 12 * HOUR
    sheet.add(240, HOUR).into(db)
    db.import_files(client.folder, host="garage")
    tomorrow = iso(time.time() + 12 * HOUR)
    assert [card.state for card in db.status(at=tomorrow)] == ["silent"]

    result = db.bench(**client.options, budget="3s")
    assert result[0].setup["host"] == "garage"
    assert db.rows("SELECT DISTINCT host FROM bench_runs")[1] == [("garage",)]
    assert [card.state for card in db.status(at=tomorrow)] == ["ok"]
    assert [card.state for card in db.status(at=iso(time.time() + DAY))] == ["silent"]


def test_a_benchmark_hides_no_card_that_had_stopped_before_it():
    tasks = replace(NO_TIMINGS, at=HOUR * np.arange(1.0, 241), elapsed=np.full(240, HOUR))
    due_at = WorkSchedule(tasks).due_at
    assert WorkSchedule(tasks, [due_at + HOUR]).due_at == due_at
    assert WorkSchedule(tasks, [due_at - HOUR, due_at + HOUR]).due_at > due_at + 12 * HOUR
