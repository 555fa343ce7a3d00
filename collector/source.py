"""`Source`: a file as readers see it, with its import options and the host it belongs to."""

import io
import itertools
import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from ..errors import UnreadableError
from ..util.files import open_to_read, read_bytes
from . import boinc_xml, limits, values
from .dates import Calendar
from .text import decode

OPENING_BYTES = 64 * 1024
_BLOCK_CHARS = 8 * limits.MB
_HOST_LINE = re.compile(r"\[---\] (?:Host|Computer) name: (.+)")  # in an event log


@dataclass(frozen=True)
class ImportOptions:
    """The options of `import`."""

    host: str | None = None
    project: str | None = None
    zone: tzinfo | None = None
    task: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    columns: tuple[str, ...] = ()
    replaces: int | None = None  # the number of the import that this one supersedes
    are_copies: bool = (
        False  # the files are temporary copies, such as uploads, so paths mean nothing
    )

    @property
    def calendar(self) -> Calendar:
        """How to read dates under these options."""
        return Calendar(self.zone, self.date_order)


def this_machine() -> str:
    """Return this computer's host name."""
    return socket.gethostname()


def _start_of(path: Path) -> bytes:
    try:
        with open_to_read(path) as file:
            return file.read(OPENING_BYTES)
    except OSError:
        return b""


def _decoded_start(head: bytes) -> str:
    # Half a character would make the whole look like another encoding, so the cut is at an even
    # line end.
    whole_lines = (head.rfind(b"\n") + 1) & ~1 if len(head) == OPENING_BYTES else 0
    return decode(head[:whole_lines] if whole_lines > OPENING_BYTES / 2 else head)


@dataclass
class Folders:
    """Finds each file's host by name alone. An import's subclass also uses BOINC's ids."""

    _files: dict[Path, tuple[Path, str] | None] = field(default_factory=dict)
    _unpacked: dict[Path, Path] = field(default_factory=dict)

    def host(self, folder: Path) -> str | None:
        """Return the host that a client's file in this folder or above names."""
        found = self.client_file(folder)
        return found[1] if found else None

    def client_file(self, folder: Path) -> tuple[Path, str] | None:
        """The client's file in this folder or above that names its computer, and the name."""
        if folder not in self._files:
            found = self._named_in(folder)
            if not found and folder.parent != folder:
                found = self.client_file(folder.parent)
            self._files[folder] = found
        return self._files[folder]

    def put_in(self, unpacked: Path, source: "Source") -> None:
        """Treat a scratch folder as if it lay where the file unpacked into it does."""
        self._files[unpacked] = self._named_in(unpacked) or self.client_file(source.folder)
        self._unpacked[unpacked] = source.shown_path

    def shown(self, path: Path) -> Path:
        """Where the user would look for a file that may have been unpacked."""
        top = next((folder for folder in path.parents if folder in self._unpacked), None)
        return self._unpacked[top] / path.relative_to(top) if top else path

    def owner(
        self,
        source: "Source",
        name: str | None,
        several: bool,
        told: boinc_xml.Element | str | None,
    ) -> tuple[str, bool]:
        """See `Source.owner`."""
        if name and several:
            return name, False
        named = source.options.host or name or self.host(source.folder)
        return named or this_machine(), named is None

    @staticmethod
    def _named_in(folder: Path) -> tuple[Path, str] | None:
        for name in ("client_state.xml", "client_state_prev.xml"):
            start = _decoded_start(_start_of(folder / name))
            if found := re.search(r"<domain_name>\s*+([^<\n]+)", start):
                return folder / name, boinc_xml.unescape(found[1]).strip()
        # A client names its computer only as it starts. That may be far down its log, or in the
        # part that has been rotated out, which people rename to attach it to a post.
        for name in ("stdoutdae.txt", "stdoutdae.old", "stdoutdae.old.txt"):
            with suppress(OSError, UnreadableError):
                if (folder / name).is_file() and (host := Source(folder / name).logged_host()):
                    return folder / name, host
        return None


class Scratch:
    """A temporary folder for files that readers make, deleted with its last reference."""

    def __init__(self) -> None:
        self._numbers = itertools.count()

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="crunchbench-", ignore_cleanup_errors=True)

    def new_path(self) -> Path:
        """Return an unused path in the folder."""
        return Path(self._folder.name, str(next(self._numbers)))


@dataclass
class Source:
    """A file offered to the readers. Its content is read on demand, and cached."""

    path: Path
    options: ImportOptions = field(default_factory=ImportOptions)
    folders: Folders = field(default_factory=Folders)
    scratch: Scratch = field(default_factory=Scratch)
    stands_for: Path | None = None  # where the user would look for it, if it was unpacked

    @property
    def shown_path(self) -> Path:
        """The path to show in messages."""
        return self.stands_for or self.path

    @cached_property
    def head(self) -> bytes:
        """The file's first bytes."""
        with open_to_read(self.path) as file:
            return file.read(OPENING_BYTES)

    @cached_property
    def opening(self) -> str:
        """The start of the text, enough to recognise the file by."""
        return _with_plain_line_ends(_decoded_start(self.head))

    @cached_property
    def text(self) -> str:
        """The whole text, with Unix line ends."""
        if len(self.head) < OPENING_BYTES:
            return self.opening
        self.refuse_above(limits.FILE_BYTES, "a file")
        return _with_plain_line_ends(decode(read_bytes(self.path)))

    @cached_property
    def encoding(self) -> str:
        """The encoding of the file's start, for a file too large to decode at once."""
        from bs4.dammit import EncodingDetector, UnicodeDammit

        marked = EncodingDetector.strip_byte_order_mark(self.head)[1]
        whole_lines = self.head.rpartition(b"\n")[0] or self.head
        likely = ["utf-8", "windows-1252"]
        return (
            marked or UnicodeDammit(whole_lines, user_encodings=likely).original_encoding or "utf-8"
        )

    def lines(self) -> Iterator[str]:
        """Yield the lines. One over the limit for tables is cut just beyond that limit."""
        with io.TextIOWrapper(open_to_read(self.path), self.encoding, "replace") as file:
            lines = iter(lambda: file.readline(limits.TABLE_LINE_CHARS + 1), "")
            yield next(lines, "").lstrip("\ufeff")
            yield from lines

    def blocks(self) -> Iterator[str]:
        """Yield the text in blocks of whole lines, so that memory stays flat."""
        if self.path.stat().st_size <= _BLOCK_CHARS:
            yield self.text
            return
        self.refuse_above(limits.FILE_BYTES, "a file")
        # Latin-1 gives the bytes back unchanged, for `decode` to judge each block.
        is_wide = self.encoding.startswith(("utf-16", "utf-32"))
        encoding = self.encoding if is_wide else "latin-1"
        with io.TextIOWrapper(open_to_read(self.path), encoding, "replace", "\n") as file:
            while block := file.read(_BLOCK_CHARS) + file.readline():
                text = block.lstrip("\ufeff") if is_wide else decode(block.encode(encoding))
                yield _with_plain_line_ends(text)

    def logged_host(self) -> str | None:
        """The first name that an event log gives its computer."""
        found = next(filter(None, map(_HOST_LINE.search, self.blocks())), None)
        return found[1].strip() if found else None

    def logged_ids(self) -> str:
        """The lines of an event log that give its computer's number at a project."""
        lines = (line for block in self.blocks() for line in block.split("\n"))
        return "\n".join(line for line in lines if "; Computer ID" in line)

    @cached_property
    def root_tag(self) -> str | None:
        """The first tag, if the file starts as XML does."""
        return boinc_xml.root_tag(self.opening)

    @cached_property
    def xml(self) -> boinc_xml.Element:
        """The file parsed as BOINC's XML."""
        self.refuse_above(limits.XML_BYTES, "XML")
        return boinc_xml.parse(self.text)

    @property
    def folder(self) -> Path:
        """The absolute path of the file's folder."""
        return Path(os.path.abspath(self.path)).parent

    @property
    def saved_at(self) -> float:
        """The modification time, which is the best date for a file that holds none."""
        return float(int(self.path.stat().st_mtime))

    def refuse_above(self, size: int, what: str) -> None:
        """Raise `UnreadableError` if the file has more than `size` bytes."""
        if self.path.stat().st_size > size:
            raise UnreadableError(
                f"it is larger than the limit of {size // limits.MB:,} MB for {what}"
            )

    def sibling(self, name: str) -> "Source | None":
        """Return the file of this name in the same folder, if there is one."""
        path = self.path.with_name(name)
        return Source(path, self.options, self.folders, self.scratch) if path.is_file() else None

    def owner(
        self,
        in_file: str | None = None,
        several: bool = False,
        told: boinc_xml.Element | str | None = None,
    ) -> tuple[str, bool]:
        """The file's host, and whether that is only assumed.

        --host renames the host that a file names, unless the file names `several`. `told` is a
        client's state or event log, which may hold its ids.
        """
        return self.folders.owner(self, in_file, several, told)

    def project_in_name(self, prefix: str) -> str | None:
        """Return the project address in a file name such as job_log_ADDRESS.txt.

        Marks of a copy, as ' (2)', are dropped.
        """
        found = re.match(rf"{prefix}([\w.-]+?)(?: .*|\.(?:txt|xml)\b.*)?$", self.path.name, re.I)
        if found and re.search(r"\.[a-z]|^[\d.]{7}|localhost", found[1], re.I):
            return found[1]
        return None

    def client_started_at(self) -> float | None:
        """When the client whose data directory this is was last started."""
        state = self.sibling("client_state.xml")
        found = state and re.search(r"<client_start_time>([^<]*)", state.opening)
        return values.moment(found[1]) if found else None


def _with_plain_line_ends(text: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
