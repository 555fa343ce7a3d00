"""Which cards a host had when, from the moments at which something listed them.

A listing holds from its own time until the next that differs. It says nothing of earlier times.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby

from ...data import gpus
from ..observations import Card

# These name the vendor's best card only, and count the cards in use.
_SUMMARIES = ("client state", "boinccmd", "site")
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


@dataclass
class Life:
    """One card in one slot."""

    vendor: str
    states: list[State] = field(default_factory=list)
    until: float | None = None

    @property
    def now(self) -> State:
        return self.states[-1]


def lives_of(sightings: Iterable[Card]) -> list[Life]:
    """The history of one host's cards."""
    lives: list[Life] = []
    present: dict[str, list[Life]] = {}

    def listing(card: Card) -> tuple[float, bool, str, str]:
        return card.seen_at or 0, card.source in _SUMMARIES, card.source, card.vendor or "gpu"

    named = [replace(card, name=card.name and gpus.model_name(card.name)) for card in sightings]
    for (when, _, source, vendor), listed in groupby(sorted(named, key=lambda c: (listing(c), repr(c))), listing):
        cards = sorted({card.position: card for card in listed}.values(), key=lambda card: card.position)
        before = present.setdefault(vendor, [])
        matched, missing = _match(cards, before)
        strangers = [card for card in cards if card.position not in matched]
        for life in missing:
            replaced = any(_same_place(card, life.now) for card in strangers)
            if replaced or source in _COMPLETE or (strangers and source in _SUMMARIES):
                life.until = when
                before.remove(life)
            elif source in _SUMMARIES:
                _update(life, Card(source=source, in_use=False), when)
        for card in cards:
            if card.position not in matched:
                matched[card.position] = life = Life(vendor, [State(when)])
                lives.append(life)
                before.append(life)
            _update(matched[card.position], card, when)
    return [life for life in lives if life.until != life.states[0].since]


def _agree(one: object, other: object) -> bool:
    return one is None or other is None or one == other


def _same_model(card: Card, state: State) -> bool:
    return _agree(card.name, state.name) or any(gpus.is_code_name(name or "") for name in (card.name, state.name))


def _same_place(card: Card, state: State) -> bool:
    if card.pci_address and state.pci_address:
        # The same model at another address, with none left at this one, is a card that was moved.
        return card.pci_address == state.pci_address or (card.name is not None and card.name == state.name)
    return card.gpu_index is not None and card.gpu_index == state.gpu_index


def _match(cards: list[Card], lives: list[Life]) -> tuple[dict[int, Life], list[Life]]:
    """Pair sightings with known cards: by address, then by number, then by model."""
    signs: list[Callable[[Card, State], bool]] = [
        lambda card, state: card.pci_address is not None and card.pci_address == state.pci_address,
        lambda card, state: card.gpu_index is not None and card.gpu_index == state.gpu_index,
        lambda card, state: card.name is not None and card.name == state.name,
        lambda card, state: state.in_use is not False,
        lambda card, state: True,
    ]
    matched: dict[int, Life] = {}
    missing = list(lives)
    for sign in signs:
        for card in cards:
            fits = (
                life
                for life in missing
                if sign(card, life.now)
                and _same_model(card, life.now)
                and _agree(card.pci_address, life.now.pci_address)
            )
            if card.position not in matched and (life := next(fits, None)):
                matched[card.position] = life
                missing = [other for other in missing if other is not life]
    return matched, missing


def _update(life: Life, card: Card, when: float) -> None:
    old = life.now
    new = replace(old, since=when, at_start=card.source in _AT_START)
    if card.name and (old.name is None or not gpus.is_code_name(card.name)):
        new.name = card.name
    for fact in _FACTS:
        if getattr(card, fact) is not None:
            setattr(new, fact, getattr(card, fact))
    # Tools spell one driver differently (535.154.05 is BOINC's 535.99), so BOINC's spelling is kept.
    if old.driver and card.driver and _same_driver(old.driver, card.driver):
        new.driver = old.driver
    for part, most in (("pcie_gen", 7), ("pcie_width", 16)):
        if reading := getattr(card, part):
            setattr(new, f"{part}_at_least", max(reading, getattr(old, f"{part}_at_least") or 0))
            if card.under_load or reading >= (getattr(new, f"{part}_max") or most):
                setattr(new, part, reading)
                setattr(new, f"{part}_at_least", reading)
            elif reading > (getattr(new, part) or most):
                setattr(new, part, None)
    # What is learnt of the slot holds back to the client's last start.
    for earlier in reversed(life.states):
        for fact in ("pci_address", "pcie_gen", "pcie_width", "pcie_gen_max", "pcie_width_max"):
            if getattr(earlier, fact) is None and not new.at_start:
                setattr(earlier, fact, getattr(new, fact))
        if earlier.at_start or new.at_start:
            break
    if old.since == when:
        life.states[-1] = replace(new, at_start=new.at_start or old.at_start)
    elif new.at_start or replace(new, since=old.since, at_start=old.at_start) != old:
        life.states.append(new)


def _same_driver(one: str, other: str) -> bool:
    """BOINC keeps two parts of NVIDIA's version, and at most 99 in the second."""
    short, long = sorted((one.split("."), other.split(".")), key=len)
    if len(short) != 2 or len(long) < 2 or short[0] != long[0] or not (short[1] + long[1]).isdecimal():
        return one == other
    return int(short[1]) == min(int(long[1]), 99)
