"""Parse the setup (card, app, version and so on) from a row's cells or the text above its table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ....data import gpus
from ....data.names import known_apps
from ....errors import BadValueError
from ... import values
from ...dates import Calendar
from ...observations import Problem
from ...site import phrases
from ...text import quoted
from ..tables import cells, headings
from ..tables.fields import FieldValues
from ..tables.headings import Column
from .summary_headings import CURRENCIES, SETUP_COLUMNS

# The card's mean draw and its price, each with the largest that is possible.
COST_COLUMNS = {"watts": 9999, "price": 1e9}
_CURRENCY = re.compile(rf"(?i)(?:\b[A-Z]{{1,2}})?[$€£¥]|(?<![a-z]){CURRENCIES}\b")
_AROUND_AN_AMOUNT = re.compile(r"(?i)^(?:~|ca\.|about)|(?:w|watts?|[.,]-)$")
_NAME_AND_VALUE = re.compile(r"[-*•\s]*([^:,;\t]{1,30}?) ?(?::[,;]?|[,;\t])\s*(\S.{0,200})")
_A_VERSION = re.compile(r"(?i)(?:.* )?v?\d{1,3}\.\d\d(?: .*)?")
_VERSION_IN_A_TITLE = re.compile(r"(?i)\bv(?:ersion)? ?(\d{1,3}\.\d\d)\b")
_SETTINGS = {
    "link": re.compile(r"(?i)(pci-?e [\d. x×]+)"),
    "concurrency": re.compile(r"(?i)(\d+) (?:tasks? )?at a time(?: \(.*\))?"),
    "driver": re.compile(r"(?i)driver (\d[\d.]*)(?: \(.*\))?"),
}
# "GPU", "GPU 1", "Card #2" or "1st GPU".
_NUMBERED_CARD = re.compile(r"(?i)(?:(\d)(?:st|nd|rd|th) )?(?:gpu|card|device) ?#?(\d?)")
_LINK_AFTER_A_CARD = re.compile(
    r"(?i)(?<![ ,(@-])[ ,(@-]++(?:(?:in|on|at) )?(?:a )?"
    r"(pci-?e[ :]*(?:gen ?)?(?:\d(?:\.\d)?)? ?[x×] ?\d\d?)\b.*"
)


def parse_cell(name: str, text: str) -> FieldValues:
    """The fields that one cell gives. Raises BadValueError."""
    if text.lower() in values.MISSING or text.lower().startswith("unknown"):
        return {}
    if name == "concurrency":  # as in "3 at a time", or "4 @ 0.2 CPUs + 0.25 GPUs"
        text = re.sub(r"(?i)(?<=\d) ?(?:@|at |tasks?\b|\().*", "", text)
    if name == "link":  # as in "Version 3 x16"
        text = re.sub(r"(?i)\bv(?:er(?:sion)?)?\.? ?(?=\d)", "", text)
    value = cells.parser_for(name, Column(0, name), Calendar(), None)(text)
    if name == "version":
        return _known({"version": value[0], "plan_class": value[1]})
    if name == "link":
        return _known({"pcie_gen": value[0], "pcie_width": value[1]})
    if name == "app":
        return dict(phrases.application(value))
    if name == "gpu":
        if gpus.vendor_of(value) == "amd":  # people add the memory, and AMD's drivers don't
            value = re.sub(r"(?i)\W+\d\d? ?GB\)?$", "", value)
        return {"resource": "cpu"} if value.lower() == "cpu" else {"gpu": gpus.model_name(value)}
    return {name: value}


def parse_cost(name: str, text: str, mark: str | None) -> FieldValues:
    """The watts or the price in a cell. A word, such as "stock", leaves it unknown."""
    bare = _AROUND_AN_AMOUNT.sub("", _CURRENCY.sub("", text[:100]).strip()).strip()
    if not re.search(r"\d", bare):
        return {}
    if found := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", bare):  # neither has three decimals
        mark = "," if found[1] == "." else "."
    elif found := re.fullmatch(r"\d+([.,])\d\d?", bare):
        mark = found[1]
    amount = values.number(bare, mark)
    if not 0 <= amount <= COST_COLUMNS[name]:
        raise BadValueError(f"{quoted(text)} is not a possible value")
    return _known({name: amount})


def mixed_currencies(prices: Iterable[str]) -> Iterator[Problem]:
    """Warn if these cells name several currencies. No rate of exchange is known."""
    signs = {"$": "usd", "€": "eur", "£": "gbp", "¥": "jpy"}
    named = {found[0].lower() for cell in prices if (found := _CURRENCY.search(cell[:100]))}
    if len({signs.get(each, each[:3]) for each in named}) > 1:
        yield Problem("the prices are in several currencies, so none is used. Convert them to one")


def _known(facts: FieldValues) -> FieldValues:
    return {name: value for name, value in facts.items() if value}


def parse_label(text: str) -> FieldValues:
    """The fields in a title or an unheaded cell, if it can only be one part of a setup."""
    text = text.strip(" :,;\t|")[:100]
    for name, pattern in _SETTINGS.items():
        if found := pattern.fullmatch(text):
            with suppress(BadValueError):
                return parse_cell(name, found[1])
    if len(text.split()) <= 6 and gpus.architecture(text) and not _A_VERSION.fullmatch(text):
        return parse_cell("gpu", text)
    if text.lower() in known_apps():
        return {"app": text}
    facts = phrases.application(text) if _A_VERSION.fullmatch(text) else {}
    if facts and facts.get("app", "").lower() in ("", *known_apps()):
        return dict(facts)
    # As in "BRP6 (Parkes PMPS XT v1.52)".
    app, bracket, _ = text.partition(" (")
    if bracket and app.lower() in known_apps():
        versions = _VERSION_IN_A_TITLE.findall(text)
        return {"app": app} | ({"version": versions[0]} if len(versions) == 1 else {})
    return {}


def parse_title(line: str) -> FieldValues:
    """The facts in a list such as "BRP6, GTX 660, 3 at a time". Prose gives none."""
    if re.search(r"[\t|]|  ", line.strip()):  # a row of some other table
        return {}
    parts = [parse_label(part) for part in re.split(r", (?![^()]{0,80}\))", line[:400])]
    if sum(map(bool, parts)) < max(2, len(parts) / 2):
        return {}
    return {name: value for facts in parts for name, value in facts.items()}


def card_number(label: str) -> str | None:
    """The number in a label such as "GPU 1" or "2nd GPU": empty for "GPU", None for other words."""
    found = _NUMBERED_CARD.fullmatch(label.strip())
    return (found[1] or found[2]) if found else None


def card_and_link(text: str) -> FieldValues:
    """The fields in a card's name, which its PCIe link may follow. Raises BadValueError."""
    found = _LINK_AFTER_A_CARD.search(text)
    if not found:
        return parse_cell("gpu", text)
    return parse_cell("gpu", text[: found.start()]) | parse_cell("link", found[1].replace(":", ""))


def listed_card(line: str) -> tuple[str, FieldValues] | None:
    """The number and the facts in a line such as "GPU 2: GTX 750 Ti, PCIe 2 x4"."""
    found = _NAME_AND_VALUE.fullmatch(line.rstrip(",;\t "))
    number = card_number(found[1]) if found else None
    if found and number is not None:
        with suppress(BadValueError):
            facts = card_and_link(found[2])
            # After a number there may also be a time, a temperature or "none".
            if not number or gpus.vendor_of(found[2]):
                return number, facts
    return None


def parse_preamble(lines: Iterable[str]) -> FieldValues:
    """The fields in lines such as "GPU: GTX 660". Other prose is ignored."""
    facts: FieldValues = {}
    title: FieldValues = {}
    cards: dict[str, FieldValues] = {}
    for line in lines:
        if listed := listed_card(line):
            cards[listed[0]] = listed[1]
            continue
        if in_title := parse_title(line):
            title = in_title
            continue
        found = _NAME_AND_VALUE.fullmatch(line.rstrip(",;\t "))
        if not found:
            facts |= parse_label(line)
            continue
        heading = re.sub(r"(?i)^(?:pci-?e )?slot.*", "link", found[1].removesuffix(" Type"))
        # "Host: Linux on an old Dell" describes a computer, and does not name it.
        for name in headings.columns_in([heading]).keys() & set(SETUP_COLUMNS) - {"host"}:
            with suppress(BadValueError):
                facts |= parse_cell(name, found[2])
    # The figures may be of any of the cards, so only what those have in common is known.
    first, *others = list(cards.values()) or [{}]
    return (
        title
        | facts
        | {
            name: value
            for name, value in first.items()
            if all(other.get(name) == value for other in others)
        }
    )
