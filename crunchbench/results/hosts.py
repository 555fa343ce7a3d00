"""The list of hosts."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields

from ..analysis.render.document import Block
from ..collector.store.hosts import Host
from .manner import Result
from .rows import Rows


@dataclass(frozen=True)
class Hosts(Result[Host]):
    hosts: list[Host]

    def _items(self) -> list[Host]:
        return self.hosts

    def _table(self) -> Rows:
        return Rows([column.name for column in fields(Host)], list(map(astuple, self.hosts)))

    def document(self, forum: bool = False) -> Iterator[Block]:
        return self._table().document()

    def render(self, format: str = "text") -> str:
        return self._table().render(format)
