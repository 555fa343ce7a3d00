"""`timeline`, `status`, `costs` and `explain` tell of one history alike. Most data are simulated."""

import random
from datetime import UTC, datetime

import numpy as np
import pytest
from costs_farm import add_work, computer
from default_client import App, Client, Release
from farm_files import DAY, START, Sheet, iso, log_line
from pytest import approx
from site_pages import Job, classic_list

from crunchbench.analysis.stats.scan import best_ramp, steps_in_rate

HOUR = 3600


def many_series(series, slowdown, tasks=1500, seed=1):
    """Series of up to twice one another's size take turns, some of them rarely."""
    sheet = Sheet(seed, gpu="RTX 3060")
    sizes = [sheet.chance.uniform(3200, 7000) for _ in range(series)]
    for task in range(tasks):
        (own,) = sheet.chance.choices(range(series), [1 / (1 + n) for n in range(series)])
        sheet.add(1, sizes[own] * slowdown(task), noise=0.01, series=f"s{own}")
    return sheet


def status_at_the_end(db, sheet):
    (row,) = db.status(at=iso(sheet.now + 60))
    return row


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("series", "rise"), [(25, 1.055), (10, 1.1), (60, 1.055), (40, 0.8)])
def test_one_step_among_many_series_is_told_once(db, series, rise):
    sheet = many_series(series, lambda task: rise if task >= 900 else 1)
    (step,) = sheet.into(db).timeline().changes
    assert step.is_of_speed and step.tasks_before == approx(900, abs=1)
    assert step.speedup == approx(1 / rise, abs=0.006)


def test_a_loss_is_not_told_beside_a_shorter_task_time(db):
    sheet = Sheet()
    for long, slowdown in ((4, 1), (1, 1.1)):
        for _ in range(40):
            sheet.add(5 - long, 1000 * slowdown, series="a").add(long, 2000 * slowdown, series="b")
    (step,) = sheet.into(db).timeline().changes
    assert step.elapsed_after_s < step.elapsed_before_s
    assert step.like_elapsed_after_s == approx(1.1 * step.elapsed_before_s, rel=0.01)
    assert "9 % less work" in step.headline and "of the same work" in step.headline


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("new_series", "tasks"), [("xy", 4), ("wxyz", 12), ("xyz", 40)])
def test_new_series_of_far_larger_tasks_are_other_work(db, new_series, tasks):
    sheet = many_series(25, lambda _: 1, tasks=125)
    for task in range(tasks):
        sheet.add(1, 40_000, series=new_series[task % len(new_series)])
    changes = sheet.into(db).timeline().changes
    assert [step.coincided for step in changes] == [["series"]]
    assert status_at_the_end(db, sheet).state == "ok"


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("numberfields.asu.edu_NumberFields", "wu_sf3_DS-16x{batch}-1_Grp{task}of1000000_0"),
        ("unheard.example", "job_all_{batch}x{task}_0"),
    ],
)
def test_a_new_batch_of_tasks_of_all_sizes_is_not_blamed_on_the_card(db, write, log, name):
    chance, now, lines = random.Random(1), START, []
    for task in range(560):
        is_new = task >= 480
        now += (elapsed := (6000 if is_new else 3600) * chance.lognormvariate(0, 0.3))
        lines.append(log_line(now, name.format(batch=271 + is_new, task=task), elapsed))
    db.import_files(write(f"job_log_{log}.txt", "".join(lines)))
    (step,) = db.timeline().changes
    assert not step.is_of_speed and "the work, not the card" in step.notes[0]
    assert db.status(at=iso(now + 60)).all_ok


def test_tasks_of_no_known_series_are_not_called_like_work(db):
    sheet = Sheet().add(200, HOUR).add(20, 1.5 * HOUR)
    message = status_at_the_end(sheet.into(db), sheet).message
    assert "like work" not in message and "tasks may have grown" in message


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("times", [(1.07, 1.16), (1.05, 1.1, 1.16)])
def test_small_steps_add_up_to_a_slow_card(db, times):
    sheet = Sheet(series="a").add(400, HOUR)
    for each in times:
        sheet.add(140, each * HOUR)
    steps = sheet.into(db).timeline().changes
    row = status_at_the_end(db, sheet)
    assert len(steps) == len(times) and row.since in [step.at for step in steps]
    assert (row.state, row.speed) == ("slow", approx(1 / 1.16, abs=0.02))
    assert db.costs()[0].tasks_per_day == approx(24 / 1.16, rel=0.01)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("rise", "steady_since", "seed"), [(0.3, 0, 1), (0.5, 100, 2), (0.15, 0, 3)]
)
def test_a_gradual_slowdown_has_one_date(db, rise, steady_since, seed):
    sheet = Sheet(seed, series="a").add(600, HOUR)
    began = sheet.now
    for task in range(280):
        sheet.add(1, HOUR * (1 + rise) ** (task / 280))
    sheet.add(steady_since, HOUR * (1 + rise)).into(db)
    timeline, row, (cost,) = db.timeline(), status_at_the_end(db, sheet), db.costs()
    (drift,) = timeline.drifts
    assert not timeline.changes and drift.since.timestamp() == approx(began, abs=DAY)
    assert row.state == "slow" and "gradual" in row.message
    assert row.since.timestamp() == approx(drift.since.timestamp(), abs=3 * HOUR)
    assert cost.stepped_at == drift.since
    assert (row.speed, cost.tasks_per_day / 24) == approx((1 / (1 + rise),) * 2, rel=0.02)
    assert [each.code for each in db.explain(until=iso(sheet.now + 60))] == ["slowdown"]


def test_a_step_is_not_taken_for_a_ramp_nor_a_ramp_for_a_step():
    rng, tasks = np.random.default_rng(1), np.arange(600)
    for _ in range(20):
        noise = rng.normal(0, 0.03, 600)
        assert best_ramp(noise + 0.1 * (tasks >= 300), [300]) is None
        ramp = best_ramp(noise + np.interp(tasks, [200, 400], [0, 0.2]), [300])
        assert ramp[:2] == approx((200, 400), abs=20) and ramp.size == approx(0.2, abs=0.015)


def test_a_spell_of_failures_is_two_changes_in_their_rate():
    rate = np.repeat([0.01, 0.4, 0.01], [500, 100, 300])
    has_failed = np.random.default_rng(1).random(900) < rate
    assert steps_in_rate(has_failed, 0.05, 4.5) == approx([500, 600], abs=8)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("seconds", [1200, HOUR])
def test_a_day_of_failures_is_what_a_card_earns_now(db, seconds):
    sheet = Sheet(outcome="success", credit=1000).add(20 * DAY // seconds, seconds)
    for _ in range(DAY // seconds // 3):
        sheet.add(2, seconds).add(1, seconds, outcome="error", credit="")
    (row,) = sheet.into(db).costs()
    assert row.credit_per_day == approx(1000 * DAY / seconds * 2 / 3, rel=0.08)
    assert status_at_the_end(db, sheet).state == "failing"


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("silent_days", [6, 3, 40])
def test_a_silent_host_is_no_part_of_what_the_farm_finishes(db, silent_days):
    slow = {"apps": [("BRP7", HOUR, 1000)]}
    sheet = computer("live", days=(0, 60), **slow)
    costs = (
        add_work(sheet, "dead", "GTX 1080", days=(0, 60 - silent_days), **slow)
        .into(db)
        .costs(tz="UTC")
    )
    assert costs.headline.startswith("Your computer live works 24.0 task hours a day")
    assert [each.host for each in costs.silent] == ["dead"] and "dead since" in costs.headline
    idle = [host.idle_share for host in costs.hosts if host.host == "dead"]
    assert idle == ([approx((silent_days - 1) / 28, abs=0.04)] if silent_days < 28 else [])


@pytest.mark.slow
def test_a_weekend_computer_is_not_silent_in_the_week(db):
    sheet = add_work(computer(days=(0, 34)), "weekends", "GTX 1080", days=(0, 34), weekdays=(0, 1))
    assert not sheet.into(db).costs(tz="UTC").silent


def test_a_lone_host_that_fell_silent_is_told_in_the_past(db):
    computer(days=(0, 4)).into(db)
    headline = db.costs(until=iso(START + 10 * DAY), tz="UTC").headline
    assert "worked 24.0 task hours" in headline and "pc since 2026-01-04" in headline


@pytest.mark.parametrize("source", ["site", "sheet"])
def test_results_that_came_too_late_are_missed_deadlines(db, write, source):
    late = "Completed, too late to validate"
    if source == "site":
        jobs = [Job(number, elapsed=HOUR) for number in range(1, 200)]
        for job in jobs[-12:]:
            job.status = late
        db.import_files(write("results.html", classic_list(jobs)), host="pc")
        end = jobs[-1].reported
    else:
        sheet = Sheet(status="Completed and validated").add(190, HOUR).add(12, HOUR, status=late)
        sheet.into(db)
        end = sheet.now
    (row,) = db.status(at=iso(end + 60))
    assert row.state == "invalid" and "Deadlines were missed" in row.message
    assert "overclock" not in row.message + str(db.explain(until=iso(end + 60)))


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("speed", "log_days"), [(0.9, 2), (0.9, None), (0.75, 2), (1, 2)])
def test_a_slower_version_is_not_a_slow_card(db, tmp_path, speed, log_days):
    releases = Release("1.52"), Release("1.57", day=20, speed=speed)
    client = Client([App(releases=releases)], days=28)
    db.import_files(client.write(tmp_path / "boinc", log_days=log_days), tz="UTC")
    status = db.status(at=iso(client.now + 60))
    assert status.all_ok and "clocks" not in str(status)
    assert ("the app is slower" in status.headline) == (speed < 1)
    assert (status[0].version_speed or 1) == approx(speed, abs=0.015)


def test_the_check_fails_where_there_is_nothing_to_judge(db, run, tmp_path):
    run("status", "--check", "--db", str(tmp_path / "mistyped.duckdb"), status=3)
    assert not (tmp_path / "mistyped.duckdb").exists()
    Sheet().add(3, HOUR, finished_at="").into(db)
    run("status", "--check", status=3)


# ---- Real histories


def steps_in_speed(timeline, **setup):
    own = [step for step in timeline.changes if setup.items() <= step.setup.items()]
    return [step for step in own if step.is_of_speed]


def day(month, day, year=2010):
    return datetime(year, month, day, tzinfo=UTC)


@pytest.mark.slow
def test_both_real_gtx_285s_lose_five_per_cent(db, corpus):
    db.import_files(corpus / "timings/folding_2010.csv", tz="UTC")
    timeline = db.timeline()
    for host in ("GTX285-1", "GTX285-2"):
        (loss,) = (step for step in steps_in_speed(timeline, host=host) if step.speedup < 1)
        assert day(7, 22) <= loss.at < day(7, 25) and loss.speedup == approx(0.95, abs=0.01)
    assert not steps_in_speed(timeline, host="GTX260-216-1")
    # Its last tasks are of new series, six times as large.
    assert all(step.speedup > 0.8 for step in steps_in_speed(timeline, host="SMP-Win7i7"))


@pytest.mark.slow
def test_five_real_programs_change_speed_together(db, corpus):
    db.import_files(corpus / "timings/bohrium_nightly_gpu.csv", tz="UTC")
    changed = {
        step.setup["app"]
        for step in steps_in_speed(db.timeline())
        if day(10, 31, 2014) <= step.at < day(11, 4, 2014)
    }
    assert changed == {"gauss", "heat_equation", "jacobi_stencil", "lu", "mxmul"}
