"""Parse the rows of a task list in an HTML page. Columns go by heading, or else by content."""

import re
from collections.abc import Iterator

from ..observations import Problem
from . import labels, phrases
from .addresses import SiteAddress, address_of
from .page import Page, PageCell, PageRow
from .tasks import DATE, NO_NUMBER, TaskEntry, number_columns, number_in

Columns = list[str | None]

_NUMBER = re.compile(rf"{NO_NUMBER}|\d[\d.,'’ ]{{0,24}}")
_WORDS = re.compile(r"\D{2,100}")
# No task list has fewer columns, or more.
_NARROWEST, _WIDEST = 4, 24
# A task list has a heading from each of these.
_REQUIRED_COLUMNS = ({"task", "name"}, {"status", "outcome"}, {"elapsed_s", "cpu_s"})


def header_of(row: PageRow) -> Columns | None:
    """The columns, if this row holds a task list's headings."""
    if not _NARROWEST <= len(row.cells) <= _WIDEST:
        return None
    if row.cells[0].text.isdecimal():  # as in most rows, and in no heading
        return None
    columns = [labels.field_of(cell.text) for cell in row.cells]
    is_header = all(names.intersection(columns) for names in _REQUIRED_COLUMNS)
    return columns if is_header else None


def entries_in(page: Page) -> Iterator[TaskEntry | Problem]:
    """Yield each task's row, or a problem for a damaged one."""
    header: Columns = []
    for row in page.rows:
        if columns := header_of(row):
            header = columns
        elif len(row.cells) <= _WIDEST and (found := _read_row(row, header)):
            yield found


def _read_row(row: PageRow, header: Columns) -> TaskEntry | Problem | None:
    """None for a row that is no task's, such as a menu."""
    fits_header = len(header) == len(row.cells)
    columns = header
    if not (fits_header and all(header)):
        guesses = _guess_columns([cell.text for cell in row.cells])
        columns = _filled_in(header, guesses) if fits_header else guesses
    cells = {name: cell for name, cell in zip(columns, row.cells, strict=False) if name}
    linked = row.line is not None and _linked(row.cells[0], "task")
    if cells and (linked or fits_header or _has_known_status(cells)):
        return _entry(row, cells)
    if linked and (header or len(row.cells) > _NARROWEST):
        cause = f"the row of task {linked.task} is cut short, or its columns are not a task list's"
        return Problem(cause, row.line)
    return None


def _filled_in(header: Columns, guesses: Columns) -> Columns:
    """Einstein@Home's last heading is a menu, and a translation may be new to us."""
    columns = list(header)
    for at, guess in enumerate(guesses):
        if columns[at] is None and guess not in header:
            columns[at] = guess
    return columns


def _has_known_status(cells: dict[str, PageCell]) -> bool:
    return "status" in cells and phrases.status(cells["status"].text) is not None


def _guess_columns(texts: list[str]) -> Columns:
    """Every list has a task, two dates, a status, three or four numbers, and perhaps the app."""
    at = _status_place(texts)
    if at is None:
        return []
    # The oldest lists have three states between the last date and the numbers.
    dates = [place for place in range(at) if re.fullmatch(DATE, texts[place])]
    is_old_list = dates[-1:] == [at - 3] and _is_words(texts[at - 2])
    states = ["server_state", "outcome", "client_state"] if is_old_list else ["status"]
    columns = [
        *_columns_before(at + 1 - len(states)),
        *states,
        *number_columns(_count_of_numbers(texts[at + 1 :]), is_old_list),
        "app",
    ]
    unknown = [None] * (len(texts) - len(columns))
    return [*columns, *unknown][: len(texts)]


def _is_words(text: str) -> bool:
    """A status may have digits in an addition."""
    is_status = text[:1].isalpha() and phrases.status(text) and " " in text
    return bool(_WORDS.fullmatch(text) or is_status) and not _NUMBER.fullmatch(text)


def _status_place(texts: list[str]) -> int | None:
    """The first cell of words that three numbers follow."""
    for at in range(len(texts) - 3):
        if _is_words(texts[at]) and all(map(_NUMBER.fullmatch, texts[at + 1 : at + 4])):
            return at
    return None


def _columns_before(count: int) -> Columns:
    columns: Columns = [None] * count
    if count > 0:
        columns[-1] = "reported"
    if count > 2:
        columns[0], columns[-2] = "task", "sent"
    return columns


def _count_of_numbers(after_status: list[str]) -> int:
    rest = after_status[3:]
    if not rest or not _NUMBER.fullmatch(rest[0]):
        return 3
    is_empty_app = len(rest) == 1 and "-" in rest[0]
    return 3 if is_empty_app else 4


def _linked(cell: PageCell, kind: str) -> SiteAddress | None:
    """The cell's first link to this kind of page."""
    for link in cell.links:
        if (address := address_of(link.href)).kind == kind:
            return address
    return None


def _entry(row: PageRow, cells: dict[str, PageCell]) -> TaskEntry:
    texts = {name: cell.text for name, cell in cells.items()}
    if "reported" in cells and cells["reported"].coloured:
        del texts["reported"]  # it is the deadline
    if (host := _linked_beside_task(row, "host")) and host.host:
        texts["host"] = host.host
    if (workunit := _linked_beside_task(row, "workunit")) and workunit.workunit:
        texts["workunit"] = workunit.workunit
    if cell := cells.get("task") or cells.get("name"):
        texts.pop("name", None)
        if site_id := _site_id(cell):
            texts["site_id"] = site_id
        if name := _name(cell, site_id) or _name(cells.get("name", cell), site_id):
            texts["name"] = name
    return TaskEntry(row.line, texts)


def _linked_beside_task(row: PageRow, kind: str) -> SiteAddress | None:
    return next(filter(None, (_linked(cell, kind) for cell in row.cells[1:] if cell.links)), None)


def _site_id(cell: PageCell) -> str | None:
    link = _linked(cell, "task")
    if link and link.task:
        return link.task
    return cell.text if cell.text.isdecimal() and number_in(cell.text) else None


def _name(cell: PageCell, site_id: str | None) -> str | None:
    """Where the cell shows the id or a shortened name, its tooltip may have the whole name."""
    shown = "".join(cell.lines)
    if shown and shown != site_id and not re.search(r"\.\.\.|…", shown):
        return shown
    tips = (
        re.fullmatch(r"(?:Name: )?(\S+_\d+)|Name: (\S+)", link.title[:1000]) for link in cell.links
    )
    return next((tip[1] or tip[2] for tip in tips if tip), None)
