"""The developer's answers on simulated projects: the table, its chart, `explain` and the report."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from app_runner import App, eventually, words_of
from explain_calibration import DRIVER, SCENARIOS, disturbed, search, trial
from simulated_project import Design, Failure, simulate

import crunchbench
from crunchbench.analysis.render.findings.rises import rise
from crunchbench.data.example import write_farm

pytestmark = pytest.mark.slow

QUIET = Design(20_000, 200)
BAD_DRIVER = replace(QUIET, failures=(Failure(DRIVER, 0.3),))


@pytest.fixture(scope="module")
def quiet():
    return simulate(QUIET).tasks


@pytest.fixture(scope="module")
def bad_driver():
    return simulate(BAD_DRIVER).tasks


def failing(tasks, where, rate):
    fails = where & (np.random.default_rng(0).random(len(tasks)) < rate)
    return tasks.assign(outcome=tasks.outcome.mask(fails, "error"))


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_true_group_is_named_and_no_other(name):
    assert trial(name, 400, seed=1000)["exact"]


def test_a_few_busy_hosts_that_break_on_the_beta_are_hosts_and_no_group(quiet):
    on_beta = quiet.version == "1.10"
    busiest = quiet[on_beta & (quiet.driver == "472.12")].host.value_counts().index[:3]
    tasks = failing(quiet, on_beta & quiet.host.isin(busiest), 1)
    rises, broken = search(pd.concat([tasks, *[tasks[tasks.host.isin(busiest)]] * 20]))
    assert not rises
    assert {each.host for each in broken.hosts} == set(map(str, busiest))


def test_a_group_that_always_failed_is_no_rise(quiet):
    assert not search(failing(quiet, quiet.driver == "472.12", 0.3))[0]


def test_a_rise_everywhere_does_not_hide_a_worse_group(bad_driver):
    rises, _ = search(failing(bad_driver, bad_driver.version == "1.10", 0.06))
    assert sorted(list(each.group.items()) for each in rises) == [[], [("driver", "472.12")]]
    assert any(rise(each).message.startswith("On the other hosts too") for each in rises)


def test_a_rise_with_no_new_version_is_dated(quiet):
    since = pd.Timestamp("2026-04-20")
    where = (quiet.driver == "572.60") & (quiet.finished_at > since)
    (found,), _ = search(failing(quiet, where, 0.4).assign(version="1.00"))
    assert found.group == {"driver": "572.60"}
    assert abs(found.since - since.timestamp()) < 3 * 86_400


@pytest.mark.parametrize("is_fixed", [True, False])
def test_the_next_version_either_ends_the_rise_or_is_part_of_it(quiet, is_fixed):
    is_next = (quiet.version == "1.10") & (quiet.finished_at > "2026-04-20")
    tasks = quiet.assign(version=quiet.version.mask(is_next, "1.20"))
    bad = ["1.10"] if is_fixed else ["1.10", "1.20"]
    (found,), _ = search(failing(tasks, (tasks.driver == "472.12") & tasks.version.isin(bad), 0.4))
    assert (found.group, found.versions, found.has_passed) == (DRIVER, bad, is_fixed)


def test_hosts_that_came_with_the_beta_count(bad_driver):
    tasks = bad_driver[(bad_driver.driver != "472.12") | (bad_driver.version == "1.10")]
    (found,), _ = search(tasks)
    assert found.group == DRIVER and not found.before.tasks


def test_undated_tasks_are_compared_by_version(bad_driver):
    (found,), _ = search(bad_driver.assign(finished_at=bad_driver.finished_at.shift(10**6)))
    assert found.group == DRIVER


def test_pending_results_do_not_inflate_the_latest_invalid_rate(quiet):
    waits = (quiet.version == "1.10") & (quiet.validation == "valid") & (quiet.index % 20 > 0)
    assert not search(quiet.assign(validation=quiet.validation.mask(waits, "pending")))[0]


def test_in_a_sheet_of_120_hosts_the_driver_is_said_once_and_first(tmp_path):
    project = simulate(replace(BAD_DRIVER, results=6_000, hosts=120, opt_in=1, error_rate=0))
    tasks = disturbed(project, 0).drop(columns="workunit")
    tasks = tasks[
        (tasks.outcome == "success") | (tasks.version == "1.10") & (tasks.driver == "472.12")
    ]
    tasks.assign(host="pc" + tasks.host.astype(str), app="sieve").to_csv(
        tmp_path / "all.csv", index=False
    )
    db = crunchbench.Database(tmp_path / "db.duckdb")
    db.import_files(tmp_path / "all.csv")
    first, *others = db.explain()
    assert first.group == DRIVER and first.message.startswith("Driver 472.12 accounts for")
    assert not {"app-error", "failing", "device-failures"} & {each.code for each in others}
    text = db.compare(pool="driver").render("text")
    assert text.startswith("More failures") and "failed or were invalid" not in text


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "db").mkdir(0o700)
    db = crunchbench.Database(folder / "db" / "test.duckdb")
    design = replace(BAD_DRIVER, results=15_000, hosts=250, opt_in=0.7, stderr=True)
    db.import_files(simulate(design).write(folder / "tables"), project="sim")
    return db


def test_a_servers_tables_give_one_finding_with_the_commonest_error(server):
    (found,) = server.explain()
    assert (found.code, found.group) == ("failures-rose", DRIVER)
    assert "CL_OUT_OF_RESOURCES" in found.message and "exit code 193" in found.message


@pytest.mark.parametrize("format", ["text", "bbcode", "markdown"])
def test_many_groups_are_one_sentence_and_one_short_table(server, format):
    result = server.compare(pool=["gpu", "driver", "os"])
    text = result.render(format)
    assert len(result) > 50 and len(text.splitlines()) < 60
    assert text.count("More failures") == text.count("Invalid") == 1
    assert f"shows {len(result) - 20} more groups" in text


def test_the_chart_has_the_tables_order_and_rates(server):
    result = server.compare(pool="driver")
    work, errors, _ = result.chart().axes
    assert work.get_yticklabels()[0].get_text() == f"driver 472.12 ({result[0].pool.hosts})"
    pool = result[0].pool
    assert list(errors.lines[0].get_xdata()) == [pool.error_rate_before, pool.error_rate_after]


@pytest.mark.parametrize("command", ["summary", "timeline", "status", "costs", "projects", "hosts"])
def test_other_questions_get_a_short_answer(server, command):
    text = " ".join(getattr(server, command)().render("text").split())
    assert len(text) < 2_500 and "crunchbench import" not in text
    assert "250 hosts" in text


def test_a_summary_counts_every_task_and_one_host_can_be_named(server):
    ((failed,),) = server.rows("SELECT count(*) FROM tasks WHERE outcome = 'error'")[1]
    assert sum(row.failed for row in server.summary()) == failed
    assert {row.setup["host"] for row in server.summary(host="sim computer 7")} == {
        "sim computer 7"
    }


def test_the_report_opens_with_the_finding_the_table_and_the_chart(server, tmp_path):
    server.report(file := tmp_path / "report.html")
    html = file.read_text(encoding="utf-8")
    assert html.index("Driver 472.12 accounts") < html.index("<table") < html.index("<img")
    assert html.count("<img") == 1 and len(html) < 300_000


def test_the_apps_overview_opens_with_the_same(server):
    with App(server.path.parents[1], "--no-record") as app:
        overview = eventually(lambda: app.http.get(f"{app.root}/part/verdicts").text)
        hosts = words_of(eventually(lambda: app.http.get(f"{app.root}/part/hosts").text))
    assert overview.index("Driver 472.12 accounts") < overview.index("<table")
    assert "comparison.png?pool=driver" in overview
    assert "These are 20 of 250" in hosts


def test_the_users_own_computer_is_still_examined(server, tmp_path):
    db = crunchbench.Database(shutil.copy(server.path, tmp_path))
    write_farm(tmp_path / "farm")
    db.import_files(tmp_path / "farm" / "study")
    first, *own = db.explain()
    assert first.group == DRIVER and own
    assert {each.host for finding in own for each in finding.subjects} == {"study"}
    assert {step.setup["host"] for step in db.timeline()} == {"study"}


def test_another_platforms_later_number_is_no_fix(quiet):
    on_linux = quiet.version.replace({"1.00": "1.01", "1.10": "1.11"})
    tasks = quiet.assign(version=quiet.version.mask(quiet.os == "Linux", on_linux))
    (found,), _ = search(failing(tasks, tasks.version == "1.10", 0.3))
    assert (found.baseline, found.versions, found.has_passed) == ("1.00", ["1.10"], False)
