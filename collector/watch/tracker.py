"""From one list of a client's active tasks to the next: who ran when, and beside whom."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ...data.names import short_app_name
from .. import values
from ..boinc_xml import Element
from ..client import hardware, state
from ..client.sharing import Sharing
from ..observations import SourceName, Task
from .holdings import key_of
from .runs import Run

# The client adds nothing to a task's elapsed time for a stall longer than this.
_STALL_S = 10


@dataclass
class Poll:
    at: float
    since: float | None  # the poll before, unless a gap lies between
    active: dict[str, Run]
    starts: Mapping[str, float] = field(
        default_factory=dict
    )  # these two: from the event log, by task name
    ends: Mapping[str, float] = field(default_factory=dict)
    cpu_load: float | None = None


@dataclass
class _Span:
    key: str
    cards: list[str]
    start: float
    stop: float


def active_runs(results: Element) -> dict[str, Run]:
    """The tasks of a get_results reply, as they are at that moment."""
    runs = {}
    for result in results.all("result"):
        if not (name := result.get("name")) or not (active := result.first("active_task")).children:
            continue
        text = result.get("resources") or ""
        resource, _, device, cores = hardware.resources(text)
        several = re.search(r"\(devices ([\d, ]{1,200})\)", text)
        devices = (
            [int(each) for each in re.findall(r"\d{1,3}", several[1])] if several else [device]
        )
        run = Run(
            project=result.get("project_url"),
            name=name,
            version=values.version_from_number(
                result.get("version_num") or active.get("app_version_num")
            ),
            plan_class=result.get("plan_class"),
            resource=resource,
            cores=cores,
            running=state.is_running(result),
            devices=[each for each in devices if each is not None],
            process=values.whole(active.get("pid")),
            elapsed_s=values.seconds(active.get("elapsed_time")) or 0,
        )
        runs[key_of(run.project, name)] = run
    return runs


class Tracker:
    def __init__(self, host: str, runs: dict[str, Run]) -> None:
        self._host, self.runs = host, runs

    def advance(self, poll: Poll, final_elapsed: Mapping[str, float | None]) -> list[Task]:
        """Tell of tasks that have begun or ended. `final_elapsed` is needed for those that ended in a gap."""
        like = Task(
            source=SourceName.WATCH, host=self._host, host_assumed=False, seen_at=round(poll.at, 2)
        )
        spans = [] if poll.since is None else self._spans(poll, poll.since)
        starts = {span.key: span.start for span in spans}
        stops = {span.key: span.stop for span in spans}
        begun = [
            key for key, run in poll.active.items() if self._update(key, run, poll, starts.get(key))
        ]
        self._count(spans, poll)
        tasks = [self.runs[key].task(like) for key in begun]
        for task in tasks:
            task.outcome = "unfinished"
        for key in [key for key in self.runs if key not in poll.active]:
            run, stop = self.runs.pop(key), stops.get(key)
            elapsed = final_elapsed.get(key) or (None if poll.since is None else run.elapsed_s)
            tasks.append(run.ended(like, stop and round(stop, 1), elapsed))
        return tasks

    def _spans(self, poll: Poll, since: float) -> list[_Span]:
        """Each stretch for which a task ran since the last poll."""

        def within(moment: float) -> float:
            return min(max(moment, since), poll.at)

        going_on = {key for key, new in poll.active.items() if _goes_on(self.runs.get(key), new)}
        spans, successors = [], defaultdict(list)
        for key, new in poll.active.items():
            if key in going_on:
                spans.append(_Span(key, new.cards, since, poll.at))
            elif new.running:
                old = self.runs.get(key)
                counted = poll.at - max(0, new.elapsed_s - (old.elapsed_s if old else 0))
                start = within(counted if old else poll.starts.get(new.name, counted))
                spans.append(_Span(key, new.cards, start, poll.at))
                successors[tuple(new.cards)].append(start)
        for key, old in self.runs.items():
            if old.running and key not in going_on:
                # The client starts a task as the one before it ends, so the two never share the card.
                waiting = sorted(successors[tuple(old.cards)], reverse=True)
                stop = waiting.pop() if waiting else (since + poll.at) / 2
                successors[tuple(old.cards)] = waiting
                spans.append(_Span(key, old.cards, since, within(poll.ends.get(old.name, stop))))
        return spans

    def _update(self, key: str, new: Run, poll: Poll, start: float | None) -> bool:
        """Bring a run up to date. True if this is the first time that it is seen running."""
        if key not in self.runs:
            self.runs[key] = new
            if start and poll.since and new.elapsed_s <= poll.at - poll.since + 2:
                new.started_at = round(start, 1)
            new.process = new.process if new.running else None
            return new.running
        run = self.runs[key]
        if poll.since and _goes_on(run, new) and new.elapsed_s >= run.elapsed_s:
            missed = poll.at - poll.since - (new.elapsed_s - run.elapsed_s)
            run.uncounted_s += missed if missed > _STALL_S - 1 else 0
        first = new.running and run.process is None
        if new.running:
            run.restarts += new.process != run.process and (not first or run.elapsed_s > 0)
            run.process, run.devices, run.resource = new.process, new.devices, new.resource
        run.running, run.elapsed_s, run.cores, run.app = (
            new.running,
            new.elapsed_s,
            new.cores,
            new.app or run.app,
        )
        return first

    def _count(self, spans: list[_Span], poll: Poll) -> None:
        sharing = Sharing()
        spans = [span for span in spans if span.stop > span.start]
        for moment, starts, number, card in sorted(_edges(spans)):
            if starts:
                sharing.start((number, card), card, moment)
            else:
                sharing.stop((number, card), moment)
        company = _Company([(self.runs[span.key], span) for span in spans])
        for number, span in enumerate(spans):
            run, seconds = self.runs[span.key], span.stop - span.start
            run.seen_s += seconds
            for card in span.cards:
                run.seconds_on[card] = run.seconds_on.get(card, 0) + seconds
                run.sharing += sharing.shares[number, card].task_seconds
            if poll.cpu_load is not None:
                run.cpu_load = (run.cpu_load or 0) + poll.cpu_load * seconds
            company.credit(run, span)


def _goes_on(old: Run | None, new: Run) -> bool:
    return (
        old is not None
        and old.running
        and new.running
        and (old.process, old.cards) == (new.process, new.cards)
    )


def _edges(spans: list[_Span]) -> Iterator[tuple[float, bool, int, str]]:
    for number, span in enumerate(spans):
        for card in span.cards:
            yield span.start, True, number, card
            yield span.stop, False, number, card


class _Company:
    """Who ran between two polls. Most tasks ran throughout, so like ones are counted together."""

    def __init__(self, spans: list[tuple[Run, _Span]]) -> None:
        self._groups = Counter(self._group(run, span) for run, span in spans)

    @staticmethod
    def _group(run: Run, span: _Span) -> tuple[str, tuple[str, ...], float, float, float]:
        return (
            short_app_name(run.app or "unknown app"),
            tuple(span.cards),
            run.cores,
            span.start,
            span.stop,
        )

    def credit(self, run: Run, span: _Span) -> None:
        own = self._group(run, span)
        for group, tasks in self._groups.items():
            app, cards, cores, start, stop = group
            seconds = (tasks - (group == own)) * (min(stop, span.stop) - max(start, span.start))
            if seconds > 0:
                shared = not set(cards).isdisjoint(span.cards)
                place = (
                    "CPU"
                    if not cards
                    else "same card"
                    if shared
                    else "other card"
                    if span.cards
                    else "GPU"
                )
                kind = f"{app} ({place})"
                run.others[kind] = run.others.get(kind, 0) + seconds
                run.other_cores += cores * seconds
