"""From a tool's samples to what the store keeps: listings of cards, and readings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median_low

from ...errors import UnreadableError
from .. import limits
from ..observations import Card, Reading
from ..source import Source
from .links import best
from .samples import Sample

# A sample this long after the last says nothing of the time between them.
_LONGEST_STEP_S = 630
_LINK_HELD_S = 600


def snapshot(tool: str, source: Source, samples: Sequence[Sample]) -> Iterator[Card | Reading]:
    """Cards that were listed together, in a file with no date."""
    refuse_too_many(len(samples))
    host, at = source.owner()[0], source.saved_at
    for position, sample in enumerate(samples):
        yield sample.card(tool, host, at, position)
        if sample.has_sensors:
            yield sample.reading(tool, host, at, None)


def log(tool: str, source: Source, samples: Sequence[Sample]) -> Iterator[Card | Reading]:
    """Samples of any number of cards over time. Those with no time count as one moment, when the file was saved."""
    host, saved_at = source.owner()[0], source.saved_at
    by_card = defaultdict(list)
    for sample in samples:
        by_card[sample.key].append(sample)
    refuse_too_many(len(by_card))
    for own in by_card.values():
        dated = [sample for sample in own if sample.at] or own[-1:]
        steps = _steps([sample.at or saved_at for sample in dated])
        for sample in dated:
            if sample.has_sensors or sample.link:
                yield sample.reading(
                    tool, host, sample.at or saved_at, steps.get(sample.at or saved_at)
                )
    listed: list[Card] = []
    for stretch in _stretches(samples):
        named = [
            card for card in map(at_its_best, stretch.values()) if card.name or card.pci_address
        ]
        cards = [card.card(tool, host, 0, position) for position, card in enumerate(named)]
        if cards != listed:
            at, listed = min(own[0].at or saved_at for own in stretch.values()), cards
            yield from (replace(card, seen_at=at) for card in cards)


def at_its_best(samples: Sequence[Sample]) -> Sample:
    """One card's latest sample under load, if any was, with the best link of them all."""
    loaded = [sample for sample in samples if sample.under_load]
    return replace((loaded or samples)[-1], link=best(sample.link for sample in samples))


def _steps(times: list[float]) -> dict[float, float]:
    """How long before each time the last one was, unless the log had stopped between them."""
    steps = {later: round(later - earlier, 3) for earlier, later in pairwise(sorted(set(times)))}
    longest = min(max(3 * median_low(steps.values()), 5), _LONGEST_STEP_S) if steps else 0
    return {at: step for at, step in steps.items() if step <= longest}


def _stretches(samples: Sequence[Sample]) -> Iterator[dict[str | None, list[Sample]]]:
    """Runs in which the hardware stayed the same. After a pause long enough for a reboot, it may not have."""
    stretch: dict[str | None, list[Sample]] = {}
    polled: list[Sample] = []
    relinked = {id(sample) for sample in _new_links(samples)}
    for sample in [*sorted(samples, key=lambda sample: sample.at or 0), None]:
        # One poll lists each card once, so a card that comes again begins the next.
        if polled and (
            not sample or _paused(polled[-1], sample) or any(s.key == sample.key for s in polled)
        ):
            known = [each for each in polled if each.key in stretch]
            if any(id(each) in relinked or _changed(stretch[each.key][-1], each) for each in known):
                yield stretch
                stretch = {}
            for each in polled:
                stretch.setdefault(each.key, []).append(each)
            if not sample or _paused(polled[-1], sample):
                yield stretch
                stretch = {}
            polled = []
        if sample:
            polled.append(sample)


def _new_links(samples: Sequence[Sample]) -> Iterator[Sample]:
    """The samples from which a card held another link under load, for longer than it takes to wake."""
    loaded = defaultdict(list)
    for sample in samples:
        if sample.at and sample.link and sample.under_load:
            loaded[sample.key].append(sample)
    for own in loaded.values():
        runs = [
            list(run)
            for _, run in groupby(
                sorted(own, key=lambda each: each.at or 0), lambda each: each.link
            )
        ]
        held = [
            run[0]
            for run in runs
            if len(run) >= 5 and (run[-1].at or 0) - (run[0].at or 0) >= _LINK_HELD_S
        ]
        yield from (after for before, after in pairwise(held) if after.link != before.link)


def _paused(before: Sample, after: Sample) -> bool:
    return (after.at or 0) - (before.at or 0) > 90


def _changed(before: Sample, after: Sample) -> bool:
    return (before.name, before.driver, before.power_limit_w) != (
        after.name,
        after.driver,
        after.power_limit_w,
    )


def refuse_too_many(cards: int) -> None:
    if cards > limits.CARDS_PER_HOST:
        raise UnreadableError(
            f"it lists more than the limit of {limits.CARDS_PER_HOST} cards for one computer"
        )
