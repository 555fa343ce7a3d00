"""Wording of the report of `watch`, and of the list of clients."""

from collections.abc import Iterator
from typing import Any

from ..advice import Action, advise
from ..analysis.render.document import Block, Paragraph, Table
from ..collector.watch.session import Watched
from ..results.watch import Client, Clients, WatchReport
from .view import View, frame_of


def _report(report: WatchReport) -> Iterator[Block]:
    done = sum(client.done for client in report.clients)
    failed = sum(client.failed for client in report.clients)
    aborted = sum(client.aborted for client in report.clients)
    yield Paragraph(
        f"Stopped. Tasks seen to end: {done:,} done, {failed:,} failed, {aborted:,} aborted. "
        "See them with " + advise(Action.SUMMARY) + "."
    )


def _clients(result: Clients) -> Iterator[Block]:
    if not result.clients:
        yield Paragraph("No client is remembered. " + advise(Action.FIRST_CLIENT) + ".")
        return
    rows = [
        [each.address, each.host or "", each.password_file or each.password or "none kept"]
        for each in result.clients
    ]
    yield Table(["address", "host", "password"], rows, words=3)


VIEWS: dict[type, View[Any]] = {
    WatchReport: View[WatchReport](_report, lambda report: frame_of(Watched, report)),
    Clients: View[Clients](_clients, lambda clients: frame_of(Client, clients)),
}
