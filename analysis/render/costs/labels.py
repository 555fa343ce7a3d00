"""Formatting of money, percentages and lists of names for `costs`."""

from ....util.words import listing
from ...costs.results import CardCost
from ..figures import UNKNOWN, amount
from ..setups import app_name

_MOST_NAMED = 5


def money(amount: float | None, currency: str, is_a_price: bool = False) -> str:
    """An amount with its currency. A price keeps the decimals that it was given with."""
    if amount is None:
        return UNKNOWN
    figure = f"{amount:,.2f}"
    if is_a_price and round(amount, 2) != amount:
        figure = f"{amount:,.5f}".rstrip("0")
    return f"{figure} {currency}" if currency.isalpha() else currency + figure


def percentage(part: float | None) -> str:
    """A fraction as a whole percentage."""
    return UNKNOWN if part is None else f"{part * 100:.0f} %"


def hours(value: float | None) -> str:
    """Hours, with a decimal only if they are few."""
    return f"{value:,.0f}" if value is not None and value >= 100 else amount(value)


def whole(value: float | None) -> str:
    """An amount, such as credit, whose fraction says nothing."""
    return UNKNOWN if value is None else f"{value:,.0f}"


def app_label(row: CardCost) -> str:
    """The friendly name of a row's app."""
    return app_name(row.app, row.setup.get("app_title"))


def app_on_host(row: CardCost) -> str:
    """'BRP7 on garage'."""
    return f"{app_label(row)} on {row.host}"


def short_list(names: list[str]) -> str:
    """A shortened list: 'a, b, c, d and 7 more'."""
    return listing(list(dict.fromkeys(names)), _MOST_NAMED)
