"""`bench`: run programs on identical input, in randomised rounds, and compare them.

The collector runs the programs, and the analysis chooses the order and when to stop.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from .. import arguments as check
from ..advice import Action, advise
from ..analysis.bench.conclusion import ARGUMENTS, factor_of
from ..analysis.bench.results import Benchmark, BenchPlan, BenchSide
from ..analysis.bench.rounds import durations
from ..analysis.stats.thresholds import MARGIN
from ..arguments import MOST_TASKS, BenchOptions
from ..collector.bench.folders import FolderJob, split_arguments
from ..collector.bench.job import Job, Program
from ..collector.bench.runner import check_disk, scratch_folder
from ..collector.stderr.privacy import masked
from ..collector.store import spool
from ..data.factors import Factor
from ..desktop import session_end
from ..errors import ArgumentError, CancelledError, CrunchbenchError
from ..util import signals
from ..util.files import cannot_write
from ..util.progress import Progress
from ..util.words import joined, listing
from .bench_rounds import Request, RunningBenchmark

T = TypeVar("T")

_MOST_SIDES = 8


def request(database: Path, options: BenchOptions) -> Request:
    """Validate the options, and make the plan. Nothing is written."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(options.keys() - BenchOptions.__annotations__.keys()):
        raise ArgumentError(f"bench has no option {listing(unknown)}.")
    lines = check.texts("args", given.get("args", ())) or [""]
    numbers = _numbers(given.get("at_a_time", ()))
    margin = check.number("margin", given.get("margin", MARGIN), 0, 0.5)
    seed = check.whole("seed", given.get("seed", random.randrange(10**6)))
    budget_s = check.budget(given.get("budget"))
    job = _job(database, given, one_program=len(lines) > 1 or len(numbers) > 1)

    if len(job.programs) == len(lines) == len(numbers) == 1 and numbers != [1]:
        numbers = [1, *numbers]
    number = max(map(len, (job.programs, lines, numbers)))
    if not 2 <= number <= _MOST_SIDES:
        raise ArgumentError(
            f"Name 2 to {_MOST_SIDES} things to compare: give --program, --args or --at-a-time "
            'more than once. --args "" stands for no arguments.'
        )
    programs, lines = _for_each_side(job.programs, number), _for_each_side(lines, number)
    sides = _labelled(programs, lines, _for_each_side(numbers, number))
    commands = {
        side.label: (program, split_arguments(line))
        for side, program, line in zip(sides, programs, lines, strict=True)
    }
    return Request(job, _plan(job, sides, budget_s), commands, margin, seed)


def _numbers(given: object) -> list[int]:
    listed = [given] if isinstance(given, int) else check.several("at_a_time", given)
    numbers = [check.whole("at_a_time", each) for each in listed] or [1]
    if not all(1 <= each <= MOST_TASKS for each in numbers):
        raise ArgumentError(f"--at-a-time takes numbers from 1 to {MOST_TASKS}.")
    return numbers


def _job(database: Path, given: dict[str, Any], one_program: bool) -> Job:
    programs = list(map(_program, check.several("programs", given.get("programs", ()))))
    folders = check.paths("folders", given.get("folders", ()))
    outputs, tasks, versions = (
        check.texts(name, given.get(name, ())) for name in ("outputs", "tasks", "versions")
    )
    app, project, gpu = (check.text(name, given.get(name)) for name in ("app", "project", "gpu"))
    if programs:
        if app or project or gpu or tasks or versions:
            raise ArgumentError(
                "--program runs your own programs, so it takes no --app, --task, --version, "
                "--gpu or --project. Put the input in a --folder."
            )
        return FolderJob(programs, folders, outputs)
    if folders or outputs:
        raise ArgumentError("--folder and --output go with --program.")
    from ..collector.bench.boinc import boinc_job

    return boinc_job(
        database,
        app=app,
        tasks=tasks,
        project=project,
        gpu=gpu,
        versions=versions,
        one_program=one_program and len(versions) < 2,
        data_dir=check.optional_path("data_dir", given.get("data_dir")),
        client=check.text("client", given.get("client")),
        password_file=check.optional_path("password_file", given.get("password_file")),
    )


def _program(given: object) -> Path:
    """Only a bare name may be looked up in PATH, and `Path` would make one of ./name."""
    path = check.path("Each of programs", given)
    return path if path.name == str(given) else path.absolute()


def _for_each_side(values: Sequence[T], sides: int) -> list[T]:
    if len(values) not in (1, sides):
        raise ArgumentError(
            "Give the program, --args and --at-a-time either once, for all sides, or once for each."
        )
    return list(values) * (sides // len(values))


def _labelled(programs: list[Program], lines: list[str], numbers: list[int]) -> list[BenchSide]:
    """Label each side by what it differs in."""
    sides = [
        BenchSide("", str(each.path), masked(line.strip()), number, each.version, each.plan_class)
        for each, line, number in zip(programs, lines, numbers, strict=True)
    ]
    factor, labels = factor_of(sides), []
    for side, program in zip(sides, programs, strict=True):
        arguments, copies = side.arguments or "none", f"{side.at_a_time} at a time"
        in_full = joined(
            program.label,
            side.arguments * (len(set(lines)) > 1),
            f"({copies})" * (len(set(numbers)) > 1),
        )
        labels.append({ARGUMENTS: arguments, Factor.CONCURRENCY: copies}.get(factor, in_full))
    uses = Counter(labels)
    return [
        replace(side, label=label if uses[label] == 1 else f"{label} #{place}")
        for place, (side, label) in enumerate(zip(sides, labels, strict=True), 1)
    ]


def _plan(job: Job, sides: list[BenchSide], budget_s: float | None) -> BenchPlan:
    copies = [side.at_a_time for side in sides]
    disk_bytes = job.staging_bytes + max(copies) * max(each.size_bytes for each in job.workunits)
    check_disk(disk_bytes)
    times = [each.expected_s or 0 for each in job.workunits]
    shortest_s, expected_s, default_s = durations(sum(times) * sum(copies) if all(times) else None)
    names = [each.name for each in job.workunits]
    return BenchPlan(
        sides, names, shortest_s, expected_s, budget_s or default_s, disk_bytes, list(job.notes)
    )


def bench(
    database: Path,
    options: BenchOptions,
    confirm: Callable[[BenchPlan], bool] | None,
    progress: Progress,
) -> Benchmark:
    """Plan a benchmark and, if `confirm` agrees, run it. If it breaks off, the result says why."""
    asked = request(database, options)
    if (confirm and not confirm(asked.plan)) or progress.is_cancelled:
        raise CancelledError("Not started; nothing was run.")
    try:
        spool.make_folder(database)
    except OSError as error:
        raise cannot_write(
            f"beside {database}", error, advise(Action.OTHER_DATABASE) + "."
        ) from None
    benchmark = RunningBenchmark(asked, database, progress)
    stopped = None
    # Signals are ignored outside the rounds, so that a second Ctrl-C can't interrupt the clean-up.
    with signals.ignored(), session_end.as_ctrl_c(), scratch_folder() as scratch:
        try:
            with signals.stop_once():
                benchmark.run(scratch)
        except (KeyboardInterrupt, CancelledError):
            stopped = "The benchmark was stopped."
        except CrunchbenchError as error:
            if not benchmark.rounds.runs:
                raise
            stopped = str(error)
    return benchmark.result(stopped)
