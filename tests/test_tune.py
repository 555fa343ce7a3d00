"""The whole command, against a client in memory."""

import signal
import threading
from functools import partial

import pytest
from fake_client import APP
from tuned_client import files

import crunchbench
from crunchbench.collector.hardware.probe import Probe
from crunchbench.collector.hardware.samples import CardSample
from crunchbench.collector.tune import journal
from crunchbench.desktop import session_end
from crunchbench.services import tune as tuning

MINE = (
    b'<?xml version="1.0"?>\r\n<!-- caf\xc3\xa9: <app><name>wave</name></app> -->\r\n<app_config>\r\n'
    b"\t<app><name>wave</name><fraction_done_exact/></app>\r\n"
    b"\t<app_version><app_name>wave</app_name><plan_class>nv_a</plan_class><ngpus>1</ngpus>\r\n"
    b"\t<cmdline>-a & -b</cmdline></app_version>\r\n</app_config>"
)
CAPPED = "<app_config><app><name>wave</name><max_concurrent>{}</max_concurrent></app></app_config>"


class PowerCut(BaseException):
    pass


def once_shared(fake, action):
    """Do this once, some way into the experiment, while the client is at a setting that is not the user's."""

    def tick():
        if fake.hours > 0.7 and fake.usage["nv_a"][0] < 1:
            fake.each_tick = lambda: None
            action()

    fake.each_tick = tick


def crash(fake, monkeypatch):
    def cut(*_):
        raise PowerCut

    once_shared(fake, cut)
    with monkeypatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(tuning.Tuner.func, "_put_back", cut)
        fake.tune()
    assert fake.usage != fake.before[1]


def speedups(result):
    return [each["speedup"] for each in result["settings"][1:]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "options"),
    [(None, {}), (MINE, {"phases_in": True, "reports_after": 0})],
    ids=["no file", "newer client"],
)
def test_finds_the_planted_best_and_leaves_no_trace(file, options, boinc, db, query):
    fake = boinc(file, **options)
    result = fake.tune().json
    assert (result["recommended"], result["verdict"], result["settled"]) == (2, "faster", True)
    assert speedups(result) == pytest.approx([1.3, 1.1], rel=0.04)
    assert result["settings"][1]["tasks_per_day"] == pytest.approx(86_400 / 150 * 1.3, rel=0.04)
    assert "<gpu_usage>0.5</gpu_usage>" in result["app_config"]
    assert fake.setup() == fake.before
    assert journal.reminder(db.path) is None
    assert db.path.with_name("tune.png").read_bytes().startswith(b"\x89PNG")
    stored = query("SELECT concurrency, left_out, version, host FROM tasks")
    assert {round(row["concurrency"]) for row in stored if not row["left_out"]} == {1, 2, 3}
    assert {(row["version"], row["host"]) for row in stored} == {("1.00", "bench")}
    assert (
        sum(bool(row["left_out"]) for row in stored)
        == sum(each["left_out"] for each in result["settings"])
        > 0
    )


def test_the_plan_comes_first_and_changes_nothing(boinc, db):
    fake = boinc(MINE)
    plan = fake.plain("--dry-run")
    assert str(fake.file) in plan.stdout
    assert "1, 2 and 3 tasks a GPU" in plan.words and "about 112 minutes" in plan.words
    assert "Not started" in fake.plain(input="n\n", status=1).words
    assert fake.setup() == fake.before and not db.path.parent.exists()


@pytest.mark.slow
def test_apply_keeps_the_winner_and_the_users_lines(boinc, db):
    fake = boinc(MINE)
    assert fake.tune("--apply").json["applied"]
    assert fake.usage["nv_a"][0] == 0.5 and list(files(fake.folder)) == [fake.file]
    assert b"caf\xc3\xa9" in fake.file.read_bytes() and b"-a & -b" in fake.file.read_bytes()
    assert [path.read_bytes() for path in db.path.parent.glob("app_config-before-*")] == [MINE]


@pytest.mark.slow
def test_a_spent_budget_settles_and_applies_nothing(boinc):
    fake = boinc()
    result = fake.tune("--budget", "1h", "--apply").json
    assert (result["verdict"], result["settled"], result["applied"]) == ("unsure", False, False)
    assert fake.hours == pytest.approx(1, abs=0.01) and fake.setup() == fake.before


@pytest.mark.slow
def test_a_dry_queue_and_another_project_do_not_count_against_a_setting(boinc):
    fake = boinc()

    def trouble_whenever_it_runs_two():
        unlucky = fake.usage["nv_a"][0] == 0.5
        fake.has_work = not (unlucky and fake.now % 1500 < 1100)
        fake.taken = {0} if unlucky and fake.now % 700 < 100 else set()

    fake.each_tick = trouble_whenever_it_runs_two
    result = fake.tune().json
    assert result["recommended"] == 2 and speedups(result)[0] == pytest.approx(1.3, rel=0.04)
    assert all(words in " ".join(result["notes"]) for words in ("queue was dry", "another app"))


@pytest.mark.slow
def test_a_card_that_another_project_keeps_is_left_out(boinc):
    fake = boinc(speeds=[(1, 1.3, 1.1)] * 2)
    fake.each_tick = lambda: fake.taken.update({1} if fake.hours > 0.3 else ())
    result = fake.tune().json
    assert (result["recommended"], result["cards"]) == (2, ["nvidia 0"])


@pytest.mark.slow
def test_a_setting_that_brings_errors_is_dropped_at_once(boinc):
    fake = boinc(speeds=[(1, 1.3, 1.6)])
    fake.fails_at = 3
    result = fake.tune().json
    assert result["recommended"] == 2
    assert [each["failed"] for each in result["settings"]] == [0, 0, 1]
    assert "exit code 1006" in result["settings"][2]["dropped"]


def test_an_app_that_fails_alone_stops_the_experiment(boinc):
    fake = boinc()
    fake.fails_at = 1
    assert "failed one at a time" in fake.tune(status=1).words
    assert fake.setup() == fake.before


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("cards", "most"), [(1, 2), (2, 4)])
def test_a_setting_that_max_concurrent_overrides_is_dropped(cards, most, boinc):
    fake = boinc(CAPPED.format(most).encode(), speeds=[(1, 1.3, 1.6)] * cards)
    result = fake.tune().json
    assert result["recommended"] == 2 and "max_concurrent" in result["settings"][2]["dropped"]
    assert fake.setup() == fake.before


@pytest.mark.slow
def test_cards_that_want_different_settings_are_named(boinc):
    fake = boinc(speeds=[(1, 1.7), (1, 0.75)])
    words = fake.plain("--yes", "--try", "1,2").words
    assert (
        "Run wave 2 at a time" in words and "cards want different settings: NVIDIA GPU 1" in words
    )


@pytest.mark.slow
def test_work_per_kwh_where_the_card_reports_power(boinc, monkeypatch):
    fake = boinc()
    watts = {1: 100, 0.5: 200}
    monkeypatch.setattr(
        Probe,
        "samples",
        lambda _: [CardSample(vendor="nvidia", power_w=watts[fake.usage["nv_a"][0]])],
    )
    rows = fake.tune("--try", "1,2").json["settings"]
    assert [each["tasks_per_kwh"] for each in rows] == pytest.approx([240, 156], rel=0.04)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("file", [None, MINE], ids=["no file", "own file"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_puts_everything_back(number, file, boinc):
    fake = boinc(file)
    once_shared(fake, lambda: signal.raise_signal(number))
    assert "stopped" in fake.tune(status=1).words
    assert fake.setup() == fake.before


def test_a_bug_puts_everything_back(boinc):
    fake = boinc(MINE)
    once_shared(fake, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fake.tune()
    assert fake.setup() == fake.before


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    "edit", [b"<app_config><!-- mine --></app_config>", b"<app_config><app>", None]
)
def test_the_users_edit_is_kept_and_the_share_is_still_undone(edit, boinc):
    fake = boinc(MINE)
    once_shared(fake, lambda: fake.file.write_bytes(edit) if edit else fake.file.unlink())
    assert "Your edit of app_config.xml is kept" in fake.tune(status=1).words
    assert [content for content, _ in files(fake.folder).values()] == ([edit] if edit else [])
    assert fake.usage == fake.before[1]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("torn", [False, True])
def test_restore_after_a_power_cut(torn, boinc, monkeypatch, run, db):
    fake = boinc(MINE)
    crash(fake, monkeypatch)
    if torn:
        fake.file.write_bytes(fake.file.read_bytes()[:60] + b"\0" * 40)
    assert "tune --restore" in " ".join(run("summary").stderr.split())
    assert "unfinished" in fake.tune("--db", "other.duckdb", status=1).words
    run("tune", "--restore")
    assert fake.setup() == fake.before and journal.reminder(db.path) is None
    assert "no unfinished experiment" in run("tune", "--restore").words


@pytest.mark.slow
def test_resume_keeps_the_blocks_that_were_done(boinc, monkeypatch, run):
    fake = boinc()
    crash(fake, monkeypatch)
    done = sum(block.complete for block in journal.load(fake.folder).blocks)
    ran = run("tune", "--resume", "--format", "json")
    assert ran.json["recommended"] == 2 and fake.setup() == fake.before
    assert (
        done > 0
        and ran.stderr.count("Round") == sum(each["blocks"] for each in ran.json["settings"]) - done
    )


def test_an_edit_after_a_crash_is_kept_too(boinc, monkeypatch, run):
    fake = boinc(MINE)
    crash(fake, monkeypatch)
    fake.file.write_bytes(edit := fake.file.read_bytes() + b"<!-- mine -->")
    assert "edited" in run("tune", "--resume", status=1).words
    run("tune", "--restore")
    assert fake.file.read_bytes() == edit


def test_logging_off_puts_everything_back_even_if_boinc_quit_first(boinc, run, monkeypatch):
    monkeypatch.setattr(session_end, "has_begun", threading.Event())
    fake = boinc()
    own_usage = dict(fake.usage)

    def log_off():
        fake.is_up = False
        session_end.has_begun.set()
        signal.raise_signal(signal.SIGINT)

    once_shared(fake, log_off)
    assert "will start with your own setting" in fake.tune(status=1).words
    assert fake.usage != own_usage
    fake.reread()  # as it does when it starts
    assert fake.usage == own_usage

    session_end.has_begun.clear()
    fake.is_up = True
    run("tune", "--restore")
    assert fake.setup() == fake.before


def test_without_the_client_the_file_goes_back_and_the_share_waits(boinc, run, db):
    fake = boinc()
    once_shared(fake, lambda: setattr(fake, "is_up", False))
    assert "tune --restore" in fake.tune(status=1).words
    assert "BOINC remembers" in run("tune", "--restore").words
    assert not fake.file.exists() and journal.reminder(db.path)
    fake.is_up = True
    run("tune", "--restore")
    assert fake.setup() == fake.before and journal.reminder(db.path) is None


@pytest.mark.slow
def test_a_second_experiment_is_refused_whatever_its_database(boinc, db):
    fake, said = boinc(), []

    def meddle():
        other = crunchbench.Database(db.path.with_name("other.duckdb"))
        for attempt in (other.restore_tune, partial(other.plan_tune, APP)):
            with pytest.raises(journal.BusyError):
                attempt(data_dir=fake.folder, client="127.0.0.1:1")
        said.append(journal.reminder(db.path))

    once_shared(fake, meddle)
    assert fake.tune().json["recommended"] == 2 and said == [None]


def test_a_client_that_ignores_the_file_stops_the_experiment(boinc, monkeypatch):
    fake = boinc(MINE)
    monkeypatch.setattr(fake, "reread", lambda: None)
    assert "did not take the setting" in fake.tune(status=1).words
    assert fake.setup() == fake.before


@pytest.mark.parametrize(
    ("file", "arguments", "status", "words"),
    [
        (None, ["--app", "BRP7"], 1, "Its GPU apps are wave (Mock@Home)"),
        (None, ["--project", "Einstein@Home"], 1, "no GPU app"),
        (None, ["--client", "garage.invalid"], 1, "run it on garage.invalid"),
        (None, ["--try", "2"], 2, "two or more"),
        (None, ["--try", "0.5,1"], 2, "two or more"),
        (None, ["--budget", "soon"], 2, "length of time"),
        (None, ["--chart", "tune.gif"], 2, ".png"),
        (b"<app_config><app>", [], 1, "can't be edited safely"),
        (CAPPED.format(1).encode(), [], 1, "max_concurrent of 1"),
    ],
)
def test_refusals_say_why_and_change_nothing(file, arguments, status, words, boinc):
    fake = boinc(file)
    assert words in fake.tune(*arguments, status=status).words
    assert fake.setup() == fake.before


def test_a_damaged_journal_says_what_to_do(boinc):
    fake = boinc()
    (fake.folder / journal.NAME).write_text('{"app": 3}')
    assert "is damaged" in fake.tune(status=1).words


@pytest.mark.slow
def test_a_task_that_exits_with_0_and_leaves_no_output_has_failed(boinc, query):
    fake = boinc(reports_after=0)

    def lose_output_when_shared():
        if fake.usage["nv_a"][0] == 0.5:
            fake.messages += [
                f"Output file {job.name}_r1_0 for task {job.name} absent"
                for job in fake.old
                if job.ended_at == fake.now
            ]

    fake.each_tick = lose_output_when_shared
    result = fake.tune("--try", "1,2").json
    assert result["recommended"] != 2 and result["settings"][1]["failed"]
    assert query("SELECT DISTINCT exit_code FROM tasks WHERE outcome = 'error'") == [
        {"exit_code": 0}
    ]
