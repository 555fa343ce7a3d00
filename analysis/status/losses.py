"""Detect whether a card has more errors or invalid results than it used to.

The test is Page's CUSUM of the log likelihood ratio. Each lost task adds to the evidence and each
good one takes from it, so trouble that has passed is forgotten.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...data.times import DAY
from ...util.arrays import Flags, Floats
from ..cohorts.timings import TaskOutcome
from ..stats.distributions import binomial_tail
from .records import TaskColumns
from .results import Health, Losses

# The shares that are looked for, each with the evidence that it needs. Chance gives evidence of E
# at about one moment in 3 e^E. The first finds a quarter lost within 30 tasks.
_LOOKED_FOR = ((0.25, 4.3), (0.1, 7.0))

# Trouble is also at least this many times the card's usual share, and this many tasks.
_TIMES_THE_USUAL, _LEAST_LOST = 3, 3

# Testing each app separately gives more false alarms, so that needs this much more evidence.
_MORE_FOR_ONE_APP = 2

# Evidence beyond what is needed is kept up to this much: some 18 good tasks then end the alarm.
_MOST_SURPLUS = 5

# The alarm ends sooner if the run of good tasks since would be this unlikely during the trouble.
# Even a card that lost every task is assumed to get this share right, so that one success does not
# end it.
_PASSED_CHANCE, _GOOD_AT_WORST = 0.005, 0.4

# The prior for the usual share, its weight in tasks, and a cap, so that a card that was always bad
# is still reported.
_PRIOR_SHARE, _PRIOR_TASKS, _MOST_USUAL_SHARE = 0.02, 50, 0.1
_LEAST_USUAL_SHARE = 0.007

# The latest tasks are the ones being tested, so the usual share leaves them out. It uses at most
# the second number of tasks.
_LATEST_TASKS, _MOST_TASKS = 30, 5000

# An invalid result can be known days before its neighbours are validated. So the share must be
# significant at this level even if all undecided tasks turn out valid.
_CHANCE_IF_THE_REST_ARE_GOOD = 0.02

# A list of outcomes that ends this long before the card's last task is out of date.
_RELEVANT_FOR_S = 5 * DAY


@dataclass(frozen=True)
class Outcomes:
    """Which of a card's tasks were lost in one way: to errors, or as invalid."""

    state: Health
    at: Floats
    app: Floats
    is_lost: Flags
    is_decided: Flags  # it is lost, or known not to be

    def __getitem__(self, part: Flags | slice) -> "Outcomes":
        columns = self.at, self.app, self.is_lost, self.is_decided
        return Outcomes(self.state, *(column[part] for column in columns))  # type: ignore[arg-type]

    def lost_since(self, since: float) -> int | None:
        """Count the tasks lost since a time, or return None if no source would show them."""
        is_known = self.is_decided[self.at > min(since, self.at[-1] - _RELEVANT_FOR_S)].any()
        return int(self.is_lost[self.at > since].sum()) if is_known else None


def errors_of(tasks: TaskColumns) -> Outcomes:
    """Return which tasks failed."""
    failed = tasks.timings.has_outcome(TaskOutcome.FAILED)
    return _outcomes(Health.FAILING, tasks, failed, ~failed & (tasks.timings.watched == 1))


def invalid_of(tasks: TaskColumns) -> Outcomes:
    """Return which tasks were invalid."""
    invalid = tasks.timings.has_outcome(TaskOutcome.INVALID)
    outcomes = _outcomes(Health.INVALID, tasks, invalid, tasks.timings.valid == 1)
    is_open = tasks.timings.has_outcome(TaskOutcome.FAILED) | (tasks.pending == 1)
    return replace(outcomes, is_decided=outcomes.is_decided & ~is_open)


def _outcomes(state: Health, tasks: TaskColumns, is_lost: Flags, is_good: Flags) -> Outcomes:
    """Where a source lists only the lost ones, all the others are taken to be good."""
    lists_only_the_lost = is_lost.any() and not is_good.any()
    return Outcomes(state, tasks.at, tasks.app, is_lost, is_lost | is_good | lists_only_the_lost)


def losses_in(outcomes: Outcomes, apps: list[str], current_apps: list[int]) -> Losses | None:
    """Return the current run of unusual losses, naming the app if only one is affected."""
    if outcomes.is_lost.sum() < _LEAST_LOST:
        return None
    of_apps = {}
    if len(np.unique(outcomes.app)) > 1:
        of_apps = {
            app: found
            for app in current_apps
            if (found := _unusual(outcomes[outcomes.app == app], _MORE_FOR_ONE_APP))
        }
    whole = _unusual(outcomes, 0)
    if not of_apps:
        return whole
    app, worst = max(of_apps.items(), key=lambda item: item[1].lost)
    others = outcomes[(outcomes.app != app) & (outcomes.at >= worst.since)]
    others_are_sound = others.is_lost.sum() < _LEAST_LOST <= others.is_decided.sum()
    return replace(worst, app=apps[app]) if others_are_sound or not whole else whole


def _unusual(outcomes: Outcomes, more_evidence: float) -> Losses | None:
    decided = outcomes[outcomes.is_decided][-_MOST_TASKS:]
    if decided.is_lost.sum() < _LEAST_LOST or decided.at[-1] < outcomes.at[-1] - _RELEVANT_FOR_S:
        return None
    usual = _usual_share(decided.is_lost)
    for share, needed in _LOOKED_FOR:
        needed += more_evidence
        evidence = _cusum(decided.is_lost, usual, share, needed + _MOST_SURPLUS)
        if evidence[-1] < needed:
            continue
        first = _start_of_the_run(evidence)
        run = decided[first:]
        if _has_passed(run.is_lost) or not _stands_out(run, outcomes, usual):
            continue
        before = decided.is_lost[:first]
        return Losses(
            outcomes.state,
            since=float(run.at[0]),
            lost=int(run.is_lost.sum()),
            tasks=len(run.at),
            usual=float(before.mean()) if len(before) >= _LATEST_TASKS else None,
            app=None,
        )
    return None


def _usual_share(is_lost: Flags) -> float:
    """Return the share of earlier tasks that was lost, leaving out runs of trouble."""
    rough = min(_shrunk(is_lost), _MOST_USUAL_SHARE)
    share, needed = _LOOKED_FOR[0]
    evidence = _cusum(is_lost, rough, share, needed + _MOST_SURPLUS)
    spell = np.cumsum(evidence == 0)
    is_trouble = np.isin(spell, spell[evidence > needed + _MORE_FOR_ONE_APP]) & (evidence > 0)
    usual = _shrunk(is_lost[:-_LATEST_TASKS][~is_trouble[:-_LATEST_TASKS]])
    return min(max(usual, _LEAST_USUAL_SHARE), _MOST_USUAL_SHARE)


def _shrunk(is_lost: Flags) -> float:
    return (int(is_lost.sum()) + _PRIOR_SHARE * _PRIOR_TASKS) / (len(is_lost) + _PRIOR_TASKS)


def _cusum(is_lost: Flags, usual: float, share: float, most: float) -> Floats:
    """Return the CUSUM after each task, for `share` against `usual`, clipped to 0..`most`."""
    share = max(share, _TIMES_THE_USUAL * usual)
    if_lost, if_good = math.log(share / usual), math.log((1 - share) / (1 - usual))
    evidence, after_each = 0.0, []
    for lost in is_lost.tolist():
        if lost:
            evidence = min(most, evidence + if_lost)
        elif evidence:
            evidence = max(0.0, evidence + if_good)
        after_each.append(evidence)
    return np.array(after_each)


def _start_of_the_run(evidence: Floats) -> int:
    without = np.flatnonzero(evidence == 0)
    return int(without[-1]) + 1 if len(without) else 0


def _has_passed(is_lost: Flags) -> bool:
    until_the_last_loss = int(np.flatnonzero(is_lost)[-1]) + 1
    # The first loss only marks the start, and one more good task keeps a short run from seeming
    # worse than it is.
    share = (int(is_lost.sum()) - 1) / (until_the_last_loss + 1)
    good_since = len(is_lost) - until_the_last_loss
    return bool(max(1 - share, _GOOD_AT_WORST) ** good_since < _PASSED_CHANCE)


def _stands_out(run: Outcomes, everything: Outcomes, usual: float) -> bool:
    lost, last_loss_at = int(run.is_lost.sum()), run.at[run.is_lost][-1]
    tasks = int(((everything.at >= run.at[0]) & (everything.at <= last_loss_at)).sum())
    chance = binomial_tail(lost, tasks, usual)
    return lost >= _LEAST_LOST and chance < _CHANCE_IF_THE_REST_ARE_GOOD
