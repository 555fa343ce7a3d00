"""The table of factors: the parts of a setup that can be compared, such as version or driver.

A level is one value of a factor, such as version 1.52. The key of a user's note is a factor too.
It has no row, and `spec` gives it the defaults.
"""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Any

from ..advice import Action, advise
from ..util.words import joined
from .names import UNKNOWN
from .systems import family_of

Level = Any  # a string or a number; a tuple for a factor with several columns
SortKey = tuple[float, ...]

NO_ORDER = (0.0,)

# Note keys that say what a card drew. That is a result of a change, so they are not factors.
MEASUREMENTS = ("watts", "wall_watts", "idle_watts")

_WATTS = re.compile(r"(\d{1,4}(?:\.\d+)?) ?[wW]")
_LANE_GB_S = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 8.0, 7: 16.0}
_EARLIER = {"old", "older", "before", "previous", "stock", "original", "baseline", "alt", "vorher"}
_LATER = {"new", "newer", "after", "neu", "nachher"}


class Factor(StrEnum):
    """The factors that code refers to by name. A new row in `FACTORS` needs no member here."""

    VERSION = "version"
    GPU = "gpu"
    PCIE = "pcie"
    CONCURRENCY = "concurrency"
    DRIVER = "driver"
    POWER = "power"
    OS = "os"
    HOST = "host"
    PERIOD = "period"  # before and after a date, whatever changed

    __repr__ = str.__repr__  # results show the plain string


class Held(Enum):
    """When a factor is held equal within a host while another is compared.

    Few histories have a power limit or a second system, and only those are told of them.
    """

    ALWAYS = auto()
    IF_KNOWN = auto()
    IF_VARIED = auto()
    NEVER = auto()


@dataclass(frozen=True)
class FactorSpec:
    """One row of the table of factors."""

    name: str  # for --by, and the key of a note
    noun: str  # in a sentence
    title: str  # in a heading or a menu
    columns: tuple[str, ...] = ()  # of the tasks view; also the fields of `Setup`
    level: Callable[..., Level] = lambda value: value  # from the columns' values, or from a note
    label: Callable[[Level], str] = str  # what a user sees and types
    order: Callable[[Level], SortKey | None] = lambda _: None  # the baseline comes first
    confounder: str | None = None  # its name in `confounded_with`, if that is not `name`
    phrase: str | None = None  # a level in a headline, if that is not "with NAME {}"
    held: Held = Held.IF_KNOWN
    pool: Callable[[Level], str] | None = None  # a level's group for --pool, if it can be pooled
    across_hosts: bool = False  # its levels are compared between hosts, not within one
    gpu_only: bool = False  # CPU tasks have no level
    per_card: bool = False  # one host's cards can run at different levels at the same time
    supplied_by: str | None = None  # how a user gets it recorded
    example: str | None = None  # a value for a note


def watts_in(level: str | None) -> float | None:
    """The watts in a level such as "220W", or None for any other text."""
    found = _WATTS.fullmatch(level or "")
    return float(found[1]) if found else None


def as_watts(limit: float) -> str:
    """The level for this many watts, such as "220W"."""
    return f"{limit:g}W"


def _watts_level(value: str | float | None) -> str | None:
    """A note may call a limit anything, such as "eco"."""
    if isinstance(value, str):
        watts = watts_in(value)
        return as_watts(watts) if watts else value
    return as_watts(value) if value else None


def _version_label(level: tuple[str, str | None]) -> str:
    number, plan_class = level
    return f"{number} ({plan_class})" if plan_class else str(number)


def _version_order(level: tuple[str, str | None]) -> SortKey | None:
    number = re.search(r"\d{1,9}(\.\d{1,9})+|^\d{1,9}$", level[0])
    return tuple(map(float, number[0].split("."))) if number else None


def _link_label(level: tuple[int | None, int | None]) -> str:
    generation, width = level
    return joined("PCIe", f"{generation or ''}", f"x{width}" if width else "")


def _link_order(level: tuple[int | None, int | None]) -> SortKey:
    generation, width = level
    return (-_LANE_GB_S.get(generation or 0, 1) * (width or 16),)


_ROWS = (
    FactorSpec(
        Factor.HOST,
        noun="host",
        title="Computer",
        columns=("host",),
        phrase="on {}",
        held=Held.NEVER,
        across_hosts=True,
    ),
    FactorSpec(
        Factor.VERSION,
        noun="app version",
        title="App version",
        columns=("version", "plan_class"),
        level=lambda number, plan_class: (number, plan_class) if number else None,
        label=_version_label,
        order=_version_order,
        confounder="app version",
        phrase="{}",
        held=Held.ALWAYS,
        supplied_by="Import the whole BOINC data directory or the project's task list pages, leave "
        + advise(Action.LEAVE_RUNNING),
        example="1.52",
    ),
    FactorSpec(
        Factor.GPU,
        noun="card",
        title="Card",
        columns=("gpu",),
        confounder="card",
        phrase="on the {}",
        held=Held.ALWAYS,
        pool=str,
        across_hosts=True,
        gpu_only=True,
        per_card=True,
        supplied_by="Leave " + advise(Action.LEAVE_RUNNING),
        example='"GTX 1080"',
    ),
    FactorSpec(
        Factor.PCIE,
        noun="PCIe link",
        title="PCIe slot",
        columns=("pcie_gen", "pcie_width"),
        level=lambda generation, width: (generation, width) if generation or width else None,
        label=_link_label,
        order=_link_order,
        confounder="PCIe link",
        phrase="on {}",
        held=Held.ALWAYS,
        gpu_only=True,
        per_card=True,
        supplied_by="Run " + advise(Action.PROBE) + " while the card is busy",
        example="3x16",
    ),
    FactorSpec(
        Factor.CONCURRENCY,
        noun="concurrency",
        title="Tasks at a time",
        columns=("concurrency",),
        label="{} at a time".format,
        order=lambda count: (count,),
        phrase="at {}",
        held=Held.ALWAYS,
        supplied_by="Import the job log",
        example="2",
    ),
    FactorSpec(
        Factor.DRIVER,
        noun="driver",
        title="Driver",
        columns=("driver",),
        held=Held.ALWAYS,
        pool=str,
        gpu_only=True,
        supplied_by="Import the event log, run " + advise(Action.PROBE),
        example="560.81",
    ),
    FactorSpec(
        Factor.POWER,
        noun="power limit",
        title="Power limit",
        columns=("power_limit_w",),
        level=_watts_level,
        gpu_only=True,
        per_card=True,
        supplied_by="Leave "
        + advise(Action.LEAVE_RUNNING)
        + ", run "
        + advise(Action.PROBE)
        + " after each change",
        example="220W",
    ),
    FactorSpec(
        Factor.OS,
        noun="operating system",
        title="System",
        columns=("os",),
        held=Held.IF_VARIED,
        pool=family_of,
        supplied_by="Import the BOINC data directory",
        example="Linux",
    ),
    FactorSpec(
        Factor.PERIOD, noun="period", title="Before and after a date", phrase="{}", held=Held.NEVER
    ),
)

FACTORS = {row.name: row for row in _ROWS}

COLUMNS = tuple(column for row in _ROWS for column in row.columns)
HELD = tuple(row.name for row in _ROWS if row.held is Held.ALWAYS)
# A note of one of these is kept in `labels`, and overrides the factor's column.
OPTIONAL = tuple(row.name for row in _ROWS if row.held in (Held.IF_KNOWN, Held.IF_VARIED))
OF_MACHINES = tuple(row.name for row in _ROWS if row.across_hosts)


def spec(factor: str) -> FactorSpec:
    """A factor's row, or the defaults for the key of a note."""
    return FACTORS.get(factor) or FactorSpec(factor, noun=factor, title=factor)


def noun(factor: str) -> str:
    """What a sentence calls the factor."""
    return spec(factor).noun


def confounder_name(factor: str) -> str:
    """What `confounded_with` calls the factor."""
    return spec(factor).confounder or str(factor)


def label(factor: str, level: Level) -> str:
    """A level's name, which is also what a user types to choose it."""
    return UNKNOWN if level is None else spec(factor).label(level)


def natural_order(factor: str, level: Level) -> SortKey:
    """A sort key that puts older versions, fewer tasks and faster links first."""
    if order := spec(factor).order(level):
        return order
    # A user's words, such as old and new, may imply an order.
    words = set(re.findall(r"[a-z]+", label(factor, level).lower()))
    if words & _EARLIER:
        return (-math.inf,)
    return (math.inf,) if words & _LATER else NO_ORDER


def is_named(factor: str, level: Hashable, word: str) -> int:
    """How well a user's word matches a level: 2 exactly, 1 in part, 0 not at all."""
    shown, typed = _bare(label(factor, level)), _bare(word)
    if shown == typed:
        return 2
    # Part of a number is another number.
    if factor == Factor.POWER and watts_in(str(level)):
        return 2 * (shown == f"{typed}w")
    return int(not isinstance(level, int | float) and bool(typed) and typed in shown)


def _bare(text: str) -> str:
    return re.sub(r"[^\w.]|^v(?=\d)|pcie|gen|at a time", "", text.lower())
