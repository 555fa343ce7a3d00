"""The pool of child processes that run queries. It is shut down when idle, to free memory."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from ..util import memo

# A fork would copy the server's threads' locks, and Windows has none.
SPAWN_CONTEXT = multiprocessing.get_context("spawn")


def init_child() -> None:
    """Make a child process ignore Ctrl-C, and exit when the app does."""
    gc.set_threshold(50_000)  # kept results are many small objects, and none of them garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_app, daemon=True).start()


def _end_with_the_app() -> None:
    if app := multiprocessing.parent_process():
        app.join()
        os._exit(1)  # the store loses nothing to a kill


# A page asks up to three questions at once. More would take cores from the user's tasks.
_MOST_WORKERS = 2
# Starting one takes about a second, so they stay longer while somebody looks at a page.
_KEPT_WITH_OPEN_PAGE_S = 120
_KEPT_S = 10


class Workers:
    """A process pool that starts on demand. It keeps each host's results in `memo_folder`."""

    def __init__(self, memo_folder: Path | None = None) -> None:
        self._memo_folder = memo_folder
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._unanswered: set[Future[Any]] = set()
        self._last_used = self._last_looked = 0.0

    def submit(self, function: str, *arguments: object) -> Future[Any]:
        """Call a function in a worker. `function` is a name such as 'cards.points'."""
        with self._lock:
            try:
                future = self._submit(function, arguments)
            except BrokenExecutor:  # one was killed, perhaps for lack of memory
                self._pool = None
                future = self._submit(function, arguments)
            self._unanswered.add(future)
        future.add_done_callback(self._answered)
        return future

    def _submit(self, function: str, arguments: tuple[object, ...]) -> Future[Any]:
        if not self._pool:
            self._pool = ProcessPoolExecutor(_MOST_WORKERS, SPAWN_CONTEXT, init_child)
        return self._pool.submit(_call, function, arguments, self._memo_folder)

    def _answered(self, future: Future[Any]) -> None:
        self._last_used = time.monotonic()
        self._unanswered.discard(future)

    def note_open_page(self) -> None:
        """Record that a page is open, which keeps the workers for longer."""
        self._last_looked = time.monotonic()

    def shut_down_if_idle(self) -> None:
        """Shut the pool down if it has not been used lately."""
        now = time.monotonic()
        has_open_page = now - self._last_looked < _KEPT_S
        kept_s = _KEPT_WITH_OPEN_PAGE_S if has_open_page else _KEPT_S
        with self._lock:
            if self._pool and not self._unanswered and now - self._last_used > kept_s:
                self._pool.shutdown()
                self._pool = None

    def close(self) -> None:
        """Shut the pool down without waiting."""
        with self._lock:
            if self._pool:
                self._pool.shutdown(wait=False, cancel_futures=True)


def resolve(function: str) -> Callable[..., Any]:
    """Import 'cards.points' from work/cards.py. Names keep the server from loading these."""
    module, _, name = function.partition(".")
    found: Callable[..., Any] = getattr(import_module(f".work.{module}", __package__), name)
    return found


def _call(function: str, arguments: tuple[object, ...], memo_folder: Path | None) -> Any:
    try:
        with memo.kept_in(memo_folder):
            return resolve(function)(*arguments)
    finally:
        gc.collect(1)  # a few cycles can hold all the tasks
