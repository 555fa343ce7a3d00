"""One row of figures for each setup."""

from collections import defaultdict

from ..cohorts.cohort import Cohort
from ..cohorts.factors import Factor, label, natural_order
from ..cohorts.selected import Selected
from ..cohorts.setup import Setup, shared_facts
from ..cohorts.side import side_of
from .results import SetupFigures, Summary


def summarise(tasks: Selected) -> Summary:
    rows = []
    for family in tasks.families:
        by_setup = defaultdict(list)
        for cohort in sorted(family, key=_order):
            by_setup[cohort.setup].append(cohort)
        rows += [_figures(setup, cohorts) for setup, cohorts in by_setup.items()]
    return Summary(rows, hosts=tasks.described([row.setup["host"] for row in rows]))


def _figures(setup: Setup, cohorts: list[Cohort]) -> SetupFigures:
    side = side_of(label(Factor.VERSION, setup.level(Factor.VERSION)), cohorts)
    return SetupFigures(
        **vars(side),
        setup=shared_facts([setup]),
        concurrency_estimated=any(cohort.estimated for cohort in cohorts),
    )


def _order(cohort: Cohort) -> tuple[object, ...]:
    """By card, with an unknown one last, and then by link, concurrency and version."""
    places = []
    for factor in (Factor.PCIE, Factor.CONCURRENCY, Factor.VERSION):
        level = cohort.setup.level(factor)
        places.append(natural_order(factor, level) if level else ())
    return cohort.setup.gpu or "~", *places, cohort.first
