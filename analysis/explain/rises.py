"""Find where failures rose among many hosts: with a new version, or else at some date."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ...data.factors import Factor, natural_order
from ...data.names import UNKNOWN
from ...util.arrays import Codes, Flags, Floats
from ..cohorts.selection import Row
from ..compare.pools import name_in
from .outcomes import Cells, Outcomes
from .results import BrokenHost, BrokenHosts, CommonError, FailureRise, Tally
from .subgroups import Counts, Found, Groups, scan

# A group has at most one level from each of these.
_KEYS = (("vendor", "architecture", "gpu", "plan_class"), ("driver",), ("os",))

_LATEST_VERSIONS = 4
_LATEST_PERIODS = 14  # eight months
_MIN_CONTROLS = 5

# A host is broken if it loses this many tasks of a version, and clearly more than this share of
# them, or than this many times the median host's share.
_BROKEN_TASKS, _BROKEN_SHARE, _BROKEN_RATIO = 10, 0.3, 3


def failure_rises(outcomes: Outcomes) -> tuple[list[FailureRise], BrokenHosts]:
    """The rises, and the hosts that lose many tasks which no rise accounts for."""
    app_of_kind = _numbered((kind["project"], kind["app"]) for kind in outcomes.kinds)
    rises: list[FailureRise] = []
    broken: list[BrokenHost] = []
    for number, is_invalid in product(range(app_of_kind.max() + 1), (False, True)):
        app = _App(outcomes, app_of_kind == number, is_invalid)
        rises += [*app.with_versions(), *app.in_time()]
        broken += app.broken_hosts()
    rises.sort(key=lambda each: (each.has_passed, -each.after.lost, repr(each.group)))
    return rises, BrokenHosts(sorted(broken, key=lambda each: (-each.tally.lost, each.host)))


def _numbered(keys: Iterable[Hashable]) -> Codes:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _groups(kinds: list[Row]) -> tuple[Groups, list[dict[str, str]]]:
    """Every group of these kinds, and each one's levels. The simplest come first."""
    levels = [
        {
            key: (kind[key] or UNKNOWN)
            if key == "plan_class"
            else name_in(kind | {"labels": {}}, key)
            for keys in _KEYS
            for key in keys
        }
        for kind in kinds
    ]
    choices = [tuple(filter(None, keys)) for keys in product(*((*keys, "") for keys in _KEYS))]
    names, members, penalties = [], [], []
    for keys in sorted(filter(None, choices), key=len):
        found = defaultdict(list)
        for number, level in enumerate(levels):
            found[tuple(level[key] for key in keys)].append(number)
        for name in sorted(name for name in found if UNKNOWN not in name):
            names.append(dict(zip(keys, name, strict=True)))
            members.append(found[name])
            # Each choice of keys gets a like share of the significance level; simple ones, more.
            penalties.append(np.log(len(choices) * len(found)) + len(keys) - 2)
    from scipy.sparse import csr_array  # it is slow to load, and most questions never come here

    starts = np.cumsum([0, *map(len, members)])
    places = np.array([kind for own in members for kind in own], dtype=np.int64)
    matrix = csr_array((np.ones(len(places)), places, starts), (len(names), len(kinds)))
    return Groups(matrix, np.array(penalties)), names


class _App:
    """One app's errors, or its invalid results. Masks have an entry for each of its cells."""

    def __init__(self, outcomes: Outcomes, of_app: Flags, is_invalid: bool) -> None:
        self._outcomes, self._is_invalid = outcomes, is_invalid
        own = of_app[outcomes.cells.kind]
        self._cells = cells = Cells(*(column[own] for column in vars(outcomes.cells).values()))
        kinds = [outcomes.kinds[number] for number in np.flatnonzero(of_app)]
        self._kind = (np.cumsum(of_app) - 1)[cells.kind]
        self._app = kinds[0]["project"], kinds[0]["app"]
        self._groups, self._names = _groups(kinds)
        self._lost = cells.invalid if is_invalid else cells.errors
        # Pending results count, since some are found invalid at once and none is valid at once.
        self._tasks = cells.tasks - cells.errors if is_invalid else cells.tasks
        self._open = self._tasks > 0  # no rise accounts for them yet

        oldest = np.zeros(len(kinds), dtype=np.int64)
        np.maximum.at(oldest, self._kind, cells.period)
        in_time = (kinds[number]["version"] for number in np.argsort(-oldest, kind="stable"))
        self._versions: list[str] = sorted(
            dict.fromkeys(filter(None, in_time)),
            key=lambda version: natural_order(Factor.VERSION, (version, None)),
        )
        places = {version: place for place, version in enumerate(self._versions)}
        self._version = np.array([places.get(kind["version"], -1) for kind in kinds])[self._kind]

        # A card is a host's processors of one make. An entry is a card with one driver and so on.
        make = _numbered(kind["resource"] for kind in kinds)[self._kind]
        self._card = np.unique(cells.host * len(kinds) + make, return_inverse=True)[1]
        setups = _numbered(repr(kind | {"version": None}) for kind in kinds)[self._kind]
        _, self._first, self._entry = np.unique(
            cells.host * len(kinds) + setups, return_index=True, return_inverse=True
        )

    def with_versions(self) -> Iterator[FailureRise]:
        """Set each of the latest versions against the one that each card ran before it."""
        for new in range(1, len(self._versions))[-_LATEST_VERSIONS:]:
            previous = np.zeros(self._card.max() + 1, dtype=np.int64)
            np.maximum.at(previous, self._card, self._version * (self._version < new))
            before = self._version == previous[self._card]
            after = self._open & (self._version == new)
            for found in scan(self._counts(before, after), self._groups):
                inside = found.kinds[self._kind]
                if self._controls_rose(inside, before, after):
                    continue
                # Platforms may number their versions apart, so only the same cards show a fix.
                is_same = np.isin(self._card, self._card[inside & after])
                rise = self._rise(found, before, after, is_same & (self._version > new))
                weights = self._tasks[before] * (is_same[before] + 1e-6)
                old = np.bincount(self._version[before], weights).argmax()
                bad = [
                    each
                    for each in range(new, len(self._versions))
                    if 3 * self._tally(inside & (self._version == each)).rate
                    >= rise.after.rate + 2 * rise.before.rate
                    or each == new
                ]
                self._open &= ~(inside & np.isin(self._version, bad))
                versions = [self._versions[each] for each in bad]
                yield replace(rise, baseline=self._versions[old], versions=versions)

    def in_time(self) -> Iterator[FailureRise]:
        """Set the tasks since the date that fits best against the earlier ones."""
        period = self._cells.period
        splits = np.unique(period)[:-1].tolist()
        found = {
            split: scan(
                self._counts(self._open & (period > split), self._open & (period <= split)),
                self._groups,
                len(splits),
            )
            for split in splits
            if split < _LATEST_PERIODS
        }
        if not found:
            return
        split = max(found, key=lambda split: sum(each.evidence for each in found[split]))
        before, after = self._open & (period > split), self._open & (period <= split)
        for each in found[split]:
            inside = each.kinds[self._kind]
            rise = self._rise(each, before, after, inside & after & (period <= split // 3))
            self._open &= ~(inside & after)
            yield replace(rise, since=self._outcomes.start_of(split))

    def broken_hosts(self) -> Iterator[BrokenHost]:
        """The hosts that lose far more tasks than the others, on one version or on all."""
        cells, width = self._cells, len(self._versions) + 1
        lost, tasks = self._sums(cells.host * width + self._version + 1, self._open).T
        if not tasks.any():
            return
        least = max(_BROKEN_SHARE, _BROKEN_RATIO * np.median(lost[tasks > 0] / tasks[tasks > 0]))
        by_host = defaultdict(list)
        is_beyond_chance = lost >= min(least, 0.6) * tasks + np.sqrt(tasks)
        for key in np.flatnonzero((lost >= _BROKEN_TASKS) & is_beyond_chance):
            by_host[key // width].append(key)
        for host, keys in by_host.items():
            tally = Tally(int(lost[keys].sum()), int(tasks[keys].sum()), 1)
            yield BrokenHost(self._outcomes.hosts[host], self._is_invalid, tally)

    def _sums(self, key: Codes, mask: Flags) -> Floats:
        """Lost tasks and all tasks, for each value of `key`."""
        return np.column_stack(
            [np.bincount(key, each * mask) for each in (self._lost, self._tasks)]
        )

    def _counts(self, before: Flags, after: Flags) -> Counts:
        later = self._sums(self._entry, after)
        first = self._first[later[:, 1] > 0]
        host = self._cells.host[first]
        return Counts(
            self._sums(self._card, before)[self._card[first]],
            later[later[:, 1] > 0],
            1 / np.bincount(host)[host],
            self._kind[first],
        )

    def _host_rates(self, mask: Flags) -> Floats:
        lost, tasks = self._sums(self._cells.host, mask).T
        return np.asarray(lost[tasks > 0] / tasks[tasks > 0])

    def _controls_rose(self, inside: Flags, before: Flags, after: Flags) -> bool:
        """Whether like hosts that kept the old version failed too: it is then not the cause."""
        period, own = self._cells.period, inside & after
        is_meanwhile = period <= np.quantile(period[own], 0.75)
        is_control = inside & before & ~np.isin(self._card, self._card[own])
        controls = self._host_rates(is_control & is_meanwhile)
        earlier = self._host_rates(inside & before & ~is_meanwhile)
        if len(controls) < _MIN_CONTROLS or not len(earlier):
            return False
        return bool(2 * controls.mean() > earlier.mean() + self._host_rates(own).mean())

    def _tally(self, mask: Flags) -> Tally:
        cells = self._cells
        tasks = cells.validated if self._is_invalid else cells.tasks
        hosts = np.count_nonzero(np.bincount(cells.host[mask]))
        return Tally(int(self._lost[mask].sum()), int(tasks[mask].sum()), int(hosts))

    def _rise(self, found: Found, before: Flags, after: Flags, latest: Flags) -> FailureRise:
        outcomes, own = self._outcomes, after & found.kinds[self._kind]
        earlier = self._tally(before & np.isin(self._card, self._card[own]))
        later, now = self._tally(own), self._tally(latest)
        # Failures that no later version or day has are over, if those ran enough tasks to tell.
        is_over = (
            now.tasks * later.rate >= _BROKEN_TASKS and 3 * now.rate < later.rate + 2 * earlier.rate
        )
        lost = np.bincount(self._cells.host[own], self._lost[own])
        hosts = np.unique(self._cells.host[own])
        return FailureRise(
            *self._app,
            outcomes.app_titles.get(self._app[1]),
            self._is_invalid,
            group={} if found.group is None else self._names[found.group],
            aliases=self._aliases(found, after),
            before=earlier,
            after=later,
            others=self._tally(after & ~own),
            hosts=[outcomes.hosts[host] for host in hosts[np.argsort(-lost[hosts], kind="stable")]],
            hosts_affected=found.hosts_affected,
            error=self._commonest_error(own),
            has_passed=is_over,
        )

    def _aliases(self, found: Found, after: Flags) -> list[dict[str, str]]:
        """Other groups, as simple, that have the same hosts. The data can't tell them apart."""
        if found.group is None:
            return []
        hosts = np.bincount(self._kind[after], minlength=len(found.kinds))
        inside, whole = (self._groups.kinds @ each for each in (hosts * found.kinds, hosts))
        same = np.flatnonzero((inside == whole) & (whole == hosts[found.kinds].sum()))
        name = self._names[found.group]
        others = (self._names[each] for each in same)
        return [each for each in others if len(each) == len(name) and each != name]

    def _commonest_error(self, own: Flags) -> CommonError | None:
        if self._is_invalid:
            return None
        tasks = np.bincount(self._cells.fault[own], self._lost[own])
        fault = self._outcomes.faults[tasks.argmax()]
        is_known = fault["exit_code"] or fault["error"]
        return (
            CommonError(fault["exit_code"], fault["error"], int(tasks.max())) if is_known else None
        )
