"""The verdict is earned: a quick run of the simulations in benchmarks/, and its symmetries."""

import calibration
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crunchbench.analysis.statistics import (
    Change,
    Doubt,
    Sample,
    compare_means,
    rate_is_higher,
    verdict_of,
)

RUNS = 1500


@pytest.mark.parametrize("name", calibration.SCENARIOS)
def test_calibration(name):
    scenario, least_found = calibration.SCENARIOS[name]
    rates = calibration.measure(scenario, RUNS, rivals=False)
    assert rates.covers >= 0.92 and rates.false_alarms <= 0.08
    assert rates.finds_20 >= 0.95 and rates.finds_5 >= least_found


def test_pooled_calibration():
    rates = calibration.measure_pooled(400, rivals=False)
    assert rates.covers >= 0.92 and rates.false_alarms <= 0.08 and rates.finds_20 >= 0.95


@st.composite
def sides(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kinds, noise = draw(st.integers(1, 12)), draw(st.sampled_from([0.01, 0.05, 0.3]))
    sizes = [draw(st.integers(1, 80)) for _ in range(2)]
    series = [
        np.sort(rng.integers(0, kinds, n)) + draw(st.sampled_from([0, 0, kinds])) for n in sizes
    ]
    return [
        Sample(draw(st.floats(900, 1100)) * np.exp(rng.normal(0, noise, len(each))), each)
        for each in series
    ]


def bounds(change):
    return [bound for bound in (change.low, change.high) if bound]


@given(sides())
def test_swapping_the_sides_mirrors_the_answer(sides):
    forth, back = compare_means(*sides).speedup, compare_means(*reversed(sides)).speedup
    assert [back.ratio, *bounds(back)] == pytest.approx(
        [1 / each for each in (forth.ratio, *reversed(bounds(forth)))]
    )
    assert verdict_of(back) == {"faster": "slower", "slower": "faster"}.get(
        verdict_of(forth), verdict_of(forth)
    )


@given(sides(), st.sampled_from([1 / 3600, 7, 1e4]))
def test_the_unit_of_time_changes_nothing(sides, scale):
    plain = compare_means(*sides).speedup
    scaled = compare_means(*(Sample(side.times * scale, side.series) for side in sides)).speedup
    assert [scaled.ratio, *bounds(scaled)] == pytest.approx([plain.ratio, *bounds(plain)])


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (1.001, 1.015, "same"),
        (1.001, 1.03, "faster"),
        (0.9, 0.999, "slower"),
        (0.99, 1.03, "unsure"),
        (None, None, "unsure"),
    ],
)
def test_the_answers(low, high, verdict):
    assert verdict_of(Change(1.0, low, high)) == verdict


def test_the_table_of_t_is_students():
    from scipy.special import stdtrit

    freedoms = np.geomspace(1, 1e4, 60)
    assert [Doubt(1, each).reach for each in freedoms] == pytest.approx(
        stdtrit(freedoms, 0.975), rel=0.004
    )


def test_the_failure_test_is_fishers():
    from scipy.stats import fisher_exact

    assert rate_is_higher(7, 40, 1, 55) == pytest.approx(
        fisher_exact([[7, 33], [1, 54]], "greater").pvalue
    )
