"""The result of `probe`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from ..analysis.render.document import Block, Facts, Paragraph
from ..collector.hardware.links import Link
from ..collector.hardware.survey import Gpu, Survey
from ..words import joined
from .manner import Result

_OF_THE_CARD = {
    "driver": "driver {}",
    "memory_mb": "{:,.0f} MB",
    "power_limit_w": "power limit {:.0f} W",
}
_OF_THE_SENSORS = {
    "load": "{:.0f} % load",
    "clock_mhz": "{:.0f} MHz",
    "temperature_c": "{:.0f} C",
    "power_w": "{:.0f} W",
}


@dataclass(frozen=True)
class ProbeReport(Result[Gpu]):
    host: str | None
    cpu: str | None
    cpu_cores: int | None
    os: str | None
    gpus: list[Gpu]
    notes: list[str]

    @classmethod
    def of(cls, survey: Survey) -> Self:
        found = survey.computer
        return cls(found.host, found.cpu, found.cpu_cores, found.os, survey.gpus, [*_notes(survey)])

    def _items(self) -> list[Gpu]:
        return self.gpus

    def document(self, forum: bool = False) -> Iterator[Block]:
        cpu = f"CPU: {self.cpu or 'unknown'}"
        if self.cpu_cores:
            cpu += f", {self.cpu_cores} threads"
        yield Facts(f"Computer {self.host}", [cpu, f"System: {self.os}"])
        yield from map(_described, self.gpus)
        yield from map(Paragraph, self.notes)


def _notes(survey: Survey) -> Iterator[str]:
    if survey.trouble:
        yield f"NVIDIA's driver did not answer ({survey.trouble}). A restart often cures that."
    if not survey.gpus:
        yield "No GPU was found."
    if not survey.sees_every_make:
        yield (
            "On this system only NVIDIA's cards can be probed. "
            "`crunchbench import` learns of others."
        )
    if any(gpu.link_may_be_slowed for gpu in survey.gpus):
        yield (
            "An idle card slows its link to save power, so 'at least' is a lower bound. "
            "Probe again while a GPU task runs, or add --seconds 60 to wait for one."
        )


def _described(gpu: Gpu) -> Facts:
    maker = "Intel" if gpu.vendor == "intel" else (gpu.vendor or "").upper()
    name = gpu.name or f"{maker} GPU of unknown model"
    lines = {
        "PCIe link": _link(gpu),
        "Card": _those_known(gpu, _OF_THE_CARD),
        "Now": _those_known(gpu, _OF_THE_SENSORS),
    }
    title = joined(name, gpu.pci_address, by=" at ")
    return Facts(title, [f"{label}: {words}" for label, words in lines.items() if words])


def _those_known(gpu: Gpu, wordings: dict[str, str]) -> str:
    facts = vars(gpu)
    known = [name for name in wordings if facts[name] is not None]
    return ", ".join(wordings[name].format(facts[name]) for name in known)


def _link(gpu: Gpu) -> str:
    now = Link(gpu.pcie_gen_at_least, gpu.pcie_width_at_least)
    best = Link(gpu.pcie_gen_max, gpu.pcie_width_max)
    words = str(now)
    if gpu.link_may_be_slowed:
        why = "load unknown" if gpu.load is None else "idle"
        words = f"at least {words} ({why})"
    if now and best and best != now:
        words += f"; the most possible is {best}"
    return words
