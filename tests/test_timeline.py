from datetime import datetime

import numpy as np
import pytest
import timeline_calibration
from farm_files import EINSTEIN_LOG, Sheet, job_log
from timeline_calibration import find_steps


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("correlation", timeline_calibration.CORRELATIONS)
def test_calibration(correlation):
    found, invented = timeline_calibration.measure(correlation, 60)
    assert found >= 0.9 and invented <= 0.05


def test_a_bare_job_log_gives_the_moment_and_the_size(db, write, run):
    text, starts = job_log((200, 1000, 2), (100, 1100, 2), (200, 1000, 2))
    db.import_files(write(EINSTEIN_LOG, text))
    changes = run("timeline", "--format", "json").json["changes"]
    assert [each["speedup"] for each in changes] == pytest.approx([1 / 1.1, 1.1], abs=0.01)
    assert [datetime.fromisoformat(each["at"]).timestamp() for each in changes] == pytest.approx(
        starts[1:], abs=2500
    )
    assert changes[0]["at"].endswith("Z") and "Nothing on record" in changes[0]["notes"][0]
    (finding,) = db.explain().findings
    assert (finding.code, finding.severity) == (
        "slowdown",
        "info",
    ) and "recovered" in finding.message


def test_a_new_series_or_concurrency_is_named_and_is_not_the_card_slowing(db, write):
    db.import_files(
        write(
            EINSTEIN_LOG,
            job_log((90, 1000, 1, "PM0001"), (90, 1300, 1, "PM0002"), (90, 2080, 2, "PM0002"))[0],
        )
    )
    series, concurrency = db.timeline().changes
    assert (series.coincided, concurrency.coincided) == (["series"], ["concurrency"])
    assert concurrency.speedup == pytest.approx(1.25, abs=0.02)
    (finding,) = db.explain().findings
    assert finding.severity == "info" and "the work, not the card" in finding.message


def test_a_shift_in_the_mix_of_series_is_named(db):
    sheet = Sheet()
    for long in (1, 4):
        for _ in range(40):
            sheet.add(5 - long, 1000, series="a").add(long, 1100, series="b")
    assert [step.coincided for step in sheet.into(db).timeline().changes] == [["series"]]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("column", "old", "new", "moved"),
    [
        ("driver", "470.1", "560.8", "driver"),
        ("version", "1.39", "1.52", "app version"),
        ("pcie", "3x16", "1x1", "PCIe link"),
        ("gpu", "GTX 1080", "GTX 960", "card"),
        ("mean_clock_mhz", 1800, 1500, "clock speed"),
        ("throttled", 0, 0.9, "throttling"),
        ("labels", '{"fan":"loud"}', '{"fan":"quiet"}', "fan"),
    ],
)
def test_a_slowdown_says_what_moved(db, column, old, new, moved):
    (finding,) = (
        Sheet()
        .add(50, 1000, **{column: old})
        .add(50, 1200, **{column: new})
        .into(db)
        .explain()
        .findings
    )
    assert (finding.code, finding.severity) == ("slowdown", "warning")
    assert f"What moved: {moved}. What did not: concurrency." in finding.message


def test_two_cards_side_by_side_are_two_steady_lines(db):
    sheet = Sheet()
    for turn in range(40):
        sheet.add(1 + turn // 20 * 4, 500, gpu="RTX 3080").add(2, 1500, gpu="GTX 1660")
    result = sheet.into(db).timeline()
    assert (len(result.tracks), result.changes) == (2, [])


def test_a_long_tail_is_one_step_and_not_a_flood():
    rng = np.random.default_rng(1)
    times = (
        1000
        * rng.normal(1, 0.02, 1700)
        * np.where((np.arange(1700) >= 850) & (rng.random(1700) < 0.25), 2, 1)
    )
    assert find_steps(times) == [pytest.approx(850, abs=60)]


def test_a_step_is_found_under_series_that_take_turns(db):
    sheet = Sheet()
    for number in range(600):
        series, seconds = sheet.chance.choice([("short", 800), ("long", 1300)])
        sheet.add(1, seconds * (1.1 if number >= 300 else 1), noise=0.025, series=series)
    (step,) = sheet.into(db).timeline().changes
    assert abs(step.tasks_before - 300) <= 10 and step.speedup == pytest.approx(1 / 1.1, abs=0.01)


def test_a_link_that_drops_and_returns_is_one_cards_history(db):
    sheet = (
        Sheet(gpu="GTX 960")
        .add(80, 1000, pcie="3x16")
        .add(80, 1300, pcie="3x1")
        .add(80, 1000, pcie="3x16")
    )
    found = sheet.into(db).timeline()
    assert [step.coincided for step in found.changes] == [["pcie"], ["pcie"]]
    assert [event for _, event in found.tracks[0].events] == ["PCIe 3 x1", "PCIe 3 x16"]


@pytest.mark.slow
def test_a_lasting_loss_is_not_crowded_out_by_later_dips(db):
    sheet = Sheet().add(100, 1000)
    for seconds in [1500, 1650] * 4 + [1500]:
        sheet.add(100, seconds)
    worst = sheet.into(db).explain().findings[0]
    assert (
        worst.severity == "warning"
        and "on 2026-01-02" in worst.message
        and "recovered" not in worst.message
    )


def test_tasks_without_a_date_make_no_step(db):
    assert not Sheet().add(30, 1300, finished_at="").add(30, 1000).into(db).timeline().changes
