"""Which facts the selected tasks lack."""

from ..cohorts.selection import Connection, Selection
from .results import Gap, Gaps


def gaps_in(db: Connection, selection: Selection) -> Gaps:
    where, parameters = selection.where(db)
    counts = ", ".join(f"count(*) FILTER ({gap.value})" for gap in Gap)
    ((tasks, *lacking),) = db.execute(
        f"""SELECT count(*), {counts} FROM tasks
        WHERE ({where}) AND outcome = 'success' AND scheduler IS NULL""",
        parameters,
    ).fetchall()
    return Gaps(tasks, {gap: number for gap, number in zip(Gap, lacking, strict=True) if number})
