"""Parse numbers, durations, versions and PCIe links, as programs and people write them."""

import math
import re
from collections.abc import Iterable

from ..advice import Action, advise
from ..data.gpus import vendor_of
from ..errors import BadValueError
from . import limits
from .text import quoted

MISSING = frozenset(
    {"", "-", "--", "---", "?", "n/a", "na", "#n/a", "null", "none", "unknown", "nan"}
)

_GROUPING = re.compile(r"(?<=\d)[ '’\u00a0\u202f\u2009](?=\d{3})")
_TO_ONES = str.maketrans("23456789", "11111111")
_THOUSANDS_MARK = {".": ",", ",": "."}  # by the decimal mark
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, thousands in _THOUSANDS_MARK.items()
}
_CLOCK_DURATION = re.compile(
    r"(?:(\d+) ?(?:d|days?|[-.]),? ?)?(\d+):([0-5]?\d):([0-5]?\d(?:[.,]\d+)?)"
)
_ROUGHLY = re.compile(
    r"(?i)^(?:[~≈]|ca\.?|c\.|circa|about|around|approx(?:\.|imately)?|etwa) ?(?=\d)"
)
_AMOUNT_AND_UNIT = re.compile(r"(\d[\d.,]*)\s*([a-z]+)\.?,?\s*")
_UNITS = {
    86_400: "d day days tag tage",
    3_600: "h hr hrs hour hours std stunde stunden",
    60: "m min mins minute minutes minuten",
    1: "s sec secs second seconds sek sekunden",
}
SECONDS_IN = {word: size for size, words in _UNITS.items() for word in words.split()}


class AmbiguousNumberError(BadValueError):
    """1,234 in a file that does not show its decimal mark."""


def real(text: str | float | None) -> float | None:
    """Parse a finite number that a program wrote, or return None."""
    if text is None:
        return None
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def whole(text: str | float | None) -> int | None:
    """As `real`, without the fraction. 32 bits fit, signed or not; far more is no count or code."""
    value = real(text)
    return int(value) if value is not None and abs(value) < 2**33 else None


def leading_number(text: str | None) -> float | None:
    """98.55 from '98.55 W'; None from 'N/A'."""
    found = re.match(r"\s*\(?(-?\d{1,20}(?:\.\d+)?)", text or "")
    return float(found[1]) if found else None


def seconds(text: str | None) -> float | None:
    """As `real`, if a task could last that long."""
    value = real(text)
    return value if value is not None and 0 <= value <= limits.SECONDS else None


def moment(text: str | None) -> float | None:
    """Parse a Unix time, or return None. BOINC writes 0 for never."""
    value = real(text)
    return value if value is not None and limits.EARLIEST <= value < limits.LATEST else None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these numbers show, or None if they don't show it or disagree."""
    shown = set()
    # Digits other than 0 are all alike here, so few different texts are left to test.
    for form in {cell.strip()[:40].translate(_TO_ONES) for cell in cells}:
        text = _GROUPING.sub("", form)
        fits = [mark for mark, written in _WRITTEN_WITH.items() if written.fullmatch(text)]
        if len(fits) == 1:
            shown.add(fits[0])
    return shown.pop() if len(shown) == 1 else None


def number(cell: str, mark: str | None = ".") -> float:
    """Parse a number from a person or a page. If `mark` is None, it must be unambiguous."""
    text = _GROUPING.sub("", cell.strip()).replace("−", "-")
    if mark is None and _EITHER_WAY.fullmatch(text):
        raise AmbiguousNumberError(
            f"{quoted(cell)} could be a decimal or thousands: " + advise(Action.DECIMAL_MARK)
        )
    for each in mark or ".,":
        if len(text) < 40 and _WRITTEN_WITH[each].fullmatch(text):
            value = real(text.replace(_THOUSANDS_MARK[each], "").replace(",", "."))
            if value is not None:
                return value
    raise BadValueError(f"{quoted(cell)} is not a number")


def duration(cell: str, mark: str | None = ".", unit: float = 1) -> float:
    """Seconds from 4:05:00, 1d 02:03:04 or '4 hours 5 min'. A bare number counts in `unit`."""
    cell = _ROUGHLY.sub("", cell.strip())
    text = cell.lower()[:80]
    if found := _CLOCK_DURATION.fullmatch(text):
        days, hours, minutes, rest = (float(part.replace(",", ".")) for part in found.groups("0"))
        total = ((days * 24 + hours) * 60 + minutes) * 60 + rest
    elif re.fullmatch(r"\d+:\d\d(?:[.,]\d+)?", text):
        raise BadValueError(
            f"{quoted(cell)} could be hours:minutes or minutes:seconds: write it as h:mm:ss"
        )
    elif parts := _in_words(text):
        total = sum(number(amount, mark) * SECONDS_IN[word] for amount, word in parts)
    elif re.search(r"[a-df-z:]", text):  # an e may be an exponent
        raise BadValueError(f"{quoted(cell)} is not a duration: write seconds, or h:mm:ss")
    else:
        total = number(cell, mark) * unit
    return possible_duration(total, cell)


def possible_duration(total: float, cell: str) -> float:
    """These seconds, if a task could last that long."""
    if not 0 <= total <= limits.SECONDS:
        raise BadValueError(f"{quoted(cell)} is not a possible duration")
    return total


def _in_words(text: str) -> list[tuple[str, str]]:
    """Amounts and their units, if the text holds nothing else."""
    if _AMOUNT_AND_UNIT.sub("", text):
        return []
    parts = _AMOUNT_AND_UNIT.findall(text)
    return parts if all(word in SECONDS_IN for _, word in parts) else []


def version_from_number(text: str | None) -> str | None:
    """BOINC's 152 is version 1.52."""
    value = whole(text)
    return f"{value // 100}.{value % 100:02}" if value and value > 0 else None


def version(cell: str) -> tuple[str, str | None]:
    """Version and plan class from 1.52, 152 or 'v1.52 (cuda55)'. Any other name is kept."""
    found = re.fullmatch(
        r"v?\.? ?(\d{1,5})(?:[.,](\d{1,2}))?(?: *\(([^()]+)\)| +([a-z]\S*))?", cell.strip(), re.I
    )
    if not found:
        return cell.strip(), None
    major, minor, plan_class = int(found[1]), found[2], found[3] or found[4]
    if minor is None and major >= 100:
        return f"{major // 100}.{major % 100:02}", plan_class
    # A spreadsheet shows 1.50 as 1.5.
    return f"{major}.{(minor or '').ljust(2, '0')}", plan_class


def link(cell: str) -> tuple[int | None, int]:
    """PCIe generation and width from 3x16, 'PCIe 2.0 x4' or x8."""
    found = re.fullmatch(
        r"(?:pci-?e)? ?(?:gen ?)?(?:([1-7])(?:[.,][01])?)? ?[x×] ?(1|2|4|8|16)",
        cell.strip().lower(),
    )
    if not found:
        raise BadValueError(
            f"{quoted(cell)} is not a PCIe link: write generation and width, such as 3x16"
        )
    return whole(found[1]), int(found[2])


def pci_address(text: str | None) -> str | None:
    """The one spelling, 0000:0c:00.0, of a hexadecimal PCI address."""
    found = re.search(
        r"(?i)\b(?:([0-9a-f]{4,8}):)?([0-9a-f]{2}):([0-9a-f]{2})(?:\.([0-7]))?\b", text or ""
    )
    if not found:
        return None
    return f"{int(found[1] or '0', 16):04x}:{found[2]}:{found[3]}.{found[4] or 0}".lower()


def resource_of(plan_class: str | None) -> str | None:
    """cpu or the kind of GPU, if the plan class shows it."""
    text = (plan_class or "").lower()
    if re.search(r"(?<![a-z])(?:ati|amd)(?![a-z]|64)", text):
        return "amd"
    if re.search(r"cuda|nvidia|intel_?gpu|opencl[-_]intel(?![-_]cpu)|apple", text):
        return vendor_of(text)
    if re.search(r"cpu|sse|avx|neon|vbox|\bfma|(?<![a-z])mt(?![a-z])", text):
        return "cpu"
    return "gpu" if re.search(r"gpu|opencl", text) else None


def exit_code(value: int) -> int:
    """Return an exit code as signed, as BOINC's sites do. Windows prints them both ways."""
    return (value + 2**31) % 2**32 - 2**31
