"""Read `nvidia-smi --query-gpu=... --format=csv`, with or without units, header and loop."""

import re
from collections.abc import Iterator

import numpy as np

from ...advice import Action, advise
from ...errors import UnreadableError
from ..hardware.logs.layout import STATE, CardColumns, Fields, LogFormat, LogLayout
from ..hardware.logs.readings import observations
from ..hardware.logs.rows import read_log
from ..hardware.logs.series import Series
from ..hardware.nvidia_fields import SENSOR_FIELDS, STATE_FIELDS, TOOL, sample_of
from ..hardware.samples import CardSample
from ..hardware.tool_output import cells_of, separator_in, top_rows
from ..observations import Found, Problem
from ..source import Source

KIND = "nvidia-smi log"

_OWN_FIELD = re.compile(
    r"(?:utilization|memory|temperature|power|enforced|clocks|clocks_event_reasons|pcie?|"
    r"fan)\.[a-z_.]+"
    r"|driver_version|pstate"
)
_PLAIN_FIELDS = {"timestamp", "index", "name", "uuid", "serial", "count"}
_ALIASES = {
    "gpu_name": "name",
    "gpu_bus_id": "pci.bus_id",
    "gpu_uuid": "uuid",
    "gpu_serial": "serial",
}
_ROW = re.compile(
    r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\.\d{3}, |.*\d (?:%|MiB|W|MHz), .*\d (?:%|MiB|W|MHz)(?:,|$)"
)
_ADD_BUS_ID = "add timestamp and pci.bus_id to --query-gpu"
# The cards of one poll are stamped within a few milliseconds of each other. With two cards, half
# of all steps are that short.
_SAME_POLL_S = 0.04
_SHARE_IN_SAME_POLL = 0.4


def recognises(source: Source) -> bool:
    """Whether the file starts with such a header or row."""
    return source.root_tag is None and _first_row(source) is not None


def read(source: Source) -> Iterator[Found]:
    """Yield the cards and their sensor readings."""
    cards = _Cards(source.options.decimal)
    series = yield from read_log(source, _format(source, cards))
    if not len(series):
        return
    if not series.at[0] and len(series) > len(series.cards):
        yield Problem(
            f"its rows have no time, so only the last of each card was kept: {_ADD_BUS_ID}"
        )
    elif not cards.are_told_apart and _interleaved(series):
        raise UnreadableError(
            f"it seems to hold several cards, and no column tells them apart: {_ADD_BUS_ID}"
        )
    yield from observations(TOOL, source, series)


class _Cards:
    """Makes the samples. Cards with no index are numbered in the order of their appearance."""

    def __init__(self, decimal_mark: str | None) -> None:
        self.are_told_apart = False
        self._mark = decimal_mark
        self._numbers: dict[str, int] = {}

    def sensor(self, fields: Fields) -> CardSample:
        return sample_of(fields, None, self._mark)

    def state(self, fields: Fields) -> CardSample:
        sample = sample_of(fields, None, self._mark)
        index = fields.get("index", "")
        identifier = fields.get("uuid") or fields.get("pci.bus")
        sample.number = index[:8] or self._number_for(identifier or sample.name or "")
        self.are_told_apart |= any((index, identifier, sample.pci_address))
        return sample

    def _number_for(self, card: str) -> str:
        return str(self._numbers.setdefault(card, len(self._numbers)))


def _format(source: Source, cards: _Cards) -> LogFormat:
    parts = {STATE: (*STATE_FIELDS, "index", "uuid", "pci.bus"), **SENSOR_FIELDS}

    def layout(headings: list[str]) -> LogLayout:
        return LogLayout(headings, ["timestamp"], [CardColumns(parts, cards.sensor, cards.state)])

    first = _first_row(source) or ""
    separator = separator_in(first)
    start = cells_of(first, separator)
    return LogFormat(
        separator=separator,
        layout_under=lambda cells: layout(list(map(_field, cells))) if _is_header(cells) else None,
        start=None if _is_header(start) else (start, layout(_given_headings(source, len(start)))),
    )


def _first_row(source: Source) -> str | None:
    """The header, or else the first row of values."""
    table = top_rows(source)
    for line, cells in table:
        if _is_header(cells):
            return line
    for line, cells in table:
        is_the_command = "nvidia-smi" in line
        if sum(map(bool, cells)) > 1 and not is_the_command:
            return line if _is_row_of_values(line, cells, source) else None
    return None


def _is_row_of_values(line: str, cells: list[str], source: Source) -> bool:
    has_number = any(cell[:1].isdigit() for cell in cells)
    fits_given_columns = has_number and len(cells) == len(source.options.columns)
    return fits_given_columns or _ROW.match(line[:200]) is not None


def _field(heading: str) -> str:
    name = heading.partition("[")[0].strip().lower().replace("clocks_throttle_", "clocks_event_")
    return _ALIASES.get(name, name)


def _is_header(cells: list[str]) -> bool:
    if not cells or cells[0][:1].isdigit():
        return False
    # A user's own table of tasks may have a column such as driver_version among others.
    others = [field for field in map(_field, cells) if field and field not in _PLAIN_FIELDS]
    own = [field for field in others if _OWN_FIELD.fullmatch(field)]
    return (
        bool(own)
        and (own == others or any("." in field for field in own))
        and " " not in "".join(others)
    )


def _given_headings(source: Source, cells: int) -> list[str]:
    columns = list(source.options.columns)
    if not columns:
        raise UnreadableError(
            "it looks like an nvidia-smi log with no header. " + advise(Action.COLUMNS)
        )
    if len(columns) != cells:
        raise UnreadableError(
            f"its rows have {cells} cells, but " + advise(Action.COLUMNS_GIVEN) + f" {len(columns)}"
        )
    if not any(_OWN_FIELD.fullmatch(_field(column)) for column in columns):
        raise UnreadableError(advise(Action.COLUMN_NAMES) + ", such as utilization.gpu")
    return [_field(column) for column in columns]


def _interleaved(series: Series) -> bool:
    """Whether what passes for one card's samples come from several cards."""
    times = series.at[series.cards[0]]
    close = np.count_nonzero(np.abs(np.diff(times)) < _SAME_POLL_S)
    return bool(close > _SHARE_IN_SAME_POLL * len(times))
