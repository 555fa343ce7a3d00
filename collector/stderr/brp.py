"""The passes of an Einstein@Home BRP task. A task bundles several units of work, one pass each."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from .stamps import Stamp

_EVENT = re.compile(
    r"\] (?:(?P<start>Starting data processing)|(?P<skip>Output file: .{1,200} already exists - skipping pass)"
    r"|Continuing work on \S{1,200} at template no\. (?P<template>\d{1,9})"
    r"|Statistics: count dirty SumSpec pages (?P<dirty>\d{1,9})|(?P<end>Data processing finished successfully))"
)


@dataclass
class Pass:
    seconds: int | None = 0  # working time; unknown if its start was cut from the log
    finished: bool = False
    resumed_at_template: int | None = None
    dirty_pages: int | None = None  # since its last resume only


@dataclass
class Bundle:
    passes: list[Pass]
    skipped: int = 0
    size: int | None = None  # known once the last pass has ended
    cut: bool = False


def bundle_in(text: str, stamps: list[Stamp]) -> Bundle:
    bundle = Bundle([])
    places = [stamp.at for stamp in stamps]
    process_ends = {stamp.process: stamp.seconds for stamp in stamps}
    began: Stamp | None = None
    process, done, whole = None, 0, False

    def close(until: int) -> None:
        if began and (seconds := bundle.passes[-1].seconds) is not None:
            bundle.passes[-1].seconds = seconds + max(0, until - began.seconds)

    for event in _EVENT.finditer(text) if stamps else ():
        stamp = stamps[max(0, bisect_right(places, event.start()) - 1)]
        is_open = bool(bundle.passes) and not bundle.passes[-1].finished
        if stamp.process != process:
            close(process_ends[process] if process else 0)
            # A process that is seen from its start skips every finished pass, so it counts them all.
            whole = process is not None or bool(event["start"] or event["skip"])
            bundle.cut |= not whole
            process, done, began = stamp.process, 0, None
        if event["skip"]:
            done += 1
            bundle.skipped += 1
            continue
        if not is_open:
            bundle.passes.append(Pass(0 if event["start"] else None))
        current = bundle.passes[-1]
        if event["start"]:
            close(stamp.seconds)
            began = stamp
        elif event["template"]:
            current.resumed_at_template = int(event["template"])
            if not is_open or (current.seconds == 0 and len(bundle.passes) == 1):
                current.seconds, bundle.cut = None, True
        elif event["dirty"]:
            current.dirty_pages = int(event["dirty"])
        else:
            close(stamp.seconds)
            current.finished, began, done = True, None, done + 1
    close(process_ends[process] if process else 0)
    restarted = len(process_ends) > 1
    if whole and done and (restarted or len(text) < 60_000):
        bundle.size = done
    return bundle
