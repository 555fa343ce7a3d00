"""SQL that reads project, app and series from a task's name, by data/task_names.csv.

The general rule: the first word is the family, which stands in for the app until a file states it.
The second word, if a serial number follows it, is the batch of work: MCM1_0197505 in
MCM1_0197505_1194_1.

This runs on millions of names, so it avoids capturing groups where it can.
"""

import re
from collections import defaultdict

from ....data import table
from ...sql import literal

# `split_part` builds a list of all the words, which takes three times as long.
_FIRST_WORD = "if(contains(name, '_'), substr(name, 1, instr(name, '_') - 1), name)"
# A made-up name has no family.
_FAMILY = f"""coalesce(nullif(CASE
    WHEN starts_with(name, '#') OR starts_with(name, 'shared-') THEN ''
    WHEN instr(name, '_') BETWEEN 2 AND strlen(name) - 3 THEN {_FIRST_WORD}
    ELSE regexp_extract(name, '^[A-Za-z]+') END, ''), 'unknown')"""
_SERIES = """CASE WHEN regexp_matches(name, '^[^_]*_[^_]{3,}_[^_]*_[^_]')
    THEN regexp_extract(name, '^[^_]*_[^_]*') END"""

# BOINC names a task after its workunit, with a number: PM0007_016D1_316_1. People count their own
# runs with a short label or a word, as in run_1, 1.52_3 or gtx1080_test_2, or in another way.
_ENDS_IN_A_NUMBER = r"^\S+_\d+$"
_COUNTS_RUNS = r"^(?:[^_]{1,8}|(?:.{0,15}[_.-])?[A-Za-z]+\d{0,4})_\d{1,4}$"
LOOKS_LIKE_BOINCS = f"""(regexp_matches(name, '{_ENDS_IN_A_NUMBER}')
    AND NOT (strlen(name) < 40 AND regexp_matches(name, '{_COUNTS_RUNS}')))"""


def with_name_facts(rows: str) -> str:
    """The query `rows`, with family, name_series and name_project beside its name column."""
    which = _which_rule([rule["pattern"] for rule in table("task_names")])
    return f"""
        SELECT * EXCLUDE (name_initial, name_rule), {_by_rule("project", "NULL")} AS name_project,
            {_by_rule("app", _FAMILY)} AS family, {_by_rule("series", _SERIES)} AS name_series
        FROM (SELECT *, {which} AS name_rule FROM (
            SELECT *, unicode(name) AS name_initial FROM ({rows})))"""


def _by_rule(column: str, without_a_rule: str) -> str:
    """SQL for what a name's rule gives in this column. Few cases are quicker to plan and to run."""
    texts: list[str] = []
    computed = defaultdict(list)
    for number, rule in enumerate(table("task_names"), 1):
        texts.append(literal(rule[column] or None))
        if re.search(r"[{\\]", rule[column]):
            computed[_filled_in(rule[column], rule["pattern"])].append(str(number))
    cases = "".join(
        f" WHEN name_rule IN ({', '.join(numbers)}) THEN {sql}" for sql, numbers in computed.items()
    )
    return f"""CASE WHEN name_rule IS NULL THEN {without_a_rule}{cases}
        ELSE [{", ".join(texts)}][name_rule] END"""


def _which_rule(patterns: list[str]) -> str:
    """Return SQL for the first pattern that matches. Initials are tested first, for speed."""
    cases = []
    for number, pattern in enumerate(patterns, 1):
        initial = f"name_initial = {ord(pattern[0])} AND " if _has_initial(pattern) else ""
        cases.append(f"WHEN {initial}{_matches(pattern)} THEN {number}")
    if others := [pattern for pattern in patterns if not _has_initial(pattern)]:
        # One search spares most names all the rules that no initial can rule out.
        last_with_initial = max(place for place, each in enumerate(patterns) if _has_initial(each))
        any_of_them = f"(?:{'|'.join(others)})"
        cases.insert(last_with_initial + 1, f"WHEN NOT {_matches(any_of_them)} THEN NULL")
    return f"CASE {' '.join(cases)} END"


def _matches(pattern: str) -> str:
    return f"regexp_matches(name, {literal('^' + pattern)})"


def number_in_name(column: str, kind: str) -> str:
    """An expression for what data/task_name_numbers.csv finds in `name` for this column."""
    cases = ""
    for rule in table("task_name_numbers"):
        if rule["column"] != column:
            continue
        test = "starts_with" if rule["sign"].startswith("^") else "contains"
        if rule["word"]:
            text = _word(rule["word"])
        else:
            text = f"regexp_extract(name, {literal(rule['pattern'])}, 1)"
        cases += f" WHEN {test}(name, {literal(rule['sign'].removeprefix('^'))}) THEN {text}"
    # A decimal takes no word such as 'nan'. Zero or less is no size.
    number = f"TRY_CAST(CASE {cases} END AS DECIMAL(12, 4))"
    return f"nullif(greatest({number}, 0), 0)::{kind}"


def _word(number: str) -> str:
    return _FIRST_WORD if number == "1" else f"split_part(name, '_', {number})"


def _has_initial(pattern: str) -> bool:
    """Whether every match starts with the pattern's first character."""
    return bool(re.match(r"\w(?![?*{])", pattern))


def _filled_in(template: str, pattern: str) -> str:
    """Turn a template into SQL. It holds words as {2}, their starts as {2:4}, groups and text."""
    parts = []
    for word, length, group, text in re.findall(r"\{(\d)(?::(\d+))?\}|\\(\d)|([^{\\]+)", template):
        if word:
            parts.append(f"substr({_word(word)}, 1, {length})" if length else _word(word))
        elif group:
            parts.append(f"regexp_extract(name, {literal('^' + pattern)}, {group})")
        else:
            parts.append(literal(text))
    return f"concat({', '.join(parts)})" if len(parts) > 1 else parts[0]
