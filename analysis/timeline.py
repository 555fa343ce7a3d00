"""`timeline`: when a card's speed stepped, and what coincided."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .cohort import Cohort, Timings, timed
from .document import Block, Heading, Notes, Paragraph
from .families import families
from .figures import clock, count, day, listing, more_or_less
from .pairing import known
from .same_work import change_of_work, kinds_in
from .selection import Connection, Selection
from .setup import describe, factors_of, label, noun, shared_facts
from .showing import Shown
from .side import cost
from .statistics import Codes, Floats
from .steps import LEAST_TASKS, evened, find_steps
from .tracks import card_lines, events, owners

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NEAR = 20  # tasks on either side of a step whose setups are set against each other
_JUDGED_ON = 4000


@dataclass(frozen=True)
class Step:
    setup: dict[str, Any]
    at: datetime  # when the first task at the new level ended
    speedup: float  # work a day after, over before
    notes: list[str]
    headline: str
    coincided: list[str]  # the factors that changed with it, and series
    unchanged: list[str]
    elapsed_before_s: float
    elapsed_after_s: float
    tasks_before: int
    tasks_after: int
    period: tuple[float, float] = field(repr=False)  # from the step before to the step after


@dataclass(frozen=True)
class Track:
    """One card's tasks of one app, in order."""

    setup: dict[str, Any]
    timings: Timings
    steps: list[Step]
    events: list[tuple[float, str]]


@dataclass(frozen=True)
class Timeline(Shown):
    changes: list[Step]
    notes: list[str] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list, repr=False)

    def chart(self, path: str | Path | None = None) -> "Figure":
        """Run time over time. With a path, it is saved as PNG, SVG or PDF."""
        from .charts import style, timeline

        return style.saved(timeline.draw(self.tracks), path)

    def document(self) -> Iterator[Block]:
        for track in self.tracks:
            yield Heading(describe(track.setup))
            at = track.timings.at
            span = f"{count(len(at), 'task')}, from {day(at[0])[:10]} to {day(at[-1])[:10]}"
            of_work = [step for step in track.steps if step.coincided == ["series"]]
            hidden = {step.at for step in of_work[:-5]}
            yield Paragraph(
                f"{span}: {count(len(track.steps), 'step') if track.steps else 'no step in speed'}."
            )
            if hidden:
                yield Paragraph(
                    f"Not listed: {count(len(hidden), 'earlier step')} that came with a new data series."
                )
            for step in track.steps:
                if step.at not in hidden:
                    yield Paragraph(step.headline, "step")
                    yield Notes(step.notes)
        yield from map(Paragraph, self.notes)


def timeline(db: Connection, selection: Selection) -> Timeline:
    return timeline_of(families(db, selection))


def timeline_of(found: list[list[Cohort]]) -> Timeline:
    dated = [
        [replace(c, timings=c.timings.with_dates()) for c in family if c.timings.dated]
        for family in found
    ]
    cards = [cohorts for family in dated for cohorts in card_lines(family)]
    tracks = [_track(cohorts) for cohorts in cards if timed(cohorts) >= 2]
    notes = []
    if not tracks:
        notes = [
            "There are no finished tasks with dates. Run `crunchbench import`, or loosen the filters."
        ]
    elif any(len(track.timings) < 4 * LEAST_TASKS for track in tracks):
        notes = [
            f"Where there are fewer than about {4 * LEAST_TASKS} tasks, a step can hardly be told from noise."
        ]
    return Timeline(
        sorted((step for track in tracks for step in track.steps), key=lambda step: step.at),
        notes,
        tracks,
    )


def _track(cohorts: list[Cohort]) -> Track:
    timings = Timings.joined([cohort.timings for cohort in cohorts])
    owner = owners(cohorts)
    even = replace(timings, elapsed=evened(timings.elapsed, kinds_in(timings)))
    costs, even_costs = cost(timings), cost(even)
    # A second task that costs no time at all is a step too.
    places = _places(
        timings, even, find_steps(even_costs) if len(known(cohorts, "concurrency")) > 1 else []
    )
    setup = shared_facts([cohort.setup for cohort in cohorts])
    edges = [0, *places, len(timings)]
    steps = []
    for low, at, high in zip(edges, edges[1:], edges[2:], strict=False):
        before, after = slice(low, at), slice(at, high)
        near = owner[max(low, at - _NEAR) : at], owner[at : min(high, at + _NEAR)]
        changes, unchanged = _changes(cohorts, *near)
        if of_work := _of_work(timings, low, at, high):
            changes["series"] = of_work
        elif not np.isnan(timings.series[at]):
            unchanged.append("series")
        elapsed, spent = (timings.elapsed, costs) if of_work else (even.elapsed, even_costs)
        times = _level(elapsed[before]), _level(elapsed[after])
        speedup = _level(spent[before]) / _level(spent[after])
        when = math.floor(timings.at[at])
        with_it = listing(
            [f"a change of {'data series' if f == 'series' else noun(f)}" for f in changes]
        )
        headline = (
            f"{day(when)}: {more_or_less(speedup)} {'tasks' if of_work else 'work'} a day"
            f"{', with ' + with_it if changes else ''}. A task takes {clock(times[1])} instead of {clock(times[0])}."
        ).replace("less tasks", "fewer tasks")
        notes = list(changes.values()) or [
            "Nothing on record changed then. `crunchbench explain` checks further."
        ]
        period = float(timings.at[low]), float(timings.at[high - 1])
        when_utc = datetime.fromtimestamp(when, UTC)
        steps.append(
            Step(
                setup,
                when_utc,
                speedup,
                notes,
                headline,
                list(changes),
                unchanged,
                *times,
                at - low,
                high - at,
                period,
            )
        )
    return Track(setup, timings, steps, events(cohorts, owner, timings.at))


def _places(timings: Timings, even: Timings, of_costs: list[int]) -> list[int]:
    """The steps in the times with the mix of work taken out, and those that only work a day or the mix shows."""
    places, more = find_steps(even.elapsed), list(of_costs)
    if even.elapsed is not timings.elapsed:
        edges = [0, *find_steps(timings.elapsed), len(timings)]
        more += [
            around[1]
            for around in zip(edges, edges[1:], edges[2:], strict=False)
            if _of_work(timings, *around)
        ]
    for at in more:
        nearest = bisect(places, at)
        if all(abs(at - other) > _NEAR for other in places[max(0, nearest - 1) : nearest + 1]):
            places.insert(nearest, at)
    return places


def _of_work(timings: Timings, low: int, at: int, high: int) -> str | None:
    before, after = (
        timings[max(low, at - _JUDGED_ON) : at],
        timings[at : min(high, at + _JUDGED_ON)],
    )
    return change_of_work(before, after, math.log(_level(after.elapsed) / _level(before.elapsed)))


def _level(times: Floats) -> float:
    """The mean, with the few outliers at either end pulled in."""
    low, high = np.quantile(times, [0.06, 0.94])
    return float(np.clip(times, low, high).mean())


def _changes(
    cohorts: list[Cohort], before: Codes, after: Codes
) -> tuple[dict[str, str], list[str]]:
    """A sentence for each factor that changed, and the factors that are known not to have."""
    changes, unchanged = {}, []
    for factor in factors_of(cohort.setup for cohort in cohorts):
        levels = [
            [each for at in side.tolist() if (each := cohorts[at].setup.level(factor))]
            for side in (before, after)
        ]
        old, new = (max(side, key=side.count, default=None) for side in levels)
        if old and new and old != new:
            changes[factor] = (
                f"The {noun(factor)} went from {label(factor, old)} to {label(factor, new)}."
            )
            if factor == "concurrency":
                changes[factor] += (
                    " A task's time changes with that; the card's speed need not have."
                )
        elif old and new:
            unchanged.append(factor)
        elif new and factor in dict(cohorts[after[-1]].setup.labels):
            changes[factor] = f"Your note of {factor} {new} begins here."
        elif old and factor in dict(cohorts[before[0]].setup.labels):
            changes[factor] = f"Your note of {factor} {old} ends here."
    return changes, unchanged
