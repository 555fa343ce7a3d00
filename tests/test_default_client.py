"""`import` and a bare `compare`, on the folder of a simulated client with default settings."""

import pytest
from default_client import App, Client, Release
from farm_files import DAY, EINSTEIN_LOG, START, iso, job_log
from test_compare import only


def updated(*speeds, **app):
    """A new version every 20 days."""
    later = [
        Release(f"1.{57 + number}", 20 * (number + 1), speed) for number, speed in enumerate(speeds)
    ]
    return Client([App(releases=[Release("1.52"), *later], **app)], days=20 * len(speeds) + 20)


@pytest.mark.slow
@pytest.mark.parametrize("log_days", [None, 3])
@pytest.mark.parametrize(("speed", "verdict"), [(1.1, "faster"), (0.9, "slower"), (1, "same")])
def test_the_newest_version_is_judged_by_name(run, tmp_path, speed, verdict, log_days):
    run("import", updated(speed, slots=2).write(tmp_path / "boinc", log_days=log_days))
    (answer,) = run("compare", "--format", "json").json["comparisons"]
    assert (answer["verdict"], answer["candidate"]["label"]) == (verdict, "1.57 (cuda55)")
    assert answer["low"] < speed < answer["high"]
    assert any("inferred" in note for note in answer["notes"])


@pytest.mark.slow
def test_the_latest_answer_comes_first(run, tmp_path):
    run("import", updated(1.2, 1.1, 1.3, 1.5).write(tmp_path / "boinc"))
    said = run("compare", "--details").words
    places = [said.index(f"work a day than {old}") for old in ("1.59", "1.58", "1.57", "1.52")]
    assert places == sorted(places)
    assert said.index("Answer") < places[0], "long output opens with a table"


def test_a_job_log_alone_gives_the_latest_step_and_says_what_it_cannot_know(db, write):
    text, starts = job_log((300, 1500, 2), (300, 1200, 2), (300, 1000, 2))
    db.import_files(write(EINSTEIN_LOG, text))
    answer = only(db.compare())
    assert (answer.verdict, answer.speedup) == ("faster", pytest.approx(1.2, abs=0.02))
    assert answer.changed_at.timestamp() == pytest.approx(starts[2], abs=2000)
    assert "Nothing on record says which app version ran" in " ".join(answer.notes)


def test_a_split_stops_at_the_neighbouring_steps(db, write):
    text, starts = job_log((300, 1500, 1), (300, 1000, 1), (300, 1000, 1), (300, 700, 1))
    db.import_files(write(EINSTEIN_LOG, text))
    answer = only(db.compare(split=iso(starts[2])))
    assert (answer.verdict, answer.baseline.left_out) == ("same", pytest.approx(300, abs=2))
    assert only(db.compare(split=iso(starts[2]), all_tasks=True)).baseline.n == 600


def test_facts_of_the_last_few_tasks_label_only_their_own_time(db, write):
    text, _ = job_log((1500, 1000, 1), (1500, 800, 1))
    last = [line.split() for line in text.splitlines()[-3:]]
    rows = [f"{words[8]},BRP6,1.57,RTX 3080,{iso(int(words[0]))},{words[10]}" for words in last]
    sheet = "\n".join(["name,app,version,gpu,finished_at,elapsed_s", *rows])
    assert db.import_files(write(EINSTEIN_LOG, text), write("a.csv", sheet)).total_tasks == 3000
    (track,) = db.timeline().tracks
    for setup in (track.setup, only(db.compare(split=iso(START + 1500 * 1000))).setup):
        assert (setup["version"], setup["gpu"]) == (None, None)


def test_a_smooth_loss_is_one_gradual_slowdown(db, tmp_path):
    app = App(releases=[Release("1.52")], slowdown=lambda day: 1 / (1 - 0.15 * day / 42))
    db.import_files(Client([app], days=42).write(tmp_path / "boinc") / EINSTEIN_LOG)
    found = db.timeline()
    (drift,) = found.drifts
    assert not found.changes and drift.speedup == pytest.approx(0.87, abs=0.03)
    assert (drift.until - drift.since).total_seconds() > 25 * DAY
