"""Compare cards or hosts with one another, and rank the card models by their good work."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from statistics import geometric_mean, median

from ...data.factors import Factor, watts_in
from ...data.times import DAY
from ..cohorts.cohort import (
    Cohort,
    grouped,
    held_levels,
    is_mostly_known,
    known,
    timed,
    timings_of,
    untimed_of,
)
from ..cohorts.latest import at_current_speed, current_setup, ended, last_ended
from ..cohorts.published import figures_of, is_published, is_the_users, log_cost
from ..cohorts.reported_rate import with_reported_concurrency
from ..cohorts.selection import Row
from ..cohorts.setup import EARLIER_VERSION, sole
from ..cohorts.side import Side, lost_tasks_of
from ..cohorts.ticks import with_rounding
from ..cohorts.timings import TaskOutcome
from ..stats import thresholds
from ..stats.change import Effect, Variance
from ..stats.pooling import pool, variance_of_mean
from ..stats.published import VARIANCE_WITHOUT_SD
from .confounders import has_unknown_concurrency
from .pair import Pair
from .pairing import in_order, named_level
from .results import Comparison, Comparisons, Rank


class CardHistory:
    """One host's cards of one model, and the versions of one app that they ran enough tasks of."""

    def __init__(self, cohorts: list[Cohort], all_tasks: bool) -> None:
        self.cohorts, self._all_tasks = cohorts, all_tasks
        by_version = grouped(cohorts, lambda cohort: cohort.setup.version)
        enough = min(thresholds.MIN_TASKS_TO_RANK, max(map(ended, by_version.values())))
        tried = {version: own for version, own in by_version.items() if ended(own) >= enough}
        # A version that only failed counts until the card has gone back to one that works.
        working_until = max((last_ended(own) for own in tried.values() if timed(own)), default=0)
        self._tried = {
            version: own
            for version, own in tried.items()
            if timed(own) or last_ended(own) >= working_until
        }
        self.versions = {each for each in self._tried if each not in (None, EARLIER_VERSION)}
        self._entries: dict[str | None, list[Cohort]] = {}

    def on(self, version: str | None) -> list[Cohort]:
        """The current cohorts of a version. A card with no known version matches any."""
        if version not in self._entries:
            cohorts = current_setup(self._of_version(version))
            if not self._all_tasks:
                cohorts = at_current_speed(cohorts)
            self._entries[version] = with_reported_concurrency(cohorts)
        return self._entries[version]

    def _of_version(self, version: str | None) -> list[Cohort]:
        if version in self.versions:
            return self._tried[version]
        if self.versions:
            return []
        return [cohort for own in self._tried.values() for cohort in own]


class Lineup:
    """The cards' models, or the hosts, that ran one app. Each is a level of the factor."""

    def __init__(self, cohorts: list[Cohort], factor: str, all_tasks: bool = False) -> None:
        placed = [each for each in cohorts if each.setup.level(factor) and ended([each])]
        by_level = grouped(placed, lambda cohort: str(cohort.setup.level(factor)))
        self.cards = {level: _cards(own, factor, all_tasks) for level, own in by_level.items()}
        self._versions = {level: _versions(cards) for level, cards in self.cards.items()}
        self._newest_first = _newest_first(placed)
        self.version = self._common_version()

    def _common_version(self) -> str | None:
        """The newest version that most have run. One straggler must not hold the rest back."""
        ran = Counter(version for own in self._versions.values() for version in own)
        majority = sum(map(bool, self._versions.values())) // 2 + 1
        enough = min(majority, max(ran.values(), default=1))
        return next((version for version in self._newest_first if ran[version] >= enough), None)

    def version_of(self, *levels: str) -> str | None:
        """The common version if these levels have all run it, or else the newest that they have."""
        shared = set.intersection(*(self._versions[level] for level in levels))
        return next((each for each in (self.version, *self._newest_first) if each in shared), None)

    def entry(self, level: str, version: str | None = None) -> list[Cohort]:
        """The cohorts that represent a level, at its current settings and speed."""
        version = version or self.version_of(level)
        return [cohort for card in self.cards[level] for cohort in card.on(version)]


def _cards(cohorts: list[Cohort], factor: str, all_tasks: bool) -> list[CardHistory]:
    if factor == Factor.GPU:
        by_host = grouped(cohorts, lambda cohort: cohort.setup.host)
        return [CardHistory(own, all_tasks) for own in by_host.values()]
    # The mean of a host's unlike cards would be no card's figure.
    if len(known(cohorts, Factor.GPU)) > 1:
        cohorts = max(grouped(cohorts, lambda cohort: cohort.setup.gpu).values(), key=timed)
    return [CardHistory(cohorts, all_tasks)]


def _versions(cards: list[CardHistory]) -> set[str | None]:
    """The versions run: by the user's own cards if any, so shared data can't displace them."""
    own = [card for card in cards if card.versions and is_the_users(card.cohorts[0])]
    return {version for card in own or cards for version in card.versions}


def _newest_first(cohorts: list[Cohort]) -> list[str]:
    """Version numbers without plan classes, since each make of card has its own."""
    numbered = [cohort for cohort in cohorts if cohort.setup.version]
    by_level = grouped(numbered, lambda cohort: (cohort.setup.version, None))
    return [number for number, _ in reversed(in_order(Factor.VERSION, by_level))]


def across_machines(lineup: Lineup, factor: str, baseline: str | None) -> Iterator[Pair]:
    """Each card or host against the best known one, on a version that both have run.

    That is the user's own if there is one, on the common version, with the most tasks a host.
    """
    entries = {level: lineup.entry(level) for level in lineup.cards}

    def place(level: str) -> tuple[object, ...]:
        cohorts = entries[level]
        foreign = [not is_the_users(cohort) for cohort in cohorts]
        tasks_a_host = timed(cohorts) / len(known(cohorts, Factor.HOST))
        is_off_version = lineup.version_of(level) != lineup.version
        return all(foreign), any(foreign), is_off_version, -tasks_a_host, level

    levels = sorted(entries, key=place)
    working = [level for level in levels if timed(entries[level])]
    first = named_level(factor, working, baseline) if baseline else next(iter(working), None)
    for level in levels:
        if first not in (None, level):
            version = lineup.version_of(first, level)
            old = lineup.entry(first, version)
            if timed(old):
                yield Pair(factor, old, lineup.entry(level, version), (first, level))


def log_cost_over_hosts(hosts: list[Side]) -> Effect:
    """The log of the card's seconds for one good task, with each host counting once.

    A host on which every task failed counts too, and brings no work.
    """
    working = [host for host in hosts if host.tasks_per_day]
    costs = [_log_cost_of_a_host(host, is_alone=len(working) == 1) for host in working]
    pooled = pool([cost.size for cost in costs], [cost.variance for cost in costs])
    effect = Effect(pooled.log_mean, pooled.variance)
    if failing := len(hosts) - len(working):
        binomial = Variance(failing / (len(hosts) * len(working)))
        effect += Effect(math.log(len(hosts) / len(working)), binomial)
    return effect


def _log_cost_of_a_host(host: Side, is_alone: bool) -> Effect:
    if not len(host.timings):  # it has only published figures
        cost = log_cost(host)
        return cost if is_alone else Effect(cost.size, cost.variance or VARIANCE_WITHOUT_SD)
    costs = host.timings.cost()
    cost = Effect(math.log(costs.mean()), variance_of_mean(costs))
    return with_rounding(cost, host.timings.elapsed) + host.lost.known


def tasks_per_kwh(hosts: list[Side]) -> float | None:
    """The geometric mean over the hosts for which it is known."""
    known = sorted(host.tasks_per_kwh for host in hosts if host.tasks_per_kwh)
    return geometric_mean(known) if known else None


def sides_by_host(cohorts: list[Cohort]) -> list[Side]:
    """The figures of each host."""
    by_host = grouped(cohorts, lambda cohort: cohort.setup.host)
    return [figures_of(host, own) for host, own in by_host.items()]


def ranked(lineup: Lineup) -> list[Rank]:
    """The card models, most work first."""
    hosts = {card.cohorts[0].setup.host for cards in lineup.cards.values() for card in cards}
    ranks = [_rank(lineup, model, is_one_host=len(hosts) == 1) for model in lineup.cards]
    return sorted(ranks, key=lambda rank: -rank.tasks_per_day)


def _rank(lineup: Lineup, model: str, is_one_host: bool) -> Rank:
    version, cohorts = lineup.version_of(model), lineup.entry(model)
    hosts = sides_by_host(cohorts)
    own = list(filter(is_the_users, cohorts))
    limit = sole(known(cohorts, Factor.POWER)) if is_mostly_known(cohorts, Factor.POWER) else None
    a_day = _tasks_a_day(cohorts, hosts)
    own_a_day = a_day if own == cohorts else _tasks_a_day(own, sides_by_host(own))
    return Rank(
        app=cohorts[0].setup.app,
        gpu=model,
        version=version,
        hosts=len(hosts),
        n=sum((host.n for host in hosts[1:]), hosts[0].n),
        tasks_per_day=a_day,
        tasks_per_kwh=tasks_per_kwh(hosts),
        published=any(map(is_published, cohorts)),
        project=cohorts[0].setup.project,
        failed=sum(host.failed for host in hosts),
        invalid=sum(host.invalid for host in hosts),
        lost_tasks=lost_tasks_of(hosts),
        failures_seen=all(host.failures_seen or not host.n for host in hosts),
        concurrency=sole(known(cohorts, Factor.CONCURRENCY)),
        power_limit_w=watts_in(limit),
        work_per=sole((host.work_per for host in hosts if host.tasks_per_day), "running task"),
        shared=any(cohort.shared for cohort in cohorts),
        own_hosts=len({cohort.setup.host for cohort in own}),
        own_tasks_per_day=own_a_day if own else None,
        common_version=lineup.version,
        at_todays_settings=all(_is_as_today(card, version) for card in lineup.cards[model]),
        hosts_on_other_versions=len(lineup.cards[model]) - len(hosts),
        comparable=is_one_host or not has_unknown_concurrency(cohorts),
        since=_at_its_speed_since(cohorts),
    )


def _at_its_speed_since(cohorts: list[Cohort]) -> datetime | None:
    """The latest date before which one of its hosts' tasks are left out, for a change in speed."""
    starts = [
        timings_of(own).at[0]
        for own in grouped(cohorts, lambda cohort: cohort.setup.host).values()
        if timed(own) and untimed_of(own).has_outcome(TaskOutcome.FAR_FROM_THE_CHANGE).any()
    ]
    return datetime.fromtimestamp(max(starts) // 1, UTC) if starts else None


def _tasks_a_day(cohorts: list[Cohort], hosts: list[Side]) -> float:
    return DAY / math.exp(log_cost_over_hosts(hosts).size) if timed(cohorts) else 0


def _is_as_today(card: CardHistory, version: str | None) -> bool:
    """A card that has moved on from this version may have changed its settings since."""
    then, now = card.on(version), current_setup(card.cohorts)
    if not any(cohort.timings.dated for cohort in then):
        return True
    settings = (
        [held_levels(cohorts, factor) for cohorts in (then, now)]
        for factor in (Factor.CONCURRENCY, Factor.POWER)
    )
    return not any(old and new and old != new for old, new in settings)


def in_its_order(result: Comparisons, prices: list[Row]) -> Comparisons:
    """The result with its final ranking: paired, priced, and ordered as its question asks.

    `prices` are the rows of `card_prices`. Cards whose figure is unknown come last.
    """
    cards = grouped(result.cohorts, lambda cohort: cohort.setup.host)
    by_model = defaultdict(list)
    for row in prices:
        by_model[row["gpu"] or sole(known(cards.get(row["host"], []), Factor.GPU))].append(
            row["price"]
        )
    ranks = []
    for rank in _on_identical_work(result.ranking, result.comparisons):
        price = median(by_model[rank.gpu]) if rank.gpu in by_model else None
        per_price = price and rank.tasks_per_day / price
        ranks.append(
            replace(rank, price=price, tasks_per_price=per_price, ranked_by=result.question.rank)
        )
    apps = list(dict.fromkeys((rank.project, rank.app) for rank in ranks))
    ranks.sort(key=lambda x: (apps.index((x.project, x.app)), x.figure is None, -(x.figure or 0)))
    return replace(result, ranking=ranks)


def _on_identical_work(ranks: list[Rank], comparisons: list[Comparison]) -> Iterator[Rank]:
    """Where a card shares workunits with its baseline, its figures are for the baseline's work."""
    by_card = {(rank.project, rank.app, rank.gpu): rank for rank in ranks}
    paired = {
        (each.setup["project"], each.setup["app"], each.candidate.label): each
        for each in comparisons
        if each.paired_workunits and not each.of_run_time
    }
    for rank in ranks:
        each = paired.get((rank.project, rank.app, rank.gpu))
        base = by_card.get((rank.project, rank.app, each.baseline.label)) if each else None
        if each and each.speedup and base and base.version == rank.version and rank.tasks_per_day:
            scale = base.tasks_per_day * each.speedup / rank.tasks_per_day
            rank = replace(
                rank,
                tasks_per_day=rank.tasks_per_day * scale,
                tasks_per_kwh=rank.tasks_per_kwh and rank.tasks_per_kwh * scale,
                own_tasks_per_day=rank.own_tasks_per_day and rank.own_tasks_per_day * scale,
                paired_workunits=each.paired_workunits,
            )
        yield rank
