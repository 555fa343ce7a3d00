"""`costs`, from files to figures. Every computer here is simulated."""

import json
import random
import re
from dataclasses import fields, replace
from datetime import date

import numpy as np
import pytest
from costs_farm import DAY, HOUR, add_work, computer
from farm_files import EINSTEIN_LOG, START, Sheet, iso, log_line
from pytest import approx
from site_pages import Job, classic_list

import crunchbench
from crunchbench.analysis.cohorts.timings import TaskOutcome, Timings
from crunchbench.analysis.costs.changes import change_in_invalid_rate
from crunchbench.analysis.costs.prices import typed_price

# The usual computer runs one task of 1,200 s at a time, for 3,333 credit.
TASKS, CREDIT = 72, 72 * 3333


def near(value, within=0.01):
    return approx(value, rel=within)


def only_row(db, **options):
    [row] = db.costs(tz="UTC", **options)
    return row


def test_the_interface(db, run):
    computer(watts=200).into(db)
    [row] = run("costs", "--price", "0.30", "--format", "json").json["rows"]
    assert list(row.items())[:7] == [
        ("host", "pc"),
        ("gpu", "RTX 3080"),
        ("project", "Einstein@Home"),
        ("app", "BRP7"),
        ("credit_per_day", near(CREDIT)),
        ("credit_per_kwh", near(CREDIT / 4.8)),
        ("cost_per_day", near(1.44)),
    ]
    assert "Credit compares poorly across projects" in run("costs", "--details").words


def test_summary_gives_the_same_figures(db):
    computer(slots=2, invalid=0.1, pending_days=3, watts=200).into(db)
    row, [setup] = only_row(db), db.summary()
    assert row.credit_per_day == approx(setup.credit_per_day)
    assert row.credit_per_kwh == approx(setup.credit_per_kwh)


def test_what_is_not_known_stays_unknown(db):
    computer(credit="", power_limit_w=220).into(db)
    costs = db.costs(price=0.3)
    [row], [host] = costs, costs.hosts
    assert (row.credit_per_day, row.credit_per_kwh, row.cost_per_day) == (None, None, None)
    assert (host.credit_per_day, host.kwh_per_day) == (None, None)
    assert row.tasks_per_day == near(TASKS)
    assert "Energy is unknown for pc's RTX 3080" in " ".join(costs.notes)


def test_an_empty_database(db, run):
    assert run("costs", "--format", "json").json["rows"] == []
    with pytest.raises(crunchbench.CrunchbenchError, match="no finished tasks"):
        db.costs().chart()


# ---- Credit


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("pending_days", [0, 7])
def test_invalid_results_earn_nothing_and_pending_ones_earn_as_the_rest(db, pending_days):
    costs = computer(invalid=1 / 3, pending_days=pending_days).into(db).costs(tz="UTC")
    assert costs[0].credit_per_day == near(CREDIT * 2 / 3, 0.06)
    assert costs.hosts[0].credit_per_day == near(CREDIT * 2 / 3, 0.06)
    assert costs[0].rate_changed_at is None


@pytest.mark.slow
def test_a_host_s_credit_is_what_was_granted_on_each_day(db):
    sheet = computer(invalid=1 / 3)
    [host] = sheet.into(db).costs(tz="UTC").hosts
    for day in host.days:
        rows = [row for row in sheet.rows if row["finished_at"].startswith(str(day.date))]
        assert day.credit == sum(row["credit"] for row in rows)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("before", "since"), [(0, 1 / 3), (1 / 3, 0)])
def test_the_rate_of_invalid_results_is_today_s(db, before, since):
    sheet = add_work(computer(invalid=before), "pc", "RTX 3080", days=(14, 20), invalid=since)
    row = only_row(sheet.into(db))
    assert row.credit_per_day == near(CREDIT * (1 - since), 0.08)
    assert row.rate_changed_at.timestamp() == approx(START + 14 * DAY, abs=DAY / 2)


@pytest.mark.slow
def test_a_spell_of_invalid_results_that_has_passed_costs_nothing_today(db):
    sheet = add_work(computer(), "pc", "RTX 3080", days=(14, 18), invalid=0.5)
    add_work(sheet, "pc", "RTX 3080", days=(18, 22))
    assert only_row(sheet.into(db)).credit_per_day == near(CREDIT)


@pytest.mark.slow
def test_a_gain_that_no_file_explains_is_not_blended_with_the_months_before(db):
    sheet = computer(apps=[("BRP7", 9000, 3333)], days=(0, 60))
    add_work(sheet, "pc", "RTX 3080", apps=[("BRP7", 7200, 3333)], days=(60, 90))
    assert only_row(sheet.into(db)).credit_per_day == near(12 * 3333)


def test_a_steady_rate_is_seldom_taken_for_a_change():
    chance, tasks = np.random.default_rng(1), 2000
    blank = Timings(*(np.zeros(tasks) for _ in fields(Timings)))
    alarms = 0
    for rate in (0.01, 0.1, 0.33) * 200:
        is_invalid = chance.random(tasks) < rate
        outcome = np.where(is_invalid, TaskOutcome.INVALID, TaskOutcome.TIMED)
        record = replace(
            blank, at=START + np.arange(tasks), outcome=outcome, valid=1.0 * ~is_invalid
        )
        alarms += change_in_invalid_rate(record) is not None
    assert alarms < 6


@pytest.mark.slow
def test_a_card_whose_every_result_is_invalid_earns_nothing_and_still_costs(db):
    computer(invalid=1, days=(0, 3)).into(db).note({"watts": 200}, since=iso(START - DAY))
    row = only_row(db, price=0.3)
    assert (row.credit_per_day, row.tasks_per_day, row.cost_per_day) == (0, 0, near(1.44))


@pytest.mark.slow
def test_a_new_setup_whose_results_all_wait_earns_what_like_tasks_did(db):
    faster = {"apps": [("BRP7", 1000, 3333)], "version": "1.19"}
    sheet = add_work(computer(version="1.17"), "pc", "RTX 3080", days=(14, 16), **faster)
    for row in sheet.rows[-172:]:
        row |= {"validation": "pending", "credit": ""}
    sheet.rows = [row for row in sheet.rows if row["version"] == "1.17" or not row["credit"]]
    row = only_row(sheet.into(db))
    assert (row.credit_per_day, row.credit_is_earlier) == (near(CREDIT * 1.2), True)


@pytest.mark.slow
def test_one_host_s_credit_says_nothing_of_another_s(db):
    add_work(computer(), "other", "RTX 3080", credit="").into(db)
    assert {row.host: row.credit_per_day for row in db.costs()} == {
        "other": None,
        "pc": near(CREDIT),
    }
    assert "at least" in db.costs().headline


# ---- Energy


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("told_by", ["sheet", "power", "watts"])
def test_today_s_power_limit_and_not_a_blend(db, told_by):
    old, new = ({"power_limit_w": w, "watts": w} if told_by == "sheet" else {} for w in (320, 220))
    slower = {"apps": [("BRP7", 1200 / 0.94, 3333)], "days": (14, 18)}
    add_work(computer(**old), "pc", "RTX 3080", **slower, **new).into(db)
    if told_by != "sheet":
        db.note({told_by: "320W"}, since=iso(START - DAY))
        db.note({told_by: "220W"}, since=iso(START + 14 * DAY))
    row = only_row(db, price=0.3)
    assert row.credit_per_kwh == near(CREDIT * 0.94 / 5.28)
    assert row.cost_per_day == near(5.28 * 0.3)
    assert row.energy_source == ("measured" if told_by == "sheet" else "note")


def test_what_was_measured_for_some_tasks_beats_a_note_for_all(db):
    sheet = computer()
    for row in sheet.rows[:100]:
        row["watts"] = 190
    sheet.into(db).note({"power": "220W"}, since=iso(START - DAY))
    row = only_row(db)
    assert (row.watts, row.energy_source) == (near(190), "measured")
    assert db.costs().hosts[0].kwh_per_day == near(0.19 * 24)


def test_the_wall_is_shared_out_so_that_it_adds_up(db):
    sheet = computer(watts=300)
    add_work(sheet, "pc", "GTX 1660", watts=100)
    add_work(sheet, "pc", "cpu", apps=[("FGRP5", 20_000, 693)], slots=8)
    sheet.into(db).note({"wall_watts": 560}, since=iso(START - DAY))
    costs = db.costs(price=0.5, tz="UTC")
    assert {row.card: row.wall_watts for row in costs} == {
        "GTX 1660": near(180),
        "RTX 3080": near(380),
        "CPU": None,
    }
    [host] = costs.hosts
    assert (host.cost_per_day, host.lacks_some_energy) == (near(0.56 * 24 * 0.5), False)


@pytest.mark.slow
def test_the_wall_alone_is_enough(db):
    computer(hours=12).into(db).note({"wall_watts": 250}, since=iso(START - DAY))
    costs = db.costs(tz="UTC")
    assert (costs[0].credit_per_kwh, costs[0].energy_source) == (near(CREDIT / 6), "wall")
    assert costs.hosts[0].kwh_per_day == near(3)


@pytest.mark.slow
def test_without_a_count_of_tasks_at_a_time_watts_give_a_cost_and_no_yield(db):
    sheet = Sheet(concurrency="", credit=100, gpu="GTX 660")
    for day in range(10):
        sheet.add(1, 1000, finished_at=f"2026-01-{day + 10}")
    sheet.into(db).note({"watts": 100}, since=iso(START))
    costs = db.costs(price=1)
    assert (costs[0].cost_per_day, costs[0].credit_per_kwh) == (near(2.4), None)
    assert costs.hosts[0].idle_share is None


# ---- Real output


def test_a_computer_that_runs_16_hours_a_day_on_two_apps(db, run):
    apps = [("BRP7", 702, 3333), ("O3AS", 498, 1000)]
    costs = computer(apps=apps, hours=16).into(db).costs(tz="UTC", app="BRP7")
    [row], [host] = costs, costs.hosts
    assert (row.tasks_per_day, row.finished_per_day) == (near(123), near(48))
    assert (host.idle_share, host.tasks_per_day) == (near(1 / 3, 0.02), near(96))
    assert host.could_tasks_per_day == near(144)
    assert re.search(r"BRP7 123\.\d 4[78]\.\d 39 %", run("costs", "--tz", "UTC", "--details").words)


@pytest.mark.slow
def test_the_same_from_a_job_log_alone(db, write):
    chance, worked, lines = random.Random(1), 0, []
    for number in range(1400):
        name, seconds = [("M22_{}_1", 702), ("h1_0681.20_O3aC01Cl1In0__O3AS1a_{}_1", 498)][
            number % 2
        ]
        elapsed = seconds * chance.gauss(1, 0.01)
        worked += elapsed
        day, into = divmod(worked, 16 * HOUR)
        lines.append(log_line(START + day * DAY + into, name.format(number), elapsed))
    db.import_files(write(EINSTEIN_LOG, "".join(line.rstrip() + "\n" for line in lines)))
    costs = db.costs(tz="UTC")
    assert [row.finished_per_day for row in costs] == [near(48), near(48)]
    assert min(row.tasks_per_day for row in costs) == near(123)
    assert costs.hosts[0].idle_share == near(1 / 3, 0.02)


@pytest.mark.slow
def test_a_job_log_s_cpu_work_neither_draws_the_card_s_watts_nor_hides_its_idling(db, write):
    on_card = [(n * 1200, f"M22_{n}_1", 1200, 100) for n in range(1, 400) if n % 72 < 36]
    on_cpu = [(n * 900 + 77, f"MCM1_{n}_1", 7200, 7190) for n in range(1, 530)]
    for log, tasks in ((EINSTEIN_LOG, on_card), ("job_log_www.worldcommunitygrid.org.txt", on_cpu)):
        lines = [log_line(START + at, *task).rstrip() + "\n" for at, *task in tasks]
        db.import_files(write(log, "".join(lines)))
    db.note({"watts": 200}, since=iso(START - DAY))
    costs = db.costs(tz="UTC")
    assert [(row.is_on_cpu, row.watts) for row in costs] == [(False, near(200)), (True, None)]
    assert (costs.hosts[0].idle_share, costs.hosts[0].kwh_per_day) == (near(0.5), near(2.4))


@pytest.mark.slow
def test_a_job_log_a_site_s_list_and_a_sensor_log_together(db, write):
    """The list is of some days ago, and the card's limit was lowered since."""
    jobs = [Job(number, elapsed=3600) for number in range(1, 24 * 12)]
    for job in jobs[24 * 7 : 24 * 8]:
        job.status = "Completed, waiting for validation"
    lines = [log_line(job.reported - 5, job.name, job.elapsed).rstrip() + "\n" for job in jobs]
    smi = ["timestamp, name, pci.bus_id, power.draw [W], power.limit [W]"]
    for at in range(jobs[24 * 5].reported, jobs[-1].reported, 300):
        limit = 320 if at < jobs[24 * 9].reported else 220
        when = iso(at)[:19].replace("-", "/").replace("T", " ")
        smi.append(f"{when}.000, RTX 3080, 00000000:01:00.0, {limit - 20}.00 W, {limit}.00 W")
    files = [
        write("job_log_sim.example_boinc.txt", "".join(lines)),
        write("results.html", classic_list(jobs[24 * 3 : 24 * 8], names=True)),
        write("smi.csv", "\n".join(smi)),
    ]
    db.import_files(*files, host="pc", tz="UTC")
    row = only_row(db, price=0.3)
    assert (row.card, row.watts) == ("RTX 3080 at 220W", near(200))
    assert (row.credit_per_day, row.cost_per_day) == (near(24 * 3465), near(1.44))


@pytest.mark.slow
def test_a_weekend_computer_is_counted_over_whole_weeks(db):
    [host] = computer(days=(0, 42), weekdays=(2, 3)).into(db).costs(tz="UTC").hosts
    assert (len(host.days), host.idle_share) == (28, near(5 / 7))
    assert host.tasks_per_day == near(TASKS * 2 / 7)


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("numbered", [True, False])
def test_two_like_cards_that_idle_half_the_day_are_not_one_busy_card(db, numbered):
    sheet = Sheet()
    for card in (0, 1):
        add_work(sheet, "pc", "RTX 3080", hours=12, driver=" " * card, gpu_index=card * numbered)
    for row in () if numbered else sheet.rows:
        del row["gpu_index"]
    costs = sheet.into(db).costs(tz="UTC")
    [row], [host] = costs, costs.hosts
    assert (row.tasks_per_day, row.finished_per_day) == (near(TASKS), near(TASKS / 2))
    assert (host.idle_share, host.tasks_per_day) == (near(0.5, 0.02), near(TASKS))


@pytest.mark.slow
def test_like_cards_at_two_limits_have_a_row_each(db):
    sheet = computer(gpu_index=0, power_limit_w=320, watts=320)
    add_work(sheet, "pc", "RTX 3080", gpu_index=1, power_limit_w=220, watts=220).into(db)
    assert {row.card: row.watts for row in db.costs()} == {
        "RTX 3080, 220W": near(220),
        "RTX 3080, 320W": near(320),
    }


@pytest.mark.slow
def test_days_are_those_of_the_zone_and_of_the_dates_asked_for(db):
    computer(hours=12).into(db)
    [host] = db.costs(since="2026-01-03", until="2026-01-06", tz="Asia/Tokyo").hosts
    assert (host.since, host.until) == (date(2026, 1, 3), date(2026, 1, 5))
    assert host.tasks_per_day == near(TASKS / 2, 0.02)


@pytest.mark.slow
def test_less_than_a_calendar_day_gives_no_real_output(db):
    costs = computer(days=(0, 1)).into(db).costs(tz="UTC")
    assert (costs.hosts, costs[0].finished_per_day) == ([], None)
    assert costs[0].credit_per_day == near(CREDIT)


@pytest.mark.slow
def test_totals_leave_out_a_host_that_stopped_and_one_that_is_shared(db):
    theirs = computer("theirs", "RTX 4090").into(crunchbench.Database("theirs.duckdb"))
    theirs.export("shared.csv", share=True)
    add_work(computer(), "old", "GTX 970", days=(0, 4)).into(db).import_files("shared.csv")
    costs = db.costs(tz="UTC")
    assert [row.is_shared for row in costs] == [False, False, True]
    assert costs.headline.startswith("Your computer pc works 24.0 task hours a day")
    assert "old since 2026-01-04" in costs.headline and "silent: old" in " ".join(costs.notes)


# ---- Which app suits which card


def test_each_card_is_told_its_own_best_app(db):
    sheet = computer(apps=[("BRP7", 400, 3333), ("O3AS", 900, 10_000)])
    add_work(sheet, "old", "GTX 1660", apps=[("BRP7", 700, 3333), ("O3AS", 3000, 10_000)])
    old, new = sheet.into(db).costs().suits
    assert (old.most_credit.app, old.most_credit.ratio) == ("BRP7", near(3333 / 700 / (10 / 3)))
    assert (new.most_credit.app, new.strongest.app) == ("O3AS", "O3AS")
    assert new.strongest.ratio == near((3000 / 900) / (700 / 400))
    assert "O3AS earns most: 33 % more a day than BRP7" in new.message


@pytest.mark.slow
def test_the_best_app_a_day_need_not_be_the_best_per_kwh(db):
    sheet = computer(days=(0, 3), watts=300)
    add_work(sheet, "pc", "RTX 3080", apps=[("O3AS", 1500, 3333)], days=(3, 6), watts=150)
    [suit] = sheet.into(db).costs().suits
    assert "BRP7 earns most: 25 % more a day than O3AS, but O3AS earns 60 % more" in suit.message


@pytest.mark.slow
def test_a_lead_across_projects_comes_with_its_warning(db):
    other = {"apps": [("PPSsieve", 100, 3371)], "days": (2, 3), "project": "PrimeGrid"}
    [suit] = add_work(computer(days=(0, 2)), "pc", "RTX 3080", **other).into(db).costs().suits
    assert suit.project is None
    assert "mostly shows the projects' rates" in suit.message


# ---- The price


@pytest.mark.parametrize(
    ("typed", "amount", "currency"),
    [
        ("0.30", 0.3, ""),
        ("0,30", 0.3, ""),
        (".3", 0.3, ""),
        ("0,305", 0.305, ""),
        ("€0.30", 0.3, "€"),
        (" 0,30 € / kWh", 0.3, "€"),
        ("0.30 eur", 0.3, "EUR"),
        ("$0.12 per kWh", 0.12, "$"),
        ("30c", 0.3, ""),
        ("28,5 ct/kWh", 0.285, ""),
        ("24.5p", 0.245, "£"),
        ("2,50 kr.", 2.5, "kr"),
        ("31円", 31, "円"),
        ("0", 0, ""),
    ],
)
def test_a_price_as_people_type_it(typed, amount, currency):
    assert typed_price(typed) == (amount, currency)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("30", "cents or whole units"),
        ("0.30c", "less than one cent"),
        ("1,250", "decimal or thousands"),
        *((typed, "not the price") for typed in ("", "-0.3", "nan", "bash.30", "300/MWh", "30%")),
        *((typed, "not the price") for typed in ("€30c", "0.2-0.3", "1e5", "9" * 400, "0.3<b>")),
        (float("nan"), "between 0 and"),
        (-1, "between 0 and"),
        (True, "a number"),
    ],
)
def test_a_doubtful_price_is_refused(db, typed, cause):
    with pytest.raises(crunchbench.CrunchbenchError, match=cause):
        db.costs(price=typed)


def test_the_price_is_remembered_until_it_is_changed_or_forgotten(db, run):
    db.costs(price="€0,25")
    computer(days=(0, 3), watts=200).into(db)
    assert "which costs €1.20 at €0.25 a kWh" in run("costs").words
    assert only_row(db, price=0).cost_per_day == only_row(db).cost_per_day == 0
    assert db.costs(price=30).price == 30  # a program's number is not in doubt
    db.costs(price="none")
    assert (db.costs().price, only_row(db).cost_per_day) == (None, None)


# ---- Output


@pytest.mark.slow
def test_every_format_and_the_chart_keep_a_name_as_text(db, run, tmp_path):
    name = "=$a$ <b>[b]"
    costs = computer(name, days=(0, 3), watts=200).into(db).costs()
    assert json.loads(costs.render("json"))["rows"][0]["host"] == name
    assert costs.render("csv").splitlines()[1].startswith("'=")
    assert "<b>[b]" not in costs.render("html") + costs.render("bbcode")
    run("costs", "--chart", "costs.svg")
    assert "=$a$ &lt;b&gt;[b]: 24.0 h a day, 0 % idle" in (tmp_path / "costs.svg").read_text()


def test_the_example_has_something_to_show(example):
    [row] = example.costs(host="loft")
    assert (row.watts, row.credit_per_day) == (near(205), near(4400 * 2 * 24 / 3.1))


@pytest.mark.parametrize(
    ("today", "credit_a_day"),
    [
        ({"apps": [("BRP7", 2400, 3333)]}, CREDIT / 2),
        ({"apps": [("BRP7", 1200, 1000)]}, TASKS * 1000),
        ({"outcome": "error", "validation": "", "credit": ""}, 0),
    ],
    ids=["slower", "paid less", "failing"],
)
def test_a_row_is_of_today_after_a_step_that_no_setup_explains(db, today, credit_a_day):
    sheet = computer(days=(0, 20), watts=200, outcome="success")
    add_work(sheet, "pc", "RTX 3080", days=(20, 24), watts=200, **{"outcome": "success"} | today)
    result = sheet.into(db).costs(tz="UTC")
    assert result[0].credit_per_day == near(credit_a_day) and result[0].watts == near(200)
    assert "clearly changed: BRP7 on pc (2026-01-21)" in " ".join(result.notes)


def test_days_that_were_asked_for_count_after_the_last_task_too(db):
    computer(days=(0, 15)).into(db)
    [host] = db.costs(since="2026-01-01", until="2026-01-21", tz="UTC").hosts
    assert host.tasks_per_day == near(0.75 * TASKS) and host.idle_share == approx(0.25, abs=0.01)
