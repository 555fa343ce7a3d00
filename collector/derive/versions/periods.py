"""Cuts an app's time on a host into the periods of its versions. Doubtful time gets no period."""

from typing import NamedTuple

from ....data.thresholds import CLOCK_SLACK_S, LONGEST_QUEUE_S, STATE_HOLDS_S, VERSION_LASTS_S
from .history import History, Version
from .queue_drain import drained_at


class Period(NamedTuple):
    """Of the tasks that ended in it, those that started from drained_at on ran its version."""

    since: float
    until: float
    drained_at: float
    version: str | None  # None: an older version, whose number is unknown
    plan_class: str | None


def periods_of(history: History) -> list[Period]:
    dated = [version for version in history.versions if version.downloads]
    dated.sort(key=lambda version: (version.came_at, version.number))
    periods: list[Period] = []
    for place, version in enumerate(dated):
        earlier = dated[:place]
        following = dated[place + 1] if place + 1 < len(dated) else None
        older = earlier + _undated_before(history, version)
        if _ran_beside(version, older):
            continue
        was_reset = _follows_a_reset(history, version)
        # After a reset the client fetches what it had, so the time before may have had this version.
        if not was_reset:
            periods += _periods_before(version, older, periods[-1] if periods else None)
        drained = 0.0 if was_reset else _drained_at(history, version, older)
        newer = [each for each in history.versions if not each.downloads and each not in older]
        until = _known_until(version, following, newer)
        periods.append(Period(version.came_at, until, drained, version.name, version.plan_class))
    periods = [period for period in periods if period.since < period.until]
    # Two stretches without a number would pass for one version.
    unnamed = [period for period in periods if period.version is None]
    return [period for period in periods if period not in unnamed[:-1]]


def _undated_before(history: History, version: Version) -> list[Version]:
    """Those with a lower number, and any that was there before and has been withdrawn."""
    return [
        each
        for each in history.versions
        if not each.downloads
        and (each.number < version.number or min(each.signs) < version.came_at)
    ]


def _ran_beside(version: Version, older: list[Version]) -> bool:
    """Whether the project went on sending an older version, as it does while it tests a new one."""
    came_at = max(version.downloads)
    return any(
        max(each.received, default=0) > came_at + CLOCK_SLACK_S
        or max(each.ended, default=0) > came_at + LONGEST_QUEUE_S
        for each in older
    )


def _follows_a_reset(history: History, version: Version) -> bool:
    return any(
        version.came_at - LONGEST_QUEUE_S < reset <= version.came_at
        and not len(history.cells.between(reset + CLOCK_SLACK_S, version.came_at))
        for reset in history.resets
    )


def _drained_at(history: History, version: Version, older: list[Version]) -> float:
    came_at = max(version.downloads)
    if not older and not len(history.cells.between(came_at - LONGEST_QUEUE_S, came_at)):
        return 0.0  # the app is new to the host, so it had no queue
    later = [queue for queue in history.queues if queue.seen_at >= came_at]
    drained = drained_at(came_at, history.cells, later[0] if later else history.queues[-1])
    still_there = [at for each in older for at in each.ended + each.queued]
    # A state file gives the version of every task that is left, so the rest were received later.
    all_seen = [queue.seen_at for queue in later if queue.tasks]
    return min([max([drained, *still_there]), *all_seen])


def _known_until(version: Version, following: Version | None, newer: list[Version]) -> float:
    """`newer` are the later versions whose downloads have no date."""
    if following:
        newer = [each for each in newer if each.number < following.number]
    if newer:
        replaced_by = min(at for each in newer for at in each.signs)
        # Its tasks may end after the next version's first, but none is received after that one's.
        alone = version.downloads + version.listed + version.received
        until = max((at for at in alone if at < replaced_by), default=version.came_at)
    else:
        until = max(version.signs)
        if following is None:
            return until + STATE_HOLDS_S
        if following.came_at - until <= VERSION_LASTS_S:
            return following.came_at
    return min(until, following.came_at) if following else until


def _periods_before(version: Version, older: list[Version], last: Period | None) -> list[Period]:
    """From the end of the last period to this version's download."""
    since, drained = (last.until, last.drained_at) if last else (0.0, 0.0)
    until = version.came_at
    unnamed = Period(since, until, drained, None, None)
    if not older:
        return [unnamed]
    previous = max(older, key=lambda each: (each.number, each.name))
    others = [each for each in older if each is not previous]
    if previous.downloads or until - max(previous.signs) > VERSION_LASTS_S:
        # A dated version without a period of its own ran beside another, for all that we know.
        if previous.downloads and (last is None or last.version != previous.name):
            return []
        ended = [at for each in older for at in each.ended if at < until]
        return [unnamed._replace(since=max([since, *ended]))]
    named_from = max(since, min(until, *previous.signs) - VERSION_LASTS_S)
    # Nothing dates the change from the version before that, so only its own tasks vouch for it.
    of_others = [at for each in others for at in each.downloads + each.received + each.ended]
    if of_others:
        named_from = max(named_from, min([until, *previous.ended]), *of_others)
    named = Period(named_from, until, drained, previous.name, previous.plan_class)
    if named.since >= until:
        return []
    return [named] if of_others else [unnamed._replace(until=named_from), named]
