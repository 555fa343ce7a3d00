"""All that is known of one app's versions on one host."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ....data.thresholds import LONGEST_QUEUE_S
from .queue_drain import Cells, Queue

Row = dict[str, Any]


@dataclass(frozen=True)
class Version:
    name: str
    plan_class: str | None  # unknown if it has several
    downloads: list[float]  # one for each kind of processor; none if the version can't be dated
    listed: list[float]  # the times of the state files that list it
    received: list[float]  # of these two, only the first and the last are sure to be there
    ended: list[float]
    queued: list[float]  # when a state file last had a queue of its tasks

    @property
    def number(self) -> tuple[int, ...]:
        return _number(self.name)

    @property
    def came_at(self) -> float:
        return min(self.downloads)

    @property
    def signs(self) -> list[float]:
        """Moments at which the host had it."""
        return self.downloads + self.listed + self.received + self.ended


@dataclass(frozen=True)
class History:
    versions: list[Version]
    queues: list[Queue]
    resets: list[float]
    cells: Cells


def versions_in_use(signs: list[Row], downloads: list[Row]) -> tuple[list[str], list[Version]]:
    """The kinds of processor that the app runs on, and its versions for them.

    A job log doesn't say whether a task used the CPU or which make of card. So if the app runs on
    several, and their newest versions differ, no version is given.
    """
    resources = _resources_in_use(signs, downloads)
    by_name = defaultdict(list)
    newest: dict[str, tuple[int, ...]] = {}
    for row in signs + downloads:
        if row["resource"] in resources:
            newest[row["resource"]] = max(newest.get(row["resource"], ()), _number(row["version"]))
        if row["resource"] in (*resources, "gpu", None):
            by_name[row["version"]].append(row)
    if len(set(newest.values())) != 1:
        return resources, []
    versions = [_version(name, rows, resources) for name, rows in sorted(by_name.items())]
    return resources, [version for version in versions if version.signs]


def _number(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"[0-9]{1,9}", name))


def _resources_in_use(signs: list[Row], downloads: list[Row]) -> list[str]:
    """A state file goes on listing the version for a processor that no longer gets work."""
    listed = {row["resource"] for row in signs if row["listed_at"]}
    lately = max(row["downloaded_at"] for row in downloads) - LONGEST_QUEUE_S
    used = {
        row["resource"]
        for row in signs
        if max(_times([row], "last_received_at", "last_ended_at"), default=0) > lately
    }
    if not used & listed:
        return sorted(listed)
    fetched = {row["resource"] for row in downloads if row["downloaded_at"] > lately}
    return sorted(used & listed | fetched)


def _version(name: str, rows: list[Row], resources: list[str]) -> Version:
    classes = {row["plan_class"] for row in rows if row.get("listed_at") or row["plan_class"]}
    downloads = [
        min(_times([row for row in rows if row["resource"] == each], "downloaded_at"), default=0)
        for each in resources
    ]
    return Version(
        name,
        plan_class=classes.pop() if len(classes) == 1 else None,
        downloads=downloads if all(downloads) else [],
        listed=[at for row in rows for at in row.get("listed_at", ())],
        received=_times(rows, "first_received_at", "last_received_at"),
        ended=_times(rows, "first_ended_at", "last_ended_at"),
        queued=_times(rows, "last_queued_at"),
    )


def _times(rows: list[Row], *columns: str) -> list[float]:
    return [row[column] for row in rows for column in columns if row.get(column) is not None]
