"""Add a new version's date to its headline, or say why it can't be judged yet."""

from collections.abc import Collection

from ...advice import Action, advise
from ...data.factors import Factor
from ...util.words import count, date_of, joined
from ..cohorts.arrivals import Arrival
from ..compare.results import Comparison, Confounder
from .figures import more_or_less
from .headlines import headline, subject

_WHAT_RECORDS_VERSIONS = (
    advise(Action.WATCH) + " records each task's version, and the project's task list shows it."
)


def has_no_tasks(result: Comparison) -> bool:
    """Return whether this is a placeholder for a newest version that has no known tasks."""
    return result.arrival is not None and not result.candidate.ended


def first_seen(result: Comparison) -> float | None:
    """Return when the candidate's first timed task ended, if its tasks have dates."""
    tasks = result.candidate.timings
    return float(tasks.at[0]) if len(tasks) and tasks.all_dated and not result.published else None


def dated_headline(result: Comparison, naming: Collection[str]) -> str:
    """Return a comparison's headline, which for a new version says when it arrived."""
    arrival = result.arrival
    if arrival and has_no_tasks(result):
        lead = "Too early to say" if arrival.will_be_known else "Can't tell"
        return f"{lead}: {subject(result, naming)} " + _why_no_tasks(arrival)
    return _ambiguous_headline(result, naming) or joined(headline(result, naming), _dates(result))


def _why_no_tasks(arrival: Arrival) -> str:
    if arrival.arrived_at is None:
        return (
            f"was there by {date_of(arrival.seen_at)}, but nothing dates its arrival: the "
            "folder was copied, or the project reset. " + _WHAT_RECORDS_VERSIONS
        )
    arrived = f"arrived on {date_of(arrival.arrived_at)}"
    if arrival.sent_beside:
        return f"{arrived}. " + _both_sent(arrival.sent_beside)
    if arrival.withdrawn_at:
        return (
            f"{arrived}, and was withdrawn on {date_of(arrival.withdrawn_at)}. That is too soon "
            "for a job log to show which tasks were its own. The project's task list shows it."
        )
    if arrival.older_queued:
        verb = "is" if arrival.older_queued == 1 else "are"
        state = f"{count(arrival.older_queued, 'older task')} {verb} still queued"
    elif arrival.queued:
        state = "the tasks that have ended since may have been older ones from the queue"
    else:
        state = "none of its tasks is queued, or known to have ended"
    return joined(f"{arrived}, and {state}.", _ask_again(arrival))


def _both_sent(other: str) -> str:
    return (
        f"The project may still send {other} as well, and a job log can't tell their tasks "
        "apart. " + _WHAT_RECORDS_VERSIONS
    )


def _ask_again(arrival: Arrival) -> str:
    return f"Ask again about {date_of(arrival.ask_again_at)}." if arrival.ask_again_at else ""


def _ambiguous_headline(result: Comparison, naming: Collection[str]) -> str:
    """Word the headline if the files allow two explanations; otherwise return nothing."""
    reasons = result.confounded_with
    if not (result.speedup and result.verdict_details):
        return ""
    at = result.arrival and result.arrival.arrived_at
    which = f", which arrived on {date_of(at)}," if at else ""
    seems = (
        f"Can't tell: {subject(result, naming)}{which} seems to do {more_or_less(result.speedup)} "
        f"work a day than {result.baseline.label}"
    )
    if Confounder.MIXED_VERSIONS in reasons and result.arrival:
        other = result.arrival.installed_beside or result.baseline.label
        return f"{seems}, but its run times vary as those of two versions would. " + _both_sent(
            other
        )
    if Confounder.RESTART in reasons:
        return (
            f"{seems}, but BOINC was restarted or idle about then, and the card and its driver "
            "before that are not on record. Import the event log, or state them: "
            + advise(Action.NOTE_EARLIER_CARD, host=result.setup["host"])
        )
    if Confounder.LATE_STEP in reasons:
        step = result.verdict_details.window.stops_at[-1]
        return (
            f"{seems}, until speed stepped on {date_of(step.at)} to {more_or_less(step.speedup)}. "
            "That is another change, unless the queue lasted longer than the preferences allow "
            "today. The project's task list shows each task's version."
        )
    return ""


def _dates(result: Comparison) -> str:
    arrival = result.arrival
    if result.factor != Factor.VERSION or result.is_pooled:
        return ""
    if arrival is None or arrival.arrived_at is None:
        at = first_seen(result)
        return f"Its tasks date from {date_of(at)}." if at else ""
    text = f"It arrived on {date_of(arrival.arrived_at)}"
    if arrival.withdrawn_at:
        text += f", and was withdrawn on {date_of(arrival.withdrawn_at)}"
    is_open = result.verdict in ("unsure", "confounded")
    beside = _both_sent(arrival.sent_beside) if arrival.sent_beside and is_open else ""
    return joined(f"{text}.", beside, _ask_again(arrival))
