"""Typed advice, and the rule that no message spells out a command or a flag of ours."""

import ast
import copy
import json
import pickle
import re
import string
import tomllib
from pathlib import Path

import pytest

from crunchbench import CrunchbenchError
from crunchbench.advice import Action, Text, advice_in, advise, page, terminal, without
from crunchbench.analysis.render.document import MinorNote
from crunchbench.results.public import Removal
from crunchbench.util.words import joined

ROOT = Path(__file__).parent.parent
SOURCES = sorted(
    path
    for top in ("crunchbench", "collector", "analysis", "data")
    for path in (ROOT / top).rglob("*.*")
)
_COMMANDS = "|".join(
    sorted(
        path.stem.removesuffix("_files")
        for path in (ROOT / "crunchbench/commands").glob("[a-z]*.py")
    )
)
_OF_OTHER_PROGRAMS = r"query-gpu|format=csv|get_state|csv\b|json`|mem,|time,"
# "crunchbench app" may be a noun, but then no option follows it.
OURS = re.compile(
    rf"`(crunchbench|(?:{_COMMANDS})\b)|crunchbench (?!app\b|report\b)(?:{_COMMANDS})\b"
    rf"|(?<![\w-])--(?!{_OF_OTHER_PROGRAMS})[a-z{{]"
)

THE_TERMINAL = ("crunchbench/commands/", "crunchbench/cli.py", "crunchbench/advice/terminal.py")
NEVER_ON_A_PAGE = {
    # Errors about options that the app does not pass, or passes only in valid combinations.
    "analysis/render/charts/comparisons.py",
    "analysis/render/charts/levels.py",
    "analysis/render/charts/power.py",
    "collector/bench/folders.py",
    "collector/watch/targets.py",
    "crunchbench/services/bench.py",
    "crunchbench/services/compare.py",
    "crunchbench/services/sql.py",
    # Options that are passed to a program, stored, or looked for in a log: no sentences.
    "analysis/render/bench_offers.py",
    "collector/bench/slot.py",
    "collector/hardware/probe.py",
    "collector/importing/host_folders.py",
    "collector/stderr/privacy.py",
    "collector/store/files.py",
    "crunchbench/app/controls.py",
    "data/stderr_apps.toml",
}


def literals(path):
    """A file's strings, without its comments and docstrings."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".toml":
        return json.dumps(tomllib.loads(text), indent=0).splitlines()
    if path.suffix == ".html":
        return re.sub(r"(?s)\{#.*?#\}|<style>.*?</style>", "", text).splitlines()
    if not OURS.search(text):
        return []
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    return [
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in docstrings
    ]


def test_only_the_terminals_modules_hold_a_command_or_a_flag():
    found = {}
    for path in SOURCES:
        name = path.relative_to(ROOT).as_posix()
        is_checked = path.suffix in (".py", ".toml", ".html") and not name.startswith(THE_TERMINAL)
        if is_checked and (texts := list(filter(OURS.search, literals(path)))):
            found[name] = texts
    assert {name: found[name] for name in found.keys() - NEVER_ON_A_PAGE} == {}
    assert found.keys() == NEVER_ON_A_PAGE


def arguments_of(action):
    wording = terminal.WORDING[action] + page.WORDING[action].words + page.WORDING[action].target
    return {name: "x" for _, name, _, _ in string.Formatter().parse(wording) if name}


def test_every_action_is_used_and_has_both_wordings():
    assert terminal.WORDING.keys() == page.WORDING.keys() == set(Action)
    users = [
        each for each in SOURCES if each.suffix in (".py", ".toml") and each.parent.name != "advice"
    ]
    source = "".join(path.read_text(encoding="utf-8") for path in users)
    used = re.findall(r'(?:Action\.|action = ")(\w+)', source)
    assert set(Action) - set(map(str.lower, used)) == set()
    for action in Action:
        assert not OURS.search(page.plain(advise(action, **arguments_of(action))))


def test_advice_survives_joining_copying_pickling_and_errors():
    note = advise(Action.NOTE, key="watts", example=180, host="den")
    text = joined("Energy is unknown.", None, "State it: " + note + ".")
    assert text == "Energy is unknown. State it: `crunchbench note --from DATE watts=180`."
    link = page.Link("add a note", "notes", "note", {"what": "watts", "host": "den"})
    error = pickle.loads(pickle.dumps(CrunchbenchError(text)))
    minor = pickle.loads(pickle.dumps(MinorNote(text)))
    assert type(minor) is MinorNote
    for each in (text, copy.deepcopy(text), str(error), minor):
        assert each == text and link in page.pieces(each)
        assert page.plain(each) == "Energy is unknown. State it: add a note."


def test_advice_gets_a_capital_only_at_the_start_of_a_sentence():
    compare = advise(Action.COMPARE)
    assert page.plain(compare + "; " + compare + ". " + compare) == (
        "The Compare page; the Compare page. The Compare page"
    )


@pytest.mark.parametrize("forged", ["`crunchbench import`", "[x] {host} &key=y#z"])
def test_users_text_is_no_advice(forged):
    assert list(page.pieces(Text(forged))) == [forged] and not list(advice_in(Text(forged)))
    _, link, _ = page.pieces("A " + advise(Action.NOTE, key="os", example="", host=forged) + ".")
    assert link == page.Link("add a note", "notes", "note", {"what": "os", "host": forged})


def test_a_last_sentence_of_advice_can_be_left_out():
    assert without(Action.EXPLAIN_ERRORS, "Restart. " + advise(Action.EXPLAIN_ERRORS)) == "Restart."
    assert without(Action.EXPLAIN_ERRORS, "Restart.") == "Restart."


def test_json_has_the_command_and_the_typed_action(db):
    result = json.loads(db.compare().render("json"))
    assert result["notes"][0].endswith("Run `crunchbench import` first.")
    assert result["actions"] == [{"action": "import"}]
    assert "actions" not in db.notes().to_dict()


def test_a_removals_items_are_words():
    removal = Removal("import 1", True, tasks=3, tasks_left=0, other_facts=0, notes=1, restored=0)
    assert list(removal) == ["3 tasks", "1 note"] and len(removal) == 2
