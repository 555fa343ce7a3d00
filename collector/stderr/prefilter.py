"""Find in one pass which of many patterns a log may match, so that the others need not be tried."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2

# RE2 has no lookarounds or possessive repeats, and is slow to compile counted repeats. Without
# them a pattern only matches more, so no candidate is lost.
_LOOKAROUND = re.compile(r"\(\?<?[=!](?:\\.|[^()\\])*\)")
_COUNTED_REPEAT = re.compile(r"(?<!\\)\{\d+(?:,\d*)?\}[?+]?|(?<=[*+])\+")


class Prefilter:
    """RE2's filter over patterns for `re`. It goes by the literal text that a match must hold."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(patterns)
        self._filter = re2.Filter()
        for pattern in self._patterns:
            self._filter.Add(_loosened(pattern))
        self._filter.Compile()

    def candidates(self, text: str) -> set[str]:
        """Return every pattern that matches somewhere in the text, and perhaps a few more."""
        found = self._filter.Match(text.encode(errors="replace"), potential=True)
        return {self._patterns[number] for number in found or ()}


class Keywords:
    """Finds which of many words a text holds."""

    def __init__(self, words: Iterable[str]) -> None:
        self._word_of = {re2.escape(word): word for word in words}
        self._filter = Prefilter(self._word_of)

    def found_in(self, text: str) -> list[str]:
        """Return the words that are in the text."""
        words = (self._word_of[pattern] for pattern in self._filter.candidates(text))
        return [word for word in words if word in text]


def may_match(pattern: re.Pattern[str], text: str) -> bool:
    """False only if the pattern matches nowhere. RE2 finds that out many times as fast as `re`."""
    # The two differ on whether these are letters, digits or spaces.
    if not text.isascii() or any(control in text for control in "\v\x1c\x1d\x1e\x1f"):
        return True
    return bool(_in_re2(pattern).Match(text.encode()))


def is_found(pattern: re.Pattern[str], text: str) -> bool:
    """Whether the pattern matches in a long text, in which it seldom does."""
    return may_match(pattern, text) and pattern.search(text) is not None


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, for a pattern that matches seldom, or only near the text's start."""
    is_slow = pattern.pattern.startswith("(")  # `re` is quick to find a literal start
    if is_slow and not may_match(pattern, text):
        return
    for count, match in enumerate(pattern.finditer(text), 1):
        yield match
        # Only after match 1, 2, 4 and so on, so that many matches cost few more passes.
        if is_slow and count.bit_count() == 1 and not may_match(pattern, text[match.end() - 1 :]):
            return


@cache
def _in_re2(pattern: re.Pattern[str]) -> Any:
    flags = "m" + "i" * bool(pattern.flags & re.I) + "s" * bool(pattern.flags & re.S)
    only = re2.Set.SearchSet()  # unlike `search`, it does not work out where the match is
    only.Add(f"(?{flags}){_loosened(pattern.pattern)}")
    only.Compile()
    return only


def _loosened(pattern: str) -> str:
    return _COUNTED_REPEAT.sub(_uncounted, _LOOKAROUND.sub("", pattern))


def _uncounted(repeat: re.Match[str]) -> str:
    return "" if repeat[0] == "+" else "*"
