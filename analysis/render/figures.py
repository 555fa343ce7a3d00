"""Format numbers, times and percentages, in ASCII so that any console or forum can show them."""

import math

from ...data.times import DAY, HOUR
from ...util.words import count
from ..stats.change import Change

UNKNOWN = "unknown"


def clock(seconds: float | None) -> str:
    """Format seconds as h:mm:ss, or as '12.3 s' below a minute."""
    if seconds is None or math.isnan(seconds):
        return UNKNOWN
    if seconds < 59.95:
        return f"{seconds:.3g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def roughly(seconds: float) -> str:
    """Format a duration in its largest convenient unit: '3 hours'."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= 2 * length or seconds == length:
            return count(round(seconds / length), unit)
    return count(round(seconds), "second")


def amount(value: float | None) -> str:
    """Format a quantity with fewer decimals as it grows."""
    if value is None:
        return UNKNOWN
    if value >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def percent(ratio: float, fine: bool = False) -> str:
    """Format a ratio as an unsigned change, with a decimal if it is small or `fine` is set."""
    change = abs(ratio - 1) * 100
    has_decimal = change < 5 or (fine and change < 100)
    return f"{change:,.1f} %" if has_decimal else f"{change:,.0f} %"


def signed(ratio: float) -> str:
    """Format a ratio as a signed change: '+25.0 %'."""
    change = percent(ratio, fine=True)
    if change == "0.0 %":
        return change
    return f"+{change}" if ratio > 1 else f"-{change}"


def more_or_less(ratio: float) -> str:
    """Format a ratio as '25 % more', '3.0 % less' or 'no more'."""
    if signed(ratio) == "0.0 %":
        return "no more"
    return f"{percent(ratio)} {'more' if ratio >= 1 else 'less'}"


def interval(change: Change | None) -> str:
    """Format a change's 95 % interval: '+24.0 % to +26.0 %'."""
    if change is None:
        return ""
    if change.low is None or change.high is None:
        return "none yet"
    return f"{signed(change.low)} to {signed(change.high)}"


def size(count_of_bytes: float) -> str:
    """Format bytes as MB or GB."""
    if count_of_bytes >= 2**30:
        return f"{count_of_bytes / 2**30:,.1f} GB"
    return f"{count_of_bytes / 2**20:,.0f} MB"
