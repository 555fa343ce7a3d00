"""A client's description of its computer and cards."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...data.gpus import vendor_of
from .. import limits, values
from ..boinc_xml import Element
from ..observations import Card, Computer

NATIVE = {
    "coproc_cuda": "nvidia",
    "coproc_ati": "amd",
    "coproc_intel_gpu": "intel",
    "coproc_apple_gpu": "apple",
}

_DESCRIPTION = re.compile(
    r"(?P<name>.{1,200}?) \((?:driver|CAL) version (?P<driver>.{0,80}?), (?P<rest>(?:device|CUDA|"
    r"\d).*)"
)


def computer(host_info: Element, like: Computer) -> Computer:
    system = " ".join(filter(None, (host_info.get("os_name"), host_info.get("os_version"))))
    cores = values.whole(host_info.get("p_ncpus"))
    return replace(like, cpu=cpu_name(host_info.get("p_model")), cpu_cores=cores, os=system or None)


def cpu_name(model: str | None) -> str | None:
    return " ".join((model or "").partition("[")[0].split()) or None


def card_of(element: Element, like: Card) -> Card:
    """One card from a coproc element, native or OpenCL."""
    opencl = element.first("coproc_opencl") if element.tag in NATIVE else element
    name = element.get("name")
    if element.tag == "coproc_ati":  # the native name is only of a family of chips
        name = opencl.get("name") or name
    driver = opencl.get("opencl_driver_version")
    if number := values.whole(element.get("drvVersion")):
        driver = values.version_from_number(str(number))
    memory = values.real(element.get("totalGlobalMem") or opencl.get("global_mem_size"))
    return replace(
        like,
        name=name,
        driver=driver,
        pci_address=_address(element.first("pci_info")),
        memory_mb=memory and round(memory / limits.MB),
    )


def _address(pci_info: Element) -> str | None:
    """The client writes zeros where it does not know."""
    domain, bus, device = (
        values.whole(pci_info.get(tag)) or 0 for tag in ("domain_id", "bus_id", "device_id")
    )
    return f"{domain:04x}:{bus:02x}:{device:02x}.0" if bus else None


def counted(best: Card, count: int) -> list[Card]:
    """BOINC names a vendor's best card and counts the rest, which may be other models."""
    if count == 1:
        return [replace(best, in_use=True)]
    others = replace(best, name=None, memory_mb=None, pci_address=None, in_use=True)
    cards = [replace(others, position=at) for at in range(min(count, limits.CARDS_PER_HOST))]
    return [replace(best, pci_address=None, in_use=True), *cards[1:]] if cards else []


def summarised_cards(coprocs: Element, like: Card) -> Iterator[Card]:
    for element in coprocs.all(*NATIVE):
        best = card_of(element, replace(like, vendor=NATIVE[element.tag]))
        yield from counted(best, values.whole(element.get("count")) or 0)


def described_card(description: str, like: Card) -> Card:
    """From the client's 'NAME (driver version ...)' wording."""
    found = _DESCRIPTION.match(description)
    if not found:
        return replace(like, name=description.strip() or None)
    driver = None if found["driver"] in ("", "unknown") else found["driver"]
    return replace(like, name=found["name"], driver=driver, memory_mb=_memory_mb(found["rest"]))


def _memory_mb(text: str) -> int | None:
    size = re.search(r"([\d.]{1,12}) ?([MG])B", text)
    if not size or not (amount := values.real(size[1])):
        return None
    return round(amount * {"M": 1, "G": 1024}[size[2]])


def resources(text: str | None) -> tuple[str, float | None, int | None, float]:
    """Resource, GPU share, device and CPU cores from '0.2 CPUs + 1 NVIDIA GPU (device 0)'."""
    text = (text or "")[:200].replace(",", ".")
    cores = values.leading_number(text) if re.match(r"[\d.]+ ?C", text) else None
    found = re.search(
        r"(?:^|\+ ?)([\d.]+) ?(?!CPU|C\b)([A-Za-z][\w/ -]*)(?:\((?:device |d)(\d+)\))?", text
    )
    if not found:
        return "cpu", None, None, cores or 1
    vendor = "nvidia" if found[2].strip() == "NV" else vendor_of(found[2].replace("/", " "))
    return vendor or "gpu", values.real(found[1]), values.whole(found[3]), cores or 0
