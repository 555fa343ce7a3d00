"""The default output of `compare`: the answer, a small table, and the caveats that matter."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...advice import Action, advise
from ...data.factors import Factor
from ...util.words import count, date_of, joined, listing
from ..compare.curves import curves_in
from ..compare.results import Comparison, Comparisons
from . import headlines, power_curves, rankings, side_tables, thread_table
from .arrivals import has_no_tasks
from .document import Block, Bullets, Paragraph, Table, caveats
from .figures import UNKNOWN, interval, signed
from .setups import app_of, card_of, describe, hardware_line

# The most answers that get a sentence each, names in a list, and footnotes of single cards.
_MOST_HEADLINES, _MOST_NAMES, _MOST_NOTES = 3, 3, 6


def current(result: Comparisons, answers: list[Comparison]) -> list[Comparison]:
    """Return the answers (given newest first) without those that a later version superseded."""
    question = result.question
    if question.by != Factor.VERSION or question.baseline or question.split:
        return answers
    kept = []
    by_app: dict[tuple[object, ...], list[Comparison]] = defaultdict(list)
    for each in answers:
        of_its_app = by_app[*(each.setup[fact] for fact in ("host", "project", "app", "resource"))]
        if not any(_supersedes(newer, each) for newer in of_its_app):
            of_its_app.append(each)
            kept.append(each)
    return kept


def _supersedes(newer: Comparison, older: Comparison) -> bool:
    is_one_card = len({newer.setup["gpu"], older.setup["gpu"]} - {None}) < 2
    is_another_version = thread_table.side_labels(newer)[1] != thread_table.side_labels(older)[1]
    is_alike = newer.published == older.published
    return is_one_card and is_another_version and is_alike and not has_no_tasks(newer)


def blocks(result: Comparisons, answers: list[Comparison], forum: bool) -> Iterator[Block]:
    """Lay out the answers, which are given newest first."""
    shown = current(result, answers)
    judged = [each for each in shown if not has_no_tasks(each)]
    if rankings.by_app(result.ranking):
        yield from _ranking(result, answers)
    elif len(judged) <= 1:
        yield from _single_answer(result, shown, forum)
    elif result.question.by == Factor.VERSION or len(by_change(shown)) == 1:
        yield from _thread_tables(shown, forum)
    else:
        yield from _levels(shown, forum)
    kept = set(map(id, shown))
    if earlier := [each for each in answers if id(each) not in kept]:
        yield Paragraph(_earlier(earlier, answers, forum))


def _verdict(each: Comparison) -> Paragraph:
    return Paragraph(each.headline, each.verdict)


def by_change(answers: list[Comparison]) -> list[list[Comparison]]:
    """Group the answers by app and by the two sides compared, keeping their order."""
    groups = defaultdict(list)
    for each in answers:
        app = each.setup["project"], each.setup["app"], each.setup["resource"] == "cpu"
        labels = thread_table.side_labels(each)
        change = labels[1:] if has_no_tasks(each) else labels
        groups[app, change, each.published].append(each)
    return list(groups.values())


def _single_answer(result: Comparisons, answers: list[Comparison], forum: bool) -> Iterator[Block]:
    for group in by_change(answers):
        each = group[0]
        if has_no_tasks(each):
            yield from _awaited(group, forum)
            continue
        yield _verdict(each)
        yield side_tables.changes(each, short=True)
        if forum:
            yield from hardware_line(each.setup, result.hosts)
        yield Bullets(each.notes)


def _awaited(answers: list[Comparison], forum: bool) -> Iterator[Block]:
    """Say why a version has no tasks yet: once for each reason, and last for when to ask again."""
    reasons = defaultdict(list)
    for each in answers:
        if at := each.arrival:
            reasons[at.arrived_at is None, bool(at.sent_beside), bool(at.withdrawn_at)].append(each)
    for alike in reasons.values():
        alike.sort(key=lambda each: -(_ask_again_at(each) or 0))
        yield _verdict(alike[0])
        if alike[1:]:
            yield Paragraph(f"It has no known tasks on {_names(alike[1:], forum)} either.")


def _ask_again_at(each: Comparison) -> float | None:
    return each.arrival.ask_again_at if each.arrival else None


def _thread_tables(answers: list[Comparison], forum: bool) -> Iterator[Block]:
    has_several_hosts = len({each.setup["host"] for each in answers}) > 1
    in_rows_only = []
    for group in by_change(answers):
        if has_no_tasks(group[0]):
            yield from _awaited(group, forum)
            continue
        if len(group) > 1:
            yield Paragraph(thread_table.headline(group), thread_table.kind(group))
            in_rows_only += group
        else:
            yield _verdict(group[0])
        if len(group) > 1 or has_several_hosts:
            yield thread_table.table(group, with_hosts=has_several_hosts and not forum)
    judged = [each for each in answers if not has_no_tasks(each)]
    yield Bullets([*_reasons(in_rows_only, forum), *_shared_caveats(judged, forum)])


def _levels(answers: list[Comparison], forum: bool) -> Iterator[Block]:
    """Lay out comparisons of several levels, such as 2, 3 and 4 at a time against 1."""
    whole = [curve for curve in curves_in(answers) if curve.is_whole]
    on_a_curve = {id(point.against_baseline) for curve in whole for point in curve.points}
    for curve in whole:
        yield from power_curves.lay_out(curve, forum)
    rest = [each for each in answers if id(each) not in on_a_curve]
    told = rest if len(rest) <= _MOST_HEADLINES else [max(rest, key=_firm_speedup)]
    yield from map(_verdict, told)
    if len(rest) > 1:
        yield overview(rest, forum, with_intervals=True)
    untold = [each for each in answers if not any(each is other for other in told)]
    confounded = [each for each in untold if each.verdict == "confounded"]
    yield Bullets([*_reasons(confounded, forum), *_shared_caveats(answers, forum)])


def _firm_speedup(each: Comparison) -> tuple[bool, float]:
    return each.verdict in headlines.SETTLED, each.speedup or 0


def overview(answers: list[Comparison], forum: bool, with_intervals: bool = False) -> Table:
    """Build a table with one row for each comparison, whatever it compares."""
    leave_out = [Factor.DRIVER, Factor.VERSION, *[Factor.HOST] * forum]
    columns = {
        "Setup": [describe(each.setup, leave_out, each.published) for each in answers],
        "Compared": list(map(_compared, answers)),
        "Answer": list(map(headlines.answer_word, answers)),
        "Work a day": [
            signed(each.speedup) if each.speedup else "all failed" * each.only_fails
            for each in answers
        ],
    }
    if with_intervals:
        columns["95 % interval"] = [interval(each.change) for each in answers]
        if len(set(columns["Setup"])) == 1:  # the headline has said it
            del columns["Setup"]
    return Table.of_columns(columns, words=list(columns).index("Work a day"))


def _compared(each: Comparison) -> str:
    if each.factor == Factor.PERIOD:
        return each.candidate.label
    return f"{each.candidate.label} against {each.baseline.label}"


def _ranking(result: Comparisons, answers: list[Comparison]) -> Iterator[Block]:
    """Lay out a ranking, with the comparison of the best two cards if it doesn't bear that out."""
    ranks = rankings.with_friendly_names(result)
    yield from (Paragraph(sentence, "faster") for sentence in rankings.headlines(ranks))
    best_two = [(own[0].app, {own[0].gpu, own[1].gpu}) for own in rankings.by_app(result.ranking)]
    told = [
        each
        for each in answers
        if (each.setup["app"], {each.baseline.label, each.candidate.label}) in best_two
        and (each.verdict not in ("faster", "slower") or len(answers) == 1)
    ]
    yield from map(_verdict, told)
    yield rankings.table(ranks)
    notes = list(rankings.footnotes(ranks))
    untold = [each for each in answers if not any(each is other for other in told)]
    for why, own in _confounded_by_reason(untold).items():
        cards = list(dict.fromkeys(each.candidate.label for each in own))
        notes.append(f"Can't tell for the {listing(cards, _MOST_NOTES)}: {why}.")
    yield Bullets(notes + [note for each in told for note in each.notes])


def _confounded_by_reason(answers: list[Comparison]) -> dict[str, list[Comparison]]:
    by_reason = defaultdict(list)
    for each in answers:
        if each.verdict == "confounded":
            by_reason[headlines.why_confounded(each)].append(each)
    return by_reason


def _earlier(earlier: list[Comparison], answers: list[Comparison], forum: bool) -> str:
    if len(earlier) > _MOST_HEADLINES or len({each.setup["host"] for each in answers}) > 1:
        return f"Not shown: {count(len(earlier), 'comparison')} of earlier versions."
    parts = []
    for each in earlier:
        app = "" if each.setup["app"] == UNKNOWN else app_of(each.setup)
        size = each.speedup and signed(each.speedup)
        word = headlines.answer_word(each).lower().replace("too early to say", "not sure")
        answer = joined(word, size or None, by=", ")
        parts.append(f"{joined(app, _compared(each))} ({answer})")
    return f"Earlier: {'; '.join(parts)}."


def _reasons(answers: list[Comparison], forum: bool) -> Iterator[str]:
    """Yield what these answers' own headlines would have warned of, since only rows are shown."""
    if unsure := [each for each in answers if each.verdict == "unsure" and each.speedup]:
        dates = list(filter(None, map(_ask_again_at, unsure)))
        if all(each.final for each in unsure):
            advice = "Waiting won't settle it."
        else:
            advice = f"Ask again about {date_of(max(dates))}." if dates else ""
        yield joined("A change marked ? is not sure.", advice)
    for why, own in _confounded_by_reason(answers).items():
        yield f"Can't tell on {_names(own, forum)}: {why}."
    if failing := [each for each in answers if each.speedup and headlines.fails_more(each)]:
        yield f"More tasks fail than before on {_names(failing, forum)}."
    if hung := [each for each in answers if each.hung_tasks_matter]:
        yield f"The change leaves out tasks that hung on {_names(hung, forum)}."


def _shared_caveats(answers: list[Comparison], forum: bool) -> list[str]:
    """Merge the answers' caveats. Of those that differ only in numbers, the first is quoted."""
    alike: dict[str, list[tuple[str, Comparison]]] = defaultdict(list)
    for each in answers:
        for note in caveats(each.notes):
            alike[re.sub(r"\d[\d.,:-]*", "#", note)].append((note, each))
    has_several_setups = len({describe(each.setup) for each in answers}) > 1
    notes = []
    for found in sorted(alike.values(), key=len, reverse=True):  # the most widely true first
        text = found[0][0]
        same = [each for note, each in found if note == text]
        if has_several_setups and len(same) < len(answers) and same[0].setup["host"]:
            is_many = len(same) > _MOST_NAMES
            where = f"{len(same)} of {len(answers)}" if is_many else _names(same, forum)
            text = f"On {where}: " + text
        if others := len(found) - len(same):
            text += f" There is a similar note for {others} more."
        notes.append(text)
    if len(notes) > _MOST_NOTES:
        hidden = len(notes) - _MOST_NOTES + 1
        notes[_MOST_NOTES - 1 :] = [advise(Action.MORE_CAVEATS, number=hidden) + "."]
    return notes


def _names(answers: list[Comparison], forum: bool) -> str:
    """Name the answers' cards: 'the GTX 660 in study, the GTX 460 in hall and 5 more'."""
    names = []
    for each in answers:
        card, host = card_of(each.setup), None if forum else each.setup["host"]
        names.append(joined(card and f"the {card}", host, by=" in ") or "an unknown card")
    return listing(list(dict.fromkeys(names)), _MOST_NAMES)
