"""What sources said of a host's cards, in order and in one spelling."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ....data import gpus
from ...observations import Card

# These name the vendor's best card only, and count the cards in use.
SUMMARIES = ("client state", "boinccmd", "site")
BOINC = (*SUMMARIES, "event log", "coproc_info")


@dataclass(kw_only=True)
class Sighting(Card):
    rough: bool = (
        False  # named from a list of PCI ids, which words models otherwise than drivers do
    )

    def listing(self) -> tuple[float, bool, str]:
        return self.seen_at or 0, self.source in SUMMARIES, self.source


def tidied(cards: Iterable[Card]) -> list[Sighting]:
    """By listing, vendor and position, each card once. The order in which they came makes no difference."""
    seen = [
        Sighting(**vars(card), rough=card.source == "lspci" or "[" in (card.name or ""))
        for card in cards
    ]
    for card in seen:
        card.name = card.name and gpus.model_name(card.name)
    _spell_drivers_alike(seen)
    seen.sort(
        key=lambda card: (
            card.listing(),
            card.vendor or "gpu",
            card.position,
            _worth(card),
            repr(card),
        )
    )
    return list({(card.listing(), card.vendor, _place(card)): card for card in seen}.values())


def _place(card: Sighting) -> object:
    # Two saves of one tool's output may share a date, as files unpacked from an archive do.
    return card.position if card.source in BOINC else card.pci_address or (card.position, card.name)


def _worth(card: Sighting) -> tuple[bool, int, int, bool]:
    """A log that is imported again as it grows may have seen the card busy by then."""
    return bool(card.under_load), card.pcie_gen or 0, card.pcie_width or 0, bool(card.name)


def _spell_drivers_alike(cards: list[Sighting]) -> None:
    """Two tools' words for one driver must not look like a change of driver."""
    by_vendor = defaultdict(list)
    for card in cards:
        if card.driver:
            by_vendor[card.vendor].append(card)
    nvidia = by_vendor.pop("nvidia", [])
    from_boinc = {card.driver for card in nvidia if card.source in BOINC}
    for card in nvidia:
        if (short := _as_boinc_spells(card.driver or "")) in from_boinc:
            card.driver = short
    # For other vendors, BOINC, OpenCL and the kernel each give the version of another part. One of them is followed.
    for own in by_vendor.values():
        followed = max(map(_say_on_drivers, own))
        for card in own:
            if _say_on_drivers(card) < followed:
                card.driver = None


def _as_boinc_spells(driver: str) -> str:
    """BOINC keeps two parts of NVIDIA's version, and at most 99 in the second: 535.154.05 is 535.99."""
    major, minor, *_ = [*driver.split("."), ""]
    return f"{major}.{min(int(minor[:9]), 99):02}" if minor.isdecimal() else driver


def _say_on_drivers(card: Sighting) -> int:
    return 2 if card.source in BOINC else 0 if card.source == "rocm-smi" else 1
