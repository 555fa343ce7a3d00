"""Notes as SQL expressions over a task's host, project, app, gpu, resource, start and finish.

Written into the view, a note costs next to nothing and reaches tasks that are imported later.
"""

import json
import re
from dataclasses import dataclass, replace

from ....data import gpus
from ....data.names import known_apps, known_projects, project_key, short_app_name
from ...sql import Connection, literal, records

ABOUT_THE_CARD = ("gpu", "driver", "pcie_gen", "pcie_width", "concurrency")
FIELDS = ("version", "plan_class", *ABOUT_THE_CARD)


def matching_names(db: Connection, kind: str, name: str) -> list[str]:
    """The hosts, projects or apps in the views that a user's word may mean."""
    word = name.strip().lower()
    if kind == "host":
        pairs = "SELECT alias, host FROM host_keys UNION SELECT site_host, host FROM site_hosts"
        return sorted(
            {
                host
                for alias, host in db.execute(pairs).fetchall()
                if word in (alias.lower(), host.lower())
            }
        )
    if kind == "project":
        keys = {project_key(word), project_key(known_projects().get(project_key(word), word))}
        pairs = (
            "SELECT alias, project FROM project_keys UNION SELECT project, project FROM families"
        )
        return sorted(
            {
                project
                for alias, project in db.execute(pairs).fetchall()
                if project_key(alias) in keys
            }
        )
    short = known_apps().get(word, {"app": word})["app"].lower()
    pairs = "SELECT DISTINCT alias, app FROM app_keys"
    return sorted(
        {
            app
            for alias, app in db.execute(pairs).fetchall()
            if short_app_name(alias).lower() == short
        }
    )


@dataclass(frozen=True)
class NoteRule:
    id: int
    key: str
    value: str
    touches: str  # the task is in the note's scope, and ran at some time in its period
    within: str  # it ran wholly in the period


def note_rules(db: Connection) -> list[NoteRule]:
    """Latest first: a note that starts later overrides one that has no end."""
    rules = []
    for note in records(db, "FROM notes ORDER BY since DESC, id DESC, key"):
        scope = [
            f"{kind} IN ({', '.join(map(literal, matching_names(db, kind, note[kind]))) or 'NULL'})"
            for kind in ("host", "project", "app")
            if note[kind]
        ]
        if (card := note["gpu"]) is not None:
            scope.append(_on_card(card))
        if note["key"] in ABOUT_THE_CARD and not (note["app"] and note["key"] == "concurrency"):
            scope.append("resource IS DISTINCT FROM 'cpu'")
        if note["key"] == "gpu" and (vendor := gpus.vendor_of(note["value"])):
            scope.append(f"coalesce(resource, 'gpu') IN ('gpu', '{vendor}')")
        since, until = note["since"], note["until"] or 1e18
        # A job log rounds the finish down, so a task can seem to start up to a second early.
        touches = " AND ".join([*scope, f"finish > {since}", f"start < {until - 1}"])
        within = f"start > {since - 1} AND finish <= {until}"
        rules.append(NoteRule(note["id"], note["key"], note["value"], touches, within))
    return rules


def _on_card(card: str) -> str:
    """A model, a device number, or nvidia:1 where two makes both have that number."""
    if not (found := re.fullmatch(r"(?:(nvidia|amd|intel|apple):)?([0-9]{1,3})", card.lower())):
        return f"gpu = {literal(gpus.model_name(card))}"
    return f"gpu_index = {found[2]}" + (f" AND resource = '{found[1]}'" if found[1] else "")


def noted(rules: list[NoteRule], key: str, kind: str = "VARCHAR") -> str:
    """The value that the notes give a task for this key."""
    cases = "".join(
        f" WHEN {rule.touches} THEN CASE WHEN {rule.within} THEN {literal(rule.value)}::{kind} END"
        for rule in rules
        if rule.key == key
    )
    return f"CASE{cases} END" if cases else f"NULL::{kind}"


def noted_plan_class(rules: list[NoteRule]) -> str:
    """A note of a version ends the plan class that an earlier note gave to an earlier version."""
    with_class = {rule.id for rule in rules if rule.key == "plan_class"}
    ended = [
        replace(r, key="plan_class", value="")
        if r.key == "version" and r.id not in with_class
        else r
        for r in rules
    ]
    return f"nullif({noted(ended, 'plan_class')}, '')"


def noted_labels(rules: list[NoteRule]) -> str:
    """The other keys, as a JSON object."""
    as_json = [
        NoteRule(
            rule.id,
            rule.key,
            f"{json.dumps(rule.key)}:{json.dumps(rule.value)}",
            rule.touches,
            rule.within,
        )
        for rule in rules
        if rule.key not in FIELDS
    ]
    members = [noted(as_json, key) for key in sorted({rule.key for rule in as_json})]
    return (
        f"'{{' || nullif(concat_ws(',', {', '.join(members)}), '') || '}}'"
        if members
        else "NULL::VARCHAR"
    )


def straddles(rules: list[NoteRule], stated: dict[str, str]) -> str:
    """True for a task that ran across the edge of a note, unless evidence settles what the note is about."""
    edges = [
        f"({rule.touches} AND NOT ({rule.within}) AND {stated.get(rule.key, 'NULL')} IS NULL)"
        for rule in rules
    ]
    return " OR ".join(edges) or "false"
