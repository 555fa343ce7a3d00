"""Footnotes on a comparison's setups: what was assumed, and what else differs."""

from collections.abc import Iterator

from ...advice import Action, advise
from ...data.factors import FACTORS, OF_MACHINES, Factor, confounder_name, label, noun
from ...util.words import listing
from ..cohorts.cohort import Cohort, is_mostly_known, known
from ..cohorts.setup import factors_of
from ..compare.confounders import cards_at_work, cores_busy, may_be_the_cpus
from ..compare.pair import Pair
from ..compare.results import Comparison, Confounder
from .document import MinorNote

_MOST_LEVELS_NAMED = 4


def about_setups(result: Comparison, pair: Pair) -> Iterator[str]:
    """Yield the notes on versions, other factors, concurrency and confounders."""
    sides = [[cohort for cohort in side if len(cohort.timings)] for side in pair.sides]
    cohorts = sides[0] + sides[1]
    yield from _about_versions(pair, cohorts)
    yield from _about_other_factors(result, pair, sides)
    yield from _about_concurrency(result, cohorts)
    yield from _about_confounders(result, pair)
    if cohorts and not result.published and not any(cohort.timings.dated for cohort in cohorts):
        yield (
            "These tasks have no dates, so slow drift can't be allowed for, "
            "and the interval may be too narrow."
        )


def _about_versions(pair: Pair, cohorts: list[Cohort]) -> Iterator[str]:
    if pair.is_latest_step:
        yield (
            "Nothing on record says which app version ran, so this is the latest step in "
            "speed. A new version may be the cause, but so may a driver, a setting or other "
            "work. A change that left speed alone can't be seen. If you know what changed, "
            "state it: "
            + advise(Action.NOTE, key="version", example="1.52", host=cohorts[0].setup.host)
            + ", or ask "
            + advise(Action.COMPARE_BY_DATE)
            + "."
        )
    elif pair.factor == Factor.VERSION and any(cohort.version_inferred for cohort in cohorts):
        yield (
            "Which task ran which version is inferred, from the day on which the program was "
            "downloaded and the length of the queue. "
            + advise(Action.WATCH)
            + " records it for certain."
        )


def _about_other_factors(
    result: Comparison, pair: Pair, sides: list[list[Cohort]]
) -> Iterator[str]:
    cohorts = sides[0] + sides[1]
    unknown = []
    for factor in _other_factors(result, cohorts):
        old, new = (_levels(factor, side) for side in sides)
        if old and new and old != new:
            verb = "differs too" if pair.is_of_machines else "also changed"
            note = (
                f"The {noun(factor)} {verb}: {old} ({pair.labels[0]}), "
                f"against {new} ({pair.labels[1]})."
            )
            is_expected = pair.is_of_machines and factor in (*OF_MACHINES, Factor.CONCURRENCY)
            yield MinorNote(note) if is_expected else note
        elif any(cohort.setup.level(factor) is None for cohort in cohorts):
            unknown.append(factor)
    yield from _about_mixed_cards(pair, cohorts)
    yield from _how_to_separate(result, pair)
    assumed = [each for each in unknown if confounder_name(each) not in result.confounded_with]
    yield from _about_unknown(pair, assumed)


def _other_factors(result: Comparison, cohorts: list[Cohort]) -> list[str]:
    factors = [Factor.HOST, *factors_of(cohort.setup for cohort in cohorts)]
    skipped = [result.factor]
    if result.setup["resource"] == "cpu":
        skipped += [name for name, row in FACTORS.items() if row.gpu_only]
    return [factor for factor in factors if factor not in skipped]


def _about_mixed_cards(pair: Pair, cohorts: list[Cohort]) -> Iterator[str]:
    if pair.mixed_cards and any(cohort.setup.gpu is None for cohort in cohorts):
        yield (
            "This host has had unlike cards, and it is not known which ran some of these "
            "tasks. If the sides used them differently, so do their times. The coproc_debug "
            "log flag or " + advise(Action.WATCH) + " records the card."
        )


def _how_to_separate(result: Comparison, pair: Pair) -> Iterator[str]:
    factors = [each for each in pair.confounders if confounder_name(each) in result.confounded_with]
    if factors and not result.published:
        yield (
            f"To separate them, run {pair.labels[1]} for a while with the "
            f"{listing(list(map(noun, factors)))} that {pair.labels[0]} had."
        )


def _about_unknown(pair: Pair, factors: list[str]) -> Iterator[str]:
    if pair.is_latest_step:  # an earlier note has said that the version is unknown
        factors = [factor for factor in factors if factor != Factor.VERSION]
    if factors:
        yield (
            "Unknown for some or all of these tasks, and taken to be the same on both sides: "
            f"{listing(list(map(noun, factors)))}."
        )


def _levels(factor: str, side: list[Cohort]) -> str:
    if not is_mostly_known(side, factor):
        return ""
    words = sorted(label(factor, level) for level in known(side, factor))
    return listing(words, _MOST_LEVELS_NAMED)


def _about_concurrency(result: Comparison, cohorts: list[Cohort]) -> Iterator[str]:
    old, new = result.baseline, result.candidate
    if None in (old.concurrency, new.concurrency):
        how = (
            "A Concurrency column"
            if result.published
            else advise(Action.NOTE_CONCURRENCY, host=result.setup["host"])
        )
        yield (
            "With concurrency unknown, work a day is for one running task. "
            + how
            + " can state it."
        )
    elif estimated := [cohort for cohort in cohorts if cohort.estimated]:
        is_exact = any(cohort.exact for cohort in estimated)
        source = "overlapping runs" if is_exact else "the rate at which tasks were reported"
        yield MinorNote(f"Concurrency is estimated from {source}.")
    if "host" in (old.work_per, new.work_per) and result.setup["resource"] != "cpu":
        yield (
            "The number of cards is unknown, so concurrency and work a day are per host: "
            "a second card looks just like a second task."
        )
    if any((side.timings.others > 0).any() for side in (old, new)):
        yield (
            MinorNote(
                "Other apps took turns with this one. Work a day is what it would do with all the "
                "slots."
            )
        )
    if any(cohort.cards_assumed for cohort in cohorts):
        yield (
            MinorNote(
                "The host is taken to have had as many cards for all of these tasks "
                "as when they were counted."
            )
        )


def _about_confounders(result: Comparison, pair: Pair) -> Iterator[str]:
    old, new = result.baseline, result.candidate
    if Confounder.THREADS in result.confounded_with:
        yield (
            f"A task keeps {cores_busy(new):.1f} cores busy instead of {cores_busy(old):.1f}, "
            "so not as many fit. Compare CPU time."
        )
    if Confounder.CARDS_AT_WORK in result.confounded_with:
        before, after = (
            (cards_at_work(cohorts) or 1) * (side.concurrency or 1)
            for cohorts, side in zip(pair.sides, (old, new), strict=True)
        )
        yield (
            f"The job log shows {after:.1f} of these tasks at once on the host, against "
            f"{before:.1f} before. Either the cards at work changed, "
            "or a note of concurrency is out of date."
        )
    if Confounder.DEVICE in result.confounded_with and (side := may_be_the_cpus(pair, old, new)):
        yield (
            f"The tasks of {side.label} name no card and kept a core busy, "
            "so they may have run on the CPU."
        )
    if Confounder.SHORT_SESSIONS in result.confounded_with:
        yield (
            "Tasks seem to take longer than the computer stays on, so more may have run at a "
            "time than the log shows. State it for each period: "
            + advise(
                Action.NOTE_UNQUOTED, key="concurrency", example="2", host=result.setup["host"]
            )
        )
