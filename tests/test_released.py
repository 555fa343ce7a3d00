"""A program written against the release at 176f530, by its manual. Never edit it to make it pass."""

import dataclasses
import json
from datetime import date

import pytest

import crunchbench
from crunchbench.collector import values
from crunchbench.collector.observations import Found, Problem, Task
from crunchbench.collector.source import Source
from crunchbench.collector.text import numbered_lines

SHEET = "name,host,app,version,finished_at,elapsed_s\n" + "".join(
    f"t{n},pc,BRP6,{'1.52' if n < 20 else '1.57'},2026-03-{n // 2 + 1:02} {n % 2 * 12:02}:00,{(1000 if n < 20 else 800) + n % 3}\n"
    for n in range(40)
)


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "tasks.csv").write_text(SHEET)
    db = crunchbench.Database(tmp_path / "mine.duckdb")
    report = db.import_files(tmp_path / "tasks.csv", "missing.txt", tz="UTC", progress=print)
    assert report and (report.new_tasks, report.known_tasks, report.total_tasks) == (40, 0, 40)
    assert report.files == {"table": 1} and report.problems == report.skipped == []
    assert str(report.failed[0]).startswith("missing.txt: ") and report.failed[0].line is None
    assert dataclasses.replace(report, advice=["x"]).advice == ["x"]
    return db


def test_a_verdict(example):
    result = example.compare("version", host="study", margin=0.02, baseline="1.52")
    answer = result[0]
    assert len(result) == 1 and list(result) == result.comparisons == [answer]
    assert answer.verdict == "faster" and answer.headline.startswith("Yes")
    assert 1.2 < answer.low < answer.speedup == answer.change.ratio < answer.high < 1.3
    assert (answer.factor, answer.setup["gpu"], answer.confounded_with) == (
        "version",
        "GTX 660",
        [],
    )
    assert answer.candidate.failed == 4 and answer.baseline.elapsed.min < answer.baseline.elapsed_s
    assert answer.low < answer.high and result.hosts["study"]["cpu_cores"] == 4
    assert json.loads(result.render("json")) == result.to_dict()
    assert result.to_frame().speedup[0] == result.rows()[0]["speedup"] == answer.speedup
    assert str(result) == result.render() and "<table>" in result._repr_html_()
    assert result.chart("faster.png", kind="times", caption="mine").get_suptitle()
    assert not example.compare(host="nobody")


def test_the_other_questions(example):
    ranking = example.compare(by="gpu", host="workshop").ranking
    assert [rank.gpu for rank in ranking] == ["GTX 750 Ti", "Intel HD 4000"]
    summary = example.summary(gpu="GTX 660", since=date(2015, 1, 1), until="2016-01-01", tz="UTC")
    assert [row.label for row in summary.setups] == ["1.52 (cuda32)", "1.57 (cuda55)"]
    timeline = example.timeline(host="study")
    assert timeline.changes[0].coincided == ["version"] and len(timeline.tracks) == 1
    assert list(timeline.document()) and timeline.chart().axes
    findings = example.explain(host="study")
    assert [(each.code, each.severity) for each in findings.findings] == [("app-error", "error")]
    assert list(findings.document())
    # A result was true even with nothing in it.
    assert (
        example.explain(host="hall") and example.timeline(host="hall") and example.summary(host="x")
    )


def test_frames_and_rows(mine):
    assert mine.tasks(host="pc").elapsed_s.median() > 800 and mine.gpus().empty
    assert mine.sql("SELECT count(*) AS n FROM tasks WHERE version = ?", ["1.52"]).n[0] == 20
    assert mine.rows("SELECT DISTINCT host FROM tasks") == (["host"], [("pc",)])
    assert mine.export("out.csv", share=True) == 40 and mine.report("out.html") is None


def test_notes_and_hosts(mine):
    assert mine.notes() == [] and not mine.notes()
    note = mine.note({"concurrency": 2, "room": "attic"}, app="BRP6", since="2026-03-01", gpu=None)
    assert (note.id, note.facts) == (1, {"concurrency": "2", "room": "attic"})
    assert isinstance(mine.notes(), list) and mine.notes()[:1] == [note]
    assert mine.remove_note(note.id) is None and mine.rename_host("pc", "garage") is None
    assert set(mine.tasks().host) == {"garage"}


def test_what_is_raised(mine):
    with pytest.raises(crunchbench.CrunchbenchError):
        mine.compare(split="not a date")
    with pytest.raises(TypeError):
        mine.summary(hots="pc")
    assert {"Database", "CrunchbenchError", "example", "__version__"} <= set(crunchbench.__all__)


def test_the_manuals_example_reader(tmp_path):
    def read(source: Source):
        host, assumed = source.owner()
        for number, line in numbered_lines(source.text):
            name, _, time = line.partition(" ")
            if seconds := values.seconds(time):
                yield Task(
                    source="table",
                    host=host,
                    host_assumed=assumed,
                    name=name,
                    elapsed_s=seconds,
                    outcome="success",
                )
            elif line and number > 1:
                yield Problem("this is not a name and a time", number)

    (tmp_path / "log").write_text("# stopwatch\na 12.5\nb\n")
    source = Source(tmp_path / "log")
    task, problem = read(source)
    assert source.opening.startswith("# stopwatch") and isinstance(task, Found)
    assert (task.name, task.elapsed_s, problem.line) == ("a", 12.5, 3)
