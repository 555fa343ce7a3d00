"""The result of `watch`."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.render.document import Block, Paragraph
from ..collector.watch.session import Watched
from .manner import Result


@dataclass(frozen=True)
class WatchReport(Result[Watched]):
    clients: list[Watched]

    def _items(self) -> list[Watched]:
        return self.clients

    def document(self, forum: bool = False) -> Iterator[Block]:
        done = sum(client.done for client in self.clients)
        failed = sum(client.failed for client in self.clients)
        aborted = sum(client.aborted for client in self.clients)
        yield Paragraph(
            f"Stopped. Tasks seen to end: {done:,} done, {failed:,} failed, {aborted:,} aborted. "
            "See them with `crunchbench summary`."
        )
