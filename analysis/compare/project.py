"""Compare versions across a project. Hosts that kept a version are the controls for the others."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...data.factors import Factor, Level, confounder_name, is_named, label, natural_order
from ...data.times import DAY
from ...util.arrays import Codes, Flags, Floats
from ..cohorts.project import Project, Runs
from ..cohorts.selection import Row
from ..cohorts.setup import Setup, shared_facts
from ..cohorts.side import Side
from ..stats.change import Change
from ..stats.pooling import HostChanges, plain_speed, pool_project, unlike_their_peers
from ..stats.project import ProjectFit, Tasks
from . import pools
from .pairing import earlier_versions
from .results import Comparison, Comparisons, Confounder, Omissions, Question
from .verdict import with_verdict

DEFAULT_POOL = ("architecture",)

# Each change costs a pass over the tasks, and nobody reads more of one app.
_MAX_CHANGES = 6

# A baseline needs this share of the hosts that the commonest one has.
_COMMON = 0.25

# If the controls leave the work's size this uncertain, it can't be told from the version.
_NO_CONTROLS_SD = 0.1

# If more of a group's hosts are unlike their peers, the rest can't stand for it.
_MOST_LEFT_OUT = 1 / 3

# A host's change is expected to be like that of the hosts that share one of these.
_PEERS = ((), ("architecture",), ("gpu",), ("architecture", "driver"), ("architecture", "os"))


@dataclass(frozen=True)
class _Change:
    """A change of version, with a pair for each make of card and plan class."""

    levels: tuple[Level, Level]
    pairs: list[tuple[int, int]]  # of the numbers that `_Versions` gives


def compare_project(project: Project, question: Question) -> Comparisons:
    """A pooled result for each change of version and group of hosts, worst first."""
    question = replace(question, pool=question.pool or DEFAULT_POOL)
    results: list[Comparison] = []
    omissions = Omissions(most_pairs=_MAX_CHANGES)
    runs = project.runs
    app_of_run, apps = _by_kind(project, lambda kind: (kind["project"], kind["app"]))
    for app in sorted(range(len(apps)), key=lambda app: repr(apps[app])):
        versions = _Versions(project, app_of_run == app)
        changes = versions.changes(question.baseline)
        if not changes or not runs.timed[app_of_run == app].any():
            continue
        model = _Model(project, app_of_run == app, versions)
        for change in changes[:_MAX_CHANGES]:
            results += model.pooled(change, question)
        omitted = [new for change in changes[_MAX_CHANGES:] for _, new in change.pairs]
        past = int(runs.tasks[np.isin(versions.of_run, omitted) & runs.is_chosen].sum())
        unknown = (app_of_run == app) & (versions.of_run == 0) & runs.is_chosen
        omissions = replace(
            omissions,
            tasks_past_the_limit=omissions.tasks_past_the_limit + past,
            tasks_of_unknown_level=omissions.tasks_of_unknown_level
            + int(runs.timed[unknown].sum()),
        )
    results.sort(key=pools.worst_first)
    return Comparisons(
        results,
        question=question,
        omissions=omissions,
        app_titles=project.app_titles,
        versions=sorted({kind["version"] for kind in project.kinds} - {None}),
    )


def _by_kind(project: Project, key: Callable[[Row], Hashable]) -> tuple[Codes, list[Level]]:
    """A number for each run's value of `key`, and those values."""
    numbers: dict[Hashable, int] = {}
    of_kind = [numbers.setdefault(key(kind), len(numbers)) for kind in project.kinds]
    return np.array(of_kind)[project.runs.kind], list(numbers)


class _Versions:
    """One app's versions on each kind of processor, numbered from 1 in order. 0 is unknown."""

    def __init__(self, project: Project, of_app: Flags) -> None:
        self._runs = runs = project.runs
        self._system = _by_kind(project, lambda kind: kind["os"])[0]
        code, found = _by_kind(
            project, lambda kind: (kind["resource"], (kind["version"], kind["plan_class"]))
        )
        began = np.full(len(found), np.inf)
        np.minimum.at(began, code[of_app], runs.first[of_app])
        known = [at for at in np.unique(code[of_app]).tolist() if found[at][1][0]]
        known.sort(key=lambda at: (natural_order(Factor.VERSION, found[at][1]), began[at]))
        numbers = np.zeros(len(found), dtype=np.int64)
        numbers[known] = np.arange(1, len(known) + 1)
        self.of_run = numbers[code] * of_app
        self._numbers = {found[at]: int(numbers[at]) for at in known}

    def changes(self, baseline: str | None) -> list[_Change]:
        """Each version against the one that its hosts ran before, the newest first."""
        pairs = defaultdict(list)
        for (resource, new), number in reversed(self._numbers.items()):
            if old := self._baseline(resource, new, baseline):
                levels = (old, new) if old[0] == new[0] else ((old[0], None), (new[0], None))
                pairs[levels, resource == "cpu"].append((self._numbers[resource, old], number))
        return [_Change(levels, own) for (levels, _), own in pairs.items()]

    def _baseline(self, resource: str | None, new: Level, named: str | None) -> Level:
        levels = [level for of, level in self._numbers if of == resource]
        options = earlier_versions(new, levels[: levels.index(new)], resource == "cpu")
        if named:
            fitting = [level for level in levels if is_named(Factor.VERSION, level, named)]
            options = [] if new in fitting else fitting[::-1]

        def in_common(of_run: Codes, old: Level) -> int:
            sides = (of_run[self.of_run == self._numbers[resource, each]] for each in (old, new))
            return len(np.intersect1d(*sides))

        shared = [in_common(self._runs.host, level) for level in options]
        common = (
            each for each, n in zip(options, shared, strict=True) if n >= _COMMON * max(shared)
        )
        old = next(common, None)
        if not old or max(shared):
            return old
        # Each platform and plan class has numbers of its own, and is for other hosts.
        is_successor = old[0] != new[0] == levels[-1][0] and in_common(self._system, old)
        return old if is_successor else None


class _Model:
    """One app's fit, and its changes pooled."""

    def __init__(self, project: Project, of_app: Flags, versions: _Versions) -> None:
        self._project, self._runs, self._version = project, project.runs, versions.of_run
        self._of_app = of_app
        own = slice(None) if of_app.all() else of_app[project.run]
        self._workunit = np.cumsum(np.diff(project.workunit[own], prepend=-1) > 0) - 1
        self._run = project.run[own]
        # A release is one version, whatever its plan classes and makes of card.
        release, numbers = _by_kind(project, lambda kind: kind["version"])
        place = np.zeros(len(numbers), dtype=np.int64)
        np.maximum.at(place, release, self._version)
        logs, sent_at = np.log(project.elapsed_s[own]), project.sent_at[own]
        self._fit = ProjectFit(Tasks(logs, self._run, self._workunit, sent_at, place[release]))

    def pooled(self, change: _Change, question: Question) -> Iterator[Comparison]:
        """A result for each group that has chosen hosts on the candidate."""
        runs = self._runs
        is_old, is_new = (np.isin(self._version, each) for each in zip(*change.pairs, strict=True))
        has_tried = np.isin(runs.host, runs.host[is_new])
        old, new = self._matched(change)
        changes = self._changes(old, new)
        is_alike = ~unlike_their_peers(
            changes, [self._groups(each)[0][new // 2] for each in _PEERS]
        )
        shared = self._fit.shared_variance(old[is_alike], new[is_alike]) if is_alike.any() else 0
        is_later = runs.last >= np.median(runs.first[is_new])
        controls = len(
            np.unique(runs.host[self._of_app & ~has_tried & is_later & (runs.timed > 0)])
        )

        group, names = self._groups(question.pool)
        is_counted = (is_new | (is_old & has_tried)) & runs.is_chosen
        workunits = self._shared_workunits(np.where(is_new & is_counted, group, -1), len(names))
        for number in sorted(np.unique(group[is_new & is_counted]).tolist(), key=names.__getitem__):
            own = np.flatnonzero(is_counted & (group == number))
            matched = (group[new // 2] == number) & runs.is_chosen[new // 2]
            result = self._without_a_change(change, own, is_new[own], question.margin)
            used, ratios = matched & is_alike, np.zeros(0)
            if matched.any():
                if (matched & ~is_alike).sum() > _MOST_LEFT_OUT * matched.sum():
                    used = matched
                    result = replace(result, confounded_with=[confounder_name(Factor.GPU)])
                elif shared > _NO_CONTROLS_SD**2:
                    result = replace(result, confounded_with=[Confounder.WORK])
                result = self._with_the_change(result, changes, matched, used, old, shared)
                ratios = np.array(result.host_speedups)
            counts = _counts(runs, own, is_new[own])
            pool = pools.pool_of(
                dict(zip(question.pool, names[number], strict=True)),
                counts,
                ratios,
                failures_seen=(result.baseline.failures_seen, result.candidate.failures_seen),
                confounded_hosts=_on_both(runs, own, is_new[own]) - len(ratios),
            )
            result = replace(
                result,
                setup=result.setup | pool.levels,
                pool=replace(
                    pool, control_hosts=controls, began_at=float(runs.first[is_new].min())
                ),
                paired_workunits=int(workunits[number]),
            )
            yield pools.with_failures(result)

    def _groups(self, keys: tuple[str, ...]) -> tuple[Codes, list[Level]]:
        return _by_kind(self._project, lambda kind: tuple(pools.name_in(kind, key) for key in keys))

    def _matched(self, change: _Change) -> tuple[Codes, Codes]:
        """The parts of runs to compare: those of one setup that are nearest in time."""
        runs, fit, found = self._runs, self._fit, []
        for pair in change.pairs:
            old, new = (np.flatnonzero((self._version == each) & (runs.timed > 0)) for each in pair)
            _, in_old, in_new = np.intersect1d(
                runs.setup[old], runs.setup[new], return_indices=True
            )
            found.append((old[in_old], new[in_new]))
        old, new = (2 * np.concatenate(side)[:, None] for side in zip(*found, strict=True))
        old, new = old + np.array([0, 0, 1, 1]), new + np.array([0, 1, 0, 1])
        apart = np.where(fit.tasks[old] * fit.tasks[new], np.abs(fit.at[old] - fit.at[new]), np.inf)
        nearest = np.arange(len(old)), apart.argmin(axis=1)
        return old[nearest], new[nearest]

    def _changes(self, old: Codes, new: Codes) -> HostChanges:
        runs, fit = self._runs, self._fit
        good_s = np.maximum((runs.tasks - runs.failed) * runs.elapsed_s, 1e-9)
        valid = (runs.validated - runs.invalid).clip(0)
        valid = np.where(valid, valid, runs.timed.clip(1))
        lost = (1 + runs.failed_s / good_s) * (1 + runs.invalid / valid) - 1
        # The tasks of the day of a step look like a tail.
        tail = np.where(fit.tasks[1::2], 0, fit.tail[::2])
        sides = np.array([old, new]) // 2
        return HostChanges(
            host=runs.host[new // 2],
            speed=fit.level[old] - fit.level[new],
            variance=fit.variance[old] + fit.variance[new],
            tasks=runs.timed[sides].astype(np.float64),
            tail=tail[sides],
            lost=lost[sides],
        )

    def _shared_workunits(self, group_of_run: Codes, groups: int) -> Codes:
        """For each group, how many of its workunits another task ran too."""
        group = group_of_run[self._run]
        counted = (group >= 0) & (np.bincount(self._workunit) > 1)[self._workunit]
        keys = np.sort(self._workunit[counted] * groups + group[counted])
        return np.bincount(keys[np.diff(keys, prepend=-1) > 0] % groups, minlength=groups)

    def _without_a_change(
        self, change: _Change, own: Codes, is_new: Flags, margin: float
    ) -> Comparison:
        runs = self._runs
        old, new = (
            _side(label(Factor.VERSION, level), runs, places)
            for level, places in zip(change.levels, (own[~is_new], own[is_new]), strict=True)
        )
        kinds = [self._project.kinds[kind] for kind in np.unique(runs.kind[own]).tolist()]
        setup = shared_facts([Setup(**kind | {"host": "", "labels": ()}) for kind in kinds])
        return Comparison(
            setup | {"host": None, "version": None},
            Factor.VERSION,
            old,
            new,
            speedup=None,
            low=None,
            high=None,
            verdict="unsure",
            hosts_disagree=False,
            margin=margin,
            levels=change.levels,
        )

    def _with_the_change(
        self,
        result: Comparison,
        changes: HostChanges,
        matched: Flags,
        used: Flags,
        old: Codes,
        shared: float,
    ) -> Comparison:
        """The candidate's figures are those that it would have on the baseline's work."""
        together, logs = pool_project(changes, matched, used, shared, result.margin)
        speed = math.exp(plain_speed(changes, used))
        elapsed = math.exp(np.log(self._runs.elapsed_s[old[used] // 2]).mean())
        before = replace(
            result.baseline, elapsed_s=elapsed, tasks_per_day=DAY / elapsed, hosts=len(logs)
        )
        ratio = math.exp(together.log_mean)
        after = replace(
            result.candidate,
            elapsed_s=elapsed / speed,
            tasks_per_day=DAY / elapsed * ratio,
            hosts=len(logs),
        )
        result = replace(
            result,
            baseline=before,
            candidate=after,
            hosts_disagree=together.disagree,
            speed_change=Change(speed),
            host_speedups=np.exp(logs).tolist(),
            variance=together.variance,
        )
        verdict = with_verdict(result, Change.of(ratio, together.variance), followed=True)
        return replace(verdict, more_tasks_needed=None)


def _side(name: str, runs: Runs, own: Codes) -> Side:
    tasks, failed, invalid, validated = (
        int(column[own].sum()) for column in (runs.tasks, runs.failed, runs.invalid, runs.validated)
    )
    return Side(
        name,
        n=tasks - failed - invalid,
        elapsed_s=None,
        cpu_s=None,
        tasks_per_day=None,
        failed=failed,
        invalid=invalid,
        invalid_rate=invalid / validated if validated else None,
        validated=validated,
        hosts=len(np.unique(runs.host[own])),
        failures_seen=bool(runs.failures_seen[own].any()),
    )


def _counts(runs: Runs, own: Codes, is_new: Flags) -> Floats:
    """As `pools.pool_of` takes them."""
    hosts, host = np.unique(runs.host[own], return_inverse=True)
    columns = runs.tasks, runs.failed, runs.invalid, runs.validated
    counts = [np.bincount(2 * host + is_new, each[own], 2 * len(hosts)) for each in columns]
    return np.array(counts, dtype=np.float64).reshape(len(columns), -1, 2)


def _on_both(runs: Runs, own: Codes, is_new: Flags) -> int:
    """How many hosts have timed tasks on both sides."""
    is_timed = runs.timed[own] > 0
    host = runs.host[own]
    return len(np.intersect1d(host[is_timed & is_new], host[is_timed & ~is_new]))
