"""Computers that are switched off for part of the day.

A run is taken to start at its finish minus its elapsed time. One that slept overnight seems to start in the
night, so overlaps count too few at a time. But all that slept are seen together just before the first one ends.
"""

import numpy as np
from numpy.typing import NDArray

from .statistics import Floats

_LEAST_GAP_S = 1800
_SHORT = 4  # run times; in a longer session, some runs have all their companions


def _sessions(at: Floats, elapsed: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Each busy stretch's first task, its number of tasks, and its first finish to its last in run times."""
    next_start = np.minimum.accumulate((at - elapsed)[::-1])[::-1]
    first = np.concatenate([[0], np.flatnonzero(next_start[1:] - at[:-1] > _LEAST_GAP_S) + 1])
    sizes = np.diff(first, append=len(at))
    return first, sizes, (at[first + sizes - 1] - at[first]) / (np.add.reduceat(elapsed, first) / sizes)


def most_at_once(at: Floats, elapsed: Floats) -> Floats | None:
    """For each task of a short session, the most that ran at once in that session. 0 for the other tasks."""
    first, sizes, lengths = _sessions(at, elapsed)
    if np.count_nonzero(lengths < _SHORT) < 3:
        return None
    moments = at - np.minimum(elapsed / 2, np.maximum(5, elapsed / 100))
    running = np.searchsorted(np.sort(at - elapsed), moments) - np.searchsorted(at, moments)
    return np.repeat(np.where(lengths < _SHORT, np.maximum.reduceat(running, first), 0.0), sizes)


def are_too_short(at: Floats, elapsed: Floats) -> bool:
    """Whether tasks outlast the sessions, so that those of one slot may never be seen with the others."""
    first, sizes, lengths = _sessions(at, elapsed)
    return len(first) >= 3 and bool(sizes[lengths < 0.9].sum() > 0.8 * len(at))
