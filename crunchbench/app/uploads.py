"""Save uploaded files and pasted text to a temporary folder, and read typed paths."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from werkzeug.datastructures import FileStorage

from ..errors import CrunchbenchError
from ..util.files import cannot_write

MB = 1024 * 1024
# Enough for any data directory's logs. Larger files are named by their folder, and not copied.
MOST_BYTES = 256 * MB
MOST_FILES = 2_000
MOST_PASTED_BYTES = 8 * MB

_DEEPEST = 12
_LONGEST_NAME = 120
_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\x00-\x1f\x7f]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|$)", re.I)


def typed_path(text: str) -> Path:
    """A path as people type or paste it: perhaps in quotes, or with ~ or %ProgramData%."""
    bare = text.strip().strip('"')  # Explorer's "Copy as path" adds quotes
    if "\0" in bare:
        raise CrunchbenchError("That is not the name of a file or folder.")
    return Path(os.path.expanduser(os.path.expandvars(bare))).absolute()


def folder_of(database: Path) -> Path:
    """The upload folder. It is fixed, as a repeated sheet is recognised partly by its path."""
    return Path(f"{database}.adding")


def clear(folder: Path) -> None:
    """Delete the uploads. BOINC's files hold account keys, so no copy may stay."""
    shutil.rmtree(folder, ignore_errors=True)


def save(folder: Path, files: Sequence[FileStorage], times: Sequence[str], pasted: str) -> None:
    """Save the uploads. `times` has each file's date in milliseconds, for undated contents."""
    if not files and not pasted.strip():
        raise CrunchbenchError("Choose some files, or paste some text.")
    if len(files) > MOST_FILES:
        raise CrunchbenchError(
            f"That is more than {MOST_FILES:,} files. Name their folder instead."
        )
    clear(folder)
    try:
        folder.mkdir(mode=0o700, parents=True)
        for place, file in enumerate(files):
            path = _unused_path(folder, _safe_path(file.filename or ""))
            file.save(path)
            with suppress(IndexError, ValueError, OverflowError):
                os.utime(path, (float(times[place]) / 1000,) * 2)
        if pasted.strip():
            _unused_path(folder, Path("pasted text.txt")).write_bytes(pasted.encode())
    except OSError as error:
        clear(folder)
        raise cannot_write("a copy of the files", error, "Name their folder instead.") from None


def _safe_path(sent: str) -> Path:
    """A safe relative path. The names are kept, since they can identify the host."""
    names = []
    for part in re.split(r"[/\\]", sent):
        name = _NOT_IN_A_NAME.sub("_", part)[-_LONGEST_NAME:].strip(" ").rstrip(". ")
        if name:
            names.append(f"_{name}" if _WINDOWS_DEVICE.match(name) else name)
    return Path(*names[-_DEEPEST:] or ["file"])


def _unused_path(folder: Path, wanted: Path) -> Path:
    """An unused path, since two files of one name may come from different folders."""
    path, copies = folder / wanted, 1
    while path.exists():
        copies += 1
        path = folder / f"copy {copies}" / wanted
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
