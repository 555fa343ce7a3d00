"""Check and normalise the KEY=VALUE facts of a note."""

import re
from collections.abc import Mapping

from ...advice import Action, advise
from ...data import gpus
from ...data.factors import MEASUREMENTS
from ...errors import BadValueError
from .. import values
from ..derive.views.note_rules import MOST_WATTS
from ..text import quoted

# These say which tasks a note is about, or which task it is.
_OPTIONS = ("host", "project", "app")
_RESERVED = (*_OPTIONS, "series", "name")

_LONGEST_VALUE = 200
_LARGEST_COUNT = 4096  # more than any host has cores


def checked(facts: Mapping[str, object]) -> dict[str, str]:
    """Return the facts as they are stored, or raise `BadValueError`."""
    stored: dict[str, object] = {}
    for typed, given in facts.items():
        key = _key(typed)
        value = _value(key, given)
        if key == "version":
            stored["version"], plan_class = values.version(value)
            stored.setdefault("plan_class", plan_class)
        elif key in ("pcie", "link"):
            stored["pcie_gen"], stored["pcie_width"] = values.link(value)
        elif key in ("gpu", "card"):
            stored["gpu"] = gpus.model_name(value)
        elif key in ("concurrency", "pcie_gen", "pcie_width"):
            stored[key] = _count(key, value)
        elif key in MEASUREMENTS:
            stored[key] = _watts(key, value)
        else:
            stored[key] = value
    if not stored:
        raise BadValueError("A note needs at least one KEY=VALUE, such as version=1.52.")
    return {key: str(value) for key, value in stored.items() if value is not None}


def _key(typed: str) -> str:
    key = typed.strip().lower()
    if key not in _RESERVED and re.fullmatch(r"[^\W\d][\w.-]{0,39}", key):
        return key
    hint = "use another word"
    if key in _OPTIONS:
        hint = advise(Action.NOTE_SCOPE, key=key) + " which tasks the note is about"
    raise BadValueError(f"{quoted(typed)} can't be a note's key: " + hint + ".")


def _value(key: str, given: object) -> str:
    value = str(given).strip()
    if not 1 <= len(value) <= _LONGEST_VALUE:
        raise BadValueError(f"The value of {key} must have 1 to {_LONGEST_VALUE} characters.")
    return value


def _watts(key: str, value: str) -> str:
    """Parse watts. No meter shows three decimals, so three digits after a mark are thousands."""
    typed = re.fullmatch(
        r"(?i)~?(\d{1,5}|[1-9]\d?[., ]\d{3})(?:[.,](\d\d?))? ?(?:w|watts?)?", value
    )
    watts = float(f"{re.sub('[., ]', '', typed[1])}.{typed[2] or 0}") if typed else 0
    if not 1 <= watts <= MOST_WATTS:
        raise BadValueError(
            f"{key}={value} is not a number of watts. Give the mean draw, such as {key}=180."
        )
    return f"{watts:g}W"


def _count(key: str, value: str) -> str:
    """Parse a count. Concurrency may be a fraction, as with three tasks on two cards."""
    number = values.number(value.strip("xX×"), None)
    if not 1 <= number <= _LARGEST_COUNT or (key != "concurrency" and number % 1):
        raise BadValueError(f"{key}={value} is not possible. Give a whole number, such as {key}=2.")
    return f"{number:g}"
