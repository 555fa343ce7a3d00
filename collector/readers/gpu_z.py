"""GPU-Z's sensor log. It names neither the card nor its link."""

import re
from collections.abc import Iterator

from ...errors import BadValueError
from ..hardware import history
from ..hardware.samples import Sample
from ..hardware.tool_output import (
    LogClock,
    cells_of,
    figure,
    named_cells,
    rows,
    separator_in,
    top_lines,
)
from ..observations import Found, Problem, SourceName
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
    return _header(source) is not None


def read(source: Source) -> Iterator[Found]:
    headings: list[str] = []
    samples, clock, fahrenheit = [], LogClock(source), False
    for line, cells in rows(source, separator_in(_header(source) or "")):
        # Each start of GPU-Z appends a header, with the sensors of the card then chosen.
        if _is_header(cells):
            headings = [cell.partition("[")[0].strip().lower() for cell in cells]
            fahrenheit = any(re.match(r"(?i)gpu temperature ?\[.{0,3}F\]", cell) for cell in cells)
        elif headings:
            try:
                fields = named_cells(headings, cells)
                samples.append(
                    _sample(
                        fields, clock.read(fields["date"], line), source.options.decimal, fahrenheit
                    )
                )
            except BadValueError as error:
                yield Problem(str(error), line)
    if not samples:
        yield Problem("it has no rows of values")
    yield from history.log(SourceName.GPU_Z, source, samples)


def _header(source: Source) -> str | None:
    return next(
        (line for line in top_lines(source) if _is_header(cells_of(line, separator_in(line)))), None
    )


def _is_header(cells: list[str]) -> bool:
    # HWiNFO logs the same sensors, after a Date and a Time column.
    names = [cell.lower() for cell in cells if cell] if "date" in map(str.lower, cells) else []
    return "time" not in names and any(
        re.match(r"gpu (?:core clock|clock|load|temperature) ?\[", x) for x in names
    )


def _sample(fields: dict[str, str], at: float, mark: str | None, fahrenheit: bool) -> Sample:
    def number(*names: str) -> float | None:
        return figure(next((fields[name] for name in names if name in fields), None), mark)

    temperature, reasons = number("gpu temperature"), number("perfcap reason")
    if temperature and fahrenheit:
        temperature = round((temperature - 32) / 1.8, 1)
    return Sample(
        at=at,
        number=next(
            (vendor for vendor, signs in _ONLY_ON.items() if not signs.isdisjoint(fields)), None
        ),
        load=number("gpu load"),
        clock_mhz=number(*_CLOCK),
        temperature_c=temperature,
        power_w=number(*_POWER),
        bus_load=number("bus interface load"),
        held_back=None if reasons is None else bool(int(reasons) & _HELD_BACK_BITS),
    )
