"""The Cohort class, which holds the tasks of one setup, and helpers for lists of cohorts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeVar

import numpy as np

from ...data.factors import Factor, spec
from ..stats import thresholds
from .setup import Setup, factors_of, shared_facts
from .timings import NO_TIMINGS, TaskOutcome, Timings

Key = TypeVar("Key", bound=Hashable)


class Basis(StrEnum):
    """How a cohort's concurrency is known."""

    STATED = "stated"
    MEASURED = "measured"
    ESTIMATED = "estimated"


@dataclass(eq=False)
class Cohort:
    """The tasks of one setup. Those with a usable run time are `timings`, the rest `untimed`."""

    setup: Setup
    timings: Timings = NO_TIMINGS
    untimed: Timings = NO_TIMINGS
    period: int = 0  # 1 after a split
    per: str | None = None  # whether concurrency is per card or per host
    basis: Basis = Basis.STATED
    cards: float | None = None  # tasks running on the host, divided by those on a card
    like_cards: int | None = None  # how many of its model the host is known to have
    logged: bool = False  # its times are from a job log, which holds every success
    exact: bool = False  # its tasks' ends are known to the second
    cards_assumed: bool = False
    version_source: str | None = None
    shared: bool = False  # it is somebody else's, from a shared file
    likely_limit: str | None = None  # the power limit that was seen around it, if its own was not

    def level_for_matching(self, factor: str) -> Any:
        """The level used to match it with others: the known one, or else the likely power limit."""
        level = self.setup.level(factor)
        return self.likely_limit if level is None and factor == Factor.POWER else level

    @property
    def energy_noted(self) -> bool:
        """Whether its energy is known only from notes."""
        return self.timings.energy_is_noted

    @property
    def estimated(self) -> bool:
        """Whether its concurrency is an estimate."""
        return self.basis is Basis.ESTIMATED

    @property
    def version_inferred(self) -> bool:
        """Whether its version was inferred from the date of a download."""
        return self.version_source == "inferred"

    @property
    def first(self) -> float:
        """When its first dated task ended; 0 if it has none."""
        return self._ends()[0]

    @property
    def last(self) -> float:
        """When its last dated task ended; 0 if it has none."""
        return self._ends()[1]

    def _ends(self) -> tuple[float, float]:
        at = self.timings.at if len(self.timings) else self.untimed.at
        if not len(at) or at[-1] <= 1:
            return 0, 0
        return float(at[np.searchsorted(at, 1)] // 1), float(at[-1] // 1)

    def without(self, since: float, until: float, outcome: TaskOutcome) -> "Cohort":
        """Leave out the tasks that ended in this period, with the given outcome.

        Failures are left out too if the outcome is FAR_FROM_THE_CHANGE.
        """
        timings, gone = _split(self.timings, since, until)
        untimed = self.untimed
        if outcome is TaskOutcome.FAR_FROM_THE_CHANGE:
            untimed, also_gone = _split(untimed, since, until)
            gone = Timings.joined([gone, also_gone])
        return replace(
            self, timings=timings, untimed=Timings.joined([untimed, gone.with_outcome(outcome)])
        )

    def between(self, since: float, until: float) -> "Cohort":
        """A copy with only the tasks that ended in this period."""
        return replace(
            self,
            timings=self.timings.between(since, until),
            untimed=self.untimed.between(since, until),
        )


def _split(timings: Timings, since: float, until: float) -> tuple[Timings, Timings]:
    """The tasks outside a time, and those inside it."""
    outside = [timings.between(-np.inf, since), timings.between(until, np.inf)]
    return Timings.joined(outside), timings.between(since, until)


def grouped(cohorts: Iterable[Cohort], key: Callable[[Cohort], Key]) -> dict[Key, list[Cohort]]:
    """Group cohorts by a key. A missing key gives an empty list."""
    groups = defaultdict(list)
    for cohort in cohorts:
        groups[key(cohort)].append(cohort)
    return groups


def timed(cohorts: Iterable[Cohort]) -> int:
    """The number of timed tasks."""
    return sum(len(cohort.timings) for cohort in cohorts)


def timings_of(cohorts: Iterable[Cohort]) -> Timings:
    """All the timed tasks, in order of completion."""
    return Timings.joined(cohort.timings for cohort in cohorts)


def untimed_of(cohorts: Iterable[Cohort]) -> Timings:
    """All the untimed tasks, in order of completion."""
    return Timings.joined(cohort.untimed for cohort in cohorts)


def known(cohorts: Iterable[Cohort], factor: str) -> set[Any]:
    """The levels that these cohorts have of a factor."""
    return {cohort.setup.level(factor) for cohort in cohorts} - {None}


def held_levels(cohorts: Iterable[Cohort], factor: str) -> set[Any]:
    """As `known`, but including power limits that are only likely."""
    return {cohort.level_for_matching(factor) for cohort in cohorts} - {None}


def is_mostly_known(cohorts: list[Cohort], factor: str) -> bool:
    """Whether enough of the tasks have a level of the factor for it to label them all."""
    knowing = [cohort for cohort in cohorts if cohort.setup.level(factor) is not None]
    return bool(knowing) and timed(knowing) >= thresholds.KNOWN_FOR_MOST * timed(cohorts)


def distance(one: Cohort, other: Cohort) -> float:
    """Seconds between two cohorts; 0 if they overlap."""
    return max(0, one.first - other.last, other.first - one.last)


def facts_of(groups: list[list[Cohort]], in_every_group: bool = False) -> dict[str, Any]:
    """The facts on which the groups agree, and that are mostly known in one or in every group."""
    setups = [cohort.setup for group in groups for cohort in group]
    enough = all if in_every_group else any
    for factor in factors_of(setups):
        if not enough(is_mostly_known(group, factor) for group in groups):
            setups = [_without(setup, factor) for setup in setups]
    return shared_facts(setups)


def _without(setup: Setup, factor: str) -> Setup:
    unknown: dict[str, Any] = dict.fromkeys(spec(factor).columns)
    labels = tuple(each for each in setup.labels if each[0] != factor)
    if labels == setup.labels and all(getattr(setup, column) is None for column in unknown):
        return setup
    return replace(setup, **unknown, labels=labels)
