"""Failures that a user can act on. Anything else is a bug, and gets a traceback."""

from collections.abc import Sequence


class CrunchbenchError(Exception):
    """The work could not be done. The message says why, and what to do next."""


class BadValueError(CrunchbenchError, ValueError):
    """One value, typed or found in a file, can't be read."""


class ArgumentError(BadValueError, TypeError):
    """A call has an argument that it does not take, or one of the wrong kind."""


class UnreadableError(CrunchbenchError):
    """A whole file can't be read."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class NoDataDirectoryError(CrunchbenchError):
    """BOINC's data directory is in none of the `places` where it was looked for."""

    def __init__(self, message: str, places: Sequence[object] = ()) -> None:
        super().__init__(message)
        self.places = list(map(str, places))


class CancelledError(CrunchbenchError):
    """The caller's `cancel` event was set."""

    def __init__(self, message: str = "It was cancelled, and nothing was changed.") -> None:
        super().__init__(message)
