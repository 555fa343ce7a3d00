"""Numbers in words. Plain ASCII, so that any console and any forum can show them."""

from collections.abc import Sequence
from datetime import datetime

from ..stats.change import Change

UNKNOWN = "unknown"


def clock(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 59.95:
        return f"0:00:{seconds:04.1f}" if round(seconds, 1) % 1 else f"0:00:{seconds:02.0f}"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def amount(value: float | None) -> str:
    return (
        UNKNOWN
        if value is None
        else f"{value:,.0f}"
        if value >= 1000
        else f"{value:.{2 if value < 1 else 1}f}"
    )


def percent(ratio: float, fine: bool = False) -> str:
    """The size of a change, without its sign."""
    size = abs(ratio - 1) * 100
    return f"{size:,.{1 if (fine or size < 5) and size < 100 else 0}f} %"


def signed(ratio: float) -> str:
    size = percent(ratio, fine=True)
    return size if size == "0.0 %" else f"{'+' if ratio > 1 else '-'}{size}"


def more_or_less(ratio: float) -> str:
    return f"{percent(ratio)} {'more' if ratio >= 1 else 'less'}"


def interval(change: Change | None) -> str:
    if change is None or change.low is None or change.high is None:
        return "none yet" if change else ""
    return f"{signed(change.low)} to {signed(change.high)}"


def count(number: int, thing: str, things: str | None = None) -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def day(when: float | datetime) -> str:
    """With the time of day unless it is midnight. Unix seconds are shown in this machine's zone."""
    moment = when if isinstance(when, datetime) else datetime.fromtimestamp(when)
    return moment.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")


def date_of(when: float) -> str:
    return datetime.fromtimestamp(when).strftime("%Y-%m-%d")


def size(count_of_bytes: float) -> str:
    return (
        f"{count_of_bytes / 2**30:,.1f} GB"
        if count_of_bytes >= 2**30
        else f"{count_of_bytes / 2**20:,.0f} MB"
    )
