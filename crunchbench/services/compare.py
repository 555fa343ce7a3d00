"""`compare`: validate the question, read the tasks, and compare them."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from .. import arguments as check
from ..analysis.cohorts.project import read_project
from ..analysis.cohorts.selected import Selected
from ..analysis.compare import comparisons, hung, pools
from ..analysis.compare.project import DEFAULT_POOL, compare_project
from ..analysis.compare.results import RANKINGS, Comparisons, Question
from ..analysis.render import comparison_text
from ..analysis.summary.crowd import crowd_in
from ..arguments import CheckedFilters
from ..data.factors import OF_MACHINES, Factor, noun
from ..errors import ArgumentError
from .cohorts import summary_rows
from .selection import selected

_WIDEST_MARGIN = 0.5


def question(
    by: object,
    split: datetime | None,
    pool: object,
    baseline: object,
    margin: object,
    all_tasks: object,
    rank: object = None,
) -> Question:
    """Validate `compare`'s options, alone and in combination."""
    as_a_fraction = ", since it is a fraction: 0.02 stands for 2 %"
    asked = Question(
        by=check.required_text("by", by).strip().lower(),
        split=split,
        pool=_pool_keys(pool),
        baseline=check.text("baseline", baseline),
        margin=check.number("The margin", margin, 0, _WIDEST_MARGIN, as_a_fraction),
        all_tasks=check.flag("all_tasks", all_tasks),
        rank=rank_measure(rank),
    )
    if asked.rank != "work" and asked.by != Factor.GPU:
        raise ArgumentError("--rank orders cards, so it needs --by gpu.")
    if asked.split and (asked.by != Factor.VERSION or asked.baseline):
        raise ArgumentError(
            "--split compares two periods, whatever changed, so it takes no --by or --baseline."
        )
    if asked.pool and asked.by in OF_MACHINES:
        raise ArgumentError(
            "--pool combines changes that were made within hosts. "
            "To rank cards over many hosts, use --by gpu alone."
        )
    if asked.by in asked.pool:
        raise ArgumentError(
            f"--pool {asked.by} keeps each {noun(asked.by)} apart, so it can't compare them. "
            f"Use --by {asked.by} alone, or with --pool architecture."
        )
    return asked


def rank_measure(rank: object) -> str:
    """Validate what cards are to be ranked by."""
    return check.one_of("rank", rank or None, RANKINGS) or "work"


def _pool_keys(pool: object) -> tuple[str, ...]:
    given = pool if isinstance(pool, list | tuple) else [pool or None]
    keys = filter(
        None, (check.one_of("pool", each, [*pools.KEYS, *pools.SYNONYMS]) for each in given)
    )
    return tuple(dict.fromkeys(pools.SYNONYMS.get(key, key) for key in keys))


def compare(path: Path, filters: CheckedFilters, question: Question) -> Comparisons:
    """Answer the question. The database is closed while the statistics run."""
    is_of_versions = question.by == Factor.VERSION
    split = question.split.timestamp() if question.split else None
    with selected(path, filters) as (db, selection):
        may_be_a_project = is_of_versions and not question.split
        project = read_project(db, selection, bool(question.pool)) if may_be_a_project else None
        if not project:
            if is_of_versions and not question.pool and crowd_in(db, selection):
                question = replace(question, pool=DEFAULT_POOL)
            tasks, rows = Selected.read(db, selection, split), summary_rows(db, selection, split)
    if project:
        return comparison_text.with_text(compare_project(project, question))
    result = comparisons.compare(tasks, question, rows)
    if any(each.hung_tasks for each in result.comparisons):
        with selected(path, filters) as (db, _):
            result = hung.with_names(db, result)
    if any(each.could_be_benchmarked for each in result.comparisons):
        from .bench_offers import with_offers  # it imports much of `bench`

        result = with_offers(path, result)
    result = comparison_text.with_text(result)
    if question.by == Factor.GPU:
        from .cards import completed

        result = completed(path, filters, result)
    return result
