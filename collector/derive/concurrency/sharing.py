"""Compute each task's number of slots, on its host and on its card, from one host's runs."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, fields

import numpy as np

from ....util.arrays import Flags, Floats
from . import empty_slots, thresholds
from .overlaps import Ints, Runs, as_index, groups_of, next_marked, window_sum
from .pools import pools_of
from .slots import AppRuns, periods_of, seen_at_least, slots_of


@dataclass(frozen=True)
class HostRuns:
    """One host's runs, in the order in which they ended. A device or model of 0 is unknown."""

    runs: Runs
    app: Ints  # numbered from 0, with an app's CPU and GPU tasks apart
    resources: Sequence[str | None]  # of each app
    device: Ints
    model: Ints
    work: Ints  # alike for tasks of one data series and operation count
    is_logged: Flags  # it is from a job log, which holds every success
    ended_early: Flags  # it held a slot, but its run time says nothing of the card
    has_one_card: bool


@dataclass(frozen=True)
class SlotEstimates:
    """How each run shared its card or host. NaN is unknown."""

    slots: Floats
    others: Floats  # slots that other apps held
    unlogged: Floats  # the share of the slots' time that no logged task accounts for
    is_untypical: Flags

    @classmethod
    def unknown(cls, runs: int) -> "SlotEstimates":
        """Return estimates for this many runs, all unknown."""
        return cls(
            np.full(runs, np.nan), np.zeros(runs), np.full(runs, np.nan), np.zeros(runs, dtype=bool)
        )

    def fill(
        self, places: Ints | slice, source: "SlotEstimates", chosen: Ints | slice = slice(None)
    ) -> None:
        """Copy the chosen runs of `source` to these positions."""
        for column in fields(self):
            getattr(self, column.name)[places] = getattr(source, column.name)[chosen]


def sharing_of(host: HostRuns) -> tuple[Floats, Floats, SlotEstimates]:
    """Return slots on the host, slots on the card where known, and details of the narrower."""
    pool = pools_of(host.runs, host.app, host.resources, host.has_one_card)
    whole = _within(host, pool, np.ones(len(pool), dtype=bool))
    narrowest = deepcopy(whole)
    on_host, on_card = whole.slots, np.full(len(pool), np.nan)
    make = np.unique([str(each) for each in host.resources], return_inverse=True)[1][host.app]
    # Device numbers are counted by make, so they identify a card whichever apps use it.
    for place, group, is_one_card in ((host.model, pool, False), (host.device, make, True)):
        if not place.any():
            continue
        if np.ptp(place) == 0 and np.array_equal(group, pool):  # it divides no pool
            narrower = whole
        else:
            is_placed = (place > 0) & ~_ran_beside(host.runs, pool, place == 0)
            narrower = _within(host, group * (place.max() + 1) + place, is_placed)
        # One model may be two cards; it marks a card only where another model ran beside it.
        is_card = narrower.slots > 0 if is_one_card else narrower.slots < on_host
        places = np.flatnonzero(is_card)
        on_card[places] = narrower.slots[places]
        narrowest.fill(places, narrower, places)
    return on_host, on_card, narrowest


def _ran_beside(runs: Runs, pool: Ints, marked: Flags) -> Flags:
    """Whether a marked run of its pool overlaps each run."""
    beside = np.zeros(len(pool), dtype=bool)
    for members in groups_of(pool):
        if marked[members].any():
            beside[members] = runs[members[marked[members]]].mean_count_during(runs[members]) > 0.01
    return beside


def _within(host: HostRuns, group: Ints, wanted: Flags) -> SlotEstimates:
    """Count each group's runs together, and estimate the slots of each app in it."""
    sharing = SlotEstimates.unknown(len(group))
    for members in groups_of(group):
        if not wanted[members].any():
            continue
        runs = host.runs[as_index(members)]
        count, refilled = runs.mean_count_during(runs), runs.refilled()
        seen = np.maximum(runs.count_near_end(), seen_at_least(count))
        took_over, idle_s = runs.predecessors() >= 0, runs.idle_before()
        for of_app in groups_of(host.app[members]):
            chosen = of_app[wanted[members[of_app]]]
            is_success = ~host.ended_early[members[chosen]]
            if not is_success.any():
                continue
            own = as_index(chosen[is_success])
            own_runs, on_host = runs[own], as_index(members[own])
            elapsed = own_runs.finish - own_runs.start
            others = np.zeros(len(elapsed))
            if len(of_app) < len(members):
                others = count[own] - runs[of_app].mean_count_during(own_runs)
            work, is_logged = host.work[on_host], host.is_logged[on_host]
            app_runs = AppRuns(elapsed, work, count[own], seen[own], others, refilled[own])
            if is_logged.any() or not _is_sample(app_runs, own_runs):
                found = estimate_sharing(app_runs, took_over[own], idle_s[own])
                # Tasks that are still running are in no log yet, and a sheet may skip any.
                found.is_untypical[own_runs.finish > runs.finish[-1] - elapsed] = False
                found.unlogged[~is_logged] = np.nan
                sharing.fill(on_host, found)
                if not is_success.all():  # a failure ran at the setting of the next success
                    sharing.slots[members[chosen]] = found.slots[next_marked(is_success)]
    return sharing


def _is_sample(app_runs: AppRuns, runs: Runs) -> bool:
    """Return whether these are only tasks noted now and then, whose overlap means nothing."""
    busy_s = (app_runs.elapsed / np.maximum(app_runs.count, 1)).sum()
    if busy_s >= thresholds.LEAST_FILLED * np.ptp(runs.finish):
        return False
    return bool(
        app_runs.refilled.mean() < thresholds.INFORMATIVE_REFILLS
        and (app_runs.seen == 1).mean() > 1 / 2
    )


def estimate_sharing(app_runs: AppRuns, took_over: Flags, idle_s: Floats) -> SlotEstimates:
    """Estimate the slots of one app's runs, and what held the other slots."""
    sharing = SlotEstimates.unknown(len(app_runs.elapsed))
    slots = slots_of(app_runs)
    sharing.slots[:] = slots
    for period in periods_of(slots):
        part, setting = app_runs[period], int(slots[period.start])
        lack = empty_slots.emptiness(part, setting)
        sharing.is_untypical[period] = empty_slots.is_untypical(part, lack)
        if setting == 1:
            sharing.unlogged[period] = empty_slots.unlogged_before(part.elapsed, idle_s[period])
        else:
            sharing.unlogged[period] = empty_slots.unlogged_beside(
                part, setting, lack, took_over[period]
            )
            sharing.others[period] = (setting - 1) * _share_of_others(part, setting)
    return sharing


def _share_of_others(app_runs: AppRuns, slots: int) -> Floats:
    """Other apps' share of a task's companions. Where a pause hid most, their share nearby."""
    if not app_runs.others.any():
        return app_runs.others
    companions = np.maximum(app_runs.count - 1, 1e-6)
    nearby = thresholds.NEARBY_TASKS
    share_nearby = window_sum(app_runs.others, nearby) / window_sum(companions, nearby)
    hidden = np.maximum(slots - 1 - companions, 0)
    share = (app_runs.others + hidden * share_nearby) / (companions + hidden)
    return np.asarray(np.clip(share, 0, 1))
