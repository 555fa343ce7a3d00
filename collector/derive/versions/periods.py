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
        following = next(iter(dated[place + 1 :]), None)
        older = dated[:place] + _undated_before(history, version)
        if _ran_beside(version, older):
            continue
        if _follows_a_reset(history, version):
            # The client fetched what it had, so the time before may have had this version too.
            drained = 0.0
        else:
            periods += _periods_before(version, older, periods[-1] if periods else None)
            drained = _drained_at(history, version, older)
        until = _known_until(version, following, _undated_after(history, older, following))
        periods.append(Period(version.came_at, until, drained, version.name, version.plan_class))
    return _tidied(periods)


def _tidied(periods: list[Period]) -> list[Period]:
    periods = [period for period in periods if period.since < period.until]
    # Two stretches without a number would pass for one version.
    unnamed = [period for period in periods if period.version is None]
    return [period for period in periods if period not in unnamed[:-1]]


def _undated_after(
    history: History, older: list[Version], following: Version | None
) -> list[Version]:
    """The later versions whose downloads have no date, up to the next one that has."""
    newer = [each for each in history.versions if not each.downloads and each not in older]
    if following is None:
        return newer
    return [each for each in newer if each.number < following.number]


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
    last_sign = _last_sign_before(version, newer) if newer else max(version.signs)
    if following is None:
        return last_sign if newer else last_sign + STATE_HOLDS_S
    if not newer and following.came_at - last_sign <= VERSION_LASTS_S:
        return following.came_at
    return min(last_sign, following.came_at)


def _last_sign_before(version: Version, newer: list[Version]) -> float:
    replaced_by = min(at for each in newer for at in each.signs)
    # Its tasks may end after the next version's first, but none is received after that one's.
    alone = version.downloads + version.listed + version.received
    return max((at for at in alone if at < replaced_by), default=version.came_at)


def _periods_before(version: Version, older: list[Version], last: Period | None) -> list[Period]:
    """From the end of the last period to this version's download."""
    gap = Period(0.0, version.came_at, 0.0, None, None)
    if last:
        gap = gap._replace(since=last.until, drained_at=last.drained_at)
    if not older:
        return [gap]
    previous = max(older, key=lambda each: (each.number, each.name))
    if not previous.downloads and gap.until - max(previous.signs) <= VERSION_LASTS_S:
        return _named_after(previous, gap, [each for each in older if each is not previous])
    # A dated version without a period of its own ran beside another, for all that we know.
    if previous.downloads and (last is None or last.version != previous.name):
        return []
    return [_after_their_tasks(gap, older)]


def _after_their_tasks(gap: Period, older: list[Version]) -> Period:
    ended = [at for each in older for at in each.ended if at < gap.until]
    return gap._replace(since=max([gap.since, *ended]))


def _named_after(previous: Version, gap: Period, others: list[Version]) -> list[Period]:
    """The end of the gap goes to an undated version that was seen in it."""
    since = max(gap.since, min(gap.until, *previous.signs) - VERSION_LASTS_S)
    # Nothing dates the change from the version before that, so only its own tasks vouch for it.
    of_others = [at for each in others for at in each.downloads + each.received + each.ended]
    if of_others:
        since = max(since, min([gap.until, *previous.ended]), *of_others)
    if since >= gap.until:
        return []
    named = gap._replace(since=since, version=previous.name, plan_class=previous.plan_class)
    return [named] if of_others else [gap._replace(until=since), named]
