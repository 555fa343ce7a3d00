"""Fill in each comparison's headline and footnotes, and the notes on what was left out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...advice import Action, advise
from ...data.factors import OF_MACHINES, Factor, noun
from ...util.words import count, joined, listing
from ..cohorts.published import is_published
from ..compare.results import Comparison, Comparisons
from . import arrivals, pools, published_notes
from .document import MinorNote
from .no_answer import how_to_supply, why_nothing
from .setup_notes import about_setups
from .setups import with_app_title
from .task_notes import about_energy, about_failures, about_tasks, about_the_estimate, about_window
from .work_notes import about_work

_SUPPLIED_BY: dict[str | None, str] = {
    Factor.OS: "Import the host's BOINC data directory, or add an OS column to its sheet.",
    Factor.DRIVER: "Import the host's event log, or add a Driver column to its sheet.",
}


def with_text(result: Comparisons) -> Comparisons:
    """Return the comparisons with their headlines and notes."""
    # Hosts of published figures are counted apart, so that a user's only host is still "your".
    hosts = defaultdict(set)
    for cohort in result.cohorts:
        hosts[is_published(cohort)].add(cohort.setup.host)
    links = defaultdict(set)
    for cohort in result.cohorts:
        links[cohort.setup.host, cohort.setup.gpu].add(cohort.setup.level(Factor.PCIE))

    def in_words(each: Comparison) -> Comparison:
        each = replace(each, setup=with_app_title(each.setup, result.app_titles))
        naming = [Factor.HOST] if len(hosts[each.published]) > 1 or each.shared else []
        if len(links[each.setup["host"], each.setup["gpu"]] - {None}) > 1:
            naming.append(Factor.PCIE)
        notes = pools.about_hosts(each, each.pool) if each.pool else _footnotes(each)
        return replace(each, headline=arrivals.dated_headline(each, naming), notes=list(notes))

    notes = list(_about_omissions(result))
    if not result.comparisons and not notes:
        notes = _why_nothing(result)
    notes += published_notes.about_omissions(result)
    return replace(result, comparisons=list(map(in_words, result.comparisons)), notes=notes)


def _why_nothing(result: Comparisons) -> list[str]:
    if result.versions is not None:
        other = result.question.baseline or "an earlier one"
        return [
            f"Nothing to compare: these hosts ran no version to set against {other} "
            f"(known: {listing(result.versions) or 'none'})."
        ]
    tasks = [cohort for cohort in result.cohorts if not is_published(cohort)]
    if tasks or not (result.cohorts or result.omissions.undated_rows):
        return [why_nothing(tasks, result.question)]
    return [published_notes.why_nothing(result.cohorts, result.question)]


def _footnotes(each: Comparison) -> Iterator[str]:
    verdict_details = each.verdict_details
    if verdict_details is None or arrivals.has_no_tasks(each):
        return
    if each.published:
        yield from published_notes.about_rows(each, verdict_details)
        return
    yield from about_window(verdict_details.window)
    yield from about_setups(each, verdict_details.window.pair)
    if each.paired_workunits:
        yield from _about_pairing(each)
    elif verdict_details.work:
        yield from about_work(each, verdict_details.work, verdict_details.plain_speedup)
    elif each.speedup:
        yield MinorNote(
            "Each host has one vote, and the interval is over hosts. The mix of work is not "
            "matched."
        )
    yield from about_energy(each)
    yield from about_failures(each)
    yield from about_the_estimate(each)
    yield from about_tasks(each.baseline)
    yield from about_tasks(each.candidate)


def _about_pairing(each: Comparison) -> Iterator[str]:
    old, new = each.baseline, each.candidate
    yield MinorNote(
        f"The figures of {new.label} are for the work of {old.label}, so they may differ from its "
        "plain means."
    )
    if max(old.hosts, new.hosts) > 1:
        yield MinorNote("Each host has one vote, and the interval is over hosts.")


def _not_pooled(result: Comparisons) -> str:
    """Say which comparisons have no group in the pool, and how to give them one."""
    left = result.omissions
    by = left.keys_not_known[0]
    cards, cure = [card for card in left.cards_not_pooled if card], _SUPPLIED_BY.get(by)
    if cards or by not in (Factor.GPU, "architecture", "vendor"):
        cards += ["an unknown card"] * (None in left.cards_not_pooled)
        text = f"Not pooled, since the {noun(by)} is unknown: {listing(cards)}."
    elif all(cohort.setup.resource == "cpu" for cohort in result.cohorts if not cohort.setup.gpu):
        text, cure = (
            "Not pooled: the apps that ran on the CPU.",
            advise(Action.POOL, factor="os") + " groups those.",
        )
    else:
        text = "Not pooled: tasks with no record of which card ran them."
        cure = (
            advise(Action.LIST_HOSTS)
            + " shows only today's cards. "
            + str(how_to_supply(Factor.GPU))
        )
    if left.failures_not_pooled:
        text += f" There, {count(left.failures_not_pooled, 'task')} failed or came out invalid."
    return joined(text, cure)


def _about_omissions(result: Comparisons) -> Iterator[str]:
    left, question = result.omissions, result.question
    unknown = {"task": left.tasks_of_unknown_level, "failure": left.failures_of_unknown_level}
    if tally := listing([count(number, what) for what, number in unknown.items() if number]):
        yield f"Not compared, since their {noun(question.by)} is unknown: {tally}."
    if left.tasks_with_no_like_setup:
        tally = count(left.tasks_with_no_like_setup, "task")
        why = "the other side has no setup like theirs"
        if question.by in OF_MACHINES:
            why = "they are of other versions or earlier settings"
        yield MinorNote(f"Not compared, since {why}: {tally}.")
    if left.comparisons_not_poolable:
        tally = count(left.comparisons_not_poolable, "comparison")
        yield f"Not pooled, having neither timings nor failures: {tally}."
    if left.cards_not_pooled:
        yield _not_pooled(result)
    if left.tasks_past_the_limit:
        kept = (
            "with the most tasks"
            if question.by in OF_MACHINES
            else "of the last levels on each host"
        )
        yield (
            "Not compared, since there would be too many comparisons: "
            f"{count(left.tasks_past_the_limit, 'task')}. Each app has the {left.most_pairs} "
            f"{kept}. " + advise(Action.NARROW) + "."
        )
