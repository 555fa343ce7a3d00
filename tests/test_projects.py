"""`projects`, and the credit and idle power of `costs`. Every computer here is simulated."""

import json
import re
from collections import Counter

import pytest
import volunteer
from app_runner import words_of
from costs_farm import DAY, HOUR, add_work, computer
from farm_files import START, Sheet, iso
from pytest import approx
from volunteer import APPS, statistics

import crunchbench
from crunchbench.app.messages import EXAMPLE, Params
from crunchbench.app.work import projects as projects_page
from crunchbench.app.work import status as status_page

BRP7, O3AS, GENEFER, *_ = APPS


def near(value, within=0.01):
    return approx(value, rel=within)


@pytest.fixture(scope="module")
def seven(tmp_path_factory):
    """Five weeks at 20 hours a day for seven projects, and the tasks of the last 28 whole days."""
    folder = tmp_path_factory.mktemp("volunteer")
    tasks = volunteer.tasks_of(35.5, hours=20)
    db = crunchbench.Database(folder / "seven.duckdb")
    db.import_files(volunteer.write(folder / "boinc", tasks))
    db.note({"watts": 200, "idle_watts": 60}, since=iso(START - DAY))
    db.costs(price=0.5)
    return db, [task for task in tasks if 7 <= (task[0] - START) / DAY < 35]


@pytest.mark.slow
def test_each_project_s_hours_credit_and_cost(seven):
    db, tasks = seven
    hours, credit, on_card = Counter(), Counter(), {app.title for app in APPS if app.on_card}
    for _, app, elapsed in tasks:
        hours[app.title] += elapsed / HOUR / 28
        credit[app.title] += app.credit / 28
    rows = json.loads(db.projects(tz="UTC").render("json"))["rows"]
    assert [list(row.items())[:5] for row in rows] == [
        [
            ("host", "den"),
            ("project", title),
            ("hours_per_day", approx(daily)),
            ("credit_per_day", near(credit[title], 0.05)),
            ("cost_per_day", near(daily * 0.2 * 0.5) if title in on_card else None),
        ]
        for title, daily in hours.most_common()
    ]


@pytest.mark.slow
def test_it_agrees_with_costs(seven):
    projects, [host] = seven[0].projects(tz="UTC"), seven[0].costs(tz="UTC").hosts
    assert host.idle_cost_per_day == projects.idle_cost_per_day == near(4 * 0.06 * 0.5, 0.05)
    busy = sum(row.cost_per_day or 0 for row in projects)
    assert busy + projects.idle_cost_per_day == approx(host.cost_per_day)
    assert sum(row.credit_per_day for row in projects) == approx(host.credit_per_day)
    assert sum(row.hours_per_day for row in projects) == approx(host.hours_per_day)
    assert sum(day.hours for day in projects.days) == approx(28 * host.hours_per_day)


@pytest.mark.slow
def test_an_app_has_the_client_s_credit_only_if_it_ran_alone(seven):
    db, _ = seven
    cards = {row.app: row.credit_per_day for row in db.costs(tz="UTC")}
    apps = {row.app: row.credit_per_day for row in db.projects(tz="UTC").apps}
    assert cards[GENEFER.name] == near(DAY / 95 * 100, 0.02) and apps[GENEFER.name]
    assert {figures[app.name] for figures in (cards, apps) for app in (BRP7, O3AS)} == {None}
    [one_app], [project] = db.projects(app="BRP7"), db.projects(project="einstein")
    assert one_app.credit_per_day is None and project.credit_per_day
    assert one_app.hours_per_day < 0.7 * project.hours_per_day


@pytest.mark.slow
def test_every_format_and_the_chart(seven, run, tmp_path):
    options = "projects", "--db", str(seven[0].path)
    words = run(*options, "--chart", "days.svg").words
    assert "task hours" in words and "tasks a day" not in words
    chart = (tmp_path / "days.svg").read_text()
    assert all(app.title in words and app.title in chart for app in APPS)
    assert len(run(*options, "--format", "csv").stdout.splitlines()) == 8
    assert len(seven[0].projects().to_frame()) == 7


def credit_file(write, by_day):
    total, days = 5e6, {}
    for day, credit in by_day.items():
        days[START + day * DAY] = (total := total + credit), credit
    return write("statistics_einstein.phys.uwm.edu.xml", statistics(BRP7.url, days))


@pytest.mark.parametrize(("on_the_site", "a_task"), [({}, 3333), ({"credit": ""}, 1000)])
def test_the_site_s_credit_comes_first(db, write, on_the_site, a_task):
    computer(**on_the_site).into(db)
    db.import_files(credit_file(write, dict.fromkeys(range(14), 72_000)), host="pc")
    costs, [row] = db.costs(tz="UTC"), db.projects(tz="UTC")
    figures = costs[0].credit_per_day, costs.hosts[0].credit_per_day, row.credit_per_day
    assert figures == (near(72 * a_task),) * 3


def test_credit_for_tasks_that_are_not_on_record_is_not_put_on_the_rest(db, write):
    computer(credit="", hours=6).into(db)
    db.import_files(credit_file(write, dict.fromkeys(range(14), 72_000)), host="pc")
    costs = db.costs(tz="UTC")
    assert (costs[0].credit_per_day, costs.hosts[0].credit_per_day) == (None, near(72_000))


def test_credit_with_no_tasks_on_record_has_unknown_hours(db, write):
    computer(project="PrimeGrid", days=(0, 4)).into(db)
    db.import_files(credit_file(write, dict.fromkeys(range(4), 500)), host="pc")
    _, row = db.projects(tz="UTC")
    assert (row.project, row.hours_per_day, row.credit_per_day) == ("Einstein@Home", None, 500)


def test_the_trend_and_days_before_the_client_s_record(db, write):
    add_work(
        computer(credit="", days=(0, 14)), "pc", "RTX 3080", credit="", days=(14, 22), hours=12
    ).into(db)
    by_day = {day: 72_000 if day < 14 else 36_000 for day in range(6, 22)}
    db.import_files(credit_file(write, by_day), host="pc")
    result = db.projects(tz="UTC")
    assert result[0].credit_per_day == near((13 * 72_000 + 7 * 36_000) / 20)
    assert [day.credit for day in result.days[4:8]] == [None, None, 72_000, 72_000]
    assert "50 % less task time and 50 % less credit" in result.headline
    assert "14 of 20 days" in " ".join(result.notes)


def test_a_first_day_has_run_times_and_no_daily_figures(db):
    assert db.projects().rows() == []
    result = computer(days=(0, 1), hours=5).into(db).projects(tz="UTC")
    [row], [app] = result, result.apps
    assert (row.hours_per_day, row.credit_per_day, row.cost_per_day) == (None, None, None)
    assert (app.elapsed_s, row.hours) == (near(1200), near(5, 0.1))
    assert "Einstein@Home" in result.headline and "so far" in result.headline


def test_other_people_s_hosts_count_only_when_named(db):
    theirs = computer("theirs", days=(0, 3)).into(crunchbench.Database("theirs.duckdb"))
    theirs.export("shared.csv", share=True)
    computer(days=(0, 3)).into(db).import_files("shared.csv")
    [other] = {host.host for host in db.hosts()} - {"pc"}
    assert [row.host for row in db.projects()] == ["pc"]
    assert [row.host for row in db.projects(host=other)] == [other]


@pytest.mark.parametrize("has_load", [True, False])
def test_idle_power_counts_while_it_was_measured(db, write, has_load):
    """Each day has 12 hours of tasks, 2 of a game, 6 of idling and 4 switched off."""
    computer(hours=12, days=(0, 5)).into(db)
    lines = ["timestamp, name, pci.bus_id, power.draw [W]" + ", utilization.gpu [%]" * has_load]
    for second in range(120, 5 * DAY, 120):
        hour = (second - 1) % DAY / HOUR
        watts, load = (200, 98) if hour < 12 else (260, 90) if hour < 14 else (30, 0)
        when = iso(START + second)[:19].replace("-", "/").replace("T", " ")
        if hour < 20:
            line = f"{when}.000, RTX 3080, 00000000:01:00.0, {watts}.00 W"
            lines.append(line + f", {load} %" * has_load)
    db.import_files(write("smi.csv", "\n".join(lines)), host="pc", tz="UTC")
    [host] = db.costs(tz="UTC").hosts
    assert (host.idle_kwh_per_day, host.idle_energy_source) == (near(6 * 0.03), "measured")
    assert host.kwh_per_day == near(12 * 0.2 + 6 * 0.03, 0.02)


def test_the_wall_s_cost_is_whole_though_the_cpu_s_project_has_none(db):
    cpu = {"apps": [("mcm1", 7200, 80)], "slots": 4, "project": "WCG", "days": (0, 3)}
    add_work(computer(days=(0, 3)), "pc", "cpu", **cpu).into(db)
    db.note({"wall_watts": 250}, since=iso(START - DAY))
    [host] = db.costs(price=0.5, tz="UTC").hosts
    result = db.projects(tz="UTC")
    assert [row.cost_per_day for row in result] == [None, approx(host.cost_per_day)]
    assert "at least" not in result.headline


def test_the_overview_has_run_times_on_a_first_day(db):
    computer("<b>pc", days=(0, 1), hours=5).into(db)
    html = projects_page.in_brief(Params(db.path, ""))
    assert "<b>" not in html
    assert re.search(r"Run times so far .* BRP7 Einstein@Home .* 0:(19:5|20:0)\d", words_of(html))


def test_the_overview_gives_every_failing_card_s_reason_and_count(db):
    """They failed until over a day before the farm's last task."""
    sheet = Sheet(gpu="GTX 660", outcome="success")
    for host in "abcdef":
        sheet.now = START
        sheet.add(200, 3600, host=host).add(12, 3600, host=host, outcome="error")
    sheet.add(1, 26 * 3600, host="g").into(db)
    html = status_page.status(Params(db.path, EXAMPLE))
    assert len(re.findall(r"12 of 1\d tasks failed", words_of(html))) == 6
    assert len(re.findall(r'/tasks\?host=\w&amp;outcome=error&amp;since=[^"]+">12<', html)) == 6
