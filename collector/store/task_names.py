"""What a task's name tells, as SQL. Known projects' rules are in data/task_names.csv.

The general rule: the first word is the family, which stands in for the app until a file states it.
The second word, if a serial number follows it, is the batch of work: MCM1_0197505 in MCM1_0197505_1194_1.
"""

from ...data import table
from .sql import literal

_FAMILY = r"""coalesce(nullif(CASE WHEN instr(name, '_') BETWEEN 2 AND length(name) - 3
    THEN left(name, instr(name, '_') - 1) ELSE regexp_extract(name, '^[A-Za-z]+') END, ''), 'unknown')"""
_SERIES = r"nullif(regexp_extract(name, '^([^_]+_[^_]{3,})_.+_\d+$', 1), '')"


def with_name_facts(rows: str) -> str:
    """The query `rows`, with family, name_series and name_project beside its name column."""
    rules = table("task_names")
    any_rule = literal("^(?:" + "|".join(rule["pattern"] for rule in rules) + ")")
    which = family = series = project = ""
    for number, rule in enumerate(rules):
        pattern = f"^(?:{rule['pattern']})"
        filled_in = f"regexp_replace(name, {literal(pattern + '.*')}, {literal(rule['series'])})"
        which += f" WHEN regexp_matches(name, {literal(pattern)}) THEN {number}"
        family += f" WHEN {number} THEN {literal(rule['app'])}"
        project += f" WHEN {number} THEN {literal(rule['project'])}"
        series += f" WHEN {number} THEN nullif(rtrim({filled_in}), '')"
    return f"""
        SELECT * EXCLUDE (name_rule), CASE name_rule {project} END AS name_project,
            CASE name_rule {family} ELSE {_FAMILY} END AS family,
            CASE name_rule {series} ELSE {_SERIES} END AS name_series
        FROM (SELECT *, CASE WHEN NOT regexp_matches(name, {any_rule}) THEN NULL {which} END AS name_rule
              FROM ({rows}))"""
