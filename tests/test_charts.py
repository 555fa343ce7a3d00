"""A chart of a comparison shows what its title says. All tasks are simulated."""

from dataclasses import replace

import pytest
from farm_files import Sheet

from crunchbench import CrunchbenchError


def two_versions(db, old=30, new=30, noise=0.015):
    sheet = Sheet().add(old, 1000, noise, version="1.0").add(new, 800, noise, version="1.1")
    return sheet.into(db).compare()


def with_candidate(result, speedup, **figures):
    """A comparison with other figures, whatever the model would make of the tasks."""
    (answer,) = result
    candidate = replace(answer.candidate, **figures)
    return replace(result, comparisons=[replace(answer, speedup=speedup, candidate=candidate)])


def counts(axes):
    return [column.get_height() for column in axes.patches]


def words(figure):
    return " ".join(figure.get_supxlabel().split())


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(("old", "new", "noise"), [(1, 1, 0), (5, 3, 0), (2000, 4, 0.015)])
def test_a_histogram_counts_every_task_in_shared_bins(db, old, new, noise):
    result = two_versions(db, old, new, noise)
    above, below = result.chart(kind="histogram").axes
    assert sum(counts(above)) == result[0].baseline.n
    assert sum(counts(below)) == result[0].candidate.n
    assert [each.get_x() for each in above.patches] == [each.get_x() for each in below.patches]


def test_a_task_that_hung_is_counted_and_does_not_squeeze_the_histogram(db):
    sheet = Sheet().add(100, 1000, version="1.0").add(50, 800, version="1.1")
    sheet.add(1, 36_000, noise=0, version="1.1").add(50, 800, version="1.1")
    below = sheet.into(db).compare().chart(kind="histogram").axes[1]
    assert sum(counts(below)) == 100 and below.get_xlim()[1] < 2000
    assert below.get_title("right") == "and 1 longer, up to 10:00:00"


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", ["times", "histogram", "work"])
def test_a_version_with_no_success_is_drawn(db, run, tmp_path, kind):
    Sheet(status="success").add(9, 1000, version="1.0").add(
        9, 5, version="1.1", status="error"
    ).into(db)
    run("compare", "--chart", "chart.svg", "--chart-kind", kind)
    assert "n = 0, 9 failed" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


@pytest.mark.slow
def test_pooled_results_have_no_histogram(example):
    with pytest.raises(CrunchbenchError, match="forest"):
        example.compare(pool="architecture").chart(kind="histogram")


@pytest.mark.slow(after=1)
@pytest.mark.parametrize("kind", ["times", "histogram"])
def test_the_mean_that_is_marked_is_the_verdicts(db, kind):
    result = two_versions(db)
    assert "plain mean" not in words(result.chart(kind=kind))
    figure = with_candidate(result, speedup=1000 / 900, elapsed_s=900).chart(kind=kind)
    axes = figure.axes[-1]
    assert list(axes.lines[-1].get_xdata()) == [900, 900]
    assert axes.texts[-1].get_text() == "0:15:00"
    assert "not the plain mean" in words(figure)


def test_more_at_a_time_is_drawn_as_work_a_day(db):
    Sheet().add(30, 1000).add(30, 1600, concurrency=2).into(db)
    (answer,) = result = db.compare("concurrency")
    (axes,) = result.chart().axes
    assert axes.get_xlabel().startswith("Work a day")
    bars = [bar.get_width() for bar in axes.patches]
    assert bars == [answer.baseline.tasks_per_day, answer.candidate.tasks_per_day]
    assert bars[1] > bars[0]
    assert "tasks at a time" in words(result.chart(kind="times"))


@pytest.mark.slow(after=1)
@pytest.mark.parametrize(
    ("elapsed_s", "speedup", "axis"),
    [
        (800, 0.9, "Work a day"),  # failures turn a gain into a loss
        (800, 1.0, "Work a day"),  # or into nothing
        (1100, 1.1, "Work a day"),  # the old version was the one that failed
        (800, 1.2, "Elapsed time"),  # failures only take the edge off
        (1000, 0.995, "Elapsed time"),
    ],
)
def test_work_a_day_is_drawn_where_failures_turn_the_verdict(db, elapsed_s, speedup, axis):
    result = with_candidate(two_versions(db), speedup, elapsed_s=elapsed_s)
    assert result.chart().axes[0].get_xlabel().startswith(axis)
