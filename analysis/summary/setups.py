"""Compute one row of figures for each setup."""

from typing import Any

from ...data.factors import Factor, label, natural_order
from ...data.names import UNKNOWN
from ...util.sql_files import sql_file
from ..cohorts.cohort import Cohort, grouped, is_mostly_known
from ..cohorts.latest import by_setup, current_setup, last_ended
from ..cohorts.published import NO_ROWS, Published, families_with_rows, figures_of, is_published
from ..cohorts.selected import Selected
from ..cohorts.selection import Connection, Selection, records
from ..cohorts.setup import Setup, shared_facts
from .crowd import Crowd
from .power_steps import new_draw
from .results import SetupFigures, Summary

APP_TITLES = "SELECT project, app, min(title) FROM app_versions WHERE title != '' GROUP BY ALL"


def summarise(tasks: Selected, figures: Published = NO_ROWS) -> Summary:
    """Summarise the user's own tasks first, and published figures after them."""
    rows = []
    with_rows = families_with_rows(tasks.families, figures.rows)
    published = [list(filter(is_published, family)) for family in with_rows]
    for family in tasks.families + sorted(published, key=lambda own: own[0].setup.gpu or "~"):
        cards = grouped(family, lambda cohort: cohort.setup.gpu).values()
        latest = {cohort for own in cards if last_ended(own) for cohort in current_setup(own)}
        rows += [_figures(own, own[0] in latest) for own in by_setup(sorted(family, key=_order))]
    hosts = tasks.described([row.setup["host"] for row in rows])
    return Summary(
        rows,
        hosts=hosts,
        own_rows=figures.own,
        undated_rows=figures.undated,
        app_titles=tasks.app_titles,
    )


def summarise_crowd(db: Connection, selection: Selection, crowd: Crowd) -> Summary:
    """Summarise many hosts by app, model of card and version."""
    where, parameters = selection.where(db)
    rows = []
    for row in records(db, sql_file(__file__, "crowd", where=where), parameters):
        facts = {name: row.pop(name) for name in ("project", "app", "resource", "gpu", "version")}
        rows.append(
            SetupFigures(
                facts["version"] or UNKNOWN,
                **row,
                tasks_per_day=None,
                invalid_rate=row["invalid"] / row["validated"] if row["validated"] else None,
                setup=shared_facts([Setup(host="", **facts)]) | {"host": None},
                concurrency_estimated=False,
            )
        )
    titles = {row[:2]: row[2] for row in db.execute(APP_TITLES).fetchall()}
    return Summary(rows, app_titles=titles, crowd=crowd)


def _figures(cohorts: list[Cohort], is_latest: bool) -> SetupFigures:
    setup = cohorts[0].setup
    side = figures_of(label(Factor.VERSION, setup.level(Factor.VERSION)), cohorts)
    return SetupFigures(
        **vars(side),
        setup=_facts(cohorts),
        concurrency_estimated=any(cohort.estimated for cohort in cohorts),
        published=is_published(cohorts[0]),
        latest=is_latest,
        new_draw=new_draw(cohorts) if is_latest and side.watts else None,
    )


def _facts(cohorts: list[Cohort]) -> dict[str, Any]:
    facts = shared_facts([cohort.setup for cohort in cohorts])
    return facts if is_mostly_known(cohorts, Factor.POWER) else facts | {"power_limit_w": None}


def _order(cohort: Cohort) -> tuple[object, ...]:
    """Sort by card (an unknown one last), then by link, concurrency and version."""
    places = []
    for factor in (Factor.PCIE, Factor.CONCURRENCY, Factor.VERSION):
        level = cohort.setup.level(factor)
        places.append(natural_order(factor, level) if level else ())
    return cohort.setup.gpu or "~", *places, cohort.first
