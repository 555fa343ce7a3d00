"""Wording and layout of a benchmark and of its plan."""

from collections.abc import Iterator
from dataclasses import replace

from ...advice import Action, advise
from ...data.factors import Factor
from ...data.names import STDOUT, UNKNOWN
from ...util.words import count, joined, listing
from ..bench.results import Benchmark, BenchPlan, Outputs, Run, RunOutcome
from ..compare.results import Comparison
from ..tune.measurements import LEAST_ROUNDS, MOST_ROUNDS
from . import headlines, side_tables
from .document import Block, Bullets, Code, Details, MinorNote, Paragraph
from .figures import clock, interval, more_or_less, roughly, size
from .setups import hardware_line

_MOST_NAMES, _MOST_STDERR_LINES = 3, 20


def worded(result: Benchmark, workunits: int) -> Benchmark:
    """Fill in the headlines and notes."""
    comparisons = [
        replace(
            each,
            headline=_headline(each, outputs, result),
            notes=list(_about_outputs(outputs, each)),
        )
        for each, outputs in zip(result.comparisons, result.outputs, strict=True)
    ]
    notes = [*_about_failures(result), *_about_rounds(result, workunits)]
    return replace(result, comparisons=comparisons, notes=notes)


def _headline(each: Comparison, outputs: Outputs, result: Benchmark) -> str:
    if each.factor == Factor.VERSION and not result.sides[0].version:
        each = replace(each, setup=each.setup | {"app": UNKNOWN})  # the labels name the programs
    subject, other = headlines.subject(each), headlines.level_phrase(each, each.baseline.label)
    failures = []
    for side, name in ((each.candidate, subject), (each.baseline, f"the baseline ({other})")):
        ended = sum(
            run.side == side.label and run.outcome is not RunOutcome.STOPPED for run in result.runs
        )
        if side.failed:
            failures.append(f"{name} failed in {side.failed} of {count(ended, 'run')}")
    if failures:
        lead = "Failing" if each.verdict == "unsure" else headlines.answer_word(each)
        speed = ""
        if each.speed_change:
            speed = (
                f"In the rounds with no failure, {each.candidate.label} did "
                f"{more_or_less(each.speed_change.ratio)} work a day than {each.baseline.label}."
            )
        return joined(f"{lead}: {', and '.join(failures)}.", speed)
    if each.speedup is None:
        return f"No answer: {subject} was not timed, since no round was finished after the warm-up."
    warning = f"But it did not write {_names(outputs.missing)}." if outputs.missing else ""
    if each.verdict != "unsure":
        return joined(headlines.headline(each), warning)
    # compare's advice to wait for more tasks does not apply here.
    bounds = f" ({interval(each.change)})" if each.low else ""
    does = f"seems to do {more_or_less(each.speedup)} work a day than {other}{bounds}"
    return joined(f"{headlines.answer_word(each)}: {subject} {does}.", warning)


def _names(outputs: list[str]) -> str:
    names = ["the printed output" if name == STDOUT else name for name in outputs]
    return listing(names, _MOST_NAMES)


def _about_outputs(outputs: Outputs, each: Comparison) -> Iterator[str]:
    if outputs.different:
        yield (
            f"The outputs differ: {_names(outputs.different)}. Different bytes may still validate: "
            "only the project's validator can tell."
        )
    elif outputs.unsteady:
        yield (
            f"The outputs can't be compared, since {_names(outputs.unsteady)} varied between runs "
            "of one side. Different bytes may still validate."
        )
    elif outputs.identical:
        yield "The outputs are identical."
    elif each.speedup:
        yield "There were no outputs to compare."
    if outputs.identical and not outputs.match:
        yield f"Identical: {_names(outputs.identical)}."


def _first_failures(result: Benchmark) -> list[Run]:
    """Return the first run in which each side failed in each way."""
    found: dict[object, Run] = {}
    for run in result.runs:
        if run.has_failed:
            found.setdefault((run.side, run.outcome, run.exit_code), run)
    return list(found.values())


def _about_failures(result: Benchmark) -> Iterator[str]:
    for run in _first_failures(result):
        side = headlines.level_phrase(result[0], run.side)
        name = f"A run of {side}" if result[0].factor == Factor.VERSION else f"A run {side}"
        if run.error:
            yield f"{name} failed: {run.error.rstrip('.')}."
        elif run.outcome is RunOutcome.HUNG:
            yield f"{name} hung, and was ended after {clock(run.elapsed_s)}."
        elif run.outcome is RunOutcome.NO_OUTPUT:
            lacks = "wrote only a part of" if run.missing[0] in run.outputs else "did not write"
            yield (
                f"{name} exited with status 0, but {lacks} {_names(run.missing)}."
                + advise(Action.BENCH_OUTPUTS)
            )
        elif not run.stderr.strip():
            yield f"{name} failed with exit status {run.exit_code}, and printed no error."
    for finding in result.findings:
        yield joined(finding.message, finding.advice)


def _about_rounds(result: Benchmark, workunits: int) -> Iterator[str]:
    rounds = count(result.rounds, "round")
    if result.stopped:
        kept = f"The result is from the {rounds} that had finished." * bool(result.rounds)
        yield joined(result.stopped, kept)
    elif not result.settled and result.rounds >= MOST_ROUNDS:
        yield f"Run times vary too much to settle it in {rounds}. Close other programs, and retry."
    elif not result.settled:
        least = f" A verdict takes at least {LEAST_ROUNDS}." * (result.rounds < LEAST_ROUNDS)
        when = f"after {rounds}" if result.rounds else "before a round was timed"
        yield (
            f"The budget ran out {when}.{least} " + advise(Action.LONGER_BUDGET) + " may settle it."
        )
    elif any(each.speedup for each in result):
        yield f"Measured by crunchbench's benchmark: {rounds} on {count(workunits, 'workunit')}."
    yield MinorNote(
        "A warm-up round was not timed. Sides are compared within rounds, in random order "
        f"(seed {result.seed}), and the interval allows for a test after every round."
    )
    if any(each.energy_change for each in result):
        yield MinorNote("Per kWh counts the card's power only.")


def laid_out(result: Benchmark, forum: bool = False) -> Iterator[Block]:
    """Each verdict with its table, then the notes. A post has no line for `import` to read."""
    for each in result:
        yield Paragraph(each.headline, each.verdict)
        if each.speedup:
            yield side_tables.changes(each)
            yield Details([side_tables.spreads([each.baseline, each.candidate])])
        if each is not result[-1]:
            yield Bullets(each.notes)
    if forum:
        yield from hardware_line(result[0].setup, result.hosts)
    yield Bullets(result[-1].notes + result.notes)
    for run in _first_failures(result):
        if lines := run.stderr.strip().splitlines()[-_MOST_STDERR_LINES:]:
            ending = Code("\n".join(line[:300] for line in lines))
            yield Details([Paragraph(f"The stderr of {run.side} ends:"), ending])


def plan_laid_out(plan: BenchPlan) -> Iterator[Block]:
    """What will run, on what, and for how long."""
    yield Paragraph(
        f"Plan: run these in turn on {listing(plan.workunits)}, each time in a fresh scratch copy "
        f"({size(max(plan.disk_bytes, 2**20))} of disk):"
    )
    lines = []
    for side in plan:
        copies = f"({side.at_a_time} at a time)" * (side.at_a_time > 1)
        lines.append(f"{side.label}: {joined(side.program, side.arguments, copies)}")
    yield Code("\n".join(lines))
    limit = roughly(plan.budget_s)
    if plan.expected_s and plan.expected_s < plan.budget_s:
        length = f"It will take about {roughly(plan.expected_s)}, and at most {limit}."
    elif plan.expected_s:
        length = f"It will probably take its whole budget of {limit}."
    else:
        length = f"How long a run takes is unknown, so only the budget bounds it: at most {limit}."
    yield Paragraph(
        f"{length} After a warm-up round and at least {LEAST_ROUNDS} timed ones, it stops as soon "
        "as the answer is settled."
    )
    notes = ["These programs will run with your rights. Start only programs that you trust."]
    if plan.shortest_s and plan.shortest_s > plan.budget_s:
        notes.append(
            f"The budget is too short: a verdict takes {roughly(plan.shortest_s)} or more."
        )
    yield Bullets([*plan.notes, *notes])
