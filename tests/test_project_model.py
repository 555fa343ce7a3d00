"""A whole project's pooled comparison, on simulated projects."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from project_calibration import GROWS, NO_GAIN, SCENARIOS, answers, disturbed, measure
from simulated_project import Design, Failure, simulate

import crunchbench
from crunchbench.analysis.cohorts.selection import Selection
from crunchbench.analysis.stats.losses import rate_rose

pytestmark = pytest.mark.slow


def tasks_of(design):
    return disturbed(simulate(design), design, 0)


def test_verdicts_are_right_and_intervals_cover():
    total = Counter()
    for name in SCENARIOS:
        total.update(measure(name, 2, first_seed=100))
    assert total["wrong"] <= 0.01 * total["groups"]
    assert total["covered"] >= 0.92 * total["intervals"]
    assert total["settled"] > 0.3 * total["groups"]
    assert not total["alarms"]


@pytest.mark.parametrize(
    "name",
    [
        "12 hosts, no gain: all columns",
        "12 hosts, no gain: sheet",
        "40 unreplicated: few columns",
        "40 unreplicated: sheet",
    ],
)
def test_from_files_work_that_grows_is_no_slowdown(name):
    total = measure(name, 1, first_seed=100)
    assert total["intervals"] == total["groups"] > 2 and not total["wrong"]
    assert abs(total["error"] / total["intervals"]) < 0.04


def test_work_in_no_known_order_is_told_from_the_version_only_by_wingmen():
    for replicas, verdicts in (1, {"confounded"}), (2, {"faster"}):
        tasks = tasks_of(replace(GROWS, replicas=replicas, noise=0.15, work_spread=0.05))
        unknown = tasks.sent_at.where(tasks.host < 0)
        (found,) = answers(tasks.assign(sent_at=unknown, finished_at=unknown, os="Linux"), ("os",))
        assert found.verdict in verdicts
        assert replicas == 1 or found.low < 1.15 < found.high


def test_a_platforms_own_version_number_is_no_change():
    tasks = tasks_of(GROWS)
    on_linux = tasks.version.map({"1.00": "1.01", "1.10": "1.11"})
    found = answers(tasks.assign(version=tasks.version.mask(tasks.os == "Linux", on_linux)))
    pairs = {(each.baseline.label, each.candidate.label) for each in found}
    assert pairs == {("1.00", "1.10"), ("1.01", "1.11")}


def test_a_column_that_counts_each_hosts_tasks_makes_no_project(db, write):
    rows = "".join(
        f"pc{host},{number},{1 + (number > 30)}.00,{(100 if number > 30 else 120) + number % 3}\n"
        for host in range(4)
        for number in range(1, 61)
    )
    db.import_files(write("runs.csv", f"Host,WU,Version,Run time\n{rows}"))
    assert [(each.pool, each.verdict) for each in db.compare()] == [(None, "faster")] * 4


def test_with_no_controls_growing_work_gives_no_verdict():
    design = replace(NO_GAIN, replicas=1, opt_in=1, opt_in_days=0)
    found = answers(tasks_of(design))
    assert {(each.verdict, *each.confounded_with) for each in found} == {("confounded", "work")}


def test_hosts_outside_the_filter_are_still_controls():
    tasks = tasks_of(GROWS)
    host = str(tasks[tasks.version == "1.10"].host.mode()[0])
    (found,) = answers(tasks, selection=Selection(hosts=[host]))
    assert (found.pool.hosts, found.verdict) == (1, "faster")
    assert found.low < 1.15 < found.high


def test_a_slowdown_on_one_driver_is_not_taken_for_new_cards():
    tasks = tasks_of(replace(GROWS, hosts=400))
    tasks.loc[(tasks.version == "1.10") & (tasks.driver == "536.23"), "elapsed_s"] *= 1.15 / 0.7
    worst, *others = answers(tasks, ("driver",))
    assert (worst.pool.group, worst.verdict) == ("536.23", "slower")
    assert worst.low < 0.7 < worst.high
    assert {each.verdict for each in others} == {"faster"}


def test_hosts_that_only_ever_failed_on_the_beta_come_first():
    tasks = tasks_of(GROWS)
    new = tasks[tasks.version == "1.10"].head(30).assign(gpu="Radeon RX 580", resource="amd")
    new = new.assign(host=1000 + np.arange(30) % 3, outcome="error", validation=None)
    worst = answers(pd.concat([tasks, new]))[0]
    assert (worst.verdict, worst.speedup) == ("slower", None)
    assert (worst.pool.hosts, worst.pool.failing_hosts, worst.pool.error_rate_after) == (3, 3, 1)


def test_one_broken_host_among_many_is_no_rise_in_failures():
    totals, failed = np.full((20, 2), 200.0), np.full((20, 2), 4.0)
    failed[0, 1] = 190
    assert not rate_rose(failed, totals)
    failed[1, 1] = 190
    assert rate_rose(failed, totals)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    failures = (Failure({"driver": "472.12"}, 0.3),)
    design = Design(12_000, 120, growth=0.12, fast_first=True, opt_in=0.7, failures=failures)
    db = crunchbench.Database(folder / "db.duckdb")
    db.import_files(simulate(design).write(folder / "tables"), project="sim")
    return db


def test_from_files_a_failing_driver_comes_first_and_is_no_gain(imported):
    worst, *others = imported.compare(pool="driver")
    assert (worst.pool.group, worst.verdict, worst.pool.failures_rose) == ("472.12", "unsure", True)
    assert worst.pool.error_rate_before < 0.05 < 0.25 < worst.pool.error_rate_after
    assert worst.headline.startswith("More failures: with driver 472.12")
    for each in others:
        assert each.verdict == "faster" and each.low < 1.15 < each.high
        assert each.paired_workunits > 100


def test_from_files_several_keys_and_a_bare_compare(imported):
    both = imported.compare(pool=["vendor", "os"])
    assert {each.pool.group for each in both} == {
        f"{make}, {system}" for make in ("AMD", "NVIDIA") for system in ("Linux", "Windows")
    }
    assert imported.compare().to_dict() == imported.compare(pool="family").to_dict()
    assert "known: 1.00" in imported.compare(version="1.00").notes[0]


@pytest.mark.parametrize("results", [12, 40, 400])
@pytest.mark.parametrize("dated", [True, False])
def test_a_tiny_project_with_exact_times_gets_no_wrong_verdict(results, dated):
    design = Design(results, 4, seed=results, noise=0, growth=0.12, opt_in=0.7, opt_in_days=1)
    tasks = simulate(design).tasks
    if not dated:
        tasks["finished_at"] = pd.NaT
    for each in answers(tasks.assign(sent_at=tasks.finished_at), ("os",)):
        assert each.verdict in ("faster", "unsure", "confounded")
        assert each.verdict != "faster" or each.low < 1.15 < each.high
