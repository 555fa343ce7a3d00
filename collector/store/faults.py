"""Turn file and disk errors into messages that say what to do.

DuckDB has one type of exception for a held lock, a full disk and a damaged file, and gives no
error number. So its text is read here, once, and the rest of the code sees only a `Fault`.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

import duckdb

from ...advice import Action, advise
from ...errors import CrunchbenchError
from ...util.files import (
    DISK_FULL,
    DISK_FULL_ERRORS,
    cannot_write,
    is_in_use,
    is_locked,
    says_disk_full,
)


class Fault(Enum):
    """The kinds of failure. Each value says what the user can do about it."""

    LOCKED = (
        "Close the notebook or DuckDB shell that has it open, or let the other import finish, "
        "and try again."
    )
    DISK_FULL = DISK_FULL
    NO_MEMORY = "There was not enough memory or disk space. Import fewer files at a time."
    NEWER = "It may come from a newer release. Upgrade crunchbench to open it."
    DAMAGED = (
        "The file is damaged, or is not a crunchbench database. Restore a backup, or move it "
        "aside and " + advise(Action.IMPORT_AGAIN) + "."
    )
    NO_ACCESS = (
        "Check that you may write to it and to its folder" + advise(Action.OR_OTHER_FILE) + "."
    )


_DUCKDBS_WORDS = {
    Fault.LOCKED: r"\block|being used by another process|already open|different configuration",
    Fault.NEWER: r"version number|newer version",
    Fault.NO_ACCESS: r"permission denied|read-only file system",
    Fault.DAMAGED: r"not a valid|corrupt|checksum|could not read|serializ|wal\b|sqlite",
}
# DuckDB passes on Windows' words for these error numbers, which are in the user's language.
_WINDOWS_ERRORS = {Fault.LOCKED: (32, 33), Fault.NO_ACCESS: (5, 19)}


def fault_of(error: OSError | duckdb.Error, path: Path) -> Fault | None:
    """Classify an error. Return None if the file is not the cause, as when our SQL is wrong."""
    if isinstance(error, OSError):
        # Replacing a file that is open is "access denied" on Windows.
        if is_in_use(error) or (isinstance(error, PermissionError) and is_locked(path)):
            return Fault.LOCKED
        return Fault.DISK_FULL if error.errno in DISK_FULL_ERRORS else Fault.NO_ACCESS
    if isinstance(error, duckdb.ProgrammingError | duckdb.DataError):
        return None
    # The user's own names for folders must not pass for DuckDB's words.
    words = _first_line(error).replace(str(path.resolve()), "").replace(str(path.absolute()), "")
    if says_disk_full(words):
        return Fault.DISK_FULL
    if sys.platform == "win32":
        from ctypes import FormatError

        for fault, numbers in _WINDOWS_ERRORS.items():
            if any(FormatError(number).strip() in words for number in numbers):
                return fault
    for fault, signs in _DUCKDBS_WORDS.items():
        if re.search(signs, words, re.IGNORECASE):
            return fault
    if isinstance(error, duckdb.OutOfMemoryException):
        return Fault.NO_MEMORY
    return Fault.NO_ACCESS if isinstance(error, duckdb.IOException) else None


@contextmanager
def database_errors_explained(path: Path) -> Iterator[None]:
    """Turn this block's database file errors into a `CrunchbenchError` with advice."""
    try:
        yield
    except (OSError, duckdb.Error) as error:
        fault = fault_of(error, path)
        if fault is None:
            raise
        message = f"Can't use the database {path}. " + fault.value + f" ({_first_line(error)})"
        if fault is Fault.LOCKED:
            message = f"The database {path} is locked by another program. " + fault.value
        raise CrunchbenchError(message) from None


@contextmanager
def scratch_errors_explained() -> Iterator[None]:
    """As `explained`, for temporary files, which may be on another disk than the database."""
    try:
        yield
    except OSError as error:
        raise cannot_write(
            "temporary files", error, "Is the disk full? Nothing was changed."
        ) from None
    except duckdb.Error as error:
        fault = fault_of(error, Path(tempfile.gettempdir()))
        if fault not in (Fault.DISK_FULL, Fault.NO_MEMORY):
            raise
        raise CrunchbenchError("Can't write temporary files. " + fault.value) from None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip()
