"""The footnotes of a comparison: what was assumed, what else differs, and what was left out."""

import numpy as np

from . import pauses
from .cohort import Cohort
from .figures import amount, clock, count, listing, more_or_less
from .pairing import Pair, known
from .same_work import Work
from .setup import factors_of, label, noun
from .side import Side
from .statistics import LEAST_SERIES, Means, share_of_longest


def about_setups(pair: Pair, old: Side, new: Side) -> list[str]:
    notes, unknown = [], []
    timed = [
        [cohort for cohort in side if len(cohort.timings)]
        for side in (pair.baseline, pair.candidate)
    ]
    cohorts = timed[0] + timed[1]
    on_cpu = all(cohort.setup.resource == "cpu" for cohort in cohorts)
    for factor in ["host", *factors_of(cohort.setup for cohort in cohorts)]:
        if factor == pair.factor or (on_cpu and factor in ("gpu", "pcie", "driver")):
            continue
        levels = [_levels(factor, known(side, factor)) for side in timed]
        if all(levels) and levels[0] != levels[1]:
            verb = "also changed" if pair.factor not in ("gpu", "host") else "differs too"
            notes.append(
                f"The {noun(factor)} {verb}: {levels[0]} ({old.label}), against {levels[1]} ({new.label})."
            )
        elif any(cohort.setup.level(factor) is None for cohort in cohorts):
            unknown.append(noun(factor))
    if pair.mixed_cards and any(cohort.setup.gpu is None for cohort in cohorts):
        notes.append(
            "This host has had unlike cards, and it is not known which ran some of these tasks. If the sides used "
            "them differently, so do their times. The coproc_debug log flag or `crunchbench watch` records the card."
        )
    if pair.confounders:
        notes.append(
            f"To separate them, run {new.label} for a while with the {listing([noun(f) for f in pair.confounders])} "
            f"that {old.label} had."
        )
    if unknown:
        notes.append(
            f"Unknown for some or all of these tasks, and taken to be the same on both sides: {listing(unknown)}."
        )
    if None in (old.concurrency, new.concurrency):
        notes.append(
            "With concurrency unknown, work a day is for one running task. `crunchbench note` can state it."
        )
    elif any(cohort.estimated for cohort in cohorts):
        notes.append("Concurrency is estimated from overlapping runs.")
    if "host" in (old.work_per, new.work_per) and not on_cpu:
        notes.append(
            "The number of cards is unknown, so concurrency and work a day are per host: "
            "a second card looks just like a second task."
        )
    if any(cohort.shares_card for cohort in cohorts):
        notes.append(
            "Other apps took turns with this one. Work a day is what it would do with all the slots."
        )
    if any(cohort.cards_assumed for cohort in cohorts):
        notes.append(
            "The host is taken to have had as many cards for all of these tasks as when they were counted."
        )
    if cohorts and not any(cohort.timings.dated for cohort in cohorts):
        notes.append(
            "These tasks have no dates, so slow drift can't be allowed for, and the interval may be too narrow."
        )
    return notes


def _levels(factor: str, levels: set[object]) -> str:
    words = sorted(label(factor, level) for level in levels)
    return listing(words if len(words) < 5 else [*words[:3], f"{len(words) - 3} more"])


def about_work(work: Work, means: Means, old: Side, new: Side) -> list[str]:
    notes = []
    if work.differs:
        notes.append(f"The work differs: {work.differs}.")
    elif means.basis == "too few series":
        notes.append(
            f"The sides have {means.series[0]} and {means.series[1]} data series, and share too little of any. Series "
            f"differ in size, so a verdict needs one in common, or {LEAST_SERIES} well-filled ones a side."
        )
    elif means.basis == "series":
        notes.append(
            f"The sides share too little of any data series, so the interval is over series "
            f"({means.series[0]} and {means.series[1]}), not over tasks."
        )
    elif means.basis == "shared series":
        used = (
            ""
            if means.used == (old.n, new.n)
            else f": {means.used[0]:,} and {means.used[1]:,} of their tasks"
        )
        what = "cards and data series" if work.by_device else f"{means.series[0]:,} data series"
        notes.append(
            f"Both sides are weighted to the same mix of the {what} that they share{used}."
        )
    elif not work.series_known:
        notes.append(
            "The data series is unknown, so the work is taken to be the same on both sides."
        )
    if work.differs or means.basis == "too few series":
        if old.credit_per_day and new.credit_per_day:
            notes.append(
                f"Credit a day is the next best guide: {amount(new.credit_per_day)} against "
                f"{amount(old.credit_per_day)}, {more_or_less(new.credit_per_day / old.credit_per_day)}."
            )
        else:
            notes.append(
                "Credit a day is the next best guide. To get it, import the project's task list pages."
            )
    return notes


def about_cards_at_work(pair: Pair, old: Side, new: Side) -> str | None:
    """A job log can show that more ran at once on one side than the stated or divided concurrency admits."""
    if pair.factor in ("gpu", "host") or not (old.concurrency and new.concurrency):
        return None
    if not any(np.isnan(side.timings.device).mean() > 0.5 for side in (old, new)):
        return None
    main = [
        max(side, key=lambda cohort: len(cohort.timings))
        for side in (pair.baseline, pair.candidate)
    ]
    before, after = (
        cohort.cards if cohort.logged and cohort.per == "card" else None for cohort in main
    )
    if (
        not (before and after)
        or max(before, after) < 1.45 * min(before, after)
        or min(old.n, new.n) < 10
    ):
        return None
    return (
        f"The job log shows {after * new.concurrency:.1f} of these tasks at once on the host, against "
        f"{before * old.concurrency:.1f} before. Either the cards at work changed, "
        "or a note of concurrency is out of date."
    )


def about_short_sessions(pair: Pair, old: Side, new: Side) -> str | None:
    """A change in estimated concurrency is no evidence where the estimate is only a lower bound."""
    if pair.factor in ("gpu", "host") or not (old.concurrency and new.concurrency):
        return None
    if round(old.concurrency) == round(new.concurrency) or not any(
        cohort.paused for cohort in pair.cohorts
    ):
        return None
    for side, cohorts in ((old, pair.baseline), (new, pair.candidate)):
        is_estimate = any(
            cohort.estimated and cohort.exact and len(cohort.timings) for cohort in cohorts
        )
        if is_estimate and pauses.outlast_sessions(side.timings.at, side.timings.elapsed):
            return (
                "Tasks seem to take longer than the computer stays on, so more may have run at a time than the log "
                "shows. State it for each period: crunchbench note --from DATE concurrency=2"
            )
    return None


def about_device(pair: Pair, old: Side, new: Side) -> str | None:
    """Tasks that name no card, keep a core busy and take several times as long may not have run on a GPU at all."""
    old_on_gpu, new_on_gpu = (
        any(map(_names_gpu, side)) for side in (pair.baseline, pair.candidate)
    )
    if old_on_gpu == new_on_gpu:
        return None
    on_gpu, unnamed = (old, new) if old_on_gpu else (new, old)
    elapsed = unnamed.elapsed_s or 0
    if (unnamed.cpu_s or 0) < 0.9 * elapsed or elapsed < 4 * (on_gpu.elapsed_s or 0):
        return None
    return f"The tasks of {unnamed.label} name no card and kept a core busy, so they may have run on the CPU."


def _names_gpu(cohort: Cohort) -> bool:
    setup = cohort.setup
    return setup.resource != "cpu" and bool(setup.gpu or setup.plan_class not in (None, "default"))


def about_threads(resource: str | None, old: Side, new: Side) -> str | None:
    """A task that takes several cores leaves room for fewer tasks, which unknown concurrency would hide."""
    if resource != "cpu" or (old.concurrency and new.concurrency) or not (old.cpu_s and new.cpu_s):
        return None
    cores = [max(1, (side.cpu_s or 0) / (side.elapsed_s or 1)) for side in (old, new)]
    if max(cores) < 1.4 * min(cores):
        return None
    return f"A task keeps {cores[1]:.1f} cores busy instead of {cores[0]:.1f}, so not as many fit. Compare CPU time."


def about_failures(*sides: Side) -> list[str]:
    notes = []
    for side in sides:
        others = {"failed": side.failed, "invalid": side.invalid, "aborted": side.aborted}
        parts = [f"{number:,} {what}" for what, number in others.items() if number]
        if side.left_out:
            parts.append(
                f"{count(side.left_out, 'task')} that ran across a change or can't be timed"
            )
        if side.elapsed and (share := share_of_longest(side.timings.elapsed)):
            notes.append(
                f"One task took {clock(side.elapsed.max)}, which is {share * 100:.0f} % of all the time of "
                f"{side.label}. The median shows the others."
            )
        if parts:
            notes.append(f"Not in the timing of {side.label}: {listing(parts)}.")
    return notes
