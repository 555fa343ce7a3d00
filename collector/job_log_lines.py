"""The lines of a job log that is not clean: older layouts, and what crashes and editors leave."""

import io
import re
from collections.abc import Iterator
from typing import IO

from ..errors import BadValueError, UnreadableError
from . import limits, values
from .observations import Problem
from .text import decode, quoted

# Stands for a space inside a task's name, so that every clean line has the same number of words.
SPACE = b"\x1f"

_CLEAN = re.compile(
    rb"[1-3]\d{9} ue [\d.]+ ct \d{1,8}\.\d+ fe \d{1,30} nm [!-~]{1,512} et \d{1,8}\.\d+ es 0\n"
)
_START = re.compile(r"(?:\d{10}|(?<!\d)\d{9})(?:\.\d{1,9})?[ \t]+ue[ \t]")
_RECORD = re.compile(
    r"(?P<stamp>\S+)\s+ue\s+\S+\s+ct\s+(?P<ct>\S+)\s+fe\s+(?P<fe>\S+)\s+nm\s+(?P<name>\S.{0,511}?)"
    r"(?:\s++et\s++(?P<et>\S++)(?:\s++es\s++(?P<es>-?\d{1,10})(?:\s++name\s.*)?)?)?"
)


def rewrite(file: IO[bytes], size: int, first_line: int, clean: IO[bytes]) -> list[Problem]:
    """Write every whole record in the next `size` bytes in today's layout, and report the rest."""
    problems: list[Problem] = []
    has_status = first_line > 1
    for number, line in enumerate(_lines(file, size), first_line):
        if _CLEAN.fullmatch(plain := line.replace(b"\r\n", b"\n")):
            clean.write(plain)
            has_status = True
            continue
        if b"\0" in line:
            problems.append(
                Problem("NUL bytes, as left by a crash: a task may be missing here", number)
            )
        pieces = [
            piece for part in decode(line).split("\0") if part.strip() for piece in _split(part)
        ]
        if len(pieces) > 1 and b"\0" not in line:
            problems.append(Problem("lines have run together; each whole one was read", number))
        for piece in pieces:
            ended = piece.endswith(("\n", "\r"))
            try:
                clean.write(_record(piece.strip(), trust_end=ended and not has_status, ended=ended))
            except BadValueError as error:
                problems.append(Problem(str(error), number))
            else:
                has_status = " es " in piece
        if len(problems) > 100 * limits.PROBLEMS_PER_FILE:
            raise UnreadableError("too many of its lines are not job log lines", number)
    return problems


def _lines(file: IO[bytes], size: int) -> Iterator[bytes]:
    start = file.tell()
    wide = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
    file.seek(start)
    if wide:
        if size > limits.FILE_BYTES:
            raise UnreadableError(
                f"it is UTF-16 and above the limit of {limits.FILE_BYTES // limits.MB} MB"
            )
        file = io.BytesIO(data := decode(file.read(size)).encode())
        size = len(data)
    most = limits.XML_BYTES
    while line := file.readline(min(size, most)):
        size -= len(line)
        line = re.sub(rb"\0+", b"\0", line) if b"\0" in line else line
        for part in line.splitlines(keepends=True):
            if len(part) > limits.LINE_CHARS:
                raise UnreadableError(
                    f"a line is longer than the limit of {limits.LINE_CHARS:,} characters"
                )
            yield part


def _split(text: str) -> list[str]:
    starts = [0, *(found.start() for found in _START.finditer(text)), len(text)]
    return [
        piece
        for at in range(len(starts) - 1)
        if (piece := text[starts[at] : starts[at + 1]]).strip()
    ]


def _record(text: str, trust_end: bool, ended: bool) -> bytes:
    if not (found := _RECORD.fullmatch(text)):
        kind = "is cut short" if re.match(r"\d{1,10}\b", text) else "is not a job log line"
        raise BadValueError(f"{quoted(text)} {kind}")
    # A torn line can pass for an older layout, so each layout must show its own signs.
    if found["et"] is None:
        whole = ended and "." in found["stamp"] and not re.search(r"\set(\s|$)", found["name"])
    else:
        whole = (
            found["es"] is not None or trust_end or bool(re.fullmatch(r"\d+\.\d{6}", found["et"]))
        )
    if not whole:
        raise BadValueError(f"the line of {quoted(found['name'])} is cut short")
    for key, most in (("ct", limits.SECONDS), ("et", limits.SECONDS), ("fe", 1e40)):
        if found[key] is not None and not (
            (value := values.real(found[key])) is not None and 0 <= value <= most
        ):
            raise BadValueError(
                f"{key} of {quoted(found['name'])} is {quoted(found[key])}, not a possible value"
            )
    if values.moment(found["stamp"]) is None:
        raise BadValueError(f"{quoted(found['stamp'])} is not a possible time")
    stamp, ct, fe, et = (
        repr(float(found[key])) if found[key] else "" for key in ("stamp", "ct", "fe", "et")
    )
    name = re.sub(r"\s", SPACE.decode(), found["name"])
    status = values.exit_code(int(found["es"] or 0))
    return f"{stamp} ue 0 ct {ct} fe {fe} nm {name} et {et} es {status}\n".encode(errors="replace")
