"""The Timings class: tasks as columns of numbers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...util.arrays import Flags, Floats, is_constant


class TaskOutcome(IntEnum):
    """A task's outcome for the analysis: timed, or the reason that its time is not used."""

    TIMED = 0
    FAILED = 1
    INVALID = 2
    ABORTED = 3
    NO_TIME = 4
    ACROSS_A_CHANGE = 5  # or any other reason that the store gives
    EMPTY_SLOT = 6
    VERSION_AMBIGUOUS = 7
    IN_A_BURST = 8
    FAR_FROM_THE_CHANGE = 9  # failures there too, since they are cut alike
    TIMES_DISAGREE = 10
    HUNG = 11


# Good results whose run time says nothing of speed. They still count in the failure rate.
UNTIMED_SUCCESSES = (
    TaskOutcome.ACROSS_A_CHANGE,
    TaskOutcome.EMPTY_SLOT,
    TaskOutcome.IN_A_BURST,
    TaskOutcome.TIMES_DISAGREE,
    TaskOutcome.HUNG,
)
LEFT_OUT = (
    TaskOutcome.NO_TIME,
    TaskOutcome.VERSION_AMBIGUOUS,
    TaskOutcome.FAR_FROM_THE_CHANGE,
    *UNTIMED_SUCCESSES,
)


@dataclass(frozen=True)
class Timings:
    """Tasks in the order in which they ended. NaN is unknown."""

    at: Floats  # Unix seconds, plus a fraction that breaks ties; under 1 for a task with no date
    elapsed: Floats
    cpu: Floats
    concurrency: Floats
    series: Floats
    size: Floats  # the project's operation count
    bundle: Floats
    credit: Floats
    energy: Floats
    others: Floats  # slots that other apps held
    device: Floats
    hz: Floats
    unlogged: Floats
    outcome: Floats
    watched: Floats  # 1 where a failure would have been seen
    valid: Floats  # 1 where the project has accepted it
    noted: Floats  # 1 where its energy is from a note
    handover: Floats  # seconds for which its slot stood between two tasks
    workunit: Floats  # a hash; unknown unless another task has it too

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, part: slice | NDArray[Any]) -> "Timings":
        at, columns = self.at[part], self._columns_after_at()
        if isinstance(part, slice):
            return Timings(at, *[column[part] for column in columns])
        return Timings(at, *[_picked(column, part, len(at)) for column in columns])

    def _columns_after_at(self) -> list[Floats]:
        return [getattr(self, name) for name in _AFTER_AT]

    @staticmethod
    def joined(parts: Iterable["Timings"]) -> "Timings":
        """Concatenate tasks, in order of completion."""
        parts = [part for part in parts if len(part)]
        if not parts:
            return NO_TIMINGS
        if len(parts) == 1:
            return parts[0]
        at = np.concatenate([part.at for part in parts])
        pieces = zip(*(part._columns_after_at() for part in parts), strict=True)
        together = Timings(at, *map(end_to_end, pieces))
        if (at[1:] >= at[:-1]).all():
            return together
        return together[np.argsort(at, kind="stable")]

    @property
    def dated(self) -> bool:
        """Whether any task has a date."""
        return bool(len(self) and self.at[-1] > 1)

    @property
    def all_dated(self) -> bool:
        """Whether there are tasks, and all have dates."""
        return bool(len(self) and self.at[0] > 1)

    @property
    def has_workunits(self) -> bool:
        """Whether any task shares its workunit with another, here or elsewhere."""
        return not np.isnan(
            self.workunit[:1] if is_constant(self.workunit) else self.workunit
        ).all()

    def with_dates(self) -> "Timings":
        """The tasks that have dates."""
        return self.between(1, np.inf)

    def between(self, since: float, until: float) -> "Timings":
        """The tasks that ended at `since` or later, and before `until`."""
        first, end = np.searchsorted(self.at, [since, until])
        return self[first:end]

    def has_outcome(self, *outcomes: TaskOutcome) -> Flags:
        """Flag the tasks that have one of these outcomes."""
        has_one = np.zeros(len(self), dtype=bool)
        for outcome in outcomes:
            has_one |= self.outcome == outcome.value
        return has_one

    def with_outcome(self, outcome: TaskOutcome) -> "Timings":
        """A copy in which every task has this outcome."""
        return replace(self, outcome=constant(float(outcome), len(self)))

    def outcomes(self) -> Counter[TaskOutcome]:
        """The number of tasks with each outcome."""
        counts = np.bincount(self.outcome.astype(np.int64))
        return Counter(
            {TaskOutcome(outcome): int(count) for outcome, count in enumerate(counts) if count}
        )

    def one_at_a_time(self) -> "Timings":
        """A copy with concurrency unknown, so that only elapsed time counts."""
        return replace(self, concurrency=constant(np.nan, len(self)))

    @property
    def energy_is_noted(self) -> bool:
        """Whether notes are all that is known of these tasks' energy."""
        is_noted = self.noted == 1
        return bool(is_noted.any() and not (self.energy[~is_noted] > 0).any())

    def metered(self) -> Flags:
        """Flag the tasks whose energy counts. Noted energy is ignored if any was measured."""
        is_known = self.energy > 0
        is_measured = is_known & (self.noted != 1)
        return is_measured if is_measured.any() else is_known

    def cost(self) -> Floats:
        """The card's seconds that each task took. Work a day is a day divided by their mean."""
        if np.isnan(self.handover).all():
            return self.running_cost()
        return self._per_slot(self.elapsed + np.nan_to_num(self.handover))

    def running_cost(self) -> Floats:
        """The cost without the handover: the seconds that a task's energy is counted over."""
        return self._per_slot(self.elapsed)

    def _per_slot(self, seconds: Floats) -> Floats:
        is_unknown = np.isnan(self.concurrency)
        if is_unknown.all():
            return seconds
        if not is_unknown.any():
            return seconds / self.concurrency
        usual = np.median(self.concurrency[~is_unknown])
        return seconds / np.where(is_unknown, usual, self.concurrency)


_AFTER_AT = [column.name for column in fields(Timings)[1:]]


def _picked(column: Floats, part: NDArray[Any], count: int) -> Floats:
    if not is_constant(column):
        return np.asarray(column[part])
    return column[:count] if count <= len(column) else constant(column, count)


def constant(value: Floats | float, count: int) -> Floats:
    """A column of one value that takes no memory, which matters at ten million tasks."""
    one = np.atleast_1d(value)[:1].copy()
    one.flags.writeable = False
    return np.ndarray(count, one.dtype, one, strides=(0,))  # as broadcast_to, but quicker


def end_to_end(pieces: Iterable[Floats]) -> Floats:
    """Concatenate columns. A constant result takes no memory."""
    pieces = list(pieces)
    if all(map(is_constant, pieces)) and len({piece[:1].tobytes() for piece in pieces}) == 1:
        return constant(pieces[0], sum(map(len, pieces)))
    return np.concatenate(pieces)


NO_TIMINGS = Timings(*(np.zeros(0) for _ in fields(Timings)))
