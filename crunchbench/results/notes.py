"""The list of notes."""

from collections.abc import Iterator
from typing import Any

from ..analysis.render.document import Block, Paragraph
from ..analysis.render.plain import as_plain
from ..collector.store.notes import Note
from ..words import day, joined
from .manner import Result
from .rows import Rows


class Notes(list[Note], Result[Note]):
    """A true list, with a result's manner."""

    def _items(self) -> list[Note]:
        return self

    def __bool__(self) -> bool:
        return len(self) > 0

    def to_dict(self) -> dict[str, Any]:
        return {"notes": as_plain(self)}

    def document(self, forum: bool = False) -> Iterator[Block]:
        if self:
            yield from self._table().document()
        else:
            yield Paragraph("There are no notes.")

    def _as_csv(self) -> str:
        return self._table().render("csv")

    @property
    def warnings(self) -> list[str]:
        return [f"Warning: {warning}" for note in self for warning in note.warnings]

    def _table(self) -> Rows:
        return Rows(["note", "says", "from", "until", "about", "tasks"], list(map(_row, self)))


def _row(note: Note) -> list[object]:
    until = day(note.until.timestamp()) if note.until else ""
    about = joined(note.host, note.project, note.app, note.gpu, by=", ") or "all"
    return [note.id, note.says, day(note.since.timestamp()), until, about, note.tasks]
