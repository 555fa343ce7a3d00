"""Wording of the report of `probe`."""

from collections.abc import Iterator

from ..advice import Action, advise
from ..analysis.render.document import Block, Facts, Paragraph
from ..collector.hardware.links import PcieLink
from ..collector.hardware.survey import Gpu, Survey
from ..results.probe import ProbeReport
from ..util.words import joined
from .view import View, frame_of

_CARD_FACTS = {
    "driver": "driver {}",
    "memory_mb": "{:,.0f} MB",
    "power_limit_w": "power limit {:.0f} W",
}
_SENSOR_FACTS = {
    "load": "{:.0f} % load",
    "clock_mhz": "{:.0f} MHz",
    "temperature_c": "{:.0f} C",
    "power_w": "{:.0f} W",
}


def _document(report: ProbeReport) -> Iterator[Block]:
    cpu = f"CPU: {report.cpu or 'unknown'}"
    if report.cpu_cores:
        cpu += f", {report.cpu_cores} threads"
    yield Facts(f"Computer {report.host}", [cpu, f"System: {report.os}"])
    yield from map(_card, report.gpus)
    yield from map(Paragraph, report.notes)


def notes(survey: Survey) -> Iterator[str]:
    """Say what the probe could not see, and what to do about it."""
    if survey.trouble:
        yield f"NVIDIA's driver did not answer ({survey.trouble}). A restart often cures that."
    if not survey.gpus:
        yield "No GPU was found."
    if not survey.sees_every_make:
        yield (
            "On this system only NVIDIA's cards can be probed. " + advise(Action.IMPORT_CARDS) + "."
        )
    if any(gpu.link_may_be_slowed for gpu in survey.gpus):
        yield (
            "An idle card slows its link to save power, so 'at least' is a lower bound. Probe "
            "again while a GPU task runs" + advise(Action.PROBE_AND_WAIT) + "."
        )


def _card(gpu: Gpu) -> Facts:
    maker = "Intel" if gpu.vendor == "intel" else (gpu.vendor or "").upper()
    name = gpu.name or f"{maker} GPU of unknown model"
    lines = {
        "PCIe link": _link(gpu),
        "Card": _known_facts(gpu, _CARD_FACTS),
        "Now": _known_facts(gpu, _SENSOR_FACTS),
    }
    title = joined(name, gpu.pci_address, by=" at ")
    return Facts(title, [f"{label}: {words}" for label, words in lines.items() if words])


def _known_facts(gpu: Gpu, wordings: dict[str, str]) -> str:
    facts = vars(gpu)
    known = [name for name in wordings if facts[name] is not None]
    return ", ".join(wordings[name].format(facts[name]) for name in known)


def _link(gpu: Gpu) -> str:
    now = PcieLink(gpu.pcie_gen_at_least, gpu.pcie_width_at_least)
    best = PcieLink(gpu.pcie_gen_max, gpu.pcie_width_max)
    words = str(now)
    if gpu.link_may_be_slowed:
        why = "load unknown" if gpu.load is None else "idle"
        words = f"at least {words} ({why})"
    if now and best and best != now:
        words += f"; the most possible is {best}"
    return words


VIEWS = {ProbeReport: View[ProbeReport](_document, lambda report: frame_of(Gpu, report))}
