"""The verdict as a sentence that a volunteer would paste into a forum."""

import math
from collections.abc import Collection

from ...data import thresholds
from ...data.names import UNKNOWN, short_app_name
from ..cohorts.lost_time import new_holes
from ..cohorts.setup import label, noun
from ..cohorts.side import Side
from ..compare.pair import PERIOD
from ..compare.results import Comparison, Confounder
from ..stats.change import is_small
from ..stats.losses import rate_is_higher
from .figures import clock, count, listing, more_or_less, percent, signed

_PHRASES = {
    "version": "{}",
    PERIOD: "{}",
    "concurrency": "at {}",
    "driver": "with driver {}",
    "pcie": "on {}",
    "gpu": "on the {}",
    "host": "on {}",
}


def headline(result: Comparison, naming: Collection[str] = ()) -> str:
    """`naming` holds host and pcie where the sentence needs them to be told from its neighbours."""
    subject = f"{_where(result, naming)}{_app(result)} {_level(result, result.candidate)}"
    sentences = [_verdict(result, subject), _task_times(result), _failures(result)]
    if result.hosts_disagree:
        sentences.insert(2, "But the hosts disagree.")
    return " ".join(filter(None, sentences))


def answer_word(result: Comparison) -> str:
    """What the headline opens with."""
    if result.verdict == "confounded":
        return "Can't tell"
    if result.verdict == "same":
        return "No difference"
    if result.verdict == "unsure":
        is_shown_small = result.change and is_small(result.change, result.margin)
        return "Little or no difference" if is_shown_small else "Too early to say"
    if result.factor == "version":
        return "Yes" if result.verdict == "faster" else "No"
    return result.verdict.capitalize()


def _level(result: Comparison, side: Side) -> str:
    phrase = _PHRASES.get(result.factor, f"with {result.factor} {{}}")
    return phrase.replace("{}", side.label)


def _verdict(result: Comparison, subject: str) -> str:
    lead, other = answer_word(result), _level(result, result.baseline)
    if result.speedup is None:
        return f"{lead}: {subject} has no successful task yet."
    does = f"{more_or_less(result.speedup)} work a day than {other}"
    if result.verdict == "confounded":
        return f"{lead}: {subject} does {does}, but {_why_confounded(result)}."
    low, high = result.low, result.high
    if low is None or high is None:
        return f"{lead}: {subject} seems to do {does}. {_what_would_settle(result)}"
    if result.verdict == "same":
        return (
            f"{lead}: {subject} does the same work a day as {other}, "
            f"to within {result.margin * 100:g} % ({signed(low)} to {signed(high)})."
        )
    if result.verdict == "unsure":
        if result.change and is_small(result.change, result.margin):
            return f"{lead}: {subject} seems to do {does} ({signed(low)} to {signed(high)})."
        fits = f"anything from {more_or_less(low)} to {more_or_less(high)} fits"
        return f"{lead}: {subject} seems to do {does}, but {fits}. {_what_would_settle(result)}"
    least, most = (low, high) if result.verdict == "faster" else (high, low)
    fine = percent(result.speedup) in (percent(least), percent(most))
    return (
        f"{lead}: {subject} does {does}, between {percent(least, fine)} and {percent(most, fine)}."
    )


def _why_confounded(result: Comparison) -> str:
    if Confounder.SHORT_SESSIONS in result.confounded_with:
        return "the log can't show for sure how many ran at a time"
    if result.confounded_with == [Confounder.UNSEEN_FAILURES]:
        return "failures whose time is not on record may change that"
    others = [each for each in result.confounded_with if each != Confounder.UNSEEN_FAILURES]
    if result.factor == PERIOD:
        return f"the {listing(others)} changed too"
    changed = listing([noun(result.factor), *others])
    return f"the {changed} changed together, and no tasks separate them"


def _what_would_settle(result: Comparison) -> str:
    if result.more_tasks_needed is None:
        return "More hosts would settle it."
    if result.grounds and result.grounds.limited_by_drift:
        return (
            "Speed drifts here, so more tasks would add little. "
            "Switching back and forth would settle it."
        )
    return f"About {count(result.more_tasks_needed, 'more task')} a side should settle it."


def _task_times(result: Comparison) -> str:
    old, new = result.baseline, result.candidate
    if result.speedup is None or result.verdict == "same" or max(old.hosts, new.hosts) > 1:
        return ""
    text = f"A task takes {clock(new.elapsed_s)} instead of {clock(old.elapsed_s)}"
    before, after = (round(side.concurrency or 0) for side in (old, new))
    if result.factor != "concurrency" and before and after and before != after:
        text += f", running {after} at a time instead of {before}"
    work = result.grounds and result.grounds.work
    if work and work.size_jump:
        text += f", and holds {more_or_less(math.exp(work.size_jump))} work"
    return text + "."


def _where(result: Comparison, naming: Collection[str]) -> str:
    setup = result.setup
    card = setup.get("gpu") or ("CPU" if setup.get("resource") == "cpu" else None)
    if result.hosts_disagree is not None:
        kind = setup.get("architecture") or card
        return f"on {kind} cards, over {count(result.baseline.hosts, 'host')}, "
    host = setup.get("host") if "host" in naming else None
    parts = []
    if card and host:
        parts.append(f"on the {card} in {host}")
    elif card:
        parts.append(f"on your {card}")
    elif host:
        parts.append(f"on {host}")
    if setup.get("pcie") and "pcie" in naming:
        parts.append(f"on {setup['pcie']}")
    if (setup.get("concurrency") or 0) > 1:
        parts.append(f"running {setup['concurrency']} at a time")
    return "".join(f"{part}, " for part in parts)


def _app(result: Comparison) -> str:
    setup = result.setup
    words = [] if setup["app"] == UNKNOWN else [short_app_name(setup["app"])]
    if result.factor != "version" and setup.get("version"):
        words.append(label("version", (setup["version"], setup["plan_class"])))
    return " ".join(words) or ("version" if result.factor == "version" else "the app")


def _failures(result: Comparison) -> str:
    """A warning of failures that chance does not explain, and the plain speed if they matter."""
    old, new = result.baseline, result.candidate
    speed = result.speed_change
    lost = math.log(speed.ratio / result.speedup) if speed and result.speedup else 0
    sentences = []
    if _fails_more(new, old) or (result.speedup is None and new.bad):
        lead = "But" if result.verdict in ("faster", "same") else "Also,"
        if lost > result.margin:
            lead = "The figure counts the time lost:"
        against = f"against {old.bad or 'none'} of {old.ended:,}"
        if not old.failures_seen and not old.bad:
            against = "and earlier failures are not on record"
        sentences.append(f"{lead} {new.bad:,} of its {new.ended:,} tasks {_fate(new)}, {against}.")
    elif lost < -result.margin and _fails_more(old, new):
        sentences.append(
            f"It loses less time: {new.bad or 'none'} of its {new.ended:,} tasks {_fate(old)}, "
            f"against {old.bad:,} of {old.ended:,}."
        )
    elif result.verdict in ("faster", "same") and new_holes(old.lost, new.lost) > 0:
        sentences.append("But more of its time is missing from the log, which may be failures.")
    if speed and abs(lost) > result.margin:
        sentences.append(f"If no task were lost, it would do {more_or_less(speed.ratio)}.")
    return " ".join(sentences)


def _fate(side: Side) -> str:
    return "failed or were invalid" if side.invalid else "failed"


def _fails_more(side: Side, other: Side) -> bool:
    if side.bad * other.ended <= thresholds.FAILURE_RATIO * other.bad * side.ended:
        return False
    return rate_is_higher(side.bad, side.ended, other.bad, other.ended) < thresholds.FAILURE_CHANCE
