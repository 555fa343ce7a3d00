"""File access that tolerates other programs, and atomic replacement of a file."""

import errno
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

from ..errors import CrunchbenchError

_T = TypeVar("_T")

DISK_FULL_ERRORS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700

DISK_FULL = "The disk is full. Free some space and run the command again; nothing was lost."
IN_USE = "another program has it open. Close it there, and try again"

# On Windows a virus scanner, a backup or BOINC itself can hold a file for a moment.
_TRIES = 10
_PAUSE_S = 0.2
_SHARING_VIOLATION, _LOCK_VIOLATION = 32, 33
_WINDOWS_DISK_FULL = 39, 112, 1295  # the last is a quota
_TO_READ, _TO_WRITE = 0x80000000, 0x40000000


def open_to_read(path: Path) -> BufferedReader:
    """Open a file so that others may still write, rename or delete it, as BOINC does.

    On Windows, Python's own `open` forbids the last two.
    """
    if sys.platform == "win32":
        return open(
            path, "rb", opener=lambda *_: _with_retries(lambda: _open_shared(path, _TO_READ))
        )
    return path.open("rb")


def read_bytes(path: Path) -> bytes:
    """Read a whole file through `open_to_read`."""
    with open_to_read(path) as file:
        return file.read()


def is_in_use(error: BaseException) -> bool:
    """Whether it is a Windows sharing violation, which Python reports as a PermissionError."""
    return getattr(error, "winerror", None) in (_SHARING_VIOLATION, _LOCK_VIOLATION)


def says_disk_full(words: str) -> bool:
    """Whether a message means a full disk. DuckDB's errors have the system's text but no errno."""
    if sys.platform == "win32":
        from ctypes import FormatError

        if any(FormatError(number).strip() in words for number in _WINDOWS_DISK_FULL):
            return True
    return bool(re.search(r"(?i)no space|not enough space|disk.{0,8}full|too large|quota", words))


def cannot_write(path: Path | str, error: OSError, advice: str) -> CrunchbenchError:
    """Build the error for a failed write. `advice` is for any cause but a full disk."""
    if error.errno in DISK_FULL_ERRORS:
        return CrunchbenchError(f"Can't write {path}. {DISK_FULL}")
    return CrunchbenchError(f"Can't write {path}: {error.strerror}. " + advice)


def is_locked(path: Path) -> bool:
    """Whether another program has locked the file against writing. Only Windows allows that."""
    if sys.platform == "win32":
        try:
            os.close(_open_shared(path, _TO_WRITE))
        except OSError as error:
            return is_in_use(error)
    return False


def wait_until_free(output: Path) -> None:
    """Wait briefly for a spreadsheet or viewer to close the file, or else raise an error."""
    for _ in range(_TRIES):
        if not is_locked(output):
            return
        time.sleep(_PAUSE_S)
    raise CrunchbenchError(f"Can't write {output}: {IN_USE}.")


if sys.platform == "win32":

    def _open_shared(path: Path, access: int) -> int:
        """Open a descriptor with every sharing flag set."""
        import ctypes
        import msvcrt
        from ctypes.wintypes import DWORD, HANDLE

        read_write_and_delete, only_if_it_exists = 7, 3
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = HANDLE
        handle = create(
            str(path), DWORD(access), read_write_and_delete, None, only_if_it_exists, 0, None
        )
        if handle == HANDLE(-1).value:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code).strip(" ."), str(path), code)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def _with_retries(act: Callable[[], _T], is_transient: Callable[[OSError], bool] = is_in_use) -> _T:
    """Call `act`, and retry for a moment while its error is transient."""
    for _ in range(_TRIES):
        try:
            return act()
        except OSError as error:
            if not is_transient(error):
                raise
        time.sleep(_PAUSE_S)
    return act()


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path to write, which then replaces the file atomically.

    If `durable`, the file is the old one or the new one even after a power cut.
    """
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        # Windows says only "access denied" of a file that is open.
        _with_retries(lambda: draft.replace(path), lambda error: isinstance(error, PermissionError))
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    if durable:
        sync_folder(path.parent)


def write_atomically(output: Path, content: bytes) -> None:
    """Write a file atomically, so that a full disk leaves the old one as it was."""
    if output.exists() and not output.is_file():  # such as /dev/stdout
        output.write_bytes(content)
        return
    with replacing(output.resolve(), durable=False) as draft:
        draft.write_bytes(content)


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to disk."""
    with suppress(OSError):  # Windows can't open a folder, and journals its names by itself
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
