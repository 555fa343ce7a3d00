"""A cohort: the tasks of one setup, with their times as arrays and their failures counted beside them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .setup import Setup
from .statistics import Floats


@dataclass(frozen=True)
class Timings:
    """Successful tasks, in the order in which they ended. NaN is unknown."""

    at: Floats
    elapsed: Floats
    cpu: Floats
    concurrency: Floats
    series: Floats
    size: Floats
    bundle: Floats
    credit: Floats
    energy: Floats
    others: Floats  # tasks of other GPU apps that ran with it
    device: Floats

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, part: slice | NDArray[Any]) -> "Timings":
        at = self.at[part]
        return Timings(
            at,
            *(
                constant(each, len(at)) if _is_constant(each) else each[part]
                for each in self._rest()
            ),
        )

    def _rest(self) -> list[Floats]:
        return [getattr(self, column.name) for column in fields(self)[1:]]

    @staticmethod
    def joined(parts: list["Timings"]) -> "Timings":
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else NO_TIMINGS
        at = np.concatenate([part.at for part in parts])
        columns = [
            constant(pieces[0], len(at))
            if all(_is_constant(p) and np.isnan(p[0]) for p in pieces)
            else np.concatenate(pieces)
            for pieces in zip(*(part._rest() for part in parts), strict=True)
        ]
        return Timings(at, *columns)[np.argsort(at, kind="stable")]

    @property
    def dated(self) -> bool:
        return bool(len(self)) and self.at[-1] > 1

    def with_dates(self) -> "Timings":
        """Tasks without a date come first."""
        return self[int(np.searchsorted(self.at, 1, side="right")) :]


# A column with one value throughout takes no memory, which matters at ten million tasks.
def constant(value: Floats | float, count: int) -> Floats:
    return np.broadcast_to(np.atleast_1d(value)[:1], count)


def _is_constant(column: Floats) -> bool:
    return len(column) > 0 and column.strides == (0,)


NO_TIMINGS = Timings(*(np.zeros(0) for _ in fields(Timings)))


@dataclass
class Cohort:
    setup: Setup
    timings: Timings = NO_TIMINGS
    others: Counter[str] = field(default_factory=Counter)  # failed, invalid, aborted, left_out, ...
    valid: int = 0
    first: float = 0
    last: float = 0
    period: int = 0  # 1 after a split
    per: str | None = None  # whether concurrency is per card or per host
    basis: str | None = None  # whether it was estimated or measured; None if it was stated
    cards: float | None = None
    logged: bool = False  # its times are from a job log, which holds every success
    exact: bool = False  # its tasks' ends are known to the second
    paused: bool = False  # its estimates were raised to allow for pauses
    cards_assumed: bool = False
    shares_card: bool = False  # its concurrency counts other apps' tasks too

    @property
    def estimated(self) -> bool:
        return self.basis == "estimated"


def timed(cohorts: Iterable[Cohort]) -> int:
    return sum(len(cohort.timings) for cohort in cohorts)


def distance(one: Cohort, other: Cohort) -> float:
    """Seconds between two cohorts; 0 if they overlap."""
    return max(0, one.first - other.last, other.first - one.last)
