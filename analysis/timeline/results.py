"""The result of `timeline`. `render` fills in its sentences."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from ...util.result import ChartResult
from ..cohorts.timings import NO_TIMINGS, Timings
from ..cohorts.work import WorkFacts


class Cause(StrEnum):
    """What can move run times with no change in the card or the app."""

    SERIES = "series"
    WORK = "work"  # tasks changed in size
    SUPPLY = "supply"  # the card ran short of work

    __repr__ = str.__repr__  # results show the plain string


class Blame(StrEnum):
    """What a change in run times came from."""

    CARD = "card"  # or anything else about this computer
    WORK = "work"
    BOTH = "both"

    __repr__ = str.__repr__


@dataclass(frozen=True)
class Attribution:
    """What wingmen's run times on the same workunits show of a change."""

    blame: Blame
    time_ratio: float  # theirs, after over before
    workunits: int


@dataclass(frozen=True)
class FactorChange:
    """A factor's level before and after a step. It is None where a note begins or ends."""

    factor: str
    old: Any
    new: Any


@dataclass(frozen=True)
class Step:
    """A sudden change in one card's run times on one app."""

    setup: dict[str, Any]
    at: datetime  # when the first task at the new level ended
    speedup: float  # work a day after, over before; tasks a day if it is not of speed
    notes: list[str]
    headline: str
    coincided: list[str]  # the factors that changed with it, and any `Cause`
    unchanged: list[str]
    elapsed_before_s: float
    elapsed_after_s: float
    tasks_before: int
    tasks_after: int
    period: tuple[float, float] = field(repr=False)  # from the step before to the step after
    low: float | None = None  # the interval of `speedup`, for a step in speed
    high: float | None = None
    new_holes: bool = False  # more of the time since is missing from the log, as failures would be
    like_elapsed_after_s: float | None = None  # for the work of before, where the mix has changed
    sizes_are_unknown: bool = False  # tasks differ widely, and no file says how large each is
    changes: list[FactorChange] = field(default_factory=list, repr=False)
    work: WorkFacts | None = field(default=None, repr=False, compare=False)
    sides: tuple[Timings, Timings] = field(
        default=(NO_TIMINGS, NO_TIMINGS), repr=False, compare=False
    )
    wingmen: Attribution | None = None

    @property
    def is_of_speed(self) -> bool:
        """Whether the card or the app changed speed, and not the work or its supply."""
        return not set(Cause).intersection(self.coincided)

    @property
    def is_only_of_work(self) -> bool:
        """Whether only the tasks' series or size changed."""
        return not self.is_of_speed and set(self.coincided) <= {Cause.SERIES, Cause.WORK}

    @property
    def work_is_a_guess(self) -> bool:
        """Whether no comparable work ran on both sides to show that the card is unchanged."""
        if self.sizes_are_unknown:
            return True
        return Cause.WORK not in self.coincided and not (self.work and self.work.shares_series)


@dataclass(frozen=True)
class Drift:
    """A gradual change in speed."""

    setup: dict[str, Any]
    since: datetime
    until: datetime
    speedup: float  # work a day at the end, over the beginning
    elapsed_before_s: float
    elapsed_after_s: float
    tasks: int
    headline: str = ""
    wingmen: Attribution | None = None

    @property
    def is_of_work(self) -> bool:
        """Whether wingmen show that the work changed, and not the card."""
        return self.wingmen is not None and self.wingmen.blame is Blame.WORK


@dataclass(frozen=True)
class Track:
    """One card's tasks of one app in time order, with the changes found in them."""

    setup: dict[str, Any]
    timings: Timings
    steps: list[Step]
    events: list[tuple[float, str]]
    shortages: list[Step] = field(default_factory=list)  # each ends, so none is a new level
    drifts: list[Drift] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline(ChartResult[Step]):
    """The result of `timeline`."""

    changes: list[Step]
    notes: list[str] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list, repr=False)
    drifts: list[Drift] = field(default_factory=list)

    @classmethod
    def of(cls, tracks: list[Track]) -> "Timeline":
        """Collect the tracks' steps and drifts in time order."""
        steps = (step for track in tracks for step in (*track.steps, *track.shortages))
        drifts = (drift for track in tracks for drift in track.drifts)
        return cls(
            changes=sorted(steps, key=lambda step: step.at),
            tracks=tracks,
            drifts=sorted(drifts, key=lambda drift: drift.since),
        )

    def _items(self) -> list[Step]:
        return self.changes
