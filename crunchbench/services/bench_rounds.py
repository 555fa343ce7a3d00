"""Run a planned benchmark's rounds, store the runs, and judge them."""

import hashlib
import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from ..analysis.bench.conclusion import conclude
from ..analysis.bench.results import WARM_UP, Benchmark, BenchPlan, Run, RunOutcome
from ..analysis.bench.rounds import Rounds
from ..analysis.cohorts.setup import Setup, sole
from ..analysis.explain.codes import of_task_exit
from ..analysis.explain.logs import troubles
from ..analysis.explain.results import Finding
from ..analysis.render.benchmarks import worded
from ..analysis.render.figures import roughly
from ..analysis.render.findings.diagnosis import of_one_task
from ..analysis.tune.measurements import LEAST_ROUNDS
from ..collector.bench.job import Job, Program, Workunit
from ..collector.bench.runner import Ended, Runner
from ..collector.observations import BenchRun, SourceName
from ..collector.source import this_machine
from ..collector.stderr.facts import examine
from ..collector.stderr.privacy import masked
from ..collector.store import spool
from ..collector.store.spool import Activity, SpoolPeriod
from ..data.names import UNKNOWN
from ..util.progress import Progress

_RENEW_EVERY_S = 1


@dataclass(frozen=True)
class Request:
    """A benchmark that is checked and ready to start."""

    job: Job
    plan: BenchPlan
    commands: dict[str, tuple[Program, list[str]]]  # each side's program and arguments, by label
    margin: float
    seed: int


class RunningBenchmark:
    """A benchmark in progress."""

    def __init__(self, asked: Request, database: Path, progress: Progress) -> None:
        self._asked, self._database, self._progress = asked, database, progress
        self._sides = {side.label: side for side in asked.plan}
        self._workunits = {each.name: each for each in asked.job.workunits}
        self._period = SpoolPeriod.of_its_own(Activity.BENCH)
        self._host = asked.job.subject.host or this_machine()
        self.rounds = Rounds([*self._sides], [*self._workunits], [], asked.seed, asked.margin)

    def run(self, scratch: Path) -> None:
        """Run rounds until the answer is settled or the budget is spent."""
        (staging := scratch / "staging").mkdir()
        with self._asked.job.session(staging, self._progress.stop_if_cancelled) as renew:
            self._run_rounds(scratch, renew)

    def _run_rounds(self, scratch: Path, renew: Callable[[], None]) -> None:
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
                starts=each.starts,
                left_running=each.left_running,
                stderr=each.stderr,
                error=each.error,
                finished_at=time.time(),
                gpu=each.gpu,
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
                yield replace(finding, message=f"{run.side}: " + finding.message)
