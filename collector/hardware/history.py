"""From a tool's samples to what the store keeps: listings of cards, and readings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
# A card that wakes passes through slower links. One held this long, and this often, is its slot's.
_LINK_HELD_S = 600
_LINK_HELD_SAMPLES = 5
# A longer pause leaves time for a reboot, after which the hardware may be different.
_REBOOT_S = 90

_ByCard = dict[str | None, list[Sample]]


def snapshot(tool: str, source: Source, samples: Sequence[Sample]) -> Iterator[Card | Reading]:
    """Cards that were listed together, in a file with no date."""
    refuse_too_many(len(samples))
    host, at = source.owner()[0], source.saved_at
    for position, sample in enumerate(samples):
        yield sample.card(tool, host, at, position)
        if sample.has_sensors:
            yield sample.reading(tool, host, at, None)


def log(tool: str, source: Source, samples: Sequence[Sample]) -> Iterator[Card | Reading]:
    """Samples of cards over time. Those with no time count as taken when the file was saved."""
    host, saved_at = source.owner()[0], source.saved_at
    by_card = _by_card(samples)
    refuse_too_many(len(by_card))
    for own in by_card.values():
        yield from _readings(tool, host, own, saved_at)
    yield from _listings(tool, host, samples, saved_at)


def _by_card(samples: Iterable[Sample]) -> _ByCard:
    by_card = defaultdict(list)
    for sample in samples:
        by_card[sample.key].append(sample)
    return by_card


def _readings(tool: str, host: str, samples: list[Sample], saved_at: float) -> Iterator[Reading]:
    """Of one card."""
    dated = [(sample.at, sample) for sample in samples if sample.at] or [(saved_at, samples[-1])]
    steps = _steps([at for at, _ in dated])
    for at, sample in dated:
        if sample.has_sensors or sample.link:
            yield sample.reading(tool, host, at, steps.get(at))


def _listings(tool: str, host: str, samples: Sequence[Sample], saved_at: float) -> Iterator[Card]:
    """All the cards at the start of the log, and again whenever one of them changed."""
    listed: list[Card] = []
    for stretch in _stretches(samples):
        at_best = map(at_its_best, stretch.values())
        named = [card for card in at_best if card.name or card.pci_address]
        cards = [card.card(tool, host, 0, position) for position, card in enumerate(named)]
        if cards != listed:
            listed = cards
            at = min(own[0].at or saved_at for own in stretch.values())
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


def _stretches(samples: Sequence[Sample]) -> Iterator[_ByCard]:
    """Runs in which the hardware surely stayed the same."""
    relinked = {id(sample) for sample in _new_links(samples)}
    stretch: _ByCard = {}
    last: Sample | None = None
    for poll in _polls(samples):
        known = [each for each in poll if each.key in stretch]
        differs = any(
            id(each) in relinked or _changed(stretch[each.key][-1], each) for each in known
        )
        if last and (differs or _paused(last, poll[0])):
            yield stretch
            stretch = {}
        for each in poll:
            stretch.setdefault(each.key, []).append(each)
        last = poll[-1]
    if stretch:
        yield stretch


def _polls(samples: Sequence[Sample]) -> Iterator[list[Sample]]:
    """One poll lists each card once, so a card that comes again begins the next."""
    poll: list[Sample] = []
    for sample in sorted(samples, key=_time):
        comes_again = any(each.key == sample.key for each in poll)
        if comes_again or (poll and _paused(poll[-1], sample)):
            yield poll
            poll = []
        poll.append(sample)
    if poll:
        yield poll


def _new_links(samples: Sequence[Sample]) -> Iterator[Sample]:
    """The samples from which a card held another link under load."""
    loaded = [sample for sample in samples if sample.at and sample.link and sample.under_load]
    for own in _by_card(loaded).values():
        for before, after in pairwise(_held_links(own)):
            if after.link != before.link:
                yield after


def _held_links(samples: list[Sample]) -> Iterator[Sample]:
    """The first sample of each run in which one card kept its link for long."""
    for _, group in groupby(sorted(samples, key=_time), lambda each: each.link):
        run = list(group)
        if len(run) >= _LINK_HELD_SAMPLES and _time(run[-1]) - _time(run[0]) >= _LINK_HELD_S:
            yield run[0]


def _time(sample: Sample) -> float:
    return sample.at or 0


def _paused(before: Sample, after: Sample) -> bool:
    return _time(after) - _time(before) > _REBOOT_S


def _changed(before: Sample, after: Sample) -> bool:
    facts = ("name", "driver", "power_limit_w")
    return any(getattr(before, name) != getattr(after, name) for name in facts)


def refuse_too_many(cards: int) -> None:
    if cards > limits.CARDS_PER_HOST:
        raise UnreadableError(
            f"it lists more than the limit of {limits.CARDS_PER_HOST} cards for one computer"
        )
