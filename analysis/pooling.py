"""Pooling: the speed-ups measured within each host, combined with hosts as the units."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, geometric_mean

from ..data import gpus
from . import sentences, statistics
from .comparison import Comparison, with_verdict
from .figures import count, listing, signed
from .side import Side
from .statistics import Change, Doubt

KEYS: dict[str, Callable[[str], str | None]] = {
    "gpu": lambda name: name,
    "architecture": gpus.architecture,
}


def pooled(comparisons: list[Comparison], key: str) -> tuple[list[Comparison], list[str]]:
    """The pooled comparisons, and notes on what could not be pooled."""
    groups = defaultdict(list)
    confounded, unplaced = 0, set()
    for each in comparisons:
        value = each.setup["gpu"] and KEYS[key](each.setup["gpu"])
        confounded += not _is_usable(each)
        if not value:
            unplaced.add(each.setup["gpu"] or "an unknown card")
        else:
            groups[
                each.setup["project"],
                each.setup["app"],
                each.baseline.label,
                each.candidate.label,
                value,
            ].append(each)
    notes = (
        [f"Not pooled, being confounded or without timings: {count(confounded, 'comparison')}."]
        if confounded
        else []
    )
    notes += (
        [f"Not pooled, since the {key} is unknown: {listing(sorted(unplaced))}."]
        if unplaced
        else []
    )
    return [
        _combined(group, key, group_key[-1])
        for group_key, group in sorted(groups.items())
        if any(map(_is_usable, group))
    ], notes


def _is_usable(each: Comparison) -> bool:
    return each.verdict != "confounded" and each.speedup is not None


def _combined(everyone: list[Comparison], key: str, value: str) -> Comparison:
    group = [each for each in everyone if _is_usable(each)]
    by_host = defaultdict(list)
    for each in group:
        by_host[each.setup["host"]].append(each)
    logs, doubts = zip(*map(_of_one_host, by_host.values()), strict=True)
    first = group[0]
    together = statistics.pool(logs, doubts, first.margin)
    setup = {
        name: fact if all(each.setup[name] == fact for each in group) else None
        for name, fact in first.setup.items()
    }
    old, new = (
        _side([[getattr(each, side) for each in own] for own in by_host.values()])
        for side in ("baseline", "candidate")
    )
    # Where every task failed there is no speed-up to pool, but those failures matter most.
    unlucky = sum(each.candidate.failed for each in everyone if each.speedup is None)
    new = replace(new, failed=new.failed + unlucky)
    gains = [math.exp(log) for log in logs]
    notes = [
        f"Each host has one vote. Their own results run from {signed(min(gains))} to {signed(max(gains))}."
    ]
    if len(logs) == 1:
        notes = ["This is one host's result alone. Other hosts may differ."]
    elif together.disagree:
        notes.append(
            "The hosts disagree by more than their own noise explains, so yours may not get the mean."
        )
    result = Comparison(
        setup | {"host": None, "labels": setup["labels"] or {}, key: value},
        first.factor, old, new, None, None, None, "unsure",
        notes=notes, hosts_disagree=together.disagree, margin=first.margin,
    )  # fmt: skip
    result = with_verdict(result, Change.of(math.exp(together.log_mean), together.doubt))

    return replace(result, headline=sentences.headline(result))


def _of_one_host(own: list[Comparison]) -> tuple[float, Doubt | None]:
    """A host's setups count by their tasks. They share its drift, so their doubts are not taken to cancel."""
    weights = [1 / (1 / each.baseline.n + 1 / each.candidate.n) for each in own]
    log = fmean([math.log(each.speedup or 1) for each in own], weights)
    sure = [(each.doubt, weight) for each, weight in zip(own, weights, strict=True) if each.doubt]
    if not sure:
        return log, None
    variance = fmean([doubt.variance for doubt, _ in sure], [weight for _, weight in sure])
    return log, Doubt(variance, max(sure, key=lambda each: each[1])[0].freedom)


def _side(hosts: list[list[Side]]) -> Side:
    sides = [side for own in hosts for side in own]

    def typical(figure: str) -> float | None:
        known = [
            values
            for own in hosts
            if (values := [value for side in own if (value := getattr(side, figure))])
        ]
        return geometric_mean(map(geometric_mean, known)) if known else None

    return Side(
        sides[0].label,
        sum(side.n for side in sides),
        typical("elapsed_s"),
        typical("cpu_s"),
        typical("tasks_per_day"),
        failed=sum(side.failed for side in sides),
        invalid=sum(side.invalid for side in sides),
        aborted=sum(side.aborted for side in sides),
        left_out=sum(side.left_out for side in sides),
        work_per=sides[0].work_per,
        credit_per_day=typical("credit_per_day"),
        tasks_per_kwh=typical("tasks_per_kwh"),
        hosts=len(hosts),
    )
