"""Failures count: their hours bring no work. Where they can't be seen, the answer says so."""

import random

import pytest
from farm_files import EINSTEIN_LOG, START, Sheet, iso, log_line
from test_compare import only


def quicker_but_failing(failure_s, **failure):
    """The new version is 12 % quicker, and loses every third task."""
    sheet = Sheet(outcome="success", validation="valid", credit=1000, energy_wh=50)
    sheet.add(60, 5000, version="1.39")
    for _ in range(30):
        sheet.add(2, 5000 / 1.12, version="1.52").add(1, failure_s, version="1.52", **failure)
    return sheet


@pytest.mark.parametrize(
    "failure", [{"outcome": "error", "validation": "", "credit": 0}, {"validation": "invalid"}]
)
def test_tasks_that_die_late_turn_a_yes_into_a_no(db, failure):
    answer = only(quicker_but_failing(5000 / 1.12, **failure).into(db).compare())
    assert (answer.verdict, answer.speedup) == ("slower", pytest.approx(1.12 * 2 / 3, abs=0.01))
    assert answer.speed_change.ratio == pytest.approx(1.12, abs=0.01)
    assert answer.headline.startswith("No:") and "If no task were lost" in answer.headline

    old, new = answer.baseline, answer.candidate
    assert new.credit_per_day / old.credit_per_day == pytest.approx(answer.speedup, abs=0.01)
    assert new.tasks_per_kwh / old.tasks_per_kwh == pytest.approx(2 / 3, abs=0.01)
    assert db.summary().setups[1].tasks_per_day == pytest.approx(new.tasks_per_day, rel=0.01)


def test_a_quick_failure_costs_next_to_nothing_and_is_still_reported(db):
    answer = only(quicker_but_failing(5, outcome="error", validation="").into(db).compare())
    assert (answer.verdict, answer.speedup) == ("faster", pytest.approx(1.12, abs=0.01))
    assert "But 30 of its 90 tasks failed" in answer.headline


def test_a_job_log_with_holes_gives_no_yes_and_no_count_of_failures(db, write, run):
    chance, lines, now = random.Random(1), [], START
    for number in range(73):
        if number == 34:
            changed_at = now
        now += round(elapsed := chance.gauss(1, 0.02) * (5000 if number < 34 else 5000 / 1.12))
        if number < 34 or number % 3 != 2:
            lines.append(log_line(now, f"PM0007_016D1_{number}_1", elapsed))
    db.import_files(write(EINSTEIN_LOG, "".join(lines)))

    answer = only(db.compare(split=iso(changed_at)))
    assert (answer.verdict, answer.confounded_with) == ("confounded", ["unseen failures"])
    assert not answer.candidate.failures_seen and answer.low < 1.12 * 2 / 3
    said = run("compare", "--split", iso(changed_at)).words
    assert "Failed not seen not seen" in said and "Failures are unknown" in said
    assert "Successes fell" in said and "from 34 to 26 tasks" in said
    assert "not seen" in run("summary").words


def test_failures_are_cut_at_an_earlier_step_as_successes_are(db):
    sheet = Sheet(outcome="success")
    for _ in range(20):
        sheet.add(49, 1300, version="1.39").add(1, 5, version="1.39", outcome="error")
    sheet.add(60, 1000, version="1.39")
    for _ in range(10):
        sheet.add(6, 800, version="1.52").add(1, 5, version="1.52", outcome="error")
    answer = only(sheet.into(db).compare())
    old = answer.baseline
    assert (old.n, old.failed, old.left_out) == (60, 0, 1000)
    assert "10 of its 70 tasks failed" in answer.headline


def test_a_few_more_failures_by_chance_are_no_warning(db):
    sheet = Sheet(outcome="success")
    for version, tasks, failures in (("1.39", 789, 9), ("1.52", 1019, 12)):
        for number in range(tasks):
            fails = number % (tasks // failures) == 40
            sheet.add(1, 1000, version=version, outcome="error" if fails else "success")
    answer = only(sheet.into(db).compare())
    assert (answer.baseline.failed, answer.candidate.failed) == (9, 12)
    assert "failed" not in answer.headline
