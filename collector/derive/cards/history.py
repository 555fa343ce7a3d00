"""Which cards a host had when, from the moments at which something listed them.

A listing holds from its own time until the next that differs. It says nothing of earlier times.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby

from ....data import gpus
from ... import limits
from ...observations import Card
from .sightings import BOINC, Sighting, tidied

# These list every card of a vendor, so one that they lack has gone.
_COMPLETE = ("event log", "coproc_info", "probe")
# These are dated by the client's start. Hardware doesn't change while the client runs.
_AT_START = ("client state", "event log", "coproc_info")
_FACTS = (
    "gpu_index",
    "in_use",
    "pci_address",
    "driver",
    "memory_mb",
    "power_limit_w",
    "pcie_gen_max",
    "pcie_width_max",
)
_SIGNS = ("pci_address", "gpu_index", "name")
_OF_THE_SLOT = ("pcie_gen", "pcie_width", "pcie_gen_max", "pcie_width_max")


@dataclass
class State:
    """A card from one moment on."""

    since: float
    name: str | None = None
    gpu_index: int | None = None
    in_use: bool | None = None
    pci_address: str | None = None
    driver: str | None = None
    memory_mb: float | None = None
    power_limit_w: float | None = None
    pcie_gen: int | None = None
    pcie_width: int | None = None
    pcie_gen_at_least: int | None = None
    pcie_width_at_least: int | None = None
    pcie_gen_max: int | None = None
    pcie_width_max: int | None = None
    at_start: bool = False
    roughly_named: bool = False
    # BOINC numbers like cards and tools give their addresses. Until one source gives both, these may be swapped.
    twins: frozenset["Life"] = frozenset()


@dataclass(eq=False)
class Life:
    """One card in one slot."""

    vendor: str
    states: list[State] = field(default_factory=list)
    until: float | None = None

    @property
    def now(self) -> State:
        return self.states[-1]


def lives_of(cards: Iterable[Card]) -> list[Life]:
    """The history of one host's cards."""
    lives: list[Life] = []
    present: list[Life] = []
    for (when, _, source), listed in groupby(tidied(cards), Sighting.listing):
        by_vendor = {
            vendor: list(own) for vendor, own in groupby(listed, lambda card: card.vendor or "gpu")
        }
        listed_by_boinc = any(life.now.in_use for life in present)
        for life in present:
            if life.vendor not in by_vendor:
                _other_vendors_listed(
                    life, [card for own in by_vendor.values() for card in own], when
                )
        for vendor, own in by_vendor.items():
            known = [life for life in present if life.vendor == vendor and life.until is None]
            new = _vendor_listed(own, known, when)
            if (
                listed_by_boinc
                and source not in BOINC
                and all(life.until is None for life in present)
            ):
                # Such as an integrated GPU. Counting it would halve the tasks per card.
                for life in new:
                    life.now.in_use = False if life.now.in_use is None else life.now.in_use
            lives += new
            present += new
        present = [life for life in present if life.until is None][-2 * limits.CARDS_PER_HOST :]
    return [life for life in lives if life.until != life.states[0].since]


def _other_vendors_listed(life: Life, cards: list[Sighting], when: float) -> None:
    source = cards[0].source
    replaced = life.now.pci_address and any(
        card.pci_address == life.now.pci_address for card in cards
    )
    if replaced or (source in BOINC and source in _COMPLETE and life.now.gpu_index is not None):
        life.until = when
    elif source in BOINC:
        _update(life, Sighting(source=source, in_use=False), when)


def _vendor_listed(cards: list[Sighting], known: list[Life], when: float) -> list[Life]:
    """Bring the known cards up to date, and return the new ones."""
    source, before = cards[0].source, {life: life.now for life in known}
    matched = _match(cards, known)
    strangers = [card for at, card in enumerate(cards) if at not in matched]
    for life in (life for life in known if life not in matched.values()):
        replaced = any(_same_place(card, life.now) for card in strangers) or (
            strangers and source in BOINC
        )
        # BOINC leaves out a card that has no driver for computing.
        would_be_listed = source in _COMPLETE and (
            source not in BOINC or life.now.gpu_index is not None
        )
        if replaced or would_be_listed:
            life.until = when
        elif source in BOINC:
            _update(life, Sighting(source=source, in_use=False), when)
    paired = [
        (card, matched.get(at) or Life(card.vendor or "gpu", [State(when)]))
        for at, card in enumerate(cards)
    ]
    twins = _twins(paired, before)
    for card, life in paired:
        _update(life, card, when, twins.pop(life, None))
    for life, others in twins.items():
        _update(life, Sighting(source=source), when, others)
    return [life for _, life in paired if life not in before]


def _twins(
    paired: list[tuple[Sighting, Life]], before: dict[Life, State]
) -> dict[Life, frozenset[Life]]:
    """The cards that could as well have been paired the other way round."""
    twins: dict[Life, frozenset[Life]] = {}
    for card, life in paired:
        if life in before and _joins(card, before[life]):
            group = {
                other
                for other, state in before.items()
                if _joins(card, state) and other.until is None
            }
            group |= {
                its for each, its in paired if its not in before and _joins(each, before[life])
            }
            if len(group) > 1:
                twins |= {each: twins.get(each, frozenset()) | group for each in group}
    return twins


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other


def _same_model(card: Sighting, state: State) -> bool:
    return (
        not card.name
        or not state.name
        or gpus.may_be_same(card.name, state.name, card.rough or state.roughly_named)
    )


def _same_place(card: Sighting, state: State) -> bool:
    if card.pci_address and state.pci_address:
        # The same model at another address, with none left at this one, is a card that was moved.
        return card.pci_address == state.pci_address or (
            card.name is not None and card.name == state.name
        )
    return card.gpu_index is not None and card.gpu_index == state.gpu_index


def _joins(card: Sighting, state: State) -> bool:
    """Whether taking these for one card would tie a number to an address on the model's word alone."""
    seen, known = (
        (each.gpu_index is not None, each.pci_address is not None) for each in (card, state)
    )
    return {seen, known} == {(True, False), (False, True)} and _same_model(card, state)


def _match(cards: list[Sighting], lives: list[Life]) -> dict[int, Life]:
    """Pair sightings, by their place in the list, with known cards: by address, then by number, then by model."""

    def doubt(at: int, state: State) -> tuple[bool, ...]:
        card = cards[at]
        same = (
            getattr(card, fact) is not None and getattr(card, fact) == getattr(state, fact)
            for fact in _SIGNS
        )
        alike = gpus.architecture(card.name or "") == gpus.architecture(state.name or "")
        return (*(not each for each in same), state.in_use is False, not alike)

    pairs = [
        (at, life)
        for at, card in enumerate(cards)
        for life in lives
        if _agree(card.pci_address, life.now.pci_address) and _same_model(card, life.now)
    ]
    matched: dict[int, Life] = {}
    for at, life in sorted(pairs, key=lambda pair: doubt(pair[0], pair[1].now)):
        if at not in matched and life not in matched.values():
            matched[at] = life
    return matched


def _update(life: Life, card: Sighting, when: float, twins: frozenset[Life] | None = None) -> None:
    old = life.now
    new = replace(old, since=when, at_start=card.source in _AT_START, twins=twins or old.twins)
    for fact in _FACTS:
        if getattr(card, fact) is not None:
            setattr(new, fact, getattr(card, fact))
    if card.gpu_index is not None and card.pci_address:
        new.twins = frozenset()
    if card.name and _exactness(card.name, card.rough) > _exactness(old.name, old.roughly_named):
        new.name, new.roughly_named = card.name, card.rough
        # A better name for the same card is not a change of card.
        for earlier in (state for state in life.states if state.name):
            earlier.name, earlier.roughly_named = new.name, new.roughly_named
    _update_link(new, card)
    if not new.at_start:
        _hold_back(life.states, new)
    if old.since == when:
        life.states[-1] = replace(new, at_start=new.at_start or old.at_start)
    elif new.at_start or replace(new, since=old.since, at_start=old.at_start) != old:
        life.states.append(new)


def _exactness(name: str | None, rough: bool) -> int:
    return 0 if name is None else 1 if gpus.is_code_name(name) else 2 if rough else 3


def _update_link(state: State, card: Sighting) -> None:
    """A reading is the slot's link if the card was busy or could do no better. Otherwise it is a lower bound."""
    for part, highest in (("pcie_gen", 7), ("pcie_width", 16)):
        if reading := getattr(card, part):
            known, most = getattr(state, part), getattr(card, f"{part}_max") or highest
            at_least = getattr(state, f"{part}_at_least") or 0
            if card.under_load or reading >= most:
                known = at_least = reading
            elif at_least > most or reading > at_least:
                known, at_least = None, reading
            setattr(state, part, known)
            setattr(state, f"{part}_at_least", at_least)


def _hold_back(states: list[State], new: State) -> None:
    """What is learnt of the slot holds back to the client's last start."""
    for fact in ("pci_address", *_OF_THE_SLOT):
        for earlier in reversed(states) if getattr(new, fact) is not None else ():
            if getattr(earlier, fact) is not None:
                break
            setattr(earlier, fact, getattr(new, fact))
            earlier.twins |= new.twins
            if earlier.at_start:
                break
