"""Group the speed-ups measured within hosts, and pool each group with hosts as the units."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

from ...data import gpus
from ...data.factors import FACTORS, Factor, FactorSpec, label
from ...data.names import UNKNOWN
from ...util.arrays import Floats
from ..cohorts.cohort import Cohort, grouped, timed
from ..cohorts.families import Family, fuller_driver
from ..cohorts.latest import ended
from ..cohorts.setup import sole
from ..cohorts.side import Side, lost_tasks_of
from ..stats import thresholds
from ..stats.change import Change, Variance
from ..stats.losses import rate_rose
from ..stats.pooling import Pooled, pool
from ..stats.published import VARIANCE_WITHOUT_SD
from .pair import Pair
from .results import Comparison, Omissions, Pool
from .verdict import with_verdict


def _pool_key(row: FactorSpec) -> Callable[[dict[str, Any]], str | None]:
    def group(setup: dict[str, Any]) -> str | None:
        level = setup[row.columns[0]] or setup["labels"].get(row.name)
        return row.pool(level) if level and row.pool else None

    return group


_VENDORS = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "apple": "Apple"}

# For each value of --pool, the function that gives the group of a result's `setup`.
KEYS: dict[str, Callable[[dict[str, Any]], str | None]] = {
    **{str(name): _pool_key(row) for name, row in FACTORS.items() if row.pool},
    "architecture": lambda setup: setup["gpu"] and gpus.architecture(setup["gpu"]),
    "vendor": lambda setup: (
        _VENDORS.get(setup["resource"]) or _VENDORS.get(gpus.vendor_of(setup["gpu"] or "") or "")
    ),
}
SYNONYMS = {"family": "architecture"}

Group = tuple[dict[str, str], list[Comparison]]  # its level of each key, and its hosts' comparisons


def name_in(setup: dict[str, Any], key: str) -> str:
    """A setup's group in a project, where no host is left out for lack of one."""
    return KEYS[key](setup) or ("CPU" if setup["resource"] == "cpu" and key != "os" else UNKNOWN)


def groups_of(
    comparisons: list[Comparison], keys: tuple[str, ...]
) -> tuple[list[Group], list[Comparison]]:
    """Group comparisons by app, change and pool keys. Also return those with an unknown key."""
    groups, unplaced = defaultdict(list), []
    for each in _with_whole_drivers(list(_with_plan_classes(comparisons))):
        kind = tuple(KEYS[key](each.setup) or "" for key in keys)
        if all(kind):
            app = each.setup["project"], each.setup["app"], each.setup["resource"] == "cpu"
            groups[*app, each.baseline.label, each.candidate.label, kind].append(each)
        else:
            unplaced.append(each)
    named = [(dict(zip(keys, name[-1], strict=True)), groups[name]) for name in sorted(groups)]
    return named, unplaced


def failures_with_no_baseline(families: list[Family], pairs: list[Pair]) -> Iterator[Pair]:
    """Pairs for hosts that only ever ran the new version, and failed every task.

    Their failures are pooled with the hosts that tried the same version.
    """
    baselines: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        setup = pair.candidate[0].setup
        baselines[setup.project, setup.app, pair.labels[1]][pair.labels[0]] += 1
    paired = {cohort for pair in pairs for cohort in pair.cohorts}
    for family in families:
        for (level, _), own in grouped(family, _version_and_card).items():
            name = label(Factor.VERSION, level)
            usual = baselines[own[0].setup.project, own[0].setup.app, name]
            if usual and not paired.intersection(own) and not timed(own) and ended(own):
                yield Pair(Factor.VERSION, [], own, (usual.most_common(1)[0][0], name))


def _version_and_card(cohort: Cohort) -> tuple[Any, str | None]:
    return cohort.setup.level(Factor.VERSION), cohort.setup.gpu


def _with_whole_drivers(comparisons: list[Comparison]) -> Iterator[Comparison]:
    """One host's files may say 550.54 where another's say 550.54.14."""
    drivers = {each.setup["driver"] for each in comparisons} - {None}
    whole = {driver: fuller_driver(driver, drivers) or driver for driver in drivers}
    for each in comparisons:
        yield replace(each, setup=each.setup | {"driver": whole.get(each.setup["driver"])})


def _with_plan_classes(comparisons: list[Comparison]) -> Iterator[Comparison]:
    """Read 1.52 as 1.52 (cuda32), if the make of card has run no other plan class of it."""

    def release(each: Comparison, number: str) -> tuple[str, ...]:
        return each.setup["project"], each.setup["app"], each.setup["resource"], number

    def is_of_versions(each: Comparison) -> bool:
        on_a_card = each.setup["resource"] != "cpu"
        return each.factor == Factor.VERSION and on_a_card and None not in each.levels

    classes = defaultdict(set)
    for each in filter(is_of_versions, comparisons):
        for number, plan_class in each.levels:
            classes[release(each, number)].add(plan_class)
    for each in comparisons:
        if is_of_versions(each):
            old, new = (
                (number, plan_class or sole(classes[release(each, number)]))
                for number, plan_class in each.levels
            )
            baseline = replace(each.baseline, label=label(Factor.VERSION, old))
            candidate = replace(each.candidate, label=label(Factor.VERSION, new))
            each = replace(each, baseline=baseline, candidate=candidate, levels=(old, new))
        yield each


Hosts = list[list[Comparison]]  # each host's comparisons

# A group is listed early, whatever its speed, if it loses this share of its tasks, or this share
# of its hosts fail every task.
_MANY_LOST, _MANY_FAILING = 0.2, 0.05


def pooled(
    comparisons: list[Comparison], keys: tuple[str, ...], omissions: Omissions
) -> tuple[list[Comparison], Omissions]:
    """A pooled result for each group. The worst come first."""
    poolable = [each for each in comparisons if each.speedup or each.only_fails]
    groups, unplaced = groups_of(poolable, keys)
    pools = [_combined(group, levels) for levels, group in groups]
    pools.sort(key=worst_first)
    return pools, replace(
        omissions,
        comparisons_not_poolable=len(comparisons) - len(poolable),
        keys_not_known=[key for key in keys if not all(KEYS[key](each.setup) for each in unplaced)],
        cards_not_pooled=sorted({each.setup["gpu"] for each in unplaced}, key=str),
        failures_not_pooled=sum(each.candidate.bad for each in unplaced),
    )


def has_failing_hosts(pool: Pool) -> bool:
    """Whether more hosts fail every task than the few that any large group has."""
    return pool.failing_hosts > _MANY_FAILING * pool.hosts


def worst_first(result: Comparison) -> tuple[float, ...]:
    """A sort key: groups that only fail, then those that lose many tasks, then by their change."""
    pool, side = result.pool, result.candidate
    lost = side.bad / (side.ended or 1)
    is_failing = lost > _MANY_LOST or bool(pool and (pool.failures_rose or has_failing_hosts(pool)))
    speedup = math.inf if result.confounded_with else result.speedup or math.inf
    return not result.only_fails, not is_failing, -lost * is_failing, speedup


def _combined(everyone: list[Comparison], levels: dict[str, str]) -> Comparison:
    """Confounded hosts are pooled only where there is no other, and the result is confounded."""
    failing = [each for each in everyone if each.only_fails]
    timed = [each for each in everyone if each.speedup]
    used = [each for each in timed if each.verdict != "confounded"] or timed
    hosts = _by_host(used or failing)
    first = everyone[0]
    candidate = _side([[each.candidate for each in own] for own in hosts])
    result = Comparison(
        setup=_shared_setup(used + failing) | levels,
        factor=first.factor,
        baseline=_side([[each.baseline for each in own] for own in hosts]),
        candidate=_with_losses(candidate, failing) if used else candidate,
        speedup=None,
        low=None,
        high=None,
        verdict="unsure",
        confounded_with=list(dict.fromkeys(why for each in used for why in each.confounded_with)),
        hosts_disagree=False,
        margin=first.margin,
        levels=first.levels,
        published=any(each.published for each in used or failing),
        published_hosts=sum(own[0].published for own in hosts),
        shared=any(each.shared for each in everyone),
        paired_workunits=max(each.paired_workunits for each in everyone),
    )
    if used:
        result = _with_the_change(result, hosts)
    return with_failures(replace(result, pool=_row(everyone, result, levels)))


def _by_host(comparisons: list[Comparison]) -> Hosts:
    by_host = defaultdict(list)
    for each in comparisons:
        by_host[each.setup["host"]].append(each)
    return list(by_host.values())


def _with_the_change(result: Comparison, hosts: Hosts) -> Comparison:
    followed = any(
        each.verdict_details and each.verdict_details.followed for own in hosts for each in own
    )
    logs = [_log_of_one_host(own, lambda each: each.speedup) for own in hosts]
    variances = [_variance_of_one_host(own, is_alone=len(hosts) == 1) for own in hosts]
    together = pool(logs, variances, result.margin, followed)
    speeds = [_log_of_one_host(own, _plain_speed) for own in hosts]
    result = replace(
        result,
        hosts_disagree=together.disagree,
        speed_change=Change(math.exp(fmean(speeds))),
        host_speedups=list(map(math.exp, logs)),
        energy_change=_energy_change(hosts, together),
    )
    return with_verdict(result, Change.of(math.exp(together.log_mean), together.variance), followed)


def _energy_change(everyone: Hosts, work: Pooled) -> Change | None:
    hosts = _by_host([each for own in everyone for each in own if each.energy_change])
    if not hosts:
        return None
    if list(map(len, hosts)) != list(map(len, everyone)):
        return _by_the_draw(hosts, work)
    if len(hosts) == len(hosts[0]) == 1:
        return hosts[0][0].energy_change
    logs = [_log_of_one_host(own, _energy_ratio) for own in hosts]
    together = pool(logs, [_variance_of_one_host(own, is_alone=False) for own in hosts])
    return Change.of(math.exp(together.log_mean), together.variance)


def _by_the_draw(metered: Hosts, work: Pooled) -> Change:
    """The change in work per kWh, from the metered hosts' draw and all hosts' work.

    The metered hosts' own figure would suggest a trade-off where they merely gained more.
    """
    savings = [
        _log_of_one_host(own, _energy_ratio) - _log_of_one_host(own, lambda each: each.speedup)
        for own in metered
    ]
    saving = pool(savings, [_variance_of_one_host(own, is_alone=False) for own in metered])
    variance = work.variance + saving.variance if work.variance and saving.variance else None
    return Change.of(math.exp(work.log_mean + saving.log_mean), variance)


def _energy_ratio(each: Comparison) -> float | None:
    return each.energy_change.ratio if each.energy_change else None


def _row(everyone: list[Comparison], result: Comparison, levels: dict[str, str]) -> Pool:
    hosts = _by_host(everyone)
    working = [[each for each in own if each.speedup] for own in hosts]
    clear = [[each for each in own if each.verdict != "confounded"] for own in working]
    used = working if result.confounded_with else clear
    counts = np.zeros((4, len(hosts), 2))
    for host, own in enumerate(hosts):
        for each in own:
            for number, side in enumerate((each.baseline, each.candidate)):
                counts[:, host, number] += side.ended, side.failed, side.invalid, side.validated
    # A published row may give failures and no count of tasks.
    is_counted = not any(each.published for each in everyone)
    pool = pool_of(
        levels,
        counts,
        np.array(result.host_speedups),
        failures_seen=(
            is_counted and all(each.baseline.failures_seen for each in everyone),
            any(each.candidate.failures_seen for each in everyone),
        ),
        confounded_hosts=clear.count([]) - working.count([]),
    )
    return replace(
        pool,
        hosts=len(hosts),
        failing_hosts=working.count([]),
        failing_tasks=sum(each.candidate.bad for each in everyone if each.only_fails),
        lost_tasks=lost_tasks_of(each.candidate for each in everyone),
        metered_hosts=sum(any(map(_energy_ratio, own)) for own in used),
    )


def pool_of(
    levels: dict[str, str],
    counts: Floats,
    speedups: Floats,
    failures_seen: tuple[bool, bool],
    confounded_hosts: int,
) -> Pool:
    """A group's row. `counts` has tasks, failed, invalid and validated, by host and then side."""
    tasks, failed, invalid, validated = counts
    bad = failed + invalid
    is_failing = (bad == tasks)[:, 1] & (tasks[:, 1] > 0)
    errors, invalids = (
        [float(part / whole) if whole else None for part, whole in zip(*each, strict=True)]
        for each in counts.sum(axis=1)[[[1, 0], [2, 3]]]
    )
    rates = [(invalid, validated), *([(failed, tasks), (bad, tasks)] if failures_seen[0] else [])]
    return Pool(
        by=", ".join(levels),
        group=", ".join(dict.fromkeys(levels.values())),
        levels=levels,
        hosts=int(np.count_nonzero(tasks[:, 1])),
        failing_hosts=int(is_failing.sum()),
        failing_tasks=int(tasks[is_failing, 1].sum()),
        confounded_hosts=max(confounded_hosts, 0),
        metered_hosts=0,
        least=float(speedups.min()) if len(speedups) else None,
        most=float(speedups.max()) if len(speedups) else None,
        tasks=int(tasks[:, 1].sum()),
        failed=int(failed[:, 1].sum()),
        failures_seen=failures_seen[1],
        invalid=int(invalid[:, 1].sum()),
        validated=int(validated[:, 1].sum()),
        error_rate_before=errors[0] if failures_seen[0] else None,
        error_rate_after=errors[1] if failures_seen[1] else None,
        invalid_rate_before=invalids[0],
        invalid_rate_after=invalids[1],
        failures_rose=any(rate_rose(*each) for each in rates),
    )


def with_failures(result: Comparison) -> Comparison:
    """Adjust a pool's verdict for failures, which may cost little time and still matter most."""
    pool = result.pool
    if pool is None:
        return result
    are_many = pool.failing_tasks >= thresholds.MIN_FAILURES_FOR_A_VERDICT
    if are_many and result.only_fails:
        return replace(result, verdict="slower")
    fails_on_half = are_many and pool.failing_hosts >= result.baseline.hosts
    if (fails_on_half or pool.failures_rose) and result.verdict in ("faster", "same"):
        result = replace(result, verdict="unsure")
    disagree = result.hosts_disagree or (are_many and pool.failing_hosts > 0)
    return replace(result, hosts_disagree=disagree)


def _shared_setup(group: list[Comparison]) -> dict[str, Any]:
    setup = {
        name: fact if all(each.setup[name] == fact for each in group) else None
        for name, fact in group[0].setup.items()
    }
    return setup | {"host": None, "labels": setup["labels"] or {}}


def _with_losses(side: Side, failing: list[Comparison]) -> Side:
    """Add the failures of hosts on which every task failed, which have no speed-up to pool."""
    counts = _side([[side, *(each.candidate for each in failing)]])
    return replace(
        side,
        failed=counts.failed,
        invalid=counts.invalid,
        invalid_rate=counts.invalid_rate,
        validated=counts.validated,
        outcomes=counts.outcomes,
    )


def _plain_speed(each: Comparison) -> float | None:
    return each.speed_change.ratio if each.speed_change else each.speedup


def _weight(each: Comparison) -> float:
    """The weight of a setup within its host, by its tasks. A row with no count is one task."""
    return 1 / (1 / (each.baseline.n or 1) + 1 / (each.candidate.n or 1))


def _log_of_one_host(own: list[Comparison], ratio: Callable[[Comparison], float | None]) -> float:
    return fmean([math.log(ratio(each) or 1) for each in own], list(map(_weight, own)))


def _variance_of_one_host(own: list[Comparison], is_alone: bool) -> Variance | None:
    """The mean variance of a host's setups. They share its drift, so their errors don't cancel."""
    with_variance = [(each.variance, _weight(each)) for each in own if each.variance]
    if not with_variance:
        return (
            VARIANCE_WITHOUT_SD + VARIANCE_WITHOUT_SD if own[0].published and not is_alone else None
        )
    mean = fmean(
        [variance.value for variance, _ in with_variance], [weight for _, weight in with_variance]
    )
    heaviest, _ = max(with_variance, key=lambda each: each[1])
    return Variance(mean, heaviest.degrees_of_freedom)


def _side(hosts: list[list[Side]]) -> Side:
    sides = [side for own in hosts for side in own]

    def typical(figure: str) -> float | None:
        by_host = [list(filter(None, (getattr(side, figure) for side in own))) for own in hosts]
        means = [geometric_mean(values) for values in by_host if values]
        return geometric_mean(means) if means else None

    invalid, validated = sum(side.invalid for side in sides), sum(side.validated for side in sides)
    return Side(
        label=sides[0].label,
        n=sum((side.n for side in sides[1:]), sides[0].n),
        elapsed_s=typical("elapsed_s"),
        cpu_s=typical("cpu_s"),
        tasks_per_day=typical("tasks_per_day"),
        failed=sum(side.failed for side in sides),
        invalid=invalid,
        invalid_rate=invalid / validated if validated else None,
        validated=validated,
        aborted=sum(side.aborted for side in sides),
        left_out=sum(side.left_out for side in sides),
        work_per=sides[0].work_per,
        credit_per_day=typical("credit_per_day"),
        tasks_per_kwh=typical("tasks_per_kwh"),
        watts=typical("watts"),
        credit_per_kwh=typical("credit_per_kwh"),
        hosts=len(hosts),
        failures_seen=all(side.failures_seen for side in sides),
        outcomes=sum((side.outcomes for side in sides), Counter()),
        lost_tasks=lost_tasks_of(sides),
    )
