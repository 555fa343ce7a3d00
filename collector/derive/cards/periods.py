"""Fill card_periods, where tasks look up their card, and card_history, for the gpus view."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from ....data import gpus
from ....util.sql_files import sql_file
from ... import limits
from ...observations import Card
from ...sql import Connection, column, one, put, records
from .history import history_of
from .installed import CardState, InstalledCard, clean_power_limits

FOREVER = 1e18

_HISTORY_FACTS = """
    name VARCHAR, pci_address VARCHAR, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT,
    gpu_index BIGINT, in_use BOOLEAN, pcie_gen_at_least BIGINT, pcie_width_at_least BIGINT,
    pcie_gen_max BIGINT, pcie_width_max BIGINT, memory_mb DOUBLE, power_limit_w DOUBLE"""
_HISTORY = f"host VARCHAR, vendor VARCHAR, since DOUBLE, until DOUBLE, {_HISTORY_FACTS}"
_PERIOD = """
    host VARCHAR, resource VARCHAR, card VARCHAR, since DOUBLE, until DOUBLE, changed_at DOUBLE,
    limit_since DOUBLE, cards BIGINT, gpu VARCHAR, driver VARCHAR, pcie_gen BIGINT,
    pcie_width BIGINT, pci_address VARCHAR, power_limit_w DOUBLE"""

_NOT_ONLY_FROM_A_SERVER = """FROM resolved_cards
    WHERE position < ? AND host IN (SELECT host FROM resolved_cards WHERE source != 'server')"""

_FACTS_FOR_TASKS = ("name", "driver", "pcie_gen", "pcie_width", "pci_address", "power_limit_w")

# What a task says of its card: the make or just "gpu"; and the number, the model or nothing.
CardKey = tuple[str, str]


class _CardFacts(NamedTuple):
    cards: int | None  # how many of that make were in use
    facts: tuple[object, ...]  # what all the cards that fit the key have in common

    @property
    def power_limit_w(self) -> object:
        return self.facts[_FACTS_FOR_TASKS.index("power_limit_w")]


def update(db: Connection) -> None:
    """Rebuild both tables."""
    observed = defaultdict(list)
    for row in records(db, _NOT_ONLY_FROM_A_SERVER, limits.CARDS_PER_HOST):
        observed[row["host"]].append(Card(**row))
    setups: list[tuple[object, ...]] = []
    periods: list[tuple[object, ...]] = []
    for host, cards in observed.items():
        known_cards = history_of(cards)
        for installed in known_cards:
            clean_power_limits(installed)
        setups += [
            (host, installed.vendor, *setup)
            for installed in known_cards
            for setup in _setups(installed)
        ]
        periods += [(host, *period) for period in _periods(known_cards)]
    put(db, "card_history", _HISTORY, setups)
    put(db, "card_periods", _PERIOD, periods)
    if one(db, "FROM seen_cards WHERE source = 'server' LIMIT 1"):
        _add_from_servers(db)


def _add_from_servers(db: Connection) -> None:
    """Add the cards that servers list. They are of too many hosts to go through one by one."""
    spellings = column(db, "SELECT DISTINCT name FROM seen_cards WHERE source = 'server'")
    models = [(spelling, gpus.model_name(spelling)) for spelling in spellings if spelling]
    put(db, "card_models", "spelling VARCHAR, model VARCHAR", models, temporary=True)
    db.execute(sql_file(__file__, "from_servers", forever=FOREVER))


def _setups(installed: InstalledCard) -> Iterator[tuple[object, ...]]:
    """A row for each link that the card has had, with the latest of its other facts."""
    since = installed.states[0].since
    for state, following in pairwise(installed.states):
        if _differ(state.link, following.link):
            yield since, following.since, *_listed_facts(state)
            since = following.since
    yield since, installed.until, *_listed_facts(installed.now)


def _listed_facts(state: CardState) -> list[object]:
    if state.twins:  # its number may be another card's
        state = replace(state, gpu_index=None)
    return [getattr(state, column.split()[0]) for column in _HISTORY_FACTS.split(",")]


def _differ(before: tuple[object, ...], after: tuple[object, ...]) -> bool:
    """A fact that only becomes known is no change."""
    pairs = zip(before, after, strict=True)
    return any(None not in (old, new) and old != new for old, new in pairs)


def _periods(known_cards: list[InstalledCard]) -> Iterator[tuple[object, ...]]:
    """Yield, for each card key, the periods in which its facts are constant."""
    beginnings = {state.since for installed in known_cards for state in installed.states}
    moments = sorted(beginnings | {installed.until or 0 for installed in known_cards})
    by_key: dict[CardKey, dict[float, _CardFacts]] = defaultdict(dict)
    for moment in moments:
        for key, found in _facts_by_key(_in_use(known_cards, moment)):
            by_key[key][moment] = found
    for key, by_moment in by_key.items():
        for period in _periods_of_key(moments, by_moment):
            yield *key, *period


def _periods_of_key(
    moments: list[float], by_key: dict[float, _CardFacts]
) -> Iterator[tuple[object, ...]]:
    """Yield one key's periods, each with its latest change and the start of its power limit."""
    starts = [next(same) for _, same in groupby(moments, by_key.get)]
    before, changed_at, limit_since = None, None, None
    for since, until in pairwise([*starts, FOREVER]):
        found = by_key.get(since)
        if found:
            if before and _differ(before.facts, found.facts):
                changed_at = since
            if not before or before.power_limit_w != found.power_limit_w:
                limit_since = since
            yield since, until, changed_at, limit_since, found.cards, *found.facts
        before = found


def _in_use(known_cards: list[InstalledCard], moment: float) -> dict[str, list[CardState]]:
    """The cards that BOINC may have used then, by make."""
    present = {installed: state for installed in known_cards if (state := installed.at(moment))}
    by_make = defaultdict(list)
    for installed, state in present.items():
        if state.in_use is not False:
            twins = [present[twin] for twin in state.twins if twin in present]
            by_make[installed.vendor].append(_as_known(state, twins))
    return by_make


def _as_known(state: CardState, twins: list[CardState]) -> CardState:
    """Keep only the facts that a card shares with the twins that it may be confused with."""
    shared: dict[str, Any] = {fact: _common([state, *twins], fact) for fact in _FACTS_FOR_TASKS}
    return replace(state, **shared)


def _facts_by_key(by_make: dict[str, list[CardState]]) -> Iterator[tuple[CardKey, _CardFacts]]:
    if not by_make:
        return
    every_card = [state for states in by_make.values() for state in states]
    for resource, states in (by_make | {"gpu": every_card}).items():
        # Cards of two makes rarely run the same app, so their number says nothing about it.
        is_one_make = resource != "gpu" or len(by_make) == 1
        count = len(states) if is_one_make else None
        fitting = {"": states} | _by_model(states) | _by_number(states, is_one_make)
        for card, candidates in fitting.items():
            facts = tuple(_common(candidates, fact) for fact in _FACTS_FOR_TASKS)
            yield (resource, card), _CardFacts(count, facts)


def _by_model(states: list[CardState]) -> dict[str, list[CardState]]:
    """Group cards by model. A card without a name could be any model."""
    models = {state.name for state in states if state.name}
    return {model: [state for state in states if state.name in (model, None)] for model in models}


def _by_number(states: list[CardState], is_one_make: bool) -> dict[str, list[CardState]]:
    """Group cards by device number, which each make counts from 0. One without could have any."""
    highest = max((state.gpu_index or 0) % limits.CARDS_PER_HOST for state in states)
    numbers = range(max(len(states), highest + 1))
    if not is_one_make:
        return dict.fromkeys(map(str, numbers), states)
    numbered = defaultdict(list)
    for state in states:
        numbered[state.gpu_index].append(state)
    fitting = {str(number): numbered[number] or numbered[None] for number in numbers}
    return {number: cards for number, cards in fitting.items() if cards}


def _common(states: list[CardState], fact: str) -> object:
    seen = {getattr(state, fact) for state in states}
    if fact == "driver":
        # One make's cards share a driver, so a card that was only counted doesn't make it unknown.
        seen.discard(None)
    return seen.pop() if len(seen) == 1 else None
