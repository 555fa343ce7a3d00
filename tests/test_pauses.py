"""Estimated concurrency, where overlaps alone would mislead."""

import pytest
from farm_files import (
    DAY,
    EINSTEIN_LOG,
    START,
    Sheet,
    iso,
    job_log,
    log_line,
    part_time_log,
    paused_log,
)
from hosts.machine import DAYS, Device, Task, run_device
from hosts.simulation import seeded
from hosts.work import EINSTEIN
from test_compare import only

import crunchbench


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("before", "after", "verdict", "speedup"),
    [
        ((30_000, 8, 24), (30_000, 8, 10), "same", 1),
        ((17_600, 3, 5), (14_080, 3, 5), "faster", 1.25),
        ((3600, 1, 6), (5760, 2, 6), "faster", 1.25),
        ((14_000, 1, 6), (22_400, 2, 6), "confounded", 1.25),
    ],
)
def test_a_computer_that_is_off_most_of_the_day(db, write, before, after, verdict, speedup):
    db.import_files(write(EINSTEIN_LOG, part_time_log(before, after)))
    answer = only(db.compare(split=iso(START + 60 * DAY)))
    assert (answer.verdict, answer.speedup) == (verdict, pytest.approx(speedup, abs=0.03))


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("after", "speedup"), [((14_400, 2), 1), ((19_440, 3), 1 / 0.9), ((11_520, 2), 1.25)]
)
def test_a_computer_that_pauses_while_it_is_in_use(db, write, after, speedup):
    db.import_files(write(EINSTEIN_LOG, paused_log((14_400, 2), after)))
    answer = only(db.compare(split=iso(START + 30 * DAY)))
    assert answer.speedup == pytest.approx(speedup, abs=0.015)
    assert (answer.baseline.concurrency, answer.candidate.concurrency) == (2, after[1])


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("share", [False, True])
def test_an_export_of_a_part_time_computer_gives_its_owners_verdict(db, write, share):
    db.import_files(write(EINSTEIN_LOG, part_time_log((3600, 1, 12), (5760, 2, 12))))
    db.export("out.csv", share=share)
    (other := crunchbench.Database("other.duckdb")).import_files("out.csv")
    assert only(other.compare(split=iso(START + 60 * DAY))).speedup == pytest.approx(1.25, abs=0.02)


def test_the_tasks_across_a_double_change_do_not_separate_it(db, write):
    text, starts = job_log((200, 1000, 1), (200, 1600, 2))
    db.import_files(write(EINSTEIN_LOG, text))
    db.note({"version": "1.39"}, until=iso(starts[1] - 1500))
    db.note({"version": "1.52"}, since=iso(starts[1] - 1500))
    assert only(db.compare()).confounded_with == ["concurrency"]


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("hours_off", "tasks"), [(0, 100), (1, 150)])
def test_a_sheet_of_the_logs_own_tasks_is_no_second_slot(db, write, hours_off, tasks):
    text, starts = job_log((50, 17_600, 1), (50, 17_600, 1))
    lines = [line.split() for line in text.splitlines()[50:]]
    rows = [
        f"BRP6,{iso(int(words[0]) + hours_off * 3600)[:16]},{round(float(words[10]) / 60)}"
        for words in lines
    ]
    report = db.import_files(
        write(EINSTEIN_LOG, text), write("a.csv", "\n".join(["App,Finished,Minutes", *rows]))
    )
    assert report.total_tasks == tasks and any("twice" in each for each in report.advice) == bool(
        hours_off
    )
    assert only(db.compare(split=iso(starts[1]))).speedup == pytest.approx(1, abs=0.015)


def test_tasks_are_not_sorted_into_settings_by_their_own_length(db):
    sheet = Sheet(concurrency=None)
    for number in range(400):
        sheet.now = (
            START
            + 1900 * number
            - (seconds := sheet.chance.choice([3600, 4140, 5040]) / (1, 1.2)[number >= 200])
        )
        sheet.add(1, seconds, version=("1.39", "1.52")[number >= 200])
    answer = only(sheet.into(db).compare())
    assert answer.verdict == "faster" and answer.low < 1.2 < answer.high
    assert not db.compare("concurrency").comparisons


def test_a_sheet_that_goes_on_where_the_log_ends_keeps_its_times(db, write):
    text, starts = job_log((60, 1000, 1), (80, 1600, 2))
    lines = text.splitlines(keepends=True)
    rows = [f"BRP6,{iso(int(words[0]))},{words[10]}" for words in map(str.split, lines[60:])]
    db.import_files(
        write(EINSTEIN_LOG, "".join(lines[:60])),
        write("a.csv", "\n".join(["App,Finished,Elapsed", *rows])),
    )
    assert only(db.compare(split=iso(starts[1]))).speedup == pytest.approx(1.25, abs=0.02)


@pytest.mark.parametrize("block", [24, 4])
def test_a_trial_by_hand_with_idle_spells_between_its_tasks(db, write, block):
    lines = []
    for number in range(48):
        at_a_time, seconds = (2, 1600) if number // block % 2 else (1, 1000)
        for _ in range(at_a_time):
            lines.append(
                log_line(
                    START + 5000 * number, f"PM0007_016D1_{len(lines)}_1", seconds + len(lines) % 7
                )
            )
    db.import_files(write(EINSTEIN_LOG, "".join(lines)))
    answer = only(db.compare("concurrency"))
    assert (answer.verdict, answer.speedup) == ("faster", pytest.approx(1.25, abs=0.02))


def test_the_tasks_view_shows_the_concurrency_that_verdicts_use(db, write, query):
    db.import_files(write(EINSTEIN_LOG, paused_log((14_400, 2), (19_440, 3))))
    answer = only(db.compare("concurrency"))
    in_the_view = query(
        "SELECT concurrency, count(*) AS n FROM tasks WHERE left_out IS NULL GROUP BY 1 ORDER BY 1"
    )
    assert [row["concurrency"] for row in in_the_view] == [2, 3]
    for row, side in zip(in_the_view, (answer.baseline, answer.candidate), strict=True):
        assert (side.concurrency, side.n) == (row["concurrency"], pytest.approx(row["n"], abs=5))


def test_droughts_are_no_setting(db, tmp_path):
    rng = seeded("droughts")
    device = Device(
        lambda now: Task(EINSTEIN, "PM0007_016D1_{}_1", 3000 * rng.normal(1, 0.02), 1e13),
        slots=(2, 3),
        droughts=[(3 * DAY, 6 * DAY), (9 * DAY, 11 * DAY)],
        trickle_s=5000,
    )
    tasks = run_device(device, [1.0] * (DAYS * 24 + 1), rng)
    lines = [
        log_line(START + task.finished, task.name.format(number), task.elapsed)
        for number, task in enumerate(tasks)
    ]
    (tmp_path / EINSTEIN_LOG).write_text("".join(lines))
    db.import_files(tmp_path / EINSTEIN_LOG)
    answer = only(db.compare("concurrency"))
    assert (answer.baseline.label, answer.candidate.label) == ("2 at a time", "3 at a time")
    assert ["supply"] in [step.coincided for step in db.timeline().changes]
