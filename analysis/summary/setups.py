"""`summary`: the figures of every setup."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ..cohorts.cohort import Cohort
from ..cohorts.families import families
from ..cohorts.selection import Connection, Selection
from ..cohorts.setup import label, natural_order, shared_facts
from ..cohorts.side import Side, side_of
from ..showing import Shown, host_descriptions


@dataclass(frozen=True, kw_only=True)
class SetupFigures(Side):
    setup: dict[str, Any]
    concurrency_estimated: bool


@dataclass(frozen=True)
class Summary(Shown):
    setups: list[SetupFigures]
    notes: list[str] = field(default_factory=list)
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)


def summarise(db: Connection, selection: Selection) -> Summary:
    return summarise_families(db, families(db, selection))


def summarise_families(db: Connection, found: list[list[Cohort]]) -> Summary:
    rows = []
    for family in found:
        by_setup = defaultdict(list)
        for cohort in sorted(family, key=_order):
            by_setup[cohort.setup].append(cohort)
        for setup, cohorts in by_setup.items():
            figures = vars(side_of(label("version", setup.level("version")), cohorts))
            estimated = any(cohort.estimated for cohort in cohorts)
            rows.append(
                SetupFigures(
                    **figures, setup=shared_facts([setup]), concurrency_estimated=estimated
                )
            )
    notes = (
        []
        if rows
        else [
            "There are no finished tasks to show. Run `crunchbench import`, or loosen the filters."
        ]
    )
    if any(row.n and row.work_per == "host" and row.setup["resource"] != "cpu" for row in rows):
        notes.append(
            "Where the number of cards is unknown, concurrency and work a day are per host."
        )
    if any(row.n and row.concurrency is None for row in rows):
        notes.append("Where concurrency is unknown, work a day is for one running task.")
    if any(row.n and not row.failures_seen for row in rows):
        notes.append("Where failures are not seen, the files list only successes.")
    if any(row.lost_share for row in rows):
        notes.append("Work and credit count the time that was lost to failed and invalid tasks.")
    return Summary(rows, notes, host_descriptions(db, [row.setup["host"] for row in rows]))


def _order(cohort: Cohort) -> tuple[object, ...]:
    setup = cohort.setup
    levels = [(factor, setup.level(factor)) for factor in ("pcie", "concurrency", "version")]
    return (
        setup.gpu or "~",
        *(natural_order(factor, level) if level else () for factor, level in levels),
        cohort.first,
    )
