"""Read GPU-Z's sensor log. It names neither the card nor its PCIe link."""

import re
from collections.abc import Iterator
from functools import partial

from ..hardware.logs.layout import STATE, CardColumns, Fields, LogFormat, LogLayout
from ..hardware.logs.readings import observations
from ..hardware.logs.rows import read_log
from ..hardware.samples import CardSample
from ..hardware.tool_output import celsius, figure, separator_in, top_rows
from ..observations import Found, SourceName
from ..source import Source

KIND = "GPU-Z log"

_CLOCK = ("gpu clock", "gpu core clock")
# The whole board's draw where it is logged; older cards give only the chip's.
_POWER = (
    "board power draw",
    "power consumption (w)",
    "gpu power",
    "gpu chip power draw",
    "gpu only power draw",
)
_PARTS = {
    STATE: ("gpu load", "perfcap reason"),
    "clock_mhz": _CLOCK,
    "temperature_c": ("gpu temperature",),
    "power_w": _POWER,
    "bus_load": ("bus interface load",),
}
_ONLY_ON = {
    "nvidia": {"perfcap reason", "bus interface load", "video engine load"},
    "amd": {
        "uvd clock",
        "vce clock",
        "gpu only power draw",
        "gpu temperature (hot spot)",
        "gpu vrm temperature",
    },
}
# PerfCap's bits for power and heat. The others are the voltage limits, which every boosting card
# meets, and idle.
_HELD_BACK_BITS = 1 | 2


def recognises(source: Source) -> bool:
    """Whether the file has GPU-Z's header."""
    return _header(source) is not None


def read(source: Source) -> Iterator[Found]:
    """Yield the sensor readings."""
    form = LogFormat(
        separator=separator_in(_header(source) or ""),
        layout_under=partial(_layout, source.options.decimal),
    )
    series = yield from read_log(source, form)
    yield from observations(SourceName.GPU_Z, source, series)


def _layout(mark: str | None, cells: list[str]) -> LogLayout | None:
    """Each start of GPU-Z appends a header, with the sensors of the card then chosen."""
    if not _is_header(cells):
        return None
    headings = [cell.partition("[")[0].strip().lower() for cell in cells]
    fahrenheit = any(re.match(r"(?i)gpu temperature ?\[.{0,3}F\]", cell) for cell in cells)
    vendor = next((each for each, signs in _ONLY_ON.items() if signs.intersection(headings)), None)
    sample = partial(_sample, vendor, mark, fahrenheit)
    return LogLayout(headings, ["date"], [CardColumns(_PARTS, sample)])


def _header(source: Source) -> str | None:
    return next((line for line, cells in top_rows(source) if _is_header(cells)), None)


def _is_header(cells: list[str]) -> bool:
    # HWiNFO logs the same sensors, after a Date and a Time column.
    names = [cell.lower() for cell in cells if cell] if "date" in map(str.lower, cells) else []
    return "time" not in names and any(
        re.match(r"gpu (?:core clock|clock|load|temperature) ?\[", x) for x in names
    )


def _sample(vendor: str | None, mark: str | None, fahrenheit: bool, fields: Fields) -> CardSample:
    def number(*names: str) -> float | None:
        return figure(next((fields[name] for name in names if name in fields), None), mark)

    temperature, reasons = number("gpu temperature"), number("perfcap reason")
    return CardSample(
        number=vendor,
        load=number("gpu load"),
        clock_mhz=number(*_CLOCK),
        temperature_c=celsius(temperature) if fahrenheit else temperature,
        power_w=number(*_POWER),
        bus_load=number("bus interface load"),
        held_back=None if reasons is None else bool(int(reasons) & _HELD_BACK_BITS),
    )
