"""Turn a benchmark's runs into the comparisons that `compare` would give."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from statistics import fmean

import numpy as np

from ...data.factors import Factor
from ...data.names import STDOUT
from ...data.times import DAY
from ..cohorts.setup import Setup, shared_facts
from ..cohorts.side import Side, Spread
from ..cohorts.timings import Timings
from ..compare.results import Comparison, Question
from ..stats.change import Change, is_small
from .results import WARM_UP, Benchmark, BenchSide, Outputs, Run, RunOutcome
from .rounds import Batch, Rounds, card_seconds

ARGUMENTS = "arguments"  # the factor, where only command lines differ


def factor_of(sides: Sequence[BenchSide]) -> str:
    """Name what the sides differ in. Where several things do, each side counts as a version."""
    varies: dict[str, set[object]] = {
        Factor.VERSION: {(side.program, side.version, side.plan_class) for side in sides},
        ARGUMENTS: {side.arguments for side in sides},
        Factor.CONCURRENCY: {side.at_a_time for side in sides},
    }
    factors = [factor for factor, levels in varies.items() if len(levels) > 1]
    return factors[0] if len(factors) == 1 else Factor.VERSION


def conclude(rounds: Rounds, sides: Sequence[BenchSide], setup: Setup) -> Benchmark:
    """Compare each later side with the first. `setup` has what all the sides share."""
    baseline, factor = sides[0], factor_of(sides)
    outputs = [_outputs(rounds.runs, baseline.label, side.label) for side in sides[1:]]
    matches = {each.match for each in outputs}
    has_run = {(run.round, run.side, run.workunit) for run in rounds.runs if _is_over(run)}
    return Benchmark(
        [_comparison(rounds, baseline, side, setup, factor) for side in sides[1:]],
        question=Question(by=factor, margin=rounds.margin),
        outputs_match=False if False in matches else None if None in matches else True,
        rounds=sum(
            all((round, side, each) in has_run for each in rounds.workunits for side in ran)
            for round, ran in _sides_by_round(rounds).items()
            if len(ran) > 1
        ),
        settled=not any(
            rounds.is_open(side.label) and rounds.speed_verdict(side.label) == "unsure"
            for side in sides[1:]
        ),
        sides=list(sides),
        runs=rounds.runs,
        seed=rounds.seed,
        outputs=outputs,
    )


def _is_over(run: Run) -> bool:
    return run.outcome is not RunOutcome.STOPPED


def _sides_by_round(rounds: Rounds) -> dict[int, set[str]]:
    found = defaultdict(set)
    for run in rounds.runs:
        if run.round != WARM_UP:
            found[run.round].add(run.side)
    return found


def _comparison(
    rounds: Rounds, baseline: BenchSide, candidate: BenchSide, setup: Setup, factor: str
) -> Comparison:
    pair, label = (baseline, candidate), candidate.label
    shared = rounds.timed(baseline.label).keys() & rounds.timed(label).keys()
    old, new = (_side(rounds, side, shared) for side in pair)
    speed, verdict = rounds.change(label, card_seconds), rounds.speed_verdict(label)
    work = speed
    if speed and (old.failed or new.failed):
        # A few runs can't give a failure rate, so there is no interval, and a side that failed
        # is never called faster or as good.
        work = Change(speed.ratio * (1 - (new.lost_share or 0)) / (1 - (old.lost_share or 0)))
        if (new.failed and verdict != "slower") or (old.failed and verdict != "faster"):
            verdict = "unsure"
    facts = shared_facts([setup])
    for name in ("version", "plan_class"):
        facts[name] = getattr(baseline, name) if factor != Factor.VERSION else None
    facts["concurrency"] = baseline.at_a_time if baseline.at_a_time == candidate.at_a_time else None
    return Comparison(
        setup=facts,
        factor=factor,
        baseline=old,
        candidate=new,
        speedup=work.ratio if work else None,
        low=work.low if work else None,
        high=work.high if work else None,
        verdict=verdict,
        elapsed_change=_inverse(rounds.change(label, _elapsed)),
        cpu_change=_inverse(rounds.change(label, _cpu)),
        energy_change=rounds.change(label, _energy),
        speed_change=speed,
        margin=rounds.margin,
        small=bool(work and verdict == "unsure" and is_small(work, rounds.margin)),
    )


def _elapsed(batch: Batch) -> float:
    return fmean(run.elapsed_s for run in batch)


def _cpu(batch: Batch) -> float:
    return fmean(run.cpu_s or 0 for run in batch)


def _energy(batch: Batch) -> float:
    return fmean(run.energy_wh or 0 for run in batch)


def _inverse(change: Change | None) -> Change | None:
    return change and Change(
        1 / change.ratio, change.high and 1 / change.high, change.low and 1 / change.low
    )


def _side(rounds: Rounds, side: BenchSide, shared: set[int]) -> Side:
    """The figures for a side, from the rounds that it shares with the other, if there are any."""
    timed = rounds.timed(side.label)
    batches = [batch for round in sorted(shared or timed) for batch in timed[round]]
    runs = [run for batch in batches for run in batch]
    own = [run for run in rounds.runs if run.side == side.label and _is_over(run)]
    failed = [run for run in own if run.has_failed]
    lost = sum(run.elapsed_s for run in failed) / (sum(run.elapsed_s for run in own) or 1)
    columns = {column.name: np.full(len(runs), np.nan) for column in fields(Timings)}
    timings = replace(
        Timings(**columns),
        at=np.array([run.finished_at for run in runs], float),
        elapsed=np.array([run.elapsed_s for run in runs], float),
        cpu=np.array([run.cpu_s for run in runs], float),
        concurrency=np.full(len(runs), float(side.at_a_time)),
    )
    elapsed, cpu = Spread.of(timings.elapsed), Spread.of(timings.cpu)
    card_s = fmean(map(card_seconds, batches)) if batches else None
    watt_hours = fmean(map(_energy, batches)) if batches and all(map(_energy, batches)) else None
    return Side(
        label=side.label,
        n=len(runs),
        elapsed_s=elapsed.mean if elapsed else None,
        cpu_s=cpu.mean if cpu else None,
        tasks_per_day=card_s and DAY * (1 - lost) / card_s,
        failed=len(failed),
        concurrency=side.at_a_time,
        work_per="card",
        tasks_per_kwh=watt_hours and 1000 * (1 - lost) / watt_hours,
        elapsed=elapsed,
        cpu=cpu,
        timings=timings,
        lost_share=lost if runs else None,
        watts=watt_hours and card_s and watt_hours * 3600 / card_s,
    )


def _outputs(runs: list[Run], baseline: str, candidate: str) -> Outputs:
    """Compare the files that the sides wrote, or what they printed if they wrote none."""
    good = [run for run in runs if run.outcome is RunOutcome.SUCCESS]
    # A warm-up may write more, such as a log of compiling, so it counts only if it is all there is.
    timed = [run for run in good if run.round != WARM_UP]
    if {baseline, candidate} <= {run.side for run in timed}:
        good = timed
    found: dict[str, set[str]] = defaultdict(set)
    for workunit in {run.workunit for run in good}:
        old, new = (
            [run.outputs for run in good if (run.side, run.workunit) == (side, workunit)]
            for side in (baseline, candidate)
        )
        names = {name for outputs in old + new for name in outputs} if old and new else set()
        for name in names - {STDOUT} or names:
            before, after = ({outputs.get(name) for outputs in own} for own in (old, new))
            kind = (
                "unsteady" if len(before) > 1 else "identical" if before == after else "different"
            )
            found[kind].add(name)
            if kind == "different" and after == {None}:
                found["missing"].add(name)
    found["identical"] -= found["different"] | found["unsteady"]
    return Outputs(**{each.name: sorted(found[each.name]) for each in fields(Outputs)})
