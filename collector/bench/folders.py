"""A job made of a user's own programs and folders, with no BOINC."""

import os
import re
import shlex
import shutil
import stat
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import unescape

from ...data.names import STDOUT
from ...errors import ArgumentError, CrunchbenchError
from ...util.words import listing
from ..client.rpc import PASSWORD_FILE
from .job import Job, Launch, Program, Subject, Workunit
from .runner import is_scratch

# BOINC's stand-in for a link: a small file that holds the path of the real one.
_SOFT_LINK = re.compile(r"<soft_link>\s*([^\0<]{0,4096}?)\s*</soft_link>")
_MOST_LINKS = 8
# init_data.xml, account files and the client's state have one, whatever they are now called.
_ACCOUNT_KEY = re.compile(r"<(authenticator|weak_auth)>\s*[^\s<]", re.IGNORECASE)
_XML_BYTES = 256 * 1024  # the key comes early in each
# What a run may know of a real init_data.xml. The rest names the user, and BOINC's own folders.
_TASK_FACT = re.compile(r"<(gpu_\w+|rsc_\w+|\w+_version|ncpus|app_name|plan_class)>[^<]*</\1>")
_WINDOWS_PROGRAMS = (".exe", ".com", ".bat", ".cmd")


def split_arguments(line: str, windows: bool = sys.platform == "win32") -> list[str]:
    """Split a command line. On Windows a backslash or an apostrophe is an ordinary character."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if windows:
        words.escape, words.quotes = "", '"'
    try:
        if "\0" not in line:
            return list(words)
    except ValueError:
        pass
    raise ArgumentError(f"--args has a quote that is not closed, or a stray character: {line}")


class FolderJob(Job):
    """Runs each program in a fresh copy of each folder. The copy has no links."""

    def __init__(
        self, programs: Sequence[Path], folders: Sequence[Path], outputs: Sequence[str]
    ) -> None:
        paths = list(map(_executable, programs))
        self.programs = list(map(Program, _short_names(paths), paths))
        self.subject = Subject(app=paths[-1].name)
        self._outputs = {name: _inside(name) for name in outputs}
        self._left_out: list[str] = []
        self._init_data: dict[Path, str] = {}  # what replaces each source that had a key
        roots = list(dict.fromkeys(map(_folder, folders)))
        # For each workunit, the source of each path in the copy. A folder comes before its files.
        self._contents: dict[str, dict[Path, Path]] = {}
        self._roots = dict(zip(_short_names(roots), roots, strict=True))
        self.workunits = []
        try:
            for name, root in self._roots.items():
                contents = self._contents[name] = dict(self._walk(root, Path(), {root}))
                size = sum(source.stat().st_size for source in contents.values())
                self.workunits.append(Workunit(name, size))
        except OSError as error:
            raise CrunchbenchError(f"Can't read {error.filename}: {error.strerror}.") from None
        if not roots:
            self.workunits = [Workunit("an empty folder", 0)]
        if self._left_out:
            self.notes = [f"Left out of the copies: {listing(self._left_out[:5])}."]

    def _walk(self, folder: Path, within: Path, above: set[Path]) -> Iterator[tuple[Path, Path]]:
        for entry in sorted(folder.iterdir()):
            name, source = within / entry.name, _target(entry)
            if is_scratch(source):
                continue
            if source.is_dir() and not any(each.is_relative_to(source) for each in above):
                yield name, source
                yield from self._walk(source, name, above | {source})
            elif not source.is_file():
                self._left_out.append(f"{name} (it leads to no file)")
            elif entry.name.lower() == PASSWORD_FILE:
                self._left_out.append(f"{name} (it holds a password)")
            elif not _ACCOUNT_KEY.search(text := _xml_in(source)):
                yield name, source
            elif entry.name.lower() == "init_data.xml":
                facts = "".join(f"{each[0]}\n" for each in _TASK_FACT.finditer(text))
                self._init_data[source] = f"<app_init_data>\n{facts}</app_init_data>\n"
                self._left_out.append(f"the account and the paths in {name}")
                yield name, source
            else:
                self._left_out.append(f"{name} (it holds an account key)")

    def prepare(
        self, program: Program, workunit: Workunit, arguments: Sequence[str], folder: Path
    ) -> Launch:
        """Copy the workunit's files. A program that is among them runs from the copy."""
        executable = program.path
        for name, source in self._contents.get(workunit.name, {}).items():
            if source.is_dir():
                (folder / name).mkdir()
                continue
            if source in self._init_data:
                (folder / name).write_text(self._init_data[source], encoding="utf-8")
                continue
            shutil.copy2(source, folder / name)
            (folder / name).chmod(source.stat().st_mode & 0o777 | stat.S_IWUSR)
            is_the_program = self._roots[workunit.name] / name == program.path
            if is_the_program and source == program.path:
                executable = folder / name
        return Launch(
            [str(executable), *arguments],
            folder,
            outputs=self._outputs or None,
            required=[path for name, path in self._outputs.items() if name != STDOUT],
            stderr_file=Path("stderr.txt"),  # as BOINC's library redirects it
        )


def _xml_in(file: Path) -> str:
    """The start of a file that begins with a tag, in any encoding that an editor may have used."""
    with file.open("rb") as opened:
        start = opened.read(_XML_BYTES)
    encoding = "utf-16" if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    text = start.decode(encoding, errors="replace").lstrip()
    return text if text.startswith("<") else ""


def _target(entry: Path) -> Path:
    """Follow the system's links, and BOINC's. A loop leads to no file."""
    for _ in range(_MOST_LINKS):
        target = Path(os.path.realpath(entry))
        if not (os.path.isfile(target) and (link := _SOFT_LINK.match(_xml_in(target)))):
            return target
        entry = entry.parent / unescape(link[1])
    return Path(os.devnull)


def _executable(given: Path) -> Path:
    found = given if given.is_file() else Path(shutil.which(str(given)) or given)
    with suppress(OSError):
        if found.is_file() and _SOFT_LINK.match(_xml_in(found)):  # as in a slot
            found = _target(found)
    if not found.is_file():
        raise CrunchbenchError(
            f"There is no program {given}. Name its file, and give any arguments with --args."
        )
    if sys.platform == "win32" and found.suffix.lower() not in _WINDOWS_PROGRAMS:
        raise CrunchbenchError(
            f"Windows can't run {given}. For a script, name its interpreter with --program, and "
            "the script with --args."
        )
    if not os.access(found, os.X_OK):
        raise CrunchbenchError(f"{given} is not executable. `chmod +x` makes it so.")
    # The file itself may be a link, and a program may go by the name that it was called by.
    return found.absolute().parent.resolve() / found.name


def _folder(given: Path) -> Path:
    if not given.is_dir():
        raise CrunchbenchError(f"There is no folder {given}.")
    return given.resolve()


def _inside(name: str) -> Path:
    path = Path(name)
    if path.anchor or ".." in path.parts or not path.parts:
        raise ArgumentError(f"--output takes a file's name inside the folder, not {name}.")
    return path


def _short_names(paths: Sequence[Path]) -> list[str]:
    """Name each path by as few of its last parts as tell it from the others."""
    for parts in range(1, 1 + max((len(path.parts) for path in paths), default=0)):
        names = ["/".join(path.parts[-parts:]) for path in paths]
        if len(set(names)) == len(set(paths)):
            return names
    return []
