import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from crunchbench.util.arrays import count_line_ends, median, moving_median, quantile


@pytest.mark.parametrize("count", [1, 2, 5, 9, 10, 501])
def test_the_quick_medians_are_numpys(count):
    values = np.random.default_rng(count).integers(0, 30, count).astype(float)
    windows = sliding_window_view(np.pad(values, 4, mode="reflect"), 9)
    assert median(values) == np.median(values)
    assert quantile(values, 0.75) == pytest.approx(np.quantile(values, 0.75))
    assert moving_median(values).tolist() == np.median(windows, axis=1).tolist()


@pytest.mark.parametrize("data", [b"", b"a", b"\n", b"a\r\nb\n\xff\n"])
def test_line_ends_are_counted(data):
    assert count_line_ends(data) == data.count(b"\n")
