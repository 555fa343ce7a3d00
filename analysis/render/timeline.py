"""Wording and layout of `timeline`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...advice import Action, advise
from ...data.factors import Factor, label, noun
from ...util.words import count, date_of, day, joined, listing
from ..stats.thresholds import MIN_TASKS_AT_A_LEVEL
from ..timeline.results import Cause, Drift, FactorChange, Step, Timeline, Track
from .document import Block, Brief, Bullets, Details, Heading, Paragraph, Table
from .figures import UNKNOWN, clock, more_or_less, percent, signed
from .setups import describe
from .wingmen import about_change
from .work_notes import how_work_differs

CAUSES: dict[str, str] = {
    Cause.SERIES: "data series",
    Cause.WORK: "task size",
    Cause.SUPPLY: "supply of work",
}

_FEW_TASKS = 4 * MIN_TASKS_AT_A_LEVEL

# Changes of work and shortages are frequent and not the card's fault. Only the latest are listed.
_MOST_OF_OTHER_CAUSES = 5

_MOST_ROWS, _MOST_ATTRIBUTED = 10, 3  # the short form's table, and its notes from wingmen

_MISSING_TIME = (
    "More of the time since then is missing from the log. If that is failures, "
    "the card does less good work than this says."
)


def worded(timeline: Timeline, app_titles: dict[tuple[str, str], str]) -> Timeline:
    """Fill in the timeline's headlines, notes and apps' titles."""
    tracks = [_track_in_words(track, app_titles) for track in timeline.tracks]
    notes = []
    if not tracks:
        notes.append(
            "There are no finished tasks with dates. "
            + advise(Action.IMPORT)
            + ", or loosen the filters."
        )
    if any(len(track.timings) < _FEW_TASKS for track in tracks):
        notes.append(
            f"Where there are fewer than about {_FEW_TASKS} tasks, a step can hardly be told from "
            "noise."
        )
    return replace(Timeline.of(tracks), notes=notes)


def _track_in_words(track: Track, app_titles: dict[tuple[str, str], str]) -> Track:
    setup = track.setup | {
        "app_title": app_titles.get((track.setup["project"], track.setup["app"]))
    }
    return replace(
        track,
        setup=setup,
        steps=[step_in_words(replace(step, setup=setup)) for step in track.steps],
        shortages=[_shortage_in_words(replace(step, setup=setup)) for step in track.shortages],
        drifts=[_drift_in_words(replace(drift, setup=setup)) for drift in track.drifts],
    )


def cause_noun(factor_or_cause: str) -> str:
    """The noun for a factor or a `Cause`."""
    return CAUSES.get(factor_or_cause) or noun(factor_or_cause)


def _task_times(before: float, after: float, task: str = "A task") -> str:
    return f"{task} takes {clock(after)} instead of {clock(before)}."


def _tasks_a_day(ratio: float) -> str:
    return f"{percent(ratio)} {'more' if ratio >= 1 else 'fewer'} tasks a day"


def _step_size(step: Step) -> str:
    size = f"{more_or_less(step.speedup)} work a day"
    if not step.is_of_speed:
        size = _tasks_a_day(step.speedup)
    if step.coincided:
        size += ", with a change of " + listing(list(map(cause_noun, step.coincided)))
    return size


def step_in_words(step: Step) -> Step:
    """Fill in a step's headline and notes."""
    times = _task_times(step.elapsed_before_s, step.elapsed_after_s)
    if like := step.like_elapsed_after_s:
        times = _task_times(step.elapsed_before_s, like, "A task of the same work")
    notes = [*map(_about_change, step.changes), *_about_work(step)]
    if step.new_holes:
        notes.append(_MISSING_TIME)
    return replace(
        step,
        headline=f"{day(step.at.timestamp())}: {_step_size(step)}. {times}",
        notes=notes
        or ["Nothing on record changed then. " + advise(Action.EXPLAIN) + " checks further."],
    )


def _about_change(change: FactorChange) -> str:
    factor = change.factor
    if change.old is None:
        return f"Your note of {factor} {change.new} begins here."
    if change.new is None:
        return f"Your note of {factor} {change.old} ends here."
    text = (
        f"The {noun(factor)} went from {label(factor, change.old)} to {label(factor, change.new)}."
    )
    if factor == Factor.CONCURRENCY:
        text += " A task's time changes with that; the card's speed need not have."
    return text


def _about_work(step: Step) -> Iterator[str]:
    differs = step.work and how_work_differs(step.work, *step.sides)
    if step.wingmen:
        yield about_change(step.wingmen)
    elif step.sizes_are_unknown:
        yield (
            "These tasks differ widely in size, and no file says how large each is. "
            "So this may well be the work, not the card."
        )
    elif Cause.WORK in step.coincided:
        yield f"The work changed, not the card: {differs or 'tasks are of another size'}."
    elif Cause.SERIES in step.coincided and step.work_is_a_guess:
        yield (
            "The data series changed here. Series differ in size, "
            "so this may well be the work, not the card."
        )
    elif Cause.SERIES in step.coincided:
        yield (
            "The mix of data series changed. Within a series, times changed little: "
            "it is the work, not the card."
        )
    elif step.work and step.work.size_jump:
        yield f"The figure allows for a change in task size: {differs}."


def _shortage_in_words(step: Step) -> Step:
    headline = (
        f"{day(step.at.timestamp())}: the card ran short of work until {day(step.period[1])}, "
        f"and did {_tasks_a_day(step.speedup)}."
    )
    note = (
        f"With a slot empty, a task took {clock(step.elapsed_after_s)} instead of "
        f"{clock(step.elapsed_before_s)}. That says nothing of the app or the card."
    )
    return replace(step, headline=headline, notes=[note])


def _drift_size(drift: Drift) -> str:
    if drift.is_of_work:
        return f"a gradual change of task size, to {_tasks_a_day(drift.speedup)}"
    kind = "slowdown" if drift.speedup < 1 else "speed-up"
    return f"a gradual {kind}, to {more_or_less(drift.speedup)} work a day"


def _drift_in_words(drift: Drift) -> Drift:
    headline = (
        f"{date_of(drift.since.timestamp())} to {date_of(drift.until.timestamp())}: "
        f"{_drift_size(drift)}. " + _task_times(drift.elapsed_before_s, drift.elapsed_after_s)
    )
    return replace(drift, headline=joined(headline, about_change(drift.wingmen)))


def importance(step: Step) -> tuple[bool, bool, float]:
    """Sort key: a new version outranks other steps in speed, and those outrank changes of work."""
    return Factor.VERSION in step.coincided, step.is_of_speed, abs(math.log(step.speedup))


def main_step(tracks: Sequence[Track]) -> Step | None:
    """The latest step of the most important kind."""
    steps = (step for track in tracks for step in track.steps)
    return max(
        steps,
        key=lambda step: (Factor.VERSION in step.coincided, _is_notable(step), step.at),
        default=None,
    )


def _is_notable(step: Step) -> bool:
    return step.is_of_speed or Factor.VERSION in step.coincided


def headline(tracks: Sequence[Track]) -> str:
    """The answer: how many changes in speed there were, the main one, and the largest since."""
    main = main_step(tracks)
    changes = _changes_in_speed(tracks)
    if not changes:
        if main or any(track.drifts for track in tracks):
            return "No change in speed. Run times changed only with the work."
        return "No change in speed."

    def sentence(change: Step | Drift, with_name: bool = True) -> str:
        when = date_of(_date(change))
        if with_name:
            when += f" ({_name(change, tracks, with_app=True)})"
        if isinstance(change, Drift):
            return f"from {when}: {_drift_size(change)}."
        return f"on {when}: {_step_size(change)}."

    first = main if main and _is_notable(main) else changes[0]
    if len(changes) == 1:
        return f"One change in speed, {sentence(first)}"
    later = [each for each in changes if _date(each) > _date(first)]
    largest = max(later, key=lambda each: abs(math.log(each.speedup)), default=None)
    return joined(
        f"{len(changes):,} changes in speed. The main one, {sentence(first)}",
        f"Since then, {sentence(largest, with_name=len(tracks) > 1)}" if largest else "",
    )


def _changes_in_speed(tracks: Sequence[Track]) -> list[Step | Drift]:
    """New versions, steps in speed and gradual changes, the latest first."""
    changes: list[Step | Drift] = [x for track in tracks for x in track.drifts if not x.is_of_work]
    changes += [step for track in tracks for step in track.steps if _is_notable(step)]
    return sorted(changes, key=_date, reverse=True)


def _date(change: Step | Drift) -> float:
    return (change.at if isinstance(change, Step) else change.since).timestamp()


def _name(change: Step | Drift, tracks: Sequence[Track], with_app: bool = False) -> str:
    """The card and app of a change, without the parts that all tracks share."""
    leave_out: list[str] = [Factor.VERSION, Factor.CONCURRENCY, Factor.DRIVER, Factor.POWER]
    for part in ["host"] if with_app else ["host", "app"]:
        if len({each.setup.get(part) for each in tracks}) == 1:
            leave_out.append(part)
    short = describe(change.setup, [*leave_out, Factor.PCIE])
    twins = sum(describe(each.setup, [*leave_out, Factor.PCIE]) == short for each in tracks)
    return describe(change.setup, leave_out) if twins > 1 else short


def laid_out(timeline: Timeline) -> Iterator[Block]:
    """The answer and a table of changes. The details describe every step of every card and app."""
    if tracks := sorted(timeline.tracks, key=_recency, reverse=True):
        yield Paragraph(headline(tracks))
        yield Brief(list(_summary(tracks)))
        yield Details([block for track in tracks for block in _track(track)])
    yield from map(Paragraph, timeline.notes)


def _summary(tracks: list[Track]) -> Iterator[Block]:
    """Changes of work and shortages are listed only where changes in speed leave room."""
    others: list[Step | Drift] = [x for track in tracks for x in track.drifts if x.is_of_work]
    others += [
        step
        for track in tracks
        for step in (*track.steps, *track.shortages)
        if not _is_notable(step)
    ]
    changes = [*_changes_in_speed(tracks), *sorted(others, key=_date, reverse=True)]
    listed = sorted(changes[:_MOST_ROWS], key=_date, reverse=True)
    if not listed:
        first = min(track.timings.at[0] for track in tracks)
        last = max(track.timings.at[-1] for track in tracks)
        tasks = count(sum(len(track.timings) for track in tracks), "task")
        yield Paragraph(f"That is over {tasks}, from {date_of(first)} to {date_of(last)}.")
        return
    columns = {"Date": [date_of(_date(each)) for each in listed]}
    if len(tracks) > 1:
        columns["Card"] = [_name(each, tracks) for each in listed]
    columns["What changed"] = list(map(_cause, listed))
    words = len(columns)
    if len(tracks) == 1:
        columns["Time before"] = [clock(each.elapsed_before_s) for each in listed]
        columns["Time after"] = [clock(_time_after(each)) for each in listed]
    columns["Work a day"] = list(map(_size, listed))
    yield Table(list(columns), list(map(list, zip(*columns.values(), strict=True))), words)

    checked = [(_date(each), each.wingmen) for each in listed if each.wingmen]
    notes = [f"{date_of(at)}: {about_change(found)}" for at, found in checked[:_MOST_ATTRIBUTED]]
    if gaps := [each for each in listed if isinstance(each, Step) and each.new_holes]:
        notes.append(f"{listing([date_of(_date(each)) for each in gaps])}: {_MISSING_TIME}")
    if hidden := len(changes) - len(listed):
        notes.append(f"Not listed: {count(hidden, 'more change')}." + advise(Action.SEE_DETAILS))
    yield Bullets(notes)


def _time_after(change: Step | Drift) -> float:
    """For the same work as before, where the mix of work changed too."""
    like = change.like_elapsed_after_s if isinstance(change, Step) else None
    return like or change.elapsed_after_s


def _cause(change: Step | Drift) -> str:
    if isinstance(change, Drift):
        return (
            f"{'task size, ' * change.is_of_work}gradual, until {date_of(change.until.timestamp())}"
        )
    if Cause.SUPPLY in change.coincided:
        return f"short of work until {date_of(change.period[1])}"
    causes = list(map(_new_level, change.changes))
    guess = "probably " * change.work_is_a_guess
    causes += [guess + CAUSES[each] for each in change.coincided if each in CAUSES]
    return ", ".join(causes) or "nothing on record"


def _new_level(change: FactorChange) -> str:
    if change.new is None:
        return f"end of {noun(change.factor)} note"
    level = label(change.factor, change.new)
    return level if change.factor == Factor.CONCURRENCY else f"{noun(change.factor)} {level}"


def _size(change: Step | Drift) -> str:
    """Tasks of another size say nothing about the amount of work."""
    if isinstance(change, Step) and {Cause.SERIES, Cause.WORK}.intersection(change.coincided):
        return UNKNOWN
    return UNKNOWN if isinstance(change, Drift) and change.is_of_work else signed(change.speedup)


def _recency(track: Track) -> tuple[float, float]:
    latest = max(map(_date, _changes_in_speed([track])), default=0)
    return latest, float(track.timings.at[-1])


def _track(track: Track) -> Iterator[Block]:
    yield Heading(describe(track.setup))
    at = track.timings.at
    found = count(len(track.steps), "step") if track.steps else "no step in speed"
    if track.drifts:
        found += f", and {count(len(track.drifts), 'gradual change')}"
    yield Paragraph(
        f"{count(len(at), 'task')}, from {date_of(at[0])} to {date_of(at[-1])}: {found}."
    )

    of_work = [step for step in track.steps if step.is_only_of_work]
    listed = [step for step in track.steps if not step.is_only_of_work]
    listed += of_work[-_MOST_OF_OTHER_CAUSES:] + track.shortages[-_MOST_OF_OTHER_CAUSES:]
    entries = [(step.at, step.headline, step.notes) for step in listed]
    entries += [(drift.until, drift.headline, []) for drift in track.drifts]
    for _, headline, notes in sorted(entries, reverse=True):
        yield Paragraph(headline, "step")
        yield Bullets(notes)
    if hidden := len(of_work[:-_MOST_OF_OTHER_CAUSES]):
        yield Paragraph(f"Not listed: {count(hidden, 'earlier step')} that came with other work.")
    if hidden := len(track.shortages[:-_MOST_OF_OTHER_CAUSES]):
        yield Paragraph(f"Not listed: {count(hidden, 'earlier shortage')} of work.")
