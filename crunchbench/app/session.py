"""The state of a running app, and the routes' access to it."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from flask import current_app, request

from ..api import Database
from . import uploads
from .bench_runner import BenchRunner
from .cache import AnswerCache
from .experiment import ExperimentRunner
from .jobs import JobOutcome, Jobs
from .messages import EXAMPLE, Params
from .notifier import Notifier
from .recorder import Recorder
from .settings import JsonFile
from .workers import Workers

_DATA_DIRECTORY_VARIABLE = "BOINC_DATA_DIR"
# A card can become overdue with no change in the data, so some answers also expire with time.
_FRESH_FOR_S = 600


class Session:
    """Owns the app's workers, cache, jobs, recorder, experiment and notifier."""

    def __init__(self, db: Database, records: bool, log: Path | None = None) -> None:
        self.db, self.log = db, log
        self.stop = threading.Event()
        self._scratch = tempfile.TemporaryDirectory(
            prefix="crunchbench-app-", ignore_cleanup_errors=True
        )
        self.workers = Workers(Path(self._scratch.name, "memo"))
        self.answers = AnswerCache(self.workers)
        self.jobs = Jobs()
        self.recorder = Recorder(db) if records else None
        self.tuning = ExperimentRunner(db)
        self.benching = BenchRunner(db)
        self.is_on_first_import = False
        self.notifier = Notifier(db.path, self.workers, self._data_state)
        self.settings = JsonFile(db.path, "settings")
        self.boinc_not_read: JobOutcome | None = None  # why, at the last attempt
        self._making_the_example = threading.Lock()
        self._named_directory = Path(f"{db.path}.app-boinc-folder")

    def start(self) -> None:
        """Import BOINC's files, and start recording and notifying."""
        uploads.clear(uploads.folder_of(self.db.path))
        with suppress(OSError):
            named = os.fsdecode(self._named_directory.read_bytes())
            os.environ.setdefault(_DATA_DIRECTORY_VARIABLE, named)
        if not self.db.has_forgotten_this_computer():
            self.read_boinc(is_quiet=True)
        if self.recorder:
            self.recorder.start()
        notifying = partial(self.notifier.run, self.stop, lambda: self.jobs.is_busy)
        threading.Thread(target=notifying, name="notifier", daemon=True).start()

    def read_boinc(self, is_quiet: bool = False) -> None:
        """Import BOINC's files. Every start does, as tasks also end while the app is off."""

        def before() -> None:
            self.is_on_first_import, self.boinc_not_read = not self.db.path.exists(), None

        def after(outcome: JobOutcome) -> None:
            is_expected = is_quiet and outcome.looked_in and self.settings.read().get("no_boinc")
            self.boinc_not_read = outcome if outcome.trouble and not is_expected else None
            self.is_on_first_import = False

        title, params = "Reading BOINC's files", Params(self.db.path, "")
        self.jobs.start(
            title, "imports.boinc", params, is_quiet=is_quiet, before=before, after=after
        )

    def use_data_directory(self, folder: Path) -> None:
        """Remember this as BOINC's data directory, import it, and record its client."""
        self.settings.update(no_boinc=False)
        self._named_directory.write_bytes(os.fsencode(folder))
        os.environ[_DATA_DIRECTORY_VARIABLE] = str(folder)
        self.read_boinc()
        if self.recorder:
            self.recorder.restart()

    def expect_no_boinc(self) -> None:
        """Stop saying that BOINC's files were not found."""
        self.settings.update(no_boinc=True)
        self.boinc_not_read = None
        self.jobs.dismiss()

    def local_clients(self) -> list[tuple[str, str | None]]:
        """The address and name of each client on this computer, those that answer first."""
        watched = self.recorder.clients if self.recorder else []
        answering = {each.address for each in watched if each.connected or each.watched_elsewhere}
        local = [each for each in self.db.clients() if each.is_local]
        return [
            (each.address, each.host)
            for each in sorted(local, key=lambda each: each.address not in answering)
        ]

    def example(self) -> Path:
        """The example's own temporary database, which keeps simulated tasks from real ones."""
        path = Path(self._scratch.name, "example.duckdb")
        with self._making_the_example:
            if not path.exists():
                self.workers.submit("imports.example_at", path).result()
        return path

    def new_scratch_file(self, name: str) -> Path:
        """A path in a new temporary folder, which is deleted when the app stops."""
        return Path(tempfile.mkdtemp(dir=self._scratch.name), name)

    @property
    def period(self) -> int:
        """A number that changes every ten minutes, to expire answers that depend on the time."""
        return int(time.time() // _FRESH_FOR_S)

    def refresh_token(self) -> str:
        """A token that changes when open pages should refresh."""
        return f"{self._data_state()} {self.period} {self.jobs.is_busy}"

    def _data_state(self) -> str:
        """A token that changes with the stored and recorded tasks. Sensor readings don't count."""
        stored = 0
        with suppress(OSError):
            stored = self.db.path.stat().st_mtime_ns
        ended = self.recorder.tasks_ended if self.recorder else 0
        return f"{stored} {ended}"

    def close(self) -> None:
        """Stop all background work, and delete temporary files."""
        self.jobs.stop()
        self.benching.stop()
        self.tuning.close()  # first, since the computer may be shutting down
        self.benching.close()
        if self.recorder:
            self.recorder.close()
        self.jobs.close()
        self.workers.close()
        uploads.clear(uploads.folder_of(self.db.path))
        self._scratch.cleanup()


SESSION = "CRUNCHBENCH_SESSION"


def session() -> Session:
    """The session of the app that is handling this request."""
    running: Session = current_app.config[SESSION]
    return running


def params(**more: object) -> Params:
    """The current request's non-empty fields, overridden by `more`."""
    given = request.form if request.method == "POST" else request.args
    fields = {name: tuple(filter(str.strip, values)) for name, values in given.lists()} | more
    if request.method != "POST":
        fields.pop("key", None)  # the app's own, which must not reach a link
    if request.path.startswith(f"{EXAMPLE}/"):
        return Params(session().example(), EXAMPLE).only(fields)
    return Params(session().db.path, "").only(fields)
