"""Track the passes of an Einstein@Home BRP task, which bundles several units of work."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from .timestamps import Timestamps

_EVENT = re.compile(
    r"\] (?:(?P<start>Starting data processing)"
    r"|(?P<skip>Output file: .{1,200} already exists - skipping pass)"
    r"|Continuing work on \S{1,200} at template no\. (?P<template>\d{1,9})"
    r"|Statistics: count dirty SumSpec pages (?P<dirty>\d{1,9})"
    r"|(?P<end>Data processing finished successfully))"
)
# A longer log is near the client's cap, and may have lost whole passes from its start.
_SURELY_UNCUT = 60_000


@dataclass
class Pass:
    """The processing of one unit of work."""

    seconds: int | None = 0  # working time; unknown if its start was cut from the log
    finished: bool = False
    resumed_at_template: int | None = None
    dirty_pages: int | None = None  # since its last resume only


@dataclass
class Bundle:
    """The passes that a log shows."""

    passes: list[Pass]
    skipped: int = 0
    size: int | None = None  # known once the last pass has ended
    cut: bool = False


def bundle_in(text: str, stamps: Timestamps) -> Bundle:
    """Find a log's passes and, if the log is whole, how many the task had."""
    if not stamps.places:
        return Bundle([])
    tracker = _PassTracker(stamps)
    for event in _EVENT.finditer(text):
        before = max(0, bisect_right(stamps.places, event.start()) - 1)
        tracker.take(event, stamps.processes[before], stamps.seconds[before])
    tracker.end_process()

    restarted = len(set(stamps.processes)) > 1
    if tracker.seen_from_start and tracker.done and (restarted or len(text) < _SURELY_UNCUT):
        tracker.bundle.size = tracker.done
    return tracker.bundle


class _PassTracker:
    """Follows the events in their order. Each restart of the task is a new process."""

    def __init__(self, stamps: Timestamps) -> None:
        self.bundle = Bundle([])
        # A process that is seen from its start skips every finished pass, so it counts them all.
        self.seen_from_start = False
        self.done = 0  # the passes that this process has skipped or finished
        self._process: str | None = None
        self._working_since: int | None = None
        self._last_stamp_of = dict(zip(stamps.processes, stamps.seconds, strict=True))

    def take(self, event: re.Match[str], process: str, seconds: int) -> None:
        if process != self._process:
            self._begin_process(event, process)
        if event["skip"]:
            self.done += 1
            self.bundle.skipped += 1
            return
        passes = self.bundle.passes
        is_new = not passes or passes[-1].finished
        if is_new:
            passes.append(Pass(0 if event["start"] else None))

        if event["start"]:
            self._stop_clock(seconds)
            self._working_since = seconds
        elif event["template"]:
            self._resume(int(event["template"]), is_new)
        elif event["dirty"]:
            passes[-1].dirty_pages = int(event["dirty"])
        else:
            self._stop_clock(seconds)
            passes[-1].finished = True
            self.done += 1

    def end_process(self) -> None:
        """A pass that was interrupted had worked until its process last wrote."""
        if self._process:
            self._stop_clock(self._last_stamp_of[self._process])

    def _begin_process(self, first_event: re.Match[str], process: str) -> None:
        self.end_process()
        follows_another = self._process is not None
        self.seen_from_start = follows_another or bool(first_event["start"] or first_event["skip"])
        self.bundle.cut |= not self.seen_from_start
        self._process = process
        self.done = 0

    def _resume(self, template: int, is_new: bool) -> None:
        current = self.bundle.passes[-1]
        current.resumed_at_template = template
        opens_the_log = current.seconds == 0 and len(self.bundle.passes) == 1
        if is_new or opens_the_log:  # the work before the checkpoint is not in the log
            current.seconds = None
            self.bundle.cut = True

    def _stop_clock(self, now: int) -> None:
        if self._working_since is None:
            return
        current = self.bundle.passes[-1]
        if current.seconds is not None:
            current.seconds += max(0, now - self._working_since)
        self._working_since = None
