"""Read `amd-smi list`, `static`, `metric` and `monitor`: text, JSON or CSV, once or with -w."""

import json
import re
from collections.abc import Generator, Iterator
from functools import partial
from itertools import pairwise

from ...errors import BadValueError, UnreadableError
from .. import limits
from ..hardware import amd_smi_fields
from ..hardware.amd_smi_fields import AmdCards, field_at, fields_of_headings, sample_of
from ..hardware.logs.layout import STATE, CardColumns, LogFormat, LogLayout
from ..hardware.logs.readings import observations
from ..hardware.logs.rows import read_log
from ..hardware.logs.series import Series
from ..hardware.tool_output import (
    LogClock,
    begins_with,
    cells_of,
    has_run_times,
    named_cells,
    separator_in,
    top_lines,
    top_rows,
)
from ..observations import Found, Problem, SourceName
from ..source import Source
from ..text import numbered_lines

KIND = "amd-smi report"

# Text and JSON are read whole. A long log is written with --csv.
_MAX_BYTES = 64 * limits.MB

_SECTIONS = "ASIC|BUS|BDF|VBIOS|IFWI|LIMIT|DRIVER|VRAM|USAGE|POWER|CLOCK|TEMPERATURE|PCIE|MEM_USAGE"
_TEXT = re.compile(rf"(?m)^GPU: \d+\n(?:TIMESTAMP: \d+\n)?(?:{_SECTIONS}):")
_JSON = re.compile(r'(?m)^(?:\[\s*)?\{\s*"(?:gpu_data"\s*:|(?:timestamp": ?\d+,\s*")?gpu": ?\d+,)')
_MONITOR = r"(?:TIMESTAMP +)?GPU +(?:XCP +)?(?:POWER|GPU_T|GFX_|GFX%)[A-Z_% ]*"
_OVERVIEW = r"\| AMD-SMI +\d"
_OWN_HEADING = re.compile(
    r"market_name|(?:gpu_)?bdf|gfx_(?:activity|usage|clk|clock|0_clk)|socket_power|power_usage"
    r"|hotspot(?:_temperature)?|replay_count"
)
_UNIT = re.compile(r" (?:W|\S{0,2}C|%|MHz|[MG]B|Mb/s)(?= |$)")

_Record = tuple[int, dict[str, str]]  # its line, and its values under our names
_Records = Iterator[_Record | Problem]


def recognises(source: Source) -> bool:
    """Whether the file starts as one of these reports does."""
    top = "\n".join(line[:200] for line in top_lines(source))
    is_report = _TEXT.search(top) or _JSON.search(top)
    return bool(is_report or begins_with(source, f"{_MONITOR}|{_OVERVIEW}") or _csv_header(source))


def read(source: Source) -> Iterator[Found]:
    """Yield the cards and their sensor readings."""
    if header := _csv_header(source):
        series = yield from read_log(source, _csv_format(header, source.options.decimal))
    else:
        series = yield from _read_whole(source)
    found = list(observations(SourceName.AMD_SMI, source, series))
    if not found:
        yield Problem(
            "it gives no card's name or sensors: save the output of `amd-smi static`, "
            "`amd-smi metric` or `amd-smi monitor`"
        )
    yield from found


def _csv_header(source: Source) -> str | None:
    for (line, cells), (below, _) in pairwise([*top_rows(source), ("", [])]):
        keys = [cell.lower() for cell in cells]
        if _is_header(cells) and any(map(_OWN_HEADING.fullmatch, keys)):
            values = cells_of(below, separator_in(line))
            # A user's own table of tasks may have such columns too.
            names_a_model = "".join(values[keys.index("gpu") :][:1])[:1].isalpha()
            return None if names_a_model or has_run_times(cells) else line
    return None


def _is_header(cells: list[str]) -> bool:
    return "gpu" in map(str.lower, cells)


def _csv_format(header: str, mark: str | None) -> LogFormat:
    parts = {STATE: amd_smi_fields.STATE_FIELDS, **amd_smi_fields.SENSOR_FIELDS}
    card = CardColumns(parts, partial(sample_of, mark=mark), AmdCards(mark).sample)

    def layout(cells: list[str]) -> LogLayout | None:
        if not _is_header(cells):
            return None
        is_of_processes = "pid" in cells
        return LogLayout(
            fields_of_headings(cells), ["timestamp"], [] if is_of_processes else [card]
        )

    return LogFormat(
        separator=separator_in(header),
        layout_under=layout,
        is_remark=lambda cells: cells[0].startswith("'CTRL'"),
    )


def _read_whole(source: Source) -> Generator[Problem, None, Series]:
    source.refuse_above(_MAX_BYTES, "amd-smi's text or JSON: log with --csv")
    is_json = _JSON.search(source.opening)
    samples, cards, clock = [], AmdCards(), LogClock(source)
    for record in _from_json(source.text) if is_json else _from_text(source.text):
        if isinstance(record, Problem):
            yield record
            continue
        line, fields = record
        try:
            at = clock.read(fields["timestamp"], line) if "timestamp" in fields else None
            samples.append(cards.sample(fields))
            samples[-1].at = at
        except BadValueError as error:
            yield Problem(str(error), line)
    return Series.of(samples)


def _from_text(text: str) -> _Records:
    """Indented reports, and the monitor's tables."""
    report: _Record | None = None
    above: list[tuple[int, str]] = []  # the headings that a line stands under, with their indents
    table: list[str] = []
    for number, line in numbered_lines(text):
        words = " ".join(line.split())
        key, colon, value = words.partition(":")
        if re.match(r"(?:GPU|CPU|CORE): \d+$|(?:TIMESTAMP )?GPU [A-Z]", words):
            if report:
                yield report
            report = (number, {"gpu": value.strip()}) if key == "GPU" else None
            table = fields_of_headings(words.split()) if re.match(_MONITOR, words) else []
            above = []
        elif table and words[:1].isdigit():
            yield _table_row(table, words, number)
        elif report and colon:
            indent = len(line) - len(line.lstrip())
            # A paste into a forum loses the indents, and then the last heading counts.
            above = [each for each in above if each[0] < indent] if indent else above[-1:]
            if not value:
                above.append((indent, key))
            elif field := field_at([*(heading for _, heading in above), key]):
                report[1].setdefault(field, value.strip())
    if report:
        yield report


def _table_row(headings: list[str], words: str, line: int) -> _Record | Problem:
    cells = _UNIT.sub("", words).replace("/ ", "/").split()
    try:
        return line, named_cells(headings, cells[: len(headings)])
    except BadValueError as error:
        return Problem(str(error), line)


def _from_json(text: str) -> _Records:
    """Parse JSON reports. With -w, each poll is a separate document."""
    end, line, counted = 0, 1, 0
    while start := _JSON.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.start())
            listed = document.get("gpu_data") if isinstance(document, dict) else document
            for card in listed if isinstance(listed, list) else [document]:
                if isinstance(card, dict) and "gpu" in card:
                    yield line, dict(_values_in(card, []))
        except json.JSONDecodeError as error:
            yield Problem(f"its JSON is cut short or damaged: {error.msg}", error.lineno)
            return
        except (RecursionError, ValueError):
            raise UnreadableError("its JSON is not as amd-smi writes it", line) from None


def _values_in(value: object, path: list[str]) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and "value" in value:  # it has a unit beside it
        value = value["value"]
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _values_in(inner, [*path, key])
    elif path and isinstance(value, str | int | float) and (field := field_at(path)):
        yield field, str(value)
