"""Word what wingmen show: how their cards compare with the user's, and whose a change was."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...advice import Action, advise
from ...util.words import count, joined
from ..compare.results import Comparison, Comparisons
from ..timeline.results import Attribution, Blame
from .document import Block, Brief, Bullets, Details, Paragraph, Table
from .figures import interval, percent, signed
from .setups import app_of, with_app_title

_MOST_ROWS = 10  # in the short form, for one card

RUN_TIMES = "These are run times, not work a day: how many tasks wingmen ran at a time is unknown."


def about_change(found: Attribution | None) -> str:
    """Say what the wingmen's run times did, and what follows from that. None gives no text."""
    if found is None:
        return ""
    same = f"On the same {count(found.workunits, 'workunit')}, wingmen's run times"
    moved = f"{'rose' if found.time_ratio > 1 else 'fell'} by {percent(found.time_ratio)}"
    if found.blame is Blame.WORK:
        return f"{same} {moved}: the work changed, not this computer."
    if found.blame is Blame.BOTH:
        return f"{same} {moved}: that much is the work, and the rest is this computer."
    return f"{same} did not follow: it is this computer, not the work."


def added_to(result: Comparisons, found: list[Comparison], without_a_card: int) -> Comparisons:
    """The worded result, with the comparisons against wingmen after its own."""
    notes = result.notes if result.comparisons or not (found or without_a_card) else []
    if without_a_card:
        notes = [
            *notes,
            f"Left out, since their cards are unknown: {without_a_card:,} of your wingmen. "
            + advise(Action.FETCH_WINGMEN)
            + ", or you can save and import those.",
        ]
    worded = [_in_words(each, result) for each in found]
    return replace(result, comparisons=[*result.comparisons, *worded], notes=notes)


def _in_words(each: Comparison, result: Comparisons) -> Comparison:
    each = replace(each, setup=with_app_title(each.setup, result.app_titles))
    headline = (
        f"On the same {count(each.paired_workunits, 'workunit')} of {app_of(each.setup)}, "
        f"wingmen with the {each.candidate.label} {_against(each, _yours(each))}."
    )
    return replace(each, headline=headline, notes=[_caveat(each)])


def _yours(each: Comparison) -> str:
    return f"your {each.setup['gpu'] or 'card'}"


def _against(each: Comparison, yours: str) -> str:
    ratio = 1 / (each.speedup or 1)
    if each.verdict == "same":
        return f"take as long as {yours}"
    if each.verdict == "unsure":
        return f"don't clearly differ from {yours}"
    return f"take {percent(ratio)} {'more' if ratio > 1 else 'less'} time than {yours}"


def _caveat(each: Comparison) -> str:
    at_a_time = each.setup["concurrency"]
    return joined(RUN_TIMES, f"Yours ran {at_a_time} at a time." if at_a_time else "")


def by_card(answers: list[Comparison]) -> list[list[Comparison]]:
    """Group the comparisons by the user's card and app."""
    cards = defaultdict(list)
    for each in answers:
        cards[tuple(each.setup[fact] for fact in ("project", "app", "host", "gpu"))].append(each)
    return list(cards.values())


def headline(answers: list[Comparison], with_host: bool = False) -> str:
    """How one card does against all of its wingmen's."""
    first = answers[0]
    yours = joined(_yours(first), first.setup["host"] if with_host else "", by=" in ")
    opening = f"On the same workunits of {app_of(first.setup)},"
    if len(answers) == 1:
        return f"{opening} wingmen with the {first.candidate.label} {_against(first, yours)}."
    shorter, longer = (sum(x.verdict == word for x in answers) for word in ("slower", "faster"))
    text = (
        f"{opening} {yours} is quicker than {shorter or 'none'} of your wingmen's "
        f"{len(answers)} models of card, and slower than {longer or 'none'}."
    )
    alike = [each for each in answers if each.candidate.label == first.setup["gpu"]]
    return joined(text, *(f"Those with the same card {_against(x, 'yours')}." for x in alike))


def lay_out(answers: list[Comparison], forum: bool) -> Iterator[Block]:
    """A sentence and a table for each of the user's cards."""
    with_host = not forum and len({each.setup["host"] for each in answers}) > 1
    for own in by_card(answers):
        yield Paragraph(headline(own, with_host), "faster")
        shown = most_common(own, _MOST_ROWS)
        hidden = advise(Action.MORE_MODELS) + f" {count(len(own) - len(shown), 'rarer model')}."
        yield Brief([_table(shown), Bullets([*own[0].notes, *[hidden] * (shown != own)])])
        yield Details([_table(own), Bullets(own[0].notes)])


def most_common(answers: list[Comparison], most: int) -> list[Comparison]:
    """The user's own model and those with the most workunits, in the order that they had."""
    ranked = sorted(answers, key=lambda x: (x.levels[0] != x.levels[1], -x.paired_workunits))
    kept = set(map(id, ranked[:most]))
    return [each for each in answers if id(each) in kept]


def _table(answers: list[Comparison]) -> Table:
    return Table.of_columns(
        {
            "Wingmen's card": [each.candidate.label for each in answers],
            "Hosts": [f"{each.candidate.hosts:,}" for each in answers],
            "Workunits": [f"{each.paired_workunits:,}" for each in answers],
            "Run time against yours": [signed(1 / (each.speedup or 1)) for each in answers],
            "95 % interval": [interval(each.elapsed_change) for each in answers],
        }
    )
