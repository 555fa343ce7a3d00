"""Collect every problem that the records and the timeline show."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from ..cohorts.selection import Row
from ..status.results import FarmCheck, Health, Losses
from ..timeline.results import Track
from . import devices, logs, slowdowns
from .records import IDLE_LOAD, ExplainRecords, SensorWindow
from .results import (
    Diagnosis,
    FailureRise,
    IdleCard,
    MissingGpu,
    NarrowLink,
    Problem,
    RanOnCpu,
    UnderusedCard,
    UnevenFailures,
)
from .rises import failure_rises

# Above this load, in per cent, a card or a CPU has no useful spare capacity.
_FULL_LOAD = 90


def diagnose(
    records: ExplainRecords, tracks: list[Track], sensors: dict[SensorWindow, Row], farm: FarmCheck
) -> Diagnosis:
    """Return all the problems, with the farm's status and the gaps in the data."""
    rises = failure_rises(records.outcomes)[0] if records.outcomes else []
    accounted = _Accounted(rises)
    problems: list[Problem] = [
        *logs.troubles([task for task in records.troubled_tasks if not accounted.has_task(task)]),
        *logs.in_event_logs(records.logged_errors),
        *(each for each in devices.failures(records) if not accounted.has_problem(each)),
        *records.hung,
        *slowdowns.slowdowns_in(tracks, sensors),
        *_card_problems(records),
        *map(NarrowLink, records.narrow_links),
    ]
    return Diagnosis(problems, records.coverage, accounted.removed_from(farm), rises)


class _Accounted:
    """The hosts' own failures that a group's rise accounts for, so that they are not repeated."""

    def __init__(self, rises: list[FailureRise]) -> None:
        self._of_host: dict[str, list[FailureRise]] = {}
        for rise in rises:
            for host in rise.hosts:
                self._of_host.setdefault(host, []).append(rise)

    def has_task(self, task: Row) -> bool:
        return task["outcome"] == "error" and any(
            (rise.app, rise.is_invalid) == (task["app"], False)
            and (task["version"] in rise.versions or (task["ended"] or 0) >= (rise.since or inf))
            for rise in self._of_host.get(task["host"], [])
        )

    def has_problem(self, problem: Problem) -> bool:
        return isinstance(problem, UnevenFailures) and any(
            rise.app == problem.app for rise in self._of_host.get(problem.host, [])
        )

    def removed_from(self, farm: FarmCheck) -> FarmCheck:
        cards = []
        for card in farm.cards:
            states = {
                Health.INVALID if rise.is_invalid else Health.FAILING
                for rise in self._of_host.get(card.card.host, [])
                if not rise.has_passed
            }
            rest = [x for x in card.troubles if not (isinstance(x, Losses) and x.state in states)]
            cards.append(replace(card, troubles=rest))
        return replace(farm, cards=cards)


def _card_problems(records: ExplainRecords) -> Iterator[Problem]:
    yield from map(MissingGpu, records.missing_gpus)
    if records.ran_on_cpu:
        yield RanOnCpu(records.ran_on_cpu)
    for card in records.loads:
        if card["load"] < IDLE_LOAD:
            yield IdleCard(card)
        elif card["load"] < _FULL_LOAD:
            yield UnderusedCard(card, _every_core_is_busy(card))


def _every_core_is_busy(card: Row) -> bool:
    if (card["cpu_load"] or 0) >= _FULL_LOAD:
        return True
    return bool(card["cores"] and (card["other_cores"] or 0) >= card["cores"] - 0.5)
