"""NumPy helpers that the collector and the statistics share."""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
Flags = NDArray[np.bool_]

_MAD_TO_SD = 1.4826  # for a normal distribution
_ROWS_AT_ONCE = 200_000  # sorting copies its windows, so this bounds the memory


def count_line_ends(data: bytes) -> int:
    """Count the line feeds, several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def is_constant(values: NDArray[np.generic]) -> bool:
    """Whether this is a column that stores one value for all its rows."""
    return values.strides == (0,) and len(values) > 0


def known_values(values: Floats) -> Floats:
    """Return the values that are not NaN."""
    unknown = np.isnan(values)
    return values[~unknown] if unknown.any() else values


def codes_of(values: Floats | Codes) -> Codes:
    """Replace each distinct value by an integer code, counted from 0."""
    # Series come in runs, so only the first of each run need be sorted.
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    codes = np.unique(values[starts], return_inverse=True)[1]
    return np.repeat(codes, np.diff(starts, append=len(values))).astype(np.int64)


def running_sum(values: NDArray[np.generic]) -> Floats:
    """Return cumulative sums: element i is the sum of the first i values."""
    sums = np.zeros(len(values) + 1)
    np.cumsum(values, dtype=np.float64, out=sums[1:])
    return sums


def moving_mean(values: Floats | Flags, width: int) -> Floats:
    """Return the centred moving mean, with the ends reflected."""
    sums = running_sum(np.pad(values, width // 2, mode="reflect").astype(np.float64))
    return (sums[width:] - sums[:-width]) / width


def moving_median(values: Floats, width: int = 9) -> Floats:
    """Return the centred moving median. SciPy's would add 0.25 s of loading to most imports."""
    padded = np.pad(values, width // 2, mode="reflect")
    if width == 9 and not np.isnan(values).any():
        return _medians_of_nine(padded)
    windows = sliding_window_view(padded, width)
    parts = (windows[at : at + _ROWS_AT_ONCE] for at in range(0, len(values), _ROWS_AT_ONCE))
    return np.concatenate([np.sort(part)[:, width // 2] for part in parts])


def _medians_of_nine(padded: Floats) -> Floats:
    """Paeth's median of nine, which needs no sort.

    Of three triples, it is the median of the highest low, the middle median and the lowest high.
    """

    def triples(values: Floats, gap: int) -> tuple[Floats, Floats, Floats]:
        return values[: -2 * gap], values[gap:-gap], values[2 * gap :]

    def middle(a: Floats, b: Floats, c: Floats) -> Floats:
        return np.asarray(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))

    neighbours = triples(padded, 1)
    lows, highs = reduce(np.minimum, neighbours), reduce(np.maximum, neighbours)
    return middle(
        reduce(np.maximum, triples(lows, 3)),
        middle(*triples(middle(*neighbours), 3)),
        reduce(np.minimum, triples(highs, 3)),
    )


def quantile(values: Floats, share: float) -> float:
    """Return a quantile, or NaN. NumPy's partitions at several places, which is much slower."""
    if not len(values) or np.isnan(values).any():
        return np.nan
    place, rest = divmod(share * (len(values) - 1), 1)
    parted = np.partition(values, below := int(place))
    if not rest:
        return float(parted[below])
    return float((1 - rest) * parted[below] + rest * parted[below + 1 :].min())


def median(values: Floats) -> float:
    """Return the median, or NaN."""
    return quantile(values, 1 / 2)


def robust_sd(values: Floats, lag: int = 1) -> float:
    """Estimate the SD from the median absolute difference, which resists steps and outliers."""
    typical = median(np.abs(values[lag:] - values[:-lag]))
    return max(1e-4, _MAD_TO_SD * typical / 2**0.5)


def effective_count(weights: NDArray[np.number]) -> float:
    """Return Kish's effective sample size for these weights."""
    return float(weights.sum()) ** 2 / float(np.square(weights, dtype=np.float64).sum())
