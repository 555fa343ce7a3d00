"""What a task's name tells, as SQL. Known projects' rules are in data/task_names.csv.

The general rule: the first word is the family, which stands in for the app until a file states it.
The second word, if a serial number follows it, is the batch of work: MCM1_0197505 in MCM1_0197505_1194_1.

This runs on millions of names, so it cuts words out, which is far quicker than capturing groups.
"""

import re

from ....data import table
from ...sql import literal

_FAMILY = """coalesce(nullif(CASE WHEN instr(name, '_') BETWEEN 2 AND strlen(name) - 3
    THEN split_part(name, '_', 1) ELSE regexp_extract(name, '^[A-Za-z]+') END, ''), 'unknown')"""
_SERIES = """CASE WHEN strlen(split_part(name, '_', 2)) >= 3 AND split_part(name, '_', 4) != ''
    THEN split_part(name, '_', 1) || '_' || split_part(name, '_', 2) END"""


def with_name_facts(rows: str) -> str:
    """The query `rows`, with family, name_series and name_project beside its name column."""
    rules = table("task_names")
    which = family = series = project = ""
    unguarded = [rule["pattern"] for rule in rules if not _prefix(rule["pattern"])]
    for number, rule in enumerate(rules):
        if unguarded and not any(_prefix(later["pattern"]) for later in rules[number:]):
            # One search spares most names the rules that no prefix can rule out.
            which += f" WHEN NOT regexp_matches(name, {literal('^(?:' + '|'.join(unguarded) + ')')}) THEN NULL"
            unguarded = []
        matches = f"regexp_matches(name, {literal('^' + rule['pattern'])})"
        which += f" WHEN starts_with(name, {literal(_prefix(rule['pattern']))}) AND {matches} THEN {number}"
        family += f" WHEN {number} THEN {literal(rule['app'])}"
        project += f" WHEN {number} THEN {literal(rule['project'])}"
        series += f" WHEN {number} THEN {_filled_in(rule['series'], rule['pattern'])}"
    return f"""
        SELECT * EXCLUDE (name_rule), CASE name_rule {project} END AS name_project,
            CASE name_rule {family} ELSE {_FAMILY} END AS family,
            CASE name_rule {series} ELSE {_SERIES} END AS name_series
        FROM (SELECT *, CASE {which} END AS name_rule FROM ({rows}))"""


def number_in_name(column: str, kind: str) -> str:
    """An expression for what data/task_name_numbers.csv finds in `name` for this column."""
    cases = ""
    for rule in table("task_name_numbers"):
        if rule["column"] != column:
            continue
        test = "starts_with" if rule["sign"].startswith("^") else "contains"
        if rule["word"]:
            text = f"split_part(name, '_', {rule['word']})"
        else:
            text = f"regexp_extract(name, {literal(rule['pattern'])}, 1)"
        cases += f" WHEN {test}(name, {literal(rule['sign'].removeprefix('^'))}) THEN {text}"
    # A decimal takes no word such as 'nan'. Zero or less is no size.
    number = f"TRY_CAST(CASE {cases} END AS DECIMAL(12, 4))"
    return f"nullif(greatest({number}, 0), 0)::{kind}"


def _prefix(pattern: str) -> str:
    """The plain text that every match starts with."""
    found = re.match(r"(?:\w(?![?*{]))*", pattern)
    return found[0] if found else ""


def _filled_in(template: str, pattern: str) -> str:
    parts = []
    for word, length, group, text in re.findall(r"\{(\d)(?::(\d+))?\}|\\(\d)|([^{\\]+)", template):
        cut = f"split_part(name, '_', {word})"
        if word:
            parts.append(f"left({cut}, {length})" if length else cut)
        else:
            parts.append(
                f"regexp_extract(name, {literal('^' + pattern)}, {group})"
                if group
                else literal(text)
            )
    return " || ".join(parts) or "NULL"
