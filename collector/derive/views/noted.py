"""Notes as SQL expressions over a task's host, project, app, gpu, resource, start and finish.

Written into the view, a note costs next to nothing and reaches tasks that are imported later.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ....data import gpus
from ...sql import Connection, literal, records
from ..cards.periods import FOREVER
from ..identities.typed_names import CALLED

_ABOUT_THE_CARD = ("gpu", "driver", "pcie_gen", "pcie_width", "concurrency")
_WITH_A_COLUMN = ("version", "plan_class", *_ABOUT_THE_CARD)

# The column in which a file's own word on each of these stands.
_STATED_IN = {
    "version": "version",
    "plan_class": "plan_class",
    "gpu": "stated_gpu",
    "concurrency": "concurrency",
}


@dataclass(frozen=True)
class NoteRule:
    """One fact of a note, and two SQL conditions on a task."""

    id: int
    key: str
    value: str
    touches: str  # the task is in the note's scope, and ran at some time in its period
    within: str  # it ran wholly in the period


def note_rules(db: Connection) -> list[NoteRule]:
    """Latest first: a note that starts later overrides one that has no end."""
    rules = []
    for note in records(db, "FROM notes ORDER BY since DESC, id DESC, key"):
        since, until = note["since"], note["until"] or FOREVER
        # A job log rounds the finish down, so a task can seem to start up to a second early.
        touches = " AND ".join([*_scope(db, note), f"finish > {since}", f"start < {until - 1}"])
        within = f"start > {since - 1} AND finish <= {until}"
        rules.append(NoteRule(note["id"], note["key"], note["value"], touches, within))
    return rules


def _scope(db: Connection, note: dict[str, Any]) -> Iterator[str]:
    for column, called in CALLED.items():
        if note[column]:
            names = ", ".join(map(literal, called(db, note[column])))
            yield f"{column} IN ({names or 'NULL'})"
    if note["gpu"] is not None:
        yield _on_card(note["gpu"])
    # Concurrency can be noted for a CPU app too, if the note names that app.
    may_be_of_the_cpu = note["key"] == "concurrency" and note["app"]
    if note["key"] in _ABOUT_THE_CARD and not may_be_of_the_cpu:
        yield "resource IS DISTINCT FROM 'cpu'"
    if note["key"] == "gpu" and (make := gpus.vendor_of(note["value"])):
        yield f"coalesce(resource, 'gpu') IN ('gpu', '{make}')"


def _on_card(card: str) -> str:
    """A model, a device number, or nvidia:1 where two makes both have that number."""
    numbered = re.fullmatch(r"(?:(nvidia|amd|intel|apple):)?([0-9]{1,3})", card.lower())
    if not numbered:
        return f"gpu = {literal(gpus.model_name(card))}"
    make, number = numbered.groups()
    if make:
        return f"gpu_index = {number} AND resource = '{make}'"
    return f"gpu_index = {number}"


def value(rules: list[NoteRule], key: str, kind: str = "VARCHAR") -> str:
    """The value that the notes give a task for this key."""
    cases = "".join(
        f" WHEN {rule.touches} THEN CASE WHEN {rule.within} THEN {literal(rule.value)}::{kind} END"
        for rule in rules
        if rule.key == key
    )
    return f"CASE{cases} END" if cases else f"NULL::{kind}"


def vendor(rules: list[NoteRule]) -> str:
    """The make of the card in the column noted_gpu."""
    models = sorted({rule.value for rule in rules if rule.key == "gpu"})
    cases = "".join(
        f" WHEN {literal(model)} THEN '{gpus.vendor_of(model) or 'gpu'}'" for model in models
    )
    return f"CASE noted_gpu{cases} END" if cases else "NULL::VARCHAR"


def plan_class(rules: list[NoteRule]) -> str:
    """A note of a version ends the plan class that an earlier note gave to an earlier version."""
    with_class = {rule.id for rule in rules if rule.key == "plan_class"}

    def ending_the_class(rule: NoteRule) -> NoteRule:
        if rule.key == "version" and rule.id not in with_class:
            return replace(rule, key="plan_class", value="")
        return rule

    return f"nullif({value(list(map(ending_the_class, rules)), 'plan_class')}, '')"


def labels(rules: list[NoteRule]) -> str:
    """The keys that have no column of their own, as a JSON object."""
    as_members = [
        replace(rule, value=f"{json.dumps(rule.key)}:{json.dumps(rule.value)}")
        for rule in rules
        if rule.key not in _WITH_A_COLUMN
    ]
    if not as_members:
        return "NULL::VARCHAR"
    members = ", ".join(value(as_members, key) for key in sorted({rule.key for rule in as_members}))
    return f"'{{' || nullif(concat_ws(',', {members}), '') || '}}'"


def ran_across_an_edge(rules: list[NoteRule]) -> str:
    """True for a task that ran across a note's edge, unless a file settles what
    the note is about.
    """
    edges = [
        f"({rule.touches} AND NOT ({rule.within}) AND {_STATED_IN.get(rule.key, 'NULL')} IS NULL)"
        for rule in rules
    ]
    return " OR ".join(edges) or "false"
