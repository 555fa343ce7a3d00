"""Explain why there is nothing to compare, and what to do about it."""

from ...advice import Action, advise
from ...data.factors import OF_MACHINES, OPTIONAL, Factor, label, noun, spec
from ...util.words import count, day, listing
from ..cohorts.cohort import Cohort, known, timed, untimed_of
from ..cohorts.setup import factors_of
from ..cohorts.timings import TaskOutcome
from ..compare.pairing import named_level
from ..compare.results import Question

_BY_DATE = (
    "If you know when something changed, " + advise(Action.COMPARE_BY_DATE) + " needs nothing more."
)
# Columns of tasks that can't be compared by. It would be wrong to call them unknown.
_OF_THE_WORK = ("app", "project", "series")
_KNOWN_BUT_NO_FACTOR = (
    *("name", "plan_class", "resource", "outcome", "validation"),
    *("card", "gpu_index", "link", "pcie_gen", "pcie_width"),
)
_MOST_LEVELS_NAMED = 7


def why_nothing(cohorts: list[Cohort], question: Question) -> str:
    """Say why a question about these cohorts has no comparison."""
    if not timed(cohorts):
        return _why_no_tasks(cohorts, question)
    if question.split is not None:
        first, last = min(each.first for each in cohorts), max(each.last for each in cohorts)
        return (
            "Nothing to compare: no app has finished tasks both before and after "
            f"{day(question.split)} on one host. The tasks run from {day(first)} to {day(last)}."
        )
    if not known(cohorts, question.by):
        return _why_no_level(cohorts, question)
    return _why_no_pair(cohorts, question)


def how_to_supply(factor: str) -> str | None:
    """Say how a user can put a built-in factor on record."""
    row = spec(factor)
    if not row.supplied_by:
        return None
    return (
        row.supplied_by
        + ", or state it: "
        + advise(Action.NOTE_UNQUOTED, key=factor, example=row.example)
    )


def _why_no_tasks(cohorts: list[Cohort], question: Question) -> str:
    if untimed := untimed_of(cohorts).outcomes()[TaskOutcome.NO_TIME]:
        return (
            f"Nothing to compare: {count(untimed, 'task')} ended, but none is known to have "
            "succeeded in a known time. The job log says both: import it, "
            "or the whole BOINC data directory."
        )
    if question.filtered:
        return (
            "No finished task fits these filters. "
            + advise(Action.SUMMARY)
            + " shows the hosts, apps and cards there are."
        )
    which = "yet" if question.split is None else "with dates"
    return (
        f"Nothing to compare: there are no finished tasks {which}. "
        + advise(Action.IMPORT)
        + " first."
    )


def _why_no_level(cohorts: list[Cohort], question: Question) -> str:
    by = question.by
    held = factors_of(cohort.setup for cohort in cohorts)
    factors = listing(list(dict.fromkeys([Factor.HOST, *held, *OPTIONAL])))
    if by in _OF_THE_WORK:
        return (
            f"Nothing to compare: each {by} has work of its own size, so its run times say "
            "nothing of another's. "
            + advise(Action.SUMMARY)
            + f" shows the figures. The factors are {factors}."
        )
    if by in _KNOWN_BUT_NO_FACTOR:
        return f"Nothing to compare: {by} is not a factor. The factors are {factors}."
    text = f"Nothing to compare: no task's {noun(by)} is known"
    if question.is_default and any(cohort.timings.dated for cohort in cohorts):
        text += ", and speed has not stepped lately"
    by_a_note = f"The factors are {factors}. To add one: " + advise(
        Action.NOTE_UNQUOTED, key=by, example="VALUE"
    )
    return text + ". " + (how_to_supply(by) or by_a_note) + ". " + _BY_DATE


def _why_no_pair(cohorts: list[Cohort], question: Question) -> str:
    by, baseline = question.by, question.baseline
    levels = list(known(cohorts, by))
    names = sorted({label(by, level) for level in levels})
    if len(names) > _MOST_LEVELS_NAMED:
        names = [*names[: _MOST_LEVELS_NAMED - 1], "others"]
    if baseline and named_level(by, levels, baseline) is None:
        return (
            f"Nothing to compare: no {noun(by)} is called {baseline!r}. There is {listing(names)}."
        )
    where = "" if by in OF_MACHINES else " on one host"
    text = (
        f"Nothing to compare: no app has tasks of more than one {noun(by)}{where} "
        f"(known: {listing(names)})."
    )
    if unknown := timed(cohort for cohort in cohorts if cohort.setup.level(by) is None):
        how = how_to_supply(by) or "Add a note for them"
        text += f" It is unknown for {count(unknown, 'task')}. " + how + "."
    return text + " " + _BY_DATE
