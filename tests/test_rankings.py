"""`compare --by gpu` and `--by host`: on which tasks cards are ranked, and what is said of it."""

import pytest
from farm_files import START, Sheet

import crunchbench


def figures(result):
    return [(rank.gpu, rank.version, round(rank.tasks_per_day)) for rank in result.ranking]


def said(result):
    return " ".join(str(result).split())


def farm(*runs):
    """Each run is a host, its card, a version, tasks and seconds, and then any other facts."""
    sheet = Sheet()
    for host, gpu, version, tasks, seconds, *facts in runs:
        sheet.add(tasks, seconds, 0.002, host=host, gpu=gpu, version=version, **dict(*facts))
    return sheet


def test_the_example_is_led_by_the_card_that_gained_from_the_new_version(example):
    result = example.compare("gpu")
    best, second = result.ranking[:2]
    assert [(best.gpu, best.version), (second.gpu, second.version)] == [
        ("GTX 660", "1.57"),
        ("GTX 580", "1.57"),
    ]
    assert said(result).startswith("On BRP6 1.57, the GTX 660 does most")
    assert "faster or slower: GTX 750 Ti and Intel HD 4000." in said(result)
    # The card that never ran 1.57 meets the leader on the version that both have run.
    (older,) = [each for each in result if each.candidate.label == "GTX 750 Ti"]
    assert (older.baseline.label, older.setup["version"]) == ("GTX 660", "1.52")


def test_one_card_on_a_beta_is_ranked_on_the_version_that_the_other_has(db):
    runs = ("a", "GTX 1060", "1.10", 20, 1200), ("a", "GTX 1060", "1.20", 20, 400)
    farm(*runs, ("b", "GTX 1070", "1.10", 20, 864)).into(db)
    assert figures(db.compare("gpu")) == [("GTX 1070", "1.10", 100), ("GTX 1060", "1.10", 72)]


@pytest.mark.parametrize(
    ("before", "today", "a_day"),
    [
        ({"concurrency": 2}, {"concurrency": 1}, 72),
        ({"power_limit_w": 320}, {"power_limit_w": 220}, 72),
        ({"labels": '{"clock":"high"}'}, {"labels": '{"clock":"low"}'}, 72),
    ],
)
def test_a_card_is_ranked_at_todays_settings_and_not_its_usual_ones(db, before, today, a_day):
    runs = ("a", "GTX 1080", "1.10", 200, 800, before), ("a", "GTX 1080", "1.10", 12, 1200, today)
    farm(*runs, ("b", "GTX 1070", "1.10", 20, 864)).into(db)
    assert figures(db.compare("gpu")) == [("GTX 1070", "1.10", 100), ("GTX 1080", "1.10", a_day)]
    (hosts,) = db.compare("host", baseline="b")
    assert hosts.speedup == pytest.approx(0.72, abs=0.01)


def test_settings_that_changed_since_the_shared_version_are_named(db):
    runs = (
        ("a", "GTX 1080", "1.10", 20, 800),
        ("a", "GTX 1080", "1.20", 20, 800, {"concurrency": 2}),
    )
    result = farm(*runs, ("b", "GTX 1070", "1.10", 20, 864)).into(db).compare("gpu")
    assert [rank.at_todays_settings for rank in result.ranking] == [False, True]
    assert "earlier settings than today's" in said(result)


def test_invalid_results_are_no_work_in_a_ranking_or_a_summary(db):
    sheet = farm(("b", "GTX 1070", "1.10", 30, 1080, {"validation": "valid", "credit": 1000}))
    card = {"host": "a", "gpu": "GTX 1080", "version": "1.10"}
    for _ in range(20):
        sheet.add(2, 864, 0, **card, validation="valid", credit=1000)
        sheet.add(1, 864, 0, **card, validation="invalid", credit=0)
    result = sheet.add(15, 864, 0, **card, validation="pending").into(db).compare("gpu")
    assert figures(result) == [("GTX 1070", "1.10", 80), ("GTX 1080", "1.10", 67)]
    assert result.ranking[1].invalid == 20
    # The 60 settled tasks took 0.6 days, and were granted 40,000.
    assert db.summary(host="a")[0].credit_per_day == pytest.approx(40_000 / 0.6)


def test_a_card_that_fails_every_task_is_last_until_it_goes_back(db):
    runs = [(host, gpu, "1.10", 20, 864) for host, gpu in zip("abc", "XYZ", strict=True)]
    runs += [("a", "X", "1.20", 20, 720), ("b", "Y", "1.20", 20, 800)]
    sheet = farm(*runs, ("c", "Z", "1.20", 20, 9, {"outcome": "error"}))
    result = sheet.into(db).compare("gpu")
    assert figures(result) == [("X", "1.20", 120), ("Y", "1.20", 108), ("Z", "1.20", 0)]
    assert "Every task failed on the Z." in said(result)
    sheet.add(20, 864, 0.002, host="c", gpu="Z", version="1.10").into(db)
    assert figures(db.compare("gpu"))[2] == ("Z", "1.10", 100)


def test_a_host_that_only_fails_has_a_vote_for_its_model(db):
    runs = ("a", "X", "1.10", 20, 864), ("b", "X", "1.10", 20, 9, {"outcome": "error"})
    result = farm(*runs, ("c", "Y", "1.10", 30, 1080)).into(db).compare("gpu")
    assert figures(result) == [("Y", "1.10", 80), ("X", "1.10", 50)]
    assert result[0].speedup == pytest.approx(50 / 80, abs=0.01)


@pytest.mark.slow
def test_shared_cards_stand_among_the_users_own_and_are_marked(db):
    theirs = farm(("x", "RTX 4090", "1.10", 90, 216), ("y", "GTX 1070", "1.10", 90, 1350))
    theirs.into(crunchbench.Database("theirs.duckdb")).export("shared.csv", share=True)
    farm(("a", "GTX 1070", "1.10", 20, 864), ("b", "GTX 1080", "1.10", 30, 720)).into(db)
    db.import_files("shared.csv")
    result = db.compare("gpu")
    assert [(rank.gpu, rank.shared, rank.own_hosts) for rank in result.ranking] == [
        ("RTX 4090", True, 0),
        ("GTX 1080", False, 1),
        ("GTX 1070", True, 1),
    ]
    assert "the RTX 4090 (shared) does most" in said(result) and "yours, shared" in said(result)
    assert result.ranking[2].own_tasks_per_day == pytest.approx(100, abs=0.5)
    assert {each.baseline.label for each in result} == {"GTX 1080"}


def test_like_cards_that_run_side_by_side_at_two_limits_both_count(db):
    sheet = Sheet(gpu="X", version="1.10").add(30, 800, 0, power_limit_w=300, gpu_index=0)
    sheet.now = START
    sheet.add(20, 1200, 0, power_limit_w=150, gpu_index=1)
    (rank,) = sheet.into(db).compare("gpu").ranking
    assert (rank.n, rank.power_limit_w) == (50, None)


def test_very_many_levels_are_cut_short_and_counted(db, monkeypatch):
    monkeypatch.setattr("crunchbench.analysis.compare.comparisons._MAX_PAIRS_OF_A_HOST", 5)
    monkeypatch.setattr("crunchbench.analysis.compare.comparisons._MAX_PAIRS_OF_MACHINES", 2)
    sheet = Sheet()
    for number in range(10, 40):
        sheet.add(3, 1000, version=f"1.{number}")
    for host in "abcd":
        sheet.add(2, 1000, host=host, version="1.39")
    result = sheet.into(db).compare()
    assert [each.candidate.label for each in result] == ["1.35", "1.36", "1.37", "1.38", "1.39"]
    assert len(result.notes) == 1 and "too many comparisons: 72 tasks" in result.notes[0]
    assert len(of_hosts := db.compare("host")) == 2 and "too many" in of_hosts.notes[-1]


def test_the_last_tasks_of_a_job_log_do_not_displace_the_setup_that_was_watched(db):
    sheet = Sheet(gpu="X").add(100, 2000).add(30, 864, version="1.20", driver="560.81")
    rows = sheet.add(12, 864).into(db).summary()
    assert [row.label for row in rows if row.latest] == ["1.20"]


def test_a_strangers_card_on_the_common_version_does_not_hide_the_users_own(db, write):
    farm(("a", "GTX 1070", "1.20", 20, 864)).into(db)
    rows = "ann,BRP6,GTX 1070,1.10,1,30,1200,40\nbob,BRP6,GTX 1060,1.10,1,30,1728,40\n"
    db.import_files(write("rows.csv", "User,App,GPU,Version,Concurrency,n,Mean,SD\n" + rows))
    assert figures(db.compare("gpu")) == [("GTX 1070", "1.20", 100), ("GTX 1060", "1.10", 50)]


def test_a_shared_card_meets_the_users_own_on_the_series_that_both_ran(db):
    theirs = farm(("x", "RTX 4090", "1.10", 60, 250, {"series": "M22"}))
    theirs.into(crunchbench.Database("theirs.duckdb")).export("shared.csv", share=True)
    farm(("a", "RTX 3060", "1.10", 90, 1000, {"series": "M22"})).into(db)
    db.import_files("shared.csv")
    (result,) = db.compare("gpu")
    assert result.verdict == "faster" and result.speedup == pytest.approx(4, rel=0.01)


def test_failures_of_another_version_than_the_rankings_are_said_to_be_of_that(db):
    runs = [(host, gpu, "1.10", 20, 864) for host, gpu in zip("ab", "XY", strict=True)]
    sheet = farm(*runs, ("c", "Z", "1.20", 20, 9, {"outcome": "error"}))
    assert "Every task with 1.20 failed on the Z." in said(sheet.into(db).compare("gpu"))


def test_cards_that_cannot_be_judged_for_one_reason_share_one_note_that_counts_them_all(db):
    sheet = Sheet(concurrency=None)
    for number in range(10):
        sheet.add(
            6, 1000 + 100 * number, host=f"pc{number}", gpu=f"GTX 9{number}0", finished_at=None
        )
    text = said(sheet.into(db).compare("gpu"))
    assert text.count("Can't tell for") == 1
    assert (
        "Can't tell for the GTX 920, GTX 930, GTX 940, GTX 950, GTX 960 and 3 more: "
        "it is unknown how many tasks ran at a time."
    ) in text
