"""Learn a card's weekly schedule, and how long it may go without finishing a task.

Time is counted in working hours: each hour of the week counts for the share of weeks in which the
card was at work then. So Wednesday is no time at all to a computer that runs at weekends.
"""

from collections.abc import Sequence

import numpy as np

from ...data.times import DAY, HOUR
from ...util.arrays import Floats, running_sum
from ..cohorts.timings import Timings

_HOURS_IN_A_WEEK = 168

# Servers run out of work and people reboot, so this many working hours without a task are normal. A
# computer that is on for a few hours a day is allowed this many of its days instead.
_ALWAYS_ALLOWED_HOURS, _ALWAYS_ALLOWED_DAYS = 18, 1.5

# With less than a week of history, a card is allowed this many times as long.
_WHILE_NEW = 2

# A silence is reported at this many times the card's second longest gap.
_TIMES_THE_USUAL_GAP = 1.5

# The longest gap may have been a fault, so it raises the allowance only up to this many hours.
_EXCUSED_BY_ONE_HOURS = 48

# No weekly schedule explains more than a week, however few its working hours.
_LONGEST_PAUSE_S = 7.5 * DAY

# Fewer days of record give no usual day.
_LEAST_DAYS = 2


class WorkSchedule:
    """The hours of the week in which a card works. `due_at` is when its next task is overdue."""

    def __init__(self, tasks: Timings, paused_at: Sequence[float] = ()) -> None:
        """`paused_at` are times, in order, at which `bench` had the card."""
        self._ends = tasks.at
        self._elapsed_hours = np.nan_to_num(tasks.elapsed) / HOUR
        self._first_hour = int(tasks.at[0] / HOUR)
        self._is_at_work = self._hours_at_work()
        self._shares, self._weeks = self._week()
        self._one_task_s = HOUR * float(np.quantile(self._elapsed_hours, 0.99))
        since = float(self._ends[-1])
        self.due_at = self._due_at(since)  # if all is well, it has finished another task by then
        # A pause starts the wait afresh, unless the card was overdue already.
        while later := [at for at in paused_at if since < at <= self.due_at]:
            self.due_at = self._due_at(since := later[-1])

    def _due_at(self, since: float) -> float:
        allowed = self._allowed_hours()
        second_longest = np.sort(np.append(np.diff(self._ends), [0, 0]))[-2]
        longest_s = max(
            _LONGEST_PAUSE_S, _TIMES_THE_USUAL_GAP * max(second_longest, self._one_task_s)
        )
        hours = since + np.arange(0, longest_s, HOUR / 4)
        worked = self._working_hours(hours)
        return float(hours[worked - worked[0] <= allowed][-1])

    def _hours_at_work(self) -> Floats:
        """1 for each hour of the record in which a task ran."""
        last = (self._ends / HOUR).astype(np.int64) - self._first_hour
        first = (self._ends / HOUR - self._elapsed_hours).astype(np.int64) - self._first_hour
        hours = int(last[-1]) + 2
        changes = np.bincount(np.maximum(first, 0), minlength=hours)
        changes -= np.bincount(last + 1, minlength=hours)
        return (np.cumsum(changes)[:-1] > 0).astype(np.float64)

    def _week(self) -> tuple[Floats, float]:
        """Each hour's share of weeks at work, from the record's first hour on; and the weeks."""
        hour = np.arange(len(self._is_at_work))
        weeks = len(hour) / _HOURS_IN_A_WEEK
        # What the record has not seen yet is taken to be like the same hour of other days.
        by_day = np.bincount(hour % 24, self._is_at_work, 24)
        seen_by_day = np.bincount(hour % 24, minlength=24)
        daily = np.divide(by_day, seen_by_day, out=np.ones(24), where=seen_by_day > 0)
        worked = np.bincount(hour % _HOURS_IN_A_WEEK, self._is_at_work, _HOURS_IN_A_WEEK)
        seen = np.bincount(hour % _HOURS_IN_A_WEEK, minlength=_HOURS_IN_A_WEEK)
        return np.divide(worked, seen, out=np.tile(daily, 7), where=seen > 0), weeks

    def _working_hours(self, at: Floats) -> Floats:
        """Convert times to working hours since the start of the record."""
        weeks, hours = np.divmod(at / HOUR - self._first_hour, _HOURS_IN_A_WEEK)
        so_far = running_sum(self._shares)
        return np.asarray(weeks * so_far[-1] + np.interp(hours, np.arange(len(so_far)), so_far))

    def _allowed_hours(self) -> float:
        days = np.add.reduceat(self._is_at_work, np.arange(0, len(self._is_at_work), 24))
        working_day = float(np.median(days[days > 0])) if len(days) > _LEAST_DAYS else 24
        always = min(_ALWAYS_ALLOWED_HOURS, _ALWAYS_ALLOWED_DAYS * working_day)
        if self._weeks < 1:
            always *= _WHILE_NEW
        # A past silence lowered the shares of its own hours, which today's has not.
        weeks = max(2, self._weeks)
        gaps = np.diff(self._working_hours(self._ends)) * weeks / (weeks - 1)
        second, longest = np.sort(np.append(gaps, [0, 0]))[-2:]
        return max(
            always,
            _TIMES_THE_USUAL_GAP * max(float(second), self._one_task_s / HOUR),
            min(_TIMES_THE_USUAL_GAP * float(longest), _EXCUSED_BY_ONE_HOURS),
        )


def last_day_and_usual(
    ends: Floats, at: float, amounts: Floats | None = None
) -> tuple[float, float | None]:
    """Count the tasks, or sum their `amounts`, in the 24 hours before `at` and in a usual day."""
    days_back = np.ceil((at - ends) / DAY).clip(1).astype(np.int64) - 1
    counts, sums = (np.bincount(days_back, each, minlength=1) for each in (None, amounts))
    # The oldest day is only partly on record. Those since its last task are not its usual.
    earlier = np.arange(max(1, int(days_back[-1]) + 1 if len(ends) else 1), len(counts) - 1)
    if len(earlier) < _LEAST_DAYS:
        return float(sums[0]), None
    same_weekday = earlier[earlier % 7 == 0]
    like_days = same_weekday if len(same_weekday) >= _LEAST_DAYS else earlier
    # Tasks that take days end on few of them, and would have a median of none.
    is_sparse = counts[earlier].mean() < 2
    usual = sums[earlier].mean() if is_sparse else np.median(sums[like_days])
    return float(sums[0]), float(usual)
