"""A setup: all that is known of how tasks ran. A factor is one part of it."""

import math
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from ...data.names import short_app_name

HELD = ("version", "gpu", "pcie", "concurrency", "driver")

# The version of tasks that ran before a known one came, where its own number is not on record.
EARLIER_VERSION = "the version before"

_NOUNS = {"gpu": "card", "pcie": "PCIe link", "version": "app version"}
NO_ORDER = (0.0,)
_EARLIER = {"old", "older", "before", "previous", "stock", "original", "baseline", "alt", "vorher"}
_LATER = {"new", "newer", "after", "neu", "nachher"}
_LANE_GB_S = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 8.0, 7: 16.0}


@dataclass(frozen=True)
class Setup:
    host: str
    project: str
    app: str
    resource: str | None = None
    version: str | None = None
    plan_class: str | None = None
    gpu: str | None = None
    driver: str | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    concurrency: int | None = None
    labels: tuple[tuple[str, str], ...] = ()

    def level(self, factor: str) -> Any:
        """This setup's value of a factor, or None if it is unknown."""
        if factor == "version":
            return (self.version, self.plan_class) if self.version else None
        if factor == "pcie":
            return (self.pcie_gen, self.pcie_width) if self.pcie_gen or self.pcie_width else None
        if factor in ("host", "gpu", "concurrency", "driver"):
            return getattr(self, factor)
        return dict(self.labels).get(factor)


def factors_of(setups: Iterable[Setup]) -> list[str]:
    return [*HELD, *sorted({key for setup in setups for key, _ in setup.labels} - {*HELD, "host"})]


def noun(factor: str) -> str:
    return _NOUNS.get(factor, factor)


def label(factor: str, level: Any) -> str:
    if level is None:
        return "unknown"
    if factor == "version":
        return f"{level[0]} ({level[1]})" if level[1] else str(level[0])
    if factor == "pcie":
        return " ".join(
            [
                "PCIe",
                *([str(level[0])] if level[0] else []),
                *([f"x{level[1]}"] if level[1] else []),
            ]
        )
    return f"{level} at a time" if factor == "concurrency" else str(level)


def natural_order(factor: str, level: Any) -> tuple[float, ...]:
    """Older versions, fewer tasks and faster links come first. Words such as old and new say their own order."""
    if factor == "version" and (number := re.search(r"\d{1,9}(\.\d{1,9})+|^\d{1,9}$", level[0])):
        return tuple(map(float, number[0].split(".")))
    if factor == "pcie":
        return (-_LANE_GB_S.get(level[0], 1) * (level[1] or 16),)
    if factor == "concurrency":
        return (level,)
    words = set(re.findall(r"[a-z]+", label(factor, level).lower()))
    return (-math.inf,) if words & _EARLIER else (math.inf,) if words & _LATER else NO_ORDER


def is_named(factor: str, level: Hashable, word: str) -> int:
    """How well a user's word fits a level: 2 exactly, 1 in part, 0 not at all."""

    def bare(text: str) -> str:
        return re.sub(r"[^\w.]|^v(?=\d)|pcie|gen|at a time", "", text.lower())

    shown, typed = bare(label(factor, level)), bare(word)
    return 2 if shown == typed else int(factor != "concurrency" and bool(typed) and typed in shown)


def sole(found: Iterable[Any], otherwise: Any = None) -> Any:
    """The one value that is known, if there is just one."""
    known = set(found) - {None}
    return known.pop() if len(known) == 1 else otherwise


def shared_facts(setups: list[Setup]) -> dict[str, Any]:
    """What these setups agree on, for a result's `setup`. A fact on which they differ is None."""
    facts = {
        name: sole({getattr(each, name) for each in setups})
        for name in vars(setups[0])
        if name != "labels"
    }
    if facts["version"] == EARLIER_VERSION:
        facts["version"] = None
    link = sole({each.level("pcie") for each in setups})
    labels = {
        key: sole({each.level(key) for each in setups}) for key in factors_of(setups)[len(HELD) :]
    }
    return facts | {
        "pcie": link and label("pcie", link),
        "labels": {k: v for k, v in labels.items() if v},
    }


def describe(facts: dict[str, Any], leave_out: Iterable[str] = ()) -> str:
    """A setup in one line: 'garage, BRP6, GTX 660, PCIe 3 x16, 3 at a time'."""
    parts = {
        "host": facts.get("host"),
        "app": facts.get("app") and short_app_name(facts["app"]),
        "version": facts.get("version")
        and label("version", (facts["version"], facts.get("plan_class"))),
        "gpu": facts.get("architecture")
        or facts.get("gpu")
        or ("CPU" if facts.get("resource") == "cpu" else None),
        "pcie": facts.get("pcie"),
        "concurrency": facts.get("concurrency") and label("concurrency", facts["concurrency"]),
        "driver": facts.get("driver") and f"driver {facts['driver']}",
        **{key: f"{key} {value}" for key, value in facts.get("labels", {}).items()},
    }
    return ", ".join(text for part, text in parts.items() if text and part not in leave_out)
