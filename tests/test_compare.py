import random

import pytest
from farm_files import DAY, EINSTEIN_LOG, START, Sheet, iso, job_log, log_line, state_file


def only(result):
    (comparison,) = result
    return comparison


def test_the_json_has_the_fixed_keys(db, run):
    Sheet(gpu="GeForce GTX 660").add(40, 1000, version="1.39").add(40, 800, version="1.52").into(db)
    (answer,) = run("compare", "--format", "json").json["comparisons"]
    assert {
        "setup",
        "baseline",
        "candidate",
        "speedup",
        "low",
        "high",
        "verdict",
        "notes",
    } <= answer.keys()
    assert {"label", "n", "elapsed_s", "cpu_s", "tasks_per_day", "failed"} <= answer[
        "baseline"
    ].keys()
    assert answer["low"] < 1.25 < answer["high"] and answer["setup"]["gpu"] == "GTX 660"
    assert answer["speedup"] == pytest.approx(
        answer["candidate"]["tasks_per_day"] / answer["baseline"]["tasks_per_day"]
    )


def test_each_version_meets_the_one_before_it_and_gets_its_own_verdict(db):
    sheet = (
        Sheet()
        .add(60, 1000, version="1.09")
        .add(60, 1100, version="1.10")
        .add(60, 1100, version="2.00")
    )
    sheet.add(1, 900, version="10.00").into(db)
    found = [(each.baseline.label, each.candidate.label, each.verdict) for each in db.compare()]
    assert found == [
        ("1.09", "1.10", "slower"),
        ("1.10", "2.00", "same"),
        ("2.00", "10.00", "unsure"),
    ]
    last = db.compare()[-1]
    assert (
        last.speedup > 1.1
        and (last.low, last.high) == (None, None)
        and "more tasks" in last.headline
    )
    assert {each.baseline.label for each in db.compare(baseline="1.10")} == {"1.10"}


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("factor", "old", "new", "named"),
    [
        ("concurrency", 1, 2, "concurrency"),
        ("driver", "470.1", "560.8", "driver"),
        ("gpu", "GTX 660", "GTX 960", "card"),
    ],
)
def test_two_things_changed_together_until_tasks_separate_them(db, factor, old, new, named):
    sheet = (
        Sheet()
        .add(60, 1000, version="1.39", **{factor: old})
        .add(30, 700, version="1.52", **{factor: new})
    )
    answer = only(sheet.into(db).compare())
    assert (
        answer.verdict == "confounded"
        and f"app version and {named} changed together" in answer.headline
    )
    answer = only(sheet.add(60, 1000, version="1.52", **{factor: old}).into(db).compare())
    assert answer.verdict == "same" and answer.candidate.n == 60


def test_an_unknown_is_a_caveat_and_never_a_difference(db):
    sheet = Sheet().add(30, 1000, version="1.39", concurrency=None, finished_at=None)
    answer = only(
        sheet.add(30, 800, version="1.52", gpu="GTX 660", driver="352.21", concurrency=3)
        .into(db)
        .compare()
    )
    assert answer.verdict == "faster" and answer.speedup == pytest.approx(1.25, abs=0.02)
    assert "card, PCIe link, concurrency and driver" in " ".join(answer.notes)


def test_an_unknown_mixture_of_cards_is_not_set_against_one_of_them(db):
    sheet = Sheet()
    for version, cards in (("1.39", (None, None)), ("1.52", ("RTX 3080", "GTX 1660"))):
        for _ in range(30):
            sheet.add(1, 500, version=version, gpu=cards[0]).add(
                1, 1500, version=version, gpu=cards[1]
            )
    assert only(sheet.into(db).compare()).verdict in ("same", "unsure")


def test_cpu_and_gpu_tasks_never_mix(db):
    Sheet().add(20, 9000, version="1.39", plan_class="sse2").add(
        20, 800, version="1.52", plan_class="cuda55"
    ).into(db)
    assert not db.compare().comparisons


def test_a_shift_in_the_mix_of_series_is_not_a_speedup(db):
    sheet = Sheet()
    for version, short in (("1.39", 1), ("1.52", 4)):
        for _ in range(20):
            sheet.add(short, 500, version=version, series="a").add(
                5 - short, 1000, version=version, series="b"
            )
    answer = only(sheet.into(db).compare())
    assert (
        answer.verdict == "same"
        and answer.candidate.elapsed.mean < 0.7 * answer.baseline.elapsed.mean
    )


SIZES = [("bundle", 2, 1), ("flops_estimate", 2e14, 1e14)]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("column", "old", "new"), SIZES)
def test_a_new_size_that_the_credit_bears_out_is_allowed_for(db, column, old, new):
    sheet = Sheet().add(30, 1000, version="1.39", credit=2000, **{column: old})
    sheet.add(30, 400, version="1.52", credit=1000, **{column: new})
    answer = only(sheet.into(db).compare())
    assert (answer.verdict, answer.speedup) == ("faster", pytest.approx(1.25, abs=0.02))
    assert "holds 50 % less work" in answer.headline


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("column", "old", "new"), SIZES)
def test_a_new_size_that_nothing_bears_out_is_confounded(db, column, old, new):
    sheet = Sheet().add(30, 1000, version="1.39", **{column: old})
    answer = only(sheet.add(30, 500, version="1.52", **{column: new}).into(db).compare())
    assert (answer.verdict, answer.confounded_with) == ("confounded", ["work"])


def test_a_revised_operation_count_is_no_change_in_the_work(db):
    sheet = Sheet(credit=1000).add(30, 1000, version="1.39", flops_estimate=2e14)
    answer = only(sheet.add(30, 800, version="1.52", flops_estimate=1e14).into(db).compare())
    assert (answer.verdict, answer.speedup) == ("faster", pytest.approx(1.25, abs=0.02))


def test_another_series_is_confounded_and_credit_is_the_guide(db):
    sheet = Sheet().add(30, 1000, version="1.39", credit=2000, series="a")
    answer = only(sheet.add(30, 500, version="1.52", credit=1000, series="b").into(db).compare())
    assert (answer.verdict, answer.confounded_with) == ("confounded", ["work"])
    assert answer.candidate.credit_per_day == pytest.approx(
        answer.baseline.credit_per_day, rel=0.02
    )
    assert "Credit a day is the next best guide:" in " ".join(answer.notes)


def test_enough_series_a_side_give_a_verdict_over_series(db):
    sheet = Sheet()
    for number, size in enumerate([1, 1.05, 0.95, 1.02, 0.97] * 2):
        sheet.add(
            20,
            size * (1000 if number < 5 else 700),
            version=f"1.{39 + 13 * (number // 5)}",
            series=f"s{number}",
        )
    answer = only(sheet.into(db).compare())
    assert answer.verdict == "faster" and answer.high / answer.low > 1.08


def test_failures_stay_out_of_the_timing_and_in_the_headline(db):
    sheet = (
        Sheet()
        .add(30, 1000, version="1.39")
        .add(4, 20, version="1.52", outcome="error", concurrency=None)
    )
    sheet.add(2, 300, version="1.52", validation="invalid").add(
        1, 9, version="1.52", outcome="aborted"
    )
    new = (answer := only(sheet.add(30, 800, version="1.52").into(db).compare())).candidate
    assert (new.n, new.failed, new.invalid, new.aborted) == (
        30,
        4,
        2,
        1,
    ) and new.elapsed_s == pytest.approx(800, rel=0.02)
    assert "6 of its 36 tasks failed or were invalid" in answer.headline


def test_a_version_that_only_fails_does_not_vanish(db):
    answer = only(
        Sheet()
        .add(9, 1000, version="1.39")
        .add(5, 9, version="1.52", outcome="error")
        .into(db)
        .compare()
    )
    assert (answer.speedup, answer.verdict, answer.candidate.failed) == (None, "unsure", 5)


def test_a_job_log_alone_shows_that_two_at_a_time_is_a_gain(db, write, run):
    text, starts = job_log((60, 1000, 1), (60, 1600, 2))
    db.import_files(write(EINSTEIN_LOG, text))
    for answer in (only(db.compare(split=iso(starts[1]))), only(db.compare("concurrency"))):
        assert answer.verdict == "faster" and answer.speedup == pytest.approx(1.25, abs=0.02)
        assert answer.elapsed_change.ratio == pytest.approx(
            1.6, abs=0.03
        ) and "per host" in " ".join(answer.notes)
    assert "running 2 at a time instead of 1" in run("compare", "--split", iso(starts[1])).words
    assert "--split DATE" in (said := run("compare").words) and "crunchbench note" in said


def test_counting_the_cards_part_way_through_a_log_is_not_a_slowdown(db, write, tmp_path):
    write(EINSTEIN_LOG, job_log((400, 4000, 4), start=START - 200_000)[0])
    write(
        "client_state.xml",
        state_file(cards="<coproc_cuda><count>2</count><name>GTX 660</name></coproc_cuda>"),
    )
    db.import_files(tmp_path)
    assert only(db.compare(split=iso(START))).verdict == "same"
    assert not db.compare("concurrency").comparisons and not db.timeline().changes


def test_a_computer_that_sleeps_at_night_has_one_concurrency(db, write):
    lines = [line.split(" ", 1) for line in job_log((600, 5000, 2))[0].splitlines(keepends=True)]
    nights = "".join(
        f"{int(at) + (int(at) - START) // (DAY / 2) * DAY / 2:.0f} {rest}" for at, rest in lines
    )
    db.import_files(write(EINSTEIN_LOG, nights))
    assert not db.compare("concurrency").comparisons


@pytest.mark.slow
def test_filters(db):
    sheet = Sheet()
    for host, gpu in (("a", "GTX 750"), ("b", "GTX 750 Ti")):
        sheet.add(9, 1000, version="1.39", host=host, gpu=gpu).add(
            9, 800, version="1.52", host=host, gpu=gpu
        )
    sheet.into(db)
    assert only(db.compare(host="B")).setup["gpu"] == "GTX 750 Ti"
    assert only(db.compare(gpu="geforce gtx750")).setup["host"] == "a"
    assert (
        len(db.compare(gpu="750", app="einsteinbinary_BRP6", project="einstein.phys.uwm.edu")) == 2
    )
    assert only(db.compare(since=sheet.rows[18]["finished_at"])).setup["host"] == "b"
    assert "No finished task fits" in db.compare(host="x' OR '1'='1").notes[0]
    assert only(db.compare("host")).verdict in ("same", "unsure")


def test_summary(db, run):
    Sheet(concurrency=2).add(1, 100, 0, credit=50).add(1, 200, 0, credit=50).add(
        1, 600, 0, credit=50
    ).into(db)
    (row,) = run("summary", "--format", "json").json["setups"]
    assert row["elapsed"] == {
        "n": 3,
        "min": 100,
        "mean": 300,
        "median": 200,
        "max": 600,
        "sd": pytest.approx(264.575, 1e-4),
    }
    assert (row["tasks_per_day"], row["credit_per_day"], row["cpu_s"]) == (576, 28_800, None)


def test_a_version_that_takes_more_cores_is_not_simply_faster(db):
    sheet = Sheet(concurrency=None, finished_at=None, resource="cpu").add(
        9, 4000, version="1.05", cpu_s=3990
    )
    answer = only(
        sheet.add(9, 1100, version="2.00", plan_class="mt", cpu_s=4200).into(db).compare()
    )
    assert (answer.verdict, answer.confounded_with) == ("confounded", ["number of threads"])


def test_an_app_with_only_queued_tasks_is_no_obstacle(db):
    sheet = (
        Sheet()
        .add(9, 1000, version="1.39")
        .add(9, 800, version="1.52")
        .add(1, 1, app="other", outcome="unfinished")
    )
    assert only(sheet.into(db).compare()).verdict == "faster" and len(db.summary().setups) == 2


def test_the_first_tasks_of_a_new_version_are_not_slowed_by_the_end_of_the_log(db, write):
    text, starts = job_log((60, 17_000, 3), (3, 13_600, 3), noise=0.01)
    db.import_files(write(EINSTEIN_LOG, text))
    assert only(db.compare(split=iso(starts[1]))).speedup == pytest.approx(1.25, abs=0.03)


def test_two_apps_taking_turns_on_a_card_are_no_change_of_setting(db, write):
    chance, lines, free_at = random.Random(1), [], [START, START + 400]
    for number in range(900):
        slot = free_at.index(min(free_at))
        name, seconds = (
            ("PM0001_1", 1000)
            if chance.random() < (0.8 if number < 450 else 0.5)
            else ("PA0001_1", 1500)
        )
        free_at[slot] += (elapsed := round(seconds * chance.gauss(1, 0.015)))
        lines.append(log_line(free_at[slot], f"{name}_{number}_0", elapsed))
    db.import_files(write(EINSTEIN_LOG, "".join(sorted(lines))))
    assert [each.verdict for each in db.compare(split=iso(START + 250_000))] == ["same", "same"]
    assert not db.compare("concurrency").comparisons and not db.timeline().changes


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("fact", [{}, {"labels": '{"power":"120W"}'}, {"driver": "560.8"}])
def test_an_earlier_change_inside_the_baseline_is_not_credited_to_the_version(db, fact):
    sheet = Sheet().add(200, 1000, version="1.39").add(60, 800, version="1.39", **fact)
    answer = only(sheet.add(60, 800, version="1.52", **fact).into(db).compare())
    assert (answer.verdict, answer.baseline.n) == ("same", 60)


def test_like_cards_that_run_unalike_are_weighted_to_one_mix(db):
    sheet = Sheet(gpu="GTX 1080")
    for version, fast in (("1.39", 1), ("1.52", 6)):
        for _ in range(30):
            sheet.add(fast, 1000, version=version, gpu_index=0).add(
                1, 1400, version=version, gpu_index=1
            )
    assert only(sheet.into(db).compare()).verdict == "same"


def test_a_forgotten_note_of_concurrency_does_not_make_a_slowdown(db, write):
    text, starts = job_log((60, 1000, 1), (60, 1600, 2))
    db.import_files(write(EINSTEIN_LOG, text))
    db.note({"concurrency": 1, "version": "1.0 (cuda32)"}, since="2025-01-01")
    db.note({"version": "1.1"}, since=iso(starts[1]))
    answer = only(db.compare())
    assert (answer.verdict, answer.candidate.label) == (
        "confounded",
        "1.10",
    ) and "out of date" in " ".join(answer.notes)


@pytest.mark.slow
def test_a_sheet_that_repeats_or_samples_a_job_log_invents_no_concurrency(db, write):
    text, starts = job_log((100, 1000, 2), (100, 1000, 2))
    words = [line.split() for line in text.splitlines()]
    rows = "".join(f"{each[0]},{each[10]}\n" for each in words[:100:5] + words[100:])
    db.import_files(write("typed.csv", "finished,elapsed\n" + rows))
    assert only(db.compare(split=iso(starts[1]))).verdict == "same"
    assert db.import_files(write(EINSTEIN_LOG, text)).total_tasks == 200
    assert only(db.compare(split=iso(starts[1]))).verdict == "same"


def test_unlike_cards_never_share_a_card(db):
    sheet = Sheet(concurrency=None).add(20, 1000, gpu="GTX 1070")
    sheet.now = START
    ranking = sheet.add(20, 1000, gpu="GTX 1060").into(db).compare("gpu").ranking
    assert [rank.tasks_per_day for rank in ranking] == pytest.approx([86.4] * 2, rel=0.02)


def test_a_resend_or_two_is_no_shared_series(db):
    sheet = (
        Sheet().add(80, 1000, version="1.39", series="a").add(2, 950, version="1.52", series="a")
    )
    assert (
        only(sheet.add(80, 700, version="1.52", series="b").into(db).compare()).verdict
        == "confounded"
    )


def test_failures_stay_with_the_concurrency_that_they_had(db):
    Sheet().add(20, 1000).add(9, 5, concurrency=3, outcome="error").into(db)
    answer = only(db.compare("concurrency"))
    assert (answer.baseline.failed, answer.candidate.label, answer.candidate.failed) == (
        0,
        "3 at a time",
        9,
    )


def test_other_spellings_and_partial_facts_are_no_difference(db):
    sheet = Sheet(pcie_gen=3).add(
        20, 1000, version="1.39", driver="550.54", labels='{"power":"180 w"}'
    )
    sheet.add(20, 800, version="1.52", driver="550.54.14", pcie_width=16, labels='{"power":"180W"}')
    assert only(sheet.into(db).compare()).verdict == "faster"


def test_rounded_times_do_not_make_a_verdict_certain(db):
    answer = only(
        Sheet()
        .add(2, 14_400, 0, version="1.39")
        .add(2, 14_100, 0, version="1.52")
        .into(db)
        .compare()
    )
    assert answer.verdict == "unsure" and answer.low < 1 < answer.high


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("old", "new"), [("old", "new"), ("1.52", "beta"), ("1.52", "1.57-rc1"), ("stock", "mine")]
)
def test_versions_named_in_words_are_in_their_order_without_dates(db, old, new):
    Sheet(finished_at="").add(9, 800, version=new).add(9, 1000, version=old).into(db)
    answer = only(db.compare())
    assert (answer.baseline.label, answer.verdict) == (old, "faster")


def test_a_host_with_unlike_cards_enters_with_its_busiest(db):
    sheet = Sheet(host="shed").add(60, 1000, gpu="GTX 750 Ti").add(9, 9000, gpu="Intel HD 4000")
    answer = only(sheet.add(30, 2000, host="loft", gpu="GTX 650").into(db).compare("host"))
    assert (answer.baseline.label, answer.speedup) == ("shed", pytest.approx(0.5, abs=0.01))


def test_slow_tasks_that_keep_a_core_busy_may_be_the_cpus(db):
    sheet = Sheet().add(20, 9000, version="1.39", cpu_s=8950)
    sheet.add(20, 900, version="1.52 (cuda55)", gpu="GTX 1080", cpu_s=90)
    assert only(sheet.into(db).compare()).confounded_with == ["kind of device"]


def test_a_split_is_labelled_in_the_zone_that_it_was_given_in(db):
    answer = only(Sheet().add(200, 1000).into(db).compare(split="2026-01-02", tz="Asia/Tokyo"))
    assert answer.baseline.label == "before 2026-01-02"


def test_one_task_that_hung_does_not_make_a_verdict(db):
    sheet = (
        Sheet()
        .add(40, 1000, version="1.39")
        .add(1, 500_000, version="1.39")
        .add(40, 1000, version="1.52")
    )
    answer = only(sheet.into(db).compare())
    assert answer.verdict == "unsure" and any("One task took" in note for note in answer.notes)
