"""Answers into rates. A rate is a share of hosts, in per cent, and None where there are none."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from .asking import Record, Step, Verdict
from .machine import CHANGE, DAY
from .simulation import Scenario

# The slowest hosts finish only a few tasks a day, so a step can't be dated more closely.
NEAR_THE_CHANGE_S = DAY
UNDECIDED = ("unsure", "confounded")


@dataclass(frozen=True)
class Rates:
    wrong: float | None
    right: float | None
    open: float | None  # unsure, confounded, or no answer


@dataclass(frozen=True)
class Row:
    """One scenario, asked about in one way."""

    scenario: Scenario
    asked: str
    unchanged: Rates
    changed: Rates
    confounded: float | None
    covers: float | None  # among the hosts that have an interval and are not confounded
    bias: float | None  # of the speed-up, in points: 100 times the logarithm
    rms_error: float | None
    false_steps: float | None  # unchanged hosts with a step that is not put down to the work
    missed_steps: float | None  # changed hosts with no such step, of the right sign, at the change


@dataclass(frozen=True)
class Totals:
    """Averages over rows, and the worst rows."""

    wrong_on_unchanged: float | None
    worst_wrong_on_unchanged: float | None
    same_on_unchanged: float | None
    wrong_on_changed: float | None
    right_on_changed: float | None
    covers: float | None
    worst_covers: float | None
    false_steps: float | None
    missed_steps: float | None


def score(scenarios: list[Scenario], records: list[Record]) -> list[Row]:
    groups: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        groups[record.scenario][record.asked].append(record)
    rows = []
    for scenario in scenarios:
        by_question = groups[scenario.name]
        timelines = by_question.pop("timeline", [])
        for asked, own in by_question.items():
            rows.append(_row(scenario, asked, own, timelines if asked == "split" else []))
    return rows


def totals(rows: list[Row]) -> Totals:
    wrong_on_unchanged = _known(row.unchanged.wrong for row in rows)
    covers = _known(row.covers for row in rows)
    for_the_timeline = [row for row in rows if row.scenario.scores_timeline]
    return Totals(
        wrong_on_unchanged=_mean(wrong_on_unchanged),
        worst_wrong_on_unchanged=max(wrong_on_unchanged, default=None),
        same_on_unchanged=_mean(row.unchanged.right for row in rows),
        wrong_on_changed=_mean(row.changed.wrong for row in rows),
        right_on_changed=_mean(row.changed.right for row in rows),
        covers=_mean(covers),
        worst_covers=min(covers, default=None),
        false_steps=_mean(row.false_steps for row in for_the_timeline),
        missed_steps=_mean(row.missed_steps for row in for_the_timeline),
    )


def outcome(record: Record) -> str:
    """One of wrong, right, unsure, confounded and silent.

    A host is wrong if any verdict on it is. Otherwise its largest comparison counts.
    """
    right = "same"
    if record.gain:
        right = "faster" if record.gain > 0 else "slower"
    if any(each.verdict not in (right, *UNDECIDED) for each in record.verdicts):
        return "wrong"
    largest = _largest(record)
    if largest is None:
        return "silent"
    return "right" if largest.verdict == right else largest.verdict


def _largest(record: Record) -> Verdict | None:
    return max(record.verdicts, key=lambda each: each.n, default=None)


def _row(scenario: Scenario, asked: str, records: list[Record], timelines: list[Record]) -> Row:
    covered, errors = [], []
    for record in records:
        found, truth = _largest(record), 1 + record.gain
        if found and found.speedup and found.low and found.high and found.verdict != "confounded":
            covered.append(found.low <= truth <= found.high)
            errors.append(100 * math.log(found.speedup / truth))
    return Row(
        scenario,
        asked,
        unchanged=_rates([outcome(record) for record in records if not record.gain]),
        changed=_rates([outcome(record) for record in records if record.gain]),
        confounded=_percent(outcome(record) == "confounded" for record in records),
        covers=_percent(covered),
        bias=_mean(errors),
        rms_error=math.hypot(*errors) / math.sqrt(len(errors)) if errors else None,
        false_steps=_percent(bool(_own_steps(each)) for each in timelines if not each.gain),
        missed_steps=_percent(not _shows_the_change(each) for each in timelines if each.gain),
    )


def _rates(outcomes: list[str]) -> Rates:
    return Rates(
        wrong=_percent(each == "wrong" for each in outcomes),
        right=_percent(each == "right" for each in outcomes),
        open=_percent(each not in ("wrong", "right") for each in outcomes),
    )


def _own_steps(record: Record) -> list[Step]:
    """Those that are blamed on the card or the app."""
    return [step for step in record.steps if not step.of_work]


def _shows_the_change(record: Record) -> bool:
    near = [step for step in _own_steps(record) if abs(step.at - CHANGE) < NEAR_THE_CHANGE_S]
    return any((step.speedup > 1) == (record.gain > 0) for step in near)


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _mean(values: Iterable[float | None]) -> float | None:
    known = _known(values)
    return fmean(known) if known else None


def _percent(flags: Iterable[bool]) -> float | None:
    return _mean(100 * flag for flag in flags)
