"""Notes: what the user states about a period, because no file records it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from ...data import gpus
from ...errors import BadValueError, CrunchbenchError
from .. import limits, values
from ..derive.views import public
from ..derive.views.noted import NoteRule, matching_names, note_rules
from ..sql import Connection, literal, one, records
from ..text import quoted
from .database import transaction

_RESERVED = ("host", "project", "app", "series", "name")


@dataclass(frozen=True)
class Note:
    id: int
    facts: dict[str, str]
    since: datetime
    until: datetime | None
    host: str | None
    project: str | None
    app: str | None
    gpu: str | None
    tasks: int  # that ran wholly in its period
    apps: list[str]  # of those tasks
    warnings: tuple[str, ...] = ()


def checked(facts: Mapping[str, object]) -> dict[str, str]:
    """The facts in the spelling of the tasks view."""
    stored: dict[str, object] = {}
    for typed, given in facts.items():
        key, value = typed.strip().lower(), str(given).strip()
        if not re.fullmatch(r"[^\W\d][\w.-]{0,39}", key) or key in _RESERVED:
            hint = (
                f"use --{key} to say which tasks the note is about"
                if key in _RESERVED[:3]
                else "use another word"
            )
            raise BadValueError(f"{quoted(typed)} can't be a note's key: {hint}.")
        if not value or len(value) > 200:
            raise BadValueError(f"The value of {key} must have 1 to 200 characters.")
        if key == "version":
            stored["version"], plan_class = values.version(value)
            stored.setdefault("plan_class", plan_class)
        elif key in ("pcie", "link"):
            stored["pcie_gen"], stored["pcie_width"] = values.link(value)
        elif key in ("gpu", "card"):
            stored["gpu"] = gpus.model_name(value)
        elif key in ("concurrency", "pcie_gen", "pcie_width"):
            number = values.number(value.strip("xX×"), None)
            if not 1 <= number <= 4096 or (key != "concurrency" and number % 1):
                raise BadValueError(
                    f"{key}={value} is not possible. Give a whole number, such as {key}=2."
                )
            stored[key] = f"{number:g}"
        else:
            stored[key] = value
    if not stored:
        raise BadValueError("A note needs at least one KEY=VALUE, such as version=1.52.")
    return {key: str(value) for key, value in stored.items() if value is not None}


def add(
    db: Connection,
    facts: Mapping[str, object],
    since: float | None,
    until: float | None,
    scope: dict[str, str | None],
) -> Note:
    stated = checked(facts)
    if since is None and until is None:
        raise BadValueError(
            "A note needs the date from which it holds, or the date until which it did."
        )
    since = since or limits.EARLIEST
    if until is not None and until <= since:
        raise BadValueError(
            "--until must be later than --from. A date alone means the start of that day."
        )
    place = [scope[kind] for kind in ("host", "project", "app", "gpu")]
    with transaction(db):
        same = [
            note.id
            for note in listed(db)
            if (note.facts, [note.host, note.project, note.app, note.gpu]) == (stated, place)
            and (note.since, note.until) == (_when(since), until and _when(until))
        ]
        number = same[0] if same else one(db, "SELECT coalesce(max(id), 0) + 1 FROM notes")
        if not same:
            rows = [[number, *place, since, until, *fact] for fact in stated.items()]
            db.executemany("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            public.define_public(db)
    return next(note for note in listed(db) if note.id == number)


def remove(db: Connection, number: int) -> None:
    with transaction(db):
        if not one(db, "DELETE FROM notes WHERE id = ?", number):
            raise CrunchbenchError(
                f"There is no note {number}. `crunchbench note --list` shows their numbers."
            )
        public.define_public(db)


def listed(db: Connection) -> list[Note]:
    rules = note_rules(db)
    notes = []
    for row in records(
        db,
        """SELECT * EXCLUDE (key, value), map(list(key ORDER BY key), list(value ORDER BY key)) AS facts
        FROM notes GROUP BY ALL ORDER BY id""",
    ):
        own = [rule for rule in rules if rule.id == row["id"]]
        covered = " OR ".join(f"({rule.touches} AND {rule.within})" for rule in own)
        apps = dict(
            db.execute(
                f"SELECT app, count(*) FROM carded_tasks WHERE {covered} GROUP BY app"
            ).fetchall()
        )
        warnings = [found for rule in own if (found := _contradiction(db, rule, rules))]
        warnings += [
            f"Note {row['id']} names the {kind} {quoted(row[kind])}, which no task has yet."
            for kind in ("host", "project", "app")
            if row[kind] and not matching_names(db, kind, row[kind])
        ]
        if not apps and not row["app"] and "concurrency" in row["facts"]:
            warnings.append(
                f"Note {row['id']} covers no task. Without --app, concurrency is about GPU tasks only."
            )
        row |= {"since": _when(row["since"]), "until": row["until"] and _when(row["until"])}
        notes.append(
            Note(**row, tasks=sum(apps.values()), apps=sorted(apps), warnings=tuple(warnings))
        )
    return notes


def contradictions(db: Connection) -> list[str]:
    rules = note_rules(db)
    return [found for rule in reversed(rules) if (found := _contradiction(db, rule, rules))]


def _contradiction(db: Connection, rule: NoteRule, rules: list[NoteRule]) -> str | None:
    value = literal(rule.value)
    evidence = {
        "version": ("version", "true"),
        "plan_class": ("plan_class", "true"),
        "gpu": ("seen_gpu", "stated_gpu IS NOT NULL"),
        "driver": ("driver", "stated_driver IS NOT NULL"),
        "pcie_gen": ("pcie_gen", "stated_gen IS NOT NULL"),
        "pcie_width": ("pcie_width", "stated_width IS NOT NULL"),
        # Several cards can explain more overlap than the note states, but nothing explains less.
        "concurrency": (
            "round(coalesce(concurrency, estimated_concurrency, "
            f"CASE WHEN concurrency_on_host < TRY_CAST({value} AS DOUBLE) THEN concurrency_on_host END))::BIGINT",
            "concurrency IS NOT NULL",
        ),
    }
    if rule.key not in evidence:
        return None
    seen, firm = evidence[rule.key]
    stated = f"round({value}::DOUBLE)::BIGINT" if rule.key == "concurrency" else value
    later = [other.touches for other in rules[: rules.index(rule)] if other.key == rule.key]
    against, covered, commonest, firmly = db.execute(
        f"""SELECT count(*) FILTER (differs), count(*), mode(seen) FILTER (differs), bool_or(firm) FILTER (differs)
        FROM (SELECT {seen} AS seen, {seen} != {stated} AS differs, {firm} AS firm FROM carded_tasks
              WHERE {rule.touches} AND {rule.within} AND ({" OR ".join(later) or "false"}) IS NOT TRUE)"""
    ).fetchall()[0]
    # An estimate dips at the ends of a log, so a few tasks against a note are no contradiction.
    if not against or (rule.key == "concurrency" and against * 3 < covered):
        return None
    winner = (
        "For those tasks the files win." if firmly else "The note wins; remove it if it is wrong."
    )
    if not firmly and rule.key == "concurrency" and commonest < float(rule.value):
        winner += " That count is an estimate, and is too low where the computer was often off."
    return (
        f"Note {rule.id} says {rule.key}={rule.value}, but this contradicts the evidence for {against:,} of its "
        f"{covered:,} tasks, which shows {commonest}. {winner}"
    )


def _when(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
