"""Tell a table of summary rows from a table of tasks. A mistake either way would be silent."""

import re
from itertools import pairwise

from ....errors import UnreadableError
from ...source import Source
from ...text import distinct_ignoring_digits
from ..tables import delimited
from . import markup, summary_headings
from .grids import Grid, grids_in, has_time_heading
from .summary_headings import PLAIN_TIME, SETUP_COLUMNS, SPREAD_COLUMNS

# Enough lines for a post's opening words, and for rows that show what a column holds.
_LINES_LOOKED_AT = 150
# Under a heading such as Tasks, a number up to this may be how many ran at a time.
_MAX_TASKS_AT_A_TIME = 8
_TASK_COLUMNS = {"site_id", "exit_code", "outcome", "started_at"}
_TASK_NAME = re.compile(r"\w_\d\d?$")
PLUS_OR_MINUS = re.compile(r"±|\+/?-")


def holds_summaries(source: Source) -> bool:
    """Whether the file starts with a table of summary rows."""
    lines = source.opening.split("\n", _LINES_LOOKED_AT)[:_LINES_LOOKED_AT]
    if not any(map(has_time_heading, distinct_ignoring_digits(lines))):
        return False
    try:
        grids = grids_in(markup.plain_lines("\n".join(lines)))
    except UnreadableError:
        return False
    if not any(map(is_summary_table, grids)):
        return False
    # A sheet of tasks may have their means in a block of its own. The tasks are preferred.
    header = delimited.find_header(source)
    of_tasks = [grid for grid in grids if not is_summary_table(grid)]
    return header is None or not any(PLAIN_TIME in grid.columns for grid in of_tasks)


def is_summary_table(grid: Grid) -> bool:
    """Whether each row describes many tasks."""
    columns = grid.columns.keys()
    if any(_TASK_NAME.search(cell) for cell in grid.cells("name")):
        return False
    if PLAIN_TIME in columns:
        return not columns & _TASK_COLUMNS and _plain_times_are_means(grid)
    if not columns & {"mean", "median"}:
        return {"min", "max"} <= columns and summary_headings.mentions_time(grid.columns)
    if shows_times(grid):
        return True
    has_setup = bool(columns & set(SETUP_COLUMNS))
    if any(grid.cells("tasks")):
        return _has_counts(grid) and (has_setup or _has_spread(grid))
    return has_setup


def shows_times(grid: Grid) -> bool:
    """Whether the headings or cells show that the means are run times."""
    has_clock_times = any(":" in cell for cell in grid.cells("mean"))
    return has_clock_times or summary_headings.mentions_time(grid.columns)


def _plain_times_are_means(grid: Grid) -> bool:
    if "mean" in grid.columns:  # as a running mean stands beside each task's time
        return False
    if _mostly([bool(PLUS_OR_MINUS.search(cell)) for cell in grid.cells(PLAIN_TIME)]):
        return True
    if _has_spread(grid):
        return not _repeats_a_groups_figures(grid)
    if not _has_counts(grid) or _is_numbered(grid):
        return False
    counts = [int(re.sub(r"\D", "", cell)) for cell in grid.cells("tasks") if _is_count(cell)]
    is_concurrency = max(counts) <= _MAX_TASKS_AT_A_TIME and "concurrency" not in grid.columns
    return max(counts) > 1 and not is_concurrency and not _repeats_a_groups_figures(grid)


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > len(flags) / 2


def _is_count(cell: str) -> bool:
    return re.fullmatch(r"~?(?:\d{1,9}(?:[.,]0)?|\d{1,3}(?:[,. ']\d{3}){1,2})", cell) is not None


def _has_counts(grid: Grid) -> bool:
    return _mostly([_is_count(cell) for cell in grid.cells("tasks") if cell])


def _has_spread(grid: Grid) -> bool:
    """In half of the rows. A sheet of tasks may have one SD, beside its first row."""
    filled = [
        any(re.search(r"\d", grid.cell(row, name)) for name in SPREAD_COLUMNS)
        for _, row in grid.rows
    ]
    return sum(filled) >= len(filled) / 2


def _setups(grid: Grid) -> list[tuple[str, ...]]:
    names = (*SETUP_COLUMNS, "owner", "system")
    return [tuple(grid.cell(row, name) for name in names) for _, row in grid.rows]


def _is_numbered(grid: Grid) -> bool:
    """Whether n only counts the rows, perhaps starting again for each setup."""
    counts = [int(cell) for cell in grid.cells("tasks") if cell.isdecimal() and len(cell) < 10]
    steps = [later - earlier == 1 for earlier, later in pairwise(counts)]
    has_repeats = len(set(_setups(grid))) < len(grid.rows)
    return bool(steps) and sum(steps) >= len(steps) / 2 and (has_repeats or counts[0] <= 1)


def _repeats_a_groups_figures(grid: Grid) -> bool:
    """Whether the rows are single tasks that repeat their setup's n or SD, or have none."""
    groups = [
        (setup, *(grid.cell(row, name) for name in ("tasks", *SPREAD_COLUMNS)))
        for setup, (_, row) in zip(_setups(grid), grid.rows, strict=True)
    ]
    if _is_numbered(grid):
        groups = [(setup, *spread) for setup, _, *spread in groups]
    without_spread = not _has_spread(grid) and len(set(_setups(grid))) <= len(groups) / 2
    return without_spread or len(set(groups)) < len(groups) * 3 / 4
