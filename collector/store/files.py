"""Record a file's options and digests, to recognise it when it is imported again."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ...util.files import open_to_read
from ..client.ids import digest_of
from ..source import ImportOptions, Source

# Two logs differ well within this, since every line has its time.
_OPENING_BYTES = 4096
_CHUNK = 1024 * 1024
_DECIMAL_MARKS = {".": "point", ",": "comma"}


@dataclass
class ReadFile:
    """A row of imported_files. What `watch` or `fetch` recorded counts as a file with no name."""

    name: str | None = None
    options: str | None = None  # as they are typed
    path_digest: str | None = None  # None for a temporary copy
    saved_at: float | None = None
    # Set only for a file with a history in it. Identical computers' other files can be equal.
    opening_digest: str | None = None
    digest: str | None = None
    bytes: int | None = None
    is_sheet: bool = False
    makes_up_names: bool = False  # unlike an export, which carries the names made up before
    fields: set[str] = field(default_factory=set)  # those of a task that it fills

    # These are for this import alone.
    path: Path = Path()
    shown_path: Path = Path()
    is_unread: bool = False

    @classmethod
    def of(cls, source: Source) -> "ReadFile":
        """Describe a source, as yet without digests of its content."""
        return cls(
            name=os.fsencode(source.shown_path.name).decode(errors="replace"),
            options=as_typed(source.options),
            path_digest=None if source.options.are_copies else path_digest(source.shown_path),
            saved_at=source.path.stat().st_mtime,
            path=source.path,
            shown_path=source.shown_path,
        )

    def take_digests(self, source: Source, has_history: bool) -> None:
        """Compute the size and the digests of the content."""
        self.bytes = source.path.stat().st_size
        self.digest = digests_of_starts(source.path, [self.bytes])[self.bytes]
        if has_history:
            self.opening_digest = hashlib.sha256(source.head[:_OPENING_BYTES]).hexdigest()


def path_digest(path: Path) -> str:
    """What is kept of a file's path."""
    return digest_of(os.path.abspath(path))


def as_typed(options: ImportOptions) -> str:
    """Return options as they are typed on the command line."""
    from ..stderr.privacy import without_logins

    typed = {
        "host": options.host,
        "project": options.project and without_logins(options.project),
        "tz": options.zone and str(options.zone),
        "task": options.task,
        "date-order": options.date_order,
        "decimal": _DECIMAL_MARKS.get(options.decimal or ""),
        "columns": ",".join(options.columns),
    }
    return " ".join(f"--{flag} {_as_one_word(value)}" for flag, value in typed.items() if value)


def _as_one_word(value: str) -> str:
    return json.dumps(value, ensure_ascii=False) if " " in value else value


def digests_of_starts(path: Path, lengths: list[int]) -> dict[int, str]:
    """The digest of the file's first so many bytes, for each length, in one pass."""
    digest, digests = hashlib.sha256(), {}
    with open_to_read(path) as file:
        for length in sorted(set(lengths)):
            while chunk := file.read(min(_CHUNK, length - file.tell())):
                digest.update(chunk)
            digests[length] = digest.hexdigest()
    return digests
