"""Which column of a table holds what, by its heading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import get_args

from ..data import table
from . import values
from .observations import Task

DATES = ("finished_at", "finished_by", "started_at")
TYPES = {field.name: (get_args(field.type) or [field.type])[0] for field in fields(Task)}
_NOT_COLUMNS = {"source", "seen_at", "site_host", "host_assumed", "stderr", "estimated_concurrency"}
# Columns of the view that only qualify others, or that are worked out afresh.
_QUALIFIERS = {"concurrency_source", "concurrency_per", "finish_exact"}
DERIVED = {
    "pci_address", "concurrency_others", "unlogged_share", "cards_assumed", "crunchbench_share",
    "time_source", "version_source", "gpu_source",
}  # fmt: skip
_UNITS: dict[str, float] = {
    **values.SECONDS_IN,
    "ms": 0.001,
    "msec": 0.001,
    "milliseconds": 0.001,
    "mn": 60,
    "heures": 3600,
}


@dataclass(frozen=True)
class Column:
    at: int
    heading: str
    unit: float = 1


def _plain(heading: str) -> str:
    return " ".join(re.sub(r"[\W_]+", " ", heading).split())


@cache
def _headings() -> dict[str, tuple[int, str]]:
    own = (
        *(TYPES.keys() - _NOT_COLUMNS),
        *_QUALIFIERS,
        *DERIVED,
        *(row["column"] for row in table("columns")),
    )
    known = {
        heading: (rank, row["column"])
        for row in table("columns")
        for rank, heading in enumerate(row["headings"].split("|"), 1)
    }
    return known | {_plain(name): (0, name) for name in own}


def columns_in(header: Sequence[str]) -> dict[str, Column]:
    """The columns that these headings name."""
    found, bare_units = [], []
    for at, heading in enumerate(header):
        text = heading[:80].lower()
        words = _plain(text).split()
        unit = next((_UNITS[word] for word in words[:0:-1] if word in _UNITS), 1)
        unit = 1 if ":" in text.rstrip(": ") else unit
        bare = _plain(re.sub(r"[(\[].*", "", text))
        without_unit = re.sub(rf"( in)? ({'|'.join(_UNITS)}|utc|h+ mm ss)$", "", bare)
        if (
            known := _headings().get(" ".join(words))
            or _headings().get(bare)
            or _headings().get(without_unit)
        ):
            # "CPU %" is a load, and "GPU (°C)" a temperature.
            if not (known[1] in ("cpu_s", "gpu") and re.search("[%°]", text)):
                found.append((known, Column(at, heading, unit)))
        elif (
            len(bare) > 3
            and bare in values.SECONDS_IN
            and values.SECONDS_IN[bare] <= 3600
            and bare[-1] in "sn"
        ):
            bare_units.append(Column(at, heading, values.SECONDS_IN[bare]))
    columns: dict[str, Column] = {}
    for (_, name), column in sorted(found, key=lambda each: each[0][0]):
        columns.setdefault(name, column)
    if "time" in columns and "elapsed_s" not in columns:
        columns["elapsed_s"] = columns.pop("time")
    if len(bare_units) == 1:  # with several, each holds only a part of the time
        columns.setdefault("elapsed_s", bare_units[0])
    return columns


def is_header(columns: dict[str, Column]) -> bool:
    return len(columns) >= 2 and (
        "elapsed_s" in columns or ("name" in columns and len(columns) >= 3)
    )


def is_numeric(name: str) -> bool:
    return TYPES.get(name) is float and name not in DATES
