"""Find the cards on which the client would run an app version."""

from dataclasses import dataclass
from pathlib import Path

from ...data.gpus import model_name, vendor_of
from ...data.names import project_key
from ...errors import CrunchbenchError, UnreadableError
from .. import values
from ..boinc_xml import Element
from ..client import coprocs
from ..client.runnable import LocalState, Version
from ..observations import Card, SourceName
from ..readers import coproc_info
from ..source import Source

# For each of BOINC's own types, the options of cc_config.xml that make it ignore a card.
_IGNORING = {
    "NVIDIA": ("ignore_nvidia_dev", "ignore_cuda_dev"),
    "ATI": ("ignore_ati_dev",),
    "intel_gpu": ("ignore_intel_dev",),
    "apple_gpu": ("ignore_apple_dev",),
}
_OLD_NAMES = {"CUDA": "NVIDIA"}


@dataclass(frozen=True)
class Device:
    """A card, as the client describes it to an app."""

    gpu_type: str
    number: int
    opencl_index: int
    model: str | None = None
    pci_address: str | None = None

    def is_called(self, typed: str) -> bool:
        """Whether the text is its number or its model."""
        return typed == str(self.number) or model_name(typed) == self.model

    def __str__(self) -> str:
        return f"{self.model or self.gpu_type} (device {self.number})"


def settings_in(file: Path) -> Element:
    """Parse one of BOINC's optional XML files. A missing one is empty."""
    try:
        return Source(file).xml
    except FileNotFoundError:
        return Element("")
    except (OSError, UnreadableError) as error:
        cause = getattr(error, "strerror", None) or error
        raise CrunchbenchError(f"Can't read {file}: {cause}.") from None


def devices_for(version: Version, state: LocalState) -> list[Device]:
    """The cards that the client uses, less those that cc_config.xml excludes for this app."""
    kind = _OLD_NAMES.get(version.gpu_type or "", version.gpu_type or "")
    options = settings_in(state.folder / "cc_config.xml").first("cc_config").first("options")
    unwanted = {values.whole(each.raw) for each in options.all(*_IGNORING.get(kind, ()))}
    devices = [
        each
        for each in _declared(kind, options) or _detected(kind, state)
        if each.number not in unwanted
    ]
    # Without <use_all_gpus> the client leaves out the cards that are weaker than its best.
    in_use = _summarised(kind, state)
    if 0 < len(in_use) < len(devices):
        best = model_name(in_use[0].name or "")
        devices = [each for each in devices if each.model == best] or devices
    exclusions = [each for each in options.all("exclude_gpu") if _applies(each, kind, version)]
    return [each for each in devices if not any(_excludes(rule, each) for rule in exclusions)]


def _applies(exclusion: Element, kind: str, version: Version) -> bool:
    return (
        project_key(exclusion.get("url") or "") == project_key(version.project)
        and exclusion.get("type") in (None, kind)
        and exclusion.get("app") in (None, version.app)
    )


def _excludes(exclusion: Element, device: Device) -> bool:
    number = values.whole(exclusion.get("device_num"))
    return number is None or number < 0 or number == device.number


def _declared(kind: str, options: Element) -> list[Device]:
    """The cards that the user lists in cc_config.xml."""
    own = [each for each in options.all("coproc") if each.get("type") == kind]
    numbers = [
        values.whole(word) for each in own for word in (each.get("device_nums") or "").split()
    ]
    return [Device(kind, number, number) for number in numbers if number is not None]


def _summarised(kind: str, state: LocalState) -> list[Card]:
    listed = state.root.first("host_info").first("coprocs")
    cards = coprocs.summarised_cards(listed, Card(source=SourceName.CLIENT_STATE))
    return [each for each in cards if each.vendor == vendor_of(kind)]


def _detected(kind: str, state: LocalState) -> list[Device]:
    file = state.folder / "coproc_info.xml"
    listed = settings_in(file).first("coprocs")
    if kind not in _IGNORING:
        # Such a type is a model's name, and an app is told its vendor.
        others = [each for each in listed.all("other_opencl") if each.get("name") == kind]
        return [
            Device(each.get("vendor") or kind, at, _opencl_index(each, at), model_name(kind))
            for at, each in enumerate(others)
        ]
    vendor = vendor_of(kind) or ""
    found = coproc_info.read(Source(file)) if listed.children else ()
    cards = [each for each in found if isinstance(each, Card) and each.vendor == vendor]
    opencl = {values.whole(e.get("device_num")): e for e in listed.all(coproc_info.OPENCL[vendor])}
    devices = []
    for card in cards or _summarised(kind, state):
        number = (card.position or 0) if card.gpu_index is None else card.gpu_index
        index = _opencl_index(opencl.get(number, Element("")), number)
        model = model_name(card.name) if card.name else None
        devices.append(Device(kind, number, index, model, card.pci_address))
    return devices


def _opencl_index(opencl: Element, default: int) -> int:
    index = values.whole(opencl.get("opencl_device_index"))
    return default if index is None else index
