"""Answer `compare`: choose the pairs, judge each, and pool or rank the results."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from ...data.factors import OF_MACHINES, Factor
from ...data.names import UNKNOWN
from ...data.times import DAY
from ...util import memo
from ...util.words import day
from ..cohorts.arrivals import Arrival
from ..cohorts.cohort import Cohort, grouped, is_mostly_known, timed, untimed_of
from ..cohorts.families import Family
from ..cohorts.latest import ended
from ..cohorts.published import NO_ROWS, Published, PublishedRow, families_with_rows, is_published
from ..cohorts.selected import Selected, family_key
from ..cohorts.timings import TaskOutcome
from . import periods, published
from .inferred import is_inferred, judge_inferred
from .newest import arrival_of, arrival_of_candidate, with_newest
from .pair import Pair
from .pairing import within_host
from .pools import failures_with_no_baseline, pooled
from .ranking import Lineup, across_machines, ranked
from .results import Comparison, Comparisons, Omissions, Question
from .verdict import judge

# Nobody reads more comparisons than this of one app's cards or hosts.
_MAX_PAIRS_OF_MACHINES = 200

# Nobody reads more comparisons than this of one app on one host.
_MAX_PAIRS_OF_A_HOST = 50

# Many hosts share this many comparisons, which take some seconds. Each app on each keeps a few.
_MAX_PAIRS, _FEWEST_PAIRS_OF_A_HOST = 1000, 4


@dataclass
class Chosen:
    """The pairs to judge. A factor with very many levels is cut short."""

    most: int  # pairs of one app on one host, or of one app's machines
    pairs: list[Pair] = field(default_factory=list)
    past_the_limit: set[Cohort] = field(default_factory=set)

    @property
    def paired(self) -> set[Cohort]:
        """The cohorts that are in some pair."""
        return {cohort for pair in self.pairs for cohort in pair.cohorts}

    def take(self, offered: Iterator[Pair], cohorts: list[Cohort], factor: str) -> list[Pair]:
        """The first pairs offered, up to the limit. Records the cohorts that are cut off."""
        taken = list(islice(offered, self.most))
        if next(offered, None):
            with_a_level = {cohort for cohort in cohorts if cohort.setup.level(factor) is not None}
            self.past_the_limit |= with_a_level - {each for pair in taken for each in pair.cohorts}
        return taken


def of_machines(lineups: list[Lineup], question: Question) -> Chosen:
    """Choose pairs of cards or hosts, keeping those with the most tasks."""
    chosen = Chosen(_MAX_PAIRS_OF_MACHINES)
    for lineup in lineups:
        cohorts = [
            each for cards in lineup.cards.values() for card in cards for each in card.cohorts
        ]
        offered = across_machines(lineup, question.by, question.baseline)
        chosen.pairs += chosen.take(offered, cohorts, question.by)
    return chosen


def within_hosts(tasks: Selected, with_rows: list[Family], question: Question) -> Chosen:
    """Choose pairs within each host, keeping the last levels, such as the newest versions."""
    share = _MAX_PAIRS // max(1, len(tasks.families) + len(with_rows))
    chosen = Chosen(max(_FEWEST_PAIRS_OF_A_HOST, min(_MAX_PAIRS_OF_A_HOST, share)))
    for family in tasks.families:
        if question.split is not None:
            chosen.pairs += periods.across_split(family, day(question.split))
            continue
        mixed_cards = tasks.has_unlike_cards(family[0])
        offered = within_host(family, question.by, question.baseline, mixed_cards)
        chosen.pairs += reversed(chosen.take(offered, family, question.by))
    for family in with_rows:
        rows = [cohort for cohort in family if is_published(cohort)]
        chosen.pairs += reversed(chosen.take(published.pairs(family, question), rows, question.by))
    return chosen


# Where the client names today's version, an older step would be mistaken for its effect.
_RECENT_STEP_S = 45 * DAY


def compare(tasks: Selected, question: Question, figures: Published = NO_ROWS) -> Comparisons:
    """Every comparison that the selected tasks and published rows allow."""
    question = replace(question, filtered=tasks.is_filtered)
    with_rows = families_with_rows(tasks.families, figures.rows)
    rows = [cohort for family in with_rows for cohort in family if is_published(cohort)]
    lineups = []
    if question.by in OF_MACHINES:
        on_machines = tasks.cohorts + _on_other_cards(rows, tasks.cohorts)
        lineups = [Lineup(app, question.by, question.all_tasks) for app in _by_app(on_machines)]
        chosen = of_machines(lineups, question)
    else:
        chosen = within_hosts(tasks, with_rows, question)
    pairs = chosen.pairs
    if question.pool and question.by == Factor.VERSION:
        pairs += list(failures_with_no_baseline(tasks.families, pairs))
    omissions = Omissions() if question.split else _omissions(tasks.families, chosen, question.by)
    comparisons = [_judged(tasks, pair, question) for pair in pairs]
    if question.is_default:
        comparisons = with_newest(tasks, comparisons, question)
        answered = {each.setup["host"] for each in comparisons}
        comparisons += [_judged(tasks, pair, question) for pair in _latest_steps(tasks, answered)]
    if question.pool:
        comparisons, omissions = pooled(comparisons, question.pool, omissions)
    omissions = _with_omitted_rows(omissions, figures, rows, chosen)
    of_cards = lineups if question.by == Factor.GPU else []
    ranking = [rank for lineup in of_cards for rank in ranked(lineup)]
    hosts = tasks.described([each.setup["host"] for each in comparisons])
    cohorts = tasks.cohorts + rows
    return Comparisons(
        comparisons, ranking, [], hosts, question, cohorts, omissions, tasks.app_titles
    )


def _judged(tasks: Selected, pair: Pair, question: Question) -> Comparison:
    pair.mixed_cards = tasks.has_unlike_cards(pair.cohorts[0])
    pair.history = tasks.by_family.get(family_key(pair.cohorts[0]), [])
    if any(map(is_published, pair.cohorts)):
        return published.judge(pair, question)
    slot = question, pair.labels, [cohort.setup for cohort in pair.cohorts]
    return memo.call(slot, _verdict, pair, question, arrival_of_candidate(tasks, pair))


def _verdict(pair: Pair, question: Question, arrival: Arrival | None) -> Comparison:
    result = judge_inferred(pair, question, arrival) if is_inferred(pair) else judge(pair, question)
    return replace(result, arrival=arrival)


def _on_other_cards(rows: list[Cohort], cohorts: list[Cohort]) -> list[Cohort]:
    """The published rows of cards that have no tasks here. Tasks take precedence."""
    cards = {(each.setup.host, each.setup.gpu, _app_of(each)) for each in cohorts if timed([each])}
    return [row for row in rows if (row.setup.host, row.setup.gpu, _app_of(row)) not in cards]


def _with_omitted_rows(
    omissions: Omissions, figures: Published, rows: list[Cohort], chosen: Chosen
) -> Omissions:
    unmatched = set(rows) - chosen.paired - chosen.past_the_limit
    return replace(
        omissions,
        rows_with_no_match=len(unmatched),
        rows_of_no_app=sum(row.setup.app == UNKNOWN for row in unmatched),
        own_rows=figures.own,
        undated_rows=figures.undated,
    )


def _by_app(cohorts: list[Cohort]) -> list[list[Cohort]]:
    apps = grouped(cohorts, lambda each: (*_app_of(each), each.setup.resource == "cpu"))
    return [apps[app] for app in sorted(apps, key=repr)]


def _app_of(cohort: Cohort) -> tuple[str, str]:
    return cohort.setup.project, cohort.setup.app


def _latest_steps(tasks: Selected, answered: set[str]) -> Iterator[Pair]:
    """For hosts with no known versions, the pair across each card's latest step in speed."""
    for family in tasks.families:
        if family[0].setup.host not in answered and not is_mostly_known(family, Factor.VERSION):
            arrival = arrival_of(tasks, family[0])
            since = arrival.seen_at - _RECENT_STEP_S if arrival else 0
            yield from periods.across_latest_step(family, since)


def _omissions(families: list[Family], chosen: Chosen, factor: str) -> Omissions:
    """Count the tasks that are in no comparison, only for apps that were compared."""
    paired = {cohort for cohort in chosen.paired if not is_published(cohort)}
    apps = set(map(_app_of, paired))
    unknown: list[Cohort] = []
    unlike: list[Cohort] = []
    for family in families:
        can_have_a_level = factor == Factor.VERSION or family[0].setup.resource != "cpu"
        by_knowledge = grouped(family, lambda cohort: cohort.setup.level(factor) is not None)
        if can_have_a_level and _app_of(family[0]) in apps:
            unknown += by_knowledge[False]
        if paired.intersection(family):
            unlike += set(by_knowledge[True]) - paired - chosen.past_the_limit
    return Omissions(
        timed(unknown),
        untimed_of(unknown).outcomes()[TaskOutcome.FAILED],
        timed(unlike),
        tasks_past_the_limit=sum(map(_tasks_in, chosen.past_the_limit)),
        most_pairs=chosen.most,
    )


def _tasks_in(cohort: Cohort) -> int:
    return (cohort.figures["tasks"] or 1) if isinstance(cohort, PublishedRow) else ended([cohort])
