"""Every comparison that the selected tasks offer for one question."""

from collections.abc import Iterator
from dataclasses import replace

from ...errors import CrunchbenchError
from ..cohorts.cohort import Cohort, is_mostly_known, timed, untimed_of
from ..cohorts.families import Family, families
from ..cohorts.selection import Connection, Selection
from ..cohorts.timings import Fate
from ..render.figures import day
from ..showing import host_descriptions
from . import machines, periods, pooling
from .judging import judge
from .matching import grouped
from .pair import OF_MACHINES, Pair
from .pairing import within_host
from .results import Comparisons, Omissions, Question

_WIDEST_MARGIN = 0.5


def compare(db: Connection, selection: Selection, question: Question) -> Comparisons:
    if not 0 <= question.margin <= _WIDEST_MARGIN:
        raise CrunchbenchError("The margin must be between 0 and 50 %.")
    if question.pool and (question.pool not in pooling.KEYS or question.by in OF_MACHINES):
        raise CrunchbenchError(
            "--pool takes gpu or architecture, and combines changes made within hosts. "
            "To rank cards over many hosts, use --by gpu alone."
        )
    found = families(db, selection, question.split.timestamp() if question.split else None)
    return compare_families(db, found, replace(question, filtered=selection != Selection()))


def compare_families(db: Connection, found: list[Family], question: Question) -> Comparisons:
    cohorts = [cohort for family in found for cohort in family]
    mixed = _with_unlike_cards(db)
    pairs = list(_pairs(found, question, mixed))
    omissions = _omissions(found, pairs, question)
    if question.is_bare:
        pairs += _latest_steps(found, pairs)
    for pair in pairs:
        setup = pair.baseline[0].setup
        pair.mixed_cards = (setup.host, setup.resource) in mixed

    comparisons = [judge(pair, question) for pair in pairs]
    if question.pool:
        comparisons, omissions = pooling.pooled(comparisons, question.pool)
    ranking = []
    if question.by == "gpu" and question.split is None:
        ranking = [rank for app in _by_app(cohorts) for rank in machines.ranked(app)]
    hosts = host_descriptions(db, [each.setup["host"] for each in comparisons])
    return Comparisons(comparisons, ranking, [], hosts, question, cohorts, omissions)


def _with_unlike_cards(db: Connection) -> set[tuple[str, str | None]]:
    """The hosts, and the resources in them, that have had more than one model of card."""
    query = "SELECT host, vendor FROM gpus GROUP BY ALL HAVING count(DISTINCT name) > 1"
    mixed = set(db.execute(query).fetchall())
    return mixed | {(host, "gpu") for host, _ in mixed}


def _pairs(
    found: list[Family], question: Question, mixed: set[tuple[str, str | None]]
) -> Iterator[Pair]:
    if question.split is not None:
        for family in found:
            yield from periods.across_split(family, day(question.split))
    elif question.by in OF_MACHINES:
        for app in _by_app([cohort for family in found for cohort in family]):
            yield from machines.across_machines(app, question.by, question.baseline)
    else:
        for family in found:
            mixed_cards = (family[0].setup.host, family[0].setup.resource) in mixed
            yield from within_host(family, question.by, question.baseline, mixed_cards)


def _by_app(cohorts: list[Cohort]) -> list[list[Cohort]]:
    apps = grouped(
        cohorts, lambda each: (each.setup.project, each.setup.app, each.setup.resource == "cpu")
    )
    return [apps[app] for app in sorted(apps, key=repr)]


def _latest_steps(found: list[Family], pairs: list[Pair]) -> list[Pair]:
    """A host that can't tell one version from another can still say what happened last."""
    answered = {pair.baseline[0].setup.host for pair in pairs}
    return [
        pair
        for family in found
        if family[0].setup.host not in answered and not is_mostly_known(family, "version")
        for pair in periods.across_latest_step(family)
    ]


def _omissions(found: list[Family], pairs: list[Pair], question: Question) -> Omissions:
    if question.split is not None:
        return Omissions()
    paired = {cohort for pair in pairs for cohort in pair.cohorts}
    apps = {(cohort.setup.project, cohort.setup.app) for cohort in paired}
    unknown, unlike = [], []
    for family in found:
        setup = family[0].setup
        can_have_a_level = question.by == "version" or setup.resource != "cpu"
        if (setup.project, setup.app) in apps and can_have_a_level:
            unknown += [each for each in family if each.setup.level(question.by) is None]
        if paired.intersection(family):
            unlike += [
                each for each in family if each not in paired and each.setup.level(question.by)
            ]
    return Omissions(timed(unknown), untimed_of(unknown).fates()[Fate.FAILED], timed(unlike))
