"""Wording of a note's facts, for people who did not type them as KEY=VALUE."""

from collections.abc import Mapping

from ..data.factors import FACTORS, label
from ..util.words import joined

_FREE_TEXT = "change"
_WATTS = {
    "watts": "Watts that the card draws",
    "wall_watts": "Watts that the whole computer draws",
    "idle_watts": "Watts that the whole computer draws while idle",
}
# What a form offers to note: each key, and its title.
NOTE_KEYS = {
    _FREE_TEXT: "Something else",
    **{str(row.name): row.title for row in FACTORS.values() if row.example},
    **_WATTS,
}


def note_in_words(facts: Mapping[str, str]) -> str:
    """Such as "PCIe 3 x16", "Driver: 560.81" or "new fan"."""
    left = dict(facts)
    parts = [left.pop(_FREE_TEXT, None)]
    if any(link := (left.pop("pcie_gen", None), left.pop("pcie_width", None))):
        parts.append(label("pcie", link))
    if "version" in left:
        left["version"] = label("version", (left["version"], left.pop("plan_class", None)))
    for key, value in left.items():
        parts.append(f"{NOTE_KEYS.get(key) or key.replace('_', ' ').capitalize()}: {value}")
    return joined(*parts, by="; ")
