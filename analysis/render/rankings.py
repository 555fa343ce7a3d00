"""Word a ranking of cards: the best card, the table, and where rows are not comparable."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...data.factors import as_watts
from ...util.words import count, day, joined, listing
from ..compare.results import Comparisons, Rank
from ..stats.thresholds import MARGIN
from . import side_tables
from .document import MinorNote, Table
from .figures import UNKNOWN, amount
from .setups import app_name, describe

_MOST_CARDS_NAMED = 6


class Measure(NamedTuple):
    """The words for a figure that cards are ranked by."""

    most: str  # as in "does most ..."
    unit: str
    needs: str = ""
    scale: float = 1


MEASURES = {
    "work": Measure("", "good tasks a day"),
    "kwh": Measure(" per kWh", "good tasks per kWh", "watts"),
    "price": Measure(" for its price", "good tasks a day for each 100 spent", "price", 100),
}


def figure_of(rank: Rank) -> float | None:
    """The figure that a card is ranked by, in its measure's unit."""
    return rank.figure and rank.figure * MEASURES[rank.ranked_by].scale


def with_friendly_names(result: Comparisons) -> list[Rank]:
    """Return the ranking with each app under the name to show."""
    return [
        replace(rank, app=app_name(rank.app, result.app_titles.get((rank.project or "", rank.app))))
        for rank in result.ranking
    ]


def table(ranks: list[Rank]) -> Table:
    """Build the ranking's table, without the columns that are empty for every card."""
    columns: dict[str, Callable[[Rank], str]] = {
        "App": lambda rank: describe({"app": rank.app, "version": rank.version}),
        "Card": _card,
    }
    by_price = any(rank.ranked_by == "price" for rank in ranks)
    if by_price and len({(rank.app, rank.version) for rank in ranks}) == 1:
        del columns["App"]  # the headline has it, and the price needs the room
    if any(rank.shared or rank.published for rank in ranks):
        columns["Whose"] = _whose
    words = len(columns)
    columns["Hosts"] = lambda rank: f"{rank.hosts:,}"
    columns["Tasks"] = lambda rank: f"{rank.n:,}"
    if any(rank.failed or rank.invalid for rank in ranks):
        columns["Lost"] = side_tables.failed_or_invalid
    columns["Tasks a day"] = lambda rank: amount(rank.tasks_per_day)
    if by_price:
        columns["Price"] = lambda rank: f"{rank.price:,.0f}" if rank.price else UNKNOWN
        columns["A day per 100"] = lambda rank: amount(figure_of(rank))
    elif any(rank.tasks_per_kwh for rank in ranks):
        columns["Tasks per kWh"] = lambda rank: amount(rank.tasks_per_kwh)
    rows = [[cell(rank) for cell in columns.values()] for rank in ranks]
    return Table(list(columns), rows, words)


def _card(rank: Rank) -> str:
    limit = as_watts(rank.power_limit_w) if rank.power_limit_w else None
    at_a_time = f"{rank.concurrency} at a time" if (rank.concurrency or 1) > 1 else None
    return joined(rank.gpu, at_a_time, limit, by=", ")


def _whose(rank: Rank) -> str:
    owners = {"yours": rank.own_hosts, "shared": rank.shared, "published": rank.published}
    return ", ".join(word for word, has_some in owners.items() if has_some)


def by_app(ranks: list[Rank]) -> list[list[Rank]]:
    """Group the ranks by app, leaving out apps with only one card."""
    apps = defaultdict(list)
    for rank in ranks:
        apps[rank.project, rank.app].append(rank)
    return [own for own in apps.values() if len(own) > 1]


def _app(rank: Rank, version: str | None = None) -> str:
    name = "the app" if rank.app == UNKNOWN else describe({"app": rank.app})
    return joined(name, version)


def headlines(ranks: list[Rank]) -> Iterator[str]:
    """Yield a sentence on each app's best card."""
    for own in by_app(ranks):
        best = own[0]
        if not any(rank.tasks_per_day for rank in own):
            yield f"No card has a successful task of {_app(best, best.version)}."
            continue
        text = _leader(own)
        if best.ranked_by == "work":
            text = joined(text, _also_best(own, "kwh"), _also_best(own, "price"))
        failing = [rank for rank in own if not rank.tasks_per_day]
        for version in dict.fromkeys(rank.version for rank in failing):
            cards = [rank for rank in failing if rank.version == version]
            which = _other_version(cards[0], best.version)
            text += f" Every task{which} failed on the {_cards(cards)}."
        yield text


def _leader(ranks: list[Rank]) -> str:
    """Name the best card. One of unknown concurrency may do more, so it can lead but not lose."""
    best, app = ranks[0], _app(ranks[0], ranks[0].version)
    measure = MEASURES[best.ranked_by]
    if not best.figure:
        return (
            f"Can't tell which card does most of {app}{measure.most}. Import a sheet with the "
            f"columns Host and {measure.needs.capitalize()}."
        )
    does = f"{'' if best.comparable else 'at least '}{amount(figure_of(best))} {measure.unit}"
    unknown = [rank for rank in ranks if rank.figure is None and rank.tasks_per_day]
    lacking = f" Not ranked, for unknown {measure.needs}: {_cards(unknown)}." if unknown else ""
    rivals = [rank for rank in ranks[1:] if not rank.comparable and rank.figure is not None]
    if not rivals:
        # Work a day has a verdict on the best two. Watts and prices have no interval.
        is_close = best.ranked_by != "work" and (ranks[1].figure or 0) * (1 + MARGIN) > best.figure
        close = f" The {ranks[1].gpu} does about as much." * is_close
        return f"On {app}, {_named(best)} does most{measure.most}: {does}.{close}{lacking}"
    return (
        f"Can't tell which card does most of {app}{measure.most}: {_named(best)} does {does}, but "
        f"it is unknown how many ran at a time on the {_cards(rivals)}.{lacking}"
    )


def _also_best(ranks: list[Rank], by: str) -> str:
    """Name the best card by another measure, if that is known for several."""
    known = [rank for rank in ranks if replace(rank, ranked_by=by).figure]
    if len(known) < 2:
        return ""
    best = max(known, key=lambda rank: replace(rank, ranked_by=by).figure or 0)
    among = "Per kWh" if by == "kwh" else "For its price"
    among += "" if known == ranks else ", where that is known"
    other = f"{_named(best)}{_other_version(best, ranks[0].version)} does most"
    return f"{among}, {'it does most too' if best is ranks[0] else other}."


def _other_version(rank: Rank, version: str | None) -> str:
    return "" if rank.version in (None, version) else f" with {rank.version}"


def _named(rank: Rank) -> str:
    return f"the {rank.gpu}" if rank.own_hosts else f"the {rank.gpu} ({_whose(rank)})"


def _cards(ranks: list[Rank]) -> str:
    return listing([rank.gpu for rank in ranks], _MOST_CARDS_NAMED)


def footnotes(ranks: list[Rank]) -> Iterator[str]:
    """Yield notes on the versions and settings at which cards were ranked."""
    apps = by_app(ranks)
    if apps:
        yield MinorNote(
            "Cards are ranked on the newest version that most of them have run, at the settings "
            "that each ran it with last. Hours lost to failed and invalid tasks count, and bring "
            "no work."
        )
        is_paired = any(rank.paired_workunits for own in apps for rank in own)
        if is_paired:
            yield MinorNote("Cards that ran the same workunits are compared on those.")
        # One card of each app is the baseline.
        if any(sum(not rank.paired_workunits for rank in own) > 1 for own in apps):
            yield f"The mix of work is not matched{' for every card' * is_paired}."
        if any(rank.published for own in apps for rank in own):
            yield "Published figures have no tasks or dates, so drift can't be judged."
    for own in apps:
        yield from _about_versions(own)
        yield from _about_settings(own)
        for rank in own:
            if rank.own_tasks_per_day is not None and rank.own_hosts < rank.hosts:
                yield (
                    f"Your own {rank.gpu} does {amount(rank.own_tasks_per_day)} tasks a day of "
                    f"{_app(rank)}. Its row has other people's too, and each host has one vote."
                )


def _about_versions(ranks: list[Rank]) -> Iterator[str]:
    common = ranks[0].common_version
    app = _app(ranks[0], common)
    if others := [rank for rank in ranks if rank.version not in (None, common)]:
        yield (
            f"Not run on {app}, and ranked on a version that may be faster or slower: "
            f"{_cards(others)}."
        )
    if common and (unknown := [rank for rank in ranks if rank.version is None]):
        yield f"Taken to have run {app}, since their version is unknown: {_cards(unknown)}."
    if partial := [rank for rank in ranks if rank.hosts_on_other_versions]:
        hosts = count(sum(rank.hosts_on_other_versions for rank in partial), "host")
        yield f"Left out, for having run only other versions: {hosts} with the {_cards(partial)}."


def _about_settings(ranks: list[Rank]) -> Iterator[str]:
    app = _app(ranks[0])
    if changed := [rank for rank in ranks if not rank.at_todays_settings]:
        yield f"Ranked at earlier settings than today's, on an earlier {app}: {_cards(changed)}."
    for rank in ranks:
        if rank.since:
            yield (
                f"The {rank.gpu} changed speed on {app}, so only its tasks since "
                f"{day(rank.since.timestamp())} count{' on that host' if rank.hosts > 1 else ''}."
            )
    working = [rank for rank in ranks if rank.tasks_per_day]
    if uncounted := [rank for rank in working if rank.work_per == "running task"]:
        yield (
            f"Counted for one running task of {app}, since concurrency is unknown, so they may "
            f"do more: {_cards(uncounted)}."
        )
    if per_host := [rank for rank in working if rank.work_per == "host"]:
        yield (
            f"Counted per host for {app}, since the number of cards is unknown, so they may do "
            f"less: {_cards(per_host)}."
        )
