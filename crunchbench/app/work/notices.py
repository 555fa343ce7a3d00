"""Find the verdicts and problems of the user's own computers, for notifications."""

import json
from collections.abc import Iterator
from pathlib import Path

from ...advice.page import plain
from ...api import Database
from ...desktop.notification import show
from ...results.public import Comparison
from ..notifier import Findings, Notice

__all__ = ["current", "show"]

# Sites, servers, sheets and shared files also tell of other people's computers. Only a computer's
# owner has its client's records.
_OWN_HOSTS = """SELECT DISTINCT host FROM tasks WHERE time_source IN (
    'job log', 'watch', 'client state', 'old results', 'event log', 'boinccmd', 'boinctasks')"""
_SETTLED = ("faster", "slower", "same")


def current(database: Path) -> Findings:
    """Every problem, and then each card's and app's newest verdict if it is settled."""
    db = Database(database)
    hosts = sorted(host for (host,) in db.rows(_OWN_HOSTS)[1])
    return Findings(hosts, [*_problems(db, hosts), *_verdicts(db, hosts)] if hosts else [])


def _problems(db: Database, hosts: list[str]) -> Iterator[Notice]:
    for card in db.status(host=hosts).cards:
        # Files that are merely old say nothing about the card.
        states = [each for each in (card.state, *card.also) if each != "ok"]
        for state in states:
            if state != "silent" or card.silence == "stopped":
                key = json.dumps([card.host, card.resource, card.gpu_index, state])
                yield Notice(
                    key, card.host, f"{card.name} on {card.host}", plain(card.message), True
                )


def _verdicts(db: Database, hosts: list[str]) -> Iterator[Notice]:
    newest: dict[tuple[object, ...], Comparison] = {}
    for each in sorted(db.compare(host=hosts), key=lambda each: each.latest, reverse=True):
        if not (each.published or each.shared):
            newest.setdefault(tuple(each.setup.get(key) for key in ("host", "gpu", "app")), each)
    for (host, _, app), each in newest.items():
        if each.verdict in _SETTLED or each.final:
            # Without the card, whose name may be learnt later.
            key = json.dumps([host, app, each.candidate.label, each.verdict])
            yield Notice(key, str(host), f"A new verdict on {host}", plain(each.headline), False)
