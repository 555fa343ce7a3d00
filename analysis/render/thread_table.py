"""The table that a results thread wants: one change, with a row for each card."""

from collections import Counter
from collections.abc import Callable, Iterator

from ...data.factors import Factor, label
from ...util.words import date_of, joined, listing
from ..compare.results import Comparison
from . import headlines, side_tables
from .arrivals import first_seen
from .document import Table
from .figures import UNKNOWN, amount, clock, signed
from .setups import app_of, card_of, distinct_cards


def side_labels(each: Comparison) -> tuple[str, str]:
    """Return the two sides' names. Plan classes are left out, since they differ between cards."""
    if each.factor == Factor.VERSION and None not in each.levels:
        old, new = (label(Factor.VERSION, (number, None)) for number, _ in each.levels)
        if old != new:
            return old, new
    return each.baseline.label, each.candidate.label


def headline(answers: list[Comparison]) -> str:
    """Sum up one change over several cards: how many gained, lost or are still open."""
    first = answers[0]
    old, new = side_labels(first)
    cards = {(each.setup["host"], each.setup["gpu"]) for each in answers}
    are_cards = len(cards) == len(answers) and first.setup["resource"] != "cpu"
    everyone = f"{len(answers)} {'groups' if first.pool else 'cards' if are_cards else 'setups'}"
    app = "" if first.setup["app"] == UNKNOWN else app_of(first.setup)
    subject = joined(app, headlines.level_phrase(first, new))
    if first.published:
        subject = f"by published figures, {subject}"
    against = f"compared with {old}"

    outcomes = list(_outcomes(answers))
    if not outcomes:
        ((lead, _),) = Counter(map(headlines.answer_word, answers)).most_common(1)
        text = f"{lead}: {subject} has no firm result on any of {everyone}, {against}."
        return joined(text, _date(answers))
    settled = [each for _, own in outcomes for each in own]
    words = set(map(headlines.answer_word, settled))
    lead = words.pop() if len(words) == 1 else "Mixed"
    if lead != "Mixed" and len(settled) < len(answers):
        lead += ", where it is settled"
    places = [str(len(own)) for _, own in outcomes]
    if len(outcomes[0][1]) < len(answers):
        places[0] += f" of {everyone}"
    else:
        places[0] = everyone.replace("2", "both", 1) if len(answers) == 2 else f"all {everyone}"
    does = listing(
        [f"{what} on {place}" for (what, _), place in zip(outcomes, places, strict=True)]
    )
    return joined(f"{lead}: {against}, {subject} {does}.", _date(answers))


def kind(answers: list[Comparison]) -> str:
    """Return the verdict that all the answers share, or "unsure"."""
    verdicts = {each.verdict for each in answers}
    return verdicts.pop() if len(verdicts) == 1 else "unsure"


def _outcomes(answers: list[Comparison]) -> Iterator[tuple[str, list[Comparison]]]:
    """Yield a phrase for each settled outcome, with the answers that have it."""
    of_run_time = are_of_run_time(answers)
    for verdict, work, time in (("faster", "more", "less"), ("slower", "less", "more")):
        own = [each for each in answers if each.verdict == verdict and each.speedup]
        if own:
            ratios = [_ratio(each, of_run_time) for each in own]
            ratios.sort(key=lambda ratio: abs(ratio - 1))
            size = headlines.percent_range(ratios[0], ratios[-1])
            if of_run_time:
                yield f"takes {size} {time} time a task", own
            else:
                yield f"does {size} {work} work a day", own
    if same := [each for each in answers if each.verdict == "same"]:
        yield "makes no difference", same
    if failing := [each for each in answers if headlines.is_failing(each)]:
        yield "fails every task", failing


def are_of_run_time(answers: list[Comparison]) -> bool:
    """Return whether all of these rest on published run times alone."""
    timed = [each for each in answers if each.speedup]
    return bool(timed) and all(map(headlines.is_of_run_time_alone, timed))


def _ratio(each: Comparison, of_run_time: bool) -> float:
    speedup = each.speedup or 1
    return 1 / speedup if of_run_time else speedup


def _date(answers: list[Comparison]) -> str:
    if answers[0].factor != Factor.VERSION:
        return ""
    arrivals = [at for each in answers if (at := each.arrival and each.arrival.arrived_at)]
    if arrivals:
        return f"It arrived on {date_of(min(arrivals))}."
    dates = list(filter(None, map(first_seen, answers)))
    return f"Its tasks date from {date_of(min(dates))}." if dates else ""


def table(answers: list[Comparison], with_hosts: bool) -> Table:
    """Build the table, sorted by card."""
    answers = sorted(
        answers, key=lambda each: (card_of(each.setup) or "~", each.setup["host"] or "")
    )
    columns = {"Card": distinct_cards([each.setup for each in answers], "concurrency")}
    if with_hosts:
        columns["Host"] = [each.setup["host"] or UNKNOWN for each in answers]
    words, of_run_time = len(columns), are_of_run_time(answers)
    cells: dict[str, Callable[[Comparison], str]] = {
        "At a time": _concurrency,
        "Old time": lambda each: clock(each.baseline.elapsed_s),
        "New time": lambda each: clock(each.candidate.elapsed_s),
        f"Change in {'time' if of_run_time else 'work'}": lambda each: _change(each, of_run_time),
        "95 % interval": lambda each: _interval(each, of_run_time),
        "Failed": _failures,
    }
    columns |= {heading: list(map(cell, answers)) for heading, cell in cells.items()}
    return Table.of_columns(columns, words)


def _concurrency(each: Comparison) -> str:
    if each.setup["concurrency"]:
        return str(each.setup["concurrency"])
    counts = (amount(side.concurrency) for side in (each.baseline, each.candidate))
    known = (count.removesuffix(".0").replace(UNKNOWN, "?") for count in counts)
    return " to ".join(dict.fromkeys(known))


def _change(each: Comparison, of_run_time: bool) -> str:
    if each.speedup is None:
        return "all failed" if each.only_fails else ""
    return signed(_ratio(each, of_run_time)) + ("?" if each.verdict == "unsure" else "")


def _interval(each: Comparison, of_run_time: bool) -> str:
    if each.verdict == "confounded":
        return "can't tell"
    if not (each.low and each.high):
        return "none" if each.speedup else ""
    ends = (1 / each.high, 1 / each.low) if of_run_time else (each.low, each.high)
    return " to ".join(signed(end).removesuffix(" %") for end in ends)


def _failures(each: Comparison) -> str:
    new = each.candidate
    if new.bad and (new.n or new.bad == new.ended):
        return side_tables.counting(f"{new.bad:,} of {new.ended:,}", new, errors=True, invalid=True)
    return side_tables.failed_or_invalid(new)
