"""What sources said of a host's cards, in order and in one spelling."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ....data import gpus
from ...observations import Card, SourceName

# These name the vendor's best card only, and count the cards in use.
SUMMARIES = (SourceName.CLIENT_STATE, SourceName.BOINCCMD, SourceName.SITE)
BOINC = (*SUMMARIES, SourceName.EVENT_LOG, SourceName.COPROC_INFO)


@dataclass(kw_only=True)
class Sighting(Card):
    # Named from a list of PCI ids, which words models otherwise than drivers do.
    rough: bool = False

    def listing(self) -> tuple[float, bool, str]:
        return self.seen_at or 0, self.source in SUMMARIES, self.source


def tidied(cards: Iterable[Card]) -> list[Sighting]:
    """By listing, make and position, each card once, in whatever order they came."""
    seen = list(map(_sighting, cards))
    _spell_drivers_alike(seen)
    # Of several sightings of one card in one listing, the last in this order is kept.
    seen.sort(key=_order)
    return list({(card.listing(), card.vendor, _place(card)): card for card in seen}.values())


def _sighting(card: Card) -> Sighting:
    is_rough = card.source == SourceName.LSPCI or "[" in (card.name or "")
    sighting = Sighting(**vars(card), rough=is_rough)
    if card.name:
        sighting.name = gpus.model_name(card.name)
    return sighting


def _order(card: Sighting) -> tuple[object, ...]:
    return card.listing(), card.vendor or "gpu", card.position, _worth(card), repr(card)


def _place(card: Sighting) -> object:
    if card.source in BOINC:
        return card.position
    # Two saves of one tool's output may share a date, as files unpacked from an archive do.
    return card.pci_address or (card.position, card.name)


def _worth(card: Sighting) -> tuple[bool, int, int, bool]:
    """A log that is imported again as it grows may have seen the card busy by then."""
    return bool(card.under_load), card.pcie_gen or 0, card.pcie_width or 0, bool(card.name)


def _spell_drivers_alike(cards: list[Sighting]) -> None:
    """Two tools' words for one driver must not look like a change of driver."""
    by_vendor = defaultdict(list)
    for card in cards:
        if card.driver:
            by_vendor[card.vendor].append(card)
    _spell_as_boinc_does(by_vendor.pop("nvidia", []))
    for own in by_vendor.values():
        _follow_one_source(own)


def _spell_as_boinc_does(nvidia: list[Sighting]) -> None:
    from_boinc = {card.driver for card in nvidia if card.source in BOINC}
    for card in nvidia:
        if (short := _as_boinc_spells(card.driver or "")) in from_boinc:
            card.driver = short


def _follow_one_source(cards: list[Sighting]) -> None:
    """For other makes, BOINC, OpenCL and the kernel each give the version of another part."""
    followed = max(map(_say_on_drivers, cards))
    for card in cards:
        if _say_on_drivers(card) < followed:
            card.driver = None


def _as_boinc_spells(driver: str) -> str:
    """BOINC keeps two parts of NVIDIA's version, and at most 99 in the second:
    535.154.05 is 535.99.
    """
    major, minor, *_ = [*driver.split("."), ""]
    return f"{major}.{min(int(minor[:9]), 99):02}" if minor.isdecimal() else driver


def _say_on_drivers(card: Sighting) -> int:
    if card.source in BOINC:
        return 2
    return 0 if card.source == SourceName.ROCM_SMI else 1
