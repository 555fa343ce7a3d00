"""The result types of `summary`. `render` writes their notes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...util.result import Result
from ..cohorts.side import Side
from .crowd import Crowd


@dataclass(frozen=True)
class NewDraw:
    """A lasting step in a card's measured watts, and its figures since then."""

    since: datetime
    watts_before: float
    watts: float
    tasks_per_day: float
    tasks_per_kwh: float


@dataclass(frozen=True, kw_only=True)
class SetupFigures(Side):
    """One row of a summary: a setup and its figures."""

    setup: dict[str, Any]
    concurrency_estimated: bool
    published: bool = False  # from summary rows, not tasks
    latest: bool = False  # the card's most recent setup for this app
    new_draw: NewDraw | None = None  # only for the latest setup


@dataclass(frozen=True)
class Summary(Result[SetupFigures]):
    """The figures of every setup."""

    setups: list[SetupFigures]
    notes: list[str] = field(default_factory=list)
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    own_rows: int = field(default=0, repr=False)  # published rows left out: the user's own
    undated_rows: int = field(default=0, repr=False)  # and those with no dates
    app_titles: dict[tuple[str, str], str] = field(default_factory=dict, repr=False)
    crowd: Crowd | None = field(default=None, repr=False)  # a row is then of many hosts

    def _items(self) -> list[SetupFigures]:
        return self.setups
