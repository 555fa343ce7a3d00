"""Delay a Windows log-off or console close until BOINC's settings are restored.

Windows sends no signal when the user logs off or closes the console. It calls the program, and ends
it as soon as the call returns. Other systems send SIGTERM or SIGHUP, and wait by themselves.

Windows first asks every program, and the user or a program may then still cancel. BOINC quits as
soon as it is asked, so an experiment must stop then. All else waits until the end is certain.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

# Putting a set-up back takes a second or two. After this long something hangs.
LONGEST_HOLD_S = 20

# Set while the user logs off or shuts down. BOINC may then go at any moment.
has_begun = threading.Event()


class _Hold(NamedTuple):
    stop: Callable[[], object]
    stopped: threading.Event
    needs_boinc: bool


_holds: list[_Hold] = []


def hold(stop: Callable[[], object], stopped: threading.Event, needs_boinc: bool = False) -> None:
    """Until `stopped` is set, a log-off calls `stop` and waits for it.

    With `needs_boinc`, that happens as soon as a log-off is proposed.
    """
    _holds.append(_Hold(stop, stopped, needs_boinc))
    _listen()


@contextmanager
def as_ctrl_c() -> Iterator[None]:
    """Treat a log-off or console close as Ctrl-C, and delay it until the block ends."""
    has_left = threading.Event()
    if threading.current_thread() is threading.main_thread():  # no other gets signals
        hold(lambda: signal.raise_signal(signal.SIGINT), has_left, needs_boinc=True)
    try:
        yield
    finally:
        has_left.set()


def stop_and_wait(only_what_needs_boinc: bool = False) -> None:
    """Call every registered `stop`, and wait a limited time for them to finish."""
    deadline = time.monotonic() + LONGEST_HOLD_S
    due = [each for each in _holds if each.needs_boinc or not only_what_needs_boinc]
    unfinished = [each for each in due if not each.stopped.is_set()]
    for each in unfinished:
        each.stop()
    for each in unfinished:
        each.stopped.wait(max(0, deadline - time.monotonic()))


def on_proposed() -> None:
    """Windows asks whether the session may end."""
    has_begun.set()
    stop_and_wait(only_what_needs_boinc=True)


def on_decided(is_ending: bool) -> None:
    """Windows says that the session ends, or that this was cancelled."""
    if is_ending:
        has_begun.set()
        stop_and_wait()
    else:
        has_begun.clear()


@cache
def _listen() -> None:
    if sys.platform == "win32":
        from . import win32

        win32.listen(on_proposed, on_decided, on_console_close=stop_and_wait)
