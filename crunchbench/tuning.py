"""An experiment from start to end: the collector drives the client, and the analysis says what to try next."""

import os
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from . import signals
from .analysis.tune import evidence, results
from .analysis.tune.plan import Plan, default_budget, shortest_run
from .analysis.tune.results import Experiment, Tried
from .analysis.tune.work import Timing
from .collector.client import data_directory, rpc
from .collector.hardware.probe import Probe
from .collector.tune import journal as journals
from .collector.tune import preparation
from .collector.tune.app_config import AppConfig, share_for
from .collector.tune.journal import Journal
from .collector.tune.keeper import Keeper, content_of
from .collector.tune.runner import Clock, Runner, series_of
from .errors import CrunchbenchError


@dataclass
class Ending:
    result: Experiment
    trouble: str | None  # why it stopped early, or what is not yet put back


@dataclass
class Tuner:
    database: Path
    folder: Path | None = None  # BOINC's data directory
    address: str | None = None
    password_file: Path | None = None
    say: Callable[[str], None] = lambda _: None
    clock: Clock = field(default_factory=Clock)

    def plan(
        self,
        app: str,
        settings: Sequence[int],
        project: str | None,
        budget_s: float | None,
        seed: int | None,
        apply: bool,
    ) -> tuple[Plan, Journal]:
        """Changes nothing."""
        folder = self._data_directory()
        self._refuse_if_unfinished(folder)
        with self._client(folder) as client:
            ready = preparation.prepare(client, folder, app, project, settings)
        journal, task_s = ready.journal, ready.target.task_s
        tried = [each for each in settings if each not in journal.dropped]
        shortest = shortest_run(tried, task_s / journal.current) if task_s else None
        journal.budget_s = budget_s or default_budget(tried, shortest)
        journal.seed, journal.apply = random.randrange(10**6) if seed is None else seed, apply
        plan = Plan(
            settings=[{"tasks": each, "gpu_usage": share_for(each)} for each in tried],
            app=journal.app,
            project=ready.target.title,
            file=str(ready.file),
            file_exists=journal.original is not None,
            current=journal.current,
            shortest_s=shortest,
            budget_s=journal.budget_s,
            apply=apply,
            notes=ready.warnings,
        )
        return plan, journal

    def start(self, journal: Journal) -> Ending:
        folder = self._data_directory()
        with journals.locked(folder), self._client(folder) as client:
            if journals.load(folder):
                raise self._unfinished(folder)
            keeper = self._keeper(journal, folder, client)
            preparation.check_unchanged(keeper)
            journals.begin(journal, folder, self.database)
            return self._run(keeper)

    def resume(self, budget_s: float | None = None, apply: bool = False) -> Ending:
        with self._left_behind() as keeper:
            if keeper is None:
                raise CrunchbenchError(
                    "There is no unfinished experiment. If it ran elsewhere, add --data-dir."
                )
            journal = keeper.journal
            if journal.edited or not keeper.is_ours(content_of(keeper.path)):
                raise CrunchbenchError(
                    f"{keeper.path} has been edited since, so the experiment can't go on. "
                    "`crunchbench tune --restore` ends it, and keeps your edit."
                )
            keeper.client.ask(
                "<get_cc_config/>"
            )  # without a client, leave everything for a later try
            journal.budget_s = journal.spent_s + budget_s if budget_s else journal.budget_s
            journal.apply |= apply
            journals.begin(journal, keeper.data_directory, self.database)
            self.say(
                f"Going on with {journal.app}, after {sum(each.complete for each in journal.blocks)} blocks."
            )
            return self._run(keeper)

    def restore(self) -> str:
        """Says what was done, and what is left to do."""
        with self._left_behind() as keeper, signals.ignored():
            return (
                " ".join(filter(None, self._put_back(keeper)))
                if keeper
                else "There is no unfinished experiment."
            )

    def _run(self, keeper: Keeper) -> Ending:
        journal, trouble = keeper.journal, None
        # The outer guard is back in force the moment that the inner one fires, so a second Ctrl-C can't cut in.
        with signals.ignored():
            try:
                with signals.stop_once():
                    self._visit_blocks(keeper)
                    if journal.apply and (
                        winner := _worth_keeping(_result(journal), journal.current)
                    ):
                        keeper.keep_copy()
                        keeper.set(winner)
                        return self._keep(keeper)
            except KeyboardInterrupt:
                trouble = "The experiment was stopped."
            except CrunchbenchError as error:
                trouble = str(error)
            except BaseException:
                self._put_back(keeper)
                raise
            done, left = self._put_back(keeper)
        result = _with_lines(_result(journal), keeper)
        if journal.apply and not trouble and result.recommended != journal.current:
            result.notes.append(
                "Nothing was applied, since no setting was shown to be the one to use."
            )
        if trouble or left:
            return Ending(result, " ".join(filter(None, [trouble, done, left])))
        self.say(done)
        return Ending(result, None)

    def _visit_blocks(self, keeper: Keeper) -> None:
        journal = keeper.journal
        with Probe() as probe:
            runner = Runner(keeper, self.database, probe.samples, self.say, self.clock)
            while runner.has_time and (
                step := evidence.next_block(
                    _timings(journal), journal.settings, journal.dropped, journal.seed
                )
            ):
                round, setting = step
                self.say(
                    f"{datetime.fromtimestamp(self.clock.now()):%H:%M:%S} Round {round}: {setting} at a time"
                )
                runner.visit(round, setting, evidence.tasks_per_block(journal.settings, round))

    def _keep(self, keeper: Keeper) -> Ending:
        with signals.ignored():
            journals.finish(keeper.data_directory, self.database)
            result = _with_lines(_result(keeper.journal), keeper)
        result.applied = True
        copied = (
            f" The file as it was is in {keeper.copy}"
            if keeper.journal.original is not None
            else ""
        )
        self.say(f"BOINC now runs {result.recommended} at a time.{copied}")
        return Ending(result, None)

    def _put_back(self, keeper: Keeper) -> tuple[str, str | None]:
        try:
            had_file = keeper.journal.original is not None
            edited = keeper.adopt_edit()
            error = keeper.restore()
        except CrunchbenchError as failure:
            raise CrunchbenchError(
                f"{failure} Your set-up is not yet put back: run `crunchbench tune --restore`."
            ) from None
        done = "app_config.xml is as it was before the experiment."
        if keeper.journal.edited:
            done = "Your edit of app_config.xml is kept. Check its gpu_usage, which may be one of the experiment's."
            done += f" The file as it was before is in {keeper.copy}" if edited and had_file else ""
        if error:
            return done, (
                f"But BOINC remembers the experiment's setting until it is told otherwise. {error} "
                "Then run `crunchbench tune --restore`."
            )
        journals.finish(keeper.data_directory, self.database)
        return done, None

    @contextmanager
    def _left_behind(self) -> Iterator[Keeper | None]:
        folder = (
            self._data_directory()
            if self.folder
            else next(iter(journals.unfinished(self.database)), None)
        )
        if folder is None or not os.path.exists(folder / journals.NAME):
            yield None
            return
        with journals.locked(folder):
            journal = journals.load(folder)
            with self._client(folder, journal.client if journal else None) as client:
                yield self._keeper(journal, folder, client) if journal else None

    def _keeper(self, journal: Journal, folder: Path, client: rpc.Client) -> Keeper:
        stamp = f"{datetime.fromtimestamp(self.clock.now()):%Y%m%d-%H%M%S}"
        return Keeper(
            journal, folder, client, self.database.with_name(f"app_config-before-{stamp}.xml")
        )

    def _data_directory(self) -> Path:
        if self.folder and not os.path.isdir(self.folder / "projects"):
            raise CrunchbenchError(
                f"{self.folder} is not a BOINC data directory: it has no folder named projects."
            )
        return (self.folder or data_directory.find()).absolute()

    def _client(self, folder: Path, remembered: str | None = None) -> rpc.Client:
        address, port = rpc.address_and_port(self.address or remembered or "localhost")
        client = rpc.Client(address, port, rpc.find_password(self.password_file, folder))
        if not client.is_local:
            raise CrunchbenchError(
                f"tune changes a file of the client's, so run it on {address} itself."
            )
        return client

    def _refuse_if_unfinished(self, folder: Path) -> None:
        if journals.load(folder):
            with journals.locked(folder):  # if that experiment is still running, this says so
                raise self._unfinished(folder)

    @staticmethod
    def _unfinished(folder: Path) -> CrunchbenchError:
        return CrunchbenchError(
            f"An earlier experiment on {folder} is unfinished. End it with `crunchbench tune --restore`, "
            "or go on with `crunchbench tune --resume`."
        )


def _timings(journal: Journal) -> list[Timing]:
    tasks = [(block, task) for block in journal.blocks for task in block.tasks]
    series = series_of([task.name for _, task in tasks]) if tasks else {}
    return [
        Timing(
            block.round,
            block.setting,
            task.card,
            (task.kind, series[task.name]),
            task.elapsed_s,
            task.concurrency,
        )
        for block, task in tasks
    ]


def _result(journal: Journal) -> Experiment:
    tried = {}
    for setting in journal.settings:
        blocks = [each for each in journal.blocks if each.setting == setting]
        left_out: Counter[str] = sum((Counter(each.left_out) for each in blocks), Counter())
        watts = [each.watts for each in blocks if each.watts]
        tried[setting] = Tried(
            sum(each.failed for each in blocks), left_out, watts, journal.dropped.get(setting)
        )
    return results.conclude(journal.app, _timings(journal), tried, journal.current)


def _worth_keeping(result: Experiment, current: int) -> int | None:
    is_shown = result.settled or (result.verdict == "faster" and result.baseline == current)
    return result.recommended if is_shown and result.recommended != current else None


def _with_lines(result: Experiment, keeper: Keeper) -> Experiment:
    if result.recommended:
        result.app_config = AppConfig(
            keeper.content_for(result.recommended), result.app
        ).lines_of_app()
    return result
