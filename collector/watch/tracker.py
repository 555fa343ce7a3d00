"""Work out from successive polls when each task ran, and which tasks ran with it."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...data.names import short_app_name
from ..client.sharing import ConcurrencyMeter
from ..observations import SourceName, Task
from .runs import LEAST_SEEN, WatchedRun

# The client adds nothing to a task's elapsed time for a stall longer than this.
_STALL_S = 10
_COUNTER_SLACK_S = 2  # it adds to that time about once a second
_STANDSTILLS_KEPT = 20


@dataclass
class Poll:
    """What one poll found."""

    at: float
    since: float | None  # the poll before, unless a gap lies between
    active: dict[str, WatchedRun]
    # These two are from the event log, by task name.
    starts: Mapping[str, float] = field(default_factory=dict)
    ends: Mapping[str, float] = field(default_factory=dict)
    cpu_load: float | None = None


@dataclass
class _Span:
    key: str
    cards: list[str]
    start: float
    stop: float


class Tracker:
    """Updates each task's measurements from poll to poll."""

    def __init__(
        self, host: str, runs: dict[str, WatchedRun], standstills: dict[str, list[float]]
    ) -> None:
        self._host, self.runs, self._standstills = host, runs, standstills

    def advance(self, poll: Poll, final_elapsed: Mapping[str, float | None]) -> list[Task]:
        """The tasks that began or ended. Those that ended in a gap need `final_elapsed`."""
        like = Task(source=SourceName.WATCH, host=self._host, host_assumed=False)
        like.seen_at = round(poll.at, 2)
        spans = [] if poll.since is None else self._spans(poll, poll.since)
        starts = {span.key: span.start for span in spans}
        tasks = []
        for key, run in poll.active.items():
            if self._update(key, run, poll, starts.get(key)):
                tasks.append(replace(self.runs[key].task(like), outcome="unfinished"))
        self._count(spans, poll)
        return tasks + self._ended(poll, spans, final_elapsed, like)

    def _ended(
        self, poll: Poll, spans: list[_Span], final_elapsed: Mapping[str, float | None], like: Task
    ) -> list[Task]:
        stops = {span.key: round(span.stop, 1) for span in spans}
        tasks = []
        for key in [key for key in self.runs if key not in poll.active]:
            run = self.runs.pop(key)
            if poll.since and run.seen_s > LEAST_SEEN * run.elapsed_s:
                longest = round(max(run.longest_standstill_s, run.standstill_s))
                earlier = self._standstills.get(run.kind, [])
                self._standstills[run.kind] = [*earlier, longest][-_STANDSTILLS_KEPT:]
            # After a gap, the time at the last poll may be far short of the whole.
            last_seen = None if poll.since is None else run.elapsed_s
            tasks.append(run.ended(like, stops.get(key), final_elapsed.get(key) or last_seen))
        return tasks

    def _spans(self, poll: Poll, since: float) -> list[_Span]:
        """Each stretch for which a task ran since the last poll."""

        def within(moment: float) -> float:
            return min(max(moment, since), poll.at)

        spans, going_on = [], set()
        starts_on: dict[tuple[str, ...], list[float]] = defaultdict(list)
        for key, new in poll.active.items():
            if _continues(self.runs.get(key), new):
                going_on.add(key)
                spans.append(_Span(key, new.cards, since, poll.at))
            elif new.running:
                start = within(_start_of(new, self.runs.get(key), poll))
                spans.append(_Span(key, new.cards, start, poll.at))
                insort(starts_on[tuple(new.cards)], start)
        for key, old in self.runs.items():
            if old.running and key not in going_on:
                # The client starts a task as the one before it ends, so the two never share the
                # card.
                successors = starts_on[tuple(old.cards)]
                stop = successors.pop(0) if successors else (since + poll.at) / 2
                spans.append(_Span(key, old.cards, since, within(poll.ends.get(old.name, stop))))
        return spans

    def _update(self, key: str, new: WatchedRun, poll: Poll, start: float | None) -> bool:
        """Bring a run up to date. True if this is the first time that it is seen running."""
        if key not in self.runs:
            self.runs[key] = _first_seen(new, poll, start)
            return new.running
        run = self.runs[key]
        run.uncounted_s += _stalled_s(run, new, poll)
        if new.elapsed_s < run.elapsed_s:
            run.fell_back_s += run.elapsed_s - new.elapsed_s
        is_first = new.running and run.process is None
        if new.running:
            had_run = run.process is not None or run.elapsed_s > 0
            if had_run and new.process != run.process:
                run.restarts += 1
            run.process, run.devices, run.resource = new.process, new.devices, new.resource
        run.running, run.cores = new.running, new.cores
        run.follow_progress(new)
        run.app = new.app or run.app
        return is_first

    def _count(self, spans: list[_Span], poll: Poll) -> None:
        sharing = ConcurrencyMeter()
        spans = [span for span in spans if span.stop > span.start]
        for moment, starts, number, card in sorted(_edges(spans)):
            if starts:
                sharing.start((number, card), card, moment)
            else:
                sharing.stop((number, card), moment)
        concurrent = _ConcurrentTasks([(self.runs[span.key], span) for span in spans])
        for number, span in enumerate(spans):
            run, seconds = self.runs[span.key], span.stop - span.start
            run.seen_s += seconds
            for card in span.cards:
                run.seconds_on[card] = run.seconds_on.get(card, 0) + seconds
                run.sharing += sharing.shares[number, card].task_seconds
            if poll.cpu_load is not None:
                run.cpu_load = (run.cpu_load or 0) + poll.cpu_load * seconds
            concurrent.credit(run, span)


def _continues(old: WatchedRun | None, new: WatchedRun) -> bool:
    if old is None or not (old.running and new.running):
        return False
    return (old.process, old.cards) == (new.process, new.cards)


def _start_of(new: WatchedRun, old: WatchedRun | None, poll: Poll) -> float:
    """When the task started: by the event log if it is new there, else by its elapsed time."""
    if old:
        return poll.at - max(0, new.elapsed_s - old.elapsed_s)
    return poll.starts.get(new.name, poll.at - new.elapsed_s)


def _first_seen(run: WatchedRun, poll: Poll, start: float | None) -> WatchedRun:
    began_since_last_poll = poll.since and run.elapsed_s <= poll.at - poll.since + _COUNTER_SLACK_S
    if start and began_since_last_poll:
        run.started_at = round(start, 1)
    if not run.running:
        run.process = None
    return run


def _stalled_s(old: WatchedRun, new: WatchedRun, poll: Poll) -> float:
    """The time since the last poll that the client did not add to a running task's."""
    if not poll.since or not _continues(old, new) or new.elapsed_s < old.elapsed_s:
        return 0
    missed = poll.at - poll.since - (new.elapsed_s - old.elapsed_s)
    return missed if missed > _STALL_S - 1 else 0


def _edges(spans: list[_Span]) -> Iterator[tuple[float, bool, int, str]]:
    for number, span in enumerate(spans):
        for card in span.cards:
            yield span.start, True, number, card
            yield span.stop, False, number, card


class _ConcurrentTasks:
    """The tasks that ran between two polls. Like ones are grouped, for speed."""

    def __init__(self, spans: list[tuple[WatchedRun, _Span]]) -> None:
        self._groups = Counter(self._group(run, span) for run, span in spans)

    @staticmethod
    def _group(run: WatchedRun, span: _Span) -> tuple[str, tuple[str, ...], float, float, float]:
        return (
            short_app_name(run.app or "unknown app"),
            tuple(span.cards),
            run.cores,
            span.start,
            span.stop,
        )

    def credit(self, run: WatchedRun, span: _Span) -> None:
        own = self._group(run, span)
        for group, tasks in self._groups.items():
            app, cards, cores, start, stop = group
            others = tasks - 1 if group == own else tasks
            seconds = others * (min(stop, span.stop) - max(start, span.start))
            if seconds > 0:
                kind = f"{app} ({_place(cards, seen_from=span.cards)})"
                run.others[kind] = run.others.get(kind, 0) + seconds
                run.other_cores += cores * seconds


def _place(cards: tuple[str, ...], seen_from: list[str]) -> str:
    if not cards:
        return "CPU"
    if not seen_from:
        return "GPU"
    return "other card" if set(cards).isdisjoint(seen_from) else "same card"
