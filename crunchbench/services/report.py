"""`report`: ask every question about the same tasks, and write the answers as one page."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from importlib import import_module
from pathlib import Path

from ..analysis.cohorts.published import NO_ROWS
from ..analysis.cohorts.selected import Selected
from ..analysis.cohorts.setup import factors_of
from ..analysis.compare.comparisons import compare
from ..analysis.compare.project import DEFAULT_POOL
from ..analysis.compare.results import Comparisons, Question
from ..analysis.costs import totals
from ..analysis.explain.diagnosis import diagnose
from ..analysis.render import comparison_text, report, summary
from ..analysis.render import timeline as steps
from ..analysis.render.costs import headline
from ..analysis.render.findings import diagnosis, status
from ..analysis.summary.crowd import Crowd
from ..analysis.summary.setups import summarise, summarise_crowd
from ..arguments import CheckedFilters
from ..data.factors import Factor
from ..util.files import cannot_write, wait_until_free, write_atomically
from ..util.progress import Progress
from . import cards
from .cohorts import summary_rows
from .compare import compare as compare_tasks
from .compare import rank_measure
from .costs import remembered_price
from .crowds import crowd_of
from .explain import many_hosts, read_records, sensors_beside
from .selection import selected
from .status import check_cards
from .timeline import changes_in


def write(
    path: Path,
    filters: CheckedFilters,
    output: Path,
    progress: Progress,
    rank: object = None,
    asked: Comparisons | None = None,
) -> None:
    """Write the report to `output`. `asked` comes first, in place of its factor's usual answer."""
    ranked_by = rank_measure(rank)
    if crowd := crowd_of(path, filters):
        page = _project_page(path, filters, progress, crowd, asked)
    else:
        page = report.page(_contents(path, filters, progress, ranked_by, asked), progress)
    wait_until_free(output)
    try:
        write_atomically(output, page.encode())
    except OSError as error:
        raise cannot_write(output, error, "Name a file in a folder that exists.") from None


def _project_page(
    path: Path, filters: CheckedFilters, progress: Progress, crowd: Crowd, asked: Comparisons | None
) -> str:
    findings = many_hosts(path, filters, crowd, progress)
    progress.stop_if_cancelled()
    if asked is None:
        asked = compare_tasks(path, filters, Question(pool=tuple(findings.pool) or DEFAULT_POOL))
    with selected(path, filters) as (db, selection):
        setups = summary.with_text(summarise_crowd(db, selection, crowd))
    return report.project_page(crowd, asked, findings, setups, progress)


def _contents(
    path: Path, filters: CheckedFilters, progress: Progress, rank: str, asked: Comparisons | None
) -> report.Contents:
    answers: dict[str, Comparisons] = {}
    if asked is not None:
        answers[Factor.PERIOD if asked.question.split else asked.question.by] = asked
    first = next(iter(answers), None)
    with selected(path, filters) as (db, selection):
        tasks = Selected.read(db, selection)
        rows = summary_rows(db, selection)
        work, price = totals.CostInputs.read(db, selection, tasks), remembered_price(db)
    # The statistics use one core, so DuckDB runs the remaining queries on another.
    with ThreadPoolExecutor(max_workers=1) as pool:
        farm = pool.submit(copy_context().run, check_cards, path, filters)
        records = pool.submit(copy_context().run, read_records, path, filters)
        import_module("..analysis.render.charts.comparisons", __package__)  # slow, so meanwhile
        timeline = steps.worded(changes_in(path, filters, tasks), tasks.app_titles)
        progress.stop_if_cancelled()
        sensors = pool.submit(copy_context().run, sensors_beside, path, filters, timeline.tracks)
        for factor in factors_of(cohort.setup for cohort in tasks.cohorts):
            if factor == first:
                continue
            progress(f"Comparing by {factor}")
            # Published rows join the ranking. Their other figures have a section of their own.
            is_of_cards = factor == Factor.GPU
            result = compare(tasks, Question(factor, rank=rank), rows if is_of_cards else NO_ROWS)
            result = comparison_text.with_text(result)
            answers[factor] = cards.completed(path, filters, result) if is_of_cards else result
        setups = summary.with_text(summarise(tasks, rows))
        costs = headline.worded(totals.compute_costs(work, price, None), None, tasks.app_titles)
    problems = diagnose(records.result(), timeline.tracks, sensors.result(), farm.result())
    return report.Contents(
        status.worded(farm.result()),
        answers,
        costs,
        setups,
        timeline,
        diagnosis.worded(problems),
        problems.coverage.gaps,
        first,
    )
