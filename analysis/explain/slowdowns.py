"""Steps for the worse, checked in a forum helper's order: clocks, then what else ran, then the work."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import mul

from ..cohorts.selection import Connection, records
from ..cohorts.setup import describe
from ..render import steps
from ..render.figures import clock, date_of, day, listing, percent
from ..timeline.results import Drift, Step, Track
from .finding import Finding, Severity

_LATEST, _LEAST_LOSS = 3, 0.02
_WINDOW_S = 14 * 86_400

_ADVICE = {
    "clock speed": "Look for what holds the clock down: heat, a power limit, or a driver that needs a restart.",
    "throttling": "Clean the card and check its fans, or raise its power limit.",
    "CPU load": "Free a core for the GPU task: lower 'Use at most N % of the CPUs' in BOINC.",
    "pcie": "Reseat the card, and check its riser and the slot's setting in the BIOS.",
    "driver": "Try the earlier driver; `crunchbench compare --by driver` gives the size.",
    "version": "`crunchbench compare` gives the size; tell the project.",
    "concurrency": "Unless another app has taken a slot, go back to the earlier number at a time. "
    "`crunchbench tune` finds the best.",
    "series": "Compare credit a day, which allows for the size of the work.",
    "work": "Compare credit a day, which allows for the size of the work.",
}


@dataclass(frozen=True)
class _Gauge:
    name: str
    unit: str
    least_change: float
    relative: bool = False
    harms: int = 1  # the direction in which it slows a card


_GAUGES = {
    "clock": _Gauge("clock speed", "MHz", 0.03, relative=True, harms=-1),
    "throttled": _Gauge("throttling", "% of the time", 15),
    "cpu": _Gauge("CPU load", "%", 15),
    "cores": _Gauge("CPU load", "cores busy with BOINC", 0.7),
    "heat": _Gauge("temperature", "C", 8),
}


def findings(db: Connection, tracks: list[Track]) -> Iterator[Finding]:
    for track in tracks:
        worse = [step for step in track.steps if step.speedup < 1 - _LEAST_LOSS]
        # A new series comes often, and is no fault: one mention is enough.
        of_work = [step for step in worse if step.is_only_of_work]
        others = [step for step in worse if not step.is_only_of_work]
        lasting_last = sorted(others, key=lambda step: not _has_recovered(step, track))
        for step in lasting_last[-_LATEST:] + of_work[-1:]:
            yield _checked(db, step, _has_recovered(step, track))
        if track.drifts and track.drifts[-1].speedup < 1:
            yield _gradual(track.drifts[-1])


def _gradual(drift: Drift) -> Finding:
    text = (
        f"Work a day fell gradually, by {percent(drift.speedup)} from "
        f"{date_of(drift.since.timestamp())} to {date_of(drift.until.timestamp())} "
        f"({describe(drift.setup, ['driver', 'pcie'])})."
    )
    times = (
        f"a task took {clock(drift.elapsed_before_s)} at first, "
        f"and {clock(drift.elapsed_after_s)} in the end"
    )
    advice = (
        "Dust and warmer weather do that: clean the card, and check its clocks. "
        "So do tasks that grow, which credit a day would show."
    )
    return Finding("slowdown", "warning", text, [times], advice, drift.tasks)


def _has_recovered(step: Step, track: Track) -> bool:
    since = (later.speedup for later in track.steps if later.at >= step.at)
    return any(speed > 1 - _LEAST_LOSS for speed in accumulate(since, mul))


def _checked(db: Connection, step: Step, recovered: bool) -> Finding:
    at = step.at.timestamp()
    before = _gauges(db, step, max(step.period[0] - 1, at - _WINDOW_S), at)
    after = _gauges(db, step, at, min(step.period[1] + 1, at + _WINDOW_S))
    moved: list[str] = []
    steady: list[str] = []
    harmless: list[str] = []
    evidence = []
    for key, gauge in _GAUGES.items():
        old, new = before[key], after[key]
        if old is not None and new is not None and gauge.name not in moved + steady:
            has_moved = abs(new - old) >= gauge.least_change * (old if gauge.relative else 1)
            (moved if has_moved else steady).append(gauge.name)
            harmless += [gauge.name] if (new - old) * gauge.harms < 0 else []
            evidence.append(f"{gauge.name}: {old:,.1f} before, {new:,.1f} after ({gauge.unit})")
    moved += step.coincided
    steady += step.unchanged
    unknown = [check for check in _ADVICE if check not in (*moved, *steady, "work")]

    def named(checks: list[str]) -> str:
        return listing(list(map(steps.named, checks)))

    is_work = step.is_only_of_work and moved == step.coincided
    lead = "Tasks got longer" if is_work else f"Work a day fell by {percent(step.speedup)}"
    text = f"{lead} on {day(at)} ({describe(step.setup, ['driver', 'pcie'])})"
    verb = "may well be" if step.work_is_a_guess else "is"
    text += (
        f", with a change of {named(moved)}: that {verb} the work, not the card."
        if is_work
        else "."
    )
    text += " It has since recovered." if recovered else ""
    text += (
        ""
        if is_work
        else f" What moved: {named(moved)}."
        if moved
        else " Nothing on record moved with it."
    )
    text += f" What did not: {named(steady)}." if steady else ""
    text += f" Not on record: {named(unknown)}." if unknown else ""
    times = (
        f"a task took {clock(step.elapsed_before_s)} before ({step.tasks_before:,} tasks) and "
        f"{clock(step.elapsed_after_s)} after ({step.tasks_after:,})"
    )
    advice = next(
        (_ADVICE[check] for check in _ADVICE if check in moved and check not in harmless), None
    )
    advice = (
        advice
        or "Check the card's clocks, then what else runs. `crunchbench watch` records both from now on."
    )
    notes = step.notes if step.coincided else []
    severity: Severity = "info" if is_work or recovered else "warning"
    return Finding("slowdown", severity, text, [times, *evidence, *notes], advice, step.tasks_after)


def _gauges(db: Connection, step: Step, since: float, until: float) -> dict[str, float | None]:
    own = "app = $app AND ($gpu::VARCHAR IS NULL OR gpu = $gpu)"
    # CPU time of other apps over the period shows the load even where nothing watched it.
    return records(
        db,
        f"""SELECT avg(mean_clock_mhz) FILTER ({own}) AS clock, 100 * avg(throttled) FILTER ({own}) AS throttled,
            avg(cpu_load) FILTER ({own}) AS cpu, avg(mean_temperature_c) FILTER ({own}) AS heat,
            coalesce(avg(other_cores) FILTER ({own}), CASE
                WHEN (SELECT count(*) FROM tasks WHERE host = $host AND app != $app AND cpu_s > 0) > 0
                THEN coalesce(sum(cpu_s) FILTER (app != $app), 0) / greatest($until - $since, 1) END) AS cores
        FROM tasks WHERE host = $host AND epoch(finished_at) >= $since AND epoch(finished_at) < $until""",
        {
            "host": step.setup["host"],
            "app": step.setup["app"],
            "gpu": step.setup["gpu"],
            "since": since,
            "until": until,
        },
    )[0]
