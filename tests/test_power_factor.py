"""The power limit as a factor, and both sides of its trade."""

from datetime import UTC, datetime

import pytest
from farm_files import EINSTEIN_LOG, START, Sheet, iso, job_log, state_file

import crunchbench

CARD = "<coproc_cuda><count>1</count><name>NVIDIA GeForce RTX 3080</name></coproc_cuda>"


def at_limits(*spells, **always):
    """Each spell is its tasks, their seconds, a limit that the card also draws, and other facts."""
    sheet = Sheet(gpu="RTX 3080", version="1.10", **always)
    for tasks, seconds, limit, *facts in spells:
        sheet.add(tasks, seconds, 0.005, power_limit_w=limit, **dict(*facts))
        for row in sheet.rows[-tasks:]:
            row["energy_wh"] = limit and row["elapsed_s"] * limit / 3600
    return sheet


@pytest.fixture
def logged(db, write, tmp_path):
    """A job log, and nvidia-smi's log beside it: 320 W, and then 220 W and 6 % less work."""
    text, starts = job_log((80, 1000, 1), (80, 1000 / 0.94, 1), noise=0.005)
    lines = ["timestamp, name, pci.bus_id, power.draw [W], power.limit [W], utilization.gpu [%]"]
    for at in range(int(START), int(starts[1] + 86_000), 60):
        watts = 320 if at < starts[1] else 220
        when = f"{datetime.fromtimestamp(at, UTC):%Y/%m/%d %H:%M:%S}.000"
        lines.append(
            f"{when}, NVIDIA GeForce RTX 3080, 00000000:01:00.0, {watts - 1}.50 W, {watts}.00 W, 98 %"
        )
    write(EINSTEIN_LOG, text)
    write("client_state.xml", state_file(cards=CARD))
    write("smi.csv", "\n".join(lines) + "\n")
    db.import_files(tmp_path, tz="UTC", host="pc")
    return db


@pytest.mark.slow
def test_limits_in_a_sensor_log_need_no_notes(logged):
    (each,) = logged.compare("power")
    assert (each.baseline.label, each.candidate.label, each.verdict) == ("320W", "220W", "slower")
    assert "6 % less work a day" in each.headline and "It does 37 % more per kWh." in each.headline
    assert each.energy_change.low < 0.94 * 319.5 / 219.5 < each.energy_change.high

    summary = logged.summary()
    (today,) = [row for row in summary if row.latest]
    assert today.setup["power_limit_w"] == 220
    assert today.tasks_per_kwh == pytest.approx(0.94 * 3600 / 219.5, rel=0.01)
    assert "last ran with power 220W" in " ".join(summary.notes)

    (step,) = logged.timeline().changes
    assert step.coincided == ["power"] and "power limit went from 320W to 220W" in step.notes[0]


@pytest.mark.slow
def test_a_limit_that_changed_with_the_version_is_named_until_tasks_separate_them(db):
    sheet = at_limits((40, 1000, 320), (40, 1100, 220, {"version": "1.20"}))
    (each,) = sheet.into(db).compare()
    assert each.confounded_with == ["power"] and "version and power limit changed" in each.headline
    (each,) = sheet.add(40, 1000, 0.005, version="1.20", power_limit_w=320).into(db).compare()
    assert (each.verdict, each.candidate.n) == ("same", 40)


NEW = {"version": "1.20"}


@pytest.mark.slow(after=2)
@pytest.mark.parametrize(
    ("spells", "sizes"),
    [
        ([(60, 1000, None), (57, 800, None, NEW), (3, 800, 320, NEW)], (60, 60)),
        # Watching began late, and the limit was lowered after the version came.
        ([(57, 1000, None), (3, 1000, 320), (30, 800, 320, NEW), (30, 900, 220, NEW)], (60, 30)),
        ([(20, 1000, 320), (40, 1000, None), (50, 800, None, NEW), (10, 800, 320, NEW)], (60, 60)),
    ],
)
def test_a_limit_that_is_known_for_some_tasks_spoils_no_verdict(db, spells, sizes):
    (each,) = at_limits(*spells).into(db).compare()
    assert (each.verdict, each.speedup) == ("faster", pytest.approx(1.25, abs=0.01))
    assert (each.baseline.n, each.candidate.n) == sizes


def test_a_limit_that_is_known_for_a_few_tasks_neither_parts_nor_labels_the_rest(db):
    (row,) = at_limits((200, 1000, None), (9, 1000, 320)).into(db).summary()
    assert (row.n, row.setup["power_limit_w"], row.watts) == (209, None, pytest.approx(320))
    assert len(db.timeline().tracks) == 1 and not db.timeline().changes
    assert "known: 320W" in db.compare("power").notes[0]


def test_only_tasks_that_were_seen_at_a_limit_judge_it(db):
    result = at_limits((50, 1000, None), (20, 1000, 320), (20, 1100, 220)).into(db).compare("power")
    assert result[0].baseline.n == 20 and "power limit is unknown: 50 tasks" in result.notes[0]


def test_notes_name_limits_as_they_did(db):
    sheet = Sheet().add(40, 1000, 0.005)
    changed = sheet.now
    sheet.add(40, 1000 / 0.94, 0.005).into(db)
    db.note({"power": "320W"}, since="2025-01-01")
    db.note({"power": "220 w"}, since=iso(changed + 1))
    (each,) = db.compare("power", baseline="320")
    assert "37 % more per kWh" in each.headline and "from noted watts" in " ".join(each.notes)
    assert db.summary()[0].setup["labels"] == {"power": "320W"}


def test_a_forgotten_note_hides_no_limit_that_was_seen(db):
    at_limits((20, 1000, 320), (60, 1100, 220)).into(db).note({"power": "320W"}, since="2025-01-01")
    (each,) = db.compare("power")
    assert (each.baseline.label, each.baseline.n, each.candidate.label) == ("320W", 20, "220W")


def test_watts_that_were_noted_are_no_confounder(db):
    sheet = Sheet().add(30, 1000, version="1.10", labels='{"watts":"200W"}')
    (each,) = sheet.add(30, 800, version="1.20", labels='{"watts":"250W"}').into(db).compare()
    assert each.verdict == "faster" and "about the same per kWh" in each.headline


def test_a_limit_alone_is_no_energy(db):
    sheet = Sheet().add(20, 1000, power_limit_w=320).add(20, 1100, power_limit_w=220)
    (each,) = sheet.into(db).compare("power")
    assert "kWh" not in each.headline and "Energy is unknown" in " ".join(each.notes)


def test_a_shift_in_the_mix_of_series_is_no_gain_per_kwh(db):
    spells = [
        (tasks, seconds, 200, {"version": version, "series": series})
        for version, short in (("1.10", 1), ("1.20", 4))
        for _ in range(15)
        for tasks, seconds, series in ((short, 500, "a"), (5 - short, 1000, "b"))
    ]
    (each,) = at_limits(*spells).into(db).compare()
    assert each.energy_change.ratio == pytest.approx(1, abs=0.01)


def test_three_limits_make_a_curve(db):
    spells = (30, 1000, 320), (30, 1064, 220), (30, 1800, 150), (9, 5, 100, {"outcome": "error"})
    result = at_limits(*spells).into(db).compare("power")
    assert "most work a day at 320W, and most per kWh at 220W" in " ".join(str(result).split())
    work, per_kwh = result.chart().axes
    assert list(work.lines[0].get_xdata()) == [150, 220, 320]
    assert list(per_kwh.lines[0].get_ydata()) == pytest.approx([13.3, 15.4, 11.25], rel=0.01)
    assert "9 failed" in [text.get_text() for text in work.texts]


@pytest.mark.slow
def test_limits_survive_a_shared_file_and_are_pooled(db):
    sheet = at_limits((20, 1000, 320), (20, 1064, 220), host="seen")
    for seconds, limit in ((1000, "320W"), (1064, "220W")):
        sheet.add(20, seconds, 0.005, host="noted", labels=f'{{"power":"{limit}"}}')
    sheet.into(db).export("shared.csv", share=True)
    (pool := crunchbench.Database("pool.duckdb")).import_files("shared.csv")
    (each,) = pool.compare("power", pool="gpu")
    assert each.pool.hosts == 2 and each.energy_change.ratio == pytest.approx(1.367, abs=0.01)


def test_energy_that_was_measured_is_not_blended_with_a_note(db):
    sheet = Sheet().add(40, 1000, 0).add(10, 1000, 0, energy_wh=190 / 3.6)
    sheet.into(db).note({"power": "220W"}, since="2025-01-01")
    assert [row.watts for row in db.summary()] == [pytest.approx(190)]


def test_a_draw_that_stepped_with_no_limit_on_record_gives_todays_figure_too(db):
    sheet = at_limits((60, 1000, 320), (30, 1064, 220), (30, 1064, 212))
    for row in sheet.rows:
        del row["power_limit_w"]
    summary = sheet.into(db).summary()
    assert summary[0].new_draw.tasks_per_kwh == pytest.approx(3600 / 1.064 / 216, rel=0.01)
    assert "has drawn 216 W since" in summary.notes[-1]


def test_a_slowdown_that_came_with_a_lower_limit_is_put_down_to_it(db):
    sheet = Sheet(gpu="RTX 3080").add(80, 1000, power_limit_w=320).add(80, 1200, power_limit_w=180)
    (finding,) = [each for each in sheet.into(db).explain() if each.code == "slowdown"]
    assert "compare --by power" in finding.advice
