"""`probe`: look at this machine, wait a while for its cards to be busy, and keep what was found."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...data import gpus
from ..derive import steps
from ..observations import Computer, Observation
from ..source import this_machine
from ..store import database
from ..store.batch import Batch
from .history import at_its_best
from .links import Link
from .probe import Probe, computer
from .samples import Sample

_POLL_S = 0.5
_WORDS_OF_CARD = {
    "driver": "driver {}",
    "memory_mb": "{:,.0f} MB",
    "power_limit_w": "power limit {:.0f} W",
}
_WORDS_OF_SENSORS = {
    "load": "{:.0f} % load",
    "clock_mhz": "{:.0f} MHz",
    "temperature_c": "{:.0f} C",
    "power_w": "{:.0f} W",
}


@dataclass(frozen=True)
class Survey:
    computer: Computer
    cards: list[Sample]
    trouble: str | None

    def to_dict(self) -> dict[str, Any]:
        facts = {name: getattr(self.computer, name) for name in ("host", "cpu", "cpu_cores", "os")}
        return facts | {"gpus": [_facts(card) for card in self.cards], "notes": self.notes()}

    def describe(self) -> list[tuple[str, list[str]]]:
        """The computer, then each card: a heading and the lines below it."""
        cores = self.computer.cpu_cores
        cpu = f"CPU: {self.computer.cpu or 'unknown'}{f', {cores} threads' if cores else ''}"
        return [
            (f"Computer {self.computer.host}", [cpu, f"System: {self.computer.os}"]),
            *map(_words, self.cards),
        ]

    def notes(self) -> list[str]:
        notes = []
        if self.trouble:
            notes.append(
                f"NVIDIA's driver did not answer ({self.trouble}). A restart often cures that."
            )
        if not self.cards:
            notes.append("No GPU was found.")
        if not (self.computer.os or "").startswith("Linux"):
            notes.append(
                "On this system only NVIDIA's cards can be probed. `crunchbench import` learns of others."
            )
        if any(map(_may_be_slowed, self.cards)):
            notes.append(
                "An idle card slows its link to save power, so 'at least' is a lower bound. Probe again while "
                "a GPU task runs, or add --seconds 60 to wait for one."
            )
        return notes


def survey(path: Path, host: str | None, seconds: float, progress: Callable[[str], None]) -> Survey:
    host, seen = host or this_machine(), defaultdict(list)
    deadline = time.monotonic() + seconds
    with Probe() as probe:
        while True:
            for sample in probe.samples():
                seen[sample.key].append(sample)
            cards = [at_its_best(samples) for samples in seen.values()]
            if time.monotonic() >= deadline or not any(map(_may_be_slowed, cards)):
                break
            progress("Waiting for the cards to be busy")
            time.sleep(_POLL_S)
        now = round(time.time(), 3)
        found = Survey(computer(host, now), cards, probe.trouble)
    listed = [card.card("probe", host, now, position) for position, card in enumerate(cards)]
    readings = [card.reading("probe", host, now, None) for card in cards if card.has_sensors]
    _store(path, [found.computer, *listed, *readings])
    return found


def _store(path: Path, observations: list[Observation]) -> None:
    with Batch() as batch:
        for observation in observations:
            batch.add(observation)
        with database.writing(path) as db, database.transaction(db):
            batch.insert(db)
            steps.everything(db)


def _settled(card: Sample) -> Link:
    """The parts of the link that are the slot's own, and not just a lower bound."""
    if card.under_load:
        return card.link
    gen, width, most = card.link.gen, card.link.width, card.best_link
    return Link(
        gen if gen and gen >= (most.gen or 7) else None,
        width if width and width >= (most.width or 16) else None,
    )


def _may_be_slowed(card: Sample) -> bool:
    return _settled(card) != card.link


def _facts(card: Sample) -> dict[str, Any]:
    listed, read, settled = card.card("", "", 0, 0), card.reading("", "", 0, None), _settled(card)
    return {
        "name": card.name and gpus.model_name(card.name),
        **{
            name: getattr(listed, name)
            for name in ("vendor", "pci_address", "driver", "memory_mb", "power_limit_w")
        },
        "pcie_gen": settled.gen,
        "pcie_width": settled.width,
        "pcie_gen_at_least": card.link.gen,
        "pcie_width_at_least": card.link.width,
        "pcie_gen_max": card.best_link.gen,
        "pcie_width_max": card.best_link.width,
        "under_load": card.under_load,
        **{name: getattr(read, name) for name in ("load", "clock_mhz", "temperature_c", "power_w")},
    }


def _words(card: Sample) -> tuple[str, list[str]]:
    """A heading for the card, and the lines below it."""
    facts = _facts(card)
    lines = {
        "PCIe link": _link_in_words(card),
        "Card": _those_known(facts, _WORDS_OF_CARD),
        "Now": _those_known(facts, _WORDS_OF_SENSORS),
    }
    maker = "Intel" if card.vendor == "intel" else (card.vendor or "").upper()
    name = facts["name"] or f"{maker} GPU of unknown model"
    heading = name + _those_known(facts, {"pci_address": " at {}"})
    return heading, [f"{label}: {words}" for label, words in lines.items() if words]


def _those_known(facts: dict[str, Any], wordings: dict[str, str]) -> str:
    known = [name for name in wordings if facts[name] is not None]
    return ", ".join(wordings[name].format(facts[name]) for name in known)


def _link_in_words(card: Sample) -> str:
    words = str(card.link)
    if _may_be_slowed(card):
        why = "load unknown" if card.load is None else "idle"
        words = f"at least {words} ({why})"
    if card.link and card.best_link and card.best_link != card.link:
        words += f"; the most possible is {card.best_link}"
    return words
