"""Judging a pair."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import caveats, sentences, statistics
from .cohort import Cohort, Timings
from .latest_level import next_to_the_change
from .pairing import Pair
from .same_work import work_of
from .setup import noun, shared_facts
from .side import DAY, Side, cost, side_of
from .statistics import Change, Doubt, Means, Verdict


@dataclass(frozen=True)
class Comparison:
    setup: dict[str, Any]
    factor: str
    baseline: Side
    candidate: Side
    speedup: float | None  # the candidate's work a day over the baseline's
    low: float | None
    high: float | None
    verdict: Verdict
    headline: str = ""
    notes: list[str] = field(default_factory=list)
    elapsed_change: Change | None = None
    cpu_change: Change | None = None
    confounded_with: list[str] = field(default_factory=list)
    more_tasks_needed: int | None = None
    hosts_disagree: bool | None = None
    margin: float = statistics.MARGIN
    doubt: Doubt | None = field(default=None, repr=False, compare=False)

    @property
    def change(self) -> Change | None:
        return None if self.speedup is None else Change(self.speedup, self.low, self.high)


def judge(pair: Pair, margin: float, naming: Collection[str] = ()) -> Comparison:
    pair, of_steps = next_to_the_change(pair)
    old, new = side_of(pair.labels[0], pair.baseline), side_of(pair.labels[1], pair.candidate)
    result = Comparison(
        shared_facts([cohort.setup for cohort in pair.cohorts]),
        pair.factor,
        old,
        new,
        None,
        None,
        None,
        "unsure",
        margin=margin,
    )
    notes = of_steps + caveats.about_setups(pair, old, new)
    if old.n and new.n:
        confounders = [noun(factor) for factor in pair.confounders]
        hidden = {
            "number of threads": caveats.about_threads(result.setup["resource"], old, new),
            "number of tasks on the host": caveats.about_cards_at_work(pair, old, new),
            "kind of device": caveats.about_device(pair, old, new),
            sentences.SHORT_SESSIONS: caveats.about_short_sessions(pair, old, new),
        }
        confounders += [what for what, note in hidden.items() if note]
        notes += filter(None, hidden.values())
        if (old.concurrency is None) != (new.concurrency is None):
            result.setup["concurrency"] = None
            if pair.factor in ("gpu", "host"):  # another machine needn't be set up alike
                confounders += (
                    ["concurrency"] if (old.concurrency or new.concurrency or 1) > 1.5 else []
                )
            else:
                old, new = (_one_at_a_time(side) for side in (old, new))
        work = work_of(old.timings, new.timings, same_cards=pair.factor not in ("gpu", "host"))
        costs = work.means(cost(old.timings), cost(new.timings))
        elapsed = work.means(old.timings.elapsed, new.timings.elapsed)
        cpu = work.means(old.timings.cpu, new.timings.cpu)
        assert costs and elapsed  # a timed task has a time above zero

        if max(old.hosts, new.hosts) > 1:
            costs, elapsed, cpu = _over_hosts(pair, costs), replace(elapsed, doubt=None), None
            notes.append(
                "Each host has one vote, and the interval is over hosts. The mix of work is not matched."
            )
        else:
            notes += caveats.about_work(work, costs, old, new)
            confounders += ["work"] if work.differs or costs.basis == "too few series" else []
        old = replace(
            old,
            tasks_per_day=DAY / costs.baseline,
            elapsed_s=elapsed.baseline,
            cpu_s=cpu.baseline if cpu else old.cpu_s,
        )
        new = replace(
            new,
            tasks_per_day=DAY / costs.candidate,
            elapsed_s=elapsed.candidate,
            cpu_s=cpu.candidate if cpu else new.cpu_s,
        )
        result = with_verdict(
            replace(result, baseline=old, candidate=new, confounded_with=confounders), costs.speedup
        )
        result = replace(
            result,
            elapsed_change=elapsed.time,
            cpu_change=cpu.time if cpu else None,
            doubt=costs.doubt,
        )
    notes += caveats.about_failures(old, new)
    return replace(result, notes=notes, headline=sentences.headline(result, naming))


def with_verdict(result: Comparison, speedup: Change) -> Comparison:
    verdict = (
        "confounded" if result.confounded_with else statistics.verdict_of(speedup, result.margin)
    )
    fewest = min(result.baseline.n, result.candidate.n)
    needs_tasks = verdict == "unsure" and max(result.baseline.hosts, result.candidate.hosts) == 1
    more = statistics.more_tasks_needed(speedup, fewest, result.margin) if needs_tasks else None
    return replace(
        result,
        speedup=speedup.ratio,
        low=speedup.low,
        high=speedup.high,
        verdict=verdict,
        more_tasks_needed=more,
    )


def _one_at_a_time(side: Side) -> Side:
    """With concurrency unknown on one side, both are taken to be alike, and only elapsed time counts."""
    share = side.concurrency or 1
    timings = replace(side.timings, concurrency=np.full(side.n, np.nan))
    credit = side.credit_per_day and side.credit_per_day / share
    return replace(side, timings=timings, work_per="running task", credit_per_day=credit)


def host_mean(cohorts: list[Cohort]) -> tuple[float, Doubt | None]:
    """The mean cost of a task, with each host counting once."""
    by_host = defaultdict(list)
    for cohort in cohorts:
        by_host[cohort.setup.host].append(cohort.timings)
    costs = [cost(Timings.joined(parts)) for parts in by_host.values()]
    pooled = statistics.pool(
        [math.log(each.mean()) for each in costs], list(map(statistics.doubt_of_mean, costs))
    )
    return math.exp(pooled.log_mean), pooled.doubt


def _over_hosts(pair: Pair, means: Means) -> Means:
    (old, old_doubt), (new, new_doubt) = host_mean(pair.baseline), host_mean(pair.candidate)
    return replace(
        means,
        baseline=old,
        candidate=new,
        doubt=old_doubt + new_doubt if old_doubt and new_doubt else None,
    )
