"""Find in one pass which of many patterns a log may match, so that the others need not be tried."""

import re
from collections.abc import Iterable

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
            self._filter.Add(_COUNTED_REPEAT.sub(_uncounted, _LOOKAROUND.sub("", pattern)))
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


def _uncounted(repeat: re.Match[str]) -> str:
    return "" if repeat[0] == "+" else "*"
