"""Lay out the result of `compare`: its order, its full form, and the choice of form."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...data.factors import Factor, natural_order
from ..compare.curves import curves_in
from ..compare.results import Comparison, Comparisons, Rank
from . import (
    bench_offers,
    pools,
    post_line,
    power_curves,
    rankings,
    short_form,
    side_tables,
    wingmen,
)
from .arrivals import has_no_tasks
from .document import Block, Brief, Bullets, Details, Heading, Paragraph, caveats
from .setups import describe, hardware_list

# With more answers than this, the full form opens with an overview table.
_MOST_WITHOUT_A_TABLE = 2


def lay_out(result: Comparisons, forum: bool = False) -> Iterator[Block]:
    """Yield the blocks of both forms. A forum post ends with its machine-readable line."""
    theirs = [each for each in result.comparisons if each.of_wingmen]
    result = without_wingmen(result)
    answers = newest_first(result)
    if result.question.pool:
        yield from pools.lay_out(result, answers)
    elif answers:
        yield Brief(short_form.blocks(result, answers, forum))
        yield Details(_full_form(result, answers, forum))
    yield from wingmen.lay_out(theirs, forum)
    if not forum:
        yield from bench_offers.blocks(short_form.current(result, answers))
    yield Brief(map(Paragraph, caveats(result.notes) if answers else result.notes))
    yield Details(map(Paragraph, result.notes))
    if forum and answers:
        yield Brief(_post_line(short_form.current(result, answers)))
        yield Details(_post_line(answers))


def _post_line(answers: list[Comparison]) -> Iterator[Block]:
    """A generator, so that only the form that is shown is computed."""
    yield post_line.for_comparisons(answers)


def without_wingmen(result: Comparisons) -> Comparisons:
    """Comparisons with wingmen are of run times, so they have a table and a chart of their own."""
    return replace(result, comparisons=[each for each in result.comparisons if not each.of_wingmen])


def newest_first(result: Comparisons) -> list[Comparison]:
    """Return the comparisons in the order to show them: the user's own first, and newest first."""
    question = result.question
    if result.ranking or question.by == Factor.HOST:  # cards and hosts have no order in time
        return result.comparisons
    if question.pool:
        newest = _by_version(result.comparisons)  # within a version, the worst news stays first
        return newest if question.by == Factor.VERSION else result.comparisons
    if question.by == Factor.VERSION and question.split is None:
        newest = sorted(result.comparisons, key=_changed_at)[::-1]  # undated: the later version
        if len({each.setup["host"] for each in newest}) > 1:  # a host may have updated late
            newest = _by_version(newest)
    else:
        newest = sorted(result.comparisons, key=lambda each: -each.latest)
    return sorted(newest, key=lambda each: each.published)


def _changed_at(each: Comparison) -> float:
    if each.arrival and has_no_tasks(each):
        return each.arrival.arrived_at or each.arrival.seen_at
    return each.latest


def _by_version(answers: list[Comparison]) -> list[Comparison]:
    """Sort each app's answers by version, highest first. The apps keep their order."""
    apps = defaultdict(list)
    for each in answers:
        apps[each.setup["project"], each.setup["app"]].append(each)

    def version(each: Comparison) -> tuple[object, ...]:
        level = each.levels[1] if each.factor == Factor.VERSION else None
        return natural_order(Factor.VERSION, level) if level else (), not has_no_tasks(each)

    return [each for own in apps.values() for each in sorted(own, key=version, reverse=True)]


def _full_form(result: Comparisons, answers: list[Comparison], forum: bool) -> Iterator[Block]:
    yield from _opening(result, answers, forum)
    for each in answers:
        if forum:
            yield from _post(each, result)
            continue
        if len(answers) > 1:
            yield Heading(describe(each.setup, published=each.published))
        yield from answer(each)


def _opening(result: Comparisons, answers: list[Comparison], forum: bool) -> Iterator[Block]:
    if result.ranking:
        yield from ranked(rankings.with_friendly_names(result))
        return
    whole = [curve for curve in curves_in(answers) if curve.is_whole]
    for curve in whole:
        yield from power_curves.lay_out(curve, forum)
    on_a_curve = sum(len(curve.points) - 1 for curve in whole)
    if len(answers) > max(_MOST_WITHOUT_A_TABLE, on_a_curve):
        yield short_form.overview(answers, forum)


def answer(each: Comparison) -> list[Block]:
    """Lay out one comparison in full: its headline, table and footnotes."""
    if has_no_tasks(each):
        return [Paragraph(each.headline, each.verdict)]
    return [Paragraph(each.headline, each.verdict), side_tables.changes(each), Bullets(each.notes)]


def _post(each: Comparison, result: Comparisons) -> Iterator[Block]:
    """Lay out a comparison in the order that forum readers know: host, run times, verdict."""
    yield Heading(describe(each.setup, [Factor.HOST], each.published))
    yield from hardware_list(each.setup, result.hosts)
    if each.baseline.elapsed and not has_no_tasks(each):
        yield side_tables.spreads([each.baseline, each.candidate])
    yield Paragraph(each.headline, each.verdict)
    yield Bullets(each.notes)


def ranked(ranks: list[Rank]) -> Iterator[Block]:
    """Lay out a ranking of cards: its headlines, table and footnotes."""
    yield from (Paragraph(sentence, "faster") for sentence in rankings.headlines(ranks))
    yield rankings.table(ranks)
    yield Bullets(list(rankings.footnotes(ranks)))
