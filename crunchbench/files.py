"""Writing files: the errors of a full disk, and replacing a file so that it stays whole."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DISK_FULL_ERRORS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)

# On Windows a virus scanner can hold either file for a moment.
_RENAME_TRIES = 10
_RENAME_PAUSE_S = 0.2


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Gives a draft to write, which then takes the file's place.

    If `durable`, the file is the old one or the new one even after a power cut.
    """
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        _rename(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    if durable:
        sync_folder(path.parent)


def _rename(draft: Path, path: Path) -> None:
    for _ in range(_RENAME_TRIES):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(_RENAME_PAUSE_S)
    draft.replace(path)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows can't open a folder, and journals its names by itself
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
