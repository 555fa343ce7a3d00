"""Each action as the app and the saved report word it, with the control that it links to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from .actions import Action
from .text import Advice, parts_of


class Wording(NamedTuple):
    """An action's words, which get a capital where they start a sentence."""

    words: str  # the link is in square brackets
    target: str = ""  # from "/", a control of the user's own computer, which the example lacks


@dataclass(frozen=True)
class Link:
    """Words that lead to a control. An empty field is taken out of the selection."""

    words: str
    page: str
    anchor: str
    fields: dict[str, str] = field(default_factory=dict)


def pieces(message: str) -> Iterator[str | Link]:
    """Yield a message's text and links, as a page shows them."""
    starts_sentence = True
    for part in parts_of(message):
        for piece in _worded(part, starts_sentence) if isinstance(part, Advice) else [part]:
            if words := _words(piece):
                starts_sentence = words.endswith((". ", "? "))
                yield piece


def plain(message: str) -> str:
    """Return a message in a page's words, for where there can be no link."""
    return "".join(map(_words, pieces(message)))


def _words(piece: str | Link) -> str:
    return piece.words if isinstance(piece, Link) else piece


def _worded(advice: Advice, starts_sentence: bool) -> list[str | Link]:
    words, target = WORDING[advice.action]
    if starts_sentence:
        first = 2 if words.startswith("[") else 1
        words = words[:first].upper() + words[first:]
    # The wording is split before the arguments go in, since they may be anyone's text.
    arguments = defaultdict(str, advice.arguments)
    arguments["options"] = _OPTION.sub(_option_in_words, arguments["options"])
    texts = [each.format_map(arguments) for each in words.replace("]", "[").split("[")]
    if not target:
        return list(texts)
    before, label, after = texts
    address = urlsplit(target)
    fields = parse_qsl(address.query, keep_blank_values=True)
    filled = {name: value.format_map(arguments) for name, value in fields}
    return [before, Link(label, address.path, address.fragment, filled), after]


def _option_in_words(typed: re.Match[str]) -> str:
    name, value, is_followed = typed.groups()
    return f"{_OPTION_NAMES.get(name, name)} {value}{',' * (is_followed is not None)}"


# An import's options are stored as they are typed. A value with a space is in quotation marks.
_OPTION = re.compile(r'-{2}([a-z-]+) ("(?:\\.|[^"\\])*"|\S+)(?=( -)?)')
_OPTION_NAMES = {
    "host": "computer",
    "tz": "time zone",
    "date-order": "date order",
}

WORDING = {
    Action.IMPORT: Wording("[add your files]", "/data#adding"),
    Action.IMPORT_AGAIN: Wording("[add your files] again", "/data#adding"),
    Action.IMPORT_SAVED_PAGES: Wording("[add the saved files]", "/data#adding"),
    Action.IMPORT_CREDIT: Wording(
        "it is in BOINC's folder, or you can [read the project's site]", "/data#site"
    ),
    Action.NAME_DATA_DIRECTORY: Wording("[name that folder].", "/data#this-computer"),
    Action.LIST_KINDS: Wording(""),
    Action.LIST_IMPORTS: Wording("see [what was added]", "data#imports"),
    Action.LIST_ALL_WARNINGS: Wording(""),
    Action.SHARED_FILE: Wording("its file to share"),
    Action.DATE_ORDER: Wording("[choose which] and add the file again", "/data#date_order"),
    Action.DECIMAL_MARK: Wording("[choose which] and add the file again", "/data#decimal"),
    Action.TIME_ZONE: Wording("[name its time zone] and add the file again", "/data#tz"),
    Action.ZONE_AND_HOST: Wording(
        "add it again with the right [time zone] and computer", "/data#tz"
    ),
    Action.NAME_PROJECT: Wording("[name the project] and add the file again", "/data#project"),
    Action.NAME_SERVER: Wording("[name the project] and add them again", "/data#project"),
    Action.OTHER_PROJECT: Wording("you named another. Leave [the project] empty", "/data#project"),
    Action.NAME_TASK: Wording("add it with [the task's name]", "/data#task"),
    Action.ONE_TASK: Wording("you named [one task]", "/data#task"),
    Action.COLUMNS: Wording(
        "[name its columns], such as timestamp,utilization.gpu,power.draw", "/data#columns"
    ),
    Action.COLUMNS_GIVEN: Wording("[your list of columns] names", "/data#columns"),
    Action.COLUMN_NAMES: Wording("[the list of columns] takes nvidia-smi's names", "/data#columns"),
    Action.WITH_HOST: Wording("with [the computer's name]", "/data#host"),
    Action.WITH_SAME_HOST: Wording("with the same [computer's name]", "/data#host"),
    Action.HOST_GIVEN: Wording("so the name that you gave"),
    Action.REPLACE_IMPORT: Wording("[undo import {number}]", "data#imports"),
    Action.UNDO_IMPORT: Wording("[undoing import {number}]", "data#imports"),
    Action.RESTORE_IMPORT: Wording("[restore import {number}]", "data#imports"),
    Action.RESTORE_ANY_IMPORT: Wording("[restoring import N]", "data#imports"),
    Action.IMPORT_OPTIONS: Wording("{options}"),
    Action.IMPORT_CARDS: Wording("[BOINC's files] name the others", "/data#this-computer"),
    Action.EARLIER_OPTIONS: Wording("used {options}, as given"),
    Action.FETCH_CREDIT: Wording("[read the project's site] for it", "/data#site"),
    Action.FETCH_APP_CREDIT: Wording("[read the project's site] for that", "/data#site"),
    Action.FETCH_INVALID: Wording("[read the site] to see them", "/data#site"),
    Action.FETCH_INSTEAD: Wording("let crunchbench [read the site]", "/data#site"),
    Action.FETCH_WINGMEN: Wording("[read the site], choosing your wingmen", "/data#site"),
    Action.SITE_LOGIN: Wording(
        "give [your account key or your browser's cookie] for the site", "/data#login"
    ),
    Action.SERVER_LOGIN: Wording("give the password [in place of the account key]", "/data#login"),
    Action.SITE_PROJECT: Wording("under [Project], with one of", "/data#site-project"),
    Action.FETCH_ALL: Wording("[reading everything]", "/data#everything"),
    Action.FETCH_AGAIN: Wording("[read it again] for the rest", "/data#site"),
    Action.HOST_NOT_USED: Wording("the computer's name is not used when only versions are read"),
    Action.WATCH: Wording("[leaving crunchbench running]", "/computers"),
    Action.LEAVE_RUNNING: Wording("[crunchbench running]", "/computers"),
    Action.START_RECORDING: Wording("[choose one to record]", "/computers"),
    Action.NAME_CLIENT: Wording("[add one]", "/computers#another"),
    Action.NAME_CLIENT_HOST: Wording(
        "[add it again], and say what to call it", "/computers#another"
    ),
    Action.NAME_CLIENTS: Wording("you can [rename them]", "/computers#hosts"),
    Action.LIST_CLIENTS: Wording("see [those being recorded]", "/computers"),
    Action.CLIENT_PASSWORD: Wording("[add the computer with that password]", "/computers#another"),
    Action.PASSWORD_FILE: Wording(""),
    Action.FIRST_CLIENT: Wording("[add one]", "/computers#another"),
    Action.SEE_DATA_DIRECTORY: Wording("[name BOINC's folder]", "/data#this-computer"),
    Action.PROBE_AND_WAIT: Wording(""),
    Action.PROBE: Wording("[the check of the cards]", "/data#this-computer"),
    Action.LIST_HOSTS: Wording("the [Computers] page", "computers#hosts"),
    Action.RENAME_OR_MERGE: Wording(
        "you can [rename it]. If they are one computer, give it the other's name", "computers#hosts"
    ),
    Action.RENAME_NUMBERED: Wording("you can [rename them].", "computers#hosts"),
    Action.RENAME: Wording("[rename that one].", "computers#hosts"),
    Action.LIST_ALL_HOSTS: Wording(""),
    Action.UNMERGE: Wording("you can [separate them again].", "computers#hosts"),
    Action.LIST_NOTES: Wording("see [your notes]", "notes"),
    Action.NOTE: Wording("[add a note]", "notes?what={key}&host={host}#note"),
    Action.NOTE_OF_HOST: Wording("[add a note]", "notes?what={key}&host={host}#note"),
    Action.NOTE_UNQUOTED: Wording("[add a note]", "notes?what={key}&host={host}#note"),
    Action.NOTE_EARLIER_CARD: Wording(
        "[add a note] of each, with what it was before.", "notes?what=gpu&host={host}#note"
    ),
    Action.NOTE_CONCURRENCY: Wording("[a note]", "notes?what=concurrency&host={host}#note"),
    Action.NOTE_DATES: Wording("a note must end after it starts"),
    Action.NOTE_WITHOUT_APP: Wording("if no app is named"),
    Action.NOTE_SCOPE: Wording("the form's other fields say"),
    Action.COMPARE: Wording("the [Compare] page", "compare?by=version&baseline="),
    Action.COMPARE_BY: Wording("the [Compare] page", "compare?by={factor}&baseline=&pool="),
    Action.COMPARE_BY_DATE: Wording("[a comparison by date]", "compare?by=period"),
    Action.POOL: Wording("[combining computers by {factor}]", "compare?pool={factor}"),
    Action.ALL_TASKS: Wording("you can [use all tasks]", "compare?all_tasks=on"),
    Action.NARROW: Wording("to see others, choose a computer, a card or dates"),
    Action.CHOOSE_HOST: Wording("choose a computer to see its own"),
    Action.EXPLAIN_HOST: Wording("choose a computer to see its errors"),
    Action.ONE_HOST: Wording("choose a computer to see its setups"),
    Action.LOOK_BACK: Wording("choose an earlier end date to see them"),
    Action.CHART_OTHER_HOSTS: Wording("choose a computer to see others"),
    Action.SUMMARY: Wording(
        "the [Cards] page", "cards?host=&gpu=&app=&project=&version=&since=&until="
    ),
    Action.SUMMARY_ROWS: Wording("which the [Compare] page shows", "compare"),
    Action.EXPLAIN: Wording("[What went wrong]", "problems"),
    Action.EXPLAIN_ERRORS: Wording("see [what the errors mean].", "problems"),
    Action.EXPLAIN_FILE: Wording("paste a log there."),
    Action.IMPORT_AND_EXPLAIN: Wording("open [What went wrong]", "problems"),
    Action.COSTS: Wording("the [Costs] page", "costs"),
    Action.SET_PRICE: Wording(", on the [Costs] page", "costs#price"),
    Action.REPORT_ON_HOST: Wording("save the report from a card's page"),
    Action.SEE_DETAILS: Wording(""),
    Action.MORE_CAVEATS: Wording("{number} more caveats are not shown"),
    Action.MORE_DETAILS: Wording("not shown:"),
    Action.MORE_MODELS: Wording("not shown:"),
    Action.ALL_CARDS: Wording("the [Cards] page has all", "cards"),
    Action.TUNE: Wording("the [Tune] page", "/tune"),
    Action.RESTORE_TUNE: Wording("[Put my set-up back]", "/tune#unfinished"),
    Action.RESUME_TUNE: Wording("[Go on with it]", "/tune#unfinished"),
    Action.TUNE_ELSEWHERE: Wording(""),
    Action.TUNE_FOLDER: Wording("on the [Tune] page", "/tune"),
    Action.TUNE_FOLDER_GIVEN: Wording("the data directory is this client's"),
    Action.TUNE_SETTINGS: Wording("not ticked"),
    Action.TUNE_PROJECT: Wording("its project"),
    Action.BENCH_OFFER: Wording("a benchmark of both on the same task can settle it."),
    Action.BENCH: Wording(""),
    Action.BENCH_PORT: Wording(""),
    Action.BENCH_CLIENT: Wording("check [BOINC's folder]", "/data#this-computer"),
    Action.BENCH_APP: Wording("choose one on the [Compare] page", "compare"),
    Action.BENCH_PROJECT: Wording("choose one on the [Compare] page", "compare"),
    Action.BENCH_OUTPUTS: Wording(""),
    Action.LONGER_BUDGET: Wording("a longer benchmark"),
    Action.KEPT_PROGRAMS: Wording("[Settings]", "/settings#kept-programs"),
    Action.OTHER_DATABASE: Wording("check that you may write there"),
    Action.OTHER_FILE: Wording("move it aside, and start again"),
    Action.OR_OTHER_DATABASE: Wording(""),
    Action.OR_OTHER_FILE: Wording(""),
}
