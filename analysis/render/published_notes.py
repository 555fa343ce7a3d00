"""Footnotes on published figures (summary rows), and on what they can't show."""

import math
from collections.abc import Iterator

from ...advice import Action, advise
from ...data.factors import OF_MACHINES, label, noun
from ...util.words import count, listing
from ..cohorts.cohort import Cohort, known
from ..cohorts.published import is_published, sd_of
from ..cohorts.side import Side
from ..compare.results import Comparison, Comparisons, Confounder, Question, VerdictDetails
from ..not_given import NotGiven
from .document import MinorNote
from .figures import more_or_less, percent
from .setup_notes import about_setups
from .task_notes import about_tasks

IN_A_SUMMARY = (
    "Published figures are summary rows, and not tasks. They have no dates, so drift can't be "
    "judged, and their failures count only where a row gives them."
)
_MOST_LEVELS_NAMED = 7


def about_rows(each: Comparison, verdict_details: VerdictDetails) -> Iterator[str]:
    """Yield the footnotes of a comparison in which a side has only summary rows."""
    pair, sides = verdict_details.window.pair, (each.baseline, each.candidate)
    of_rows = [
        side for side, own in zip(sides, pair.sides, strict=True) if any(map(is_published, own))
    ]
    whose = "These are" if len(of_rows) == 2 else f"Those of {of_rows[0].label} are"
    room = " The interval has room for the usual amount." if each.low else ""
    yield (
        f"{whose} published figures, with no tasks or dates, so drift can't be judged.{room} "
        "Work a day holds only if tasks are of one size on both sides."
    )
    if max(side.hosts for side in sides) > 1:
        yield MinorNote("Each host has one vote, and the interval is over hosts.")
    else:
        yield from filter(None, map(_about_the_spread, of_rows))
    yield from _about_the_work(each, verdict_details)
    yield from about_setups(each, pair)
    yield from _about_failures(each)
    for side in sides:
        yield from _not_timed(side) if side in of_rows else about_tasks(side)


def _about_the_spread(side: Side) -> str | None:
    spread = side.elapsed
    if spread is None:
        return None
    if math.isnan(spread.mean):
        return f"{side.label} has no mean, so its median stands in, and there is no interval."
    if isinstance(side.n, NotGiven):
        return f"{side.label} has no number of tasks, so there is no interval."
    if sd_of(spread) is None:
        return f"{side.label} has no SD, so there is no interval."
    if spread.sd is None:
        return f"{side.label} has no SD, so the largest that its range allows is used."
    return None


def _about_the_work(each: Comparison, verdict_details: VerdictDetails) -> Iterator[str]:
    if verdict_details.plain_speedup:
        yield (
            MinorNote(
                "The change is the one that the post gave, which was worked out from the tasks. "
                f"The plain means would say {more_or_less(verdict_details.plain_speedup)} "
                "work a day."
            )
        )
    if Confounder.WORK in each.confounded_with:
        yield "The sides have no data series in common, and series differ in size."


def _about_failures(each: Comparison) -> Iterator[str]:
    sides = each.baseline, each.candidate
    if blind := [side.label for side in sides if not side.failures_seen]:
        yield f"Failures are unknown{'' if len(blind) == 2 else f' for {blind[0]}'}."
    if each.verdict_details and each.verdict_details.spans_failures:
        for side in sides:
            if side.lost.of_untimed_failures > each.margin / 2:
                yield (
                    f"The failures of {side.label} have no run time. They may have cost up to "
                    f"{percent(math.exp(-side.lost.of_untimed_failures))} of its work, "
                    "and the interval allows for that."
                )


def _not_timed(side: Side) -> Iterator[str]:
    outcomes = {"failed": side.failed, "invalid": side.invalid}
    if parts := [f"{number:,} {outcome}" for outcome, number in outcomes.items() if number]:
        yield MinorNote(f"Not in the timing of {side.label}: {listing(parts)}.")


def about_a_pool(each: Comparison) -> str:
    """Say how many of a pool's hosts have only published figures."""
    hosts = each.baseline.hosts
    which = "every host" if each.published_hosts == hosts else f"{each.published_hosts} of them"
    return (
        f"For {'this host' if hosts == 1 else which} there are only published figures, with no "
        "tasks or dates, so drift can't be judged."
    )


def about_omissions(result: Comparisons) -> Iterator[str]:
    """Say which published rows are in no comparison, and why."""
    left, question = result.omissions, result.question
    is_said_already = not result.comparisons and all(map(is_published, result.cohorts))
    if left.rows_with_no_match and not is_said_already:
        where = "" if question.by in OF_MACHINES else " on the same computer"
        text = (
            f"Not compared, since nothing{where} differs from them in just the "
            f"{noun(question.by)}: {_rows(left.rows_with_no_match)}."
        )
        if left.rows_of_no_app and question.by in OF_MACHINES:
            text += " A row needs an App column to be set against tasks of that app."
        yield text
    yield from about_rows_left_out(left.own_rows, left.undated_rows)


def about_rows_left_out(own: int, undated: int) -> Iterator[str]:
    """Count the rows left out as duplicates of the user's tasks, or as undated."""
    if own:
        yield f"Left out, since the tasks that they were made from are here: {_rows(own)}."
    if undated:
        yield f"Left out, since they have no dates: {_rows(undated)}."


def _rows(number: int) -> str:
    return f"{count(number, 'row')} of published figures"


def why_nothing(rows: list[Cohort], question: Question) -> str:
    """Say why a question that found only published rows has no comparison."""
    if not rows:
        return "Nothing to compare: no finished task fits these dates."
    text, factor = "Nothing to compare: there are only published figures, and", noun(question.by)
    levels = sorted({label(question.by, level) for level in known(rows, question.by)})
    if not levels:
        return f"{text} they don't give the {factor}."
    if len(levels) > _MOST_LEVELS_NAMED:
        levels = [*levels[: _MOST_LEVELS_NAMED - 1], "others"]
    wanted = f"against {question.baseline!r}" if question.baseline else "against another"
    text += f" no {factor} can be set {wanted} (known: {listing(levels)})."
    if question.by not in OF_MACHINES:
        text += (
            " If several files are of one computer, import them "
            + advise(Action.WITH_SAME_HOST)
            + "."
        )
    return text
