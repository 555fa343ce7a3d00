"""Turn lists of hosts into rules, so that a row works as a note that has always held."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...limits import EARLIEST
from ...sql import Connection, records
from .note_rules import NoteRule, rules_of


def listed_rules(db: Connection) -> list[NoteRule]:
    """The rules of every row. Their ids are negative, since they are in no list of notes."""
    rows = records(db, "FROM listed_setups ORDER BY host, app NULLS FIRST, gpu NULLS FIRST")
    cards = defaultdict(set)
    for row in rows:
        cards[row["host"]].add(row["gpu"])
    notes = [
        note
        for number, row in enumerate(rows, -len(rows))
        for note in _notes(number, row, has_several_cards=len(cards[row["host"]] - {None}) > 1)
    ]
    return rules_of(db, notes)


def _notes(number: int, row: dict[str, Any], has_several_cards: bool) -> Iterator[dict[str, Any]]:
    """With several cards in a host, a row's card says which tasks it is about."""
    scope = {"id": number, "since": EARLIEST, "until": None, "project": None}
    scope |= {"host": row["host"], "app": row["app"]}
    scope["gpu"] = row["gpu"] if has_several_cards else None
    facts = {
        "gpu": None if has_several_cards else row["gpu"],
        "driver": row["driver"],
        "pcie_gen": row["pcie_gen"],
        "pcie_width": row["pcie_width"],
        "concurrency": row["concurrency"] and f"{row['concurrency']:g}",
        "watts": row["watts"] and f"{row['watts']:g}W",
    }
    return (scope | {"key": key, "value": str(value)} for key, value in facts.items() if value)
