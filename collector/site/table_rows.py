"""The rows of a task list in a saved page. Columns go by their headings, else by their usual order."""

import re
from collections.abc import Iterator

from .. import wording
from ..observations import Problem
from . import labels
from .addresses import Address, address_of
from .page import Cell, Page, Row
from .tasks import DATE, NO_NUMBER, Entry, number_columns, number_in

Columns = list[str | None]

_NUMBER = re.compile(rf"{NO_NUMBER}|\d[\d.,'’ ]{{0,24}}")
_WIDEST = 24


def header_of(row: Row) -> Columns | None:
    if not 4 <= len(row.cells) <= _WIDEST:
        return None
    columns = [labels.field_of(cell.text) for cell in row.cells]
    named = set(columns)
    fits = (
        named & {"task", "name"}
        and named & {"status", "outcome"}
        and named & {"elapsed_s", "cpu_s"}
    )
    return columns if fits else None


def entries_in(page: Page) -> Iterator[Entry | Problem]:
    header: Columns = []
    for row in page.rows:
        if columns := header_of(row):
            header = columns
            continue
        if len(row.cells) > _WIDEST:
            continue
        columns = _by_shape([cell.text for cell in row.cells])
        if len(header) == len(row.cells):
            # Einstein@Home's last heading is a menu, and a translation may be new to us.
            guesses = [
                name if name not in header else None for name in columns or [None] * len(header)
            ]
            columns = [name or guess for name, guess in zip(header, guesses, strict=True)]
        cells = {name: cell for name, cell in zip(columns, row.cells, strict=False) if name}
        linked = row.line is not None and _linked(row.cells[0], "task")
        if cells and (linked or len(header) == len(row.cells) or _has_known_status(cells)):
            yield _entry(row, cells)
        elif linked and (header or len(row.cells) > 4):
            yield Problem(
                f"the row of task {linked.task} is cut short, or its columns are not a task list's",
                row.line,
            )


def _has_known_status(cells: dict[str, Cell]) -> bool:
    return "status" in cells and wording.status(cells["status"].text) is not None


def _by_shape(texts: list[str]) -> Columns:
    """Every list has a task, two dates, a status in words, three or four numbers, and then perhaps the app."""
    numeric = [bool(_NUMBER.fullmatch(text)) for text in texts]
    worded = [
        bool(re.fullmatch(r"\D{2,100}", text)) and not number
        for text, number in zip(texts, numeric, strict=True)
    ]
    at = next(
        (at for at in range(len(texts) - 3) if worded[at] and all(numeric[at + 1 : at + 4])), None
    )
    if at is None:
        return []
    dates = [place for place in range(at) if re.fullmatch(DATE, texts[place])]
    old = bool(dates) and dates[-1] == at - 3 and worded[at - 2]
    four = (
        at + 4 < len(texts)
        and numeric[at + 4]
        and (at + 5 < len(texts) or "-" not in texts[at + 4])
    )
    states = ["server_state", "outcome", "client_state"] if old else ["status"]
    before: Columns = [None] * (at + 1 - len(states))
    if len(before) > 2:
        before[0], before[-2], before[-1] = "task", "sent", "reported"
    elif before:
        before[-1] = "reported"
    return [*before, *states, *number_columns(3 + four, old), "app", *[None] * len(texts)][
        : len(texts)
    ]


def _linked(cell: Cell, kind: str) -> Address | None:
    return next(
        (address for link in cell.links if (address := address_of(link.href)).kind == kind), None
    )


def _entry(row: Row, cells: dict[str, Cell]) -> Entry:
    says = {name: cell.text for name, cell in cells.items()}
    if "reported" in cells and cells["reported"].coloured:
        del says["reported"]
    if host := next(
        (address.host for cell in row.cells[1:] if (address := _linked(cell, "host"))), None
    ):
        says["host"] = host
    if cell := cells.get("task") or cells.get("name"):
        link = _linked(cell, "task")
        site_id = (link and link.task) or (
            cell.text if cell.text.isdecimal() and number_in(cell.text) else None
        )
        says.pop("name", None)
        if site_id:
            says["site_id"] = site_id
        if name := _name(cell, site_id) or ("name" in cells and _name(cells["name"], site_id)):
            says["name"] = name
    return Entry(row.line, says)


def _name(cell: Cell, site_id: str | None) -> str | None:
    """A name may look like a number. Where the cell has the id or a shortened name, the tooltip may have it."""
    shown = "".join(cell.lines)
    if shown and shown != site_id and not re.search(r"\.\.\.|…", shown):
        return shown
    tips = (
        re.fullmatch(r"(?:Name: )?(\S+_\d+)|Name: (\S+)", link.title[:1000]) for link in cell.links
    )
    return next((tip[1] or tip[2] for tip in tips if tip), None)
