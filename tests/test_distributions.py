"""Our few distributions give SciPy's values."""

import math

import numpy as np
import pytest
from scipy import stats

from crunchbench.analysis.stats.distributions import binomial_tail, normal_cdf, t_limit


@pytest.mark.parametrize("risk", [0.5, 0.05, 0.01, 1e-4, 1e-7])
def test_the_limit_of_t(risk):
    degrees = [*np.geomspace(0.3, 1e7, 150).tolist(), 1, 2, 999.99, 1000, math.inf]
    ours = [t_limit(each, risk) for each in degrees]
    assert ours == pytest.approx(stats.t.isf(risk / 2, degrees), rel=1e-9)


def test_t_with_too_few_degrees_of_freedom():
    assert t_limit(1e-4, 0.05) == math.inf
    assert math.isnan(t_limit(0, 0.05))
    assert math.isnan(t_limit(math.nan, 0.05))


def test_the_normal_distribution():
    z = np.array([-np.inf, *np.linspace(-30, 30, 301), np.inf])
    assert normal_cdf(z.tolist()) == pytest.approx(stats.norm.cdf(z), rel=1e-9, abs=0)


@pytest.mark.parametrize("trials", [1, 2, 30, 1000, 50_000])
@pytest.mark.parametrize("probability", [0, 1e-4, 0.02, 0.5, 0.99, 1])
def test_the_binomial_tail(trials, probability):
    near_the_mean = round(trials * probability) + np.arange(-20, 60, 7)
    counts = [0, 1, 2, trials, trials + 1, *near_the_mean.tolist()]
    ours = [binomial_tail(least, trials, probability) for least in counts]
    expected = stats.binom.sf(np.array(counts) - 1, trials, probability)
    assert ours == pytest.approx(expected, rel=1e-9, abs=1e-200)
