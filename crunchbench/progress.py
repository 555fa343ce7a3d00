"""How long work says what it is doing, and learns that it should stop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from .errors import CancelledError

Tell = Callable[[str], object]


@dataclass(frozen=True)
class Progress:
    """Work calls this with a line of news wherever it is safe to stop."""

    listener: Tell | None = None
    cancel: Event | None = None

    def __call__(self, news: str) -> None:
        self.tell(news)
        self.stop_if_cancelled()

    def tell(self, news: str) -> None:
        """For news from where the work must go on, as while a set-up is put back."""
        if self.listener:
            self.listener(news)

    @property
    def is_cancelled(self) -> bool:
        return self.cancel is not None and self.cancel.is_set()

    def stop_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        if self.cancel is None:
            time.sleep(seconds)
        elif self.cancel.wait(seconds):
            raise CancelledError


QUIET = Progress()
