"""Turn the current troubles that `status` finds into the first findings of `explain`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ....advice import Action, without
from ....data.times import DAY
from ...explain.results import (
    Finding,
    FindingCode,
    Problem,
    Severity,
    Slowdown,
    Subject,
    Topic,
    TroubledTasks,
    UnevenFailures,
)
from ...status.results import (
    CardCheck,
    FarmCheck,
    Health,
    Losses,
    Silence,
    SilenceReason,
    Slowness,
    Trouble,
    state_of,
)
from ...timeline.results import Drift
from . import troubles
from .status import HEALTH_WORDS, name_of

_CODES = {
    Health.SILENT: FindingCode.SILENT,
    Health.FAILING: FindingCode.FAILING,
    Health.INVALID: FindingCode.INVALID,
    Health.SLOW: FindingCode.SLOWDOWN,
}

# Files that all ended longer ago than this are an archive, whose silence is not reported.
_ARCHIVE_S = 30 * DAY

# A failure is past once its host has worked on for this long without another like it.
_PAST_S = 7 * DAY

# The timeline's step and the status's slowdown are one if they began this close together.
_SAME_STEP_S = DAY

Worded = list[tuple[Problem, Finding]]


def current_and_other(farm: FarmCheck, worded: Worded) -> tuple[list[Finding], list[Finding]]:
    """Split the findings into those on current troubles, in `status`'s order, and the rest.

    A finding that explains a current trouble is combined with it, so that nothing is said twice.
    """
    current: list[tuple[Finding | None, list[Finding]]] = []
    for card, trouble in _troubles(farm):
        own = _finding(card, trouble, farm)
        explaining = [finding for problem, finding in worded if _explains(problem, card, trouble)]
        best = max(explaining, key=lambda finding: finding.tasks, default=None)
        if sharing := [owns for explanation, owns in current if best and explanation is best]:
            sharing[0].append(own)
        else:
            current.append((best, [own]))
    rest = [
        pair for pair in worded if not any(pair[1] is explanation for explanation, _ in current)
    ]
    by_age = sorted(farm.cards, key=lambda each: each.last_seen)
    last_seen = {each.card.host: each.last_seen for each in by_age}
    return [_combined(owns, explanation) for explanation, owns in current], [
        replace(finding, has_passed=_has_passed(problem, last_seen)) for problem, finding in rest
    ]


def _troubles(farm: FarmCheck) -> Iterator[tuple[CardCheck, Trouble]]:
    newest = max((card.last_seen for card in farm.cards), default=farm.at)
    is_archive = farm.at - newest > _ARCHIVE_S
    for card in farm.cards:
        for trouble in card.troubles:
            is_no_news = isinstance(trouble, Silence) and (
                farm.is_reported_with_its_host(card) or (is_archive and newest < trouble.due_at)
            )
            if not is_no_news:
                yield card, trouble


def _finding(card: CardCheck, trouble: Trouble, farm: FarmCheck) -> Finding:
    description = troubles.describe_trouble(trouble, card.card, farm)
    place = f"{card.card.host}, {name_of(card.card)}"
    severity: Severity = "error"
    if isinstance(trouble, Silence):
        tasks = 0
        if card.card.host in farm.last_of_silent_hosts:
            place = card.card.host
        if trouble.is_stale_data or trouble.why is SilenceReason.NOT_IMPORTED:
            severity = "warning"
    elif isinstance(trouble, Slowness):
        tasks, severity = trouble.tasks, "warning"
    else:
        tasks = trouble.lost
    message = f"{place}: {description.what}"
    advice = without(Action.EXPLAIN_ERRORS, description.advice)
    state = state_of(trouble)
    is_one_card = place != card.card.host and card.card.resource not in (None, "cpu")
    topic = Topic(
        f"are {HEALTH_WORDS[state]}.",
        card.card.host,
        card.card if is_one_card else None,
        has_figures=True,
    )
    subject = Subject(card.card.host)
    if place != card.card.host:
        subject = replace(subject, gpu=card.card.gpu, resource=card.card.resource)
    if isinstance(trouble, Losses):
        outcome: Literal["invalid", "error"] = "invalid" if state is Health.INVALID else "error"
        subject = replace(subject, at=trouble.since, outcome=outcome)
    return Finding(
        _CODES[state], severity, message, [], advice, tasks, topic=topic, subjects=[subject]
    )


def _explains(problem: Problem, card: CardCheck, trouble: Trouble) -> bool:
    def is_this_card(host: object, gpu: object) -> bool:
        return host == card.card.host and gpu in (None, card.card.gpu)

    match problem, trouble:
        case Slowdown(step=step, has_recovered=False), Slowness(since=since):
            return (
                is_this_card(step.setup["host"], step.setup["gpu"])
                and not step.is_only_of_work
                and abs(step.at.timestamp() - since) < _SAME_STEP_S
            )
        case Drift(setup=setup, since=began, until=ended), Slowness(since=since):
            is_during = began.timestamp() - _SAME_STEP_S < since < ended.timestamp()
            return is_during and is_this_card(setup["host"], setup["gpu"])
        case TroubledTasks(cases=cases), Losses(state=Health.FAILING, since=since):
            return any(
                is_this_card(case.task["host"], case.task["gpu"])
                and case.task["outcome"] == "error"
                and (case.task["ended"] or 0) >= since
                for case in cases
            )
        case UnevenFailures(host=host, own=own, name=name), Losses(state=Health.INVALID):
            return host == card.card.host and own.invalid > 0 and (card.card.gpu or name) in name
    return False


def _combined(owns: list[Finding], explanation: Finding | None) -> Finding:
    if explanation is None:
        return owns[0]
    sentences = [own.message for own in owns]
    if (
        explanation.code is FindingCode.SLOWDOWN
    ):  # its own sentence already says when, and by how much
        return replace(explanation, evidence=[*sentences, *explanation.evidence])
    message = " ".join([*sentences, explanation.message])
    return replace(explanation, message=message, advice=explanation.advice or owns[0].advice)


def _has_passed(problem: Problem, last_seen: dict[str, float]) -> bool:
    if isinstance(problem, Slowdown):
        return problem.has_recovered
    if not isinstance(problem, TroubledTasks):
        return False
    tasks = [case.task for case in problem.cases]
    return all(
        task["outcome"] == "error"
        and task["ended"]
        and task["ended"] < last_seen.get(task["host"], 0) - _PAST_S
        for task in tasks
    )
