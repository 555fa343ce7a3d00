"""The result of `explain`."""

from collections.abc import Iterator

from ..analysis.explain import results as explained
from ..analysis.render.document import Block
from ..analysis.render.findings import diagnosis
from .manner import Result


class Findings(Result[explained.Finding], explained.Findings):
    def _items(self) -> list[explained.Finding]:
        return self.findings

    def document(self, forum: bool = False) -> Iterator[Block]:
        return diagnosis.laid_out(self)
