"""Sides that ran the same workunits are compared on them."""

import numpy as np
import pytest

import crunchbench
from crunchbench.analysis.stats.workunits import Runs, compare_paired

DAY = 86_400


def two_sides(rng, workunits, hosts=1, repeats=1, dated=False):
    """The candidate takes 0.9 of the time. Sizes vary widely, and each side's speed drifts."""
    size = np.tile(rng.lognormal(6, 0.8, workunits), repeats)
    count, sides = len(size), []
    drift = rng.normal(0, 0.004 / np.sqrt(count / 5), 2 * count).cumsum() * dated
    for side, of_hosts in enumerate((1, hosts)):
        host = np.arange(count) % of_hosts
        speed = rng.lognormal(0, 0.08 * (of_hosts > 1), of_hosts)[host]
        luck = np.tile(rng.lognormal(0, 0.01, workunits), repeats) * rng.lognormal(0, 0.02, count)
        cost = size * 0.9**side * speed * luck * np.exp(drift[side * count :][:count])
        at = 1e9 + 5 * DAY * (side + np.arange(count) / count) if dated else None
        sides.append(Runs(cost, np.tile(np.arange(workunits, dtype=float), repeats), host, at))
    return sides


@pytest.mark.parametrize(
    ("design", "widest"),
    [
        ({"workunits": 3, "repeats": 3}, 0.06),
        ({"workunits": 30}, 0.025),
        ({"workunits": 16, "dated": True}, 0.05),
        ({"workunits": 40, "hosts": 12}, 0.07),
    ],
)
def test_the_interval_covers_the_truth_and_is_narrow(design, widest):
    rng = np.random.default_rng(1)
    found = [compare_paired(*two_sides(rng, **design), True).effect.time for _ in range(100)]
    assert np.mean([each.low <= 0.9 <= each.high for each in found]) >= 0.9
    assert np.median([each.high / each.ratio - 1 for each in found]) < widest


def test_one_shared_run_gives_no_interval():
    assert compare_paired(*two_sides(np.random.default_rng(0), 1), True) is None


def compared(tmp_path, rows, by="version"):
    lines = ["Host,App,Version,GPU,Concurrency,Workunit,Run time"]
    lines += [",".join(map(str, (host, "sieve", *rest))) for host, *rest in rows]
    (tmp_path / "runs.csv").write_text("\n".join(lines))
    db = crunchbench.Database(tmp_path / "db.duckdb")
    db.import_files(tmp_path / "runs.csv")
    (result,) = db.compare(by)
    return result


@pytest.mark.slow
def test_a_few_shared_workunits_show_a_gain_that_larger_work_hides(tmp_path):
    rng = np.random.default_rng(2)
    rows = []
    for version, time, own_size in (("1.00", 1000, 1), ("1.10", 1000 / 1.15, 1.12)):
        sizes = {f"ref{n}": 1 for n in range(8)} | {f"{version}w{n}": own_size for n in range(60)}
        for name, size in sizes.items():
            rows.append(("pc", version, "RTX 3060", 1, name, time * size * rng.lognormal(0, 0.01)))
    result = compared(tmp_path, rows)
    assert (result.verdict, result.paired_workunits) == ("faster", 8)
    assert result.low < 1.15 < result.high < 1.18
    assert "paired" in result.headline and "8 workunits" in result.headline


@pytest.mark.slow
def test_a_large_workunit_has_not_hung_but_a_slow_run_of_it_has(tmp_path):
    sizes = [100 + n for n in range(11)] + [5000]
    rows = [("pc", "1.00", "RTX 3060", 1, f"ref{n}", size) for n, size in enumerate(sizes)]
    for n, size in enumerate(sizes):
        time = 3000 if n == 4 else size / 1.2 + n % 3 / 10
        rows.append(("pc", "1.10", "RTX 3060", 1, f"ref{n}", time))
    result = compared(tmp_path, rows)
    assert [task.elapsed_s for task in result.hung_tasks] == [3000]
    assert result.speedup == pytest.approx(1.2, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("theirs", [2, ""])
def test_wingmen_give_run_times_unless_their_concurrency_is_known(tmp_path, theirs):
    rng = np.random.default_rng(3)
    rows = []
    for n, size in enumerate(rng.lognormal(7, 0.7, 12)):
        rows.append(("mine", "1.00", "RTX 4070", 2, f"wu{n}", size))
        rows.append((f"w{n}", "1.00", "RTX 3060", theirs, f"wu{n}", size * rng.normal(2, 0.04)))
    result = compared(tmp_path, rows, "gpu")
    assert 0.48 < result.low < 0.5 < result.high < 0.52
    assert result.paired_workunits == 12
    assert result.of_run_time == (not theirs)
    assert result.verdict == ("slower" if theirs else "confounded")
    assert ("time a task" in result.headline) == (not theirs)
