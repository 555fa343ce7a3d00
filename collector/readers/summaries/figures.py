"""Parse n, the mean and the spread from a summary row, and check that they are consistent."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from ....errors import BadValueError
from ... import values
from ...dates import Calendar
from ...text import quoted
from ..tables import cells
from ..tables.fields import FieldValues
from .detection import PLUS_OR_MINUS
from .grids import Cells, Grid
from .summary_headings import PLAIN_TIME

# A mean may be rounded more coarsely than the shortest and the longest time beside it.
_ROUNDING = 0.01
_ABOUT = re.compile(r"(?i)^(?:[~≈]|about |approx\.? |ca\.? )\s*")
_FROM_TO = re.compile(r"\s*(?:[-–]|\.\.+| to )\s*")
_A_MODEL = re.compile(r"(?i)[a-z]{3}.*\d|\b[a-z]\d|^[a-z ()-]+$")


def names_a_processor(grid: Grid, row: Cells) -> bool:
    """Whether the row's CPU cell holds a model's name and not a time."""
    cell = grid.cell(row, "cpu_" + PLAIN_TIME)
    with suppress(BadValueError):
        values.duration(cell)
        return False
    return _A_MODEL.search(cell[:80]) is not None and cell.lower() not in values.MISSING


class FigureParser:
    """Reads one row. A bad cell raises BadValueError, which names its column."""

    def __init__(self, grid: Grid, row: Cells, mark: str | None) -> None:
        self._grid, self._row, self._mark = grid, row, mark

    def read(self) -> FieldValues:
        """The row's counts and times, as fields of a Summary."""
        facts: FieldValues = {name: self._count(name) for name in ("tasks", "failed", "invalid")}
        facts["mean_s"], facts["sd_s"] = self._mean_and_sd("", facts["tasks"])
        if not names_a_processor(self._grid, self._row):
            facts["cpu_mean_s"], facts["cpu_sd_s"] = self._mean_and_sd("cpu_", facts["tasks"])
        facts["median_s"] = self._time("median")
        facts["min_s"], facts["max_s"] = self._range()
        if (credit := self._text("credit")) and not credit.isalpha():
            facts["credit"] = self._number("credit", credit)
        if cause := next(contradictions(facts), None):
            raise BadValueError(cause)
        return facts

    def _text(self, name: str) -> str:
        cell = _ABOUT.sub("", self._grid.cell(self._row, name)[:100])
        return "" if cell.lower() in values.MISSING else cell

    def _error_in(self, name: str, error: BadValueError) -> BadValueError:
        return type(error)(f"{self._grid.columns[name].heading[:40]}: " + str(error))

    def _count(self, name: str) -> int | None:
        if not (text := self._text(name)):
            return None
        found = re.fullmatch(
            r"(\d{1,3}(?:[,. ']\d{3}){1,2}|\d{1,9})(?:[.,]00?)?(?: ?\(.*\))?", text
        )
        if not found:
            raise self._error_in(name, BadValueError(f"{quoted(text)} is not a number of tasks"))
        return int(re.sub(r"\D", "", found[1]))

    def _number(self, name: str, text: str) -> float:
        try:
            value = values.number(text.removesuffix("%"), self._mark)
            if value < 0:
                raise BadValueError(f"{quoted(text)} is not a possible value")
        except BadValueError as error:
            raise self._error_in(name, error) from None
        return value

    def _time(self, name: str, text: str | None = None) -> float | None:
        if not (text := self._text(name) if text is None else text.strip()):
            return None
        parse = cells.parser_for("elapsed_s", self._grid.columns[name], Calendar(), self._mark)
        try:
            seconds: float = parse(text)
        except BadValueError as error:
            raise self._error_in(name, error) from None
        return seconds

    def _mean_and_sd(self, kind: str, tasks: int | None) -> tuple[float | None, float | None]:
        name = kind + ("mean" if kind + "mean" in self._grid.columns else PLAIN_TIME)
        before, *after = PLUS_OR_MINUS.split(self._text(name), maxsplit=1)
        # In "375 ± 14 min" the unit is that of both.
        if after and (unit := re.fullmatch(r"[\d.,\s]+([a-z]+)", after[0])):
            before += unit[1] if re.fullmatch(r"[\d.,\s]+", before) else ""
        mean = self._time(name, before)
        if not mean:
            return mean, None
        if after:
            return mean, self._sd(name, after[0].strip(), mean)
        return mean, self._spread(kind, mean, tasks)

    def _spread(self, kind: str, mean: float, tasks: int | None) -> float | None:
        if text := self._text(kind + "sd"):
            return self._sd(kind + "sd", PLUS_OR_MINUS.sub("", text).strip(), mean)
        if text := self._text(name := kind + "variance"):
            return math.sqrt(self._number(name, text)) * self._grid.columns[name].unit
        if text := self._text(name := kind + "cv"):
            in_per_cent = "%" in text + self._grid.columns[name].heading
            return mean * self._number(name, text) / (100 if in_per_cent else 1)
        if tasks and (error := self._time(kind + "se")):
            return error * math.sqrt(tasks)
        return None

    def _sd(self, name: str, text: str, mean: float) -> float | None:
        if text.endswith("%"):
            return mean * self._number(name, text) / 100
        # 6:13 is minutes and seconds if as many hours would be more than the mean itself.
        if (found := re.fullmatch(r"(\d\d?):(\d\d)", text)) and (
            int(found[1]) * 3600 + int(found[2]) * 60 > mean
        ):
            text = f"0:{text}"
        return self._time(name, text)

    def _range(self) -> tuple[float | None, float | None]:
        ends = _FROM_TO.split(self._text("range"))
        if len(ends) == 2:
            return self._time("range", ends[0]), self._time("range", ends[1])
        return self._time("min"), self._time("max")


def contradictions(facts: FieldValues) -> Iterator[str]:
    """Yield each reason why these figures can't all be true."""
    usual = facts["mean_s"] or facts["median_s"]
    if facts["tasks"] == 0 and not usual and (facts["failed"] or facts["invalid"]):
        return  # every task failed
    if not usual:
        yield "a summary row needs a mean or a median run time"
        return
    if facts["tasks"] == 0:
        yield "it has a run time, but no tasks"
    shortest, longest, sd = facts["min_s"], facts["max_s"], facts["sd_s"]
    for middle in filter(None, (facts["mean_s"], facts["median_s"])):
        if shortest is not None and shortest > middle * (1 + _ROUNDING):
            yield "the shortest time is over the mean or the median: are they in one unit?"
        if longest is not None and longest < middle * (1 - _ROUNDING):
            yield "the longest time is under the mean or the median: are they in one unit?"
    if sd and None not in (shortest, longest) and sd > longest - shortest + usual * _ROUNDING:
        yield "the SD is more than the whole range of times: are they in one unit?"
    # The SD of n positive numbers is at most the mean times the root of n.
    if sd and sd > usual * math.sqrt(facts["tasks"] or math.inf) * (1 + _ROUNDING):
        yield "the SD is too large for this mean: are they in one unit?"
