"""Read coproc_info.xml, the only client file that names every card.

It is written when the client starts.
"""

from collections.abc import Iterator
from dataclasses import replace

from .. import values
from ..boinc_xml import Element
from ..client import coprocs
from ..observations import Card, Found, SourceName
from ..source import Source

KIND = "list of cards"

OPENCL = {
    "nvidia": "nvidia_opencl",
    "amd": "ati_opencl",
    "intel": "intel_gpu_opencl",
    "apple": "apple_gpu_opencl",
}


def recognises(source: Source) -> bool:
    """Whether the XML's root is <coprocs>."""
    return source.root_tag == "coprocs"


def read(source: Source) -> Iterator[Found]:
    """Yield each card, with BOINC's device number."""
    found = source.xml.first("coprocs")
    template = Card(
        source=SourceName.COPROC_INFO,
        host=source.owner()[0],
        seen_at=source.client_started_at() or source.saved_at,
    )
    for tag, vendor in coprocs.NATIVE.items():
        native, opencl = found.all(tag), found.all(OPENCL[vendor])
        if vendor == "apple" and not opencl:
            opencl = list(filter(coprocs.is_apples, found.all("other_opencl")))
        # BOINC numbers NVIDIA's cards as CUDA lists them, and the others as OpenCL does.
        listed = (native or opencl) if vendor == "nvidia" else (opencl or native)
        # The two lists may be in different orders, so they share only what all cards do.
        twin = _only_the_driver(opencl[0]) if opencl else None
        for position, element in enumerate(listed):
            card = coprocs.card_of(
                element, replace(template, vendor=vendor, position=position), twin
            )
            stated = values.whole(element.get("device_num"))
            card.gpu_index = position if stated is None else stated
            yield card


def _only_the_driver(opencl: Element) -> Element:
    return replace(opencl, children=opencl.all("opencl_driver_version"))
