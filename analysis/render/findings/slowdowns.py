"""Word the findings on slowdowns, with advice on the likeliest cause."""

from collections.abc import Iterator

from ....advice import Action, advise
from ....data.factors import HELD, Factor, spec
from ....data.names import UNKNOWN
from ....util.words import date_of, day, joined, listing
from ...cohorts.selection import Row
from ...explain.results import Check, Finding, FindingCode, Severity, Slowdown, Topic
from ...timeline.results import Blame, Cause, Drift
from .. import timeline, wingmen
from ..figures import clock, percent
from ..setups import describe
from .troubles import device_noun

_COMPARE_CREDIT = "Compare credit a day, which allows for the size of the work."
_ADVICE: dict[str, str] = {
    Check.CLOCK: "Look for what holds the clock down: heat, a power limit, "
    "or a driver that needs a restart.",
    Check.THROTTLING: "Clean the card and check its fans, or raise its power limit.",
    Check.CPU_LOAD: "Free a core for the GPU task: lower 'Use at most N % of the CPUs' in BOINC.",
    Factor.PCIE: "Reseat the card, and check its riser and the slot's setting in the BIOS.",
    Factor.DRIVER: "Try the earlier driver; "
    + advise(Action.COMPARE_BY, factor="driver")
    + " gives the size.",
    Factor.VERSION: advise(Action.COMPARE) + " gives the size; tell the project.",
    Factor.CONCURRENCY: "Unless another app has taken a slot, go back to the earlier number at a "
    "time. " + advise(Action.TUNE) + " finds the best.",
    Cause.SERIES: _COMPARE_CREDIT,
    Cause.WORK: _COMPARE_CREDIT,
}
_CARD_SENSORS = (Check.CLOCK, Check.THROTTLING, Check.TEMPERATURE)
_BUSY_CPU = "Run fewer tasks: lower 'Use at most N % of the CPUs' in BOINC."
_UNITS = {
    "clock": "MHz",
    "throttled": "% of the time",
    "cpu": "%",
    "cores": "cores busy with BOINC",
    "heat": "C",
}
_NOT_NAMED = (Factor.DRIVER, Factor.PCIE)


def gradual(drift: Drift) -> Finding:
    """Word the finding on a gradual slowdown."""
    text = (
        f"{'Tasks' if drift.is_of_work else 'Work'} a day fell gradually, "
        f"by {percent(drift.speedup)} from "
        f"{date_of(drift.since.timestamp())} to {date_of(drift.until.timestamp())} "
        f"({describe(drift.setup, _NOT_NAMED)})."
    )
    times = (
        f"a task took {clock(drift.elapsed_before_s)} at first, "
        f"and {clock(drift.elapsed_after_s)} in the end"
    )
    advice = (
        f"Dust and warmer weather do that: clean the {_device(drift.setup)}'s cooler, and check "
        "its temperature."
    )
    severity: Severity = "warning"
    topic = _topic("have slowed down gradually.", drift.setup)
    if drift.is_of_work:
        severity, advice = "info", _COMPARE_CREDIT
        topic = _topic("got gradually longer tasks.", drift.setup)
    elif not drift.wingmen:
        advice += " So do tasks that grow, which credit a day would show."
    text = joined(text, wingmen.about_change(drift.wingmen))
    return Finding(FindingCode.SLOWDOWN, severity, text, [times], advice, drift.tasks, topic=topic)


def sudden(found: Slowdown) -> Finding:
    """Word the finding on a step down in speed, with what changed and what did not."""
    step = found.step
    moved = [*(each.check for each in found.sensors if each.has_moved), *step.coincided]
    steady = [*(each.check for each in found.sensors if not each.has_moved), *step.unchanged]
    if is_shared := step.wingmen is not None and step.wingmen.blame is Blame.WORK:
        moved = [Cause.WORK]  # whatever else moved did not slow the card
    is_the_work = is_shared or (step.is_only_of_work and moved == step.coincided)
    severity: Severity = "info" if is_the_work or found.has_recovered else "warning"
    text = " ".join(_sentences(found, moved, steady, is_the_work))
    if step.wingmen and not is_shared:
        text += f" {wingmen.about_change(step.wingmen)}"
    evidence = list(_evidence(found))
    checked = (*moved, *steady, Cause.WORK)
    unknown = [each for each in _advice_for(step.setup) if each not in checked]
    if unknown and not is_shared:
        evidence.append(f"not on record: {_named(unknown)}")
    summary = "got longer tasks" if is_the_work else "slowed down"
    summary += f", with a change of {_named(moved)}." if moved else ", with no recorded change."
    advice = _COMPARE_CREDIT if is_shared else _advice(found, moved)
    topic = _topic(summary, step.setup)
    return Finding(
        FindingCode.SLOWDOWN, severity, text, evidence, advice, step.tasks_after, topic=topic
    )


def _topic(summary: str, setup: Row) -> Topic:
    card = (setup["gpu"] or UNKNOWN, setup.get("pcie")) if _device(setup) == "card" else None
    return Topic(summary, setup["host"], card, has_figures=True)


def _device(setup: Row) -> str:
    return device_noun(setup["resource"], setup["gpu"])


def _sentences(
    found: Slowdown, moved: list[str], steady: list[str], is_the_work: bool
) -> Iterator[str]:
    step = found.step
    when = f"on {day(step.at.timestamp())} ({describe(step.setup, _NOT_NAMED)})"
    if is_the_work and step.wingmen:
        yield f"Tasks got longer {when}. {wingmen.about_change(step.wingmen)}"
    elif is_the_work:
        verb = "may well be" if step.work_is_a_guess else "is"
        device = "CPU" if step.setup["resource"] == "cpu" else "card"
        yield (
            f"Tasks got longer {when}, with a change of {_named(moved)}: "
            f"that {verb} the work, not the {device}."
        )
    else:
        yield f"Work a day fell by {percent(step.speedup)} {when}."
    if found.has_recovered:
        yield "It has since recovered."
    if moved and not is_the_work:
        yield f"What moved: {_named(moved)}."
        if steady:
            yield f"What did not: {_named(steady)}."
        return
    if not moved:
        yield "Nothing on record changed with it."
    if steady:
        yield f"The {_named(steady)} stayed the same."


def _named(checks: list[str]) -> str:
    return listing(list(map(timeline.cause_noun, checks)))


def _evidence(found: Slowdown) -> Iterator[str]:
    step = found.step
    yield (
        f"a task took {clock(step.elapsed_before_s)} before ({step.tasks_before:,} tasks) and "
        f"{clock(step.elapsed_after_s)} after ({step.tasks_after:,})"
    )
    if step.like_elapsed_after_s:
        yield f"the mix changed too: the same work takes {clock(step.like_elapsed_after_s)}"
    for each in found.sensors:
        unit = _UNITS[each.column]
        yield f"{each.check}: {each.before:,.1f} before, {each.after:,.1f} after ({unit})"
    if step.coincided:
        said = wingmen.about_change(step.wingmen)
        yield from (note for note in timeline.step_in_words(step).notes if note != said)


def _advice_for(setup: Row) -> dict[str, str]:
    """Return the advice for each possible cause on this device, the likeliest cause first."""
    if _device(setup) != "CPU":
        return _ADVICE
    return {
        cause: text
        for cause, text in (_ADVICE | {Check.CPU_LOAD: _BUSY_CPU}).items()
        if cause not in _CARD_SENSORS and not spec(cause).gpu_only
    }


def _advice(found: Slowdown, moved: list[str]) -> str:
    setup = found.step.setup
    # A setting, such as a power limit, also explains a change in the sensors, so it comes first.
    for change in found.step.changes:
        if change.factor not in HELD:
            return (
                f"A change of {timeline.cause_noun(change.factor)} can do that. "
                + advise(Action.COMPARE_BY, factor=change.factor)
                + " gives its effect."
            )
    suspects = set(moved) - {each.check for each in found.sensors if each.has_improved}
    for cause, advice in _advice_for(setup).items():
        if cause in suspects:
            return advice
    if _device(setup) == "CPU":
        return "Check the CPU's temperature, the power plan, and what else is running."
    return (
        f"Check the {_device(setup)}'s clocks, then what else runs. "
        + advise(Action.WATCH)
        + " records both from now on."
    )
