"""Checks on what a caller passes. A wrong argument is refused, never ignored."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from numbers import Integral, Real
from pathlib import Path
from threading import Event
from typing import Any, TypedDict

from .errors import ArgumentError
from .progress import Progress, Tell
from .words import listing

AnyPath = str | os.PathLike[str]
When = str | date
Duration = str | float | timedelta

MOST_TASKS = 16  # at once: no card has been known to gain from more


class Filters(TypedDict, total=False):
    """Which tasks a question is about. Dates without a zone are in `tz`, else in this machine's."""

    host: str | None
    project: str | None
    app: str | None
    gpu: str | None
    since: When | None
    until: When | None
    tz: str | None


@dataclass(frozen=True)
class Wanted:
    """Filters that have been checked. Names are still the user's, and times are Unix seconds."""

    host: str | None
    project: str | None
    app: str | None
    gpu: str | None
    since: float | None
    until: float | None


def wanted(filters: Filters) -> Wanted:
    known = list(Filters.__annotations__)
    for name in filters:
        if name not in known:
            raise ArgumentError(f"There is no filter {name!r}. The filters are {listing(known)}.")
    since = moment("since", filters.get("since"), filters.get("tz"))
    until = moment("until", filters.get("until"), filters.get("tz"))
    return Wanted(
        host=text("host", filters.get("host")),
        project=text("project", filters.get("project")),
        app=text("app", filters.get("app")),
        gpu=text("gpu", filters.get("gpu")),
        since=since.timestamp() if since else None,
        until=until.timestamp() if until else None,
    )


def refusal(name: str, value: object, expected: str) -> ArgumentError:
    """It names only the value's type, since the value may be a password."""
    return ArgumentError(f"{name} must be {expected}, not {type(value).__name__}.")


def text(name: str, value: object) -> str | None:
    """A whole number will do. Other numbers won't, as 1.50 would become '1.5'."""
    return None if value is None else required_text(name, value)


def required_text(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise refusal(name, value, "one text, in quotes")
    return str(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or value.lower() not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}.")
    return value.lower()


def flag(name: str, value: object) -> bool:
    """The text 'no' would pass for true."""
    if isinstance(value, Collection) or value not in (True, False, None):
        raise refusal(name, value, "True or False")
    return bool(value)


def number(name: str, value: object, least: float, most: float, meaning: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise refusal(name, value, "a number")
    if not least <= float(value) <= most:
        raise ArgumentError(f"{name} must be between {least:g} and {most:g}{meaning}.")
    return float(value)


def whole(name: str, value: object) -> int:
    written = str(value).removeprefix("-")
    if not (written.isascii() and written.isdigit()):
        raise refusal(name, value, "a whole number")
    return int(str(value))


def several(name: str, value: object) -> list[Any]:
    """One text or path stands for a list of one, and never for its letters."""
    if isinstance(value, str | os.PathLike):
        return [value]
    if isinstance(value, bytes | Mapping) or not isinstance(value, Iterable):
        raise refusal(name, value, "a list")
    return list(value)


def path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise refusal(name, value, "the name of a file or folder")
    return Path(os.path.expanduser(value))


def texts(name: str, value: object) -> list[str]:
    return [required_text(f"Each of {name}", each) for each in several(name, value)]


def paths(name: str, value: object) -> list[Path]:
    return [path(f"Each of {name}", each) for each in several(name, value)]


def optional_path(name: str, value: object) -> Path | None:
    return None if value is None else path(name, value)


def zone(tz: object) -> tzinfo | None:
    from .collector.dates import zone_named

    name = text("tz", tz)
    return zone_named(name) if name else None


def moment(name: str, value: object, tz: str | None) -> datetime | None:
    from .collector.dates import typed_moment

    zone(tz)
    if value is None:
        return None
    if not isinstance(value, str | date):
        raise refusal(name, value, "a date, or a text such as '2026-03-01'")
    return typed_moment(value if isinstance(value, str) else value.isoformat(), tz)


def seconds(duration: Duration) -> float:
    """The length of '90m', '8h', '2d', '1:30:00', a timedelta, or a number of seconds."""
    from .collector import limits, values

    if isinstance(duration, str):
        return values.duration(duration)
    length = duration.total_seconds() if isinstance(duration, timedelta) else duration
    return number("A length of time", length, 0, limits.SECONDS, " seconds")


def callback(name: str, value: object) -> None:
    if value is not None and not callable(value):
        raise refusal(name, value, "a function")


def progress(listener: Tell | None, cancel: Event | None) -> Progress:
    callback("progress", listener)
    # The events of other libraries will do too.
    if cancel is not None and not (hasattr(cancel, "is_set") and hasattr(cancel, "wait")):
        raise refusal("cancel", cancel, "a threading.Event")
    return Progress(listener, cancel)


def facts(given: object) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise refusal("A note's facts", given, "a dict such as {'version': '1.52'}")
    for key, value in given.items():
        if not isinstance(key, str):
            raise refusal("A note's key", key, "a text")
        if value is None or (isinstance(value, Collection) and not isinstance(value, str)):
            raise refusal(f"The value of {key}", value, "one text or number")
    return dict(given)
