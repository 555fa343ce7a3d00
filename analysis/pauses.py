"""Computers that pause, or are switched off for part of the day.

A run is taken to start at its finish minus its elapsed time. One that slept seems to start late, so overlaps
count too few at a time, and never too many. The most that are seen together is then the better guide.
"""

import numpy as np
from numpy.typing import NDArray

from .statistics import Floats

_IDLE_S = 1800
_LEAST_REACH = 15  # tasks on either side
_DISTURBED = 0.3  # of those


def restored(counts: Floats, at: Floats, elapsed: Floats, cards: int | None) -> Floats:
    """The counts, raised where pauses keep them ragged. `cards` shared the runs; None if their ends are inexact."""
    is_odd = np.abs(counts - np.round(counts)) > 0.1
    wakings = _wakings(at, elapsed) if cards else np.zeros(0, dtype=np.intp)
    is_odd[wakings] = True
    if np.count_nonzero(is_odd) < _DISTURBED * _LEAST_REACH:
        return counts
    width = 2 * min(200, max(_LEAST_REACH, 3 * round(float(counts.max())))) + 1
    odd_so_far = np.cumsum(np.pad(is_odd, (width // 2 + 1, width // 2), mode="reflect"))
    ragged = odd_so_far[width:] - odd_so_far[:-width] > _DISTURBED * width
    if np.count_nonzero(ragged) < 3 or not _is_from_pauses(counts[ragged], elapsed[ragged]):
        return counts
    from scipy.ndimage import grey_closing

    most = np.ceil(counts - 0.15)
    if cards:
        moments = at - np.minimum(elapsed / 2, np.maximum(5, elapsed / 100))
        running = np.searchsorted(np.sort(at - elapsed), moments) - np.searchsorted(at, moments)
        most = np.maximum(most, running / cards)
    return np.where(ragged, grey_closing(most, size=(width,)), counts)


def _is_from_pauses(counts: Floats, elapsed: Floats) -> bool:
    """Where the count truly varies, a task with fewer companions is quicker, or the next is. Pauses change no time."""
    count_steps, time_steps = (
        np.diff(np.log(np.maximum(counts[:-1], 1))),
        np.diff(np.log(elapsed[:-1] * elapsed[1:])),
    )
    return bool(
        np.abs(count_steps).mean() > 0.015
        and count_steps @ time_steps < 0.3 * count_steps @ count_steps
    )


def _wakings(at: Floats, elapsed: Floats, least_idle_s: float = _IDLE_S) -> NDArray[np.intp]:
    """The first task to end after each idle spell."""
    next_start = np.minimum.accumulate((at - elapsed)[::-1])[::-1]
    return np.flatnonzero(next_start[1:] - at[:-1] > least_idle_s) + 1


def is_sample(at: Floats, elapsed: Floats) -> bool:
    """Whether the runs stand apart, as when someone notes a task now and then."""
    return 8 * len(_wakings(at, elapsed, least_idle_s=0.05 * float(elapsed.mean()))) > len(at)


def outlast_sessions(at: Floats, elapsed: Floats) -> bool:
    """Whether tasks take longer than the computer stays on, so that all slots may never be seen together."""
    first = np.concatenate([[0], _wakings(at, elapsed)])
    sizes = np.diff(first, append=len(at))
    in_run_times = (at[first + sizes - 1] - at[first]) / (np.add.reduceat(elapsed, first) / sizes)
    return len(first) >= 3 and bool(sizes[in_run_times < 0.9].sum() > 0.8 * len(at))
