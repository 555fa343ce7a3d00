"""Word a comparison's verdict as a few sentences that can be pasted into a forum."""

import math
from collections.abc import Collection

from ...data.factors import Factor, label, noun, spec
from ...data.names import UNKNOWN
from ...util.words import count, joined, listing
from ..cohorts.lost_time import extra_unlogged_time
from ..cohorts.side import Side
from ..compare.results import Comparison, Confounder, Pool
from ..not_given import NotGiven
from ..stats import thresholds
from ..stats.change import Change, is_small, verdict_of
from ..stats.losses import fisher_p_value
from .figures import clock, more_or_less, percent, roughly, signed
from .setups import app_of, card_of
from .side_tables import has_one_wattage

# The headline warns of failures at this many times the other side's rate, unless chance would do
# that more often than this. The bar is low, so that a beta's first four crashes are reported.
_FAILURE_RATIO, _FAILURE_CHANCE = 1.5, 0.15

# Nearer than this, the change in work a day is the change in run time and nothing else.
_ROUNDING = 0.001

_GROUPS: dict[str, str] = {Factor.OS: "on {}", Factor.DRIVER: "with driver {}"}
_WHY_CONFOUNDED = {
    Confounder.SHORT_SESSIONS: "the log can't show for sure how many ran at a time",
    Confounder.AS_POSTED: "the post with these figures found that something else changed too",
    Confounder.MIXED_VERSIONS: "run times vary as those of two versions would",
    Confounder.RESTART: "BOINC restarted about then, and the earlier card and driver are unknown",
    Confounder.LATE_STEP: "speed stepped again soon after the version came",
}
_UNKNOWN_CONCURRENCY = "it is unknown how many tasks ran at a time"
SETTLED = ("faster", "slower", "same")


def headline(result: Comparison, naming: Collection[str] = ()) -> str:
    """Word the verdict. `naming` has the factors (host, pcie) that tell it from other answers."""
    about = subject(result, naming)
    if result.is_pooled and result.only_fails:
        return _all_failed(result, about)
    if result.pool and result.pool.failures_rose and not _fails_on_many(result):
        return _failures_rose(result, result.pool, about)
    warnings = [_hosts(result), _failures(result)]
    if all(warning.startswith("But ") for warning in warnings):
        warnings[1] = warnings[1].replace("But", "Also,", 1)
    if claim := _run_time_claim(result, about):
        return joined(f"{answer_word(result)}: {claim}", _pairing(result), *warnings)
    details = _hung(result), _energy(result), _task_times(result), _pairing(result)
    return joined(_verdict(result, about), *details, *warnings)


def _pairing(result: Comparison) -> str:
    if not result.paired_workunits or result.is_pooled:
        return ""
    return f"This is paired: both ran the same {count(result.paired_workunits, 'workunit')}."


def subject(result: Comparison, naming: Collection[str] = ()) -> str:
    """Say what the headline is about, such as "on your GTX 660, BRP6 1.52"."""
    return f"{_where(result, naming)}{_app(result)} {_level(result, result.candidate)}"


def answer_word(result: Comparison) -> str:
    """Return the words that open the headline, such as "Yes" or "Too early to say"."""
    if (
        result.pool
        and result.pool.failures_rose
        and not (result.only_fails or _fails_on_many(result))
    ):
        return "More failures"
    if result.verdict == "confounded":
        return "Can't tell"
    if result.verdict == "same":
        return "No difference"
    if result.verdict == "unsure":
        if is_failing(result):
            return "Failing"
        if _fails_on_many(result):
            return "Not everywhere"
        if _is_small(result):
            is_some = result.final and not (result.low or 0) <= 1 <= (result.high or 1)
            return "A small difference" if is_some else "Little or no difference"
        return "Not sure" if result.final or _is_published_pair(result) else "Too early to say"
    if result.factor == Factor.VERSION:
        return "Yes" if result.verdict == "faster" else "No"
    return result.verdict.capitalize()


def _is_small(result: Comparison) -> bool:
    return bool(result.change and is_small(result.change, result.margin, result.final))


def _fails_on_many(result: Comparison) -> bool:
    """Return whether at least half of a pool's hosts fail every task."""
    failing = result.pool.failing_hosts if result.pool else 0
    return bool(result.hosts_disagree) and failing >= len(result.host_speedups) > 0


def _is_published_pair(result: Comparison) -> bool:
    """Return whether it is of published rows, which waiting can't improve. A pool can grow."""
    return result.published and not result.is_pooled


def is_failing(result: Comparison) -> bool:
    """Return whether every task of the candidate failed, and too many for bad luck."""
    return result.only_fails and result.candidate.bad >= thresholds.MIN_FAILURES_FOR_A_VERDICT


def level_phrase(result: Comparison, level: str) -> str:
    """Put a side's label as it reads in a sentence: 'with driver 560.81'."""
    phrase = spec(result.factor).phrase or f"with {result.factor} {{}}"
    return phrase.replace("{}", level)


def _level(result: Comparison, side: Side) -> str:
    return level_phrase(result, side.label)


def _range_that_fits(low: float, high: float) -> str:
    ends = (more_or_less(end).replace("no more", "no change") for end in (low, high))
    return f"anything from {' to '.join(ends)} fits"


def _verdict(result: Comparison, subject: str) -> str:
    lead, other = answer_word(result), _level(result, result.baseline)
    if result.speedup is None and result.pool:
        return f"{lead}: {subject} has run on no host that ran {other} with the same setup."
    if result.speedup is None:
        return f"{lead}: {subject} has no successful task yet."
    does = f"{more_or_less(result.speedup)} work a day than {other}"
    if result.verdict == "confounded":
        return f"{lead}: {subject} does {does}, but {why_confounded(result)}."
    if result.verdict == "unsure" and _fails_on_many(result):
        return f"{lead}: {subject} seems to do {does}, where it works."
    low, high = result.low, result.high
    if low is None or high is None:
        return joined(f"{lead}: {subject} seems to do {does}.", _what_would_settle(result))
    if result.verdict == "same":
        return (
            f"{lead}: {subject} does the same work a day as {other}, "
            f"to within {result.margin * 100:g} % ({signed(low)} to {signed(high)})."
        )
    if result.verdict == "unsure":
        if _is_small(result):
            small = f"{lead}: {subject} seems to do {does} ({signed(low)} to {signed(high)})."
            return joined(small, "Waiting won't settle it." if result.final else "")
        fits = _range_that_fits(low, high)
        return joined(
            f"{lead}: {subject} seems to do {does}, but {fits}.", _what_would_settle(result)
        )
    least, most = (low, high) if result.verdict == "faster" else (high, low)
    fine = percent(result.speedup) in (percent(least), percent(most))
    return (
        f"{lead}: {subject} does {does}, between {percent(least, fine)} and {percent(most, fine)}."
    )


def is_of_run_time_alone(result: Comparison) -> bool:
    """Return whether it rests on published run times, which can't show the work in a task."""
    old, new = result.baseline, result.candidate
    if not (result.published and result.speedup and old.elapsed_s and new.elapsed_s):
        return False
    if result.is_pooled and result.published_hosts < old.hosts:
        return False
    return abs(math.log(result.speedup * new.elapsed_s / old.elapsed_s)) < _ROUNDING


def _run_time_claim(result: Comparison, subject: str) -> str | None:
    """Word a change in run time, or return None where work a day can be claimed."""
    old, new = result.baseline, result.candidate
    if not (result.speedup and old.elapsed_s and new.elapsed_s):
        return None
    ratio = new.elapsed_s / old.elapsed_s
    takes = f"{subject} takes {more_or_less(ratio)} time a task than {_level(result, old)}"
    times = f"{clock(new.elapsed_s)} instead of {clock(old.elapsed_s)}"
    if result.of_run_time or _is_of_unknown_concurrency(result):
        change = result.elapsed_change
        if result.paired_workunits and change and change.low and change.high:
            times += f"; {signed(change.low)} to {signed(change.high)}"
        return f"{takes} ({times}), but {_UNKNOWN_CONCURRENCY}."
    if not is_of_run_time_alone(result) or result.verdict == "confounded":
        return None
    change = result.elapsed_change
    if result.is_pooled and result.low and result.high:
        change = Change(ratio, 1 / result.high, 1 / result.low)
    if not (change and change.low and change.high):
        return f"{takes} ({times}). The published figures give no interval."
    if change.low <= 1 <= change.high:
        return f"{takes} ({times}), but {_range_that_fits(change.low, change.high)}."
    least, most = (change.low, change.high) if ratio > 1 else (change.high, change.low)
    claim = f"{takes} ({times}), between {percent(least)} and {percent(most)}."
    if result.verdict != "unsure" or _fails_on_many(result):
        return claim
    if verdict_of(change, result.margin, followed=True) == "unsure":
        return f"{claim} Drift alone could do that."
    return f"{claim} The figures can't show whether it does as much good work in each task."


def _is_of_unknown_concurrency(result: Comparison) -> bool:
    is_known = result.baseline.concurrency and result.candidate.concurrency
    is_confounded = Confounder.CONCURRENCY in result.confounded_with
    return is_confounded and not is_known and not result.is_pooled


def _all_failed(result: Comparison, subject: str) -> str:
    old, new = result.baseline, result.candidate
    tasks = "its only task" if new.bad == 1 else f"all {new.bad:,} of its tasks"
    against = f", {_against(old)}" if old.ended else ""
    lead = f"{answer_word(result)}: {subject} does no good work a day"
    return f"{lead}: {tasks} {_failed(new)}{against}."


def _failures_rose(result: Comparison, pool: Pool, subject: str) -> str:
    """Open with the failures. Those that end early cost little time, and would pass for a gain."""
    old, new = result.baseline, result.candidate
    before, after = (f"{100 * side.bad / (side.ended or 1):.1f} %" for side in (old, new))
    lost = (
        f"{subject} loses {after}, against {before} with {old.label}: "
        f"{new.bad:,} of its {new.ended:,} tasks {_failed(new)}"
    )
    speed = ""
    if result.speedup and result.verdict != "confounded":
        speed = f"With the time lost counted, it does {more_or_less(result.speedup)} work a day."
    failing = f"On {count(pool.failing_hosts, 'host')} every task failed."
    return joined(f"{answer_word(result)}: {lost}.", speed, failing if pool.failing_hosts else "")


def _hung(result: Comparison) -> str:
    if not (result.hung_tasks_matter and result.speedup_with_hung_tasks):
        return ""
    tasks = [
        f"{task.name or 'a task'} of {task.side}, which hung for {roughly(task.elapsed_s)}"
        for task in result.hung_tasks
    ]
    return joined(
        f"That leaves out {', and '.join(tasks)}.",
        f"With that time, it does {more_or_less(result.speedup_with_hung_tasks)}.",
        "More tasks will show how often one hangs." if result.verdict == "unsure" else "",
    )


def _energy(result: Comparison) -> str:
    """Give the change in work per kWh, where energy is known."""
    energy = result.energy_change
    if not (energy and result.speedup) or has_one_wattage(result):
        return ""
    change = more_or_less(energy.ratio)
    verdict = verdict_of(energy, result.margin, followed=True)
    # Beside a small change in work that is sure, "the same" would suggest that the draw moved too.
    follows_the_work = result.verdict in ("faster", "slower") and (
        abs(energy.ratio - result.speedup) < abs(energy.ratio - 1)
    )
    is_no_change = verdict == "same" or (verdict == "unsure" and is_small(energy, result.margin))
    if is_no_change and not follows_the_work:
        change = "about the same"
    elif verdict == "unsure" and result.verdict in SETTLED:
        change = f"perhaps {change}"
    return f"It {'does' if result.verdict in SETTLED else 'would do'} {change} per kWh."


def _hosts(result: Comparison) -> str:
    """Say how a pool's hosts differ. Hosts that all gained agree, however far apart they are."""
    pool, hosts = result.pool, len(result.host_speedups)
    if not (pool and pool.least and pool.most) or result.verdict == "confounded":
        return ""
    if pool.failing_hosts:
        return f"But on {count(pool.failing_hosts, 'more host')} every task failed."
    everyone, bar = "Both hosts" if hosts == 2 else f"All {hosts:,} hosts", 1 + result.margin
    if is_of_run_time_alone(result):
        return (
            "But the hosts disagree."
            if pool.least < 1 < pool.most and result.hosts_disagree
            else ""
        )
    if hosts > 1 and pool.least > bar:
        return f"{everyone} gained, by {percent_range(pool.least, pool.most)}."
    if hosts > 1 and pool.most < 1 / bar:
        return f"{everyone} lost, by {percent_range(pool.most, pool.least)}."
    if result.hosts_disagree:
        return f"But the hosts disagree, from {signed(pool.least)} to {signed(pool.most)}."
    return ""


def percent_range(least: float, most: float) -> str:
    """Format two ratios as '23 % to 25 %', or as one figure if they round alike."""
    return " to ".join(dict.fromkeys([percent(least), percent(most)]))


def why_confounded(result: Comparison) -> str:
    """Say in a clause what else may explain the difference."""
    for confounder, why in _WHY_CONFOUNDED.items():
        if confounder in result.confounded_with:
            return why
    if _is_of_unknown_concurrency(result):
        return _UNKNOWN_CONCURRENCY
    if result.confounded_with == [Confounder.UNSEEN_FAILURES]:
        return "failures whose time is not on record may change that"
    others = [noun(each) for each in result.confounded_with if each != Confounder.UNSEEN_FAILURES]
    if result.factor == Factor.PERIOD:
        return f"the {listing(others)} changed too"
    changed = listing([noun(result.factor), *others])
    return f"the {changed} changed together, and no tasks separate them"


def _what_would_settle(result: Comparison) -> str:
    if _is_published_pair(result):
        if result.low is None:
            return "The published figures give no interval."
        return "The tasks themselves, with their dates, might settle it."
    if result.hung_tasks_matter:  # `_hung` says it, after naming them
        return ""
    if result.verdict_details and result.verdict_details.limited_by_clock:
        return "BOINC times tasks to the second, which is too coarse for tasks this short."
    if result.final:
        return "Waiting won't settle it, but switching back and forth would."
    if result.more_tasks_needed is None:
        return "More hosts would settle it."
    if result.verdict_details and result.verdict_details.needs_more_days:
        return "Speed varies from day to day here, so it needs more days, not just more tasks."
    if result.verdict_details and result.verdict_details.limited_by_drift:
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
    if result.factor != Factor.CONCURRENCY and before and after and before != after:
        text += f", running {after} at a time instead of {before}"
    work = result.verdict_details and result.verdict_details.work
    if work and work.size_jump:
        text += f", and holds {more_or_less(math.exp(work.size_jump))} work"
    return text + "."


def _where(result: Comparison, naming: Collection[str]) -> str:
    """Word the clauses that open the sentence, each with its comma."""
    setup = result.setup
    if result.pool:
        group = joined(*dict.fromkeys(_group(*each) for each in result.pool.levels.items()))
        hosts = result.pool.hosts if result.pool.failures_rose else result.baseline.hosts
        return f"{group}, over {count(hosts or result.pool.hosts, 'host')}, "
    host = setup["host"] if Factor.HOST in naming else None
    parts = [_machine(card_of(setup), host, "the" if result.published else "your")]
    if result.published:
        parts.insert(0, "by published figures")
    if setup["pcie"] and Factor.PCIE in naming:
        parts.append(f"on {setup['pcie']}")
    if (setup["concurrency"] or 0) > 1:
        parts.append(f"running {setup['concurrency']} at a time")
    return "".join(f"{part}, " for part in parts if part)


def _group(key: str, level: str) -> str:
    if level == "CPU":
        return "on the CPU"
    if level == UNKNOWN:
        return f"with an unknown {noun(key)}"
    return _GROUPS.get(key, "on {} cards").replace("{}", level)


def _machine(card: str | None, host: str | None, whose: str) -> str:
    if card and host:
        return f"on the {card} in {host}"
    if card:
        return f"on {whose} {card}"
    return f"on {host}" if host else ""


def _app(result: Comparison) -> str:
    setup = result.setup
    words = [] if setup["app"] == UNKNOWN else [app_of(setup)]
    if result.factor != Factor.VERSION and setup.get("version"):
        words.append(label(Factor.VERSION, (setup["version"], setup["plan_class"])))
    return " ".join(words) or ("version" if result.factor == Factor.VERSION else "the app")


def _failures(result: Comparison) -> str:
    """Warn of failures beyond chance, and give the speed without them if that differs."""
    speed = result.speed_change
    if not (speed and result.speedup):
        return _failure_warning(result, lost=0)
    lost = math.log(speed.ratio / result.speedup)
    warning = _failure_warning(result, lost)
    if abs(lost) <= result.margin:
        return warning
    return joined(warning, f"If no task were lost, it would do {more_or_less(speed.ratio)}.")


def _failure_warning(result: Comparison, lost: float) -> str:
    """Compare the sides' failures. `lost` is the log of what they take from the speed-up."""
    old, new = result.baseline, result.candidate
    is_good_news = result.verdict in ("faster", "same")
    if isinstance(old.n, NotGiven) or isinstance(new.n, NotGiven):  # so there is no rate
        return f"Also, {new.bad:,} of its tasks {_failed(new)}." if new.bad else ""
    if _has_higher_failure_rate(new, old) or (result.speedup is None and new.bad):
        lead = "But" if is_good_news else "Also,"
        if result.pool and result.pool.failing_hosts:
            lead = "In all,"
        elif lost > result.margin:
            lead = "The figure counts the time lost:"
        return f"{lead} {new.bad:,} of its {new.ended:,} tasks {_failed(new)}, {_against(old)}."
    if lost < -result.margin and _has_higher_failure_rate(old, new):
        return (
            f"It loses less time: {new.bad or 'none'} of its {new.ended:,} tasks {_failed(old)}, "
            f"against {old.bad:,} of {old.ended:,}."
        )
    if is_good_news and extra_unlogged_time(old.lost, new.lost) > 0:
        return "But more of its time is missing from the log, which may be failures."
    return ""


def _against(old: Side) -> str:
    if not old.failures_seen and not old.bad:
        return "and earlier failures are not on record"
    return f"against {old.bad or 'none'} of {old.ended:,}"


def _failed(side: Side) -> str:
    return "failed or were invalid" if side.invalid else "failed"


def fails_more(result: Comparison) -> bool:
    """Return whether the candidate fails more often than chance explains."""
    old, new = result.baseline, result.candidate
    is_counted = not isinstance(old.n, NotGiven) and not isinstance(new.n, NotGiven)
    return is_counted and _has_higher_failure_rate(new, old)


def _has_higher_failure_rate(side: Side, other: Side) -> bool:
    if side.bad * other.ended <= _FAILURE_RATIO * other.bad * side.ended:
        return False
    return fisher_p_value(side.bad, side.ended, other.bad, other.ended) < _FAILURE_CHANCE
