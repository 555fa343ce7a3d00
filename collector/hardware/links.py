"""A slot's real PCIe link, from what each device between the card and the CPU says of its own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...data import gpus

_GENERATIONS = {2.5: 1, 5: 2, 8: 3, 16: 4, 32: 5, 64: 6, 128: 7}
_WIDTHS = (1, 2, 4, 8, 12, 16, 32)
_AMD_WITHOUT_SWITCH = ("TeraScale", "GCN 1-3", "Polaris")


@dataclass(frozen=True, slots=True)
class Link:
    gen: int | None = None
    width: int | None = None

    def __bool__(self) -> bool:
        return bool(self.gen or self.width)

    def __str__(self) -> str:
        return (
            " ".join([f"gen {self.gen}"] * bool(self.gen) + [f"x{self.width}"] * bool(self.width))
            or "unknown"
        )


@dataclass(frozen=True)
class Hop:
    """A bridge, or the card itself."""

    maker: str | None  # a GPU vendor, 'virtual' for what a hypervisor makes up, else None
    now: Link
    most: Link


def link_of(gen: float | None, width: float | None) -> Link:
    """Tools write 0, 63 or 255 where there is no link."""
    return Link(
        int(gen) if gen and gen in _GENERATIONS.values() else None,
        int(width) if width and width in _WIDTHS else None,
    )


def link_in(text: str) -> Link:
    """From '8.0GT/s, x16' or 'Speed 8GT/s (ok), Width x16 (ok)'."""
    speed = re.search(r"(?<![\d.])(\d{1,3}(?:\.\d)?) ?GT/s", text, re.I)
    width = re.search(r"\bx(\d{1,3})\b", text, re.I)
    return link_of(
        _GENERATIONS.get(float(speed[1])) if speed else None, int(width[1]) if width else None
    )


def slowest(links: Iterable[Link]) -> Link:
    """The link that carries least. From gen 3 on, and near enough before, each generation doubles a lane."""
    known = [link for link in links if link]
    if whole := [(link.gen, link.width) for link in known if link.gen and link.width]:
        return Link(*min(whole, key=lambda link: (2 ** link[0] * link[1], link[0])))
    return _each(known, 0)


def best(links: Iterable[Link]) -> Link:
    return _each(list(links), -1)


def _each(links: list[Link], at: int) -> Link:
    gens, widths = sorted(x.gen for x in links if x.gen), sorted(x.width for x in links if x.width)
    return Link(gens[at] if gens else None, widths[at] if widths else None)


def slot_link(path: Sequence[Hop], name: str | None) -> tuple[Link, Link]:
    """The link now, and the most that it can be. `path` runs from the CPU to the card; both are empty if unknown."""
    card = path[-1]
    hops = [hop for hop in path if hop.maker != "virtual" and hop.now]
    if card.maker == "intel":
        # Arc cards hold a switch, inside which everything claims gen 1 x1. Integrated GPUs have no link.
        while (
            hops
            and card.now
            and hops[-1].maker == "intel"
            and (hops[-1].most or hops[-1].now) == Link(1, 1)
        ):
            hops.pop()
    # Since Vega, an AMD card and the bridge above it report the link inside the card, always at full speed.
    has_switch = card.maker == "amd" and gpus.architecture(name or "") not in _AMD_WITHOUT_SWITCH
    only_inside = has_switch and len(hops) <= 2 and all(hop.maker == "amd" for hop in hops)
    if only_inside or not card.now or not hops:
        return Link(), Link()
    now = slowest(hop.now for hop in hops)
    # A link can be no better than either of its ends. Some idle NVIDIA cards lower even what they claim they can do.
    ends = [
        hop.most
        for hop in hops
        if hop.now == now and not (hop.maker == "nvidia" and hop.most.gen == 1)
    ]
    return now, _each(ends, 0)
