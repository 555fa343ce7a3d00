"""The tables that tell a task its card: card_periods for the join, and card_lives for people."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from ... import limits
from ...observations import Card
from ...sql import Connection, put, records
from ..identities.names import placed
from .history import Life, State, lives_of

_SHARED = ("name", "driver", "pcie_gen", "pcie_width", "pci_address")
_LIFE = {
    "name": "VARCHAR", "pci_address": "VARCHAR", "driver": "VARCHAR", "pcie_gen": "BIGINT", "pcie_width": "BIGINT",
    "gpu_index": "BIGINT", "in_use": "BOOLEAN", "pcie_gen_at_least": "BIGINT", "pcie_width_at_least": "BIGINT",
    "pcie_gen_max": "BIGINT", "pcie_width_max": "BIGINT", "memory_mb": "DOUBLE", "power_limit_w": "DOUBLE",
}  # fmt: skip
FOREVER = 1e18


def update(db: Connection) -> None:
    sightings = defaultdict(list)
    for row in records(db, placed("seen_cards")):
        if row["position"] < limits.CARDS_PER_HOST:
            sightings[row["host"]].append(Card(**row))
    hosts = {host: lives_of(cards) for host, cards in sightings.items()}
    put(
        db,
        "card_lives",
        "host VARCHAR, vendor VARCHAR, since DOUBLE, until DOUBLE, "
        + ", ".join(map(" ".join, _LIFE.items())),
        [
            (host, life.vendor, *setup)
            for host, lives in hosts.items()
            for life in lives
            for setup in _setups(life)
        ],
    )
    put(
        db,
        "card_periods",
        """host VARCHAR, resource VARCHAR, card VARCHAR, since DOUBLE, until DOUBLE, changed BOOLEAN, cards BIGINT,
        gpu VARCHAR, driver VARCHAR, pcie_gen BIGINT, pcie_width BIGINT, pci_address VARCHAR""",
        [(host, *period) for host, lives in hosts.items() for period in _periods(lives)],
    )


def _setups(life: Life) -> Iterator[tuple[object, ...]]:
    """A row for each link that the card has had, with the latest of its other facts."""
    since = life.states[0].since
    for state, following in zip(life.states, [*life.states[1:], None], strict=True):
        if following is None or _differ(
            (state.pcie_gen, state.pcie_width), (following.pcie_gen, following.pcie_width)
        ):
            state = replace(state, gpu_index=None) if state.twins else state
            yield (
                since,
                following.since if following else life.until,
                *(getattr(state, fact) for fact in _LIFE),
            )
            since = following.since if following else since


def _differ(before: tuple[object, ...], after: tuple[object, ...]) -> bool:
    return any(
        old is not None and new is not None and old != new
        for old, new in zip(before, after, strict=True)
    )


def _periods(lives: list[Life]) -> Iterator[tuple[object, ...]]:
    """What holds for a task that knows its card's number, or its model, or only that it used a GPU."""
    moments = sorted(
        {state.since for life in lives for state in life.states}
        | {life.until or 0 for life in lives}
    )
    timelines: dict[tuple[str, str], dict[float, tuple[Any, ...]]] = defaultdict(dict)
    for moment in moments:
        then = {
            life: life.states[bisect_right(life.states, moment, key=lambda state: state.since) - 1]
            for life in lives
            if life.states[0].since <= moment < (life.until or FOREVER)
        }
        present = defaultdict(list)
        for life, state in then.items():
            if state.in_use is not False:
                present[life.vendor].append(
                    _as_known(state, [then[twin] for twin in state.twins if twin in then])
                )
        vendors = len(present)
        present["gpu"] = [state for states in present.values() for state in states]
        for resource, states in present.items():
            # Cards of two vendors rarely run the same app, so their number says nothing about it.
            count = len(states) if resource != "gpu" or vendors == 1 else None
            for card, candidates in _candidates(states, numbered=count is not None).items():
                timelines[resource, card][moment] = (
                    count,
                    *(_common(candidates, fact) for fact in _SHARED),
                )
    for key, timeline in timelines.items():
        stretches = [(next(group), facts) for facts, group in groupby(moments, timeline.get)]
        before = None
        for (since, facts), (until, _) in zip(
            stretches, [*stretches[1:], (FOREVER, None)], strict=True
        ):
            if facts:
                yield *key, since, until, bool(before and _differ(before[1:], facts[1:])), *facts
            before = facts


def _as_known(state: State, twins: list[State]) -> State:
    """A card that may be any of its twins has only what they all have."""
    unsure: dict[str, Any] = (
        {fact: _common([state, *twins], fact) for fact in _SHARED} if twins else {}
    )
    return replace(state, **unsure)


def _candidates(states: list[State], numbered: bool) -> dict[str, list[State]]:
    if not states:
        return {}
    found = {"": states}
    for name in {state.name for state in states if state.name}:
        found[name] = [state for state in states if state.name in (name, None)]
    for index in range(
        max(len(states), *((state.gpu_index or 0) % limits.CARDS_PER_HOST + 1 for state in states))
    ):
        exact = [state for state in states if numbered and state.gpu_index == index]
        if possible := exact or [
            state for state in states if not numbered or state.gpu_index is None
        ]:
            found[str(index)] = possible
    return found


def _common(states: list[State], fact: str) -> object:
    seen = {getattr(state, fact) for state in states}
    # One vendor's cards share a driver, so a card that was only counted doesn't make it unknown.
    seen -= {None} if fact == "driver" else set()
    return seen.pop() if len(seen) == 1 else None
