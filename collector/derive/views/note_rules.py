"""Turn notes into rules, one for each fact, and group tasks into scopes by those rules.

A rule *touches* a task in its scope that ran at some time in its period, and *covers* one that also
ran wholly in it. Of the rules of one key that touch a task, the one that starts last decides: the
task has its value if it covers the task, and otherwise none.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from ....data import gpus
from ...sql import Connection, records
from ..cards.periods import FOREVER
from ..identities.typed_names import LOOK_UPS, LookUp

ABOUT_THE_CARD = ("gpu", "driver", "pcie_gen", "pcie_width", "concurrency")
# These are about the card too, unless the note names a CPU app.
_ALSO_OF_A_CPU_APP = ("concurrency", "watts")

MOST_WATTS = 9999  # more than any computer draws

# A job log rounds the finish down, so a task can seem to start this much too early.
ROUNDING_S = 1


# What a rule's scope can name, as text.
SCOPE_COLUMNS = {
    "host": "t.host",
    "project": "t.project",
    "app": "t.app",
    "gpu": "t.gpu",
    "gpu_index": "t.gpu_index::VARCHAR",
    "resource": "coalesce(t.resource, 'gpu')",
}

Places = frozenset[int]  # in the list of rules


class NoteRule(NamedTuple):
    """One fact of one note, with the tasks that it is about in the names that the views use."""

    id: int
    key: str
    value: str
    since: float
    until: float
    only: dict[str, list[str]]  # for each column that limits its scope, the values that are in it
    reaches_the_cpu: bool


def note_rules(db: Connection) -> list[NoteRule]:
    """Return the rules earliest first, so that a rule overrides those before it."""
    return rules_of(db, records(db, "FROM notes ORDER BY since, id, key DESC"))


def rules_of(db: Connection, notes: list[dict[str, Any]]) -> list[NoteRule]:
    """Return a rule for each of these rows, which have the columns of `notes`."""
    look_up = cache(lambda column: cache(LOOK_UPS[column](db)))
    return [_rule(note, look_up) for note in notes]


def _rule(note: dict[str, Any], look_up: Callable[[str], LookUp]) -> NoteRule:
    key, value = note["key"], note["value"]
    only = {column: look_up(column)(note[column]) for column in LOOK_UPS if note[column]}
    if note["gpu"] is not None:
        only |= _on_card(note["gpu"])
    if key == "gpu" and (make := gpus.vendor_of(value)):
        may_be_that_card = ["gpu", make]
        named = only.get("resource", may_be_that_card)
        only["resource"] = [resource for resource in named if resource in may_be_that_card]
    reaches_the_cpu = "app" in only if key in _ALSO_OF_A_CPU_APP else key not in ABOUT_THE_CARD
    until = note["until"] or FOREVER
    return NoteRule(note["id"], key, value, note["since"], until, only, reaches_the_cpu)


def _on_card(card: str) -> dict[str, list[str]]:
    """Return the filter for a model, a device number, or a make and number such as nvidia:1."""
    if not (device := gpus.device(card)):
        return {"gpu": [gpus.model_name(card)]}
    make, number = device
    only = {"gpu_index": [str(number)]}
    if make:
        only["resource"] = [make]
    return only


class ScopeMove(NamedTuple):
    """Tasks of one scope that have this value in this column go to another scope."""

    by_column: str
    value: str
    from_scope: int
    to_scope: int


@dataclass(frozen=True)
class Scopes:
    """The moves that sort tasks into scopes, and each scope's rules."""

    moves: list[ScopeMove]
    rules: list[Places]  # by scope


def scopes_of(rules: list[NoteRule]) -> Scopes:
    """Group tasks into scopes, such that the same rules apply to all tasks of a scope.

    Every task begins in scope 0. Then each column in turn may move it to another scope, if a rule
    names its value. So the scopes follow from the notes alone, and hold for tasks that come later.
    """
    moves = []
    scopes = [frozenset(range(len(rules)))]
    for column in SCOPE_COLUMNS:
        for_any_other, by_value = _admitting(rules, column)
        before, scopes = scopes, [places & for_any_other for places in scopes]
        numbers = {places: scope for scope, places in enumerate(scopes)}
        for scope, places in enumerate(before):
            for value, admitting in by_value.items():
                remaining = places & admitting
                if remaining == scopes[scope]:
                    continue
                if remaining not in numbers:
                    numbers[remaining] = len(scopes)
                    scopes.append(remaining)
                moves.append(ScopeMove(column, value, scope, numbers[remaining]))
    return Scopes(moves, scopes)


def _admitting(rules: list[NoteRule], column: str) -> tuple[Places, dict[str, Places]]:
    """The rules that admit a value which none names, and those that admit each named value."""
    for_any_other = frozenset(place for place, rule in enumerate(rules) if column not in rule.only)
    naming = defaultdict(set)
    for place, rule in enumerate(rules):
        for value in rule.only.get(column, ()):
            naming[value].add(place)
    by_value = {value: for_any_other | places for value, places in naming.items()}
    if column == "resource":
        by_value["cpu"] = frozenset(
            place for place in for_any_other if rules[place].reaches_the_cpu
        )
    return for_any_other, by_value
