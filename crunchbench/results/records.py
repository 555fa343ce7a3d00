"""The results that list what is stored: hosts, notes, imports and a query's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..collector.store.hosts import Host, Merge
from ..collector.store.imports import Import
from ..collector.store.notes import Note
from ..util.result import Result


@dataclass(frozen=True)
class Hosts(Result[Host]):
    """The computers in the database."""

    hosts: list[Host]
    merges: list[Merge] = field(default_factory=list)  # those that can be undone
    splits: list[tuple[str, str]] = field(default_factory=list)  # those that an upgrade made

    def _items(self) -> list[Host]:
        return self.hosts


class Notes(list[Note], Result[Note]):
    """A list of notes that implements Result."""

    def _items(self) -> list[Note]:
        return self

    def __bool__(self) -> bool:
        return len(self) > 0


@dataclass(frozen=True)
class Imports(Result[Import]):
    """Every import, oldest first."""

    imports: list[Import]

    def _items(self) -> list[Import]:
        return self.imports


@dataclass(frozen=True)
class Removal(Result[str]):
    """What undoing an import or forgetting a computer removes. Its items are like "3 tasks"."""

    of: str  # which import or computer
    done: bool  # if not, this is what would be removed
    tasks: int
    tasks_left: int
    other_facts: int  # about cards, apps and sensors
    notes: int
    restored: int  # rows that the import had corrected, and that count again

    def _items(self) -> list[str]:
        return self._renderer.phrases(self)


@dataclass(frozen=True)
class Rows(Result[dict[str, Any]]):
    """The rows of a query. Each item is a dict from column to value."""

    columns: Sequence[str]
    values: Sequence[Sequence[Any]]

    @property
    def unique_columns(self) -> list[str]:
        """The keys of each item: a repeated column name gets its position appended."""
        return [
            f"{name}_{place + 1}" if name in self.columns[:place] else name
            for place, name in enumerate(self.columns)
        ]

    def _items(self) -> list[dict[str, Any]]:
        names = self.unique_columns
        return [dict(zip(names, row, strict=True)) for row in self.values]
