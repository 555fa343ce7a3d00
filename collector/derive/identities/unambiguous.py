"""A link between two names counts only where nothing contradicts it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def unambiguous(pairs: Iterable[tuple[Key, str]]) -> dict[Key, str]:
    """Each key that has exactly one value."""
    found = defaultdict(set)
    for key, value in pairs:
        found[key].add(value)
    return {key: min(values) for key, values in found.items() if len(values) == 1}
