"""Whether two sides did the same work, and the kinds of work that they can be matched on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .cohort import Timings
from .figures import percent
from .side import known_values
from .statistics import Codes, Floats, Means, Sample, compare_means


@dataclass(frozen=True)
class Work:
    kinds: tuple[Codes, Codes] | None  # None where all tasks count as one kind
    differs: str | None = None  # how the work differs, if in a way that no weighting mends
    series_known: bool = True
    by_device: bool = False

    def means(self, baseline: Floats, candidate: Floats) -> Means | None:
        """Both sides' means on this work, leaving out the tasks whose value is unknown."""
        samples = []
        for at, values in enumerate((baseline, candidate)):
            kinds = self.kinds[at] if self.kinds else None
            if (unknown := np.isnan(values)).any():
                values, kinds = values[~unknown], None if kinds is None else kinds[~unknown]
            if not values.any():
                return None
            samples.append(Sample(values, kinds))
        try:
            with np.errstate(all="raise", under="ignore"):
                return compare_means(*samples)
        except (
            FloatingPointError,
            ZeroDivisionError,
        ):  # CPU times can be zero for all shared series
            return None


def work_of(baseline: Timings, candidate: Timings, same_cards: bool = True) -> Work:
    columns, differs = [], None
    for name in ("bundle", "size"):
        old, new = (known_values(getattr(side, name)) for side in (baseline, candidate))
        if not len(old) or not len(new) or min(old.min(), new.min()) == max(old.max(), new.max()):
            continue
        # Operation counts can vary from task to task, so near ones are one kind.
        classes = [
            _filled(values if name == "bundle" else np.round(np.log(values) / 0.03))
            for values in (getattr(baseline, name), getattr(candidate, name))
        ]
        shared = np.intersect1d(classes[0], classes[1])
        if min(np.isin(each, shared[shared != -1]).mean() for each in classes) > 0:
            columns.append(classes)
        elif name == "bundle":
            differs = f"tasks bundle {np.median(old):g} units of work on one side and {np.median(new):g} on the other"
        elif abs(np.log(ratio := float(new.mean() / old.mean()))) > 0.01:
            differs = f"the project's operation count for a task is {percent(ratio)} {'higher' if ratio > 1 else 'lower'}"
    series_known = all(
        len(known_values(side.series)) * 2 > len(side) for side in (baseline, candidate)
    )
    paid = [known_values(side.credit) for side in (baseline, candidate)]
    # Where credit is fixed by the task, it is the project's own measure of the work.
    is_fixed = all(len(each) > 1 and np.ptp(each) < 0.005 * each[0] for each in paid)
    if not series_known and is_fixed and abs(np.log(paid[1][0] / paid[0][0])) > 0.05:
        differs = differs or f"a task earns {paid[1][0]:,.0f} credit instead of {paid[0][0]:,.0f}"
    if series_known:
        columns.append([np.nan_to_num(side.series, nan=-1) for side in (baseline, candidate)])
    devices = [np.nan_to_num(side.device, nan=-1) for side in (baseline, candidate)]
    by_device = same_cards and _mix_differs(*devices)
    columns += [devices] * by_device
    kinds = _kinds(map(np.concatenate, columns), len(baseline) + len(candidate))
    return Work(
        (kinds[: len(baseline)], kinds[len(baseline) :]) if kinds.any() else None,
        differs,
        series_known,
        by_device,
    )


def kinds_in(timings: Timings) -> Codes:
    """A number for each data series on each device."""
    return _kinds(
        (np.nan_to_num(column, nan=-1) for column in (timings.series, timings.device)), len(timings)
    )


def _kinds(columns: Iterable[Floats], tasks: int) -> Codes:
    """One number for each combination of the columns' values."""
    kinds = np.zeros(tasks, dtype=np.int64)
    for codes in map(_codes, columns):
        if codes.any():
            kinds = (
                _codes((kinds * (codes.max() + 1) + codes).astype(np.float64))
                if kinds.any()
                else codes
            )
    return kinds


def change_of_work(before: Timings, after: Timings, size: float) -> str | None:
    """A sentence, if the work accounts for a step of this size in the logarithm of the times."""
    work = work_of(before, after, same_cards=False)
    if work.differs:
        return f"The work changed, not the card: {work.differs}."
    if not (means := work.means(before.elapsed, after.elapsed)) or means.basis == "tasks":
        return None
    if means.basis == "shared series":
        if abs(math.log(means.time.ratio)) < abs(size) / 2:
            return "The mix of data series changed. Within a series, times changed little: it is the work, not the card."
        return None
    change = means.time
    if change.low and change.high and not change.low < 1 < change.high:
        return None  # it lasts over more series than their own differences can explain
    return "The data series changed here. Series differ in size, so this may well be the work, not the card."


def _mix_differs(old: Floats, new: Floats) -> bool:
    """Whether the sides share cards, but spread their tasks over them differently. Like cards need not run alike."""
    if min((old >= 0).mean(), (new >= 0).mean()) < 0.9 or not len(
        shared := np.intersect1d(old, new)
    ):
        return False
    return any(abs((old == device).mean() - (new == device).mean()) > 0.1 for device in shared[:64])


def _filled(classes: Floats) -> Floats:
    """Tasks of unknown size are taken to be like the others of their side, if those are all alike."""
    known = known_values(classes)
    return np.nan_to_num(classes, nan=known[0] if known.min() == known.max() else -1)


def _codes(values: Floats) -> Codes:
    # Series come in runs, so only the first of each run need be sorted.
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    codes = np.unique(values[starts], return_inverse=True)[1]
    return np.repeat(codes, np.diff(starts, append=len(values))).astype(np.int64)
