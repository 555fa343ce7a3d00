"""Sort the observations of a host's cards into listings, and normalise names and drivers."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from ....data import gpus
from ...observations import Card, SourceName

# These name the vendor's best card only, and count the cards in use.
SUMMARIES = (SourceName.CLIENT_STATE, SourceName.BOINCCMD, SourceName.SITE, SourceName.SERVER)
BOINC = (*SUMMARIES, SourceName.EVENT_LOG, SourceName.COPROC_INFO)
# These are dated by the client's start. Hardware doesn't change while the client runs.
AT_START = (SourceName.CLIENT_STATE, SourceName.EVENT_LOG, SourceName.COPROC_INFO)

# These brief_runs a model differently from its driver.
_NAMING_ROUGHLY = (SourceName.LSPCI, SourceName.HWINFO)
# These give the version of the kernel's part of AMD's driver.
_OF_THE_KERNEL = (SourceName.ROCM_SMI, SourceName.AMD_SMI)
# The client's files date one start this far apart at most, since finding the cards takes a while.
_SAME_START_S = 120


@dataclass(kw_only=True)
class ListedCard(Card):
    """A card in one source's listing."""

    # Named from a list of PCI ids, which spells models differently from drivers.
    rough: bool = False

    def listing(self) -> tuple[float, bool, str]:
        """Return a key that is shared by the cards of one listing, and sorts by time."""
        return self.seen_at or 0, self.source in SUMMARIES, self.source


def normalised(cards: Iterable[Card]) -> list[ListedCard]:
    """Return the cards sorted by listing, make and position, without duplicates."""
    seen = list(map(_listed, cards))
    _spell_drivers_alike(seen)
    # Of several observations of one card in one listing, the last in this order is kept.
    seen.sort(key=_order)
    return list({(card.listing(), card.vendor, _place(card)): card for card in seen}.values())


def _listed(card: Card) -> ListedCard:
    is_rough = card.source in _NAMING_ROUGHLY or "[" in (card.name or "")
    listed = ListedCard(**vars(card), rough=is_rough)
    if card.name:
        listed.name = gpus.model_name(card.name)
    return listed


def _order(card: ListedCard) -> tuple[object, ...]:
    return card.listing(), card.vendor or "gpu", card.position, _preference(card), repr(card)


def _place(card: ListedCard) -> object:
    if card.source in BOINC:
        return card.position
    # Two saves of one tool's output may share a date, as files unpacked from an archive do.
    return card.pci_address or (card.position, card.name)


def _preference(card: ListedCard) -> tuple[bool, int, int, bool]:
    """Rank duplicates: a log that is imported again as it grows may show the card under load."""
    return bool(card.under_load), card.pcie_gen or 0, card.pcie_width or 0, bool(card.name)


def _spell_drivers_alike(cards: list[ListedCard]) -> None:
    """Give each driver one spelling, so that two tools don't seem to show a change of driver."""
    by_vendor = defaultdict(list)
    for card in cards:
        if card.driver:
            by_vendor[card.vendor].append(card)
    _spell_in_full(by_vendor.pop("nvidia", []))
    for own in by_vendor.values():
        _keep_best_source(own)


def _spell_in_full(nvidia: list[ListedCard]) -> None:
    """Replace BOINC's short version with a full one that fits it, if no other came between."""
    nvidia.sort(key=_order)
    for short, alike in groupby(nvidia, lambda card: _as_boinc_spells(card.driver or "")):
        cards = list(alike)
        in_full = [card for card in cards if card.driver != short]
        starts = [_time(card) for card in cards if card.source in AT_START]
        for card in cards:
            if in_full and card.driver == short and card.source in BOINC:
                card.driver = _best_full_version(card, in_full, starts).driver


def _best_full_version(
    card: ListedCard, in_full: list[ListedCard], starts: list[float]
) -> ListedCard:
    """Return the first observation of the driver in this run of the client, or the last before."""
    if card.source in AT_START:
        first = bisect_right(in_full, _time(card) - _SAME_START_S, key=_time)
        restart = bisect_right(starts, _time(card) + _SAME_START_S)
        until = starts[restart] if restart < len(starts) else math.inf
        if first < len(in_full) and _time(in_full[first]) < until:
            return in_full[first]
    return in_full[max(bisect_right(in_full, _time(card), key=_time) - 1, 0)]


def _time(card: ListedCard) -> float:
    return card.seen_at or 0


def _keep_best_source(cards: list[ListedCard]) -> None:
    """Keep the best source's driver only: BOINC, OpenCL and the kernel version different parts."""
    followed = max(map(_driver_rank, cards))
    for card in cards:
        if _driver_rank(card) < followed:
            card.driver = None


def _as_boinc_spells(driver: str) -> str:
    """Shorten an NVIDIA version as BOINC does: 535.154.05 becomes 535.99."""
    major, minor, *_ = [*driver.split("."), ""]
    return f"{major}.{min(int(minor[:9]), 99):02}" if minor.isdecimal() else driver


def _driver_rank(card: ListedCard) -> int:
    if card.source in BOINC:
        return 2
    return 0 if card.source in _OF_THE_KERNEL else 1
