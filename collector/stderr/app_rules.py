"""Apply an app's section of data/stderr_apps.toml to its log."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

from ... import data
from ...data import gpus
from .. import values
from .prefilter import Prefilter, matches

Rules = dict[str, Any]

MOVED = "moved between cards"

_CPU = re.compile(r"\bCPU\b|Xeon|Core\(TM\)|EPYC|Ryzen|Emulation")
# As in AppleM1Pro and Intel(R)UHDGraphics630.
_BETWEEN_WORDS = re.compile(r"(?<=[a-z)])(?=[A-Z\d])|(?<=[A-Z\d])(?=[A-Z][a-z])")
_NUMBERS = {
    "bundle": values.whole,
    "pcie_gen": values.whole,
    "pcie_width": values.whole,
    "work_size": values.real,
}

# The cache in `re` is bounded, and is shared with every other pattern in the program.
compiled = cache(re.compile)


def app_of(text: str) -> str | None:
    """The key of the first section that recognises the log."""
    return next((key for key, app in _candidates(text) if _fits(app, text)), None)


def sections_for(text: str) -> list[Rules]:
    """The rules of the first app that fits, and of the first wrapper, in the file's order."""
    first: dict[bool, Rules] = {}
    for _, app in _candidates(text):
        wraps = app.get("wraps", False)
        if wraps not in first and _fits(app, text):
            first[wraps] = app
    return list(first.values())


def _candidates(text: str) -> list[tuple[str, Rules]]:
    patterns = _prefilter().candidates(text)
    return [each for each in data.rules("stderr_apps").items() if each[1]["recognise"] in patterns]


def _fits(app: Rules, text: str) -> bool:
    return compiled(app["recognise"]).search(text) is not None


@cache
def _prefilter() -> Prefilter:
    return Prefilter(app["recognise"] for app in data.rules("stderr_apps").values())


def apply_rules(text: str, app: Rules) -> dict[str, Any]:
    """The values that the app's rules find, by name. A later match replaces an earlier one."""
    stated: dict[str, Any] = {}
    devices = set()
    card_ids: dict[tuple[str, int], set[object]] = defaultdict(set)
    for rule_number, constants, groups in _matches(text, app):
        stated |= constants | groups
        if "gpu" in groups:
            card_ids["gpu", 0].add(gpus.model_name(groups["gpu"]))
        # Identical cards differ only in these. Two rules may number one card differently.
        for name in groups.keys() & {"gpu_index", "pci_address", "board"}:
            card_ids[name, rule_number].add(groups[name])
        if "device" in groups:
            devices.add(groups["device"])
    _resolve_card(stated, devices)
    if "driver_number" in stated:
        stated["driver"] = values.version_from_number(stated.pop("driver_number"))
    _resolve_resource(stated)
    if "gpu" in stated and gpus.names_only_a_maker(stated["gpu"]):
        del stated["gpu"]
    if any(len(found) > 1 for found in card_ids.values()):
        if app.get("generic"):  # it may only be listing the cards
            return {}
        stated["left_out"] = MOVED
    for name in stated.keys() & _NUMBERS:
        stated[name] = _NUMBERS[name](stated[name])
    return stated


def _matches(text: str, app: Rules) -> Iterator[tuple[int, dict[str, Any], dict[str, Any]]]:
    """For each match: its rule's number, the values that the rule gives, and those captured."""
    for number, rule in enumerate(app.get("facts", ())):
        constants: dict[str, Any] = {"pattern": rule} if isinstance(rule, str) else dict(rule)
        pattern = compiled(constants.pop("pattern"))
        first_device = constants.pop("first_device", app.get("first_device", 0))
        for match in matches(pattern, text):
            groups: dict[str, Any] = {
                name: value.strip() for name, value in match.groupdict().items() if value
            }
            if "gpu_index" in groups:  # BOINC counts devices from 0, and some apps from 1
                groups["gpu_index"] = max(0, int(groups["gpu_index"]) - first_device)
            yield number, constants, groups


def _resolve_card(stated: dict[str, Any], devices: set[str]) -> None:
    """A `device` may be a card or a CPU. A `board` is the best name for the card."""
    if device := stated.get("device"):
        if not _CPU.search(device):
            stated["gpu"] = device
        elif all(map(_CPU.search, devices)):  # a GPU named before it may have been used too
            stated["resource"] = "cpu"
    if unspaced := stated.pop("unspaced_gpu", None):
        stated["gpu"] = _BETWEEN_WORDS.sub(" ", unspaced)
    if "board" in stated:
        stated["gpu"] = stated["board"]


def _resolve_resource(stated: dict[str, Any]) -> None:
    if stated.get("resource") == "cpu":
        stated.pop("gpu_index", None)
    elif "gpu" in stated or "vendor" in stated:
        description = f"{stated.get('vendor', '')} {stated.get('gpu', '')}"
        stated.setdefault("resource", gpus.vendor_of(description) or "gpu")
