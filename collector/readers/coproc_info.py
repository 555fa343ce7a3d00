"""coproc_info.xml: the one client file that names every card.

It is written when the client starts.
"""

from collections.abc import Iterator
from dataclasses import replace

from .. import values
from ..client import hardware
from ..observations import Card, Found, SourceName
from ..source import Source

KIND = "list of cards"

_OPENCL = {
    "nvidia": "nvidia_opencl",
    "amd": "ati_opencl",
    "intel": "intel_gpu_opencl",
    "apple": "apple_gpu_opencl",
}


def recognises(source: Source) -> bool:
    return source.root_tag == "coprocs"


def read(source: Source) -> Iterator[Found]:
    coprocs = source.xml.first("coprocs")
    like = Card(
        source=SourceName.COPROC_INFO,
        host=source.owner()[0],
        seen_at=source.client_started_at() or source.saved_at,
    )
    for tag, vendor in hardware.NATIVE.items():
        native, opencl = coprocs.all(tag), coprocs.all(_OPENCL[vendor])
        drivers = [element.get("opencl_driver_version") for element in opencl]
        # BOINC numbers NVIDIA's cards as CUDA lists them, and the others as OpenCL does.
        listed = (native or opencl) if vendor == "nvidia" else (opencl or native)
        for position, element in enumerate(listed):
            card = hardware.card_of(element, replace(like, vendor=vendor, position=position))
            stated = values.whole(element.get("device_num"))
            card.gpu_index = position if stated is None else stated
            card.driver = card.driver or next(iter(drivers), None)
            yield card
