"""Plan, run, resume or undo an experiment to find the best number of tasks for a GPU.

The collector controls the BOINC client, and the analysis chooses the next setting.
"""

import os
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from .. import arguments as check
from ..advice import Action, advise
from ..analysis.render import experiments as wording
from ..analysis.tune import measurements
from ..analysis.tune.conclusion import conclude
from ..analysis.tune.plan import default_budget, shortest_run
from ..analysis.tune.results import Experiment, Plan, SettingLog
from ..analysis.tune.work import Timing
from ..arguments import MOST_TASKS, Duration
from ..collector.client import data_directory, rpc
from ..collector.hardware.probe import Probe
from ..collector.tune import journal as journals
from ..collector.tune import preparation
from ..collector.tune.app_config import AppConfig, share_for
from ..collector.tune.config_editor import ConfigEditor, content_of, restore_settings
from ..collector.tune.journal import Journal
from ..collector.tune.runner import Clock, Runner, series_of
from ..collector.watch import passwords
from ..collector.watch.client_list import LOCAL, ClientEntry, ClientList
from ..collector.watch.messages import MessagePoller
from ..collector.watch.targets import Target
from ..desktop import session_end
from ..errors import ArgumentError, CancelledError, CrunchbenchError
from ..util import signals
from ..util.progress import QUIET, Progress
from ..util.words import joined


@dataclass(frozen=True)
class Request:
    """The validated options of an experiment."""

    app: str
    settings: list[int]
    project: str | None
    budget_s: float | None
    seed: int
    apply: bool


def request(
    app: object,
    settings: object,
    project: object,
    budget: Duration | None,
    seed: object,
    apply: object,
) -> Request:
    """Validate `tune`'s options."""
    numbers = sorted(
        {check.whole("Each setting", each) for each in check.several("settings", settings)}
    )
    if len(numbers) < 2 or numbers[0] < 1 or numbers[-1] > MOST_TASKS:
        raise ArgumentError(
            f"Try two or more numbers of tasks from 1 to {MOST_TASKS}, such as 1,2,3."
        )
    return Request(
        check.required_text("app", app),
        numbers,
        check.text("project", project),
        check.budget(budget),
        random.randrange(10**6) if seed is None else check.whole("seed", seed),
        check.flag("apply", apply),
    )


@dataclass
class Tuner:
    """Plans, runs, resumes and restores experiments on this computer's client."""

    database: Path
    folder: Path | None = None  # BOINC's data directory
    address: str | None = None
    password_file: Path | None = None
    progress: Progress = QUIET
    clock: Clock = field(default_factory=Clock)

    def plan(self, request: Request) -> Plan:
        """Return what the experiment would do."""
        return self._prepare(request)[0]

    def run(self, request: Request, confirm: Callable[[Plan], bool] | None) -> Experiment:
        """Plan the experiment and, if `confirm` agrees, run it."""
        plan, journal = self._prepare(request)
        if (confirm and not confirm(plan)) or self.progress.is_cancelled:
            raise CancelledError("Not started; nothing was changed.")
        folder = self._data_directory()
        with journals.locked(folder), self._client(folder) as client:
            if journals.load(folder):
                raise _unfinished_error(folder)
            editor = self._keeper(journal, folder, client)
            preparation.check_unchanged(editor)
            journals.begin(journal, folder, self.database)
            return self._experiment(editor)

    def resume(self, budget_s: float | None, apply: bool) -> Experiment:
        """Continue an unfinished experiment."""
        with self._unfinished_experiment() as editor:
            if editor is None:
                raise CrunchbenchError(
                    "There is no unfinished experiment." + advise(Action.TUNE_ELSEWHERE)
                )
            journal = editor.journal
            if journal.edited or not editor.is_ours(content_of(editor.path)):
                raise CrunchbenchError(
                    f"{editor.path} has been edited since, so the experiment can't go on. "
                    + advise(Action.RESTORE_TUNE)
                    + " ends it, and keeps your edit."
                )
            # Without a client this fails, and leaves everything for a later try.
            editor.client.ask("<get_cc_config/>")
            if budget_s:
                journal.budget_s = journal.spent_s + budget_s
            journal.apply |= apply
            journals.begin(journal, editor.data_directory, self.database)
            done = sum(block.complete for block in journal.blocks)
            self.progress.tell(wording.resumed(journal.app, done))
            return self._experiment(editor)

    def restore(self) -> str:
        """End an unfinished experiment. Return what was done, and what is left to do."""
        with self._unfinished_experiment() as editor, signals.ignored(), session_end.as_ctrl_c():
            if editor is None:
                return "There is no unfinished experiment."
            return joined(*self._put_back(editor))

    def _prepare(self, request: Request) -> tuple[Plan, Journal]:
        """Build the plan and its journal, and change nothing."""
        folder = self._data_directory()
        if journals.load(folder):
            with journals.locked(folder):  # if that experiment is still running, this says so
                raise _unfinished_error(folder)
        with self._client(folder) as client:
            ready = preparation.prepare(
                client, folder, request.app, request.project, request.settings
            )
        journal, task_s = ready.journal, ready.target.task_s
        tried = [each for each in request.settings if each not in journal.dropped]
        shortest = shortest_run(tried, task_s / journal.current) if task_s else None
        journal.budget_s = request.budget_s or default_budget(tried, shortest)
        journal.seed, journal.apply = request.seed, request.apply
        plan = Plan(
            settings=[{"tasks": each, "gpu_usage": share_for(each)} for each in tried],
            app=journal.app,
            project=ready.target.title,
            file=str(ready.file),
            file_exists=journal.original is not None,
            current=journal.current,
            shortest_s=shortest,
            budget_s=journal.budget_s,
            apply=request.apply,
            notes=ready.warnings,
        )
        return plan, journal

    def _experiment(self, editor: ConfigEditor) -> Experiment:
        """Run the blocks. However that ends, restore the set-up, unless a winner is applied."""
        trouble = None
        # Signals are ignored again as soon as the first arrives, so that a second Ctrl-C can't
        # interrupt the restore.
        with signals.ignored(), session_end.as_ctrl_c():
            try:
                with signals.stop_once():
                    self._run_blocks(editor)
                    if winner := _winner_to_apply(editor):
                        return self._apply(editor, winner)
            except (KeyboardInterrupt, CancelledError):
                trouble = "The experiment was stopped."
            except CrunchbenchError as error:
                trouble = str(error)
            except BaseException:
                self._put_back(editor)
                raise
            done, left_to_do = self._put_back(editor)
        result = _result(editor)
        if editor.journal.apply and not trouble and result.recommended != editor.journal.current:
            result.notes.append(wording.NOTHING_APPLIED)
        if trouble or left_to_do:
            result.trouble = joined(trouble, done, left_to_do)
        else:
            self.progress.tell(done)
        return result

    def _run_blocks(self, editor: ConfigEditor) -> None:
        journal = editor.journal
        with Probe() as probe:
            runner = Runner(editor, self.database, probe.samples, self.progress, self.clock)
            while runner.has_time and (block := _next_block(journal)):
                round, setting = block
                now = datetime.fromtimestamp(self.clock.now())
                self.progress(wording.block_started(now, round, setting))
                runner.visit(round, setting, measurements.tasks_per_block(journal.settings, round))

    def _apply(self, editor: ConfigEditor, winner: int) -> Experiment:
        has_copy = editor.keep_copy()
        editor.set(winner)
        with signals.ignored():
            journals.finish(editor.data_directory, self.database)
            result = _result(editor)
        result.applied = True
        self.progress.tell(wording.applied(winner, editor.copy if has_copy else None))
        return result

    def _put_back(self, editor: ConfigEditor) -> tuple[str, str | None]:
        return restore_settings(
            editor, self.database, is_logging_off=session_end.has_begun.is_set()
        )

    @contextmanager
    def _unfinished_experiment(self) -> Iterator[ConfigEditor | None]:
        """Lock the unfinished experiment and yield its keeper, or None if there is none."""
        folders = [self._data_directory()] if self.folder else journals.unfinished(self.database)
        if not folders or not os.path.exists(folders[0] / journals.NAME):
            yield None
            return
        with journals.locked(folders[0]):
            journal = journals.load(folders[0])
            if journal is None:  # another command ended it while we waited for the lock
                yield None
                return
            with self._client(folders[0], journal.client) as client:
                yield self._keeper(journal, folders[0], client)

    def _keeper(self, journal: Journal, folder: Path, client: rpc.RpcClient) -> ConfigEditor:
        now = datetime.fromtimestamp(self.clock.now())
        copy = self.database.with_name(f"app_config-before-{now:%Y%m%d-%H%M%S}.xml")
        return ConfigEditor(journal, folder, client, copy)

    def _data_directory(self) -> Path:
        if self.folder and not os.path.isdir(self.folder / "projects"):
            raise CrunchbenchError(
                f"{self.folder} is not a BOINC data directory: it has no folder named projects."
            )
        return (self.folder or self._folder_of_client() or data_directory.find()).absolute()

    def _folder_of_client(self) -> Path | None:
        """The directory that was saved with the client, or that a second client's log names."""
        target = Target.of(self._entry(self.address))
        if target.folder or target.client.port == rpc.PORT:
            return target.folder
        target.password_file = self.password_file or target.password_file
        with target.client as client:
            target.log_in(lambda _: None)
            log = MessagePoller(client)
            log.backlog(log.ask(), "")
        named = log.data_directory
        return Path(named) if named and os.path.isdir(named) else None

    def _entry(self, address: str | None) -> ClientEntry:
        """The local client at this address, with what `watch` has saved of it."""
        entry = ClientEntry(address or LOCAL)
        if not entry.client.is_local:
            raise CrunchbenchError(
                f"tune changes a file of the client's, so run it on {entry.client.address} itself."
            )
        with suppress(CrunchbenchError):  # a damaged list must not prevent a restore
            entry = entry.completed_by(ClientList(self.database).remembered().get(entry.place))
        return entry

    def _client(self, folder: Path, remembered: str | None = None) -> rpc.RpcClient:
        entry = self._entry(self.address or remembered)
        client = entry.client
        client.password = rpc.find_password(self.password_file, folder)
        if not client.password and entry.password_file:
            client.password = rpc.password_in(Path(entry.password_file))
        elif not client.password and entry.keyring_entry:
            client.password = passwords.kept(entry.keyring_entry)
        return client


def _unfinished_error(folder: Path) -> CrunchbenchError:
    return CrunchbenchError(
        f"An earlier experiment on {folder} is unfinished. End it with "
        + advise(Action.RESTORE_TUNE)
        + ", or go on with "
        + advise(Action.RESUME_TUNE)
        + "."
    )


def _next_block(journal: Journal) -> tuple[int, int] | None:
    return measurements.next_block(
        _timings(journal), journal.settings, journal.dropped, journal.seed
    )


def _timings(journal: Journal) -> list[Timing]:
    tasks = [(block, task) for block in journal.blocks for task in block.tasks]
    series = series_of([task.name for _, task in tasks]) if tasks else {}
    timings = []
    for block, task in tasks:
        work = task.kind, series[task.name]
        timings.append(
            Timing(block.round, block.setting, task.card, work, task.elapsed_s, task.concurrency)
        )
    return timings


def _tried(journal: Journal, setting: int) -> SettingLog:
    blocks = [block for block in journal.blocks if block.setting == setting]
    return SettingLog(
        failed=sum(block.failed for block in blocks),
        left_out=sum((Counter(block.left_out) for block in blocks), Counter[str]()),
        watts=[block.watts for block in blocks if block.watts],
        dropped=journal.dropped.get(setting),
    )


def _result(editor: ConfigEditor) -> Experiment:
    journal = editor.journal
    tried = {setting: _tried(journal, setting) for setting in journal.settings}
    result = wording.worded(conclude(journal.app, _timings(journal), tried, journal.current))
    if result.recommended:
        content = editor.content_for(result.recommended)
        result.app_config = AppConfig(content, journal.app_in_file).lines_of_app()
        if journal.wrapper:
            result.notes.append(wording.about_wrapper(journal.wrapper))
    return result


def _winner_to_apply(editor: ConfigEditor) -> int | None:
    """The winner, if the user asked to keep one and it is shown to be better than their own."""
    if not editor.journal.apply:
        return None
    result, current = _result(editor), editor.journal.current
    is_shown = result.settled or (result.verdict == "faster" and result.baseline == current)
    return result.recommended if is_shown and result.recommended != current else None
