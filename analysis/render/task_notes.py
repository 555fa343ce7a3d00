"""Footnotes on a comparison's tasks: those left out, hung tasks, energy and failures."""

import math
from collections.abc import Iterator

import numpy as np

from ...advice import Action, advise
from ...data.factors import Factor
from ...data.times import DAY
from ...util.words import day, listing
from ..cohorts.lost_time import extra_unlogged_time
from ..cohorts.side import Side
from ..cohorts.timings import TaskOutcome
from ..compare.results import Comparison
from ..compare.window import OtherStep, Window
from ..stats import thresholds
from .document import MinorNote
from .figures import amount, clock, more_or_less, percent
from .side_tables import has_one_wattage

# A task is mentioned if it has this share of its side's time, and this many times the mean.
_LONGEST_TASK_SHARE, _LONGEST_TASK_TIMES = 0.2, 4

_REASONS = {
    TaskOutcome.FAILED: "failed",
    TaskOutcome.INVALID: "invalid",
    TaskOutcome.ABORTED: "aborted",
    TaskOutcome.NO_TIME: "with no known time or outcome",
    TaskOutcome.ACROSS_A_CHANGE: "that ran across a change, or can't be timed",
    TaskOutcome.EMPTY_SLOT: "that ran beside an empty slot",
    TaskOutcome.VERSION_AMBIGUOUS: "that ran while the version changed",
    TaskOutcome.TIMES_DISAGREE: "on whose run time the sources disagree",
    TaskOutcome.IN_A_BURST: "from a slow spell, in which something else seems to have had the card",
    TaskOutcome.HUNG: "that hung",
    TaskOutcome.FAR_FROM_THE_CHANGE: "from beyond another change",
}


def about_window(window: Window) -> Iterator[str]:
    """Yield notes on other steps in speed near the change."""
    for step in window.stops_at:
        since = "since" if step.is_before_the_change else "before"
        yield (
            f"{_stepped(step)} Only its tasks {since} then are compared; "
            + advise(Action.ALL_TASKS)
            + "."
        )
    for step in window.ignores:
        yield f"{_stepped(step)} That is mixed into this result."
    if window.took_hold_at:
        yield MinorNote(
            f"The change took hold on {day(window.took_hold_at)}, going by the run times."
        )
    if window.is_restless:
        yield (
            MinorNote(
                "Speed steps every few days here with nothing on record, and the interval "
                "allows for that."
            )
        )


def _stepped(step: OtherStep) -> str:
    return (
        f"Within {step.label}, speed stepped on {day(step.at)} "
        f"to {more_or_less(step.speedup)} work a day."
    )


def about_the_estimate(result: Comparison) -> Iterator[str]:
    """Yield notes on hung tasks, and on an interval that rests on the earlier tasks alone."""
    for task in result.hung_tasks:
        ended = f" It ended on {day(task.finished_at.timestamp())}." if task.finished_at else ""
        name = f": {task.name}" if task.name else ""
        yield f"One task took {clock(task.elapsed_s)}, and seems to have hung{name}.{ended}"
    if (
        result.verdict_details
        and result.verdict_details.interval_cutoff_at
        and result.verdict == "same"
    ):
        yield MinorNote(
            f"The tasks up to {day(result.verdict_details.interval_cutoff_at)} settled this, "
            "and later ones agree."
        )


def about_tasks(side: Side) -> Iterator[str]:
    """Yield notes on a side's longest task, and on its tasks that are not in the timing."""
    if side.elapsed:
        share = side.elapsed.max / (side.elapsed.mean * side.n)
        if share > max(_LONGEST_TASK_SHARE, _LONGEST_TASK_TIMES / side.n):
            yield (
                f"One task took {clock(side.elapsed.max)}, which is {share * 100:.0f} % of all "
                f"the time of {side.label}. The median shows the others."
            )
    parts = [
        f"{side.outcomes[outcome]:,} {why}"
        for outcome, why in _REASONS.items()
        if side.outcomes[outcome]
    ]
    if parts:
        yield MinorNote(f"Not in the timing of {side.label}: {listing(parts)}.")


def about_energy(result: Comparison) -> Iterator[str]:
    """Yield notes on energy that is unknown, noted by the user, or only partly measured."""
    sides = result.baseline, result.candidate
    metered = [side for side in sides if side.tasks_per_kwh]
    if len(metered) < 2:
        if result.factor == Factor.POWER and result.speedup:
            where = f" for {next(s.label for s in sides if s not in metered)}" if metered else ""
            yield (
                f"Energy is unknown{where}, since a card may draw less than its limit. "
                + advise(Action.WATCH)
                + " measures it, or state it: "
                + advise(
                    Action.NOTE_UNQUOTED, key="watts", example="200", host=result.setup["host"]
                )
            )
        return
    noted = [side.label for side in sides if side.timings.energy_is_noted]
    if has_one_wattage(result):
        yield MinorNote("Both sides have the same noted watts, so work per kWh follows work a day.")
    elif noted:
        whose = "" if len(noted) == 2 else f" of {noted[0]}"
        yield f"The energy{whose} is from noted watts, and was not measured."
    for side in sides:
        known = np.count_nonzero(side.timings.metered())
        if known < thresholds.KNOWN_FOR_MOST * side.n:
            yield (
                MinorNote(
                    f"Energy is known for {known:,} of the {side.n:,} tasks of {side.label}. "
                    "The card is taken to have drawn as much for the rest."
                )
            )


def about_failures(result: Comparison) -> Iterator[str]:
    """Yield notes on failures that are unknown or untimed, and on gaps in the log."""
    old, new = result.baseline, result.candidate
    unknown = [side.label for side in (old, new) if not side.failures_seen]
    if unknown:
        where = "" if len(unknown) == 2 else f" for {unknown[0]}"
        yield (
            f"Failures are unknown{where}: these files list only successes. "
            "The event log and the project's task list pages show the rest."
        )
    if gaps := extra_unlogged_time(old.lost, new.lost):
        yield _about_gaps(old, new, gaps)
    for side in (old, new):
        if side.lost.of_untimed_failures > result.margin / 2:
            yield (
                f"Some failures of {side.label} have no run time. They may have cost up to "
                f"{percent(math.exp(-side.lost.of_untimed_failures))} of its work, "
                "and the interval allows for that."
            )


def _about_gaps(old: Side, new: Side, gaps: float) -> str:
    before, after = (_successes_a_day(side) for side in (old, new))
    which = "second" if gaps > 0 else "first"
    went = "fell" if after < before else "rose"
    return (
        f"Successes {went} from {amount(before)} to {amount(after)} a day by the calendar "
        f"(from {old.n:,} to {new.n:,} tasks). More of the {which}'s time is missing from the log. "
        "That may be failures, so the interval allows for it."
    )


def _successes_a_day(side: Side) -> float:
    tasks = side.timings
    return DAY * len(tasks) / float(np.ptp(tasks.at) + tasks.cost().mean())
