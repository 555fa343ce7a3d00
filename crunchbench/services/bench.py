"""`bench`: run programs on identical input, in randomised rounds, and compare them.

The collector runs the programs, and the analysis chooses the order and when to stop.
"""

import hashlib
import json
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from .. import arguments as check
from ..advice import Action, advise
from ..analysis.bench.conclusion import ARGUMENTS, conclude, factor_of
from ..analysis.bench.results import WARM_UP, Benchmark, BenchPlan, BenchSide, Run, RunOutcome
from ..analysis.bench.rounds import Rounds, durations
from ..analysis.cohorts.setup import Setup, sole
from ..analysis.explain.codes import of_task_exit
from ..analysis.explain.logs import troubles
from ..analysis.explain.results import Finding
from ..analysis.render.benchmarks import worded
from ..analysis.render.figures import roughly
from ..analysis.render.findings.diagnosis import of_one_task
from ..analysis.stats.thresholds import MARGIN
from ..analysis.tune.measurements import LEAST_ROUNDS
from ..arguments import MOST_TASKS, BenchOptions
from ..collector.bench.folders import FolderJob, split_arguments
from ..collector.bench.job import Job, Program, Workunit
from ..collector.bench.runner import Ended, Runner, check_disk, scratch_folder
from ..collector.observations import BenchRun, SourceName
from ..collector.source import this_machine
from ..collector.stderr.facts import examine
from ..collector.stderr.privacy import masked
from ..collector.store import spool
from ..collector.store.spool import Activity, SpoolPeriod
from ..data.factors import Factor
from ..data.names import UNKNOWN
from ..desktop import session_end
from ..errors import ArgumentError, CancelledError, CrunchbenchError
from ..util import signals
from ..util.files import cannot_write
from ..util.progress import Progress
from ..util.words import joined, listing

T = TypeVar("T")

_MOST_SIDES = 8
_RENEW_EVERY_S = 1


@dataclass(frozen=True)
class Request:
    """A benchmark that is checked and ready to start."""

    job: Job
    plan: BenchPlan
    commands: dict[str, tuple[Program, list[str]]]  # each side's program and arguments, by label
    margin: float
    seed: int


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
    benchmark = _Benchmark(asked, database, progress)
    stopped = None
    # Signals are ignored outside the rounds, so that a second Ctrl-C can't interrupt the clean-up.
    with signals.ignored(), session_end.as_ctrl_c(), scratch_folder() as scratch:
        (scratch / "staging").mkdir()
        try:
            with signals.stop_once(), asked.job.session(scratch / "staging") as renew:
                benchmark.run(scratch, renew)
        except (KeyboardInterrupt, CancelledError):
            stopped = "The benchmark was stopped."
        except CrunchbenchError as error:
            if not benchmark.rounds.runs:
                raise
            stopped = str(error)
    return benchmark.result(stopped)


class _Benchmark:
    """A benchmark in progress."""

    def __init__(self, asked: Request, database: Path, progress: Progress) -> None:
        self._asked, self._database, self._progress = asked, database, progress
        self._sides = {side.label: side for side in asked.plan}
        self._workunits = {each.name: each for each in asked.job.workunits}
        self._period = SpoolPeriod.of_its_own(Activity.BENCH)
        self._host = asked.job.subject.host or this_machine()
        self.rounds = Rounds([*self._sides], [*self._workunits], [], asked.seed, asked.margin)

    def run(self, scratch: Path, renew: Callable[[], None]) -> None:
        """Run rounds until the answer is settled or the budget is spent."""
        renewed = time.monotonic()
        deadline = renewed + self._asked.plan.budget_s

        def heartbeat() -> None:
            nonlocal renewed
            self._progress.stop_if_cancelled()
            if time.monotonic() - renewed >= _RENEW_EVERY_S:
                renewed = time.monotonic()
                renew()

        runner, round_s = Runner(self._asked.job, scratch, heartbeat), 0.0
        for round in count(WARM_UP):
            batches, began = self.rounds.schedule(round), time.monotonic()
            # A round that can't finish would be wasted. The warm-up's length is no guide.
            if not batches or began + round_s * (round > 1) > deadline:
                return
            if round == 1 and not any(run.has_failed for run in self.rounds.runs):
                least = roughly(LEAST_ROUNDS * round_s)
                self._progress(f"At the warm-up's pace, a verdict takes {least} or more.")
            try:
                for workunit, side in batches:
                    if (left_s := deadline - time.monotonic()) <= 0:
                        return
                    if self.rounds.is_broken(side):
                        continue
                    name = f"Round {round}" if round else "Warm-up"
                    self._progress(f"{time.strftime('%H:%M:%S')} {name}: {side} on {workunit}")
                    self._run_batch(runner, round, side, self._workunits[workunit], left_s)
            finally:
                ended = self.rounds.review(round)
                spool.append(self._database, map(self._observation, ended), self._period)
            if any(run.outcome is RunOutcome.STOPPED for run in ended):
                return
            round_s = time.monotonic() - began

    def _run_batch(
        self, runner: Runner, round: int, side: str, workunit: Workunit, left_s: float
    ) -> None:
        (program, arguments), copies = self._asked.commands[side], self._sides[side].at_a_time
        limits = self.rounds.hung_after_s(side, workunit.name, copies), workunit.limit_s
        hung_s = min(filter(None, (limits[0], limits[1] and limits[1] * copies)), default=None)
        if not self.rounds.runs:
            # A first run this long leaves no time for a verdict. The next shows if it is a hang.
            left_s /= 2
        is_hang = hung_s is not None and hung_s < left_s
        ended = runner.run(program, workunit, arguments, copies, min(left_s, hung_s or left_s))
        self.rounds.runs += [
            Run(
                round,
                side,
                workunit.name,
                each.elapsed_s,
                outcome := _outcome(each, is_hang),
                copy,
                each.cpu_s,
                each.energy_wh,
                _signed(each.status),
                each.missing if outcome is RunOutcome.NO_OUTPUT else [],
                each.outputs,
                each.stderr,
                each.error,
                time.time(),
                each.gpu,
            )
            for copy, each in enumerate(ended)
        ]

    def _observation(self, run: Run) -> BenchRun:
        side, subject = self._sides[run.side], self._asked.job.subject
        outputs = json.dumps(run.outputs, sort_keys=True).encode()
        return BenchRun(
            source=SourceName.BENCH,
            host=self._host,
            project=subject.project,
            seen_at=run.finished_at,
            benchmark=self._period.key[-8:],
            app=subject.app,
            gpu=subject.gpu or run.gpu,
            side=side.label,
            program=masked(side.program),
            version=side.version,
            plan_class=side.plan_class,
            arguments=side.arguments,
            concurrency=side.at_a_time,
            workunit=run.workunit,
            round=run.round,
            copy=run.copy,
            outcome=run.outcome,
            exit_code=run.exit_code,
            elapsed_s=run.elapsed_s,
            cpu_s=run.cpu_s,
            energy_wh=run.energy_wh,
            outputs=hashlib.sha256(outputs).hexdigest()[:16] if run.outputs else None,
            stderr=run.stderr if run.has_failed else None,
        )

    def result(self, stopped: str | None) -> Benchmark:
        """Judge the runs so far."""
        subject, runs = self._asked.job.subject, self.rounds.runs
        gpu = subject.gpu or sole(run.gpu for run in runs)
        setup = Setup(self._host, subject.project or UNKNOWN, subject.app, gpu=gpu)
        result = conclude(self.rounds, self._asked.plan.sides, setup)
        result = replace(result, stopped=stopped, findings=list(_explained(runs)))
        return worded(result, len(self._workunits))


def _outcome(ended: Ended, is_hang: bool) -> RunOutcome:
    if ended.status is None and not ended.error:
        return RunOutcome.HUNG if is_hang else RunOutcome.STOPPED
    if ended.status != 0 or ended.error:
        return RunOutcome.ERROR
    return RunOutcome.NO_OUTPUT if ended.missing else RunOutcome.SUCCESS


def _signed(status: int | None) -> int | None:
    """Windows' exit codes are unsigned, and BOINC shows them as signed."""
    return status - 2**32 if status and status >= 2**31 else status


def _explained(runs: list[Run]) -> Iterator[Finding]:
    """Explain each side's first failure of each exit code, as `explain` would a task's."""
    first: dict[object, Run] = {}
    for run in runs:
        if run.has_failed:
            first.setdefault((run.side, run.exit_code), run)
    for run in first.values():
        facts, code = examine(run.stderr), run.exit_code or 0
        if not (run.stderr.strip() or code < 0 or (code and of_task_exit(code, None))):
            continue
        last_line = run.stderr.strip().rpartition("\n")[2]
        # The keys are the columns of analysis/explain/troubled_tasks.sql. The rest are unknown.
        task: dict[str, Any] = defaultdict(lambda: None, asdict(facts))
        task |= {
            "name": run.workunit,
            "app": UNKNOWN,
            "outcome": "error" if code else None,
            "exit_code": code or None,
            "signal": -code if code < 0 and sys.platform != "win32" else facts.signal,
            "fault": facts.error or (last_line if code else None),
            "details": json.dumps(facts.details),
            "messages": json.dumps(facts.messages),
        }
        for finding in of_one_task(troubles([task])):
            if finding.severity != "info":
                yield replace(finding, message=f"{run.side}: {finding.message}")
