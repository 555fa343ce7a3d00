"""Add, list and remove notes: facts that the user states because no file records them."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from ...advice import Action, advise
from ...errors import BadValueError, CrunchbenchError
from .. import limits
from ..derive.identities.typed_names import LOOK_UPS
from ..derive.views import public
from ..derive.views.note_rules import ROUNDING_S, NoteRule, note_rules
from ..sql import Connection, column, one, records, rows
from ..text import quoted
from .contradictions import contradicted, may_be_covered
from .database import transaction

_NOTES = """
    SELECT * EXCLUDE (key, value), map(list(key ORDER BY key), list(value ORDER BY key)) AS facts
    FROM notes GROUP BY ALL ORDER BY id"""
_CARDS = """SELECT name FROM gpus UNION SELECT gpu FROM task_keys
    UNION SELECT value FROM notes WHERE key = 'gpu'"""


_COVERED_TASKS = """
    SELECT app, count(*) FROM noted_tasks
    WHERE {where} AND start > {after}::DOUBLE AND start < {before}::DOUBLE
        AND scope IN (SELECT scope FROM note_reach WHERE id = {id})
    GROUP BY app"""

_TASK_TIMES = """
    SELECT scope, app, list(start) AS start, list(finish) AS finish FROM noted_tasks
    WHERE {where} GROUP BY scope, app"""


@dataclass(frozen=True)
class Note:
    """A note, with the tasks that it covers and any warnings about it."""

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
    # For each of host, project and app that it names: what the tasks call it today.
    resolved: dict[str, list[str]] = field(default_factory=dict, repr=False, compare=False)

    def is_about(self, **names: str | None) -> bool:
        """Whether it may cover tasks of this host, project and app. None stands for any."""
        return all(name in self.resolved.get(kind, [name]) for kind, name in names.items() if name)

    @property
    def has_start(self) -> bool:
        """False if it holds for all the time before `until`."""
        return self.since.timestamp() > limits.EARLIEST

    @property
    def says(self) -> str:
        """Its facts, as they are typed."""
        return " ".join(f"{key}={value}" for key, value in self.facts.items())


@dataclass(frozen=True)
class Scope:
    """The tasks that a note is about, in the user's own words. Times are Unix seconds."""

    host: str | None
    project: str | None
    app: str | None
    gpu: str | None
    since: float
    until: float | None


def period(since: float | None, until: float | None) -> tuple[float, float | None]:
    """Check a note's dates, and fill in a missing start."""
    if since is None and until is None:
        raise BadValueError(
            "A note needs the date from which it holds, or the date until which it did."
        )
    since = since or limits.EARLIEST
    if until is not None and until <= since:
        raise BadValueError(
            advise(Action.NOTE_DATES) + ". A date alone means the start of that day."
        )
    return since, until


def add(
    db: Connection, facts: dict[str, str], scope: Scope, before: dict[str, str] | None = None
) -> Note:
    """Add a note, or return an identical one that exists.

    `before` becomes a second note, which lasts from the previous note of its keys until this one.
    """
    if before and scope.since <= limits.EARLIEST:
        raise BadValueError("To say what held before a note, give the date from which it holds.")
    with transaction(db):
        number = _insert(db, facts, scope)
        if before:
            since = _previous_change(note_rules(db), number, before)
            _insert(db, before, replace(scope, since=since, until=scope.since))
        public.define_tasks(db)
    rules = [rule for rule in note_rules(db) if rule.id == number]
    row = _as_row(number, facts, scope)
    return _note(row, rules, _coverage(db, rules), _contradictions(db, rules)[number], _cards(db))


def _as_row(number: int, facts: dict[str, str], scope: Scope) -> dict[str, Any]:
    return vars(scope) | {"id": number, "facts": dict(sorted(facts.items()))}


def _insert(db: Connection, facts: dict[str, str], scope: Scope) -> int:
    for row in records(db, _NOTES):
        if row == _as_row(row["id"], facts, scope):
            return int(row["id"])
    number: int = one(db, "SELECT coalesce(max(id), 0) + 1 FROM notes")
    db.executemany(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [[number, *vars(scope).values(), key, value] for key, value in facts.items()],
    )
    return number


def _previous_change(rules: list[NoteRule], number: int, keys: Container[str]) -> float:
    """When a note of these keys last began or ended before this one, for any of the same tasks."""
    own = next(rule for rule in rules if rule.id == number)
    edges = (
        edge
        for rule in rules
        if rule.key in keys and _may_share_tasks(rule, own)
        for edge in (rule.since, rule.until)
    )
    return max((edge for edge in edges if edge < own.since), default=limits.EARLIEST)


def _may_share_tasks(rule: NoteRule, other: NoteRule) -> bool:
    both = rule.only.keys() & other.only.keys()
    return all(
        rule.only[name] == other.only[name] or set(rule.only[name]) & set(other.only[name])
        for name in both
    )


def remove(db: Connection, number: int) -> None:
    """Delete the note with this number."""
    with transaction(db):
        if not one(db, "DELETE FROM notes WHERE id = ?", number):
            raise CrunchbenchError(f"There is no note {number}. " + advise(Action.LIST_NOTES) + ".")
        public.define_tasks(db)


def listed(db: Connection) -> list[Note]:
    """Return every note."""
    rules = note_rules(db)
    if not rules:
        return []
    covered, warnings = _coverage_by_note(db, rules), _contradictions(db, rules)
    cards, by_note = _cards(db), defaultdict(list)
    for rule in rules:
        by_note[rule.id].append(rule)
    return [
        _note(row, by_note[row["id"]], covered[row["id"]], warnings[row["id"]], cards)
        for row in records(db, _NOTES)
    ]


def _contradictions(db: Connection, rules: list[NoteRule]) -> defaultdict[int, list[str]]:
    """Return the warnings by note, in the order of its keys."""
    warnings = defaultdict(list)
    for rule, warning in reversed(contradicted(db, rules)):
        warnings[rule.id].append(warning)
    return warnings


def _cards(db: Connection) -> set[str]:
    """The models that files or notes name."""
    return set(column(db, _CARDS))


def _note(
    row: dict[str, Any],
    rules: list[NoteRule],
    by_app: Counter[str],
    contradictions: list[str],
    cards: set[str],
) -> Note:
    warnings = (*contradictions, *_about_scope(row, rules[0], bool(by_app), cards))
    dated: dict[str, Any] = row | {
        "since": _when(row["since"]),
        "until": row["until"] and _when(row["until"]),
    }
    resolved = {kind: list(rules[0].only[kind]) for kind in LOOK_UPS if row[kind]}
    return Note(
        **dated, tasks=by_app.total(), apps=sorted(by_app), warnings=warnings, resolved=resolved
    )


def _about_scope(
    row: dict[str, Any], rule: NoteRule, covers_tasks: bool, cards: set[str]
) -> Iterator[str]:
    if not covers_tasks and "gpu" in rule.only and cards.isdisjoint(rule.only["gpu"]):
        yield (
            f"Note {row['id']} names the card {quoted(row['gpu'])}, which no task has yet. "
            "A note takes a card's whole name, such as GTX 1080."
        )
    for kind in LOOK_UPS:
        if row[kind] and not rule.only[kind]:
            yield f"Note {row['id']} names the {kind} {quoted(row[kind])}, which no task has yet."
    if not covers_tasks and not row["app"] and "concurrency" in row["facts"]:
        yield (
            f"Note {row['id']} covers no task. "
            + advise(Action.NOTE_WITHOUT_APP)
            + ", concurrency is about GPU tasks only."
        )


def _when(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _coverage(db: Connection, rules: list[NoteRule]) -> Counter[str]:
    """Count by app the tasks wholly in one note's period and scope, overridden or not."""
    note = rules[0]
    query = _COVERED_TASKS.format(
        where=may_be_covered(rules),
        after=note.since - ROUNDING_S,
        before=note.until - ROUNDING_S,
        id=note.id,
    )
    return Counter(dict(rows(db, query)))


def _coverage_by_note(db: Connection, rules: list[NoteRule]) -> dict[int, Counter[str]]:
    """As `_coverage`, by note. Tasks are read once, since a query for each would take minutes."""
    import numpy as np

    periods = {rule.id: (rule.since, rule.until) for rule in rules}
    notes_in = dict(rows(db, "SELECT scope, list(DISTINCT id) FROM note_reach GROUP BY scope"))
    groups = db.execute(_TASK_TIMES.format(where=may_be_covered(rules))).fetchnumpy()
    covered: dict[int, Counter[str]] = defaultdict(Counter)
    for scope, app, starts, finishes in zip(*groups.values(), strict=True):
        numbers = notes_in.get(scope, [])
        by_finish = np.argsort(np.asarray(finishes), kind="stable")
        starts, finishes = np.asarray(starts)[by_finish], np.asarray(finishes)[by_finish]
        ranges = np.searchsorted(finishes, [periods[number] for number in numbers], side="right")
        for number, (first, end) in zip(numbers, ranges.tolist(), strict=True):
            (since, until), own = periods[number], starts[first:end]
            is_within = (own > since - ROUNDING_S) & (own < until - ROUNDING_S)
            if tasks := int(np.count_nonzero(is_within)):
                covered[number][app] += tasks
    return covered
