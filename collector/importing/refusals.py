"""Explain why a file could not be read, and what to do about it."""

import re
from pathlib import Path
from typing import Any

from ... import data
from ...advice import Action, advise
from ...errors import UnreadableError
from ...util.files import IN_USE, is_in_use
from ..client import data_directory
from ..observations import Problem, UnusedColumns
from ..source import Source

_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"%PDF")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Control characters and those of no alphabet. A tenth of random bytes are such.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ue000-\uf8ff\ufffd]")
_MOST_NOT_TEXT = 0.03
# One sign may be a word that any text could hold.
_FEWEST_SIGNS = 2
_CHARACTERS_SEARCHED = 8000
_INVALID_NAME = 123  # Windows' error for a name with a wildcard or a quote in it


def cause_of(error: Exception, path: Path) -> str:
    """Return the message for an error in reading this path."""
    if isinstance(error, FileNotFoundError) or getattr(error, "winerror", None) == _INVALID_NAME:
        return _why_missing(str(path))
    if is_in_use(error):
        return IN_USE
    if isinstance(error, PermissionError):
        return f"you may not read it. If it is BOINC's: {data_directory.how_to_get_access()}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error)


def _why_missing(name: str) -> str:
    if '"' in name:  # Windows takes \" for a quote that is part of the name
        return "there is no such file or folder. Leave out the backslash before the closing quote"
    if re.search(r"[*?]", name.removeprefix("\\\\?\\")):
        return "there is no such file or folder, and none matches it as a pattern"
    return "there is no such file or folder"


def line_of(error: Exception) -> int | None:
    """Return the line that an error is at, if known."""
    return error.line if isinstance(error, UnreadableError) else None


def nothing_readable(problems: list[Problem], kind: str) -> UnreadableError:
    """Return the error for a file that gave only problems."""
    first = min(problems, key=lambda problem: isinstance(problem, UnusedColumns))
    return UnreadableError(f"nothing in it could be read ({kind}): " + first.cause, first.line)


def why_unknown(source: Source) -> str:
    """Return the message for a file that no reader recognises."""
    if not source.head.strip():
        return "it is empty"
    if source.head.startswith(_OTHER_ARCHIVES):
        return "it is an archive, but not a zip, gzip or tar file: unpack it, and import the files"
    if re.match(rb"\0?(?:[ -~]\0){10}", source.head):
        return (
            "it seems to be UTF-16 without the mark that says so: save it as UTF-8, and import that"
        )
    if source.head.startswith(_PICTURES):
        return (
            "it is not a kind of file that crunchbench reads, but a picture or a PDF: "
            "copy the text itself into a file, and import that"
        )
    is_text = len(_NOT_TEXT.findall(source.opening)) <= len(source.opening) * _MOST_NOT_TEXT
    if source.path.suffix.lower() in _WORKBOOKS and not (is_text and _looks_like_a_table(source)):
        return "it is not a workbook, or it is damaged: save it again from the spreadsheet program"
    if not is_text:
        return "it is not a kind of file that crunchbench reads: it is not text, or it is damaged"
    if near_miss := _near_miss(source):
        return near_miss
    if _looks_like_a_table(source):
        return (
            "no header row was found. A table needs a column such as 'elapsed', "
            "and one more such as 'version'"
        )
    return "it is not a kind of file that crunchbench reads" + advise(Action.LIST_KINDS)


def _near_miss(source: Source) -> str | None:
    """The kind of file that it resembles most, and what it lacks."""
    text = source.opening[:_CHARACTERS_SEARCHED]

    def likeness(kind: dict[str, Any]) -> int:
        signs = sum(bool(re.search(sign, text, re.I | re.M)) for sign in kind["signs"])
        is_named_so = "named" in kind and re.match(kind["named"], source.path.name, re.I)
        return signs + (_FEWEST_SIGNS if is_named_so else 0)

    nearest = max(data.rules("near_misses").values(), key=likeness)
    if likeness(nearest) < _FEWEST_SIGNS:
        return None
    cure = advise(Action(nearest["action"])) if "action" in nearest else ""
    return f"it looks like {nearest['kind']}, but {nearest['needs']}" + cure


def _looks_like_a_table(source: Source) -> bool:
    first_row = source.opening.strip().partition("\n")[0]
    has_separators = any(first_row.count(separator) > 1 for separator in ",;\t")
    return has_separators or source.path.suffix.lower() in (".csv", ".tsv")
