"""The signals that stop a long command.

The first counts as Ctrl-C; later ones must not cut the clearing up.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

_STOPPING = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
_UNDER_NOHUP = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


def ignored() -> AbstractContextManager[None]:
    return _handled(signal.SIG_IGN, _STOPPING)


def stop_once() -> AbstractContextManager[None]:
    """The first signal raises KeyboardInterrupt.

    Under nohup, closing the terminal is meant to stop nothing.
    """
    return _handled(
        _interrupt, [each for each in _STOPPING if not (each.name == "SIGHUP" and _UNDER_NOHUP)]
    )


def _interrupt(*_: object) -> None:
    for number in _STOPPING:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


@contextmanager
def _handled(handler: Any, numbers: list[int]) -> Iterator[None]:
    allowed = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if allowed}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)
