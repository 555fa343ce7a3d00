"""Where a note says one thing, and the evidence another."""

from typing import NamedTuple

from ...sql_files import sql_file
from ..derive.views.noted import NoteRule, note_rules
from ..sql import Connection, literal, rows

# An estimate dips at the ends of a log, so a smaller share of tasks against a note is no news.
_LEAST_AGAINST_CONCURRENCY = 1 / 3


class _Evidence(NamedTuple):
    """SQL over carded_tasks."""

    seen: str
    is_firm: str  # a file says it of the task itself, and so beats the note


_EVIDENCE = {
    "version": _Evidence("version", "true"),
    "plan_class": _Evidence("plan_class", "true"),
    "gpu": _Evidence("seen_gpu", "stated_gpu IS NOT NULL"),
    "driver": _Evidence("driver", "stated_driver IS NOT NULL"),
    "pcie_gen": _Evidence("pcie_gen", "stated_gen IS NOT NULL"),
    "pcie_width": _Evidence("pcie_width", "stated_width IS NOT NULL"),
}


def contradictions(db: Connection) -> list[str]:
    rules = note_rules(db)
    return list(filter(None, (contradiction(db, rule, rules) for rule in reversed(rules))))


def contradiction(db: Connection, rule: NoteRule, rules: list[NoteRule]) -> str | None:
    """`rules` are all that there are, latest first."""
    stated, evidence = literal(rule.value), _EVIDENCE.get(rule.key)
    is_of_concurrency = rule.key == "concurrency"
    if is_of_concurrency:
        stated, evidence = f"round({stated}::DOUBLE)::BIGINT", _of_concurrency(stated)
    if evidence is None:
        return None
    later = [other.touches for other in rules[: rules.index(rule)] if other.key == rule.key]
    overridden = " OR ".join(["false", *later])
    query = sql_file(
        __file__,
        "contradiction",
        rule=rule,
        evidence=evidence,
        stated=stated,
        overridden=overridden,
    )
    ((against, covered, commonest, is_firm),) = rows(db, query)
    if not against or (is_of_concurrency and against < _LEAST_AGAINST_CONCURRENCY * covered):
        return None
    return (
        f"Note {rule.id} says {rule.key}={rule.value}, but this contradicts the evidence for "
        f"{against:,} of its {covered:,} tasks, which shows {commonest}. "
        + _which_wins(rule, commonest, is_firm)
    )


def _of_concurrency(stated: str) -> _Evidence:
    # Several cards can explain more overlap than the note states, but nothing explains less.
    too_few = f"CASE WHEN concurrency_on_host < {stated}::DOUBLE THEN concurrency_on_host END"
    seen = f"round(coalesce(concurrency, estimated_concurrency, {too_few}))::BIGINT"
    return _Evidence(seen, "concurrency IS NOT NULL")


def _which_wins(rule: NoteRule, commonest: float, is_firm: bool) -> str:
    if is_firm:
        return "For those tasks the files win."
    text = "The note wins; remove it if it is wrong."
    if rule.key == "concurrency" and commonest < float(rule.value):
        text += " That count is an estimate, and is too low where the computer was often off."
    return text
