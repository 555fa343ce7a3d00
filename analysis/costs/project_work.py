"""One project's work on one host, with its credit from the site or else from the client."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.times import HOUR
from ...util.arrays import Floats
from .credit import ByDay
from .results import CreditSource
from .work_done import DayRange, WorkDone

# Credit comes later than the work, so with fewer tasks it may well be for other ones.
_LEAST_TASKS = 8


@dataclass(frozen=True, eq=False)
class ProjectWork:
    """The tasks of a project that ended in a period, and the credit that its client recorded."""

    work: list[WorkDone]
    period: DayRange
    recorded: ByDay

    @cached_property
    def hours_by_day(self) -> Floats:
        """The run times of the tasks that ended on each day, summed."""
        nothing = np.zeros(len(self.period.dates))
        return sum((each.seconds_by_day for each in self.work), nothing) / HOUR

    @cached_property
    def from_client(self) -> Floats:
        """Each day's credit by the client's record; NaN where that has none."""
        return np.array([self.recorded.get(day, np.nan) for day in self.period.dates])

    @property
    def is_of_one_app(self) -> bool:
        """Whether one app did all of the work, so that all of the credit is that app's."""
        return len({each.card_app.setup.app for each in self.work if each.good_by_day.any()}) == 1

    @property
    def _from_site(self) -> list[Floats]:
        return [each.credit_by_day for each in self.work if each.credit_by_day is not None]

    @property
    def _site_lacks_an_app(self) -> bool:
        return any(each.credit_by_day is None and each.good_by_day.any() for each in self.work)

    @cached_property
    def source(self) -> CreditSource | None:
        """The site, if it gave every app's credit, or else the client."""
        has_record = not np.isnan(self.from_client).all()
        if self._from_site and not (self._site_lacks_an_app and has_record):
            return CreditSource.SITE
        return CreditSource.CLIENT if has_record else None

    @property
    def lacks_credit(self) -> bool:
        """Whether the credit of some good tasks is unknown."""
        return self.source is not CreditSource.CLIENT and self._site_lacks_an_app

    @cached_property
    def credit_by_day(self) -> Floats:
        """Each day's credit; NaN where it is unknown. With no record and no work, it is 0."""
        if self.source is CreditSource.SITE:
            return np.asarray(np.sum(self._from_site, axis=0))
        by_day = self.from_client.copy()
        by_day[np.isnan(by_day) & (self.hours_by_day == 0) & bool(self.work)] = 0
        return by_day

    @cached_property
    def credit_per_day(self) -> float | None:
        """The mean. Hours on days that the client's record lacks earn what the others did."""
        if self.source is None:
            return None
        is_known = ~np.isnan(self.credit_by_day)
        known, hours = self.credit_by_day[is_known], self.hours_by_day
        if not hours[is_known].any():
            return None if hours.any() else float(known.mean())
        return float(known.sum() * hours.mean() / hours[is_known].sum())

    def credit_of_a_task(self, since: float) -> float | None:
        """Return the client's credit for each good task, on the whole days since a time."""
        days = ~np.isnan(self.from_client) & (self.period.midnights[:-1] >= since)
        tasks = sum(float(each.good_by_day[days].sum()) for each in self.work)
        credit = float(self.from_client[days].sum())
        return credit / tasks if tasks >= _LEAST_TASKS and credit and self.is_of_one_app else None


def by_project(
    work: list[WorkDone], recorded: dict[str, ByDay], period: DayRange
) -> dict[str, ProjectWork]:
    """Group a host's work by project, and add the projects that only granted credit."""
    names = {each.card_app.setup.project for each in work}
    names |= {name for name, by_day in recorded.items() if any(map(by_day.get, period.dates))}
    return {
        name: ProjectWork(
            [each for each in work if each.card_app.setup.project == name],
            period,
            recorded.get(name, {}),
        )
        for name in sorted(names)
    }
