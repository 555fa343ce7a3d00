"""`Text`: a message that remembers which of its words are advice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from .actions import Action
from .terminal import WORDING


@dataclass(frozen=True)
class Advice:
    """An action, and what it is about."""

    action: Action
    arguments: Mapping[str, str]

    def __str__(self) -> str:
        return WORDING[self.action].format_map(self.arguments)


class Text(str):
    """A string in the terminal's wording, whose `parts` let a page word it differently.

    The parts survive `+`, `words.joined`, pickling and `str(error)`. An f-string or `str.join`
    leaves only the terminal's wording. Advice is never read from a string, so none can be forged.
    """

    parts: tuple[str | Advice, ...]

    def __new__(cls, *parts: str | Advice) -> Self:
        text = super().__new__(cls, "".join(map(str, parts)))
        text.parts = tuple(each for part in parts for each in parts_of(part))
        return text

    def __add__(self, other: str) -> str:
        return Text(self, other) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> str:
        return Text(other, self) if isinstance(other, str) else NotImplemented

    def __str__(self) -> str:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.parts


def advise(action: Action, **arguments: object) -> str:
    """Return an action's words, to be added to a sentence. An argument of None is left out."""
    given = {name: str(value) for name, value in arguments.items() if value is not None}
    return Text(Advice(action, given))


def parts_of(message: str | Advice) -> tuple[str | Advice, ...]:
    """Return the plain text and the advice that a message consists of."""
    return message.parts if isinstance(message, Text) else (message,)


def without(action: Action, message: str) -> str:
    """Return a message without its last sentence, if that is this action."""
    *rest, last = parts_of(message)
    if not (isinstance(last, Advice) and last.action is action):
        return message
    return (
        Text(*rest[:-1], rest[-1].rstrip()) if rest and isinstance(rest[-1], str) else Text(*rest)
    )


def advice_in(value: object) -> Iterator[Advice]:
    """Yield the advice of every message within these lists and dicts."""
    if isinstance(value, Text):
        yield from (part for part in value.parts if isinstance(part, Advice))
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from advice_in(each)
