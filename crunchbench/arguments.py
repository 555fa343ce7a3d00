"""Validate the API's arguments. A wrong one raises ArgumentError, and is never ignored."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from numbers import Integral, Real
from pathlib import Path
from threading import Event
from typing import Any, TypedDict

from .errors import ArgumentError
from .util.progress import Progress, ProgressCallback
from .util.words import listing

Names = str | Iterable[str]
When = str | date
Duration = str | float | timedelta

MOST_TASKS = 16  # at a time: no card is known to gain from more


class Filters(TypedDict, total=False):
    """Which tasks a question is about. A list matches any of its values, and an empty one none.

    Dates without a zone are in `tz`, else in this machine's.
    """

    host: Names | None
    project: Names | None
    app: Names | None
    version: Names | None
    gpu: Names | None
    since: When | None
    until: When | None
    tz: str | None


class BenchOptions(TypedDict, total=False):
    """What `bench` runs: a BOINC `app`, or `programs` on `folders`. See docs/bench.md."""

    app: str | None
    tasks: Names | None
    versions: Names | None
    project: str | None
    gpu: str | None
    programs: Iterable[str | os.PathLike[str]] | None
    folders: Iterable[str | os.PathLike[str]] | os.PathLike[str] | None
    outputs: Names | None
    args: Names | None
    at_a_time: int | Iterable[int] | None
    budget: Duration | None
    margin: float | None
    seed: int | None
    data_dir: str | os.PathLike[str] | None
    client: str | None
    password_file: str | os.PathLike[str] | None


class CompareOptions(Filters, total=False):
    """All that `compare` takes."""

    by: str
    split: When | None
    pool: str | Sequence[str] | None
    baseline: str | None
    margin: float
    all_tasks: bool
    rank: str | None


@dataclass(frozen=True)
class CheckedFilters:
    """Validated `Filters`. Names are as typed, None matches all, and times are Unix seconds."""

    hosts: list[str] | None
    projects: list[str] | None
    apps: list[str] | None
    versions: list[str] | None
    gpus: list[str] | None
    since: float | None
    until: float | None


def filters(given: Filters) -> CheckedFilters:
    """Validate a method's filter keywords."""
    known = list(Filters.__annotations__)
    for name in given:
        if name not in known:
            raise ArgumentError(f"There is no filter {name!r}. The filters are {listing(known)}.")
    since = moment("since", given.get("since"), given.get("tz"))
    until = moment("until", given.get("until"), given.get("tz"))
    return CheckedFilters(
        hosts=_names("host", given.get("host")),
        projects=_names("project", given.get("project")),
        apps=_names("app", given.get("app")),
        versions=_names("version", given.get("version")),
        gpus=_names("gpu", given.get("gpu")),
        since=since.timestamp() if since else None,
        until=until.timestamp() if until else None,
    )


def _names(name: str, value: object) -> list[str] | None:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return texts(name, value)
    one = text(name, value)
    return [one] if one else None


def refusal(name: str, value: object, expected: str) -> ArgumentError:
    """Build the error for a wrong argument. It omits the value, which may be a password."""
    return ArgumentError(f"{name} must be {expected}, not {type(value).__name__}.")


def text(name: str, value: object) -> str | None:
    """Like `required_text`, but None is allowed."""
    return None if value is None else required_text(name, value)


def required_text(name: str, value: object) -> str:
    """Return a text. A whole number will do, but not a float: 1.50 would become '1.5'."""
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise refusal(name, value, "one text, in quotes")
    return str(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str | None:
    """Return one of the choices, in lower case, or None."""
    if value is None:
        return None
    if not isinstance(value, str) or value.lower() not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}.")
    return value.lower()


def flag(name: str, value: object) -> bool:
    """Return a bool. A text is refused, since 'no' would count as true."""
    if isinstance(value, Collection) or value not in (True, False, None):
        raise refusal(name, value, "True or False")
    return bool(value)


def number(name: str, value: object, least: float, most: float, meaning: str = "") -> float:
    """Return a number within the limits. `meaning` ends the error message."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise refusal(name, value, "a number")
    if not least <= float(value) <= most:
        raise ArgumentError(f"{name} must be between {least:g} and {most:g}{meaning}.")
    return float(value)


def whole(name: str, value: object) -> int:
    """Return an int, from an int or a text of digits."""
    written = str(value).removeprefix("-")
    if not (written.isascii() and written.isdigit()):
        raise refusal(name, value, "a whole number")
    return int(str(value))


def several(name: str, value: object) -> list[Any]:
    """Return a list. One text or path is a list of one, not of its letters."""
    if isinstance(value, str | os.PathLike):
        return [value]
    if isinstance(value, bytes | Mapping) or not isinstance(value, Iterable):
        raise refusal(name, value, "a list")
    return list(value)


def path(name: str, value: object) -> Path:
    """Return a path, with ~ expanded."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise refusal(name, value, "the name of a file or folder")
    return Path(os.path.expanduser(value))


def texts(name: str, value: object) -> list[str]:
    """Return a list of texts."""
    return [required_text(f"Each of {name}", each) for each in several(name, value)]


def paths(name: str, value: object) -> list[Path]:
    """Return a list of paths."""
    return [path(f"Each of {name}", each) for each in several(name, value)]


def optional_path(name: str, value: object) -> Path | None:
    """Like `path`, but None is allowed."""
    return None if value is None else path(name, value)


def zone(tz: object) -> tzinfo | None:
    """Return the named time zone, or None for this machine's."""
    from .collector.dates import zone_named

    name = text("tz", tz)
    return zone_named(name) if name else None


def moment(name: str, value: object, tz: str | None) -> datetime | None:
    """Parse a date or a time. One without a zone is in `tz`."""
    from .collector.dates import typed_moment

    zone(tz)
    if value is None:
        return None
    if not isinstance(value, str | date):
        raise refusal(name, value, "a date, or a text such as '2026-03-01'")
    return typed_moment(value if isinstance(value, str) else value.isoformat(), tz)


def seconds(duration: Duration) -> float:
    """Convert '90m', '8h', '2d', '1:30:00', a timedelta or a number to seconds."""
    from .collector import limits, values

    if isinstance(duration, str):
        return values.duration(duration)
    length = duration.total_seconds() if isinstance(duration, timedelta) else duration
    return number("A length of time", length, 0, limits.SECONDS, " seconds")


def budget(duration: Duration | None) -> float | None:
    """Convert a budget to seconds, and refuse zero."""
    length = None if duration is None else seconds(duration)
    if length == 0:
        raise ArgumentError("The budget must be a length of time, such as 90m, 12h or 2d.")
    return length


def callback(name: str, value: object) -> None:
    """Check that the value is a function or None."""
    if value is not None and not callable(value):
        raise refusal(name, value, "a function")


def progress(listener: ProgressCallback | None, cancel: Event | None) -> Progress:
    """Combine a method's `progress` and `cancel` arguments."""
    callback("progress", listener)
    # The events of other libraries will do too.
    if cancel is not None and not (hasattr(cancel, "is_set") and hasattr(cancel, "wait")):
        raise refusal("cancel", cancel, "a threading.Event")
    return Progress(listener, cancel)


def facts(given: object) -> dict[str, object]:
    """Return a note's facts: a dict from text to one text or number."""
    if not isinstance(given, Mapping):
        raise refusal("A note's facts", given, "a dict such as {'version': '1.52'}")
    for key, value in given.items():
        if not isinstance(key, str):
            raise refusal("A note's key", key, "a text")
        if value is None or (isinstance(value, Collection) and not isinstance(value, str)):
            raise refusal(f"The value of {key}", value, "one text or number")
    return dict(given)
