"""Show a card's power limits in one table, and say which does the most work."""

from collections.abc import Iterator

from ...data.factors import Factor
from ...util.words import joined
from ..compare.curves import Curve, Point
from . import side_tables
from .document import Block, Paragraph, Table
from .figures import amount, more_or_less, signed
from .setups import describe


def lay_out(curve: Curve, forum: bool) -> Iterator[Block]:
    """Lay out a power curve: its headline and its table."""
    yield Paragraph(finding(curve, forum), "same")
    yield Table(
        ["Limit", "Draws", "Tasks a day", "Change", "Tasks per kWh", "Change", "Tasks", "Lost"],
        list(map(_row, reversed(curve.points))),
    )


def name_of(curve: Curve, forum: bool = False) -> str:
    """Name a curve's card and settings."""
    return describe(curve.setup, [Factor.DRIVER, Factor.PCIE, *[Factor.HOST] * forum])


def finding(curve: Curve, forum: bool = False) -> str:
    """Say which limit does most work a day, and which does most per kWh."""
    most, most_efficient = curve.best("tasks_per_day"), curve.best("tasks_per_kwh")
    lead = f"{name_of(curve, forum)}:"
    if most is None:
        return f"{lead} no two of its power limits ran alike and did work."
    text = f"{lead} most work a day at {most.side.label}"
    if most_efficient is most:
        return f"{text}, and most per kWh too."
    if not (most_efficient and most_efficient.tasks_per_kwh):
        return f"{text}."
    trade = joined(
        f"{more_or_less(most_efficient.tasks_per_day / most.tasks_per_day)} work a day",
        _per_kwh(most_efficient.tasks_per_kwh, most.tasks_per_kwh),
        by=", ",
    )
    return f"{text}, and most per kWh at {most_efficient.side.label} ({trade})."


def _per_kwh(own: float, other: float | None) -> str:
    return f"{more_or_less(own / other)} per kWh" if other else ""


def _row(point: Point) -> list[str]:
    side, compared = point.side, point.against_baseline
    work = signed(compared.speedup) if compared and compared.speedup else ""
    energy = signed(compared.energy_change.ratio) if compared and compared.energy_change else ""
    if point.is_confounded:
        work = energy = "can't tell"
    return [
        side.label,
        f"{side.watts:,.0f} W" if side.watts else amount(None),
        amount(point.tasks_per_day),
        work,
        amount(point.tasks_per_kwh),
        energy,
        f"{side.n:,}",
        side_tables.failed_or_invalid(side),
    ]
