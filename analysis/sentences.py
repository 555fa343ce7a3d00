"""The verdict as a sentence that a volunteer would paste into a forum."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ..data.names import UNKNOWN, short_app_name
from .figures import clock, count, listing, more_or_less, percent, signed
from .setup import label, noun
from .side import Side

if TYPE_CHECKING:
    from .comparison import Comparison

_PHRASES = {"version": "{}", "period": "{}", "concurrency": "at {}", "driver": "with driver {}"}
_PHRASES |= {"pcie": "on {}", "gpu": "on the {}", "host": "on {}"}
SHORT_SESSIONS = "hours of running"


def headline(result: "Comparison", naming: Collection[str] = ()) -> str:
    """`naming` holds host and pcie where the sentence needs them to be told from its neighbours."""
    phrase = _PHRASES.get(result.factor, f"with {result.factor} {{}}")
    subject = (
        f"{_where(result, naming)}{_app(result)}{phrase.replace('{}', result.candidate.label)}"
    )
    other = phrase.replace("{}", result.baseline.label)
    if result.speedup is None:
        return f"Too early to say: {subject} has no successful task yet.{_failures(result)}"
    does = f"{more_or_less(result.speedup)} work a day than {other}"
    bounds = (result.low, result.high) if result.low and result.high else None
    if result.verdict == "confounded":
        changed = listing([noun(result.factor), *result.confounded_with])
        why = f"the {changed} changed together, and no tasks separate them"
        why = (
            f"the {listing(result.confounded_with)} changed too"
            if result.factor == "period"
            else why
        )
        if SHORT_SESSIONS in result.confounded_with:
            why = "the log can't show for sure how many ran at a time"
        text = f"Can't tell: {subject} does {does}, but {why}."
    elif result.verdict == "unsure" or not bounds:
        text = f"Too early to say: {subject} seems to do {does}"
        text += (
            f", but anything from {more_or_less(bounds[0])} to {more_or_less(bounds[1])} fits."
            if bounds
            else "."
        )
        more = result.more_tasks_needed
        text += (
            f" About {count(more, 'more task')} a side should settle it."
            if more
            else " More hosts would settle it."
        )
    elif result.verdict == "same":
        text = (
            f"No difference: {subject} does the same work a day as {other}, to within {result.margin * 100:g} % "
            f"({signed(bounds[0])} to {signed(bounds[1])})."
        )
    else:
        faster = result.verdict == "faster"
        lead = (
            ("Yes" if faster else "No")
            if result.factor == "version"
            else result.verdict.capitalize()
        )
        ends = bounds if faster else bounds[::-1]
        fine = percent(result.speedup) in map(percent, ends)
        text = f"{lead}: {subject} does {does}, between {percent(ends[0], fine)} and {percent(ends[1], fine)}."
    if result.verdict != "same" and max(result.baseline.hosts, result.candidate.hosts) == 1:
        text += f" A task takes {clock(result.candidate.elapsed_s)} instead of {clock(result.baseline.elapsed_s)}"
        old, new = (round(side.concurrency or 0) for side in (result.baseline, result.candidate))
        text += (
            f", running {new} at a time instead of {old}."
            if result.factor == "period" and 0 < old != new > 0
            else "."
        )
    return text + (" But the hosts disagree." if result.hosts_disagree else "") + _failures(result)


def _where(result: "Comparison", naming: Collection[str]) -> str:
    setup = result.setup
    card = setup.get("gpu") or ("CPU" if setup.get("resource") == "cpu" else None)
    if result.hosts_disagree is not None:
        kind = setup.get("architecture") or card
        return f"on {kind} cards, over {count(result.baseline.hosts, 'host')}, "
    host = setup.get("host") if "host" in naming else None
    place = f"the {card} in {host}" if card and host else f"your {card}" if card else host
    parts = [f"on {place}"] if place else []
    if setup.get("pcie") and "pcie" in naming:
        parts.append(f"on {setup['pcie']}")
    if (setup.get("concurrency") or 0) > 1:
        parts.append(f"running {setup['concurrency']} at a time")
    return "".join(f"{part}, " for part in parts)


def _app(result: "Comparison") -> str:
    words = [short_app_name(result.setup["app"])] if result.setup["app"] != UNKNOWN else []
    if result.factor != "version" and result.setup.get("version"):
        words.append(label("version", (result.setup["version"], result.setup["plan_class"])))
    return " ".join(words or ["version" if result.factor == "version" else "the app"]) + " "


def _failures(result: "Comparison") -> str:
    def lost(side: Side) -> tuple[int, int]:
        return side.failed + side.invalid, side.failed + side.invalid + side.n + side.left_out

    (old, old_total), (new, new_total) = lost(result.baseline), lost(result.candidate)
    if not new or new * old_total <= old * new_total:
        return ""
    what = "failed or were invalid" if result.candidate.invalid else "failed"
    lead = "But" if result.verdict in ("faster", "same") else "Also,"
    return f" {lead} {new:,} of its {new_total:,} tasks {what}, against {old or 'none'} of {old_total:,}."
